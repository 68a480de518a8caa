"""Find R and run a script in it. Data travels in files, never in the command line or in code."""

import os
import shutil
import subprocess

from ..._base.errors import GenesiftError
from ..._base.types import FilePath

NO_R = "R is not installed, or not on PATH. Install R, or set R_HOME; `genesift doctor` gives the commands."


class RError(GenesiftError, RuntimeError):
    """R, an R package or rpy2 is missing, or R reported an error."""


def find_rscript() -> str | None:
    """The ``Rscript`` of ``R_HOME`` if that is set, as for rpy2, else the one on ``PATH``."""
    home = os.environ.get("R_HOME")
    return shutil.which("Rscript", path=(home and f"{home}{os.sep}bin") or None)


def run_script(script: FilePath, *arguments: object) -> str:
    """Run an R script and return what it printed."""
    program = find_rscript()
    if program is None:
        raise RError(NO_R)
    command = [program, os.fspath(script), *map(str, arguments)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode:
        raise r_error(done.stderr or f"it ended with status {done.returncode}")
    return done.stdout


def r_error(message: str) -> RError:
    """R's own message, on one line."""
    text = message[max(message.find("Error"), 0) :].split("\nCalls:")[0].replace("Execution halted", "")
    return RError(f"R failed: {' '.join(text.removeprefix('Error: ').split())}")
