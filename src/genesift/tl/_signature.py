"""Fit a signature to all samples, and follow its error against the number of genes."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from .._base.errors import InputError, check_count
from ..classify import validation
from ..classify.signature import SignatureClassifier
from ..get._results import store
from ._calls import TestResult, evaluate
from ._cross_validate import default_sizes, with_curve
from ._inputs import result_target, study, with_steps


def _test_curve(result: TestResult) -> dict[str, Any]:
    known = result.codes >= 0
    if result.calls.staged is None or not known.any():
        return {}
    curve = validation.error_by_size(result.calls.staged[:, known], result.codes[known], np.zeros(known.sum(), int))
    return {f"test_{name}": values for name, values in curve.items() if name != "error_sd"}


def fit_signature(
    adata: AnnData,
    groupby: str,
    selector: Any = "fusion",
    classifier: str = "plr",
    n_genes: int | str = "auto",
    *,
    groups: Any = None,
    test: AnnData | None = None,
    preprocess: Any = None,
    layer: str | None = None,
    key_added: str = "fit_signature",
    copy: bool = False,
    **options: Any,
) -> AnnData | None:
    """Fit a :class:`~genesift.SignatureClassifier`, which takes ``options``, to all labelled samples.

    ``test`` is an independent AnnData to call and score; ``groups`` and ``preprocess`` are as in
    :func:`cross_validate`, which estimates the accuracy where there is no test set.

    Writes the model (``gs.get.model``), the boolean ``var[key_added]``, and these tables:

    ``genes``
        The signature: ``rank``, and for a linear rule ``weight`` (two classes: towards the second) or
        ``weight_<class>``, in log odds per standard deviation.
    ``test``, ``test_confusion``, ``error_curve``
        With a test set: its calls, their confusion table, and its errors against the number of genes. The summary
        then has ``test_n_errors``, ``test_accuracy``, ``test_balanced_accuracy`` and ``test_auc``, with intervals.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> train, test = adata[::2].copy(), adata[1::2].copy()
    >>> gs.tl.fit_signature(train, "mll", "ttest", n_genes=20, test=test)
    >>> gs.get.summary(train, "fit_signature")["test_n_samples"]
    64
    """
    data = study(adata, groupby, layer, groups)
    given = SignatureClassifier(selector, classifier, n_genes).set_params(**options)
    model, sizes = with_steps(preprocess, given), default_sizes(given, adata.n_vars)
    model = validation.fit_model(model if test is None else with_curve(model, sizes), data.X, data.y, data.groups)
    fitted = validation.final_step(model)

    names = validation.selected_genes(model, adata.var_names.to_numpy(dtype=object))
    genes = pd.DataFrame({"rank": np.arange(1, fitted.n_genes_ + 1)}, index=pd.Index(names, name="gene"))
    if classifier != "svm_rbf":
        genes[["weight"] if len(data.classes) == 2 else [f"weight_{name}" for name in data.classes]] = fitted.coef_.T
    tables, summary = {"genes": genes}, data.summary | {"n_genes": fitted.n_genes_, "C": fitted.C_}
    if test is not None:
        result = evaluate(model, test, groupby, layer, data.classes)
        tables, summary = tables | result.tables, summary | result.summary
        if curve := _test_curve(result):
            tables["error_curve"] = pd.DataFrame({"n_genes": sizes} | curve)

    params = {"groupby": groupby, "layer": layer, "groups": groups if isinstance(groups, str) else None}
    params |= given.get_params(deep=False) | {"preprocess": None if preprocess is None else repr(preprocess)}
    adata = result_target(adata, copy)
    store(adata, key_added, "fit_signature", tables, params, summary, model)
    by_position = np.isin(np.arange(adata.n_vars), fitted.columns_[: fitted.n_genes_])  # names may repeat
    adata.var[key_added] = by_position if fitted.n_features_in_ == adata.n_vars else adata.var_names.isin(genes.index)
    return adata if copy else None


def error_curve(
    adata: AnnData,
    groupby: str,
    model: Any = None,
    groups: Any = None,
    cv: Any = 10,
    *,
    sizes: Iterable[int] = range(1, 151),
    test: AnnData | None = None,
    n_repeats: int = 1,
    preprocess: Any = None,
    layer: str | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    key_added: str = "error_curve",
    copy: bool = False,
) -> AnnData | None:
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
    data = study(adata, groupby, layer, groups)
    given = with_steps(preprocess, SignatureClassifier(random_state=random_state) if model is None else model)
    if not isinstance(validation.final_step(given), SignatureClassifier):
        raise InputError("model has no number of genes to vary. Give a gs.SignatureClassifier, alone or in a Pipeline.")
    columns: dict[str, Any] = {"n_genes": sorted({min(check_count("A size", size), adata.n_vars) for size in sizes})}
    model = with_curve(given, columns["n_genes"])
    if cv is not None:
        folds = validation.outer_folds(cv, n_repeats, data.classes, data.codes, data.groups, random_state)
        result = validation.cross_validate(model, data.X, data.classes, data.codes, data.groups, folds, n_jobs)
        assert result.calls.staged is not None
        curve = validation.error_by_size(result.calls.staged, data.codes[result.rows], result.repeats)
        columns |= {f"cv_{name}": values for name, values in curve.items()}
    if test is not None:
        fitted = validation.fit_model(model, data.X, data.y, data.groups)
        columns |= _test_curve(evaluate(fitted, test, groupby, layer, data.classes))
    if len(columns) == 1:
        raise InputError(f"There is nothing to measure errors on. Give cv, or a test set with labels in {groupby!r}.")

    params: dict[str, Any] = {
        "groupby": groupby,
        "model": " ".join(repr(given).split()),
        "layer": layer,
        "n_repeats": n_repeats,
    }
    params |= {"cv": cv if cv is None or isinstance(cv, Integral) else "custom", "random_state": random_state}
    adata = result_target(adata, copy)
    store(adata, key_added, "error_curve", {"error_curve": pd.DataFrame(columns)}, params, data.summary)
    return adata if copy else None
