"""Options that several commands share."""

import json
import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from .._base.errors import check_choice
from .._base.log import logger

Decorator = Callable[[Any], Any]

#: The readers check that a file is there, with a better message than click's.
FILE = click.Path(path_type=Path, readable=False)
#: The options that are keywords of ``gs.read``.
READ_OPTIONS = ("samples", "genes", "genes_in", "columns", "name", "decimal", "encoding", "backed")
OUTPUTS = ("report", "h5ad", "tables", "models")


def together(*options: Decorator) -> Decorator:
    """Several options as one decorator, shown in this order."""

    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def name_list(flag: str, help: str, choices: Sequence[str] | None = None, default: Sequence[str] = ()) -> Decorator:
    """An option that takes names joined by commas, and may be repeated."""

    def split(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[str]:
        names = [name for text in given for name in text.replace(",", " ").split()]
        for name in names if choices else ():
            check_choice(f"name for {flag}:", name, choices or ())
        return names or list(default)

    listed = f" From: {', '.join(choices)}." if choices else ""
    shown = f"  [default: {','.join(default)}]" if default else ""
    return click.option(flag, multiple=True, metavar="NAMES", callback=split, help=help + listed + shown)


def _keywords(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, dict[str, object]]:
    settings: dict[str, dict[str, object]] = {}
    for text in given:
        name, equals, value = text.partition("=")
        tool, _dot, keyword = name.partition(".")
        if not (equals and keyword):
            raise click.BadParameter(f"{text!r} is not like stam.max_symptoms=20.")
        try:
            parsed = json.loads(value)
        except ValueError:
            parsed = value
        settings.setdefault(tool, {})[keyword] = parsed
    return settings


def _species(_: click.Context, __: click.Parameter, name: str | None) -> str | None:
    if name is not None:
        from ..ontology.species import SPECIES

        check_choice("species", name.lower(), SPECIES)
    return name


def _quiet(_: click.Context, __: click.Parameter, quiet: bool) -> None:
    if quiet:
        logger.setLevel(logging.WARNING)


def _debug(context: click.Context, _: click.Parameter, debug: bool) -> None:
    context.meta["genesift.debug"] = debug


message_options = together(
    click.option("-q", "--quiet", is_flag=True, expose_value=False, callback=_quiet, help="Show only problems."),
    click.option("--debug", is_flag=True, expose_value=False, callback=_debug, help="Show where a fault arose."),
)

read_options = together(
    click.option("--samples", type=FILE, metavar="SHEET", help="A sample sheet, joined by sample name; or a CLS file."),
    click.option("--genes", type=FILE, metavar="FILE", help="Gene annotations: a GPL file, a .chip or a table."),
    click.option("--genes-in", type=click.Choice(["rows", "columns"]), help="Which way round a plain table is."),
    click.option(
        "--columns",
        multiple=True,
        metavar="PATTERN",
        callback=lambda _, __, patterns: patterns or None,
        help="The columns of values, such as 'LFQ intensity *'. May be repeated.",
    ),
    click.option("--name", help="The R object, worksheet or GEO platform to read; or a pattern for a folder's files."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, where the numbers leave doubt."),
    click.option("--encoding", help="The encoding of text files that are not UTF-8, such as cp1252."),
    click.option("--backed", is_flag=True, help="Leave the matrix of an h5ad or zarr on disk."),
    click.option("--layer", help="The layer or assay to use in place of the main matrix."),
)

ontology_options = together(
    click.option("--ontology", type=FILE, metavar="FILE", help="An OBO or GMT file.  [default: the bundled GO]"),
    click.option("--annotations", type=FILE, metavar="FILE", help="GAF, GPAD, gene2go, or a table of terms and genes."),
    click.option(
        "--species",
        metavar="NAME",
        callback=_species,
        help="Whose annotations to use; human also matches others' symbols by name.  [default: from the gene ids]",
    ),
    click.option("--root", metavar="TERM", help="Use only this term and those below it; or BP, MF or CC."),
    click.option("--gene-ids", metavar="COLUMN", help="The gene column to match by.  [default: the best match]"),
)

out_option = click.option("--out", required=True, type=FILE, metavar="DIR", help="The folder for the results.")
selector_option = name_list(
    "--selector",
    "A selection method, or several to fuse: fisher, relieff, ttest, ks, kruskal, stepwise, correlation, svm_rfe "
    "(these eight are 'fusion'), srss, pearson, moderated_t, steady; or 'all'.  "
    "[default: steady for the signature, fusion for the ranking]",
)
scale_option = click.option(
    "--auto-scale/--no-auto-scale",
    default=True,
    show_default=True,
    help="Log clearly unlogged intensities, and depth-normalise and log counts.",
)


def work_options(outputs: Sequence[str] = OUTPUTS) -> Decorator:
    """The options of every command that fills a folder."""
    return together(
        click.option(
            "--set",
            "settings",
            multiple=True,
            metavar="TOOL.OPTION=VALUE",
            callback=_keywords,
            help="Any keyword of a gs.tl function, such as stam.max_symptoms=20. May be repeated.",
        ),
        name_list("--write", "What to write beside genes.tsv.", OUTPUTS, outputs),
        click.option(
            "--sample-values/--no-sample-values",
            default=True,
            show_default=True,
            help="Whether the report holds the samples' names, calls and values. The other files always do.",
        ),
        click.option(
            "--seed", "random_state", type=click.IntRange(0), default=0, show_default=True, help="The random seed."
        ),
        click.option("--jobs", "n_jobs", type=int, help="The number of parallel jobs.  [default: all cores]"),
        click.option("--scheduler", metavar="ADDRESS", help="Run folds and replicas on this Dask cluster."),
        message_options,
    )
