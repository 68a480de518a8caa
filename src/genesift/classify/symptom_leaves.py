"""The leaves of a structured classifier: shrunken centroids on each term's genes, and the test for any signal."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit
from scipy.stats import rankdata

from .._base.threads import slices, thread_map
from .._base.types import Floats, Ints
from ..stats.moments import class_moments
from ..study import Classes, Study
from ..study.folds import Fold
from ..study.matrix import filled, to_dense
from .shrinkage import (
    GeneSets,
    Path,
    Samples,
    contrasts,
    gene_statistics,
    offsets,
    soft_threshold,
    standard_errors,
    threshold_path,
)
from .symptom_graph import FLOOR, Deviance

#: Leaves x held-out samples scored at a time.
_BLOCK = 1 << 14
#: Permutations scored at a time.
_DRAWS = 50


@dataclass(frozen=True)
class Leaves:
    """Each leaf at its best threshold."""

    threshold: Floats
    quality: Floats
    #: Out-of-fold log odds of disease, leaves x held-out samples.
    held_out: Floats
    #: The log odds of a new sample are ``weights @ (x - mean) + intercept``; only surviving genes are stored.
    weights: sparse.csr_array
    intercept: Floats
    mean: Floats
    sd: Floats
    #: Each column's squared two-sample t statistic.
    strength: Floats

    def probabilities(self, leaves: Ints) -> Floats:
        return expit(self.held_out[leaves])


def _losses(odds: Floats, against: Floats, shares: Floats) -> Floats:
    """The weighted sum of -log p over the samples (the last axis). ``against`` is -1 for disease and 1 for controls."""
    loss = odds * against
    np.exp(np.clip(loss, -700, np.log(1 / FLOOR - 1), out=loss), out=loss)
    loss += 1
    return (np.log(loss, out=loss).reshape(-1, len(shares)) @ shares).reshape(odds.shape[:2])


def fit_leaves(study: Study[Classes], folds: list[Fold], members: sparse.csr_array, deviance: Deviance) -> Leaves:
    """Fit and cross-validate a classifier for each row of ``members``. The second class is the disease."""
    sets = GeneSets(members.indptr.astype(np.int64), members.indices.astype(np.int64))
    statistics = gene_statistics(study, [np.arange(len(study)), *(train for train, _ in folds)])
    s0 = thread_map(lambda sd: offsets(sd, sets), list(statistics.sd))
    counts = study.outcome.counts
    factors, prior_odds = standard_errors(counts), np.log(counts[1] / counts[0])
    scale = np.nan_to_num(statistics.sd[0], nan=np.inf)[sets.genes] + sets.spread(s0[0])
    d = contrasts(statistics.difference[0][:, sets.genes], scale, factors)
    thresholds = threshold_path(np.maximum.reduceat(np.abs(d).max(axis=0), sets.starts[:-1]))
    paths = [Path(statistics, at, sets, s0[at], thresholds, factors) for at in range(1, len(s0))]
    samples = thread_map(lambda fold: Samples.of(study.X, fold[1], by_gene=True), folds)
    ends = np.cumsum([part.size for part in samples])
    against, shares = np.split(np.where(deviance.disease, -1.0, 1.0), ends[:-1]), np.split(deviance.weights, ends[:-1])
    best, quality, held_out = np.empty(len(sets), np.int64), np.empty(len(sets)), np.empty((len(sets), ends[-1]))

    def choose(part: slice) -> None:
        odds: list[Floats] = []
        q: Floats = np.ones_like(thresholds[part])
        for path, test, signs, weights in zip(paths, samples, against, shares, strict=True):
            odds.append(path.log_odds(test, part, prior_odds))
            q -= _losses(odds[-1], signs, weights)
        last = q.shape[1] - 1 - (q >= q.max(axis=1, keepdims=True) - 1e-12)[:, ::-1].argmax(axis=1)
        at = np.arange(len(q)), last
        best[part], quality[part], held_out[part] = last, q[at], np.hstack([fold[at] for fold in odds])

    thread_map(choose, slices(len(sets), _BLOCK // ends[-1]))
    chosen = thresholds[np.arange(len(sets)), best]
    c = soft_threshold(d, sets.spread(chosen)) * factors[:, None]
    weights = sparse.csr_array(((c[1] - c[0]) / scale, sets.genes.copy(), sets.starts.copy()), members.shape)
    weights.eliminate_zeros()
    intercept = prior_odds - np.add.reduceat(c[1] ** 2 - c[0] ** 2, sets.starts[:-1]) / 2
    with np.errstate(divide="ignore", invalid="ignore"):
        t = statistics.difference[0, 1] / (statistics.sd[0] * factors[1])
    strength = np.nan_to_num(t.clip(-1000, 1000)) ** 2
    return Leaves(
        chosen, quality.round(12), held_out, weights, intercept, statistics.mean[0], statistics.sd[0], strength
    )


def signal_p_value(study: Study[Classes], shuffles: Ints, members: sparse.csr_array) -> float:
    """A permutation test of the strongest gene and of the strongest leaf, whichever ranks higher among the draws."""
    whole, codes = class_moments(study.X), study.outcome.codes
    sd = np.sqrt(whole.variance[0])
    s0 = offsets(sd, GeneSets.everything(len(sd)))[0]
    sd = np.nan_to_num(sd)
    labels = np.vstack([codes, codes[shuffles]]).T.astype(np.float64)
    n, n_disease = len(codes), labels.sum(axis=0)
    contrast = (labels - n_disease / n) / np.sqrt(np.maximum(n_disease * (1 - n_disease / n), 1e-9))
    values = filled(study.X, whole.mean[0])
    total = sd[:, None] ** 2 * (n - 1)
    sizes = members @ (sd > 0).astype(np.float64)

    def strongest(draws: slice) -> Floats:
        between = to_dense(values.T @ contrast[:, draws]) ** 2
        gene = between / (np.sqrt(np.maximum(total - between, 0) / (n - 2)) + s0) ** 2
        between *= (n - 1) / np.where(total > 0, total, np.inf)
        leaf = (members @ between - sizes[:, None]) / np.sqrt(np.maximum(sizes, 1))[:, None]
        return np.array([gene.max(axis=0), leaf.max(axis=0)], np.float32)

    ranks = rankdata(-np.hstack(thread_map(strongest, slices(len(n_disease), _DRAWS))), "max", axis=1).min(axis=0)
    return float((ranks <= ranks[0]).mean())
