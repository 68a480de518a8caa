"""Plots of gene rankings, and of how the chosen genes arrange the samples."""

import numpy as np
from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from .. import get
from .._base.errors import InputError, check_choice, check_count
from .._base.types import Record
from ._style import GREY, MARKERS, axes, colour, label, legend_above, write_cells
from ._values import SELECTING, chosen_genes, classes_of, first_result, gene_labels, symbols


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
        ax.barh(range(len(best)), scores.clip(upper=np.nan_to_num(scores[np.isfinite(scores)].max())), color=colour(0))
        ax.set(xlabel=f"Score ({methods[0]})", ylim=(len(best) - 0.4, -0.6))
    else:
        ranks = best[[f"{method}_rank" for method in methods]].astype(float)
        shade = (0.9 - np.log10(ranks.fillna(np.inf)) / 3).clip(lower=0)
        ax.imshow(shade, aspect="auto", cmap="Blues", vmin=0, vmax=1.1)
        write_cells(ax, ranks.map(lambda rank: f"{rank:.0f}" if rank < 1000 else "·"), shade.to_numpy() > 0.6)
        ax.set_xticks(range(len(methods)), methods, rotation=40, ha="right", rotation_mode="anchor", size=9)
        ax.set_title("Rank by each method (· is unranked, or past 999)", loc="left", size=9)
        ax.spines[:].set_visible(False)
        ax.tick_params(length=0)
    ax.set_yticks(range(len(best)), gene_labels(adata, best.index), size=9)
    return ax


def _effect(summary: Record) -> str:
    if "classes" not in summary:
        return "Log hazard ratio" if summary["outcome"] == "survival" else "Slope: log fold change for one unit"
    others = [name for name in summary["classes"] if name != summary["reference"]]
    compared = label(others[0], 20) if len(others) == 1 else "the furthest class"
    return f"Log fold change: {compared} against {label(summary['reference'], 20)}"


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
    genes = genes.dropna(subset="log_fc").sort_values("p_value", kind="stable")
    x, y = genes["log_fc"].to_numpy(), -np.log10(genes["p_value"].clip(lower=1e-300).to_numpy())
    found, ax = genes["q_value"].to_numpy() <= 0.05, axes(ax, 6, 4.2)
    kinds = {"higher": (found & (x > 0), colour(1)), "lower": (found & (x <= 0), colour(0)), "others": (~found, GREY)}
    for name, (among, shade) in kinds.items():
        style: Record = {"markersize": 3, "markeredgewidth": 0, "alpha": 0.6, "color": shade, "rasterized": True}
        ax.plot(x[among], y[among], "o", label=f"{among.sum():,} {name}", **style)
    best = np.flatnonzero(found)[: check_count("n_labels", n_labels, 0)]
    floors = {True: np.inf, False: np.inf}
    for at, (gene, symbol) in zip(best, symbols(adata, genes.index[best]).items(), strict=True):
        right = bool(x[at] > 0)
        floors[right] = min(y[at], floors[right] - 0.055 * y.max())  # each name below the last on its side
        place = (x[at] + (0.04 if right else -0.04) * np.ptp(x), floors[right])
        line = {"arrowstyle": "-", "color": GREY, "linewidth": 0.5}
        ax.annotate(
            label(symbol or gene, 16),
            (x[at], y[at]),
            place,
            size=8,
            va="center",
            ha="left" if right else "right",
            arrowprops=line,
        )
    ax.set(xlabel=_effect(summary), ylabel="$-\\log_{10}$ p")
    ax.margins(x=0.16)
    legend_above(ax, markerscale=2.5, handletextpad=0)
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
    ax.imshow(counts, aspect="auto", cmap="Blues", vmin=0, vmax=most * 1.1)
    write_cells(ax, counts.astype(str), counts.to_numpy() > 0.6 * most)
    ax.set_xticks(range(len(counts)), counts.columns, rotation=40, ha="right", rotation_mode="anchor", size=9)
    ax.set_yticks(range(len(counts)), counts.index, size=9)
    ax.set_title(f"Genes shared among the best {length}", loc="left", size=9)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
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
    table, summary, ax = get.table(adata, key), get.summary(adata, key), axes(ax)
    sizes = table["n_genes"]
    ax.plot(sizes, table["purity"], color=colour(0), label="True labels")
    if table["shuffled_purity"].notna().any():
        ax.fill_between(sizes, table["shuffled_min"], table["shuffled_max"], color=GREY, alpha=0.2, linewidth=0)
        ax.plot(sizes, table["shuffled_purity"], color=GREY, linestyle="--", label="Shuffled (mean, range)")
    ax.plot(summary["n_genes"], summary["purity"], "o", color=colour(1), label=f"Best: {summary['n_genes']}")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel="Number of genes", ylabel="Purity (training samples)")
    legend_above(ax)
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
    rows = -(-len(labels.classes) // 3)
    ax = axes(ax, 8.4 if genes == "both" else 5.4, 3.8 + 0.2 * rows)
    panels = {genes: ax}
    if genes == "both":
        ax.set_axis_off()
        panels = {name: ax.inset_axes((left, 0, 0.45, 0.9)) for name, left in zip(sets, (0, 0.55), strict=True)}
    size = float(np.clip(4000 / adata.n_obs, 2, 28))
    for name, panel in panels.items():
        scores, shares = principal_components(X, sets[name])
        for k, value in enumerate(labels.classes):
            style: Record = {"color": colour(k), "marker": MARKERS[k % 5], "alpha": 0.8, "linewidths": 0}
            on_top = 2 - labels.counts[k] / adata.n_obs
            x, y = scores[labels.codes == k].T
            panel.scatter(x, y, size, label=label(value, 20), zorder=on_top, **style)
        panel.set(xlabel=f"PC 1 ({shares[0]:.0%})", ylabel=f"PC 2 ({shares[1]:.0%})")
        panel.set_title(f"{len(columns):,} {name} gene{'s' * (len(columns) > 1)}", loc="left", size=10)
        panel.spines[["top", "right"]].set_visible(False)
    above = {"bbox_to_anchor": (0, 1.0 if genes == "both" else 1.08), "markerscale": np.sqrt(28 / size)}
    legend_above(ax, 4 if genes == "both" else 2, handles=panel.collections, handletextpad=0.1, **above)
    return ax
