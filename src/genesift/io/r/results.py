"""Stored results on their way through R, which has no list of one, no name for an index and no numbered levels."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..._base.types import Record

#: The entry of a result in R that holds what R's types do not say.
_LAYOUT = "python_layout"


def _layout(value: Any) -> Record:
    if isinstance(value, Mapping):
        return {"entries": {key: layout for key, item in value.items() if (layout := _layout(item))}}
    if isinstance(value, pd.DataFrame):
        levels = {name: column.cat.categories.tolist() for name, column in value.select_dtypes("category").items()}
        numbers = {name: found for name, found in levels.items() if found and not isinstance(found[0], str)}
        return {"index": value.index.name, "numbered": value.index.dtype.kind in "iu", "levels": numbers}
    if isinstance(value, np.ndarray) and value.dtype.names:
        return {"records": True}
    return {"list": getattr(value, "dtype", None) == np.uint8} if np.ndim(value) == 1 else {}


def _restored(value: Any, layout: Record) -> Any:
    if "entries" in layout and isinstance(value, Mapping):
        return {key: _restored(item, layout["entries"].get(key, {})) for key, item in value.items()}
    if "list" in layout:
        return np.asarray(value, np.uint8) if layout["list"] else np.atleast_1d(value).tolist()
    if not isinstance(value, pd.DataFrame):
        return value
    if "records" in layout:
        return value.to_records(index=False)
    for name, levels in layout["levels"].items():
        if name in value:
            value[name] = value[name].cat.rename_categories({str(level): level for level in levels})
    return (value.reset_index(drop=True) if layout["numbered"] else value).rename_axis(layout["index"])


def packed(entry: Any) -> Any:
    """An entry of ``uns``; a result, with its layout."""
    if isinstance(entry, Mapping) and "genesift_format" in entry:
        return {**entry, _LAYOUT: json.dumps(_layout(entry))}
    return entry


def unpack(uns: Record, notes: Record) -> None:
    """Give each result that came from Python its layout again, in place of the notes on its types in R."""
    for key, entry in uns.items():
        if isinstance(entry, dict) and isinstance(entry.get(_LAYOUT), str):
            layout = json.loads(entry.pop(_LAYOUT))
            uns[key], notes[key] = _restored(entry, layout), {}
