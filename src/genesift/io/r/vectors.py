"""One column or vector, each way. What pandas or h5ad cannot say about its R type goes in a note."""

import json
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from .objects import (
    ARRAYS,
    ATOMIC,
    MAX_ROWS,
    NA_INTEGER,
    NA_PAYLOAD,
    NA_REAL,
    Note,
    RObject,
    Unsupported,
    from_json,
    strings,
    to_json,
)

#: The attribute that asks bridge.R to wrap a vector in an S4Vectors class.
WRAP = "genesift_wrap"


def quiet(values: np.ndarray) -> np.ndarray:
    """Make R's ``NA_real_`` a quiet NaN, in place. R still reads it as NA, and NumPy no longer warns of it."""
    missing = np.isnan(values)
    if missing.any():
        values.view(np.uint64)[missing] |= np.uint64(1 << 51)
    return values


def vector_from_r(item: RObject) -> tuple[Any, Note]:
    """Return an array that pandas and h5ad both take, and its note."""
    if item.kind == "Rle":
        lengths = item.get("lengths")
        if lengths.sum() > MAX_ROWS:
            raise Unsupported(f"more than {MAX_ROWS:,} values")
        values, inner = vector_from_r(item.slot("values"))
        return values[np.repeat(np.arange(len(lengths)), lengths)], inner | {"wrap": "Rle"}
    if item.slot("partitioning") or (item.kind in ("list", "AsIs") and item.type == "list"):
        return _lists_from_r(item)
    if item.type not in (*ATOMIC, "complex") or item.kind == "integer64":
        raise Unsupported(item.kind)
    note: Note = {"type": item.type}
    attributes = dict(item.attributes)
    values = item.value
    if "factor" in item.classes:
        values, note = _factor_from_r(item)
        del attributes["levels"], attributes["class"]
    elif item.type == "character":
        values = _text(values)
    elif item.type in ("integer", "logical"):
        missing = values == NA_INTEGER
        values = values != 0 if item.type == "logical" else values
        if missing.any():
            values = (pd.arrays.BooleanArray if item.type == "logical" else pd.arrays.IntegerArray)(values, missing)
    elif item.type == "double":
        values = quiet(values)
        if (values[np.isnan(values)].view(np.uint64) & np.uint64(0xFFFFFFFF) != NA_PAYLOAD).any():
            note["nan"] = True
    for unit in {"Date", "POSIXct"}.intersection(item.classes):
        with suppress(ValueError, OverflowError):  # an infinite or fractional date stays a number
            values = _text([None if pd.isna(x) else _time_text(float(x), unit) for x in values])
            note["time"] = unit
    return values, note | _kept(attributes, len(values))


def _kept(attributes: dict[str, Any], length: int) -> Note:
    saved = {name: to_json(attribute) for name, attribute in attributes.items()}
    return {"attributes": saved, "length": length} if saved else {}


def _text(values: list[str | None]) -> Any:
    """Text with gaps is categorical, the one form of it that every version of h5ad holds."""
    array = np.array(values, object)
    if None not in values:
        return array
    return pd.Categorical(array, pd.Index(sorted(set(values) - {None}), dtype=object))  # type: ignore[type-var]


def _factor_from_r(item: RObject) -> tuple[pd.Categorical, Note]:
    levels = item.get("levels")
    positions, categories = pd.factorize(np.array([*levels, None], object))
    codes = positions[np.where(item.value == NA_INTEGER, 0, item.value) - 1]
    note: Note = {"type": "factor"} | ({"na_level": levels.index(None)} if None in levels else {})
    return pd.Categorical.from_codes(codes, pd.Index(categories, dtype=object), "ordered" in item.classes), note


def _time_text(number: float, unit: str) -> str:
    whole, fraction = divmod(Decimal(repr(number)) + 10**12 if np.isfinite(number) else Decimal(0), 1)
    if not np.isfinite(number) or abs(number) >= 10**12 or (fraction and unit == "Date"):
        raise ValueError(number)
    if unit == "Date":
        return str(np.datetime64(int(whole) - 10**12, "D"))
    return f"{np.datetime64(int(whole) - 10**12, 's')}{f'{fraction:f}'[1:] if fraction else ''}Z"


def _time_number(text: str, unit: str) -> float:
    whole, _, fraction = text.removesuffix("Z").partition(".")
    count = int(np.datetime64(whole, "D" if unit == "Date" else "s").astype(np.int64))
    return float(count + Decimal(f"0.{int(fraction or 0):0{len(fraction)}d}"))


def _lists_from_r(item: RObject) -> tuple[Any, Note]:
    """A column with several values in each row becomes JSON text."""
    if item.type == "list":
        cells, note = item.value, {}
        attributes = item.attributes
    else:
        flat, ends = item.slot("unlistData"), item.get("partitioning", "end")
        if flat.type not in ATOMIC or flat.classes:
            raise Unsupported(item.kind)
        cells = [RObject(flat.type, flat.value[start:end]) for start, end in zip([0, *ends], ends, strict=False)]
        note = {"wrap": "List"}
        attributes = {"names": names} if (names := item.slot("partitioning", "NAMES")) else {}
    kinds = {cell.type if cell and not cell.classes else "other" for cell in cells} or {"logical"}
    if len(kinds) > 1 or not kinds <= set(ATOMIC):
        raise Unsupported("a list of mixed types")
    rows = [vector_from_r(RObject(cell.type, cell.value))[0].tolist() for cell in cells]
    text = [json.dumps([None if pd.isna(x) else x for x in row], ensure_ascii=False) for row in rows]
    return np.array(text, object), note | {"type": "list", "element": kinds.pop()} | _kept(attributes, len(text))


def vector_to_r(values: Any, note: Note) -> RObject:
    """Convert a column. The note applies as far as the column still is what it describes."""
    column = pd.Series(values, copy=False)
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if isinstance(column.dtype, pd.CategoricalDtype):
        was_text = note.get("type") in ("character", "list") or "time" in note  # write_h5ad makes text categorical
        item = _characters(column) if was_text and not column.cat.ordered else _factor_to_r(column.array, note)
    else:
        item = _plain_to_r(column, note)
    if item.type == "character" and ("time" in note or "element" in note):
        try:
            item = _parse(item.value, note)
        except (ValueError, TypeError):  # other text has been put there
            return item
    elif note.get("type") != ("factor" if "levels" in item.attributes else item.type) or "time" in note:
        return item
    for name, attribute in note.get("attributes", {}).items():
        if name not in ("names", "dim", "dimnames", "tsp") or note["length"] == len(item.value):
            item.attributes.setdefault(name, from_json(attribute))
    if "wrap" in note:
        item.attributes[WRAP] = strings(note["wrap"])
    return item


def _parse(texts: list[Any], note: Note) -> RObject:
    """Read back the text that stood for dates or lists."""
    if "time" in note:
        return _typed([None if text is None else _time_number(text, note["time"]) for text in texts], note["type"])
    return RObject("list", [_typed(json.loads(text), note["element"]) for text in texts])


def _typed(values: list[Any], kind: str) -> RObject:
    if kind == "character":
        return strings(*(None if value is None else str(value) for value in values))
    missing = NA_REAL if kind == "double" else NA_INTEGER
    return RObject(kind, np.array([missing if value is None else value for value in values], ARRAYS[kind][1]))


def _characters(column: pd.Series) -> RObject:
    values = column.astype(object).to_numpy(na_value=None).tolist()
    if types.infer_dtype(values) != "string":
        values = [x if x is None else x.decode() if isinstance(x, bytes) else str(x) for x in values]
    return RObject("character", values)


def _factor_to_r(values: Any, note: Note) -> RObject:
    levels: list[str | None] = [str(level) for level in values.categories]
    if len(set(levels)) < len(levels):
        levels = [repr(level) for level in values.categories]
    codes, missing = values.codes.astype(np.int32) + 1, NA_INTEGER
    if "na_level" in note:
        missing = min(note["na_level"], len(levels)) + 1
        levels.insert(missing - 1, None)
        codes += codes >= missing
    classes = strings("ordered", "factor") if values.ordered else strings("factor")
    return RObject(
        "integer", np.where(values.codes < 0, missing, codes), {"levels": strings(*levels), "class": classes}
    )


def _plain_to_r(column: pd.Series, note: Note) -> RObject:
    missing = column.isna().to_numpy()
    kind = types.infer_dtype(column[~missing])
    if kind == "boolean":
        return RObject("logical", np.where(missing, NA_INTEGER, column.to_numpy(bool, na_value=False).astype(np.int32)))
    if kind == "integer":
        largest = max(int(column[~missing].max()), -int(column[~missing].min())) if not missing.all() else 0
        if largest < 2**31:
            return RObject("integer", np.where(missing, NA_INTEGER, column.to_numpy(np.int32, na_value=0)))
        if largest > 2**53:  # a double would change the digits
            return _characters(column)
    if kind in ("integer", "floating", "mixed-integer-float", "decimal"):
        keep = note.get("nan") and column.dtype == np.float64
        return RObject("double", column.to_numpy() if keep else _doubles(column.to_numpy(float, na_value=0), missing))
    if kind == "complex":
        return RObject("complex", column.to_numpy(complex))
    if kind == "date":
        days = np.array(column.to_numpy(object, na_value=None), "datetime64[D]").astype(np.int64)
        return RObject("double", _doubles(days, missing), {"class": strings("Date")})
    if kind in ("datetime64", "datetime"):
        seconds = (pd.to_datetime(column, utc=True) - pd.Timestamp(0, unit="s", tz="UTC")).dt.total_seconds()
        zone = getattr(column.dtype, "tz", None)
        name = getattr(zone, "key", None) or getattr(zone, "zone", None) or "UTC"
        attributes = {"class": strings("POSIXct", "POSIXt"), "tzone": strings(name)}
        return RObject("double", _doubles(seconds, missing), attributes)
    if kind in ("timedelta64", "timedelta"):
        seconds = pd.to_timedelta(column).dt.total_seconds()
        return RObject("double", _doubles(seconds, missing), {"class": strings("difftime"), "units": strings("secs")})
    if kind == "mixed" and all(isinstance(cell, list | tuple | np.ndarray) for cell in column[~missing]):
        return RObject("list", [None if gap else vector_to_r(x, {}) for x, gap in zip(column, missing, strict=True)])
    return _characters(column)


def _doubles(values: Any, missing: np.ndarray) -> np.ndarray:
    return np.where(missing, NA_REAL, np.asarray(values, float))
