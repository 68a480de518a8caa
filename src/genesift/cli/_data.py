"""Read a command's data."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from anndata import AnnData

from .. import get, io
from .._base.errors import InputError, check_choice
from .._base.log import logger
from .._base.types import Record
from ..get._results import forget
from ..ontology import Ontology
from ..study.columns import Groupby, columns_of


def load(path: Path, groupby: Groupby | None = None, **options: Any) -> AnnData:
    """Read a matrix with the options of ``gs.read``, and make sure that it has the column of labels."""
    adata = io.read(path, groupby=groupby, **options)
    for name in columns_of(groupby):
        if adata.obs.columns.empty:
            raise InputError(
                f"{path} has no sample column {name!r}, nor any other. Give a sheet or CLS file with --samples."
            )
        check_choice(f"sample column of {path.name}:", name, adata.obs.columns)
    return adata


def load_combined(paths: list[Path], groupby: Groupby, layer: str | None, reading: Record) -> AnnData:
    """Read several studies and join them by gene. Each is named after its file."""
    from ..pp._combine import combine

    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("A training file is given twice. Give each once.")
    names = [Path(path.name.removesuffix(".gz")).stem for path in paths]
    if len(set(names)) < len(names):
        names = [f"{name} {number}" for number, name in enumerate(names, 1)]
    studies = {name: load(path, groupby, **reading) for name, path in zip(names, paths, strict=True)}
    for adata in studies.values():
        forget_results(adata, columns_of(groupby))
    combined = combine(studies, layer=layer)
    if layer is not None:  # the workflow reads the same layer of the test set
        combined.layers[layer] = combined.X
    return combined


def forget_results(adata: AnnData, keep: Collection[str | None]) -> None:
    """Drop the results that a file already held, so that none passes for new. The columns in ``keep`` stay."""
    earlier = get.results(adata)
    if earlier:
        logger.info("Leaving out the earlier results in the file: %s.", ", ".join(earlier))
    for key in earlier:
        forget(adata, key, keep)


def load_test(
    path: Path | None, groupby: Groupby, sheet: Path | None, name: str | None, reading: Record
) -> AnnData | None:
    """Read a test set, whose labels are in its own sheet, in the file, or in the sheet of the training data."""
    if path is None:
        if sheet or name:
            raise InputError("--test-samples and --test-name describe a test set. Give its file with --test.")
        return None
    options: Record = reading | {"name": name, "samples": sheet}
    if sheet is None:
        if set(columns_of(groupby)) <= set((test := io.read(path, groupby=groupby, **options)).obs):
            return test
        options["samples"] = reading["samples"]
        if not reading["samples"] or reading["samples"].suffix == ".cls":
            raise InputError(
                f"{path} has no sample column {str(groupby)!r}. Give its labels with --test-samples; "
                "'genesift predict' calls samples that have none."
            )
    return load(path, groupby, **options)


def chosen_ontology(terms: Path | None, annotations: Path | None, species: str | None) -> Ontology | str | None:
    """What ``--ontology``, ``--annotations`` and ``--species`` give a tool as its ontology."""
    if not (terms or annotations):
        return species
    if species:
        raise InputError("--species chooses the annotations. Leave it out, or --ontology and --annotations.")
    from ..io.ontology import read_ontology

    return read_ontology(terms, annotations)
