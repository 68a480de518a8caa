"""Rank sums, ties and gaps between empirical distributions, from one sort of each gene.

Each value becomes an integer with the same order whose lowest bits hold its position, so that NumPy's vectorised
sort does the work of a much slower argsort. The rare gene with values that differ in those bits alone is ranked again.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from .._base.jit import jit
from .._base.threads import slices, thread_map
from .._base.types import Array, Bools, Floats, Ints, Matrix
from .matrix import STREAM_VALUES, Streamed, map_gene_blocks, read_only, take_columns
from .sparse import csc_block

_MAGNITUDE = np.int64(2**63 - 1)
_INFINITY = np.float64(np.inf).view(np.int64)
_BLOCK_VALUES = 1 << 16


@dataclass(frozen=True)
class RankSums:
    """Statistics of the ranks of each gene's observed values."""

    #: Classes x genes: the sum of mid-ranks.
    sums: Floats
    #: The sum of t^3 - t over runs of t equal values.
    ties: Floats
    #: Classes x genes (one row for two classes): the Kolmogorov-Smirnov distance between the class and the
    #: rest, times both of their sizes. A whole number.
    gaps: Floats


@jit
def _ordered(bits: np.int64) -> np.int64:
    """An integer that sorts as the float with these bits: NaN last, and both zeros the same."""
    size = bits & _MAGNITUDE
    return _MAGNITUDE if size > _INFINITY else -size if bits < 0 else size


@jit
def _dense_keys(bits: Ints, start: int, mask: int, exact: Ints, keys: Ints) -> None:
    for first in range(0, len(bits), 8):
        for g in range(np.uint64(len(keys))):
            for i in range(np.uint64(first), np.uint64(min(first + 8, len(bits)))):
                value = _ordered(bits[i, np.uint64(start) + g])
                exact[g, i], keys[g, i] = value, value & ~mask | np.int64(i)


@jit
def _sparse_keys(bits: Ints, starts: Ints, mask: int, keys: Ints) -> None:
    for g in range(len(starts) - 1):
        values, packed = bits[starts[g] : starts[g + 1]], keys[starts[g] : starts[g + 1]]
        for i in range(len(values)):
            values[i] = _ordered(values[i])
            packed[i] = values[i] & ~mask | i


@jit
def _walk(
    keys: Ints, exact: Ints, starts: Ints, labels: Ints, mask: int, sizes: Ints, n_gaps: int, out: Floats, redo: Bools
) -> None:
    """Read sorted keys gene by gene. Samples that have no key hold zeros.

    ``labels`` has a class for each key, or one gene's worth for all. ``out`` is genes x (sums, gaps, ties).
    """
    n_classes, one = len(sizes), np.uint64(1)
    work = np.empty((5, n_classes), np.int64)
    size, below, doubled, zeros, gap = work[0], work[1], work[2], work[3], work[4]
    for g in range(len(out)):
        first, end = np.uint64(starts[g]), np.uint64(starts[g + 1])
        base = first if len(labels) == len(keys) else np.uint64(0)
        n = 0
        for k in range(n_classes):
            size[k], zeros[k], below[k], doubled[k], gap[k] = sizes[k], sizes[k], 0, 0, 0
            n += sizes[k]
        n_zeros = n - np.int64(end - first)
        if n_zeros:
            for at in range(first, end):
                zeros[np.uint64(labels[at])] -= 1
        while end > first and keys[end - one] | mask == _MAGNITUDE:
            end -= one
            size[labels[base + np.uint64(keys[end] & mask)]] -= 1
            n -= 1
        at, seen, ties = first, 0, 0.0
        while seen < n:
            if n_zeros and (at == end or keys[at] >= 0):
                run, n_zeros = n_zeros, 0
                for k in range(n_classes):
                    doubled[k] += zeros[k] * (2 * seen + run + 1)
                    below[k] += zeros[k]
            else:
                key, stop = keys[at], at + one
                while stop < end and keys[stop] | mask == key | mask:
                    redo[g] |= exact[first + np.uint64(keys[stop] & mask)] != exact[first + np.uint64(key & mask)]
                    stop += one
                run = np.int64(stop - at)
                while at < stop:
                    label = np.uint64(labels[base + np.uint64(keys[at] & mask)])
                    doubled[label] += 2 * seen + run + 1
                    below[label] += 1
                    at += one
            seen += run
            if run > 1:
                ties += (float(run) * run - 1) * run
            if n_gaps == 1:
                gap[0] = max(gap[0], abs(below[0] * n - seen * size[0]))
            else:
                for k in range(n_gaps):
                    gap[k] = max(gap[k], abs(below[k] * n - seen * size[k]))
        for k in range(n_classes):
            out[g, k], out[g, n_classes + k] = doubled[k] / 2, gap[k]
        out[g, -1] = ties


class _Ranker:
    def __init__(self, codes: Ints, n_classes: int, n_gaps: int) -> None:
        self.codes, self.n_gaps = np.array(codes, np.int64), n_gaps
        self.sizes = np.bincount(codes, minlength=n_classes)
        self.mask = (1 << len(codes).bit_length()) - 1

    def read(self, keys: Ints, exact: Ints, starts: Ints, labels: Ints) -> Floats:
        out = np.empty((len(starts) - 1, 2 * len(self.sizes) + 1))
        redo = np.zeros(len(out), bool)
        _walk(keys, exact, starts, labels, self.mask, self.sizes, self.n_gaps, out, redo)
        if not redo.any():
            return out
        for g in np.flatnonzero(redo):
            values = exact[starts[g] : starts[g + 1]]
            distinct, position = np.unique(values, return_inverse=True)
            spread = (position - np.searchsorted(distinct, 0)) * (self.mask + 1)
            values[:] = np.where(values == _MAGNITUDE, values, spread)
            keys[starts[g] : starts[g + 1]] = np.sort(values & ~self.mask | np.arange(len(values)))
        return self.read(keys, exact, starts, labels)

    def dense(self, values: Floats, start: int, stop: int, genes: slice) -> Floats:
        exact, keys = (np.empty((stop - start, len(values)), np.int64) for _ in range(2))
        _dense_keys(read_only(values.view(np.int64)), start, self.mask, exact, keys)
        keys.sort(axis=1)
        return self.read(keys.ravel(), exact.ravel(), np.arange(len(keys) + 1) * len(values), self.codes)

    def sparse(self, block: Matrix) -> Floats:
        block.eliminate_zeros()
        out = []
        for genes in slices(block.shape[1], _BLOCK_VALUES * block.shape[1] // max(block.nnz, 1)):
            starts: Array = block.indptr[genes.start : genes.stop + 1].astype(np.int64)
            stored = slice(starts[0], starts[-1])
            starts -= starts[0]
            exact = block.data[stored].astype(np.float64).view(np.int64)
            keys = np.empty_like(exact)
            _sparse_keys(exact, starts, self.mask, keys)
            for first, end in pairwise(starts.tolist()):
                keys[first:end].sort()
            out.append(self.read(keys, exact, starts, self.codes.take(block.indices[stored])))
        return np.concatenate(out)

    def __call__(self, X: Matrix) -> Floats:
        n, n_genes = X.shape
        if isinstance(X, Streamed):  # a gene needs all its samples, so the file is read once for each batch of genes
            sample = next(X.blocks())[1]
            width = 2 * STREAM_VALUES * sample.shape[0] * n_genes // (max(sample.size, 1) * n)
            return np.concatenate([self(take_columns(X, genes)) for genes in slices(n_genes, width)])
        if sparse.issparse(X):
            width = min(max(n_genes // 16, 64), 512)
            return np.concatenate(thread_map(lambda genes: self.sparse(csc_block(X, genes)), slices(n_genes, width)))
        return np.concatenate(map_gene_blocks(self.dense, X, max(_BLOCK_VALUES // n, 8)))


def rank_sums(X: Matrix, codes: Ints, n_classes: int, gaps: bool = True) -> RankSums:
    """Rank each gene's observed values. Every sample needs a class; ``gaps=False`` leaves those out."""
    n_gaps = 0 if not gaps else 1 if n_classes == 2 else n_classes
    out = np.ascontiguousarray(_Ranker(codes, n_classes, n_gaps)(X).T)
    return RankSums(out[:n_classes], out[-1], out[n_classes : n_classes + n_gaps])
