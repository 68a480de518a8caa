"""Recursive feature elimination with a linear SVM, on a Gram matrix that is downdated as genes leave."""

from itertools import combinations

import numpy as np

from ..stats.smo import solve_svm
from .problem import TIE, Problem, Ranking, ordered


def svm_rfe(whole: Problem) -> Ranking:
    """Drop the tenth of the genes with the smallest squared weights, summed over one-against-one machines."""
    problem = whole.small
    Z, codes = problem.standardised, problem.codes
    machines = []
    for first, second in combinations(range(problem.n_classes), 2):
        rows = np.concatenate([np.flatnonzero(codes == first), np.flatnonzero(codes == second)])
        machines.append((rows, np.where(codes[rows] == first, 1.0, -1.0)))
    duals = np.zeros((len(machines), len(codes)))
    remaining, order = np.arange(Z.n_genes), np.empty(Z.n_genes, np.int64)
    gram = Z.gram(remaining)
    while (n := len(remaining)) > 1:
        for (rows, bounds), dual in zip(machines, duals, strict=True):
            solve_svm(gram, rows, bounds, dual)
        weights = Z.products(duals, remaining)
        importance = np.einsum("gm,gm->g", weights, weights)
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
