"""Finding the header and the rows of a table of values, among titles, comments and notes."""

from dataclasses import dataclass

import numpy as np

from ..._base.errors import InputError, listing, warn
from ..._base.log import logger
from ..._base.types import Bools, Ints
from . import names
from .grid import Grid, tally
from .numbers import BLANK, TEXT

#: The header is sought among this many rows that are not blank.
_TOP = 500
COMMENT = ("#", "!", "//", "```", "sep=")


@dataclass(frozen=True)
class Body:
    """A table's header and the rows under it."""

    #: A name for each column of the grid.
    header: list[str]
    #: Rows that hold values, and rows that hold text about each column.
    rows: Ints
    text_rows: Ints
    #: For each column, how many of its cells in ``rows`` are numbers and how many text, and whether it is numeric.
    n_numbers: Ints
    n_texts: Ints
    numeric: Bools


def is_coded(grid: Grid, rows: Ints, column: int, other: int) -> bool:
    """Whether a column holds a few whole numbers, such as groups, where another holds measurements."""
    codes, measured = grid.plain[rows, column], grid.plain[rows, other]
    few = len(rows) >= 20 and (codes == np.round(codes)).all() and 1 < len(np.unique(codes)) <= min(len(rows) / 5, 30)
    return bool(few and np.mean(measured % 1 > 0) > 0.5)


def _past_preamble(grid: Grid, rows: Ints) -> Ints:
    """Drop lines such as ``Exported,2024`` that a blank line sets off from a header."""
    for position in range(1, min(len(rows) - 1, _TOP)):
        if grid.filled[rows[position - 1]] > 2:
            break
        if rows[position] > rows[position - 1] + 1 and not grid.is_number[rows[position]].any():
            return _past_preamble(grid, rows[position:]) if grid.filled[rows[position]] > 1 else rows[position:]
    return rows


def _check_numeric_header(grid: Grid, row: int, numeric: Bools) -> None:
    """Samples may be called 1, 2, 3, but a first row of measurements is no header."""
    cells, values = grid.row(row), grid.plain[row, numeric]
    corner, words = names.key(cells[0]), names.keys(cells[:5] + cells[-1:])
    headed = any(names.ANY_ID.fullmatch(word) or names.DESCRIPTION.fullmatch(word) for word in words)
    numbering = not (values % 1).any() and len(set(values)) == len(values)
    under, steps = grid.plain[row + 1 : row + 4, numeric], np.diff(values)
    measured = (under % 1 > 0).sum() > under.size / 2
    # A few counts often rise by chance.
    rising = len(values) > 3 and (steps > 0).all() and (measured or len(values) > 7 or len(set(steps)) == 1)
    fractions = corner.isalpha() and measured
    if not corner or headed or grid.lengths[row] < grid.lengths[-1] or (numbering and (rising or fractions)):
        return
    raise InputError(
        f"The table has no header: its first row, {grid.line(row)}, holds {listing(cells, 4)}. Add a row of "
        "names or, if those are the names, call the first column 'gene' or 'sample'. If it is one sample's file, "
        "give the folder that holds them all."
    )


def _aligned(grid: Grid, header_row: int, rows: Ints) -> list[str]:
    """The header, moved by a cell if it was written one short, as by R, or one late."""
    header = grid.row(header_row)
    named = max((position for position, name in enumerate(header) if name), default=0)
    used = np.flatnonzero((grid.kinds[rows[:_TOP]] != BLANK).mean(axis=0) > 0.5)
    first, last = (used[0], used[-1]) if len(used) else (0, named)
    if last == named + 1 and header[first]:
        leading, following = grid.plain[rows, first], grid.plain[rows, first + 1]
        row_names = np.array_equal(leading, np.arange(1, len(rows) + 1)) or np.array_equal(leading, following)
        ids_follow = row_names or (grid.kinds[rows, first + 1] == TEXT).any()
        ids_last = (leading % 1 > 0).any() and grid.is_text[rows, last].all()
        if ids_follow or not (ids_last or names.GENE_ID.fullmatch(names.key(header[first]))):
            logger.info("The header is one cell short, as R writes it: the first column holds the ids")
            return ["", *header[:-1]]
    elif first == 0 and not header[0] and last == named - 1 > 1 and (grid.kinds[rows, named] == BLANK).all():
        usual = names.usual_family(header[1 : named + 1])
        n_odd = next((n for n, name in enumerate(header[1:]) if names.family(name) == usual), -1)
        valued = (j for j in range(1, last) if not (grid.kinds[rows[0], j] == TEXT or is_coded(grid, rows, j, last)))
        n_annotations = next(valued, last)
        if n_odd == n_annotations:
            warn("The header starts with a separator and the rows end with one, so each name was moved left by one.")
            return [*header[1:], ""]
        if n_odd != n_annotations - 1 and (grid.kinds[rows, 1] != TEXT).all():
            raise InputError(
                f"The header starts with an empty cell and the last column, {header[named]!r}, is empty, so the "
                "names may be one column too far right. Name the first column, or delete the header's first separator."
            )
    return header


def _numeric_columns(grid: Grid, rows: Ints) -> Bools:
    """The columns that hold mostly numbers in the lower part of the table, leaving out one of numeric ids."""
    lower = slice(rows[min(len(rows) // 2, _TOP)], None)
    numeric = tally(grid.is_number[lower], 0) > tally(grid.is_text[lower], 0)
    if not numeric.any():
        numeric = grid.is_number[rows[1:]].sum(axis=0) >= np.maximum(grid.is_text[rows[1:]].sum(axis=0), 1)
    if numeric.sum() > 1:
        numeric[np.flatnonzero(grid.kinds[lower].max(axis=0))[0]] = False
    return numeric


def _full_rows(grid: Grid, rows: Ints, numeric: Bools) -> list[int]:
    """The first rows that span the numeric columns. Of comments, only a header such as ``#gene`` counts."""
    top = rows[:_TOP]
    # A header that is one short leaves the last column unnamed, which may be the only numeric one.
    short = (grid.lengths[top] == grid.lengths[rows[-1]] - 1) & (grid.filled[top] == grid.lengths[top])
    full = top[((grid.kinds[top][:, numeric] != BLANK).mean(axis=1) > 0.5) | (short & (numeric.sum() <= 2))]
    firsts = grid.column(0, full)
    start = next((n for n, first in enumerate(firsts) if not first.startswith(COMMENT)), 1)
    if 0 < start < len(full) and firsts[start] and not names.ANY_ID.fullmatch(names.key(firsts[start])):
        cells = grid.raw(full[start], np.flatnonzero(numeric))
        if len(set(cells)) < len(cells) or not grid.is_text[full[start], numeric].any():
            start -= 1
    if not len(full[start:]):
        raise InputError("No row names the columns of numbers. Add a header.")
    return full[start:].tolist()


def _notes(grid: Grid, rows: Ints, numeric: Bools) -> Ints:
    """Of the rows without a number, those that are comments, prose or nameless, and not a gene without values."""
    last = np.flatnonzero(grid.filled > 1)[-1:]
    sparse = rows[grid.is_text[rows][:, numeric].mean(axis=1) < 0.5]
    return sparse[
        [
            first.startswith(COMMENT)
            or (not first and not grid.is_text[row].any())
            or (grid.filled[row] == 1 and names.ANY_ID.fullmatch(names.key(first)) is not None)  # as pandas heads ids
            or (" " in first and all(row > last))
            for row, first in zip(sparse, grid.column(0, sparse), strict=True)
        ]
    ]


def _second_header(grid: Grid, header_row: int, valueless: Ints) -> int:
    """The row that names the columns of ids where the header does not. Rows between them describe the samples."""
    for row in valueless[:100].tolist():
        unnamed = (grid.kinds[row] == TEXT) & (grid.kinds[header_row:row] == BLANK).all(axis=0)
        if any(map(names.ANY_ID.fullmatch, names.keys(grid.row(row, np.flatnonzero(unnamed))))):
            return row
    return header_row


def find_body(grid: Grid) -> Body:
    """Find the header, the rows of values, and rows of labels above or below them."""
    present = np.flatnonzero(grid.filled)
    rows = _past_preamble(grid, present)
    if len(rows) < 2 or not (numeric := _numeric_columns(grid, rows)).any():
        raise InputError(
            "It holds no table of numbers under a header. Give an expression matrix; a sample sheet goes in "
            "samples=, and a table of gene annotations in genes=."
        )
    n_numbers, n_texts = tally(grid.is_number.T[numeric], 0), tally(grid.is_text.T[numeric], 0)
    full = _full_rows(grid, rows, numeric)
    data = next((row for row in full[1:] if n_numbers[row] > n_texts[row]), rows[-1])
    candidates = [row for row in full if row < data] or full[:1]

    def merit(row: int) -> tuple[int, bool]:
        distinct = set(grid.raw(row, np.flatnonzero(numeric))) - {""}
        return len(distinct), not names.LABEL.fullmatch(names.key(grid.raw(row, 0)[0]))

    header_row = max(candidates, key=merit)
    if n_numbers[header_row] > n_texts[header_row]:
        _check_numeric_header(grid, header_row, numeric)

    below = rows[rows > header_row]
    below = below[~np.isin(below, _notes(grid, below[n_numbers[below] == 0], numeric))]
    split = _second_header(grid, header_row, below[(n_numbers + n_texts)[below] == 0])
    below = below[below != split]
    labelled = ((n_texts[below] > n_numbers[below]) & (below < data)) | (below < split)
    # Further down, a row of text is labels only at the very end or under a telling name. Else it is damage.
    last = below[n_numbers[below] > 0].max(initial=0)
    for position in np.flatnonzero((n_texts[below] > 1) & (n_numbers[below] == 0))[:_TOP]:
        cells = grid.row(below[position])
        telling = names.SAMPLE_FIELD.fullmatch(names.key(cells[0])) or cells == grid.row(header_row)
        labelled[position] |= below[position] > last or bool(telling)
    above = [row for row in candidates if row < header_row]
    value_rows, text_rows = below[~labelled], np.union1d(below[labelled], above).astype(np.int64)
    if not len(value_rows):
        raise InputError("It has a header but no rows of values. Export it again.")
    skipped = present[~np.isin(present, np.concatenate([value_rows, text_rows, [header_row]]))]
    if len(skipped):
        shown = (next(filter(None, grid.row(row)), "")[:40] for row in skipped[:3])
        logger.info("Skipped %d line(s) of titles, comments or notes: %s", len(skipped), listing(shown))
    header = _aligned(grid, header_row, value_rows)
    if split > header_row:
        header = [lower or upper for lower, upper in zip(grid.row(split), header, strict=True)]
    outside = np.setdiff1d(present, value_rows, assume_unique=True)
    numbers, texts = (tally(cells, 0) - tally(cells[outside], 0) for cells in (grid.is_number, grid.is_text))
    return Body(header, value_rows, text_rows, numbers, texts, (numbers > 0) & (numbers >= texts))
