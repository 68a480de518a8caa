"""Classifiers that keep a summary of their training data, notice data that has drifted, and can call it anyway."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np
from scipy.special import softmax

from .._base.errors import warn
from .._base.types import Floats, Ints, Matrix
from ..stats.estimator import Classifier
from ..stats.scale import on_log_scale
from ..study import Classes, Study
from ..study.matrix import as_matrix, gene_names
from ..transfer import Placement, Reference, drifted, place
from ..transfer.genes import by_name, by_position
from ..transfer.placement import View, is_empty

#: The share of its lead that the likeliest class keeps for a sample that has drifted.
_DRIFTED_CONFIDENCE = 0.2


class PortableClassifier(Classifier):
    """Base of the classifiers that :func:`genesift.tl.predict` can carry to another platform."""

    stored = (*Classifier.stored, "reference_")
    #: None for a model that is fitted within a fold, or comes from a file of format version 1.
    reference_: Reference | None = None

    def _columns_read(self) -> Ints:
        """The training columns that prediction reads."""
        raise NotImplementedError

    def _columns_used(self) -> Ints:
        """Those of them that make the call."""
        return self._columns_read()

    def _learn_input(self, X: Matrix) -> Matrix:
        self.reference_ = None
        return super()._learn_input(X)

    def _finish_fit(self, study: Study[Classes], X: Matrix) -> None:
        study = replace(study, gene_table=X.var if hasattr(X, "var_names") else None)
        self.remember(study, study)

    def remember(self, study: Study[Classes], given: Study[Classes]) -> None:
        """Summarise the study that was just fitted. ``given`` is the same before preprocessing."""
        study = replace(study, outcome=study.outcome.against_rest(getattr(self, "positive", None)))
        self.reference_ = Reference.of(study, self.input_scale_, given)

    def trusting(self) -> Self:
        """This model, taking all values as they are."""
        model = copy(self)
        model.reference_ = None
        return model

    def _guarded(self, X: Matrix, probabilities_of: Callable[[Matrix], Floats], columns: Ints) -> Floats:
        """The probabilities; for a sample that has drifted, those of a call on it alone, drawn close to even."""
        probabilities, reference = probabilities_of(X), self.reference_
        if reference is None:
            return probabilities
        names = gene_names(X)
        if names is None or self._names is None:
            match = by_position(self.n_features_in_)
        else:
            match = by_name(self._names, names.astype(str).to_numpy(dtype=object))
        everything = View(as_matrix(X), match)
        rows = np.flatnonzero(drifted(reference, everything))
        if not len(rows):
            return probabilities
        warn(
            f"{len(rows):,} of the {len(probabilities):,} samples are not like the training data, so their "
            "probabilities are nearly even. gs.tl.predict aligns such samples, or says why it cannot call them."
        )
        home = everything.take(rows)
        away = View(home.X if reference.logged else on_log_scale(home.X, self.input_scale_), match)
        placement = place(reference, home, away, columns, is_empty(home.X), "sample", bool(match.found.all()))
        alone = placed_probabilities(placement, probabilities_of(placement.model_input(reference, home, away, columns)))
        even = 1 / probabilities.shape[1]
        probabilities[rows] = even + _DRIFTED_CONFIDENCE * np.where(placement.called[:, None], alone - even, 0)
        return probabilities

    def _probabilities(self, X: Matrix) -> Floats:
        return softmax(self._scores(X), axis=1)

    def predict_proba(self, X: Matrix) -> Floats:
        """Samples x ``classes_``. If ``X`` names its genes, it needs only those that the model uses.

        No row depends on another. One that has plainly drifted from the training data gets nearly even probabilities.
        """
        self._check_fitted()
        return self._guarded(X, self._probabilities, self._columns_read())

    def placed(self, placement: Placement) -> Classifier:
        """A stand-in for this model, which calls the values from ``placement.model_input``."""
        return _Placed(self.trusting(), placement)


def placed_probabilities(placement: Placement, own: Floats) -> Floats:
    """A model's own probabilities, with the reserve's for the samples that it calls."""
    return np.where(placement.by_reserve[:, None], softmax(placement.log_odds, axis=1), own)


class _Placed(Classifier):
    def __init__(self, model: PortableClassifier, placement: Placement) -> None:
        self.model, self.placement, self.classes_ = model, placement, model.classes_

    def predict_proba(self, X: Matrix) -> Floats:
        return placed_probabilities(self.placement, self.model.predict_proba(X))
