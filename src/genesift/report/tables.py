"""A table as the page holds it: its first rows as text, and all of it packed for ``templates/tables.js``."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, ClassVar
from urllib.parse import quote

import numpy as np
import pandas as pd

from .._base.types import Record
from .blocks import GENE_PARTS, SAMPLE_PARTS, Headings, Lookup, Table
from .packing import is_number, packed_frame
from .words import number

#: The rows of an open table that stand in the page as text, for readers without scripts; and those in sight at first.
_WRITTEN_ROWS, _FIRST_ROWS = 100, 10
#: The most rows of a table of genes, and of any other. A table of more cells keeps only the columns that are shown.
_MOST_GENE_ROWS, _MOST_ROWS, _MOST_CELLS = 250_000, 20_000, 800_000
_LISTED_GENES = 4
_GO_ID = re.compile(r"GO:\d{7}")
_STYLES = {"gene": "gene", "sample": "sample", "genes": "genes", "term": "term", "folded_under": "term"}
#: Columns that name a class or a cluster, which then has its colour.
_COLOURED = {"label", "predicted", "runner_up", "speaks_for", "highest_in", "class", "positive", "cluster"}


@dataclass(frozen=True)
class Column:
    name: str
    heading: str
    #: "count", "number", "percent" or "fold"; "gene", "genes", "sample" or "term"; "class", "flag", "text" or "long".
    style: str
    #: Whether the frame has the ends of its interval, named by ``_low`` and ``_high``.
    interval: bool
    #: "", "minor" if a narrow screen hides it, or "extra" if every screen does.
    tier: str = ""


@dataclass(frozen=True)
class Cell:
    #: Each piece of text, with the address that it links to or "".
    pieces: list[tuple[str, str]]
    aside: str = ""
    #: Of a list of genes, the number that are left out.
    n_more: int = 0
    colour: str = ""


@dataclass(frozen=True)
class PageTable:
    kind: ClassVar = "table"
    table: Table
    columns: list[Column]
    rows: list[list[tuple[Column, Cell]]]
    n_held: int
    n_in_sight: int
    #: What the page lacks of the whole table, if anything.
    limit: str
    #: The samples that it names.
    samples: list[str]
    for_script: Record

    @property
    def roomy(self) -> bool:
        """Whether it needs the whole width, and cannot stand beside a figure."""
        shown = [column for column in self.columns if column.tier != "extra"]
        longest = max(
            (len(text) for row in self.rows[: self.n_in_sight] for _, cell in row for text, _ in cell.pieces), default=0
        )
        return len(shown) > 6 or (longest > 30 and len(shown) > 3)


def link(of: str, name: object) -> str:
    """The address of the view of a gene or sample."""
    return f"#{of}={quote(str(name), safe='', errors='replace')}"


def term_link(name: str) -> str:
    """The address of a GO term's page, or "" for any other name."""
    return f"https://amigo.geneontology.org/amigo/term/{name}" if _GO_ID.fullmatch(name) else ""


def _style(values: pd.Series, heading: str, table: Table, interval: bool) -> str:
    if is_number(values):
        numbers = values.to_numpy(float, na_value=np.nan)
        whole = not interval and (numbers == numbers.round())[np.isfinite(numbers)].all()
        return "percent" if heading.endswith(", %") else "count" if whole else "number"
    if values.name in _STYLES:
        return _STYLES[str(values.name)]
    texts = [str(text) for text in values.dropna().unique()[:_WRITTEN_ROWS]]
    if values.dtype.kind == "b":
        return "flag"
    if values.name in _COLOURED and not table.colours.keys().isdisjoint(texts):
        return "class"
    return "long" if max(map(len, texts), default=0) > 20 else "text"


def _columns(frame: pd.DataFrame, headings: Headings, table: Table) -> list[Column]:
    """Those that the frame has, and are not empty. ``2^name`` is the column ``name`` taken as a log fold change."""
    columns = []
    for key, heading in headings.items():
        name = key.removeprefix("2^")
        if name in frame and (values := frame[name].dropna()).size and (is_number(values) or (values != "").any()):
            interval = {f"{name}_low", f"{name}_high"} <= set(frame)
            style = _style(values, heading, table, interval) if key == name else "fold"
            tier = "extra" if name in table.extra else "minor" if table.brief and name not in table.brief else ""
            columns.append(Column(name, heading, style, interval, tier))
    return columns


def _figure(value: float, style: str) -> str:
    return f"{100 * value:.1f}" if style == "percent" else f"{value:,.0f}" if style == "count" else number(value)


def _cell(row: dict[Any, Any], column: Column, colours: Mapping[str, str]) -> Cell:
    value, style = row[column.name], column.style
    if pd.isna(value) or value == "":
        return Cell([])
    if style in ("count", "number", "percent"):
        ends = [row[f"{column.name}_{end}"] for end in ("low", "high")] if column.interval else [np.nan]
        aside = "" if np.isnan(ends).any() else f"({' to '.join(_figure(end, style) for end in ends)})"
        return Cell([(_figure(value, style), "")], aside)
    text = str(value)
    if style == "gene":
        return Cell([(row.get("symbol") or text, link("gene", text))], text if row.get("symbol") else "")
    if style == "genes":
        genes = text.split(", ")
        listed = [(gene, link("gene", gene)) for gene in genes[:_LISTED_GENES]]
        return Cell(listed, n_more=len(genes) - len(listed))
    if style == "class":
        return Cell([(text, "")], colour=colours.get(text, ""))
    if style == "flag":
        return Cell([("yes" if value else "no", "")])
    return Cell([(text, link("sample", text) if style == "sample" else term_link(text) if style == "term" else "")])


def _held(table: Table) -> tuple[pd.DataFrame, str]:
    """As much of a table as a page can hold, with its row names as a column; and the words for what is left out."""
    frame, lookup, limits = table.frame, table.lookup, []
    if frame.index.name not in (None, *frame.columns):
        frame = frame.reset_index()
    most = _MOST_GENE_ROWS if "gene" in frame and not table.personal else _MOST_ROWS
    if len(frame) > most:
        limits.append(f"the first {most:,} of {len(frame):,} rows")
        frame = frame.head(most)
    if frame.size > _MOST_CELLS:
        viewed = [*lookup.facts, *lookup.rows, lookup.among] if lookup else []
        used = {"symbol", *table.headings, *table.extra, *viewed}
        kept = [name for name in frame if name.removesuffix("_low").removesuffix("_high") in used]
        limits += [f"{len(kept)} of {frame.shape[1]} columns"] * (len(kept) < frame.shape[1])
        frame = frame[kept]
    return frame, f"The page holds {' and '.join(limits)}; the stored result has all." if limits else ""


def _records(columns: Iterable[Column]) -> list[Record]:
    return [asdict(column) for column in columns]


def _lookup(lookup: Lookup, frame: pd.DataFrame, table: Table) -> Record:
    shown = {name: _records(_columns(frame, getattr(lookup, name), table)) for name in ("facts", "rows")}
    parts = GENE_PARTS if lookup.of == "gene" else SAMPLE_PARTS
    return vars(lookup) | shown | {"order": parts.index(lookup.part)}


def page_table(table: Table) -> PageTable:
    """Lay a table out."""
    frame, limit = _held(table)
    columns = _columns(frame, {**table.headings, **table.extra}, table)
    n_in_sight = len(frame) if len(frame) <= _FIRST_ROWS + 2 else _FIRST_ROWS
    written = frame.head(n_in_sight if table.folded else _WRITTEN_ROWS).to_dict("records")
    for_script = {
        "name": table.name,
        "columns": _records(columns),
        "colours": list(table.colours.items()),
        "listedGenes": _LISTED_GENES,
        "cut": len(frame) < len(table.frame),
        "lookup": table.lookup and _lookup(table.lookup, frame, table),
        "frame": packed_frame(frame),
    }
    rows = [[(column, _cell(row, column, table.colours)) for column in columns] for row in written]
    samples = frame["sample"].astype(str).unique().tolist() if "sample" in frame else []
    return PageTable(table, columns, rows, len(frame), n_in_sight, limit, samples, for_script)
