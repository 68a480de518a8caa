"""ReliefF: a gene scores for differing from each sample's nearest misses and agreeing with its nearest hits."""

import numpy as np
from scipy import sparse

from .._base.jit import jit
from .._base.types import Floats, Ints
from ..study.matrix import map_gene_blocks
from .problem import Problem, Ranking

#: Genes scaled at a time; a tile of all samples stays in the processor's cache.
_TILE = 256


@jit
def _fill_tile(X: Floats, start: int, mean: Floats, tile: Floats) -> None:
    """Centre genes and divide them by their range. Missing values and the tile's spare columns become 0."""
    width = len(mean)
    low, high = np.zeros(_TILE), np.zeros(_TILE)
    for i in range(len(X)):
        row, out = X[i, start : start + width], tile[i]
        for g in range(width):
            x = row[g] - mean[g] if row[g] == row[g] else 0.0
            out[g] = x
            low[g] = x if x < low[g] else low[g]
            high[g] = x if x > high[g] else high[g]
    for g in range(_TILE):
        high[g] = 1.0 / (high[g] - low[g]) if high[g] > low[g] else 0.0
    for i in range(len(X)):
        out = tile[i]
        for g in range(_TILE):
            out[g] *= high[g]


@jit
def _distances(X: Floats, start: int, mean: Floats, tile: Floats, out: Floats) -> None:
    """Add Manhattan distances to the upper triangle, four samples against two so that loads are shared."""
    for first in range(0, len(mean), _TILE):
        _fill_tile(X, start + first, mean[first : first + _TILE], tile)
        for i in range(0, len(tile), 4):
            for j in range(i, len(tile), 2):
                a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = 0.0
                for g in range(_TILE):
                    x0, x1, x2, x3 = tile[i, g], tile[i + 1, g], tile[i + 2, g], tile[i + 3, g]
                    a, b = tile[j, g], tile[j + 1, g]
                    a0, a1, a2, a3 = a0 + abs(x0 - a), a1 + abs(x1 - a), a2 + abs(x2 - a), a3 + abs(x3 - a)
                    b0, b1, b2, b3 = b0 + abs(x0 - b), b1 + abs(x1 - b), b2 + abs(x2 - b), b3 + abs(x3 - b)
                for row, (left, right) in enumerate(((a0, b0), (a1, b1), (a2, b2), (a3, b3))):
                    out[i + row, j] += left
                    out[i + row, j + 1] += right


@jit
def _weighted_differences(X: Floats, start: int, mean: Floats, tile: Floats, pairs: Ints, weights: Floats) -> Floats:
    scores = np.zeros(len(mean) + _TILE)
    for first in range(0, len(mean), _TILE):
        _fill_tile(X, start + first, mean[first : first + _TILE], tile)
        total = scores[first : first + _TILE]
        for p in range(len(pairs)):
            a, b, weight = tile[pairs[p, 0]], tile[pairs[p, 1]], weights[p]
            for g in range(_TILE):
                total[g] += weight * abs(a[g] - b[g])
    return scores[: len(mean)]


def _aligned(n_rows: int) -> Floats:
    """A tile of zeros that starts on a cache line; vector loads that straddle two take twice as long."""
    memory = np.zeros(n_rows * _TILE + 8)
    first = -memory.ctypes.data % 64 // 8
    return memory[first : first + n_rows * _TILE].reshape(n_rows, _TILE)


def _pair_weights(problem: Problem, distances: Floats, priors: Floats) -> Floats:
    """Each pair's weight in the score: negative for hits, and by class prior for misses."""
    options, codes, n = problem.options, problem.codes, len(problem.codes)
    anchors = np.arange(n)
    if options.n_anchors is not None and options.n_anchors < n:
        anchors = np.random.default_rng(options.random_state).choice(n, options.n_anchors, replace=False)
    np.fill_diagonal(distances, np.inf)
    weights = np.zeros((n, n))
    for k in range(problem.n_classes):
        members, hit = np.flatnonzero(codes == k), codes[anchors] == k
        nearest = distances[np.ix_(anchors, members)].argsort(axis=1, kind="stable")[:, : options.n_neighbors]
        found = np.maximum(np.minimum(options.n_neighbors, len(members) - hit), 1)
        share = np.where(hit, -1.0, priors[k] / (1 - priors[codes[anchors]]))
        weights[anchors[:, None], members[nearest]] = (share / found / len(anchors))[:, None]
    return np.triu(weights + weights.T, 1)


def relieff(whole: Problem) -> Ranking:
    """One pass for the distances between samples, and one over the weighted pairs of neighbours."""
    problem = whole.small
    mean, n = problem.total.mean[0], len(problem.codes)
    X = problem.X.tocsc() if sparse.issparse(problem.X) else problem.X
    padded, width = -(-n // 4) * 4, -(-len(mean) // (16 * _TILE)) * _TILE

    def measure(values: Floats, start: int, _: int, genes: slice) -> Floats:
        out = np.zeros((padded, padded))
        _distances(values, start, mean[genes], _aligned(padded), out)
        return out

    def measure_all() -> Floats:
        return np.triu(sum(map_gene_blocks(measure, X, width), np.zeros((padded, padded)))[:n, :n], 1)

    upper = problem.once("distances", measure_all)
    # Rounded, so that equally distant neighbours go by position and not by the order of summation.
    weights = _pair_weights(problem, (upper + upper.T).round(7), np.bincount(whole.codes) / len(whole.codes))
    pairs, pair_weights = np.ascontiguousarray(np.argwhere(weights)), weights[weights != 0]

    def score(values: Floats, start: int, _: int, genes: slice) -> Floats:
        return _weighted_differences(values, start, mean[genes], _aligned(n), pairs, pair_weights)

    scores = np.concatenate(map_gene_blocks(score, X, width)).round(14)
    return whole.ranking(np.where(whole.constant, np.nan, scores))
