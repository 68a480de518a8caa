"""Which way round a table is. Text and R tables share this."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import translate
from typing import Any

import numpy as np

from ..._base.errors import InputError, listing, warn
from ..._base.log import logger
from ..._base.types import Bools
from . import names

#: With more rows than this, a table needs better evidence to have samples in them.
TALL = 2000


@dataclass(frozen=True)
class Hints:
    """What the caller knows about a table."""

    #: The names of the outcome's columns.
    labels: Sequence[str] = ()
    genes_in: str | None = None
    decimal: str | None = None
    #: Tells which of some names the sample sheet has.
    in_sheet: Callable[[Sequence[str]], Bools] | None = None
    #: Patterns for the columns of values.
    columns: Sequence[str] = ()

    def picks(self, header: Sequence[str]) -> Bools:
        """The columns that the patterns match. Only ``*`` and ``?`` are special in them, and case is ignored."""
        pattern = re.compile("|".join(translate(text.replace("[", "[[]")) for text in self.columns), re.IGNORECASE)
        picked = np.array([bool(pattern.match(name)) and not self.is_label(name) for name in header], dtype=bool)
        if not picked.any():
            raise InputError(f"No column matches {listing(self.columns)}. Give columns= for {listing(header, 30)}.")
        return picked

    def is_label(self, name: str) -> bool:
        return any(name.casefold() == label.strip().casefold() for label in self.labels)


@dataclass(frozen=True)
class Outline:
    """A table without its values."""

    n_rows: int
    #: The ids of the rows, if it has any, and their heading.
    ids: Sequence[str]
    id_name: str
    #: The other columns' names, and whether each holds numbers.
    header: Sequence[str]
    numeric: Sequence[bool]
    #: The numbers or the text in one of those columns.
    cells: Callable[[int], Any] = lambda _: []
    #: The names of rows of text.
    text_rows: Sequence[str] = ()


def _named_by_sheet(columns: Sequence[str], rows: Sequence[str], hints: Hints) -> str | None:
    """Which of the two the sample sheet names. If it names most of a far shorter list, that decides."""
    shares = {"columns": 0.0, "rows": 0.0}
    for axis, cells in sorted({"columns": columns, "rows": rows}.items(), key=lambda pair: len(pair[1])):
        if hints.in_sheet and cells and (len(cells) < 500 or max(shares.values()) <= 0.5):
            shares[axis] = hints.in_sheet(cells).mean()
    return max(shares, key=shares.__getitem__) if any(shares.values()) else None


def label_column(table: Outline) -> str | None:
    """A column that labels samples. The taller the table, the likelier that such a column describes genes."""
    n_rows, n_columns, corner = table.n_rows, len(table.header), names.key(table.id_name)
    of_genes, wide = names.GENE_ID.fullmatch(corner), n_columns > n_rows
    of_samples = not table.ids or names.SAMPLE_ID.fullmatch(corner)
    if not of_samples and not wide and (of_genes or n_rows > max(TALL, 20 * n_columns)):
        return None
    for j, (word, numeric) in enumerate(zip(names.keys(table.header), table.numeric, strict=True)):
        named = names.LABEL.fullmatch(word) or (word == "y" and (of_samples or not numeric))
        unknown = not (numeric or of_genes or names.GENE_FIELD.fullmatch(word) or names.COMPANION.fullmatch(word))
        if named or (unknown and (wide or of_samples)):
            cells = np.unique(table.cells(j)) if numeric else set(table.cells(j))
            measured = numeric and (n_columns < 3 or len(cells) > 12 or any(cell % 1 > 0 for cell in cells))
            if not measured and 1 < len(cells) <= min(n_rows - 1 if named else n_rows / 2, 50):
                return table.header[j]
    return None


def _likeness(cells: Sequence[str]) -> int:
    """1 if most names have a form that only genes have, -1 if one that only samples have, else 0."""
    some = cells[:: len(cells) // 100 + 1]
    genes, samples = (sum(bool(form.fullmatch(cell)) for cell in some) for form in (names.GENE_FORM, names.SAMPLE_FORM))
    return (genes > len(some) / 2) - (samples > len(some) / 2)


def _heads_samples(table: Outline) -> bool:
    """Whether a heading such as "Sample" names the column under it. In a tall table it may name the header."""
    if table.n_rows < len(table.header) or table.n_rows > TALL:
        return table.n_rows < len(table.header)
    serial_rows, serial_columns = (bool(names.usual_family(cells)) for cells in (table.ids, table.header))
    if serial_rows != serial_columns:  # samples are numbered more often than genes
        return serial_rows
    if names.key(table.id_name) not in ("sample", "samples"):
        return True
    warn(
        f"The heading {table.id_name!r} may name the rows or the columns. The table was read with genes in rows; "
        "if the rows are samples, give genes_in='columns' or a sample sheet."
    )
    return False


def _orientation(table: Outline, hints: Hints) -> tuple[bool, str]:
    if hints.genes_in:
        return hints.genes_in == "rows", "as asked"
    valued = [name for name, numeric in zip(table.header, table.numeric, strict=True) if numeric]
    if axis := _named_by_sheet(valued, table.ids, hints):
        return axis == "columns", f"the sample sheet names the {axis}"
    if hints.labels and any(map(hints.is_label, table.header)):
        return False, f"{listing(hints.labels)} is a column"
    if hints.labels and any(map(hints.is_label, [*table.ids, *table.text_rows])):
        return True, f"{listing(hints.labels)} is a row"
    if likeness := _likeness(table.ids) - _likeness(valued):
        return likeness > 0, "by the form of the names"
    if label := label_column(table):
        only_columns_numbered = table.ids and names.usual_family(valued) and not names.usual_family(table.ids)
        if only_columns_numbered or names.GENE_ID.fullmatch(names.key(table.id_name)):
            warn(f"The rows were read as samples, labelled by {label!r}. If they are genes, give genes_in='rows'.")
        return False, f"the column {label!r} holds labels"
    if names.GENE_ID.fullmatch(names.key(table.id_name)):
        return True, f"the ids are headed {table.id_name!r}"
    if names.SAMPLE_ID.fullmatch(names.key(table.id_name)) and not table.text_rows and _heads_samples(table):
        return False, f"the ids are headed {table.id_name!r}"
    if len(table.header) > max(1000, 2 * table.n_rows) and not table.text_rows:
        warn(
            f"The table has {table.n_rows:,} rows and {len(table.header):,} columns, and was read with genes in rows. "
            "If the rows are samples, give genes_in='columns' or a sample sheet."
        )
    return True, "the default"


def has_genes_in_rows(table: Outline, hints: Hints) -> bool:
    """Decide the orientation, and log the reason."""
    in_rows, reason = _orientation(table, hints)
    logger.info("Genes are in %s (%s)", "rows" if in_rows else "columns", reason)
    return in_rows
