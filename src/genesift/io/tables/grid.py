"""A table's cells as they were written, whatever the format, with the number that each holds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, zip_longest
from typing import Any

import numpy as np
import pyarrow as pa

from ..._base.errors import InputError
from ..._base.threads import slices, thread_map
from ..._base.types import Array, Floats, Ints
from . import numbers
from .names import clean
from .numbers import BLANK, LOCAL, NUMBER, TEXT

MAX_CELLS = 2_000_000_000
MAX_ROWS = 20_000_000
MAX_COLUMNS = 2_000_000
#: Cells parsed in one call. Text among them sends them all down the slow path.
_PIECE = 8192


@dataclass(frozen=True)
class Tile:
    """Consecutive rows, as one Arrow array that holds a column after another."""

    cells: Any
    height: int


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


def tile_of(rows: Sequence[Sequence[str]], width: int) -> Tile:
    """Pad rows to a width."""
    cells = list(chain.from_iterable(zip_longest(*rows, fillvalue="")))
    return Tile(pa.array(cells + [""] * (width * len(rows) - len(cells)), pa.string()), len(rows))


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

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[str]], separator: str = "", first_line: int = 1) -> "Grid":
        lengths = np.array([len(row) for row in rows], dtype=np.int64)
        width = int(lengths.max(initial=1))
        check_shape(len(rows), width, int(lengths.sum()))
        tiles = [tile_of(rows[part], width) for part in slices(len(rows), max(_PIECE // 8, (1 << 20) // width))]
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
                found += tile.cells.take(columns[low:high] * tile.height + rows[low:high] - start).to_pylist()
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

    def _fill(self, function: Callable[[Any], tuple[Array, ...]], *dtypes: type) -> list[Array]:
        """Apply a function to all cells, on all cores, and return its results as rows x columns."""
        results: list[Array] = [np.empty((self.width, self.height), dtype) for dtype in dtypes]

        def work(index: int) -> None:
            tile, rows = self.tiles[index], slice(self._starts[index], self._starts[index + 1])
            # Ids come first, and apart they do not slow the numbers down.
            rest = slices(self.width - 1, _PIECE // tile.height)
            for part in [slice(0, 1), *(slice(part.start + 1, part.stop + 1) for part in rest)]:
                found = function(tile.cells[part.start * tile.height : part.stop * tile.height])
                for result, piece in zip(results, found, strict=True):
                    result[part, rows] = piece.reshape(-1, tile.height)

        thread_map(work, range(len(self.tiles)))
        return [result.T for result in results]

    @cached_property
    def _classified(self) -> list[Array]:
        return self._fill(numbers.classify, np.float64, np.uint8)

    @property
    def plain(self) -> Floats:
        """The value of each cell that is a plain number, else NaN."""
        return self._classified[0]

    @property
    def kinds(self) -> Array:
        """BLANK, MISSING, NUMBER, LOCAL or TEXT for each cell."""
        return self._classified[1]

    @cached_property
    def filled(self) -> Ints:
        """How many cells of each row are not blank."""
        return np.count_nonzero(self.kinds != BLANK, axis=1)

    def check_lengths(self, rows: Ints, least: int, most: int) -> None:
        """Refuse rows that end before column ``least``, or hold something past column ``most``."""
        short = rows[self.lengths[rows] < least]
        if len(short):
            raise InputError(
                f"The {self.line(short[0])} has {self.lengths[short[0]]:,} cells, not {least:,}. The file is cut "
                "short, or a cell was deleted: export it again, with NA for missing values."
            )
        long = rows[(self.kinds[rows, most:] != BLANK).any(axis=1)]
        if len(long):
            raise InputError(
                f"The {self.line(long[0])} has more cells than the header has names. Name every column, and put "
                "quotes around text that holds the separator."
            )

    def values(self, rows: Ints, columns: Ints, names: Sequence[str], decimal: str | None = None) -> Floats:
        """The numbers where rows and named columns cross. Text there is an error that names the cell."""
        kinds = _block(self.kinds, rows, columns)

        def refuse(cells: Array, remedy: str) -> None:
            if cells.any():
                i, j = np.unravel_index(np.argmax(cells), cells.shape)
                others = f" (nor are {cells.sum() - 1:,} more cells)" if cells.sum() > 1 else ""
                raise InputError(
                    f"{self.raw(rows[i], columns[j])[0][:60]!r} in {self.line(rows[i])}, column {names[j]!r} is "
                    f"not a number{others}. {remedy}"
                )

        refuse(kinds == TEXT, "Correct it, or write NA for a missing value.")
        local = kinds == LOCAL
        if decimal is None:
            step = max(kinds.size // 5003, 1)
            i, j = np.unravel_index(np.arange(0, kinds.size, step + 1 - step % 2), kinds.shape)
            sample = self.raw(rows[i], columns[j])
            for row in np.flatnonzero(local.any(axis=1))[:20]:
                sample += self.raw(rows[row], columns[local[row]][:20])
            decimal = numbers.decimal_mark(sample, self.separator)
        if decimal == "." and not local.any():
            return _block(self.plain, rows, columns)
        values = _block(self._fill(lambda cells: (numbers.parse(cells, decimal),), np.float64)[0], rows, columns)
        refuse(
            np.isnan(values) & (local | (kinds == NUMBER)),
            f"The decimal mark is taken to be {decimal!r}: use one throughout, or name it with decimal=.",
        )
        return values


def _block(cells: Array, rows: Ints, columns: Ints) -> Array:
    """Rows and columns of a column-major array. Runs are sliced, which is faster than gathering."""
    for axis, chosen in ((1, columns), (0, rows)):
        if len(chosen) and chosen[-1] - chosen[0] + 1 == len(chosen):
            run = slice(chosen[0], chosen[-1] + 1)
            cells = cells[:, run] if axis else cells[run]
        else:
            cells = cells.T.take(chosen, axis=1 - axis).T
    return cells
