"""What sample sheets and gene annotations share, and the joining of gene annotations."""

import pandas as pd
from anndata import AnnData

from .._base.errors import InputError, listing, warn
from .._base.log import logger
from .._base.types import FilePath
from . import excel, soft
from .delimited import as_cells, as_utf8
from .series_matrix import is_series_matrix
from .sources import existing, read_bytes, reading, suffix
from .tables import names
from .tables.annotations import gene_frame
from .tables.grid import Grid
from .tables.sheet import ID_RULES, id_column, match, read_sheet
from .tables.split import split


def load(path: FilePath, encoding: str | None) -> bytes:
    """A workbook or a GEO file as it is, and any other file as UTF-8 text."""
    data = read_bytes(path)
    if excel.is_workbook(data) or (not encoding and (soft.is_soft(data) or is_series_matrix(data))):
        return data
    if suffix(path) in excel.SUFFIXES and suffix(path) != ".xls":  # many a ".xls" is tab-separated text
        raise InputError("It is not a workbook. If it is a text table, name it .tsv or .csv.")
    return as_utf8(data, encoding)


def frame_or_path(source: FilePath | pd.DataFrame) -> FilePath | pd.DataFrame:
    """The data frame in an ``.rds`` file, and any other source as it is."""
    if isinstance(source, pd.DataFrame) or suffix(source) != ".rds":
        return source
    from .r import read_frame

    frame = read_frame(existing(source))
    numbered = list(map(str, frame.index)) == [str(number + 1) for number in range(len(frame))]
    return frame.reset_index(drop=True) if numbered else frame  # row numbers name nothing


def grids_of(data: bytes) -> list[Grid]:
    """Every worksheet of a workbook, or the one table of a text file."""
    return list(excel.read_sheets(data).values()) if excel.is_workbook(data) else [split(data)]


def as_grid(frame: pd.DataFrame) -> Grid:
    """A DataFrame as cells, with its index first. A default index is blanked, lest rows be joined by position."""
    unnamed = frame.index.name is None and pd.api.types.is_integer_dtype(frame.index)
    index = [""] * len(frame) if unnamed else as_cells(frame.index, "")
    columns = [[str(name), *as_cells(column.convert_dtypes(), "")] for name, column in frame.items()]
    return Grid.of_rows(list(zip([str(frame.index.name or "row"), *index], *columns, strict=True)))


def merge(present: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    """Add columns. One that is there already, with other values, stays under a numbered name."""
    same = [name for name in present if name in added and as_cells(present[name]) == as_cells(added[name])]
    present = present.drop(columns=same)
    titles = names.unique([*added.columns, *present.columns], ".")[added.shape[1] :]
    for old, new in zip(present.columns, titles, strict=True):
        if old != new:
            logger.info("The data's own column %r is now %r", old, new)
    return pd.concat([present.set_axis(titles, axis=1), added.set_axis(present.index)], axis=1)


def _no_match(genes: list[str], ids: list[str]) -> InputError:
    return InputError(
        f"It annotates none of the genes ({listing(genes[:3])}); its ids are such as {listing(ids[:3]) or 'none'}. "
        "Give the annotation of this platform."
    )


def _from_platform(data: bytes, genes: list[str]) -> tuple[pd.DataFrame, int]:
    found = soft.entities(data)
    table = pd.concat([gene_frame([]), *map(soft.platform_table, found["platform"] + found["annotation"])])
    rows = [rows[0] if rows else -1 for rows in match(genes, list(table.index), ID_RULES)]
    if max(rows) < 0:
        raise _no_match(genes, list(table.index))
    return table.reset_index(drop=True).reindex(rows), sum(row >= 0 for row in rows)


def _from_table(grids: list[Grid], genes: list[str]) -> tuple[pd.DataFrame, int]:
    grid, column, matches, n_found = max(
        ((grid, *id_column(grid, genes, ID_RULES)) for grid in grids), key=lambda e: e[3]
    )
    if not n_found:
        raise _no_match(genes, grid.column(0)[1:])
    sheet = read_sheet(grid, column, matches)
    # A probe with several rows keeps them all, joined as GEO joins them.
    columns = [
        (name, ["///".join(dict.fromkeys(filter(None, (cells[row] for row in rows)))) for rows in sheet.matches])
        for name, cells in sheet.columns
    ]
    return gene_frame(genes, columns), n_found


def annotate_genes(adata: AnnData, source: FilePath | pd.DataFrame, encoding: str | None = None) -> None:
    """Add the columns of a GPL file, a GSEA chip or any table to ``adata.var``, joined by id."""
    genes = [str(gene) for gene in adata.var.get("original_name", adata.var_names)]
    name = "genes" if isinstance(source, pd.DataFrame) else source
    source = frame_or_path(source)
    with reading(name, "a table of gene annotations"):
        if isinstance(source, pd.DataFrame):
            added, n_found = _from_table([as_grid(source)], genes)
        else:
            data = load(source, encoding)
            added, n_found = _from_platform(data, genes) if soft.is_soft(data) else _from_table(grids_of(data), genes)
    message = f"{name} annotates {n_found:,} of {len(genes):,} genes"
    if n_found < len(genes) / 2:
        warn(f"{message}. Check that it is the annotation of this platform.")
    logger.info("%s", message)
    adata.var = merge(adata.var, added)
