"""A signature's errors against its number of genes."""

from collections.abc import Iterable
from numbers import Integral

import numpy as np
import pandas as pd
from anndata import AnnData
from sklearn.base import BaseEstimator, clone

from .._base.errors import InputError, check_count
from .._base.types import Array, Column, Matrix, Record, Splitting
from ..classify.signature import CURVE_SIZES, SignatureClassifier
from ..evaluation import Evaluation, final_step, fit_model, on_folds, on_test
from ..get._results import Result
from ._inputs import Names, design_params, study_of
from ._preprocess import Preprocess, described, with_steps
from ._subjects import independent_study
from ._tool import tool


def with_curve(model: BaseEstimator, sizes: Iterable[int]) -> BaseEstimator:
    """A copy of a signature that also fits these numbers of genes."""
    model = clone(model)
    final_step(model).curve_sizes = [int(size) for size in sizes]
    return model


def default_sizes(model: BaseEstimator, n_genes: int) -> list[int]:
    """The signature's own curve sizes, or a grid from 1 to 150."""
    sizes = final_step(model).curve_sizes
    return np.unique(np.minimum(CURVE_SIZES if sizes is None else sizes, n_genes)).tolist()


def staged_calls(signature: SignatureClassifier, X: Matrix) -> Array:
    """Samples x curve sizes: what each number of genes would call."""
    return signature.classes_[signature.staged_predict_proba(X).argmax(axis=2).T]


def error_by_size(unseen: Evaluation, source: str) -> Record:
    """For each size: the mean number of errors in a repeat, the error rate, its SD over repeats, and balanced."""
    calls = unseen.readable_calls
    if calls.empty:
        return {}
    wrong = pd.DataFrame(calls[["label"]].to_numpy() != unseen.readings[calls.index], calls.index)
    curve = {"errors": wrong.groupby(calls["repeat"]).sum().mean(), "error": wrong.mean()}
    if source == "cv":
        curve["error_sd"] = wrong.groupby(calls["repeat"]).mean().std()
    curve["balanced_error"] = wrong.groupby(calls["label"], observed=True).mean().mean()
    return {f"{source}_{name}": values.to_numpy() for name, values in curve.items()}


@tool("the error curve", "Counting errors for each number of genes")
def error_curve(
    adata: AnnData,
    groupby: str,
    model: BaseEstimator | None = None,
    groups: Column = None,
    cv: Splitting = 10,
    *,
    sizes: Iterable[int] = range(1, 151),
    test: AnnData | None = None,
    n_repeats: int = 1,
    batch: str | None = None,
    covariates: Names = None,
    classes: Column = None,
    preprocess: Preprocess = "auto",
    layer: str | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    key_added: str = "error_curve",
    copy: bool = False,
) -> Result:
    """Measure a signature's error at every number of genes, in cross-validation and on an independent set.

    The arguments are those of :func:`cross_validate`, which gives the same curve on a coarser grid;
    ``cv=None`` leaves cross-validation out. The least error on the curve flatters: it is the best of many.

    Writes the table ``error_curve``: ``n_genes``, then ``errors`` (a count), ``error`` and ``balanced_error``
    with the prefixes ``cv_`` and ``test_``.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> train, test = adata[::2].copy(), adata[1::2].copy()
    >>> gs.tl.error_curve(train, "mll", gs.SignatureClassifier("srss"), cv=None, test=test, sizes=[1, 5, 25])
    >>> gs.get.table(train, "error_curve").columns.tolist()
    ['n_genes', 'test_errors', 'test_error', 'test_balanced_error']
    """
    study = study_of(adata, groupby, layer, groups, batch, covariates, classes, for_folds=True)
    model = SignatureClassifier(random_state=random_state) if model is None else model
    given, summary = with_steps(preprocess, model, study)
    params = design_params(study, groupby, layer, classes) | {"preprocess": described(preprocess)}
    if not isinstance(final_step(given), SignatureClassifier):
        raise InputError("model has no number of genes to vary. Give a gs.SignatureClassifier, alone or in a Pipeline.")
    columns: Record = {"n_genes": sorted({min(check_count("A size", size), adata.n_vars) for size in sizes})}
    model = with_curve(given, columns["n_genes"])
    if cv is not None:
        folds = study.outer_folds(cv, n_repeats, random_state)
        columns |= error_by_size(on_folds(model, study, folds, n_jobs, staged_calls), "cv")
    if test is not None:
        fitted = fit_model(model, study)
        if (new := independent_study(test, adata, study, fitted, params)) is not None:
            columns |= error_by_size(on_test(fitted, new, staged_calls), "test")
    if len(columns) == 1:
        raise InputError(f"There is nothing to measure errors on. Give cv, or a test set with labels in {groupby!r}.")

    params["model"] = " ".join(repr(given).split())
    params |= {"cv": cv if cv is None or isinstance(cv, Integral) else "custom"}
    params |= {"n_repeats": n_repeats, "random_state": random_state}
    return Result({"error_curve": pd.DataFrame(columns)}, params, summary)
