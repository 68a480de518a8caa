"""A folder of results that changes as a whole or not at all."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from .._base.errors import InputError
from .._base.files import earlier_folder, scratch_folder
from .._base.log import logger
from .._base.threads import thread_map
from ..io.sources import refuse_overwrite
from ._console import on_stop

#: Describes the run, and lists its files with their sizes and digests.
MANIFEST = "genesift.json"


def _digest(file: Path) -> str:
    """The SHA-256 of a file. That of the manifest, which lists its own, leaves the list out."""
    if file.name == MANIFEST:
        return _manifest_digest(json.loads(file.read_bytes()))
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _manifest_digest(manifest: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(manifest | {"sha256": None}).encode()).hexdigest()


def move_together(moves: Iterable[tuple[Path, Path]]) -> None:
    """Rename all or, after a failure, none. This takes a moment, in which an interruption is ignored."""
    done: list[tuple[Path, Path]] = []
    with on_stop(lambda *_: None):
        try:
            for source, target in moves:
                target.parent.mkdir(parents=True, exist_ok=True)
                source.replace(target)
                done.append((source, target))
        except BaseException:
            for source, target in reversed(done):
                target.replace(source)
            raise


class Folder:
    """Where a command's results go. Creating one checks, before any work, that they can."""

    def __init__(self, path: Path, command: str, inputs: list[Path | None], expected: Iterable[str]) -> None:
        self.path, self.command, self.inputs = path.expanduser(), command, inputs
        nearest = next(folder for folder in (self.path, *self.path.absolute().parents) if folder.exists())
        if not nearest.is_dir():
            raise InputError(f"{nearest} is a file. Give --out the name of a folder.")
        try:
            with scratch_folder(nearest):
                pass
        except OSError as error:
            raise InputError(f"Cannot write in {nearest}: {error.strerror}. Choose another --out.") from None
        refuse_overwrite([self.path / name for name in [*expected, *self._earlier()[1]]], inputs)

    def _earlier(self) -> tuple[str | None, dict[str, str | None]]:
        """The command that last filled the folder, and its files that are still there, with the digests they had."""
        try:
            manifest = json.loads((self.path / MANIFEST).read_bytes())
            listed, digests = {*manifest["files"], MANIFEST}, dict(manifest.get("sha256", {}))
            present = (file for pattern in ("*", "tables/*") for file in self.path.glob(pattern) if file.is_file())
            names = (file.relative_to(self.path).as_posix() for file in present)
            return manifest["command"], {name: digests.get(name) for name in names if name in listed}
        except (OSError, ValueError, KeyError, TypeError):
            return None, {}

    @contextmanager
    def filling(self, record: dict[str, Any]) -> Iterator[Path]:
        """Yield a scratch folder, whose files replace the earlier results if the block succeeds.

        Only unchanged files of the same command are deleted. Any other file in the way moves to ``earlier-N``.
        """
        new_folder = not self.path.exists()
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            with scratch_folder(self.path) as scratch:
                draft = scratch / "new"
                draft.mkdir()
                yield draft
                files = sorted(file for file in draft.rglob("*") if file.is_file())
                sizes = {file.relative_to(draft).as_posix(): file.stat().st_size for file in files}
                digests = dict(zip(sizes, thread_map(_digest, files), strict=True))
                manifest = {"command": self.command, "files": sizes, "sha256": digests} | record
                digests[MANIFEST] = _manifest_digest(manifest)
                (draft / MANIFEST).write_text(json.dumps(manifest, indent=1, allow_nan=False), encoding="utf-8")
                self._publish(draft, list(digests), scratch / "old")
        except BaseException:
            if new_folder:
                with suppress(OSError):
                    self.path.rmdir()
            raise

    def _publish(self, draft: Path, names: list[str], rubbish: Path) -> None:
        command, digests = self._earlier()
        displaced = [name for name in dict.fromkeys([*digests, *names]) if (self.path / name).exists()]
        refuse_overwrite([self.path / name for name in displaced], self.inputs)
        own = digests if command == self.command else {}
        kept = [name for name in displaced if name not in own or own[name] != _digest(self.path / name)]
        aside = earlier_folder(self.path)
        away = [(self.path / name, (aside if name in kept else rubbish) / name) for name in displaced]
        move_together([*away, *((draft / name, self.path / name) for name in names)])
        if kept:
            logger.warning("Moved %d file(s), edited or not made by this command, to %s.", len(kept), aside)
