"""Stepwise least squares on a class indicator, with one quick read of the matrix for each step.

That read is in low precision, and only rules genes out; the few that could be best are then scored exactly.
"""

from itertools import zip_longest

import numpy as np
from scipy import special

from .._base.jit import jit
from .._base.threads import slices
from .._base.types import Array, Bools, Floats, Ints
from ..study.matrix import BLOCK_VALUES
from .problem import TIE, Problem, Ranking, ordered

_ENTER, _REMOVE, _MOST_GENES = 0.05, 0.10, 100
#: The share of a sum of squares below which nothing is left of it.
_NOTHING = 1e-10


@jit
def _contenders(
    along: Array,
    match: Array,
    sign: float,
    free: Floats,
    allowed: Bools,
    n: int,
    error: float,
    least: float,
    most: Floats,
) -> None:
    """Update each gene's unexplained sum of squares, and set ``most`` above 0 where it may explain the most.

    ``along`` and ``match`` are rough products with the last direction and with the residual scaled to length 1.
    ``least`` is the share of the residual that a gene must explain to enter.
    """
    slack, room = error * np.sqrt(n), 3 * error * n
    for g in range(len(free)):
        free[g] -= sign * np.float64(along[g]) ** 2
        most[g] = max(abs(match[g]) - slack, 0.0) ** 2 / (max(free[g], 0.0) + room) if allowed[g] else 0.0
    bits, top = most.view(np.int64), 0  # these are not negative, so they compare as integers, which vectorises
    for g in range(len(free)):
        top = max(top, bits[g])
    bits[0] = top
    least = max(least, most[0])
    for g in range(len(free)):
        most[g] = (abs(match[g]) + slack) ** 2 - least * (free[g] - room) if allowed[g] else 0.0


class _Regression:
    """One class against the rest.

    ``basis`` is orthonormal and spans the chosen genes; ``inverse @ basis @ y`` are their coefficients.
    ``direction`` has just joined the span (``sign`` 1) or left it (-1), which the other genes must yet be told.
    """

    def __init__(self, problem: Problem, k: int, critical: Floats) -> None:
        self.problem, self.critical, self.n = problem, critical, len(problem.codes)
        self.y = (problem.codes == k) - np.mean(problem.codes == k)
        self.residual, self.direction, self.sign = self.y.copy(), np.zeros(self.n), 1.0
        self.allowed = ~problem.constant
        self.free, self.hope = np.full(len(self.allowed), float(self.n)), np.empty(len(self.allowed))
        self.basis, self.inverse = np.zeros((_MOST_GENES, self.n)), np.zeros((_MOST_GENES, _MOST_GENES))
        self.effects = np.zeros(_MOST_GENES)
        self.genes: list[int] = []

    def step(self, along: Array, match: Array) -> bool:
        """Remove the weakest gene or enter the strongest; say whether to go on."""
        Z, k, left = self.problem.standardised, len(self.genes), self.residual @ self.residual
        df, critical = self.n - k - 2, self.critical[0, min(k + 1, _MOST_GENES)]
        least = critical / (critical + max(df, 1))
        _contenders(along, match, self.sign, self.free, self.allowed, self.n, Z.roughness, least, self.hope)
        if k:
            inverse = self.inverse[:k, :k]
            losses = (inverse @ self.effects[:k]) ** 2 / np.einsum("ij,ij->i", inverse, inverse)
            if losses.min() * (df + 1) < self.critical[1, k] * left:
                self._remove(int(losses.argmin()))
                return True
        genes = np.flatnonzero(self.hope > 0)
        if k == _MOST_GENES or df < 1 or not len(genes):
            return False
        if len(genes) > 1:
            gains = np.concatenate([self._gains(genes[at]) for at in slices(len(genes), BLOCK_VALUES // self.n)])
            tied = genes[gains >= gains.max() * (1 - 100 * TIE)]
            genes = tied if len(tied) == 1 else self.problem.sort(np.zeros(len(tied)), tied)[:1]
        if not self._enter(genes, least * left):
            return False
        return self.residual @ self.residual > _NOTHING**2 * self.n

    def _gains(self, genes: Ints) -> Floats:
        """By how much each gene would lower the residual sum of squares."""
        values, basis = self.problem.standardised.rows(genes), self.basis[: len(self.genes)]
        values -= values @ basis.T @ basis
        free = np.einsum("ij,ij->i", values, values)
        return np.where(free > _NOTHING * self.n, (values @ self.residual) ** 2 / free, 0.0)

    def _enter(self, gene: Ints, needed: float) -> bool:
        """Enter the gene if it lowers the residual sum of squares by more than ``needed``."""
        k, values = len(self.genes), self.problem.standardised.rows(gene)[0]
        basis, overlap = self.basis[:k], np.zeros(k)
        for _ in range(2):  # the second round removes the rounding errors of the first
            part = basis @ values
            values -= part @ basis
            overlap += part
        length = np.sqrt(values @ values)
        if length**2 <= _NOTHING * self.n or (values @ self.residual / length) ** 2 <= needed:
            return False
        self.basis[k] = self.direction = values / length
        self.inverse[:k, k] = self.inverse[:k, :k] @ overlap / -length
        self.inverse[k, :k], self.inverse[k, k] = 0.0, 1 / length
        self.effects[k], self.sign = self.direction @ self.residual, 1.0
        self.residual -= self.effects[k] * self.direction
        self.genes.append(int(gene[0]))
        self.allowed[gene] = False
        return True

    def _remove(self, at: int) -> None:
        """Turn the basis so that its last vector is all that the gene added, and drop that."""
        k = len(self.genes)
        turn = np.linalg.qr(self.inverse[at, :k, None], mode="complete")[0][:, ::-1]
        self.basis[:k], self.effects[:k] = turn.T @ self.basis[:k], self.effects[:k] @ turn
        self.inverse[: k - 1, :k] = np.delete(self.inverse[:k, :k], at, axis=0) @ turn
        self.direction, self.sign = self.basis[k - 1].copy(), -1.0
        self.residual += self.effects[k - 1] * self.direction
        self.allowed[self.genes.pop(at)] = True


def stepwise(problem: Problem) -> Ranking:
    """Rank the genes of the final model by their order of entry, taking the classes' lists in turn."""
    df = np.maximum(len(problem.codes) - 1 - np.arange(_MOST_GENES + 1), 1)
    n_lists = problem.n_classes if problem.n_classes > 2 else 1
    n_candidates = max(n_lists * (~problem.constant).sum(), 1) if problem.options.stepwise_corrected else 1
    critical = special.stdtrit(df, np.array([[_ENTER], [_REMOVE]]) / 2 / n_candidates) ** 2
    active = fits = [_Regression(problem, k, critical) for k in range(n_lists)]
    for _ in range(20 * _MOST_GENES):  # each step improves the fit; the bound is for cycles made of rounding
        vectors = np.array(
            [vector for fit in active for vector in (fit.direction, fit.residual / np.linalg.norm(fit.residual))]
        )
        products = problem.standardised.rough_products(vectors)
        active = [fit for at, fit in enumerate(active) if fit.step(*products[2 * at : 2 * at + 2])]
        if not active:
            break
    in_turn = (gene for genes in zip_longest(*(fit.genes for fit in fits)) for gene in genes if gene is not None)
    return ordered(np.array(list(dict.fromkeys(in_turn)), np.int64), problem.X.shape[1])
