"""Which ids of an AnnData's genes an ontology knows."""

import re
from typing import Any

import pandas as pd
from anndata import AnnData

from .._base.errors import InputError, listing
from .._base.log import logger
from ..ontology import Ontology, best_ids
from ..ontology.genes import tidy_ids
from ._inputs import column

_ID_COLUMN = re.compile(r"entrez|ncbi|locus|gene.?ids?$|^gene$|^eg$", re.IGNORECASE)


def may_hold_ids(name: str, values: pd.Series) -> bool:
    """Counts, ranks and cluster numbers would pass for Entrez ids, so numbers need a telling column name."""
    if _ID_COLUMN.search(name):
        return True
    return values.dtype.kind == "O" and pd.to_numeric(values.dropna()[:100].astype(object), "coerce").isna().any()


def gene_ids_of(adata: AnnData, ontology: Ontology, gene_ids: Any = None) -> tuple[str, Any]:
    """Where the ids come from, and one id for each gene.

    ``gene_ids`` is a column of ``var``, the ids themselves, or None for whichever of ``var_names`` and the
    columns of ``var`` matches the most genes.
    """
    if gene_ids is None:
        columns = {str(name): values for name, values in adata.var.items() if may_hold_ids(str(name), values)}
        candidates = {"var_names": adata.var_names} | columns
        best = best_ids(ontology.genes, candidates)
        logger.info("Matching genes to the ontology by %s.", best)
        return best, candidates[best]
    return given_ids(adata, gene_ids)


def given_ids(adata: AnnData, gene_ids: Any) -> tuple[str, Any]:
    """As :func:`gene_ids_of`, for a column's name or the ids themselves."""
    if isinstance(gene_ids, str):
        return gene_ids, adata.var_names if gene_ids == "var_names" else column(adata.var, gene_ids, "gene column")
    if isinstance(gene_ids, pd.Series) and gene_ids.index.is_unique and adata.var_names.isin(gene_ids.index).all():
        gene_ids = gene_ids[adata.var_names]
    if len(gene_ids) != adata.n_vars:
        raise InputError(f"gene_ids has {len(gene_ids):,} entries for {adata.n_vars:,} genes. Give one for each gene.")
    return "custom", gene_ids


def ids_by_name(adata: AnnData, ids: Any) -> dict[str, Any]:
    """Each gene's id under its name, which is all that a model behind preprocessing steps knows of a column."""
    if not adata.var_names.is_unique:
        counts = pd.Series(tidy_ids(ids), adata.var_names).groupby(level=0).nunique()
        if (counts > 1).any():
            raise InputError(
                f"var_names repeats {listing(counts.index[counts > 1])} for different genes, which cannot be told "
                "apart after preprocessing. Call adata.var_names_make_unique() first."
            )
    return dict(zip(adata.var_names, ids, strict=True))
