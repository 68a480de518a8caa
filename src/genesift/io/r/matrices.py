"""Matrices, each way. R's genes x samples by column is AnnData's samples x genes by row: the same bytes."""

import zlib
from typing import Any

import numpy as np
from scipy import sparse

from .objects import (
    MAX_ROWS,
    NA_INTEGER,
    NA_REAL,
    NUMBERS,
    Note,
    RObject,
    Unsupported,
    from_json,
    integers,
    named_list,
    strings,
    to_json,
)
from .vectors import WRAP, quiet

_MATRIX_CLASSES = {f"{value}g{layout}Matrix" for value in "dln" for layout in "CRTe"}


def is_matrix(item: Any) -> bool:
    """Whether this is a matrix of numbers, of base R or of the Matrix package."""
    if item is None:
        return False
    dim = item.get("dim")
    return item.kind in _MATRIX_CLASSES or (item.type in NUMBERS and dim is not None and len(dim) == 2)


def dimnames(item: RObject) -> list[Any]:
    """The names of the rows and of the columns, each a list or ``None``."""
    both = item.get("dimnames") or item.get("Dimnames") or [None, None]
    return [names.value if names and names.value else None for names in both]


def matrix_from_r(item: RObject) -> tuple[Any, Note]:
    """Return the transpose of a matrix, dense or CSR, and its note."""
    note: Note = {}
    if item.kind in _MATRIX_CLASSES:
        return _general_from_r(item), note
    dim = item.get("dim")
    if item.type not in (*NUMBERS, "character") or dim is None or len(dim) != 2:
        raise Unsupported(f"{len(dim)} dimensions" if item.type in NUMBERS and dim is not None else item.kind)
    values = item.value
    if item.type == "character":
        if None in values:  # h5ad has no missing text in a matrix
            note["na_text"] = "NA" + "_" * max(len(x) for x in ["", *values] if x is not None) * ("NA" in values)
            values = [note["na_text"] if x is None else x for x in values]
        values = np.array(values, object)
    elif item.type == "double":
        values = quiet(values)
    elif len(values) and values.min() == NA_INTEGER:
        values, note["type"] = np.where(values == NA_INTEGER, NA_REAL, values), item.type
    elif item.type == "logical":
        values = values != 0
    if axes := item.get("dimnames", "names"):
        note["axes"] = axes
    if extra := item.attributes.keys() - {"dim", "dimnames"}:
        note |= {"attributes": {name: _saved(item.attributes[name]) for name in sorted(extra)}, "sum": _digest(values)}
    return values.reshape(_shape(dim)), note


def _saved(attribute: RObject) -> Any:
    try:
        return to_json(attribute)
    except Unsupported:
        return None


def lost_attributes(note: Note, where: str) -> list[str]:
    """The attributes of a matrix that are more than plain data."""
    return [f"attribute {name!r} of {where}" for name, saved in note.get("attributes", {}).items() if saved is None]


def _digest(values: np.ndarray) -> int:
    """Attributes such as those of ``scale()`` describe the values, so they come back only with the same values."""
    return zlib.crc32(str(values.tolist()).encode() if values.dtype == object else np.ascontiguousarray(values).data)


def _shape(dim: np.ndarray) -> tuple[int, int]:
    if dim.min() < 0 or dim.max() > MAX_ROWS:
        raise Unsupported(f"more than {MAX_ROWS:,} rows or columns")
    return int(dim[1]), int(dim[0])


def _general_from_r(item: RObject) -> Any:
    shape, layout = _shape(item.get("Dim")), item.kind[2]
    rows, columns, values = item.get("i"), item.get("j"), item.get("x")
    if values is None:
        values = np.ones(len(columns if rows is None else rows), bool)
    elif values.dtype.kind == "f":
        values = quiet(values)
    else:
        values = np.where(values == NA_INTEGER, NA_REAL, values) if NA_INTEGER in values else values != 0
    if layout == "e":
        return values.reshape(shape)
    if layout == "T":
        return sparse.csr_matrix((values, (columns, rows)), shape)
    form, indices = (sparse.csr_matrix, rows) if layout == "C" else (sparse.csc_matrix, columns)
    matrix = form((values, indices, item.get("p")), shape)
    matrix.check_format(full_check=True)  # SciPy's loops trust the indices
    if (np.diff(matrix.indptr) < 0).any():
        raise ValueError("the columns of a sparse matrix overlap")
    return matrix.tocsr()


def matrix_to_r(values: Any, note: Note, dense: bool = False) -> RObject:
    """Return the transpose of a matrix. A sparse one is a list that bridge.R makes a ``dgCMatrix``."""
    if hasattr(values, "to_memory"):  # a backed sparse matrix
        values = values.to_memory()
    elif hasattr(values, "compute"):  # a Dask array
        values = values.compute()
    if sparse.issparse(values):
        if not dense:
            return _sparse_to_r(sparse.csr_matrix(values))
        values = values.toarray()
    array = np.asarray(values)
    flat, kind = array.ravel(), array.dtype.kind
    if kind in "OUT":
        item = strings(*(None if x is None or x != x or x == note.get("na_text") else str(x) for x in flat))
    elif kind == "b":
        item = RObject("logical", flat)
    elif kind in "iu" and flat.min(initial=0) > NA_INTEGER and flat.max(initial=0) < 2**31:
        item = RObject("integer", flat)
    elif kind not in "iuf":
        raise Unsupported(f"values of type {array.dtype}")
    elif "type" in note and _whole(flat[~np.isnan(flat)], note["type"]):
        item = RObject(note["type"], np.where(np.isnan(flat), NA_INTEGER, flat))
    else:
        item = RObject("double", flat)
    item.attributes["dim"] = integers(array.shape[::-1])
    if "sum" in note and note["sum"] == _digest(flat):
        item.attributes |= {name: from_json(saved) for name, saved in note["attributes"].items() if saved}
    return item


def _whole(values: np.ndarray, kind: str) -> bool:
    low, high = (0, 1) if kind == "logical" else (NA_INTEGER + 1, 2**31 - 1)
    return bool((values == np.clip(values, low, high).round()).all())


def _sparse_to_r(matrix: Any) -> RObject:
    if matrix.nnz >= 2**31:
        raise Unsupported("more stored values than R's sparse matrices hold")
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    item = named_list(
        {
            "i": integers(matrix.indices),
            "p": integers(matrix.indptr),
            "x": RObject("logical" if matrix.dtype == bool else "double", matrix.data),
            "Dim": integers(matrix.shape[::-1]),
        }
    )
    item.attributes[WRAP] = strings("sparse")
    return item
