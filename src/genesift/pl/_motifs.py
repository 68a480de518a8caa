"""Sequence logos, motif enrichment and expression coherence."""

from collections.abc import Iterable
from functools import cache

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D

from .. import get
from .._base.errors import InputError, check_choice, check_count
from ..motifs.matrix import BASES, Motif
from ._style import GREY, INK, NARROW, PALETTE, axes, label, legend_above

_BASE_COLOURS = dict(zip(BASES, (PALETTE[2], PALETTE[0], PALETTE[4], PALETTE[1]), strict=True))
_LEVEL = 0.05


@cache
def _letter(base: str) -> Path:
    """The outline of a letter, stretched over the unit square."""
    outline = TextPath((0, 0), base, prop=FontProperties(family="DejaVu Sans", weight="bold"))
    box = outline.get_extents()
    return Affine2D().translate(-box.x0, -box.y0).scale(1 / box.width, 1 / box.height).transform_path(outline)


def _rows(ax: Axes | None, names: Iterable[str]) -> Axes:
    """Axes with one labelled row for each name, the first on top, or a note that there is none."""
    labels = list(names)
    ax = axes(ax, NARROW - 0.7, 1.2 + 0.22 * max(len(labels), 2))
    ax.set_yticks(range(len(labels)), labels, size=8)
    ax.set_ylim(max(len(labels), 1) - 0.4, -0.6)
    if not labels:
        ax.text(0.5, 0.5, "No motif was tested", transform=ax.transAxes, ha="center", va="center", color=GREY)
    return ax


def _best_first(table: pd.DataFrame) -> pd.DataFrame:
    return table.sort_values("p_value", kind="stable")


def motif_logo(adata: AnnData, motif: str | None = None, *, key: str = "find_motifs", ax: Axes | None = None) -> Axes:
    """Draw a sequence logo: each base's height is its share of the position's information.

    ``motif`` is an entry of the table's ``motif`` column; by default the most significant.

    Examples
    --------
    >>> from anndata import AnnData
    >>> adata = AnnData(np.zeros((2, 2)))
    >>> gs.tl.scan_motifs(adata, None, {"0": "TACGCGTA", "1": "GGGGGGGG"}, "ACGCGW")
    >>> gs.pl.motif_logo(adata, key="scan_motifs").get_title()
    'ACGCGW'
    """
    matrices, tests = get.table(adata, key, "matrices"), _best_first(get.table(adata, key))
    if matrices.empty:
        raise InputError(f"Result {key!r} holds no motif to draw. Search clusters with more promoters.")
    if motif is None:
        motif = (matrices if tests.empty else tests)["motif"].iloc[0]
    check_choice("motif", motif, matrices["motif"].unique())
    matrix = Motif(motif, matrices.loc[matrices["motif"] == motif, list(BASES)].to_numpy())
    heights = matrix.probabilities * matrix.information[:, None]
    ax = axes(ax, float(np.clip(1.0 + 0.22 * len(heights), 3.2, 9)), 1.8)
    for position, column in enumerate(heights, 1):
        bottom = 0.0
        for index in np.argsort(column, kind="stable"):
            if column[index] > 0.005:
                placed = Affine2D().scale(0.92, column[index]).translate(position - 0.46, bottom)
                outline = placed.transform_path(_letter(BASES[index]))
                ax.add_artist(PathPatch(outline, facecolor=_BASE_COLOURS[BASES[index]], linewidth=0))
            bottom += column[index]
    q = tests.loc[tests["motif"] == motif, "q_value"].min()
    verdict = "" if np.isnan(q) else f" (q = {q:.2g})" if q <= _LEVEL else " (not significant)"
    ax.set(xlim=(0.4, len(heights) + 0.6), ylim=(0, 2), yticks=[0, 1, 2], xlabel="Position", ylabel="Bits")
    ax.set_title(label(motif, 30) + verdict, fontsize="medium")
    ax.xaxis.set_major_locator(MaxNLocator(20, integer=True, steps=[1, 2, 5, 10]))
    return ax


def motif_enrichment(adata: AnnData, key: str = "find_motifs", *, n_motifs: int = 15, ax: Axes | None = None) -> Axes:
    """Draw the share of promoters that carry each motif, inside its cluster and outside.

    ``key`` names a result of ``find_motifs`` or ``scan_motifs``. The most significant rows come first.

    Examples
    --------
    >>> from anndata import AnnData
    >>> adata = AnnData(np.zeros((2, 60)))
    >>> adata.var["cluster"] = ["a"] * 30 + ["b"] * 30
    >>> promoters = {str(g): "TACGCGTA" if g < 25 else "TAGCCGTA" for g in range(60)}
    >>> gs.tl.scan_motifs(adata, "cluster", promoters, "ACGCGT")
    >>> gs.pl.motif_enrichment(adata, "scan_motifs").get_yticklabels()[0].get_text()
    'ACGCGT in a'
    """
    top = _best_first(get.table(adata, key)).head(check_count("n_motifs", n_motifs))
    names = top["consensus" if get.results(adata)[key] == "find_motifs" else "motif"]
    ax = _rows(ax, (f"{label(m, 24)} in {label(c, 16)}" for m, c in zip(names, top["cluster"], strict=True)))
    inside = 100 * top["n_overlap"] / top["n_cluster"]
    outside = 100 * (top["n_carriers"] - top["n_overlap"]) / (top["n_background"] - top["n_cluster"])
    _compare(ax, top["q_value"], inside, outside, "cluster", "other promoters")
    ax.set(xlim=(-2, 102), xlabel="Promoters with the motif (%)")
    return ax


def _compare(ax: Axes, q_values: pd.Series, values: pd.Series, usual: pd.Series, own: str, other: str) -> None:
    """In each row a value, filled if significant, joined to what is usual; the q-value stands at the right."""
    y, significant = np.arange(len(values)), (q_values <= _LEVEL).to_numpy()
    ax.hlines(y, usual, values, color=GREY, linewidth=1, zorder=1)
    ax.scatter(usual, y, marker="|", s=70, color="black", label=other)
    ax.scatter(values[significant], y[significant], color=INK, label=f"{own}, q ≤ {_LEVEL}")
    ax.scatter(values[~significant], y[~significant], facecolor="white", edgecolor=INK, label="not significant")
    for row, q in enumerate(q_values):
        text = "not tested" if np.isnan(q) else f"q = {q:.2g}" if q > 0 else "q < 1e-300"
        ax.text(1.02, row, text, transform=ax.get_yaxis_transform(), va="center", fontsize=8)
    legend_above(ax, 2, 50, fontsize=8, handletextpad=0)


def motif_coherence(
    adata: AnnData, key: str = "motif_coherence", *, n_motifs: int = 15, ax: Axes | None = None
) -> Axes:
    """Draw the expression coherence of each motif's carriers beside that of random genes.

    Examples
    --------
    >>> from anndata import AnnData
    >>> adata = AnnData(np.random.default_rng(0).normal(size=(10, 60)))
    >>> promoters = {str(g): "TACGCGTA" if g < 25 else "TAGCCGTA" for g in range(60)}
    >>> gs.tl.motif_coherence(adata, "ACGCGT", promoters, n_permutations=99)
    >>> gs.pl.motif_coherence(adata).get_yticklabels()[0].get_text()
    'ACGCGT (25 genes)'
    """
    top = get.table(adata, key).dropna(subset="coherence").head(check_count("n_motifs", n_motifs))
    ax = _rows(ax, (f"{label(m, 26)} ({n:,} genes)" for m, n in zip(top["motif"], top["n_genes"], strict=True)))
    _compare(ax, top["q_value"], top["coherence"], top["expected"], "carriers", "random genes")
    ax.set_xlim(left=0)
    ax.set_xlabel("Expression coherence (share of close pairs)")
    return ax
