"""Outcomes that are not classes, named by their columns."""

from dataclasses import dataclass
from typing import TypeAlias

import pandas as pd

from .._base.errors import InputError, check_choice
from .numbers import Numbers, numbers_in
from .survival import Times

#: The column of ``obs`` that names each sample's study, and that of ``var`` which marks a combined study, in R too.
COHORT, COMBINED = "cohort", "n_cohorts"


def _column(table: pd.DataFrame, name: str) -> pd.Series:
    check_choice("sample column", name, table.columns)
    return table[name]


@dataclass(frozen=True)
class Survival:
    """A survival outcome, to give as ``groupby``: the columns of ``obs`` with the time and the event.

    Events may be coded 0/1, TRUE/FALSE, ``1:DECEASED``/``0:LIVING``, Dead/Alive, or R's 1/2. Samples that lack either
    are left out and counted.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> dates = adata.obs[["date.cr", "date last seen"]].astype(object).apply(pd.to_datetime, errors="coerce")
    >>> adata.obs["days"] = (dates["date last seen"] - dates["date.cr"]).dt.days
    >>> gs.tl.rank_genes(adata, gs.Survival("days", "relapse"))
    >>> "hazard_ratio" in gs.get.table(adata, "rank_genes")
    True
    """

    time: str
    event: str

    @property
    def columns(self) -> list[str]:
        return [self.time, self.event]

    def __str__(self) -> str:
        return f"{self.time}, {self.event}"

    def read(self, table: pd.DataFrame) -> Times:
        names = (f"Column {name!r}" for name in self.columns)
        return Times.read(_column(table, self.time), _column(table, self.event), *names)


@dataclass(frozen=True)
class Continuous:
    """A numeric outcome, to give as ``groupby``: a column of ``obs``.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.rank_genes(adata, gs.Continuous("age"))
    >>> gs.get.summary(adata, "rank_genes")["n_unlabelled"]
    5
    """

    column: str

    @property
    def columns(self) -> list[str]:
        return [self.column]

    def __str__(self) -> str:
        return self.column

    def read(self, table: pd.DataFrame) -> Numbers:
        return Numbers(numbers_in(_column(table, self.column), f"Column {self.column!r}"))


#: A column of classes, or another outcome.
Groupby: TypeAlias = str | Survival | Continuous


def columns_of(groupby: Groupby | None) -> list[str]:
    """The columns that hold an outcome."""
    return [] if groupby is None else groupby.columns if isinstance(groupby, Survival | Continuous) else [groupby]


def outcome_params(groupby: Groupby | None) -> dict[str, str | None]:
    """How a result records its outcome."""
    named = {"time": groupby.time, "event": groupby.event} if isinstance(groupby, Survival) else {}
    return {"groupby": None if groupby is None else str(groupby)} | named


def check_classes(groupby: Groupby | None, what: str) -> None:
    """Refuse any other outcome."""
    if isinstance(groupby, Survival | Continuous):
        raise InputError(f"{what} needs classes, and the outcome is {groupby!r}. Leave it out, or give classes.")
