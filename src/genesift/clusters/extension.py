"""Extend core clusters with the objects that follow their profiles."""

import numpy as np
import pandas as pd
from scipy import special

from .._base.types import Bools, Floats, Ints
from ..stats.moments import class_moments
from ..stats.testing import fdr
from .profiles import z_scores


def mean_profiles(values: Floats, labels: Ints, n_clusters: int) -> tuple[Floats, Floats]:
    """Each cluster's mean and SD in each condition; NaN without enough values."""
    moments = class_moments(values, labels, n_clusters)
    return np.where(moments.count > 0, moments.mean, np.nan), np.sqrt(moments.variance)


def correlations(values: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """Pearson's r of each row with each target over the conditions where both are observed, and their number."""
    seen, known = (~np.isnan(values)).astype(float), (~np.isnan(targets)).astype(float).T
    x, y = np.nan_to_num(z_scores(values, 1)), np.nan_to_num(z_scores(targets, 1)).T
    n, sum_x, sum_y = seen @ known, x @ known, seen @ y
    spread = (n * (x**2 @ known) - sum_x**2) * (n * (seen @ y**2) - sum_y**2)
    r = (n * (x @ y) - sum_x * sum_y) / np.sqrt(np.where((spread > 1e-9) & (n > 2), spread, np.nan))
    return np.clip(r, -1, 1), n


def extend(values: Floats, core: Ints, allowed: Bools, min_correlation: float, max_q: float) -> pd.DataFrame:
    """Give each object outside the cores (-1) the core that it follows best, if it follows it closely enough.

    ``allowed`` is objects x clusters. The one-sided p-value of the correlation is corrected for the choice among
    cores (Bonferroni), then over the candidates (Benjamini-Hochberg). ``code`` is -1 for an object that stays out.
    """
    r, n = correlations(values, mean_profiles(values, core, allowed.shape[1])[0])
    open_to = np.where(allowed & ~np.isnan(r), r, -np.inf)
    best = np.where(core >= 0, core, open_to.argmax(axis=1))
    at = np.arange(len(core)), best
    candidate = (core < 0) & np.isfinite(open_to[at])
    half = np.where(candidate, n[at] / 2 - 1, np.nan)
    q = fdr(np.minimum(special.betainc(half, half, (1 - r[at]) / 2) * np.isfinite(open_to).sum(axis=1), 1))
    joins = candidate & (r[at] >= min_correlation) & (q <= max_q)
    return pd.DataFrame({"code": np.where((core >= 0) | joins, best, -1), "correlation": r[at], "q_value": q})
