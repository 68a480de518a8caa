"""k-means: greedy k-means++ starts, then Hartigan's moves, with bounds that skip most distances."""

import numpy as np

from .._base.errors import InputError, check_count
from .._base.jit import jit
from .._base.threads import thread_map
from .._base.types import Array, Floats, Ints

#: Starts are compared once a pass removes less than this share of the sum of squares; the best goes on to the end.
ROUGH = 1e-3
MAX_PASSES = 300
#: Objects x conditions x clusters from which the starts are worth a thread each.
THREADED_WORK = 200_000


@jit
def _squared(a: Floats, i: int, b: Floats, j: int) -> float:
    total = 0.0
    for e in range(a.shape[1]):
        step = a[i, e] - b[j, e]
        total += step * step
    return total


@jit
def _seed(X: Floats, draws: Floats, centres: Floats) -> None:
    """Each centre is the best of a few objects drawn in proportion to their squared distance from those before."""
    n = len(X)
    nearest, trial, best = np.empty(n), np.empty(n), np.empty(n)
    for i in range(n):
        nearest[i] = 1.0
    total = float(n)
    for c in range(len(centres)):
        least = np.inf
        for t in range(draws.shape[1] if c else 1):
            pick, rest = 0, draws[c, t] * total - nearest[0]
            while rest >= 0 and pick < n - 1:
                pick += 1
                rest -= nearest[pick]
            cost = 0.0
            for i in range(n):
                d = _squared(X, i, X, pick)
                trial[i] = d if c == 0 or d < nearest[i] else nearest[i]
                cost += trial[i]
            if cost < least:
                least, trial, best = cost, best, trial
                for e in range(X.shape[1]):
                    centres[c, e] = X[pick, e]
        total, nearest, best = least, best, nearest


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


def _kernel_input(values: Array) -> Floats:
    return np.require(values, np.float64, ["C", "W"])


def refine(values: Array, centres: Array) -> Ints:
    """The k-means clusters reached from the given centres: no move of one object improves them."""
    labels = np.empty(len(values), np.int64)
    _descend(_kernel_input(values), np.array(centres, np.float64, order="C"), labels, 1e-15)
    return labels


def kmeans(values: Array, n_clusters: int, *, n_init: int = 10, random_state: int | None = 0) -> Ints:
    """Cluster the rows of a finite matrix, keeping the best of ``n_init`` starts. Labels run from 0."""
    X = _kernel_input(values)
    if check_count("n_clusters", n_clusters) > len(X):
        raise InputError(f"n_clusters is {n_clusters}, but there are only {len(X)} objects. Ask for fewer clusters.")
    if n_clusters == 1:
        return np.zeros(len(X), np.int64)
    shape = check_count("n_init", n_init), n_clusters, 2 + int(np.log(n_clusters))
    draws = np.random.default_rng(random_state).random(shape)
    centres = np.zeros((n_init, n_clusters, X.shape[1]))

    def start(run: int) -> float:
        _seed(X, draws[run], centres[run])
        return _descend(X, centres[run], np.empty(len(X), np.int64), ROUGH)

    runs = range(n_init)
    costs = np.array(thread_map(start, runs) if X.size * n_clusters > THREADED_WORK else [start(run) for run in runs])
    # The first of the starts that tie, so that rounding does not choose among them.
    return refine(X, centres[np.argmax(costs <= costs.min() + 1e-10 * abs(costs.min()))])
