"""Stability under noise. Pairs are counted through contingency tables, so nothing is objects x objects."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._base.parallel import parallel_map
from .._base.seeds import child_seeds
from .._base.types import Array, Floats, Ints
from .agreement import INDICES, agreement, contingency, matching
from .algorithms import Algorithm
from .noise import Noise


def _recluster(seed: int, noise: Noise, algorithm: Algorithm, counts: Sequence[int], start: Ints | None) -> Array:
    replica = noise.replica(np.random.default_rng(seed))
    found = algorithm.partitions(replica, counts, seed) if start is None else [algorithm.resume(replica, start)]
    return np.array(found, np.int32)


def replica_labels(
    noise: Noise,
    algorithm: Algorithm,
    counts: Sequence[int],
    *,
    start: Ints | None = None,
    n_replicas: int = 100,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> Array:
    """Labels as numbers of clusters x replicas x objects: found afresh, or by k-means from the clusters ``start``."""
    seeds = child_seeds(random_state, n_replicas)
    found = parallel_map(_recluster, seeds, noise, algorithm, counts, start, n_jobs=n_jobs, description="Replicas")
    return np.stack(found, axis=1)


@dataclass(frozen=True)
class Stability:
    """Means over the replicas, by object and by cluster, and each replica's agreement with the clustering."""

    objects: pd.DataFrame
    clusters: pd.DataFrame
    replicas: pd.DataFrame
    #: Clusters x clusters: how often an object of one shares a replica's cluster with an object of the other.
    between: Floats


def stability(labels: Ints, replicas: Array) -> Stability:
    """Compare a labelling of every object with those of the replicas, in which -1 is an object on its own."""
    sizes = np.bincount(labels)
    n_clusters = len(sizes)
    stays, mates = np.zeros((2, len(labels)))
    jaccard, together, indices = np.zeros(n_clusters), np.zeros((n_clusters, n_clusters)), []
    for other in replicas:
        alone = other < 0
        other = np.where(alone, other.max() + np.cumsum(alone), other)
        table = contingency(labels, other)
        partner = matching(table)
        shared = np.where(partner >= 0, table[np.arange(n_clusters), partner], 0)
        stays += (partner[labels] == other) & ~alone
        mates += table[labels, other] - 1
        jaccard += shared / (sizes + table.sum(axis=0)[partner] - shared)
        together += table @ table.T - np.diag(sizes)
        indices.append(agreement(table))
    n = len(replicas)
    with np.errstate(invalid="ignore"):  # a cluster of one has no pair
        between = together / (n * (np.outer(sizes, sizes) - np.diag(sizes)))
        objects = pd.DataFrame({"stability": stays / n, "co_clustering": mates / (n * (sizes[labels] - 1))})
    clusters = {
        "size": sizes,
        "stability": np.bincount(labels, stays / n) / sizes,
        "co_clustering": np.diag(between),
        "jaccard": jaccard / n,
    }
    return Stability(objects, pd.DataFrame(clusters), pd.DataFrame(indices)[list(INDICES)], between)


def co_clustering(replicas: Array) -> Floats:
    """The share of replicas (rows) in which each pair of these few objects (columns) is together."""
    rates = np.zeros((replicas.shape[1],) * 2)
    for labels in replicas:
        rates += (labels[:, None] == labels) & (labels >= 0)
    np.fill_diagonal(rates, len(replicas))
    return rates / len(replicas)


def representatives(labels: Ints, score: Floats, most: int) -> Ints:
    """Up to ``most`` objects by cluster and falling score, evenly spaced in that order."""
    order = np.lexsort((-score, labels))
    return order[np.linspace(0, len(order) - 1, min(most, len(order))).round().astype(np.int64)]
