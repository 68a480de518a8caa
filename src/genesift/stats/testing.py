"""Multiple testing and permutation p-values."""

import numpy as np
from numpy.typing import ArrayLike

from .._base.types import Floats


def fdr(p_values: ArrayLike) -> Floats:
    """Benjamini-Hochberg q-values, as R's ``p.adjust(p, "BH")``. NaN stays NaN and is not counted as a test."""
    p = np.asarray(p_values, dtype=np.float64)
    tested = np.flatnonzero(~np.isnan(p))
    order = tested[np.argsort(-p[tested])]
    q = np.full(len(p), np.nan)
    q[order] = np.minimum.accumulate(p[order] * len(order) / np.arange(len(order), 0, -1))
    return q


def permutation_p(observed: ArrayLike, null: ArrayLike) -> Floats:
    """Upper-tail p-values, (1 + draws at least as large) / (1 + draws). Draws run along the first axis."""
    value, draws = np.asarray(observed, dtype=np.float64), np.asarray(null, dtype=np.float64)
    p = (1 + (draws >= value - 1e-12 * np.abs(value)).sum(axis=0)) / (1 + len(draws))
    return np.where(np.isnan(value), np.nan, p)
