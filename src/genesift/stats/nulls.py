"""P-values that hold where genes are not Gaussian: in small or many classes, with outliers, on floored values."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .._base.jit import jit
from .._base.threads import slices, thread_map
from .._base.types import Array, Floats, Ints
from ..study import Outcome, Study
from ..study.matrix import take_rows, to_dense
from .layout import Layout
from .moments import Moments

#: Shuffles are drawn until they hold about this many statistics, within these bounds.
_POOL, _FEWEST, _MOST = 1_000_000, 60, 400
#: Statistics from 1/16 to 2^20 are counted in bins of their leading bits in single precision, each under 0.8% wide.
_SHIFT, _FIRST_BIN, _N_BINS = 16, (127 - 4) << 7, 24 << 7


def shuffled_directions(study: Study[Outcome], layout: Layout, n_genes: int, random_state: int | None) -> Floats:
    """Shuffles x samples x directions: what the outcome would add to the nuisance terms if it were shuffled.

    With covariates its residuals are shuffled. Shuffles that only rename the classes are left out.
    """
    orders = study.shuffles(int(np.clip(_POOL // max(n_genes, 1), _FEWEST, _MOST)), random_state)
    nuisance, tested = layout.bases()
    outcome = layout.tested[:, layout.basis(layout.tested, nuisance)[1]]
    residuals = outcome - layout.nuisance @ np.linalg.lstsq(layout.nuisance, outcome)[0]
    drawn = layout.whiten(residuals[orders.T].reshape(len(study), -1))
    drawn -= nuisance @ (nuisance.T @ drawn)
    directions, triangles = np.linalg.qr(drawn.reshape(len(study), len(orders), -1).transpose(1, 0, 2))
    whole = np.abs(np.diagonal(triangles, axis1=1, axis2=2)).min(axis=1) > 1e-6 * np.abs(residuals).max()
    overlap = ((tested.T @ directions) ** 2).sum(axis=(1, 2)) / tested.shape[1]
    return directions[whole & (overlap < 1 - 1e-6)]


@jit
def _count(
    shuffled: Array, genes: Ints, room: Floats, slope: float, factor: Floats, row: Array, bits: Array, counts: Ints
) -> None:
    """Count each shuffle's statistics, ``factor * explained / (room - slope * explained)``, in their bins.

    ``row`` is room for one shuffle's, and ``bits`` is the same memory as integers.
    """
    for draw in range(len(shuffled)):
        for at in range(len(genes)):
            x = shuffled[draw, np.uint64(genes[at])]
            row[at] = factor[at] * x / max(room[at] - slope * x, 1e-7 * room[at])
        own = counts[draw]
        for at in range(len(genes)):
            own[np.uint64(min(max(bits[at] >> _SHIFT, _FIRST_BIN) - _FIRST_BIN, _N_BINS - 1))] += 1


@dataclass(frozen=True)
class PooledNull:
    """The statistics of all genes under each shuffle."""

    #: Shuffles x bins: how many reach each bin, up to the first that none reaches; and their sum over the shuffles.
    reached: Ints
    pool: Ints

    @classmethod
    def of(cls, shuffled: Array, genes: Ints, room: Floats, slope: float, factor: Floats) -> "PooledNull":
        counts, own = np.zeros((len(shuffled), _N_BINS), np.int32), (genes, room[genes], slope, factor[genes])

        def some(at: slice) -> None:
            row = np.empty(len(genes), np.float32)
            _count(shuffled[at], *own, row, row.view(np.int32), counts[at])

        thread_map(some, slices(len(shuffled), 30))
        last = min(np.flatnonzero(counts.max(axis=0)).max(initial=0) + 1, _N_BINS - 1)
        reached = np.cumsum(counts[:, last::-1], axis=1, dtype=np.int32)[:, ::-1]
        return cls(reached, reached.sum(axis=0))

    def tail(self, f: Floats) -> Floats:
        """For each statistic, the share of the pool that reaches it."""
        pool, bits = self.pool, np.minimum(f, 1e30).astype(np.float32).view(np.int32)
        return (pool[np.clip((bits >> _SHIFT) - _FIRST_BIN, 0, len(pool) - 1)] + 1) / (pool[0] + 1)

    @property
    def largest(self) -> float:
        """What no shuffled statistic reaches."""
        return float(np.int32((np.count_nonzero(self.pool) + _FIRST_BIN) << _SHIFT).view(np.float32))

    def chance_of(self, q: float) -> float:
        """How often a shuffle, judged against the others, has a gene with a q-value as small as this."""
        n_others = max(len(self.reached) - 1, 1)
        needed = np.ceil((self.pool + 1) / (1 + q * n_others) - 1e-9)  # so that (pool - own + 1) / n_others <= q * own
        as_small = (self.reached >= needed.astype(np.int32)).any(axis=1)
        return float((as_small.sum() + 1) / (len(as_small) + 1))


def skewness(study: Study[Outcome], total: Moments) -> Floats:
    """Each gene's skewness, from some of the samples; where most values are 0, the least that its moments allow."""
    with np.errstate(divide="ignore", invalid="ignore"):
        spread = np.sqrt(total.variance[0])
        some = take_rows(study.X, np.arange(0, len(study), len(study) // 128))
        some = some if sparse.issparse(some) else np.nan_to_num(to_dense(some) - total.mean[0]) / spread
        seen = 0.0 if sparse.issparse(some) else np.nan_to_num((some * some * some).mean(axis=0))
        ratio = spread / total.mean[0]
        return np.where(ratio > 1, np.maximum(np.minimum(ratio - 1 / ratio, np.sqrt(len(study))), seen), seen)


def share_left_by_skew(z: Floats, skews: Floats) -> Floats:
    """The share of a sum of squared z-scores (contrasts x genes) that remains if each has a gamma tail of this skew."""
    a = np.maximum(skews * z / 2, 1e-4)
    return (z * z * 2 * (a - np.log1p(a)) / (a * a)).sum(axis=0) / np.maximum((z * z).sum(axis=0), 1e-300)
