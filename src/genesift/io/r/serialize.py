"""Write vectors and lists in R's serialisation format, version 2, in this machine's byte order."""

import struct
from collections.abc import Callable
from typing import IO, Any

import numpy as np
import pyarrow as pa

from ..._base.errors import InputError
from .objects import ARRAYS, RObject

_NULL, _PERSISTENT, _TAGGED_CELL, _SYMBOL = 254, 247, 2 | 1 << 10, 1
_UTF8_STRING = 9 | 1 << 15


def serialize(item: Any, stream: IO[bytes], persistent: Callable[[RObject], str | None] | None = None) -> None:
    """Write an object. Where ``persistent`` gives a name, only that is written, for R's ``refhook`` to resolve."""

    def put(*numbers: int) -> None:
        stream.write(struct.pack(f"={len(numbers)}i", *numbers))

    def write(item: Any) -> None:
        if item is None:
            return put(_NULL)
        if persistent and (key := persistent(item)):
            put(_PERSISTENT, 0, 1)
            stream.write(_strings([key]))
            return None
        code = {"character": 16, "list": 19}.get(item.type) or ARRAYS[item.type][0]
        put(code | ("class" in item.attributes) << 8 | bool(item.attributes) << 9)
        count = len(item.value)
        stream.write(struct.pack("=i", count) if count < 2**31 else struct.pack("=iII", -1, *divmod(count, 2**32)))
        if item.type == "list":
            for element in item.value:
                write(element)
        elif item.type == "character":
            stream.write(_strings(item.value))
        else:
            stream.write(np.ascontiguousarray(item.value, ARRAYS[item.type][1]).data)
        for name, attribute in item.attributes.items():
            put(_TAGGED_CELL, _SYMBOL)
            stream.write(_strings([name]))
            write(attribute)
        return put(_NULL) if item.attributes else None

    stream.write(b"B\n")
    put(2, 0x040000, 0x020300)  # the format, the R that wrote it, the oldest R that reads it
    write(item)


def _strings(values: list[str | None]) -> bytes:
    """Each string after its flags and length."""
    if not values:
        return b""
    text = pa.array(values, pa.large_string())
    offsets = np.frombuffer(text.buffers()[1], np.int64, len(values) + 1)
    letters = np.frombuffer(text.buffers()[2] or b"", np.uint8, offsets[-1])
    if not letters.all():
        bad = next(value for value in values if value and "\0" in value)
        raise InputError(f"The text {bad!r} holds a NUL character, which R cannot store. Remove it.")
    heads = np.column_stack([np.full(len(values), _UTF8_STRING), np.diff(offsets)]).astype(np.int32)
    if text.null_count:
        heads[[value is None for value in values]] = 9, -1
    is_head = np.zeros(len(letters) + heads.nbytes, bool)
    is_head[(offsets[:-1] + 8 * np.arange(len(values)))[:, None] + np.arange(8)] = True
    merged = np.empty(len(is_head), np.uint8)
    merged[is_head], merged[~is_head] = heads.view(np.uint8).ravel(), letters
    return merged.tobytes()
