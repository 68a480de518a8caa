"""Folds, subsamples and permutations that respect strata, and keep each subject's samples together."""

from numbers import Integral
from typing import TypeAlias

import numpy as np

from .._base.errors import InputError, check_count
from .._base.types import Array, Ints, Splitting

#: Training and test positions.
Fold: TypeAlias = tuple[Ints, Ints]
#: A subsample in proportion keeps this many samples of every class that has them.
LEAST_SAMPLED = 100


def _deal_groups(strata: Ints, groups: Ints, n_folds: int, rng: np.random.Generator) -> Ints:
    """Give each group, the largest first, to the fold that holds least of its strata."""
    groups = np.unique(groups, return_inverse=True)[1]
    shares = np.zeros((groups.max() + 1, strata.max() + 1))
    np.add.at(shares, (groups, strata), 1 / np.bincount(strata)[strata])
    if len(shares) < 2:
        raise InputError("All samples are in one group, so none can be held out. Give at least two groups.")
    held = np.zeros((min(n_folds, len(shares)), shares.shape[1]))
    fold_of = np.empty(len(shares), np.int64)
    order = rng.permutation(len(shares))
    for group in order[np.argsort(-np.bincount(groups)[order], kind="stable")]:
        fold_of[group] = np.lexsort((held.sum(axis=1), (held @ shares[group]).round(12)))[0]
        held[fold_of[group]] += shares[group]
    return fold_of[groups]


def _from_ids(ids: Array) -> list[Fold]:
    return [(np.flatnonzero(ids != fold), np.flatnonzero(ids == fold)) for fold in np.unique(ids)]


def make_folds(cv: Splitting, strata: Ints, groups: Ints | None = None, random_state: int | None = 0) -> list[Fold]:
    """Turn ``cv`` into folds.

    ``cv`` is a number of stratified folds, a scikit-learn splitter, (train, test) pairs, or each sample's fold.
    Given folds that put one group on both sides are refused.
    """
    if isinstance(cv, Integral):
        n_folds, rng = check_count("cv", cv, 2), np.random.default_rng(random_state)
        if groups is not None:
            return _from_ids(_deal_groups(strata, groups, n_folds, rng))
        ids = np.empty(len(strata), np.int64)
        ids[np.lexsort((rng.random(len(strata)), strata))] = np.arange(len(strata)) % n_folds
        return _from_ids(ids)
    if isinstance(cv, str) or not (hasattr(cv, "split") or hasattr(cv, "__iter__")):
        raise InputError(f"cv is {cv!r}. Give a number of folds, a splitter, or (train, test) pairs.")
    given = list(cv.split(np.empty((len(strata), 1)), strata, groups) if hasattr(cv, "split") else cv)
    if given and np.isscalar(given[0]):
        if len(given) != len(strata):
            raise InputError(f"cv has {len(given)} fold ids for {len(strata)} labelled samples. Give one each.")
        given = _from_ids(np.asarray(given))
    positions = np.arange(len(strata))
    try:
        folds = [(positions[train], positions[test]) for train, test in given]
    except (IndexError, ValueError, TypeError):
        raise InputError(f"cv must hold (train, test) positions among the {len(strata)} labelled samples.") from None
    if not folds or not all(len(train) and len(test) for train, test in folds):
        raise InputError("cv leaves no sample to train or to test on. Give at least two folds.")
    units = positions if groups is None else groups
    if any(np.isin(units[test], units[train]).any() for train, test in folds):
        raise InputError(
            "cv puts one sample or group on both sides of a fold, which would flatter the accuracy. "
            "Give a number of folds, or a splitter that respects groups, such as StratifiedGroupKFold."
        )
    return folds


def subsample(strata: Ints, limit: int, random_state: int | None = 0) -> Ints:
    """The positions of at most about ``limit`` samples, drawn evenly from the strata so that rare ones stay."""
    if len(strata) <= limit:
        return np.arange(len(strata))
    order = np.lexsort((np.random.default_rng(random_state).random(len(strata)), strata))
    counts = np.bincount(strata)
    turn = np.arange(len(strata)) - np.repeat(counts.cumsum() - counts, counts)
    return np.sort(order[np.argsort(turn, kind="stable")[: max(limit, 2 * len(counts))]])


def _proportional_sizes(codes: Ints, most: int) -> Ints:
    counts = np.bincount(codes)
    return np.minimum(np.maximum(counts * most // len(codes), LEAST_SAMPLED), counts)


def in_proportion(codes: Ints, most: int, random_state: int | None) -> Ints:
    """The positions of about ``most`` samples in proportion to their classes, for a model whose priors those are."""
    rng, sizes = np.random.default_rng(random_state), _proportional_sizes(codes, most)
    return np.sort(np.concatenate([rng.permutation(np.flatnonzero(codes == k))[:n] for k, n in enumerate(sizes)]))


def halved(folds: list[Fold], codes: Ints, units: Ints, most: int) -> list[Fold]:
    """Folds joined into two halves, if either half has a subject for every sample that ``in_proportion`` would draw.

    A model that uses only such a subsample is then as good when fitted to one half, and can call all of the other.
    """
    first, second = (np.sort(np.concatenate([test for _, test in folds[at::2]])) for at in (0, 1))
    needed = _proportional_sizes(codes, most)
    for half in first, second:
        if any(len(np.unique(units[half[codes[half] == k]])) < n for k, n in enumerate(needed)):
            return folds
    return [(second, first), (first, second)]


def shuffled_orders(values: Ints, units: Ints, batches: Ints | None, n: int, random_state: int | None) -> Ints:
    """Permutations x samples: whose value each sample takes.

    Units with a single value trade it as wholes, within the batch of their first sample.
    Those with several are shuffled within.
    """
    rng = np.random.default_rng(random_state)
    _, first, unit = np.unique(units, return_index=True, return_inverse=True)
    mixed = np.bincount(unit, values != values[first][unit]) > 0
    donors = np.tile(first, (n, 1))
    batch = np.zeros(len(first), np.int64) if batches is None else batches[first]
    for each in np.unique(batch):
        trading = ~mixed & (batch == each)
        donors[:, trading] = rng.permuted(donors[:, trading], axis=1)
    orders, rows = donors[:, unit], np.flatnonzero(mixed[unit])
    rows = rows[np.argsort(unit[rows], kind="stable")]
    orders[:, rows] = rows[np.argsort(unit[rows] + rng.random((n, len(rows))), axis=1)]
    return orders
