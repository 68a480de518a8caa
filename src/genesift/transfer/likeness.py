"""How much a sample is like the training samples, against how much those were like each other."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtrit

from .._base.threads import thread_map
from .._base.types import Array, Bools, Floats, Ints
from ..study.folds import subsample
from ..study.matrix import take_columns, take_rows, to_dense
from .centres import Centres, Folded

#: Fewer genes than this say nothing of a sample's scale.
FEWEST_GENES = 10
_PANEL, _PANEL_FOR_CELLS, _CELLS = 15_000, 2_000, 2_000
_MOST_SAMPLES = 80
#: The share of the genes that makes up each tail of a sample's residuals.
_TAIL = 0.003


def spread_evenly(genes: Ints, most: int) -> Ints:
    return genes if len(genes) <= most else genes[np.linspace(0, len(genes) - 1, most).astype(np.int64)]


def measure(values: Floats, centres: Centres, typical_sd: float) -> tuple[pd.DataFrame, Array]:
    """Compare each sample with the centre that it correlates with best. Also give the residuals, in units of noise.

    ``level`` is the difference of their means and ``spread`` the log ratio of their SDs. ``misfit`` is the log of the
    mean residual. ``oddness`` is high where some genes are far up and others far down, while the rest fit.
    """
    seen = np.isfinite(values) & (centres.sd > 0)
    marks, n_genes = seen.astype(np.float32), np.maximum(seen.sum(axis=1), 1)
    share, rows = (1 / n_genes).astype(np.float32), np.arange(len(values))
    x = np.where(seen, values, 0).astype(np.float32)
    mean = x.sum(axis=1) * share
    x -= mean[:, None]
    x *= marks
    variance = np.einsum("ij,ij->i", x, x).astype(np.float64) * share
    origin = centres.mean.mean()
    profiles = centres.mean - origin
    their_mean = marks @ profiles.T * share[:, None]
    their_variance = np.maximum(marks @ (profiles**2).T * share[:, None] - their_mean**2, 0)
    correlation = x @ profiles.T * share[:, None] / np.sqrt(variance[:, None] * their_variance + 1e-30)
    nearest, class_gap = correlation.argmax(axis=1), np.ptp(their_mean, axis=1)
    their_mean, expected = their_mean[rows, nearest], their_variance[rows, nearest] + marks @ centres.sd**2 * share

    weights = 1 / (centres.sd + np.float32(2 * typical_sd))
    x += their_mean[:, None] - profiles[nearest]
    x *= marks * weights
    x /= (marks @ (centres.sd * weights) * share + 1e-30)[:, None]
    misfit, n_tail = np.log(np.abs(x).sum(axis=1) * share + 1e-6), int(np.ceil(_TAIL * x.shape[1]))
    ordered = np.sort(x, axis=1)
    tails = np.abs(ordered[:, :n_tail].mean(axis=1) * ordered[:, -n_tail:].mean(axis=1))
    measures = {
        "n_genes": seen.sum(axis=1),
        "mean": mean,
        "sd": np.sqrt(variance),
        "noise": marks @ centres.sd * share,
        "class_gap": class_gap,
        "level": mean - their_mean - origin,
        "spread": np.log((variance + 1e-30) / (expected + 1e-30)) / 2,
        "correlation": correlation[rows, nearest],
        "misfit": misfit,
        "oddness": (np.log(tails + 1e-6) - misfit) / 2,
    }
    return pd.DataFrame(measures, dtype=np.float64), x


@dataclass(frozen=True)
class Likeness:
    """What :func:`measure` gave for training samples that were held out."""

    #: The genes that are compared, from the lowest mean to the highest.
    panel: Ints
    typical_sd: float
    #: Each measure's median and robust SD, over this many samples.
    usual: dict[str, float]
    scatter: dict[str, float]
    n_samples: int
    #: As in single cells. A few genes then say little of a sample, and the measures have long tails.
    mostly_zeros: bool = False

    @classmethod
    def of(cls, folded: Folded) -> "Likeness":
        study, whole = folded.study, folded.whole
        usable = np.flatnonzero(whole.sd > 0)
        by_level = usable[np.argsort(whole.mean[:, usable].sum(axis=0))]
        panel = spread_evenly(by_level, _PANEL if len(study) <= _CELLS else _PANEL_FOR_CELLS)
        rows, typical = subsample(study.outcome.strata, _MOST_SAMPLES), whole.typical_sd
        if len(panel) < FEWEST_GENES:
            return cls(panel, typical, {}, {}, len(rows))

        def of_fold(fold: tuple[Centres, Ints]) -> tuple[pd.DataFrame, int]:
            values = to_dense(take_columns(take_rows(study.X, rows[fold[1]]), panel))
            return measure(values, fold[0].take(panel), typical)[0], int(np.count_nonzero(values))

        parts, n_filled = zip(*thread_map(of_fold, list(folded.held_out(rows))), strict=True)
        found = pd.concat(parts)
        usual = np.median(found, axis=0)
        scatter = 1.4826 * np.median(np.abs(found.to_numpy() - usual), axis=0)
        if mostly_zeros := bool(2 * sum(n_filled) < len(rows) * len(panel)):
            scatter = np.maximum(scatter, np.quantile(np.abs(found.to_numpy() - usual), 0.95, axis=0) / 1.96)
        usual_of, scatter_of = (dict(zip(found, part.tolist(), strict=True)) for part in (usual, scatter))
        return cls(panel, typical, usual_of, scatter_of, len(rows), mostly_zeros)

    def _limit(self, name: str, n_sds: float, noise: Floats | float = 0.0, n_averaged: int = 1) -> Floats:
        """How far a measure may stray. ``noise`` is what using few genes adds; few training samples widen it too."""
        n_sds = -stdtrit(max(self.n_samples - 1, 2), ndtr(-n_sds))
        return n_sds * np.hypot(self.scatter[name], noise) * np.sqrt(1 / n_averaged + 1 / self.n_samples)

    def rescaling(self, measures: pd.DataFrame, share: float, n_averaged: int = 1) -> tuple[Floats, Floats]:
        """Each row's factor and shift to the training scale: exactly 1 and 0 unless it is plainly on another.

        A row may hold the medians of ``n_averaged`` samples, which show a smaller difference. ``share`` is how much
        of the panel the data has. A small part may be a signature's genes, which move together with the outcome.
        """
        few = 1 / np.sqrt(np.maximum(measures["n_genes"].to_numpy(), 1))
        level, spread = (measures[name].to_numpy() - self.usual[name] for name in ("level", "spread"))
        n_sds, slack = (4.0, 1.0) if n_averaged == 1 else (3.5, 0.5)
        blur = np.sqrt(max(1 - self.usual["correlation"] ** 2, 0)) * few
        least_spread, least_level = np.full_like(few, 0.2 * slack), np.full_like(few, 0.5 * slack * self.typical_sd)
        if share < 0.5:
            noise = measures["noise"].to_numpy()
            by_chance = n_sds * few * noise / np.sqrt(n_averaged)
            least_spread, least_level = 0.3 + by_chance / (measures["sd"].to_numpy() + 1e-30), noise + by_chance / 2
        stretched = np.abs(spread) > np.maximum(self._limit("spread", n_sds, blur, n_averaged), least_spread)
        limit = self._limit("level", n_sds, self.typical_sd * few, n_averaged)
        # Where a class raises most genes, as on a small panel, that much of a difference in level is the signal.
        moved = stretched | (np.abs(level) > np.maximum(limit, least_level) + measures["class_gap"].to_numpy())
        factor = np.exp(-np.where(stretched, spread, 0))
        return factor, np.where(moved, measures["mean"].to_numpy() * (1 - factor) - level, 0)

    def excess_misfit(self, measures: pd.DataFrame) -> Floats:
        """The size of the residuals, as a multiple of the usual."""
        return np.exp(measures["misfit"].to_numpy() - self.usual["misfit"])

    def far(self, measures: pd.DataFrame) -> Bools:
        """Whether the genes as a whole do not fit."""
        noise = 0.75 / np.sqrt(np.maximum(measures["n_genes"].to_numpy(), 1))
        return self.excess_misfit(measures) > np.maximum(np.exp(self._limit("misfit", 3.5, noise)), 1.5)

    def odd(self, measures: pd.DataFrame) -> Bools:
        """Whether a set of genes is switched on and another off, as in another kind of cell. It takes most genes."""
        limit = self._limit("oddness", 2.5 if len(self.panel) >= 1000 else 5.0, 0.03)
        judged = measures["n_genes"].to_numpy() >= 0.8 * len(self.panel)
        return judged & (measures["oddness"].to_numpy() > self.usual["oddness"] + limit)

    def offset(self, mean_residuals: Floats, n_samples: int) -> float:
        """How far a cohort's genes are off, beyond chance, as a multiple of a single sample's usual residual."""
        size = np.abs(mean_residuals).mean() / np.exp(self.usual["misfit"])
        return float(np.sqrt(max(size**2 - 1 / n_samples - 2 / self.n_samples, 0)))


def scrambled(measures: pd.DataFrame, usual: Mapping[str, float]) -> Bools:
    """Whether samples' values are unrelated to their genes' usual levels. Ratios and centred values have no levels."""
    if usual["correlation"] < 0.7 or usual["mean"] < usual["sd"] / 2:
        return np.zeros(len(measures), bool)
    by_chance = 2 / np.sqrt(np.maximum(measures["n_genes"].to_numpy(), 1))
    unrelated = measures["correlation"].to_numpy() < np.clip(by_chance, 0.05, usual["correlation"] / 2)
    return unrelated & (measures["mean"] > measures["sd"] / 2).to_numpy()
