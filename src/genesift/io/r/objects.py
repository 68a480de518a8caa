"""R's objects as inert Python values. ``NULL`` is ``None``."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..._base.errors import warn

#: ``NA`` of integers and logicals.
NA_INTEGER = -(2**31)
#: ``NA_real_`` is a NaN whose low 32 bits are 1954.
NA_PAYLOAD = 1954
NA_REAL = np.array(0x7FF8 << 48 | NA_PAYLOAD, np.uint64).view(np.float64)
#: The most genes, samples or rows of a table.
MAX_ROWS = 50_000_000

#: The code and the element of each type of vector that NumPy holds.
ARRAYS = {"logical": (10, "i4"), "integer": (13, "i4"), "double": (14, "f8"), "complex": (15, "c16"), "raw": (24, "u1")}
NUMBERS = ("logical", "integer", "double")
ATOMIC = (*NUMBERS, "character")

#: What genesift records about an R object to rebuild it. It is saved as JSON.
Note = dict[str, Any]


class Unsupported(Exception):
    """A part of an object has no counterpart in the other language. The message says what it is."""


class Losses(list[str]):
    """The parts that a conversion left out."""

    def report(self, target: str) -> None:
        """Name them all in one warning."""
        if self:
            warn(f"Not carried over to {target}: {'; '.join(self)}.")


@dataclass(eq=False, slots=True)
class RObject:
    """An R object. The slots of an S4 object are its attributes."""

    #: As R's ``typeof``.
    type: str
    #: A flat array, a list of strings or of objects, or the dictionary of an environment.
    value: Any = None
    attributes: dict[str, Any] = field(default_factory=dict)

    def slot(self, *path: str) -> Any:
        """Follow attributes, and return ``None`` where one is absent or ``NULL``."""
        found: Any = self
        for name in path:
            found = found.attributes.get(name)
            if found is None or found.type == "symbol":  # S4 stores NULL as a symbol
                return None
        return found

    def get(self, *path: str) -> Any:
        """The value of :meth:`slot`."""
        found = self.slot(*path)
        return None if found is None else found.value

    @property
    def classes(self) -> list[str]:
        return self.get("class") or []

    @property
    def kind(self) -> str:
        """A word for messages."""
        return self.classes[0] if self.classes else "matrix" if self.slot("dim") else self.type

    def items(self) -> list[tuple[str, Any]]:
        """The named elements of a list, an environment or an S4Vectors list; unnamed ones get ``""``."""
        if self.type == "S4":
            inner = self.slot("listData")
            return inner.items() if inner and inner.type == "list" else []
        if self.type == "environment":
            return sorted(self.value.items())
        if self.type not in ("list", "pairlist"):
            return []
        names = self.get("names") or [""] * len(self.value)
        return [(name or "", item) for name, item in zip(names, self.value, strict=True)]


def strings(*values: str | None) -> RObject:
    """A character vector."""
    return RObject("character", list(values))


def integers(values: Any) -> RObject:
    """An integer vector."""
    return RObject("integer", np.asarray(values, np.int32).ravel())


def named_list(items: Any) -> RObject:
    """A list, from a dictionary or from pairs."""
    pairs = list(items.items() if isinstance(items, dict) else items)
    return RObject("list", [item for _, item in pairs], {"names": strings(*(name for name, _ in pairs))})


def to_json(item: RObject | None) -> Any:
    """Write plain vectors and lists, such as most attributes, as JSON can hold them."""
    if item is None:
        return None
    if item.type == "list":
        value = [to_json(element) for element in item.value]
    elif item.type in ATOMIC:
        value = item.value if item.type == "character" else item.value.tolist()
    else:
        raise Unsupported(item.kind)
    return [item.type, value, {name: to_json(attribute) for name, attribute in item.attributes.items()}]


def from_json(saved: Any) -> Any:
    """The inverse of :func:`to_json`."""
    if saved is None:
        return None
    kind, value, attributes = saved
    if kind == "list":
        value = [from_json(element) for element in value]
    elif kind != "character":
        value = np.array(value, ARRAYS[kind][1])
    return RObject(kind, value, {name: from_json(attribute) for name, attribute in attributes.items()})
