"""The look that all plots share."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .._base.types import Record

#: Okabe and Ito's palette, then colours of Paul Tol's muted one: all distinct under colour blindness.
PALETTE = (
    "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9",
    "#332288", "#999933", "#882255", "#44AA99", "#000000", "#F0E442",
)  # fmt: skip
GREY = "#8A8A8A"
MARKERS = "o^sDv"
SEQUENTIAL = "cividis"
DIVERGING = "RdBu_r"


class FittedFigure(Figure):
    """A figure outside pyplot that takes the size which its plot asks for."""


def colour(index: int) -> str:
    """The colour of the class, cluster or method at this position."""
    return PALETTE[index % len(PALETTE)]


def axes(ax: Axes | None, width: float = 6.0, height: float = 3.8) -> Axes:
    """The given axes, or those of a new figure of this size in inches."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=(width, height), layout="constrained").add_subplot()
    elif isinstance(ax.figure, FittedFigure):
        ax.figure.set_size_inches(width, height)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def label(text: object, width: int = 45, lines: int = 1) -> str:
    """Users' text as a label: wrapped or shortened to fit, and never read as mathematics."""
    wrapped = textwrap.wrap(str(text), width) if lines > 1 else [str(text)]
    last = " ".join(wrapped[lines - 1 :])
    if len(last) > width:  # names often differ only at the end
        last = last[: width - 1 - width // 3] + "…" + last[len(last) - width // 3 :]
    shown = "\n".join([*wrapped[: lines - 1], last]).strip().replace("$", r"\$")
    return "\N{ZERO WIDTH SPACE}" * shown.startswith("_") + shown  # a legend drops a label that starts with "_"


def legend_above(ax: Axes, columns: int = 3, letters: int = 90, **options: Any) -> None:
    """A legend in rows over the axes, where it hides nothing. Long labels get fewer columns."""
    handles = options.get("handles") or ax.get_legend_handles_labels()[0]
    longest = max((len(str(handle.get_label())) for handle in handles), default=0)
    columns = min(columns, max(letters // (longest + 5), 1))
    place: Record = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderaxespad": 0.2, "columnspacing": 1}
    ax.legend(ncols=columns, frameon=False, **place | options)


def write_cells(ax: Axes, text: pd.DataFrame, dark: Any) -> None:
    """Write in the cells of a heat map, in white on the dark ones."""
    for (i, j), words in np.ndenumerate(text.to_numpy()):
        ax.text(
            j, i, words, ha="center", va="center", size=8, color="white" if dark[i, j] else "black", in_layout=False
        )
