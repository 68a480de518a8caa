"""One offline HTML page about the results that an AnnData holds."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from anndata import AnnData

from .._base.types import FilePath

__all__ = ["write_report"]


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Figures are very many small objects, and looking for garbage among them takes a quarter of the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def write_report(adata: AnnData, path: FilePath, *, title: str | None = None, sample_values: bool = True) -> None:
    """Write every result that ``gs.tl`` stored, under any key, as one HTML file that needs no network.

    It opens with the answer in plain words, or with the lack of signal, and ends with a methods paragraph.
    Any gene or sample can be looked up in it, and its tables and figures downloaded.
    The file appears only once it is whole.

    Parameters
    ----------
    path
        Ends in ``.html``.
    title
        By default, the classes or clusters studied.
    sample_values
        Whether the page holds the samples' names, calls and expression values. Without them it shows only groups.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.rank_genes(adata, "mll", methods="ttest")
    >>> gs.write_report(adata, "report.html")
    >>> "MEIS1" in open("report.html", encoding="utf-8").read()
    True
    """
    with _without_collecting():
        from .page import write_page

        write_page(adata, path, title, sample_values)
