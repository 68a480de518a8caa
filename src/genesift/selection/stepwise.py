"""Stepwise least squares on a class indicator, with one read of the matrix for each step."""

from itertools import zip_longest

import numpy as np
from scipy import special

from .._base.jit import jit
from .._base.types import Floats, Ints
from .problem import TIE, Problem, Ranking, ordered

_ENTER, _REMOVE, _MOST_GENES = 0.05, 0.10, 100
#: The share of a sum of squares below which nothing is left of it.
_NOTHING = 1e-10


@jit
def _best_genes(products: Floats, column: int, sign: float, free: Floats, floor: float, gain: Floats) -> float:
    """Update each gene's unexplained sum of squares, and what it would explain of the residual; return the most."""
    best = 0.0
    for g in range(len(free)):
        free[g] -= sign * products[g, column] ** 2
        gain[g] = products[g, column + 1] ** 2 / free[g] if free[g] > floor else 0.0
        best = max(best, gain[g])
    return best


class _Regression:
    """One class against the rest.

    ``basis`` is orthonormal and spans the chosen genes; ``inverse @ basis @ y`` are their coefficients.
    ``direction`` has just joined the span (``sign`` 1) or left it (-1), which the other genes must yet be told.
    """

    def __init__(self, problem: Problem, k: int, critical: Floats) -> None:
        self.problem, self.critical, self.n = problem, critical, len(problem.codes)
        self.y = (problem.codes == k) - np.mean(problem.codes == k)
        self.residual, self.direction, self.sign = self.y.copy(), np.zeros(self.n), 1.0
        self.free, self.gain = np.where(problem.constant, 0.0, float(self.n)), np.empty(len(problem.constant))
        self.basis, self.inverse = np.zeros((_MOST_GENES, self.n)), np.zeros((_MOST_GENES, _MOST_GENES))
        self.effects = np.zeros(_MOST_GENES)
        self.genes: list[int] = []

    def step(self, products: Floats, column: int) -> bool:
        """Remove the weakest gene or enter the strongest; say whether to go on."""
        best = _best_genes(products, column, self.sign, self.free, _NOTHING * self.n, self.gain)
        k, left = len(self.genes), self.residual @ self.residual
        if k:
            inverse = self.inverse[:k, :k]
            losses = (inverse @ self.effects[:k]) ** 2 / np.einsum("ij,ij->i", inverse, inverse)
            if losses.min() * (self.n - k - 1) < self.critical[1, k] * left:
                self._remove(int(losses.argmin()))
                return True
        if k == _MOST_GENES or self.n - k - 2 < 1 or best * (self.n - k - 2) <= self.critical[0, k + 1] * (left - best):
            return False
        tied = np.flatnonzero(self.gain >= best * (1 - 100 * TIE))
        self._enter(tied if len(tied) == 1 else self.problem.sort(np.zeros(len(tied)), tied)[:1])
        return self.residual @ self.residual > _NOTHING**2 * self.n

    def _enter(self, gene: Ints) -> None:
        k, values = len(self.genes), self.problem.standardised.rows(gene)[0]
        basis, overlap = self.basis[:k], np.zeros(k)
        for _ in range(2):  # the second round removes the rounding errors of the first
            part = basis @ values
            values -= part @ basis
            overlap += part
        length = np.sqrt(values @ values)
        self.basis[k] = self.direction = values / length
        self.inverse[:k, k] = self.inverse[:k, :k] @ overlap / -length
        self.inverse[k, :k], self.inverse[k, k] = 0.0, 1 / length
        self.effects[k], self.sign = self.direction @ self.residual, 1.0
        self.residual -= self.effects[k] * self.direction
        self.genes.append(int(gene[0]))

    def _remove(self, at: int) -> None:
        """Turn the basis so that its last vector is all that the gene added, and drop that."""
        k = len(self.genes)
        turn = np.linalg.qr(self.inverse[at, :k, None], mode="complete")[0][:, ::-1]
        self.basis[:k], self.effects[:k] = turn.T @ self.basis[:k], self.effects[:k] @ turn
        self.inverse[: k - 1, :k] = np.delete(self.inverse[:k, :k], at, axis=0) @ turn
        self.direction, self.sign = self.basis[k - 1].copy(), -1.0
        self.residual += self.effects[k - 1] * self.direction
        del self.genes[at]


def stepwise(problem: Problem) -> Ranking:
    """Rank the genes of the final model by their order of entry, taking the classes' lists in turn."""
    df = np.maximum(len(problem.codes) - 1 - np.arange(_MOST_GENES + 1), 1)
    critical = special.stdtrit(df, np.array([[_ENTER / 2], [_REMOVE / 2]])) ** 2
    active = fits = [
        _Regression(problem, k, critical) for k in range(problem.n_classes if problem.n_classes > 2 else 1)
    ]
    for _ in range(20 * _MOST_GENES):  # each step improves the fit; the bound is for cycles made of rounding
        vectors = np.array([vector for fit in active for vector in (fit.direction, fit.residual)])
        products = problem.standardised.products(vectors)
        active = [fit for at, fit in enumerate(active) if fit.step(products, 2 * at)]
        if not active:
            break
    in_turn = (gene for genes in zip_longest(*(fit.genes for fit in fits)) for gene in genes if gene is not None)
    return ordered(np.array(list(dict.fromkeys(in_turn)), np.int64), problem.X.shape[1])
