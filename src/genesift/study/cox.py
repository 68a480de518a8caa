"""Cox's proportional hazards model with Efron's rule for ties: for a few terms, and for every gene in turn."""

from dataclasses import dataclass

import numpy as np

from .._base.jit import jit
from .._base.types import Bools, Floats, Ints, Matrix
from .matrix import in_memory, map_gene_blocks

_MOST_STEPS = 25


@jit
def _walk(x: Floats, risks: Floats, events: Bools, starts: Ints, out: Floats) -> None:
    """Add each column's score and information to ``out``, in one pass from the longest time to the shortest.

    ``starts`` bounds the runs of equal times. A risk of 0 leaves the sample out for that column.
    """
    width = x.shape[1]
    sums = np.zeros((7, width))
    r0, r1, r2, d0, d1, d2, deaths = sums[0], sums[1], sums[2], sums[3], sums[4], sums[5], sums[6]
    score, information = out[0], out[1]
    for run in range(len(starts) - 1):
        n_events = 0
        for i in range(starts[run], starts[run + 1]):
            values, own = x[i], risks[i]
            for g in range(width):
                r0[g] += own[g]
                r1[g] += own[g] * values[g]
                r2[g] += own[g] * values[g] * values[g]
            n_events += events[i]
            for g in range(width if events[i] else 0):
                d0[g] += own[g]
                d1[g] += own[g] * values[g]
                d2[g] += own[g] * values[g] * values[g]
                deaths[g] += own[g] > 0
                score[g] += values[g] if own[g] > 0 else 0.0
        for k in range(n_events):
            for g in range(width):
                share = k / max(deaths[g], 1.0)
                inverse = 1 / (r0[g] - share * d0[g]) if k < deaths[g] else 0.0
                mean = (r1[g] - share * d1[g]) * inverse
                score[g] -= mean
                information[g] += (r2[g] - share * d2[g]) * inverse - mean * mean
        for g in range(width if n_events else 0):
            d0[g] = d1[g] = d2[g] = deaths[g] = 0.0


@jit
def _derivatives(x: Floats, risks: Floats, events: Bools, starts: Ints, expected: Floats, curved: Floats) -> None:
    """Fill in each sample's expected number of events, and the information matrix of the log risks times ``x``."""
    n_runs, width = len(starts) - 1, x.shape[1]
    r0, r1 = 0.0, np.zeros(width)
    hazards, means = np.zeros((2, n_runs)), np.zeros((2, n_runs, width))  # for survivors, and for those who die
    for run in range(n_runs):
        d0, d1, deaths = 0.0, np.zeros(width), 0
        for i in range(starts[run], starts[run + 1]):
            r0, deaths, d0 = r0 + risks[i], deaths + events[i], d0 + risks[i] * events[i]
            for j in range(width):
                r1[j] += risks[i] * x[i, j]
                d1[j] += risks[i] * x[i, j] * events[i]
        for k in range(deaths):
            total = r0 - k / deaths * d0
            for dies, share in enumerate((1.0, 1 - k / deaths)):
                hazards[dies, run] += share / total
                for j in range(width):
                    means[dies, run, j] += share * (r1[j] - k / deaths * d1[j]) / total**2
    earlier, earlier_means = 0.0, np.zeros(width)
    for run in range(n_runs - 1, -1, -1):
        for i in range(starts[run], starts[run + 1]):
            dies = int(events[i])
            expected[i] = risks[i] * (earlier + hazards[dies, run])
            for j in range(width):
                curved[i, j] = expected[i] * x[i, j] - risks[i] * (earlier_means[j] + means[dies, run, j])
        earlier += hazards[0, run]
        for j in range(width):
            earlier_means[j] += means[0, run, j]


@dataclass(frozen=True)
class CoxFit:
    """A model of a few terms. Arrays over the samples are in the order of ``RiskSets.order``."""

    coefficients: Floats
    covariance: Floats
    log_risks: Floats
    residuals: Floats
    #: Terms x samples: what turns a gene's values into its regression on the terms, in the metric of the information.
    solver: Floats


@dataclass(frozen=True)
class RiskSets:
    """The samples from the longest time to the shortest."""

    order: Ints
    events: Bools
    starts: Ints

    @classmethod
    def of(cls, times: Floats, events: Bools) -> "RiskSets":
        order = np.argsort(-times, kind="stable")
        return cls(order, events[order], np.flatnonzero(np.diff(times[order], prepend=np.inf, append=-np.inf)))

    def fit(self, terms: Floats) -> CoxFit:
        """By Newton's method, in steps that change no log risk by more than 2. The terms must be independent."""
        x, coefficients = np.ascontiguousarray((terms - terms.mean(axis=0))[self.order]), np.zeros(terms.shape[1])
        expected, curved = np.empty(len(x)), np.empty_like(x)
        for _ in range(_MOST_STEPS):
            log_risks = x @ coefficients
            _derivatives(x, np.exp(log_risks), self.events, self.starts, expected, curved)
            covariance = np.linalg.pinv(x.T @ curved, hermitian=True)
            step = covariance @ (x.T @ (self.events - expected))
            if (change := np.abs(x @ step).max()) < 1e-10:
                break
            coefficients = coefficients + step * min(1, 2 / change)
        return CoxFit(coefficients, covariance, log_risks, self.events - expected, covariance @ curved.T)

    def _score(self, x: Floats, risks: Floats) -> Floats:
        out = np.zeros((2, x.shape[1]))
        _walk(np.ascontiguousarray(x), np.ascontiguousarray(risks), self.events, self.starts, out)
        return out

    def test_genes(self, X: Matrix, terms: Floats) -> Floats:
        """For each gene beside the terms: the signed root of the score test, the log hazard ratio and its error.

        The ratio is sought along the gene's part that the terms do not explain; without terms, that is exact.
        """
        null, centred = self.fit(terms), (terms - terms.mean(axis=0))[self.order]

        def block(values: Floats, start: int, stop: int, _: slice) -> Floats:
            x = values[self.order, start:stop]
            seen, mean = ~np.isnan(x), x.mean(axis=0)
            if not seen.all():
                mean = np.nansum(x, axis=0) / np.maximum(seen.sum(axis=0), 1)
                x = np.where(seen, x, mean)
            x -= mean
            if terms.size:
                x -= centred @ (null.solver @ x)
            risks = seen * np.exp(null.log_risks)[:, None]
            score, information = self._score(x, risks)
            varies = information > 1e-20 * len(x) * (mean * mean + 1e-280)
            information[~varies] = np.inf
            statistic, ratio, reach = score / np.sqrt(information), np.zeros(len(score)), np.abs(x).max(axis=0)
            active, step = np.flatnonzero(varies), (score / information)[varies]
            for _step in range(_MOST_STEPS):
                ratio[active] += np.clip(step, -3 / reach[active], 3 / reach[active])
                if not len(active := active[np.abs(step) * reach[active] > 0.02]):  # the next would be its square
                    break
                own = x[:, active]
                score, information[active] = self._score(own, np.exp(own * ratio[active]) * risks[:, active])
                step = score / np.maximum(information[active], 1e-300)
            return np.array([statistic, ratio, 1 / np.sqrt(information)])

        return np.hstack(map_gene_blocks(block, in_memory(X), max((1 << 15) // X.shape[0], 64)))
