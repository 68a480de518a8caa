"""Structured analysis over the Gene Ontology on an AnnData."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from sklearn.base import BaseEstimator, clone

from .._base.types import Column, Floats, Matrix, Splitting
from ..classify.stam import StAM
from ..classify.symptom_tables import node_accuracy, stratify
from ..evaluation import Evaluation, final_step, fit_model, on_test, prepared
from ..get._results import Result, safe_key
from ..io.ontology import Annotations
from ..study import Classes, Study
from ._gene_ids import gene_ids_of, ids_by_name, ontology_for
from ._inputs import Names, design_params, study_of
from ._preprocess import Preprocess, described, with_steps
from ._subjects import independent_study, new_study
from ._symptoms import driver_table, node_table, stored_nodes
from ._tool import tool
from ._unseen import in_outer_folds

#: A fold of a class with at most this many samples, or groups, may have too few labellings to pass the test for signal.
_FEW = 6


def _fold_nodes(leaves: pd.Series, model: StAM, X: Matrix) -> Floats:
    """The probabilities of the roots, then of the given leaves, as this fold's model has them.

    ``leaves`` gives, by node id, the prior that stands in for a leaf whose genes a filter has removed.
    """
    own = model.nodes_.index[model.nodes_["kind"] == "leaf"]
    at = own.str.removesuffix(":direct").get_indexer(leaves.index.str.removesuffix(":direct"))
    n_roots = len(model.roots_)
    nodes = model.predict_nodes(X, [*model.roots_["node"], *own[at[at >= 0]]]).to_numpy()
    probabilities = np.full((len(nodes), len(leaves)), leaves.to_numpy())
    probabilities[:, at >= 0] = nodes[:, n_roots:]
    return np.hstack([nodes[:, :n_roots], probabilities])


def _in_outer_folds(
    model: BaseEstimator, last: StAM, study: Study[Classes], nodes: pd.Index, cv: Splitting, n_jobs: int | None
) -> Evaluation | None:
    """Read the nodes' probabilities: each fold has its own roots, and refits the leaves that the final weights mix."""
    leaves = last.nodes_.loc[last.nodes_["kind"] == "leaf", "positive"]
    priors = leaves.map(last.roots_.set_index("positive")["prior"]).astype(float)
    model = clone(model)
    positive = last.roots_["positive"].iloc[0] if len(last.roots_) == 1 else None
    final_step(model).set_params(track=list(leaves.index), positive=positive)
    n_units = pd.Series(study.units).groupby(study.outcome.codes).nunique()
    if n_units.min() <= _FEW and (last.roots_["p_value"] <= last.significance).all():
        final_step(model).set_params(permutations=0)
    unseen = in_outer_folds(model, study, cv, n_jobs, partial(_fold_nodes, priors))
    if unseen is None:
        return None
    roots, own = np.split(unseen.readings, [len(last.roots_)], axis=1)
    values = (last.mixing_[last.nodes_.index.get_indexer(nodes)] @ own.T).T
    values[:, nodes.get_indexer(pd.Index(last.roots_["node"]))] = roots
    return replace(unseen, readings=values)


def _accuracy(last: StAM, nodes: pd.Index, unseen: Evaluation | None) -> pd.DataFrame:
    """Sensitivity and specificity. A root is judged by its calls, for which each outer fold has its own cut-off."""
    if unseen is None:
        return node_accuracy(pd.DataFrame(columns=nodes, dtype=float), last.nodes_, np.empty(0, object))
    calls = unseen.readable_calls
    table = pd.DataFrame(unseen.readings[calls.index], columns=nodes)
    for root in last.roots_.itertuples():
        table[root.node] = (calls["predicted"] == root.positive).to_numpy(float)
    return node_accuracy(table, last.nodes_, calls["label"].to_numpy())


@tool("molecular symptoms", "Looking for molecular symptoms", model_file="stam.genesift")
def stam(
    adata: AnnData,
    groupby: str,
    *,
    ontology: Annotations | None = None,
    positive: object = None,
    gene_ids: Column = None,
    groups: Column = None,
    test: AnnData | None = None,
    outer_cv: Splitting = 10,
    batch: str | None = None,
    covariates: Names = None,
    classes: Column = None,
    preprocess: Preprocess = "auto",
    layer: str | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    key_added: str = "stam",
    copy: bool = False,
    **options: Any,
) -> Result:
    """Find the biological processes that carry a diagnosis, and which patients show which of them.

    Parameters
    ----------
    groupby
        The column of ``obs`` with the classes.
    ontology, positive, **options
        See :class:`genesift.StAM`: ``root``, ``cv``, ``delta``, ``max_symptoms``, ``alpha``, ``control_weight``
        and others. ``ontology`` may also be whatever :func:`enrich` takes as ``gene_sets``, such as a species.
    gene_ids
        A column of ``var``, or one id for each gene. The default is whichever of ``var_names`` and the columns
        of ``var`` matches the most genes.
    groups, batch, covariates, classes, preprocess
        As in :func:`cross_validate`. The steps are saved in the model.
    test, outer_cv
        Accuracy, sensitivity and specificity come from the test set, or else from outer folds, which are the first
        repeat of :func:`cross_validate`'s. ``outer_cv=None`` skips them.

    Returns
    -------
    None, or the copy. ``obsm[key_added]`` has each symptom's probability, and ``obs[key_added + "_stratum"]`` the
    patients' strata. ``uns[key_added]`` holds the model and these tables: ``symptoms`` (the main one), ``nodes``,
    ``edges``, ``roots``, ``calibration``, ``probabilities`` (samples x nodes), ``samples`` (its rows), ``strata``,
    ``drivers`` and ``calls`` (unseen samples). A symptom's ``label`` is its term's name if the term is ``supported`` by
    the test of :func:`rank_gene_sets`, and otherwise its leading genes.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.stam(adata, "mll", root="hemopoiesis")
    >>> symptoms = gs.get.table(adata, "stam")
    >>> bool(symptoms["specificity"].min() > 0.9), gs.get.summary(adata, "stam")["gene_ids"]
    (True, 'entrez')
    """
    study, go = (
        study_of(adata, groupby, layer, groups, batch, covariates, classes, for_folds=True),
        ontology_for(adata, ontology, gene_ids),
    )
    source, ids = gene_ids_of(adata, go, gene_ids)
    same_columns = preprocess is None or isinstance(preprocess, str)
    ids = np.asarray(ids, object) if same_columns else ids_by_name(adata, ids)
    study = replace(study, outcome=study.outcome.against_rest(positive))
    model, summary = with_steps(preprocess, StAM(go, positive, ids, random_state=random_state, **options), study)
    params = design_params(study, groupby, layer, classes) | {"preprocess": described(preprocess)}
    fitted = fit_model(model, study)
    last = final_step(fitted)

    new = independent_study(test, adata, study, fitted, params)
    parts = [new_study(adata, None, layer, study.outcome, fitted), *([] if new is None else [new])]
    values = [prepared(fitted, parts[0].named, parts[0].design)]
    names = pd.Index(np.concatenate([part.samples for part in parts]), name="sample")
    readable = np.ones(len(names), bool)
    nodes = stored_nodes(last, len(names))
    probabilities = last.predict_nodes(values[0], nodes).to_numpy(copy=True)
    codes, origin = np.full(len(names), -1), np.full(len(names), "unlabelled", object)
    codes[study.rows], origin[study.rows] = study.outcome.codes, "training"
    if new is None:
        unseen = _in_outer_folds(model, last, study, nodes, outer_cv, n_jobs)
        if unseen is not None:
            probabilities[study.rows[unseen.rows]], origin[study.rows[unseen.rows]] = unseen.readings, "outer fold"
    else:
        unseen = on_test(fitted, new)
        arrival = unseen.arrival
        assert arrival is not None
        unseen = replace(unseen, readings=node_table(arrival, nodes).to_numpy())
        values, probabilities = [*values, arrival.X], np.vstack([probabilities, unseen.readings])
        codes[adata.n_obs :], origin[adata.n_obs :] = new.outcome.codes, "test"
        readable[adata.n_obs :] = arrival.readable

    accuracy, labels = _accuracy(last, nodes, unseen), pd.Categorical.from_codes(codes, study.outcome.classes)
    table = pd.DataFrame(probabilities, names, nodes, copy=False)
    shown = pd.Series(labels).where(readable).to_numpy(object)
    strata = stratify(table, last.symptoms_, shown, last.roots_["positive"].to_numpy())
    samples = pd.DataFrame({"label": labels, "source": origin, "stratum": 0}, names)
    samples.iloc[strata.pop("row").to_numpy(), 2] = strata["stratum"].to_numpy()
    tables = {
        "symptoms": last.symptoms_.join(accuracy),
        "nodes": last.nodes_.join(accuracy),
        "edges": last.edges_,
        "roots": last.roots_,
        "calibration": last.calibration_,
        "probabilities": table,
        "samples": samples,
        "strata": strata,
        "drivers": driver_table(last, values, names, readable).drop(columns="genes"),
    }
    summary |= last.ontology_summary_
    summary |= {"gene_ids": source, "positive": last.roots_["positive"].tolist(), "n_symptoms": len(last.symptoms_)}
    summary["n_supported"] = int(last.symptoms_["supported"].sum())
    summary["p_value"] = last.roots_["p_value"].min()
    if unseen is not None:
        tables["calls"] = unseen.calls
        tables |= {name: table for name, table in unseen.tables.items() if name == "reliability"}
        summary |= unseen.figures
    params |= last.get_params(deep=False) | {"ontology": repr(go), "gene_ids": source}
    params["outer_cv"] = outer_cv if new is None else None
    own, samples = table[last.symptoms_.index].iloc[: adata.n_obs], samples.iloc[: adata.n_obs]
    own = own.rename(columns=safe_key).rename_axis(columns=None).set_axis(adata.obs_names)
    titles = samples["label"].astype(str) + " " + samples["stratum"].astype(str)
    stratum = pd.Categorical(titles.where(samples["stratum"] > 0).to_numpy(object))
    return Result(tables, params, summary, fitted, {"obsm": {key_added: own}, "obs": {f"{key_added}_stratum": stratum}})
