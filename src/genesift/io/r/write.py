"""Write ``.rds``, ``.rda`` and ``.RData`` files."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

from anndata import AnnData

from ..._base.errors import InputError, check_choice
from ..._base.files import atomic_path
from ..._base.types import FilePath
from ..sources import R_SUFFIXES
from .objects import Losses, Unsupported, named_list, strings
from .rscript import NO_R, RError, find_rscript, run_script
from .serialize import serialize
from .tables import value_to_r
from .to_r import anndata_to_lists, fitting_class

BRIDGE = Path(__file__).with_name("bridge.R")


def write_r(
    adata: AnnData, path: FilePath, *, r_class: str | None = None, name: str | None = None, layer: str | None = None
) -> None:
    """Save an AnnData as a Bioconductor object. This needs R, but not rpy2.

    Parameters
    ----------
    adata
        The study.
    path
        An ``.rds``, ``.rda`` or ``.RData`` file. It is replaced only once the new one is complete.
    r_class
        ``"ExpressionSet"``, ``"SummarizedExperiment"`` or ``"SingleCellExperiment"``. The default is the class
        that the study came from, or else the first of these that holds it.
    name
        The variable that ``load()`` creates; by default the name of the file.
    layer
        The layer that is to be the main assay, in place of ``X``.
    """
    path = Path(path)
    check_choice("extension of an R file", path.suffix.lower(), R_SUFFIXES)
    if find_rscript() is None:
        raise RError(f"Writing {path} needs R. {NO_R}")
    r_class, lost = r_class or fitting_class(adata), Losses()
    variable = None if path.suffix.lower() == ".rds" else strings(name or path.stem)
    job = named_list({"parts": anndata_to_lists(adata, r_class, lost, layer), "name": variable})
    with tempfile.TemporaryDirectory(prefix="genesift-") as folder, atomic_path(path) as draft:
        source, result = Path(folder, "job"), Path(folder, "result")
        with source.open("wb") as file:
            serialize(job, file)
        run_script(BRIDGE, source, result)
        shutil.copyfile(result, draft)  # on Windows, a moved file would stay as private as the temporary folder
    lost.report(f"the {r_class}")


def write_values(value: Any, path: FilePath) -> None:
    """Write dictionaries, data frames, dense arrays and scalars to an ``.rds`` file. R is not needed."""
    lost = Losses()
    try:
        item = value_to_r(value, {}, "value", lost)
    except Unsupported as reason:
        raise InputError(f"R has nothing like {reason}. Give a dictionary, a table, an array or a scalar.") from None
    with atomic_path(path) as draft, draft.open("wb") as file:
        serialize(item, file)
    lost.report("R")
