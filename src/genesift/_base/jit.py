"""The one way to compile a kernel.

Kernels release the GIL and never start threads: ``threads.thread_map`` spreads them over cores.
numba's own thread pools abort when two Python threads enter them, or after a fork.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])
#: Kernels are plain loops that are never passed as C callbacks, so these steps would only lengthen the first run.
_LEAN = {"no_cfunc_wrapper": True, "no_rewrites": True}


def jit(function: F) -> F:
    """Compile on first call and cache on disk. Sums may be reordered; NaN and infinity keep their meaning."""
    kernel = numba.njit(function, nogil=True, error_model="numpy", fastmath={"reassoc", "nsz", "contract"}, **_LEAN)
    with suppress(RuntimeError):  # neither the installation nor the user's cache folder is writable
        kernel.enable_caching()
    return cast(F, kernel)
