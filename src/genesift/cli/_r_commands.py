"""The commands for people who use R: ``doctor``, ``check-r``, and the worker behind the R package."""

import gc
import sys
from pathlib import Path
from typing import Any

import click

from .._base.errors import GenesiftError, InputError, warn
from ._design import design_of, design_options
from ._options import FILE, message_options, name_list, ontology_options, read_options

CHECKS = ("selectors", "limma", "pamr", "stam")


@click.command()
def doctor() -> None:
    """Say what is installed, and give the command for what is missing."""
    from ..r._doctor import describe, examine

    click.echo(describe(examine()))


@click.command("check-r")
@click.argument("file", type=FILE, required=False)
@click.option("--groupby", metavar="COLUMN", help="The sample column of class labels.")
@name_list("--only", "The checks to run.  [default: all]", CHECKS)
@read_options
@design_options
@ontology_options
@click.option("--positive", metavar="CLASS", help="The disease class of the structured analysis.")
@click.option("--old-stam", type=FILE, metavar="FILE", help="An old stam run's node-by-sample probabilities.")
@message_options
def check_r(
    file: Path | None,
    groupby: str | None,
    only: list[str],
    layer: str | None,
    ontology: Path | None,
    annotations: Path | None,
    species: str | None,
    root: str | None,
    gene_ids: str | None,
    positive: str | None,
    old_stam: Path | None,
    **reading: Any,
) -> None:
    """Compare genesift's numbers with R's, on FILE or on the bundled leukaemia data.

    The selectors are compared with limma, genefilter and base R's tests; the gene test with limma and voom;
    shrunken centroids with pamr; and the structured analysis with a reference implementation in R.
    The exit status is 1 on a mismatch.
    """
    if file is not None and groupby is None:
        raise click.UsageError("Give --groupby, the sample column of class labels.")

    from .. import datasets, r
    from ._data import chosen_ontology, load

    design = design_of(reading)
    adata = datasets.leukemia() if file is None else load(file, groupby, **reading)
    groupby = groupby or "mll"
    terms = chosen_ontology(ontology, annotations, species)
    stam = {"ontology": terms, "root": root, "gene_ids": gene_ids, "positive": positive, "old_run": old_stam}
    stam_is_asked_for = bool(only) or any(value is not None for value in stam.values())
    failed = []
    for name in only or CHECKS:
        try:
            result = getattr(r, f"check_{name}")(
                adata, groupby, layer=layer, **{"stam": stam, "limma": design}.get(name, {})
            )
        except InputError as error:
            if name != "stam" or stam_is_asked_for:
                raise
            warn(f"The structured analysis was not checked. {error}")  # many studies have no human gene ids
            continue
        click.echo(f"{result}\n")
        if not result.passed:
            failed.append(name)
    if failed:
        raise GenesiftError(f"These checks found a mismatch: {', '.join(failed)}. The tables above say where.")


@click.command("r-serve", hidden=True)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
def r_serve(folder: Path) -> None:
    """Do the R package's jobs: each line of the standard input names a subfolder of FOLDER that holds one."""
    from ..r._jobs import serve

    gc.set_threshold(700)  # Python's own: this process lives long, and its garbage may hold whole studies
    serve(folder, sys.stdin)
