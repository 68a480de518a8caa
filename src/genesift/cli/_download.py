"""The command that fetches a species' annotations."""

import click

from .._base.log import logger
from ._options import message_options


@click.command("download-go")
@click.argument("species")
@click.option("--url", help="A mirror or a dated release.  [default: the Consortium's current release]")
@click.option("--refresh", is_flag=True, help="Download again what is cached.")
@message_options
def download_go(species: str, url: str | None, refresh: bool) -> None:
    """Fetch the Gene Ontology for a species, once.

    SPECIES is mouse, rat, zebrafish, fly, worm, yeast, fission_yeast, arabidopsis, chicken, cow, dog or pig. Its
    annotations are cached, and used from then on for data of that species, in the shell, Python and R.
    """
    from ..datasets import _download

    ontology = _download.download_go(species, refresh=refresh, url=url or _download.CURRENT)
    logger.info("Cached for %s: %r", species, ontology)
