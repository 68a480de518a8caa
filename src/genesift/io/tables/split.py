"""Delimited text into a grid. Arrow splits the regular part, and the csv module whatever is irregular."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from functools import partial
from itertools import islice, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from ..._base.errors import InputError
from ..._base.threads import thread_map
from .grid import Grid, Tile, blank_cells, check_shape, tally, tile_of
from .numbers import LOCAL, NUMBER, classify

_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n|\Z)")
_HEAD_LINES = 60
#: Arrow costs time for each column, which only more lines than these repay.
_FEW_LINES = 200


def _head(data: bytes) -> list[bytes]:
    """The first lines: enough to get past a title, and few when they are long."""
    lines: list[bytes] = []
    size = 0
    for match in islice(_LINE.finditer(data), _HEAD_LINES):
        if not match[0] or (size > 1 << 20 and len(lines) > 2):
            break
        lines.append(match[0])
        size += len(match[0])
    return lines


def _rows(data: bytes, separator: str, quote: str | None, strict: bool = True) -> list[list[str]]:
    text = data.decode(errors="replace")
    lines = (line.strip() for line in text.splitlines()) if separator == " " else io.StringIO(text, newline="")
    return list(
        csv.reader(
            lines,
            delimiter=separator,
            quotechar=quote,
            quoting=csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE,
            escapechar="\\" if quote == "'" else None,
            skipinitialspace=True,
            strict=strict,
        )
    )


def _separator(head: list[bytes]) -> str:
    """Tab if most lines have one; else the mark that cuts the most lines into the same number of cells."""
    if declared := re.match(rb'"?sep=([^\w"\r\n\x80-\xff])', head[0]):
        return declared[1].decode()
    lines = [line[:100_000] for line in head if line.strip() and not line.startswith((b"#", b"```"))]
    whole = all(len(line) < 100_000 for line in lines)
    agreeing = {}
    for mark in "\t;,|":
        widths = [len(row) for row in _rows(b"\n".join(lines), mark, '"', strict=False) if len(row) > 1]
        if mark == "\t" and len(widths) > len(lines) / 2:
            return mark
        agreeing[mark] = max(Counter(widths).values(), default=0) if whole else len(widths)
    best = max(agreeing, key=agreeing.__getitem__)
    spaced = Counter(len(line.split()) for line in lines if len(line.split()) > 1)
    return " " if agreeing[best] < 2 <= max(spaced.values(), default=0) and len(lines) > 2 * agreeing[best] else best


def _all_rows(data: bytes, separator: str, quote: str | None) -> list[list[str]]:
    """Split with the csv module. A stray quote must not swallow the lines after it."""
    with suppress(csv.Error):
        rows = _rows(data, separator, quote)
        most = max(max(map(len, rows), default=0) - 1, 1)
        if len(rows) >= data.count(b"\n") or not any(
            "\n" in cell and cell.count(separator) >= most for row in rows for cell in row
        ):
            return rows
    rows = []
    for number, line in enumerate(data.splitlines(), 1):
        try:
            rows += _rows(line, separator, quote) or [[]]
        except csv.Error:
            if separator != "\t" and line.count((quote or '"').encode()) % 2:
                raise InputError(
                    f"A quote in line {number:,} is never closed. The file is cut short, or the quote is a stray one."
                ) from None
            rows += _rows(line, separator, None if separator == "\t" else quote, strict=False)
    return rows


def _count(data: bytes, mark: bytes, start: int = 0, stop: int | None = None) -> int:
    view = np.frombuffer(data, np.uint8)[start:stop]
    return sum(int(np.count_nonzero(view[at : at + (1 << 18)] == mark[0])) for at in range(0, len(view), 1 << 18))


def _regular(data: bytes, head: list[bytes], separator: str, quote: str | None, first_line: int) -> Grid | None:
    """The grid, if every line past the head is one row with as many cells as the last lines of the head."""
    edges = [sum(map(len, head))]
    if edges[0] == len(data) or separator == " " or quote == "'" or f'{separator} "'.encode() in data[: edges[0]]:
        return None
    try:
        rows = _rows(data[: edges[0]], separator, quote)
    except csv.Error:
        return None
    width, length = max(map(len, rows)), max(map(len, rows[-2:]))
    if len(rows) != len(head) or length < 2:
        return None
    # A block costs time for each column, so it holds at least some hundreds of rows.
    size = min(max(1 << 21, 1000 * max(map(len, head[-2:]))), 1 << 28)
    while edges[-1] < len(data):
        edges.append(data.find(b"\n", edges[-1] + size) + 1 or len(data))
    heights = [_count(data, b"\n", start, stop - 1) + 1 for start, stop in pairwise(edges)]
    tops = np.cumsum([len(rows), *heights])
    check_shape(tops[-1], width, len(data))
    values, kinds = blank_cells(width, tops[-1])
    values[length:] = np.nan
    top = Grid.of_rows(rows[-min(len(rows) // 2, 20) - 1 :])
    numeric = ((tally(top.is_number, 0) > 0) & (tally(top.is_text, 0) == 0))[:length]
    decimal, kind = (",", LOCAL) if (top.kinds == LOCAL).sum() > (top.kinds == NUMBER).sum() else (".", NUMBER)
    numeric[0] = False
    is_numeric = np.pad(numeric, (0, length - len(numeric))).tolist()
    names = list(map(str, range(length)))
    parsing = arrow_csv.ParseOptions(delimiter=separator, quote_char=quote or False, ignore_empty_lines=False)

    def columns_of(index: int, as_numbers: list[bool]) -> list[Any]:
        start, stop = edges[index : index + 2]
        types = {name: pa.float64() if number else pa.string() for name, number in zip(names, as_numbers, strict=True)}
        table = arrow_csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[start:stop]),
            arrow_csv.ReadOptions(column_names=names, block_size=stop - start + 1, use_threads=False),
            parsing,
            arrow_csv.ConvertOptions(
                column_types=types, check_utf8=False, null_values=["", "NA", "null", "NaN"], decimal_point=decimal
            ),
        )
        if table.num_rows != heights[index] or str(table[-1][-1].as_py()).endswith("\n"):
            raise pa.ArrowInvalid("a quote spans lines, or their ends differ")
        return table.combine_chunks().to_batches()[0].columns

    def as_text(index: int) -> Any:
        return pa.concat_arrays(
            [*columns_of(index, [False] * length), pa.repeat("", heights[index] * (width - length))]
        )

    def block(index: int) -> Tile:
        """Columns that began with numbers are read as numbers, without their text. If that fails, all is text."""
        tile, place = Tile(heights[index], partial(as_text, index)), slice(*tops[index : index + 2])
        try:
            columns = columns_of(index, is_numeric) if sum(is_numeric) > length / 3 else []
        except pa.ArrowInvalid:
            columns = []
        for j, column in enumerate(columns):
            if is_numeric[j]:
                values[j, place] = column.to_numpy(zero_copy_only=False)
            else:
                tile.columns[j] = column
        if columns:
            tile.decimal = decimal
            kinds[:length, place] = ~np.isnan(values[:length, place]) * np.uint8(kind)
            for j, column in tile.columns.items():
                values[j, place], kinds[j, place] = classify(column)
        else:
            tile.cells = tile.make()  # now, while an irregular line can still send the file the slow way
        return tile

    try:
        tiles = thread_map(block, range(len(heights)))
    except pa.ArrowInvalid:
        return None
    lengths = np.concatenate([list(map(len, rows)), np.full(sum(heights), length)])
    return Grid([tile_of(rows, width), *tiles], width, lengths, separator, first_line, known=(values, kinds))


def split(data: bytes, separator: str | None = None, quote: str | None = '"', first_line: int = 1) -> Grid:
    """Split UTF-8 text into cells, finding the separator unless it is given."""
    head = _head(data)
    if not head:
        return Grid.of_rows([])
    separator = separator or _separator(head)
    n_lines = _count(data, b"\n") or _count(data, b"\r")
    check_shape(n_lines, max(line.count(separator.encode()) for line in head) + 1, len(data) - n_lines)
    grid = _regular(data, head, separator, quote, first_line) if n_lines > _FEW_LINES else None
    grid = grid or Grid.of_rows(_all_rows(data, separator, quote), separator, first_line)
    grid.ends_whole = data.endswith((b"\n", b"\r"))
    return grid
