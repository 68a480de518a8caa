"""The outcome of a cross-check, and how two sets of numbers are compared."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

#: Both sides work in double precision, so only rounding may differ.
TOLERANCE = 1e-8


class Comparison(NamedTuple):
    quantity: str
    max_difference: float
    tolerance: float
    verdict: str
    n_compared: int


def compare(quantity: str, ours: ArrayLike, theirs: ArrayLike, tolerance: float = TOLERANCE) -> Comparison:
    """The largest difference, relative to R's value where that is above 1 in size.

    Places where R has no finite answer are left out. A NaN of ours, or another count of values, differs infinitely.
    """
    ours, theirs = (np.asarray(values, dtype=np.float64).ravel() for values in (ours, theirs))
    known = np.isfinite(theirs)
    if ours.shape != theirs.shape:
        return Comparison(quantity, np.inf, tolerance, "FAIL", 0)
    if not known.any():
        return Comparison(quantity, np.nan, tolerance, "not compared", 0)
    gaps = np.abs(ours[known] - theirs[known]) / np.maximum(np.abs(theirs[known]), 1)
    largest = float(np.where(np.isnan(gaps), np.inf, gaps).max())
    return Comparison(quantity, largest, tolerance, "pass" if largest <= tolerance else "FAIL", int(known.sum()))


def log_p(p_values: ArrayLike) -> np.ndarray:
    """Small p-values are compared by their logarithms."""
    return np.log(np.maximum(p_values, 1e-300))


def count_mismatches(quantity: str, ours: ArrayLike, theirs: ArrayLike) -> Comparison:
    """For calls and other things that must be equal: the difference is the number that are not."""
    ours, theirs = np.ravel(ours), np.ravel(theirs)
    count = float((ours != theirs).sum()) if ours.shape == theirs.shape else np.inf
    return Comparison(quantity, count, 0.0, "FAIL" if count else "pass", len(theirs))


@dataclass(frozen=True, repr=False, eq=False)
class CheckResult:
    """The outcome of a cross-check. Print it for a report; it is true if it passed.

    Attributes
    ----------
    title
        What was compared with what.
    table
        A row for each ``quantity``: ``max_difference``, ``tolerance``, ``verdict`` and ``n_compared``. Differences
        are absolute, or relative where the value is above 1; for calls, they count those that differ. The verdict
        is "pass", "FAIL", or "not compared" where R has no answer.
    versions
        Those of R and of the packages that ran.
    notes
        What was left out, and why.
    agreement
        From ``check_stam(old_run=)``, a row for each node of the old run: ``n_samples``, ``correlation``,
        ``mean_difference``, ``max_difference`` and ``same_calls`` (the share on the same side of 0.5). Else None.

    Examples
    --------
    >>> table = pd.DataFrame({"quantity": ["thresholds", "calls"], "verdict": ["pass", "FAIL"]})
    >>> gs.r.CheckResult("Shrunken centroids against pamr", table).passed
    False
    """

    title: str
    table: pd.DataFrame
    versions: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    agreement: pd.DataFrame | None = None

    @property
    def passed(self) -> bool:
        """Whether something was compared, and nothing is outside its tolerance."""
        verdicts = set(self.table["verdict"])
        return "pass" in verdicts and "FAIL" not in verdicts

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        width = self.table["quantity"].str.len().max()
        shown = self.table.assign(quantity=self.table["quantity"].str.ljust(width))
        shown = shown.rename(columns={"quantity": "quantity".ljust(width)})
        lines = [
            f"{self.title}: {'passed' if self.passed else 'FAILED'}",
            shown.to_string(index=False, float_format="{:.3g}".format, na_rep="-"),
            *self.notes,
            ", ".join(f"{name} {version}" for name, version in self.versions.items()),
        ]
        if self.agreement is not None:
            shared = self.agreement[self.agreement["n_samples"] > 0]
            lines += [
                f"\nAgreement with the old run, on the {len(shared):,} of its {len(self.agreement):,} nodes that are "
                "leaves or survive here. There is no verdict, since stam had other rules.",
                shared.to_string(float_format="{:.3g}".format, na_rep="-"),
            ]
        return "\n".join(filter(None, lines))
