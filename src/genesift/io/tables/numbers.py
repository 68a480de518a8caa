"""Which cells are numbers, and whether a table writes its decimals with a point or a comma."""

from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._base.errors import InputError
from ..._base.types import Array, Bools, Floats

#: Kinds of cell. LOCAL is a number with a comma or a thousands mark, whose value depends on the table.
BLANK, MISSING, NUMBER, LOCAL, TEXT = range(5)

#: Spellings, in lower case, that mean "missing" in any column.
ABSENT = ("na", "n/a", "n.a.", "nan", "<na>", "#n/a", "#na", "#nv", "#div/0!", "#value!", "#num!", "#ref!", "#name?")
#: Among numbers these do as well. As labels they may mean something: "-", "none", "null".
NO_NUMBER = (*ABSENT, "null", "none", "missing", "nd", "n.d.", "-nan", "-", "--", "---", ".", "?", "\u2013", "\u2014")

_EXPONENT = r"([eE][+-]?\d+)?"
_PLAIN = rf"^[+-]?((\d+\.?\d*|\.\d+){_EXPONENT}|(?i:inf|infinity))$"
_SPELLING = {
    decimal: rf"^[+-]?((([1-9]\d{{0,2}}([{group} '’]\d{{3}})+|\d+)([{decimal}]\d*)?|[{decimal}]\d+){_EXPONENT}"  # noqa: RUF001
    r"|(?i:inf|infinity))$"
    for decimal, group in (".,", ",.")
}


def _matches(cells: Any, pattern: str) -> Bools:
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)


@cache
def _spellings_of_missing() -> Any:
    return pa.array(sorted({"", "NaN", *NO_NUMBER, *map(str.upper, NO_NUMBER), *map(str.title, NO_NUMBER)}))


def _cast(cells: Any) -> Floats | None:
    """The numbers, if every cell holds one. Failing is slow, so a few cells are tried first."""
    with suppress(pa.ArrowInvalid):
        cells[:8].cast(pa.float64())
        return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return None


def tidy(cells: Any) -> Any:
    """Trim cells, and give full-width digits, no-break spaces and the minus sign their ASCII forms."""
    if not pc.all(pc.string_is_ascii(cells)).as_py():
        cells = pc.replace_substring(pc.utf8_normalize(cells, "NFKC"), "\u2212", "-")
    return pc.utf8_trim_whitespace(cells)


def classify(cells: Any) -> tuple[Floats, Array]:
    """The value and the kind of each cell. Only a NUMBER has a value; the others get NaN."""
    values = _cast(cells)
    if values is not None:
        return values, np.where(np.isnan(values), np.uint8(MISSING), np.uint8(NUMBER))
    cells = tidy(cells)
    missing = pc.is_in(cells, _spellings_of_missing())
    kinds = np.where(missing.to_numpy(zero_copy_only=False), np.uint8(MISSING), np.uint8(NUMBER))
    kinds[pc.binary_length(cells).to_numpy() == 0] = BLANK
    present = pc.if_else(missing, None, cells)
    values = _cast(present)
    if values is not None:
        return values, kinds
    if _cast(pc.replace_substring(present, ",", ".")) is not None:
        local = pc.match_substring(cells, ",").to_numpy(zero_copy_only=False)
        kinds[local] = LOCAL
    else:
        other = (kinds == NUMBER) & ~_matches(cells, _PLAIN)
        kinds[other] = np.where(_matches(cells.filter(other), "|".join(_SPELLING.values())), LOCAL, TEXT)
    return pc.if_else(kinds == NUMBER, cells, None).cast(pa.float64()).to_numpy(zero_copy_only=False), kinds


def parse(cells: Any, decimal: str) -> Floats:
    """Read numbers with this decimal mark and any thousands marks. Other cells become NaN."""
    cells = tidy(cells)
    if decimal == "," and not pc.any(pc.match_substring(cells, ".")).as_py():
        present = pc.if_else(pc.is_in(cells, _spellings_of_missing()), None, cells)
        if (values := _cast(pc.replace_substring(present, ",", "."))) is not None:
            return values
    cells = pc.if_else(_matches(cells, _SPELLING[decimal]), cells, None)
    bare = pc.replace_substring_regex(cells, rf"[^0-9a-zA-Z+\-{decimal}]", "")
    return pc.replace_substring(bare, ",", ".").cast(pa.float64()).to_numpy(zero_copy_only=False)


def decimal_mark(sample: list[str], separator: str) -> str:
    """Tell the decimal mark from some of a table's numbers, or refuse to guess between 1,234 and 1.234."""
    cells = tidy(pa.array(sample, pa.string()))
    point, comma = (_matches(cells, _SPELLING[mark]) for mark in ".,")
    if (point != comma).any():
        return "." if point.sum() >= comma.sum() else ","
    commas, points = _matches(cells, ","), _matches(cells, r"\.")
    # Decimals cut to three places leave no whole numbers; counts with thousands marks do.
    whole = _matches(cells, r"^-?[1-9]\d{0,2}$").sum()
    if commas.any() and separator == ";" and not whole and not points.any():
        return ","
    if commas.any() or (whole and points.sum() >= (1 if separator == ";" else 10)):
        raise InputError(
            f"The value {sample[int(np.argmax(commas | points))]!r} may have three decimals or be in the "
            "thousands, and no other value settles it. Name the decimal mark: decimal='.' or decimal=','."
        )
    return "."
