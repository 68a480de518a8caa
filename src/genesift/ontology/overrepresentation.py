"""Tests of a 2 x 2 table: whether a cluster holds more of a term's genes than chance gives."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from .._base.errors import check_choice
from .._base.jit import jit
from .._base.types import Floats, Ints

TESTS = ("hypergeometric", "fisher", "chi2")
_SYNONYMS = {"chi-squared": "chi2", "chi_squared": "chi2", "chisq": "chi2"}


def checked_test(test: str) -> str:
    """The checked name of a test."""
    test = _SYNONYMS.get(test, test)
    check_choice("test", test, TESTS)
    return test


@jit
def _exact(tables: Ints, odds: Floats, two_sided: bool, weights: Floats, p: Floats) -> None:
    """Hypergeometric tails. Neighbouring tables with the same margins and odds share their distribution.

    Its terms come from their ratios, outwards from the mode, which is more exact than log-factorials are.
    """
    first, last, before = 0, 0, (-1, -1, -1, 0.0)
    for at in range(len(p)):
        total, n, m, k, bias = tables[0, at], tables[1, at], tables[2, at], tables[3, at], odds[at]
        if before != (total, n, m, bias):
            before, rest = (total, n, m, bias), total - n - m
            first = (n + 1) * (m + 1) // (total + 2)
            while bias * (n - first) * (m - first) > (first + 1) * (rest + first + 1):
                first += 1
            while bias * (n - first + 1) * (m - first + 1) < first * (rest + first):
                first -= 1
            last, weights[first] = first, 1e100
            while last < n and last < m and weights[last] > 1e-230:
                weights[last + 1] = weights[last] * (bias * (n - last) * (m - last) / ((last + 1) * (rest + last + 1)))
                last += 1
            while first > 0 and first + rest > 0 and weights[first] > 1e-230:
                ratio = first * (rest + first) / (bias * (n - first + 1) * (m - first + 1))
                weights[first - 1] = weights[first] * ratio
                first -= 1
        tail, other = 0.0, 0.0
        limit = weights[k] * (1 + 1e-7) if first <= k <= last else 0.0
        for j in range(first, last + 1):
            if weights[j] <= limit if two_sided else j >= k:
                tail += weights[j]
            else:
                other += weights[j]
        p[at] = tail / (tail + other)


def exact_p_values(k: Ints, n: Ints | int, m: Ints, total: Ints | int, odds: Floats, two_sided: bool) -> Floats:
    """Exact tests against given odds ratios, as R's ``fisher.test(or = odds)``."""
    tables, p = np.array(np.broadcast_arrays(total, n, m, k), dtype=np.int64), np.empty(len(k))
    _exact(tables, np.array(odds, dtype=np.float64), two_sided, np.empty(tables[1].max(initial=0) + 1), p)
    return p


def _chi_squared(k: Ints, n: Ints, m: Ints, total: Ints) -> Floats:
    spread = n * 1.0 * m * (total - n) * (total - m)
    gap = np.maximum(np.abs(k * total - n * m) - total / 2, 0)
    return special.erfc(np.sqrt(total * gap**2 / np.maximum(spread, 1) / 2))


def p_values(
    n_overlap: ArrayLike, n_cluster: ArrayLike, n_term: ArrayLike, n_background: ArrayLike, test: str = "hypergeometric"
) -> Floats:
    """P-values for counts that broadcast together.

    ``hypergeometric`` is the upper tail, as R's ``phyper(k - 1, ..., lower.tail = FALSE)``. ``fisher`` and ``chi2``
    are two-sided, as ``fisher.test`` and ``chisq.test`` (with Yates's correction; 1 where a margin is empty).
    """
    test = checked_test(test)
    k, n, m, total = np.broadcast_arrays(
        *(np.asarray(x, np.int64) for x in (n_overlap, n_cluster, n_term, n_background))
    )
    if not k.size:
        return np.ones(k.shape)
    if ((k < 0) | (k > np.minimum(n, m)) | (n + m - k > total)).any():
        raise ValueError("The counts do not form a 2 x 2 table.")
    if test == "chi2":
        return _chi_squared(k, n, m, total)
    least = total.min()
    counts = [values.ravel() for values in (total - least, n, m, k)]
    sizes = [int(values.max()) + 1 for values in counts]
    which, tables = pd.factorize(np.ravel_multi_index(counts, sizes), sort=True)
    total, n, m, overlap = np.unravel_index(tables, sizes)
    return exact_p_values(overlap, n, m, total + least, np.ones(len(tables)), test == "fisher")[which].reshape(k.shape)
