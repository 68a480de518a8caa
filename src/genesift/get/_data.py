"""The expression matrix of an AnnData."""

from anndata import AnnData

from .._base.errors import InputError, check_choice
from .._base.types import Matrix
from ..study.matrix import as_matrix, with_genes


def expression(adata: AnnData, layer: str | None = None) -> Matrix:
    """Return ``X`` or a layer with its gene names, as genesift's estimators take it. Nothing is copied.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.get.expression(adata).shape
    (128, 12625)
    """
    if not isinstance(adata, AnnData):
        raise InputError(f"adata is a {type(adata).__name__}. Give an AnnData; gs.read makes one from a file.")
    if layer is not None:
        check_choice("layer", layer, [name for name in adata.layers if name is not None])
    values = adata.X if layer is None else adata.layers[layer]
    if values is None:
        raise InputError("adata.X is empty. Name the layer that holds the expression values, with layer=.")
    return with_genes(as_matrix(values), adata.var_names)
