"""From a table as people save it to samples x genes: the ids, the orientation, and what is no measurement."""

from collections import Counter
from itertools import compress

import numpy as np
from anndata import AnnData

from ..._base.errors import InputError, listing, warn
from ..._base.log import logger
from ..._base.types import Bools, Floats, Ints
from . import names
from .annotations import assemble, gene_frame, sample_frame
from .fields import column_fields, fields
from .grid import Grid
from .header import Body, find_body, is_coded
from .numbers import BLANK, TEXT
from .orientation import Hints, Outline, has_genes_in_rows
from .strays import odd_genes, odd_samples, set_aside


def _id_column(grid: Grid, body: Body, used: Ints, hints: Hints) -> int | None:
    """The first column, unless it holds values, descriptions, labels or row numbers and another holds ids."""
    header, rows, numeric = body.header, body.rows, body.numeric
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


def _outline(grid: Grid, body: Body, ids: list[str], id_name: str, columns: list[int]) -> Outline:
    def cells(position: int) -> Floats | list[str]:
        j = columns[position]
        return grid.plain[body.rows, j] if body.numeric[j] else grid.raw(body.rows, j)

    header, text_rows = [body.header[j] for j in columns], grid.column(0, body.text_rows)
    return Outline(len(body.rows), ids, id_name, header, body.numeric[columns].tolist(), cells, text_rows)


def _value_columns(
    grid: Grid, body: Body, others: list[int], genes_in_rows: bool, is_field: Bools, hints: Hints
) -> tuple[Ints, list[int]]:
    """Sort the columns into values and annotations. Drop flags such as Affymetrix calls, and unpicked measures."""
    header, rows, numeric = body.header, body.rows, body.numeric
    repeats = Counter(header[j] for j in others if not numeric[j])
    flags = {j for j in others if repeats[header[j]] > 2}
    if genes_in_rows and hints.columns:
        flags |= {j for j in compress(others, is_field) if names.UNIT.search(header[j])}
    elif genes_in_rows:
        flags |= set(compress(others, map(names.COMPANION.fullmatch, names.keys([header[j] for j in others]))))
    if flags:
        logger.info("Skipped %d column(s): %s", len(flags), listing(sorted({header[j] for j in flags}), 3))
    kept = np.array([j for j in others if j not in flags], dtype=np.int64)
    is_field = is_field[np.isin(others, kept)]
    holds_values = numeric[kept] & ~is_field
    if not holds_values.any():
        raise InputError(
            f"No column holds expression values (it has {listing(filter(None, header), 6)}). Give an expression "
            "matrix; a sample sheet goes in samples=, and a table of gene annotations in genes=."
        )
    measured = kept[holds_values]
    titles = [header[j] for j in measured]
    usual = names.usual_family(titles)
    if usual and names.family(titles[0]) != usual and not hints.columns and is_coded(grid, rows, *measured[[0, -1]]):
        holds_values[np.argmax(holds_values)] = False
    if (mixed := body.n_texts[measured] > 0).any() and not hints.columns:  # as a column of chromosomes is
        mixed &= (odd_samples if genes_in_rows else odd_genes)(titles)
        if (mixed := mixed & ~hints.in_sheet(titles) if hints.in_sheet else mixed).any():
            warn(f"Set aside for their names and the text among their numbers: {listing(compress(titles, mixed))}.")
            holds_values &= ~np.isin(kept, measured[mixed])
    families = {names.family(title) for title in titles} - {""} if genes_in_rows else {usual}
    for position in np.flatnonzero(~numeric[kept] & ~is_field):
        j, kinds = kept[position], grid.kinds[rows, kept[position]]
        like_values = names.family(header[j]) in families
        if not (kinds == TEXT).any():  # nothing but missing values
            holds_values[position] = like_values or kinds.any() or (j > measured[0] and j < measured[-1])
        elif (kinds > BLANK + 1).sum() > (kinds == TEXT).sum() or (like_values and genes_in_rows):
            holds_values[position] = like_values or measured[0] < j < measured[-1]  # its text is then refused
    return kept[holds_values], list(kept[~holds_values])


@np.errstate(invalid="ignore")  # infinity has no fractional part to test
def read_matrix(grid: Grid, hints: Hints) -> AnnData:
    """Read a table of expression values with whatever annotations stand beside them."""
    body = find_body(grid)
    header, rows, numeric = body.header, body.rows, body.numeric
    used = np.flatnonzero((body.n_numbers + body.n_texts > 0) | np.array(header, dtype=object).astype(bool))
    id_column = _id_column(grid, body, used, hints)
    last_named = max((int(j) for j in used if header[j]), default=0)
    grid.check_lengths(rows, 0, max(last_named, id_column or 0) + 1)
    ids = [] if id_column is None else grid.column(id_column, rows)
    others = [j for j in used.tolist() if j != id_column]
    id_name = "" if id_column is None else header[id_column]
    # A nameless column of row numbers, as R and pandas write it, is neither values nor annotation.
    others = [j for j in others if j != used[0] or not (numeric[j] and names.key(header[j]) in ("", "x", "unnamed0"))]
    outline = _outline(grid, body, ids, id_name, others)
    genes_in_rows = has_genes_in_rows(outline, hints)
    is_field = column_fields(outline, genes_in_rows, hints)
    if id_column is None:
        if genes_in_rows:
            raise InputError(
                "No column holds gene ids. Add one or, if the rows are samples without names, give genes_in='columns'."
            )
        ids = [str(number) for number in range(1, len(rows) + 1)]

    columns, beside = _value_columns(grid, body, others, genes_in_rows, is_field, hints)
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
        adata = assemble(values.T, sample_frame(column_names, about_columns), gene_frame(ids, about_rows))
    else:
        adata = assemble(values, sample_frame(ids, about_rows), gene_frame(column_names, about_columns))
    return set_aside(adata, hints, genes_in_rows)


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
        beside = grid.row(row, [id_column, *np.setdiff1d(np.arange(grid.width), columns)])
        found.append((next(filter(None, beside), "label"), cells))
    return found
