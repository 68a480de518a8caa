"""Evidence on what raw values are: counts, whose depth differs between samples, or intensities."""

from dataclasses import dataclass

import numpy as np

from .._base.types import Floats, Matrix
from ..study.matrix import row_blocks, to_dense
from .scale import Scale

_N_SAMPLES, _N_VALUES = 48, 400_000


@dataclass(frozen=True)
class RawValues:
    """Some whole samples of a matrix, and their values above zero."""

    samples: Floats
    positive: Floats

    @classmethod
    def of(cls, X: Matrix) -> "RawValues":
        block = next(row_blocks(X))[1]
        n = int(np.clip(_N_VALUES // block.shape[1], 8, _N_SAMPLES))
        rows = np.unique(np.linspace(0, block.shape[0] - 1, n).astype(np.int64))
        samples = to_dense(block[rows])
        return cls(samples, samples[samples > 0])

    @property
    def are_percentages(self) -> bool:
        """At most 100, and not thinning out towards it as counts and intensities do."""
        upper = np.histogram(self.positive, [50, 75, 100])[0] / len(self.positive)
        return bool(self.positive.max() <= 100 and upper[1] > max(0.03, upper[0] / 2) and (self.positive < 25).any())

    @property
    def are_floored(self) -> bool:
        """Many values share a least one above 1, which counts never do."""
        least = np.nanmin(self.samples)
        return bool(least > 1 and (self.positive == least).mean() > 0.05 and (self.positive == least).sum() > 20)

    @property
    def are_rates(self) -> bool:
        """Many lie between 0 and 1, as ratios and FPKM do."""
        return bool((self.positive < 1).mean() > 0.1)

    @property
    def are_deep(self) -> bool:
        """Counts of whole tissues, not the few of single cells."""
        return not self.are_rates and bool((self.positive >= 10).mean() > 0.1)

    @property
    def differ_in_depth(self) -> bool:
        """Whether the samples' overall levels differ by more than 7%, and by more than their genes' noise allows."""
        logs = np.log2(self.samples[:, (self.samples > 0).all(axis=0)])
        if min(logs.shape) < 3:
            return False
        logs -= logs.mean(axis=0)
        levels = np.median(logs, axis=1)
        error = 1.25 * (logs - levels[:, None]).std() / np.sqrt(logs.shape[1])
        return bool(levels.std() > max(0.1, 2.5 * error))

    def kind(self, scale: Scale, negative: bool) -> str:
        """``counts``, ``intensities`` or ``unchanged``, for values that are whole or large."""
        if not len(self.positive) or (not negative and self.are_percentages):
            return "unchanged"
        if negative or self.are_floored:
            return "intensities"
        if scale.whole or (self.samples == 0).mean() > 0.05:
            return "counts"
        estimated = (self.positive % 1 == 0).mean() > 0.2 or self.differ_in_depth  # as Salmon and RSEM give them
        return "counts" if estimated and not self.are_rates else "intensities"
