"""Nearest shrunken centroids on an AnnData."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy.special import softmax

from .._base.errors import check_count
from .._base.types import Column, Splitting
from ..classify.centroids import ShrunkenCentroids, confident_codes
from ..evaluation import final_step, fit_model, on_test, prepared
from ..get._results import Result
from ._inputs import Names, design_params, study_of
from ._preprocess import Preprocess, described, with_steps
from ._subjects import independent_study
from ._tool import tool
from ._unseen import in_outer_folds


def _without_close_calls(calls: pd.DataFrame, min_gap: float) -> pd.DataFrame:
    clear = confident_codes(calls.filter(regex="^p_").to_numpy(), min_gap) >= 0
    return calls.assign(predicted=calls["predicted"].where(clear))


@tool("shrunken centroids", "Fitting shrunken centroids", model_file="centroids.genesift")
def shrunken_centroids(
    adata: AnnData,
    groupby: str,
    *,
    threshold: float | str = "cv",
    cv: Splitting = None,
    groups: Column = None,
    test: AnnData | None = None,
    outer_cv: Splitting = 10,
    batch: str | None = None,
    covariates: Names = None,
    classes: Column = None,
    preprocess: Preprocess = "auto",
    min_gap: float = 0.0,
    permutations: int = 0,
    layer: str | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    key_added: str = "shrunken_centroids",
    copy: bool = False,
    **options: Any,
) -> Result:
    """Fit nearest shrunken centroids as R's pamr does, and estimate their accuracy on unseen samples.

    Parameters
    ----------
    groupby
        The column of ``obs`` with the classes.
    threshold, cv, **options
        See :class:`genesift.ShrunkenCentroids`: ``priors``, ``offset_percent``, ``threshold_scale``,
        ``sign_contrast``, ``hetero``, ``thresholds``.
    groups, batch, covariates, classes, preprocess
        As in :func:`cross_validate`. The steps are saved in the model.
    test, outer_cv
        Accuracy comes from the test set, or else from outer folds that choose the threshold anew. They are the
        first repeat of :func:`cross_validate`'s. ``outer_cv=None`` skips it.
    min_gap
        A call is indeterminate (missing) where the likeliest class leads the next by less.
    permutations
        The number of label permutations for the table ``fdr``; 100 is usual, and 0 leaves it out.

    Returns
    -------
    None, or the copy. ``var[key_added]`` marks the surviving genes. ``uns[key_added]`` holds the model and these
    tables: ``genes`` (the main one), ``path``, ``confusion`` and ``cv_calls`` (from the folds that chose the
    threshold, so a little flattering), ``calls`` (unseen samples) and ``fdr``.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.shrunken_centroids(adata, "mll")
    >>> gs.get.table(adata, "shrunken_centroids").index[0]
    '40763_at'
    >>> gs.get.summary(adata, "shrunken_centroids")["accuracy_from"]
    'outer cross-validation'
    """
    study = study_of(adata, groupby, layer, groups, batch, covariates, classes, for_folds=True)
    model, summary = with_steps(
        preprocess, ShrunkenCentroids(threshold, cv, random_state=random_state, **options), study
    )
    params = design_params(study, groupby, layer, classes) | {"preprocess": described(preprocess)}
    fitted = fit_model(model, study)
    last = final_step(fitted)
    rows = last.cv_samples_
    calibrated = softmax(last.slope_ * np.log(np.maximum(last.cv_proba_, 1e-300)), axis=1)
    cv_calls = study.outcome.take(rows).table(calibrated).set_axis(study.samples[rows])
    tables = {
        "genes": last.gene_table_,
        "path": last.path_,
        "confusion": last.confusion_,
        "cv_calls": _without_close_calls(cv_calls, min_gap).assign(fold=last.cv_folds_),
    }
    summary |= {
        "threshold": last.threshold_,
        "n_genes": len(last.genes_),
        "tuning_error": 1 - np.trace(last.confusion_) / len(rows),
        "threshold_scale": last.threshold_scale_,
    }
    new = independent_study(test, adata, study, fitted, params)
    unseen = in_outer_folds(model, study, outer_cv, n_jobs) if new is None else on_test(fitted, new)
    if unseen is not None:
        tables["calls"] = _without_close_calls(unseen.calls, min_gap)
        tables |= {name: table for name, table in unseen.tables.items() if name == "reliability"}
        summary |= unseen.figures | {
            "n_indeterminate": int((tables["calls"]["predicted"].isna() & unseen.calls["predicted"].notna()).sum())
        }
    if check_count("permutations", permutations, 0):
        tables["fdr"] = last.study_fdr(
            study.with_values(prepared(fitted, study.named, study.design)), permutations, n_jobs
        )

    params |= last.get_params() | {"outer_cv": outer_cv if new is None else None}
    params |= {"min_gap": min_gap, "permutations": permutations}
    same_columns = np.array_equal(last.feature_names_in_, adata.var_names)  # names alone may be repeated
    marks = last.survives() if same_columns else adata.var_names.isin(pd.Index(last.genes_))
    return Result(tables, params, summary, fitted, {"var": {key_added: marks}})
