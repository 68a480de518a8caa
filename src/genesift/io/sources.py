"""Opening files: compression, size limits, one-line errors, and inputs that must not be overwritten."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .._base.errors import GenesiftError, InputError, listing
from .._base.types import FilePath

#: The most bytes of text or worksheet, once unpacked.
MAX_BYTES = 8 << 30
#: An archive may unpack to this many times its size. Sparse count tables reach about 100.
MAX_RATIO = 400
#: Up to this size, any ratio passes.
SMALL_BYTES = 64 << 20

R_SUFFIXES = (".rds", ".rda", ".rdata")
_PACKED = (".gz", ".bz2", ".xz", ".zip")
#: What the libraries that unpack a file raise for broken bytes. An ``OSError`` of theirs has no ``errno``.
BROKEN_BYTES = (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


class FileError(InputError):
    """An input error that already names its file."""


@contextmanager
def reading(path: FilePath, what: str) -> Iterator[None]:
    """Turn whatever a parser raises into one line that names the file."""
    try:
        yield
    except FileError:
        raise
    except InputError as error:
        raise FileError(str(error) if str(path) in str(error) else f"{path}: {error}") from None
    except (GenesiftError, Warning, MemoryError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        if isinstance(error, OSError) and error.errno:
            remedy = "Check its permissions, and that no other program is writing it."
        elif isinstance(error, BROKEN_BYTES):
            remedy = "It is cut short, damaged or in another format: download or export it again."
        else:
            remedy = "Check that it is in that format, or save it in another one."
        raise FileError(f"{path} cannot be read as {what} ({cause}). {remedy}") from error


def tenx_error(function: str, path: Path) -> InputError:
    """The error for Cell Ranger's output, with the line that converts it."""
    line = f"scanpy.{function}({str(path)!r}).write('cells.h5ad')"
    return InputError(f"It is in a format of 10x Genomics. Convert it with {line}, and give that file.")


def existing(path: FilePath) -> Path:
    """Return the path of a file or folder that is there."""
    found = Path(path).expanduser()
    if not found.exists():
        raise FileError(f"{path} does not exist. Check the name and the working directory.")
    return found


def suffix(path: FilePath) -> str:
    """The extension in lower case, ignoring that of a compression: ``.csv`` for ``a.CSV.gz``."""
    name = Path(Path(path).name.lower())
    return Path(name.stem).suffix if name.suffix in _PACKED else name.suffix


def check_unpacked(unpacked: int, packed: int) -> None:
    """Refuse what is past the size limit, or packed more tightly than any real data."""
    if unpacked > MAX_BYTES:
        raise InputError(
            f"It holds more than the limit of {MAX_BYTES >> 30} GiB. Store such data as h5ad and read it backed."
        )
    if unpacked > max(SMALL_BYTES, MAX_RATIO * packed):
        raise InputError(
            f"It unpacks to more than the limit of {MAX_RATIO} times its size. If you trust it, unpack it first."
        )


def _only_member(file: Any) -> Any:
    archive = zipfile.ZipFile(file)
    names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
    if len(names) != 1:
        raise InputError(f"It is an archive of {len(names)} files ({listing(names, 4)}). Unpack it and give one.")
    return archive.open(names[0])


_UNPACKERS: dict[bytes, Callable[[Any], Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}


def _unpacker(start: bytes) -> Callable[[Any], Any] | None:
    return next((unpack for magic, unpack in _UNPACKERS.items() if start.startswith(magic)), None)


def read_start(path: Path, size: int) -> bytes:
    """The first bytes of a file, unpacked if need be."""
    with path.open("rb") as file:
        unpack = _unpacker(file.peek(8))
        return (unpack(file) if unpack else file).read(size)


def read_bytes(path: FilePath) -> bytes:
    """The contents of a file, unpacked if it is gzip, bzip2, xz or a ``.zip`` of one file."""
    source = existing(path)
    if source.is_dir():
        raise FileError(f"{path} is a folder. Give a file.")
    with reading(path, "a file"), source.open("rb") as file:
        unpack, size = _unpacker(file.peek(8)), source.stat().st_size
        if source.suffix.lower() == ".zip":
            unpack = _only_member
        if unpack is None:
            check_unpacked(size, size)
            data = source.read_bytes() if source.is_file() else file.read()  # after a peek, read() copies twice
        else:
            pieces, total = [], 0
            with unpack(file) as stream:
                while piece := stream.read(1 << 23):
                    pieces.append(piece)
                    total += len(piece)
                    check_unpacked(total, file.tell())
            data = b"".join(pieces)
    if not data or data.isspace():
        raise FileError(f"{path} is empty. Download or export it again.")
    return data


def decode(data: bytes, encoding: str | None = None) -> str:
    """Text from bytes: UTF-8, with or without a byte-order mark, unless an encoding is named."""
    try:
        return data.decode(encoding or "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        remedy = (
            "The encoding applies to every text file that is read together: save them all alike, best as UTF-8."
            if encoding
            else "Save the file as UTF-8, or name its encoding: encoding='cp1252' for Excel's CSV, 'utf-16' for its "
            "Unicode text."
        )
        raise InputError(f"Line {line:,} is not {encoding or 'UTF-8'} text. {remedy}") from None
    except LookupError:
        raise InputError(f"Unknown encoding {encoding!r}. Give one such as 'cp1252' or 'utf-16'.") from None


def read_text(path: FilePath, encoding: str | None = None) -> str:
    """The text of a file, unpacked if need be."""
    with reading(path, "text"):
        return decode(read_bytes(path), encoding)


def refuse_overwrite(outputs: Iterable[FilePath], inputs: Iterable[FilePath | None]) -> None:
    """Raise if an output is one of the inputs, under any name or link, or a folder that holds one."""
    sources = [path.resolve() for name in inputs if name is not None and (path := Path(name).expanduser()).exists()]
    for output in outputs:
        target = Path(output).expanduser()
        if target.exists() and any(target.samefile(p) for source in sources for p in (source, *source.parents)):
            raise InputError(f"{output} is an input, and an input is never overwritten. Choose another output name.")
