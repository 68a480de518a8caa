"""A table's cells as they were written, whatever the format, with the number that each holds."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, pairwise, zip_longest
from typing import Any

import numpy as np
import pyarrow as pa

from ..._base.errors import InputError
from ..._base.threads import slices, thread_map
from ..._base.types import Array, Bools, Floats, Ints
from . import numbers
from .names import DATE, clean
from .numbers import BLANK, LOCAL, NUMBER, TEXT

MAX_CELLS = 2_000_000_000
MAX_ROWS = 20_000_000
MAX_COLUMNS = 2_000_000
#: Cells parsed in one call. Text among them sends them all down the slow path.
_PIECE = 1 << 15


@dataclass
class Tile:
    """Consecutive rows. Their text is made when first asked for, which for most numbers is never."""

    height: int
    make: Callable[[], Any]
    #: Columns whose text is at hand.
    columns: dict[int, Any] = field(default_factory=dict)
    #: The decimal mark with which all other columns were read as numbers, if they were.
    decimal: str = ""

    @cached_property
    def cells(self) -> Any:
        """One Arrow array that holds a column after another."""
        return self.make()

    def take(self, rows: Ints, columns: Ints) -> list[str]:
        if columns[0] in self.columns and (columns == columns[0]).all():
            return self.columns[columns[0]].take(rows).to_pylist()
        return self.cells.take(columns * self.height + rows).to_pylist()


def check_shape(n_rows: int, n_columns: int, n_written: int) -> None:
    """Refuse a table past the limits, or one whose few cells span a huge rectangle."""
    if n_rows > MAX_ROWS or n_columns > MAX_COLUMNS or n_rows * n_columns > MAX_CELLS:
        raise InputError(
            f"The table is past the limit of {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells. "
            "Store such data as h5ad."
        )
    if n_rows * n_columns > max(10_000_000, 20 * n_written):
        raise InputError(
            f"The table spans {n_rows:,} rows and {n_columns:,} columns, and past the limit of 95% of that is "
            "empty. Delete the stray cells far from the data."
        )


def tally(cells: Bools, axis: int) -> Ints:
    """Count along an axis. As bytes they sum several times faster than as booleans."""
    return cells.view(np.uint8).sum(axis=axis, dtype=np.uint32).astype(np.int64)


def blank_cells(width: int, height: int) -> tuple[Floats, Array]:
    """Room for the values and kinds of a grid."""
    return np.empty((width, height)), np.zeros((width, height), np.uint8)


def tile_of(rows: Sequence[Sequence[str]], width: int) -> Tile:
    """Pad rows to a width."""
    cells = list(chain.from_iterable(zip_longest(*rows, fillvalue="")))
    padded = pa.array(cells + [""] * (width * len(rows) - len(cells)), pa.string())
    return Tile(len(rows), lambda: padded)


@dataclass
class Grid:
    """Rows of text cells, padded to one width."""

    tiles: list[Tile]
    width: int
    #: How many cells each row was written with.
    lengths: Ints
    separator: str = ""
    #: The line of the file that holds the first row.
    first_line: int = 1
    #: Whether the last line has its line end.
    ends_whole: bool = True
    #: Values and kinds as columns x rows, filled in for the tiles that were read as numbers.
    known: tuple[Floats, Array] | None = None

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[str]], separator: str = "", first_line: int = 1) -> "Grid":
        lengths = np.array([len(row) for row in rows], dtype=np.int64)
        width = int(lengths.max(initial=1))
        check_shape(len(rows), width, int(lengths.sum()))
        tiles = [tile_of(rows[part], width) for part in slices(len(rows), max(16, (1 << 18) // width))]
        return cls(tiles, width, lengths, separator, first_line)

    @property
    def height(self) -> int:
        return len(self.lengths)

    @cached_property
    def _starts(self) -> Ints:
        return np.cumsum([0, *(tile.height for tile in self.tiles)])

    def raw(self, rows: Any, columns: Any) -> list[str]:
        """The cells at pairs of positions, untouched. Rows must not decrease."""
        rows, columns = np.broadcast_arrays(np.atleast_1d(rows).astype(int), np.atleast_1d(columns).astype(int))
        bounds = np.searchsorted(rows, self._starts)
        found: list[str] = []
        for tile, start, low, high in zip(self.tiles, self._starts, bounds, bounds[1:], strict=False):
            if high > low:
                found += tile.take(rows[low:high] - start, columns[low:high])
        return found

    def row(self, row: int, columns: Any = None) -> list[str]:
        """A row as text."""
        return clean(self.raw(row, np.arange(self.width) if columns is None else columns))

    def column(self, column: int, rows: Any = None) -> list[str]:
        """A column as text."""
        return clean(self.raw(np.arange(self.height) if rows is None else rows, column))

    def line(self, row: int) -> str:
        """A row's place, for a message."""
        return f"{'line' if self.separator else 'row'} {row + self.first_line:,}"

    def _each_piece(self, function: Callable[[Any, Any], None], skip: Callable[[Tile], object]) -> None:
        """Call ``function(cells, place)`` on all cores, where ``place`` indexes an array of columns x rows."""

        def work(index: int) -> None:
            tile, rows = self.tiles[index], slice(self._starts[index], self._starts[index + 1])
            # Ids and descriptions come first, and apart they do not slow the numbers down.
            edges = sorted({0, 1, 2, *range(3, self.width, max(_PIECE // tile.height, 1))})
            for start, stop in pairwise([edge for edge in edges if edge < self.width] + [self.width]):
                function(tile.cells[start * tile.height : stop * tile.height], (slice(start, stop), rows))

        thread_map(work, [i for i, tile in enumerate(self.tiles) if not skip(tile)])

    @cached_property
    def _classified(self) -> tuple[Floats, Array]:
        values, kinds = self.known or blank_cells(self.width, self.height)

        def fill(cells: Any, place: Any) -> None:
            shape = values[place].shape
            values[place], kinds[place] = (found.reshape(shape) for found in numbers.classify(cells))

        self._each_piece(fill, skip=lambda tile: tile.decimal)
        return values.T, kinds.T

    @property
    def plain(self) -> Floats:
        """Each cell's number, or NaN, before the decimal mark is known."""
        return self._classified[0]

    @property
    def kinds(self) -> Array:
        """BLANK, MISSING, NUMBER, LOCAL or TEXT for each cell."""
        return self._classified[1]

    @cached_property
    def is_number(self) -> Bools:
        return (self.kinds >= NUMBER) & (self.kinds <= LOCAL)

    @cached_property
    def is_text(self) -> Bools:
        return self.kinds == TEXT

    @cached_property
    def filled(self) -> Ints:
        """How many cells of each row are not blank."""
        return tally(self.kinds != BLANK, axis=1)

    def check_lengths(self, rows: Ints, least: int, most: int) -> None:
        """Refuse rows that end before column ``least``, or hold something past column ``most``."""
        short = rows[self.lengths[rows] < least]
        if len(short):
            raise InputError(
                f"Its {self.line(short[0])} has {self.lengths[short[0]]:,} cells, not {least:,}. The file is cut "
                "short, or a cell was deleted: export it again, with NA for missing values."
            )
        long = rows[tally(self.kinds[:, most:] != BLANK, 1)[rows] > 0]
        if len(long):
            raise InputError(
                f"Its {self.line(long[0])} has more cells than the header has names. Name every column, and put "
                "quotes around text that holds the separator."
            )

    def _sample(self, rows: Ints, columns: Ints, local: Bools) -> list[str]:
        """Cells from the start and the end of a block, and any that could show its decimal mark."""
        n = max(1000 // len(columns), 5)
        ends, some = np.union1d(rows[:n], rows[-n:]), columns[:: len(columns) // 200 + 1]
        sample = self.raw(ends.repeat(len(some)), np.tile(some, len(ends)))
        telling = local
        if not local.any() and not (_block(self.plain, ends, some) % 1 > 0).any():
            parts = (_block(self.plain, rows, columns[part]) for part in slices(len(columns), _PIECE // len(rows)))
            telling = np.hstack([np.trunc(values) < values for values in parts])
        for row in np.setdiff1d(rows[telling.any(axis=1)], ends if len(some) == len(columns) else [])[:20]:
            sample += self.raw(row, columns[telling[np.searchsorted(rows, row)]][:20])
        return sample

    def values(self, rows: Ints, columns: Ints, names: Sequence[str], decimal: str | None = None) -> Floats:
        """The numbers where rows and named columns cross. Text there is an error that names the cell.

        The result takes over the memory of ``plain``, so this is the last thing to ask of a grid's numbers.
        """
        kinds = _block(self.kinds, rows, columns)

        def refuse(cells: Bools, remedy: str) -> None:
            if cells.any():
                i, j = np.unravel_index(np.argmax(cells), cells.shape)
                others = f" (nor are {cells.sum() - 1:,} more cells)" if cells.sum() > 1 else ""
                cell = self.raw(rows[i], columns[j])[0][:60]
                if DATE.match(cell) or re.fullmatch(r"\d\d:\d\d:[\d.]+", cell):
                    remedy = "The cell has a date format. Format it as a number, and check its value."
                raise InputError(
                    f"{cell!r} in {self.line(rows[i])}, column {names[int(j)]!r} is not a number{others}. {remedy}"
                )

        refuse(kinds == TEXT, "Correct it, or write NA for a missing value.")
        local = kinds == LOCAL
        with np.errstate(invalid="ignore", over="ignore"):
            top = np.abs(_block(self.plain, rows[:50], columns))
            # Thousands points would leave every value under 1000 and with three decimals at most.
            plain = not local.any() and ((top >= 1000) | (np.abs(top - top.round(3)) > 1e-9)).any()
            mark = decimal or (
                "." if plain else numbers.decimal_mark(self._sample(rows, columns, local), self.separator)
            )
        store = self.plain.T

        def read_again(cells: Any, place: Any) -> None:
            if (self.kinds.T[place] == LOCAL).any() if mark == "." else ord(".") in numbers.contents(cells)[0]:
                store[place] = numbers.parse(cells, mark).reshape(store[place].shape)

        in_doubt = mark == "," or local.any()
        if in_doubt:
            wanted = set(columns.tolist())
            self._each_piece(read_again, skip=lambda tile: tile.decimal == mark and wanted.isdisjoint(tile.columns))
        packed = store.ravel()[: kinds.size].reshape(len(columns), len(rows))
        for part in slices(len(columns), _PIECE // len(rows)):
            packed[part] = _block(store.T, rows, columns[part]).T
        if in_doubt:
            remedy = f"The decimal mark is taken to be {mark!r}: use one throughout, or name it with decimal=."
            refuse(np.isnan(packed.T) & (kinds >= NUMBER), remedy)
        return packed.T


def _block(cells: Array, rows: Ints, columns: Ints) -> Array:
    """Rising rows and columns of a column-major array. Runs are sliced, which is faster than gathering."""
    for axis, chosen in ((1, columns), (0, rows)):
        if chosen[-1] - chosen[0] + 1 == len(chosen):
            run = slice(chosen[0], chosen[-1] + 1)
            cells = cells[:, run] if axis else cells[run]
        else:
            cells = cells.T[chosen].T if axis else cells.T.take(chosen, axis=1).T
    return cells
