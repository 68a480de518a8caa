"""Whether clusters are distinct groups, with valleys between them, or only slices of one cloud.

Two groups are apart if few objects lie between their centres. The clusters least apart are joined, pair by pair,
and the statistic is that of the step at which all are best apart. Any algorithm leaves some valley in few or
high-dimensional objects, so the statistic is compared with that of Gaussian clouds, clustered in the same way.
Each group that is found is then tested in its turn, against clouds of its own.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .._base.jit import jit
from .._base.parallel import parallel_map
from .._base.seeds import child_seeds
from .._base.types import Floats, Ints
from ..stats.moments import class_moments
from .algorithms import Algorithm
from .hierarchy import agglomerate
from .profiles import Profiles

LEVEL = 0.05
N_CLOUDS = 99
#: More objects than these are sampled, and more clusters are first joined by Ward's rule.
MOST_OBJECTS, MOST_CLUSTERS = 2000, 30
#: A valley has at most half the density of the lower peak beside it; that of a ring, cut in two or three, has more.
#: Its depth is the number of standard errors by which it lies under three quarters of that peak.
_VALLEY, _SHALLOW = 0.5, 0.75
#: Less depth is no finding, however rare it is in a Gaussian cloud.
_LEAST_DEPTH = 1.5
#: In the second view of the data, this many leading components have the same variance.
_LEVELLED = 10
#: The density is estimated at this many places, across this share of each cluster on the side of the other.
#: Further out, a curved continuum folds onto itself and makes false peaks.
_PLACES, _INNER = 21, 0.3


class Joining(NamedTuple):
    #: The depth of the shallowest valley between the groups, and each cluster's group.
    depth: float
    groups: Ints


@dataclass(frozen=True)
class Distinctness:
    p_value: float
    #: Each cluster's group; all 0 if there are no distinct ones.
    groups: Ints

    @property
    def n_groups(self) -> int:
        return int(self.groups.max()) + 1


@jit
def _apart(distances: Floats, labels: Ints, first: int, second: int) -> tuple[float, float]:
    """The depth of the valley between two clusters and, to order pairs that have none, their mean squared distance.

    ``distances`` holds each object's summed squared distance to each cluster.
    An object is placed on the line between the centres by its mean distances to the *other* members. Counting
    itself would draw it to its own cluster, which in many dimensions parts any two sets.
    """
    a, b = np.flatnonzero(labels == first), np.flatnonzero(labels == second)
    distance = distances[a, second].sum() / (len(a) * len(b))
    if min(len(a), len(b)) < 2:
        return -np.inf, distance
    left = distances[a, first] / (len(a) - 1) - distances[a, second] / len(b)
    right = distances[b, first] / len(a) - distances[b, second] / (len(b) - 1)
    start = np.quantile(left, 1 - _INNER)
    span = np.quantile(right, _INNER) - start
    if span <= 0:
        return -np.inf, distance
    spread = np.sqrt((len(a) * left.var() + len(b) * right.var()) / (len(a) + len(b)))
    bandwidth = max(0.4 * spread, 0.1 * span)
    counts = np.zeros(_PLACES)
    for position in np.concatenate((left, right)):
        for place in range(_PLACES):
            away = (position - start - span * place / (_PLACES - 1)) / (2 * bandwidth)
            counts[place] += max(1 - away * away, 0.0)
    deepest = -np.inf
    for place in range(1, _PLACES - 1):
        peak, valley = min(counts[:place].max(), counts[place + 1 :].max()), counts[place]
        depth = (_SHALLOW * peak - valley) / np.sqrt(_SHALLOW**2 * peak + valley + 1e-9)
        deepest = max(deepest, depth if valley <= _VALLEY * peak else min(depth, 0.0))
    return deepest, distance


def _squared_distances(X: Floats, labels: Ints) -> tuple[Floats, Floats, Floats]:
    """Objects x clusters: the squared distance to the centre. And each cluster's size and sum of squares."""
    moments = class_moments(X, labels, labels.max() + 1)
    centres = np.nan_to_num(moments.mean)
    squares = np.einsum("ij,ij->i", X, X)[:, None] - 2 * X @ centres.T + (centres**2).sum(axis=1)
    return squares, moments.count[:, 0], moments.squares.sum(axis=1)


def _complete(X: Floats, labels: Ints) -> Ints:
    """Give objects without a cluster the nearest one: they may be what fills a valley."""
    if (labels >= 0).all() or (labels < 0).all():
        return np.maximum(labels, 0)
    squares, sizes, _ = _squared_distances(X, labels)
    return np.where(labels >= 0, labels, np.where(sizes > 0, squares, np.inf).argmin(axis=1))


def _best_joining(X: Floats, labels: Ints) -> Joining:
    """Join the clusters down to two groups, and return the step whose shallowest valley is deepest."""
    squares, sizes, within = _squared_distances(X - X.mean(axis=0), labels)
    distances, groups = squares * sizes + within, np.arange(len(sizes))
    apart = {(a, b): _apart(distances, labels, a, b) for b in range(len(sizes)) for a in range(b)}
    best = Joining(-np.inf, groups)
    while apart:
        kept, gone = min(apart, key=apart.__getitem__)
        if apart[kept, gone][0] >= best.depth:
            best = Joining(apart[kept, gone][0], groups)
        groups = np.where(groups == gone, kept, groups)
        distances[:, kept] += distances[:, gone]
        joined = groups[labels]
        apart = {
            pair: _apart(distances, joined, *pair) if kept in pair else value
            for pair, value in apart.items()
            if gone not in pair
        }
    return best


def _deepest(X: Floats, labels: Ints) -> Joining:
    """The best joining of the objects as they are, or with their leading components, which can hide a valley, level."""
    variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(X.T)))
    leading = np.flatnonzero(variances > 1e-9 * variances[-1])[-_LEVELLED:]
    shrinkage = 1 - np.sqrt(variances[leading[:1]] / variances[leading])
    levelled = X - (X @ directions[:, leading] * shrinkage) @ directions[:, leading].T
    return max(_best_joining(X, labels), _best_joining(levelled, labels), key=lambda joining: joining.depth)


def _unit(X: Floats) -> Floats:
    lengths = np.linalg.norm(X, axis=1, keepdims=True)
    return X / np.where(lengths > 0, lengths, 1)


@dataclass(frozen=True)
class _Cloud:
    """Gaussian objects with exactly the data's mean and covariance.

    Given those two, a Gaussian sample is a random rotation of the data among its objects. So no covariance has to
    be estimated, and the test is exact for any number of dimensions.
    """

    n_objects: int
    mean: Floats
    #: The principal axes, each as long as the root of its sum of squares.
    axes: Floats
    #: Profiles that are scaled to one length lie on a sphere, where even one cloud gathers at two poles.
    scaled: bool

    def draw(self, rng: np.random.Generator) -> Floats:
        noise = rng.normal(size=(self.n_objects, len(self.axes)))
        rotation, triangle = np.linalg.qr(noise - noise.mean(axis=0))
        X = self.mean + (rotation * np.sign(np.diag(triangle))) @ self.axes
        return _unit(X) * np.sqrt(X.shape[1]) if self.scaled else X


def _before_scaling(X: Floats) -> Floats:
    """Rows of one length, stretched to the ellipsoid that they were likeliest scaled from (Tyler's estimate)."""
    for _ in range(20):
        whitened, lengths, _ = np.linalg.svd(X, full_matrices=False)
        radii = np.linalg.norm(whitened[:, lengths > 1e-6 * lengths[0]], axis=1, keepdims=True)
        X = X / np.where(radii > 0, radii, 1) * radii.mean()
    return X


def _cloud_depth(seed: int, cloud: _Cloud, algorithm: Algorithm, n_clusters: int) -> float:
    X = cloud.draw(np.random.default_rng(seed))
    (labels,) = algorithm.partitions(Profiles(X), [n_clusters], seed)
    return _deepest(X, _coarse(X, _complete(X, labels))[0]).depth


def _coarse(X: Floats, labels: Ints) -> tuple[Ints, Ints]:
    """At most ``MOST_CLUSTERS`` clusters, numbered without a gap: that of each object, and of each given cluster."""
    present, labels = np.unique(labels, return_inverse=True)
    joined = np.arange(len(present))
    if len(present) > MOST_CLUSTERS:
        joined = agglomerate(class_moments(X, labels, len(present)).mean, "ward").cut(MOST_CLUSTERS)
    return joined[labels], joined


@dataclass(frozen=True)
class _Test:
    algorithm: Algorithm
    scaled: bool
    #: Whether the rows were of one length already as they were given.
    came_scaled: bool
    seeds: list[int]
    n_jobs: int | None

    def _cloud(self, values: Floats) -> _Cloud:
        if self.came_scaled and len(values) > values.shape[1]:
            values = _before_scaling(values)
        mean = values.mean(axis=0)
        _, lengths, directions = np.linalg.svd(values - mean, full_matrices=False)
        return _Cloud(len(values), mean, (lengths[:, None] * directions)[: len(values) - 1], self.scaled)

    def run(self, values: Floats, labels: Ints) -> Distinctness:
        n_clusters = int(labels.max()) + 1
        groups = np.zeros(n_clusters, dtype=np.int64)
        if n_clusters == 1:
            return Distinctness(1.0, groups)
        if values.shape[1] > len(values):  # the same lengths and distances in fewer columns
            squares, directions = np.linalg.eigh(values @ values.T)
            values = directions * np.sqrt(np.maximum(squares, 0))
        best = _deepest(_unit(values) if self.scaled else values, labels)
        if best.depth < _LEAST_DEPTH:
            return Distinctness(1.0, groups)
        shared = self._cloud(values), self.algorithm, n_clusters
        null = parallel_map(_cloud_depth, self.seeds, *shared, n_jobs=self.n_jobs, description="Gaussian clouds")
        p_value = (1 + sum(depth >= best.depth for depth in null)) / (1 + len(null))
        if p_value > LEVEL:
            return Distinctness(p_value, groups)
        for group in np.unique(best.groups):
            clusters, members = best.groups == group, best.groups[labels] == group
            within = self.run(values[members], np.unique(labels[members], return_inverse=True)[1])
            groups[clusters] = groups.max() + 1 + within.groups
        return Distinctness(p_value, groups - 1)


def distinctness(
    values: Floats,
    labels: Ints,
    algorithm: Algorithm,
    *,
    scaled: bool = False,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> Distinctness:
    """Test clusters of the rows of ``values``. Labels run from 0 without a gap, and -1 is no cluster.

    ``scaled`` says that each row was clustered as its z-scores; ``values`` are those from before.
    """
    spreads, means = values.std(axis=1), values.mean(axis=1, keepdims=True)
    came_scaled = values.shape[1] > 2 and np.ptp(spreads) + np.abs(means).max() < 0.05 * spreads.mean()
    scaled = scaled or came_scaled
    values = values - means if scaled else values
    points = _unit(values) if scaled else values
    labels, coarse = _coarse(points, _complete(points, labels))
    seed, *seeds = child_seeds(random_state, N_CLOUDS + 1)
    rows = np.random.default_rng(seed).permutation(len(values))[:MOST_OBJECTS]
    rows = np.union1d(rows, np.unique(labels, return_index=True)[1])  # no cluster is lost
    test = _Test(replace(algorithm, metric="euclidean"), scaled, came_scaled, seeds, n_jobs)
    found = test.run(values[rows], labels[rows])
    return replace(found, groups=found.groups[coarse])
