"""A time to an event as an outcome."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from .._base.errors import InputError, listing
from .._base.types import Array, Bools, Column, Floats, Ints, Matrix, Record
from .cox import RiskSets
from .design import Design
from .labels import encode_labels, label_text
from .numbers import numbers_in
from .outcome import Outcome
from .survival_figures import judge_risks

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

_HAPPENED = {"true", "t", "yes", "y", "dead", "deceased", "died", "death", "event", "relapse", "relapsed", "recurred"}
_HAPPENED |= {"recurrence", "progressed", "progression"}
_CENSORED = {"false", "f", "no", "n", "alive", "living", "censored", "no event", "diseasefree", "disease free"}


def _meaning(label: str) -> bool | None:
    """Whether a code says that the event happened; None if it does not say."""
    if numbered := re.fullmatch(r"([01])\s*(:.*)?", label):
        return numbered[1] == "1"
    return True if label in _HAPPENED else False if label in _CENSORED else None


def events_in(values: Column, name: str) -> Floats:
    """1 for an event, 0 for a censored time and NaN for a gap, from the codes that people use."""
    labels = encode_labels(values)
    codes = [label_text(label).casefold() for label in labels.classes]
    meanings = [False, True] if sorted(codes) == ["1", "2"] else [_meaning(code) for code in codes]  # R's own codes
    if None in meanings:
        raise InputError(
            f"{name} holds {listing(map(label_text, labels.classes))}, which does not plainly say who had the event. "
            "Code it as 1 for the event and 0 for a censored time."
        )
    return np.array([*meanings, np.nan], np.float64)[labels.codes]


@dataclass(frozen=True)
class Times(Outcome):
    """Each sample's time of follow-up, NaN if unknown, and whether it ended in the event."""

    kind, own_columns = "survival", ("time", "event")
    times: Floats
    events: Bools

    @classmethod
    def read(cls, times: Column, events: Column, time_name: str, event_name: str) -> Self:
        lengths, ended = numbers_in(times, time_name), events_in(events, event_name)
        if (lengths < 0).any():
            raise InputError(
                f"{time_name} holds negative times, such as {np.nanmin(lengths):g}. Correct or blank them."
            )
        return cls(np.where(np.isnan(ended), np.nan, lengths), ended == 1)

    @classmethod
    def of(cls, y: Column) -> Self:
        """From a structured array of the event and then the time, as in scikit-survival."""
        fields = list(getattr(getattr(y, "dtype", None), "names", None) or ())
        if len(fields) != 2:
            raise InputError(
                "y is not a structured array of (event, time). Make one with np.rec.fromarrays([event, time])."
            )
        event, time = fields[::-1] if y.dtype[1].kind == "b" or fields[0].lower() == "time" else fields
        return cls.read(y[time], y[event], f"Field {time!r} of y", f"Field {event!r} of y")

    def checked(self, name: str) -> Self:
        if (n_events := self.summary["n_events"]) < 2:
            raise InputError(f"{name} has {n_events or 'no'} event among the samples with a time. It takes several.")
        return self

    def take(self, rows: Ints) -> Self:
        return type(self)(self.times[rows], self.events[rows])

    def of_new(self, values: "Column | Times") -> "Times":
        return values if isinstance(values, Times) else Times(np.full(len(values), np.nan), np.zeros(len(values), bool))

    @property
    def known(self) -> Ints:
        return np.flatnonzero(~np.isnan(self.times))

    @property
    def y(self) -> Array:
        return np.rec.fromarrays([self.events, self.times], dtype=[("event", bool), ("time", np.float64)])

    @property
    def strata(self) -> Ints:
        return np.unique(self.events, return_inverse=True)[1]

    @property
    def levels(self) -> Ints:
        return 2 * pd.factorize(self.times)[0] + self.events

    @property
    def terms(self) -> pd.DataFrame:
        """The martingale residuals: the event, less what the time at risk would lead one to expect."""
        sets, residuals = RiskSets.of(self.times, self.events), np.empty(len(self.times))
        residuals[sets.order] = sets.fit(np.empty((len(residuals), 0))).residuals
        return pd.DataFrame({"hazard": residuals})

    @property
    def summary(self) -> Record:
        return {"outcome": self.kind, "n_events": int(self.events[self.known].sum())}

    def own_test(self, X: Matrix, nuisance: Floats) -> pd.DataFrame:
        """Cox's score test, and the hazard ratio for one unit: a doubling, on a log2 scale."""
        from scipy.special import ndtr, ndtri

        statistic, ratio, error = RiskSets.of(self.times, self.events).test_genes(X, nuisance)
        half = ndtri(0.975) * error
        columns = {"statistic": statistic, "log_fc": ratio, "log_fc_low": ratio - half, "log_fc_high": ratio + half}
        with np.errstate(over="ignore"):
            return pd.DataFrame(
                columns | {"hazard_ratio": np.exp(ratio), "model_p_value": 2 * ndtr(-np.abs(statistic))}
            )

    def check_trainings(self, trainings: list[Ints]) -> None:
        if min(self.events[rows].sum() for rows in trainings) < 2:
            raise InputError(
                "Fewer than two events are left to learn from when a fold is held out. It takes more events."
            )

    def calls(self, model: "BaseEstimator", X: Matrix) -> pd.DataFrame:
        events = np.where(np.isnan(self.times), np.nan, self.events)
        return pd.DataFrame({"time": self.times, "event": events, "risk": np.asarray(model.predict(X), np.float64)})

    def judge(
        self, calls: pd.DataFrame, units: Ints, cross_validated: bool, design: Design
    ) -> tuple[dict[str, pd.DataFrame], Record]:
        return judge_risks(calls, units, cross_validated, design)
