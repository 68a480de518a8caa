"""An AnnData remembers the files that it came from, so that writing it overwrites none of them by accident."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from anndata import AnnData

from .._base.errors import InputError
from .._base.types import FilePath

#: The key in ``uns``, which is the one place that copies and subsets keep.
SOURCES = "genesift_sources"


def _mark(path: FilePath) -> str:
    """Tell a file under any of its names, without revealing one: other libraries save ``uns`` whole."""
    status = Path(path).expanduser().stat()
    return hashlib.sha256(f"{status.st_dev} {status.st_ino} {status.st_mtime_ns}".encode()).hexdigest()[:16]


def note_inputs(adata: AnnData, paths: Iterable[FilePath]) -> None:
    adata.uns[SOURCES] = " ".join([*adata.uns.get(SOURCES, "").split(), *map(_mark, paths)])


def uns_to_save(adata: AnnData) -> dict[str, Any]:
    """``uns`` without the marks, which mean nothing on another computer."""
    return {key: value for key, value in adata.uns.items() if key != SOURCES}


def check_not_input(adata: AnnData, path: FilePath) -> None:
    if Path(path).expanduser().exists() and _mark(path) in adata.uns.get(SOURCES, ""):
        raise InputError(f"{path} was read as an input. Write to another name, or give overwrite_input=True.")
