"""What a page is made of. Every string here is plain text: the template escapes it."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from .words import number

#: The most rows of a table. Beyond that a page grows slow, and nobody reads on.
MOST_ROWS = 2500
_GO_ID = re.compile(r"GO:\d{7}")


@dataclass(frozen=True)
class Answer:
    title: str
    headline: str
    #: None where nothing was tested.
    signal: bool | None
    findings: dict[str, str]


@dataclass(frozen=True)
class Text:
    kind: ClassVar = "text"
    text: str
    #: Set apart, as a caution.
    note: bool = False


@dataclass(frozen=True)
class Picture:
    kind: ClassVar = "picture"
    #: A function of ``pl`` with all its arguments but ``ax``.
    plot: Callable[..., Any]
    caption: str
    #: Computed on the samples that chose the genes.
    flattering: bool = False
    #: Not on the page, which shows the same in another way. R's ``plot`` offers it.
    spare: bool = False


@dataclass(frozen=True)
class Cell:
    text: str
    #: What a number is sorted by.
    value: str = ""
    link: str = ""


@dataclass(frozen=True)
class Table:
    kind: ClassVar = "table"
    caption: str
    #: Each column's heading, and its style: "number", "short", "long", or "list" for gene lists, which open on a click.
    columns: list[tuple[str, str]]
    rows: list[tuple[Cell, ...]]
    n_rows: int
    folded: bool


@dataclass(frozen=True)
class Card:
    """A short section within a section."""

    kind: ClassVar = "card"
    title: str
    term: Cell
    figures: dict[str, str]
    genes: list[str]
    facts: dict[str, str]
    anchor: str


Block = Text | Picture | Table | Card


@dataclass
class Section:
    title: str
    blocks: list[Block] = field(default_factory=list)


def term(name: object) -> Cell:
    """Text, linked to its page if it is the id of a GO term."""
    text = str(name)
    return Cell(text, link=f"https://amigo.geneontology.org/amigo/term/{text}" if _GO_ID.fullmatch(text) else "")


def _column(values: pd.Series, heading: str) -> tuple[str, list[Cell]]:
    if values.dtype.kind in "iuf" and not isinstance(values.dtype, pd.CategoricalDtype):
        numbers = values.to_numpy(dtype=float, na_value=np.nan)
        whole = bool((numbers == numbers.round())[np.isfinite(numbers)].all())
        show = (lambda x: f"{100 * x:.1f}") if heading.endswith(", %") else "{:,.0f}".format if whole else number
        return "number", [Cell("") if np.isnan(x) else Cell(show(x), f"{x:.8g}") for x in numbers.tolist()]
    words = values.map({True: "yes", False: "no"}) if values.dtype.kind == "b" else values
    cells = [Cell("") if pd.isna(value) else term(value) for value in words.tolist()]
    longest = max((len(cell.text) for cell in cells), default=0)
    return "short" if longest <= 28 else "list" if values.name == "genes" else "long", cells


def table(
    frame: pd.DataFrame, caption: str, headings: Mapping[str, str], *, folded: bool = False, n_rows: int = 0
) -> Table:
    """The columns named in ``headings`` that the frame, or its index, has. A heading in ", %" shows percentages."""
    shown = frame.head(MOST_ROWS)
    shown = shown if shown.index.name in (None, *shown.columns) else shown.reset_index()
    present = {name: heading for name, heading in headings.items() if name in shown}
    columns = [(heading, *_column(shown[name], heading)) for name, heading in present.items()]
    columns = [column for column in columns if any(cell.text for cell in column[2])]
    rows = list(zip(*(cells for *_, cells in columns), strict=True))
    return Table(caption, [(heading, style) for heading, style, _ in columns], rows, n_rows or len(frame), folded)
