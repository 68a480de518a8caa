"""Every gene's values, small enough for the page, and how ``templates/gene_plot.js`` is to arrange them."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from anndata import AnnData

from .._base.errors import InputError
from .._base.types import Floats, Ints, Matrix, Record
from ..pl._classes import class_colours
from ..pl._style import INK, colour
from ..pl._values import classes_of, values_of
from ..study.columns import Continuous, Survival
from ..study.matrix import as_matrix, gene_names, take_rows, to_dense
from .packing import packed_bytes
from .results import Question, Result
from .words import count

#: The page holds about this many values, a byte each, from at most this many samples.
_MOST_VALUES, _MOST_SAMPLES = 6_000_000, 1000
_STEPS, _MISSING = 254, 255
#: The mean and SD of fewer samples would give their values away.
_FEWEST_AVERAGED = 3


@dataclass(frozen=True)
class _Arrangement:
    """The samples of one question: in groups, and perhaps along an axis."""

    result: Result
    #: "groups", "scatter" or "profile".
    kind: str
    title: str
    #: Each sample's group, -1 for one that is not drawn; and the groups' names and colours.
    codes: Ints
    groups: dict[str, str]
    x: Floats = field(default_factory=lambda: np.empty(0))


def _in_groups(result: Result, title: str, labels: pd.Series, colours: dict[str, str]) -> _Arrangement:
    codes = pd.Index(list(colours)).get_indexer(labels.astype(object).map(str, na_action="ignore"))
    return _Arrangement(result, "groups", title, codes, colours)


def _by_class(result: Result) -> _Arrangement:
    colours = class_colours(result.adata, result.key)
    if result.kind == "predict":
        calls = result.table()
        if not calls.index.equals(result.adata.obs_names):  # samples were dropped or reordered since
            calls = calls[~calls.index.duplicated()].reindex(result.adata.obs_names)
        column = "label" if "label" in calls else "predicted"
        return _in_groups(result, result.params.get("groupby", "the model's call"), calls[column], colours)
    labels = classes_of(result.adata, result.key)
    groups = {str(name): colours.get(str(name), colour(k)) for k, name in enumerate(labels.classes)}
    return _Arrangement(result, "groups", result.params["groupby"], labels.codes, groups)


def _along(result: Result, title: str, x: Floats) -> _Arrangement:
    thirds = np.ceil(3 * pd.Series(x).rank(pct=True)).fillna(0).to_numpy(np.int64) - 1
    names = (f"{third} third" for third in ("lowest", "middle", "highest"))
    return _Arrangement(result, "scatter", title, thirds, dict.fromkeys(names, INK), x)


def _by_outcome(result: Result) -> _Arrangement:
    params, obs = result.params, result.adata.obs
    if "time" in params:
        outcome = Survival(params["time"], params["event"]).read(obs)
        codes = np.full(len(obs), -1)
        codes[outcome.known] = ~outcome.events[outcome.known]
        groups = {"had the event": INK, "censored": "white"}
        return _Arrangement(result, "scatter", params["time"], codes, groups, outcome.times)
    if "groupby" in params:
        return _along(result, params["groupby"], Continuous(params["groupby"]).read(obs).y)
    return _along(result, "the model's score", Continuous(result.key).read(obs).y)


def _arrangement(question: Question) -> _Arrangement:
    """The result that has the most classes speaks for its question."""
    own = [result for result in question.results if result.part.about == "classes"]
    if question.about == "classes":
        return _by_class(max(own, key=lambda r: (r.kind != "predict", len(r.summary.get("classes", ())))))
    if question.about != "clusters":
        return _by_outcome(own[0])
    result = question.results[0]
    obs = result.adata.obs
    if result.summary.get("axis") == "samples" and question.column in obs:
        labels = obs[question.column]
        found = {str(name): colour(row) for row, name in enumerate(labels.dropna().unique())}
        return _in_groups(result, question.column, labels, result.colours or found)
    return _Arrangement(result, "profile", "Sample", np.zeros(len(obs), np.int64), {"all samples": INK})


def _values(result: Result) -> tuple[Matrix, str]:
    """The values as the result saw them, and the words for their scale."""
    X, said = values_of(result.adata, result.key), result.summary.get("scale")
    if result.kind == "predict":
        from ..stats.scale import measure_scale, on_log_scale

        logged = on_log_scale(values := as_matrix(X), measure_scale(values))
        return (X, "expression") if logged is values else (logged, "log₂ expression")
    if "axis" in result.summary and "scaling" in result.summary:
        return X, "log₂ expression"
    return X, {"counts": "log₂(1 + scaled count)", "intensities": "log₂ intensity"}.get(str(said), "expression")


def _drawn_samples(codes: Ints, most: int) -> Ints:
    """All that have a group; or as many from each group as can be, at random."""
    shuffled = np.random.default_rng(0).permutation(np.flatnonzero(codes >= 0))
    turn = pd.Series(shuffled).groupby(codes[shuffled]).cumcount().to_numpy()
    return np.sort(shuffled[np.argsort(turn, kind="stable")[:most]])


def _spread(X: Matrix, codes: Ints, n_groups: int) -> Floats:
    """For each group three rows: the mean less one SD, the mean, and the mean plus one SD."""
    from ..stats.moments import class_moments

    moments = class_moments(as_matrix(X), codes, n_groups)
    mean, sd = np.where(moments.count >= _FEWEST_AVERAGED, moments.mean, np.nan), np.sqrt(moments.variance)
    return np.stack([mean - sd, mean, mean + sd], axis=1).reshape(3 * n_groups, -1)


def _quantised(values: Floats, X: Matrix, adata: AnnData) -> Record:
    """A byte for each value, gene by gene in the order of ``var``, with each gene's lowest value and step."""
    names = gene_names(X)
    if names is not None and not names.equals(adata.var_names):  # a model's own steps dropped some genes
        values = pd.DataFrame(values, columns=names).loc[:, ~names.duplicated()].reindex(columns=adata.var_names)
    values = np.where(np.isfinite(values), values, np.nan)
    low = np.nan_to_num(np.fmin.reduce(values))
    step = np.nan_to_num(np.fmax.reduce(values) - low) / _STEPS
    levels = np.nan_to_num(np.rint((values - low) / np.where(step > 0, step, 1)), copy=False, nan=_MISSING)
    scales = np.column_stack([low, step]).astype("<f4")
    return {"levels": packed_bytes(levels.astype(np.uint8).T.tobytes()), "scales": packed_bytes(scales.tobytes())}


def _plot(found: _Arrangement, most: int, sample_values: bool) -> Record:
    adata, (X, scale) = found.result.adata, _values(found.result)
    sizes = np.bincount(found.codes[found.codes >= 0], minlength=len(found.groups))
    groups = [
        {"name": name, "colour": found.groups[name], "n": int(n)} for name, n in zip(found.groups, sizes, strict=True)
    ]
    notes = ["Batch and covariate effects are still in these values."] * any(
        name in found.result.params for name in ("batch", "covariates")
    )
    plot: Record = {"title": found.title, "scale": scale, "groups": groups}
    if not sample_values:
        notes.insert(0, f"The mean and one SD of each group of at least {_FEWEST_AVERAGED} samples.")
        values = _spread(X, found.codes, len(groups))
        return plot | {"kind": "spread", "note": " ".join(notes)} | _quantised(values, X, adata)
    rows = _drawn_samples(found.codes, most)
    if len(rows) < sizes.sum():
        notes.insert(0, f"A random {len(rows):,} of the {count(sizes.sum(), 'sample')}, alike in number by group.")
    plot |= {"kind": found.kind, "note": " ".join(notes), "codes": found.codes[rows].tolist()}
    plot |= {"samples": adata.obs_names[rows].tolist(), "x": found.x[rows].tolist() if len(found.x) else []}
    return plot | _quantised(to_dense(take_rows(as_matrix(X), rows)), X, adata)


def gene_plots(asked: list[Question], sample_values: bool) -> list[Record]:
    """A plot for each question whose values and outcome are still in the AnnData."""
    plots: dict[tuple[str, str], Record] = {}
    for question in asked:
        most = np.clip(_MOST_VALUES // max(len(asked) * question.results[0].adata.n_vars, 1), 24, _MOST_SAMPLES)
        try:
            found = _arrangement(question)
            allowed = sample_values or found.kind != "profile"
            if allowed and (found.codes >= 0).any() and (found.kind, found.title) not in plots:
                plots[found.kind, found.title] = _plot(found, int(most), sample_values)
        except InputError:
            continue
    return list(plots.values())
