"""Files that ship with the package, and writing that never leaves half a file."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .types import FilePath


def shipped(folder: str) -> Path:
    """Locate ``data/bundled`` or ``r_compat``: inside the package in a wheel, beside ``src`` in a checkout."""
    package = Path(__file__).parents[1]
    installed = package / "_shipped"
    return (installed if installed.is_dir() else package.parents[1]) / folder


@contextmanager
def atomic_path(path: FilePath) -> Iterator[Path]:
    """Yield a temporary path with the same name, which replaces ``path`` only if the block succeeds."""
    target = Path(path).expanduser().resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".genesift-", dir=target.parent))
    try:
        draft = scratch / target.name
        yield draft
        if draft.is_dir() and target.is_dir():  # a folder cannot be renamed over another
            target.replace(scratch / f"{target.name}.old")
        draft.replace(target)
    finally:
        shutil.rmtree(scratch)
