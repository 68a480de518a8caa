"""A second process that draws the report while the other files are written.

Both are Python through and through, so threads would take turns. The process starts with the command, and has its
libraries loaded by the time that there are results. It is not forked, since a fork beside BLAS's threads may hang.
"""

import gc
import pickle
import subprocess
import sys
import warnings
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
from anndata import AnnData

from .._base.errors import GenesiftWarning

#: A study of more bytes is not worth copying.
_LARGEST = 1 << 28


class Drawer:
    def __init__(self, process: "subprocess.Popen[bytes] | None", thread: ThreadPoolExecutor) -> None:
        self.process, self.thread = process, thread

    def page(self, adata: AnnData, sample_values: bool) -> "Future[bytes] | None":
        """The report, once it is drawn. It is empty if anything went wrong, which drawing it here will then show."""
        process = self.process
        if process is None or not isinstance(adata.X, np.ndarray) or adata.isbacked or adata.__sizeof__() > _LARGEST:
            return None
        request = pickle.dumps((adata, sample_values), pickle.HIGHEST_PROTOCOL)

        def ask() -> bytes:
            page = process.communicate(request)[0]
            return b"" if process.returncode else page

        return self.thread.submit(ask)


@contextmanager
def second_process(wanted: bool) -> Iterator[Drawer]:
    """Start the process, if it is wanted. It ends with the block, or when its input closes."""
    with ThreadPoolExecutor(1) as thread:
        if not wanted:
            yield Drawer(None, thread)
            return
        pipe, command = subprocess.PIPE, [sys.executable, "-P", "-m", __name__]
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as process:
            try:
                yield Drawer(process, thread)
            finally:
                process.kill()
                thread.shutdown()


def _serve() -> None:
    gc.disable()
    from ..report.page import render
    from ..stats.moments import class_moments

    class_moments(np.eye(2))  # starts numba
    warnings.simplefilter("error", GenesiftWarning)  # nobody would see it here
    adata, sample_values = pickle.load(sys.stdin.buffer)
    page = render(adata, None, sample_values)
    sys.stdout.buffer.write(page.encode())
    sys.stdout.buffer.flush()
    gc.freeze()


if __name__ == "__main__":
    _serve()
