"""Tail probabilities for tens of thousands of genes at once."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from .._base.jit import jit
from .._base.threads import slices, thread_map
from .._base.types import Floats

#: The largest class for which Kolmogorov-Smirnov p-values are exact, as in SciPy.
_EXACT_KS = 10_000
_LANES = 32


def f_tail(f: Floats, df1: ArrayLike, df2: ArrayLike) -> Floats:
    """P(F > f). With ``df1 = 1`` and ``f = t^2`` it is the two-sided p-value of t."""
    f, d1, d2 = np.broadcast_arrays(f, df1, df2)
    return np.concatenate(thread_map(lambda at: special.fdtrc(d1[at], d2[at], f[at]), slices(len(f), 8192)))


def chi2_tail(x: Floats, df: Floats) -> Floats:
    """P(chi-squared > x)."""
    return special.erfc(np.sqrt(x / 2)) if (df == 1).all() else special.chdtrc(df, x)


@jit
def _crossing(m: int, n: int, gaps: Floats) -> Floats:
    """The share of lattice paths from (0, 0) to (m, n) that touch |i n - j m| >= gap, for ascending gaps.

    ``touched[j]`` is that share among the paths to (i, j): the mean of its two predecessors, weighted i : j.
    """
    touched = np.ones((n + 2, len(gaps)))
    widest = int(gaps[-1])
    for i in range(m + 1):
        low, high = max((i * n - widest) // m, 0), min((i * n + widest) // m + 1, n)
        for lane in range(len(gaps)):
            touched[low, lane] = 1.0
        for j in range(low, high + 1):
            distance, share = abs(i * n - j * m), 1.0 / max(i + j, 1)
            up, left, here, before = i * share, j * share, touched[j + 1], touched[j]
            for lane in range(len(gaps)):
                here[lane] = 1.0 if distance >= gaps[lane] else up * here[lane] + left * before[lane]
    return touched[n + 1]


@jit
def _smirnov(n: int, distances: Floats, log_choose: Floats) -> Floats:
    """Birnbaum and Tingey's one-sided tail. Its terms vary smoothly, so long sums take every few of them."""
    out = np.zeros(len(distances))
    for at, d in enumerate(distances):
        stride = max(n // 1000, 1) if n * d * d > 2 and d < 0.2 else 1
        for j in range(0, int(n * (1 - d)) + 1, stride):
            x = min(d + j / n, 1.0)
            out[at] += stride * d * np.exp(log_choose[j] + (n - j) * np.log1p(-x) + (j - 1) * np.log(x))
    return out


def _ks_large(m: int, n: int, gaps: Floats) -> Floats:
    """The one-sample distribution at the effective size, which is SciPy's approximation."""
    from scipy.stats import kstwo

    size, distances = round(m * n / (m + n)), gaps / (m * n)
    far = (size * distances**2 >= 2.2) & (size > 140)  # there the two sides do not overlap
    p, j = np.zeros(len(gaps)), np.arange(size + 1)
    p[~far] = kstwo.sf(distances[~far], size)
    far &= size * distances**2 < 370  # beyond, it underflows
    p[far] = 2 * _smirnov(size, distances[far], -special.betaln(j + 1, size - j + 1) - np.log(size + 1))
    return p


def _ks_distinct(m: int, n: int, gaps: Floats) -> Floats:
    if max(m, n) > _EXACT_KS:
        return _ks_large(m, n, gaps)
    return np.concatenate(thread_map(lambda at: _crossing(max(m, n), min(m, n), gaps[at]), slices(len(gaps), _LANES)))


def ks_tail(gaps: Floats, m: Floats, n: Floats) -> Floats:
    """Two-sided p-values of Kolmogorov-Smirnov distances ``gaps / (m n)``, as ``scipy.stats.ks_2samp``.

    Genes share few distinct sizes and distances, and each is worked out once.
    """
    p = np.ones(len(gaps))
    tested = np.flatnonzero(gaps > 0)
    sizes = (m * (n.max() + 1) + n)[tested]
    for size in pd.unique(sizes):
        genes = tested[sizes == size]
        which, distinct = pd.factorize(gaps[genes].astype(np.int64), sort=True)
        p[genes] = np.minimum(_ks_distinct(int(m[genes[0]]), int(n[genes[0]]), distinct.astype(float)), 1)[which]
    return p
