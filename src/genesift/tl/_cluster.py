"""Cluster genes or samples."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from .._base.errors import InputError
from .._base.types import Bools, Record
from ..clusters.algorithms import Algorithm, by_size, check_cluster_counts
from ..get import _results
from ..get._results import Result
from ._cluster_inputs import AXES, SLOTS, named, objects
from ._tool import tool


@tool("clustering", "Clustering", "clusters")
def cluster(
    adata: AnnData,
    n_clusters: int | None = None,
    method: Any = "kmeans",
    axis: str = "genes",
    *,
    metric: str = "euclidean",
    standardize: bool = False,
    mask: str | Bools | None = None,
    n_init: int = 10,
    preprocess: str | None = "auto",
    layer: str | None = None,
    use_rep: str | None = None,
    random_state: int | None = 0,
    key_added: str = "cluster",
    copy: bool = False,
) -> Result:
    """Cluster the genes or the samples.

    A missing value counts as its gene's mean. An object without values, or a constant one where profiles are
    scaled, gets no label. A matrix of single-cell size is clustered in a reduced form, named in the summary.

    Parameters
    ----------
    n_clusters
        The number of clusters. Leave it out only with a scikit-learn clusterer, which then uses its own.
    method
        ``"kmeans"``; the linkages ``"average"`` (or ``"hierarchical"``), ``"complete"`` and ``"ward"``; ``"gmm"``,
        a Gaussian mixture with diagonal covariances; or any scikit-learn clusterer.
    axis
        ``"genes"`` or ``"samples"``.
    metric
        ``"euclidean"``, or ``"correlation"`` for 1 - r.
    standardize
        Give each gene mean 0 and SD 1 first, so that its shape counts and not its level.
    mask
        The objects to cluster: a True/False column, such as ``"highly_variable"``, or such values.
    n_init
        Starts of k-means, which also starts the mixture.
    preprocess
        ``"auto"`` puts raw counts and intensities on a log scale, as :class:`genesift.pp.AutoScale` does, if their
        largest values dwarf the typical one. ``"counts"`` or ``"intensities"`` always does; None never. The tools that
        choose or judge clusters take it too.
    use_rep
        A key of ``obsm``, such as ``"X_pca"``, to cluster samples on in place of the expression values.

    Returns
    -------
    None, or the copy. Writes the categorical ``var[key_added]`` (``obs`` for samples), where ``"0"`` is the largest
    cluster, and the tables ``clusters`` (cluster, size), ``profiles`` (cluster, condition, mean, sd) and ``genes``
    or ``samples``. The functions that judge this column read from the result how it was made.

    Notes
    -----
    k-means takes the best of its k-means++ starts, and finishes with Hartigan's moves. The linkages are those of R's
    ``hclust``; Ward is ``ward.D2``, or ``ward.D`` on 1 - r. A scikit-learn clusterer is cloned and seeded, and what it
    calls noise gets no label.

    A tree needs no distance matrix. It takes quadratic time and 270 MB beside copies of the data, and at most four
    large ones are built at once.

    A matrix with more than 1,000 samples and 2^24 values, sparse or not, is reduced without a dense copy, and the
    summary's ``reduction`` says how. So is one with 51 to 1,000 samples and more than 2^26 values, which takes over
    67,000 genes. A smaller one is made dense and used exactly, so that sparse and dense input give the same clusters;
    that copy takes at most 540 MB, or 400 bytes a gene.

    - Samples are reduced to 50 principal components of the 2,000 most variable genes, learnt from 5,000 samples.
    - For clustering, stability and extension, genes are reduced to weighted means in 50 pools of similar samples, which
      rules out ANOVA noise.
    - For coherence, the gap, the figure of merit and the comparison, 500 samples are drawn at random (fewer above
      134,000 genes), because fitted pools give structure even to noise.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.cluster(adata, 2, method="ward", axis="samples")
    >>> list(adata.obs["cluster"].cat.categories)
    ['0', '1']
    """
    algorithm = Algorithm(method, metric, n_init)
    view: Record = {"layer": layer, "use_rep": use_rep, "standardize": standardize, "metric": metric}
    view["preprocess"] = preprocess
    found = objects(adata, axis, mask=mask, pooled=True, **view)
    parameter = algorithm.count_parameter
    if n_clusters is None and algorithm.named:
        raise InputError("n_clusters is not given. Give the number of clusters; gs.tl.gap_statistic suggests one.")
    if n_clusters is None:
        n_clusters = method.get_params()[parameter] if parameter else 1
    elif parameter is None:
        raise InputError(f"{algorithm.name} chooses its own number of clusters. Leave n_clusters out.")
    algorithm.check_distinct(found.profiles, *check_cluster_counts([n_clusters], found.profiles))
    codes = by_size(algorithm.partitions(found.profiles, [n_clusters], random_state)[0])
    if codes.max() < 0:
        raise InputError(f"{algorithm.name} calls all the {axis} noise. Loosen its parameters.")

    names = np.arange(codes.max() + 1).astype(str).astype(object)
    tables = {
        "clusters": pd.DataFrame({"cluster": names, "size": np.bincount(codes[codes >= 0])}),
        "profiles": found.profile_table(algorithm, names, codes),
        axis: found.table({"cluster": named(names, codes)}),
    }
    used = {"method": algorithm.name, "n_clusters": n_clusters, "n_init": n_init, **view}
    settings = {axis: used}
    other = AXES[axis == "genes"]
    if _results.results(adata).get(key_added) == "cluster" and other in _results.table_names(adata, key_added):
        # The other axis keeps its column of the same name, and so the record of how that was made.
        settings[other] = _results.params(adata, key_added)["settings"][other]
        tables[other] = _results.table(adata, key_added, other)
    params = {"axis": axis, **used, "random_state": random_state, "settings": settings}
    columns = {SLOTS[axis]: {key_added: found.labels(names, codes)}}
    return Result(tables, params, {"n_clusters": len(names), **found.summary}, columns=columns)
