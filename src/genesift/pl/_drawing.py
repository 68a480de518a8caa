"""A plot outside pyplot, as SVG with its text kept as text, or as pixels.

Layout engines draw a figure twice, and measuring text exactly is most of a drawing's time. Here the margins are
estimated, the figure is drawn once, and the picture is cropped to what was drawn.
"""

import io
import math
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.path import Path
from matplotlib.transforms import Bbox, IdentityTransform

from .._base.errors import InputError
from .._base.types import Array, Record
from ._style import FONT_SIZE, FittedFigure

Plot = Callable[..., Axes]

_POINTS_AN_INCH = 72
_IMAGE_DPI = 160
#: Blank points around the figure, for legends: what lies off the canvas is not drawn.
_BORDER = 100
#: Of a line's markers that fall in one square of this side, in points, only the first is drawn.
_MARKER_GRID = 1.2
_STYLE: Record = {
    "font.family": "DejaVu Sans",
    "font.size": FONT_SIZE,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.image_inline": True,
    "axes.titley": 1.0,
}
#: These are narrower than DejaVu Sans, for which room is left, and are the fonts that journals ask for.
_FONTS = "Arial, Helvetica, sans-serif"


@dataclass(frozen=True)
class Svg:
    #: An ``svg`` element, fit both for a web page and for a file of its own.
    markup: str
    #: In points.
    width: float


@cache
def _advance(letter: str) -> float:
    """A letter's width, as a share of the font's size."""
    font = get_font(findfont(FontProperties(family=["DejaVu Sans"], style="normal", weight="normal")))
    if unicodedata.east_asian_width(letter) in "WF" or not font.get_char_index(ord(letter)):
        return 1.0
    font.set_size(100, _POINTS_AN_INCH)
    return font.load_char(ord(letter)).linearHoriAdvance / 2**16 / 100


def _width(text: str, size: float) -> float:
    return size * sum(map(_advance, text))


class _Renderer(RendererSVG):
    """Notes where text lands, and leaves out what could not be seen."""

    def __init__(self, width: float, height: float, file: io.StringIO) -> None:
        super().__init__(width, height, file, image_dpi=_IMAGE_DPI)
        self.corners: list[tuple[float, float]] = []

    def open_group(self, s: str, gid: str | None = None) -> None:
        """Groups would bring ids that repeat in every figure of a page."""

    def close_group(self, s: str) -> None:
        pass

    def get_text_width_height_descent(self, s: str, prop: FontProperties, ismath: Any) -> tuple[float, float, float]:
        size = prop.get_size_in_points()
        return _width(s, size) * (1.15 if prop.get_weight() == "bold" else 1), 0.97 * size, 0.21 * size

    def draw_text(
        self, gc: Any, x: float, y: float, s: str, prop: Any, angle: float, ismath: Any = False, mtext: Any = None
    ) -> None:
        width, height, descent = self.get_text_width_height_descent(s, prop, ismath)
        cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
        for along in 0, width:
            for up in -descent, height - descent:
                self.corners.append((x + along * cos - up * sin, y - along * sin - up * cos))
        super().draw_text(gc, x, y, s, prop, angle, ismath, mtext)

    def draw_markers(
        self, gc: Any, marker_path: Path, marker_trans: Any, path: Path, trans: Any, rgbFace: Any = None
    ) -> None:
        if len(path) > 500:
            places = trans.transform(path.vertices)
            squares = np.round(places / _MARKER_GRID) @ [1, 1e6]
            path, trans = Path(places[np.unique(squares, return_index=True)[1]].round(1)), IdentityTransform()
        super().draw_markers(gc, marker_path, marker_trans, path, trans, rgbFace)


def _margins(ax: Axes) -> tuple[float, float]:
    """The points that the names or numbers take to the left and to the right of the axes."""
    first = ax.yaxis.get_major_ticks(1)[0]
    on_right = first.label2.get_visible()
    shown = first.label2 if on_right else first.label1
    if not ax.axison or shown.get_horizontalalignment() != ("left" if on_right else "right"):
        return 0, 8
    names = "\n".join(ax.yaxis.get_major_formatter().format_ticks(list(ax.get_yticks()))).split("\n")
    room = max(_width(name, float(shown.get_fontsize())) for name in names) + 7 + 14 * bool(ax.get_ylabel())
    return (0, room) if on_right else (room, 8)


@contextmanager
def _drawn(plot: Plot, name: str = "") -> Iterator[FittedFigure]:
    style: Any = _STYLE | {"svg.hashsalt": name}
    with matplotlib.rc_context(style):
        figure = FittedFigure(dpi=_POINTS_AN_INCH, frameon=False)
        figure.set_layout_engine("none")
        ax = plot(ax=figure.add_subplot())
        left, right = (min(points, 0.6 * figure.bbox.width) for points in _margins(ax))
        width, height = np.add(figure.bbox.size, 2 * _BORDER)
        figure.set_size_inches(width / _POINTS_AN_INCH, height / _POINTS_AN_INCH)
        figure.subplots_adjust(
            (_BORDER + left) / width,
            (_BORDER + 32) / height,
            1 - (_BORDER + right) / width,
            1 - (_BORDER + 14) / height,
        )
        yield figure


def can_draw(plot: Plot) -> bool:
    """Whether the AnnData has all that a plot needs."""
    try:
        plot(ax=FittedFigure().add_subplot())
    except InputError:
        return False
    return True


def as_svg(plot: Plot, name: str) -> Svg:
    """Draw a plot, given all its arguments but ``ax``. Pictures with different names share no id."""
    file = io.StringIO()
    with _drawn(plot, name) as figure:
        width, height = figure.bbox.size
        renderer = _Renderer(width, height, file)
        figure.draw(renderer)
        renderer.finalize()
    frames = Bbox.union([ax.bbox for ax in figure.axes])
    corners = np.array([*renderer.corners, (frames.x0, height - frames.y0), (frames.x1, height - frames.y1)])
    (left, top), (across, down) = corners.min(axis=0) - 4, np.ptp(corners, axis=0) + 8
    drawn = file.getvalue().split("</defs>", 1)[1]  # what comes before holds the date, and a style for the whole page
    drawn = re.sub(r"(<text [^>]*?)'DejaVu Sans'", rf"\1{_FONTS}", drawn)
    return Svg(
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" stroke-linejoin="round" '
        f'width="{across:.1f}pt" height="{down:.1f}pt" viewBox="{left:.1f} {top:.1f} {across:.1f} {down:.1f}">{drawn}',
        round(across, 1),
    )


def as_pixels(plot: Plot) -> Array:
    """Rows x columns x red, green and blue, from 0 to 255."""
    from matplotlib.image import imread

    file = io.BytesIO()
    with _drawn(plot) as figure, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.set_frameon(True)
        figure.savefig(file, format="png", dpi=220, bbox_inches="tight", facecolor="white")
    file.seek(0)
    return (imread(file)[..., :3] * 255).round()
