"""AnnData to and from Bioconductor's containers in a running R."""

import sys
import threading
from typing import Any

from anndata import AnnData

from .._base.errors import InputError
from ..io.r.objects import Losses
from ..io.r.plain import holds_expression, object_to_anndata
from ..io.r.read import EXPECTED, explained
from ..io.r.to_r import CLASSES, anndata_to_lists, fitting_class
from ..io.tables.orientation import Hints
from ._session import into_r, out_of_r, rinterface, session


def to_r(adata: AnnData, r_class: str, layer: str | None = None) -> Any:
    """Build an object of one of the three classes."""
    rinterface()
    lost = Losses()
    parts = anndata_to_lists(adata, r_class, lost, layer)
    with session() as bridge:
        built = bridge["build"](into_r(parts))
        # The thread that first imports rpy2.robjects is the only one that gets rpy2's default conversion rules.
        if "rpy2.robjects" in sys.modules or threading.current_thread() is threading.main_thread():
            from rpy2.robjects.methods import RS4

            built = RS4(built)
    lost.report(f"the {r_class}")
    return built


def to_expression_set(adata: AnnData, *, layer: str | None = None) -> Any:
    """Copy an AnnData to a Biobase ExpressionSet.

    ``X`` becomes ``exprs`` and the layers the other assays, all dense. ``obs`` and ``var`` become ``pData`` and
    ``fData``. One warning names whatever the class has no place for, such as ``obsm``.

    Parameters
    ----------
    adata
        The study.
    layer
        The layer that is to be ``exprs``, in place of ``X``.

    Returns
    -------
    An rpy2 S4 object.

    Examples
    --------
    >>> eset = gs.r.to_expression_set(gs.datasets.leukemia()[:5, :20])
    >>> eset.rclass[0]
    'ExpressionSet'
    """
    return to_r(adata, "ExpressionSet", layer)


def to_summarized_experiment(adata: AnnData, *, single_cell: bool | None = None, layer: str | None = None) -> Any:
    """Copy an AnnData to a SummarizedExperiment or a SingleCellExperiment.

    ``X`` and the layers become assays, and stay sparse if they are. ``obs``, ``var`` and ``uns`` become ``colData``,
    ``rowData`` and ``metadata``. The result is ranged if ``var`` has ``seqnames``, ``start``, ``end`` and ``strand``.

    Parameters
    ----------
    adata
        The study.
    single_cell
        Whether to make a SingleCellExperiment, with ``obsm`` as ``reducedDims`` and ``obsp`` as ``colPairs``.
        By default it is one if the study was one in R, or has such entries.
    layer
        The layer that is to be the main assay, in place of ``X``.

    Returns
    -------
    An rpy2 S4 object.

    Examples
    --------
    >>> se = gs.r.to_summarized_experiment(gs.datasets.leukemia()[:5, :20])
    >>> se.rclass[0]
    'SummarizedExperiment'
    """
    return to_r(adata, fitting_class(adata, CLASSES[1:]) if single_cell is None else CLASSES[1 + single_cell], layer)


def to_anndata(r_object: Any, *, genes_in: str | None = None) -> AnnData:
    """Copy an ExpressionSet, a SummarizedExperiment or a SingleCellExperiment from R.

    The result is what :func:`genesift.read` gives for the saved object. ``uns["r_origin"]`` records the R types,
    so that they come back, through an h5ad file too.

    Parameters
    ----------
    r_object
        An rpy2 object of one of those classes or a subclass; or a matrix, a data frame or ``list(x, y)``.
    genes_in
        ``"rows"`` or ``"columns"``, for the last three. See :func:`genesift.read`.

    Notes
    -----
    Columns are converted as follows, and back again:

    integer, logical
        ``int32``, ``bool``; with ``NA``, ``Int32``, ``boolean``
    double
        ``float64``. A missing value from Python is ``NA`` in a table, and ``NaN`` in a matrix; ``is.na`` is true of
        both
    character
        text; with ``NA``, categorical. ``"NA"`` stays text
    factor
        categorical, with its order and unused levels
    ``Date``, ``POSIXct``
        ISO 8601 text (times in UTC), because h5ad has no dates; ``pd.to_datetime`` parses it
    ``Rle``
        its values
    list, ``IntegerList``, ``CharacterList``
        JSON text in each row

    From Python, categories become text levels and ``datetime64`` becomes ``POSIXct``. Integers beyond 32 bits become
    doubles; in a table, those beyond 2^53 become text. An integer or logical matrix with ``NA`` is ``float64`` in
    Python.

    Rows without names are named by position, from ``"1"``. Repeated names are made unique (``A``, ``A-1``), with the
    originals in the column ``original_name``. In a key, ``/`` becomes ``_``, since h5ad forbids it. All three are
    undone on the way back, except that an ExpressionSet needs unique names.

    Examples
    --------
    >>> eset = gs.r.to_expression_set(gs.datasets.leukemia()[:5, :20])
    >>> gs.r.to_anndata(eset).shape
    (5, 20)
    """
    if not isinstance(r_object, rinterface().Sexp):
        raise InputError(f"r_object is a Python {type(r_object).__name__}. Give an rpy2 object: {EXPECTED}.")
    lost = Losses()
    with session(), explained("r_object"):
        item = out_of_r(r_object)
    if not holds_expression(item):
        raise InputError(f"r_object is an R {item.kind if item else 'NULL'}. Give {EXPECTED}.")
    with explained("r_object"):
        adata = object_to_anndata(item, lost, Hints(genes_in=genes_in))
    lost.report("AnnData")
    return adata
