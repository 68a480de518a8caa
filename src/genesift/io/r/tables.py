"""Tables and nested metadata, each way, under keys that h5ad accepts."""

import zlib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from anndata.utils import make_index_unique
from scipy import sparse

from .matrices import dimnames, is_matrix, matrix_from_r, matrix_to_r
from .objects import (
    MAX_ROWS,
    NA_INTEGER,
    Losses,
    Note,
    RObject,
    Unsupported,
    from_json,
    integers,
    named_list,
    strings,
    to_json,
)
from .vectors import WRAP, vector_from_r, vector_to_r

#: The column that keeps names which were repeated or missing.
ORIGINAL = "original_name"


def free_key(name: str, taken: Iterable[str]) -> str:
    """The nearest key to a name that h5ad accepts and that is not taken."""
    base = key = name.replace("/", "_") if name.strip(".") and name != "_index" else f"unnamed{name}"
    count = 0
    while key in taken:
        count += 1
        key = f"{base}-{count}"
    return key


def positions(count: int) -> list[str]:
    """The names of rows that have none: their positions in R."""
    if count > MAX_ROWS:
        raise Unsupported(f"more than {MAX_ROWS:,} rows")
    return list(map(str, range(1, count + 1)))


def set_names(frame: pd.DataFrame, names: Any, note: Note) -> Note:
    """Index a table by unique names, keep the originals in a column if they differ, and complete its note."""
    index = pd.Index(positions(len(frame)) if names is None else names, dtype=object)
    if names is None:
        note["unnamed"] = True
    elif len(distinct := set(names)) < len(names) or None in distinct:
        note["original"] = key = free_key(ORIGINAL, frame.columns)
        frame[key] = vector_from_r(strings(*names))[0]
        index = make_index_unique(pd.Index(["NA" if name is None else name for name in names], dtype=object))
    frame.index = index
    if any("names" in column.get("attributes", {}) for column in note.get("columns", {}).values()):
        note["rows"] = _digest(index)
    return note


def _digest(index: pd.Index) -> int:
    return zlib.crc32("\n".join(map(str, index)).encode())


def is_table(item: Any) -> bool:
    """Whether this is a data frame, of base R or of S4Vectors."""
    return item is not None and ("data.frame" in item.classes or item.slot("nrows") is not None)


def row_names(item: RObject) -> tuple[int, Any]:
    """The number of rows of a table and their names, ``None`` if they are only positions."""
    if item.slot("nrows"):
        return int(item.get("nrows")[0]), item.get("rownames")
    names = item.get("row.names")
    if names is None or isinstance(names, list):
        return len(names or []), names
    if len(names) == 2 and names[0] == NA_INTEGER:
        return abs(int(names[1])), None
    return len(names), list(map(str, names.tolist()))


def table_from_r(item: RObject, where: str, lost: Losses, wide: Any = None) -> tuple[pd.DataFrame, Note]:
    """Return the columns of a table, not yet indexed. Those that are matrices or tables go to ``wide``."""
    count = row_names(item)[0]
    if count > MAX_ROWS:
        raise Unsupported(f"more than {MAX_ROWS:,} rows")
    columns: dict[str, Any] = {}
    notes: Note = {}
    for name, column in item.items():
        try:
            if column is None or is_table(column) or (column.slot("dim") and len(column.get("dim")) > 1):
                if wide is None or column is None:
                    raise Unsupported("a table within a table")
                wide[name] = column
                continue
            values, note = vector_from_r(column)
        except Unsupported as reason:
            lost.append(f"{where} column {name!r} ({reason})")
            continue
        key = free_key(name, columns)
        columns[key], notes[key] = values, note | ({"name": name} if key != name else {})
    table: Note = {"columns": notes}
    if item.type == "S4":
        table["wrap"] = "DataFrame"
    else:
        table["numbered"] = not isinstance(item.get("row.names"), list)
        table["no_names"] = item.slot("names") is None
    return pd.DataFrame(columns, pd.RangeIndex(count)), table


def table_to_r(frame: pd.DataFrame, note: Note, names: RObject | None = None) -> RObject:
    """Return a ``data.frame``. Its row names are ``names``, or the index."""
    names = names or strings(*map(str, frame.index))
    same_rows = "rows" in note and note["rows"] == _digest(frame.index)
    columns = []
    for key, column in frame.items():
        about = note.get("columns", {}).get(key, {})
        item = vector_to_r(column, about)
        if not same_rows:  # the names within a column cannot follow a change of rows
            item.attributes.pop("names", None)
        columns.append((about.get("name", str(key)), item))
    table = named_list(columns)
    if note.get("no_names") and not columns:
        del table.attributes["names"]
    if names.type == "character" and (note.get("numbered") or not names.value):
        numbers = pd.to_numeric(pd.Series(names.value, dtype=object), errors="coerce").fillna(0).clip(0, 2**31 - 1)
        if list(map(str, numbers.astype(int))) == names.value:
            automatic = len(numbers) and (numbers == np.arange(1, len(numbers) + 1)).all()
            names = integers([NA_INTEGER, -len(numbers)] if automatic else numbers)
    table.attributes |= {"class": strings("data.frame"), "row.names": names}
    return table


def unique_names(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a table whose index a ``data.frame`` accepts."""
    if frame.index.is_unique:
        return frame
    frame = frame.copy()
    set_names(frame, list(map(str, frame.index)), {})
    return frame


def entries_from_r(items: Iterable[tuple[str, Any]], where: str, lost: Losses, into: Any) -> Note:
    """Add the elements of a list to a dictionary, and return their notes."""
    notes: Note = {}
    for position, (name, item) in enumerate(items, 1):
        key = free_key(name or str(position), into)
        try:
            into[key], note = value_from_r(item, f"{where}${name or position}", lost)
        except Unsupported as reason:
            lost.append(f"{where}${name or position} ({reason})")
        else:
            notes[key] = note | ({"name": name} if key != name else {})
    return notes


def value_from_r(item: RObject | None, where: str, lost: Losses) -> tuple[Any, Note]:
    """Convert any piece of metadata."""
    if item is None:
        return {}, {"null": True}
    if is_table(item):
        frame, note = table_from_r(item, where, lost)
        return frame, set_names(frame, row_names(item)[1], note)
    if is_matrix(item):
        values, note = matrix_from_r(item)
        return values.T, note | {"dimnames": dimnames(item)}
    if item.type == "list" or item.slot("listData"):
        entries: dict[str, Any] = {}
        note = {"entries": entries_from_r(item.items(), where, lost, entries)}
        return entries, note | {"class": to_json(item.slot("class")) if item.type == "list" else None}
    values, note = vector_from_r(item)
    return values.tolist()[0] if len(values) == 1 and isinstance(values, np.ndarray) else values, note


def entries_to_r(entries: Mapping[Any, Any], notes: Note, where: str, lost: Losses) -> RObject:
    """Return a list, in the order that it had in R."""
    items = []
    for key in [*(key for key in notes if key in entries), *(key for key in entries if key not in notes)]:
        note = notes.get(key, {})
        try:
            items.append((note.get("name", str(key)), value_to_r(entries[key], note, f"{where}[{key!r}]", lost)))
        except Unsupported as reason:
            lost.append(f"{where}[{key!r}] ({reason})")
    found = named_list(items)
    if not any(name for name, _ in items):
        del found.attributes["names"]
    return found


def value_to_r(value: Any, note: Note, where: str, lost: Losses) -> Any:
    """Convert any piece of metadata."""
    if value is None or (note.get("null") and isinstance(value, Mapping) and not value):
        return None
    if isinstance(value, np.ndarray) and value.dtype.names:  # scanpy's record arrays
        value = pd.DataFrame(value)
    if isinstance(value, pd.DataFrame):
        numbered = {"numbered": True} if value.index.equals(pd.RangeIndex(len(value))) else {}
        frame = unique_names(value.set_axis(positions(len(value))) if numbered else value)
        table = table_to_r(frame, note | numbered | ({"numbered": True} if note.get("unnamed") else {}))
        table.attributes |= {WRAP: strings(note["wrap"])} if "wrap" in note else {}
        return table
    if isinstance(value, Mapping):
        found = entries_to_r(value, note.get("entries", {}), where, lost)
        found.attributes |= {"class": from_json(note["class"])} if note.get("class") else {}
        return found
    if sparse.issparse(value) or (isinstance(value, np.ndarray) and value.ndim > 1):
        return with_dimnames(matrix_to_r(value.T, note), value.shape, note.get("dimnames", []), note)
    if isinstance(value, list | tuple) and not all(map(pd.api.types.is_scalar, value)):
        return RObject("list", [value_to_r(element, {}, where, lost) for element in value])
    if pd.api.types.is_scalar(value):
        return vector_to_r([value], note)
    if isinstance(value, np.ndarray | list | tuple | pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        return vector_to_r(value.ravel() if isinstance(value, np.ndarray) else value, note)
    raise Unsupported(type(value).__name__)


def with_dimnames(item: RObject, shape: tuple[int, ...], names: list[Any], note: Note) -> RObject:
    """Give a matrix those of the names that still fit its shape."""
    kept = [strings(*axis) if axis and len(axis) == size else None for axis, size in zip(names, shape, strict=False)]
    if any(kept) and len(shape) == 2:
        both = RObject("list", kept, {"names": strings(*note["axes"])} if "axes" in note else {})
        item.attributes["Dimnames" if WRAP in item.attributes else "dimnames"] = both
    return item
