"""Coherence: the share of a cluster's variance that its mean profile explains, against a null."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .._base.parallel import parallel_map
from .._base.seeds import child_seeds
from .._base.types import Floats, Ints
from ..stats.moments import class_moments
from ..stats.testing import fdr, permutation_p
from .algorithms import Algorithm
from .profiles import Profiles

NULLS = ("permute", "random")


def variances(values: Floats, labels: Ints) -> Floats:
    """V_W, V_B and R^2 (rows) of each cluster, over the observed values. Both variances divide by their count."""
    moments = class_moments(values, labels, labels.max() + 1)
    weight = (moments.count > 0) / np.maximum((moments.count > 0).sum(axis=1, keepdims=True), 1)
    within = (weight * moments.squares / np.maximum(moments.count, 1)).sum(axis=1)
    level = (weight * moments.mean).sum(axis=1, keepdims=True)
    between = (weight * (moments.mean - level) ** 2).sum(axis=1)
    between[between <= 1e-28 * level[:, 0] ** 2] = 0  # a flat profile, but for rounding
    return np.array([within, between, between / np.where(between > 0, within + between, 1)])


def _scored(profiles: Profiles, algorithm: Algorithm) -> Floats:
    """A profile across genes is centred first: their differing levels would make any set of samples coherent."""
    view = algorithm.view(profiles)
    return (view.centred() if view.objects == "samples" else view).values


def _r_squared(values: Floats, sets: Sequence[Ints]) -> Floats:
    return variances(values[np.concatenate(sets)], np.repeat(np.arange(len(sets)), [len(rows) for rows in sets]))[2]


def _of_sizes(X: Floats, labels: Ints, sizes: Ints) -> list[Ints]:
    """For each size, the cluster nearest in size, cut or filled to it.

    R^2 falls as a cluster grows, so only sets of equal size can be compared. Objects are chosen by their distance
    from the cluster's profile at twice its amplitude: from the profile itself, the null would be too easy to beat.
    """
    moments = class_moments(X, labels, max(labels.max() + 1, 1))
    own_sizes = np.maximum(moments.count[:, 0], 0.5)
    lengths = np.einsum("ij,ij->i", X, X)
    nearest = np.abs(np.log(sizes[:, None] / own_sizes)).argmin(axis=1)
    aims = 2 * moments.mean - moments.mean.mean(axis=1, keepdims=True)
    distances = lengths - 2 * aims[nearest] @ X.T
    distances += (labels != nearest[:, None]) * (np.ptp(distances) * 2 + 1)  # members come first
    return [np.argpartition(row, size - 1)[:size] for row, size in zip(distances, sizes, strict=True)]


def _reclustered(
    seed: int, profiles: Profiles, algorithm: Algorithm, counts: Sequence[int], sizes: Sequence[Ints], any_scale: bool
) -> list[Floats]:
    null = profiles.permuted(np.random.default_rng(seed))
    values, scores = _scored(null, algorithm), []
    for view in [null, null.standardized()] if any_scale else [null]:
        X, found = algorithm.points(view), algorithm.partitions(view, counts, seed)
        if view.objects == "samples":
            X = X - X.mean(axis=0)
        scores.append([_r_squared(values, _of_sizes(X, *wanted)) for wanted in zip(found, sizes, strict=True)])
    return [np.max(each, axis=0) for each in zip(*scores, strict=True)]


def _random_sets(seed: int, values: Floats, sizes: Sequence[Ints]) -> list[Floats]:
    rng = np.random.default_rng(seed)
    return [_r_squared(values, [rng.choice(len(values), size, replace=False) for size in each]) for each in sizes]


def coherence(
    profiles: Profiles,
    algorithm: Algorithm,
    counts: Sequence[int],
    partitions: Sequence[Ints],
    *,
    null: str = "permute",
    any_scale: bool = False,
    n_permutations: int = 200,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> list[pd.DataFrame]:
    """A table for each partition, with a row for each cluster. The null data is cut into ``counts`` clusters.

    ``any_scale`` is for labels that may or may not have been fitted to standardised genes: the null data is
    clustered both ways, and the more coherent counts.
    """
    values = _scored(profiles, algorithm)
    sizes = [np.bincount(labels[labels >= 0]) for labels in partitions]
    drawn = [np.maximum(each, 1) for each in sizes]
    seeds = child_seeds(random_state, n_permutations)
    if null == "permute":
        draws = parallel_map(
            _reclustered, seeds, profiles, algorithm, counts, drawn, any_scale, n_jobs=n_jobs, description="Coherence"
        )
    else:
        draws = parallel_map(_random_sets, seeds, values, drawn, n_jobs=n_jobs, description="Coherence")
    tables = []
    for i, labels in enumerate(partitions):
        within, between, r_squared = variances(values, labels)
        chance = np.array([draw[i] for draw in draws])
        p = permutation_p(r_squared, chance)
        columns = {
            "size": sizes[i],
            "v_within": within,
            "v_between": between,
            "r_squared": r_squared,
            "null_r_squared": chance.mean(axis=0),
            "null_sd": chance.std(axis=0),
            "gap": r_squared - chance.mean(axis=0),
            "p_value": p,
            "q_value": fdr(p),
        }
        tables.append(pd.DataFrame(columns))
    return tables
