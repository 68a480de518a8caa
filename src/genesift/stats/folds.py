"""Cross-validation folds that are stratified by class and keep each patient's samples together."""

from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from .._base.errors import InputError, check_count
from .._base.types import Ints

#: Training and test positions.
Fold: TypeAlias = tuple[Ints, Ints]


def group_codes(groups: Any, n_samples: int) -> Ints | None:
    """Number the groups. A sample without one is a group of its own."""
    if groups is None:
        return None
    values = pd.Series(np.asarray(groups, dtype=object).ravel())
    if len(values) != n_samples:
        raise InputError(f"groups has {len(values)} values for {n_samples} samples. Give one for each sample.")
    values = values.map(lambda value: (value.strip() or None) if isinstance(value, str) else value)
    codes = pd.factorize(values)[0].astype(np.int64)
    codes[codes < 0] = codes.max() + 1 + np.arange((codes < 0).sum())
    return codes


def _deal_groups(codes: Ints, groups: Ints, n_folds: int, rng: np.random.Generator) -> Ints:
    """Give each group, the largest first, to the fold that holds least of its classes."""
    groups = np.unique(groups, return_inverse=True)[1]
    shares = np.zeros((groups.max() + 1, codes.max() + 1))
    np.add.at(shares, (groups, codes), 1 / np.bincount(codes)[codes])
    if len(shares) < 2:
        raise InputError("All samples are in one group, so none can be held out. Give at least two groups.")
    held = np.zeros((min(n_folds, len(shares)), shares.shape[1]))
    fold_of = np.empty(len(shares), np.int64)
    order = rng.permutation(len(shares))
    for group in order[np.argsort(-np.bincount(groups)[order], kind="stable")]:
        fold_of[group] = np.lexsort((held.sum(axis=1), (held @ shares[group]).round(12)))[0]
        held[fold_of[group]] += shares[group]
    return fold_of[groups]


def _from_ids(ids: Any) -> list[Fold]:
    return [(np.flatnonzero(ids != fold), np.flatnonzero(ids == fold)) for fold in np.unique(ids)]


def make_folds(cv: Any, codes: Ints, groups: Ints | None = None, random_state: int | None = 0) -> list[Fold]:
    """Turn ``cv`` into folds.

    ``cv`` is a number of stratified folds, a scikit-learn splitter, (train, test) pairs, or each sample's fold.
    Given folds that put one group on both sides are refused.
    """
    if isinstance(cv, Integral):
        n_folds, rng = check_count("cv", cv, 2), np.random.default_rng(random_state)
        if groups is not None:
            return _from_ids(_deal_groups(codes, groups, n_folds, rng))
        ids = np.empty(len(codes), np.int64)
        ids[np.lexsort((rng.random(len(codes)), codes))] = np.arange(len(codes)) % n_folds
        return _from_ids(ids)
    if isinstance(cv, str) or not (hasattr(cv, "split") or hasattr(cv, "__iter__")):
        raise InputError(f"cv is {cv!r}. Give a number of folds, a splitter, or (train, test) pairs.")
    given = list(cv.split(np.empty((len(codes), 1)), codes, groups) if hasattr(cv, "split") else cv)
    if given and np.isscalar(given[0]):
        if len(given) != len(codes):
            raise InputError(f"cv has {len(given)} fold ids for {len(codes)} labelled samples. Give one each.")
        given = _from_ids(np.asarray(given))
    positions = np.arange(len(codes))
    try:
        folds = [(positions[train], positions[test]) for train, test in given]
    except (IndexError, ValueError, TypeError):
        raise InputError(f"cv must hold (train, test) positions among the {len(codes)} labelled samples.") from None
    if not folds or not all(len(train) and len(test) for train, test in folds):
        raise InputError("cv leaves no sample to train or to test on. Give at least two folds.")
    units = positions if groups is None else groups
    if any(np.isin(units[test], units[train]).any() for train, test in folds):
        raise InputError(
            "cv puts one sample or group on both sides of a fold, which would flatter the accuracy. "
            "Give a number of folds, or a splitter that respects groups, such as StratifiedGroupKFold."
        )
    return folds


def subsample(codes: Ints, limit: int, random_state: int | None = 0) -> Ints:
    """The positions of at most about ``limit`` samples, drawn evenly from the classes so that rare ones stay."""
    if len(codes) <= limit:
        return np.arange(len(codes))
    order = np.lexsort((np.random.default_rng(random_state).random(len(codes)), codes))
    counts = np.bincount(codes)
    turn = np.arange(len(codes)) - np.repeat(counts.cumsum() - counts, counts)
    return np.sort(order[np.argsort(turn, kind="stable")[: max(limit, 2 * len(counts))]])
