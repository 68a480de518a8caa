"""Files that ship with the package, and writing that never leaves half a file nor loses another."""

import filecmp
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import IO

from .types import FilePath

_SCRATCH = ".genesift-"
#: The file in a scratch folder that its process keeps locked. The system unlocks it however that process ends.
_IN_USE = ".in-use"


def shipped(folder: str) -> Path:
    """Locate ``data/bundled`` or ``r_compat``: inside the package in a wheel, beside ``src`` in a checkout."""
    package = Path(__file__).parents[1]
    installed = package / "_shipped"
    return (installed if installed.is_dir() else package.parents[1]) / folder


def _lock(file: IO[bytes]) -> None:
    """Raise an ``OSError`` if the file is locked already. On Windows, being open keeps it from being deleted."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _clear_abandoned(parent: Path) -> None:
    """Delete the scratch folders of processes that were killed."""
    for mark in list(parent.glob(f"{_SCRATCH}*/{_IN_USE}")):
        with suppress(OSError):
            if mark.stat().st_size:  # else it is about to be locked, or cannot be
                with mark.open("r+b") as file:
                    _lock(file)
                mark.unlink()
                shutil.rmtree(mark.parent)


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Yield a hidden folder in ``parent``, which goes after the block or, after a kill, when the next one is made."""
    _clear_abandoned(parent)
    folder = parent / f"{_SCRATCH}{secrets.token_hex(6)}"
    try:
        folder.mkdir()  # on Windows, what is made in a folder of mkdtemp stays private when it is moved out
        with (folder / _IN_USE).open("wb", buffering=0) as mark:
            with suppress(OSError):  # some network file systems have no locks
                _lock(mark)
                mark.write(b"locked")
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def atomic_path(path: FilePath) -> Iterator[Path]:
    """Yield a temporary path with the same name, which replaces ``path`` only if the block succeeds."""
    target = Path(path).expanduser().resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder(target.parent) as scratch:
        draft = scratch / target.name
        yield draft
        if draft.is_dir() and target.is_dir():  # a folder cannot be renamed over another
            target.replace(scratch / f"{target.name}.old")
        draft.replace(target)


def earlier_folder(parent: Path) -> Path:
    """A free name for the folder that takes the files which are in the way of new ones."""
    return next(folder for n in count(1) if not (folder := parent / f"earlier-{n}").exists())


def would_lose(draft: Path, target: Path) -> bool:
    """Whether something other than the draft's contents stands in its place."""
    return target.exists() and not filecmp.cmp(draft, target, shallow=False)
