"""The ``genesift`` command. Modules that declare commands import only click, so that ``--help`` answers at once."""

import click

from .. import __version__
from ._commands import clusters, convert, demo, predict, rank, run
from ._console import Program
from ._download import download_go
from ._r_commands import check_r, doctor, r_serve


@click.group(cls=Program, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="genesift")
def main() -> None:
    """Find the genes that separate classes of samples, how well they predict, and which processes they belong to.

    Start with: genesift demo --out demo
    """


for _command in (demo, run, rank, predict, clusters, convert, download_go, check_r, doctor, r_serve):
    main.add_command(_command)
