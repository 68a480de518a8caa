"""The options that describe a study's outcome and design."""

from typing import Any

import click

from ._options import together


def _commas(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[str]:
    """Names joined by commas. Once the option is repeated, each is taken whole, commas and all."""
    return [name.strip() for name in given[0].split(",")] if len(given) == 1 else list(given)


design_options = together(
    click.option("--groups", metavar="COLUMN", help="The subject: patient, donor or animal.  [default: found]"),
    click.option("--independent", is_flag=True, help="Take each sample for a subject of its own."),
    click.option("--batch", metavar="COLUMN", help="A batch to allow for."),
    click.option(
        "--covariates", multiple=True, callback=_commas, metavar="COLUMNS", help="Other columns to allow for."
    ),
    click.option(
        "--classes", multiple=True, callback=_commas, metavar="LABELS", help="Those to keep, the reference first."
    ),
    click.option(
        "--scale", type=click.Choice(["counts", "intensities"]), help="What raw values are.  [default: found]"
    ),
)


outcome_options = together(
    click.option("--groupby", metavar="COLUMN", help="The sample column of class labels."),
    click.option("--continuous", is_flag=True, help="That column is a number, not classes."),
    click.option("--time", metavar="COLUMN", help="Instead: the time to an event, or to the end of follow-up."),
    click.option("--event", metavar="COLUMN", help="Whether it happened: 1/0, TRUE/FALSE, Dead/Alive and the like."),
)


def with_outcome(options: dict[str, Any], required: bool = True) -> dict[str, Any]:
    """A command's options, with those for the outcome made into one ``groupby``."""
    from ..study.columns import Continuous, Survival

    groupby, number, time, event = (options.pop(name) for name in ("groupby", "continuous", "time", "event"))
    if time and event and not (groupby or number):
        return options | {"groupby": Survival(time, event)}
    if time or event or (groupby is None and (required or number)):
        raise click.UsageError("Give the outcome: either --groupby, or --time with --event.")
    return options | {"groupby": Continuous(groupby) if number else groupby}


def design_of(options: dict[str, Any]) -> dict[str, Any]:
    """Take those options out of a command's, as the tools' keywords."""
    design = {name: options.pop(name) or None for name in ("groups", "batch", "covariates", "classes")}
    if options.pop("independent"):
        design["groups"] = False
    return design | {"preprocess": options.pop("scale") or "auto"}
