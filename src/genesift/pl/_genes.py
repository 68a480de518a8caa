"""Plots of the expression of single genes, and of a signature."""

from typing import Any

import numpy as np
from anndata import AnnData
from matplotlib.axes import Axes

from .. import get
from .._base.errors import InputError
from .._base.types import Floats
from ..study.matrix import as_matrix, take_columns, to_dense
from ._classes import class_colours
from ._style import DIVERGING, NARROW, axes, colour, colour_key, label, legend_above
from ._values import SELECTING, chosen_genes, classes, classes_of, first_result, gene_labels, symbols, values_of

#: Points in a class of a strip plot, and samples in a heat map; of more, evenly spread ones are drawn.
_MOST_DRAWN = 600


def _column(adata: AnnData, gene: str) -> int:
    """A gene by its name or its symbol."""
    found = np.flatnonzero(adata.var_names == gene)
    found = found if len(found) else np.flatnonzero(symbols(adata, adata.var_names) == gene)
    if len(found) == 0:
        raise InputError(f"There is no gene {gene!r}. Give one of var_names, or a symbol in var['symbol'].")
    if len(found) > 1:
        probes = ", ".join(map(repr, adata.var_names[found[:10]]))
        raise InputError(f"{gene!r} has {len(found)} probes: {probes}. Give one of them.")
    return int(found[0])


def _by_class(
    adata: AnnData, gene: str, groupby: str | None, layer: str | None, key: str | None
) -> tuple[str, list[tuple[str, str, Floats]]]:
    """The gene's label, and each class's label, colour and observed values."""
    at, key = _column(adata, gene), first_result(adata, key, reversed(SELECTING))
    if groupby is None and key not in get.results(adata):
        raise InputError("groupby is not given, and no stored result names it. Give the column of class labels.")
    labels = classes_of(adata, key) if groupby is None else classes(adata, groupby)
    X = values_of(adata, key) if groupby is None and layer is None else None
    X = X if X is not None and X.shape == adata.shape else get.expression(adata, layer)
    values = to_dense(take_columns(as_matrix(X), np.array([at]))).ravel()
    parts = [(name, values[(labels.codes == k) & np.isfinite(values)]) for k, name in enumerate(labels.classes)]
    if not any(len(part) for _, part in parts):
        raise InputError(f"Gene {gene!r} has no value in a labelled sample. Draw another.")
    (title,) = gene_labels(adata, adata.var_names[[at]])
    same = key in get.results(adata) and groupby in (None, get.params(adata, key).get("groupby"))
    colours = class_colours(adata, key) if same else {}
    return title, [
        (f"{label(name, 20)} (n = {len(part):,})", colours.get(str(name), colour(k)), part)
        for k, (name, part) in enumerate(parts)
    ]


def gene_expression(
    adata: AnnData,
    gene: str,
    groupby: str | None = None,
    *,
    key: str | None = None,
    layer: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a gene's value in each sample by class, over the class's middle half and median.

    ``gene`` is one of ``var_names`` or a symbol. ``groupby`` and ``layer`` default to those of the stored ranking.

    Examples
    --------
    >>> gs.pl.gene_expression(gs.datasets.leukemia(), "40763_at", "mll").get_xlabel()
    'MEIS1 (40763_at)'
    """
    title, parts = _by_class(adata, gene, groupby, layer, key)
    ax = axes(ax, 6, max(3.0, 1.4 + 0.32 * len(parts)))
    for k, (_, shade, values) in enumerate(parts):
        if len(values):
            lower, median, upper = np.quantile(values, [0.25, 0.5, 0.75])
            ax.barh(k, upper - lower, 0.7, lower, color=shade, alpha=0.18, linewidth=0)
            ax.vlines(median, k - 0.35, k + 0.35, color="black", linewidth=1.2, zorder=3)
            drawn = np.sort(values)[:: -(-len(values) // _MOST_DRAWN)]
            spread = (np.arange(len(drawn)) * 0.618 + 0.5) % 1 - 0.5
            ax.scatter(drawn, k + 0.55 * spread, 14, shade, alpha=0.75, linewidths=0)
    ax.use_sticky_edges = False
    ax.set_yticks(range(len(parts)), [name for name, *_ in parts])
    ax.set(xlabel=title, ylim=(len(parts) - 0.5, -0.5))
    return ax


def gene_histogram(
    adata: AnnData,
    gene: str,
    groupby: str | None = None,
    *,
    bins: Any = 20,
    key: str | None = None,
    layer: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each class's histogram of a gene, as shares of the class. The arguments are :func:`gene_expression`'s.

    Examples
    --------
    >>> gs.pl.gene_histogram(gs.datasets.leukemia(), "40763_at", "mll").get_ylabel()
    'Share of the class'
    """
    title, parts = _by_class(adata, gene, groupby, layer, key)
    ax, edges = (
        axes(ax, 6, 2.8 + 0.1 * len(parts)),
        np.histogram_bin_edges(np.concatenate([values for *_, values in parts]), bins),
    )
    for name, shade, values in parts:
        shares = np.histogram(values, edges)[0] / max(len(values), 1)
        ax.stairs(shares, edges, fill=True, color=shade, alpha=0.2)
        ax.stairs(shares, edges, color=shade, linewidth=1.4, label=name)
    ax.set(xlabel=title, ylabel="Share of the class")
    legend_above(ax, 2, 76)
    return ax


def gene_ecdf(
    adata: AnnData,
    gene: str,
    groupby: str | None = None,
    *,
    key: str | None = None,
    layer: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each class's empirical distribution of a gene. The widest gap is the Kolmogorov-Smirnov score.

    The arguments are :func:`gene_expression`'s.

    Examples
    --------
    >>> len(gs.pl.gene_ecdf(gs.datasets.leukemia(), "40763_at", "mll").lines)
    2
    """
    title, parts = _by_class(adata, gene, groupby, layer, key)
    ax = axes(ax, 6, 2.8 + 0.1 * len(parts))
    for name, shade, values in parts:
        if len(values):
            ax.ecdf(values, color=shade, label=name)
    ax.set(xlabel=title, ylabel="Share of the class at or below", ylim=(-0.02, 1.02))
    legend_above(ax, 2, 76)
    return ax


def signature_genes(adata: AnnData, key: str | None = None, *, n_genes: int = 30, ax: Axes | None = None) -> Axes:
    """Draw a heat map of the best genes, standardised, with the samples that chose them in order of class.

    ``key`` is a result of ``fit_signature``, ``shrunken_centroids`` or ``rank_genes``; by default the first of these.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.fit_signature(adata, "mll", "ttest", n_genes=12)
    >>> len(gs.pl.signature_genes(adata).get_yticks())
    12
    """
    from ..stats.components import standardised_genes

    key = first_result(adata, key, SELECTING)
    X, columns, genes = chosen_genes(adata, key, n_genes, n_genes)
    labels, values = classes_of(adata, key), standardised_genes(X, columns)
    highest = np.argmax([values[labels.codes == k].mean(axis=0) for k in range(len(labels.classes))], axis=0)
    rows, samples = np.argsort(highest, kind="stable"), labels.labelled
    samples = samples[np.argsort(labels.codes[samples], kind="stable")]
    shown = values[samples[:: -(-len(samples) // _MOST_DRAWN)]][:, rows].T
    n, ends = len(genes), np.cumsum(labels.counts)
    ax, colours = axes(ax, NARROW, max(0.9 + 0.14 * n, 2.0)), class_colours(adata, key)
    extent = (0, len(samples), n - 0.5, -0.5)
    image = ax.imshow(shown, DIVERGING, vmin=-3, vmax=3, aspect="auto", interpolation="nearest", extent=extent)
    band = 0.3 + 0.015 * n
    for k, (name, size) in enumerate(zip(labels.classes, labels.counts, strict=True)):
        title, shade = f"{label(name, 20)} ({size:,})", colours.get(str(name), colour(k))
        ax.barh(-0.6 - band / 2, size, band, ends[k] - size, color=shade, label=title)
    ax.vlines(ends[:-1], -0.5, n - 0.5, color="black", linewidth=0.8)
    ax.set_yticks(range(n), gene_labels(adata, genes[rows]), size=8)
    ax.set(xticks=[], xlabel="Samples that chose the genes", xlim=(0, len(samples)), ylim=(n - 0.5, -0.6 - band))
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    colour_key(ax, image, "SD from the mean", 0.2)
    legend_above(ax, 3, 40, handlelength=1, fontsize=8)
    return ax
