"""Decide how new samples can be called: as they are, on another scale, as a cohort, each alone, or not at all."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import sparse

from .._base.errors import InputError
from .._base.types import Array, Bools, Floats, Ints, Matrix, Record
from ..stats.moments import class_moments
from ..study.matrix import row_blocks, take_rows
from .centres import Centres
from .genes import Match
from .likeness import FEWEST_GENES, measure, scrambled, spread_evenly
from .reference import Reference

ALIGNMENTS = ("auto", "none", "cohort", "sample")
CALLED, EMPTY, SPARSE = "ok", "no values", "too few genes measured"
SCRAMBLED, UNLIKE = "genes do not match their ids", "unlike any training class"
#: Fewer samples than this are called one at a time.
FEWEST_IN_COHORT = 8
#: The share of the model's own genes that its own rule needs, and of the best genes' evidence that the reserve needs.
OWN_COVERAGE, RESERVE_COVERAGE = 0.5, 0.15
#: A cohort whose genes are further off than this comes from another laboratory. Another kind of cell reaches about 0.5.
_FOREIGN_OFFSET = 0.65
#: A lone odd sample whose other genes misfit by this factor, too, comes from another laboratory.
_FOREIGN_MISFIT = 1.4
_QUICK_PANEL = 400


class TooFewGenesError(InputError):
    """The new data lacks too many of the model's genes."""


def is_empty(X: Matrix) -> Bools:
    """Whether each sample has only missing values, or one value for all of many genes."""
    empty = np.empty(X.shape[0], bool)
    for rows, block in row_blocks(X):
        if sparse.issparse(block):
            high, low = (end(axis=1).toarray().ravel() for end in (block.nanmax, block.nanmin))
        else:
            high, low = np.fmax.reduce(block, axis=1), np.fmin.reduce(block, axis=1)
        empty[rows] = np.isnan(high) | ((high == low) & (X.shape[1] >= FEWEST_GENES))
    return empty


def withheld_notice(status: Array) -> str:
    """A sentence on the samples that have no call, or nothing if all have one."""
    reasons = pd.Series(status[status != CALLED], dtype=object).value_counts()
    listed = "; ".join(f"{reason} ({n:,})" for reason, n in reasons.items())
    return listed and f"No call is made for {reasons.sum():,} of the {len(status):,} samples: {listed}."


@dataclass(frozen=True)
class View:
    """New values, and where the training genes are in them."""

    X: Matrix
    match: Match

    def take(self, rows: Ints) -> "View":
        return View(take_rows(self.X, rows), self.match)

    def values(self, genes: Ints) -> Floats:
        return self.match.values(self.X, genes)


@dataclass
class Placement:
    """For each new sample: whether it is called, and by what."""

    status: Array
    #: "none" and "rescaled" take the model's own rule, after ``factor`` and ``shift``; "cohort" and "pairs" take the
    #: reserve's ``log_odds``.
    alignment: Array
    factor: Floats
    shift: Floats
    log_odds: Floats
    depends_on_others: bool = False
    #: Each class's estimated share of an aligned cohort.
    shares: Floats | None = None
    figures: Record = field(default_factory=dict)

    @classmethod
    def as_it_is(cls, n_samples: int, n_classes: int = 0) -> "Placement":
        status, alignment = (np.full(n_samples, word, dtype=object) for word in (CALLED, "none"))
        return cls(status, alignment, np.ones(n_samples), np.zeros(n_samples), np.zeros((n_samples, n_classes)))

    @property
    def called(self) -> Bools:
        return self.status == CALLED

    @property
    def by_reserve(self) -> Bools:
        return np.isin(self.alignment, ["cohort", "pairs"])

    def withhold(self, marked: Bools, reason: str) -> None:
        self.status[marked & self.called] = reason

    def model_input(self, reference: Reference, home: View, away: View, genes: Ints) -> Matrix:
        """Samples x training genes, with these genes on the training scale. One that is absent favours no class."""
        if self.shares is None or not reference.logged:
            values = home.values(genes) * self.factor[:, None] + self.shift[:, None]
            values[self.by_reserve] = np.nan
            values[:, ~home.match.found[genes]] = reference.centres.mean[:, genes].mean(axis=0)[
                ~home.match.found[genes]
            ]
        else:
            values = _aligned(away.values(genes), self.called, reference.centres.take(genes), self.shares)
        values[~self.called] = np.nan
        starts = np.arange(len(values) + 1) * len(genes)
        return sparse.csr_array(
            (values.ravel(), np.tile(genes, len(values)), starts), (len(values), len(home.match.found))
        )


def _aligned(values: Floats, cohort: Bools, centres: Centres, shares: Floats) -> Floats:
    """Move each gene's mean to that of training samples in the cohort's own class mix, with one factor for all."""
    if not values.size:
        return values
    moments, target = class_moments(values[cohort]), shares @ centres.mean
    expected = np.sqrt(centres.sd**2 + shares @ (centres.mean - target) ** 2)
    varied = moments.squares[0] > 0
    factor = np.median(expected[varied] / np.sqrt(moments.variance[0, varied])) if varied.any() else 1.0
    return np.where(np.isnan(values), centres.mean.mean(axis=0), target + (values - moments.mean[0]) * factor)


def _compare(reference: Reference, view: View, panel: Ints, placement: Placement) -> tuple[pd.DataFrame, Floats]:
    """Each sample's measures after its present rescaling, and the mean residuals of those still to be called."""
    centres = reference.centres.take(panel)
    parts, total = [], np.zeros(len(panel))
    for rows, values in view.match.blocks(view.X, panel):
        if placement.shift[rows].any():
            values = values * placement.factor[rows, None] + placement.shift[rows, None]
        measures, residuals = measure(values, centres, reference.likeness.typical_sd)
        parts.append(measures.set_axis(rows))
        total += placement.called[rows] @ residuals
    return pd.concat(parts).sort_index(), total / max(placement.called.sum(), 1)


def _panel(reference: Reference, view: View) -> Ints:
    panel = reference.likeness.panel
    return panel[view.match.found[panel]]


def drifted(reference: Reference, view: View) -> Bools:
    """A quick look, at each sample alone, for those that are plainly not like the training samples."""
    likeness, panel = reference.likeness, _panel(reference, view)
    panel = panel if likeness.mostly_zeros else spread_evenly(panel, _QUICK_PANEL)
    if len(panel) < FEWEST_GENES:
        return np.zeros(view.X.shape[0], bool)
    measures = _compare(reference, view, panel, Placement.as_it_is(view.X.shape[0]))[0]
    wrong = (likeness.rescaling(measures, view.match.found[likeness.panel].mean())[1] != 0) | likeness.far(measures)
    return (measures["n_genes"] == 0).to_numpy() | (wrong & (measures["n_genes"] >= FEWEST_GENES).to_numpy())


def _rescale(placement: Placement, factor: Floats, shift: Floats) -> bool:
    """Add a change of scale to those made so far, and say whether it changes anything."""
    changed = np.broadcast_to(shift != 0, len(placement.shift)) & placement.called
    placement.shift[changed] = (placement.shift * factor + shift)[changed]
    placement.factor[changed] = (placement.factor * factor)[changed]
    placement.alignment[changed] = "rescaled"
    return bool(changed.any())


def _foreign(reference: Reference, home: View, placement: Placement, together: bool, same_platform: bool) -> Bools:
    """Rescale the samples that need no more, withhold the calls of misfits, and mark those from elsewhere."""
    likeness, panel = reference.likeness, _panel(reference, home)
    if len(panel) < FEWEST_GENES:
        return np.full(len(placement.status), home.match.by == "gene")
    measures, residuals = _compare(reference, home, panel, placement)
    unrelated = scrambled(measures, likeness.usual)
    if together and placement.called.sum() >= FEWEST_IN_COHORT:
        # A platform whose levels follow the training levels only faintly is judged as a whole.
        typical = measures[placement.called].median().to_frame().T
        if typical["correlation"].item() < likeness.usual["correlation"] / 2:
            unrelated[:] = scrambled(typical, likeness.usual).item()
    placement.withhold(unrelated, SCRAMBLED)
    n_called, share = int(placement.called.sum()), len(panel) / len(likeness.panel)
    together &= n_called >= FEWEST_IN_COHORT
    if together:
        typical = measures[placement.called].median().to_frame().T
        placement.depends_on_others = _rescale(placement, *likeness.rescaling(typical, share, n_called))
        if placement.depends_on_others:
            measures, residuals = _compare(reference, home, panel, placement)
    if _rescale(placement, *likeness.rescaling(measures, share)):
        measures, residuals = _compare(reference, home, panel, placement)
    far, odd = likeness.far(measures), likeness.odd(measures)
    if together:
        elsewhere = likeness.offset(residuals, n_called) > _FOREIGN_OFFSET or far[placement.called].mean() > 0.5
        foreign = np.full(len(far), elsewhere)
    else:
        # Any sample can be rescaled to look like ratios, so without a profile to go by that proves nothing.
        unproven = (placement.factor != 1) | ((placement.shift != 0) & (not same_platform))
        foreign = far | (unproven & (measures["correlation"] < 0.8).to_numpy())
        foreign |= odd & ((likeness.excess_misfit(measures) > _FOREIGN_MISFIT) | (not same_platform))
    placement.withhold((far | odd) & ~foreign, UNLIKE)
    return foreign


def _measured_share(view: View, genes: Ints) -> Floats:
    genes = spread_evenly(genes[view.match.found[genes]], _QUICK_PANEL)
    return np.isfinite(view.values(genes)).mean(axis=1) if len(genes) else np.ones(view.X.shape[0])


def _withhold_strays(reference: Reference, away: View, placement: Placement, usable: Ints) -> None:
    """Within a cohort, a sample's levels should follow those of the others."""
    panel = spread_evenly(usable, _QUICK_PANEL)
    values = away.values(panel)
    own = Centres.of(class_moments(values[placement.called]), int(placement.called.sum()))
    measures = measure(values, own, own.typical_sd)[0]
    placement.withhold(scrambled(measures, measures[placement.called].median().to_dict()), SCRAMBLED)


def _call_by_reserve(reference: Reference, away: View, placement: Placement, foreign: Bools, together: bool) -> None:
    reserve = reference.reserve
    usable, evidence = reserve.one_for_each_gene(away.match.wanted), reserve.evidence()
    placement.figures["reserve_coverage"] = coverage = float(evidence[away.match.found].sum())
    if coverage < RESERVE_COVERAGE or len(usable) < 2:
        raise TooFewGenesError(
            f"The new data has {len(usable):,} of the model's {len(evidence):,} training genes. They hold "
            f"{coverage:.0%} of the evidence of its best genes, and a call needs {RESERVE_COVERAGE:.0%}."
        )
    placement.withhold(foreign & (_measured_share(away, np.flatnonzero(evidence)) < RESERVE_COVERAGE), SPARSE)
    if together and len(usable) >= FEWEST_GENES and placement.called.sum() >= FEWEST_IN_COHORT:
        _withhold_strays(reference, away, placement, usable)
    rows = np.flatnonzero(foreign & placement.called)
    together &= len(rows) >= FEWEST_IN_COHORT
    placement.alignment[foreign] = "cohort" if together else "pairs"
    placement.depends_on_others = together
    if len(rows):
        placement.log_odds[rows], shares = reserve.log_odds(away.take(rows).values, usable, together)
        placement.shares = shares if together else None


def place(
    reference: Reference, home: View, away: View, own_genes: Ints, empty: Bools, align: str, same_platform: bool
) -> Placement:
    """Place new samples.

    ``home`` has them after the model's own preprocessing, and ``away`` on their own log scale. ``own_genes`` are those
    of the model's rule, and ``same_platform`` says that the new data lists the same features as the training data.
    """
    placement = Placement.as_it_is(len(empty), len(reference.centres.mean))
    placement.withhold(empty, EMPTY)
    coverage = float(home.match.found[own_genes].mean()) if len(own_genes) else float(home.match.found.any())
    placement.figures["coverage"] = coverage
    together = align in ("auto", "cohort")
    if align == "cohort" and placement.called.sum() < FEWEST_IN_COHORT:
        raise InputError(
            f"align='cohort' needs {FEWEST_IN_COHORT} samples, and there are {placement.called.sum()}. "
            "Give more, or align='sample'."
        )
    if align == "none" and coverage < OWN_COVERAGE:
        raise TooFewGenesError(
            f"The new data has {coverage:.0%} of the model's genes; align='none' needs {OWN_COVERAGE:.0%}."
        )
    foreign = np.full(len(empty), align == "cohort" or coverage < OWN_COVERAGE)
    if align in ("auto", "sample") and home.match.found.any():
        foreign |= _foreign(reference, home, placement, together, same_platform)
    placement.withhold(~foreign & (_measured_share(home, own_genes) < RESERVE_COVERAGE), SPARSE)
    if (foreign & placement.called).any() or coverage < OWN_COVERAGE:
        _call_by_reserve(reference, away, placement, foreign, together)
    return placement
