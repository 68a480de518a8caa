"""From a table as people save it to samples x genes: the ids, the orientation, and what is no measurement."""

from collections import Counter
from itertools import compress

import numpy as np
from anndata import AnnData

from ..._base.errors import InputError, listing
from ..._base.log import logger
from ..._base.types import Bools, Floats, Ints
from . import names
from .annotations import assemble, gene_frame, sample_frame
from .grid import Grid, tally
from .header import Body, find_body, is_coded
from .numbers import BLANK, TEXT
from .orientation import Hints, Outline, column_fields, fields, has_genes_in_rows


def _id_column(grid: Grid, body: Body, used: Ints, numeric: Bools, hints: Hints) -> int | None:
    """The first column, unless it holds values, descriptions, labels or row numbers and another holds ids."""
    header, rows = body.header, body.rows
    usual = names.usual_family([header[j] for j in used if numeric[j]])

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


def _outline(grid: Grid, body: Body, ids: list[str], id_name: str, columns: list[int], numeric: Bools) -> Outline:
    def cells(position: int) -> Floats | list[str]:
        j = columns[position]
        return grid.plain[body.rows, j] if numeric[j] else grid.raw(body.rows, j)

    header, text_rows = [body.header[j] for j in columns], grid.column(0, body.text_rows)
    return Outline(len(body.rows), ids, id_name, header, numeric[columns].tolist(), cells, text_rows)


def _value_columns(
    grid: Grid, body: Body, others: list[int], numeric: Bools, genes_in_rows: bool, is_field: Bools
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
    is_field = is_field[np.isin(others, kept)]
    holds_values = numeric[kept] & ~is_field
    if not holds_values.any():
        raise InputError(
            f"No column holds expression values (it has {listing(filter(None, header), 6)}). Give an expression "
            "matrix; a sample sheet goes in samples=, and a table of gene annotations in genes=."
        )
    measured = kept[holds_values]
    usual = names.usual_family([header[j] for j in measured])
    if usual and names.family(header[measured[0]]) != usual and is_coded(grid, rows, measured[0], measured[-1]):
        holds_values[np.argmax(holds_values)] = False
    for position in np.flatnonzero(~numeric[kept] & ~is_field):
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
    # A nameless column of row numbers, as R and pandas write it, is neither values nor annotation.
    others = [j for j in others if j != used[0] or not (numeric[j] and names.key(header[j]) in ("", "x", "unnamed0"))]
    outline = _outline(grid, body, ids, id_name, others, numeric)
    genes_in_rows = has_genes_in_rows(outline, hints)
    is_field = column_fields(outline, genes_in_rows, hints)
    if id_column is None:
        if genes_in_rows:
            raise InputError(
                "No column holds gene ids. Add one or, if the rows are samples without names, give genes_in='columns'."
            )
        ids = [str(number) for number in range(1, len(rows) + 1)]

    columns, beside = _value_columns(grid, body, others, numeric, genes_in_rows, is_field)
    grid.check_lengths(rows, columns[-1] + 1, grid.width)
    column_names = [header[j] for j in columns]
    is_label = fields(ids, genes_in_rows, hints)
    if is_label.all():
        raise InputError(f"No row holds expression values (it has {listing(ids, 6)}). Give an expression matrix.")
    label_rows = np.union1d(body.text_rows, rows[is_label])
    rows, ids = rows[~is_label], list(compress(ids, (~is_label).tolist()))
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
