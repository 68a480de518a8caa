"""What a page is made of. Every string here is plain text: the template escapes it."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import pandas as pd

#: Stored columns, each with its heading. One that ends in ", %" shows percentages.
Headings = Mapping[str, str]

#: The parts of the view of a gene, and of a sample, in their order.
GENE_PARTS = ("Its effect", "Models", "Clusters", "Processes and motifs")
SAMPLE_PARTS = ("Checks", "Calls", "Clusters", "Genes for and against", "Symptoms for and against")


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
    #: A function of ``pl`` with all its arguments but ``ax``.
    plot: Callable[..., Any]
    #: The name of its file, without the ending.
    name: str
    caption: str
    #: Computed on the samples that chose the genes.
    flattering: bool = False
    #: Not on the page, which shows the same in another way. R's ``plot`` offers it.
    spare: bool = False
    #: It shows single samples.
    personal: bool = True


@dataclass(frozen=True)
class Lookup:
    """What the view of one gene or sample shows of a table: the rows that name it."""

    of: Literal["gene", "sample"]
    #: One of ``GENE_PARTS`` or ``SAMPLE_PARTS``.
    part: str
    title: str
    #: Shown once, from the first of those rows; and for each of them.
    facts: Headings = field(default_factory=dict)
    rows: Headings = field(default_factory=dict)
    note: str = ""
    #: A column of lists to look in, in place of the column ``gene`` or ``sample``.
    among: str = ""
    #: What to say when no row names it.
    absent: str = ""


@dataclass(frozen=True, eq=False)
class Table:
    """Some columns of a frame are shown, and all can be downloaded."""

    frame: pd.DataFrame
    #: The name of its file, without the ending.
    name: str
    caption: str
    #: Those that the frame lacks are skipped.
    headings: Headings
    #: The columns that a narrow screen keeps; by default all.
    brief: Collection[str] = ()
    #: Columns that appear only on request.
    extra: Headings = field(default_factory=dict)
    folded: bool = False
    lookup: Lookup | None = None
    #: Of the classes or clusters that its cells name.
    colours: Mapping[str, str] = field(default_factory=dict)

    @property
    def personal(self) -> bool:
        """Whether it names samples."""
        return bool({"sample", "samples"} & {self.frame.index.name, *self.frame.columns})


@dataclass(frozen=True)
class Card:
    """A short section within a section."""

    kind: ClassVar = "card"
    title: str
    term: str
    figures: dict[str, str]
    genes: list[str]
    facts: dict[str, str]
    anchor: str


@dataclass(frozen=True)
class Fold:
    """Detail that opens on a click."""

    title: str
    blocks: list["Block"]


Block = Text | Picture | Table | Card | Fold


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list[Block]
    #: A "lead" comes before the others. A "detail" comes last, and is folded in a long report.
    place: Literal["lead", "body", "detail"] = "body"


def pictures_in(blocks: list[Block]) -> list[Picture]:
    """All the pictures, the folded ones too."""
    nested = (pictures_in(block.blocks) if isinstance(block, Fold) else [block] for block in blocks)
    return [block for inner in nested for block in inner if isinstance(block, Picture)]
