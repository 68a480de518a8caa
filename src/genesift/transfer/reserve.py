"""The rules for another platform, rebuilt from the training summaries on the genes that the platform has.

Each class is set against the others. A lone sample is called by pairs of genes, which need no common scale. A cohort
is ordered by its raised genes less its lowered ones, and cut where the pairs and the shape of those scores agree.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from .._base.threads import slices
from .._base.types import Bools, Floats, Ints
from ..stats.moments import class_moments
from ..study.folds import subsample
from ..study.matrix import take_columns, take_rows, to_dense
from .centres import Centres, Folded
from .likeness import spread_evenly

#: The raised genes, and as many lowered ones, that make up the pairs and the score.
_N_PAIRED, _N_SCORED = 100, 50
_MOST_SAMPLES, _N_TYPICAL = 300, 1000
#: The cohorts that are weighed: each share of the class, with each distance between the classes in SDs.
_SHARES = np.array([1e-4, *np.linspace(0.025, 0.975, 20), 1 - 1e-4])[:, None]
_DISTANCES = np.array([1.0, 1.5, 2.0, 3.0, 4.0, 6.0])
#: Scores are not quite normal, so the shape of a large cohort counts as that of this many samples.
_SHAPE_SAMPLES = 30
#: Scores whose SD is below this share of the gap between the training classes are of one class, and have no cut.
_LEAST_SD = 1 / 9
#: The log odds of a class between the two classes' mean votes, where the genes separate them well.
_VOTE_SLOPE = 5.0
#: Reads samples x the given training genes.
Reader = Callable[[Ints], Floats]


def _best(strength: Floats, n: int) -> Ints:
    some = np.argpartition(-strength, n - 1)[:n]
    return some[np.argsort(-strength[some], kind="stable")]


@dataclass(frozen=True)
class _Contrast:
    """One class against the mean of the others, on the genes that are most raised and most lowered in it."""

    #: Raised and lowered x genes, the strongest first; and for these, the strength, the SD and each side's mean.
    genes: Ints
    strength: Floats
    sd: Floats
    own: Floats
    rest: Floats

    @classmethod
    def of(cls, centres: Centres, k: int, typical_sd: float, usable: Ints) -> "_Contrast":
        own, others = centres.mean[k], np.delete(centres.mean, k, axis=0)
        rest = others.mean(axis=0)
        sd = centres.sd if len(others) == 1 else np.sqrt(centres.sd**2 + others.var(axis=0) / 2)
        strength = (own - rest) / (sd + typical_sd / 2)
        n = min(_N_PAIRED, len(usable) // 2)
        genes = usable[np.array([_best(strength[usable], n), _best(-strength[usable], n)])]
        return cls(genes, np.abs(strength[genes]), np.maximum(sd[genes], 1e-3 * typical_sd), own[genes], rest[genes])

    def scores(self, values: Floats) -> Floats:
        """The weighted mean of the raised genes less that of the lowered, for samples x 2 x genes."""
        values, weights = values[:, :, :_N_SCORED], self.strength[:, :_N_SCORED] + 1e-9
        seen = np.isfinite(values)
        mean = np.where(seen, values, 0).sum(axis=0) / np.maximum(seen.sum(axis=0), 1)
        sides = (np.where(seen, values - mean, 0) * weights).sum(axis=2) / weights.sum(axis=1)
        return sides[:, 0] - sides[:, 1]

    def votes(self, values: Floats) -> tuple[Floats, float]:
        """Each sample's vote, which is -1/2 for the rest and 1/2 for the class; and the platform's likely bias in it.

        Every raised gene is compared with every lowered one. A pair counts by how often it flips between the classes.
        """
        spread = np.hypot(self.sd[0][:, None], self.sd[1], dtype=np.float64)
        own, rest = (ndtr((mean[0][:, None] - mean[1]) / spread) for mean in (self.own, self.rest))
        gap, middle = np.maximum(own - rest, 0), (own + rest) / 2
        weights = gap**2
        votes, total = np.empty(len(values)), np.zeros_like(gap)
        for part in slices(len(values), 25):
            above = (np.sign(values[part, 0, :, None] - values[part, 1, None, :]) + 1) / 2
            seen = np.isfinite(above)
            lean = np.where(seen, above - middle, 0)
            votes[part] = np.tensordot(lean, weights) / (np.tensordot(seen, weights * gap) + 1e-300)
            total += lean.sum(axis=0)
        # A platform shifts each gene by its own amount, so the genes are the independent units of the mean vote.
        pull = total / len(values) * weights
        pull -= weights * pull.sum() / (weights.sum() + 1e-300)
        bias = np.sqrt((pull.sum(axis=0) ** 2).sum() + (pull.sum(axis=1) ** 2).sum()) / ((weights * gap).sum() + 1e-300)
        return votes, float(bias)


def _standardised(scores: Floats) -> Floats:
    return (scores - scores.mean()) / (scores.std() + 1e-12)


def _cut(scores: Floats, votes: Floats, bias: float, ratio: float) -> tuple[float, float, float]:
    """Posterior means for standardised scores: the point midway between the classes, the class's share, the distance.

    The scores are a mixture of two normals whose SDs have the ``ratio`` seen in training. The mean vote says where the
    midpoint is, with a heavy-tailed error. All shares are equally likely beforehand.
    """
    own_sd, rest_sd = 2 * ratio / (1 + ratio), 2 / (1 + ratio)
    unit = 1 / np.sqrt(_SHARES * own_sd**2 + (1 - _SHARES) * (rest_sd**2 + _SHARES * _DISTANCES**2))
    rest_mean, own_mean = -_SHARES * _DISTANCES * unit, (1 - _SHARES) * _DISTANCES * unit
    z = (scores if len(scores) <= 1000 else np.quantile(scores, np.linspace(0.001, 0.999, 1000)))[:, None, None]
    as_rest = np.log((1 - _SHARES) / rest_sd / unit) - ((z - rest_mean) / rest_sd / unit) ** 2 / 2
    as_own = np.log(_SHARES / own_sd / unit) - ((z - own_mean) / own_sd / unit) ** 2 / 2
    shape = np.logaddexp(as_rest, as_own).mean(axis=0) * min(len(z), _SHAPE_SAMPLES)
    middle = (rest_mean + own_mean) / 2
    surprise = (middle * votes.std() + votes.mean()) / (bias + 1e-3)
    log_posterior = shape - np.log1p(surprise**2)
    posterior = np.exp(log_posterior - log_posterior.max())
    posterior /= posterior.sum()
    return float((posterior * middle).sum()), float((posterior * _SHARES).sum()), float((posterior * _DISTANCES).sum())


@dataclass(frozen=True)
class Reserve:
    """The centres of all genes on a log scale, and how the score of each class did on held-out training samples."""

    centres: Centres
    typical_sd: float
    #: The distance between the class and the rest, in SDs; and the class's SD over the rest's.
    distances: Floats
    ratios: Floats

    @classmethod
    def of(cls, folded: Folded) -> "Reserve":
        study, typical, n_classes = folded.study, folded.whole.typical_sd, folded.n_strata
        distances, ratios = np.zeros(n_classes), np.ones(n_classes)
        usable = np.flatnonzero(folded.whole.sd > 0)
        if len(usable) < 2:
            return cls(folded.whole, typical, distances, ratios)
        rows = subsample(study.outcome.strata, _MOST_SAMPLES)
        contrasts = [
            (k, own, _Contrast.of(centres, k, typical, usable))
            for centres, own in folded.held_out(rows)
            for k in _contrasted(n_classes)
        ]
        genes = np.unique([contrast.genes for *_, contrast in contrasts])
        values = to_dense(take_rows(take_columns(study.X, genes), rows))
        scores = np.zeros((n_classes, len(rows)))
        for k, own, contrast in contrasts:
            middle = (contrast.own + contrast.rest) / 2
            held_out = np.nan_to_num(values[own][:, np.searchsorted(genes, contrast.genes)] - middle)
            found = contrast.scores(np.concatenate([held_out, np.zeros_like(held_out[:1])]))
            scores[k, own] = found[:-1] - found[-1]  # from the midpoint, so that the folds can be pooled
        for k in _contrasted(n_classes):
            inside = study.outcome.strata[rows] == k
            if 2 <= inside.sum() <= len(rows) - 2:
                own_sd, rest_sd = scores[k, inside].std(ddof=1) + 1e-9, scores[k, ~inside].std(ddof=1) + 1e-9
                distances[k] = max(2 * (scores[k, inside].mean() - scores[k, ~inside].mean()) / (own_sd + rest_sd), 0)
                fewest = min(inside.sum(), (~inside).sum())
                ratios[k] = np.clip((own_sd / rest_sd) ** (fewest / (fewest + 5)), 0.5, 2)
        return cls(folded.whole, typical, distances, ratios)

    def evidence(self) -> Floats:
        """Each gene's share of the evidence for the classes that the best 100 hold; 0 for all others."""
        squares = self.centres.mean.var(axis=0) / (self.centres.sd + self.typical_sd / 2) ** 2 * (self.centres.sd > 0)
        squares[np.argsort(-squares)[_N_PAIRED:]] = 0
        return squares / (squares.sum() + 1e-300)

    def _unit(self, read: Reader, usable: Ints) -> float:
        """How much more the typical gene varies in a cohort than it did in training."""
        genes = spread_evenly(usable, _N_TYPICAL)
        sd = np.sqrt(np.nan_to_num(class_moments(read(genes)).variance[0]))
        return float(np.median(sd / self.centres.sd[genes]))

    def log_odds(self, read: Reader, usable: Ints, as_cohort: bool) -> tuple[Floats, Floats]:
        """Samples x classes: log probabilities up to a constant. Also the classes' shares in a cohort."""
        n_classes = len(self.distances)
        contrasts = {k: _Contrast.of(self.centres, k, self.typical_sd, usable) for k in _contrasted(n_classes)}
        genes = np.unique([contrast.genes for contrast in contrasts.values()])
        known, unit = read(genes), self._unit(read, usable) if as_cohort else 1.0
        odds, shares = np.zeros((len(known), n_classes)), np.ones(n_classes)
        for k, contrast in contrasts.items():
            values = known[:, np.searchsorted(genes, contrast.genes)]
            votes, bias = contrast.votes(values)
            trust = self.distances[k] + 1e-3  # without signal in training the odds are even, but keep their order
            scores, gap = contrast.scores(values), np.ptp(contrast.scores(np.array([contrast.own, contrast.rest])))
            if as_cohort and scores.std() > _LEAST_SD * gap * unit:
                scores = _standardised(_standardised(scores) + _standardised(votes))
                middle, shares[k], distance = _cut(scores, votes, bias, self.ratios[k])
                within_sd = 1 / np.sqrt(1 + shares[k] * (1 - shares[k]) * distance**2)
                odds[:, k] = (scores - middle) / within_sd * min(distance, trust) / 2
            else:
                odds[:, k], shares[k] = votes * min(_VOTE_SLOPE, 2 * trust), np.clip(np.mean(votes > 0), 1e-4, 1 - 1e-4)
        if n_classes == 2:
            shares[0] = 1 - shares[1]
        return odds, shares / shares.sum()

    def one_for_each_gene(self, numbers: Ints) -> Ints:
        """Of the usable training columns that share a number, the one with the highest mean."""
        usable: Bools = (numbers >= 0) & (self.centres.sd > 0)
        columns = np.flatnonzero(usable)
        columns = columns[np.argsort(-self.centres.mean[:, columns].sum(axis=0), kind="stable")]
        return np.sort(columns[np.unique(numbers[columns], return_index=True)[1]])


def _contrasted(n_classes: int) -> range:
    """The classes that are set against the rest: of two, just the second."""
    return range(1 if n_classes == 2 else 0, n_classes)
