"""Plots of ``tl.shrunken_centroids``."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes

from .. import get
from .._base.errors import InputError, check_count
from .._base.types import Record
from ._classes import class_colours
from ._style import GREY, INK, NARROW, axes, label, legend_above


def message(ax: Axes, text: str) -> Axes:
    """A sentence in place of a plot that would be empty."""
    ax.text(0.5, 0.5, text, ha="center", va="center", transform=ax.transAxes)
    ax.set_axis_off()
    return ax


def _threshold_axis(ax: Axes, table: pd.DataFrame, chosen: float) -> None:
    """Thresholds below, the number of genes above, and a line at the chosen threshold."""
    ax.axvline(chosen, color=GREY, linestyle="--", linewidth=1, label="chosen threshold")
    ax.set_xlabel("Threshold")
    ax.locator_params(nbins=5)
    above: Record = {"transform": ax.get_xaxis_transform(), "ha": "center", "va": "bottom", "size": 8}
    marked = table.iloc[:: -(-len(table) // 6)]
    for at, (threshold, n_genes) in enumerate(zip(marked["threshold"], marked["n_genes"], strict=True)):
        ax.text(threshold, 1.01, f"{n_genes:,}" + " genes" * (at == 0), **above)
    legend_above(ax, 3, 56, fontsize=8, bbox_to_anchor=(0, 1.08))


def centroid_cv(adata: AnnData, key: str = "shrunken_centroids", *, ax: Axes | None = None) -> Axes:
    """Cross-validation error against the threshold, overall and by class, as ``pamr.plotcv`` draws it.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.shrunken_centroids(adata, "mll", outer_cv=None)
    >>> gs.pl.centroid_cv(adata).get_xlabel()
    'Threshold'
    """
    path, summary, ax = get.table(adata, key, "path"), get.summary(adata, key), axes(ax, NARROW, 2.9)
    ax.plot(path["threshold"], path["cv_error"], "o-", color=INK, markersize=3, label="all samples", zorder=3)
    for name, shade in class_colours(adata, key).items():
        ax.plot(path["threshold"], path[f"error_{name}"], color=shade, linewidth=1.1, label=label(name, 22))
    ax.set_ylabel("Cross-validation error")
    _threshold_axis(ax, path, summary["threshold"])
    return ax


def centroid_fdr(adata: AnnData, key: str = "shrunken_centroids", *, ax: Axes | None = None) -> Axes:
    """The estimated share of false genes against the threshold, as ``pamr.plotfdr`` draws it.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.shrunken_centroids(adata, "mll", outer_cv=None, permutations=20)
    >>> gs.pl.centroid_fdr(adata).get_ylabel()
    'False discovery rate'
    """
    if "fdr" not in get.table_names(adata, key):
        raise InputError(f"Result {key!r} has no false discovery rates. Run it again with permutations=100.")
    table, ax = get.table(adata, key, "fdr"), axes(ax)
    if table.empty:
        return message(ax, "No gene survives any threshold.")
    ax.plot(table["threshold"], table["median_fdr"], "o-", color=INK, markersize=3, label="median")
    ax.plot(table["threshold"], table["fdr_90"], color=GREY, linewidth=1.1, label="90th percentile")
    ax.set_ylabel("False discovery rate")
    _threshold_axis(ax, table, get.summary(adata, key)["threshold"])
    return ax


def centroids(
    adata: AnnData,
    key: str = "shrunken_centroids",
    *,
    n_genes: int = 30,
    gene_symbols: str | None = "symbol",
    ax: Axes | None = None,
) -> Axes:
    """The strongest genes' shrunken differences from the overall centroid, a column of bars for each class.

    ``gene_symbols`` is a column of ``var`` to show beside the genes' names, if it exists.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.shrunken_centroids(adata, "mll", outer_cv=None)
    >>> gs.pl.centroids(adata, n_genes=5).get_yticklabels()[0].get_text()
    'MEIS1 (40763_at)'
    """
    genes, classes = get.table(adata, key, "genes"), get.summary(adata, key)["classes"]
    scores = genes[[f"score_{name}" for name in classes]].head(check_count("n_genes", n_genes))
    ax = axes(ax, min(max(NARROW, 2 + 0.5 * len(classes)), 12), 1.2 + 0.17 * len(scores))
    if scores.empty:
        return message(ax, "No gene survives the threshold:\nevery sample gets the class with the largest prior.")
    reach, rows = np.abs(scores.to_numpy()).max(), np.arange(len(scores))
    for k, shade in enumerate(class_colours(adata, key).values()):
        ax.barh(rows, 0.46 * scores.iloc[:, k] / reach, 0.7, left=k, color=shade)
        ax.axvline(k, color=GREY, linewidth=0.6)
    symbols: dict[Any, Any] = adata.var[gene_symbols].dropna().to_dict() if gene_symbols in adata.var else {}
    names = [f"{symbols[gene]} ({gene})" if symbols.get(gene, "") not in ("", gene) else gene for gene in scores.index]
    ax.set_yticks(rows, [label(name, 26) for name in names], fontsize=8)
    ax.tick_params(axis="y", length=0)
    ax.set_xticks(range(len(classes)), [label(name, 12, 2) for name in classes], rotation=90 * (len(classes) > 3))
    ax.set(xlim=(-0.5, len(classes) - 0.5), ylim=(len(scores) - 0.4, -0.6))
    ax.set_xlabel(f"Lower (left) or higher (right) than overall;\nthe longest bar is {reach:.2g} standardised units")
    ax.set_title(f"{len(scores)} of {len(genes):,} surviving genes", fontsize="medium")
    return ax
