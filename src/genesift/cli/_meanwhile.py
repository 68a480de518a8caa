"""A second process for work that threads cannot share, since it is Python through and through."""

import multiprocessing
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .._base.threads import n_threads


def _silently(work: Callable[[], object]) -> None:
    try:
        work()
    except BaseException:
        os._exit(1)


@contextmanager
def meanwhile(work: Callable[[], object], wanted: bool = True) -> Iterator[None]:
    """Do ``work``, which only writes a file, while the block runs; or after it, where a fork is unsafe or of no use.

    Work that fails is done again in this process, so that its error is raised as any other.
    """
    done = False
    if wanted and sys.platform == "linux" and n_threads() > 1:
        child = multiprocessing.get_context("fork").Process(target=_silently, args=(work,))
        child.start()
        try:
            yield
            child.join()
        finally:
            child.kill()
            child.join()
        done = child.exitcode == 0
    else:
        yield
    if not done:
        work()
