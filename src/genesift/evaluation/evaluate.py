"""Calls on samples that had no part in fitting, and how accurate they are."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from .._base.errors import warn
from .._base.parallel import parallel_map
from .._base.types import Array, Ints, Matrix, Record
from ..study import Outcome, Study
from ..study.folds import Fold
from ..transfer import CALLED
from ..transfer.placement import withheld_notice
from .arrival import Arrival, arrive
from .models import final_step, fit_model, prepared, selected_genes

#: What else to ask of a fitted final step, given the values that it sees: an array with a row for each sample.
Reader: TypeAlias = Callable[[BaseEstimator, Matrix], Array]
_PLACE = ["sample", "repeat", "fold"]


@dataclass(frozen=True)
class Evaluation:
    """A call for each sample and repeat, by repeat and then in the study's order. A test set is a single fold."""

    #: ``sample``, ``repeat`` and ``fold``, then the outcome's own columns.
    calls: pd.DataFrame
    #: For each call, the sample's position in the study, and what the reader gave.
    rows: Ints
    readings: Array
    #: For each fold, the genes that its model uses; empty for a model that selects none.
    selections: list[Array]
    #: The accuracy. Both are empty if no sample's outcome is known.
    tables: dict[str, pd.DataFrame]
    figures: Record
    #: For a test set: how its samples met the model.
    arrival: Arrival | None = None

    @property
    def readable_calls(self) -> pd.DataFrame:
        """The calls of the samples with a label whose readings mean something."""
        calls = self.calls if self.arrival is None else self.calls[self.arrival.readable]
        return calls.dropna(subset="label")

    @property
    def by_sample(self) -> pd.DataFrame:
        """The calls of a single repeat, under the samples' names."""
        return self.calls.drop(columns=_PLACE[1:]).set_index("sample")


@dataclass(frozen=True)
class _Part:
    """What one fitted model says of its unseen samples."""

    calls: pd.DataFrame
    readings: Array
    genes: Array | None


def _ask(fitted: BaseEstimator, unseen: Study[Outcome], read: Reader | None, genes: Array | None = None) -> _Part:
    X, last = prepared(fitted, unseen.named, unseen.design), final_step(fitted)
    return _Part(unseen.outcome.calls(last, X), np.empty((len(unseen), 0)) if read is None else read(last, X), genes)


def _refit(fold: Fold, model: BaseEstimator, study: Study[Outcome], read: Reader | None) -> _Part:
    train, test = fold
    fitted = fit_model(model, study.take(train), portable=False)
    names = np.arange(study.X.shape[1]).astype(str) if study.genes is None else study.genes.to_numpy(dtype=object)
    return _ask(fitted, study.take(test), read, selected_genes(fitted, names))


def _judged(study: Study[Outcome], parts: list[_Part], tests: list[Ints], cross_validated: bool) -> Evaluation:
    rows = np.concatenate(tests)
    repeats = pd.Series(rows).groupby(rows).cumcount().to_numpy()
    folds = np.repeat(np.arange(len(tests)), [len(test) for test in tests])
    folds -= pd.Series(folds).groupby(repeats).transform("min").to_numpy()  # from 0 in each repeat
    place = pd.DataFrame(dict(zip(_PLACE, (study.samples[rows], repeats, folds), strict=True)))
    order = np.lexsort((rows, repeats))
    calls = place.join(pd.concat([part.calls for part in parts], ignore_index=True)).iloc[order].reset_index(drop=True)
    rows, readings = rows[order], np.concatenate([part.readings for part in parts])[order]

    tables: dict[str, pd.DataFrame] = {}
    figures: Record = {}
    known = study.outcome.take(rows).known
    if "status" in calls:
        known = known[calls["status"].to_numpy()[known] == CALLED]
    if len(known):
        judged = rows[known]
        outcome, design = study.outcome.take(judged), study.design.take(judged)
        tables, figures = outcome.judge(calls.iloc[known], study.units[judged], cross_validated, design)
        source = "outer cross-validation" if cross_validated else "test set"
        figures |= {"accuracy_from": source, "n_unseen": len(np.unique(judged))}
    return Evaluation(calls, rows, readings, [part.genes for part in parts if part.genes is not None], tables, figures)


def judged_calls(study: Study[Outcome], calls: list[pd.DataFrame], tests: list[Ints]) -> Evaluation:
    """Judge as one the calls that several models made, each on its own test samples."""
    return _judged(study, [_Part(part, np.empty((len(part), 0)), None) for part in calls], tests, cross_validated=True)


def on_folds(
    model: BaseEstimator, study: Study[Outcome], folds: list[Fold], n_jobs: int | None, read: Reader | None = None
) -> Evaluation:
    """Refit all of the model on each fold's training samples, and call its held-out ones."""
    parts = parallel_map(_refit, folds, model, study, read, n_jobs=n_jobs, description="Cross-validating")
    return _judged(study, parts, [test for _, test in folds], cross_validated=True)


def on_test(fitted: BaseEstimator, test: Study[Outcome], read: Reader | None = None, align: str = "auto") -> Evaluation:
    """Call new samples with a fitted model, and judge the calls of those whose outcome is known.

    The calls gain ``status`` and ``alignment``. A sample whose status is not "ok" has no call, and is not judged.
    """
    arrival = arrive(fitted, test, align)
    if notice := withheld_notice(arrival.placement.status):
        warn(notice)
    calls, placement = test.outcome.calls(arrival.caller, arrival.X), arrival.placement
    calls.loc[~placement.called, calls.columns.drop(list(test.outcome.own_columns))] = np.nan
    calls = calls.assign(status=placement.status, alignment=np.where(placement.called, placement.alignment, ""))
    readings = np.empty((len(test), 0)) if read is None else read(arrival.last, arrival.X)
    found = _judged(test, [_Part(calls, readings, None)], [np.arange(len(test))], cross_validated=False)
    return replace(found, figures=found.figures | arrival.summary, arrival=arrival)
