"""L2-penalised logistic regression along a path of penalties.

Nested cross-validation needs tens of thousands of fits to a few dozen genes, where scikit-learn's set-up costs more
than the solving. The objective is its ``LogisticRegression``'s, minimised by L-BFGS from the previous solution.
"""

import numpy as np

from .._base.jit import jit
from .._base.types import Floats, Ints
from ..stats.exponential import exp

_MEMORY = 12
_MOST_STEPS = 2000
#: The shortest step that is tried, as a share of the whole.
_SHORTEST = 1e-10


@jit
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@jit
def _add(target: Floats, factor: float, source: Floats) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@jit
def _objective(
    w: Floats, Z: Floats, codes: Ints, weights: Floats, ridge: float, work: Floats, gradient: Floats
) -> float:
    """``Z`` is terms x samples, the unpenalised intercept first.

    ``work`` has a row for each machine, and two more. With a single machine, class 0 has the margin 0.
    """
    (n_terms, n), n_rows = Z.shape, len(work) - 2
    top, total, shift, last = work[n_rows], work[n_rows + 1], 1 if n_rows == 1 else 0, n_terms - 1
    for i in range(n):
        top[i] = 0.0 if shift else -np.inf
    for k in range(n_rows):
        for i in range(n):
            work[k, i] = 0.0
        for j in range(0, n_terms, 4):  # four terms at a time; past the last, it counts for nothing
            at, j1, j2, j3 = k * n_terms, min(j + 1, last), min(j + 2, last), min(j + 3, last)
            a, b, c, d = w[at + j], w[at + j1] * (j1 > j), w[at + j2] * (j2 > j1), w[at + j3] * (j3 > j2)
            for i in range(n):
                work[k, i] += a * Z[j, i] + b * Z[j1, i] + c * Z[j2, i] + d * Z[j3, i]
        for i in range(n):
            top[i] = work[k, i] if work[k, i] > top[i] else top[i]
    loss = 0.0
    for i in range(n):
        loss += weights[i] * (top[i] - (work[codes[i] - shift, i] if codes[i] >= shift else 0.0))
    for i in range(n):
        total[i] = exp(-top[i]) if shift else 0.0
    for k in range(n_rows):
        for i in range(n):
            work[k, i] = exp(work[k, i] - top[i])
            total[i] += work[k, i]
    for i in range(n):
        loss += weights[i] * np.log(total[i])
    for k in range(n_rows):
        for i in range(n):
            work[k, i] = weights[i] * (work[k, i] / total[i] - (k + shift == codes[i]))
        for j in range(0, n_terms, 4):
            at, j1, j2, j3 = k * n_terms, min(j + 1, last), min(j + 2, last), min(j + 3, last)
            a = b = c = d = 0.0
            for i in range(n):
                x = work[k, i]
                a, b, c, d = a + x * Z[j, i], b + x * Z[j1, i], c + x * Z[j2, i], d + x * Z[j3, i]
            gradient[at + j3], gradient[at + j2], gradient[at + j1], gradient[at + j] = d, c, b, a
        for j in range(k * n_terms + 1, (k + 1) * n_terms):
            gradient[j] += ridge * w[j]
            loss += 0.5 * ridge * w[j] * w[j]
    return loss


@jit
def _path(Z: Floats, codes: Ints, weights: Floats, ridges: Floats, tolerance: float, work: Floats, out: Floats) -> None:
    """Solve for each ridge in turn, from the solution before."""
    n_weights = out.shape[1]
    store = np.empty((2 * _MEMORY + 4, n_weights))
    steps, changes, w, gradient, previous, direction = (
        store,
        store[_MEMORY:],
        store[-4],
        store[-3],
        store[-2],
        store[-1],
    )
    curvature, share = np.empty(_MEMORY), np.empty(_MEMORY)
    for j in range(n_weights):
        w[j] = 0.0
    for at in range(len(ridges)):
        loss, scale, n_kept = _objective(w, Z, codes, weights, ridges[at], work, gradient), 1.0 / len(codes), 0
        while n_kept < _MOST_STEPS and _dot(gradient, gradient) >= tolerance * tolerance:
            for j in range(n_weights):
                direction[j], previous[j] = -gradient[j], gradient[j]
            oldest = max(n_kept - _MEMORY, 0)
            for age in range(n_kept - 1, oldest - 1, -1):
                m = age % _MEMORY
                share[m] = _dot(steps[m], direction) / curvature[m]
                _add(direction, -share[m], changes[m])
            for j in range(n_weights):
                direction[j] *= scale
            for age in range(oldest, n_kept):
                m = age % _MEMORY
                _add(direction, share[m] - _dot(changes[m], direction) / curvature[m], steps[m])
            slope, length, taken, new = _dot(direction, previous), 1.0, 0.0, loss
            while length >= _SHORTEST:
                _add(w, length - taken, direction)
                new, taken = _objective(w, Z, codes, weights, ridges[at], work, gradient), length
                if new <= loss + 1e-4 * length * slope:
                    break
                length /= 4
            loss, m = new, n_kept % _MEMORY
            for j in range(n_weights):
                steps[m, j], changes[m, j] = length * direction[j], gradient[j] - previous[j]
            curvature[m] = _dot(steps[m], changes[m])
            if length < _SHORTEST or curvature[m] <= 0:
                break
            scale, n_kept = curvature[m] / _dot(changes[m], changes[m]), n_kept + 1
        for j in range(n_weights):
            out[at, j] = w[j]


def logistic_path(Z: Floats, codes: Ints, n_classes: int, weights: Floats, Cs: Floats, tolerance: float) -> Floats:
    """Penalties x machines x terms: the coefficients for ascending ``Cs``. Two classes need one machine.

    ``Z`` is terms x samples, with a first row of ones. ``tolerance`` bounds the gradient for each sample.
    """
    n_machines = 1 if n_classes == 2 else n_classes
    out = np.zeros((len(Cs), n_machines * len(Z)))
    _path(Z, codes, weights, 1 / Cs, tolerance * len(codes), np.empty((n_machines + 2, len(codes))), out)
    return out.reshape(len(Cs), n_machines, len(Z))
