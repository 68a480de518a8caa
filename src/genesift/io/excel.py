"""Workbooks: xlsx, and through the same library xls, xlsb and ods."""

import datetime
import io
import re
import zipfile
from typing import Any

import numpy as np

from .._base.errors import InputError, check_choice, listing, warn
from .._base.log import logger
from .sources import check_unpacked
from .tables.grid import Grid, check_shape
from .tables.numbers import NUMBER

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def is_workbook(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def _check_size(data: bytes) -> None:
    """Apply the limits first: the library allocates the whole rectangle that a sheet's cells span."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    check_unpacked(sum(member.file_size for member in archive.infolist()), len(data))
    for name in archive.namelist():
        if re.fullmatch(r"xl/worksheets/[^/]*\.xml", name):
            xml = archive.read(name)
            n_rows = max(map(int, re.findall(rb'row r="(\d+)"', xml)), default=1)
            if n_rows * 16_384 > 10_000_000:
                letters = {*re.findall(rb' r="([A-Z]{2,3})\d+"[^>/]*>', xml)}
                last = max(letters, key=lambda word: (len(word), word), default=b"A")
                n_columns = sum((letter - 64) * 26**place for place, letter in enumerate(last[::-1]))
                check_shape(n_rows, n_columns, len(xml) // 20)


def _text(value: Any) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, bool):
        return str(value).upper()
    return str(value).removesuffix(" 00:00:00") if isinstance(value, datetime.date) else str(value)


def read_sheets(data: bytes, name: str | None = None) -> dict[str, Grid]:
    """The cells of every worksheet, or of the one named."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum

    if data.startswith(b"PK"):
        _check_size(data)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        titles = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        if name is not None:
            check_choice("sheet", name, titles)
        grids = {}
        for title in titles if name is None else [name]:
            sheet = book.get_sheet_by_name(title, load_merged_cells=False)
            rows = [list(map(_text, row)) for row in sheet.to_python()]
            grids[title] = Grid.of_rows(rows, first_line=sheet.start[0] + 1 if sheet.start else 1)
    except BaseException as error:
        if type(error).__name__ == "PanicException":  # Rust's, which is no Exception
            raise ValueError(error) from None
        raise
    if not grids:
        raise InputError("The workbook has no worksheet. Export it again.")
    return grids


def sheet_of_values(grids: dict[str, Grid]) -> Grid:
    """The first sheet that holds a good share of the workbook's numbers."""
    sizes = {title: np.count_nonzero(grid.kinds == NUMBER) or grid.filled.sum() / 1e6 for title, grid in grids.items()}
    chosen, *others = [title for title, size in sizes.items() if size >= max(sizes.values()) / 2]
    if others and sizes[chosen]:
        warn(f"Read the sheet {chosen!r}, but {listing(others)} hold(s) numbers too. Choose one with name=.")
    elif len(grids) > 1:
        logger.info("Read the sheet %r, of %s", chosen, listing(grids))
    return grids[chosen]
