"""Every measure of a clustering side by side, for one algorithm and several numbers of clusters."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .._base.threads import slices, thread_map
from .._base.types import Floats, Ints
from .agreement import INDICES, agreement, contingency
from .algorithms import Algorithm
from .coherence import coherence
from .gap import gap_statistic
from .merit import figure_of_merit
from .noise import gaussian_noise
from .profiles import Profiles
from .stability import replica_labels, stability

#: The silhouette is the mean over at most this many objects, each measured against all.
SILHOUETTE_OBJECTS = 5000
#: Groups in which conditions are left out for the figure of merit.
MERIT_FOLDS = 20
#: A partition with more than this share of the objects in one cluster has only set outliers aside.
LOPSIDED = 0.9


def silhouettes(
    X: Floats, partitions: Sequence[Ints], *, squared: bool = False, random_state: int | None = 0
) -> Floats:
    """The mean silhouette width of each partition, from one pass over the distances; NaN for a single cluster."""
    X = X - X.mean(axis=0)
    lengths = np.einsum("ij,ij->i", X, X)
    codes = [np.unique(labels, return_inverse=True)[1] for labels in partitions]
    members = np.hstack([np.eye(labels.max() + 1)[labels] for labels in codes])
    rows = np.sort(np.random.default_rng(random_state).permutation(len(X))[:SILHOUETTE_OBJECTS])

    def summed(part: slice) -> Floats:
        distances = (-2 * X[rows[part]]) @ X.T
        distances += lengths
        distances += lengths[rows[part], None]
        np.abs(distances, out=distances)
        distances[np.arange(len(distances)), rows[part]] = 0
        return (distances if squared else np.sqrt(distances, out=distances)) @ members

    totals = np.vstack(thread_map(summed, slices(len(rows), max((1 << 18) // len(X), 32))))
    widths = []
    for labels, sums in zip(codes, np.hsplit(totals, np.cumsum([c.max() + 1 for c in codes])[:-1]), strict=True):
        sizes, own = np.bincount(labels), labels[rows]
        inside = sums[np.arange(len(rows)), own] / np.maximum(sizes[own] - 1, 1)
        outside = np.where(own[:, None] == np.arange(len(sizes)), np.inf, sums / sizes).min(axis=1)
        with np.errstate(invalid="ignore"):
            width = np.nan_to_num((outside - inside) / np.maximum(inside, outside)) * (sizes[own] > 1)
        widths.append(width.mean() if len(sizes) > 1 else np.nan)
    return np.array(widths)


def measures(
    profiles: Profiles,
    algorithm: Algorithm,
    counts: Sequence[int],
    reference: Ints | None,
    *,
    n_resamples: int,
    random_state: int | None,
    n_jobs: int | None,
) -> pd.DataFrame:
    """A row for each number of clusters. What a clusterer calls noise counts as one more cluster."""
    found = [np.unique(each, return_inverse=True)[1] for each in algorithm.partitions(profiles, counts, random_state)]
    task = profiles, algorithm, counts
    merit = figure_of_merit(*task, max_folds=MERIT_FOLDS, random_state=random_state, n_jobs=n_jobs)
    gap = gap_statistic(*task, n_references=n_resamples, random_state=random_state, n_jobs=n_jobs)
    coherent = coherence(*task, found, n_permutations=n_resamples, random_state=random_state, n_jobs=n_jobs)
    noise = gaussian_noise(profiles)
    replicas = replica_labels(
        noise, algorithm, counts, n_replicas=n_resamples, random_state=random_state, n_jobs=n_jobs
    )
    stable = [stability(labels, others).replicas.mean() for labels, others in zip(found, replicas, strict=True)]
    squared = algorithm.metric == "correlation"
    table = {
        "method": algorithm.name,
        "metric": algorithm.metric,
        "n_clusters": counts,
        "smallest": [each["size"].min() for each in coherent],
        "largest": [each["size"].max() for each in coherent],
        "fom": np.nanmean(merit[0], axis=1),
        "adjusted_fom": np.nanmean(merit[1], axis=1),
        "silhouette": silhouettes(algorithm.points(profiles), found, squared=squared, random_state=random_state),
        **{index: [each[index] for each in stable] for index in INDICES},
        "r_squared": [np.average(each["r_squared"], weights=each["size"]) for each in coherent],
        "coherence_gap": [np.average(each["gap"], weights=each["size"]) for each in coherent],
        "gap": gap["gap"].to_numpy(),
        "gap_se": gap["se"].to_numpy(),
        "lopsided": [each["size"].max() > LOPSIDED * len(profiles) for each in coherent],
    }
    if reference is not None:
        table["reference_adjusted_rand"] = [agreement(contingency(reference, each))["adjusted_rand"] for each in found]
    return pd.DataFrame(table)


def overall_rank(table: pd.DataFrame) -> Ints:
    """Rank rows, 1 best, by their mean rank in the three measures without units. Lopsided partitions come last."""
    ranks = table[["silhouette", "adjusted_rand", "coherence_gap"]].round(5).rank(ascending=False, na_option="bottom")
    return np.argsort(np.lexsort((ranks["silhouette"], ranks.mean(axis=1), table["lopsided"]))) + 1
