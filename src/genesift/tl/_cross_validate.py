"""The honest estimate of a classifier's accuracy."""

from dataclasses import replace
from numbers import Integral

import numpy as np
import pandas as pd
from anndata import AnnData
from sklearn.base import BaseEstimator, clone

from .._base.types import Array, Column, Record, Splitting
from ..classify.signature import SignatureClassifier
from ..classify.stam import StAM
from ..evaluation import final_step, on_folds
from ..evaluation.added_value import added_value
from ..evaluation.cohorts import MOST_COHORTS, on_cohorts
from ..get._results import Result
from ..study.accuracy import stability
from ..study.columns import Groupby, check_classes
from ._error_curve import default_sizes, error_by_size, staged_calls, with_curve
from ._gene_ids import gene_ids_of, ids_by_name, ontology_for
from ._inputs import Names, design_params, study_of
from ._preprocess import Preprocess, described, with_steps
from ._signature import signature_for
from ._tool import tool


def _with_gene_ids(model: BaseEstimator, adata: AnnData) -> BaseEstimator:
    """A copy of a ``StAM`` that has its gene ids from ``var``, as in ``tl.stam``."""
    model = clone(model)
    last = final_step(model)
    if last.gene_ids is None or isinstance(last.gene_ids, str):
        last.ontology = ontology_for(adata, last.ontology, last.gene_ids)
        last.gene_ids = ids_by_name(adata, gene_ids_of(adata, last.ontology, last.gene_ids)[1])
    elif last.ontology is not None:
        last.ontology = ontology_for(adata, last.ontology)
    return model


def _selection(selections: list[Array], n_genes: int) -> tuple[pd.DataFrame, Record]:
    """How often each gene was selected, most often first, and the figures that follow."""
    chosen = pd.Series(np.concatenate([pd.unique(genes) for genes in selections]), dtype=object)
    counts = chosen.value_counts().sort_index().sort_values(ascending=False, kind="stable").rename_axis("gene")
    figures = {
        "stability": stability(counts.to_numpy(), len(selections), n_genes),
        "median_genes": float(np.median([len(genes) for genes in selections])),
    }
    return (counts / len(selections)).to_frame("frequency"), figures


@tool("cross-validation", "Cross-validating, with the genes chosen anew in each fold", "outcome")
def cross_validate(
    adata: AnnData,
    groupby: Groupby,
    model: BaseEstimator | None = None,
    groups: Column = None,
    cv: Splitting = 10,
    *,
    n_repeats: int = 3,
    batch: str | None = None,
    covariates: Names = None,
    classes: Column = None,
    preprocess: Preprocess = "auto",
    layer: str | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    key_added: str = "cross_validate",
    copy: bool = False,
) -> Result:
    """Estimate a classifier's accuracy on new samples, refitting all of it in each of repeated stratified folds.

    Parameters
    ----------
    model
        Any scikit-learn classifier or Pipeline; by default ``SignatureClassifier()``. For a survival time or a number,
        any model whose ``predict`` gives a risk or an estimate; by default that outcome's signature.
    groups, batch, covariates, classes
        As in :func:`rank_genes`. A subject is never on both sides of a fold, inner folds included, and the effects of
        batch and covariates are learnt in each fold. A class with fewer than three subjects is left out.
    cv, n_repeats
        A number of folds, repeated; or a splitter or (train, test) pairs over the labelled samples, used once.
    preprocess
        As in :func:`rank_genes`, and refitted in each fold. ``"auto"`` leaves the scale to a Pipeline that changes it.

    Notes
    -----
    The summary has ``accuracy``, ``balanced_accuracy`` and ``auc``, each with its 95% interval as ``_low`` and
    ``_high``; ``above_chance``; and for a model that selects genes ``median_genes`` and Nogueira's ``stability``.
    ``obs[f"{key_added}_error"]`` is each sample's share of wrong calls, and ``var[f"{key_added}_frequency"]``
    each gene's share of the folds that selected it. The tables are:

    ``calls``
        A row for each sample and repeat: ``sample``, ``repeat``, ``fold``, ``label``, ``predicted``, ``p_<class>``.
        For a model without probabilities, those are the softmax of its decision values.
    ``confusion``
        Labels by calls, as the mean count in one repeat.
    ``reliability``
        How often calls of each confidence were right. The summary has ``brier`` and ``calibration_error``.
    ``cohorts``, ``cohort_calls``
        With a ``batch`` of up to 20 cohorts or sites: the accuracy in each when it is left out whole, and is called as
        :func:`predict` calls another laboratory's data. The summary has the figures of all, as ``cohort_accuracy`` etc.
    ``added_value``
        With ``covariates``: the accuracy of the covariates alone, the genes alone and both. The summary has
        ``genes_add``, which is true if the interval of ``brier_gain`` lies above 0.
    ``selection``
        ``frequency`` of each gene that was ever selected.
    ``error_curve``
        For a signature: ``n_genes``, ``cv_errors``, ``cv_error``, ``cv_error_sd`` and ``cv_balanced_error``.

    For a survival time the figures are ``concordance`` and ``hazard_ratio``, with the tables ``kaplan_meier`` and
    ``hazard_ratios``; for a number, ``r_squared``, ``correlation`` and ``rmse``.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.cross_validate(adata, "mll", gs.SignatureClassifier("ttest"), cv=5, n_repeats=1)
    >>> gs.get.summary(adata, "cross_validate")["above_chance"]
    True
    """
    study = study_of(adata, groupby, layer, groups, batch, covariates, classes, for_folds=True)
    model = signature_for(groupby, random_state=random_state) if model is None else model
    given, summary = with_steps(preprocess, model, study)
    model, sizes = given, []
    if isinstance(last := final_step(given), SignatureClassifier):
        sizes = default_sizes(given, adata.n_vars)
        model = with_curve(given, sizes)
    elif isinstance(last, StAM):
        check_classes(groupby, "StAM")
        model, study = _with_gene_ids(given, adata), replace(study, outcome=study.outcome.against_rest(last.positive))
    folds = study.outer_folds(cv, n_repeats, random_state)
    unseen = on_folds(model, study, folds, n_jobs, staged_calls if sizes else None)

    calls, n_repeats = unseen.calls, unseen.calls["repeat"].nunique()
    tables = {"calls": calls} | unseen.tables
    summary |= study.summary | {"n_folds": calls["fold"].nunique(), "n_repeats": n_repeats} | unseen.figures
    if sizes:
        tables["error_curve"] = pd.DataFrame({"n_genes": sizes} | error_by_size(unseen, "cv"))
    if batch is not None and 2 <= (cohorts := adata.obs[batch].iloc[study.rows]).nunique() <= MOST_COHORTS:
        tables["cohorts"], elsewhere = on_cohorts(model, study, cohorts, n_jobs)
        if elsewhere is not None:
            tables["cohort_calls"] = elsewhere.calls.assign(cohort=cohorts.astype(str).to_numpy()[elsewhere.rows])
            summary |= {f"cohort_{name}": value for name, value in elsewhere.figures.items() if name != "accuracy_from"}
    if study.design.summary.get("covariates") and "brier" in unseen.figures:
        tables["added_value"], figures = added_value(model, study, folds, unseen, n_jobs)
        summary |= figures
    frequency = None
    if unseen.selections:
        tables["selection"], figures = _selection(unseen.selections, adata.n_vars)
        summary |= figures
        frequency = tables["selection"]["frequency"].reindex(adata.var_names, fill_value=0.0).to_numpy()
    error = None
    if "label" in calls:
        wrong = (calls["predicted"] != calls["label"]).groupby(study.rows[unseen.rows]).mean()
        error = wrong.reindex(range(adata.n_obs)).to_numpy()
    columns = {
        "obs": {f"{key_added}_error": error},
        "var": {f"{key_added}_frequency": frequency},
    }

    params = design_params(study, groupby, layer, classes) | {"preprocess": described(preprocess)}
    params |= {"model": " ".join(repr(given).split()), "cv": cv if isinstance(cv, Integral) else "custom"}
    params |= {"n_repeats": n_repeats, "random_state": random_state}
    return Result(tables, params, summary, columns=columns)
