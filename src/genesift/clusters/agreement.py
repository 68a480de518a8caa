"""Agreement between two partitions, from their contingency table."""

import numpy as np

from .._base.types import Array, Ints

INDICES = ("rand", "adjusted_rand", "jaccard")


def contingency(first: Ints, second: Ints) -> Ints:
    """Count the objects in each pair of clusters. Those labelled -1 in either partition are left out."""
    shape = max(first.max() + 1, 1), max(second.max() + 1, 1)
    both = (first >= 0) & (second >= 0)
    return np.bincount(first[both] * shape[1] + second[both], minlength=shape[0] * shape[1]).reshape(shape)


def _pairs(counts: Array) -> int:
    return int((counts * (counts - 1) // 2).sum())


def agreement(table: Ints) -> dict[str, float]:
    """The Rand, adjusted Rand and Jaccard indices, and the pair counts behind them. Equal partitions score 1."""
    a = _pairs(table)
    b, c = _pairs(table.sum(axis=1)) - a, _pairs(table.sum(axis=0)) - a
    d = _pairs(table.sum()) - a - b - c
    same = b == c == 0
    return {
        "rand": 1.0 if same else (a + d) / (a + b + c + d),
        "adjusted_rand": 1.0 if same else 2 * (a * d - b * c) / ((a + b) * (b + d) + (a + c) * (c + d)),
        "jaccard": 1.0 if same else a / (a + b + c),
        "pairs_in_both": a,
        "pairs_in_first": b,
        "pairs_in_second": c,
        "pairs_in_neither": d,
    }


def matching(table: Ints) -> Ints:
    """For each row's cluster, its partner in the one-to-one matching that shares most objects; -1 for none."""
    from scipy.optimize import linear_sum_assignment

    rows, columns = linear_sum_assignment(table, maximize=True)
    partner = np.full(len(table), -1)
    partner[rows] = np.where(table[rows, columns] > 0, columns, -1)
    return partner
