"""External cross-validation of any classifier, with everything refitted in each fold."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from .._base.errors import InputError, check_count, listing
from .._base.parallel import parallel_map
from .._base.seeds import child_seeds
from .._base.types import Array, Floats, Ints
from ..stats.estimator import GeneEstimator
from ..stats.folds import Fold, make_folds
from ..stats.labels import encode_labels
from ..stats.matrix import Streamed, gene_names, in_memory, take_rows, with_genes


def _steps(model: Any) -> list[Any]:
    if not isinstance(model, Pipeline):
        return [model]
    return [inner for _, step in model.steps if step not in (None, "passthrough") for inner in _steps(step)]


def final_step(model: Any) -> Any:
    """The classifier at the end of a Pipeline, or the model itself."""
    return _steps(model)[-1]


def prepared(model: Any, X: Any) -> Any:
    """``X`` as the final step of a fitted model sees it."""
    for step in _steps(model)[:-1]:
        X = step.transform(X)
    return X


def _readable(model: Any, X: Any) -> Any:
    """Other libraries' estimators cannot read a streamed matrix."""
    foreign = isinstance(X, Streamed) and not all(isinstance(step, GeneEstimator) for step in _steps(model))
    return with_genes(in_memory(X), gene_names(X)) if foreign else X


def _group_arguments(model: Any, y: Array, groups: Ints) -> dict[str, Any]:
    """Make every step that has inner folds respect the groups; return what ``fit`` needs for that."""
    if isinstance(model, Pipeline):
        inner = {name: _group_arguments(step, y, groups) for name, step in model.steps if hasattr(step, "fit")}
        return {f"{name}__{key}": value for name, arguments in inner.items() for key, value in arguments.items()}
    if isinstance(model, GeneEstimator):
        return {"groups": groups} if hasattr(model, "predict") else {}
    if "cv" in model.get_params(deep=False):
        model.set_params(cv=make_folds(5 if model.cv is None else model.cv, encode_labels(y).codes, groups))
    return {}


def fit_model(model: Any, X: Any, y: Array, groups: Ints | None = None) -> Any:
    """Fit a clone of the model."""
    if isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "predict")):
        raise InputError(f"model is {model!r}, not a classifier. Give one, such as gs.SignatureClassifier().")
    model = clone(model, safe=False)
    model.fit(_readable(model, X), y, **({} if groups is None else _group_arguments(model, y, groups)))
    return model


def selected_genes(model: Any, names: Array) -> Array | None:
    """The genes that a fitted model uses, given those that went in; None if it does not select any."""
    *steps, last = _steps(model)
    kept: Array | None = names
    for step in steps:
        known = kept is not None and hasattr(step, "get_feature_names_out")
        kept = step.get_feature_names_out(kept) if known else None
    if (genes := getattr(last, "genes_", None)) is not None:
        genes = np.asarray(genes)
        return genes if genes.dtype.kind not in "iu" else None if kept is None else kept[genes]
    selects = kept is not None and any(hasattr(step, "get_support") for step in steps)
    return kept if selects else None


@dataclass(frozen=True)
class Calls:
    """What a fitted model says about new samples, by position in the full list of classes."""

    predicted: Ints
    #: Probabilities, or the softmax of decision values; None if the model has neither.
    scores: Floats | None
    #: Curve sizes x samples: what a signature would predict with each number of genes.
    staged: Ints | None


def make_calls(model: Any, X: Any, classes: Array) -> Calls:
    """Predict. A class that the model never saw has probability 0."""
    X, last = prepared(model, _readable(model, X)), final_step(model)
    position, predicted = pd.Index(classes), last.predict(X)
    if (position.get_indexer(predicted) < 0).any():
        raise InputError(f"The model predicts {listing(pd.unique(predicted), 3)}, not classes. Give a classifier.")
    columns = position.get_indexer(getattr(last, "classes_", classes))
    scores = None
    if hasattr(last, "predict_proba") or hasattr(last, "decision_function"):
        scores = np.zeros((len(predicted), len(classes)))
        if hasattr(last, "predict_proba"):
            scores[:, columns] = last.predict_proba(X)
        else:
            values = last.decision_function(X)
            scores[:, columns] = softmax(values if values.ndim == 2 else np.outer(values, [0, 1]), axis=1)
    staged = (
        None if getattr(last, "curve_sizes", None) is None else columns[last.staged_predict_proba(X).argmax(axis=2)]
    )
    return Calls(position.get_indexer(predicted), scores, staged)


def _run_fold(fold: Fold, model: Any, X: Any, classes: Array, codes: Ints, groups: Ints | None) -> tuple[Calls, Any]:
    train, test = fold
    fitted = fit_model(model, take_rows(X, train), classes[codes[train]], None if groups is None else groups[train])
    names = gene_names(X)
    names_in = np.arange(X.shape[1]).astype(str) if names is None else names.to_numpy(dtype=object)
    return make_calls(fitted, take_rows(X, test), classes), selected_genes(fitted, names_in)


@dataclass(frozen=True)
class CrossValidation:
    """One entry for each sample and repeat, in the order of the folds."""

    rows: Ints
    repeats: Ints
    folds: Ints
    calls: Calls
    #: The genes that each fold selected; None if the model does not select.
    selections: list[Array] | None


def outer_folds(
    cv: Any, n_repeats: int, classes: Array, codes: Ints, groups: Ints | None, random_state: int | None
) -> list[Fold]:
    """Repeated stratified folds, or those given, checked to leave every class something to learn from."""
    seeds = child_seeds(random_state, check_count("n_repeats", n_repeats) if isinstance(cv, Integral) else 1)
    folds = [fold for seed in seeds for fold in make_folds(cv, codes, groups, seed)]
    fewest = np.min([np.bincount(codes[train], minlength=len(classes)) for train, _ in folds], axis=0)
    if (fewest < 2).any():
        raise InputError(
            f"Class {listing(classes[fewest < 2])} has fewer than two samples left to learn from when a fold is held "
            "out. Cross-validation needs three samples of each class, from several patients: leave the class out, "
            "merge it into another, or use more folds."
        )
    return folds


def cross_validate(
    model: Any, X: Any, classes: Array, codes: Ints, groups: Ints | None, folds: list[Fold], n_jobs: int | None
) -> CrossValidation:
    """Refit the model on each fold's training samples and call its held-out ones."""
    results = parallel_map(
        _run_fold, folds, model, X, classes, codes, groups, n_jobs=n_jobs, description="Cross-validating"
    )
    calls, selections = zip(*results, strict=True)
    rows = np.concatenate([test for _, test in folds])
    repeats = pd.Series(rows).groupby(rows).cumcount().to_numpy()
    fold_ids = np.repeat(np.arange(len(folds)), [len(test) for _, test in folds])
    joined = Calls(
        np.concatenate([part.predicted for part in calls]),
        None if calls[0].scores is None else np.concatenate([part.scores for part in calls]),
        None if calls[0].staged is None else np.concatenate([part.staged for part in calls], axis=1),
    )
    within_repeat = fold_ids - pd.Series(fold_ids).groupby(repeats).transform("min").to_numpy()
    return CrossValidation(rows, repeats, within_repeat, joined, None if selections[0] is None else list(selections))


def error_by_size(staged: Ints, codes: Ints, repeats: Ints) -> dict[str, Floats]:
    """For each size: the mean number of errors in a repeat, the error rate, its SD over repeats, and balanced."""
    wrong = pd.DataFrame(codes[:, None] != staged.T)
    return {
        "errors": wrong.groupby(repeats).sum().mean().to_numpy(),
        "error": wrong.mean().to_numpy(),
        "error_sd": wrong.groupby(repeats).mean().std().to_numpy(),
        "balanced_error": wrong.groupby(codes).mean().mean().to_numpy(),
    }
