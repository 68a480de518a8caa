"""The figure of merit of Yeung, Haynor and Ruzzo: how well clusters predict a condition that they never saw."""

from collections.abc import Sequence

import numpy as np

from .._base.errors import InputError
from .._base.parallel import parallel_map
from .._base.types import Array, Floats, Ints
from ..stats.moments import class_moments
from .algorithms import Algorithm
from .profiles import Profiles


def _left_out(
    columns: Ints, profiles: Profiles, algorithm: Algorithm, counts: Sequence[int], seed: int | None
) -> tuple[Floats, Array]:
    """Plain and adjusted figures x numbers of clusters x the conditions left out; and the partitions without them."""
    rest = profiles.with_values(np.delete(profiles.values, columns, axis=1))
    hidden = profiles.values[:, columns]
    figures = np.empty((2, len(counts), len(columns)))
    partitions = algorithm.partitions(rest, counts, seed)
    for i, labels in enumerate(partitions):
        moments = class_moments(hidden, labels + 1, labels.max() + 2)  # noise, labelled -1, is one more group
        n = moments.count.sum(axis=0)
        spare = n - (moments.count > 0).sum(axis=0)
        figures[:, i] = np.sqrt(moments.squares.sum(axis=0) / np.where(spare > 0, [n, spare], np.nan))
    return figures, np.array([np.unique(labels, return_inverse=True)[1] for labels in partitions], np.int32)


def figure_of_merit(
    profiles: Profiles,
    algorithm: Algorithm,
    counts: Sequence[int],
    *,
    max_folds: int = 200,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> tuple[Floats, Array]:
    """The plain and the adjusted figure (first axis), for each number of clusters and condition; and the labels
    behind them, as numbers of clusters x folds x objects.

    Conditions are left out one at a time or, if there are more than ``max_folds``, in that many interleaved groups.
    A condition is scored on its observed values; it is NaN if no cluster has two of them.
    """
    n_conditions = profiles.values.shape[1]
    if n_conditions < 2:
        raise InputError("The figure of merit leaves out a condition, and there is only one. Give at least two.")
    folds = [np.arange(start, n_conditions, max_folds) for start in range(min(max_folds, n_conditions))]
    shared = profiles, algorithm, counts, random_state
    results = parallel_map(_left_out, folds, *shared, n_jobs=n_jobs, description="Figure of merit")
    parts, labels = zip(*results, strict=True)
    return np.concatenate(parts, axis=2)[:, :, np.argsort(np.concatenate(folds))], np.stack(labels, axis=1)
