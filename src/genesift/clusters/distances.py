"""Measures that need the distances between objects, all from one pass over them, a block of rows at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._base.jit import jit
from .._base.threads import slices, thread_map
from .._base.types import Floats, Ints

#: At most this many objects are measured, each against all.
MEASURED_OBJECTS = 5000
#: The neighbours that connectivity looks at, as in clValid.
N_NEIGHBOURS = 10


def measured_rows(n_objects: int, random_state: int | None) -> Ints:
    return np.sort(np.random.default_rng(random_state).permutation(n_objects)[:MEASURED_OBJECTS])


@dataclass(frozen=True)
class Distances:
    """The distances from the objects ``rows`` to all, summed up for one partition."""

    labels: Ints
    rows: Ints
    #: Measured objects x clusters: the sum of the distances to the cluster's members.
    sums: Floats
    #: Measured objects x ``N_NEIGHBOURS``: the nearest others, in order.
    neighbours: Ints
    #: The least distance between two clusters, and the greatest within one.
    separation: float
    diameter: float

    @property
    def silhouette(self) -> float:
        """The mean silhouette width; NaN for a single cluster."""
        sizes, own = np.bincount(self.labels), self.labels[self.rows]
        inside = self.sums[np.arange(len(own)), own] / np.maximum(sizes[own] - 1, 1)
        outside = np.where(own[:, None] == np.arange(len(sizes)), np.inf, self.sums / sizes).min(axis=1)
        with np.errstate(invalid="ignore"):
            width = np.nan_to_num((outside - inside) / np.maximum(inside, outside)) * (sizes[own] > 1)
        return width.mean() if len(sizes) > 1 else np.nan

    @property
    def connectivity(self) -> float:
        """The sum over all objects of 1 / j for each j-th nearest neighbour that is in another cluster."""
        apart = self.labels[self.neighbours] != self.labels[self.rows, None]
        return float(apart.mean(axis=0) @ (1 / np.arange(1, apart.shape[1] + 1)) * len(self.labels))

    @property
    def dunn(self) -> float:
        return self.separation / self.diameter if self.diameter > 0 and self.labels.any() else np.nan

    def between(self, others: Ints) -> Floats:
        """These clusters x those of another partition: the mean distance between their members."""
        members = np.eye(others.max() + 1)[others[self.rows]]
        return self.sums.T @ members / np.outer(np.bincount(self.labels), np.maximum(members.sum(axis=0), 1))


@jit
def _scan(distances: Floats, rows: Ints, labels: Ints, neighbours: Ints) -> Floats:
    """Fill in each row's nearest others, and return the separation and the diameter of each partition."""
    extremes = np.zeros((2, len(labels)))
    extremes[0] = np.inf
    for i, row in enumerate(rows):
        nearest = np.full(neighbours.shape[1], np.inf)
        for j, distance in enumerate(distances[i]):
            at = len(nearest) - 1
            if j != row and distance < nearest[at]:
                while at > 0 and distance < nearest[at - 1]:
                    nearest[at], neighbours[i, at] = nearest[at - 1], neighbours[i, at - 1]
                    at -= 1
                nearest[at], neighbours[i, at] = distance, j
        for p in range(len(labels)):
            least, most, own = extremes[0, p], extremes[1, p], labels[p, row]
            for j, distance in enumerate(distances[i]):
                if distance < least and labels[p, j] != own:
                    least = distance
                if distance > most and labels[p, j] == own:
                    most = distance
            extremes[0, p], extremes[1, p] = least, most
    return extremes


def distances_of(
    X: Floats, partitions: Sequence[Ints], *, correlation: bool = False, random_state: int | None = 0
) -> list[Distances]:
    """Euclidean distances or, for rows that are z-scores, 1 - r. Labels run from 0 without a gap."""
    X, labels = X - X.mean(axis=0), np.array(partitions, dtype=np.int64)
    lengths = np.einsum("ij,ij->i", X, X)
    members = np.hstack([np.eye(each.max() + 1)[each] for each in labels])
    rows = measured_rows(len(X), random_state)
    neighbours = np.zeros((len(rows), min(N_NEIGHBOURS, len(X) - 1)), dtype=np.int64)

    def measure(part: slice) -> tuple[Floats, Floats]:
        distances = (-2 * X[rows[part]]) @ X.T
        distances += lengths
        distances += lengths[rows[part], None]
        np.abs(distances, out=distances)
        distances[np.arange(len(distances)), rows[part]] = 0
        if correlation:
            distances /= 2 * (X.shape[1] - 1)
        else:
            np.sqrt(distances, out=distances)
        return distances @ members, _scan(distances, rows[part], labels, neighbours[part])

    sums, extremes = zip(*thread_map(measure, slices(len(rows), max((1 << 18) // len(X), 32))), strict=True)
    by_partition = np.hsplit(np.vstack(sums), np.cumsum(labels.max(axis=1) + 1)[:-1])
    separations, diameters = np.min(extremes, axis=0)[0], np.max(extremes, axis=0)[1]
    return [
        Distances(labels[p], rows, by_partition[p], neighbours, separations[p], diameters[p])
        for p in range(len(labels))
    ]
