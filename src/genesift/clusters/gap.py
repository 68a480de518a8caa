"""The gap statistic of Tibshirani, Walther and Hastie for the number of clusters."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from .._base.errors import check_choice
from .._base.parallel import parallel_map
from .._base.seeds import child_seeds
from .._base.types import Floats
from ..stats.moments import class_moments
from .algorithms import Algorithm
from .profiles import Profiles

REFERENCES = ("pca", "range")
RULES = ("global", "first")


def _log_dispersion(profiles: Profiles, algorithm: Algorithm, counts: Sequence[int], seed: int | None) -> Floats:
    """log W, where W is half the within-cluster sum of squares, as in ``clusGap``."""
    X = algorithm.points(profiles)
    found = algorithm.partitions(profiles, counts, seed)
    with np.errstate(divide="ignore"):
        return np.log([class_moments(X, labels + 1, labels.max() + 2).squares.sum() / 2 for labels in found])


def _reference(
    seed: int, box: Profiles, axes: Floats | None, centre: Floats, algorithm: Algorithm, counts: Sequence[int]
) -> Floats:
    uniform = np.random.default_rng(seed).uniform(box.values.min(axis=0), box.values.max(axis=0), box.values.shape)
    return _log_dispersion(
        box.with_values(uniform if axes is None else uniform @ axes + centre), algorithm, counts, seed
    )


def gap_statistic(
    profiles: Profiles,
    algorithm: Algorithm,
    counts: Sequence[int],
    *,
    n_references: int = 100,
    reference: str = "pca",
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """The columns of ``cluster::clusGap(d.power = 2)``, a row for each number of clusters."""
    check_choice("reference", reference, REFERENCES)
    # A poor optimum averages out over the references, but on the data it would shift the gap by its standard error.
    observed = _log_dispersion(profiles, replace(algorithm, n_init=5 * algorithm.n_init), counts, random_state)
    X = algorithm.points(profiles)
    centre, axes = X.mean(axis=0), None
    if reference == "pca":
        axes = np.linalg.svd(X - centre, full_matrices=False)[2]
        X = (X - centre) @ axes.T
        if algorithm.by_distance and algorithm.metric == "euclidean":  # turning back would change no distance
            axes = None
    shared = profiles.with_values(X), axes, centre, algorithm, counts
    seeds = child_seeds(random_state, n_references)
    null = np.array(parallel_map(_reference, seeds, *shared, n_jobs=n_jobs, description="Gap statistic"))
    return pd.DataFrame(
        {
            "n_clusters": counts,
            "log_w": observed,
            "expected_log_w": null.mean(axis=0),
            "gap": null.mean(axis=0) - observed,
            "se": np.sqrt((1 + 1 / n_references) * null.var(axis=0, ddof=1)),
        }
    )


def best_count(table: pd.DataFrame, rule: str) -> int:
    """The fewest clusters whose gap is within one standard error of the largest gap, or of the next one.

    ``"global"`` and ``"first"`` are ``maxSE``'s ``globalSEmax`` and ``Tibs2001SEmax``.
    """
    gap, lower = table["gap"].to_numpy(), (table["gap"] - table["se"]).to_numpy()
    bar = lower[np.argmax(gap)] if rule == "global" else np.append(lower[1:], -np.inf)
    return int(table["n_clusters"].iloc[np.argmax(gap >= bar)])
