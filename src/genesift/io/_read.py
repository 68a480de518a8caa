"""``gs.read``: choose the reader, then join the annotations."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from anndata import AnnData

from .._base.errors import InputError, check_choice, listing, warn
from .._base.log import logger
from .._base.types import FilePath
from ..study.columns import Groupby, columns_of
from . import arff, cls, excel, gct, series_matrix, soft
from ._inputs import note_inputs
from .annotation_files import annotate_genes, load
from .h5ad import read_store
from .per_sample import read_folder
from .sample_names import tcga_patients
from .sample_sheet import SampleSheet
from .sources import R_SUFFIXES, existing, reading, suffix
from .tables import names
from .tables.annotations import unique_index
from .tables.grid import Grid
from .tables.layout import read_matrix
from .tables.orientation import Hints
from .tables.split import split


def _read_grid(grid: Grid, hints: Hints) -> AnnData:
    adata = read_matrix(grid, hints)
    series_matrix.annotate_resaved(adata, grid)
    return adata


def _refuse_columns(hints: Hints) -> None:
    if hints.columns:
        raise InputError("Its format says which columns hold the values. Leave columns= out, and subset the result.")


def _is_store(path: Path) -> bool:
    if path.is_dir():
        return suffix(path) == ".zarr" or any((path / mark).exists() for mark in (".zgroup", "zarr.json"))
    return path.suffix.lower() in (".h5ad", ".h5", ".hdf5", ".zarr")


def _read_tabular(path: Path, hints: Hints, name: str | None, encoding: str | None) -> AnnData:
    """The contents decide the format. An extension that they contradict is an error of that format's reader."""
    data, ending = load(path, encoding), suffix(path)
    if excel.is_workbook(data):
        return _read_grid(excel.sheet_of_values(excel.read_sheets(data, name)), hints)
    if series_matrix.is_series_matrix(data):
        _refuse_columns(hints)
        return series_matrix.read_series_matrix(data)
    if soft.is_soft(data) or ending == ".soft":
        _refuse_columns(hints)
        return soft.read_soft(data, name)
    if gct.is_gct(data) or ending == ".gct":
        _refuse_columns(hints)
        return gct.read_gct(data, hints.decimal)
    if arff.is_arff(data) or ending == ".arff":
        return arff.read_arff(data, hints)
    if cls.is_cls(data) or ending == ".cls":
        raise InputError("A CLS file holds only labels. Give it as samples=, beside its GCT file.")
    if ending in (".chip", ".annot"):
        raise InputError("It annotates probes and holds no values. Give it as genes=, beside a matrix.")
    if ending in (".gmt", ".gaf", ".gpa", ".gpad", ".obo"):
        raise InputError("It holds gene sets or an ontology, not expression values. See gs.read_ontology.")
    return _read_grid(split(data), hints)


def _read_any(
    path: Path, hints: Hints, name: str | None, encoding: str | None, backed: bool, annotations: list[Path]
) -> AnnData:
    if _is_store(path):
        _refuse_columns(hints)
        with reading(path, "a zarr store" if path.is_dir() else "h5ad"):
            return read_store(path, backed)
    if backed:
        raise InputError("Only h5ad and zarr can stay on disk. Leave backed out, or convert the file to h5ad.")
    if suffix(path) in R_SUFFIXES:
        from .r import read_r

        with reading(path, "an R file"):
            return read_r(path, name=name, hints=hints)
    if path.is_dir():
        adata = read_folder(path, hints, name, encoding, annotations)
    else:
        adata = _read_tabular(path, hints, name, encoding)
    names.report_dates(adata.var.get("original_name", adata.var_names).dropna().tolist())
    if not np.isfinite(adata.X).all():
        n_missing, n_infinite = np.count_nonzero(np.isnan(adata.X)), np.count_nonzero(np.isinf(adata.X))
        if n_missing:
            logger.info("%s of %s values are missing", f"{n_missing:,}", f"{adata.X.size:,}")
        if len(empty := adata.obs_names[np.isnan(adata.X).all(axis=1)]):
            warn(f"{len(empty):,} sample(s) of {path} have no values at all: {listing(empty)}.")
        if n_infinite:
            warn(f"{path} holds {n_infinite:,} infinite value(s), as the logarithm of zero leaves. Replace them.")
    return adata


def read(
    path: FilePath,
    samples: FilePath | pd.DataFrame | None = None,
    genes: FilePath | pd.DataFrame | None = None,
    *,
    groupby: Groupby | None = None,
    genes_in: Literal["rows", "columns"] | None = None,
    columns: str | Sequence[str] | None = None,
    name: str | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
    backed: bool = False,
) -> AnnData:
    """Read an expression matrix as samples x genes.

    Reads CSV, TSV and similar tables (PCL and featureCounts among them), workbooks, GEO series matrix and SOFT
    files, GCT, ARFF, h5ad, zarr and R files. Text may be compressed. What was read, which way round and what was
    skipped is logged at ``INFO`` on the ``genesift`` logger.

    Parameters
    ----------
    path
        The file, or a folder with a file for each sample, as from HTSeq, STAR, Salmon or kallisto.
    samples
        A sample sheet: a table, a workbook, a DataFrame or a series matrix, joined by sample name; or a CLS file.
    genes
        Gene annotations, joined by id: a GPL file, a GSEA ``.chip``, a table or a DataFrame.
    groupby
        The name of the class labels, or another outcome. Its row or column is no gene, and settles the orientation.
    genes_in
        The orientation of a plain table or R matrix. By default a sample sheet or labels settle it, else ``"rows"``.
    columns
        A pattern such as ``"LFQ intensity *"``, or several, for the columns that hold the values. By default their
        names, their values and the sample sheet decide. For a folder, the column to take from each file.
    name
        Which part to read: an R object, a worksheet, a platform of a GEO family, or a pattern for a folder's files.
    decimal
        The decimal mark, for a table whose numbers do not show it.
    encoding
        The encoding of text files that are not UTF-8.
    backed
        Leave the matrix of an h5ad file or zarr store on disk.

    Returns
    -------
    AnnData
        Text formats give float64 values, with NaN for missing ones. Repeated names are numbered, and the column
        ``original_name`` keeps them as they were.

    Examples
    --------
    >>> _ = open("values.csv", "w").write("gene;a;b\\nSEPT9;1,5;2\\n007;NA;4,25\\n")
    >>> adata = gs.read("values.csv", samples=pd.DataFrame({"sample": ["B", "A"], "status": ["ill", "well"]}))
    >>> adata.to_df().join(adata.obs)
       SEPT9   007 status
    a    1.5   NaN   well
    b    2.0  4.25    ill
    """
    for argument, value in (("path", path), ("samples", samples), ("genes", genes)):
        if not isinstance(value, str | PathLike) and (argument == "path" or not isinstance(value, pd.DataFrame | None)):
            raise InputError(f"{argument} is a {type(value).__name__}. Give the name of a file.")
    if genes_in is not None:
        check_choice("genes_in", genes_in, ["rows", "columns"])
    if decimal is not None:
        check_choice("decimal", decimal, [".", ","])
    patterns = [columns] if isinstance(columns, str) else columns
    if patterns is not None and not (np.ndim(patterns) and len(patterns) and all(isinstance(p, str) for p in patterns)):
        raise InputError(f"columns is {columns!r}. Give a pattern such as '*_count', or a list of them.")
    source = existing(path)
    annotations = [existing(file) for file in (samples, genes) if isinstance(file, str | PathLike)]
    sheet, labels = None if samples is None else SampleSheet(samples, encoding), columns_of(groupby)
    with reading(source, "a table"):
        hints = Hints(labels, genes_in, decimal, sheet.has if sheet else None, () if patterns is None else [*patterns])
        adata = _read_any(source, hints, name, encoding, backed, annotations)
    for axis, what in (("obs", "sample"), ("var", "gene")):
        if not getattr(adata, axis).index.is_unique:
            setattr(adata, axis, unique_index(getattr(adata, axis), what))
    if sheet:
        sheet.annotate(adata, groupby if isinstance(groupby, str) else None)
    is_whole_study = _is_store(source) or suffix(source) in R_SUFFIXES  # it comes back as it was saved
    if (sheet or not is_whole_study) and "patient" not in adata.obs and (patients := tcga_patients(adata.obs_names)):
        adata.obs["patient"] = pd.Categorical(patients)
    if genes is not None:
        annotate_genes(adata, genes, encoding)
    for label in labels:
        alike = [column for column in adata.obs.columns if Hints([label]).is_label(str(column))]
        if len(alike) == 1 and label not in adata.obs:
            adata.obs = adata.obs.rename(columns={alike[0]: label})
    note_inputs(adata, [source, *annotations])
    logger.info("Read %s: %s samples x %s genes", source.name, f"{adata.n_obs:,}", f"{adata.n_vars:,}")
    return adata
