"""Kernels that read sparse matrices in place, where SciPy would scan or copy all of the values."""

import numpy as np
from scipy import sparse

from .._base.jit import jit
from .._base.threads import slices, thread_map
from .._base.types import Array, Floats, Ints, Matrix
from ..study.matrix import STREAM_VALUES, read_only


def parts(X: Matrix) -> tuple[Array, Array, Array]:
    """The three arrays of a CSR or CSC matrix, as kernels take them."""
    return read_only(X.data), read_only(X.indices), read_only(X.indptr)


@jit
def _find_runs(indices: Array, indptr: Array, start: int, stop: int, runs: Ints, counts: Ints) -> None:
    for row in range(len(runs)):
        low, high = np.int64(indptr[row]), np.int64(indptr[row + 1])
        end = high
        while low < high:
            middle = (low + high) >> 1
            if indices[middle] < start:
                low = middle + 1
            else:
                high = middle
        while high < end and indices[high] < stop:
            counts[np.uint64(indices[high] - start + 1)] += 1
            high += 1
        runs[row, 0], runs[row, 1] = low, high


@jit
def _transpose_runs(data: Array, indices: Array, start: int, runs: Ints, ends: Ints, out: Array, rows: Array) -> None:
    for row in range(len(runs)):
        for at in range(np.uint64(runs[row, 0]), np.uint64(runs[row, 1])):
            gene = np.uint64(indices[at] - start)
            place = np.uint64(ends[gene])
            out[place], rows[place] = data[at], row
            ends[gene] += 1


def csc_block(X: Matrix, genes: slice) -> Matrix:
    """``X[:, genes]`` as CSC. From CSR it touches only those genes' values."""
    if X.format == "csc":
        return X[:, genes]
    data, indices, indptr = parts(X)
    runs, counts = np.empty((X.shape[0], 2), np.int64), np.zeros(genes.stop - genes.start + 1, np.int64)
    _find_runs(indices, indptr, genes.start, genes.stop, runs, counts)
    starts = counts.cumsum()
    values, rows = np.empty(starts[-1], data.dtype), np.empty(starts[-1], np.int32)
    _transpose_runs(data, indices, genes.start, runs, starts.copy(), values, rows)
    return sparse.csc_matrix((values, rows, starts), shape=(X.shape[0], len(starts) - 1))


@jit
def _add_products(
    data: Array, indices: Array, indptr: Array, by_row: bool, first: int, last: int, vectors: Floats, out: Floats
) -> None:
    width = np.uint64(vectors.shape[1])
    for line in range(first, last):
        for at in range(np.uint64(indptr[line]), np.uint64(indptr[line + 1])):
            row = np.uint64(line if by_row else indices[at])
            gene = np.uint64(indices[at] if by_row else line)
            x = np.float64(data[at])
            for v in range(width):
                out[gene, v] += x * vectors[row, v]


def gene_products(X: Matrix, vectors: Floats) -> Floats:
    """``X.T @ vectors`` in float64, on all cores."""
    vectors, n_lines = np.ascontiguousarray(vectors), len(X.indptr) - 1

    def part(lines: slice) -> Floats:
        out = np.zeros((X.shape[1], vectors.shape[1]))
        _add_products(*parts(X), X.format == "csr", lines.start, lines.stop, vectors, out)
        return out

    n_parts = min(X.nnz // (50 * X.shape[1]) + 1, 8)
    return np.add.reduce(thread_map(part, slices(n_lines, -(-n_lines // n_parts))))


@jit
def _add_rows(data: Array, indices: Array, indptr: Array, rows: Ints, weights: Floats, out: Floats) -> None:
    """Two rows at a time, so that the wait for one's memory hides that for the other's."""
    for r in range(0, len(rows), 2):
        other = min(r + 1, len(rows) - 1)
        a, a_end, a_weight = np.uint64(indptr[rows[r]]), np.uint64(indptr[rows[r] + 1]), weights[r]
        b, b_end, b_weight = np.uint64(indptr[rows[other]]), np.uint64(indptr[rows[other] + 1]), weights[other]
        b = b if other > r else b_end
        n_both = min(a_end - a, b_end - b)
        for j in range(n_both):
            out[np.uint64(indices[a + j])] += a_weight * data[a + j]
            out[np.uint64(indices[b + j])] += b_weight * data[b + j]
        for at in range(a + n_both, a_end):
            out[np.uint64(indices[at])] += a_weight * data[at]
        for at in range(b + n_both, b_end):
            out[np.uint64(indices[at])] += b_weight * data[at]


def row_sum(X: Matrix, rows: Array, weights: Array | None = None) -> Floats:
    """``weights @ X[rows]`` for a CSR matrix, without a copy of the rows. The weights are 1 by default."""
    out, weights = np.zeros(X.shape[1]), np.ones(len(rows)) if weights is None else weights.astype(np.float64)
    _add_rows(*parts(X), rows.astype(np.int64), weights, out)
    return out


@jit
def _tally(indices: Array, counts: Ints) -> None:
    for at in range(len(indices)):
        counts[np.uint64(indices[at])] += 1


def to_csc(X: Matrix) -> Matrix:
    """``X.tocsc()``, on all cores and a few genes at a time, which keeps the writes in the processor's cache."""
    if X.format == "csc" or X.nnz < STREAM_VALUES:
        return X.tocsc()
    counts = np.zeros(X.shape[1], np.int64)
    _tally(read_only(X.indices), counts)
    starts, values, rows = np.append(0, np.cumsum(counts)), np.empty(X.nnz, X.dtype), np.empty(X.nnz, np.int32)

    def fill(genes: slice) -> None:
        block, at = csc_block(X, genes), slice(starts[genes.start], starts[genes.stop])
        values[at], rows[at] = block.data, block.indices

    thread_map(fill, slices(X.shape[1], 512))
    return sparse.csc_matrix((values, rows, starts), shape=X.shape)
