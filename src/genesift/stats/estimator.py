"""What genesift's scikit-learn estimators share: checks at fitting, and matching genes by name afterwards."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import DataConversionWarning, NotFittedError

from .._base.errors import InputError, listing
from .._base.log import logger
from .._base.types import Array, Ints, Matrix
from .folds import group_codes
from .labels import class_labels
from .matrix import as_matrix, gene_names, take_columns, take_rows, with_genes
from .scale import check_same_scale, measure_scale


@dataclass(frozen=True)
class Training:
    """The labelled samples of a call to ``fit``."""

    X: Matrix
    codes: Ints
    classes: Array
    groups: Ints | None


class GeneEstimator(BaseEstimator):
    """Base of the estimators. ``X`` may be sparse or streamed, and may have missing values."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        return tags

    def _learn_input(self, X: Any) -> Matrix:
        """Check ``X`` and remember its genes and its scale."""
        values, names = as_matrix(X), gene_names(X)
        self.__dict__.pop("feature_names_in_", None)
        if names is not None:
            self.feature_names_in_ = np.asarray(names.astype(str), dtype=object)
        self.n_features_in_ = values.shape[1]
        self.input_scale_ = measure_scale(values)
        return values

    def _training(self, X: Any, y: Any, groups: Any = None) -> Training:
        """Check the arguments of a supervised ``fit``; set ``classes_`` and ``n_unlabelled_``."""
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        values = self._learn_input(X)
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
        labels = class_labels(y)
        self.classes_, self.n_unlabelled_ = labels.classes, labels.n_unlabelled
        if labels.n_unlabelled:
            logger.info("Left out %d samples without a label.", labels.n_unlabelled)
        rows, units = labels.labelled, group_codes(groups, values.shape[0])
        return Training(
            take_rows(values, rows),
            labels.codes[rows],
            labels.classes,
            None if units is None else units[rows],
        )

    def _check_fitted(self) -> None:
        if not hasattr(self, "n_features_in_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    @property
    def _names(self) -> Array | None:
        return getattr(self, "feature_names_in_", None)

    def _genes(self, columns: Ints) -> Array:
        """The names of training columns where ``X`` had them, else their positions."""
        return columns if self._names is None else self._names[columns]

    def _locate(self, X: Any, columns: Ints) -> tuple[Matrix, Ints]:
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

    def _new_values(self, X: Any, columns: Ints) -> Matrix:
        """The given training columns of new data: in memory, unless that is all of it. Sparse and NaN stay."""
        values, found = self._locate(X, columns)
        return values if np.array_equal(found, np.arange(values.shape[1])) else take_columns(values, found)


class GeneTransformer(TransformerMixin, GeneEstimator):
    """Base of the pipeline steps. Genes that come in with names go out with names."""

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The names of the genes that come out."""
        self._check_fitted()
        names = self._names if input_features is None else input_features
        return np.array([f"x{i}" for i in range(self.n_features_in_)] if names is None else names, dtype=object)

    def _named(self, values: Matrix, names: Any, X: Any) -> Any:
        """The result of transforming ``X``, with its sample names too."""
        result = with_genes(values, None if gene_names(X) is None else names)
        if isinstance(result, pd.DataFrame) and isinstance(X, pd.DataFrame):
            result.index = X.index
        return result


class GeneSubset(GeneTransformer):
    """Base of the steps that keep some genes: ``fit`` sets ``columns_`` to their ascending positions."""

    columns_: Ints

    def transform(self, X: Any) -> Any:
        """Keep the chosen genes, in the order of the training columns."""
        self._check_fitted()
        names = None if self._names is None else self._names[self.columns_]
        return self._named(self._new_values(X, self.columns_), names, X)

    def get_support(self, indices: bool = False) -> Array:
        """Which training columns are kept: a mask, or their positions."""
        self._check_fitted()
        return self.columns_ if indices else np.isin(np.arange(self.n_features_in_), self.columns_)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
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
