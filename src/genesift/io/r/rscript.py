"""Find R and run a script in it. Data travels in files, never in the command line or in code."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress

from ..._base.errors import GenesiftError
from ..._base.types import FilePath

NO_R = "R is not installed, or not on PATH. Install R, or set R_HOME; `genesift doctor` gives the commands."


class RError(GenesiftError, RuntimeError):
    """R, an R package or rpy2 is missing, or R reported an error."""


def _registered_home() -> str | None:
    """Where R's installer for Windows, which leaves ``PATH`` alone, has put R: for this user, or else for all."""
    if sys.platform == "win32":
        import winreg

        for hive in (winreg.HKEY_CURRENT_USER, winreg.HKEY_LOCAL_MACHINE):
            with suppress(OSError), winreg.OpenKey(hive, r"Software\R-core\R") as key:
                return winreg.QueryValueEx(key, "InstallPath")[0]
    return None


def find_rscript() -> str | None:
    """The ``Rscript`` of ``R_HOME`` if that is set, as for rpy2, else the one on ``PATH`` or in Windows' registry."""
    home = os.environ.get("R_HOME")
    if not home and (on_path := shutil.which("Rscript")):
        return on_path
    home = home or _registered_home()
    return shutil.which("Rscript", path=f"{home}{os.sep}bin") if home else None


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
