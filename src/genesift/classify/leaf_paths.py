"""Cross-validate every leaf at every threshold, and keep each leaf's best.

Most leaves have a few genes and a fold has a few samples, so the inner loops run over the thresholds.
"""

import numpy as np
from scipy import sparse

from .._base.jit import jit
from .._base.threads import slices, thread_map
from .._base.types import Array, Bools, Floats, Ints, Matrix
from ..stats.exponential import exp
from ..study import Classes, Study
from ..study.folds import Fold
from .shrinkage import GeneSets, GeneStatistics
from .symptom_graph import FLOOR, Deviance

#: Thresholds are padded to this many, which fills the processor's vectors.
_LANES = 32
#: The log odds against a sample's class count up to this.
_WRONGEST = float(np.log(1 / FLOOR - 1))
#: So many reciprocal probabilities can be multiplied without overflow.
_FACTORS = 48
#: Leaves given to a thread at a time.
_BLOCK = 256


@jit
def _add_losses(odds: Floats, samples: Ints, against: float, share: float, product: Floats, losses: Floats) -> None:
    """Add ``share`` times the samples' sum of -log p, at each threshold; ``against`` is -1 for disease, else 1.

    One logarithm serves a product of many terms.
    """
    for first in range(0, len(samples), _FACTORS):
        for t in range(len(product)):
            product[t] = 1.0
        for at in range(first, min(first + _FACTORS, len(samples))):
            i = np.uint64(samples[at])
            for t in range(len(product)):
                x = odds[i, t] * against
                product[t] *= 1 + exp(x if x < _WRONGEST else _WRONGEST)
        for t in range(len(product)):
            losses[t] += share * np.log(product[t])


@jit
def _leaves(
    values: Floats,
    rows: Array,
    starts: Ints,
    fold_of: Ints,
    statistics: Floats,
    set_starts: Ints,
    genes: Ints,
    s0: Floats,
    thresholds: Floats,
    factors: Floats,
    prior_odds: float,
    controls: Ints,
    cases: Ints,
    shares: Floats,
    best: Ints,
    quality: Floats,
    held_out: Floats,
) -> None:
    """``values``, ``rows`` and ``starts`` are the held-out samples as in a CSC matrix; if dense, just genes x samples.

    ``statistics`` is genes x folds x (mean, SD, and the two classes' differences from the mean).
    """
    n, n_folds, lanes = len(fold_of), s0.shape[1], thresholds.shape[1]
    odds, weights, constants = np.empty((n, lanes)), np.zeros((n_folds, 4, lanes)), np.empty((n_folds, lanes))
    cuts, product, losses = np.empty((2, lanes)), np.empty(lanes), np.empty(lanes)
    for leaf in range(len(best)):
        for t in range(lanes):
            cuts[0, t], cuts[1, t], losses[t] = thresholds[leaf, t] * factors[0], thresholds[leaf, t] * factors[1], 0.0
        for f in range(n_folds):
            for t in range(lanes):
                constants[f, t] = prior_odds
        for i in range(n):
            for t in range(lanes):
                odds[i, t] = 0.0
        for member in range(set_starts[leaf], set_starts[leaf + 1]):
            g, slot = np.uint64(genes[member]), np.uint64((member - set_starts[leaf]) % 4)
            for f in range(n_folds):
                mean, inverse = statistics[g, f, 0], 1 / (statistics[g, f, 1] + s0[leaf, f])
                d0, d1 = statistics[g, f, 2] * inverse, statistics[g, f, 3] * inverse
                size0, size1, sign0, sign1 = abs(d0), abs(d1), 1.0 if d0 > 0 else -1.0, 1.0 if d1 > 0 else -1.0
                for t in range(lanes):
                    c0 = size0 - cuts[0, t] if size0 > cuts[0, t] else 0.0
                    c1 = size1 - cuts[1, t] if size1 > cuts[1, t] else 0.0
                    weight = (sign1 * c1 - sign0 * c0) * inverse
                    weights[f, slot, t] = weight
                    constants[f, t] -= 0.5 * (c1 * c1 - c0 * c0) + weight * mean
            if len(starts):
                for at in range(np.uint64(starts[g]), np.uint64(starts[g + np.uint64(1)])):
                    sample, x = np.uint64(rows[at]), values[at]
                    fold = np.uint64(fold_of[sample])
                    for t in range(lanes):
                        odds[sample, t] += x * weights[fold, slot, t]
            elif slot == 3 or member + 1 == set_starts[leaf + 1]:  # four genes at once save most reads of the odds
                first = member - np.int64(slot)
                a, b = np.uint64(genes[first] * n), np.uint64(genes[min(first + 1, member)] * n)
                c, d = np.uint64(genes[min(first + 2, member)] * n), np.uint64(genes[member] * n)
                for j in range(np.uint64(n)):
                    w, x = values[a + j], values[b + j] if slot > 0 else 0.0
                    y, z = values[c + j] if slot > 1 else 0.0, values[d + j] if slot > 2 else 0.0
                    fold = np.uint64(fold_of[j])
                    for t in range(lanes):
                        pair = w * weights[fold, 0, t] + x * weights[fold, 1, t]
                        odds[j, t] += pair + y * weights[fold, 2, t] + z * weights[fold, 3, t]
        for i in range(n):
            fold = np.uint64(fold_of[i])
            for t in range(lanes):
                odds[i, t] += constants[fold, t]
        _add_losses(odds, controls, 1.0, shares[0], product, losses)
        _add_losses(odds, cases, -1.0, shares[1], product, losses)
        least = np.inf
        for t in range(lanes):
            least = losses[t] if losses[t] < least else least
            best[leaf] = t if losses[t] <= least + 1e-12 else best[leaf]
        quality[leaf] = 1 - losses[best[leaf]]
        for i in range(n):
            held_out[leaf, i] = odds[i, best[leaf]]


def _by_gene(X: Matrix, rows: Ints, means: Floats, fold_of: Ints) -> tuple[tuple[Floats, Array, Ints], Floats]:
    """Some rows as the kernel reads them, and the folds' means on that scale. A gap counts as its fold's mean."""
    if not sparse.issparse(X):
        centred = np.subtract(X[rows].T, means[0, :, None], order="C")
        means = means - means[0]
        if len(gaps := np.flatnonzero(np.isnan(centred))):
            centred.flat[gaps] = means[fold_of[gaps % len(rows)], gaps // len(rows)]
        return (centred.ravel(), np.zeros(0, np.int32), np.zeros(0, np.int64)), means
    part = X[rows].tocsc().astype(np.float64)
    gaps = np.flatnonzero(np.isnan(part.data))
    part.data[gaps] = means[fold_of[part.indices[gaps]], np.searchsorted(part.indptr, gaps, "right") - 1]
    return (part.data, part.indices.astype(np.int32), part.indptr.astype(np.int64)), means


def cross_validate_leaves(
    study: Study[Classes],
    folds: list[Fold],
    sets: GeneSets,
    statistics: GeneStatistics,
    s0: Floats,
    thresholds: Floats,
    factors: Floats,
    prior_odds: float,
    deviance: Deviance,
) -> tuple[Ints, Floats, Floats]:
    """Each leaf's best threshold by position, the largest of equals; its quality; and its held-out log odds.

    ``statistics`` are those of all samples and then of each fold's training samples; ``s0`` is folds x leaves.
    """
    tests = [test for _, test in folds]
    fold_of = np.repeat(np.arange(len(tests)), [len(test) for test in tests])
    values, means = _by_gene(study.X, np.concatenate(tests), statistics.mean[1:], fold_of)
    sd = np.where(np.isnan(statistics.sd[1:]), np.inf, statistics.sd[1:])
    by_gene = np.array([means, sd, *statistics.difference[1:].swapaxes(0, 1)]).T.copy()
    padded, s0 = np.pad(thresholds, [(0, 0), (0, _LANES - thresholds.shape[1])], "edge"), s0.T.copy()
    sides: list[Bools] = [~deviance.disease, deviance.disease]
    controls, cases = map(np.flatnonzero, sides)
    shares = np.array([deviance.weights[side].max(initial=0) for side in sides])
    best, quality, held_out = np.zeros(len(sets), np.int64), np.empty(len(sets)), np.empty((len(sets), len(fold_of)))

    def some(part: slice) -> None:
        own = sets.starts[part.start : part.stop + 1], sets.genes, s0[part], padded[part]
        results = best[part], quality[part], held_out[part]
        _leaves(*values, fold_of, by_gene, *own, factors, prior_odds, controls, cases, shares, *results)

    thread_map(some, slices(len(sets), _BLOCK))
    return np.minimum(best, thresholds.shape[1] - 1), quality, held_out
