"""The structured analysis against a reference implementation in R."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from ..._base.errors import check_count
from ..._base.types import Array, Column, Record, Splitting
from ...get import expression
from ...ontology import Ontology
from ...study.matrix import as_matrix
from ...tl._gene_ids import gene_ids_of, ontology_for
from .old_run import agreement, read_old_run
from .pamr import fold_ids
from .result import CheckResult, Comparison, compare, count_mismatches
from .session import Data, dense_data, run_in_r
from .subtree import small_part

_NOT_STAM = (
    "The R side is genesift's own reference implementation, with real pamr at every leaf. "
    "It is not Bioconductor's stam package, which is retired."
)


def _two_classes(data: Data, positive: object) -> tuple[Data, object]:
    """With more than two classes, one against the rest. Also give the disease class, if it is known."""
    labels = data.study.outcome
    if len(labels.classes) == 2:
        return data, positive
    name = str(labels.classes[0 if positive is None else labels.position(positive, "positive class")])
    study = replace(data.study, outcome=labels.against_rest(name))
    return replace(data, study=study, notes=[*data.notes, f"The classes are {name!r} and the rest."]), name


def _reference(model: Any, part: Ontology, ids: Array, data: Data, folds: Array) -> Record:
    """Run the reference on the same terms, annotations, folds and supported terms, and give its nodes our ids."""
    match = part.match(ids)
    terms, columns = match.direct[:, match.annotated].nonzero()
    theirs = run_in_r(
        "stam",
        x=data.X[:, match.annotated],
        ill=data.study.outcome.y == model.roots_["positive"].iloc[0],
        folds=folds,
        n_terms=len(part),
        edges=pd.DataFrame(part.edges + 1, columns=["child", "parent"]),
        annotations=pd.DataFrame({"term": terms + 1, "column": columns + 1}),
        genes=match.genes[match.annotated],
        supported=pd.Index(part.ids).isin(model.nodes_.loc[model.nodes_["supported"], "term"]),
        delta=model.delta,
        max_symptoms=model.max_symptoms,
        alpha=model.alpha,
    )
    names = {f"{n}{end}": f"{term}{end}" for n, term in enumerate(part.ids, 1) for end in ("", ":direct")}
    theirs["nodes"] = theirs["nodes"].rename(index=names)
    edges = theirs["edges"] if len(theirs["edges"]) else pd.DataFrame(columns=["parent", "child", "weight"])
    theirs["edges"] = edges.set_index(["parent", "child"]).rename(index=names)["weight"]
    return theirs


def _same_names(quantity: str, ours: pd.Index, theirs: pd.Index) -> Comparison:
    either = ours.union(theirs)
    return count_mismatches(quantity, either.isin(ours), either.isin(theirs))


def _comparisons(model: Any, data: Data, theirs: Record) -> list[Comparison]:
    nodes, edges = theirs["nodes"], theirs["edges"]
    leaf, survives = nodes["is_leaf"].to_numpy(bool), nodes["share"].notna().to_numpy()
    ours, root = model.nodes_.reindex(nodes.index), model.roots_.iloc[0]
    held_out = model.cv_nodes_.reindex(columns=nodes.index).to_numpy()[np.argsort(model.cv_samples_)]
    fitted = model.predict_nodes(data.X).reindex(columns=nodes.index).to_numpy()
    r_held_out, r_fitted = (theirs[part].reshape(fitted.shape) for part in ("held_out", "fitted"))
    our_leaves = model.nodes_.index[model.nodes_["kind"] == "leaf"]
    our_survivors = model.nodes_.index[model.nodes_["survives"] & (len(model.symptoms_) > 0)]
    rows = [
        _same_names("leaves of the graph", our_leaves, nodes.index[leaf]),
        compare("leaf thresholds", ours["threshold"][leaf], nodes["threshold"][leaf]),
        compare("leaf probabilities, out of fold", held_out[:, leaf], r_held_out[:, leaf]),
        compare("leaf probabilities", fitted[:, leaf], r_fitted[:, leaf]),
        compare("qualities", ours["quality"], nodes["quality"]),
        _same_names("surviving nodes", our_survivors, nodes.index[survives]),
    ]
    if not survives.any():
        return rows
    return [
        *rows,
        compare("delta", root["delta"], theirs["delta"]),
        compare("weights of edges", model.edges_.set_index(["parent", "child"])["weight"].reindex(edges.index), edges),
        compare("weights of nodes", ours["weight"], nodes["share"]),
        compare("weights of symptoms", np.sort(model.symptoms_["weight"]), theirs["symptom_weights"]),
        compare("inner and root probabilities", fitted[:, ~leaf], r_fitted[:, ~leaf]),
        compare("root cut-off", root["cutoff"], theirs["cutoff"]),
        count_mismatches("root calls", model.predict(data.X) == root["positive"], theirs["calls"]),
    ]


def check_stam(
    adata: AnnData,
    groupby: str,
    ontology: Any = None,
    *,
    root: str | None = None,
    positive: object = None,
    gene_ids: Column = None,
    cv: Splitting = None,
    delta: float | str = "auto",
    max_terms: int = 40,
    old_run: Any = None,
    layer: str | None = None,
    max_samples: int = 500,
) -> CheckResult:
    """Compare :class:`~genesift.StAM` with a reference implementation in R that runs real pamr at every leaf.

    The reference ships with genesift. Above the leaves it follows the same steps as the Python code, and it is not
    Bioconductor's retired stam package. It builds the graph, fits the leaves, calibrates, and calls the samples. It is
    told which terms are supported, and the test for any signal is left out on both sides.

    Parameters
    ----------
    groupby, ontology, positive, gene_ids, cv, delta, layer
        As for :func:`genesift.tl.stam`. Of more than two classes, ``positive`` or the first is set against the rest.
    root, max_terms
        The top term. If more than ``max_terms`` terms under it have measured genes, the check takes a subtree of at
        most that size which holds the best gene. R needs a fraction of a second a leaf.
    old_run
        Node-by-sample probabilities from a run of Bioconductor's stam, as a DataFrame or a file, with nodes named by
        term id. The result's ``agreement`` compares them with those of a fit on everything under ``root``. It has
        no verdict, because stam chose thresholds and weights by other rules.
    max_samples
        Beyond this many samples, both sides get the same stratified sample.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.r.check_stam(adata, "mll", max_terms=6, cv=3).passed
    True
    """
    from ...classify.stam import StAM
    from ...selection import GeneSelector

    max_terms = check_count("max_terms", max_terms)
    everything, positive = _two_classes(dense_data(adata, groupby, layer, max_samples), positive)
    old = None if old_run is None else read_old_run(old_run, adata.obs_names)
    whole = ontology_for(adata, ontology, gene_ids)
    ids = np.asarray(gene_ids_of(adata, whole, gene_ids)[1], dtype=object)
    folds, labels = fold_ids(everything, cv), everything.study.outcome.y
    data = everything.complete()
    data = data.without(
        data.constant_in_a_fold(folds), "are constant within classes in some fold, which makes pamr fail"
    )

    ranks = np.full(adata.n_vars, np.inf)
    ranks[data.columns] = GeneSelector("ttest", equal_var=True).fit(data.X, data.study.outcome.codes).ranks_
    part = small_part(whole.under(root), whole, ids, ranks, max_terms)
    options: Record = {"cv": folds, "delta": delta, "permutations": 0, "max_samples": None, "track": "all"}
    model = StAM(part, positive, ids[data.columns], **options).fit(data.X, labels)
    theirs = _reference(model, part, ids[data.columns], data, folds)

    top = part.roots[0]
    where = f"{part.ids[top]} ({part.names[top]})" if len(part.roots) == 1 else f"{len(part):,} gene sets"
    sizes = f"leaves {theirs['nodes']['is_leaf'].sum():,}, genes {model.ontology_summary_['n_annotated']:,}, "
    sizes += f"symptoms {len(model.symptoms_):,}, supported {model.symptoms_['supported'].sum():,}"
    table, notes = pd.DataFrame(_comparisons(model, data, theirs)), [_NOT_STAM, f"On {where}: {sizes}.", *data.notes]
    result = CheckResult("Structured analysis against a reference in R", table, theirs["versions"], notes)
    if old is None:
        return result
    model = StAM(whole, positive, ids, root=root, **options).fit(everything.X, labels)
    ours = model.predict_nodes(as_matrix(expression(adata[old.index], layer))).set_axis(old.index)
    return replace(result, agreement=agreement(old, ours))
