"""Plots of a classifier's calls and errors."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from .. import get
from .._base.errors import InputError, check_choice, check_count
from .._base.types import Floats, Record
from ._classes import class_colours, positive_class
from ._style import DASHES, GREY, INK, MARKERS, NARROW, axes, label, legend_above, shade_cells, write_cells
from ._values import first_result, gene_labels

_CALLING = ("cross_validate", "fit_signature", "shrunken_centroids", "stam", "predict")
_CURVES = {"cv": "Cross-validation", "test": "Test set"}


def _calling(adata: AnnData, key: str | None) -> str:
    """The key given, or that of the first result with calls on unseen samples."""
    stored = get.results(adata)
    calling = {stored[name] for name in stored if {"calls", "test"} & set(get.table_names(adata, name))}
    return first_result(adata, key, [kind for kind in _CALLING if kind in calling] or _CALLING)


def _calls(adata: AnnData, key: str, labelled: bool = True) -> tuple[pd.DataFrame, list[str]]:
    """A result's calls on unseen samples, with labels as text, and its classes."""
    name = next((name for name in ("calls", "test") if name in get.table_names(adata, key)), None)
    if name is None:
        raise InputError(
            f"Result {key!r} has no calls on unseen samples. Give a test set, or run gs.tl.cross_validate."
        )
    calls = get.table(adata, key, name)
    calls = calls if "sample" in calls else calls.rename_axis("sample").reset_index()
    for column in ("label", "predicted"):
        given = calls[column].astype(object) if column in calls else pd.Series(None, calls.index, object)
        calls[column] = given.map(str, na_action="ignore").astype(object)
    if labelled and calls["label"].isna().all():
        raise InputError(f"The samples of result {key!r} have no labels to compare with. Give the tool groupby.")
    names = [column[2:] for column in calls.columns if column.startswith("p_")]
    return calls, names or sorted({*calls["label"].dropna(), *calls["predicted"].dropna()})


def _probabilities(calls: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    if f"p_{names[0]}" not in calls:
        raise InputError("This model gave neither probabilities nor scores. Draw gs.pl.confusion instead.")
    return calls[[f"p_{name}" for name in names]].set_axis(names, axis=1)


def confusion(adata: AnnData, key: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw true classes against calls on unseen samples, shaded by their share of the true class.

    ``key`` is a result of ``cross_validate`` (whose counts are means over repeats), of ``fit_signature`` with a test
    set, or of ``shrunken_centroids``, ``stam`` or ``predict``; by default the first of these.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.cross_validate(adata, "mll", gs.SignatureClassifier("ttest"), cv=3, n_repeats=1)
    >>> gs.pl.confusion(adata).get_ylabel()
    'True class'
    """
    calls, names = _calls(adata, _calling(adata, key))
    called = [*names, "(no call)"] if calls["predicted"].isna().any() else names
    counts = calls.fillna({"predicted": "(no call)"}).groupby(["label", "predicted"]).size().unstack(fill_value=0)
    counts = counts.reindex(index=list(dict.fromkeys([*names, *counts.index])), columns=called, fill_value=0)
    repeats = calls["repeat"].nunique() if "repeat" in calls else 1
    shares = counts.div(counts.sum(axis=1).clip(lower=1), axis=0)
    rows, columns = ([label(name, 22) for name in side] for side in (counts.index, counts.columns))
    longest = max(map(len, rows + columns))
    slanted = longest > (9 if len(columns) < 4 else 4)
    room = 0.08 * longest
    ax = axes(ax, max(0.6 + 0.4 * len(columns), 2.6) + room, max(1 + 0.3 * len(rows), 2.6) + 0.4 * room * slanted)
    shade_cells(ax, shares, 1)
    cells = (counts / repeats).map(lambda n: f"{n:,.1f}".removesuffix(".0") if n < 1000 else f"{n:,.0f}")
    write_cells(ax, cells, shares.to_numpy() > 0.6)
    slant: Record = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    ax.set_xticks(range(len(columns)), columns, **slant)
    ax.set_yticks(range(len(rows)), rows)
    ax.set(xlabel="Call" + f" (mean of {repeats} repeats)" * (repeats > 1), ylabel="True class")
    return ax


def _sensitivity(is_positive: pd.Series, scores: pd.Series, grid: Floats) -> Floats:
    """The share of positives above each cut-off, at these shares of the others. Tied scores make a slope."""
    hits, falling = is_positive.to_numpy(), np.unique(-scores.to_numpy(), return_inverse=True)[1]
    true, false = (np.append(0, np.bincount(falling, among).cumsum()) for among in (hits, ~hits))
    return np.interp(grid, false / false[-1], true / true[-1])


def _roc_curves(adata: AnnData, key: str, positive: object, grid: Floats) -> dict[str, Floats]:
    """The mean curve of each class to draw."""
    calls, names = _calls(adata, key)
    calls = calls.dropna(subset=["label", *calls.filter(regex="^p_")])
    scores, sizes = _probabilities(calls, names), calls["label"].value_counts()
    drawn = [name for name in names if 0 < sizes.get(name, 0) < len(calls)]
    if not drawn:
        raise InputError("All labelled samples are of one class, and a ROC curve needs two. Draw gs.pl.confusion.")
    positive = positive_class(adata, key) if positive is None else positive
    if positive is not None:
        check_choice("positive class", str(positive), drawn)
        drawn = [str(positive)]
    repeats, curves = calls["repeat"] if "repeat" in calls else np.zeros(len(calls)), {}
    for name in drawn:
        runs = [run for _, run in (calls["label"] == name).groupby(repeats) if run.nunique() == 2]
        each = [_sensitivity(run, scores[name][run.index], grid) for run in runs or [calls["label"] == name]]
        curves[name] = np.mean(each, axis=0)
    return curves


def roc(
    adata: AnnData, key: str | Mapping[str, str] | None = None, *, positive: object = None, ax: Axes | None = None
) -> Axes:
    """Draw each class's ROC curve against the rest; of two classes, that of ``positive`` or the class of interest.

    Repeats are averaged at each false positive rate. ``key`` is as in :func:`confusion`, or it maps several results
    to their names in the legend.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.cross_validate(adata, "mll", gs.SignatureClassifier("ttest"), cv=3, n_repeats=1)
    >>> gs.pl.roc(adata).get_ylabel()
    'Sensitivity'
    """
    models = key if isinstance(key, Mapping) else {_calling(adata, key): ""}
    grid = np.linspace(0, 1, 1001)
    curves = {one: _roc_curves(adata, one, positive, grid) for one in models}
    names = list(dict.fromkeys(name for found in curves.values() for name in found))
    ax = axes(ax, 3.3, 3.0)
    for i, (one, found) in enumerate(curves.items()):
        colours = class_colours(adata, one)
        for name, curve in found.items():
            title = ": ".join(filter(None, [models[one], name * (len(names) > 1 or not models[one])]))
            style: Record = {"color": colours[name], "linestyle": DASHES[i % 4], "linewidth": 1.2 + 0.7 * (i % 4)}
            ax.plot([0, *grid], [0, *curve], label=label(title, 24), **style)
    ax.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1)
    ax.set(xlabel="False positive rate", ylabel="Sensitivity", xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    ax.set(xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    if len(names) > 1:
        legend_above(ax, 4, 44, fontsize=8.5, handlelength=1.2)
    else:
        ax.set_title(f"Recognising {label(names[0], 28)}", loc="left", size=9)
        ax.legend(frameon=False, fontsize=8, loc="lower right", borderaxespad=0)
    return ax


def class_probabilities(adata: AnnData, key: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw each unseen sample's class probabilities, grouped by its true class or else its call.

    Repeats are averaged. ``key`` is as in :func:`confusion`.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.shrunken_centroids(adata, "mll")
    >>> gs.pl.class_probabilities(adata).get_ylabel()
    'Probability'
    """
    key = _calling(adata, key)
    (calls, names), colours = _calls(adata, key, labelled=False), class_colours(adata, key)
    p, known = _probabilities(calls, names), calls["label"].notna().any()
    group = calls["label" if known else "predicted"].fillna("(none)")
    if "repeat" in calls:
        p, group = p.groupby(calls["sample"], sort=False).mean(), group.groupby(calls["sample"], sort=False).first()
    else:
        p = p.set_axis(calls["sample"])
    order = list(dict.fromkeys([*names, *group]))
    codes, values = pd.Index(order).get_indexer(group), p.to_numpy()
    rows = np.lexsort((-values[np.arange(len(p)), np.minimum(codes, len(names) - 1)], codes))
    drawn = rows[:: -(-len(rows) // 1000)]
    ax = axes(ax, NARROW, 2.6 if len(order) < 3 else 3.4)
    x, size = np.linspace(0.5, len(rows) - 0.5, len(drawn)), float(np.clip(1200 / len(drawn), 4, 26))
    for k, name in enumerate(names):
        ax.scatter(x, values[drawn, k], size, colours[name], marker=MARKERS[k % 5], lw=0, label=label(name, 18))
    sizes = np.bincount(codes)
    ends = np.cumsum(sizes)
    ax.vlines(ends[:-1], 0, 1, color=GREY, linewidth=0.8)
    if not known and len(rows) <= 28:
        ax.set_xticks(x, [label(name, 16) for name in p.index[rows]], rotation=90, size=8)
    else:
        present = np.flatnonzero(sizes)
        ticks = [label(order[k], 18) for k in present]
        slant: Record = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if len(ticks) > 2 else {}
        ax.set_xticks((ends - sizes / 2)[present], ticks, size=9, **slant)
    ax.set(xlim=(0, len(rows)), ylim=(-0.04, 1.04), yticks=[0, 0.5, 1], ylabel="Probability")
    ax.set_xlabel("Samples, by true class" if known else "Samples, by call")
    legend_above(ax, 4, 52, handletextpad=0.1, markerscale=np.sqrt(26 / size))
    return ax


def error_curve(
    adata: AnnData, key: str | Sequence[str] | None = None, *, balanced: bool = True, ax: Axes | None = None
) -> Axes:
    """Draw the error against the number of genes, in cross-validation and on a test set.

    ``key`` is one result or several. The default is that of ``tl.error_curve``, or else those of ``cross_validate``
    and of ``fit_signature`` with a test set. The balanced error is the mean of the classes' error rates.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.cross_validate(adata, "mll", gs.SignatureClassifier("ttest"), cv=3, n_repeats=1)
    >>> gs.pl.error_curve(adata).get_xlabel()
    'Number of genes'
    """
    if key is None:
        usual = [first_result(adata, None, [kind]) for kind in ("error_curve", "cross_validate", "fit_signature")]
        found = [name for name in usual if name in get.results(adata) and "error_curve" in get.table_names(adata, name)]
        key = usual[0] if usual[0] in found or not found else found
    keys = [key] if isinstance(key, str) else list(key)
    tables = {name: get.table(adata, name, "error_curve") for name in keys}
    measure = "balanced_error" if balanced else "error"
    curves = [(name, source) for name in keys for source in _CURVES if f"{source}_{measure}" in tables[name]]
    ax, alike = axes(ax, NARROW, 2.8), len({source for _, source in curves}) < len(curves)
    for i, (name, source) in enumerate(curves):
        table, title = tables[name], _CURVES[source] + f" ({label(name, 20)})" * alike
        style: Record = {
            "marker": "os^D"[i % 4] if len(table) <= 30 else "",
            "markersize": 4,
            "color": INK,
            "linestyle": DASHES[i % 4],
        }
        ax.plot(table["n_genes"], table[f"{source}_{measure}"], label=title, clip_on=False, **style)
    if balanced:
        chance = 1 - 1 / len(get.summary(adata, keys[0])["classes"])
        ax.axhline(chance, color=GREY, linestyle=":", linewidth=1, label="Guessing")
    largest = max(table["n_genes"].max() for table in tables.values())
    steps = np.array([1, 2, 5] if largest < 100 else [1, 3])
    ticks = [n for power in range(7) for n in steps * 10**power if n <= largest]
    ax.set(xscale="log", xlabel="Number of genes", ylabel=measure.replace("_", " ").capitalize())
    ax.set_xticks(ticks, map(str, ticks))
    ax.minorticks_off()
    ax.set_ylim(0, max(ax.get_ylim()[1], 0.05))
    ax.locator_params(axis="y", nbins=4)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    legend_above(ax, 2)
    return ax


def selection_frequency(
    adata: AnnData, key: str = "cross_validate", *, n_genes: int = 20, ax: Axes | None = None
) -> Axes:
    """Draw the share of the folds that selected each of the most often selected genes.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.cross_validate(adata, "mll", gs.SignatureClassifier("ttest", n_genes=10), cv=3, n_repeats=1)
    >>> len(gs.pl.selection_frequency(adata, n_genes=8).patches)
    8
    """
    best = get.table(adata, key, "selection").head(check_count("n_genes", n_genes))
    ax = axes(ax, NARROW, 1.1 + 0.2 * len(best))
    ax.barh(range(len(best)), best["frequency"], 0.7, color=INK)
    ax.set_yticks(range(len(best)), gene_labels(adata, best.index), size=9)
    ax.set(xlim=(0, 1), ylim=(len(best) - 0.4, -0.6), xlabel="Folds that selected the gene")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.tick_params(axis="y", length=0)
    return ax
