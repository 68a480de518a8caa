"""L2-penalised logistic regression along a path of penalties.

Nested cross-validation needs tens of thousands of fits to a few dozen genes, where scikit-learn's set-up costs more
than the solving. The objective is its ``LogisticRegression``'s, minimised by L-BFGS from the previous solution.
"""

import numpy as np

from .._base.jit import jit
from .._base.types import Floats, Ints

_MEMORY = 12
_MOST_STEPS = 2000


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
    """``Z`` is terms x samples, the unpenalised intercept first. With one row of ``work``, class 0 has margin 0."""
    n_rows, n_terms, shift = len(work), len(Z), 1 if len(work) == 1 else 0
    for k in range(n_rows):
        for i in range(len(codes)):
            work[k, i] = 0.0
        for j in range(n_terms):
            _add(work[k], w[k * n_terms + j], Z[j])
    loss = 0.0
    for i in range(len(codes)):
        top, own = 0.0 if shift else -np.inf, codes[i] - shift
        for k in range(n_rows):
            top = max(top, work[k, i])
        loss += weights[i] * (top - (work[own, i] if own >= 0 else 0.0))
        total = np.exp(-top) if shift else 0.0
        for k in range(n_rows):
            work[k, i] = np.exp(work[k, i] - top)
            total += work[k, i]
        loss += weights[i] * np.log(total)
        for k in range(n_rows):
            work[k, i] = weights[i] * (work[k, i] / total - (k == own))
    for k in range(n_rows):
        for j in range(n_terms):
            pull = ridge * w[k * n_terms + j] if j else 0.0
            gradient[k * n_terms + j] = _dot(work[k], Z[j]) + pull
            loss += 0.5 * pull * w[k * n_terms + j]
    return loss


@jit
def _solve(w: Floats, Z: Floats, codes: Ints, weights: Floats, ridge: float, tolerance: float, work: Floats) -> None:
    store = np.zeros((2 * _MEMORY + 3, len(w)))
    steps, changes, gradient, previous, direction = store, store[_MEMORY:], store[-3], store[-2], store[-1]
    curvature, share = np.zeros(_MEMORY), np.zeros(_MEMORY)
    loss, scale, n_kept = _objective(w, Z, codes, weights, ridge, work, gradient), 1.0 / len(codes), 0
    for _ in range(_MOST_STEPS):
        if _dot(gradient, gradient) < tolerance**2:
            return
        for j in range(len(w)):
            direction[j], previous[j] = -gradient[j], gradient[j]
        oldest = max(n_kept - _MEMORY, 0)
        for age in range(n_kept - 1, oldest - 1, -1):
            m = age % _MEMORY
            share[m] = _dot(steps[m], direction) / curvature[m]
            _add(direction, -share[m], changes[m])
        for j in range(len(w)):
            direction[j] *= scale
        for age in range(oldest, n_kept):
            m = age % _MEMORY
            _add(direction, share[m] - _dot(changes[m], direction) / curvature[m], steps[m])
        slope, length, taken = _dot(direction, previous), 1.0, 0.0
        while True:
            _add(w, length - taken, direction)
            new, taken = _objective(w, Z, codes, weights, ridge, work, gradient), length
            if new <= loss + 1e-4 * length * slope:
                break
            length /= 4
            if length < 1e-10:
                return
        loss, m = new, n_kept % _MEMORY
        for j in range(len(w)):
            steps[m, j], changes[m, j] = length * direction[j], gradient[j] - previous[j]
        curvature[m] = _dot(steps[m], changes[m])
        if curvature[m] <= 0:
            return
        scale, n_kept = curvature[m] / _dot(changes[m], changes[m]), n_kept + 1


@jit
def _path(Z: Floats, codes: Ints, weights: Floats, ridges: Floats, tolerance: float, out: Floats) -> None:
    work = np.empty((out.shape[1] // len(Z), len(codes)))
    for at in range(len(ridges)):
        if at:
            _add(out[at], 1.0, out[at - 1])
        _solve(out[at], Z, codes, weights, ridges[at], tolerance, work)


def logistic_path(Z: Floats, codes: Ints, n_classes: int, weights: Floats, Cs: Floats, tolerance: float) -> Floats:
    """Penalties x machines x terms: the coefficients for ascending ``Cs``. Two classes need one machine.

    ``Z`` is terms x samples, with a first row of ones. ``tolerance`` bounds the gradient for each sample.
    """
    n_machines = 1 if n_classes == 2 else n_classes
    out = np.zeros((len(Cs), n_machines * len(Z)))
    _path(Z, codes, weights, 1 / Cs, tolerance * len(codes), out)
    return out.reshape(len(Cs), n_machines, len(Z))
