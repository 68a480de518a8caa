"""The layout of a result in ``uns``: written by ``tl`` through :func:`store`, read by everyone else."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

import numpy as np
import pandas as pd
from anndata import AnnData

from .. import __version__
from .._base.errors import InputError, check_choice, listing
from .._base.types import Column, Record
from ._migrations import from_version_1

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

FORMAT_VERSION = 2


@dataclass(frozen=True)
class Result:
    """What a tool found. The first table is the main one. Parameters and figures that are None are omitted."""

    tables: Mapping[str, pd.DataFrame]
    params: Record
    summary: Record
    model: "BaseEstimator | None" = None
    #: What it adds to ``obs``, ``var``, ``obsm`` and ``varm``, by name. None removes what an earlier call added.
    columns: Mapping[str, Mapping[str, Column]] = field(default_factory=dict)
    #: Further entries of ``uns[key]``, which other libraries read.
    fields: Record = field(default_factory=dict)


def safe_key(name: object) -> str:
    """Escape a name for HDF5, where ``/`` starts a group."""
    return str(name).replace("%", "%25").replace("/", "%2F")


def _storable_table(frame: pd.DataFrame) -> pd.DataFrame:
    frame = frame.rename(columns=safe_key)
    for name, values in frame.items():
        if values.dtype == object or isinstance(values.dtype, pd.StringDtype):
            values = values.infer_objects()
            if values.dtype.kind == "O":
                text = values.astype(str).astype(object)
                values = text.where(values.notna()).astype("category") if values.hasnans else text
            frame[name] = values
    if not pd.api.types.is_integer_dtype(frame.index):
        frame.index = pd.Index(frame.index.astype(str), dtype=object)
    return frame


def _storable(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {safe_key(key): _storable(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple | range | np.ndarray | pd.Index):
        flat = all(isinstance(item, str | int | float | np.generic) for item in value)
        return np.asarray(value).tolist() if flat else "custom"
    return _plain(value) if isinstance(value, str | int | float | np.generic) else str(value)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {unquote(key): _plain(item) for key, item in value.items()}
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def store(adata: AnnData, key: str, kind: str, result: Result) -> None:
    """Write a result of the tool ``kind`` to ``uns[key]``, and its columns beside the data."""
    if not key or "/" in key:
        raise InputError(f"key_added is {key!r}, which h5ad cannot store. Give a name without '/'.")
    earlier = _entry(adata, key)["columns"] if results(adata).get(key) == kind else {}
    entry = result.fields | {
        "genesift_format": FORMAT_VERSION,
        "genesift_version": __version__,
        "kind": kind,
        "params": _storable(result.params),
        "summary": _storable(result.summary),
        "main_table": next(iter(result.tables)),
        "tables": {name: _storable_table(frame) for name, frame in result.tables.items()},
        "columns": {**earlier, **{slot: list(added) for slot, added in result.columns.items()}},
    }
    if result.model is not None:
        from ..io.models import model_to_bytes

        entry["model"] = np.frombuffer(model_to_bytes(result.model), dtype=np.uint8)
    adata.uns[key] = entry
    for slot, added in result.columns.items():
        for name, values in added.items():
            if values is not None:
                getattr(adata, slot)[name] = values
            elif name in getattr(adata, slot):
                del getattr(adata, slot)[name]


def added_columns(adata: AnnData, slot: str) -> list[str]:
    """What the stored results added to ``obs`` or ``var``."""
    return [name for key in results(adata) for name in np.atleast_1d(_entry(adata, key)["columns"].get(slot, []))]


def forget(adata: AnnData, key: str, keep: Collection[str | None] = ()) -> None:
    """Remove a result with the columns that it added, but for those in ``keep``."""
    for slot, names in _entry(adata, key)["columns"].items():
        for name in set(np.atleast_1d(names)).intersection(getattr(adata, slot)).difference(keep):
            del getattr(adata, slot)[name]
    del adata.uns[key]


def results(adata: AnnData) -> dict[str, str]:
    """List the stored results: each key of ``uns`` and the tool that wrote it.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.rank_genes(adata, "mll", methods="ttest", key_added="welch")
    >>> gs.get.results(adata)
    {'welch': 'rank_genes'}
    """
    return {
        key: str(entry["kind"])
        for key, entry in adata.uns.items()
        if isinstance(entry, Mapping) and "genesift_format" in entry
    }


def _entry(adata: AnnData, key: str) -> Record:
    found = results(adata)
    if key not in found:
        present = f"It holds {listing(found, 30)}" if found else "It holds none"
        raise InputError(f"This AnnData has no result {key!r}. {present}; run the gs.tl function first.")
    entry = adata.uns[key]
    if entry["genesift_format"] > FORMAT_VERSION:
        raise InputError(
            f"Result {key!r} has format version {entry['genesift_format']}, and this genesift reads up to "
            f"{FORMAT_VERSION}. Upgrade genesift."
        )
    return from_version_1(key, entry) if entry["genesift_format"] == 1 else entry


def table(adata: AnnData, key: str = "rank_genes", name: str | None = None) -> pd.DataFrame:
    """Return a copy of a result's main table, or of the table ``name``.

    ``key`` is the name of the ``tl`` function, unless that was given a ``key_added``.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.rank_genes(adata, "mll", methods=["ttest", "ks"])
    >>> gs.get.table(adata, "rank_genes", "overlap").shape
    (2, 2)
    """
    entry = _entry(adata, key)
    name = str(entry["main_table"]) if name is None else name
    check_choice(f"table of {key!r}:", name, entry["tables"])
    return entry["tables"][name].rename(columns=unquote)


def table_names(adata: AnnData, key: str) -> list[str]:
    """List the tables of a result.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.rank_genes(adata, "mll", methods=["ttest", "ks"])
    >>> gs.get.table_names(adata, "rank_genes")
    ['genes', 'overlap']
    """
    return sorted(_entry(adata, key)["tables"])


def params(adata: AnnData, key: str) -> Record:
    """Return the parameters that a result was computed with; those left at None are absent.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.rank_genes(adata, "mll", methods="ttest")
    >>> gs.get.params(adata, "rank_genes")["groupby"]
    'mll'
    """
    return _plain(_entry(adata, key)["params"])


def summary(adata: AnnData, key: str) -> Record:
    """Return a result's single figures, such as its accuracy or the number of samples left out.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.rank_genes(adata, "mll", methods="ttest")
    >>> gs.get.summary(adata, "rank_genes")["n_samples"]
    128
    """
    return _plain(_entry(adata, key)["summary"])


def model(adata: AnnData, key: str = "fit_signature") -> "BaseEstimator":
    """Return the fitted estimator of ``fit_signature``, ``shrunken_centroids`` or ``stam``.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.fit_signature(adata, "mll", selector="ttest", n_genes=5)
    >>> len(gs.get.model(adata, "fit_signature").genes_)
    5
    """
    from ..io.models import model_from_bytes

    entry = _entry(adata, key)
    if "model" not in entry:
        raise InputError(f"Result {key!r} holds no model. Fit one with gs.tl.fit_signature, for example.")
    return model_from_bytes(np.asarray(entry["model"]).tobytes(), f"Result {key!r}")
