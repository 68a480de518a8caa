"""Shrunken centroids against real pamr."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from ..._base.errors import InputError, check_choice, check_count
from ..._base.types import Ints, Splitting
from .result import CheckResult, compare, count_mismatches
from .session import Data, dense_data, run_in_r

_OPTIONS = ("thresholds", "priors", "offset_percent", "threshold_scale", "sign_contrast")


def fold_ids(data: Data, cv: Splitting) -> Ints:
    """Each sample's fold, as genesift deals them. pamr holds every sample out exactly once."""
    from ...classify.shrinkage import centroid_folds

    folds = centroid_folds(cv, data.study, 0)
    held_out = np.concatenate([test for _, test in folds])
    everyone = np.arange(len(data.study))
    if not np.array_equal(np.sort(held_out), everyone) or any(len(a) + len(b) != len(everyone) for a, b in folds):
        raise InputError("cv does not split the samples into folds, as pamr needs. Give a number, or each one's fold.")
    return np.repeat(np.arange(len(folds)), [len(test) for _, test in folds])[np.argsort(held_out)]


def check_pamr(
    adata: AnnData,
    groupby: str,
    *,
    cv: Splitting = None,
    layer: str | None = None,
    max_samples: int = 500,
    **options: Any,
) -> CheckResult:
    """Compare :class:`~genesift.ShrunkenCentroids` with ``pamr.train``, ``pamr.cv`` and ``pamr.predict``.

    Both sides get the same folds. pamr limits its scores to +-500, so that far-off samples get equal posteriors;
    genesift keeps the true softmax. Such posteriors are counted in a note, and only their calls are compared.

    Parameters
    ----------
    groupby, layer
        The column of ``obs`` with the classes, and the layer with the values.
    cv
        A number of folds, a splitter, or each labelled sample's fold.
    max_samples
        Beyond this many samples, both sides get the same stratified sample.
    **options
        ``thresholds`` (their number), ``priors``, ``offset_percent``, ``threshold_scale`` and ``sign_contrast``.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> result = gs.r.check_pamr(adata[:, :500], "mll", cv=3)
    >>> result.passed, "pamr" in result.versions
    (True, True)
    """
    from ...classify.centroids import ShrunkenCentroids

    for name in options:
        check_choice("option", name, _OPTIONS)
    n_thresholds = check_count("thresholds", options.get("thresholds", 30), 2)
    data = dense_data(adata, groupby, layer, max_samples).complete()
    folds = fold_ids(data, cv)
    model = ShrunkenCentroids(cv=folds, **options)
    constant = data.constant_in_a_fold(folds)
    if 100 * constant.mean() >= float(model.offset_percent) - 1:  # then s0 is zero
        data = data.without(constant, "are constant within classes in some fold, which makes pamr fail")
    if data.X.shape[1] < 2:
        raise InputError("pamr fails on a single gene. Give at least two that vary.")
    model.fit(data.X, data.study.outcome.y)
    theirs = run_in_r(
        "pamr",
        x=data.X,
        y=data.study.outcome.codes,
        folds=folds,
        n_thresholds=n_thresholds,
        priors=model.priors_,
        threshold_scale=model.threshold_scale_,
        offset_percent=model.offset_percent,
        sign_contrast=model.sign_contrast,
    )

    posteriors = np.array([model.predict_proba(data.X, threshold) for threshold in model.thresholds_])
    # With equal priors and no gene left, every class is as likely, and rounding makes the call.
    ordered = np.sort(posteriors, axis=2)
    clear = (ordered[..., -1] - ordered[..., -2] > 1e-9).ravel()
    # Rounding also decides whether a gene counts whose contrast equals the threshold, as at both ends of the path.
    borderline = (np.abs(np.abs(model.contrasts_).max(axis=0) - model.thresholds_[:, None]) < 1e-9).sum(axis=1)
    n_genes = np.where(np.abs(theirs["n_genes"] - model.n_genes_) <= borderline, model.n_genes_, theirs["n_genes"])
    rows = [
        compare("pooled SD + s0", model.scale_, theirs["scale"]),
        compare("thresholds", model.thresholds_, theirs["thresholds"]),
        count_mismatches("genes at each threshold", model.n_genes_, n_genes),
        compare("cross-validation errors", model.cv_error_, theirs["cv_error"]),
        compare("chosen threshold", model.threshold_, theirs["threshold"]),
        compare("shrunken centroids", model.centroids_, theirs["centroids"]),
        compare("out-of-fold posteriors", model.cv_proba_, theirs["held_out"]),
        compare("posteriors at each threshold", posteriors, theirs["posteriors"]),
        count_mismatches(
            "calls at each threshold", posteriors.argmax(axis=2).ravel()[clear], theirs["calls"][clear] - 1
        ),
    ]
    notes = list(data.notes)
    if clamped := int(np.isnan(theirs["posteriors"]).sum() + np.isnan(theirs["held_out"]).sum()) // len(
        data.study.outcome.classes
    ):
        notes.append(
            f"pamr limits scores to +-500, which distorts {clamped:,} posteriors of far-off samples; genesift keeps "
            "the true softmax. These are compared by their calls only."
        )
    return CheckResult("Shrunken centroids against pamr", pd.DataFrame(rows), theirs["versions"], notes)
