"""Judge given clusters: stability under noise, coherence, and agreement with other labels."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from .._base.errors import InputError, check_choice, check_count, listing
from .._base.types import Array, Floats, Record
from ..clusters.agreement import agreement, contingency, matching
from ..clusters.coherence import NULLS, coherence
from ..clusters.distinct import Distinctness, distinctness
from ..clusters.noise import NOISES, Noise, anova_noise, gaussian_noise
from ..clusters.stability import co_clustering, replica_labels, representatives, stability
from ..get._results import Result
from ..study.labels import encode_labels
from ._cluster_inputs import (
    SLOTS,
    Clustering,
    Objects,
    cluster_codes,
    clustering,
    find_axis,
    named,
    objects,
    several,
)
from ._inputs import column
from ._tool import tool

N_REPLICAS = 100
#: Objects in the table of pair rates: by default, and at most.
N_PAIRED, MAX_PAIRED = 200, 2000


def _noise(adata: AnnData, found: Objects, noise: str | None, replicates: str | None, scale: float) -> Noise:
    if not 0 < scale < np.inf:
        raise InputError(f"noise_scale is {scale!r}. Give a positive number; 1 is the estimated noise.")
    if noise == "gaussian":
        if replicates is not None:
            raise InputError("replicates is given, but Gaussian noise does not use it. Give noise='anova'.")
        return gaussian_noise(found.profiles, scale)
    if replicates is None:
        raise InputError(
            "ANOVA noise needs replicates. Give replicates=, a column of obs in which the replicates of a "
            "condition share a value, or use noise='gaussian'."
        )
    if found.axis == "genes" and found.profiles.reduction:
        raise InputError("ANOVA noise needs the single samples, and this many are pooled. Use noise='gaussian'.")
    conditions = encode_labels(column(adata.obs, replicates)).codes
    return anova_noise(found.profiles, conditions if found.axis == "genes" else conditions[found.rows], scale)


def _replicas(given: Clustering, noise: Noise, n_replicas: int, random_state: int | None, n_jobs: int | None) -> Array:
    """The labels of the labelled objects in each replica."""
    if len(given.names) < 2:
        raise InputError(
            f"Column {given.params['groupby']!r} has one cluster, which noise cannot change. Give two or more."
        )
    labels = replica_labels(
        noise,
        given.algorithm,
        [given.n_clusters],
        start=None if given.known else given.codes,
        n_replicas=check_count("n_replicas", n_replicas),
        random_state=random_state,
        n_jobs=n_jobs,
    )
    return labels[0][:, given.codes >= 0]


def default_stability(given: Clustering, random_state: int | None, n_jobs: int | None) -> Floats:
    """What :func:`cluster_stability` writes for each object with its defaults."""
    given, judged = given.reclustered(), given.labelled()
    replicas = _replicas(given, gaussian_noise(given.objects.profiles), N_REPLICAS, random_state, n_jobs)
    return judged.objects.spread(stability(judged.codes, replicas).objects["stability"], np.nan)


@tool("stability", "Reclustering noisy replicas", "clusters")
def cluster_stability(
    adata: AnnData,
    groupby: str = "cluster",
    *,
    noise: str | None = None,
    replicates: str | None = None,
    noise_scale: float = 1.0,
    n_replicas: int = N_REPLICAS,
    pairs: Iterable[str] | None = None,
    axis: str | None = None,
    method: Any = None,
    metric: str | None = None,
    standardize: bool | None = None,
    preprocess: str | None = "auto",
    layer: str | None = None,
    use_rep: str | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    key_added: str = "cluster_stability",
    copy: bool = False,
) -> Result:
    """Cluster noisy replicas of the data again, and count what stays together.

    Parameters
    ----------
    groupby
        Any column of labels in ``var`` or ``obs``. If both have it, ``axis`` chooses; the default is genes.
    noise
        ``"gaussian"``: SD is the median of the genes' SDs (Bittner et al. 2000). ``"anova"``: gene-by-condition
        means plus resampled studentised residuals. The default is ANOVA if ``replicates`` is given.
    replicates
        A column of ``obs`` in which the replicates of a condition share a value.
    noise_scale
        A factor on the noise.
    pairs
        The names of up to 2,000 objects whose pair rates to tabulate; by default 200 spread over the clusters.
    method, metric, standardize, layer, use_rep
        As in :func:`cluster`; by default what that used for this column. For labels from elsewhere, such as
        scanpy's, each replica is clustered by k-means started from the given clusters.

    Returns
    -------
    None, or the copy. Writes ``var[key_added]`` (``obs`` for samples), each object's share of replicas in its own,
    optimally matched, cluster; ``varm[key_added]`` (``obsm``), its label in each replica; and the tables

    - ``clusters``: cluster, size, stability, co_clustering (the mean rate of its pairs), jaccard (with its match);
    - ``genes`` or ``samples``: cluster, stability, co_clustering (the mean rate with its cluster's other members);
    - ``replicas``: rand, adjusted_rand and jaccard, whose means are in the summary;
    - ``co_clustering``: the mean pair rates, clusters x clusters;
    - ``pairs``: first, second, their clusters, and the rate.

    Notes
    -----
    Gaussian noise is added after standardisation, and only the genes that vary set its SD. ANOVA noise pools the
    residuals of all genes, each divided by sqrt(1 - 1/n) for a condition with n observed replicates. Nothing of size
    objects x objects is held: the labels of the replicas give the rate of any pair.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()[:, :500].copy()
    >>> gs.tl.cluster(adata, 4)
    >>> gs.tl.cluster_stability(adata, n_replicas=10)
    >>> bool(adata.var["cluster_stability"].between(0, 1).all())
    True
    """
    noise = noise or ("gaussian" if replicates is None else "anova")
    check_choice("noise", noise, NOISES)
    given = clustering(
        adata,
        groupby,
        axis,
        method=method,
        metric=metric,
        standardize=standardize,
        layer=layer,
        preprocess=preprocess,
        use_rep=use_rep,
    )
    given, judged = given.reclustered(), given.labelled()
    found, names, codes = judged.objects, judged.names, judged.codes
    members = found.everyone[found.rows]
    wanted = [] if pairs is None else several(pairs)
    if len(wanted) > MAX_PAIRED:
        raise InputError(f"pairs has {len(wanted):,} names. Give at most {MAX_PAIRED:,}.")
    if unknown := pd.Index(wanted).difference(members).tolist():
        raise InputError(f"pairs has {listing(unknown)}. Give the names of {found.axis} that are in a cluster.")
    model = _noise(adata, given.objects, noise, replicates, noise_scale)
    replicas = _replicas(given, model, n_replicas, random_state, n_jobs)
    result = stability(codes, replicas)

    shown = np.flatnonzero(members.isin(wanted)) if wanted else np.arange(len(codes))
    shown = shown[
        representatives(codes[shown], result.objects["stability"].to_numpy()[shown], MAX_PAIRED if wanted else N_PAIRED)
    ]
    first, second = np.triu_indices(len(shown), 1)
    paired, clusters = pd.Categorical(members[shown].astype(object)), pd.Categorical.from_codes(codes[shown], names)
    pair_table = {
        "first": paired[first],
        "second": paired[second],
        "first_cluster": clusters[first],
        "second_cluster": clusters[second],
        "rate": co_clustering(replicas[:, shown])[first, second],
    }
    result.clusters.insert(0, "cluster", names)
    tables = {
        "clusters": result.clusters,
        found.axis: found.table({"cluster": names[codes], **result.objects}),
        "replicas": result.replicas,
        "co_clustering": pd.DataFrame(result.between, names, names),
        "pairs": pd.DataFrame(pair_table),
    }
    params = {"noise": noise, "replicates": replicates, "noise_scale": noise_scale, "n_replicas": n_replicas}
    params |= {"random_state": random_state, **given.params}
    summary = {**result.replicas.mean(), "noise_sd": model.sd, "stand_in": not given.known, **found.summary}
    columns = {
        SLOTS[found.axis]: {key_added: found.spread(result.objects["stability"], np.nan)},
        f"{SLOTS[found.axis]}m": {key_added: found.spread(replicas.T, -1)},
    }
    return Result(tables, params, summary, columns=columns)


def _distinctness(adata: AnnData, given: Clustering, random_state: int | None, n_jobs: int | None) -> Distinctness:
    found = given.objects
    scaled_genes = found.axis == "genes" and given.params.get("standardize", False)
    if scaled_genes:  # the Gaussian clouds are modelled on the values from before, and scaled in their turn
        source = {name: given.params.get(name) for name in ("layer", "preprocess")}
        found = objects(adata, "genes", **source, mask=found.spread(found.rows >= 0, False))
    scaled = scaled_genes or given.algorithm.metric == "correlation"
    values = found.profiles.filled
    return distinctness(values, given.codes, given.algorithm, scaled=scaled, random_state=random_state, n_jobs=n_jobs)


@tool("coherence", "Testing coherence against permuted data", "clusters")
def cluster_coherence(
    adata: AnnData,
    groupby: str = "cluster",
    *,
    null: str = "permute",
    n_permutations: int = 200,
    axis: str | None = None,
    method: Any = None,
    metric: str | None = None,
    standardize: bool | None = None,
    preprocess: str | None = "auto",
    layer: str | None = None,
    use_rep: str | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    key_added: str = "cluster_coherence",
    copy: bool = False,
) -> Result:
    """Test whether the clusters are distinct groups, and whether each is tighter than clusters of noise.

    Groups are distinct if there are valleys between them, deeper than in one Gaussian cloud with the data's
    covariance. Otherwise the clusters divide a continuum, and may still be tight about a varied profile.

    V_W is the variance of the members about the cluster's mean profile, averaged over conditions. V_B is the
    variance of that profile across conditions. R^2 = V_B / (V_B + V_W), and the gap is R^2 less its null mean.

    Parameters
    ----------
    groupby
        Any column of labels in ``var`` or ``obs``. If both have it, ``axis`` chooses; the default is genes.
    null
        ``"permute"`` shuffles each gene's values, clusters again and scores a cluster of the same size.
        ``"random"`` scores random sets. That suits only lists made without this data: any fitted cluster beats it.
    method, metric, standardize, layer, use_rep
        As in :func:`cluster`; by default what that used for this column, or k-means for labels from elsewhere.

    Returns
    -------
    None, or the copy. Writes the tables ``clusters`` (cluster, size, v_within, v_between, r_squared, null_r_squared,
    null_sd, gap, p_value, q_value, group) and ``profiles`` (cluster, condition, mean, sd). The summary has
    ``distinct``, its ``distinct_p_value`` and ``n_groups``. Clusters of one ``group`` have no valley between them.

    Notes
    -----
    Variances divide by their count, and use observed values only. R^2 falls as a cluster grows, so each permutation's
    cluster of nearest size is cut or filled to the size of the one tested. For samples, genes are centred first. For
    labels from elsewhere, the null is clustered both as it is and standardised, and the more coherent counts, which is
    conservative.

    .. rubric:: The test for distinct groups

    **The valley.** The members of two clusters are placed on the line between their centres, each without its own part
    in them. A valley has at most half the density of the lower peak. Its depth is the number of standard errors by
    which it lies under three quarters of that peak, and must be 1.5 or more.

    **The statistic.** The clusters least apart are joined, pair by pair. The step whose shallowest valley is deepest
    counts, in the data as it is or with its ten leading components scaled to one variance.

    **The null** is one Gaussian cloud, as in SigClust (Liu et al. 2008). The 99 clouds are random rotations of the data
    among its objects, so they have exactly its mean and covariance. They are standardised and clustered as it was.
    ``distinct`` is p <= 0.05; without a valley, p is 1.

    Each group found is tested in its turn, against clouds of its own.

    Unlabelled objects join the nearest cluster, since they may fill a valley. At most 2,000 random objects are used,
    and more than 30 clusters are first joined by Ward's rule.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()[:, :500].copy()
    >>> gs.tl.cluster(adata, 4, standardize=True)
    >>> gs.tl.cluster_coherence(adata, n_permutations=20)
    >>> bool((gs.get.table(adata, "cluster_coherence")["gap"] > 0).all())
    True
    """
    check_choice("null", null, NULLS)
    options: Record = {"null": null, "n_permutations": check_count("n_permutations", n_permutations)}
    options["random_state"] = random_state
    given = clustering(
        adata,
        groupby,
        axis,
        method=method,
        metric=metric,
        standardize=standardize,
        layer=layer,
        preprocess=preprocess,
        use_rep=use_rep,
        pooled=False,
    )
    found = given.objects
    task = found.profiles, given.algorithm, [given.n_clusters], [given.codes]
    (table,) = coherence(*task, any_scale="standardize" not in given.params, n_jobs=n_jobs, **options)
    table.insert(0, "cluster", given.names)
    apart = _distinctness(adata, given, random_state, n_jobs)
    table["group"] = apart.groups + 1
    tables = {"clusters": table, "profiles": found.profile_table(given.algorithm, given.names, given.codes)}
    summary = {"distinct": apart.n_groups > 1, "distinct_p_value": apart.p_value, "n_groups": apart.n_groups}
    summary |= {"n_significant": int((table["q_value"] <= 0.05).sum()), "stand_in": not given.known, **found.summary}
    return Result(tables, given.params | options, summary)


@tool("agreement", "Comparing with the reference", "clusters")
def cluster_agreement(
    adata: AnnData,
    groupby: str = "cluster",
    reference: str | None = None,
    *,
    axis: str | None = None,
    key_added: str = "cluster_agreement",
    copy: bool = False,
) -> Result:
    """Compare two columns of labels, both in ``var`` or both in ``obs``, over the objects that have both.

    Of all pairs of objects, a are together in both, b and c in one only, and d in neither.
    Rand = (a + d) / (a + b + c + d) and Jaccard = a / (a + b + c); the adjusted Rand index is 0 by chance.

    Returns
    -------
    None, or the copy. Writes the tables ``agreement`` (one row, also in the summary: rand, adjusted_rand, jaccard
    and the four counts), ``contingency`` (clusters x reference classes) and ``matching``
    (cluster, reference, n_shared).

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> adata.obs["lineage"] = adata.obs["BT"].astype(str).str[0]
    >>> gs.tl.cluster_agreement(adata, "BT", "lineage")
    >>> gs.get.summary(adata, "cluster_agreement")["pairs_in_first"]
    0
    """
    if reference is None:
        raise InputError("reference is not given. Name the column of labels to compare with, such as known classes.")
    on_samples = groupby in adata.obs and reference in adata.obs and reference not in adata.var
    axis = find_axis(adata, groupby, axis or ("samples" if on_samples else None))
    (names, codes), (classes, others) = cluster_codes(adata, groupby, axis), cluster_codes(adata, reference, axis)
    counts = contingency(codes, others)
    if counts.sum() < 2:
        raise InputError(
            f"Fewer than two {axis} have a label in both {groupby!r} and {reference!r}. Check the columns."
        )
    indices, partner = agreement(counts), matching(counts)
    shared = np.where(partner >= 0, counts[np.arange(len(names)), partner], 0)
    tables = {
        "agreement": pd.DataFrame([indices]),
        "contingency": pd.DataFrame(counts, names, classes),
        "matching": pd.DataFrame({"cluster": names, "reference": named(classes, partner), "n_shared": shared}),
    }
    summary = {**indices, "axis": axis, "n_objects": counts.sum(), "n_unlabelled": len(codes) - counts.sum()}
    return Result(tables, {"groupby": groupby, "reference": reference, "axis": axis}, summary)
