"""What the commands that fill a folder share: read, scale, run the analyses, write."""

import inspect
import logging
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import click
import joblib
import pandas as pd
from anndata import AnnData

from .. import tl
from .._base import parallel
from .._base.errors import InputError, check_choice
from .._base.log import logger
from ..report.notes import NOTES
from ._console import one_line, warnings_shown
from ._data import SCALED, add_scaled_layer, forget_results, load
from ._export import FILES, figures, write_results
from ._folder import Folder


@dataclass
class Job:
    """A command's options. A subclass adds its own, and says what to compute."""

    command: str
    _: KW_ONLY
    out: Path | None
    write: list[str]
    only: list[str]
    keywords: dict[str, dict[str, Any]]
    seed: int
    jobs: int | None
    scheduler: str | None
    file: Path | None = None
    groupby: str | None = None
    samples: Path | None = None
    genes: Path | None = None
    genes_in: str | None = None
    name: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    backed: bool = False
    layer: str | None = None
    auto_scale: bool = True
    ontology: Path | None = None
    annotations: Path | None = None
    root: str | None = None
    gene_ids: str | None = None

    adata: AnnData = field(init=False)
    #: The step that scales raw values, for the tools that refit it in each fold; None if they need none.
    step: Any = field(init=False, default=None)
    #: For each analysis that could not be done, the reason.
    skipped: dict[str, str] = field(init=False, default_factory=dict)
    #: What was done to the data beside the analyses, for the report.
    remarks: list[str] = field(init=False, default_factory=list)

    def analyse(self) -> None:
        raise NotImplementedError

    def gene_table(self) -> pd.DataFrame:
        """What genes.tsv holds."""
        raise NotImplementedError

    @property
    def inputs(self) -> list[Path | None]:
        return [value for name, value in vars(self).items() if isinstance(value, Path) and name != "out"]

    @property
    def columns_in_use(self) -> list[str | None]:
        return [self.groupby]

    @property
    def read_options(self) -> dict[str, Any]:
        names = ("samples", "genes", "genes_in", "name", "decimal", "encoding", "backed")
        return {name: getattr(self, name) for name in names}

    @property
    def scaled(self) -> str | None:
        """The layer with the values on a log scale."""
        return self.layer if self.step is None else SCALED

    @cached_property
    def gene_sets(self) -> Any:
        from ..io.ontology import read_ontology

        return read_ontology(self.ontology, self.annotations) if self.ontology or self.annotations else None

    def read(self) -> AnnData:
        assert self.file is not None
        return load(self.file, self.groupby, **self.read_options)

    def remark(self, sentence: str, advice: str = "") -> None:
        self.remarks.append(sentence)
        logger.info("%s %s", sentence, advice)

    def _without_folders(self, text: str) -> str:
        """A report is sent to others, who need not learn where the files lie."""
        for path in filter(None, self.inputs):
            text = text.replace(str(path), path.name)
        return text

    def wants(self, analysis: str) -> bool:
        return not self.only or analysis in self.only

    @contextmanager
    def optional(self, analysis: str | None, title: str) -> Iterator[None]:
        """Go on without an analysis that this data does not allow, unless ``--only`` names it or it is None."""
        try:
            yield
        except _WrongOption:
            raise
        except InputError as error:
            if analysis is None or analysis in self.only:
                raise
            self.skipped[title] = self._without_folders(one_line(error))
            logger.warning("Skipped %s. %s", title, error)

    def tool(self, name: str, doing: str, **options: Any) -> None:
        """Call a function of ``tl``, with the seed and jobs if it takes them, and what ``--set`` gives it."""
        function, given = getattr(tl, name), self.keywords.get(name, {})
        accepted = inspect.signature(function).parameters
        common = {"random_state": self.seed, "n_jobs": self.jobs}
        logger.info("%s ...", doing)
        try:
            function(self.adata, **{key: x for key, x in common.items() if key in accepted} | options | given)
        except (TypeError, ValueError) as error:
            if any(keyword in str(error) for keyword in given):
                raise _WrongOption(f"--set for {name}: {error}") from None
            raise

    def _check_options(self) -> None:
        """Refuse now what would otherwise stop an analysis much later."""
        from ..ontology import as_ontology

        if self.gene_ids not in (None, "var_names"):
            check_choice("gene column for --gene-ids:", self.gene_ids, self.adata.var.columns)
        if self.gene_sets is not None or self.root is not None:
            as_ontology(self.gene_sets).under(self.root)

    def _compute(self, example: Callable[[], AnnData] | None) -> None:
        for name in self.keywords:
            check_choice("tool in --set:", name, dir(tl))
        if self.jobs == 0:
            raise InputError("--jobs is 0. Give a positive number, or -1 for all cores.")
        self.adata = adata = (example or self.read)()
        source = self.file.name if self.file else "the bundled leukaemia data"
        if example:
            logger.info("Read %s: %s samples x %s genes", source, f"{adata.n_obs:,}", f"{adata.n_vars:,}")
        forget_results(adata, self.columns_in_use)
        self._check_options()
        if self.auto_scale:
            self.step, scaling = add_scaled_layer(adata, self.layer)
            self.remark(scaling, "--no-auto-scale turns this off." * (self.step is not None))
        with joblib.parallel_config(n_jobs=self.jobs), parallel.cluster(self.scheduler):
            self.analyse()
        skips = tuple(f"Skipped {title}." for title in self.skipped)
        warned = self._without_folders("\n".join(text for text in warnings_shown() if not text.startswith(skips)))
        remarks = " ".join(self.remarks)
        adata.uns[NOTES] = {"source": source, "remarks": remarks, "skipped": self.skipped, "warnings": warned}

    def execute(self, example: Callable[[], AnnData] | None = None) -> None:
        """Do all of the command, on the file or on example data."""
        assert self.out is not None
        expected = ["genes.tsv", *(FILES[kind] for kind in self.write if kind in FILES)]
        folder = Folder(self.out, self.command, self.inputs, expected)
        self._compute(example)
        logger.info("Writing the results ...")
        level = logger.level
        with folder.filling({"skipped": self.skipped, "results": figures(self.adata)}) as draft:
            logger.setLevel(logging.WARNING)  # no file is written until all are
            write_results(self.adata, self.gene_table(), draft, self.write)
            logger.setLevel(level)
            names = sorted(file.name + "/" * file.is_dir() for file in draft.iterdir())
        logger.info("Wrote %s in %s", ", ".join(names), self.out)
        if logger.isEnabledFor(logging.INFO):
            self.conclude()

    def conclude(self) -> None:
        """Print the answer."""
        from ..report.answer import in_plain_words

        for paragraph in in_plain_words(self.adata):
            click.echo("\n" + textwrap.fill(paragraph, 100, break_on_hyphens=False))


class _WrongOption(InputError):
    """The user's mistake, which no other data would cure."""
