"""The ids of a matrix's genes, and the columns of another matrix that measure the same genes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from .._base.errors import InputError
from .._base.threads import slices
from .._base.types import Array, Bools, Floats, Ints, Matrix
from ..ontology.bundled import bundled_human_go
from ..ontology.genes import tidy_ids
from ..ontology.matching import match_genes
from ..study.matrix import BLOCK_VALUES, row_blocks, take_columns, to_dense

_ID_TITLE = re.compile(r"symbol|entrez|ensembl|hgnc|ncbi|locus|orf|gene|name|id$", re.IGNORECASE)
_NUMBER_TITLE = re.compile(r"entrez|ncbi|locus|gene.?ids?$|^gene$", re.IGNORECASE)
_LONGEST_ID = 24
#: A kind of id that finds a smaller share of human genes finds them by chance.
_LEAST_HUMAN = 0.2


def _id_columns(var: pd.DataFrame | None) -> dict[str, Array]:
    """The columns of a gene table that identify genes, as text: by their titles, and short and varied values."""
    found = {}
    for title, values in () if var is None else var.items():
        if not (_NUMBER_TITLE if values.dtype.kind in "iuf" else _ID_TITLE).search(str(title)):
            continue
        some = values.dropna().iloc[:: max(len(values) // 500, 1)].astype(str)
        some = some[some != ""]
        if len(some) and some.nunique() > len(some) / 4 and some.str.len().median() <= _LONGEST_ID:
            found[str(title)] = np.array(list(map(str, values.tolist())), dtype=object)
    return found


@dataclass(frozen=True)
class GeneIds:
    """Each column's name, and its other ids by the title of their column."""

    names: Array
    others: dict[str, Array] = field(default_factory=dict)

    @classmethod
    def of(cls, names: pd.Index, table: pd.DataFrame | None) -> "GeneIds":
        return cls(names.astype(str).to_numpy(dtype=object), _id_columns(table))

    def __len__(self) -> int:
        return len(self.names)

    def of_names(self, names: Array) -> "GeneIds":
        """The ids of the columns that a step has kept. A column that it has made up has only its name."""
        if np.array_equal(names, self.names):
            return self
        at = positions(self.names, names)
        return GeneIds(names, {title: np.where(at < 0, "", ids[at]) for title, ids in self.others.items()})

    @cached_property
    def spellings(self) -> list[Array]:
        """Each kind of id, tidied and in capitals; a missing id is the empty string. Mere numbering is left out."""
        kinds = [np.array(list(map(str.upper, tidy_ids(ids))), object) for ids in (self.names, *self.others.values())]
        if self.numbered:
            try:
                match_genes(bundled_human_go().genes, kinds[0])
            except InputError:  # they are not Entrez ids
                return kinds[1:]
        return kinds

    @cached_property
    def human(self) -> Ints:
        """Each column's position among the bundled human genes, or -1. The kind of id that finds most goes first."""
        known, genes = bundled_human_go().genes, np.full(len(self), -1)
        for found in sorted((known.find(ids)[0] for ids in self.spellings), key=lambda found: (found < 0).sum()):
            if (found >= 0).sum() >= _LEAST_HUMAN * min(len(self), len(known)):
                genes = np.where(genes < 0, found, genes)
        return genes

    @property
    def numbered(self) -> bool:
        """Whether the names may be mere row numbers."""
        return all(name.isdecimal() for name in self.names[:50])


def positions(among: Array, wanted: Array) -> Ints:
    """Where each wanted name first stands, or -1."""
    index = pd.Index(among, dtype=object)
    first = np.flatnonzero(~index.duplicated())
    return np.append(first, -1)[index[first].get_indexer(pd.Index(wanted, dtype=object))]


def _as_numbers(ours: Array, theirs: Array) -> tuple[Ints, Ints]:
    both = np.concatenate([ours, theirs])
    numbers = np.where(both == "", -1, pd.factorize(both)[0])
    return numbers[: len(ours)], numbers[len(ours) :]


def _n_shared(numbers: tuple[Ints, Ints]) -> int:
    return len(pd.unique(numbers[0][np.isin(*numbers) & (numbers[0] >= 0)]))


def gene_numbers(ours: GeneIds, theirs: GeneIds) -> tuple[Ints, Ints]:
    """For the columns of each side, a number that is equal for the same gene; -1 for an unknown gene.

    The join is the one that finds most: through the human genes, or on one kind of id from each side.
    """
    joins = [(ours.human, theirs.human)]
    joins += [_as_numbers(*kinds) for kinds in product(ours.spellings, theirs.spellings)]
    return max(joins, key=_n_shared)


@dataclass(frozen=True)
class Match:
    """The columns of new data that measure each training gene."""

    #: For each training gene, its number, or -1 if the new data lacks it; and for each new column, likewise.
    wanted: Ints
    offered: Ints
    #: "position", "name" or "gene".
    by: str

    @property
    def found(self) -> Bools:
        return self.wanted >= 0

    def without(self, blank: Bools) -> "Match":
        """As if the marked columns of the new data were not there."""
        offered = np.where(blank, -1, self.offered)
        return Match(np.where(np.isin(self.wanted, offered), self.wanted, -1), offered, self.by)

    def blocks(self, X: Matrix, genes: Ints) -> Iterator[tuple[Ints, Floats]]:
        """Yield rows of ``X`` and their values of these training genes: the highest of several probes, NaN of none."""
        wanted = self.wanted[genes]
        columns = np.flatnonzero(np.isin(self.offered, wanted[wanted >= 0]))
        columns = columns[np.argsort(self.offered[columns], kind="stable")]
        numbers, starts = np.unique(self.offered[columns], return_index=True)
        source = np.where(wanted < 0, len(numbers), np.searchsorted(numbers, wanted))
        for rows, block in row_blocks(X):
            rows = np.arange(X.shape[0])[rows]
            block = block.tocsr() if hasattr(block, "tocsr") else block
            for part in slices(len(rows), BLOCK_VALUES // max(len(genes), 1) + 1):
                values = to_dense(take_columns(block[part], columns))
                if len(numbers) < len(columns):
                    values = np.fmax.reduceat(values, starts, axis=1)
                yield rows[part], np.column_stack([values, np.full(len(values), np.nan)]).take(source, axis=1)

    def values(self, X: Matrix, genes: Ints) -> Floats:
        """Samples x these training genes."""
        out = np.empty((X.shape[0], len(genes)))
        for rows, values in self.blocks(X, genes):
            out[rows] = values
        return out


def by_position(n_genes: int) -> Match:
    return Match(np.arange(n_genes), np.arange(n_genes), "position")


def by_name(ours: Array, theirs: Array) -> Match:
    if np.array_equal(ours, theirs):
        return Match(np.arange(len(ours)), np.arange(len(ours)), "name")
    return Match(positions(theirs, ours), positions(theirs, theirs), "name")


def match(ours: GeneIds, theirs: GeneIds) -> Match:
    """Match by name where the two sides name their columns alike, and else by gene."""
    named = by_name(ours.names, theirs.names)
    doubtful = ours.numbered and bool(ours.others and theirs.others)
    if named.found.mean() >= 0.9 and not doubtful:
        return named
    wanted, offered = gene_numbers(ours, theirs)
    genes = Match(np.where(np.isin(wanted, offered), wanted, -1), offered, "gene")
    comparable = named.found & genes.found
    agreeing = wanted[comparable] == offered[named.wanted[comparable]]
    if agreeing.sum() < comparable.sum() / 2:
        return genes
    # Probes that both sides have are told apart by name, although they share a gene.
    n_genes = len(np.unique(wanted[genes.found]))
    return named if named.found.sum() >= 0.98 * n_genes else genes
