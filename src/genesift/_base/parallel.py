"""Folds, permutations, replicas and restarts, through joblib: on threads, processes or a Dask cluster."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import joblib
from joblib.parallel import get_active_backend

from .errors import GenesiftError, InputError
from .log import progress
from .threads import in_task, n_threads, single_threaded

R = TypeVar("R")


class _Shared:
    """The arguments of all tasks, in a box that Dask does not look into."""

    def __init__(self, arguments: tuple[Any, ...]) -> None:
        self.arguments = arguments

    def itself(self) -> "_Shared":
        return self


def _task(function: Callable[..., R], item: tuple[Any], shared: Any) -> R:
    if not isinstance(shared, _Shared):  # a Dask future, if joblib found too few workers and runs the task itself
        shared = shared.result()
    with single_threaded():
        return function(*item, *shared.arguments)


def _publish(shared: _Shared) -> Any:
    """On a cluster, make the shared arguments the result of a task, which each worker fetches once.

    joblib would scatter them to one worker, and they would be lost with it. A task's result is simply made again.
    """
    client = getattr(get_active_backend()[0], "client", None)
    if client is None:
        return shared
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(shared.itself, pure=False)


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
    box = _publish(_Shared(shared))
    # A Dask worker may drop the shared arguments when no task waits for them, so all tasks are sent at once.
    run = joblib.Parallel(n_jobs=n_jobs, prefer="threads", return_as="generator", pre_dispatch="all", batch_size=1)
    results = run(joblib.delayed(_task)(function, (item,), box) for item in work)
    return list(progress(results, description, len(work)))


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Send the block's tasks to the ``dask.distributed`` scheduler at ``address``; None keeps them here."""
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise GenesiftError('A scheduler needs Dask. Run: pip install "dask[distributed]"') from None
    try:
        client = Client(address)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r} ({error}). Start it, or check the address."
        ) from None
    with client, joblib.parallel_config(backend="dask"):
        yield
