"""What the R package can ask for. Each verb returns plain values, which reach R as lists and data frames."""

import inspect
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from ... import get, io, tl
from ..._base.errors import InputError, check_choice
from .arguments import as_series, gene_sets, one_for_each, steps
from .state import annotations, restore_state, save_state

#: The tools whose ``groupby`` may label genes. That of the others labels samples.
_CLUSTER_TOOLS = {
    *("cluster_stability", "cluster_coherence", "cluster_agreement", "extend_clusters"),
    *("enrich", "text_profiles", "find_motifs", "scan_motifs"),
}


def _restore(adata: AnnData, states: Any) -> list[list[str]]:
    return [restore_state(adata, path) for path in states or ()]


def _new_column(table: pd.DataFrame, labels: Any, argument: str, what: str) -> str:
    """Add labels under a name made from them, so that they replace no column and no other call's labels."""
    values = one_for_each(labels, table.index, argument, what)
    name = f"labels_{zlib.crc32(repr(list(values)).encode()):08x}"
    table[name] = values
    return name


def _cluster_column(adata: AnnData, labels: Any, argument: str, axis: str | None) -> str:
    """Add labels of genes or of samples, whichever they fit."""
    values = as_series(labels)
    fits_samples = values.index.isin(adata.obs_names).any() or len(values) == adata.n_obs
    fits_genes = values.index.isin(adata.var_names).any() or len(values) == adata.n_vars
    if axis == "samples" or (axis is None and fits_samples and not fits_genes):
        return _new_column(adata.obs, values, argument, "sample")
    return _new_column(adata.var, values, argument, "gene")


def _groupby(adata: AnnData, tool: str, labels: Any, axis: str | None) -> Any:
    """The name of a column, as given or new; or the list of genes to test for enrichment."""
    values = as_series(labels)
    if tool == "enrich" and not isinstance(labels, pd.Series):
        is_column = isinstance(labels, str) and (labels in adata.var or labels not in adata.var_names)
        if not is_column and (len(values) != adata.n_vars or values.isin(adata.var_names).all()):
            return values.astype(str).tolist()
    if isinstance(labels, str):
        return labels
    if tool in _CLUSTER_TOOLS:
        return _cluster_column(adata, labels, "clusters", axis)
    return _new_column(adata.obs, labels, "groupby", "sample")


def _estimator(adata: AnnData, name: str, options: dict[str, Any]) -> Any:
    """The unfitted model that ``cross_validate`` is to judge."""
    check_choice("model", name, ["signature", "centroids", "stam"])
    if name == "signature":
        from ...classify.signature import SignatureClassifier

        return SignatureClassifier().set_params(**options)
    if name == "centroids":
        from ...classify.centroids import ShrunkenCentroids

        return ShrunkenCentroids().set_params(**options)
    from ...classify.stam import StAM
    from ...io.ontology import load_gene_sets
    from ...tl._gene_ids import gene_ids_of

    ontology = load_gene_sets(gene_sets(options.get("ontology")))
    ids = gene_ids_of(adata, ontology, options.get("gene_ids"))[1]
    by_name = pd.Series(np.asarray(ids, dtype=object), adata.var_names)
    return StAM().set_params(**options | {"ontology": ontology, "gene_ids": by_name})


def _for_r(table: pd.DataFrame) -> pd.DataFrame:
    """Row names become the first column."""
    unnamed = table.index.name is None and pd.api.types.is_integer_dtype(table.index)
    name = table.index.name or "name"
    return table.rename_axis(name).reset_index(drop=unnamed or name in table)


def run_tool(
    folder: Path, tool: str, x: AnnData, options: dict[str, Any], after: Any, main_assay: Any
) -> dict[str, Any]:
    """Call a function of ``gs.tl``, after restoring the earlier results that it builds on."""
    check_choice("tool", tool, dir(tl))
    function = getattr(tl, tool)
    parameters = inspect.signature(function).parameters
    before = annotations(x)
    earlier = [key for keys in _restore(x, after) for key in keys]
    if "assay" in options:
        assay = options.pop("assay")
        check_choice("assay", assay, [name for name in (main_assay, *x.layers) if name is not None])
        options["layer"] = None if assay == main_assay else assay
    elif "logcounts" in x.layers and "layer" in parameters and not isinstance(options.get("groupby"), Path):
        options.setdefault("layer", "logcounts")  # Bioconductor keeps the raw counts first
    if isinstance(options.get("groupby"), Path):
        earlier += _restore(x, [options["groupby"]])[0]
        options["groupby"] = earlier[-1]
    elif options.get("groupby") is not None:
        options["groupby"] = _groupby(x, tool, options["groupby"], options.get("axis"))
    if tool in ("cluster_agreement", "compare_clusterings") and isinstance(options.get("reference"), list | pd.Series):
        options["reference"] = _cluster_column(x, options["reference"], "reference", options.get("axis"))
    if isinstance(options.get("groups"), pd.Series):
        options["groups"] = one_for_each(options["groups"], x.obs_names, "groups", "sample")
    if tool == "cross_validate":
        settings = {"random_state": options.get("random_state", 0)} | options.pop("model_options", {})
        options["model"] = _estimator(x, options.pop("model", "signature"), settings)
    for name, convert in (("ontology", gene_sets), ("gene_sets", gene_sets), ("preprocess", steps)):
        if options.get(name) is not None:
            options[name] = convert(options[name])
    if "options" not in parameters:
        for name in options:
            check_choice(f"argument of {tool}:", name, parameters.keys() - {"adata", "copy"})

    function(x, **options | {"copy": False})
    key = options.get("key_added", tool)
    entry = x.uns[key]
    save_state(x, [*(name for name in earlier if name != key), key], before, folder / "state")
    if "model" in entry:
        (folder / "model").write_bytes(entry["model"].tobytes())
    return {
        "main": entry["main_table"],
        "tables": {name: _for_r(get.table(x, key, name)) for name in entry["tables"]},
        "summary": get.summary(x, key),
        "params": get.params(x, key),
    }


def write_report(folder: Path, x: AnnData, path: str, results: Any, options: dict[str, Any]) -> dict[str, Any]:
    """Write the report on earlier results."""
    from ...report import write_report

    newest = pd.Index([keys[-1] for keys in _restore(x, results)])
    if newest.has_duplicates:
        name = newest[newest.duplicated()][0]
        raise InputError(f"results holds two of {name}. Give each call its own key_added, or leave one out.")
    write_report(x, path, **options)
    return {}


def write_study(folder: Path, x: AnnData, path: str, results: Any, options: dict[str, Any]) -> dict[str, Any]:
    """Write the study, with any results, in the format that the extension names."""
    _restore(x, results)
    io.write(x, path, **options)
    return {}


def read_study(folder: Path, path: str, r_class: str | None, options: dict[str, Any]) -> dict[str, Any]:
    """Leave the study in ``study.rds``."""
    io.write(io.read(path, **options), folder / "study.rds", r_class=r_class)
    return {}


def save_model(folder: Path, model: Path, path: str) -> dict[str, Any]:
    """Write a model that R holds to the user's file."""
    from ...io import models

    models.save_model(models.load_model(model), path)
    return {}


def load_model(folder: Path, path: str) -> dict[str, Any]:
    """Check a model file, and leave it in ``model``."""
    from ...io import models

    models.save_model(models.load_model(path), folder / "model")
    return {}


VERBS: dict[str, Callable[..., dict[str, Any]]] = {
    verb.__name__: verb for verb in (run_tool, write_report, write_study, read_study, save_model, load_model)
}
