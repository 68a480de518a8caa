"""What the R package can ask for. Each verb returns plain values, which reach R as lists and data frames."""

import inspect
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
from anndata import AnnData

from ... import get, io
from ..._base.errors import InputError, check_choice
from ..._base.types import Column, Record
from ...report.notes import NOTES
from ...study.columns import Continuous, Groupby, Survival
from ...tl._tool import Grouping, declared
from .arguments import as_series, gene_sets, one_for_each, steps
from .state import annotations, restore_state, save_state
from .views import describe, draw, weights

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator


def _restore(adata: AnnData, states: list[Path]) -> list[list[str]]:
    return [restore_state(adata, path) for path in states or ()]


def _new_column(table: pd.DataFrame, labels: Column, argument: str, what: str, stem: str = "labels") -> str:
    """Add labels under a name made from them, so that they replace no column and no other call's labels."""
    values = one_for_each(labels, table.index, argument, what)
    name = f"{stem}_{zlib.crc32(repr(list(values)).encode()):08x}"
    table[name] = values
    return name


def _cluster_column(adata: AnnData, labels: Column, argument: str, axis: str | None) -> str:
    """Add labels of genes or of samples, whichever they fit."""
    values = as_series(labels)
    fits_samples = values.index.isin(adata.obs_names).any() or len(values) == adata.n_obs
    fits_genes = values.index.isin(adata.var_names).any() or len(values) == adata.n_vars
    if axis == "samples" or (axis is None and fits_samples and not fits_genes):
        return _new_column(adata.obs, values, argument, "sample")
    return _new_column(adata.var, values, argument, "gene")


def _groupby(adata: AnnData, grouping: Grouping, labels: Column, axis: str | None) -> str | list[str]:
    """The name of a column, as given or new; or the list of genes to test for enrichment."""
    values = as_series(labels)
    if grouping == "clusters or genes" and not isinstance(labels, pd.Series):
        is_column = isinstance(labels, str) and (labels in adata.var or labels not in adata.var_names)
        if not is_column and (len(values) != adata.n_vars or values.isin(adata.var_names).all()):
            return values.astype(str).tolist()
    if isinstance(labels, str):
        return labels
    if grouping not in ("classes", "outcome"):
        return _cluster_column(adata, labels, "clusters", axis)
    return _new_column(adata.obs, labels, "groupby", "sample")


def _outcome(adata: AnnData, parts: Record) -> Survival | Continuous:
    """From ``time`` and ``event``, or ``number``: each a column's name, or a value for each sample."""
    names = {
        part: values if isinstance(values, str) else _new_column(adata.obs, values, "groupby", "sample", part)
        for part, values in parts.items()
    }
    return Continuous(names["number"]) if "number" in names else Survival(names["time"], names["event"])


def _estimator(name: str, groupby: Groupby, options: Record) -> "BaseEstimator":
    """The unfitted model that ``cross_validate`` is to judge."""
    check_choice("model", name, ["signature", "centroids", "stam"])
    if name == "signature":
        from ...tl._signature import signature_for

        return signature_for(groupby, **options)
    if name == "centroids":
        from ...classify.centroids import ShrunkenCentroids

        return ShrunkenCentroids().set_params(**options)
    from ...classify.stam import StAM

    return StAM().set_params(**options | {"ontology": gene_sets(options.get("ontology"))})


def _for_r(table: pd.DataFrame) -> pd.DataFrame:
    """Row names become the first column."""
    unnamed = table.index.name is None and pd.api.types.is_integer_dtype(table.index)
    name = table.index.name or "name"
    return table.rename_axis(name).reset_index(drop=unnamed or name in table)


def _translate(x: AnnData, options: Record, parameters: set[str], grouping: Grouping, main_assay: str | None) -> None:
    """Turn R's arguments into Python's, by their names."""
    if "assay" in options:
        assay = options.pop("assay")
        check_choice("assay", assay, [name for name in (main_assay, *x.layers) if name is not None])
        options["layer"] = None if assay == main_assay else assay
    elif "logcounts" in x.layers and "layer" in parameters and not isinstance(options.get("groupby"), Path):
        options.setdefault("layer", "logcounts")  # Bioconductor keeps the raw counts first
    if isinstance(options.get("groupby"), dict):
        options["groupby"] = _outcome(x, options["groupby"])
    elif not isinstance(options.get("groupby"), Path | None):
        options["groupby"] = _groupby(x, grouping, options["groupby"], options.get("axis"))
    if isinstance(options.get("reference"), list | pd.Series):
        options["reference"] = _cluster_column(x, options["reference"], "reference", options.get("axis"))
    if isinstance(options.get("groups"), pd.Series):
        options["groups"] = one_for_each(options["groups"], x.obs_names, "groups", "sample")
    if isinstance(options.get("batch"), list | pd.Series):
        options["batch"] = _new_column(x.obs, options["batch"], "batch", "sample")
    if isinstance(options.get("model"), str) and "cv" in parameters:
        settings = {"random_state": options.get("random_state", 0)} | options.pop("model_options", {})
        options["model"] = _estimator(options["model"], options["groupby"], settings)
    for name, convert in (("ontology", gene_sets), ("gene_sets", gene_sets), ("preprocess", steps)):
        if options.get(name) is not None:
            options[name] = convert(options[name])
    for name in () if "options" in parameters else options:
        check_choice("argument", name, parameters - {"adata", "copy"})


def _answer(x: AnnData, keys: list[str], before: Record, folder: Path) -> Record:
    """The last of these results. Its model goes to the folder, with the state from which they can all be restored."""
    entry = x.uns[keys[-1]]
    folder.mkdir(exist_ok=True)
    save_state(x, keys, before, folder / "state")
    if "model" in entry:
        (folder / "model").write_bytes(entry["model"].tobytes())
    return {
        "tool": entry["kind"],
        "main": entry["main_table"],
        "tables": {name: _for_r(get.table(x, keys[-1], name)) for name in entry["tables"]},
        "summary": get.summary(x, keys[-1]),
        "params": get.params(x, keys[-1]),
    }


def run_tool(folder: Path, tool: str, x: AnnData, options: Record, after: list[Path], main_assay: str | None) -> Record:
    """Call a function of ``gs.tl``, after restoring the earlier results that it builds on."""
    found, before = declared(tool), annotations(x)
    earlier = [key for keys in _restore(x, after) for key in keys]
    _translate(x, options, found.parameters, found.grouping, main_assay)
    if isinstance(options.get("groupby"), Path):
        earlier += restore_state(x, options["groupby"])
        options["groupby"] = earlier[-1]
    found.function(x, **options | {"copy": False})
    key = options.get("key_added", tool)
    return _answer(x, [*(name for name in earlier if name != key), key], before, folder)


def run_study(folder: Path, x: AnnData, options: Record, into: str, main_assay: str | None) -> Record:
    """Call ``gs.run``. Each result's files go to a folder in ``into``."""
    from ...workflows.standard import run

    before = annotations(x)
    for key in get.results(x):
        del x.uns[key]
    _translate(x, options, set(inspect.signature(run).parameters), "outcome", main_assay)
    run(x, **options)
    return {"results": {key: _answer(x, [NOTES, key], before, Path(into, key)) for key in get.results(x)}}


def get_result(folder: Path, x: AnnData, key: str) -> Record:
    """A result that the study holds."""
    check_choice("result", key, get.results(x))
    return _answer(x, [key], annotations(x), folder)


def write_report(folder: Path, x: AnnData, path: str, results: list[Path], options: Record) -> Record:
    """Write the report on earlier results."""
    from ...report import write_report

    newest = pd.Index([keys[-1] for keys in _restore(x, results)])
    if newest.has_duplicates:
        name = newest[newest.duplicated()][0]
        raise InputError(f"results holds two of {name}. Give each call its own key_added, or leave one out.")
    write_report(x, path, **options)
    return {}


def write_study(folder: Path, x: AnnData, path: str, results: list[Path], options: Record) -> Record:
    """Write the study, with any results, in the format that the extension names."""
    _restore(x, results)
    io.write(x, path, **options)
    return {}


def read_study(folder: Path, path: str, r_class: str | None, options: Record) -> Record:
    """Leave the study in ``study.rds``."""
    io.write(io.read(path, **options), folder / "study.rds", r_class=r_class)
    return {}


def combine_studies(folder: Path, studies: list[AnnData], names: Column, r_class: str | None) -> Record:
    """Leave the combined study in ``study.rds``."""
    from ...pp._combine import combine

    combined = combine(dict(zip(as_series(names), studies, strict=True)))
    io.write(combined, folder / "study.rds", r_class=r_class)
    return {}


def save_model(folder: Path, model: Path, path: str) -> Record:
    """Write a model that R holds to the user's file."""
    from ...io import models

    models.save_model(models.load_model(model), path)
    return {}


def load_model(folder: Path, path: str) -> Record:
    """Check a model file, and leave it in ``model``."""
    from ...io import models

    models.save_model(models.load_model(path), folder / "model")
    return {}


VERBS: dict[str, Callable[..., Record]] = {
    verb.__name__: verb
    for verb in (
        run_tool,
        run_study,
        get_result,
        write_report,
        write_study,
        read_study,
        combine_studies,
        save_model,
        load_model,
        describe,
        draw,
        weights,
    )
}
