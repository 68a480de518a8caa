"""A measured number as an outcome."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from .._base.errors import InputError, listing
from .._base.types import Array, Column, Floats, Ints, Matrix, Record
from .accuracy import INFLATION
from .design import Design
from .labels import encode_labels
from .outcome import Outcome

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

_FEWEST = 10


def numbers_in(values: Column, name: str) -> Floats:
    """Numbers, which may have been read as text or categories; NaN for a gap."""
    labels = encode_labels(values)
    numbers = pd.to_numeric(pd.Series(labels.classes, dtype=object), "coerce").to_numpy(np.float64)
    if (wrong := ~np.isfinite(numbers) & (labels.classes.astype(str) != "NA")).any():
        raise InputError(f"{name} holds {listing(labels.classes[wrong], 3)}, not numbers. Correct or blank them.")
    return np.append(numbers, np.nan)[labels.codes]


@dataclass(frozen=True)
class Numbers(Outcome):
    """Each sample's value; NaN if unknown."""

    kind, own_columns = "number", ("value",)
    values: Floats

    def checked(self, name: str) -> Self:
        if len(self.known) < 4 or not np.ptp(self.values[self.known]):
            raise InputError(f"{name} is known for {len(self.known)} sample(s). It takes at least four, which differ.")
        return self

    def take(self, rows: Ints) -> Self:
        return type(self)(self.values[rows])

    def of_new(self, values: "Column | Numbers") -> "Numbers":
        return values if isinstance(values, Numbers) else Numbers(np.full(len(values), np.nan))

    @property
    def known(self) -> Ints:
        return np.flatnonzero(~np.isnan(self.values))

    @property
    def y(self) -> Array:
        return self.values

    @property
    def strata(self) -> Ints:
        """The lower and the upper half, or quarters in a larger study."""
        known = self.values[self.known]
        cuts = np.quantile(known, [0.25, 0.5, 0.75] if len(known) >= 40 else [0.5]) if len(known) else known
        return np.unique(np.searchsorted(cuts, self.values), return_inverse=True)[1]

    @property
    def levels(self) -> Ints:
        return pd.factorize(self.values)[0]

    @property
    def terms(self) -> pd.DataFrame:
        return pd.DataFrame({"slope": self.values - self.values.mean()})

    @property
    def summary(self) -> Record:
        return {"outcome": self.kind}

    def check_trainings(self, trainings: list[Ints]) -> None:
        if min(len(np.unique(self.values[rows])) * (len(rows) >= 4) for rows in trainings) < 2:
            raise InputError(
                "Too few different values are left to learn from when a fold is held out. It takes more samples."
            )

    def calls(self, model: "BaseEstimator", X: Matrix) -> pd.DataFrame:
        return pd.DataFrame({"value": self.values, "predicted": np.asarray(model.predict(X), np.float64).ravel()})

    def judge(
        self, calls: pd.DataFrame, units: Ints, cross_validated: bool, design: Design
    ) -> tuple[dict[str, pd.DataFrame], Record]:
        """R², with an interval from the subjects' influence on the logarithm of the unexplained share."""
        from scipy.special import stdtrit

        errors, spreads = (self.values - calls["predicted"].to_numpy()) ** 2, (self.values - self.values.mean()) ** 2
        if not spreads.any():
            return {}, {}
        left = max(errors.sum() / spreads.sum(), 1e-300)
        influence = pd.Series(errors / (errors.sum() or 1) - spreads / spreads.sum()).groupby(units).sum().to_numpy()
        variance = influence @ influence * (INFLATION if cross_validated else 1)
        factor = np.exp(stdtrit(max(len(influence) - 2, 1), 0.975) * np.sqrt(variance))
        figures: Record = {
            "r_squared": 1 - left,
            "r_squared_low": 1 - left * factor,
            "r_squared_high": 1 - left / factor,
        }
        figures |= {"correlation": calls["value"].corr(calls["predicted"]), "rmse": np.sqrt(errors.mean())}
        too_few = len(influence) < _FEWEST
        return {}, figures | {
            "chance": 0.0,
            "too_few": too_few,
            "above_chance": bool(left * factor < 1) and not too_few,
        }
