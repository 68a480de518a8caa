"""k-means in three steps: greedy k-means++ starts, Lloyd's passes to compare them, Hartigan's moves to finish.

The first two steps only choose where the last begins, so they use matrix products in single precision.
"""

from collections.abc import Sequence

import numpy as np

from .._base.errors import InputError, check_count
from .._base.jit import jit
from .._base.threads import n_threads, serial_blas, slices, thread_map
from .._base.types import Array, Floats, Ints

#: Passes stop when one removes less than this share of the sum of squares: for each start, and for the best.
ROUGH, FINE = 1e-3, 1e-5
MAX_PASSES = 300
#: Objects x conditions x clusters from which the starts are worth spreading over threads.
THREADED_WORK = 200_000


@jit
def _squared(a: Floats, i: int, b: Floats, j: int) -> float:
    total = 0.0
    for e in range(a.shape[1]):
        step = a[i, e] - b[j, e]
        total += step * step
    return total


@jit
def _distances(columns: Array, points: Floats, factors: Array, out: Array) -> None:
    """Squared distances, points x objects. ``columns`` is the data transposed, then ones, then squared lengths."""
    p = points.shape[1]
    for c in range(len(points)):
        length = 0.0
        for e in range(p):
            factors[c, e] = -2 * points[c, e]
            length += points[c, e] * points[c, e]
        factors[c, p], factors[c, p + 1] = length, 1
    np.dot(factors, columns, out)


@jit
def _seed(X: Floats, columns: Array, all_draws: Floats, starts: Floats) -> None:
    """Each centre is the best of a few objects drawn in proportion to their squared distance from those before."""
    (n, p), n_trials = X.shape, all_draws.shape[2]
    trials, factors = np.empty((n_trials, p)), np.empty((n_trials, p + 2), np.float32)
    found, nearest = np.empty((n_trials, n), np.float32), np.empty(n, np.float32)
    for run in range(len(starts)):
        draws, centres = all_draws[run], starts[run]
        for i in range(n):
            nearest[i] = np.inf
        total = 0.0
        for c in range(len(centres)):
            pick, passed = (0, nearest[0]) if c else (int(draws[0, 0] * n), np.float32(np.inf))
            reached = np.float64(passed)
            for t in range(n_trials):  # the draws of a row rise, so one sweep serves them all
                while reached <= draws[c, t] * total and pick < n - 1:
                    pick += 1
                    reached += nearest[pick]
                for e in range(p):
                    trials[t, e] = X[pick, e]
            _distances(columns, trials, factors, found)
            best, total = 0, np.inf
            for t in range(n_trials):
                row, cost = found[t], 0.0
                for i in range(n):
                    d = abs(row[i])
                    row[i] = d if d < nearest[i] else nearest[i]
                    cost += row[i]
                if cost < total:
                    best, total = t, cost
            for i in range(n):
                nearest[i] = found[best, i]
            for e in range(p):
                centres[c, e] = trials[best, e]


@jit
def _lloyd(X: Floats, columns: Array, starts: Floats, costs: Floats) -> None:
    """Move each start's centres to the means of their nearest objects until that gains little."""
    (n, p), k = X.shape, starts.shape[1]
    factors, found = np.empty((k, p + 2), np.float32), np.empty((k, n), np.float32)
    labels, nearest, sums = np.empty(n, np.int32), np.empty(n, np.int32), np.empty((k, p + 1))
    for run in range(len(starts)):
        centres = starts[run]
        for c in range(k):
            for e in range(p + 1):
                sums[c, e] = 0.0
        before = total = np.inf
        for done in range(MAX_PASSES):
            _distances(columns, centres, factors, found)
            least = found[0]
            for i in range(n):
                nearest[i] = 0
            for c in range(1, k):
                row, code = found[c], np.int32(c)
                for i in range(n):
                    d, best, own = row[i], least[i], nearest[i]
                    nearest[i] = code if d < best else own
                    least[i] = d if d < best else best
            total = 0.0
            for i in range(n):
                total += least[i]
            for i in range(n):
                if done == 0 or labels[i] != nearest[i]:
                    new = np.uint32(nearest[i])
                    sums[new, p] += 1
                    for e in range(p):
                        sums[new, e] += X[i, e]
                    if done:
                        old = np.uint32(labels[i])
                        sums[old, p] -= 1
                        for e in range(p):
                            sums[old, e] -= X[i, e]
                    labels[i] = nearest[i]
            for c in range(k):
                for e in range(p if sums[c, p] else 0):
                    mean = sums[c, e] / sums[c, p]
                    total -= sums[c, p] * (mean - centres[c, e]) * (mean - centres[c, e])
                    centres[c, e] = mean
            if before - total <= ROUGH * total:
                break
            before = total
        costs[run] = total


@jit
def _descend(X: Floats, centres: Floats, labels: Ints, tolerance: float) -> float:
    """Move single objects while that lowers the sum of squares, and return the sum.

    ``path[c] + away[c]`` bounds how far centre ``c`` has travelled, so ``bound[i, c]`` less that is a lower
    bound of its distance from object ``i``, and ``upper[i]`` plus that an upper bound for the object's own centre.
    """
    (n, p), k = X.shape, len(centres)
    bound, upper, before = np.empty((n, k)), np.empty(n), np.empty((k, p))
    size, path, away, join = np.empty(k), np.empty(k), np.empty(k), np.empty(k)
    for c in range(k):
        size[c] = path[c] = 0.0
        for e in range(p):
            before[c, e] = 0.0
    total = 0.0
    for i in range(n):
        own, least = 0, np.inf
        for c in range(k):
            d = _squared(X, i, centres, c)
            bound[i, c] = np.sqrt(d)
            if d < least:
                own, least = c, d
        labels[i], upper[i] = own, bound[i, own]
        size[own] += 1
        total += least
        for e in range(p):
            before[own, e] += X[i, e]
    for c in range(k):
        for e in range(p):
            mean = before[c, e] / size[c] if size[c] else centres[c, e]
            before[c, e], centres[c, e] = centres[c, e], mean
        away[c] = np.sqrt(_squared(centres, c, before, c))
        total -= size[c] * away[c] * away[c]

    for _ in range(MAX_PASSES):
        for c in range(k):
            path[c] += away[c]
            away[c], join[c] = 0.0, np.sqrt(size[c] / (size[c] + 1))
            for e in range(p):
                before[c, e] = centres[c, e]
        gain = 0.0
        for i in range(n):
            own = labels[i]
            if size[own] == 1:
                continue
            leave = join[own] * (1 + 2 / (size[own] - 1))
            cost, doubts = (upper[i] + path[own] + away[own]) * leave, 0
            for c in range(k):
                doubts += (c != own) & ((bound[i, c] - path[c] - away[c]) * join[c] < cost)
            if doubts == 0:
                continue
            d = np.sqrt(_squared(X, i, centres, own))
            upper[i], bound[i, own] = d - path[own] + away[own], d + path[own] - away[own]
            stay = d * np.sqrt(size[own] / (size[own] - 1))
            target, cost = own, stay * (1 - 1e-12)
            for c in range(k):
                if c != own and (bound[i, c] - path[c] - away[c]) * join[c] < cost:
                    d = np.sqrt(_squared(X, i, centres, c))
                    bound[i, c] = d + path[c] - away[c]
                    if d * join[c] < cost:
                        target, cost = c, d * join[c]
            if target != own:
                gain += stay * stay - cost * cost
                labels[i], upper[i] = target, np.inf
                for c, sign in ((own, -1.0), (target, 1.0)):
                    size[c] += sign
                    share = sign / size[c]
                    for e in range(p):
                        centres[c, e] += (X[i, e] - centres[c, e]) * share
                    away[c], join[c] = np.sqrt(_squared(centres, c, before, c)), np.sqrt(size[c] / (size[c] + 1))
        total -= gain
        if gain <= tolerance * abs(total):
            break
    return total


def _starts(X: Floats, columns: Array, draws: Floats, starts: Floats, costs: Floats) -> None:
    """Fill ``starts`` (runs x centres x conditions) and their sums of squares."""
    _seed(X, columns, draws, starts)
    if len(X) >= max(2 * starts[0].size, 256):
        _lloyd(X, columns, starts, costs)
    else:  # Lloyd's passes stall in small clusters of many dimensions, where each object holds its own centre close
        costs[:] = [_descend(X, centres, np.empty(len(X), np.int64), ROUGH) for centres in starts]


def refine(values: Array, centres: Array) -> Ints:
    """The k-means clusters reached from the given centres."""
    labels = np.empty(len(values), np.int64)
    _descend(np.require(values, np.float64, ["C", "W"]), np.array(centres, np.float64, order="C"), labels, FINE)
    return labels


def kmeans_each(values: Array, counts: Sequence[int], *, n_init: int = 10, random_state: int | None = 0) -> list[Ints]:
    """:func:`kmeans` for each of several numbers of clusters."""
    n, p = values.shape
    check_count("n_init", n_init)
    if max(check_count("n_clusters", k) for k in counts) > n:
        raise InputError(f"n_clusters is {max(counts)}, but there are only {n} objects. Ask for fewer clusters.")
    X = np.subtract(values, values.mean(axis=0), dtype=np.float64, order="C")
    X /= max(X.max(), -X.min()) or 1.0  # single precision then neither overflows nor underflows
    columns = np.empty((p + 2, n), np.float32)
    columns[:p], columns[p], columns[p + 1] = X.T, 1, np.einsum("ij,ij->i", X, X)
    rng = np.random.default_rng(random_state)
    origin = rng.bit_generator.state

    def best(k: int) -> Ints:
        if k == 1:
            return np.zeros(n, np.int64)
        rng.bit_generator.state = origin  # the result for one k does not depend on the others asked for
        draws = rng.random((n_init, k, 3 + int(np.log(k))))
        draws[:, 1:].sort()
        centres, costs = np.empty((n_init, k, p)), np.empty(n_init)
        if X.size * k > THREADED_WORK and n_threads() > 1:
            thread_map(lambda runs: _starts(X, columns, draws[runs], centres[runs], costs[runs]), slices(n_init, 1))
        else:
            _starts(X, columns, draws, centres, costs)
        return refine(X, centres[costs.argmin()])

    with serial_blas:
        return [best(k) for k in counts]


def kmeans(values: Array, n_clusters: int, *, n_init: int = 10, random_state: int | None = 0) -> Ints:
    """Cluster the rows of a finite matrix, keeping the best of ``n_init`` starts. Labels run from 0."""
    return kmeans_each(values, [n_clusters], n_init=n_init, random_state=random_state)[0]
