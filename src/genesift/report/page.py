"""Put the answers, sections and methods together, and write the page."""

from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import ClassVar

import jinja2
from anndata import AnnData

from .. import __version__
from .._base.errors import InputError
from .._base.files import atomic_path
from .._base.log import progress
from .._base.types import FilePath, Record
from ..pl._drawing import Svg, as_svg
from . import methods
from .answer import answers
from .answer_classes import estimates
from .blocks import Block, Picture, Section, Text, table
from .notes import NOTES
from .results import Question, Result, questions
from .sections.classes import accuracy
from .sections.clusters import overview
from .words import count, joined


def _data(adata: AnnData, asked: list[Question], notes: Record) -> Section:
    """What went in, what was done to it, and what could not be done."""
    sentences = [f"The data has {count(adata.n_obs, 'sample')} and {count(adata.n_vars, 'gene')}."]
    for question in asked:
        for summary in [result.summary for result in question.results if "class_sizes" in result.summary][:1]:
            sizes = zip(summary["classes"], summary["class_sizes"], strict=True)
            sentences.append(f"The classes in {question.column} are {joined((f'{k} ({n:,})' for k, n in sizes), 30)}.")
            if left := summary.get("n_unlabelled"):
                sentences.append(f"Left out for lack of a label: {count(left, 'sample')}.")
    blocks: list[Block] = [Text(" ".join([*sentences, notes.get("remarks", "")]))]
    blocks += [Text(warning, note=True) for warning in notes.get("warnings", "").splitlines()]
    for name, reason in sorted(notes.get("skipped", {}).items()):
        blocks.append(Text(f"The section on {name} is absent. {reason}", note=True))
    return Section("The data", blocks)


@dataclass(frozen=True)
class Figure:
    kind: ClassVar = "picture"
    picture: Picture
    svg: Svg


def _drawn(picture: Picture, name: str) -> Figure | Text:
    try:
        return Figure(picture, as_svg(picture.plot, name))
    except InputError as error:  # as when its genes have since been dropped
        return Text(f"A figure is absent. {error}", note=True)


def _runs(part: Section) -> list[tuple[str, list[Block | Figure]]]:
    """Neighbouring blocks of one kind, so that pictures can stand side by side."""
    blocks = [
        _drawn(block, f"{part.title} {at}") if isinstance(block, Picture) else block
        for at, block in enumerate(part.blocks)
        if not (isinstance(block, Picture) and block.spare)
    ]
    return [(kind, list(run)) for kind, run in groupby(blocks, lambda block: block.kind)]


def render(adata: AnnData, title: str | None) -> str:
    """The page as text."""
    answered, notes = answers(questions(adata)), adata.uns.get(NOTES, {})
    if not answered:
        raise InputError("This AnnData holds no result to report. Run a gs.tl function first, such as rank_genes.")
    asked = [question for question, _ in answered]
    sections = [_data(adata, asked, notes)]
    for question, answer in answered:
        own = [accuracy(found)] if (found := estimates(question)) else overview(question)
        own += map(Result.section, progress(question.results, "Drawing"))
        sections += [Section(f"{answer.title}: {part.title}", part.blocks) for part in own] if asked[1:] else own
    results = [result for question in asked for result in question.results]
    headings = {"result": "Result", "parameter": "Parameter", "value": "Value"}
    parameters = table(methods.parameters(results), "All parameters", headings, folded=True)
    sections.append(Section("Methods", [Text(methods.paragraph(results, notes.get("remarks", ""))), parameters]))
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    return environment.get_template("page.html").render(
        title=title or joined(dict.fromkeys(answer.title for _, answer in answered), 3, "; "),
        source=notes.get("source"),
        shape=f"{count(adata.n_obs, 'sample')} × {count(adata.n_vars, 'gene')}",  # noqa: RUF001
        answers=[answer for _, answer in answered],
        sections=[(part.title, _runs(part)) for part in sections],
        version=__version__,
    )


def write_page(adata: AnnData, path: FilePath, title: str | None) -> None:
    """Check the arguments, and write the page whole or not at all."""
    if not isinstance(adata, AnnData):
        raise InputError(f"adata is a {type(adata).__name__}. Give the AnnData that holds the results.")
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is a web page, and {path} does not end in .html. Choose such a name.")
    page = render(adata, title)
    try:
        with atomic_path(path) as draft:
            draft.write_text(page, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write the report to {path}: {error.strerror}. Choose another path.") from error
