"""Which cells are numbers, and whether a table writes its decimals with a point or a comma."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._base.errors import InputError
from ..._base.types import Array, Bools, Floats

#: Kinds of cell. LOCAL is a number with a comma or a thousands mark, whose value depends on the table.
BLANK, MISSING, NUMBER, LOCAL, TEXT = range(5)

#: What TCGA and the GDC write for a missing value, in lower case. The GDC guards its "--" with an apostrophe.
_TCGA = ("not available", "not applicable", "not evaluated", "not reported", "unknown", "discrepancy", "pending")
PLACEHOLDERS = (*(f"[{words}]" for words in _TCGA), "[completed]", "not reported", "'--", "--")
#: Spellings that mean "missing" in any column.
ABSENT = ("na", "n/a", "n.a.", "nan", "<na>", "#n/a", "#na", "#nv", "#div/0!", "#value!", "#num!", "#ref!", "#name?")
#: Among numbers these do as well. As labels they may mean something: "-", "none", "null".
NO_NUMBER = ("null", "none", "missing", "nd", "n.d.", "-nan", "-", "---", ".", "?", "\u2013", "\u2014")
_MISSING = pa.array([*PLACEHOLDERS, *ABSENT, *NO_NUMBER])

_EXPONENT = r"([eE][+-]?\d+)?"
_PLAIN = rf"^[+-]?((\d+\.?\d*|\.\d+){_EXPONENT}|(?i:inf|infinity))$"
_SPELLING = {
    decimal: rf"^[+-]?((([1-9]\d{{0,2}}([{group} '’]\d{{3}})+|\d+)([{decimal}]\d*)?|[{decimal}]\d+){_EXPONENT}"  # noqa: RUF001
    r"|(?i:inf|infinity))$"
    for decimal, group in (".,", ",.")
}


def matches(cells: Any, pattern: str) -> Bools:
    cells = cells if isinstance(cells, pa.Array) else pa.array(cells, pa.string())
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)


def contents(cells: Any) -> tuple[Array, Array]:
    """The bytes of an array of strings, and where each cell starts in them. Nothing is copied."""
    _, offsets, data = cells.buffers()
    starts = np.frombuffer(offsets, np.int32, len(cells) + 1, 4 * cells.offset)
    return np.frombuffer(data or b"", np.uint8)[starts[0] : starts[-1]], starts - starts[0]


def tidy(cells: Any) -> Any:
    """Trim cells, and give full-width digits, no-break spaces and the minus sign their ASCII forms."""
    if not pc.all(pc.string_is_ascii(cells)).as_py():
        cells = pc.replace_substring(pc.utf8_normalize(cells, "NFKC"), "\u2212", "-")
    return pc.utf8_trim_whitespace(cells)


def _floats(cells: Any) -> Floats:
    return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)


def parse(cells: Any, decimal: str) -> Floats:
    """Read numbers with this decimal mark and any thousands marks. Other cells become NaN."""
    cells = tidy(cells)
    cells = pc.if_else(matches(cells, _SPELLING[decimal]), cells, None)
    bare = pc.replace_substring_regex(cells, rf"[^0-9a-zA-Z+\-{decimal}]", "")
    return _floats(pc.replace_substring(bare, ",", "."))


def _classify_slowly(cells: Any) -> tuple[Floats, Array]:
    """Classify each distinct cell by its pattern."""
    encoded = cells.dictionary_encode()
    cells, positions = tidy(encoded.dictionary), encoded.indices.to_numpy()
    plain = matches(cells, _PLAIN)
    kinds = np.where(plain, np.uint8(NUMBER), np.uint8(TEXT))
    values = np.array(_floats(pc.if_else(plain, cells, None)))
    if not plain.all():
        local = ~plain & matches(cells, r"^[+-]?[\d.,]")  # the full pattern is slow to compile
        if local.any() and (local := local & matches(cells, "|".join(_SPELLING.values()))).any():
            values[local], kinds[local] = parse(cells.filter(local), ","), LOCAL
        kinds[pc.is_in(pc.ascii_lower(cells), _MISSING).to_numpy(zero_copy_only=False)] = MISSING
        kinds[pc.binary_length(cells).to_numpy() == 0] = BLANK
    return values[positions], kinds[positions]


def classify(cells: Any) -> tuple[Floats, Array]:
    """The value and the kind of each cell. A LOCAL is read with a decimal comma; what is no number is NaN.

    Cells that end in a digit are nearly always numbers, and Arrow converts those in one go.
    """
    data, starts = contents(cells)
    if not len(data):
        return np.full(len(cells), np.nan), np.full(len(cells), BLANK, np.uint8)
    blank = starts[1:] == starts[:-1]
    likely = (data.take(starts[1:] - 1) - np.uint8(ord("0")) < 10) & ~blank
    kinds = likely * np.uint8(NUMBER)
    if b"," in data.tobytes():
        commas = data == ord(",")
        kinds[likely & np.logical_or.reduceat(commas, np.minimum(starts[:-1], len(data) - 1))] = LOCAL
        data = data + commas * np.uint8(ord(".") - ord(","))
    valid = None if likely.all() else pa.py_buffer(np.packbits(likely, bitorder="little"))
    candidates = pa.StringArray.from_buffers(len(cells), pa.py_buffer(starts), pa.py_buffer(data), valid)
    try:
        candidates[:8].cast(pa.float64())  # failing is slow, so fail early
        values = _floats(candidates)
    except pa.ArrowInvalid:
        return _classify_slowly(cells)
    if valid is not None and (others := ~(likely | blank)).any():
        values = np.array(values)
        values[others], kinds[others] = _classify_slowly(cells.filter(others))
    return values, kinds


def decimal_mark(sample: list[str], separator: str) -> str:
    """Tell the decimal mark from some of a table's numbers, or refuse to guess between 1,234 and 1.234."""
    cells = tidy(pa.array(sample, pa.string()))
    point, comma = (matches(cells, _SPELLING[mark]) for mark in ".,")
    if (point != comma).any():
        return "." if point.sum() >= comma.sum() else ","
    commas, points = matches(cells, ","), matches(cells, r"\.")
    # Decimals cut to three places leave no whole numbers; counts with thousands marks do.
    whole = matches(cells, r"^-?[1-9]\d{0,2}$").sum()
    if commas.any() and separator == ";" and not whole and not points.any():
        return ","
    if commas.any() or (whole and points.sum() >= (1 if separator == ";" or whole > 20 else 4)):
        raise InputError(
            f"The value {sample[int(np.argmax(commas | points))]!r} may have three decimals or be in the "
            "thousands, and no other value settles it. Name the decimal mark: decimal='.' or decimal=','."
        )
    return "."
