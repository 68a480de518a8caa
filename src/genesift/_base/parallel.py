"""Folds, permutations, replicas and restarts, through joblib."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import joblib

from .errors import InputError
from .log import progress
from .threads import in_task, n_threads, single_threaded

R = TypeVar("R")


def _task(function: Callable[..., R], item: Any, *shared: Any) -> R:
    with single_threaded():
        return function(item, *shared)


def parallel_map(
    function: Callable[..., R],
    items: Iterable[Any],
    *shared: Any,
    n_jobs: int | None = None,
    description: str = "Working",
) -> list[R]:
    """Return ``[function(item, *shared) for item in items]``, with a progress bar.

    Tasks run on threads unless ``joblib.parallel_config`` names another backend, so ``function`` must be
    picklable and large arrays belong in ``shared``. ``n_jobs=None`` uses that configuration, or all cores.
    Each task is single-threaded, which makes results the same for any ``n_jobs``; a nested call is a loop.
    """
    if n_jobs == 0:
        raise InputError("n_jobs is 0. Give a positive number, or -1 for all cores.")
    work = list(items)
    if in_task():
        return [function(item, *shared) for item in work]
    if n_jobs is None:
        configured = joblib.effective_n_jobs(None)
        n_jobs = configured if configured > 1 else n_threads()
    run = joblib.Parallel(n_jobs=n_jobs, prefer="threads", return_as="generator")
    results = run(joblib.delayed(_task)(function, item, *shared) for item in work)
    return list(progress(results, description, len(work)))
