"""From a table as people save it to samples x genes: the ids, the orientation, and what is no measurement."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from anndata import AnnData

from ..._base.errors import InputError, listing, warn
from ..._base.log import logger
from ..._base.types import Bools, Ints
from . import names
from .annotations import assemble, gene_frame, sample_frame
from .grid import Grid, tally
from .header import Body, find_body, is_coded, usual_family
from .numbers import BLANK, TEXT

#: The rows in which HTSeq and STAR count the reads that belong to no gene.
_UNASSIGNED = re.compile(
    r"__(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)"
)


@dataclass(frozen=True)
class Hints:
    """What the caller knows about a table."""

    groupby: str | None = None
    genes_in: Literal["rows", "columns"] | None = None
    decimal: str | None = None
    #: Tells which of some names the sample sheet has.
    in_sheet: Callable[[Sequence[str]], Bools] | None = None

    def is_label(self, name: str) -> bool:
        return self.groupby is not None and name.casefold() == self.groupby.strip().casefold()


def _id_column(grid: Grid, body: Body, used: Ints, numeric: Bools, hints: Hints) -> int | None:
    """The first column, unless it holds values, descriptions, labels or row numbers and another holds ids."""
    header, rows = body.header, body.rows
    usual = usual_family([header[j] for j in used if numeric[j]])

    def merit(j: int) -> int:
        word, values = names.key(header[j]), grid.plain[rows, j]
        is_id = bool(names.ANY_ID.fullmatch(word))
        if hints.is_label(header[j]) or names.COMPANION.fullmatch(word) or (grid.kinds[rows, j] == BLANK).all():
            return 0
        if numeric[j]:
            counts = values[0] in (0, 1) and (np.diff(values) == 1).all()
            if (
                (is_id or not word)
                if j == used[0]
                else names.GENE_ID.fullmatch(word) or (is_id and word.endswith("id"))
            ):
                return 2 if counts and word in ("", "x", "index", "unnamed0") else 5 if j == used[0] else 3
            distinct = len(np.unique(values)) == len(values) and not (values % 1).any()
            return int(j == used[0] and distinct and names.family(header[j]) != usual)
        cells = grid.raw(rows[:2000], j)
        if len(set(cells)) <= len(cells) / 2 and not is_id:
            return int(j == used[0] and not names.LABEL.fullmatch(word))
        if names.DESCRIPTION.fullmatch(word):
            return 1
        return 5 if is_id or j == used[0] else 4 if j < used[0] + 3 else 3

    tried = [j for j in used if not numeric[j] or j < used[0] + 5 or j == used[-1]][:100]
    merits = [merit(j) for j in tried]
    return int(tried[int(np.argmax(merits))]) if any(merits) else None


def _named_by_sheet(columns: list[str], rows: list[str], hints: Hints) -> str | None:
    """Which of the two the sample sheet names. If it names most of a far shorter list, that decides."""
    shares = {"columns": 0.0, "rows": 0.0}
    for axis, cells in sorted({"columns": columns, "rows": rows}.items(), key=lambda pair: len(pair[1])):
        if hints.in_sheet and cells and (len(cells) < 500 or max(shares.values()) <= 0.5):
            shares[axis] = hints.in_sheet(cells).mean()
    return max(shares, key=shares.__getitem__) if any(shares.values()) else None


def _label_column(grid: Grid, body: Body, others: list[int], numeric: Bools, id_name: str | None) -> str | None:
    """A column that labels samples. The taller the table, the likelier that such a column describes genes."""
    n_rows, corner = len(body.rows), names.key(id_name or "")
    of_genes, wide = names.GENE_ID.fullmatch(corner), len(others) > n_rows
    of_samples = id_name is None or names.SAMPLE_ID.fullmatch(corner)
    if not of_samples and not wide and (of_genes or n_rows > max(2000, 20 * len(others))):
        return None
    for j, word in zip(others, names.keys([body.header[j] for j in others]), strict=True):
        named = names.LABEL.fullmatch(word)
        unknown = not (numeric[j] or of_genes or names.GENE_FIELD.fullmatch(word) or names.COMPANION.fullmatch(word))
        if named or (unknown and (wide or of_samples)):
            cells = grid.raw(body.rows, j)
            measured = numeric[j] and (len(others) < 3 or len(set(cells)) > 12 or (grid.plain[body.rows, j] % 1).any())
            if not measured and 1 < len(set(cells)) <= min(n_rows - 1 if named else n_rows / 2, 50):
                return body.header[j]
    return None


def _orientation(
    grid: Grid, body: Body, ids: list[str], id_name: str, others: list[int], numeric: Bools, hints: Hints
) -> tuple[bool, str]:
    """Whether genes are in rows, and the reason."""
    if hints.genes_in:
        return hints.genes_in == "rows", "as asked"
    header = [body.header[j] for j in others]
    if axis := _named_by_sheet([body.header[j] for j in others if numeric[j]], ids, hints):
        return axis == "columns", f"the sample sheet names the {axis}"
    if hints.groupby and any(map(hints.is_label, header)):
        return False, f"{hints.groupby!r} is a column"
    if hints.groupby and any(map(hints.is_label, ids + grid.column(0, body.text_rows))):
        return True, f"{hints.groupby!r} is a row"
    if label := _label_column(grid, body, others, numeric, id_name if ids else None):
        return False, f"the column {label!r} holds labels"
    if names.GENE_ID.fullmatch(names.key(id_name)):
        return True, f"the ids are headed {id_name!r}"
    # In the corner of a tall table, "Sample" names the header and not the first column.
    if names.SAMPLE_ID.fullmatch(names.key(id_name)) and len(ids) < len(header) and not len(body.text_rows):
        return False, f"the ids are headed {id_name!r}"
    if len(header) > max(1000, 2 * len(body.rows)) and not len(body.text_rows):
        warn(
            f"The table has {len(body.rows):,} rows and {len(header):,} columns, and was read with genes in rows. "
            "If the rows are samples, give genes_in='columns' or a sample sheet."
        )
    return True, "the default"


def _fields(cells: list[str], of_samples: bool, hints: Hints) -> Bools:
    """Which names stand for a property, such as age or gene length, and not for a gene or a sample."""
    pattern = re.compile(f"{(names.SAMPLE_FIELD if of_samples else names.GENE_FIELD).pattern}|{names.SUMMARY.pattern}")
    plain = [i for i, word in enumerate(names.keys(cells)) if word.isalpha() or "log2" in word]
    found = np.zeros(len(cells), dtype=bool)
    for i, word in zip(plain, names.keys([cells[i] for i in plain]), strict=True):
        found[i] = bool(pattern.fullmatch(word) or _UNASSIGNED.fullmatch(cells[i]))
    if of_samples:
        return found | list(map(hints.is_label, cells)) if hints.groupby and cells else found
    return found & ~hints.in_sheet(cells) if hints.in_sheet and found.any() else found


def _value_columns(
    grid: Grid, body: Body, others: list[int], numeric: Bools, genes_in_rows: bool, hints: Hints
) -> tuple[Ints, list[int]]:
    """Sort the columns into values and annotations, and drop flags such as Affymetrix calls."""
    header, rows = body.header, body.rows
    repeats = Counter(header[j] for j in others if not numeric[j])
    flags = {
        j
        for j, word in zip(others, names.keys([header[j] for j in others]), strict=True)
        if repeats[header[j]] > 2 or (genes_in_rows and names.COMPANION.fullmatch(word))
    }
    if flags:
        logger.info("Skipped %d column(s) of flags: %s", len(flags), listing(sorted({header[j] for j in flags}), 3))
    kept = np.array([j for j in others if j not in flags], dtype=np.int64)
    fields = _fields([header[j] for j in kept], not genes_in_rows, hints)
    holds_values = numeric[kept] & ~fields
    if not holds_values.any():
        raise InputError(
            f"No column holds expression values (it has {listing(filter(None, header), 6)}). Give an expression "
            "matrix; a sample sheet goes in samples=, and a table of gene annotations in genes=."
        )
    measured = kept[holds_values]
    usual = usual_family([header[j] for j in measured])
    if usual and names.family(header[measured[0]]) != usual and is_coded(grid, rows, measured[0], measured[-1]):
        holds_values[np.argmax(holds_values)] = False
    for position in np.flatnonzero(~numeric[kept] & ~fields):
        j, kinds = kept[position], grid.kinds[rows, kept[position]]
        like_values = names.family(header[j]) == usual
        if not (kinds == TEXT).any():  # nothing but missing values
            holds_values[position] = like_values or kinds.any() or (j > measured[0] and j < measured[-1])
        elif (kinds > BLANK + 1).sum() > (kinds == TEXT).sum() or (like_values and genes_in_rows):
            holds_values[position] = like_values or measured[0] < j < measured[-1]  # its text is then refused
    return kept[holds_values], list(kept[~holds_values])


@np.errstate(invalid="ignore")  # infinity has no fractional part to test
def read_matrix(grid: Grid, hints: Hints) -> AnnData:
    """Read a table of expression values with whatever annotations stand beside them."""
    body = find_body(grid)
    header, rows = body.header, body.rows
    outside = np.setdiff1d(np.flatnonzero(grid.filled), rows, assume_unique=True)
    n_numbers, n_texts = (tally(cells, 0) - tally(cells[outside], 0) for cells in (grid.is_number, grid.is_text))
    numeric = (n_numbers > 0) & (n_numbers >= n_texts)
    used = np.flatnonzero((n_numbers + n_texts > 0) | np.array(header, dtype=object).astype(bool))
    id_column = _id_column(grid, body, used, numeric, hints)
    last_named = max((int(j) for j in used if header[j]), default=0)
    grid.check_lengths(rows, 0, max(last_named, id_column or 0) + 1)
    ids = [] if id_column is None else grid.column(id_column, rows)
    others = [j for j in used.tolist() if j != id_column]
    id_name = "" if id_column is None else header[id_column]
    genes_in_rows, reason = _orientation(grid, body, ids, id_name, others, numeric, hints)
    logger.info("Genes are in %s (%s)", "rows" if genes_in_rows else "columns", reason)
    if id_column is None:
        if genes_in_rows:
            raise InputError(
                "No column holds gene ids. Add one or, if the rows are samples without names, give genes_in='columns'."
            )
        ids = [str(number) for number in range(1, len(rows) + 1)]

    # A nameless column of row numbers, as R and pandas write it, is neither values nor annotation.
    others = [j for j in others if j != used[0] or not (numeric[j] and names.key(header[j]) in ("", "x", "unnamed0"))]
    columns, beside = _value_columns(grid, body, others, numeric, genes_in_rows, hints)
    grid.check_lengths(rows, columns[-1] + 1, grid.width)
    column_names = [header[j] for j in columns]
    fields = _fields(ids, genes_in_rows, hints)
    if fields.all():
        raise InputError(f"No row holds expression values (it has {listing(ids, 6)}). Give an expression matrix.")
    label_rows = np.union1d(body.text_rows, rows[fields])
    rows, ids = rows[~fields], [name for name, field in zip(ids, fields, strict=True) if not field]
    about_rows = [(header[j] or f"column_{j + 1}", grid.column(j, rows)) for j in beside]
    about_columns = _label_rows(grid, label_rows, columns, id_column or 0, column_names)
    values = grid.values(rows, columns, column_names, hints.decimal)
    if len(columns) == 1 and beside and len(set(ids)) <= len(ids) / 2:
        raise InputError("It is in long form, with one value to a row. Pivot it to a row for each gene.")
    if about_rows or about_columns:
        logger.info("Kept as annotations, not values: %s", listing(name for name, _ in about_rows + about_columns))
    if genes_in_rows:
        return assemble(values.T, sample_frame(column_names, about_columns), gene_frame(ids, about_rows))
    return assemble(values, sample_frame(ids, about_rows), gene_frame(column_names, about_columns))


def _label_rows(
    grid: Grid, rows: Ints, columns: Ints, id_column: int, column_names: list[str]
) -> list[tuple[str, list[str]]]:
    """Rows that describe the columns."""
    found = []
    for row in rows:
        cells = grid.row(row, columns)
        if cells == column_names:
            logger.info("Skipped a repeat of the header in %s", grid.line(row))
            continue
        name = grid.row(row, id_column)[0] or next(filter(None, grid.row(row, np.arange(columns[0]))), "label")
        found.append((name, cells))
    return found
