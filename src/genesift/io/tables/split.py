"""Delimited text into a grid. Arrow splits the regular part, and the csv module whatever is irregular."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import islice

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from ..._base.errors import InputError
from ..._base.threads import n_threads
from .grid import Grid, Tile, check_shape, tile_of

_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n|\Z)")
_HEAD_LINES = 60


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


def _regular(data: bytes, head: list[bytes], separator: str, quote: str | None, first_line: int) -> Grid | None:
    """The grid, if every line past the head is one row with as many cells as the last line of the head."""
    start = sum(map(len, head))
    if start == len(data) or separator == " " or quote == "'" or data.find(f'{separator} "'.encode(), 0, start) >= 0:
        return None
    try:
        rows = _rows(data[:start], separator, quote)
        width = max(map(len, rows))
        names = [str(column) for column in range(max(len(row) for row in rows[-2:]))]
        if len(rows) != len(head) or len(names) < 2:
            return None
        # Blocks hold some thousands of rows, since each costs time for every column.
        block = min(max(1 << 21, 8192 * max(map(len, head[-2:]))), 1 << 28)
        batches = arrow_csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[start:]),
            arrow_csv.ReadOptions(column_names=names, block_size=block, use_threads=n_threads() > 1),
            arrow_csv.ParseOptions(delimiter=separator, quote_char=quote or False, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=not data.isascii()),
        ).to_batches()[::-1]
    except (csv.Error, pa.ArrowInvalid):
        return None
    n_rows = sum(batch.num_rows for batch in batches)
    if quote and data.find(b'"', start) >= 0 and n_rows != data.count(b"\n", start) + (not data.endswith(b"\n")):
        return None
    check_shape(n_rows, width, n_rows * len(names))
    tiles = [tile_of(rows, width)]
    while batches:
        batch = batches.pop()
        padding = pa.repeat("", batch.num_rows * (width - len(names)))
        if batch.num_rows:
            tiles.append(Tile(pa.concat_arrays([*batch.columns, padding]), batch.num_rows))
    lengths = np.concatenate([[len(row) for row in rows], np.full(n_rows, len(names))])
    return Grid(tiles, width, lengths, separator, first_line)


def _count(data: bytes, mark: bytes) -> int:
    view = np.frombuffer(data, np.uint8)
    return sum(int(np.count_nonzero(view[at : at + (1 << 18)] == mark[0])) for at in range(0, len(view), 1 << 18))


def split(data: bytes, separator: str | None = None, quote: str | None = '"', first_line: int = 1) -> Grid:
    """Split UTF-8 text into cells, finding the separator unless it is given."""
    head = _head(data)
    if not head:
        return Grid.of_rows([])
    separator = separator or _separator(head)
    n_lines = _count(data, b"\n") or _count(data, b"\r")
    check_shape(n_lines, max(line.count(separator.encode()) for line in head) + 1, len(data))
    grid = _regular(data, head, separator, quote, first_line)
    grid = grid or Grid.of_rows(_all_rows(data, separator, quote), separator, first_line)
    grid.ends_whole = data.endswith((b"\n", b"\r"))
    return grid
