"""The plot of whether probabilities mean what they say."""

from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from .. import get
from .._base.errors import InputError
from ._style import GREY, INK, axes


def calibration(adata: AnnData, key: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw how often calls on unseen samples were right against how sure they were, with 95% intervals.

    Points below the diagonal are calls that were too sure. Each is marked with its number of samples. ``key`` is as in
    :func:`confusion`.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.cross_validate(adata, "mll", cv=3, n_repeats=1)
    >>> gs.pl.calibration(adata).get_ylabel()
    'Share of calls that were right'
    """
    stored = get.results(adata)
    keys = sorted(stored, key=lambda name: stored[name] != "cross_validate") if key is None else [key]
    found = [(one, name) for one in keys for name in get.table_names(adata, one) if name.endswith("reliability")]
    if not found:
        lacking = "No result has" if key is None else f"Result {key!r} has no"
        raise InputError(f"{lacking} probabilities for unseen samples with labels. Run gs.tl.cross_validate.")
    table, ax = get.table(adata, *found[0]), axes(ax, 3.3, 3.0)
    ax.plot([0, 1], [0, 1], ":", color=GREY)
    ax.vlines(table["confidence"], table["right_low"], table["right_high"], color=INK, alpha=0.4)
    ax.plot(table["confidence"], table["right"], "o-", color=INK, clip_on=False)
    for row in table.itertuples():
        place = row.confidence, row.right_low
        ax.annotate(f"{max(row.n, 1):,.0f}", place, (0, -9), textcoords="offset points", ha="center", fontsize=8)
    ax.set(xlim=(min(table["confidence"].min() - 0.05, 0.5), 1.02), ylim=(-0.08, 1.02), yticks=[0, 0.5, 1])
    ax.locator_params(axis="x", nbins=4)
    ax.set(xlabel="Probability given to the call", ylabel="Share of calls that were right")
    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    return ax
