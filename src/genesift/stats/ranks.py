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
from .._base.types import Array, Floats, Ints, Matrix
from ..study.matrix import STREAM_VALUES, Streamed, map_gene_blocks, read_only, refuse_infinite, take_columns
from .sparse import csc_block

_MAGNITUDE = np.int64(2**63 - 1)
_INFINITY = np.float64(np.inf).view(np.int64)
_BLOCK_VALUES = 1 << 16


@dataclass(frozen=True)
class RankSums:
    """Statistics of the ranks of each gene's observed values."""

    #: Classes x genes: how many values there are, and the sum of their mid-ranks.
    count: Floats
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
def _dense_keys(bits: Ints, start: int, mask: int, keys: Ints) -> None:
    row = np.empty(len(keys), np.int64)
    for i in range(len(bits)):
        values = bits[i, start : start + len(keys)]
        for g in range(len(keys)):
            row[g] = _ordered(values[g]) & ~mask | i
        for g in range(len(keys)):
            keys[g, i] = row[g]


@jit
def _sparse_keys(bits: Ints, starts: Ints, mask: int, keys: Ints) -> None:
    for g in range(len(starts) - 1):
        values, packed = bits[starts[g] : starts[g + 1]], keys[starts[g] : starts[g + 1]]
        for i in range(len(values)):
            packed[i] = _ordered(values[i]) & ~mask | i


@jit
def _untied_pairs(keys: Ints, labels: Ints, mask: int, out: Floats) -> None:
    """The common case, in registers: two classes, and a gene without ties or NaN. Others are left to the walk."""
    n, first_size = len(labels), len(labels) - labels.sum()
    steps = n - first_size - n * labels
    for g in range(len(out)):
        start, lead, area, gap, n_tied = np.uint64(g * n), 0, 0, 0, 0
        for at in range(start + np.uint64(1), start + np.uint64(n)):
            n_tied += keys[at] | mask == keys[at - np.uint64(1)] | mask
        if n_tied or keys[start] <= mask - _INFINITY or keys[g * n + n - 1] >= _INFINITY:
            continue
        for at in range(start, start + np.uint64(n)):
            lead += steps[np.uint64(keys[at] & mask)]
            area += lead
            gap = max(gap, abs(lead))
        rank_sum = first_size * (n + 1) / 2 - area / n
        out[g, 0], out[g, 1], out[g, 2], out[g, 3] = first_size, n - first_size, rank_sum, n * (n + 1) / 2 - rank_sum
        out[g, 4], out[g, 5], out[g, 6], out[g, 7] = gap, gap, 0.0, 0.0


@jit
def _walk(
    all_keys: Ints,
    starts: Ints,
    bits: Ints,
    offsets: Ints,
    stride: int,
    all_labels: Ints,
    mask: int,
    sizes: Ints,
    n_gaps: int,
    out: Floats,
) -> None:
    """Read sorted keys gene by gene; samples that have no key hold zeros.

    Gene g's i-th value is ``bits[offsets[g] + i * stride]``. ``all_labels`` has a class for each key, or one gene's
    worth for all. ``out`` is genes x (counts, sums, gaps, ties, state); the state is -1 before,
    then 0 when done, 1 to rank again and 2 for infinity.
    """
    n_classes = len(sizes)
    work = np.empty((5, n_classes), np.int64)
    size, below, doubled, zeros, gap = work[0], work[1], work[2], work[3], work[4]
    for g in range(len(out)):
        if out[g, -1] == 0:
            continue
        keys = all_keys[starts[g] : starts[g + 1]]
        own_labels = len(all_labels) == len(all_keys)
        labels = all_labels[starts[g] * own_labels :]
        n, end = 0, len(keys)
        for k in range(n_classes):
            size[k], zeros[k], below[k], doubled[k], gap[k] = sizes[k], sizes[k], 0, 0, 0
            n += sizes[k]
        n_zeros = n - end
        for at in range(end if n_zeros else 0):
            zeros[np.uint64(labels[at])] -= 1
        while end and keys[end - 1] | mask == _MAGNITUDE:
            end, n = end - 1, n - 1
            size[labels[keys[end] & mask]] -= 1
        at, seen, ties = 0, 0, 0.0
        state = 2 if end and (keys[0] <= mask - _INFINITY or keys[end - 1] >= _INFINITY) else 0
        while seen < n:
            if n_zeros and (at == end or keys[at] >= 0):
                run, n_zeros = n_zeros, 0
                for k in range(n_classes):
                    doubled[k] += zeros[k] * (2 * seen + run + 1)
                    below[k] += zeros[k]
            else:
                key, run = keys[np.uint64(at)], 1
                while at + run < end and keys[np.uint64(at + run)] | mask == key | mask:
                    other = keys[np.uint64(at + run)]
                    first = bits[np.uint64(offsets[g] + (key & mask) * stride)]
                    second = bits[np.uint64(offsets[g] + (other & mask) * stride)]
                    state, run = max(state, int(_ordered(first) != _ordered(second))), run + 1
                for i in range(np.uint64(at), np.uint64(at + run)):
                    label = np.uint64(labels[np.uint64(keys[i] & mask)])
                    doubled[label] += 2 * seen + run + 1
                    below[label] += 1
                at += run
            seen += run
            ties += (float(run) * run - 1) * run
            for k in range(n_gaps):
                gap[k] = max(gap[k], abs(below[k] * n - seen * size[k]))
        for k in range(n_classes):
            out[g, k], out[g, n_classes + k], out[g, 2 * n_classes + k] = size[k], doubled[k] / 2, gap[k]
        out[g, -2], out[g, -1] = ties, state


def _spread(values: Floats) -> Floats:
    """Whole numbers with the same order, ties, signs and gaps (NaN)."""
    distinct, position = np.unique(np.append(values, 0.0), return_inverse=True)
    return np.where(np.isnan(distinct[position]), np.nan, position - position[-1])[:-1]


class _Ranker:
    def __init__(self, codes: Ints, n_classes: int, n_gaps: int) -> None:
        self.codes, self.n_gaps = np.array(codes, np.int64), n_gaps
        self.sizes = np.bincount(codes, minlength=n_classes)
        self.mask = (1 << len(codes).bit_length()) - 1

    def read(self, keys: Ints, starts: Ints, values: Floats, offsets: Ints, stride: int, labels: Ints) -> Floats:
        out, bits = np.empty((3 * len(self.sizes) + 2, len(starts) - 1)).T, read_only(values.ravel().view(np.int64))
        out[:, -1] = -1
        if len(self.sizes) == 2 and labels is self.codes:
            _untied_pairs(keys, labels, self.mask, out)
        _walk(keys, starts, bits, offsets, stride, labels, self.mask, self.sizes, self.n_gaps, out)
        if out[:, -1].max() == 2:
            raise refuse_infinite()
        return out

    def dense(self, values: Floats, start: int, stop: int, _: object = None) -> Floats:
        keys = np.empty((stop - start, len(values)), np.int64)
        _dense_keys(read_only(values.view(np.int64)), start, self.mask, keys)
        keys.sort(axis=1)
        starts = np.arange(0, keys.size + 1, len(values))
        out = self.read(keys.ravel(), starts, values, np.arange(start, stop), values.shape[1], self.codes)
        if len(again := np.flatnonzero(out[:, -1])):
            out[again] = self.dense(np.column_stack([_spread(values[:, start + g]) for g in again]), 0, len(again))
        return out

    def ragged(self, values: Floats, starts: Ints, labels: Ints) -> Floats:
        keys = np.empty(len(values), np.int64)
        _sparse_keys(values.view(np.int64), starts, self.mask, keys)
        for first, end in pairwise(starts.tolist()):
            keys[first:end].sort()
        out = self.read(keys, starts, values, starts, 1, labels)
        for g in np.flatnonzero(out[:, -1]):
            own = slice(starts[g], starts[g + 1])
            out[g] = self.ragged(_spread(values[own]), starts[g : g + 2] - starts[g], labels[own])
        return out

    def sparse(self, block: Matrix) -> Floats:
        block.eliminate_zeros()
        out = []
        for genes in slices(block.shape[1], _BLOCK_VALUES * block.shape[1] // max(block.nnz, 1)):
            starts: Array = block.indptr[genes.start : genes.stop + 1].astype(np.int64)
            stored = slice(starts[0], starts[-1])
            values, labels = block.data[stored].astype(np.float64), self.codes.take(block.indices[stored])
            out.append(self.ragged(values, starts - starts[0], labels))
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
    out = _Ranker(codes, n_classes, n_gaps)(X).T
    count, sums, found = out[:-2].reshape(3, n_classes, -1)
    return RankSums(count, sums, out[-2], found[:n_gaps])
