"""Stepwise least squares on a class indicator, worked in the genes' inner products.

A step needs only the products of the entering gene with all others. In a sparse matrix, that reads just the samples
that express it.
"""

from itertools import zip_longest

import numpy as np
from scipy import special

from .._base.types import Floats
from .problem import TIE, Problem, Ranking, ordered

_ENTER, _REMOVE, _MOST_GENES = 0.05, 0.10, 100
#: The share of a sum of squares below which nothing is left of it.
_NOTHING = 1e-10
#: Once the residual sum of squares has fallen to this share, rounding errors are cleared by computing it anew.
_STALE = 1e-4


class _Regression:
    """One class against the rest.

    An orthonormal basis spans the chosen genes. ``along`` holds its products with all genes and ``effects`` those with
    the response, so that ``inverse @ effects`` are the coefficients. ``free`` is the sum of squares that the basis
    leaves of each gene, ``left`` that of the residual, and ``match`` each gene's product with the residual.
    """

    def __init__(self, problem: Problem, y: Floats, match: Floats, critical: Floats) -> None:
        self.problem, self.y, self.match, self.critical, self.n = problem, y, match, critical, len(y)
        self.left = self.last_computed = y @ y
        self.allowed, self.free = ~problem.constant, np.full(len(match), float(self.n))
        self.along, self.inverse = np.empty((_MOST_GENES, len(match))), np.zeros((_MOST_GENES, _MOST_GENES))
        self.effects = np.zeros(_MOST_GENES)
        self.genes: list[int] = []

    def next_gene(self) -> int | None:
        """Remove the genes that have become weak, and name the strongest other one if it is strong enough."""
        if self.left < _STALE * self.last_computed:
            self._recompute()
        if self.left <= _NOTHING**2 * self.n:
            return None
        while k := len(self.genes):
            inverse = self.inverse[:k, :k]
            losses = (inverse @ self.effects[:k]) ** 2 / np.einsum("ij,ij->i", inverse, inverse)
            if losses.min() * (self.n - k - 1) >= self.critical[1, k] * self.left:
                break
            self._remove(int(losses.argmin()))
        df = self.n - k - 2
        if k == _MOST_GENES or df < 1:
            return None
        gains = np.where(self.allowed & (self.free > _NOTHING * self.n), self.match**2 / self.free, 0.0)
        best, critical = gains.max(), self.critical[0, k + 1]
        if best <= self.left * critical / (critical + df):
            return None
        tied = np.flatnonzero(gains >= best * (1 - 100 * TIE))
        return int(self.problem.sort(np.zeros(len(tied)), tied)[0])

    def enter(self, gene: int, products: Floats) -> None:
        """Add a gene, given its inner products with all genes."""
        k, length = len(self.genes), np.sqrt(self.free[gene])
        overlap = self.along[:k, gene].copy()
        self.along[k], self.effects[k] = (products - overlap @ self.along[:k]) / length, self.match[gene] / length
        self.inverse[:k, k] = self.inverse[:k, :k] @ overlap / -length
        self.inverse[k, :k], self.inverse[k, k] = 0.0, 1 / length
        self._explain(k, 1.0)
        self.genes.append(gene)
        self.allowed[gene] = False

    def _remove(self, at: int) -> None:
        """Turn the basis so that its last vector is all that the gene added, and drop that."""
        k = len(self.genes)
        turn = np.linalg.qr(self.inverse[at, :k, None], mode="complete")[0][:, ::-1]
        self.along[:k], self.effects[:k] = turn.T @ self.along[:k], self.effects[:k] @ turn
        self.inverse[: k - 1, :k] = np.delete(self.inverse[:k, :k], at, axis=0) @ turn
        self._explain(k - 1, -1.0)
        self.allowed[self.genes.pop(at)] = True

    def _explain(self, k: int, sign: float) -> None:
        """Take basis vector ``k`` out of the genes and the residual, or with a ``sign`` of -1 give it back."""
        self.free -= sign * self.along[k] ** 2
        self.match -= sign * self.effects[k] * self.along[k]
        self.left -= sign * self.effects[k] ** 2

    def _recompute(self) -> None:
        Z, k = self.problem.standardised, len(self.genes)
        inverse, values, residual = self.inverse[:k, :k], Z.rows(np.array(self.genes)), self.y
        for _ in range(2):  # the second round removes the rounding errors of the first
            residual = residual - inverse @ (values @ residual @ inverse) @ values
        self.match = Z.products(residual[None])[:, 0]
        self.left = self.last_computed = residual @ residual


def stepwise(problem: Problem) -> Ranking:
    """Rank the genes of the final model by their order of entry, taking the classes' lists in turn."""
    Z, df = problem.standardised, np.maximum(len(problem.codes) - 1 - np.arange(_MOST_GENES + 1), 1)
    n_lists = problem.n_classes if problem.n_classes > 2 else 1
    n_candidates = max(n_lists * (~problem.constant).sum(), 1) if problem.options.stepwise_corrected else 1
    critical = special.stdtrit(df, np.array([[_ENTER], [_REMOVE]]) / 2 / n_candidates) ** 2
    own, inside = problem.moments, problem.codes == np.arange(n_lists)[:, None]
    matches = own.count * (own.mean - Z.mean) * Z.factor
    active = fits = [_Regression(problem, y - y.mean(), matches[k], critical) for k, y in enumerate(inside)]
    for _ in range(10 * _MOST_GENES):  # each step improves the fit; the bound is for cycles made of rounding
        entering = [(fit, gene) for fit in active if (gene := fit.next_gene()) is not None]
        if not entering:
            break
        active = [fit for fit, _ in entering]
        for (fit, gene), products in zip(entering, Z.with_genes(np.array([gene for _, gene in entering])), strict=True):
            fit.enter(gene, products)
    in_turn = (gene for genes in zip_longest(*(fit.genes for fit in fits)) for gene in genes if gene is not None)
    return ordered(np.array(list(dict.fromkeys(in_turn)), np.int64), problem.X.shape[1])
