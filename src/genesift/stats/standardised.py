"""A matrix seen with each gene centred and scaled, and missing values at the gene's mean."""

import numpy as np
from scipy import sparse

from .._base.jit import jit
from .._base.threads import n_threads, slices, thread_map
from .._base.types import Array, Floats, Ints, Matrix
from ..study.matrix import BLOCK_VALUES, filled, in_memory, map_gene_blocks
from .moments import Moments
from .sparse import csc_block, gene_products

_TILE = 64


@jit
def _transposed(X: Floats, start: int, mean: Floats, factor: Floats, out: Floats) -> None:
    for first in range(0, len(X), 8):
        for g in range(np.uint64(len(out))):
            for i in range(np.uint64(first), np.uint64(min(first + 8, len(X)))):
                x = X[i, np.uint64(start) + g]
                out[g, i] = (x - mean[g]) * factor[g] if x == x else 0.0


@jit
def _products(Z: Floats, genes: Ints, vectors: Floats, out: Floats) -> None:
    for at in range(len(genes)):
        values = Z[genes[at]]
        for v in range(0, len(vectors), 2):
            w = min(v + 1, len(vectors) - 1)
            first, second = vectors[v], vectors[w]
            a = b = 0.0
            for i in range(len(values)):
                a += values[i] * first[i]
                b += values[i] * second[i]
            out[at, v], out[at, w] = a, b


@jit
def _quantised(Z: Floats, factor: float, tiles: Array, first: int, last: int) -> None:
    for t in range(first, last):
        tile, genes = tiles[t], Z[t * _TILE : (t + 1) * _TILE]
        for g in range(len(genes)):
            for i in range(Z.shape[1]):
                tile[i, g] = np.int16(genes[g, i] * factor)


@jit
def _rough_products(tiles: Array, vectors: Array, out: Array, at: int) -> None:
    """Pairs of vectors against tiles of samples x genes, four samples at a time."""
    sums = np.empty((2, _TILE), np.float32)
    for t in range(len(tiles)):
        tile = tiles[t]
        for v in range(0, len(vectors), 2):
            p, q = vectors[v], vectors[v + 1]
            for g in range(_TILE):
                sums[0, g] = sums[1, g] = 0
            for i in range(0, len(tile), 4):
                p0, p1, p2, p3, q0, q1, q2, q3 = p[i], p[i + 1], p[i + 2], p[i + 3], q[i], q[i + 1], q[i + 2], q[i + 3]
                for g in range(_TILE):
                    a, b = np.float32(tile[i, g]), np.float32(tile[i + 1, g])
                    c, d = np.float32(tile[i + 2, g]), np.float32(tile[i + 3, g])
                    sums[0, g] += a * p0 + b * p1 + c * p2 + d * p3
                    sums[1, g] += a * q0 + b * q1 + c * q2 + d * q3
            for g in range(_TILE):
                place = np.uint64((at + t) * _TILE + g)
                out[v, place], out[v + 1, place] = sums[0, g], sums[1, g]


class Standardised:
    """Genes x samples, each gene with mean 0 and mean square 1 (0 if constant). Sparse input is never expanded."""

    def __init__(self, X: Matrix, total: Moments) -> None:
        X = in_memory(X)
        self.n_samples, self.n_genes = X.shape
        self.mean = total.mean[0]
        self.sd = np.sqrt(total.squares[0] / self.n_samples)
        self.factor = np.divide(1, self.sd, out=np.zeros(self.n_genes), where=self.sd > 0)
        self._sparse = filled(X, self.mean) if sparse.issparse(X) else None
        self._tiles: Array | None = None
        if self._sparse is None:
            self._dense = np.empty(X.shape[::-1])
            map_gene_blocks(
                lambda values, start, _, at: _transposed(
                    values, start, self.mean[at], self.factor[at], self._dense[at]
                ),
                X,
            )
        elif self.n_samples < 10_000:  # small enough to hold twice, and genes are then quick to take
            self._sparse = self._sparse.tocsc()

    def rows(self, genes: Ints) -> Floats:
        """A dense copy of a few genes."""
        if self._sparse is None:
            return self._dense.take(genes, axis=0)
        if self._sparse.format == "csr" and len(genes) < 8:  # SciPy would scan every value
            values = np.array([csc_block(self._sparse, slice(g, g + 1)).toarray().ravel() for g in genes])
        else:
            values = self._sparse[:, genes].T.toarray(order="C")
        return (values - self.mean[genes, None]) * self.factor[genes, None]

    def products(self, vectors: Floats, genes: Ints | None = None) -> Floats:
        """Genes x vectors: the inner products of genes with vectors (rows) over the samples."""
        chosen = np.arange(self.n_genes) if genes is None else genes
        if self._sparse is not None:
            few = 2 * len(chosen) < self.n_genes
            raw = gene_products(self._sparse[:, chosen] if few else self._sparse, vectors.T)
            centred = (raw if few else raw[chosen]) - np.outer(self.mean[chosen], vectors.sum(axis=1))
            return centred * self.factor[chosen, None]
        out, vectors = np.empty((len(chosen), len(vectors))), np.ascontiguousarray(vectors)
        pieces = slices(len(chosen), 4 * BLOCK_VALUES // self.n_samples)
        thread_map(lambda at: _products(self._dense, chosen[at], vectors, out[at]), pieces)
        return out

    @property
    def roughness(self) -> float:
        """A bound on the error of :meth:`rough_products`, relative to the lengths of gene and vector."""
        return np.sqrt(self.n_samples) / 25_000 if self._sparse is None else 1e-6

    def rough_products(self, vectors: Floats) -> Array:
        """Vectors x genes, for an even number of vectors: inner products from a 16-bit copy, several times faster."""
        if self._sparse is not None:
            return np.ascontiguousarray(self.products(vectors).T, dtype=np.float32)
        factor = 32_767 / np.sqrt(self.n_samples)  # no standardised value exceeds the root of n
        if (tiles := self._tiles) is None:
            blank = tiles = np.zeros((-(-self.n_genes // _TILE), -(-self.n_samples // 4) * 4, _TILE), np.int16)
            thread_map(lambda at: _quantised(self._dense, factor, blank, at.start, at.stop), slices(len(tiles), 64))
            self._tiles = tiles
        scaled, out = (
            np.zeros((len(vectors), tiles.shape[1]), np.float32),
            np.empty((len(vectors), len(tiles) * _TILE), np.float32),
        )
        scaled[:, : self.n_samples] = vectors / factor
        pieces = slices(len(tiles), max(-(-len(tiles) // n_threads()), 8 * BLOCK_VALUES // tiles[0].size))
        thread_map(lambda at: _rough_products(tiles[at], scaled, out, at.start), pieces)
        return out

    def combination(self, weights: Floats) -> Floats:
        """The weighted sum of the genes: one value for each sample."""
        if self._sparse is None:
            return weights @ self._dense
        weights = weights * self.factor
        return gene_products(self._sparse.T, weights[:, None])[:, 0] - self.mean @ weights

    def gram(self, genes: Ints, weights: Floats | None = None) -> Floats:
        """Samples x samples: inner products over these genes, each multiplied by its weight first."""
        width = max(BLOCK_VALUES // 4 // self.n_samples, 256)

        def part(at: slice) -> Floats:
            total = np.zeros((self.n_samples, self.n_samples))
            for piece in slices(at.stop - at.start, width):
                rows = self.rows(genes[at][piece])
                if weights is not None:
                    rows *= weights[at][piece, None]
                total += rows.T @ rows
            return total

        first, *others = thread_map(part, slices(len(genes), max(-(-len(genes) // 4), width)))
        return sum(others, first)
