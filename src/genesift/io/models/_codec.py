"""A model as JSON and blocks of bytes, and back.

Null, booleans, finite numbers, strings and lists stand for themselves. Anything else is an object with a "type".
"""

import inspect
import json
import math
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from ..._base.errors import InputError
from ..._base.types import Matrix, Record
from ._classes import CLASSES, class_named, name_of

#: Parameters that only ``fit`` reads. A splitter, an ontology or a generator among them is saved as None.
_FIT_ONLY = {"cv", "ontology", "random_state"}
_ARRAY_KINDS = "biufcUSMm"
#: What ``json`` reads and writes.
Json: TypeAlias = Any


class UnknownClassError(Exception):
    """A file names a class that is not on the list."""


class Encoder:
    """Turns a model into JSON, and collects the blocks that the JSON refers to by number. Equal blocks are one."""

    def __init__(self) -> None:
        self.blocks: dict[bytes, int] = {}

    def _block(self, data: bytes) -> int:
        return self.blocks.setdefault(data, len(self.blocks))

    def _parts(self, kind: str, where: str, /, **parts: object) -> Record:
        return {"type": kind} | {name: self.encode(part, where) for name, part in parts.items()}

    def encode(self, value: Any, where: str) -> Json:
        if isinstance(value, np.generic) and not isinstance(value, str):
            return self._parts("scalar", where, value=np.asarray(value))
        if isinstance(value, float) and not math.isfinite(value):
            return {"type": "float", "value": repr(value)}
        if value is None or isinstance(value, str | int | float):
            return value
        if value is pd.NA:
            return {"type": "missing"}
        if name := name_of(type(value)):
            return {"type": "object", "class": name, "params": self._params(value), "fitted": self._fitted(value)}
        if isinstance(value, list):
            return [self.encode(item, where) for item in value]
        if type(value) in (tuple, range):
            return self._parts("tuple", where, items=list(value))
        if isinstance(value, Mapping):
            return self._parts("dict", where, keys=list(value), values=list(value.values()))
        if isinstance(value, np.ndarray):
            return self._array(value, where)
        if sparse.issparse(value):
            layout = "csc" if value.format == "csc" else "csr"
            matrix = value.asformat(layout)
            parts = {"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr}
            return self._parts(layout, where, shape=[int(size) for size in matrix.shape], **parts)
        if type(value) is Pipeline:
            return self._parts("pipeline", where, steps=[list(step) for step in value.steps])
        return self._pandas(value, where)

    def _params(self, model: BaseEstimator) -> Record:
        encoded = {}
        for name in inspect.signature(type(model)).parameters:
            try:
                encoded[name] = self.encode(getattr(model, name), f"{type(model).__name__}.{name}")
            except InputError:
                if name not in _FIT_ONLY:
                    raise
                encoded[name] = None
        return encoded

    def _fitted(self, model: BaseEstimator) -> Record:
        names = [name for name in getattr(model, "stored", ()) if hasattr(model, name)]
        return {name: self.encode(getattr(model, name), f"{type(model).__name__}.{name}") for name in names}

    def _array(self, value: np.ndarray, where: str) -> Record:
        shape = list(value.shape)
        if value.dtype.kind in _ARRAY_KINDS:
            return {"type": "array", "dtype": value.dtype.str, "shape": shape, "block": self._block(value.tobytes())}
        if value.dtype.names:
            return self._parts("records", where, frame=pd.DataFrame(value))
        items = value.ravel().tolist()
        if set(map(type, items)) != {str}:
            return self._parts("objects", where, shape=shape, items=items)
        return {"type": "strings", "shape": shape, "block": self._block(json.dumps(items).encode())}

    def _pandas(self, value: Any, where: str) -> Record:
        if isinstance(value, pd.DataFrame):
            values = [column.array for _, column in value.items()]
            return self._parts("frame", where, index=value.index, columns=value.columns, values=values)
        if isinstance(value, pd.Series):
            return self._parts("series", where, index=value.index, name=value.name, values=value.array)
        if isinstance(value, pd.MultiIndex):
            return self._parts("levels", where, levels=[value.get_level_values(n) for n in range(value.nlevels)])
        if isinstance(value, pd.RangeIndex):
            return self._parts("range", where, name=value.name, bounds=[value.start, value.stop, value.step])
        if isinstance(value, pd.Index):
            return self._parts("index", where, name=value.name, values=value.array)
        if isinstance(value, pd.Categorical):
            return self._parts("categorical", where, codes=value.codes, levels=value.categories, ordered=value.ordered)
        if isinstance(value, pd.api.extensions.ExtensionArray):
            if isinstance(value.dtype, pd.StringDtype):
                return self._parts("text", where, values=np.asarray(value, dtype=object))
            if isinstance(value.dtype, np.dtype) or type(value) is pd.arrays.NumpyExtensionArray:
                return self._array(np.asarray(value), where)
            return self._parts("nullable", where, dtype=str(value.dtype), values=value.to_numpy(dtype=object))
        raise InputError(
            f"{where} holds a {type(value).__name__}, which a model file cannot store. It stores genesift's "
            "estimators, the steps in gs.pp, and a Pipeline of those. Use one of them in its place."
        )


def _objects(items: list[object], shape: list[int]) -> np.ndarray:
    return np.fromiter(items, dtype=object, count=len(items)).reshape(shape)


def _sparse(kind: type) -> Callable[..., Matrix]:
    def build(shape: list[int], data: np.ndarray, indices: np.ndarray, indptr: np.ndarray) -> Matrix:
        matrix = kind((data, indices, indptr), shape=tuple(shape))
        matrix.check_format()  # compiled code trusts the indices
        return matrix

    return build


def _frame(index: pd.Index, columns: pd.Index, values: list[object]) -> pd.DataFrame:
    return pd.DataFrame(dict(enumerate(values)), index=index).set_axis(columns, axis=1)


def _untested(table: pd.DataFrame) -> pd.DataFrame:
    """The nodes of a StAM of format version 1, which tested no term."""
    from ...classify.symptom_tables import with_labels

    return with_labels(table, False)


_BUILDERS: dict[str, Callable[..., object]] = {
    "records": lambda frame: frame.to_records(index=False),
    "scalar": lambda value: value[()],
    "float": lambda value: float(value),
    "missing": lambda: pd.NA,
    "tuple": lambda items: tuple(items),
    "dict": lambda keys, values: dict(zip(keys, values, strict=True)),
    "objects": _objects,
    "csr": _sparse(sparse.csr_array),
    "csc": _sparse(sparse.csc_array),
    "pipeline": lambda steps: Pipeline([(name, step) for name, step in steps]),
    "frame": _frame,
    "untested terms": _untested,
    "series": lambda index, name, values: pd.Series(values, index=index, name=name),
    "levels": lambda levels: pd.MultiIndex.from_arrays(levels),
    "range": lambda name, bounds: pd.RangeIndex(*bounds, name=name),
    "index": lambda name, values: pd.Index(values, name=name, tupleize_cols=False),
    "categorical": lambda codes, levels, ordered: pd.Categorical.from_codes(codes, levels, ordered),
    "text": lambda values: pd.array(values, dtype=pd.Index([""]).dtype),  # whichever this pandas gives text
    "nullable": lambda dtype, values: pd.array(values, dtype=dtype),
}


def _instance(name: str, params: Record, fitted: Record) -> object:
    if name not in CLASSES:
        raise UnknownClassError(name)
    model = class_named(name)(**params)  # the constructor supplies any parameter that is newer than the file
    wrong = fitted.keys() ^ set(getattr(model, "stored", ()))
    if fitted and (wrong := wrong - {"feature_names_in_"}):  # only genes with names have that one
        raise ValueError(f"its {name} lacks, or should not have, {', '.join(sorted(wrong))}")
    vars(model).update(fitted)
    return model


def decode(node: Json, block: Callable[[int], bytes]) -> Any:
    """Rebuild what :class:`Encoder` described."""
    if isinstance(node, list):
        return [decode(item, block) for item in node]
    if not isinstance(node, dict):
        return node
    kind = node["type"]
    if kind == "object":
        parts = ({name: decode(item, block) for name, item in node[part].items()} for part in ("params", "fitted"))
        return _instance(node["class"], *parts)
    if kind == "array":
        return np.frombuffer(block(node["block"]), dtype=node["dtype"]).reshape(node["shape"]).copy()
    if kind == "strings":
        return _objects(json.loads(block(node["block"])), node["shape"])
    return _BUILDERS[kind](**{name: decode(part, block) for name, part in node.items() if name != "type"})
