"""What genesift's scikit-learn estimators share: checks at fitting, and matching genes by name afterwards."""

import warnings
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.exceptions import DataConversionWarning, NotFittedError
from sklearn.utils import Tags

from .._base.errors import InputError, listing
from .._base.log import logger
from .._base.types import Array, Column, Floats, Ints, Matrix
from ..study import Classes, Design, Outcome, Study
from ..study.matrix import as_matrix, gene_names, in_memory, take_columns, with_genes
from .scale import check_same_scale, measure_scale


class GeneEstimator(BaseEstimator):
    """Base of the estimators. ``X`` may be an AnnData, sparse or streamed, and may have missing values."""

    #: The fitted attributes that a model file holds. Changing them takes a migration in ``io/models``.
    stored: ClassVar[tuple[str, ...]] = ("feature_names_in_", "n_features_in_", "input_scale_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        return tags

    def _learn_input(self, X: Matrix) -> Matrix:
        """Check ``X`` and remember its genes and its scale."""
        values, names = as_matrix(X), gene_names(X)
        self.__dict__.pop("feature_names_in_", None)
        if names is not None:
            self.feature_names_in_ = np.asarray(names.astype(str), dtype=object)
        self.n_features_in_ = values.shape[1]
        self.input_scale_ = measure_scale(values)
        return values

    def _check_fitted(self) -> None:
        if not hasattr(self, "n_features_in_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    @property
    def _names(self) -> Array | None:
        return getattr(self, "feature_names_in_", None)

    def _genes(self, columns: Ints) -> Array:
        """The names of training columns where ``X`` had them, else their positions."""
        return columns if self._names is None else self._names[columns]

    def _locate(self, X: Matrix, columns: Ints) -> tuple[Matrix, Ints]:
        """Check new data, and find the given training columns in it: by name if both sides have names."""
        self._check_fitted()
        values, names = as_matrix(X), gene_names(X)
        if names is not None and self._names is not None:
            columns = _match(self._names, columns, pd.Index(names.astype(str), dtype=object))
        elif values.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {values.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input. Give the same genes, or name them on both sides."
            )
        check_same_scale(self.input_scale_, measure_scale(values))
        return values, columns

    def _new_values(self, X: Matrix, columns: Ints) -> Matrix:
        """The given training columns of new data: in memory, unless that is all of it. Sparse and NaN stay."""
        values, found = self._locate(X, columns)
        return values if np.array_equal(found, np.arange(values.shape[1])) else take_columns(values, found)


class Learner(GeneEstimator):
    """Base of the estimators that learn from an outcome."""

    stored = (*GeneEstimator.stored, "n_unlabelled_")
    learns: ClassVar[type[Outcome]]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _outcome(self, y: Column) -> Outcome:
        raise NotImplementedError

    def _study(self, X: Matrix, y: Column, groups: Column = None) -> Study[Any]:
        """The labelled samples among scikit-learn's arguments."""
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        values = with_genes(as_matrix(X), gene_names(X))
        if not isinstance(y, list | tuple | pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
            y = np.asarray(y)
        if np.ndim(y) == 2 and np.shape(y)[1] == 1:
            warnings.warn("A column-vector y was passed when a 1d array was expected.", DataConversionWarning, 3)
            y = np.ravel(y)
        if np.shape(y) != (values.shape[0],):
            raise InputError(
                f"y has shape {np.shape(y)}, but X has {values.shape[0]} samples in rows. "
                "Give one label for each sample; transpose X if its rows are genes."
            )
        return Study.of(values, self._outcome(y), Design.of(len(y), groups)).labelled()

    def fit(self, X: Matrix, y: Column, groups: Column = None) -> Self:
        """Fit to the samples that have a label. Those that share a value of ``groups`` come from one subject."""
        study = self._study(X, y, groups)
        self.fit_study(study)
        self._finish_fit(study, X)
        self.n_unlabelled_ = len(study.source) - len(study)
        if self.n_unlabelled_:
            logger.info("Left out %d samples without a label.", self.n_unlabelled_)
        return self

    def fit_study(self, study: Study[Outcome]) -> Self:
        """Fit to a study, as the tools and their folds do."""
        if not isinstance(study.outcome, self.learns):
            raise InputError(
                f"{type(self).__name__} needs {self.learns.kind} as its outcome, not {study.outcome.kind}. "
                "Leave the model out, for one that fits."
            )
        self._learn_input(study.named)
        self.n_unlabelled_ = 0
        self._fit(study)
        return self

    def _fit(self, study: Study[Any]) -> None:
        raise NotImplementedError

    def _finish_fit(self, study: Study[Any], X: Matrix) -> None:
        """What ``fit`` adds to :meth:`fit_study`, and a fold can do without."""


class Supervised(Learner):
    """Base of the estimators that learn from classes."""

    stored = (*Learner.stored, "classes_")
    learns = Classes

    def _outcome(self, y: Column) -> Classes:
        return Classes.of(y)

    def fit_study(self, study: Study[Outcome]) -> Self:
        if isinstance(study.outcome, Classes):
            self.classes_ = study.outcome.classes
        return super().fit_study(study)


class Classifier(ClassifierMixin, Supervised):
    """Base of the classifiers."""

    calls_the_likeliest = True

    def _scores(self, X: Matrix) -> Floats:
        """Samples x classes: log probabilities, up to a constant for each sample."""
        raise NotImplementedError

    def decision_function(self, X: Matrix) -> Floats:
        """The log odds of the second of two classes; of more, each one's score, whose softmax is its probability."""
        self._check_fitted()
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict_proba(self, X: Matrix) -> Floats:
        """Samples x ``classes_``. If ``X`` names its genes, it needs only those that the model uses."""
        self._check_fitted()
        return softmax(self._scores(X), axis=1)

    def predict(self, X: Matrix) -> Array:
        """The likeliest class of each sample."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


class GeneTransformer(TransformerMixin, GeneEstimator):
    """Base of the pipeline steps. Genes that come in with names go out with names."""

    def get_feature_names_out(self, input_features: Column = None) -> Array:
        """The names of the genes that come out."""
        self._check_fitted()
        names = self._names if input_features is None else input_features
        return np.array([f"x{i}" for i in range(self.n_features_in_)] if names is None else names, dtype=object)

    def _named(self, values: Matrix, names: Column, X: Matrix) -> Matrix:
        """The result of transforming ``X``, with its sample names too."""
        result = with_genes(values, None if gene_names(X) is None else names)
        if isinstance(result, pd.DataFrame) and isinstance(X, pd.DataFrame):
            result.index = X.index
        return result


class GeneSubset(GeneTransformer):
    """Base of the steps that keep some genes: ``fit`` sets ``columns_`` to their ascending positions."""

    columns_: Ints

    def transform(self, X: Matrix) -> Matrix:
        """Keep the chosen genes, in the order of the training columns."""
        self._check_fitted()
        names = None if self._names is None else self._names[self.columns_]
        return self._named(self._new_values(X, self.columns_), names, X)

    def inverse_transform(self, X: Matrix) -> Matrix:
        """Put the kept genes back among the training columns, with zeros for the others."""
        self._check_fitted()
        values, n_kept = in_memory(as_matrix(X)), len(self.columns_)
        if values.shape[1] != n_kept:
            raise InputError(f"X has {values.shape[1]} genes, but {n_kept} were kept. Give what transform returned.")
        if sparse.issparse(values):
            spread = (np.ones(n_kept, values.dtype), (np.arange(n_kept), self.columns_))
            return self._named(values @ sparse.csr_array(spread, (n_kept, self.n_features_in_)), self._names, X)
        whole = np.zeros((len(values), self.n_features_in_), values.dtype)
        whole[:, self.columns_] = values
        return self._named(whole, self._names, X)

    def get_support(self, indices: bool = False) -> Array:
        """Which training columns are kept: a mask, or their positions."""
        self._check_fitted()
        return self.columns_ if indices else np.isin(np.arange(self.n_features_in_), self.columns_)

    def get_feature_names_out(self, input_features: Column = None) -> Array:
        """The names of the kept genes."""
        return super().get_feature_names_out(input_features)[self.columns_]


def _match(trained: Array, columns: Ints, names: pd.Index) -> Ints:
    if np.array_equal(trained, names.to_numpy()):
        return columns
    wanted = pd.Index(trained[columns], dtype=object)
    repeated = wanted.intersection([*names[names.duplicated()], *trained[pd.Index(trained).duplicated()]])
    if len(repeated):
        raise InputError(
            f"Gene names {listing(repeated)} stand for several columns, so they cannot be matched. "
            "Make the names unique, or collapse probes with gs.pp.collapse_probes."
        )
    first = np.flatnonzero(~names.duplicated())
    found = names[first].get_indexer(wanted)
    if (found < 0).any():
        raise InputError(
            f"{(found < 0).sum():,} of the {len(wanted):,} genes that the model needs are missing from the new "
            f"data: {listing(wanted[found < 0], 20)}. Its genes are named like {listing(names[:3])}. "
            "Add the missing genes, or use the same kind of id as in training."
        )
    return first[found]
