"""The stability and biological measures of Brock et al. (2008), which R's clValid computes.

``others`` are the partitions of the same objects with a condition left out, as the figure of merit makes them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from .._base.threads import slices
from .._base.types import Floats, Ints
from ..ontology import GeneMatch
from ..stats.moments import class_moments
from .agreement import contingency
from .distances import Distances, measured_rows

#: Of an ontology's terms, the stability index uses those that hold this share of the genes.
_COMMON = 0.05


def _means(X: Floats, labels: Ints) -> Floats:
    return np.nan_to_num(class_moments(X, labels, labels.max() + 1).mean)


def left_out_stability(X: Floats, distances: Distances, others: Sequence[Ints]) -> dict[str, float]:
    """APN, AD and ADM. Each compares an object's two clusters, by their overlap, members and means."""
    labels, figures = distances.labels, []
    centres = _means(X, labels)
    for other in others:
        shared = contingency(labels, other)
        missing = 1 - shared / shared.sum(axis=1, keepdims=True)
        costs = missing, distances.between(other), cdist(centres, _means(X, other))
        figures.append([(shared * cost).sum() / len(labels) for cost in costs])
    return dict(zip(["apn", "ad", "adm"], np.mean(figures, axis=0), strict=True))


@dataclass(frozen=True)
class Functions:
    """The functional classes of the objects: boolean arrays of objects x classes."""

    every: sparse.csr_array
    common: sparse.csr_array

    @classmethod
    def of(cls, match: GeneMatch, columns: Ints) -> "Functions":
        """From the direct annotations of these columns of the data."""
        every = match.direct[:, columns].T.tocsr().astype(np.float64)
        least = _COMMON * len(columns) if len(match.ontology.edges) else 0
        return cls(every, every[:, every.sum(axis=0) >= max(least, 2)])

    def homogeneity(self, partitions: Sequence[Ints], random_state: int | None) -> Floats:
        """BHI: the mean over clusters of the share of their pairs of annotated genes that have a class in common.

        A cluster without such a pair counts as 0.
        """
        annotated = np.flatnonzero(np.diff(self.every.indptr))
        annotated = annotated[measured_rows(len(annotated), random_state)]
        classes, alike = self.every[annotated], np.empty((len(annotated),) * 2, dtype=bool)
        for part in slices(len(annotated), 500):
            alike[part] = (classes[part] @ classes.T).toarray() > 0
        indices = []
        for labels in partitions:
            clusters = [np.flatnonzero(labels[annotated] == cluster) for cluster in range(labels.max() + 1)]
            shares = [(alike[np.ix_(c, c)].sum() - len(c)) / (len(c) * (len(c) - 1)) for c in clusters if len(c) > 1]
            indices.append(sum(shares) / len(clusters))
        return np.array(indices)

    def stability(self, labels: Ints, others: Sequence[Ints]) -> float:
        """BSI: for two genes of a class, the share of one's cluster that is in the other's once a condition is out."""
        sizes, indices = self.common.sum(axis=0), []
        if not len(sizes):
            return np.nan
        by_cluster = self.common.T @ np.eye(labels.max() + 1)[labels]
        for other in others:
            shared = contingency(labels, other)
            overlap = shared / shared.sum(axis=1, keepdims=True)
            all_pairs = (by_cluster @ overlap * (self.common.T @ np.eye(other.max() + 1)[other])).sum(axis=1)
            with_itself = self.common.T @ overlap[labels, other]
            indices.append(np.mean((all_pairs - with_itself) / (sizes * (sizes - 1))))
        return float(np.mean(indices))
