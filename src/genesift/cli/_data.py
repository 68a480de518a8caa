"""Read a command's data, and bring it to a log scale."""

from pathlib import Path
from typing import Any

from anndata import AnnData

from .. import get, io
from .._base.errors import InputError, check_choice
from .._base.log import logger

#: The layer of results.h5ad that holds the values after scaling.
SCALED = "auto_scaled"
#: The tools name their columns by the result's key and one of these.
_ENDINGS = ("", "_rank", "_frequency", "_error", "_stratum", "_has_promoter")


def load(path: Path, groupby: str | None = None, **options: Any) -> AnnData:
    """Read a matrix with the options of ``gs.read``, and make sure that it has the column of labels."""
    adata = io.read(path, groupby=groupby, **options)
    if groupby is not None:
        if adata.obs.columns.empty:
            raise InputError(
                f"{path} has no sample column {groupby!r}, nor any other. Give a sheet or CLS file with --samples."
            )
        check_choice(f"sample column of {path.name}:", groupby, adata.obs.columns)
    return adata


def forget_results(adata: AnnData, keep: list[str | None]) -> None:
    """Drop the results that a file already held, so that none passes for new. The columns in ``keep`` stay."""
    earlier = get.results(adata)
    if earlier:
        logger.info("Leaving out the earlier results in the file: %s.", ", ".join(earlier))
    for key in earlier:
        del adata.uns[key]
        for holder in (adata.obs, adata.var, adata.obsm, adata.varm):
            for name in (key + ending for ending in _ENDINGS):
                if name in holder and name not in keep:
                    del holder[name]


def add_scaled_layer(adata: AnnData, layer: str | None) -> tuple[Any, str]:
    """Scale raw values into the layer ``SCALED``. Return the step, None if there is nothing to do, and what it does."""
    from ..pp import AutoScale
    from ..stats.matrix import as_matrix, in_memory

    values = as_matrix(get.expression(adata, layer))
    step = AutoScale().fit(values)
    if step.kind_ == "unchanged":
        return None, step.description_
    adata.layers[SCALED] = in_memory(step.transform(values))
    return AutoScale(), step.description_
