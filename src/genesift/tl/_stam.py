"""Structured analysis over the Gene Ontology on an AnnData."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from sklearn.base import clone

from .._base.types import Array
from ..classify.stam import StAM, against_rest
from ..classify.symptom_tables import node_accuracy, stratify
from ..classify.unseen import Unseen, read_symptoms, refit_in_folds
from ..classify.validation import final_step, fit_model, prepared
from ..get._data import expression
from ..get._results import safe_key, store
from ..io.ontology import load_gene_sets
from ._gene_ids import gene_ids_of
from ._inputs import Study, result_target, study, with_steps
from ._unseen import accuracy_of, calls_table, labels_of

#: Beyond this many samples x nodes, only the roots and symptoms are stored, and three drivers a sample.
_MOST_PROBABILITIES = 20_000_000


def _refit_without(model: Any, last: StAM, data: Study, y: Array, outer_cv: Any, n_jobs: int | None) -> Unseen | None:
    """Outer folds, each of which also refits the leaves of the final model."""
    leaves = last.nodes_.loc[last.nodes_["kind"] == "leaf", "positive"]
    priors = leaves.map(last.roots_.set_index("positive")["prior"]).astype(float)
    model = clone(model)
    positive = last.roots_["positive"].iloc[0] if len(last.roots_) == 1 else None
    final_step(model).set_params(track=list(leaves.index), positive=positive)
    return refit_in_folds(model, data.X, y, data.groups, outer_cv, partial(read_symptoms, priors), n_jobs)


def _held_out_nodes(last: StAM, unseen: Unseen, nodes: pd.Index) -> Array:
    """Each fold's own roots and leaves; inner nodes mix those leaves with the final model's weights."""
    roots, leaves = np.split(unseen.values[:, len(last.classes_) :], [len(last.roots_)], axis=1)
    values = (last.mixing_[last.nodes_.index.get_indexer(nodes)] @ leaves.T).T
    values[:, nodes.get_indexer(last.roots_["node"])] = roots
    return values


def stam(
    adata: AnnData,
    groupby: str,
    *,
    ontology: Any = None,
    positive: Any = None,
    gene_ids: Any = None,
    groups: Any = None,
    test: AnnData | None = None,
    outer_cv: Any = 5,
    preprocess: Any = None,
    layer: str | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    key_added: str = "stam",
    copy: bool = False,
    **options: Any,
) -> AnnData | None:
    """Find the biological processes that carry a diagnosis, and which patients show which of them.

    Parameters
    ----------
    groupby
        The column of ``obs`` with the classes.
    ontology, positive, **options
        See :class:`genesift.StAM`: ``root``, ``cv``, ``delta``, ``max_symptoms``, ``alpha``, ``control_weight``
        and others. ``ontology`` may also be the path of a GMT or annotation file.
    gene_ids
        A column of ``var``, or one id for each gene. The default is whichever of ``var_names`` and the columns
        of ``var`` matches the most genes.
    groups
        A column of ``obs``, such as the patient, whose samples stay together in all folds.
    test, outer_cv
        Accuracy, sensitivity and specificity come from the test set, or else from outer folds.
        ``outer_cv=None`` skips them.
    preprocess
        A ``gs.pp`` step or a list of them, refitted in each outer fold and saved in the model.

    Returns
    -------
    None, or the copy. ``obsm[key_added]`` has each symptom's probability, and ``obs[key_added + "_stratum"]`` the
    patients' strata. ``uns[key_added]`` holds the model and these tables: ``symptoms`` (the main one), ``nodes``,
    ``edges``, ``roots``, ``calibration``, ``probabilities`` (samples x nodes), ``samples`` (its rows), ``strata``,
    ``drivers`` and ``calls`` (unseen samples).

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.stam(adata, "mll", root="hemopoiesis")
    >>> symptoms = gs.get.table(adata, "stam")
    >>> bool(symptoms["specificity"].min() > 0.9), gs.get.summary(adata, "stam")["gene_ids"]
    (True, 'entrez')
    """
    data, go = study(adata, groupby, layer, groups), load_gene_sets(ontology)
    source, ids = gene_ids_of(adata, go, gene_ids)
    ids = np.asarray(ids, object) if preprocess is None else dict(zip(adata.var_names, ids, strict=True))
    classes, recode = against_rest(data.classes, np.arange(len(data.classes)), positive)
    y = classes[recode[data.codes]]
    positive = positive if len(classes) == len(data.classes) else str(positive)
    model = with_steps(preprocess, StAM(go, positive, ids, random_state=random_state, **options))
    fitted = fit_model(model, data.X, y, data.groups)
    last = final_step(fitted)

    values = [prepared(fitted, expression(part, layer)) for part in (adata, test) if part is not None]
    names = adata.obs_names if test is None else adata.obs_names.append(test.obs_names)
    large = len(names) * len(last.nodes_) > _MOST_PROBABILITIES
    nodes = last.nodes_.index
    nodes = nodes[nodes.isin([*last.roots_["node"], *last.symptoms_.index])] if large else nodes
    probabilities = np.vstack([last.predict_nodes(part, nodes) for part in values])
    labels, origin = np.full(len(names), None, object), np.full(len(names), "unlabelled", object)
    labels[data.rows], origin[data.rows] = y, "training"
    calls, units, judged, judged_labels = None, None, probabilities[:0], labels[:0]
    if test is not None:
        known = pd.Series(labels_of(test, groupby, data.classes))
        labels[adata.n_obs :] = known.map(dict(zip(data.classes, classes[recode], strict=True))).to_numpy(object)
        origin[adata.n_obs :] = "test"
        calls = calls_table(test.obs_names, labels[adata.n_obs :], last.predict_proba(values[1]), classes)
        rows = adata.n_obs + np.flatnonzero(known.notna())
        judged, judged_labels = probabilities[rows], labels[rows]
    elif unseen := _refit_without(model, last, data, y, outer_cv, n_jobs):
        rows = data.rows[unseen.rows]
        judged, judged_labels = _held_out_nodes(last, unseen, nodes), labels[rows]
        probabilities[rows], origin[rows] = judged, "outer fold"
        calls = calls_table(names[rows], labels[rows], unseen.values[:, : len(classes)], classes)
        calls["fold"], units = unseen.folds, unseen.units

    accuracy = node_accuracy(pd.DataFrame(judged, columns=nodes), last.nodes_, judged_labels)
    if calls is not None:  # a root is judged by its calls, for which each outer fold has its own cut-off
        known = calls[calls["label"].notna()]
        called = pd.DataFrame({root.node: known["predicted"] == root.positive for root in last.roots_.itertuples()})
        accuracy.update(node_accuracy(called.astype(float), last.nodes_, known["label"].to_numpy()))
    table = pd.DataFrame(probabilities, pd.Index(names, name="sample"), nodes, copy=False)
    strata = stratify(table, last.symptoms_, labels, last.roots_["positive"].to_numpy())
    stratum = np.zeros(len(names), np.int64)
    stratum[strata.pop("row")] = strata["stratum"]
    drivers = []
    for part, start in zip(values, (0, adata.n_obs), strict=False):
        found = last.explain(part, 3 if large else 10).drop(columns="genes")
        each = names[start : start + part.shape[0]]
        drivers.append(found.assign(sample=np.repeat(each, len(found) // len(each))))
    tables = {
        "symptoms": last.symptoms_.join(accuracy),
        "nodes": last.nodes_.join(accuracy),
        "edges": last.edges_,
        "roots": last.roots_,
        "calibration": last.calibration_,
        "probabilities": table,
        "samples": pd.DataFrame(
            {"label": pd.Categorical(labels, classes), "source": origin, "stratum": stratum}, table.index
        ),
        "strata": strata,
        "drivers": pd.concat(drivers, ignore_index=True),
    }
    summary = data.summary | last.ontology_summary_
    summary |= {"gene_ids": source, "positive": last.roots_["positive"].tolist(), "n_symptoms": len(last.symptoms_)}
    summary["p_value"] = last.roots_["p_value"].min()
    if calls is not None:
        tables["calls"] = calls
        summary |= accuracy_of(calls, "outer cross-validation" if test is None else "test set", units)
    params = last.get_params(deep=False) | {
        "groupby": groupby,
        "ontology": repr(go),
        "gene_ids": source,
        "groups": groups if isinstance(groups, str) else None,
        "outer_cv": outer_cv if test is None else None,
        "preprocess": None if preprocess is None else str(preprocess),
        "layer": layer,
    }
    adata = result_target(adata, copy)
    store(adata, key_added, "stam", tables, params, summary, fitted)
    own = table[last.symptoms_.index].iloc[: adata.n_obs]
    adata.obsm[key_added] = own.rename(columns=safe_key).rename_axis(columns=None).set_axis(adata.obs_names)
    names = pd.Series([f"{label} {n}" for label, n in zip(labels, stratum, strict=True)]).where(stratum > 0)
    adata.obs[f"{key_added}_stratum"] = pd.Categorical(names[: adata.n_obs])
    return adata if copy else None
