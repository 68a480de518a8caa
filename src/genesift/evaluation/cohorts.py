"""Accuracy in a cohort or site that the model has never seen."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from .._base.errors import InputError
from .._base.parallel import parallel_map
from .._base.types import Ints
from ..study import Outcome, Study
from ..study.folds import Fold
from .evaluate import Evaluation, judged_calls, on_test
from .models import fit_model

#: More batches than this are runs or plates, not cohorts.
MOST_COHORTS = 20


def _fold(study: Study[Outcome], inside: Ints) -> Fold:
    """A subject that the cohort shares with others is left out of training."""
    return np.flatnonzero(~np.isin(study.units, study.units[inside])), inside


def _leave_out(fold: Fold, model: BaseEstimator, study: Study[Outcome]) -> Evaluation | str:
    """The cohort's evaluation, or why the others cannot stand in for it."""
    train, test = fold
    cohort = study.take(test)
    assert cohort.design.terms is not None
    terms = cohort.design.terms.copy()
    terms.loc[:, terms.columns.get_level_values(0) == study.design.summary["batch"]] = np.nan  # an unknown batch
    try:
        study.outcome.check_trainings([train])
        fitted = fit_model(model, study.take(train))
        return replace(on_test(fitted, replace(cohort, design=replace(cohort.design, terms=terms))), arrival=None)
    except InputError as error:
        return str(error)


def on_cohorts(
    model: BaseEstimator, study: Study[Outcome], names: pd.Series, n_jobs: int | None
) -> tuple[pd.DataFrame, Evaluation | None]:
    """Leave each batch out in turn, and call it as another laboratory's data. ``names`` has each sample's batch.

    Gives a row of figures for each batch, and the evaluation of all their calls together.
    """
    members = names.groupby(names.astype(str).to_numpy(), sort=False).indices
    folds = [_fold(study, inside) for inside in members.values()]
    found = parallel_map(_leave_out, folds, model, study, n_jobs=n_jobs, description="Leaving out cohorts")
    rows, calls, tests = [], [], []
    for (_, test), one in zip(folds, found, strict=True):
        if isinstance(one, str):
            rows.append({"n_samples": len(test), "skipped": one})
            continue
        rows.append({"n_samples": len(test), "skipped": ""} | {k: v for k, v in one.figures.items() if not np.ndim(v)})
        calls.append(one.by_sample.reset_index(drop=True))
        tests.append(test)
    table = pd.DataFrame(rows, pd.Index(list(members), name="cohort")).infer_objects()
    table = table.select_dtypes("number").join(table.filter(["alignment", "skipped"]).fillna(""))
    return table, judged_calls(study, calls, tests) if calls else None
