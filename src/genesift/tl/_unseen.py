"""Where the accuracy of ``shrunken_centroids`` and ``stam`` comes from: a test set, or else outer folds."""

from dataclasses import replace
from numbers import Integral

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, clone

from .._base.errors import InputError, warn
from .._base.types import Splitting
from ..evaluation import Evaluation, final_step, on_folds
from ..evaluation.evaluate import Reader
from ..study import Outcome, Study
from ..study.folds import halved
from ..study.matrix import STREAM_VALUES, Streamed


def in_outer_folds(
    model: BaseEstimator, study: Study[Outcome], cv: Splitting, n_jobs: int | None, read: Reader | None = None
) -> Evaluation | None:
    """Evaluate on the first repeat of ``cross_validate``'s folds.

    None if ``cv`` is None or, with a warning, if the study is too small to spare a fold. A model that is fitted
    to a subsample, with no step before it, may serve several folds: see ``halved``.
    """
    if cv is None:
        return None
    model = clone(model)
    last = final_step(model)
    if not isinstance(last.cv, Integral) and not hasattr(last.cv, "split"):
        last.cv = None  # given inner folds are positions among all samples
    try:
        folds = study.outer_folds(cv, 1, last.random_state)
    except InputError as error:
        if not isinstance(cv, Integral) or int(cv) < 2:
            raise
        warn(f"Accuracy was not estimated. {error}")
        return None
    if sparse.issparse(X := study.X) and X.format == "csr" and X.nnz > STREAM_VALUES:
        study = replace(study, X=Streamed(X, np.arange(len(study))))  # so that no fold copies its training samples
    most = getattr(last, "max_samples", None) if last is model and isinstance(cv, Integral) else None
    if most is None or (halves := halved(folds, study.outcome.strata, study.units, most)) is folds:
        return on_folds(model, study, folds, n_jobs, read)
    unseen, fold_of = on_folds(model, study, halves, n_jobs, read), np.empty(len(study), np.int64)
    for number, (_, test) in enumerate(folds):
        fold_of[test] = number
    return replace(unseen, calls=unseen.calls.assign(fold=fold_of[unseen.rows]))
