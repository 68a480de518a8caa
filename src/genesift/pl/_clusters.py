"""Plots of clusters and of their validation."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from .. import get
from .._base.errors import InputError
from ._style import (
    DIVERGING,
    GREY,
    INK,
    NARROW,
    PALETTE,
    SEQUENTIAL,
    axes,
    colour,
    colour_key,
    label,
    legend_above,
    shade_cells,
    write_cells,
)

#: Names written along one axis; of more, every few are.
MOST_TICKS = 24
#: The columns of the comparison that are drawn, and their headings.
MEASURES = {
    "silhouette": "Silhouette",
    "adjusted_rand": "Stability",
    "coherence_gap": "Coherence\ngap",
    "gap": "Gap\nstatistic",
    "adjusted_fom": "Adjusted\nFOM",
    "reference_adjusted_rand": "Agreement",
}


def _labels(names: Iterable[object]) -> tuple[list[str], float]:
    """Names as labels, and the inches that the longest needs."""
    labels = [label(name, 36) for name in names]
    return labels, 0.08 * max(map(len, labels), default=0)


def _name_ticks(axis: Any, labels: list[str], **text: Any) -> None:
    step = -(-len(labels) // MOST_TICKS)
    axis.set_ticks(range(0, len(labels), step), labels[::step], **text)


def _cluster_rows(ax: Axes | None, names: Iterable[object], sizes: Iterable[int], row: float = 0.28) -> Axes:
    """Axes with a row for each cluster, the first on top."""
    labels, room = _labels(names)
    ax = axes(ax, NARROW + max(room - 1, 0), min(1.4 + row * len(labels), 10))
    _name_ticks(ax.yaxis, [f"{name} (n = {size:,})" for name, size in zip(labels, sizes, strict=True)])
    ax.set(ylim=(len(labels) - 0.4, -0.6), ylabel="Cluster")
    return ax


def cluster_profiles(adata: AnnData, key: str = "cluster", *, ax: Axes | None = None) -> Axes:
    """Draw each cluster's mean profile with a band of one SD, all on one scale.

    Clusters of samples, or more than twelve, become a heat map. ``key="cluster_coherence"`` serves any labels.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()[:, :300].copy()
    >>> gs.tl.cluster(adata, 4, standardize=True)
    >>> ax = gs.pl.cluster_profiles(adata)
    """
    clusters, profiles, summary = (
        get.table(adata, key, "clusters"),
        get.table(adata, key, "profiles"),
        get.summary(adata, key),
    )
    mean, sd = (profiles[name].to_numpy().reshape(len(clusters), -1) for name in ("mean", "sd"))
    conditions = [label(name, 16) for name in profiles["condition"][: mean.shape[1]]]
    lines = summary["axis"] == "genes" and len(clusters) <= len(PALETTE)
    ax = _cluster_rows(ax, clusters["cluster"], clusters["size"], 0.6 if lines else 0.35)
    if lines:
        sd = np.nan_to_num(sd)
        low, high = np.nanmin(mean - sd), np.nanmax(mean + sd)
        middle, unit, x = (low + high) / 2, (high - low) or 1, np.arange(mean.shape[1])
        for row, (y, band) in enumerate(zip((middle - mean) / unit, sd / unit, strict=True)):
            ax.axhline(row + middle / unit * (low < 0 < high), color=GREY, linewidth=0.5)
            ax.fill_between(x, row + y - band, row + y + band, color=colour(row), alpha=0.25, linewidth=0)
            ax.plot(x, row + y, color=colour(row), linewidth=1.4)
        ax.set_title(f"Mean ± SD; each row spans {low:.3g} to {high:.3g}", loc="left", size=9)
        ax.margins(x=0.01)
    else:
        limit = np.nanmax(np.abs(mean))
        scale = {"cmap": DIVERGING, "vmin": -limit, "vmax": limit} if np.nanmin(mean) < 0 else {"cmap": SEQUENTIAL}
        image = ax.imshow(mean, aspect="auto", interpolation="nearest", **scale)
        colour_key(ax, image, "Mean", 0.35 + _labels(conditions[:MOST_TICKS])[1])
    _name_ticks(ax.xaxis, conditions, rotation=90, size=8)
    ax.set_xlabel(label(summary["reduction"], 44, 2) or ("Sample" if summary["axis"] == "genes" else "Gene (centred)"))
    return ax


def figure_of_merit(
    adata: AnnData, key: str = "figure_of_merit", *, adjusted: bool = True, ax: Axes | None = None
) -> Axes:
    """Draw each method's figure of merit against the number of clusters. Look for where it stops falling.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()[:10, :200].copy()
    >>> gs.tl.figure_of_merit(adata, method=["kmeans", "ward"])
    >>> ax = gs.pl.figure_of_merit(adata)
    """
    table, ax = get.table(adata, key, "merit"), axes(ax)
    for i, (method, rows) in enumerate(table.groupby("method", sort=False, observed=True)):
        figures = rows["adjusted_fom" if adjusted else "fom"]
        ax.plot(
            rows["n_clusters"], figures, marker="osD^v"[i % 5], markersize=4, color=colour(i), label=label(method, 30)
        )
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel="Number of clusters", ylabel="Adjusted figure of merit" if adjusted else "Figure of merit")
    ax.legend(frameon=False)
    return ax


def gap_statistic(adata: AnnData, key: str = "gap_statistic", *, ax: Axes | None = None) -> Axes:
    """Draw the gap, with its standard error, against the number of clusters, and mark the choice.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()[:10, :200].copy()
    >>> gs.tl.gap_statistic(adata, 5, n_references=10)
    >>> ax = gs.pl.gap_statistic(adata)
    """
    table, summary, ax = get.table(adata, key, "gap"), get.summary(adata, key), axes(ax)
    ax.errorbar(table["n_clusters"], table["gap"], table["se"], marker="o", markersize=4, capsize=3, color=INK)
    chosen = f"Chosen: {summary['n_clusters']}" + (", the largest tried" if summary["at_limit"] else "")
    ax.axvline(summary["n_clusters"], color=GREY, linestyle="--", linewidth=1, label=chosen)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel="Number of clusters", ylabel="Gap ± standard error")
    legend_above(ax)
    return ax


def compare_clusterings(
    adata: AnnData, key: str = "compare_clusterings", *, n_rows: int = 15, ax: Axes | None = None
) -> Axes:
    """Draw the best rows of the comparison. In each column, darker is better.

    The figure of merit is in the data's units, so it is shaded within each preprocessing.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()[:10, :200].copy()
    >>> gs.tl.compare_clusterings(adata, [2, 3], method="kmeans")
    >>> ax = gs.pl.compare_clusterings(adata)
    """
    table = get.table(adata, key, "comparison").sort_values("rank")
    values = table[[name for name in MEASURES if name in table]]
    shade = values.rank(pct=True)
    shade["adjusted_fom"] = table.groupby("preprocessing", observed=True)["adjusted_fom"].rank(
        ascending=False, pct=True
    )
    settings = ["method", *(name for name in ("metric", "preprocessing") if table[name].nunique() > 1)]
    names = [
        ", ".join([f"k = {row['n_clusters']}", *(label(row[name], 20) for name in settings)]).replace(", none", "")
        + " (lopsided)" * row["lopsided"]
        for _, row in table[:n_rows].iterrows()
    ]
    ax = axes(ax, 1.5 + 0.62 * values.shape[1], 1.0 + 0.22 * len(names))
    shade_cells(ax, shade[:n_rows], 1)
    write_cells(ax, values[:n_rows].map("{:.3f}".format), shade.to_numpy() > 0.7)
    ax.set_yticks(range(len(names)), names, size=8)
    ax.set_xticks(range(values.shape[1]), [MEASURES[name] for name in values], size=8)
    ax.tick_params(labeltop=True, labelbottom=False)
    return ax


def cluster_stability(adata: AnnData, key: str = "cluster_stability", *, ax: Axes | None = None) -> Axes:
    """Draw the stability of each cluster's members: their range, middle half and median.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()[:10, :200].copy()
    >>> gs.tl.cluster(adata, 3)
    >>> gs.tl.cluster_stability(adata, n_replicas=10)
    >>> ax = gs.pl.cluster_stability(adata)
    """
    clusters, summary = get.table(adata, key, "clusters"), get.summary(adata, key)
    members = get.table(adata, key, summary["axis"])
    ax = _cluster_rows(ax, clusters["cluster"], clusters["size"])
    for row, name in enumerate(clusters["cluster"]):
        least, lower, median, upper, most = members["stability"][members["cluster"] == name].quantile(
            [0, 0.25, 0.5, 0.75, 1]
        )
        ax.hlines([row, row], [least, lower], [most, upper], color=colour(row), linewidth=[1, 8])
        ax.plot(median, row, "o", color="white", markeredgecolor="black", markersize=6)
    ax.set(xlim=(-0.02, 1.02), xlabel="Share of noisy replicas in its own cluster")
    ax.set_title(f"Range, middle half, median; adj. Rand {summary['adjusted_rand']:.2f}", loc="left", size=9)
    return ax


def co_clustering(adata: AnnData, key: str = "cluster_stability", *, ax: Axes | None = None) -> Axes:
    """Draw how often each pair of objects is clustered together. Stable clusters are bright blocks.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()[:10, :200].copy()
    >>> gs.tl.cluster(adata, 3)
    >>> gs.tl.cluster_stability(adata, n_replicas=10)
    >>> ax = gs.pl.co_clustering(adata)
    """
    pairs, summary = get.table(adata, key, "pairs"), get.summary(adata, key)
    if pairs.empty:
        raise InputError(f"Result {key!r} has no pair. Give gs.tl.cluster_stability two or more names in pairs=.")
    n = int(np.sqrt(2 * len(pairs))) + 1
    rates = np.ones((n, n))
    rates[np.triu_indices(n, 1)] = rates.T[np.triu_indices(n, 1)] = pairs["rate"]
    room = _labels(pairs["second_cluster"].unique())[1]
    ax = axes(ax, 3.4 + room, 3.6 + room)
    image = ax.imshow(rates, cmap=SEQUENTIAL, vmin=0, vmax=1, aspect="auto", interpolation="nearest")
    colour_key(ax, image, "Share of replicas together", 0.4 + room)
    clusters = pd.Series([pairs["first_cluster"].iloc[0], *pairs["second_cluster"][: n - 1]])
    blocks = clusters.index.to_series().groupby(clusters, sort=False).agg(["mean", "max", "size"])
    for edge in blocks["max"].iloc[:-1] + 0.5:
        ax.axhline(edge, color="white", linewidth=0.6)
        ax.axvline(edge, color="white", linewidth=0.6)
    roomy = blocks[blocks["size"] >= n / 30]
    names = _labels(roomy.index)[0]
    ax.set_yticks(roomy["mean"], names)
    ax.set_xticks(roomy["mean"], names, rotation=90 * any(len(name) > 2 for name in names))
    ax.set_xlabel(f"{n:,} of {summary['n_objects']:,} {summary['axis']}, by cluster and stability")
    return ax


def cluster_coherence(adata: AnnData, key: str = "cluster_coherence", *, ax: Axes | None = None) -> Axes:
    """Draw each cluster's R^2 beside that of the null. The distance between them is the gap.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()[:10, :200].copy()
    >>> gs.tl.cluster(adata, 3, standardize=True)
    >>> gs.tl.cluster_coherence(adata, n_permutations=20)
    >>> ax = gs.pl.cluster_coherence(adata)
    """
    table = get.table(adata, key, "clusters")
    ax, rows = _cluster_rows(ax, table["cluster"], table["size"]), np.arange(len(table))
    ax.hlines(rows, table["null_r_squared"], table["r_squared"], color=GREY, linewidth=0.6, linestyle=":")
    ax.errorbar(table["null_r_squared"], rows, xerr=2 * table["null_sd"], fmt="|", color=GREY, label="Null ± 2 SD")
    significant = (table["q_value"] <= 0.05).to_numpy()
    for among, face, name in ((significant, INK, "q ≤ 0.05"), (~significant, "white", "Not significant")):
        if among.any():
            ax.plot(table["r_squared"][among], rows[among], "o", color=INK, markerfacecolor=face, label=name)
    ax.set(xlim=(-0.02, 1.02), xlabel="R², the share of variance in the mean profile")
    legend_above(ax, 2)
    return ax


def cluster_agreement(adata: AnnData, key: str = "cluster_agreement", *, ax: Axes | None = None) -> Axes:
    """Draw the table of clusters against reference classes, with matched ones along the diagonal.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.cluster(adata, 2, axis="samples")
    >>> gs.tl.cluster_agreement(adata, "cluster", "BT")
    >>> ax = gs.pl.cluster_agreement(adata)
    """
    counts, params = get.table(adata, key, "contingency"), get.params(adata, key)
    matched = list(get.table(adata, key, "matching")["reference"].dropna())
    counts = counts[[*matched, *counts.columns.difference(matched, sort=False)]]
    (rows, left), (columns, below) = _labels(counts.index), _labels(counts.columns)
    ax = axes(ax, min(2 + 0.3 * len(columns), 8) + left, min(1.4 + 0.3 * len(rows), 9) + below)
    image = ax.imshow(counts, aspect="auto", cmap="Purples", vmin=0, interpolation="nearest")
    if max(counts.shape) <= 20:
        write_cells(ax, counts.astype(str).replace("0", ""), counts.to_numpy() > 0.55 * counts.to_numpy().max())
    else:
        colour_key(ax, image, params["axis"].capitalize(), 0.4 + below)
    _name_ticks(ax.yaxis, rows)
    _name_ticks(ax.xaxis, columns, rotation=90 * any(len(name) > 3 for name in counts))
    ax.set(xlabel=label(params["reference"]), ylabel=label(params["groupby"]))
    ax.set_title(f"Adjusted Rand index {get.summary(adata, key)['adjusted_rand']:.2f}", loc="left", size=9)
    return ax


def extend_clusters(adata: AnnData, key: str = "extend_clusters", *, ax: Axes | None = None) -> Axes:
    """Draw each cluster's core, the members that rejoined it, and the new ones.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()[:30, :200].copy()
    >>> gs.tl.cluster(adata, 3, standardize=True)
    >>> gs.tl.extend_clusters(adata)
    >>> ax = gs.pl.extend_clusters(adata)
    """
    table = get.table(adata, key, "clusters")
    ax, left = _cluster_rows(ax, table["cluster"], table["size"]), np.zeros(len(table))
    parts = {"Core": table["n_core"], "Rejoined": table["n_extension"] - table["n_new"], "New": table["n_new"]}
    for shade, (name, counts) in zip((INK, GREY, "#C9C9C9"), parts.items(), strict=True):
        ax.barh(range(len(table)), counts, 0.7, left, color=shade, label=name)
        left = left + counts.to_numpy()
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, nbins=6))
    ax.set(xlim=(0, max(left.max(), 1) * 1.03), xlabel=get.summary(adata, key)["axis"].capitalize())
    legend_above(ax)
    return ax
