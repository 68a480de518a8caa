"""Tables of annotations, whose header is found from the ids that they should hold."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..._base.errors import InputError, listing, warn
from ..._base.types import Ints
from . import names
from .grid import Grid
from .header import COMMENT
from .numbers import BLANK


def loose(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


Spelling = Callable[[str], str]
#: Ways to compare a name in the data with one in the table, from strict to loose.
ID_RULES: list[tuple[Spelling, Spelling]] = [(str, str), (loose, loose)]


def match(wanted: Sequence[str], cells: Sequence[str], rules: list[tuple[Spelling, Spelling]]) -> list[list[int]]:
    """For each name, the cells that hold it. A loose rule applies only where it pairs one spelling with one."""
    positions = defaultdict(list)
    for position, cell in enumerate(cells):
        if cell:
            positions[cell].append(position)
    found: dict[str, list[int]] = {}
    for ours, theirs in rules:
        open_names, open_cells = defaultdict(list), defaultdict(list)
        for name in set(wanted) - found.keys():
            open_names[ours(name)].append(name)
        for cell in positions if open_names else ():
            open_cells[theirs(cell)].append(cell)
        for spelling, group in open_names.items():
            if len(group) == 1 and len(open_cells.get(spelling, ())) == 1:
                found[group[0]] = positions.pop(open_cells[spelling][0])
    return [found.get(name, []) for name in wanted]


@dataclass(frozen=True)
class Sheet:
    """Named columns of text, and the rows in them that belong to each wanted name."""

    ids: list[str]
    columns: list[tuple[str, list[str]]]
    matches: list[list[int]]


def id_column(
    grid: Grid, wanted: Sequence[str], rules: list[tuple[Spelling, Spelling]]
) -> tuple[int, list[list[int]], int]:
    """The column that names the most of ``wanted``, its matches and their number. One headed as an id is preferred."""
    best: tuple[float, int, list[list[int]], int] = (0, 0, [], 0)
    for column in range(min(grid.width, 200)):
        cells = grid.column(column)
        matches = match(wanted, cells, rules)
        rows = [found[0] for found in matches if found]
        if not rows:
            continue
        titles = [names.key(cell) for cell in cells[: min(min(rows), 50)] if cell]
        merit = len(rows) * (len(rows) / sum(map(len, matches))) ** 0.5  # ids seldom repeat
        if any(names.ANY_ID.fullmatch(title) and title not in ("x", "index", "unnamed0", "time") for title in titles):
            merit *= 2
        elif not titles and cells[min(rows)].isdecimal():  # perhaps only row numbers
            merit /= 2
        if merit == best[0] and matches != best[2] and len(rows) > max(1, len(wanted) / 2):
            raise InputError(
                f"Its columns {best[1] + 1} and {column + 1} both hold the names, in different rows. Head the right "
                "one 'sample' or 'id'."
            )
        if merit > best[0]:
            best = (merit, column, matches, len(rows))
        if merit >= 2 * len(wanted):
            break
    return best[1:]


def _header_row(grid: Grid, above: Ints, column: int, first: int) -> int | None:
    """Of the rows above the first known id, the one that names the columns."""
    needed = grid.kinds[first] != BLANK

    def merit(row: int) -> tuple[bool, bool, bool, bool]:
        cells = grid.row(row)
        titles = [cell for cell, need in zip(cells, needed, strict=True) if cell and need]
        return (
            len(set(titles)) >= max(needed.sum() - 1, 1),
            bool(names.ANY_ID.fullmatch(names.key(cells[column]))) and len(titles) > 1,
            not (cells[0].startswith(COMMENT) or cells[column].startswith(COMMENT)),
            bool(grid.filled[row + 1 : first + 1].all()),
        )

    def is_data(row: int) -> bool:
        """Whether the row starts like an id and most of its cells come back among the values."""
        later = np.arange(first, min(first + 1000, grid.height))
        cells, known = grid.row(row), grid.row(first, column)[0]
        if len(cells[column]) != len(known) and names.family(cells[column]) != names.family(known):
            return False
        recurs = [cells[j] in grid.column(j, later) for j in np.flatnonzero(needed)[:20].tolist() if j != column]
        return not names.ANY_ID.fullmatch(names.key(cells[column])) and sum(recurs) >= max(len(recurs) / 2, 1)

    ranked = sorted(above[:100].tolist(), key=merit, reverse=True)
    return next((row for row in ranked if not is_data(row)), None)


def read_sheet(grid: Grid, column: int, matches: list[list[int]]) -> Sheet:
    """The table around a column of ids."""
    present, first = np.flatnonzero(grid.filled), min(found[0] for found in matches if found)
    header_row = _header_row(grid, present[present < first], column, first)
    if header_row is None:
        header_row, header = -1, [""] * grid.width
        warn("The table of annotations has no header, so its columns are called column_2, column_3 and so on.")
    else:
        header = grid.row(header_row)
        if grid.lengths[header_row] == grid.lengths[first] - 1 and grid.kinds[first, grid.lengths[first] - 1] != BLANK:
            typical = np.median(grid.lengths[present[present > header_row]])
            header = ["", *header[:-1]] if typical > grid.lengths[header_row] else header
    rows = present[present > header_row]
    known = np.unique([row for found in matches for row in found])
    if any(header):
        n_named = max(position for position, name in enumerate(header) if name) + 1
        # Rows may leave their last cells out, unless all the others have them.
        complete = len(known) > 2 and np.count_nonzero(grid.lengths[known] < n_named) == 1 and known[-1] == rows[-1]
        grid.check_lengths(known[-1:], n_named if complete and not grid.ends_whole else 0, grid.width)
        grid.check_lengths(known[grid.lengths[known] > grid.lengths[header_row] + (not header[0])], 0, n_named)
    columns = [
        (header[j] or f"column_{j + 1}", grid.column(j, rows))
        for j in range(grid.width)
        if j != column and (header[j] or ((j > column or not any(header)) and (grid.kinds[known, j] != BLANK).any()))
    ]
    if not columns:
        raise InputError(f"It holds only ids ({listing(grid.column(column, known[:3]))}). Add a column of annotations.")
    place = np.cumsum(np.isin(np.arange(grid.height), rows)) - 1
    return Sheet(grid.column(column, rows), columns, [[int(place[row]) for row in found] for found in matches])
