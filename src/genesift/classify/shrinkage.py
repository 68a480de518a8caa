"""Nearest shrunken centroids for many gene sets, folds and thresholds at once.

The plain classifier is the case of one set that holds every gene; each ontology leaf is another set.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .._base.jit import jit
from .._base.threads import thread_map
from .._base.types import Array, Floats, Ints, Matrix, Splitting
from ..stats.moments import class_moments
from ..study import Classes, Study
from ..study.folds import Fold
from ..study.matrix import multiply, read_only, row_blocks, take_columns

_NO_INDEX = read_only(np.zeros(0, np.int64))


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
    """The statistics of every training set from one read of the values.

    Samples of one class that are in the same training sets form a cell, and the cells' moments are merged.
    """
    X, codes, n_classes = study.X, study.outcome.codes, len(study.outcome.classes)
    inside = np.zeros((len(trainings), len(codes)), dtype=bool)
    for row, training in zip(inside, trainings, strict=True):
        row[training] = True
    cell = codes
    for byte in np.packbits(inside, axis=0):
        _, first, cell = np.unique(cell * 256 + byte, return_index=True, return_inverse=True)
    members = inside[:, None, first] & (codes[first] == np.arange(n_classes)[:, None])
    sizes = np.maximum(members @ np.bincount(cell), 1)[:, :, None]
    cells, shape = class_moments(X, cell, len(first)), (len(trainings), X.shape[1])
    out = GeneStatistics(np.empty(shape), np.empty(shape), np.empty((shape[0], n_classes, shape[1])))

    def summarise(at: int) -> None:
        classes = cells.pooled(members[at])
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
        rank = np.empty_like(order)
        rank[order] = np.arange(len(sd))
        base = sets.spread(np.arange(len(sets)) * len(sd))
        ordered = sd[order][np.sort(base + rank[sets.genes]) - base]
    first = sets.starts[:-1]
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


@dataclass(frozen=True)
class Samples:
    """Held-out samples as the kernel reads them.

    Dense: sample ``i`` has ``values[index[i] + gene * stride]``. Sparse: the three arrays of a CSC matrix.
    """

    values: Floats
    index: Ints
    starts: Ints
    stride: int
    size: int

    @classmethod
    def of(cls, X: Matrix, rows: Ints, by_gene: bool = False) -> "Samples":
        """Some rows of a matrix in memory. ``by_gene`` copies them so that each gene's values lie together."""
        if sparse.issparse(X):
            part = X[rows].tocsc()
            index, starts = (read_only(a.astype(np.int64)) for a in (part.indices, part.indptr))
            return cls(read_only(part.data.astype(np.float64)), index, starts, 0, len(rows))
        if by_gene or X.dtype != np.float64 or not X.flags.forc:
            X, rows = np.asarray(X[rows], np.float64, "F" if by_gene else "C"), np.arange(len(rows))
        by_row, by_column = (X.shape[1], 1) if X.flags.c_contiguous else (1, X.shape[0])
        return cls(read_only(X.ravel("K")), read_only(rows * by_row), _NO_INDEX, by_column, len(rows))


@jit
def _path(
    values: Floats,
    index: Ints,
    starts: Ints,
    stride: int,
    mean: Floats,
    sd: Floats,
    difference: Floats,
    set_starts: Ints,
    genes: Ints,
    s0: Floats,
    thresholds: Floats,
    factors: Floats,
    sign: int,
    prior_odds: float,
    out: Floats,
) -> None:
    """Add each gene once, to the last threshold that it survives; then cumulate from the largest threshold down.

    Between thresholds a score is linear in T, apart from a quadratic term that all samples share.
    If ``out`` has room for one class of two, it gets the second's score less the first's, plus ``prior_odds``.
    """
    n_sets, n_steps, n_scores, n = out.shape
    dense = len(starts) == 0
    sums = np.zeros((n_steps, n_scores, 2, n))
    shared = np.zeros((n_steps, n_scores, 3))
    entered = np.zeros((n_steps, n_scores))
    running = np.zeros((2, n))
    z = np.zeros(n)
    for s in range(n_sets):
        per_step = (n_steps - 1) / max(thresholds[s, n_steps - 1], 1e-300)
        for at in range(set_starts[s], set_starts[s + 1]):
            g = genes[at]
            if sd[g] != sd[g]:
                continue
            inverse, centre = 1 / (sd[g] + s0[s]), mean[g]
            if dense:
                for i in range(n):
                    x = values[np.uint64(index[i] + g * stride)]
                    z[i] = x - centre if x == x else 0.0
            for own in range(len(factors)):
                factor = factors[own]
                d = difference[own, g] * inverse / factor
                size = abs(d)
                if not size > thresholds[s, 0] or d * sign < 0:
                    continue
                j = int(min(size * per_step, n_steps - 1))
                while thresholds[s, j] >= size:
                    j -= 1
                while j + 1 < n_steps and thresholds[s, j + 1] < size:
                    j += 1
                k = own if own < n_scores else 0
                weight = -factor if own == 0 and n_scores < len(factors) else factor
                unit = weight * inverse if d > 0 else -weight * inverse
                entered[j, k] = 1.0
                shift = 0.0 if dense else unit * centre
                shared[j, k, 0] += size * (shift + 0.5 * weight * factor * size)
                shared[j, k, 1] += shift + weight * factor * size
                shared[j, k, 2] += 0.5 * weight * factor
                if dense:
                    for i in range(n):
                        sums[j, k, 0, i] += size * unit * z[i]
                        sums[j, k, 1, i] += unit * z[i]
                else:
                    for stored in range(starts[g], starts[g + 1]):
                        x = values[stored] if values[stored] == values[stored] else centre
                        sums[j, k, 0, index[stored]] += size * unit * x
                        sums[j, k, 1, index[stored]] += unit * x
        for k in range(n_scores):
            constant = linear = square = 0.0
            for i in range(n):
                running[0, i] = running[1, i] = 0.0
            for j in range(n_steps - 1, -1, -1):
                if entered[j, k] > 0:
                    constant += shared[j, k, 0]
                    linear += shared[j, k, 1]
                    square += shared[j, k, 2]
                    shared[j, k, 0] = shared[j, k, 1] = shared[j, k, 2] = entered[j, k] = 0.0
                    for i in range(n):
                        running[0, i] += sums[j, k, 0, i]
                        running[1, i] += sums[j, k, 1, i]
                        sums[j, k, 0, i] = sums[j, k, 1, i] = 0.0
                t = thresholds[s, j]
                common = constant - t * (linear - t * square) - prior_odds
                for i in range(n):
                    out[s, j, k, i] = running[0, i] - t * running[1, i] - common


@dataclass(frozen=True)
class Path:
    """The classifiers of one training set, for each gene set and each of its thresholds."""

    statistics: GeneStatistics
    training: int
    sets: GeneSets
    s0: Floats
    thresholds: Floats
    factors: Floats
    sign: int = 0

    def scores(self, samples: Samples) -> Floats:
        """Discriminant scores without the priors: sets x thresholds x classes x samples."""
        return self._run(samples, slice(0, len(self.sets)), len(self.factors), 0.0)

    def log_odds(self, samples: Samples, part: slice, prior_odds: float) -> Floats:
        """The log odds of the second of two classes: sets in ``part`` x thresholds x samples."""
        return self._run(samples, part, 1, prior_odds)[:, :, 0]

    def _run(self, samples: Samples, part: slice, n_scores: int, prior_odds: float) -> Floats:
        thresholds, own, at = self.thresholds[part], self.statistics, self.training
        out = np.empty((*thresholds.shape, n_scores, samples.size))
        _path(
            samples.values,
            samples.index,
            samples.starts,
            samples.stride,
            own.mean[at],
            own.sd[at],
            own.difference[at],
            self.sets.starts[part.start : part.stop + 1],
            self.sets.genes,
            self.s0[part],
            thresholds,
            self.factors,
            self.sign,
            prior_odds,
            out,
        )
        return out


def linear_scores(X: Matrix, columns: Ints, mean: Floats, weights: Matrix) -> Floats:
    """``(X[:, columns] - mean) @ weights``, a block of rows at a time. Missing values count as the mean."""
    product = np.zeros((X.shape[0], weights.shape[1]))
    if len(columns):
        for rows, block in row_blocks(X):
            values = take_columns(block, columns)
            product[rows] = multiply(values.tocsr() if sparse.issparse(values) else values, weights, mean)
    return product - mean @ weights
