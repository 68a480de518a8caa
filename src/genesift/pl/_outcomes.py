"""Plots of scores for unseen samples, against a survival time or a number."""

import numpy as np
from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from .. import get
from .._base.errors import InputError
from ._style import GREY, INK, NARROW, axes, colour, label, legend_above

#: Of a curve with more steps than this, evenly spread ones are drawn.
_MOST_STEPS = 2000


def _judged(adata: AnnData, key: str | None, figure: str) -> tuple[str, str]:
    """The first result that has this figure, and the prefix of its tables: a signature's are those of its test set."""
    for name in [key] if key else sorted(get.results(adata), key=lambda name: name != "cross_validate"):
        for prefix in "", "test_":
            if prefix + figure in get.summary(adata, name):
                return name, prefix
    raise InputError(f"No result here has a {figure} on unseen samples. Run gs.tl.cross_validate with such an outcome.")


def kaplan_meier(adata: AnnData, key: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw the survival of the halves with low and high risk, with 95% bands and the numbers at risk.

    The risks are those of unseen samples. ``key`` is a result of ``cross_validate``, of ``predict``, or of
    ``fit_signature`` with a test set.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> dates = adata.obs[["date.cr", "date last seen"]].astype(object).apply(pd.to_datetime, errors="coerce")
    >>> adata.obs["days"] = (dates["date last seen"] - dates["date.cr"]).dt.days
    >>> gs.tl.cross_validate(adata, gs.Survival("days", "relapse"), n_repeats=1)
    >>> gs.pl.kaplan_meier(adata).get_xlabel()
    'days'
    """
    key, prefix = _judged(adata, key, "concordance")
    curves, ax = get.table(adata, key, f"{prefix}kaplan_meier"), axes(ax, NARROW, 3.6)
    ticks = np.asarray(MaxNLocator(5).tick_values(0, curves["time"].max()))
    ticks = ticks[(ticks >= 0) & (ticks <= curves["time"].max())]
    for row, (name, curve) in enumerate(curves.groupby("group", sort=False, observed=True)):
        drawn = curve.iloc[:: -(len(curve) // _MOST_STEPS + 1)].iloc[::-1]
        times, shade = np.append(0, drawn["time"]), colour(int(name == "high"))
        ax.step(times, np.append(1, drawn["survival"]), where="post", color=shade, label=f"{name} risk")
        low, high = (np.append(1, drawn[end]) for end in ("low", "high"))
        ax.fill_between(times, low, high, step="post", color=shade, alpha=0.15, linewidth=0)
        censored = curve[-np.diff(curve["n_at_risk"], append=0) > curve["n_events"]]
        ax.plot(censored["time"], censored["survival"], "|", color=shade, markersize=5)
        at_risk = np.append(curve["n_at_risk"], 0)[np.searchsorted(curve["time"], ticks)]
        for tick, n in zip(ticks, at_risk, strict=True):
            ax.text(tick, -0.14 - 0.07 * row, f"{n:,}", color=shade, ha="center", va="center", size=9)
    ax.text(0, -0.06, "At risk", ha="left", va="center", size=8, color=GREY)
    ax.set(xticks=ticks, yticks=np.linspace(0, 1, 6), ylim=(-0.27, 1.03), ylabel="Without the event")
    ax.set_xlabel(label(get.params(adata, key).get("time", "Time")))
    ax.spines["left"].set_bounds(0, 1)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    legend_above(ax)
    return ax


def predicted(adata: AnnData, key: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw each unseen sample's estimate against its measured number; repeats are averaged.

    ``key`` is as in :func:`kaplan_meier`.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.cross_validate(adata, gs.Continuous("age"), cv=3, n_repeats=1)
    >>> gs.pl.predicted(adata).get_xlabel()
    'Measured age'
    """
    key, prefix = _judged(adata, key, "r_squared")
    calls, ax = get.table(adata, key, "test" if prefix else "calls"), axes(ax, 4.0, 3.6)
    calls = calls.groupby("sample", observed=True)[["value", "predicted"]].mean()
    drawn = calls.iloc[:: -(-len(calls) // 4000)]
    ax.scatter(drawn["value"], drawn["predicted"], float(np.clip(3000 / len(calls), 2, 22)), INK, linewidths=0)
    ends = [calls["value"].min(), calls["value"].max()]
    ax.plot(ends, ends, color=GREY, linestyle=":", linewidth=1)
    ax.set(
        xlabel=f"Measured {label(get.params(adata, key)['groupby'])}",
        ylabel="Estimated, by a model that had not seen it",
    )
    ax.set_title(f"R² = {get.summary(adata, key)[prefix + 'r_squared']:.2f}", loc="left", size=9)
    return ax
