"""Plots of gene rankings, and of how the chosen genes arrange the samples."""

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from .. import get
from .._base.errors import InputError, check_choice, check_count
from .._base.threads import serial_blas
from .._base.types import Bools, Record
from ._classes import class_colours
from ._style import GREY, INK, MARKERS, NARROW, axes, colour, label, legend_above, shade_cells, write_cells
from ._values import SELECTING, chosen_genes, classes_of, first_result, gene_labels, symbols

#: Of more samples than this, evenly spread ones are drawn.
_MOST_POINTS = 4000


def top_genes(adata: AnnData, key: str = "rank_genes", *, n_genes: int = 20, ax: Axes | None = None) -> Axes:
    """Draw each method's rank for the best genes; with one method, its scores.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.rank_genes(adata, "mll", methods=["ttest", "fisher"])
    >>> len(gs.pl.top_genes(adata, n_genes=10).get_yticks())
    10
    """
    best, methods = get.table(adata, key).head(check_count("n_genes", n_genes)), get.params(adata, key)["methods"]
    ax = axes(ax, max(3 + 0.55 * len(methods), 5.5), 1.2 + 0.22 * len(best))
    if len(methods) == 1:
        scores = best[f"{methods[0]}_score"]
        ax.barh(range(len(best)), scores.clip(upper=np.nan_to_num(scores[np.isfinite(scores)].max())), color=INK)
        ax.set(xlabel=f"Score ({methods[0]})", ylim=(len(best) - 0.4, -0.6))
    else:
        ranks = best[[f"{method}_rank" for method in methods]].astype(float)
        shade = (0.9 - np.log10(ranks.fillna(np.inf)) / 3).clip(lower=0)
        shade_cells(ax, shade, 0.9)
        write_cells(ax, ranks.map(lambda rank: f"{rank:.0f}" if rank < 1000 else "·"), shade.to_numpy() > 0.6)
        ax.set_xticks(range(len(methods)), methods, rotation=40, ha="right", rotation_mode="anchor", size=9)
        ax.set_title("Rank by each method (· is unranked, or past 999)", loc="left", size=9)
    ax.set_yticks(range(len(best)), gene_labels(adata, best.index), size=9)
    return ax


def _effect(summary: Record) -> str:
    if "classes" not in summary:
        return "Log hazard ratio" if summary["outcome"] == "survival" else "Slope: log fold change for one unit"
    others = [name for name in summary["classes"] if name != summary["reference"]]
    compared = label(others[0], 20) if len(others) == 1 else "the furthest class"
    return f"Log fold change: {compared} against {label(summary['reference'], 20)}"


def _sides(adata: AnnData, key: str, genes: pd.DataFrame) -> list[tuple[Bools, str, str]]:
    """The genes that are highest in each class, or that fall and rise; with their words and colour."""
    colours, rises = class_colours(adata, key), genes["log_fc"].to_numpy() > 0
    if not colours:
        return [(~rises, "falling", colour(0)), (rises, "rising", colour(1))]
    if len(colours) > 2:
        highest = genes["highest_in"].astype(str).to_numpy()
        return [(highest == name, f"highest in {label(name, 14)}", shade) for name, shade in colours.items()]
    reference = str(get.summary(adata, key)["reference"])
    names = sorted(colours, key=lambda name: name != reference)
    return [(rises == (name != reference), f"higher in {label(name, 14)}", colours[name]) for name in names]


def volcano(adata: AnnData, key: str = "rank_genes", *, n_labels: int = 8, ax: Axes | None = None) -> Axes:
    """Draw each gene's p-value against its log fold change, with those at q <= 0.05 in colour and the best named.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.rank_genes(adata, "mll", methods="ttest", classes=["other", "MLL"])
    >>> gs.pl.volcano(adata).get_xlabel()
    'Log fold change: MLL against other'
    """
    genes, summary = get.table(adata, key), get.summary(adata, key)
    if "log_fc" not in genes:
        raise InputError(f"Result {key!r} has no gene test. Run gs.tl.rank_genes again.")
    genes = (
        genes.filter(["log_fc", "p_value", "q_value", "highest_in"])
        .dropna(subset="log_fc")
        .sort_values("p_value", kind="stable")
    )
    x, y = genes["log_fc"].to_numpy(), -np.log10(genes["p_value"].clip(lower=1e-300).to_numpy())
    found, ax = genes["q_value"].to_numpy() <= 0.05, axes(ax, NARROW, 3.6)
    style: Record = {"markersize": 3, "markeredgewidth": 0, "alpha": 0.7, "rasterized": True}
    for side, words, shade in _sides(adata, key, genes):
        among = found & side
        ax.plot(x[among], y[among], "o", color=shade, label=f"{among.sum():,} {words}", **style)
    ax.plot(x[~found], y[~found], "o", color="#B5B5B5", **style)
    best = np.flatnonzero(found)[: check_count("n_labels", n_labels, 0)]
    floors, pointers, span = {True: np.inf, False: np.inf}, [], np.ptp(x) if len(x) else 0
    for at, (gene, symbol) in zip(best, symbols(adata, genes.index[best]).items(), strict=True):
        right = bool(x[at] > 0)
        floors[right] = min(y[at], floors[right] - 0.055 * y.max())  # each name below the last on its side
        place = (x[best].max() + 0.06 * span if right else x[best].min() - 0.06 * span, floors[right])
        ax.update_datalim([(place[0] + (0.24 if right else -0.24) * span, place[1])])
        ax.text(*place, label(symbol or gene, 14), size=8, va="center", ha="left" if right else "right")
        pointers.append([(x[at], y[at]), place])
    ax.add_collection(LineCollection(pointers, colors=GREY, linewidths=0.5), autolim=False)
    ax.set(xlabel=_effect(summary), ylabel="\N{MINUS SIGN}log₁₀ p")
    ax.margins(x=0.03)
    ax.locator_params(nbins=5)
    legend_above(ax, 2, 70, markerscale=2.5, handletextpad=0, fontsize=8)
    return ax


def overlap(adata: AnnData, key: str = "rank_genes", *, ax: Axes | None = None) -> Axes:
    """Draw how many of their best genes each pair of methods shares.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.rank_genes(adata, "mll", methods=["ttest", "fisher", "ks"])
    >>> gs.pl.overlap(adata).get_title("left")
    'Genes shared among the best 100'
    """
    counts, length = get.table(adata, key, "overlap"), get.params(adata, key)["list_length"]
    ax = axes(ax, max(1.8 + 0.45 * len(counts), 4), 1.6 + 0.35 * len(counts))
    most = max(counts.to_numpy().max(), 1)
    shade_cells(ax, counts, most)
    write_cells(ax, counts.astype(str), counts.to_numpy() > 0.6 * most)
    ax.set_xticks(range(len(counts)), counts.columns, rotation=40, ha="right", rotation_mode="anchor", size=9)
    ax.set_yticks(range(len(counts)), counts.index, size=9)
    ax.set_title(f"Genes shared among the best {length}", loc="left", size=9)
    return ax


def purity(adata: AnnData, key: str = "cluster_purity", *, ax: Axes | None = None) -> Axes:
    """Draw cluster purity against the number of genes, beside that from shuffled labels.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.cluster_purity(adata, "mll", "ttest", max_genes=10, n_shuffles=2)
    >>> gs.pl.purity(adata).get_xlabel()
    'Number of genes'
    """
    table, summary, ax = get.table(adata, key), get.summary(adata, key), axes(ax, NARROW, 2.8)
    sizes = table["n_genes"]
    ax.plot(sizes, table["purity"], color=INK, label="True labels")
    if table["shuffled_purity"].notna().any():
        ax.fill_between(sizes, table["shuffled_min"], table["shuffled_max"], color=GREY, alpha=0.2, linewidth=0)
        ax.plot(sizes, table["shuffled_purity"], color=GREY, linestyle="--", label="Shuffled (mean, range)")
    ax.plot(summary["n_genes"], summary["purity"], "o", color=INK, label=f"Best: {summary['n_genes']}")
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    ax.locator_params(axis="y", nbins=4)
    ax.set(xlabel="Number of genes", ylabel="Purity (training samples)")
    legend_above(ax, 2, fontsize=8)
    return ax


def pca(
    adata: AnnData,
    key: str | None = None,
    *,
    n_genes: int | None = None,
    genes: str = "both",
    random_state: int | None = 0,
    ax: Axes | None = None,
) -> Axes:
    """Draw the samples' first two principal components over the selected genes, and over as many random ones.

    The samples chose the genes, so some separation is expected even without signal.

    Parameters
    ----------
    key
        A result of ``fit_signature``, ``shrunken_centroids`` or ``rank_genes``; by default the first of these.
    n_genes
        By default a model's genes, or the best 30 of a ranking.
    genes
        ``"selected"``, ``"random"``, or ``"both"`` as two panels, which are ``ax.child_axes``.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.rank_genes(adata, "mll", methods="ttest")
    >>> [panel.get_title("left") for panel in gs.pl.pca(adata).child_axes]
    ['30 selected genes', '30 random genes']
    """
    from ..stats.components import principal_components

    check_choice("genes", genes, ["both", "selected", "random"])
    key = first_result(adata, key, SELECTING)
    X, columns, _ = chosen_genes(adata, key, n_genes, 30)
    labels = classes_of(adata, key)
    by_name = np.argsort(adata.var_names.to_numpy(dtype=str)) if X.shape[1] == adata.n_vars else np.arange(X.shape[1])
    sets = {"selected": columns, "random": np.random.default_rng(random_state).choice(by_name, len(columns), False)}
    ax, colours = axes(ax, NARROW, 3.0 if genes == "both" else 3.8), class_colours(adata, key)
    panels = {genes: ax}
    if genes == "both":
        ax.set_axis_off()
        panels = {name: ax.inset_axes((left, 0, 0.44, 0.88)) for name, left in zip(sets, (0.04, 0.56), strict=True)}
    size = float(np.clip(2000 / adata.n_obs, 2, 28))
    for name, panel in panels.items():
        with serial_blas:
            scores, shares = principal_components(X, sets[name])
        for k, value in enumerate(labels.classes):
            shade = colours.get(str(value), colour(k))
            style: Record = {"color": shade, "marker": MARKERS[k % 5], "alpha": 0.8, "linewidths": 0}
            on_top = 2 - labels.counts[k] / adata.n_obs
            x, y = scores[labels.codes == k][:: -(-len(scores) // _MOST_POINTS)].T
            panel.scatter(x, y, size, label=label(value, 20), zorder=on_top, **style)
        panel.set(xlabel=f"PC 1 ({shares[0]:.0%})", ylabel=f"PC 2 ({shares[1]:.0%})", xticks=[], yticks=[])
        panel.set_title(f"{len(columns):,} {name} gene{'s' * (len(columns) > 1)}", loc="left", size=9)
        panel.spines[["top", "right"]].set_visible(False)
    above = {"bbox_to_anchor": (0, 1.0 if genes == "both" else 1.08), "markerscale": np.sqrt(28 / size)}
    legend_above(ax, 4, 52, handles=panel.collections, handletextpad=0.1, **above)
    return ax
