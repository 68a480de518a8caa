"""How well risk scores order survival times: concordance, Kaplan-Meier curves and hazard ratios."""

import numpy as np
import pandas as pd

from .._base.threads import slices
from .._base.types import Bools, Floats, Ints, Record
from .accuracy import INFLATION, Z, wilson
from .cox import RiskSets
from .design import Design

#: With fewer events, even a perfect order could be luck.
_FEWEST_EVENTS = 6


def concordance(times: Floats, events: Bools, risks: Floats, units: Ints) -> tuple[float, float]:
    """Harrell's share of comparable pairs in which the higher risk fails first, and its variance by the jackknife.

    Equal risks count half. A time censored at an event's is the longer one. NaN without any comparable pair.
    """
    credit, pairs, ended = np.zeros(len(times)), np.zeros(len(times)), np.flatnonzero(events)
    for part in slices(len(ended), (1 << 20) // len(times)):
        rows = ended[part]
        outlives = (times > times[rows, None]) | ((times == times[rows, None]) & ~events)
        right = outlives * (1 + np.sign(risks[rows, None] - risks)) / 2
        for total, values in (credit, right), (pairs, outlives):
            total += values.sum(axis=0)
            total[rows] += values.sum(axis=1)
    if not pairs.any():
        return np.nan, np.nan
    share = credit.sum() / pairs.sum()
    influence = np.bincount(units, 2 * (credit - share * pairs) / pairs.sum())
    return float(share), float(influence @ influence)


def kaplan_meier(times: Floats, events: Bools) -> pd.DataFrame:
    """A row for each time: those at risk, the events, and the survival with R's 95% interval (on the log scale)."""
    distinct, which = np.unique(times, return_inverse=True)
    n_events, at_risk = np.bincount(which, events), np.cumsum(np.bincount(which)[::-1])[::-1]
    survival = np.cumprod(1 - n_events / at_risk)
    with np.errstate(divide="ignore", invalid="ignore"):
        spread = np.exp(Z * np.sqrt(np.cumsum(n_events / at_risk / (at_risk - n_events))))
        spread[survival == 0] = np.nan
        ends = {"low": survival / spread, "high": np.minimum(survival * spread, 1)}
    counts = {"time": distinct, "n_at_risk": at_risk, "n_events": n_events.astype(np.int64)}
    return pd.DataFrame(counts | {"survival": survival} | ends)


def _hazard_ratios(sets: RiskSets, terms: pd.DataFrame, inflation: float) -> pd.DataFrame:
    """One Cox model. Only the first term is out of fold, so only its variance is inflated."""
    from scipy.special import ndtr

    fit = sets.fit(terms.to_numpy())
    errors = np.sqrt(fit.covariance.diagonal() * np.where(np.arange(terms.shape[1]), 1, inflation))
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        ratios = np.exp(fit.coefficients + np.outer([0, -Z, Z], errors))
        p = np.nan_to_num(2 * ndtr(-np.abs(fit.coefficients) / errors), nan=1)
    return pd.DataFrame(dict(zip(["hazard_ratio", "low", "high", "p_value"], [*ratios, p], strict=True)), terms.columns)


def _covariates(design: Design) -> pd.DataFrame:
    """The design's terms, without each column's first level, for the samples that have them all."""
    assert design.terms is not None
    terms = design.terms.loc[:, design.terms.nunique() > 1]
    names, levels = (terms.columns.get_level_values(at) for at in (0, 1))
    terms = terms.loc[:, names.duplicated() | (levels == "")]
    return terms.set_axis([f"{name}: {level}" if level else name for name, level in terms.columns], axis=1)


def judge_risks(
    calls: pd.DataFrame, units: Ints, cross_validated: bool, design: Design
) -> tuple[dict[str, pd.DataFrame], Record]:
    """Concordance is the mean over repeats. Curves and hazard ratios come from each subject's mean risk."""
    times, events, risks = calls["time"].to_numpy(), calls["event"].to_numpy() == 1, calls["risk"].to_numpy()
    _, first, subject = np.unique(units, return_index=True, return_inverse=True)
    runs = calls.groupby("repeat").indices.values()
    share, variance = np.mean([concordance(times[at], events[at], risks[at], subject[at]) for at in runs], axis=0)
    if np.isnan(share):
        return {}, {}
    times, events, risks = times[first], events[first], np.bincount(subject, risks) / np.bincount(subject)
    inflation, n_events = INFLATION if cross_validated else 1.0, int(events.sum())
    n_trials = min(share * (1 - share) / variance, 5 * n_events) if variance > 0 else n_events
    low, high = wilson(share * n_trials / inflation, n_trials / inflation)
    figures: Record = {"concordance": share, "concordance_low": float(low), "concordance_high": float(high)}
    figures |= {"chance": 0.5, "too_few": n_events < _FEWEST_EVENTS}
    figures["above_chance"] = bool(low > 0.5) and not figures["too_few"]

    sets, is_high = RiskSets.of(times, events), risks > np.median(risks)
    groups = {"low": ~is_high, "high": is_high}
    curves = {name: kaplan_meier(times[own], events[own]) for name, own in groups.items() if own.any()}
    score = pd.DataFrame({"risk score, per SD": (risks - risks.mean()) / (risks.std() or 1)})
    models = {"alone": _hazard_ratios(sets, score, inflation)}
    models["groups"] = _hazard_ratios(sets, pd.DataFrame({"high against low risk": is_high * 1.0}), inflation)
    if design.terms is not None:
        terms = score.join(_covariates(design.take(first)))
        if events[whole := terms.notna().all(axis=1).to_numpy()].sum() > terms.shape[1]:
            models["with covariates"] = _hazard_ratios(
                RiskSets.of(times[whole], events[whole]), terms[whole], inflation
            )
    ratio, between = models["alone"].iloc[0], models["groups"].iloc[0]
    figures |= {"hazard_ratio": ratio.iloc[0], "hazard_ratio_low": ratio["low"], "hazard_ratio_high": ratio["high"]}
    figures["groups_p_value"] = between["p_value"]
    tables = {
        "kaplan_meier": pd.concat(curves, names=["group"]).reset_index("group").reset_index(drop=True),
        "hazard_ratios": pd.concat(models, names=["model", "term"]).reset_index(),
    }
    return tables, figures
