"""The files that this process has read, so that none is overwritten by accident."""

from collections.abc import Iterable
from pathlib import Path

from anndata import AnnData

from .._base.errors import InputError
from .._base.types import FilePath

Identity = tuple[int, int, int]

_read: set[Identity] = set()
_written: set[Identity] = set()


def _identity(path: FilePath) -> Identity:
    status = Path(path).expanduser().stat()
    return status.st_dev, status.st_ino, status.st_mtime_ns


def note_inputs(adata: AnnData, paths: Iterable[FilePath]) -> None:
    found = set(map(_identity, paths))
    _read.update(found)
    adata._genesift_inputs = found


def note_output(path: FilePath) -> None:
    _written.add(_identity(path))


def check_not_input(adata: AnnData, path: FilePath) -> None:
    """Refuse the files that ``adata`` came from, and any other that was read here but not made here."""
    if Path(path).expanduser().exists() and _identity(path) in (_read - _written) | getattr(
        adata, "_genesift_inputs", set()
    ):
        raise InputError(f"{path} was read as an input. Write to another name, or give overwrite_input=True.")
