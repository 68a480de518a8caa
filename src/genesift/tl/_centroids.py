"""Nearest shrunken centroids on an AnnData."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from .._base.errors import check_count
from ..classify.centroids import ShrunkenCentroids
from ..classify.unseen import read_classes, refit_in_folds
from ..classify.validation import final_step, fit_model, prepared
from ..get._data import expression
from ..get._results import store
from ._calls import codes_of
from ._inputs import result_target, study, with_steps
from ._unseen import accuracy_of, calls_table


def shrunken_centroids(
    adata: AnnData,
    groupby: str,
    *,
    threshold: float | str = "cv",
    cv: Any = None,
    groups: Any = None,
    test: AnnData | None = None,
    outer_cv: Any = 5,
    preprocess: Any = None,
    min_gap: float = 0.0,
    permutations: int = 0,
    layer: str | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    key_added: str = "shrunken_centroids",
    copy: bool = False,
    **options: Any,
) -> AnnData | None:
    """Fit nearest shrunken centroids as R's pamr does, and estimate their accuracy on unseen samples.

    Parameters
    ----------
    groupby
        The column of ``obs`` with the classes.
    threshold, cv, **options
        See :class:`genesift.ShrunkenCentroids`: ``priors``, ``offset_percent``, ``threshold_scale``,
        ``sign_contrast``, ``hetero``, ``thresholds``.
    groups
        A column of ``obs``, such as the patient, whose samples stay together in all folds.
    test, outer_cv
        Accuracy comes from the test set, or else from outer folds that choose the threshold anew.
        ``outer_cv=None`` skips it.
    preprocess
        A ``gs.pp`` step or a list of them, refitted in each outer fold and saved in the model.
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
    data = study(adata, groupby, layer, groups)
    model = with_steps(preprocess, ShrunkenCentroids(threshold, cv, random_state=random_state, **options))
    fitted = fit_model(model, data.X, data.y, data.groups)
    last, classes = final_step(fitted), data.classes
    rows = last.cv_samples_
    cv_calls = calls_table(data.samples[rows], data.codes[rows], last.cv_proba_, classes, min_gap)
    tables = {
        "genes": last.gene_table_,
        "path": last.path_,
        "confusion": last.confusion_,
        "cv_calls": cv_calls.assign(fold=last.cv_folds_),
    }
    summary = data.summary | {
        "threshold": last.threshold_,
        "n_genes": len(last.genes_),
        "tuning_error": 1 - np.trace(last.confusion_) / len(rows),
        "threshold_scale": last.threshold_scale_,
    }
    units = None
    if test is not None:
        probabilities = fitted.predict_proba(expression(test, layer))
        codes = codes_of(test, groupby, classes)
        tables["calls"] = calls_table(test.obs_names, codes, probabilities, classes, min_gap)
    elif unseen := refit_in_folds(model, data.X, data.y, data.groups, outer_cv, read_classes, n_jobs):
        calls = calls_table(data.samples[unseen.rows], data.codes[unseen.rows], unseen.values, classes, min_gap)
        tables["calls"] = calls.assign(fold=unseen.folds)
        units = unseen.units
    if "calls" in tables:
        summary |= accuracy_of(tables["calls"], "outer cross-validation" if test is None else "test set", units)
        summary["n_indeterminate"] = int(tables["calls"]["predicted"].isna().sum())
    if check_count("permutations", permutations, 0):
        values = prepared(fitted, data.X)
        tables["fdr"] = last.fdr(values, data.y, data.groups, permutations=permutations, n_jobs=n_jobs)

    params = last.get_params() | {
        "groupby": groupby,
        "groups": groups if isinstance(groups, str) else None,
        "outer_cv": outer_cv if test is None else None,
        "preprocess": None if preprocess is None else str(preprocess),
        "min_gap": min_gap,
        "permutations": permutations,
        "layer": layer,
    }
    adata = result_target(adata, copy)
    store(adata, key_added, "shrunken_centroids", tables, params, summary, fitted)
    same_columns = np.array_equal(last.feature_names_in_, adata.var_names)  # names alone may be repeated
    adata.var[key_added] = last.survives() if same_columns else adata.var_names.isin(pd.Index(last.genes_))
    return adata if copy else None
