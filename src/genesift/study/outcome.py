"""What a study sets out to explain. Only the subclasses know what kind of outcome they are."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar, Self

import pandas as pd

from .._base.types import Array, Column, Floats, Ints, Matrix, Record
from .design import Design

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator


class Outcome(ABC):
    """A value for each sample, which may be unknown for some."""

    #: What it is called in a message.
    kind: ClassVar[str] = "classes"
    #: The columns of :meth:`calls` that hold the outcome itself.
    own_columns: ClassVar[tuple[str, ...]] = ("label",)

    @abstractmethod
    def checked(self, name: str) -> Self:
        """Refuse an outcome from which nothing can be learnt."""

    def own_test(self, X: Matrix, nuisance: Floats) -> pd.DataFrame | None:
        """Columns that take the place of the linear model's in the gene test, if it has a model of its own."""
        return None

    @abstractmethod
    def take(self, rows: Ints) -> Self:
        """The outcome of some samples."""

    @abstractmethod
    def of_new(self, values: Column) -> Self:
        """The outcome of other samples, read in the same terms."""

    @property
    @abstractmethod
    def known(self) -> Ints:
        """The positions of the samples whose outcome is known."""

    @property
    @abstractmethod
    def y(self) -> Array:
        """What scikit-learn's ``fit`` takes."""

    @property
    @abstractmethod
    def strata(self) -> Ints:
        """Numbers from 0, which folds and subsamples keep in balance."""

    @property
    @abstractmethod
    def levels(self) -> Ints:
        """Numbers from 0, equal where the outcomes are."""

    @property
    @abstractmethod
    def terms(self) -> pd.DataFrame:
        """Samples x the terms that stand for it in a linear model."""

    @property
    @abstractmethod
    def summary(self) -> Record:
        """The figures that every result records of it."""

    @abstractmethod
    def check_trainings(self, trainings: list[Ints]) -> None:
        """Refuse training sets that leave too little to learn from."""

    @abstractmethod
    def calls(self, model: "BaseEstimator", X: Matrix) -> pd.DataFrame:
        """A row for each of these samples: its own outcome, and what a fitted model makes of its values ``X``."""

    @abstractmethod
    def judge(
        self, calls: pd.DataFrame, units: Ints, cross_validated: bool, design: Design
    ) -> tuple[dict[str, pd.DataFrame], Record]:
        """Tables and figures of accuracy, given a call and an independent unit for each of these samples."""
