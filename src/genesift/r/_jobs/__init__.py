"""The Python half of the R package: a worker that takes jobs in temporary files, and lives as long as R does.

A job is a folder. R writes ``job.rds`` and any studies there, and sends the folder's name. The worker adds
``model`` and ``state`` where there are any, and answers with ``<name>.rds`` beside it. Nothing is evaluated as code.
"""

import importlib
import os
import signal
import warnings
from collections.abc import Iterable
from pathlib import Path

from anndata import AnnData

from ... import __version__
from ..._base.errors import GenesiftError, GenesiftWarning
from ..._base.types import Record
from ...io.r import read_values, write_values
from .arguments import decode
from .verbs import VERBS

#: Changes whenever the R package of an earlier release could no longer talk to this worker.
PROTOCOL = 1
#: Loaded while R is still busy with its own start.
_WANTED = ("selection", "classify.centroids")


def _workspace(study: AnnData) -> AnnData:
    """A copy that a job may add to. It shares the matrices, which no job changes."""
    shared = {slot: dict(getattr(study, slot)) for slot in ("layers", "obsm", "varm", "obsp", "varp", "uns")}
    shared["layers"].pop(None, None)
    return AnnData(study.X, study.obs.copy(), study.var.copy(), **shared)


def _answer(folder: Path, kept: Record) -> Record:
    job = read_values(folder / "job.rds")
    if job["protocol"] != PROTOCOL:
        raise GenesiftError(
            f"The R package genesift does not match genesift {__version__} for Python. "
            "Remove it with remove.packages('genesift'); `genesift doctor` then gives the command to install it."
        )
    os.chdir(job["directory"])
    arguments = decode(job["arguments"], folder)
    if "study" in job:
        if job["study"]["kind"] != "same":
            kept.clear()
            kept["study"] = decode(job["study"], folder)
        arguments["x"] = _workspace(kept["study"])
    return VERBS[job["verb"]](folder, **arguments)


def serve(exchange: Path, names: Iterable[str]) -> None:
    """Do each job that is named. A failure is an answer like any other."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is meant for R, which ends the worker if that is busy
    (exchange / "pid").write_text(f"{os.getpid()}\n")
    for module in _WANTED:
        importlib.import_module(f"genesift.{module}")
    kept: Record = {}
    for name in names:
        folder = exchange / name.strip()
        with warnings.catch_warnings(record=True, action="ignore") as caught:
            warnings.simplefilter("always", GenesiftWarning)
            try:
                answer = _answer(folder, kept)
            except (GenesiftError, OSError) as error:
                answer = {"error": str(error)}
            except Exception as error:
                answer = {"error": f"{type(error).__name__}: {error}"}
        answer["warnings"] = list(dict.fromkeys(str(warning.message) for warning in caught or ())) or None
        os.chdir(exchange)
        write_values(answer, folder.with_suffix(".rds"))  # not inside: R removes the folder once it sees this
