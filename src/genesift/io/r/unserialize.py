"""Read R's binary serialisation format ("R Internals", section 1.8). Code in a file is skipped, never run."""

import struct
from collections.abc import Callable
from typing import IO, Any

import numpy as np

from .objects import ARRAYS, MAX_ROWS, NA_INTEGER, RObject

MAX_DEPTH = 150
_CHUNK = 1 << 18
#: What one object, and one string, are charged against the budget: about their size in Python.
_OBJECT_BYTES, _STRING_BYTES = 256, 64

_ARRAY_CODES = {code: (name, element) for name, (code, element) in ARRAYS.items()}
_VECTOR_TYPES = {code: name for code, (name, _) in _ARRAY_CODES.items()} | {16: "character", 19: "list"}
_PAIRS = {2: "pairlist", 3: "function", 5: "promise", 6: "call", 17: "dots"}
_MARKERS = {241, 242, 250, 251, 252, 253}  # the fixed environments, and missing values of arguments
_NULL, _CHARACTERS, _BYTECODE = 254, 9, 21
_HAS_ATTRIBUTES, _HAS_TAG, _LATIN1, _UTF8 = 1 << 9, 1 << 10, 1 << 14, 1 << 15


class FormatError(Exception):
    """The bytes cannot be read. The message completes "The file ..."."""


class _Undecoded(RObject):
    """A vector that only its own package can decode. Using it is an error; the rest of its file can be read."""

    def __init__(self, kind: str, package: str) -> None:
        self.type, self.package, self.attributes = kind, package, {}

    @property
    def value(self) -> Any:  # type: ignore[override]
        raise FormatError(
            f"holds a vector that only the R package {self.package} can decode. Load it in R with that package, and "
            "save it with version = 2"
        )


class Reader:
    """Parses one serialised object from a stream.

    Each vector is charged against ``budget`` bytes when its length is read, before its contents are unpacked.
    ``persistent`` resolves the references that R's ``refhook`` wrote.
    """

    def __init__(self, stream: IO[bytes], budget: float, persistent: Callable[[str], Any] | None = None) -> None:
        self.stream, self.budget, self.limit, self.persistent = stream, budget, budget, persistent
        self.buffer, self.at = b"", 0
        self.references: list[Any] = []
        self.recent: dict[int, tuple[bytes, list[str | None]]] = {}
        self.depth = 0
        start = self.take(2)
        self.workspace = start == b"RD"
        if self.workspace:
            start = self.take(5)[3:]
        if start in (b"A\n", b"A\r", b"\nA"):
            raise FormatError("is in R's text format. Save it again without ascii = TRUE")
        if start not in (b"X\n", b"B\n"):
            raise FormatError("is not an R data file. Give a file written by saveRDS() or save()")
        self.order = ">" if start == b"X\n" else "<"
        self.one, self.two = struct.Struct(self.order + "i"), struct.Struct(self.order + "ii")
        version, _, _ = self.integer(), self.integer(), self.integer()
        if version not in (2, 3):
            raise FormatError(f"has format version {version}. Save it again with version = 3")
        self.encoding = self.take(self.length(1)).decode("ascii") if version == 3 else "utf-8"

    def fill(self, size: int) -> None:
        """Have ``size`` unread bytes in the buffer."""
        missing = size - (len(self.buffer) - self.at)
        if missing > 0:
            self.buffer, self.at = self.buffer[self.at :] + self.stream.read(max(missing, _CHUNK)), 0
            if len(self.buffer) < size:
                raise EOFError

    def take(self, size: int) -> bytes:
        self.fill(size)
        self.at += size
        return self.buffer[self.at - size : self.at]

    def integer(self) -> int:
        return self.one.unpack(self.take(4))[0]

    def charge(self, size: int) -> None:
        if size < 0:
            raise ValueError("negative length")
        self.budget -= size
        if self.budget < 0:
            raise FormatError(
                f"unpacks to more than {self.limit / 2**20:,.0f} MiB, the limit for a file of its size. "
                "If it is genuine, save it with compress = FALSE"
            )

    def length(self, bytes_each: int) -> int:
        count = self.integer()
        if count == -1:
            count = self.integer() << 32 | self.integer() & 0xFFFFFFFF
        self.charge(count * bytes_each)
        return count

    def array(self, element: str) -> np.ndarray:
        dtype = np.dtype(element)
        values = np.empty(self.length(dtype.itemsize), dtype)
        step = _CHUNK // dtype.itemsize
        for start in range(0, len(values), step):
            part = values[start : start + step]
            part[:] = np.frombuffer(self.take(part.nbytes), self.order + element)
        return values

    def decode(self, text: bytes, flags: int) -> str:
        try:
            return text.decode("cp1252" if flags & _LATIN1 else "utf-8" if flags & _UTF8 else self.encoding)
        except (UnicodeDecodeError, LookupError):  # the format lets a string leave its encoding unsaid
            return text.decode("utf-8" if text.decode(errors="ignore").encode() == text else "latin-1")

    def strings(self, count: int) -> list[str | None]:
        # Gene names recur in each assay and table: the same bytes need no second parse.
        seen, known = self.recent.get(count, (b"", []))
        if seen:
            self.buffer, self.at = self.buffer[self.at :], 0
            self.buffer += self.stream.read(max(len(seen) - len(self.buffer), 0))
            if self.buffer.startswith(seen):
                self.charge(len(seen) - 8 * count)
                self.at = len(seen)
                return known
        found: list[str | None] = []
        pieces = []
        unpack, append = self.two.unpack_from, found.append
        while len(found) < count:
            self.fill(8)
            size = max(unpack(self.buffer, self.at)[1], 0)
            if size > self.budget:
                self.charge(size)
            self.fill(8 + size)
            buffer, at, before = self.buffer, self.at, len(found)
            last = len(buffer) - 8
            for _ in range(count - before):
                if at > last:
                    break
                flags, size = unpack(buffer, at)
                if flags & 255 != _CHARACTERS or size < -1:
                    raise ValueError("not a string")
                if size < 0:
                    append(None)
                    at += 8
                elif at + size > last:
                    break
                else:
                    text = buffer[at + 8 : at + 8 + size]
                    append(text.decode() if text.isascii() else self.decode(text, flags))
                    at += 8 + size
            self.charge(at - self.at - 8 * (len(found) - before))
            pieces.append(buffer[self.at : at])
            self.at = at
        if count > 1000:
            self.recent[count] = b"".join(pieces), found
        return found

    def item(self, flags: int | None = None) -> Any:
        """Read the next object."""
        self.descend()
        found = self.parse(self.integer() if flags is None else flags)
        self.depth -= 1
        return found

    def descend(self) -> None:
        self.charge(_OBJECT_BYTES)
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise FormatError(f"nests objects more than {MAX_DEPTH} deep. Save the expression data on its own")

    def parse(self, flags: int) -> Any:
        code = flags & 255
        if code == _NULL:
            return None
        if code == 255:
            return self.references[(flags >> 8 or self.integer()) - 1]
        if code in _MARKERS:
            return RObject("environment", {})
        if code in _PAIRS:
            return self.pairs(flags)
        if code == 1:
            return self.remember(RObject("symbol", self.strings(1)[0]))
        if code == 4:
            return self.environment()
        if code == 238:
            return self.compact()
        if code in (247, 248, 249):  # a persistent reference, a package, a namespace
            self.integer()
            names = self.strings(self.length(_STRING_BYTES))
            resolve = self.persistent if code == 247 else None
            return self.remember(resolve(str(names[0])) if resolve else RObject("environment", {}))
        found = self.contents(code)
        if flags & _HAS_ATTRIBUTES:
            found.attributes = self.attributes()
            self.charge(_implied_bytes(found))
        return found

    def contents(self, code: int) -> RObject:
        if code in _ARRAY_CODES:
            name, element = _ARRAY_CODES[code]
            return RObject(name, self.array(element))
        if code == 16:
            return RObject("character", self.strings(self.length(_STRING_BYTES)))
        if code in (19, 20):
            count = self.length(_OBJECT_BYTES)
            self.budget += count * _OBJECT_BYTES  # each element is charged again as it is read
            return RObject("list" if code == 19 else "expression", [self.item() for _ in range(count)])
        if code == 25:
            return RObject("S4")
        if code in (7, 8):
            self.take(self.length(1))
            return RObject("function")
        if code == _BYTECODE:
            self.integer()
            self.skip_compiled(code)
            return RObject("function")
        if code in (22, 23):
            pointer = self.remember(RObject("pointer"))
            if code == 22:
                self.item(), self.item()
            return pointer
        raise ValueError(f"unknown type {code}")

    def remember(self, item: RObject) -> RObject:
        self.references.append(item)
        return item

    def attributes(self) -> dict[str, Any]:
        found = self.item()
        return dict(found.items()) if found else {}

    def pairs(self, flags: int) -> Any:
        """A linked list, read in a loop so that its length does not count as depth."""
        kind = _PAIRS[flags & 255]
        names, values = [], []
        while True:
            self.charge(_OBJECT_BYTES)
            if flags & _HAS_ATTRIBUTES:
                self.item()
            tag = self.item() if flags & _HAS_TAG else None
            names.append(tag.value if tag and tag.type == "symbol" else "")
            values.append(self.item())
            flags = self.integer()
            if flags & 255 != 2:
                break
        if (rest := self.item(flags)) is not None:
            names.append("")
            values.append(rest)
        if kind == "promise" and not (values[0] and values[0].type == "environment"):
            return values[0]  # R had evaluated it before saving
        return RObject(kind, values, {"names": RObject("character", names)}) if kind == "pairlist" else RObject(kind)

    def environment(self) -> RObject:
        found = self.remember(RObject("environment", {}))
        self.integer()
        _, frame, table = self.item(), self.item(), self.item()
        for bucket in [frame, *(table.value if table else [])]:
            found.value.update(bucket.items() if bucket else [])
        found.attributes = self.attributes()
        return found

    def skip_compiled(self, code: int) -> None:
        """Pass over byte code, or one of its constants."""
        self.descend()
        while code in (2, 6, 239, 240, 244):  # the cells of a call
            if code == 244:
                _, code = self.integer(), self.integer()
            if code in (239, 240):
                self.item()
            self.item()
            self.skip_compiled(self.integer())
            code = self.integer()
        if code == 243:
            self.integer()
        else:
            self.item()
            for _ in range(self.length(4) if code == _BYTECODE else 0):
                self.skip_compiled(self.integer())
        self.depth -= 1

    def compact(self) -> RObject:
        """Expand one of R's alternative representations of a vector."""
        name, package, code = (part.value for part in self.item().value)
        state = self.item()
        if name in ("compact_intseq", "compact_realseq"):
            count, start, step = map(int, state.value)
            self.charge(8 * count)
            kind = "integer" if name == "compact_intseq" else "double"
            found = RObject(kind, np.arange(start, start + count * step, step).astype(ARRAYS[kind][1]))
        elif name.startswith("wrap_"):
            found = RObject(state.value[0].type, state.value[0].value)
        elif name == "deferred_string":
            numbers, penalty = state.value
            self.charge(_STRING_BYTES * len(numbers.value))
            found = RObject("character", [_as_character(x, int(penalty.value[0])) for x in numbers.value])
        elif package == "arrow":  # it saves the plain vector
            found = RObject(state.type, state.value, dict(state.attributes))
        else:
            found = _Undecoded(_VECTOR_TYPES[int(code[0])], package)
        found.attributes |= self.attributes()
        return found


def _implied_bytes(item: RObject) -> int:
    """What a few numbers may ask for later: names for so many rows, or the values of so many runs."""
    total = 0
    for name in ("dim", "Dim", "nrows", "row.names", "lengths"):
        sizes = item.get(name)
        if isinstance(sizes, np.ndarray) and sizes.dtype.kind in "if" and (name != "row.names" or len(sizes) == 2):
            count = np.abs(sizes[sizes != NA_INTEGER], dtype=float).sum()
            total += int(count) * (8 if name == "lengths" else _STRING_BYTES) if count <= 2 * MAX_ROWS else 0
    return total


def _as_character(number: Any, penalty: int) -> str | None:
    """A number as R prints it: 15 digits, in scientific notation where that is shorter."""
    if isinstance(number, np.integer):
        return None if number == NA_INTEGER else str(number)
    if not np.isfinite(number):
        return None if np.isnan(number) else "Inf" if number > 0 else "-Inf"
    rounded = float(f"{number:.15g}") + 0.0
    fixed, scientific = np.format_float_positional(rounded, trim="-"), np.format_float_scientific(rounded, trim="-")
    return fixed if len(fixed) <= len(scientific) + penalty else scientific
