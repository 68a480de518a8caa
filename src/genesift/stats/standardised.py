"""A matrix seen with each gene centred and scaled, and missing values at the gene's mean."""

from itertools import pairwise

import numpy as np
from scipy import sparse

from .._base.jit import jit
from .._base.threads import slices, thread_map
from .._base.types import Floats, Ints, Matrix
from ..study.matrix import BLOCK_VALUES, filled, in_memory, map_gene_blocks
from .moments import Moments
from .sparse import gene_products, row_sum, to_csc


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


class Standardised:
    """Genes x samples, each gene with mean 0 and mean square 1 (0 if constant). Sparse input is never expanded."""

    def __init__(self, X: Matrix, total: Moments) -> None:
        X = in_memory(X)
        self.n_samples, self.n_genes = X.shape
        self.mean = total.mean[0]
        self.sd = np.sqrt(total.squares[0] / self.n_samples)
        self.factor = np.divide(1, self.sd, out=np.zeros(self.n_genes), where=self.sd > 0)
        self._sparse = filled(X, self.mean) if sparse.issparse(X) else None
        self._layouts: dict[str, Matrix] = {}
        if self._sparse is None:
            self._dense = np.empty(X.shape[::-1])
            map_gene_blocks(
                lambda values, start, _, at: _transposed(
                    values, start, self.mean[at], self.factor[at], self._dense[at]
                ),
                X,
            )

    def _stored(self, layout: str) -> Matrix:
        """The sparse values as "csr" or "csc". The second layout is a copy, made when first needed."""
        assert self._sparse is not None
        if layout not in self._layouts:
            self._layouts[layout] = to_csc(self._sparse) if layout == "csc" else self._sparse.tocsr()
        return self._layouts[layout]

    def by_gene(self, X: Matrix) -> Matrix:
        """``X``, as CSC if this object already holds it so."""
        return self._layouts.get("csc", X) if self._sparse is X else X

    def rows(self, genes: Ints) -> Floats:
        """A dense copy of a few genes."""
        if self._sparse is None:
            return self._dense.take(genes, axis=0)
        values = self._stored("csc")[:, genes].T.toarray(order="C")
        return (values - self.mean[genes, None]) * self.factor[genes, None]

    def products(self, vectors: Floats, genes: Ints | None = None) -> Floats:
        """Genes x vectors: the inner products of genes with vectors (rows) over the samples."""
        chosen = np.arange(self.n_genes) if genes is None else genes
        if self._sparse is not None:
            few = 2 * len(chosen) < self.n_genes
            raw = gene_products(self._stored("csc")[:, chosen] if few else self._sparse, vectors.T)
            centred = (raw if few else raw[chosen]) - np.outer(self.mean[chosen], vectors.sum(axis=1))
            return centred * self.factor[chosen, None]
        out, vectors = np.empty((len(chosen), len(vectors))), np.ascontiguousarray(vectors)
        pieces = slices(len(chosen), 4 * BLOCK_VALUES // self.n_samples)
        thread_map(lambda at: _products(self._dense, chosen[at], vectors, out[at]), pieces)
        return out

    def with_genes(self, genes: Ints) -> Floats:
        """These genes x all genes: their inner products."""
        if self._sparse is None:
            return self.products(self.rows(genes)).T
        by_sample, chosen = self._stored("csr"), self._stored("csc")[:, genes]
        stored = [slice(*ends) for ends in pairwise(chosen.indptr)]  # only a gene's own samples are read
        raw = np.array(thread_map(lambda at: row_sum(by_sample, chosen.indices[at], chosen.data[at]), stored))
        centred = raw - np.outer(self.mean[genes], self.n_samples * self.mean)
        return centred * np.outer(self.factor[genes], self.factor)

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
