"""Counts, means and sums of squares of every gene in every class, from one read of the matrix."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .._base.jit import jit
from .._base.threads import slices, thread_map
from .._base.types import Array, Bools, Floats, Ints, Matrix
from .matrix import map_gene_blocks, refuse_infinite, row_blocks
from .sparse import parts


@dataclass(frozen=True)
class Moments:
    """Classes x genes arrays over the observed values; the mean of no values is 0.

    A gene that is constant in a class has exactly that mean and a sum of squares of exactly 0.
    """

    count: Floats
    mean: Floats
    #: The sum of squared deviations from the mean.
    squares: Floats

    @property
    def variance(self) -> Floats:
        """The sample variance; NaN with fewer than two values."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.squares / np.maximum(self.count - 1, 0)

    def pooled(self, members: Bools | None = None) -> "Moments":
        """Merge classes: row ``i`` of the result joins those marked in ``members[i]``. The default joins all.

        Moments by class and fold thus give those of every training set without another read of the matrix.
        """
        if members is None:
            members = np.ones((1, len(self.count)), dtype=bool)
        out = np.zeros((3, len(members), self.count.shape[1]))
        for row, source in zip(*np.nonzero(members), strict=True):
            _merge(
                out[0, row],
                out[1, row],
                out[2, row],
                self.count[source],
                self.mean[source],
                self.squares[source],
            )
        return Moments(*out)


@jit
def _merge(count: Floats, mean: Floats, squares: Floats, n: Floats, m: Floats, s: Floats) -> None:
    for g in range(len(count)):
        total = count[g] + n[g]
        share = 1.0 if count[g] == 0 else n[g] / total
        step = m[g] - mean[g]
        squares[g] += s[g] + step * step * count[g] * share
        mean[g] += step * share
        count[g] = total


@jit
def _dense_moments(X: Floats, start: int, stop: int, codes: Ints, out: Floats, at: int) -> None:
    """Sum about each class's first observed value, which avoids cancellation in a single pass."""
    width = stop - start
    for i in range(len(codes)):
        if codes[i] < 0:
            continue
        row = X[i, start:stop]
        count = out[0, codes[i], at : at + width]
        origin = out[1, codes[i], at : at + width]
        squares = out[2, codes[i], at : at + width]
        total = out[3, codes[i], at : at + width]
        for g in range(width):
            x = row[g]
            seen = x == x
            first = x if seen and count[g] == 0 else origin[g]
            step = x - first if seen else 0.0
            origin[g] = first
            count[g] += 1.0 if seen else 0.0
            total[g] += step
            squares[g] += step * step


@jit
def _sparse_moments(
    data: Array,
    indices: Array,
    indptr: Array,
    by_row: bool,
    lines: Ints,
    codes: Ints,
    out: Floats,
    missing: Floats,
) -> None:
    """The same sums over stored values; ``out`` is classes x genes x 4, to touch one cache line a value."""
    for line in lines:
        for at in range(indptr[line], indptr[line + 1]):
            k = codes[line if by_row else indices[at]]
            g = np.uint64(indices[at] if by_row else line)
            x = np.float64(data[at])
            if k < 0:
                continue
            if x != x:
                missing[k, g] += 1
                continue
            if out[k, g, 0] == 0:
                out[k, g, 1] = x
            step = x - out[k, g, 1]
            out[k, g, 0] += 1
            out[k, g, 2] += step * step
            out[k, g, 3] += step


@jit
def _centre(sums: Floats, start: int, stop: int) -> bool:
    """Turn sums about an origin into means and squares about the mean; say whether all are finite."""
    finite = True
    for k in range(sums.shape[1]):
        count, mean = sums[0, k, start:stop], sums[1, k, start:stop]
        squares, total = sums[2, k, start:stop], sums[3, k, start:stop]
        for g in range(stop - start):
            shift = total[g] / max(count[g], 1.0)
            finite &= squares[g] < np.inf
            mean[g] += shift
            squares[g] = max(squares[g] - shift * total[g], 0.0)
    return finite


def _dense(X: Array, codes: Ints, n_classes: int) -> tuple[Floats, bool]:
    sums = np.zeros((4, n_classes, X.shape[1]))

    def block(values: Floats, start: int, stop: int, genes: slice) -> bool:
        _dense_moments(values, start, stop, codes, sums, genes.start)
        return _centre(sums, genes.start, genes.stop)

    return sums, all(map_gene_blocks(block, X))


def _sparse(X: Matrix, codes: Ints, n_classes: int) -> tuple[Floats, bool]:
    cells = np.zeros((n_classes, X.shape[1], 4))
    missing = np.zeros((n_classes, X.shape[1]))
    by_row = X.format == "csr"
    if by_row:  # one class or some genes for each thread, so that none writes where another does
        tasks = [np.flatnonzero(codes == k) for k in range(n_classes)]
    else:
        tasks = [np.arange(part.start, part.stop) for part in slices(X.shape[1], 512)]
    thread_map(lambda lines: _sparse_moments(*parts(X), by_row, lines, codes, cells, missing), tasks)
    sums = np.ascontiguousarray(cells.transpose(2, 0, 1))
    finite = _centre(sums, 0, X.shape[1])
    zeros = np.bincount(codes[codes >= 0], minlength=n_classes)[:, None] - sums[0] - missing
    nothing = np.zeros(zeros.size)
    _merge(sums[0].ravel(), sums[1].ravel(), sums[2].ravel(), zeros.ravel(), nothing, nothing)
    return sums, finite


def class_moments(X: Matrix, codes: Ints | None = None, n_classes: int = 1) -> Moments:
    """Moments by class, summed in float64. Samples with a negative code are skipped; infinity is refused."""
    codes = np.zeros(X.shape[0], np.int64) if codes is None else np.array(codes, np.int64)
    total = None
    for rows, block in row_blocks(X):
        sums, finite = (_sparse if sparse.issparse(block) else _dense)(block, codes[rows], n_classes)
        if not finite:
            raise refuse_infinite()
        if total is None:
            total = sums
        else:
            _merge(*(part.ravel() for part in (*total[:3], *sums[:3])))
    assert total is not None
    return Moments(*total[:3])
