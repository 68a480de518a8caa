"""Cross-validate every leaf at every threshold, and keep each leaf's best.

Most leaves have a few genes and a fold has a few samples, so the inner loops run over the thresholds. Most also have
no signal, which a bound shows without a look at each sample.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from .._base.jit import jit
from .._base.threads import slices, thread_map
from .._base.types import Array, Bools, Floats, Ints, Matrix
from ..stats.exponential import exp
from ..study import Classes, Study
from ..study.folds import Fold
from ..study.matrix import to_dense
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


class Paths(NamedTuple):
    """The classifiers of some leaves, in every fold and at every threshold."""

    #: Genes x folds x (mean, SD, and the two classes' differences from the mean).
    statistics: Floats
    #: Leaf ``i`` has the genes ``genes[starts[i]:starts[i + 1]]``.
    starts: Ints
    genes: Ints
    #: Leaves x folds; leaves x lanes; and each class's standard error.
    s0: Floats
    thresholds: Floats
    factors: Floats


class HeldOut(NamedTuple):
    """The held-out samples of all folds."""

    #: The three arrays of a CSC matrix; or, if the others are empty, ``values`` is dense, genes x samples.
    values: Floats
    rows: Array
    starts: Ints
    fold_of: Ints
    #: The positions of each class's samples, and the weight of one of each in the quality.
    controls: Ints
    cases: Ints
    shares: Floats


@jit
def _shrunk(difference: float, cut: float) -> float:
    below = difference if difference < cut else cut
    return difference - (below if below > -cut else -cut)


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
def _tangents(paths: Paths, pulls: Floats, fold_pulls: Floats, reach: Floats, out: Floats) -> None:
    """For each leaf: the loss's lowest change along its tangent, over thresholds; and a bound on any log odds."""
    statistics, set_starts, genes, s0, thresholds, factors = paths
    n_folds, lanes = s0.shape[1], thresholds.shape[1]
    change, extent = np.empty(lanes), np.empty(n_folds)
    for leaf in range(len(out)):
        for t in range(lanes):
            change[t] = 0.0
        for f in range(n_folds):
            extent[f] = 0.0
        for member in range(set_starts[leaf], set_starts[leaf + 1]):
            g = np.uint64(genes[member])
            for f in range(n_folds):
                inverse = 1 / (statistics[g, f, 1] + s0[leaf, f])
                d0, d1 = statistics[g, f, 2] * inverse, statistics[g, f, 3] * inverse
                pull, half, factor0, factor1 = pulls[g, f] * inverse, fold_pulls[f] / 2, factors[0], factors[1]
                extent[f] += (abs(d0) + abs(d1)) * inverse * reach[g] + (d0 * d0 + d1 * d1) / 2
                for t in range(lanes):
                    c0, c1 = _shrunk(d0, thresholds[leaf, t] * factor0), _shrunk(d1, thresholds[leaf, t] * factor1)
                    change[t] += (c1 - c0) * (pull - (c1 + c0) * half)
        out[leaf, 0] = out[leaf, 1] = 0.0
        for t in range(lanes):
            out[leaf, 0] = min(out[leaf, 0], change[t])
        for f in range(n_folds):
            out[leaf, 1] = max(out[leaf, 1], extent[f])


@jit
def _leaves(
    paths: Paths, samples: HeldOut, prior_odds: float, wanted: Array, best: Ints, quality: Floats, held_out: Floats
) -> None:
    """Fill in the ``wanted`` leaves' best thresholds, with their qualities and log odds."""
    statistics, set_starts, genes, s0, thresholds, factors = paths
    values, rows, starts, fold_of, controls, cases, shares = samples
    n, n_folds, lanes = len(fold_of), s0.shape[1], thresholds.shape[1]
    odds, weights, constants = np.empty((n, lanes)), np.zeros((n_folds, 4, lanes)), np.empty((n_folds, lanes))
    cuts, product, losses = np.empty((2, lanes)), np.empty(lanes), np.empty(lanes)
    for leaf in wanted:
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
                for t in range(lanes):
                    c0, c1 = _shrunk(d0, cuts[0, t]), _shrunk(d1, cuts[1, t])
                    weight = (c1 - c0) * inverse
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
                a, b = np.uint64(genes[first] * n), np.uint64(genes[first + (slot > 0)] * n)
                c, d = np.uint64(genes[first + 2 * (slot > 1)] * n), np.uint64(genes[member] * n)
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


def _by_gene(X: Matrix, rows: Ints, means: Floats, fold_of: Ints) -> tuple[Matrix, Floats]:
    """Genes x some rows, dense or CSR, and the folds' means on that scale. A gap counts as its fold's mean."""
    if not sparse.issparse(X):
        centred = np.subtract(X[rows].T, means[0, :, None], order="C")
        means = means - means[0]
        if len(gaps := np.flatnonzero(np.isnan(centred))):
            centred.flat[gaps] = means[fold_of[gaps % len(rows)], gaps // len(rows)]
        return centred, means
    part = sparse.csr_array(X[rows].T, dtype=np.float64)
    gaps = np.flatnonzero(np.isnan(part.data))
    part.data[gaps] = means[fold_of[part.indices[gaps]], np.searchsorted(part.indptr, gaps, "right") - 1]
    return part, means


def _arrays(values: Matrix) -> tuple[Floats, Array, Ints]:
    if sparse.issparse(values):
        return values.data, values.indices.astype(np.int32, copy=False), values.indptr.astype(np.int64)
    return values.ravel(), np.zeros(0, np.int32), np.zeros(0, np.int64)


def _pulls(values: Matrix, means: Floats, fold_of: Ints, slopes: Floats) -> tuple[Floats, Floats, Floats]:
    """Genes x folds: the slopes' products with the centred values. Their sums by fold. Each gene's farthest value."""
    by_fold = slopes[:, None] * (fold_of[:, None] == np.arange(len(means)))
    sums, largest = by_fold.sum(axis=0), to_dense(abs(values).max(axis=1))
    return np.ascontiguousarray(values @ by_fold - means.T * sums), sums, largest + np.abs(means).max(axis=0)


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
    needed: Floats,
) -> tuple[Ints, Floats, Floats]:
    """Each leaf's best threshold by position, the largest of equals; its quality; and its held-out log odds.

    ``statistics`` are those of all samples and then of each fold's training samples; ``s0`` is folds x leaves.
    A leaf that cannot exceed its ``needed`` quality may be left with no gene, and a quality of minus infinity.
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
    samples = HeldOut(*_arrays(values), fold_of, controls, cases, shares)
    best, quality = np.full(len(sets), _LANES), np.full(len(sets), -np.inf)
    held_out = np.zeros((len(sets), len(fold_of)))

    # The loss is convex in the log odds until they are capped, so it lies above its tangent at the prior odds.
    slopes = deviance.weights * (expit(prior_odds) - deviance.disease)
    at_prior = 1 - deviance.weights @ np.logaddexp(0, np.where(deviance.disease, -prior_odds, prior_odds))
    pulls, fold_pulls, reach = _pulls(values, means, fold_of, slopes)

    def some(part: slice) -> None:
        starts, tangents = sets.starts[part.start : part.stop + 1], np.empty((part.stop - part.start, 2))
        paths = Paths(by_gene, starts, sets.genes, s0[part], padded[part], factors)
        _tangents(paths, pulls, fold_pulls, reach, tangents)
        change, extent = tangents.T
        hopeful = np.flatnonzero((at_prior - change > needed[part] - 1e-9) | (extent + abs(prior_odds) > _WRONGEST))
        _leaves(paths, samples, prior_odds, hopeful, best[part], quality[part], held_out[part])

    thread_map(some, slices(len(sets), _BLOCK))
    return np.minimum(best, thresholds.shape[1] - 1), quality, held_out
