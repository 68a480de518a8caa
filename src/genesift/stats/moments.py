"""Counts, means and sums of squares of every gene in every class, from one read of the matrix."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .._base.jit import jit
from .._base.threads import slices, thread_map
from .._base.types import Array, Bools, Floats, Ints, Matrix
from ..study.matrix import filled, map_gene_blocks, refuse_infinite, row_blocks
from .sparse import gene_products, parts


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

    def take(self, classes: Ints) -> "Moments":
        """Some of the classes, in ascending order."""
        whole = len(classes) == len(self.count)
        return self if whole else Moments(self.count[classes], self.mean[classes], self.squares[classes])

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
def _dense_moments(
    X: Floats, start: int, rows: Ints, count: Floats, origin: Floats, squares: Floats, total: Floats
) -> None:
    """Sum one class about its first observed value, which avoids cancellation in a single pass."""
    stop, last = start + len(count), len(rows) - 1
    for g in range(len(count)):
        origin[g] = X[rows[0], np.uint64(start + g)]
    for g in range(len(count)):
        at = 0
        while origin[g] != origin[g]:
            at += 1
            origin[g] = X[rows[at], start + g] if at <= last else 0.0
    for at in range(0, len(rows), 4):  # four rows at once keep four streams from memory in flight
        a, b = X[rows[at], start:stop], X[rows[min(at + 1, last)], start:stop]
        c, d = X[rows[min(at + 2, last)], start:stop], X[rows[min(at + 3, last)], start:stop]
        for g in range(len(count)):
            n, first, second = count[g], total[g], squares[g]
            for x, real in (a[g], True), (b[g], at + 1 <= last), (c[g], at + 2 <= last), (d[g], at + 3 <= last):
                seen = real & (x == x)
                step = x - origin[g] if seen else 0.0
                n, first, second = n + (1.0 if seen else 0.0), first + step, second + step * step
            count[g], total[g], squares[g] = n, first, second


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
            finite &= (squares[g] < np.inf) & (abs(mean[g]) < np.inf)
            mean[g] += shift
            squares[g] = max(squares[g] - shift * total[g], 0.0)
    return finite


def _dense(X: Array, codes: Ints, n_classes: int) -> tuple[Floats, bool]:
    sums = np.zeros((4, n_classes, X.shape[1]))
    members = {k: np.flatnonzero(codes == k) for k in np.unique(codes[codes >= 0])}

    def block(values: Floats, start: int, stop: int, genes: slice) -> bool:
        for k, rows in members.items():
            _dense_moments(values, start, rows, *sums[:, k, genes])
        return _centre(sums, genes.start, genes.stop)

    return sums, all(map_gene_blocks(block, X, wide=True))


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


class SubsetMoments(Sequence[Moments]):
    """The moments by class of several subsets of the samples, from one read of the matrix.

    Samples of one class that are in the same subsets form a cell, and a subset's moments are merged from its cells'.
    """

    def __init__(self, X: Matrix, codes: Ints, n_classes: int, subsets: list[Ints]) -> None:
        inside = np.zeros((len(subsets), len(codes)), dtype=bool)
        for row, subset in zip(inside, subsets, strict=True):
            row[subset] = True
        cell = codes
        for byte in np.packbits(inside, axis=0):
            _, first, cell = np.unique(cell * 256 + byte, return_index=True, return_inverse=True)
        self._members = inside[:, None, first] & (codes[first] == np.arange(n_classes)[:, None])
        self._cells = class_moments(X, cell, len(first))
        #: Subsets x classes: the numbers of samples.
        self.sizes: Ints = self._members @ np.bincount(cell)

    def __len__(self) -> int:
        return len(self._members)

    def __getitem__(self, subset: int) -> Moments:  # type: ignore[override]
        return self._cells.pooled(self._members[subset])


def centred_products(X: Matrix, vectors: Floats, mean: Floats) -> Floats:
    """Vectors (columns) x genes: their inner products with the centred genes, in one read. A gap counts as the mean."""
    total = -np.outer(vectors.sum(axis=0), mean)
    for rows, block in row_blocks(X):
        block = filled(block, mean)
        total += gene_products(block, vectors[rows]).T if sparse.issparse(block) else vectors[rows].T @ block
    return total
