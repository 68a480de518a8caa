"""What the plain and the structured shrunken centroids share: gene statistics by fold, offsets and thresholds."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .._base.threads import thread_map
from .._base.types import Array, Floats, Ints, Matrix, Splitting
from ..stats.moments import SubsetMoments
from ..study import Classes, Study
from ..study.folds import Fold
from ..study.matrix import multiply, row_blocks, take_columns


@dataclass(frozen=True)
class GeneStatistics:
    """What the centroids need of each gene, in each of several training sets (the first axis)."""

    mean: Floats
    #: The pooled within-class SD; NaN for a gene with too few observed values.
    sd: Floats
    #: Class mean minus overall mean, classes x genes. A missing value counts as the overall mean.
    difference: Floats


@dataclass(frozen=True)
class GeneSets:
    """Set ``i`` holds the columns ``genes[starts[i]:starts[i + 1]]``, and is never empty."""

    starts: Ints
    genes: Ints

    @classmethod
    def everything(cls, n_genes: int) -> "GeneSets":
        return cls(np.array([0, n_genes]), np.arange(n_genes))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def spread(self, values: Array) -> Array:
        """Repeat each set's value for each of its genes."""
        return np.repeat(values, np.diff(self.starts))


def centroid_folds(cv: Splitting, study: Study[Classes], random_state: int | None) -> list[Fold]:
    """The folds of ``cv``; by default as many as the smallest class has samples, from 2 to 10."""
    default = int(np.clip(study.outcome.counts.min(), 2, 10))
    return study.folds(default if cv is None else cv, random_state)


def threshold_path(largest: float | Floats, n_thresholds: int = 30) -> Floats:
    """Evenly spaced thresholds from 0 to each set's largest contrast, sets x thresholds."""
    return np.outer(largest, np.linspace(0, 1, n_thresholds))


def standard_errors(counts: Ints) -> Floats:
    """The factors f_k that make contrasts comparable between classes of these sizes."""
    return np.sqrt(1 / counts - 1 / counts.sum())


def soft_threshold(contrasts: Floats, threshold: float | Floats) -> Floats:
    """Move contrasts towards zero by the threshold, and no further."""
    return contrasts - np.clip(contrasts, -threshold, threshold)


def gene_statistics(study: Study[Classes], trainings: list[Ints]) -> GeneStatistics:
    """The statistics of every training set, from one read of the values."""
    n_classes, shape = len(study.outcome.classes), (len(trainings), study.X.shape[1])
    moments = SubsetMoments(study.X, study.outcome.codes, n_classes, trainings)
    sizes = np.maximum(moments.sizes, 1)[:, :, None]
    out = GeneStatistics(np.empty(shape), np.empty(shape), np.empty((shape[0], n_classes, shape[1])))

    def summarise(at: int) -> None:
        classes = moments[at]
        overall = classes.pooled()
        freedom = overall.count[0] - (classes.count > 0).sum(axis=0)
        out.mean[at] = overall.mean[0]
        out.sd[at] = np.sqrt(classes.squares.sum(axis=0) / np.where(freedom > 0, freedom, np.nan))
        np.multiply(classes.mean - overall.mean, classes.count / sizes[at], out=out.difference[at])

    thread_map(summarise, range(len(trainings)))
    return out


def offsets(sd: Floats, sets: GeneSets, percent: float = 50.0) -> Floats:
    """Each set's s0: a percentile of its genes' SDs, or of those above zero where that would be zero."""
    if len(sets) == 1:
        ordered = np.sort(sd[sets.genes])
    else:
        order = np.argsort(sd)
        rank = np.empty(len(sd), np.int32 if len(sets) * len(sd) < 2**31 else np.int64)
        rank[order] = np.arange(len(sd))
        base = sets.spread(np.arange(len(sets), dtype=rank.dtype) * len(sd))
        ordered = sd[order].take(np.sort(base + rank.take(sets.genes)) - base)
    first, n_zero, n_known = sets.starts[:-1], np.zeros(len(sets), np.int64), np.diff(sets.starts)
    if not (sd > 0).all():
        n_zero, n_known = (np.add.reduceat(flags, first, dtype=np.int64) for flags in (ordered == 0, ordered >= 0))

    def percentile(skipped: int | Ints) -> Floats:
        at = np.minimum(skipped + np.maximum(n_known - skipped - 1, 0) * percent / 100, np.maximum(n_known - 1, 0))
        low, high = ordered[first + np.floor(at).astype(int)], ordered[first + np.ceil(at).astype(int)]
        return low + (high - low) * (at % 1)

    s0 = percentile(0)
    if not (s0 > 0).all():
        s0 = np.where(s0 > 0, s0, percentile(n_zero))
    return np.where(s0 > 0, s0, 1.0)


def contrasts(difference: Floats, scale: Floats, factors: Floats, sign: int = 0) -> Floats:
    """The standardised differences d, classes x genes; with ``sign``, only those of that sign."""
    d = difference / scale / factors[:, None]
    return np.where(d * sign >= 0 if sign else d == d, d, 0.0)


def linear_scores(X: Matrix, columns: Ints, mean: Floats, weights: Matrix) -> Floats:
    """``(X[:, columns] - mean) @ weights``, a block of rows at a time. Missing values count as the mean."""
    product, whole = np.zeros((X.shape[0], weights.shape[1])), np.array_equal(columns, np.arange(X.shape[1]))
    if len(columns):
        for rows, block in row_blocks(X):
            values = block if whole else take_columns(block, columns)
            product[rows] = multiply(values.tocsr() if sparse.issparse(values) else values, weights, mean)
    return product - mean @ weights
