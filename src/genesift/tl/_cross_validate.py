"""The honest estimate of a classifier's accuracy."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from sklearn.base import clone

from ..classify import validation
from ..classify.metrics import accuracy_summary, stability
from ..classify.signature import CURVE_SIZES, SignatureClassifier
from ..classify.stam import StAM, against_rest
from ..get._results import store
from ..ontology import as_ontology
from ._calls import call_table, confusion_table
from ._gene_ids import gene_ids_of, ids_by_name
from ._inputs import Study, result_target, study, with_steps


def with_curve(model: Any, sizes: Any) -> Any:
    """A copy of the model whose signature, if it has one, also fits these numbers of genes."""
    if not isinstance(validation.final_step(model), SignatureClassifier):
        return model
    model = clone(model)
    validation.final_step(model).curve_sizes = [int(size) for size in sizes]
    return model


def default_sizes(model: Any, n_genes: int) -> list[int]:
    """The signature's own curve sizes, or a grid from 1 to 150."""
    sizes = getattr(validation.final_step(model), "curve_sizes", None)
    return np.unique(np.minimum(CURVE_SIZES if sizes is None else sizes, n_genes)).tolist()


def _for_stam(model: Any, adata: AnnData, data: Study) -> tuple[Any, Study]:
    """Give a ``StAM`` its gene ids from ``var``, and its one class against the rest, as ``tl.stam`` does."""
    if not isinstance(last := validation.final_step(model), StAM):
        return model, data
    classes, codes = against_rest(data.classes, data.codes, last.positive)
    last = validation.final_step(model := clone(model))
    if len(classes) < len(data.classes):
        last.positive = str(last.positive)
    if last.gene_ids is None or isinstance(last.gene_ids, str):
        ids = gene_ids_of(adata, as_ontology(last.ontology), last.gene_ids)[1]
        last.gene_ids = ids_by_name(adata, ids)
    return model, replace(data, classes=classes, codes=codes)


def cross_validate(
    adata: AnnData,
    groupby: str,
    model: Any = None,
    groups: Any = None,
    cv: Any = 10,
    *,
    n_repeats: int = 3,
    preprocess: Any = None,
    layer: str | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    key_added: str = "cross_validate",
    copy: bool = False,
) -> AnnData | None:
    """Estimate a classifier's accuracy on new samples, refitting all of it in each of repeated stratified folds.

    Parameters
    ----------
    model
        Any scikit-learn classifier or Pipeline; by default ``SignatureClassifier()``.
    groups
        A column of ``obs``, such as the patient. A group is never on both sides of a fold, inner folds included.
    cv, n_repeats
        A number of folds, repeated; or a splitter or (train, test) pairs over the labelled samples, used once.
    preprocess
        A step from ``gs.pp`` or a list of steps, refitted in each fold.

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
    ``selection``
        ``frequency`` of each gene that was ever selected.
    ``error_curve``
        For a signature: ``n_genes``, ``cv_errors``, ``cv_error``, ``cv_error_sd`` and ``cv_balanced_error``.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.cross_validate(adata, "mll", gs.SignatureClassifier("ttest"), cv=5, n_repeats=1)
    >>> gs.get.summary(adata, "cross_validate")["above_chance"]
    True
    """
    data = study(adata, groupby, layer, groups)
    given = with_steps(preprocess, SignatureClassifier(random_state=random_state) if model is None else model)
    sizes = default_sizes(given, adata.n_vars)
    model, data = _for_stam(with_curve(given, sizes), adata, data)
    folds = validation.outer_folds(cv, n_repeats, data.classes, data.codes, data.groups, random_state)
    result = validation.cross_validate(model, data.X, data.classes, data.codes, data.groups, folds, n_jobs)

    calls, codes, n_repeats = result.calls, data.codes[result.rows], int(result.repeats.max()) + 1
    where = pd.DataFrame({"sample": data.samples[result.rows], "repeat": result.repeats, "fold": result.folds})
    table = pd.concat([where, call_table(calls, data.classes, codes)], axis=1)
    tables = {
        "calls": table.iloc[np.lexsort((result.rows, result.repeats))].reset_index(drop=True),
        "confusion": confusion_table(codes, calls.predicted, data.classes, n_repeats),
    }
    units = result.rows if data.groups is None else data.groups[result.rows]
    summary = data.summary | {"n_folds": int(result.folds.max()) + 1, "n_repeats": n_repeats}
    summary |= accuracy_summary(
        codes, calls.predicted, calls.scores, len(data.classes), units, result.repeats, cross_validated=True
    )
    if calls.staged is not None:
        curve = validation.error_by_size(calls.staged, codes, result.repeats)
        tables["error_curve"] = pd.DataFrame({"n_genes": sizes} | {f"cv_{name}": x for name, x in curve.items()})
    if result.selections is not None:
        counts = (
            pd.Series(np.concatenate([pd.unique(genes) for genes in result.selections]), dtype=object)
            .value_counts()
            .sort_index()
        )
        counts = counts.sort_values(ascending=False, kind="stable").rename_axis("gene")
        tables["selection"] = (counts / len(folds)).to_frame("frequency")
        summary["stability"] = stability(counts.to_numpy(), len(folds), adata.n_vars)
        summary["median_genes"] = float(np.median([len(genes) for genes in result.selections]))

    params = {
        "groupby": groupby,
        "model": " ".join(repr(given).split()),
        "groups": groups if groups is None or isinstance(groups, str) else "custom",
        "cv": cv if isinstance(cv, Integral) else "custom",
        "n_repeats": n_repeats,
        "layer": layer,
        "random_state": random_state,
    }
    adata = result_target(adata, copy)
    store(adata, key_added, "cross_validate", tables, params, summary)
    wrong = pd.Series(calls.predicted != codes).groupby(data.rows[result.rows]).mean()
    adata.obs[f"{key_added}_error"] = wrong.reindex(range(adata.n_obs)).to_numpy()
    if "selection" in tables:
        frequency = tables["selection"]["frequency"]
        adata.var[f"{key_added}_frequency"] = frequency.reindex(adata.var_names, fill_value=0.0).to_numpy()
    elif f"{key_added}_frequency" in adata.var:  # from an earlier model
        del adata.var[f"{key_added}_frequency"]
    return adata if copy else None
