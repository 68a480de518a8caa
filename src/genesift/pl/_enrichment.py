"""The best terms or words of each cluster."""

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes

from .. import get
from .._base.errors import check_choice, check_count
from ._style import GREY, INK, NARROW, axes, colour, label, names_over_bars

_MOST_ROWS = 24
#: Terms that share more of their genes than this (Jaccard) are drawn as one.
_ALIKE = 0.8


def _unlike(table: pd.DataFrame, most: int) -> pd.DataFrame:
    """The first terms whose genes are not nearly those of an earlier one."""
    shown: dict[int, set[str]] = {}
    for row, text in enumerate(table["genes"]):
        genes = set(text.split(", "))
        if all(len(genes & other) <= _ALIKE * len(genes | other) for other in shown.values()):
            shown[row] = genes
        if len(shown) == most:
            break
    return table.iloc[list(shown)]


def _best(table: pd.DataFrame, cluster: object, n_terms: int | None, level: float) -> pd.DataFrame:
    """Each cluster's best over-represented terms; the significant ones only, if there are any."""
    if cluster is not None:
        names = table["cluster"].astype(str)
        check_choice("cluster", str(cluster), names.unique())
        table = table[names == str(cluster)]
    table = table[(table["fold_enrichment"] > 1) & (table["genes"] != "")]
    if (table["q_value"] < level).any():
        table = table[table["q_value"] < level]
    if n_terms is None:
        n_terms = int(np.clip(_MOST_ROWS // max(table["cluster"].nunique(), 1), 1, 12))
    most = check_count("n_terms", n_terms)
    parts = [_unlike(part, most) for _, part in table.groupby("cluster", observed=True)]
    return pd.concat(parts) if parts else table


def _bars(adata: AnnData, key: str, cluster: object, n_terms: int | None, level: float, ax: Axes | None) -> Axes:
    table = get.table(adata, key)
    best = _best(table, cluster, n_terms, level)
    ax, several = (
        axes(ax, NARROW, 1.1 + 0.31 * max(len(best) + best["cluster"].nunique(), 3)),
        table["cluster"].nunique() > 1,
    )
    clusters = pd.Index(table["cluster"].unique()).get_indexer(best["cluster"])
    changes = np.diff(clusters, prepend=clusters[:1]) != 0
    rows = np.arange(len(best)) + 0.8 * np.cumsum(changes)
    lengths, found = -np.log10(best["q_value"].clip(lower=1e-300)), best["q_value"] < level
    shades = [(colour(at) if several else INK) if sure else GREY for at, sure in zip(clusters, found, strict=True)]
    bars = ax.barh(rows, lengths, 0.4, color=shades)
    counts = [f"{k} of {size}" for k, size in zip(best["n_overlap"], best["n_term"], strict=True)]
    ax.bar_label(bars, counts, padding=3, fontsize=8)
    names_over_bars(ax, rows, [label(name, 56) for name in best["name" if "name" in best else "term"]])
    ax.vlines(np.full(len(rows), -np.log10(level)), rows - 0.2, rows + 0.2, color="black", linewidth=0.8)
    ax.set(xlim=(0, 1.25 * max([*lengths, -np.log10(level)])), ylim=(max(rows, default=0) + 0.6, -1 - several))
    ax.set_xlabel(f"\N{MINUS SIGN}log₁₀ q-value; the mark is at q = {level:g}")
    if several:
        for name, first in pd.Series(rows).groupby(best["cluster"].to_numpy()).min().items():
            text = label(name if isinstance(name, str) and not name.isdigit() else f"Cluster {name}", 40)
            ax.text(0, first - 0.85, text, va="bottom", fontsize=8.5, weight="bold")
    release = get.summary(adata, key)["ontology_release"]
    title = (
        "Counts: genes in the cluster, of all with the term"
        if found.any()
        else f"No term is significant at q < {level:g}"
    )
    ax.set_title(title + (f"\nOntology release {label(release)}" if release else ""), loc="left", fontsize=9)
    return ax


def enrichment(
    adata: AnnData,
    key: str = "enrich",
    *,
    cluster: object = None,
    n_terms: int | None = None,
    level: float = 0.05,
    ax: Axes | None = None,
) -> Axes:
    """Draw each cluster's most over-represented terms. Of terms with nearly the same genes, only the best is shown.

    Parameters
    ----------
    cluster
        Show only this one.
    n_terms
        The most terms for each cluster; by default as many as stay readable.
    level
        Terms with a larger q-value are left out. If that leaves none, the best are drawn in grey.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.enrich(adata, ["CD3D", "CD3E", "CD3G", "CD247", "LCK", "ZAP70", "LAT"])
    >>> ax = gs.pl.enrichment(adata)
    """
    return _bars(adata, key, cluster, n_terms, level, ax)


def text_profiles(
    adata: AnnData,
    key: str = "text_profiles",
    *,
    cluster: object = None,
    n_terms: int | None = None,
    level: float = 0.05,
    ax: Axes | None = None,
) -> Axes:
    """Draw each cluster's most over-represented words. The options are those of :func:`enrichment`.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.text_profiles(adata, ["HOXA9", "HOXA5", "MEIS1", "FLT3"])
    >>> ax = gs.pl.text_profiles(adata)
    """
    return _bars(adata, key, cluster, n_terms, level, ax)
