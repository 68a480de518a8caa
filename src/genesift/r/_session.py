"""The embedded R: starting it, taking turns at it, and moving objects in and out."""

import io
import math
import os
import re
import subprocess
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import metadata
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..io.r.objects import ARRAYS, RObject
from ..io.r.rscript import NO_R, RError, find_rscript, r_error
from ..io.r.serialize import serialize
from ..io.r.unserialize import Reader
from ..io.r.write import BRIDGE

#: Vectors longer than this are copied directly, not serialised.
_LARGE = 10_000
_REMOVE = "Run: pip uninstall -y rpy2 rpy2-rinterface rpy2-robjects &&"
_starting = threading.Lock()


def _version(text: str) -> tuple[int, ...]:
    found = re.search(r"\d+(\.\d+)+", text)
    return tuple(map(int, found[0].split("."))) if found else ()


def _installed_r() -> tuple[tuple[int, ...], str]:
    """R's version, and the command that installs the rpy2 for it."""
    done = subprocess.run([str(find_rscript()), "--version"], capture_output=True, text=True)
    version = _version(done.stdout + done.stderr)
    requirement = "rpy2>=3.6.7" if version >= (4, 5) else "rpy2==3.5.17"  # those of the extras r and r-legacy
    return version, f'pip install "{requirement}"'


def rpy2_problem() -> str | None:
    """Why rpy2 cannot work here, with the remedy, or ``None``. R is not started."""
    if find_rscript() is None:
        return NO_R
    r_version, command = _installed_r()
    try:
        installed = metadata.version("rpy2")
    except metadata.PackageNotFoundError:
        return f"rpy2 is not installed. Run: {command}"
    with suppress(metadata.PackageNotFoundError):
        if _version(installed) >= (3, 6):  # since then, the part that talks to R is a package of its own
            installed = metadata.version("rpy2-rinterface")
    is_new = _version(installed) >= (3, 6, 7)
    if r_version and (r_version < (4, 5) if is_new else r_version >= (4, 6)):
        return f"rpy2 {installed} does not work with R {'.'.join(map(str, r_version))}. {_REMOVE} {command}"
    return None


@cache
def _start() -> Any:
    if "rpy2.rinterface" not in sys.modules and (problem := rpy2_problem()):
        raise RError(problem)
    search_path = os.environ.get("LD_LIBRARY_PATH")
    try:
        from rpy2 import rinterface

        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Environment variable|R is not initialized by the main thread")
            rinterface.initr()
    except Exception as error:  # a mismatch shows as cffi's own error or an OSError, not as ImportError
        remedy = f"{_REMOVE} {_installed_r()[1]}"
        if "libstdc++" in str(error):
            remedy = "Use the Python of R's conda environment, or set LD_PRELOAD to the libstdc++.so.6 in it."
        raise RError(f"rpy2 cannot start R ({' '.join(str(error).split())}). {remedy}") from error
    finally:  # rpy2 puts the system's libraries first, where a child process would find another Python's
        os.environ.pop("LD_LIBRARY_PATH", None)
        os.environ.update({} if search_path is None else {"LD_LIBRARY_PATH": search_path})
    return rinterface


def rinterface() -> Any:
    """Start R if need be, and return ``rpy2.rinterface``."""
    with _starting:
        return _start()


@contextmanager
def session() -> Iterator[Any]:
    """Have R to this thread alone, and yield the functions of bridge.R. R's errors become :class:`RError`."""
    rinterface()
    from rpy2.rinterface_lib import embedded, openrlib

    with openrlib.rlock:
        try:
            yield _bridge()
        except embedded.RRuntimeError as error:
            raise r_error(str(error)) from None


@cache
def _bridge() -> Any:
    base = rinterface().baseenv
    functions = base["new.env"](parent=base)
    base["sys.source"](str(BRIDGE), envir=functions)
    return functions


def into_r(item: Any, made: dict[int, Any] | None = None) -> Any:
    """Copy an object to R, within a :func:`session`. A large vector that it holds twice is copied once."""
    ri = rinterface()
    made = {} if made is None else made
    large: list[Any] = []

    def directly(part: RObject) -> str | None:
        if part is item or part.type not in ("double", "integer", "character") or len(part.value) <= _LARGE:
            return None
        if id(part) not in made and part.type == "character":
            made[id(part)] = into_r(part, made)
        elif id(part) not in made:
            if part.attributes.keys() - {"dim", "dimnames"}:
                return None
            kind = ri.FloatSexpVector if part.type == "double" else ri.IntSexpVector
            made[id(part)] = kind.from_memoryview(np.ascontiguousarray(part.value, ARRAYS[part.type][1]).data)
            for name, attribute in part.attributes.items():
                made[id(part)].do_slot_assign(name, into_r(attribute, made))
        large.append(made[id(part)])
        return str(len(large))

    stream = io.BytesIO()
    serialize(item, stream, directly)
    return _bridge()["receive"](ri.ByteSexpVector.from_memoryview(stream.getbuffer()), ri.ListSexpVector(large))


def _copy(vector: Any) -> np.ndarray:
    """The numbers of an R vector or matrix, in R's order."""
    return np.asarray(SimpleNamespace(__array_interface__=vector.__array_interface__)).flatten("F")


def out_of_r(r_object: Any) -> Any:
    """Copy a study from R, within a :func:`session`."""
    names: dict[int, Any] = {}

    def parse(sent: Any) -> Any:
        def fetch(key: str) -> RObject:
            vector = sent[1][int(key) - 1]
            values = _copy(vector)
            attributes = parse(_bridge()["send_attributes"](vector))
            kind = "double" if values.dtype.kind == "f" else "integer"
            return RObject(kind, values, dict(attributes.items()) if attributes else {})

        reader = Reader(io.BytesIO(_copy(sent[0]).tobytes()), math.inf, fetch)
        reader.recent = names
        return reader.item()

    return parse(_bridge()["send_study"](r_object))
