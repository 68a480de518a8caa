"""What scale expression values are on, so that raw and logged data are never mixed."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .._base.errors import InputError
from .._base.types import Matrix
from ..study.matrix import map_rows, row_blocks
from . import transforms

_SAMPLED = 10_000
#: Evenly spread positions that no row length falls in step with.
_SPREAD = np.sort(np.arange(_SAMPLED) * 0.6180339887498949 % 1)
#: Logarithms of expression stay below this.
_LOG_CEILING = 30.0
#: Counts per million, for a genome of 20,000 genes.
_MEAN_COUNT = 50


@dataclass(frozen=True)
class Scale:
    """A sketch of a matrix's non-zero values."""

    #: The 99th percentile of their size, and its median.
    high: float
    typical: float
    whole: bool
    #: The share that is below zero.
    negative: float
    n_values: int

    @property
    def counts(self) -> bool:
        """Whole numbers, none negative, and more than on/off or genotype codes."""
        return self.whole and not self.negative and self.high > 2

    @property
    def unlogged(self) -> bool:
        """Too large to be logarithms, or nearly so and as skewed as raw expression is."""
        return self.high > 100 or self.high > max(_LOG_CEILING, 8 * self.typical)

    @property
    def may_be_raw(self) -> bool:
        return self.counts or self.unlogged

    @property
    def long_tailed(self) -> bool:
        """Raw, never negative, and with large values that dwarf the typical one."""
        return self.may_be_raw and not self.negative and self.high >= 8 * self.typical

    @property
    def logged(self) -> bool:
        """Small fractions, as logarithms are."""
        return not self.whole and self.high < _LOG_CEILING


def measure_scale(X: Matrix) -> Scale:
    """Sketch ``X`` from a fixed sample of its values."""
    block = next(row_blocks(X))[1]
    if block.size <= _SAMPLED:
        values = block.data if sparse.issparse(block) else block.ravel()
    else:
        at = (_SPREAD * block.size).astype(np.int64)
        values = block.data[at] if sparse.issparse(block) else block[np.divmod(at, block.shape[1])]
    values = values[np.isfinite(values) & (values != 0)].astype(np.float64)
    if not len(values):
        return Scale(0.0, 0.0, True, 0.0, 0)
    sizes = np.sort(np.abs(values))
    high, typical = float(sizes[round(0.99 * (len(sizes) - 1))]), float(sizes[len(sizes) // 2])
    return Scale(high, typical, bool((values == np.round(values)).all()), float((values < 0).mean()), len(values))


def on_log_scale(X: Matrix, scale: Scale) -> Matrix:
    """Logarithms of counts or intensities, each sample by itself; ``X`` itself if it is not on such a ``scale``."""
    if not scale.may_be_raw:
        return X

    def change(block: Matrix) -> Matrix:
        block = transforms.floored(block, 0)
        if scale.counts:
            return transforms.depth_logged(block, _MEAN_COUNT * X.shape[1])
        return transforms.logged(block, 2, 1)

    return map_rows(change, X)


def _plainly_raw(raw: Scale, logged: Scale) -> bool:
    if not logged.logged or logged.n_values < 20:
        return False
    return (raw.unlogged and raw.high > 10 * logged.high) or (raw.counts and raw.high > 2 * logged.high)


def _plainly_centred(centred: Scale, plain: Scale) -> bool:
    return (
        centred.negative > 0.3
        and centred.n_values >= 20
        and plain.logged
        and not plain.negative
        and plain.n_values >= 200
    )


def check_same_scale(training: Scale, new: Scale) -> None:
    """Refuse new data that is plainly raw or centred where the training data was just logged, or the reverse."""
    if _plainly_raw(new, training):
        cause = "The new data looks raw, but the model was trained on a log scale"
    elif _plainly_raw(training, new):
        cause = "The new data looks logged, but the model was trained on a raw scale"
    elif _plainly_centred(new, training):
        cause = (
            "The new data looks centred or standardised, but the model was trained on values that are never negative"
        )
    elif _plainly_centred(training, new):
        cause = "The new data is never negative, but the model was trained on centred or standardised values"
    else:
        return
    raise InputError(
        f"{cause}: values reach about {new.high:,.4g} here and {training.high:,.4g} in training. "
        "Give the new data on the scale of the training data."
    )
