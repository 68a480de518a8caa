"""h5ad and zarr, read within limits and written so that R's readers open them too."""

import math
import os
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import anndata
import h5py
import numpy as np
import pandas as pd
from anndata import AnnData

from .._base.errors import InputError, listing, warn
from .._base.files import atomic_path
from .._base.types import FilePath
from ._hdf5_file import new_hdf5
from ._inputs import uns_to_save
from .sources import tenx_error
from .tables import names

MAX_DEPTH = 32
MAX_ELEMENTS = 1_000_000
#: Past 1 GiB, arrays may unpack to this many times the size on disk. Dense, mostly zero counts reach about 100.
MAX_RATIO = 500
_SLOTS = ("obs", "var", "obsm", "varm", "obsp", "varp", "layers", "uns")


def _arrays(group: Any, depth: int = 0) -> Iterator[Any]:
    """Everything under a group, without following a link out of the file."""
    if depth > MAX_DEPTH:
        raise InputError(f"Its groups are nested past the limit of {MAX_DEPTH} levels. Flatten adata.uns.")
    for name in group:
        linked = isinstance(group, h5py.Group) and isinstance(group.get(name, getlink=True), h5py.ExternalLink)
        item = None if linked else group[name]
        if linked or (isinstance(item, h5py.Dataset) and (item.external or item.is_virtual)):
            raise InputError(f"Its element {name!r} points to another file. Save it again as one file.")
        yield item
        if not hasattr(item, "shape"):
            yield from _arrays(item, depth + 1)


def _check(root: Any, path: Path, on_disk: int, backed: bool) -> None:
    if "obs" not in root or "var" not in root:
        if any(f"{name}/barcodes" in root for name in root if not hasattr(root[name], "shape")):
            raise tenx_error("read_10x_h5", path)
        raise InputError(f"It holds {listing(root, 5) or 'nothing'}, not an AnnData. Save it with anndata first.")
    total = 0
    for count, item in enumerate(_arrays(root)):
        if count > MAX_ELEMENTS:
            raise InputError(f"It has more than the limit of {MAX_ELEMENTS:,} elements. Trim adata.uns.")
        if getattr(item, "shape", None) and not (backed and {"X", "layers"} & {*item.name.split("/")[1:3]}):
            total += math.prod(item.shape) * item.dtype.itemsize
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if hasattr(os, "sysconf") else math.inf
    if total > min(memory, max(1 << 30, MAX_RATIO * on_disk)):
        limit = "this computer's memory" if total > memory else f"{MAX_RATIO} times its size"
        raise InputError(
            f"It unpacks to {total / 2**30:,.1f} GiB, past the limit of {limit}. Read it with backed=True."
        )


def _left_on_disk(element: Any) -> Any:
    return element if hasattr(element, "shape") else anndata.io.sparse_dataset(element)


def read_store(path: Path, backed: bool = False) -> AnnData:
    """Read an h5ad file or a zarr folder. With ``backed``, the matrix stays on disk."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(Observation|Variable) names are not unique|Moving element from")
        warnings.filterwarnings("ignore", category=anndata.OldFormatWarning)
        if not path.is_dir():
            with h5py.File(path, "r") as file:
                _check(file, path, path.stat().st_size, backed)
            return anndata.read_h5ad(path, backed="r" if backed else None)
        import zarr

        root = zarr.open_group(path, mode="r")
        _check(root, path, sum(file.stat().st_size for file in path.rglob("*")), backed)
        if not backed:
            return anndata.read_zarr(path)
        slots = {slot: anndata.io.read_elem(root[slot]) for slot in _SLOTS if slot in root and slot != "layers"}
        layers = {name: _left_on_disk(root["layers"][name]) for name in root.get("layers", ())}
        if "raw/X" in root:
            about = {part: anndata.io.read_elem(root["raw"][part]) for part in ("var", "varm") if part in root["raw"]}
            slots["raw"] = {"X": _left_on_disk(root["raw/X"]), **about}
        return AnnData(_left_on_disk(root["X"]) if "X" in root else None, layers=layers, **slots)


def _as_text(values: Any) -> pd.Index:
    return pd.Index([str(value) for value in values.tolist()], dtype=object)


def _column(column: pd.Series) -> Any:
    """A column in a type that the format has, with text as plain strings or, if some is missing, categories."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = column.cat.categories
        if not (isinstance(levels.dtype, np.dtype) and levels.dtype.kind in "biuf"):
            levels = pd.Index(names.unique(_as_text(levels)), dtype=object)
        return pd.Categorical.from_codes(column.cat.codes, levels, ordered=column.cat.ordered)
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if column.dtype == object or isinstance(column.dtype, pd.ArrowDtype):
        column = column.astype(object).convert_dtypes()
    if column.dtype.kind == "f":
        return column.to_numpy(getattr(column.dtype, "numpy_dtype", column.dtype), na_value=np.nan)
    if column.dtype.kind in "biuc":
        return column.array
    missing = column.isna().to_numpy()
    text = _as_text(column.astype(str) if column.dtype.kind == "M" else column)
    if not missing.any():
        return pd.Series(text, dtype=object)
    levels = text[~missing].unique().sort_values()
    return pd.Categorical.from_codes(np.where(missing, -1, levels.get_indexer(text)), levels)


def _keys(keys: Any) -> list[str]:
    """Names that the format can hold: text, distinct, and without a slash."""
    old = [str(key) for key in keys]
    new = names.unique((f"{key}_" if key in ("", ".", "_index") else key.replace("/", "_") for key in old), ".")
    if changed := [f"{before} as {after}" for before, after in zip(old, new, strict=True) if before != after]:
        warn(f"Names in h5ad and zarr must be distinct and hold no '/': wrote {listing(changed)}.")
    return new


def _storable(value: Any) -> Any:
    """A copy of an annotation that anndata writes in the encodings that every reader knows."""
    if isinstance(value, pd.DataFrame):
        columns = dict(zip(_keys(value.columns), (_column(column) for _, column in value.items()), strict=True))
        index = value.index if value.index.dtype.kind in "iuf" else _as_text(value.index)
        name = value.index.name
        name = name if isinstance(name, str) and name and name not in columns and "/" not in name else None
        return pd.DataFrame(columns, pd.RangeIndex(len(value))).set_axis(index.rename(name))
    if isinstance(value, Mapping):
        kept = {key: item for key, item in value.items() if key is not None}
        return dict(zip(_keys(kept), map(_storable, kept.values()), strict=True))
    if isinstance(value, pd.Series | pd.Index | pd.arrays.ArrowStringArray | pd.arrays.StringArray):
        column = _column(pd.Series(value))
        return column if isinstance(column, pd.Categorical) else np.asarray(column)
    return list(value) if isinstance(value, tuple) else value


def _fill(root: Any, adata: AnnData) -> None:
    root.attrs.update({"encoding-type": "anndata", "encoding-version": "0.1.0"})
    for slot in ("X", *_SLOTS):
        value = uns_to_save(adata) if slot == "uns" else getattr(adata, slot)
        if value is not None:
            anndata.io.write_elem(root, slot, _storable(value))
    if adata.raw is not None:
        anndata.io.write_elem(root, "raw", _storable({"X": adata.raw.X, "var": adata.raw.var, "varm": adata.raw.varm}))
        root["raw"].attrs.update({"encoding-type": "raw", "encoding-version": "0.1.0"})


def write_h5ad(adata: AnnData, path: FilePath) -> None:
    """Write h5ad without changing ``adata``."""
    with atomic_path(path) as draft, new_hdf5(draft) as file:
        _fill(file, adata)


def write_zarr(adata: AnnData, path: FilePath) -> None:
    """Write a zarr folder, in version 2 of that format, without changing ``adata``."""
    import zarr

    with atomic_path(path) as draft:
        _fill(zarr.open_group(draft, mode="w", **({} if zarr.__version__ < "3" else {"zarr_format": 2})), adata)
