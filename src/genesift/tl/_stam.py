"""Structured analysis over the Gene Ontology on an AnnData."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from sklearn.base import clone

from .._base.types import Floats, Ints
from ..classify.stam import StAM, against_rest
from ..classify.symptom_tables import node_accuracy, stratify
from ..classify.unseen import read_symptoms, refit_in_folds
from ..classify.validation import final_step, fit_model, prepared
from ..get._data import expression
from ..get._results import safe_key, store
from ..io.ontology import load_gene_sets
from ._calls import codes_of
from ._gene_ids import gene_ids_of, ids_by_name
from ._inputs import Study, result_target, study, with_steps
from ._symptoms import driver_table, stored_nodes
from ._unseen import accuracy_of, calls_table

#: A fold of a class with at most this many samples, or groups, may have too few labellings to pass the test for signal.
_FEW = 6


@dataclass(frozen=True)
class _Evidence:
    """The unseen samples: their positions among all, their nodes' probabilities, their calls and their patients."""

    source: str
    rows: Ints
    probabilities: Floats
    calls: pd.DataFrame
    units: Ints | None = None


def _from_outer_folds(
    model: Any, last: StAM, data: Study, nodes: pd.Index, cv: Any, n_jobs: int | None
) -> _Evidence | None:
    """Each fold has its own roots and refits the final model's leaves, which the final weights then mix."""
    leaves = last.nodes_.loc[last.nodes_["kind"] == "leaf", "positive"]
    priors = leaves.map(last.roots_.set_index("positive")["prior"]).astype(float)
    model = clone(model)
    positive = last.roots_["positive"].iloc[0] if len(last.roots_) == 1 else None
    final_step(model).set_params(track=list(leaves.index), positive=positive)
    units = pd.Series(np.arange(len(data.codes)) if data.groups is None else data.groups).groupby(data.codes).nunique()
    if units.min() <= _FEW and (last.roots_["p_value"] <= last.significance).all():
        final_step(model).set_params(permutations=0)
    unseen = refit_in_folds(model, data.X, data.y, data.groups, cv, partial(read_symptoms, priors), n_jobs)
    if unseen is None:
        return None
    classes, roots, own = np.split(unseen.values, np.cumsum([len(data.classes), len(last.roots_)]), axis=1)
    values = (last.mixing_[last.nodes_.index.get_indexer(nodes)] @ own.T).T
    values[:, nodes.get_indexer(pd.Index(last.roots_["node"]))] = roots
    calls = calls_table(data.samples[unseen.rows], data.codes[unseen.rows], classes, data.classes)
    return _Evidence("outer fold", data.rows[unseen.rows], values, calls.assign(fold=unseen.folds), unseen.units)


def _accuracy(last: StAM, nodes: pd.Index, evidence: _Evidence | None) -> pd.DataFrame:
    """Sensitivity and specificity. A root is judged by its calls, for which each outer fold has its own cut-off."""
    if evidence is None:
        return node_accuracy(pd.DataFrame(columns=nodes, dtype=float), last.nodes_, np.empty(0, object))
    known = evidence.calls["label"].notna().to_numpy()
    calls, table = evidence.calls[known], pd.DataFrame(evidence.probabilities[known], columns=nodes)
    for root in last.roots_.itertuples():
        table[root.node] = (calls["predicted"] == root.positive).to_numpy(float)
    return node_accuracy(table, last.nodes_, calls["label"].to_numpy())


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
    ids = np.asarray(ids, object) if preprocess is None else ids_by_name(adata, ids)
    given = data.classes
    classes, recode = against_rest(given, np.arange(len(given)), positive)
    data = replace(data, classes=classes, codes=recode[data.codes])
    positive = positive if len(classes) == len(given) else str(positive)
    model = with_steps(preprocess, StAM(go, positive, ids, random_state=random_state, **options))
    fitted = fit_model(model, data.X, data.y, data.groups)
    last = final_step(fitted)

    parts = [adata] if test is None else [adata, test]
    values = [prepared(fitted, expression(part, layer)) for part in parts]
    names = pd.Index(np.concatenate([part.obs_names for part in parts]), name="sample")
    nodes = stored_nodes(last, len(names))
    probabilities = np.vstack([last.predict_nodes(part, nodes) for part in values])
    codes, origin = np.full(len(names), -1), np.full(len(names), "unlabelled", object)
    codes[data.rows], origin[data.rows] = data.codes, "training"
    if test is None:
        evidence = _from_outer_folds(model, last, data, nodes, outer_cv, n_jobs)
    else:
        rows = np.arange(adata.n_obs, len(names))
        codes[rows] = np.append(recode, -1)[codes_of(test, groupby, given)]
        calls = calls_table(test.obs_names, codes[rows], last.predict_proba(values[1]), classes)
        evidence = _Evidence("test", rows, probabilities[rows], calls)
    if evidence is not None:
        probabilities[evidence.rows], origin[evidence.rows] = evidence.probabilities, evidence.source

    accuracy, labels = _accuracy(last, nodes, evidence), pd.Categorical.from_codes(codes, classes)
    table = pd.DataFrame(probabilities, names, nodes, copy=False)
    strata = stratify(table, last.symptoms_, labels.to_numpy(object), last.roots_["positive"].to_numpy())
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
        "drivers": driver_table(last, values, names).drop(columns="genes"),
    }
    summary = data.summary | last.ontology_summary_
    summary |= {"gene_ids": source, "positive": last.roots_["positive"].tolist(), "n_symptoms": len(last.symptoms_)}
    summary["p_value"] = last.roots_["p_value"].min()
    if evidence is not None:
        tables["calls"] = evidence.calls
        summary |= accuracy_of(evidence.calls, "outer cross-validation" if test is None else "test set", evidence.units)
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
    own, samples = table[last.symptoms_.index].iloc[: adata.n_obs], samples.iloc[: adata.n_obs]
    adata.obsm[key_added] = own.rename(columns=safe_key).rename_axis(columns=None).set_axis(adata.obs_names)
    titles = samples["label"].astype(str) + " " + samples["stratum"].astype(str)
    adata.obs[f"{key_added}_stratum"] = pd.Categorical(titles.where(samples["stratum"] > 0).to_numpy(object))
    return adata if copy else None
