"""The steps, applied to an AnnData in place. With ``copy=True`` each changes and returns a copy instead."""

from typing import Any

from anndata import AnnData

from .._base.errors import InputError, check_choice
from .._base.log import logger
from .._base.types import Matrix
from ..get import expression
from ..stats.estimator import GeneTransformer
from ..study.matrix import as_matrix, in_memory, with_genes
from .steps import AutoScale, Clip, CollapseProbes, Impute, Log, LogCPM, VariationFilter


def _target(adata: AnnData, copy: bool) -> AnnData:
    """The AnnData to change: never the parent of a view, and never a file."""
    if adata.isbacked:
        if not copy:
            raise InputError(
                "adata is backed by a file. Pass copy=True to load it, or a step as preprocess= to a tool."
            )
        return adata.to_memory(copy=True)
    if adata.is_view and not copy:
        adata._inplace_subset_obs(slice(None))
    return adata.copy() if copy else adata


def _assign(adata: AnnData, layer: str | None, values: Matrix) -> None:
    if layer is None:
        adata.X = None  # else anndata may write into the old array, and keep its type
        adata.X = values
    else:
        adata.layers[layer] = values


def _change(step: GeneTransformer, adata: AnnData, layer: str | None, copy: bool) -> AnnData | None:
    before = as_matrix(expression(adata, layer))
    values = in_memory(step.fit_transform(before))
    adata = _target(adata, copy)
    if values is not before:
        _assign(adata, layer, values)
    return adata if copy else None


def clip(
    adata: AnnData,
    floor: float | None = None,
    ceiling: float | None = None,
    *,
    layer: str | None = None,
    copy: bool = False,
) -> AnnData | None:
    """Raise the values of ``X`` or a layer to ``floor``, and lower them to ``ceiling``.

    Examples
    --------
    >>> float(gs.pp.clip(gs.datasets.leukemia(), floor=4, copy=True).X.min())
    4.0
    """
    return _change(Clip(floor, ceiling), adata, layer, copy)


def log(
    adata: AnnData, base: float = 2, *, offset: float = 0, layer: str | None = None, copy: bool = False
) -> AnnData | None:
    """Replace ``X`` or a layer by ``log(x + offset)``.

    Examples
    --------
    >>> from anndata import AnnData
    >>> gs.pp.log(AnnData(np.array([[10.0, 1000.0]])), base=10, copy=True).X
    array([[1., 3.]])
    """
    return _change(Log(base, offset), adata, layer, copy)


def log_cpm(adata: AnnData, *, target: float = 1e6, layer: str | None = None, copy: bool = False) -> AnnData | None:
    """Replace counts by ``log2(1 + counts per million)``, or per ``target``.

    Examples
    --------
    >>> from anndata import AnnData
    >>> gs.pp.log_cpm(AnnData(np.array([[10, 70]])), target=8, copy=True).X
    array([[1., 3.]])
    """
    return _change(LogCPM(target), adata, layer, copy)


def auto_scale(adata: AnnData, *, layer: str | None = None, copy: bool = False) -> AnnData | None:
    """Log clearly unlogged intensities, depth-normalise and log counts, and leave the rest; see :class:`AutoScale`.

    Examples
    --------
    >>> from anndata import AnnData
    >>> gs.pp.auto_scale(AnnData(np.array([[0.5, 1024.0]])), copy=True).X
    array([[-1., 10.]])
    """
    step = AutoScale()
    result = _change(step, adata, layer, copy)
    logger.info(step.description_)
    return result


def impute(adata: AnnData, strategy: str = "mean", *, layer: str | None = None, copy: bool = False) -> AnnData | None:
    """Replace missing values by each gene's ``"mean"`` or ``"median"``.

    genesift's selectors and classifiers handle missing values themselves, inside each fold.

    Examples
    --------
    >>> from anndata import AnnData
    >>> gs.pp.impute(AnnData(np.array([[1.0], [np.nan], [3.0]])), copy=True).X.ravel()
    array([1., 2., 3.])
    """
    return _change(Impute(strategy), adata, layer, copy)


def filter_genes(adata: AnnData, *, layer: str | None = None, copy: bool = False, **limits: Any) -> AnnData | None:
    """Drop genes that vary too little. ``limits`` are those of :class:`VariationFilter`.

    This looks at all samples. For an accuracy estimate, pass ``preprocess=VariationFilter(...)`` to the tool instead.

    Examples
    --------
    >>> gs.pp.filter_genes(gs.datasets.leukemia(), n_top=1000, copy=True).shape
    (128, 1000)
    """
    kept = VariationFilter(**limits).fit(expression(adata, layer)).columns_
    adata = _target(adata, copy)
    adata._inplace_subset_var(kept)
    return adata if copy else None


def collapse_probes(
    adata: AnnData, by: str = "symbol", method: str = "max_mean", *, layer: str | None = None, copy: bool = False
) -> AnnData | None:
    """Keep one column for each gene in ``var[by]``, named by it; see :class:`CollapseProbes`.

    Writes ``var["probe"]``, the gene's best probe, whose annotation and other layers stay.

    Examples
    --------
    >>> "MEIS1" in gs.pp.collapse_probes(gs.datasets.leukemia(), "symbol", copy=True).var_names
    True
    """
    X = as_matrix(expression(adata, layer))
    check_choice("gene column", by, adata.var.columns)
    step = CollapseProbes(adata.var[by].reset_index(drop=True), method).fit(with_genes(X, adata.var_names))
    values = step.transform(X) if method == "mean" else None
    adata = _target(adata, copy)
    adata._inplace_subset_var(step.best_)
    if values is not None:
        _assign(adata, layer, values)
    adata.var["probe"] = adata.var_names
    adata.var_names = step.gene_ids_
    adata.var.index.name = None
    return adata if copy else None
