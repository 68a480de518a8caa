"""The look that all plots share."""

import textwrap

from matplotlib.axes import Axes

#: Okabe and Ito's palette, then colours of Paul Tol's muted one: all distinct under colour blindness.
PALETTE = (
    "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9",
    "#332288", "#999933", "#882255", "#44AA99", "#000000", "#F0E442",
)  # fmt: skip
GREY = "#8A8A8A"
SEQUENTIAL = "cividis"
DIVERGING = "RdBu_r"


def colour(index: int) -> str:
    """The colour of the class, cluster or method at this position."""
    return PALETTE[index % len(PALETTE)]


def axes(ax: Axes | None, width: float = 6.0, height: float = 3.8) -> Axes:
    """The given axes, or those of a new figure of this size in inches."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=(width, height), layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def label(text: object, width: int = 45, lines: int = 1) -> str:
    """Users' text as a label: wrapped or shortened to fit, and never read as mathematics."""
    wrapped = textwrap.wrap(str(text), width) if lines > 1 else [str(text)]
    last = " ".join(wrapped[lines - 1 :])
    last = last if len(last) <= width else last[: width - 1] + "…"
    return "\n".join([*wrapped[: lines - 1], last]).strip().replace("$", r"\$")
