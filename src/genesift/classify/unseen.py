"""Calls of the centroid classifiers on samples that had no part in fitting: a test set, or outer folds."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from .._base.errors import InputError, warn
from .._base.parallel import parallel_map
from .._base.types import Array, Floats, Ints
from ..stats.folds import Fold
from ..stats.matrix import take_rows
from .validation import final_step, fit_model, outer_folds, prepared


@dataclass(frozen=True)
class Unseen:
    """Held-out samples: their positions, their folds, and what the models without them said."""

    rows: Ints
    folds: Ints
    values: Floats
    #: Their groups, or their positions again.
    units: Ints


def _held_out(fold: Fold, model: Any, X: Any, y: Array, groups: Ints | None, read: Callable[..., Floats]) -> Floats:
    train, test = fold
    fitted = fit_model(model, take_rows(X, train), y[train], None if groups is None else groups[train])
    return read(final_step(fitted), prepared(fitted, take_rows(X, test)))


def refit_in_folds(
    model: Any, X: Any, y: Array, groups: Ints | None, cv: Any, read: Callable[..., Floats], n_jobs: int | None
) -> Unseen | None:
    """Refit everything in each fold, and collect ``read(classifier, held-out values)``.

    None if ``cv`` is None or, with a warning, if a class is too small to spare a fold.
    """
    if cv is None:
        return None
    model = clone(model)
    last = final_step(model)
    if not isinstance(last.cv, Integral) and not hasattr(last.cv, "split"):
        last.cv = None  # given folds are positions among all samples
    classes, codes = np.unique(y, return_inverse=True)
    try:
        folds = outer_folds(cv, 1, classes, codes, groups, last.random_state)
    except InputError as error:
        if not isinstance(cv, Integral) or int(cv) < 2:
            raise
        warn(f"Accuracy was not estimated. {error}")
        return None
    values = parallel_map(_held_out, folds, model, X, y, groups, read, n_jobs=n_jobs, description="Outer folds")
    rows = np.concatenate([test for _, test in folds])
    order = np.argsort(rows, kind="stable")
    ids = np.repeat(np.arange(len(folds)), [len(test) for _, test in folds])
    rows = rows[order]
    return Unseen(rows, ids[order], np.concatenate(values)[order], rows if groups is None else groups[rows])


def read_classes(model: Any, X: Any) -> Floats:
    """Class probabilities."""
    return model.predict_proba(X)


def read_symptoms(leaves: pd.Series, model: Any, X: Any) -> Floats:
    """Class probabilities, then the roots', then those of the given leaves, as this fold's ``StAM`` has them.

    ``leaves`` gives, by node id, the prior that stands in for a leaf whose genes a filter has removed.
    """
    own = model.nodes_.index[model.nodes_["kind"] == "leaf"]
    at = own.str.removesuffix(":direct").get_indexer(leaves.index.str.removesuffix(":direct"))
    n_roots = len(model.roots_)
    nodes = model.predict_nodes(X, [*model.roots_["node"], *own[at[at >= 0]]]).to_numpy()
    probabilities = np.full((len(nodes), len(leaves)), leaves.to_numpy())
    probabilities[:, at >= 0] = nodes[:, n_roots:]
    return np.hstack([model.predict_proba(X), nodes[:, :n_roots], probabilities])
