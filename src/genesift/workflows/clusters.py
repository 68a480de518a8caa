"""Make or take clusters, judge them, and look for what their genes share."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from os import PathLike

import numpy as np
from anndata import AnnData

from .. import get
from .._base.errors import InputError, check_choice
from .._base.log import logger
from .._base.types import Bools, Column, FilePath, Record
from ..clusters.comparison import ranked_numbers
from ..io.ontology import Annotations, read_texts
from ..io.sequences import read_promoters
from ..stats.moments import class_moments
from ..study.matrix import as_matrix
from ..tl._cluster_inputs import annotations
from ..tl._promoters import MotifSource, PromoterSource, known_motifs
from ..tl._tool import result_target
from . import CLUSTER_ANALYSES
from .workflow import Settings, Workflow, checked_gene_sets

_MOST_CLUSTERS = 10
#: Trees are quadratic in the number of objects.
_MOST_IN_TREE = 5000


def _most_variable(flow: Workflow, groupby: str | None, layer: str | None, most: int) -> Bools | None:
    """The genes to cluster, among those that have a cluster if that is given; None for all."""
    var = flow.adata.var
    eligible = var[groupby].notna().to_numpy() if groupby else np.ones(len(var), bool)
    if eligible.sum() <= most:
        return None if eligible.all() else eligible
    squares = class_moments(as_matrix(get.expression(flow.adata, layer))).squares[0]
    order = np.lexsort((var.index.to_numpy(dtype=str), -np.where(eligible, squares, -1)))
    flow.remark(f"Clusterings were made of the {most:,} most variable genes.")
    return np.isin(np.arange(len(var)), order[:most])


def _measure(flow: Workflow, view: Record, n_clusters: int | None, reference: str | None, choose: bool) -> None:
    """Measure each number of clusters and each algorithm."""
    n_objects = len(annotations(flow.adata, view["axis"])) if view["mask"] is None else int(view["mask"].sum())
    largest = min(max(_MOST_CLUSTERS, (n_clusters or 0) + 2), max(n_objects - 2, 2))
    counts = sorted({*range(2, min(largest, _MOST_CLUSTERS) + 1), *range(max(largest - 4, 2), largest + 1)})
    trees = ["average", "ward"] if n_objects <= _MOST_IN_TREE else []
    each = view | {"n_clusters": counts, "method": list(dict.fromkeys([view["method"], "kmeans", *trees])), "n_init": 3}
    comparison = each | {"reference": reference, "n_resamples": 5}
    comparison["preprocessing"] = "standardize" if comparison.pop("standardize") else "none"
    if choose:
        flow.call("compare_clusterings", **comparison)
    else:
        flow.attempt("compare", "compare_clusterings", **comparison)
    flow.attempt("gap", "gap_statistic", **view, n_clusters=[1, *counts], n_init=3, n_references=20)
    flow.attempt("merit", "figure_of_merit", max_folds=20, **each)


def _best_number(flow: Workflow, method: str) -> int:
    best = int(ranked_numbers(get.table(flow.adata, "compare_clusterings"), method).index[0])
    flow.remark(f"The number of clusters, {best}, ranked best in separation, stability and coherence.")
    return best


def run_clusters(
    adata: AnnData,
    n_clusters: int | None = None,
    *,
    groupby: str | None = None,
    axis: str | None = None,
    method: str = "kmeans",
    metric: str = "euclidean",
    standardize: bool = True,
    max_genes: int = 2000,
    reference: str | None = None,
    replicates: str | None = None,
    promoters: PromoterSource | None = None,
    motifs: MotifSource | None = None,
    texts: FilePath | None = None,
    ontology: Annotations | None = None,
    root: str | None = None,
    gene_ids: Column = None,
    only: str | Sequence[str] | None = None,
    settings: Settings | None = None,
    preprocess: str | None = "auto",
    layer: str | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    copy: bool = False,
) -> AnnData | None:
    """Cluster genes or samples, test which clusters are real, and look for shared terms, words and motifs.

    ``genesift clusters`` calls this, and has the same options. ``only``, ``settings`` and ``preprocess`` work as in
    :func:`run`. Raw values are scaled into the layer ``auto_scaled``.

    Parameters
    ----------
    n_clusters, groupby
        The number of clusters to make, by default chosen from the data; or a column of given clusters to judge.
    max_genes
        Cluster at most this many genes, the most variable.
    reference, replicates
        A column of known classes to compare with; a column of ``obs`` that replicates share.
    promoters, motifs, texts, ontology
        What to look for in clusters of genes.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.run_clusters(adata, 3, max_genes=200, only="coherence")
    >>> list(gs.get.results(adata))
    ['cluster', 'cluster_coherence']
    """
    get.expression(adata, layer)
    named = groupby or reference
    axis = axis or ("samples" if named in adata.obs and named not in adata.var else "genes")
    for option, name in ("groupby", groupby), ("reference", reference):
        if name is not None:
            check_choice(f"{axis[:-1]} column for {option}=:", name, annotations(adata, axis).columns)
    if replicates is not None:
        check_choice("sample column", replicates, adata.obs.columns)
    if groupby and n_clusters:
        raise InputError("groupby= gives the clusters, so there is no number to choose. Leave the number out.")
    if promoters is None and (motifs is not None or "motifs" in (only or ())):
        raise InputError("Motifs are sought in promoters, and there are none. Give them with promoters=.")
    if axis == "samples" and any(given is not None for given in (promoters, texts, ontology)):
        raise InputError("Promoters, texts and ontologies describe genes. Leave them out, or cluster the genes.")
    gene_sets = checked_gene_sets(adata, ontology, root, gene_ids)
    promoters = read_promoters(promoters) if isinstance(promoters, str | PathLike) else promoters
    known, descriptions = None if motifs is None else known_motifs(motifs), None if texts is None else read_texts(texts)

    adata = result_target(adata, copy)
    flow = Workflow(adata, CLUSTER_ANALYSES, only, settings, random_state=random_state, n_jobs=n_jobs, preprocess=None)
    frame = annotations(adata, axis)
    if groupby is None and "cluster" in frame and "cluster" not in get.results(adata):
        frame["cluster_given"] = frame.pop("cluster")
        reference = "cluster_given" if reference == "cluster" else reference
        logger.info("Kept the data's own column 'cluster' as 'cluster_given'.")
    layer = flow.scale(layer) if preprocess else layer
    values: Record = {"axis": axis, "layer": layer, "standardize": standardize, "metric": metric}
    mask = _most_variable(flow, groupby, layer, max_genes) if axis == "genes" else None
    view, undecided = values | {"method": method, "mask": mask}, not (groupby or n_clusters)
    if n_clusters:  # first, so that too large a number is refused at once
        flow.call("cluster", n_clusters=n_clusters, **view)
    _measure(flow, view, n_clusters, reference, undecided)
    if undecided:
        flow.call("cluster", n_clusters=_best_number(flow, method), **view)

    labels = groupby or "cluster"
    judging = {"groupby": labels} | (values if groupby else {"axis": axis})
    if replicates is not None and flow.wants("stability"):
        flow.call("cluster_stability", replicates=replicates, **judging)
    else:
        flow.attempt("stability", "cluster_stability", **judging)
    flow.attempt("coherence", "cluster_coherence", **judging)
    if "agreement" in flow.only or (reference and not flow.only):
        flow.call("cluster_agreement", groupby=labels, reference=reference, axis=axis)
    if axis == "genes":
        flow.attempt("enrich", "enrich", groupby=labels, gene_sets=gene_sets, root=root, gene_ids=gene_ids)
    if axis == "genes" and flow.wants("texts"):
        with nullcontext() if texts is not None or flow.only else suppress(InputError):  # most files describe no gene
            flow.call("text_profiles", groupby=labels, texts=descriptions)
    motif = None
    if promoters is not None and flow.wants("motifs"):
        flow.call(motif := "find_motifs", groupby=labels, promoters=promoters)
        if known is not None:
            flow.call("scan_motifs", groupby=labels, promoters=promoters, motifs=known)
        flow.attempt("motifs", "motif_coherence", layer=layer)
    flow.attempt("extend", "extend_clusters", groupby=labels, axis=axis, layer=layer, motif=motif)
    flow.finish()
    return adata if copy else None
