"""Recursive feature elimination with a linear SVM, on a Gram matrix that is downdated as genes leave."""

from itertools import combinations

import numpy as np
from scipy import sparse

from .._base.threads import slices, thread_map
from .._base.types import Floats, Ints
from ..stats.smo import solve_svm
from ..stats.standardised import Standardised
from .problem import TIE, Problem, Ranking, ordered

#: Up to this many machines, their dual coefficients are multiplied as a dense matrix.
_FEW = 45


def _squared_weights(Z: Standardised, duals: Floats, members: sparse.csr_array, genes: Ints) -> Floats:
    """Each gene's squared weights, summed over the machines. Among many classes, a machine has few of the samples."""
    if len(duals) <= _FEW:
        weights = Z.products(duals, genes)
        return np.einsum("gm,gm->g", weights, weights)
    supports = members.multiply(duals).tocsr()

    def some(at: slice) -> Floats:
        weights = supports @ np.ascontiguousarray(Z.rows(genes[at]).T)
        return np.einsum("mg,mg->g", weights, weights)

    return np.concatenate(thread_map(some, slices(len(genes), 128)))


def svm_rfe(whole: Problem) -> Ranking:
    """Drop the tenth of the genes with the smallest squared weights, summed over one-against-one machines."""
    problem = whole.small
    Z, codes = problem.standardised, problem.codes
    machines = []
    for first, second in combinations(range(problem.n_classes), 2):
        rows = np.concatenate([np.flatnonzero(codes == first), np.flatnonzero(codes == second)])
        machines.append((rows, np.where(codes[rows] == first, 1.0, -1.0)))
    duals = np.zeros((len(machines), len(codes)))
    starts = np.cumsum([0, *(len(rows) for rows, _ in machines)])
    members = sparse.csr_array((np.ones(starts[-1]), np.concatenate([rows for rows, _ in machines]), starts))
    remaining, order = np.arange(Z.n_genes), np.empty(Z.n_genes, np.int64)
    gram = problem.once("gram", lambda: Z.gram(remaining)).copy()

    def solve(some: slice) -> None:
        for (rows, bounds), dual in zip(machines[some], duals[some], strict=True):
            solve_svm(gram, rows, bounds, dual)

    while (n := len(remaining)) > 1:
        thread_map(solve, slices(len(machines), -(-len(machines) // 8)))
        importance = _squared_weights(Z, duals, members, remaining)
        importance[whole.constant[remaining]] = -1.0
        n_dropped = max(n // 10, 1)
        cut = np.partition(importance, n_dropped - 1)[n_dropped - 1]
        weakest = np.flatnonzero(importance <= cut + 100 * TIE * abs(cut))
        order[n - n_dropped : n] = dropped = whole.sort(importance[weakest], remaining[weakest])[-n_dropped:]
        dropped = np.sort(dropped)
        remaining = np.delete(remaining, np.searchsorted(remaining, dropped))
        gram -= Z.gram(dropped)
    order[0] = remaining[0]
    return ordered(order, Z.n_genes)
