"""Steps that change values and keep every gene."""

from typing import Self

import numpy as np

from ..._base.errors import check_choice
from ..._base.types import Column, Floats, Matrix
from ...stats import transforms
from ...stats.estimator import GeneTransformer
from ...stats.moments import class_moments
from ...stats.scaling import Scaling
from ...study.matrix import filled, gene_names, in_memory, map_gene_blocks, map_rows


class _ValueStep(GeneTransformer):
    """A change to each sample's values. New data may hold any genes, unless ``_needs_all_genes``."""

    _needs_all_genes = False
    #: A Pipeline with such a step sees to the scale itself, so the tools do not.
    expects_raw_values = True

    def _change(self, X: Matrix) -> Matrix:
        raise NotImplementedError

    def fit(self, X: Matrix, y: Column = None) -> Self:
        """Remember the genes and the scale of the training data."""
        self._learn_input(X)
        return self

    def transform(self, X: Matrix) -> Matrix:
        """Return the changed values; ``X`` is left as it is."""
        self._check_fitted()
        if self._needs_all_genes:
            values, names = self._new_values(X, np.arange(self.n_features_in_)), self._names
        else:
            values, names = self._locate(X, np.arange(0))[0], gene_names(X)
        return self._named(map_rows(self._change, values), names, X)


class Clip(_ValueStep):
    """Raise values to ``floor`` and lower them to ``ceiling``.

    Examples
    --------
    >>> gs.pp.Clip(100, 16_000).fit_transform([[-5, 250, 20_000]])
    array([[  100.,   250., 16000.]])
    """

    def __init__(self, floor: float | None = None, ceiling: float | None = None) -> None:
        self.floor = floor
        self.ceiling = ceiling

    def _change(self, X: Matrix) -> Matrix:
        return transforms.clipped(X, self.floor, self.ceiling)


class Log(_ValueStep):
    """Take ``log(x + offset)`` to ``base``.

    Examples
    --------
    >>> gs.pp.Log().fit_transform([[1, 8]])
    array([[0., 3.]])
    """

    def __init__(self, base: float = 2, offset: float = 0) -> None:
        self.base = base
        self.offset = offset

    def _change(self, X: Matrix) -> Matrix:
        return transforms.logged(X, self.base, self.offset)


class LogCPM(_ValueStep):
    """Take ``log2(1 + counts)`` after scaling each sample to a total of ``target`` over the training genes.

    Examples
    --------
    >>> gs.pp.LogCPM(target=8).fit_transform([[10, 70]])
    array([[1., 3.]])
    """

    _needs_all_genes = True

    def __init__(self, target: float = 1e6) -> None:
        self.target = target

    def _change(self, X: Matrix) -> Matrix:
        return transforms.depth_logged(X, self.target)


class AutoScale(_ValueStep):
    """Bring raw data to a log scale, as the tools do, and leave logged data and percentages alone.

    Counts, whole or estimated, are scaled to the median depth of the training samples, at most a million, and become
    ``log2(1 + x)``. Other clearly unlogged intensities become ``log2(max(x, floor))``.

    Parameters
    ----------
    kind
        ``"counts"`` or ``"intensities"`` to settle what the values are; by default that is judged from them.

    Attributes
    ----------
    kind_
        ``"counts"``, ``"intensities"`` or ``"unchanged"``.
    description_
        A sentence that says what is done.

    Examples
    --------
    >>> gs.pp.AutoScale().fit([[-20.0, 512.5], [64.0, 9000.0]]).description_
    'The values look like unlogged intensities: floored at 20 and log2-transformed.'
    """

    stored = (*_ValueStep.stored, "kind_", "description_", "target_", "floor_")

    def __init__(self, kind: str | None = None) -> None:
        self.kind = kind

    @property
    def _needs_all_genes(self) -> bool:  # type: ignore[override]
        return self.kind_ == "counts"

    def fit(self, X: Matrix, y: Column = None) -> Self:
        """Decide what scale ``X`` is on."""
        check_choice("kind", self.kind, [None, "counts", "intensities"])
        scaling = Scaling.of(self._learn_input(X), self.kind or "auto")
        self.kind_, self.description_ = scaling.kind, scaling.description
        self.target_, self.floor_ = scaling.target, scaling.floor
        return self

    def _change(self, X: Matrix) -> Matrix:
        return Scaling(self.kind_, self.target_, self.floor_).change(X)


def _medians(values: Floats, start: int, stop: int, _: slice) -> Floats:
    ordered = np.sort(values[:, start:stop], axis=0)
    count = (~np.isnan(ordered)).sum(axis=0, keepdims=True)
    middle = np.take_along_axis(ordered, np.concatenate([(count - 1) // 2, count // 2]), axis=0)
    return np.nan_to_num(middle.mean(axis=0))


class Impute(_ValueStep):
    """Replace missing values by each gene's ``"mean"`` or ``"median"`` in the training samples (0 if it has none).

    Examples
    --------
    >>> gs.pp.Impute().fit_transform([[1.0], [np.nan], [3.0]]).ravel()
    array([1., 2., 3.])
    """

    _needs_all_genes = True
    expects_raw_values = False
    stored = (*_ValueStep.stored, "values_")

    def __init__(self, strategy: str = "mean") -> None:
        self.strategy = strategy

    def fit(self, X: Matrix, y: Column = None) -> Self:
        """Learn each gene's value."""
        check_choice("strategy", self.strategy, ["mean", "median"])
        X = self._learn_input(X)
        self.values_ = class_moments(X).mean[0]
        if self.strategy == "median":
            self.values_ = np.concatenate(map_gene_blocks(_medians, in_memory(X)))
        return self

    def _change(self, X: Matrix) -> Matrix:
        return filled(X, self.values_)
