"""Any scikit-learn model, alone or at the end of a Pipeline, fitted to a study."""

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from .._base.errors import InputError
from .._base.types import Array, Matrix
from ..stats.adjust import RemoveEffects
from ..stats.estimator import GeneEstimator, Learner
from ..study import Design, Outcome, Study
from ..study.matrix import Streamed, gene_names, in_memory, with_genes


def _steps(model: BaseEstimator) -> list[BaseEstimator]:
    if not isinstance(model, Pipeline):
        return [model]
    return [inner for _, step in model.steps if step not in (None, "passthrough") for inner in _steps(step)]


def final_step(model: BaseEstimator) -> BaseEstimator:
    """The predictor at the end of a Pipeline, or the model itself."""
    return _steps(model)[-1]


def first_step(model: BaseEstimator) -> BaseEstimator:
    """The step that takes the values as they are given."""
    return _steps(model)[0]


def expects_raw_values(model: BaseEstimator) -> bool:
    """Whether a step of the model's own may change the scale."""
    return any(getattr(step, "expects_raw_values", isinstance(step, FunctionTransformer)) for step in _steps(model))


def adjusted_columns(fitted: BaseEstimator) -> dict[str, bool]:
    """The batch and covariates that a fitted model reads, and whether each holds numbers."""
    return next((step.columns for step in _steps(fitted) if isinstance(step, RemoveEffects)), {})


def _readable(step: BaseEstimator, X: Matrix) -> Matrix:
    """Other libraries' estimators cannot read a streamed matrix."""
    foreign = isinstance(X, Streamed) and not isinstance(step, GeneEstimator)
    return with_genes(in_memory(X), gene_names(X)) if foreign else X


def prepared(model: BaseEstimator, X: Matrix, design: Design | None = None) -> Matrix:
    """``X`` as the final step of a fitted model sees it, given its samples' batch and covariates."""
    *steps, last = _steps(model)
    for step in steps:
        X = (
            step.adjust(X, design or Design())
            if isinstance(step, RemoveEffects)
            else step.transform(_readable(step, X))
        )
    return _readable(last, X)


def fit_model(model: BaseEstimator, study: Study[Outcome], portable: bool = True) -> BaseEstimator:
    """Fit a clone, a step at a time: genesift's get the whole study, and others' inner folds respect its subjects.

    A ``portable`` model also keeps what it needs to meet other data.
    """
    if isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "predict")):
        raise InputError(f"model is {model!r}, not a classifier. Give one, such as gs.SignatureClassifier().")
    model, X, y = clone(model, safe=False), study.named, study.outcome.y
    steps = _steps(model)
    for step in steps:
        X, is_last = _readable(step, X), step is steps[-1]
        if isinstance(step, RemoveEffects):
            X = step.fit_study(study.with_values(X)).adjust(X, study.design)
            continue
        if isinstance(step, Learner):
            seen = study if step is steps[0] else study.with_values(X)
            step.fit_study(seen)
            if portable and hasattr(step, "remember"):
                step.remember(seen, study)
            X = None if is_last else step.transform(X)
            continue
        if study.design.subjects is not None and "cv" in step.get_params(deep=False):
            step.set_params(cv=study.folds(5 if step.cv is None else step.cv))
        if is_last:
            step.fit(X, y)
        else:
            X = step.fit_transform(X, y) if hasattr(step, "fit_transform") else step.fit(X, y).transform(X)
    return model


def selected_genes(model: BaseEstimator, names: Array) -> Array | None:
    """The genes that a fitted model uses, given those that went in; None if it does not select any."""
    *steps, last = _steps(model)
    kept: Array | None = names
    for step in steps:
        traceable = kept is not None and hasattr(step, "get_feature_names_out")
        kept = step.get_feature_names_out(kept) if traceable else None
    if not hasattr(last, "genes_"):
        return kept if any(hasattr(step, "get_support") for step in steps) else None
    genes = np.asarray(last.genes_)
    if genes.dtype.kind not in "iu":
        return genes
    return None if kept is None else kept[genes]
