"""Genomic ranges, each way: one range a gene as columns of ``var``, several as a table in ``uns``."""

from typing import Any

import numpy as np
import pandas as pd

from .objects import Losses, Note, RObject, from_json, integers, named_list, to_json
from .tables import free_key, table_from_r, table_to_r
from .vectors import vector_from_r, vector_to_r

COLUMNS = ["seqnames", "start", "end", "strand"]
#: The key in ``uns`` of the table for a ``GRangesList``.
PARTS = "row_ranges"
_SEQINFO = ("seqnames", "seqlengths", "is_circular", "genome")


def ranges_from_r(item: RObject) -> tuple[pd.DataFrame, Note]:
    """The coordinates of a ``GRanges``, and its sequence information as a note."""
    start = item.get("ranges", "start")
    values = [
        vector_from_r(item.slot("seqnames"))[0],
        start,
        start + item.get("ranges", "width") - 1,
        vector_from_r(item.slot("strand"))[0],
    ]
    seqinfo = named_list({name: item.slot("seqinfo", name) for name in _SEQINFO})
    return pd.DataFrame(dict(zip(COLUMNS, values, strict=True))), {"seqinfo": to_json(seqinfo)}


def parts_from_r(item: RObject, genes: pd.Index, lost: Losses) -> tuple[pd.DataFrame, Note]:
    """A ``GRangesList`` as one row for each range, indexed by position, with its gene in the first column."""
    flat = item.slot("unlistData")
    coordinates, note = ranges_from_r(flat)
    extra, note["table"] = table_from_r(flat.slot("elementMetadata"), "rowRanges", lost)
    frame = pd.concat([coordinates, extra], axis=1)
    owners = np.repeat(np.arange(len(genes)), np.diff(item.get("partitioning", "end"), prepend=0))
    frame.insert(0, free_key("gene", frame.columns), pd.Categorical.from_codes(owners, genes))
    if flat.get("ranges", "NAMES"):
        lost.append("the names within rowRanges")
    return frame.set_axis(frame.index.astype(str)), note


def has_ranges(frame: pd.DataFrame) -> bool:
    """Whether every row has coordinates that a ``GRanges`` accepts, and no column has a name that it reserves."""
    reserved = {"ranges", "seqlevels", "seqlengths", "isCircular", "width", "element"}
    if not set(COLUMNS) <= set(frame) or reserved & set(frame) or frame[COLUMNS].isna().any(axis=None):
        return False
    if not all(pd.api.types.is_integer_dtype(frame[name]) for name in ("start", "end")):
        return False
    fits = (frame["end"] >= frame["start"] - 1) & (frame["end"] < 2**31 - 1)
    return bool((fits & frame["strand"].isin(["+", "-", "*"])).all())


def ranges_to_r(frame: pd.DataFrame, note: Note) -> dict[str, Any]:
    """The arguments from which bridge.R makes a ``GRanges``."""
    parts = {name: vector_to_r(frame[name], {}) for name in COLUMNS}
    return parts | {"seqinfo": from_json(note.get("seqinfo"))}


def parts_to_r(frame: pd.DataFrame, note: Note, genes: pd.Index) -> dict[str, Any]:
    """The arguments for a ``GRangesList`` of the genes that are still there."""
    owners = genes.get_indexer(frame.iloc[:, 0].astype(object))
    frame = frame[owners >= 0]
    columns = table_to_r(frame.iloc[:, 1:].drop(columns=COLUMNS), note.get("table", {}))
    return ranges_to_r(frame, note) | {"columns": columns, "owner": integers(owners[owners >= 0] + 1)}
