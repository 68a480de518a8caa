"""Smyth's (2004) prior on the genes' variances, which may follow their mean expression (Law et al. 2014)."""

import numpy as np
from scipy import special

from .._base.types import Bools, Floats


def _spline(x: Floats, knots: Floats) -> Floats:
    """Terms x values: a natural cubic spline with these knots, constant beyond the outer ones."""
    x = (np.clip(x, knots[0], knots[-1]) - knots[0]) / (knots[-1] - knots[0])
    knots = (knots - knots[0]) / (knots[-1] - knots[0])
    beyond = np.maximum(x - knots[:-1, None], 0)
    cubes = beyond * beyond * beyond / (1 - knots[:-1, None])
    return np.vstack([np.ones(len(x)), x, cubes[:-1] - cubes[-1]])


def _trend(means: Floats, used: Bools) -> Floats:
    """Terms x genes for the trend: a spline of up to four degrees of freedom, fewer for few genes."""
    size = 1 + int((used.sum() >= np.array([3, 6, 30])).sum())
    knots = np.unique(np.quantile(means[used], np.linspace(0, 1, size)))
    return _spline(means, knots) if len(knots) > 1 else np.ones((1, len(means)))


def _inverse_trigamma(value: float) -> float:
    """By Newton's method on its reciprocal, which is nearly linear."""
    x = 0.5 + 1 / value
    for _ in range(100):
        trigamma = special.polygamma(1, x)
        step = trigamma * (1 - trigamma / value) / special.polygamma(2, x)
        x += step
        if abs(step) < 1e-12 * x:
            break
    return float(x)


def variance_prior(squares: Floats, df: Floats, used: Bools, means: Floats | None = None) -> tuple[float, Floats]:
    """The prior's degrees of freedom and each gene's prior variance, from the used genes' log variances."""
    if used.sum() < 2:
        return 0.0, np.zeros(len(squares))
    variances = squares[used] / df[used]
    variances = np.maximum(variances, 1e-5 * (np.median(variances) or 1.0))  # a constant gene has no logarithm
    half, which = np.unique(df[used] / 2, return_inverse=True)
    logs = np.log(variances) + (np.log(half) - special.digamma(half))[which]
    terms = np.ones((1, len(squares))) if means is None else _trend(means, used)
    own = terms[:, used]
    fitted = np.linalg.lstsq(own @ own.T, own @ logs)[0] @ terms
    excess = ((logs - fitted[used]) ** 2).sum() / (len(logs) - len(terms)) - special.polygamma(1, half)[which].mean()
    if excess <= 1e-12:
        return np.inf, np.full(len(squares), variances.mean()) if means is None else np.exp(fitted)
    prior = _inverse_trigamma(excess)
    return 2 * prior, np.exp(fitted + special.digamma(prior)) / prior


def moderated(squares: Floats, df: Floats, prior_df: float, prior: Floats) -> Floats:
    """Each gene's variance, drawn towards the prior's."""
    return prior if np.isinf(prior_df) else (prior_df * prior + squares) / (prior_df + df)
