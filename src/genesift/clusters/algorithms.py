"""The clustering algorithms behind one interface."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from .._base.errors import InputError, check_choice, check_count
from .._base.types import Floats, Ints
from ..stats.moments import class_moments
from .hierarchy import LINKAGES, agglomerate
from .kmeans import kmeans_each, refine
from .profiles import Profiles, z_scores

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

#: "hierarchical" is average linkage, as in clValid.
METHODS = ("kmeans", *LINKAGES, "hierarchical", "gmm")
METRICS = ("euclidean", "correlation")
#: Hierarchical clustering takes quadratic time: minutes at this many objects.
MAX_TREE_OBJECTS = 60_000


def check_cluster_counts(counts: Sequence[int], profiles: Profiles, spare: int = 0) -> list[int]:
    """Return numbers of clusters, sorted, that leave at least ``spare`` objects over."""
    checked = sorted({check_count("n_clusters", count) for count in counts})
    if not checked:
        raise InputError("n_clusters is empty. Give one or more numbers of clusters, such as range(2, 9).")
    if checked[-1] > len(profiles) - spare:
        raise InputError(
            f"n_clusters is {checked[-1]}, but there are only {len(profiles)} {profiles.objects} to cluster. "
            f"Ask for at most {len(profiles) - spare} clusters, or check axis=."
        )
    return checked


def by_size(labels: Ints) -> Ints:
    """Renumber clusters from the largest down, ties by first member. -1 stays."""
    found, first, codes, sizes = np.unique(labels, return_index=True, return_inverse=True, return_counts=True)
    return np.where(labels < 0, -1, np.argsort(np.lexsort((first, -sizes, found < 0)))[codes])


def _narrow(X: Floats) -> Floats:
    """The same distances in no more columns than there are rows, where that saves work."""
    if X.shape[1] <= 2 * len(X):
        return X
    centred = X - X.mean(axis=0)
    variances, directions = np.linalg.eigh(centred @ centred.T)
    return directions * np.sqrt(np.maximum(variances, 0))


def _mixture(X: Floats, start: Ints, n_clusters: int) -> Ints:
    from sklearn.mixture import GaussianMixture

    moments = class_moments(X, start, n_clusters)
    floor = 1e-3 * (X.var(axis=0).mean() or 1.0)  # keeps a component from collapsing onto tied values
    count = np.maximum(moments.count, 1)
    mixture = GaussianMixture(
        n_clusters,
        covariance_type="diag",
        reg_covar=floor,
        max_iter=500,
        init_params="random_from_data",
        weights_init=count[:, 0] / count[:, 0].sum(),
        means_init=moments.mean,
        precisions_init=1 / (moments.squares / count + floor),
        random_state=0,
    )
    return mixture.fit_predict(X)


@dataclass(frozen=True)
class Algorithm:
    """A method, by name or as a scikit-learn clusterer, with its distance."""

    method: "str | BaseEstimator" = "kmeans"
    metric: str = "euclidean"
    n_init: int = 10

    def __post_init__(self) -> None:
        if isinstance(self.method, type) or not hasattr(self.method, "fit_predict"):
            check_choice("method (a name or a scikit-learn clusterer)", self.method, METHODS)
        check_choice("metric", self.metric, METRICS)
        check_count("n_init", self.n_init)

    @property
    def named(self) -> bool:
        return isinstance(self.method, str)

    @property
    def name(self) -> str:
        return " ".join(str(self.method).split())

    @property
    def by_distance(self) -> bool:
        """Whether the result depends on the distances alone, so that the data may be rotated."""
        return self.named and self.method != "gmm"

    @property
    def count_parameter(self) -> str | None:
        """The parameter that sets the number of clusters, if there is one."""
        settings = {"n_clusters": 0} if isinstance(self.method, str) else self.method.get_params()
        return next((name for name in ("n_clusters", "n_components") if settings.get(name) is not None), None)

    def view(self, profiles: Profiles) -> Profiles:
        """The profiles as the algorithm compares them: squared distances of z-scores are proportional to 1 - r."""
        if self.metric == "euclidean":
            return profiles
        return profiles.with_values(np.where(np.isnan(profiles.values), np.nan, z_scores(profiles.filled, 1)))

    def points(self, profiles: Profiles) -> Floats:
        """The same without missing values."""
        return profiles.filled if self.metric == "euclidean" else z_scores(profiles.filled, 1)

    def check_distinct(self, profiles: Profiles, n_clusters: int) -> None:
        """Refuse a number of clusters that could be reached only by splitting equal profiles."""
        distinct = set()
        for row in self.points(profiles):
            distinct.add((row + 0.0).tobytes())  # adding zero makes -0.0 the same as 0.0
            if len(distinct) >= n_clusters:
                return
        raise InputError(
            f"There are only {len(distinct)} different profiles among the {profiles.objects}, too few for this "
            "n_clusters. Ask for fewer clusters, or check the layer given."
        )

    def partitions(self, profiles: Profiles, counts: Sequence[int], seed: int | None) -> list[Ints]:
        """Labels for each number of clusters; -1 marks what a scikit-learn clusterer calls noise."""
        X = self.points(profiles)
        if not self.named:
            return [self._estimate(X, k, seed) for k in counts]
        if self.method in ("kmeans", "gmm"):
            found = kmeans_each(_narrow(X), counts, n_init=self.n_init, random_state=seed)
            return found if self.method == "kmeans" else [_mixture(X, *run) for run in zip(found, counts, strict=True)]
        if len(X) > MAX_TREE_OBJECTS:
            raise InputError(
                f"method {self.method!r} takes quadratic time, and {len(X):,} {profiles.objects} are more than its "
                f"limit of {MAX_TREE_OBJECTS:,}. Use method='kmeans', or cluster a subset."
            )
        linkage = "average" if self.method == "hierarchical" else self.method
        tree = agglomerate(_narrow(X), linkage, squared=self.metric == "correlation")
        return [tree.cut(k) for k in counts]

    def resume(self, profiles: Profiles, labels: Ints) -> Ints:
        """k-means from the means of given clusters: the stand-in for an algorithm that is not known."""
        X = _narrow(self.points(profiles))
        return refine(X, class_moments(X, labels, labels.max() + 1).mean)

    def _estimate(self, X: Floats, n_clusters: int, seed: int | None) -> Ints:
        from sklearn.base import clone

        model = clone(self.method)
        if self.count_parameter:
            model.set_params(**{self.count_parameter: n_clusters})
        if model.get_params().get("random_state", 0) is None:
            model.set_params(random_state=seed)
        return by_size(np.asarray(model.fit_predict(X), np.int64))
