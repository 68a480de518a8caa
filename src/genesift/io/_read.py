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

    Notes
    -----
    .. rubric:: Formats

    Workbooks
        The first sheet with at least half as many numbers as the fullest is read. A value with a date format is an
        error, since the spreadsheet may have made the date from ``1.5``.
    GEO series matrix
        Each ``key: value`` characteristic is a column ``key`` (``key:ch2`` for the second channel). Other fields keep
        GEOquery's names, with ``.`` for ``/``; the series' own are in ``uns["geo"]``. They survive saving the file as
        CSV or xlsx. If the table is empty, the error lists the supplementary files.
    GEO SOFT
        GDS subsets become columns, and old files need no markers around the table. A family on several platforms is
        read whole, with NaN where a platform lacks a probe; ``name="GPL96"`` picks one, and must where probe ids are
        plain numbers.
    GCT
        In annotations, ``-666`` is missing.
    ARFF
        Numeric attributes are genes, and the others annotations.

    .. rubric:: Sample sheets

    Sample names match exactly, or else, where only one pairing fits, despite case, spaces, R's renaming (``X01005``),
    leading zeros, or a folder and an ending such as ``.CEL`` or ``.bam``. Failing that, a sheet may hold the part that
    tells the names apart (``k1`` for ``LFQ intensity k1``) or their folder (``star/k1/Aligned.out.bam``), unless that
    is a bare number. Samples without a row are listed and kept unlabelled. Two rows that disagree about a sample are an
    error. A column that the data already has becomes ``name.1``.

    TCGA barcodes join at the level that the sheet has: aliquot, vial, sample or patient. A patient's row goes to all of
    that patient's samples, normal tissue included. The patient's part becomes ``obs["patient"]``, for ``groups=``; an
    h5ad, zarr or R file gets that column only with ``samples=``.

    Labels that differ only by case, spaces or a final full stop become one class, with a warning. Blank and ``NA``
    labels are missing; ``None`` and ``-`` are labels. The placeholders of TCGA and the GDC are missing too:
    ``[Not Available]``, ``[Unknown]`` and their like, ``not reported``, and ``'--`` or ``--``, except in a column with
    ``+`` or ``++``. The annotations within an h5ad, zarr or R file stay as they were saved. In a CLS file, code 0 is
    the first name listed, as in GenePattern; a warning says when GSEA would read it otherwise.

    .. rubric:: Tables

    Separator
        Tab, semicolon, comma, ``|`` or spaces, from the first lines.
    Header
        The row of distinct names above the numbers. Titles, comments, blank rows and footnotes are skipped. It may be
        one cell short, as R writes it. A lower row may name the id columns, as in NanoString's tables; the rows between
        describe the samples. A table without one is refused.
    Orientation
        The first of: ``genes_in=``; the side that the sample sheet names; a row or column named ``groupby=``; names
        that only genes or samples have (``ENSG…``, ``1000_at``, ``GSM…``, ``TCGA-…``); a column of labels such as
        ``class``, unless the table is tall and its ids are headed like genes or number over 2,000; the heading of the
        ids; genes in rows. A heading such as ``sample`` may also name the header: in a table of up to 2,000 rows that
        is not wide, the side with numbered names (``P1``, ``P2``) holds the samples, and a warning says when a bare
        ``sample`` leaves it open, or when the column of labels may describe genes.
    Ids
        The first column, unless it holds descriptions, row numbers or values and another holds ids. They stay text:
        ``NA``, ``007``. Ids that Excel turned into dates are reported, not repaired.
    Repeated names
        All rows are kept, as ``A``, ``A-1``, with the column ``original_name``.
    Annotations among the values
        Text rows and columns go to ``obs`` or ``var``. So do numeric ones with a known name (``Length``, ``Entrez``,
        ``GWEIGHT``, ``logFC``, ``age``, ``batch``, ``Total``, ``__no_feature``), and a leading column of a few
        whole-number codes. All others are judged as below. Detection calls and their p-values are dropped.
    Decimal mark
        From the numbers themselves, with thousands marks allowed. Where ``1.234`` or ``1,234`` could be either, the
        error asks for ``decimal=``.
    Missing values
        Blank, ``NA``, ``NaN``, ``N/A``, ``null``, ``None``, ``ND``, ``missing``, ``-``, ``.``, ``?``, and spreadsheet
        errors such as ``#DIV/0!``. Other text among numbers is an error that names the cell.
    Short or long rows
        An error that names the line. A plain table, an ARFF file or a SOFT file without table markers cut at the end of
        a line, or any cut inside the last number, cannot be told from a whole one.

    .. rubric:: What is a sample, and what a gene

    In tables, ARFF files, and the data frames and dense matrices of R files, each column and row is compared with the
    others. Values are unlike if they are whole numbers among fractions or the reverse, lie far outside the others'
    range, or, for a sample, are uncorrelated with samples that correlate.

    - A sample's name is odd if it has no number where the others are like ``k1`` or ``WT_2``. A would-be sample is set
      aside if its values are unlike and its name is not numbered like a sample's; or if it has either sign and the
      sample sheet lacks it.
    - A gene's name is odd if it is outside the family of nearly all others (``ENSG…``), or is words in a style that few
      have, as ``os_months`` among symbols. A would-be gene is set aside if its name is odd words, and it stands before
      or after all genes, among numbered ids or far out of range; or if its numbers are of the other kind, and its name
      is odd or it stands at an end.

    What is set aside goes to ``var`` or ``obs``, and a warning names it. So does a column with an odd name and text
    among its numbers, such as one of chromosomes. What shows a sign but is not set aside stays in ``X``, with a
    warning. A sample that the sheet names always stays. In a table of over 2,000 genes, only those at the ends are set
    aside, and odd names between them, such as ``Y_RNA``, are logged.

    Where the columns hold several measures, the error shows each group, and ``columns=`` picks the values. That is so
    when they are named for different units (``k1_count``, ``k1_FPKM``; ``TPM``, ``NumReads``; ``LFQ intensity k1``,
    ``Score``), or when a quarter of them hold another kind or range of numbers. ``columns=`` takes a pattern with ``*``
    and ``?``, in any case, or a list of them. The columns that it matches are the values, whatever they hold. Others
    that are named for a unit are dropped, and the rest become annotations.

    .. rubric:: Folders

    Files
        The commonest kind of table in the folder and in its folders, one level down. Logs and alignments are skipped. A
        warning names a file with the same ending that is no such table, and a sample's folder without one. Where two
        kinds tie, ``name="*.genes.results"`` chooses.
    Sample names
        Each file's folder, if it has its own; else its name without the ending that all share.
    Values
        The only column of numbers, or that of counts; ``columns="TPM"`` takes another. Of STAR's and the GDC's three,
        ``stranded_first`` or ``stranded_second`` if it has over 80% of the stranded reads in every sample, else
        ``unstranded``. The log says which.
    Genes
        Joined by id; a file with other ids is an error. Rows such as ``__no_feature`` go to ``obs``, and columns of
        text to ``var``.

    .. rubric:: R files

    Matrix, dense or of the Matrix package
        Genes are in rows, unless the sample sheet, the names or labels saved beside it show otherwise.
    Data frame
        It is turned as a table is. Columns of text, and numbers named like ``entrez_id``, ``Length`` or ``class``,
        describe the rows. Without row names, the first column of text whose values mostly differ gives the ids.
    ``list(x, y)``, as for pamr
        The length of ``y`` shows where the samples are, and the labels are ``obs["y"]``.
    ``DGEList``, ``EList``
        ``counts`` or ``E`` is read, with the sample and gene tables.

    Vectors saved beside a matrix or data frame, as by ``save(X, y, batch)``, become columns of ``obs`` if they have a
    value for each sample: by name if both have names, else in order.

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
