"""Put the answers, sections and methods together, and write the page."""

import base64
import hashlib
import json
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import jinja2
import numpy as np
import pandas as pd
from anndata import AnnData

from .. import __version__
from .._base.errors import InputError
from .._base.files import atomic_path
from .._base.log import progress
from .._base.types import FilePath, Record
from ..pl._values import symbols
from . import methods
from .answer import answers
from .blocks import Section, Table, Text
from .gene_values import gene_plots
from .layout import Layout
from .notes import NOTES
from .packing import packed_json
from .results import Question, questions
from .sections import accuracy, clusters, study
from .tables import link, term_link
from .words import count, joined

_SCRIPTS = ("data", "elements", "cells", "downloads", "tables", "gene_plot", "views", "search")
_PLACES = ("lead", "body", "detail")
#: A question with no more sections than this has none folded.
_FEW_SECTIONS = 4


def _sections(question: Question) -> list[Section]:
    """One question's sections, the weightiest first."""
    own = [*accuracy.overview(question), *clusters.overview(question), *(r.section() for r in question.results)]
    own.sort(key=lambda section: _PLACES.index(section.place))
    return own if len(own) > _FEW_SECTIONS else [replace(section, place="body") for section in own]


def _gene_index(adata: AnnData, asked: list[Question]) -> Record:
    """What the search goes through, in the order of ``var``. Of equal matches, the lower ``rank`` comes first."""
    names, rank = adata.var_names, np.arange(adata.n_vars)
    for ranking in [result for question in asked for result in question.all("rank_genes")][:1]:
        best = ranking.table().index.drop_duplicates().get_indexer(names)
        rank = np.where(best < 0, adata.n_vars, best)
    about = adata.var.get("description", pd.Series("", names)).astype(object)
    return {
        "names": names.astype(str).tolist(),
        "symbols": symbols(adata, names).tolist(),
        "descriptions": about.where(about.notna(), "").astype(str).str[:200].tolist(),
        "ranks": rank.tolist(),
    }


def _script(data: Record) -> str:
    """The data and the code as one script. No text in it can end the element."""
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    code = (files(__package__).joinpath("templates", f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    return "\n".join(['"use strict";', f"const PAGE = {text};", *code])


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    return environment.get_template("page.html", globals={"link": link, "term_link": term_link})


def render(adata: AnnData, title: str | None, sample_values: bool) -> str:
    """The page as text."""
    answered, notes = answers(questions(adata, sample_values)), adata.uns.get(NOTES, {})
    if not answered:
        raise InputError("This AnnData holds no result to report. Run a gs.tl function first, such as rank_genes.")
    asked = [question for question, _ in answered]
    plots = gene_plots(asked, sample_values)
    sections = [study.data(adata, asked, notes, plots)]
    for question, answer in answered:
        own = _sections(question)
        sections += [replace(part, title=f"{answer.title}: {part.title}") for part in own] if asked[1:] else own
    results = [result for question in asked for result in question.results]
    headings = {"result": "Result", "parameter": "Parameter", "value": "Value"}
    parameters = Table(methods.parameters(results), "parameters", "All parameters", headings, folded=True)
    sections.append(Section("Methods", [Text(methods.paragraph(results, notes.get("remarks", ""))), parameters]))

    layout = Layout(sample_values)
    laid_out = [(section, layout.items(section.blocks)) for section in progress(sections, "Drawing")]
    samples = list(dict.fromkeys(name for table in layout.tables for name in table.samples))
    data: Record = {"tables": [table.for_script for table in layout.tables], "plots": plots}
    script = _script(data | {"genes": packed_json(_gene_index(adata, asked)), "samples": packed_json(samples)})
    return _template().render(
        title=title or joined(dict.fromkeys(answer.title for _, answer in answered), 3, "; "),
        source=notes.get("source") if sample_values else None,
        shape=f"{count(adata.n_obs, 'sample')} × {count(adata.n_vars, 'gene')}",  # noqa: RUF001
        sample_values=sample_values,
        has_samples=bool(samples),
        answers=[answer for _, answer in answered],
        sections=[(section, items) for section, items in laid_out if items],
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        version=__version__,
    )


def write_page(adata: AnnData, path: FilePath, title: str | None, sample_values: bool) -> None:
    """Check the arguments, and write the page whole or not at all."""
    if not isinstance(adata, AnnData):
        raise InputError(f"adata is a {type(adata).__name__}. Give the AnnData that holds the results.")
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is a web page, and {path} does not end in .html. Choose such a name.")
    if not isinstance(sample_values, bool | np.bool_):
        raise InputError(f"sample_values is {sample_values!r}. Give True or False.")
    page = render(adata, title, bool(sample_values))
    try:
        with atomic_path(path) as draft:
            draft.write_text(page, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write the report to {path}: {error.strerror}. Choose another path.") from error
