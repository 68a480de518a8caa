"""Support vector machines on a Gram matrix, for the thousands of small fits of elimination and cross-validation.

Sequential minimal optimisation with the second-order choice of Fan, Chen and Lin (2005). Its stopping rule and
single-precision kernel are those of scikit-learn's ``SVC``, so both stop at the same solution.
"""

import numpy as np

from .._base.jit import jit
from .._base.types import Floats, Ints

_TOLERANCE = 1e-3
_MOST_STEPS = 10_000_000


@jit
def solve_svm(gram: Floats, rows: Ints, bounds: Floats, out: Floats) -> float:
    """Fit one machine to the samples ``rows`` and return its intercept.

    ``bounds`` is each sample's C, negative for the second class. The signed dual coefficients go to ``out[rows]``.
    """
    n = len(rows)
    kernel = np.empty((n, n), np.float32)
    work = np.zeros((5, n))
    dual, slope, upper, lower, diagonal = work[0], work[1], work[2], work[3], work[4]
    for a in range(n):
        slope[a] = 1.0 if bounds[a] > 0 else -1.0
        upper[a], lower[a], diagonal[a] = max(bounds[a], 0.0), min(bounds[a], 0.0), gram[rows[a], rows[a]]
        for b in range(n):
            kernel[a, b] = gram[np.uint64(rows[a]), np.uint64(rows[b])]
    highest = lowest = 0.0
    for _ in range(_MOST_STEPS):
        i, j, highest, lowest, best = 0, -1, -np.inf, np.inf, 0.0
        for a in range(n):
            value = slope[a] if dual[a] < upper[a] else -np.inf
            if value >= highest:
                i, highest = a, value
        first = kernel[i]
        for a in range(n):
            value = slope[a] if dual[a] > lower[a] else np.inf
            lowest = min(lowest, value)
            gain = max(highest - value, 0.0) ** 2 / max(diagonal[i] + diagonal[a] - 2.0 * first[a], 1e-12)
            if gain >= best:
                j, best = a, gain
        if highest - lowest < _TOLERANCE:
            break
        second, room_i, room_j = kernel[j], upper[i] - dual[i], dual[j] - lower[j]
        step = min((highest - slope[j]) / max(diagonal[i] + diagonal[j] - 2.0 * first[j], 1e-12), room_i, room_j)
        dual[i] = upper[i] if step == room_i else dual[i] + step
        dual[j] = lower[j] if step == room_j else dual[j] - step
        for a in range(n):
            slope[a] -= step * (np.float64(first[a]) - np.float64(second[a]))
    total, n_free = 0.0, 0
    for a in range(n):
        out[rows[a]] = dual[a]
        if lower[a] < dual[a] < upper[a]:
            total += slope[a]
            n_free += 1
    return total / n_free if n_free else (highest + lowest) / 2
