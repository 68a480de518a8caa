"""A folder of results that changes as a whole or not at all."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from .._base.errors import InputError
from .._base.log import logger
from ..io.sources import refuse_overwrite
from ._console import on_stop

#: Describes the run, and lists its files with their sizes.
MANIFEST = "genesift.json"
_SCRATCH = ".genesift-"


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
            tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=nearest).cleanup()
        except OSError as error:
            raise InputError(f"Cannot write in {nearest}: {error.strerror}. Choose another --out.") from None
        refuse_overwrite([self.path / name for name in [*expected, *self._earlier()[1]]], inputs)

    def _earlier(self) -> tuple[str | None, dict[str, int]]:
        """The command that last filled the folder, and those of its files that are still in it."""
        try:
            manifest = json.loads((self.path / MANIFEST).read_bytes())
            sizes = manifest["files"] | {MANIFEST: (self.path / MANIFEST).stat().st_size}
            present = (file for pattern in ("*", "tables/*") for file in self.path.glob(pattern) if file.is_file())
            names = (file.relative_to(self.path).as_posix() for file in present)
            return manifest["command"], {name: sizes[name] for name in names if name in sizes}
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
            with tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=self.path) as scratch:
                draft = Path(scratch, "new")
                draft.mkdir()
                yield draft
                files = sorted(file for file in draft.rglob("*") if file.is_file())
                sizes = {file.relative_to(draft).as_posix(): file.stat().st_size for file in files}
                manifest = {"command": self.command, "files": sizes} | record
                (draft / MANIFEST).write_text(json.dumps(manifest, indent=1, allow_nan=False), encoding="utf-8")
                self._publish(draft, [*sizes, MANIFEST], Path(scratch, "old"))
        except BaseException:
            if new_folder:
                with suppress(OSError):
                    self.path.rmdir()
            raise

    def _publish(self, draft: Path, names: list[str], rubbish: Path) -> None:
        command, sizes = self._earlier()
        displaced = [name for name in dict.fromkeys([*sizes, *names]) if (self.path / name).exists()]
        refuse_overwrite([self.path / name for name in displaced], self.inputs)
        kept = [n for n in displaced if command != self.command or sizes.get(n) != (self.path / n).stat().st_size]
        aside = next(folder for n in count(1) if not (folder := self.path / f"earlier-{n}").exists())
        away = [(self.path / name, (aside if name in kept else rubbish) / name) for name in displaced]
        move_together([*away, *((draft / name, self.path / name) for name in names)])
        if kept:
            logger.warning("Moved %d file(s), edited or not made by this command, to %s.", len(kept), aside)
