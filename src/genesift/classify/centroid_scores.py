"""The scores of the plain shrunken centroids at every threshold, for little more than the cost of one."""

import numpy as np
from scipy import sparse

from .._base.jit import jit
from .._base.types import Floats, Ints, Matrix
from ..study.matrix import read_only

_NO_INDEX = read_only(np.zeros(0, np.int64))


def _readable(X: Matrix, rows: Ints) -> tuple[Floats, Ints, Ints, int]:
    """Dense: sample ``i`` has ``values[index[i] + gene * stride]``. Sparse: the three arrays of a CSC matrix."""
    if sparse.issparse(X):
        part = X[rows].tocsc()
        index, starts = (read_only(a.astype(np.int64)) for a in (part.indices, part.indptr))
        return read_only(part.data.astype(np.float64)), index, starts, 0
    if X.dtype != np.float64 or not X.flags.forc:
        X, rows = np.ascontiguousarray(X[rows], np.float64), np.arange(len(rows))
    by_row, by_column = (X.shape[1], 1) if X.flags.c_contiguous else (1, X.shape[0])
    return read_only(X.ravel("K")), read_only(rows * by_row), _NO_INDEX, by_column


@jit
def _by_last_threshold(
    values: Floats,
    index: Ints,
    starts: Ints,
    stride: int,
    mean: Floats,
    scale: Floats,
    difference: Floats,
    thresholds: Floats,
    factors: Floats,
    sign: int,
    sums: Floats,
    shared: Floats,
) -> None:
    """Add each gene's terms to the last threshold that it survives: those of each sample, and those that all share."""
    n_steps, n, dense = len(thresholds), sums.shape[3], len(starts) == 0
    per_step, z = (n_steps - 1) / max(thresholds[n_steps - 1], 1e-300), np.zeros(n)
    for g in range(len(mean)):
        inverse, centre = 1 / scale[g], mean[g]
        if dense:
            for i in range(n):
                x = values[np.uint64(index[i] + g * stride)]
                z[i] = x - centre if x == x else 0.0
        for k in range(len(factors)):
            factor = factors[k]
            d = difference[k, g] * inverse / factor
            size = abs(d)
            if not size > thresholds[0] or d * sign < 0:
                continue
            j = int(min(size * per_step, n_steps - 1))
            while thresholds[j] >= size:
                j -= 1
            while j + 1 < n_steps and thresholds[j + 1] < size:
                j += 1
            unit = factor * inverse if d > 0 else -factor * inverse
            shift = 0.0 if dense else unit * centre
            shared[0, j, k] += size * (shift + 0.5 * factor * factor * size)
            shared[1, j, k] += shift + factor * factor * size
            shared[2, j, k] += 0.5 * factor * factor
            if dense:
                for i in range(n):
                    sums[0, j, k, i] += size * unit * z[i]
                    sums[1, j, k, i] += unit * z[i]
            else:
                for stored in range(starts[g], starts[g + 1]):
                    x = values[stored] if values[stored] == values[stored] else centre
                    sums[0, j, k, index[stored]] += size * unit * x
                    sums[1, j, k, index[stored]] += unit * x


def path_scores(
    X: Matrix,
    rows: Ints,
    mean: Floats,
    scale: Floats,
    difference: Floats,
    thresholds: Floats,
    factors: Floats,
    sign: int,
) -> Floats:
    """Discriminant scores without the priors, thresholds x classes x samples, for some rows of a matrix in memory.

    Between thresholds a score is linear in T, apart from a quadratic term that all samples share. So each gene is
    added once, and the terms are cumulated from the largest threshold down.
    """
    shape = len(thresholds), len(factors)
    sums, shared = np.zeros((2, *shape, len(rows))), np.zeros((3, *shape))
    _by_last_threshold(*_readable(X, rows), mean, scale, difference, thresholds, factors, sign, sums, shared)
    (level, slope), (constant, linear, square) = (terms[:, ::-1].cumsum(axis=1)[:, ::-1] for terms in (sums, shared))
    t = thresholds[:, None]
    return level - t[:, :, None] * slope - (constant - t * (linear - t * square))[:, :, None]
