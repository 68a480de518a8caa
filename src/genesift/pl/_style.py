"""The look that all plots share."""

import re
import textwrap
from itertools import pairwise
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.transforms import ScaledTranslation

from .._base.types import Record

#: Okabe and Ito's palette, then colours of Paul Tol's muted one: all distinct under colour blindness.
PALETTE = (
    "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9",
    "#332288", "#999933", "#882255", "#44AA99", "#000000", "#F0E442",
)  # fmt: skip
GREY = "#8A8A8A"
#: For what stands for no class or cluster.
INK = "#33404A"
MARKERS = "o^sDv"
SEQUENTIAL = "cividis"
DIVERGING = "RdBu_r"
#: A figure this wide, in inches, with text of this size can be read on a phone, or in one column of a journal.
NARROW, FONT_SIZE = 4.4, 9
DASHES = ("-", (0, (4, 2)), (0, (1, 1.5)), (0, (5, 1.5, 1, 1.5)))
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


class FittedFigure(Figure):
    """A figure outside pyplot that takes the size which its plot asks for."""


def colour(index: int) -> str:
    """The colour of the class, cluster or method at this position."""
    return PALETTE[index % len(PALETTE)]


def axes(ax: Axes | None, width: float = NARROW, height: float = 3.2) -> Axes:
    """The given axes, or those of a new figure of this size in inches, or larger if the font is."""
    if ax is None:
        from matplotlib import pyplot

        scale = max(matplotlib.rcParams["font.size"] / FONT_SIZE, 1)
        ax = pyplot.figure(figsize=(scale * width, scale * height), layout="constrained").add_subplot()
    elif isinstance(ax.figure, FittedFigure):
        ax.figure.set_size_inches(width, height)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def label(text: object, width: int = 45, lines: int = 1) -> str:
    """Users' text as a label: wrapped or shortened to fit, and never read as mathematics."""
    plain = _UNPRINTABLE.sub(" ", str(text))
    wrapped = textwrap.wrap(plain, width) if lines > 1 else [plain]
    last = " ".join(wrapped[lines - 1 :])
    if len(last) > width:  # names often differ only at the end
        last = last[: width - 1 - width // 3] + "…" + last[len(last) - width // 3 :]
    shown = "\n".join([*wrapped[: lines - 1], last]).strip().replace("$", r"\$")
    return "\N{ZERO WIDTH SPACE}" * shown.startswith("_") + shown  # a legend drops a label that starts with "_"


def legend_above(ax: Axes, columns: int = 3, letters: int = 60, **options: Any) -> None:
    """A legend in rows over the axes, where it hides nothing. Long labels get fewer columns."""
    handles = options.get("handles") or ax.get_legend_handles_labels()[0]
    longest = max((len(str(handle.get_label())) for handle in handles), default=0)
    columns = min(columns, max(letters // (longest + 5), 1))
    place: Record = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderaxespad": 0.2, "columnspacing": 1}
    ax.legend(ncols=columns, frameon=False, **place | options)


def shade_cells(ax: Axes, shades: pd.DataFrame, darkest: float) -> None:
    """A small heat map without a frame. Its cells are shapes, which stay sharp where an image would be blurred."""
    n_rows, n_columns = shades.shape
    edges = np.arange(n_columns + 1) - 0.5, np.arange(n_rows + 1) - 0.5
    ax.pcolormesh(*edges, shades.to_numpy(float), cmap="Purples", vmin=0, vmax=1.05 * darkest)
    ax.set_ylim(n_rows - 0.5, -0.5)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)


def names_over_bars(ax: Axes, rows: Any, names: list[str]) -> None:
    """Long names, each above its bar, where it has the whole width."""
    ax.set_yticks(np.asarray(rows) - 0.25, names, size=8.5, ha="left", va="bottom")
    ax.tick_params(axis="y", length=0, pad=-1)
    ax.spines["left"].set_visible(False)


def colour_key(ax: Axes, image: AxesImage, title: str, drop: float) -> None:
    """A short scale of a heat map's colours, this many inches below the axes' right end."""
    on_axes: Any = ax.transAxes
    corner = ax.figure.dpi_scale_trans + ScaledTranslation(1, 0, on_axes)
    steps, (low, high) = np.linspace(0, 1, 17), image.get_clim()
    edges, rows = -1.1 + 0.8 * steps, [-drop - 0.14, -drop - 0.06]
    cells = [[(x0, rows[0]), (x1, rows[0]), (x1, rows[1]), (x0, rows[1])] for x0, x1 in pairwise(edges)]
    shades = image.get_cmap()((steps[1:] + steps[:-1]) / 2)
    scale = PolyCollection(cells, facecolors=shades, edgecolors="face", linewidths=0.3, transform=corner, clip_on=False)
    ax.add_collection(scale, autolim=False)
    place: Record = {"transform": corner, "va": "center", "size": 8}
    ax.text(edges[0] - 0.05, -drop - 0.1, f"{title}:  {low:.3g}", ha="right", **place)
    ax.text(edges[-1] + 0.05, -drop - 0.1, f"{high:.3g}", ha="left", **place)


def write_cells(ax: Axes, text: pd.DataFrame, dark: Any) -> None:
    """Write in the cells of a heat map, in white on the dark ones."""
    for (i, j), words in np.ndenumerate(text.to_numpy()):
        ax.text(
            j, i, words, ha="center", va="center", size=8, color="white" if dark[i, j] else "black", in_layout=False
        )
