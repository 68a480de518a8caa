"""Samples with all that a supervised method may know of them."""

from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Generic, Self, TypeVar

import numpy as np
import pandas as pd

from .._base.errors import InputError, check_count
from .._base.seeds import child_seeds
from .._base.types import Array, Ints, Matrix, Record, Splitting
from .design import Design
from .folds import Fold, make_folds, shuffled_orders, subsample
from .matrix import as_matrix, gene_names, take_columns, take_rows, with_genes
from .outcome import Outcome

Kind = TypeVar("Kind", bound=Outcome, covariant=True)
Given = TypeVar("Given", bound=Outcome)


@dataclass(frozen=True)
class Study(Generic[Kind]):
    """Values, gene ids, an outcome and a design. It travels whole, from a tool down to a method."""

    #: Samples x genes, without names.
    X: Matrix
    #: The genes' names, or None where they have only positions.
    genes: pd.Index | None
    outcome: Kind
    design: Design
    #: The samples' positions in the data that the study came from, and the names of all samples there.
    rows: Ints
    source: pd.Index = field(repr=False)
    #: The table of genes there, which may give them other ids.
    gene_table: pd.DataFrame | None = field(default=None, repr=False)

    @staticmethod
    def of(X: Matrix, outcome: Given, design: Design | None = None, samples: pd.Index | None = None) -> "Study[Given]":
        """All samples of a matrix, which may carry gene names."""
        values = as_matrix(X)
        source = pd.RangeIndex(values.shape[0]) if samples is None else samples
        return Study(values, gene_names(X), outcome, design or Design(), np.arange(len(source)), source)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def samples(self) -> pd.Index:
        return self.source[self.rows].rename("sample")

    @property
    def named(self) -> Matrix:
        """The values with their gene names, as an estimator takes them."""
        return with_genes(self.X, self.genes)

    @property
    def units(self) -> Ints:
        """What is independent: the subjects, or else the samples."""
        return self.rows if self.design.subjects is None else self.design.subjects

    @property
    def summary(self) -> Record:
        """The figures that every supervised result records."""
        sizes = {"n_samples": len(self), "n_unlabelled": len(self.source) - len(self)}
        if self.design.subjects is not None:
            sizes["n_subjects"] = len(pd.unique(self.design.subjects))
        return sizes | self.outcome.summary | self.design.summary

    def take(self, rows: Ints) -> Self:
        """Some of the samples, by position."""
        outcome, design = self.outcome.take(rows), self.design.take(rows)
        return replace(self, X=take_rows(self.X, rows), outcome=outcome, design=design, rows=self.rows[rows])

    def labelled(self) -> Self:
        """The samples whose outcome is known."""
        return self.take(self.outcome.known)

    def take_genes(self, columns: Ints) -> Self:
        """Some of the genes, by position, in memory."""
        return replace(self, X=take_columns(self.X, columns), genes=None if self.genes is None else self.genes[columns])

    def with_values(self, X: Matrix) -> Self:
        """The same samples after a step has changed their values, and perhaps their genes."""
        return replace(self, X=as_matrix(X), genes=gene_names(X))

    def subsample(self, limit: int, random_state: int | None = 0) -> Self:
        """At most about ``limit`` samples, drawn evenly from the strata."""
        return self.take(subsample(self.outcome.strata, limit, random_state))

    def folds(self, cv: Splitting, random_state: int | None = 0) -> list[Fold]:
        """Stratified folds that keep each subject's samples together, or those given, checked."""
        return make_folds(cv, self.outcome.strata, self.design.subjects, random_state)

    def outer_folds(self, cv: Splitting, n_repeats: int, random_state: int | None) -> list[Fold]:
        """The folds on which accuracy is estimated. They depend on the seed, and never on the model."""
        n_seeds = check_count("n_repeats", n_repeats) if isinstance(cv, Integral) else 1
        folds = [fold for seed in child_seeds(random_state, n_seeds) for fold in self.folds(cv, seed)]
        self.outcome.check_trainings([train for train, _ in folds])
        return folds

    def shuffles(self, permutations: int | Array, random_state: int | None) -> Ints:
        """Permutations x samples: whose outcome each sample takes. ``permutations`` is their number, or they."""
        if isinstance(permutations, Integral) or not np.ndim(permutations):
            n = check_count("permutations", permutations)
            return shuffled_orders(self.outcome.levels, self.units, self.design.batches, n, random_state)
        orders = np.asarray(permutations)
        if orders.ndim != 2 or orders.shape[1] != len(self) or (np.sort(orders) != np.arange(len(self))).any():
            raise InputError(f"permutations must be a number, or rows that each reorder 0 to {len(self) - 1}.")
        return orders.astype(np.int64)
