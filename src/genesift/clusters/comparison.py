"""Every measure of a clustering side by side, for one algorithm and several numbers of clusters."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .._base.types import Ints
from .agreement import INDICES, agreement, contingency
from .algorithms import Algorithm
from .coherence import coherence
from .distances import distances_of
from .gap import gap_statistic
from .merit import figure_of_merit
from .noise import gaussian_noise
from .profiles import Profiles
from .stability import replica_labels, stability
from .validation import Functions, left_out_stability

#: A partition with more than this share of the objects in one cluster has only set outliers aside.
LOPSIDED = 0.9


def measures(
    profiles: Profiles,
    algorithm: Algorithm,
    counts: Sequence[int],
    reference: Ints | None,
    functions: Functions | None,
    *,
    max_folds: int,
    n_resamples: int,
    random_state: int | None,
    n_jobs: int | None,
) -> pd.DataFrame:
    """A row for each number of clusters. What a clusterer calls noise counts as one more cluster."""
    found = [np.unique(each, return_inverse=True)[1] for each in algorithm.partitions(profiles, counts, random_state)]
    task = profiles, algorithm, counts
    merit, left_out = figure_of_merit(*task, max_folds=max_folds, random_state=random_state, n_jobs=n_jobs)
    gap = gap_statistic(*task, n_references=n_resamples, random_state=random_state, n_jobs=n_jobs)
    coherent = coherence(*task, found, n_permutations=n_resamples, random_state=random_state, n_jobs=n_jobs)
    noise = gaussian_noise(profiles)
    replicas = replica_labels(
        noise, algorithm, counts, n_replicas=n_resamples, random_state=random_state, n_jobs=n_jobs
    )
    stable = [stability(labels, others).replicas.mean() for labels, others in zip(found, replicas, strict=True)]
    by_correlation = algorithm.metric == "correlation"
    distances = distances_of(algorithm.points(profiles), found, correlation=by_correlation, random_state=random_state)
    changes = pd.DataFrame(
        [left_out_stability(profiles.filled, *pair) for pair in zip(distances, left_out, strict=True)]
    )
    table = {
        "method": algorithm.name,
        "metric": algorithm.metric,
        "n_clusters": counts,
        "smallest": [each["size"].min() for each in coherent],
        "largest": [each["size"].max() for each in coherent],
        "fom": np.nanmean(merit[0], axis=1),
        "adjusted_fom": np.nanmean(merit[1], axis=1),
        **changes,
        "silhouette": [each.silhouette for each in distances],
        "connectivity": [each.connectivity for each in distances],
        "dunn": [each.dunn for each in distances],
        **{index: [each[index] for each in stable] for index in INDICES},
        "r_squared": [np.average(each["r_squared"], weights=each["size"]) for each in coherent],
        "coherence_gap": [np.average(each["gap"], weights=each["size"]) for each in coherent],
        "gap": gap["gap"].to_numpy(),
        "gap_se": gap["se"].to_numpy(),
        "lopsided": [each["size"].max() > LOPSIDED * len(profiles) for each in coherent],
    }
    if functions is not None:
        table["bhi"] = functions.homogeneity(found, random_state)
        table["bsi"] = [functions.stability(*pair) for pair in zip(found, left_out, strict=True)]
    if reference is not None:
        table["reference_adjusted_rand"] = [agreement(contingency(reference, each))["adjusted_rand"] for each in found]
    return pd.DataFrame(table)


def overall_rank(table: pd.DataFrame) -> Ints:
    """Rank rows, 1 best, by their mean rank in the three measures without units. Lopsided partitions come last."""
    ranks = table[["silhouette", "adjusted_rand", "coherence_gap"]].round(5).rank(ascending=False, na_option="bottom")
    return np.argsort(np.lexsort((ranks["silhouette"], ranks.mean(axis=1), table["lopsided"]))) + 1


def ranked_numbers(table: pd.DataFrame, method: str | None) -> pd.DataFrame:
    """A method's best row for each number of clusters, best first. For one not compared, the best method's."""
    table = table.sort_values("rank")
    method = method if method in set(table["method"]) else table["method"].iloc[0]
    return table[table["method"] == method].drop_duplicates("n_clusters").set_index("n_clusters")
