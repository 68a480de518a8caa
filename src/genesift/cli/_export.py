"""An AnnData's results as files."""

import math
from collections.abc import Collection
from pathlib import Path
from typing import Any

import pandas as pd
from anndata import AnnData

from .. import get, io
from .._base.log import logger
from ..io.sources import suffix
from ..tl._tool import declared
from ._drawer import Drawer
from ._gene_table import gene_table

FILES = {"report": "report.html", "h5ad": "results.h5ad"}
_MOST_CELLS = 5_000_000


def _json_safe(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _json_safe(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_json_safe(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def figures(adata: AnnData) -> dict[str, dict[str, Any]]:
    """Each result's parameters and summary, as JSON can hold them."""
    return _json_safe(
        {key: {"params": get.params(adata, key), "summary": get.summary(adata, key)} for key in get.results(adata)}
    )


def tidy_tables(adata: AnnData, key: str) -> dict[str, pd.DataFrame]:
    """A result's tables, with any row names as the first column."""
    tables = {name: get.table(adata, key, name) for name in get.table_names(adata, key)}
    if declared(get.results(adata)[key]).sparse_findings:
        tables = {name: table[table["p_value"] <= 0.05] for name, table in tables.items()}
    for name, table in tables.items():
        unnamed = table.index.name is None
        if not (unnamed and pd.api.types.is_integer_dtype(table.index)):
            tables[name] = table.rename_axis("name" if unnamed else table.index.name).reset_index(allow_duplicates=True)
    return tables


def write_results(adata: AnnData, folder: Path, kinds: Collection[str], sample_values: bool, drawer: Drawer) -> None:
    """Write ``genes.tsv`` and the chosen kinds of output."""
    drawn = drawer.page(adata, sample_values) if "report" in kinds else None
    io.write_table(gene_table(adata), folder / "genes.tsv")
    for key, kind in get.results(adata).items():
        for name, table in tidy_tables(adata, key).items() if "tables" in kinds else ():
            if table.size > _MOST_CELLS:
                logger.warning("The table %s of %s is too large for text. results.h5ad holds it.", name, key)
            elif (key, name) != ("rank_genes", "genes"):  # genes.tsv has all of it
                io.write_table(table, folder / "tables" / f"{key}.{name}.tsv", index=False)
        if "models" in kinds and (model_file := declared(kind).model_file):
            from ..io.models import save_model

            save_model(get.model(adata, key), folder / model_file)
    if "h5ad" in kinds:
        io.write(adata, folder / FILES["h5ad"])
    if drawn and (page := drawn.result()):
        (folder / FILES["report"]).write_bytes(page)
    elif "report" in kinds:
        from ..report import write_report

        write_report(adata, folder / FILES["report"], sample_values=sample_values)


def is_table(path: Path) -> bool:
    """Whether ``--out`` names a table, and not a folder."""
    return suffix(path) in (".tsv", ".csv", ".txt") and not path.is_dir()
