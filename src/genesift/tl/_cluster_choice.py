"""Choose an algorithm and a number of clusters."""

from collections.abc import Iterable, Mapping
from itertools import product
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from .._base.errors import InputError, check_choice, check_count
from .._base.types import Bools, Column, Record
from ..clusters import comparison, gap, merit
from ..clusters.algorithms import Algorithm, check_cluster_counts
from ..clusters.profiles import Profiles
from ..clusters.validation import Functions
from ..get._results import Result
from ..io.ontology import Annotations
from ._cluster_inputs import cluster_codes, objects, several
from ._gene_ids import gene_ids_of, ontology_for
from ._tool import tool

PREPROCESSING = ("none", "standardize")


def _counts(n_clusters: Any, default: range, profiles: Profiles) -> list[int]:
    """The numbers asked for, or as many of the default ones as the data allows."""
    asked = [k for k in default if k < len(profiles)] or default[:1] if n_clusters is None else several(n_clusters)
    return check_cluster_counts(asked, profiles, spare=1)


def _algorithms(method: Any, metric: Any, n_init: int) -> list[Algorithm]:
    algorithms = [Algorithm(*choice, n_init) for choice in product(several(method), several(metric))]
    if not algorithms:
        raise InputError("method or metric is empty. Give at least one of each.")
    for algorithm in algorithms:
        if algorithm.count_parameter is None:
            raise InputError(
                f"{algorithm.name} has no n_clusters to vary. Run it with gs.tl.cluster, and judge its labels with "
                "gs.tl.cluster_stability and gs.tl.cluster_coherence."
            )
    return algorithms


@tool("the figure of merit", "Computing the figure of merit", "clusters")
def figure_of_merit(
    adata: AnnData,
    n_clusters: int | Iterable[int] | None = None,
    method: Any = "kmeans",
    axis: str = "genes",
    *,
    metric: str = "euclidean",
    standardize: bool = False,
    mask: str | Bools | None = None,
    max_folds: int = 200,
    n_init: int = 10,
    preprocess: str | None = "auto",
    layer: str | None = None,
    use_rep: str | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    key_added: str = "figure_of_merit",
    copy: bool = False,
) -> Result:
    """Measure how well clusters predict a condition that was left out (Yeung et al. 2001). Smaller is better.

    For each condition: cluster without it, and take the root mean square deviation of its values from their
    cluster means. ``fom`` is the mean over conditions. ``adjusted_fom`` is that over sqrt((N - k) / N), which
    removes the gain that more clusters bring by chance; it is clValid's ``FOM``.

    Parameters
    ----------
    n_clusters
        One number or several; by default 2 to 8.
    method
        One method or several. It and the options not described here are those of :func:`cluster`.
    max_folds
        With more conditions than this, they are left out in this many groups. Each is still scored.

    Returns
    -------
    None, or the copy. Writes the tables ``merit`` (method, n_clusters, fom, adjusted_fom) and ``conditions``, the
    same for each condition left out.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()[:20, :300].copy()
    >>> gs.tl.figure_of_merit(adata, range(2, 5), method=["kmeans", "average"])
    >>> gs.get.table(adata, "figure_of_merit").shape
    (6, 4)
    """
    algorithms = _algorithms(method, [metric], n_init)
    check_count("max_folds", max_folds, 2)
    view: Record = {"layer": layer, "use_rep": use_rep, "standardize": standardize, "metric": metric}
    view["preprocess"] = preprocess
    found = objects(adata, axis, mask=mask, **view)
    counts = _counts(n_clusters, range(2, 9), found.profiles)
    options: Record = {"max_folds": max_folds, "random_state": random_state}
    figures = np.array(
        [merit.figure_of_merit(found.profiles, a, counts, n_jobs=n_jobs, **options)[0] for a in algorithms]
    )
    names = [algorithm.name for algorithm in algorithms]
    index = pd.MultiIndex.from_product([names, counts, found.conditions], names=["method", "n_clusters", "condition"])
    each = pd.DataFrame({"fom": figures[:, 0].ravel(), "adjusted_fom": figures[:, 1].ravel()}, index)
    means = each.groupby(level=["method", "n_clusters"], sort=False).mean().reset_index()
    params = {"n_clusters": counts, "method": names, "axis": axis, "n_init": n_init, **view, **options}
    return Result({"merit": means, "conditions": each.reset_index()}, params, found.summary)


@tool("the gap statistic", "Computing the gap statistic", "clusters")
def gap_statistic(
    adata: AnnData,
    n_clusters: int | Iterable[int] | None = None,
    method: Any = "kmeans",
    axis: str = "genes",
    *,
    n_references: int = 100,
    reference: str = "pca",
    rule: str = "global",
    metric: str = "euclidean",
    standardize: bool = False,
    mask: str | Bools | None = None,
    n_init: int = 10,
    preprocess: str | None = "auto",
    layer: str | None = None,
    use_rep: str | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    key_added: str = "gap_statistic",
    copy: bool = False,
) -> Result:
    """Estimate the number of clusters, as R's ``cluster::clusGap(d.power = 2)`` (Tibshirani et al. 2001).

    The gap is the mean log within-cluster dispersion of uniform reference data, less that of the data.

    Parameters
    ----------
    n_clusters
        The numbers to try, or the largest of 1, 2, ...; by default 10.
    method
        It and the options not described here are those of :func:`cluster`.
    reference
        Draw the reference data in the box of the principal components (``"pca"``) or of the conditions (``"range"``).
    rule
        Choose the fewest clusters whose gap is within a standard error of the largest gap (``"global"``), or of
        the next gap (``"first"``, the paper's rule, which can stop at a dip before well-separated clusters).

    Returns
    -------
    None, or the copy. Writes the table ``gap`` (n_clusters, log_w, expected_log_w, gap, se, chosen). In the summary,
    ``n_clusters`` is the choice, where 1 means no clusters, and ``at_limit`` says that it is the largest tried.

    Notes
    -----
    The data gets five times the k-means starts of a reference set.

    Examples
    --------
    >>> from anndata import AnnData
    >>> rng = np.random.default_rng(0)
    >>> adata = AnnData(np.repeat(rng.normal(0, 3, (10, 3)), 40, axis=1) + rng.normal(size=(10, 120)))
    >>> gs.tl.gap_statistic(adata, 6, n_references=20)
    >>> gs.get.summary(adata, "gap_statistic")["n_clusters"]
    3
    """
    (algorithm,) = _algorithms([method], [metric], n_init)
    check_count("n_references", n_references, 2)
    check_choice("rule", rule, gap.RULES)
    view: Record = {"layer": layer, "use_rep": use_rep, "standardize": standardize, "metric": metric}
    view["preprocess"] = preprocess
    found = objects(adata, axis, mask=mask, **view)
    counts = _counts(n_clusters, range(1, 11), found.profiles)
    if isinstance(n_clusters, Integral):
        counts = list(range(1, counts[0] + 1))
    algorithm.check_distinct(found.profiles, counts[-1] + 1)
    options: Record = {"n_references": n_references, "reference": reference, "random_state": random_state}
    table = gap.gap_statistic(found.profiles, algorithm, counts, n_jobs=n_jobs, **options)
    best = gap.best_count(table, rule)
    table["chosen"] = table["n_clusters"] == best
    params = {"n_clusters": counts, "method": algorithm.name, "axis": axis, "rule": rule, "n_init": n_init}
    summary = {"n_clusters": best, "at_limit": best == counts[-1], **found.summary}
    return Result({"gap": table}, params | view | options, summary)


def _views(adata: AnnData, preprocessing: Any, layer: str | None) -> Mapping[str, Record]:
    """For each name of a preprocessing, the options that select it."""
    views: dict[str, Record] = {}
    for name in several(preprocessing):
        check_choice("preprocessing", name, [*PREPROCESSING, *filter(None, adata.layers), *adata.obsm])
        if name in PREPROCESSING:
            views[name] = {"layer": layer, "standardize": name == "standardize"}
        else:
            views[name] = {"layer" if name in adata.layers else "use_rep": name}
    if not views:
        raise InputError("preprocessing is empty. Give 'none', 'standardize' or the names of layers.")
    return views


@tool("the comparison of algorithms", "Comparing algorithms and numbers of clusters", "clusters")
def compare_clusterings(
    adata: AnnData,
    n_clusters: int | Iterable[int] | None = None,
    method: Any = ("kmeans", "average", "ward"),
    axis: str = "genes",
    *,
    preprocessing: str | Iterable[str] = PREPROCESSING,
    metric: str | Iterable[str] = "euclidean",
    reference: str | None = None,
    gene_sets: Annotations | None = None,
    gene_ids: Column = None,
    n_resamples: int = 10,
    max_folds: int = 20,
    mask: str | Bools | None = None,
    n_init: int = 10,
    preprocess: str | None = "auto",
    layer: str | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    key_added: str = "compare_clusterings",
    copy: bool = False,
) -> Result:
    """Tabulate every measure over preprocessing x method x metric x number of clusters.

    Parameters
    ----------
    n_clusters
        One number or several; by default 2 to 8.
    method, metric
        One or several. They and the options not described here are those of :func:`cluster`.
    preprocessing
        Any of ``"none"``, ``"standardize"``, the names of layers and, for samples, keys of ``obsm``.
    reference
        A column of known classes, to add each clustering's ``reference_adjusted_rand`` with it.
    gene_sets, gene_ids
        Functional classes of the genes, as for :func:`enrich`, to add ``bhi`` and ``bsi``. A species' name, such as
        "human", stands for its Gene Ontology.
    n_resamples
        Noise replicas, permutations and reference data sets behind each row.
    max_folds
        With more conditions than this, they are left out in this many groups.

    Returns
    -------
    None, or the copy. Writes the table ``comparison``: preprocessing, method, metric, n_clusters; the ``smallest``
    and ``largest`` cluster; fom and adjusted_fom (in the data's units: compare within a preprocessing); clValid's
    apn, ad, adm, silhouette, connectivity and dunn; rand, adjusted_rand and jaccard under Gaussian noise; r_squared
    and coherence_gap, weighted by cluster size; gap and gap_se; lopsided (one cluster holds over 90%); and rank, by
    the mean rank in silhouette, adjusted_rand and coherence_gap, lopsided rows last. The summary's ``best`` holds the
    first four columns of rank 1.

    Notes
    -----
    clValid's measures (Brock et al. 2008) do not enter the rank:

    ``apn``, ``ad``, ``adm``
        How an object's cluster changes when a condition is left out: in members, their distances, and its mean. Lower
        is better.
    ``connectivity``
        The ten nearest neighbours that lie in other clusters. Lower is better.
    ``dunn``
        The least distance between clusters over the greatest within one. Higher is better.
    ``bhi``, ``bsi``
        Whether genes of a functional class share a cluster, and keep it when a condition is left out. Higher is better.
        They use direct annotations and, for ``bsi`` in an ontology, the terms that hold 5% of the genes.

    Raise ``max_folds`` to the number of conditions to get clValid's numbers. Distances are measured from at most 5,000
    objects to all, so beyond that ``dunn`` may be too high.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()[:12, :200].copy()
    >>> gs.tl.compare_clusterings(adata, [2, 3], method=["kmeans", "ward"])
    >>> len(gs.get.table(adata, "compare_clusterings"))
    8
    """
    algorithms, views = _algorithms(method, metric, n_init), _views(adata, preprocessing, layer)
    options: Record = {"n_resamples": check_count("n_resamples", n_resamples, 2), "random_state": random_state}
    classes = None if reference is None else cluster_codes(adata, reference, axis)[1]
    options["max_folds"], match = check_count("max_folds", max_folds, 2), None
    if gene_sets is not None:
        if axis != "genes":
            raise InputError("gene_sets describe genes. Leave them out, or give axis='genes'.")
        ontology = ontology_for(adata, gene_sets, gene_ids)
        match = ontology.match(gene_ids_of(adata, ontology, gene_ids)[1])
    metrics = list(dict.fromkeys(algorithm.metric for algorithm in algorithms))
    parts = []
    for (name, view), distance in product(views.items(), metrics):
        found = objects(adata, axis, mask=mask, metric=distance, preprocess=preprocess, **view)
        counts, known = (
            _counts(n_clusters, range(2, 9), found.profiles),
            None if classes is None else classes[found.rows],
        )
        functions = None if match is None else Functions.of(match, found.rows)
        for algorithm in (each for each in algorithms if each.metric == distance):
            parts.append(
                comparison.measures(found.profiles, algorithm, counts, known, functions, n_jobs=n_jobs, **options)
            )
            parts[-1].insert(0, "preprocessing", name)
    table = pd.concat(parts, ignore_index=True)
    table["rank"] = comparison.overall_rank(table)
    best = table.loc[table["rank"].idxmin(), ["preprocessing", "method", "metric", "n_clusters"]].to_dict()
    params = {name: table[name].unique().tolist() for name in best}
    params |= {
        "axis": axis,
        "reference": reference,
        "n_init": n_init,
        "layer": layer,
        "preprocess": preprocess,
        **options,
    }
    return Result({"comparison": table}, params, {"best": best, **found.summary})
