"""How raw values are brought to a log scale. ``pp.AutoScale`` is this as a pipeline step."""

from dataclasses import dataclass

import numpy as np

from .._base.errors import InputError
from .._base.types import Matrix
from ..study.matrix import row_blocks, stored_values
from . import transforms
from .raw import RawValues
from .scale import measure_scale


def _noise(X: Matrix) -> float:
    """The median size of the negative values."""
    blocks = (stored_values(block) for _, block in row_blocks(X))
    return float(-np.median(np.concatenate([values[values < 0] for values in blocks])))


def _least_floor(X: Matrix, raw: RawValues) -> float:
    """At most 1: below all values, or where there are zeros, among the smallest of the others."""
    least = float(np.fmin.reduce(X if isinstance(X, np.ndarray) else raw.samples, axis=None))
    if least <= 0 and len(raw.positive):
        least = float(np.quantile(raw.positive, 0.005))
    return least if 0 < least < 1 else 1.0


@dataclass(frozen=True)
class Scaling:
    """``counts`` are scaled to a ``target`` total, ``intensities`` raised to a ``floor``, and others ``unchanged``."""

    kind: str = "unchanged"
    target: float = np.nan
    floor: float = np.nan

    @classmethod
    def of(cls, X: Matrix, kind: str = "auto") -> "Scaling":
        """Learn it from values of the given kind; "auto" judges that from them."""
        scale = measure_scale(X)
        if kind == "auto" and not scale.may_be_raw:
            return cls()
        totals = [transforms.depths(block) for _, block in row_blocks(X)]
        depths, raw = [part for part in totals if part is not None], RawValues.of(X)
        negative = len(depths) < len(totals)
        kind = raw.kind(scale, negative) if kind == "auto" else kind
        if kind == "intensities":
            return cls(kind, floor=max(_noise(X), 1.0) if negative else _least_floor(X, raw))
        if kind != "counts":
            return cls()
        if negative or not len(raw.positive):
            raise InputError("X holds negative values, or only zeros, so it is not counts. Leave the kind open.")
        found = np.concatenate(depths)
        target = float(min(np.median(found[found > 0]), 1e6))
        if raw.are_rates:  # so that adding 1 does not flatten those below it
            target /= float(np.quantile(raw.positive, 0.1))
        return cls(kind, target)

    @property
    def description(self) -> str:
        if self.kind == "counts":
            return (
                f"The values look like counts: each sample scaled to a total of {self.target:,.0f}, then log2(1 + x)."
            )
        if self.kind == "intensities":
            return f"The values look like unlogged intensities: floored at {self.floor:.4g} and log2-transformed."
        return "The values look logged or normalised: used as they are."

    def change(self, X: Matrix) -> Matrix:
        """Some samples, in memory, on the log scale."""
        if self.kind == "counts":
            return transforms.depth_logged(X, self.target)
        return transforms.logged(transforms.floored(X, self.floor), 2, 0) if self.kind == "intensities" else X
