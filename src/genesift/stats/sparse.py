"""Kernels that read sparse matrices in place, where SciPy would scan or copy all of the values."""

import numpy as np
from scipy import sparse

from .._base.jit import jit
from .._base.threads import slices, thread_map
from .._base.types import Array, Floats, Ints, Matrix
from ..study.matrix import read_only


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
def _add_rows(data: Array, indices: Array, indptr: Array, rows: Array, weights: Array, out: Floats) -> None:
    for r in range(len(rows)):
        weight = np.float64(weights[r])
        for at in range(np.uint64(indptr[rows[r]]), np.uint64(indptr[rows[r] + 1])):
            out[np.uint64(indices[at])] += weight * data[at]


def products_with_gene(by_sample: Matrix, by_gene: Matrix, gene: int) -> Floats:
    """``X.T @ X[:, gene]``, given ``X`` as CSR and as CSC. It reads only the samples in which the gene has a value."""
    own, out = slice(*by_gene.indptr[gene : gene + 2]), np.zeros(by_sample.shape[1])
    _add_rows(*parts(by_sample), read_only(by_gene.indices[own]), read_only(by_gene.data[own]), out)
    return out
