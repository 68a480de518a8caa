"""Threads for kernels that release the GIL, without oversubscription."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

_local = threading.local()


@cache
def _cores() -> int:
    from joblib import cpu_count

    return cpu_count()


def in_task() -> bool:
    """Whether this thread is already one of several that share the cores."""
    return getattr(_local, "in_task", False)


def n_threads() -> int:
    """One inside a parallel task; else ``OMP_NUM_THREADS``, which joblib sets for its workers, or all cores."""
    if in_task():
        return 1
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(int(limit), _cores())) if limit.isdigit() else _cores()


@lru_cache(maxsize=1)
def _native_pools(n_modules: int) -> tuple[Any, Any]:
    """The BLAS and OpenMP libraries, looked up again only after an import."""
    from threadpoolctl import ThreadpoolController

    pools = ThreadpoolController()
    return pools.select(user_api="blas"), pools.select(user_api="openmp")


class _SerialBlas:
    """Holds BLAS at one thread while any task runs. The limit is process-wide, so holders are counted."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.lock = threading.Lock()
        self.holders = 0
        self.limits: Any = None

    def __enter__(self) -> None:
        with self.lock:
            if self.holders == 0:
                self.limits = _native_pools(len(sys.modules))[0].limit(limits=1)
                self._hand_over()
            self.holders += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.holders = max(self.holders - 1, 0)
            if self.holders == 0 and self.limits is not None:
                self.limits.restore_original_limits()
                self._hand_over()

    @staticmethod
    def _hand_over() -> None:
        """threadpoolctl obeys only the thread that last set a limit, until that thread leaves a ``with`` block."""
        with _native_pools(len(sys.modules))[0].limit(limits=None):
            pass


serial_blas = _SerialBlas()


@contextmanager
def single_threaded() -> Iterator[None]:
    """Run as a task: genesift's kernels, BLAS and OpenMP all stay on this thread."""
    before, _local.in_task = in_task(), True
    try:
        with serial_blas, _native_pools(len(sys.modules))[1].limit(limits=1):
            yield
    finally:
        _local.in_task = before


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_cores(), "genesift", initializer=setattr, initargs=(_local, "in_task", True))


def _after_fork() -> None:
    _pool.cache_clear()
    serial_blas.reset()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def thread_map(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Apply a GIL-free function to each item on all cores, in order. It starts within about 50 microseconds."""
    workers = min(n_threads(), len(items))
    if workers <= 1:
        with serial_blas:
            return [function(item) for item in items]
    results: list[Any] = [None] * len(items)
    waiting = list(range(len(items)))[::-1]

    def work() -> None:
        try:
            while True:
                try:
                    index = waiting.pop()
                except IndexError:
                    return
                results[index] = function(items[index])
        finally:
            waiting.clear()

    with single_threaded():
        others = [_pool().submit(work) for _ in range(workers - 1)]
        work()
        for other in others:
            if not other.cancel():
                other.result()
    return results


def slices(n: int, size: int) -> list[slice]:
    """Cut ``range(n)`` into pieces. They never depend on the number of cores, so neither do sums over them."""
    size = max(size, 1)
    return [slice(start, min(start + size, n)) for start in range(0, n, size)]
