"""A file for HDF5 to write to, whose failure is raised only once HDF5 has closed it.

HDF5 cannot close a file after a failed write, as on a full disk, and then crashes the process.
"""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py

#: A longer write is a matrix, which HDF5 never reads back.
_LONGEST_KEPT = 1 << 26


class _File(io.FileIO):
    """From the first failure on, writes go to memory: HDF5 reads some back, and must find them."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, "w+")
        self.failure: OSError | None = None
        self.unwritten: list[tuple[int, bytes]] = []

    def write(self, data: Any) -> int:
        rest = memoryview(data)
        try:
            while rest and not self.failure:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.failure = error.with_traceback(None)
        if 0 < len(rest) <= _LONGEST_KEPT:
            self.unwritten.append((self.tell(), bytes(rest)))
        return len(data)

    def readinto(self, buffer: Any) -> int:
        start, view = self.tell(), memoryview(buffer)
        view[:] = self.read(len(view)).ljust(len(view), b"\0")
        for position, data in self.unwritten:
            low, high = max(position, start), min(position + len(data), start + len(view))
            if low < high:
                view[low - start : high - start] = data[low - position : high - position]
        return len(view)

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.failure = error.with_traceback(None)
            return 0


@contextmanager
def new_hdf5(path: Path) -> Iterator[h5py.File]:
    """Yield a new HDF5 file."""
    with _File(path) as stream:
        with h5py.File(stream, "w") as file:
            yield file
        if stream.failure:
            raise stream.failure
