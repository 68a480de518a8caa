"""Plots of ``tl.stam``."""

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from .. import get
from .._base.errors import check_choice, check_count
from .._base.types import Record
from ._centroids import message
from ._classes import class_colours
from ._style import DASHES, GREY, INK, NARROW, SEQUENTIAL, axes, colour_key, label, legend_above

_NONE = "No molecular symptom was found."
#: Where the tree ends, the two figures stand and the heatmap starts, as shares of the axes' width.
_TREE, _FIGURES, _HEAT = 0.13, (0.2, 0.3), 0.36


def _root(adata: AnnData, key: str, positive: object) -> pd.Series:
    """The row of ``roots`` for a disease class; by default the first that has symptoms."""
    roots = get.table(adata, key, "roots")
    if positive is None:
        return roots.iloc[int(np.argmax(roots["n_symptoms"] > 0))]
    check_choice("positive class", positive, roots["positive"].tolist())
    return roots[roots["positive"] == positive].iloc[0]


def _outline(root: str, leaves: pd.Index, edges: pd.DataFrame, weight: pd.Series) -> list[tuple[str, int, int]]:
    """The leaves and the terms where their heaviest paths to the root meet: node, parent's row and level."""
    flow = edges["weight"].to_numpy() * weight[edges["parent"]].to_numpy()
    parent = edges.iloc[np.argsort(flow, kind="stable")].set_index("child")["parent"].to_dict()
    below: dict[str, dict[str, None]] = {}
    for node in leaves:
        while node != root:
            below.setdefault(parent[node], {})[node] = None
            node = parent[node]
    rows: list[tuple[str, int, int]] = []

    def visit(node: str, above: int, level: int) -> None:
        children = below.get(node, {})
        if len(children) != 1 or node == root:
            rows.append((node, above, level))
            above, level = len(rows) - 1, level + 1
        for child in children:
            visit(child, above, level)

    visit(root, 0, 0)
    return rows


def _draw_rows(ax: Axes, rows: list[tuple[str, int, int]], nodes: pd.DataFrame) -> None:
    step, shown = _TREE / max(level for *_, level in rows), {node for node, *_ in rows}
    names, branches, drawn = [], [], nodes.loc[[node for node, *_ in rows]].to_dict("index")
    for y, (node, above, level) in enumerate(rows):
        own, x = drawn[node], level * step
        leaf = own["kind"] == "leaf"
        if level:
            branches.append([(x - step, above), (x - step, y), (x, y)])
        for at, value in zip(_FIGURES, (own["sensitivity"], own["specificity"]), strict=True):
            ax.text(at, y, "" if pd.isna(value) else f"{value:.0%}", ha="center", va="center", fontsize=8)
        twice = node.endswith(":direct") and node.removesuffix(":direct") in shown
        if leaf and not own["supported"]:
            names.append(f"{label(own['label'], 36)}  [{label(own['term'], 16)}]")
        else:
            names.append(label(own["label"], 42) + " (own genes)" if twice else label(own["label"], 54))
    ax.add_collection(LineCollection(branches, colors=GREY, linewidths=0.8, zorder=1), autolim=False)
    faces = [INK if own["kind"] == "leaf" else "white" for own in drawn.values()]
    ax.scatter([level * step for *_, level in rows], range(len(rows)), 18, faces, edgecolors=INK, zorder=2)
    for at, title in zip((_TREE / 2, *_FIGURES), ("Relations", "Sens.", "Spec."), strict=True):
        ax.text(at, -0.8, title, ha="center", va="bottom", fontsize=8)
    ax.yaxis.tick_right()
    ax.tick_params(length=0)
    ax.set_yticks(range(len(rows)), names, fontsize=8)
    for text, (node, *_) in zip(ax.get_yticklabels(), rows, strict=True):
        if drawn[node]["kind"] != "leaf":
            text.set(color="#555555", fontstyle="italic")


def symptoms(
    adata: AnnData,
    key: str = "stam",
    *,
    positive: object = None,
    n_symptoms: int = 20,
    samples: str = "all",
    relations: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """The heatmap of symptoms by samples, with the terms' relations, sensitivity and specificity beside it.

    Rows are the ``n_symptoms`` heaviest symptoms (filled dots) and the terms that join them (open dots); a term with
    several parents hangs under the one that gives it most weight. Disease samples are ordered by stratum, and a
    star marks those of a test set. ``samples="disease"`` leaves the others out. Only supported terms are shown by name:
    any other has its id, after a symptom's leading genes. ``relations=False`` draws the symptoms' heatmap alone.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.stam(adata, "mll", root="hemopoiesis")
    >>> gs.pl.symptoms(adata).get_yticklabels()[0].get_text()
    'hemopoiesis'
    """
    check_choice("samples", samples, ["all", "disease"])
    root, nodes, found = _root(adata, key, positive), get.table(adata, key, "nodes"), get.table(adata, key, "symptoms")
    leaves = found.index[found["positive"] == root["positive"]][: check_count("n_symptoms", n_symptoms)]
    if leaves.empty:
        return message(axes(ax, 6, 1.5), _NONE)
    if relations:
        rows = _outline(root["node"], leaves, get.table(adata, key, "edges"), nodes["weight"])
        ax, start, drawn = axes(ax, 8.2, 1.3 + 0.17 * len(rows)), _HEAT, [node for node, *_ in rows]
        _draw_rows(ax, rows, nodes)
        ax.set_title(_notes(get.summary(adata, key), len(leaves), root["n_symptoms"]), loc="left", fontsize=9)
    else:
        names = [label(name, 25, 2) for name in found.loc[leaves, "label"]]
        row_height = 0.29 if any("\n" in name for name in names) else 0.19
        ax, start, drawn = axes(ax, NARROW, 1.0 + row_height * len(leaves)), 0.0, list(leaves)
        ax.tick_params(length=0)
        ax.set_yticks(range(len(leaves)), names, fontsize=8)
    _draw_samples(ax, adata, key, root, drawn, start, samples == "all")
    return ax


def _notes(summary: Record, n_drawn: int, n_symptoms: int) -> str:
    notes = [f"{n_drawn} of {n_symptoms} symptoms"]
    notes += [f"figures from the {summary['accuracy_from']}"] if "accuracy_from" in summary else []
    notes += [f"ontology of {label(summary['ontology_release'], 24)}"] if summary["ontology_release"] else []
    return "; ".join(notes)


def _draw_samples(
    ax: Axes, adata: AnnData, key: str, root: pd.Series, rows: list[str], start: float, with_others: bool
) -> None:
    """The heatmap of these nodes, from ``start`` to the right edge."""
    probabilities, about = get.table(adata, key, "probabilities"), get.table(adata, key, "samples")
    values = probabilities.reindex(columns=rows).to_numpy()
    order = np.lexsort(
        (-probabilities[root["node"]].to_numpy(), about["stratum"] * (about["label"] == root["positive"]))
    )
    about, values = about.iloc[order], values[order]
    disease = (about["label"] == root["positive"]).to_numpy()
    others = ~disease & about["label"].notna().to_numpy() & with_others
    end = start + 0.63 * (1 - start) if others.any() else 1.0
    for part, left, right, title in ((disease, start, end, root["positive"]), (others, end + 0.01, 1, "Others")):
        if part.any():
            extent = (left, right, len(rows) - 0.5, -0.5)
            shown = values[part][:: -(-part.sum() // 400)].T
            image = ax.imshow(shown, SEQUENTIAL, vmin=0, vmax=1, extent=extent, aspect="auto", interpolation="nearest")
            heading = f"{label(title, 24 if start else 12)} ({part.sum():,})"
            ax.text((left + right) / 2, -0.7, heading, ha="center", va="bottom", fontsize=8.5)
    patients = about[disease]
    edges, sizes = np.linspace(start, end, len(patients) + 1), patients["stratum"].value_counts().sort_index()
    bounds = edges[np.append(0, sizes.cumsum())]
    ax.vlines(bounds[1:-1], -0.5, len(rows) - 0.5, color="white", linewidth=1.5)
    if len(patients) <= 14:
        names = [label(name, 14) + "*" * (source == "test") for name, source in patients["source"].items()]
        ax.set_xticks((edges[1:] + edges[:-1]) / 2, names, rotation=90, fontsize=8)
    else:
        ax.set_xticks((bounds[1:] + bounds[:-1]) / 2, [f"Stratum {n}" for n in sizes.index], rotation=90, fontsize=8)
    ax.set(xlim=(-0.015, 1), ylim=(len(rows) - 0.5, -2))
    ax.spines[:].set_visible(False)
    longest = max((len(text.get_text()) for text in ax.get_xticklabels()), default=0)
    colour_key(ax, image, "Probability", 0.1 + 0.075 * longest)


def stam_calibration(adata: AnnData, key: str = "stam", *, positive: object = None, ax: Axes | None = None) -> Axes:
    """The root's deviance, the symptoms' redundancy and the score that joins them, against delta.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.stam(adata, "mll", root="hemopoiesis", outer_cv=None)
    >>> gs.pl.stam_calibration(adata).get_xlabel()
    'Delta'
    """
    root, table, ax = _root(adata, key, positive), get.table(adata, key, "calibration"), axes(ax, height=2.9)
    table = table[table["positive"] == root["positive"]]
    if table.empty:
        return message(ax, "Delta was given, not calibrated." if root["n_symptoms"] else _NONE)
    curves = {"deviance_ratio": "root deviance ratio", "redundancy": "redundancy", "score": "score"}
    for k, (column, name) in enumerate(curves.items()):
        ax.plot(table["delta"], table[column], color=INK, linestyle=DASHES[2 - k], linewidth=1.3, label=name)
    ax.axvline(root["delta"], color=GREY, linestyle="--", linewidth=1, label=f"chosen: {root['n_symptoms']} symptoms")
    ax.set(xlabel="Delta", ylabel="Criterion (lower is better)", ylim=(-0.03, 1.05))
    ax.set_yticks([0, 0.5, 1])
    ax.locator_params(axis="x", nbins=4)
    legend_above(ax, 2, fontsize=8, title=label(root["positive"]), alignment="left")
    return ax


def symptom_drivers(adata: AnnData, sample: str, key: str = "stam", *, ax: Axes | None = None) -> Axes:
    """What the symptoms add to one sample's call, those it shows first. Outlines show the most that each could add.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.stam(adata, "mll", root="hemopoiesis", outer_cv=None)
    >>> gs.pl.symptom_drivers(adata, "04006").get_title()
    'Sample 04006'
    """
    drivers, roots = get.table(adata, key, "drivers"), get.table(adata, key, "roots")
    if drivers.empty:
        return message(axes(ax, 6, 1.5), _NONE)
    check_choice("sample", sample, drivers["sample"].unique())
    own = drivers[drivers["sample"] == sample].drop_duplicates("node")
    ax, rows = axes(ax, 8, 1.4 + 0.28 * len(own)), np.arange(len(own))
    ax.barh(rows, own["weight"], 0.7, facecolor="none", edgecolor=GREY, linewidth=0.8)
    colours = class_colours(adata, key)
    ax.barh(rows, own["contribution"], 0.7, color=[colours[str(name)] for name in own["positive"]])
    names = own["label"].astype(str)
    names = names if len(roots) == 1 else own["positive"].astype(str) + ": " + names
    ax.set_yticks(rows, [label(name, 54) for name in names], fontsize="small")
    ax.set(ylim=(len(own) - 0.4, -0.6), xlabel="Contribution to the root's probability")
    ax.set_title(f"Sample {label(sample)}", fontsize="medium")
    return ax
