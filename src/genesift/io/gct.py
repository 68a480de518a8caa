"""GCT 1.2 and 1.3, the matrix format of GenePattern, GSEA and Morpheus."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData

from .._base.errors import InputError, warn
from .._base.files import atomic_path, earlier_folder, would_lose
from .._base.types import FilePath, Matrix
from .cls import format_cls
from .delimited import as_cells, format_rows, write_values, writing
from .tables.annotations import assemble, gene_frame, sample_frame
from .tables.split import split


def is_gct(data: bytes) -> bool:
    return bool(re.match(rb'\s*"?#1\.[23]"?[\s,;]', data))


def _without_null(cells: list[str]) -> list[str]:
    """In annotations, the Connectivity Map's tools write -666 for a missing value."""
    return ["" if cell in ("-666", "-666.0") else cell for cell in cells]


def read_gct(data: bytes, decimal: str | None = None) -> AnnData:
    """Read a GCT file, whose second line must agree with its table."""
    grid = split(data)
    present = np.flatnonzero(grid.filled)
    sizes = " ".join(grid.row(present[1])).split() if len(present) > 2 else []
    if not is_gct(data) or len(sizes) not in (2, 4) or not all(size.isdecimal() for size in sizes):
        raise InputError(
            "It is not a whole GCT file, which has '#1.2' or '#1.3', then the numbers of genes and samples, then "
            "the table. If it is a plain table, name it .tsv."
        )
    n_genes, n_samples, n_gene_fields, n_sample_fields = [*map(int, sizes), 1, 0][:4]
    header, label_rows, rows = grid.row(present[2]), present[3:][:n_sample_fields], present[3:][n_sample_fields:]
    n_named = max(j for j, name in enumerate(header) if name) - n_gene_fields
    if (len(rows), n_named) != (n_genes, n_samples) or not n_genes or not n_samples:
        raise InputError(
            f"It declares {n_genes:,} genes and {n_samples:,} samples, but holds {len(rows):,} and {n_named:,}. "
            "It is cut short, or was edited without correcting its second line."
        )
    columns = np.arange(n_samples) + 1 + n_gene_fields
    grid.check_lengths(rows, columns[-1] + 1, columns[-1] + 1)
    samples = [header[j] for j in columns]
    obs = sample_frame(samples, [(grid.row(row, 0)[0], _without_null(grid.row(row, columns))) for row in label_rows])
    about_genes = [(header[j], _without_null(grid.column(j, rows))) for j in range(1, columns[0])]
    var = gene_frame(grid.column(0, rows), about_genes)
    return assemble(grid.values(rows, columns, samples, decimal).T, obs, var)


def cls_beside(path: FilePath) -> Path:
    """``a.cls`` for ``a.gct`` or ``a.gct.gz``."""
    return Path(re.sub(r"(?i)\.gct(\.gz)?$", ".cls", str(path)))


def write_gct(X: Matrix, obs: pd.DataFrame, var: pd.DataFrame, path: FilePath, groupby: str | None) -> None:
    """Write version 1.2, with a CLS file for ``groupby``; or 1.3 if there are annotations that 1.2 would lose."""
    described = [name for name in var.columns if str(name).lower() == "description"]
    if groupby is not None or (obs.columns.empty and len(described) == var.shape[1] <= 1):
        source = next((name for name in (*described, "symbol") if name in var), None)
        head = [["#1.2"], [str(len(var)), str(len(obs))], ["Name", "Description", *as_cells(obs.index)]]
        fields = [["na"] * len(var) if source is None else as_cells(var[source], "na")]
    else:
        head = [["#1.3"], [str(n) for n in (len(var), len(obs), var.shape[1], obs.shape[1])]]
        head += [["id", *map(str, var.columns), *as_cells(obs.index)]]
        head += [[str(name), *["na"] * var.shape[1], *as_cells(cells, "na")] for name, cells in obs.items()]
        fields = [as_cells(cells, "na") for _, cells in var.items()]
    classes = None if groupby is None else format_cls(obs[groupby])
    starts = format_rows(zip(as_cells(var.index), *fields, strict=True), "\t")
    with writing(path) as file:
        write_values(file, format_rows(head, "\t"), starts, X, "\t", missing="")
        if classes is not None:
            _write_cls(classes, cls_beside(path))


def _write_cls(text: str, target: Path) -> None:
    """The user never named this file, so another one of its name is moved aside."""
    aside = earlier_folder(target.parent)
    with atomic_path(target) as draft:
        draft.write_text(text, encoding="utf-8")
        if would_lose(draft, target):
            warn(f"The labels go to {target}, so the file of that name moves to {aside}.")
            aside.mkdir()
            target.replace(aside / target.name)
