"""The plot of ``tl.rank_gene_sets``."""

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes

from .. import get
from .._base.errors import check_choice, check_count
from .._base.types import Bools, Record
from ..study.labels import label_text
from ._classes import class_colours
from ._style import GREY, NARROW, axes, colour, label, names_over_bars

_LEVEL = 0.05


def _sides(summary: Record, name: str) -> str:
    """The axis label. What is lower in the second of two classes is higher in the first."""
    name, classes = label(name, 14), summary.get("classes", ())
    if not classes:
        measure = "the risk" if summary["outcome"] == "survival" else "the number"
        return f"← falls with {measure}   z-score   rises with {measure} →"
    other = label(summary["reference"], 14) if len(classes) == 2 else "the rest"
    return f"← higher in {other}   z-score   higher in {name} →"


def _shades(colours: dict[str, str], names: pd.Series, raised: Bools) -> list[str]:
    """Each bar has the colour of its class; of two classes, that of the one in which the term is higher."""
    if not colours:
        return [colour(int(up)) for up in raised]
    other = dict(zip(colours, reversed(colours), strict=True)) if len(colours) == 2 else {}
    return [colours[name if up else other.get(name, name)] for name, up in zip(names, raised, strict=True)]


def gene_sets(
    adata: AnnData, key: str = "rank_gene_sets", *, group: object = None, n_terms: int = 20, ax: Axes | None = None
) -> Axes:
    """Draw the distinct terms that are raised (right) or lowered (left), each with its leading genes.

    With more than two classes, ``n_terms`` is shared among them, unless ``group`` names one. If no term is significant,
    the best few are drawn in grey.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> adata.obs["lineage"] = adata.obs["BT"].str[0]
    >>> gs.tl.rank_gene_sets(adata, "lineage")
    >>> len(gs.pl.gene_sets(adata, n_terms=8).patches)
    8
    """
    table, n_terms = get.table(adata, key), check_count("n_terms", n_terms)
    if group is not None:
        check_choice("group", str(group), table["class"].unique())
        table = table[table["class"] == str(group)]
    found = table[table["q_value"] <= _LEVEL]
    shown = found[found["folded_under"] == ""] if len(found) else table.head(5)
    turn = shown.groupby(["class", "direction"], observed=True).cumcount()
    shown = shown.iloc[np.argsort(turn.to_numpy(), kind="stable")[:n_terms]]
    shown = shown.sort_values(["class", "statistic"], ascending=[True, False])

    ax, rows = axes(ax, NARROW, 1.0 + 0.33 * max(len(shown), 3)), np.arange(len(shown))
    raised, several = (shown["direction"] == "up").to_numpy(), table["class"].nunique() > 1
    by_name = class_colours(adata, key)
    colours = {label_text(name): by_name[str(name)] for name in get.summary(adata, key).get("classes", ())}
    shades = _shades(colours, shown["class"].astype(str), raised) if len(found) else GREY
    ax.barh(rows, shown["statistic"], 0.42, color=shades)
    for row, up, genes in zip(rows, raised, shown["genes"], strict=True):
        leading = label(", ".join(genes.split(", ")[:3]), 30)
        place: Record = {"xytext": (-4 if up else 4, 0), "ha": "right" if up else "left"}
        ax.annotate(leading, (0, row), textcoords="offset points", va="center", fontsize=8, color="#555555", **place)
    names = [
        label(name, 42 if several else 54) + f" (+{n})" * bool(n)
        for name, n in zip(shown["name"], shown["n_folded"], strict=True)
    ]
    if several:
        names = [f"{label(own, 16)}: {name}" for own, name in zip(shown["class"], names, strict=True)]
    names_over_bars(ax, rows, names)
    reach = 1.05 * max(shown["statistic"].abs().max(), 1)
    ax.set(xlim=(-reach, reach), ylim=(len(shown) - 0.4, -0.9))
    ax.set_xlabel(_sides(get.summary(adata, key), "the class" if several else table["class"].iloc[0]))
    title = "(+n): near-identical terms folded under this one" if len(found) else "No term is significant"
    ax.set_title(title, loc="left", fontsize=9)
    return ax
