"""The expression values, classes and gene names that a plot of some genes needs."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from anndata import AnnData

from .. import get
from .._base.errors import InputError, check_choice, check_count, listing
from .._base.types import Ints, Matrix
from ..study import Classes
from ..study.labels import Labels, encode_labels
from ..study.matrix import as_matrix, gene_names

#: The tools that choose genes, in the order in which a plot looks for one.
SELECTING = ("fit_signature", "shrunken_centroids", "rank_genes")


def first_result(adata: AnnData, key: str | None, kinds: Iterable[str]) -> str:
    """The key given, or that of a stored result of the first of these tools that has one."""
    stored, tools = get.results(adata), list(kinds)
    found = (name for kind in tools for name in (kind, *stored) if stored.get(name) == kind)
    return key or next(found, tools[0])


def symbols(adata: AnnData, genes: Iterable[str]) -> pd.Series:
    """Each gene's symbol, or "" where ``var`` gives none or only repeats its name."""
    names = pd.Index(genes, dtype=object)
    by_lower = {str(name).lower().replace(" ", "_"): name for name in adata.var.columns}
    column = next((by_lower[name] for name in ("symbol", "gene_symbol", "gene_name") if name in by_lower), None)
    if column is None:
        return pd.Series("", names, dtype=object)
    found = adata.var[column].astype(object)[~adata.var_names.duplicated()].reindex(names)
    return found.where(found.notna() & (found != names), "").astype(str).astype(object)


def gene_labels(adata: AnnData, genes: Iterable[str]) -> list[str]:
    """Labels such as ``MEIS1 (40763_at)``."""
    from ._style import label  # the answer in plain words needs this module, and no matplotlib

    return [label(f"{symbol} ({gene})" if symbol else gene, 32) for gene, symbol in symbols(adata, genes).items()]


def classes(adata: AnnData, groupby: str) -> Labels:
    """The samples' classes, in the order that the tools give them."""
    groupby = groupby if groupby in adata.obs else groupby.replace("/", "_")  # as h5ad holds it
    check_choice("sample column", groupby, adata.obs.columns)
    return encode_labels(adata.obs[groupby])


def values_of(adata: AnnData, key: str) -> Matrix:
    """The values on the scale, and under the names, that a result saw them. Batch effects are still in them."""
    params, summary = get.params(adata, key), get.summary(adata, key)
    X, scale = get.expression(adata, params.get("layer")), summary.get("scale")
    if "axis" in summary and "scaling" in summary:
        from ..tl._cluster_inputs import logged_values

        return logged_values(adata, params.get("layer"), params.get("preprocess", "auto"))[0]
    if scale in ("counts", "intensities"):
        from ..pp import AutoScale

        return AutoScale(scale).fit_transform(X)
    if scale is None and "preprocess" in params and "model" in adata.uns[key]:
        from ..evaluation import prepared

        return prepared(get.model(adata, key), X)
    return X


def classes_of(adata: AnnData, key: str) -> Labels:
    """The samples' classes, among those that a result compares."""
    labels = classes(adata, get.params(adata, key)["groupby"])
    kept = labels.positions(get.summary(adata, key)["classes"])
    return labels if (kept < 0).any() else Classes(labels.classes, labels.codes).keeping(kept)


def chosen_genes(adata: AnnData, key: str, n_genes: int | None, most: int) -> tuple[Matrix, Ints, pd.Index]:
    """The values as a result's model saw them, and the columns and names of its best genes.

    By default these are all the genes of a model, or the ``most`` best of a ranking.
    """
    genes = get.table(adata, key).index
    check_choice("tool that chooses genes:", get.results(adata)[key], SELECTING)
    if n_genes is not None or get.results(adata)[key] == "rank_genes":
        genes = genes[: most if n_genes is None else check_count("n_genes", n_genes)]
    if genes.empty:
        raise InputError(f"Result {key!r} kept no gene, so there is nothing to draw. Draw another result.")
    X = values_of(adata, key)
    names = pd.Index(gene_names(X))
    first = np.flatnonzero(~names.duplicated())
    at = names[first].get_indexer(genes)
    if (at < 0).any():
        raise InputError(f"The AnnData no longer has {listing(genes[at < 0])} of result {key!r}. Run the tool again.")
    return as_matrix(X), first[at], genes
