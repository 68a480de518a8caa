"""Bulk counts for a linear model: an expression filter, library sizes by TMM, and precision weights.

The methods are those of Chen, Lun and Smyth (2016), Robinson and Oshlack (2010), and Law et al. (2014).
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from .._base.threads import slices, thread_map
from .._base.types import Bools, Floats, Ints
from .layout import Layout

_LEAST_COUNT, _LEAST_TOTAL = 10, 15
#: The shares trimmed from each end of the log ratios, and of the mean levels.
_RATIO_TRIM, _LEVEL_TRIM = 0.3, 0.05


def _leverage(layout: Layout) -> float:
    """The largest weight of a sample in its own fitted value: one over the size of the smallest group."""
    in_block = 1 / np.bincount(layout.subjects)[layout.subjects] if layout.correlation == 1 else 0
    return float(((np.hstack(layout.bases()) ** 2).sum(axis=1) + in_block).max())


def _expressed(counts: Floats, layout: Layout) -> Bools:
    """The genes with ten counts, at the median depth, in about as many samples as the smallest group."""
    depths, size = np.maximum(counts.sum(axis=1), 1), 1 / _leverage(layout)
    needed = min(size, 10 + 0.7 * (size - 10))
    cutoffs = _LEAST_COUNT * depths / np.median(depths)
    enough = (counts >= cutoffs[:, None] * (1 - 1e-12)).sum(axis=0) >= needed - 1e-9
    return enough & (counts.sum(axis=0) >= _LEAST_TOTAL)


def _central(values: Floats, trim: float) -> Bools:
    """The values whose mid-rank lies outside the trimmed ends."""
    ordered, cut = np.sort(values), int(len(values) * trim)
    low, high = ordered[cut], ordered[-cut - 1]

    def stays(value: float) -> bool:
        rank = (np.searchsorted(ordered, value, "left") + np.searchsorted(ordered, value, "right") + 1) / 2
        return bool(cut + 1 <= rank <= len(values) - cut)

    return (values >= low if stays(low) else values > low) & (values <= high if stays(high) else values < high)


def _log_factor(own: Floats, reference: Floats) -> float:
    """The trimmed mean of two samples' log ratios, weighted by their precision."""
    depth, other_depth, both = own.sum(), reference.sum(), (own > 0) & (reference > 0)
    if not both.any():
        return 0.0
    own, reference = own[both], reference[both]
    share, other_share = own / depth, reference / other_depth
    ratios = np.log2(share / other_share)
    kept = _central(ratios, _RATIO_TRIM) & _central((np.log2(share) + np.log2(other_share)) / 2, _LEVEL_TRIM)
    precisions = 1 / np.maximum((1 - share[kept]) / own[kept] + (1 - other_share[kept]) / reference[kept], 1e-300)
    return float(ratios[kept] @ precisions / precisions.sum()) if kept.any() else 0.0


def library_sizes(counts: Floats) -> Floats:
    """Each sample's total times its TMM factor. The reference is the sample with the most typical upper quartile."""
    depths = counts.sum(axis=1)
    quartiles = np.quantile(counts, 0.75, axis=1) / depths
    typical = np.abs(quartiles - quartiles.mean()).argmin()
    reference = counts[typical if np.median(quartiles) > 0 else np.sqrt(counts).sum(axis=1).argmax()]
    parts = thread_map(lambda at: [_log_factor(own, reference) for own in counts[at]], slices(len(counts), 16))
    logs = np.concatenate(parts)
    return depths * 2 ** (logs - logs.mean())


def _log_cpm(counts: Floats, expressed: Bools) -> tuple[Floats, Floats]:
    """Log2 counts per million, and each sample's log2 millions, from the expressed genes."""
    kept, sizes = counts[:, expressed], np.ones(len(counts))
    sizes[kept.any(axis=1)] = library_sizes(kept[kept.any(axis=1)])
    per_million = np.log2((sizes + 1) / 1e6)[:, None]
    return np.log2(counts + 0.5) - per_million, per_million


def _trend(levels: Floats, root_sd: Floats) -> tuple[Floats, Floats]:
    """The corners of the lowess curve, which is straight between about a hundred of the genes."""
    from statsmodels.nonparametric.smoothers_lowess import lowess

    x, y = lowess(root_sd, levels, frac=0.5, it=3, delta=0.01 * np.ptp(levels)).T
    x, first = np.unique(x, return_index=True)
    y, corners = np.maximum(np.nan_to_num(y[first], nan=1), 1e-3), np.ones(len(x), bool)
    corners[1:-1] = np.abs(np.diff(np.diff(y) / np.diff(x))) > 1e-8
    return x[corners], y[corners]


def _weights(x: Floats, y: Floats, log_counts: Floats) -> Floats:
    """One over the trend's variance at each fitted log count."""

    def block(genes: slice) -> Floats:
        sd = np.interp(log_counts[:, genes].T, x, y).T ** 2  # a gene's values lie close, which speeds the search
        return 1 / (sd * sd)

    return np.hstack(thread_map(block, slices(log_counts.shape[1], 1024)))


def _thinned(counts: Floats, strata: Ints, random_state: int | None) -> Floats:
    """Drop reads at random until no class is much deeper than another.

    The logarithm of a small count is biased, by an amount that depends on the depth.
    """
    typical = np.expm1(pd.Series(np.log1p(counts.sum(axis=1))).groupby(strata).transform("mean").to_numpy())
    shares = typical.min() / np.maximum(typical, 1)
    if not 0 < shares.min() < 0.75:
        return counts
    order = np.argsort(np.sqrt(np.arange(2, len(counts) + 2)) @ counts)  # so that the genes' order does not matter
    thinned, whole = np.empty_like(counts), counts[:, order].round().astype(np.int64)
    thinned[:, order] = np.random.default_rng(random_state).binomial(whole, shares[:, None])
    return thinned


@dataclass(frozen=True)
class Weighted:
    """Samples x genes: log2 counts per million and their weights; and which genes have enough counts to be tested."""

    values: Floats
    weights: Floats
    #: The same in a form that suits shuffled outcomes too: at one depth in all classes, and weighted without them.
    blind_values: Floats
    blind_weights: Floats
    expressed: Bools


def weighted_logs(counts: Floats, layout: Layout, strata: Ints, random_state: int | None) -> Weighted:
    """Weigh each value by the variance that the study's genes have at its fitted count. An empty sample is all gaps."""
    gaps, counts = np.isnan(counts), np.nan_to_num(counts)
    layout = layout if layout.correlation == 1 else replace(layout, correlation=0.0)
    expressed = _expressed(counts, layout)
    expressed |= expressed.sum() < 10  # too few for a trend, so all must serve
    values, per_million = _log_cpm(counts, expressed)
    (nuisance, tested), white = layout.bases(), layout.whiten(values)
    effects = tested @ (tested.T @ white)
    residuals = white - nuisance @ (nuisance.T @ white) - effects
    root_sd = (np.einsum("ig,ig->g", residuals, residuals)[expressed] / layout.df) ** 0.25
    levels = values.mean(axis=0)[expressed] + per_million.mean()
    fitted, weights = values - residuals + per_million, partial(_weights, *_trend(levels, root_sd))
    thinned = _thinned(counts, strata, random_state)
    blind, blind_per_million = (values, per_million) if thinned is counts else _log_cpm(thinned, expressed)
    blind_weights = weights(fitted - effects - per_million + blind_per_million)
    values[gaps | ~counts[:, expressed].any(axis=1, keepdims=True)] = np.nan
    blind[np.isnan(values)] = np.nan
    return Weighted(values, weights(fitted), blind, blind_weights, expressed)
