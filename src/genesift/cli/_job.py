"""What the commands that run a workflow share: read, call it, write."""

import logging
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import joblib
from anndata import AnnData

from .. import datasets, get, io
from .._base import parallel
from .._base.errors import InputError
from .._base.log import logger
from .._base.threads import n_threads
from .._base.types import Record
from ..io.sources import refuse_overwrite
from ..report.notes import NOTES
from ..study.columns import columns_of
from ..workflows.workflow import add_scaled_layer
from ._console import PROGRAM, one_line, warnings_shown
from ._data import chosen_ontology, forget_results, load, load_combined, load_test
from ._design import design_of
from ._drawer import Drawer, second_process
from ._export import FILES, figures, write_results
from ._folder import Folder
from ._gene_table import gene_table
from ._options import READ_OPTIONS


class Job:
    """A command's options: those for reading and writing are used here, and the others go to the workflow."""

    def __init__(self, command: str, workflow: Callable[..., object], **options: Any) -> None:
        self.command, self.workflow = command, workflow
        self.out: Path | None = options.pop("out")
        self.inputs: list[Path | None] = [value for value in options.values() if isinstance(value, Path)]
        self.files: list[Path] = [options.pop("file")] if "file" in options else list(options.pop("files", ()))
        self.inputs += self.files
        self.write: list[str] = options.pop("write")
        self.sample_values: bool = options.pop("sample_values")
        self.scheduler: str | None = options.pop("scheduler")
        self.reading: Record = {name: options.pop(name) for name in READ_OPTIONS if name in options}
        self.options = options

    def _read(self) -> AnnData:
        if len(self.files) > 1:
            return load_combined(self.files, self.options["groupby"], self.options.get("layer"), self.reading)
        if not self.files:
            adata = datasets.leukemia()
            logger.info("Read the bundled leukaemia data: %s samples x %s genes", *(f"{n:,}" for n in adata.shape))
            return adata
        # For clusters, --groupby may name a column of the genes.
        return load(self.files[0], None if self.command == "clusters" else self.options["groupby"], **self.reading)

    def _arguments(self) -> Record:
        """The options, with the files among them read."""
        options = dict(self.options)
        if "ontology" in options:
            options["ontology"] = chosen_ontology(
                options["ontology"], options.pop("annotations"), options.pop("species")
            )
        if "test" in options:
            described = options.pop("test_samples"), options.pop("test_name")
            options["test"] = load_test(options["test"], options["groupby"], *described, self.reading)
        if selectors := options.pop("selector", None):
            options["selector"] = selectors[0] if len(selectors) == 1 else selectors
        design = design_of(options) if "independent" in options else {"preprocess": "auto"}
        options |= design | ({} if options.pop("auto_scale", True) else {"preprocess": None})
        return options

    def _shareable(self, text: str) -> str:
        """A report is sent to others, who need not learn where the files lie."""
        for path in filter(None, self.inputs):
            text = text.replace(str(path), path.name)
        return text

    def compute(self) -> AnnData:
        """Read the data, and run the workflow on it."""
        if self.options["n_jobs"] == 0:
            raise InputError("--jobs is 0. Give a positive number, or -1 for all cores.")
        adata = self._read()
        named = [value for value in self.options.values() if isinstance(value, str)]
        forget_results(adata, named + columns_of(self.options["groupby"]))
        with joblib.parallel_config(n_jobs=self.options["n_jobs"]), parallel.cluster(self.scheduler):
            self.workflow(adata, **self._arguments())
        notes = adata.uns[NOTES]
        notes["skipped"] = {title: self._shareable(one_line(why)) for title, why in notes["skipped"].items()}
        skips = tuple(f"Skipped {title}." for title in notes["skipped"])
        notes["warnings"] = self._shareable("\n".join(text for text in warnings_shown() if not text.startswith(skips)))
        notes["source"] = ", ".join(file.name for file in self.files) or "the bundled leukaemia data"
        return adata

    def to_table(self) -> AnnData:
        """Compute, and write the table of genes alone if ``--out`` is given."""
        refuse_overwrite([self.out] if self.out else [], self.inputs)
        adata = self.compute()
        if self.out is not None:
            io.write_table(gene_table(adata), self.out)
            logger.info("Wrote %s", self.out)
        return adata

    def to_folder(self) -> AnnData:
        """Compute, and fill the folder of results."""
        assert self.out is not None
        expected = ["genes.tsv", *(FILES[kind] for kind in self.write if kind in FILES)]
        folder = Folder(self.out, self.command, self.inputs, expected)
        is_program = click.get_current_context().obj == PROGRAM
        spare_core = is_program and self.options["n_jobs"] != 1 and n_threads() > 1
        with second_process(spare_core and "report" in self.write) as drawer:
            return self._fill(folder, self.compute(), drawer)

    def _fill(self, folder: Folder, adata: AnnData, drawer: Drawer) -> AnnData:
        scales = {get.summary(adata, key).get("scale") for key in get.results(adata)} & {"counts", "intensities"}
        if scales and "h5ad" in self.write:
            add_scaled_layer(adata, self.options.get("layer"), str(scales.pop()))
        logger.info("Writing the results ...")
        level = logger.level
        with folder.filling({"skipped": adata.uns[NOTES]["skipped"], "results": figures(adata)}) as draft:
            logger.setLevel(logging.WARNING)  # no file is written until all are
            write_results(adata, draft, self.write, self.sample_values, drawer)
            logger.setLevel(level)
            names = sorted(file.name + "/" * file.is_dir() for file in draft.iterdir())
        logger.info("Wrote %s in %s", ", ".join(names), self.out)
        return adata

    def execute(self) -> None:
        """Fill the folder, and print the answer."""
        from ..report.answer import in_plain_words

        adata = self.to_folder()
        for paragraph in in_plain_words(adata) if logger.isEnabledFor(logging.INFO) else ():
            click.echo("\n" + textwrap.fill(paragraph, 100, break_on_hyphens=False))
