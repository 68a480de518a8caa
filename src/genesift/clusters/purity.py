"""How purely the best genes cluster the samples into their classes (Latkowski and Osowski 2014)."""

import numpy as np

from .._base.errors import check_count
from .._base.parallel import parallel_map
from .._base.seeds import child_seeds
from .._base.types import Floats, Ints
from ..selection import Problem, rank
from ..stats.components import standardised_genes
from .kmeans import kmeans

_MOST_SAMPLES = 2000


def purity(clusters: Ints, codes: Ints) -> float:
    """The share of samples that belong to their cluster's largest class."""
    counts = np.zeros((clusters.max() + 1, codes.max() + 1))
    np.add.at(counts, (clusters, codes), 1)
    return counts.max(axis=1).sum() / len(codes)


def _curve(shuffle: int | None, problem: Problem, methods: list[str], n_sizes: int) -> Floats:
    if shuffle is not None:
        problem = problem.relabelled(problem.study.shuffles(1, shuffle)[0])
    Z = standardised_genes(problem.X, rank(problem, methods)[0].order[:n_sizes])
    curve = np.full(n_sizes, np.nan)
    for m in range(Z.shape[1]):
        clusters = kmeans(Z[:, : m + 1], problem.n_classes, random_state=problem.options.random_state)
        curve[m] = purity(clusters, problem.codes)
    return curve


def purity_curves(
    problem: Problem, methods: list[str], max_genes: int, n_shuffles: int, n_jobs: int | None
) -> tuple[Floats, Floats]:
    """Purity for the top 1, 2, ... genes, and the same for each shuffle of the labels, with genes selected anew."""
    n_sizes, seed = min(check_count("max_genes", max_genes), problem.X.shape[1]), problem.options.random_state
    problem = problem.loaded(_MOST_SAMPLES, seed)
    shuffles = child_seeds(seed, check_count("n_shuffles", n_shuffles, 0))
    curve = _curve(None, problem, methods, n_sizes)  # first, since the shuffles share what it works out without labels
    shuffled = parallel_map(_curve, shuffles, problem, methods, n_sizes, n_jobs=n_jobs, description="Purity")
    return curve, np.reshape(shuffled, (len(shuffles), n_sizes))
