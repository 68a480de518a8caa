"""How accurate a set of calls is, how sure that figure is, and how stable a selection is."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._base.types import Bools, Floats, Ints, Record

#: The normal quantile of 95% intervals.
Z = 1.959963984540054
#: Folds share their training samples, so their errors are correlated. On pure noise the variance of a cross-validated
#: accuracy is up to about this many times that of independent calls.
INFLATION = 2.0


def wilson(k: ArrayLike, n: ArrayLike) -> tuple[Floats, Floats]:
    """Wilson's 95% interval for ``k`` successes in ``n`` trials, as R's ``prop.test(correct = FALSE)``."""
    k, n = np.asarray(k, dtype=float), np.asarray(n, dtype=float)
    half = Z * np.sqrt(k * (n - k) / np.where(n > 0, n, np.nan) + Z * Z / 4)
    return np.maximum((k + Z * Z / 2 - half) / (n + Z * Z), 0), np.minimum((k + Z * Z / 2 + half) / (n + Z * Z), 1)


def _auc(scores: Floats, positive: Bools) -> float:
    cases, others = scores[positive], np.sort(scores[~positive])
    below = np.searchsorted(others, cases, "left") + np.searchsorted(others, cases, "right")
    return below.sum() / (2 * len(cases) * len(others))


def _auc_interval(auc: float, m: float, n: float) -> tuple[float, float]:
    """Newcombe's (2006) score interval, which keeps a width at an AUC of 1."""
    grid = np.append(np.linspace(0, 1, 2001), auc)
    variance = grid * (1 - grid) * (1 + ((m + n) / 2 - 1) * ((1 - grid) / (2 - grid) + grid / (1 + grid))) / (m * n)
    inside = grid[(grid - auc) ** 2 <= Z * Z * variance]
    return inside.min(), inside.max()


def accuracy_summary(
    codes: Ints,
    predicted: Ints,
    probabilities: Floats | None,
    n_classes: int,
    units: Ints | None = None,
    repeats: Ints | None = None,
    cross_validated: bool = False,
) -> Record:
    """Accuracy, balanced accuracy and AUC (one against the rest, averaged), each with ``_low`` and ``_high``.

    Rows that share a unit (a sample or patient) are not new evidence, so intervals count units. The interval of
    the balanced accuracy joins the classes' Wilson intervals by Zou and Donner's method. AUC is averaged over repeats.
    """
    units = np.arange(len(codes)) if units is None else units
    inflation = INFLATION if cross_validated else 1.0
    present = [k for k in range(n_classes) if (codes == k).any()]
    correct = predicted == codes
    recall = np.array([correct[codes == k].mean() for k in present])
    sizes = np.array([len(np.unique(units[codes == k])) for k in present]) / inflation
    low, high = wilson(recall * sizes, sizes)
    balanced, n = recall.mean(), len(np.unique(units)) / inflation
    figures = {
        "accuracy": (correct.mean(), *wilson(correct.mean() * n, n)),
        "balanced_accuracy": (
            balanced,
            balanced - np.linalg.norm(recall - low) / len(present),
            balanced + np.linalg.norm(high - recall) / len(present),
        ),
    }
    if probabilities is not None and len(present) > 1:
        runs = (
            [np.arange(len(codes))] if repeats is None else [np.flatnonzero(repeats == r) for r in np.unique(repeats)]
        )
        found: list[ArrayLike] = []
        for k, size in zip(present, sizes, strict=True):
            usable = [rows for rows in runs if 0 < (codes[rows] == k).sum() < len(rows)] or [np.arange(len(codes))]
            auc = np.mean([_auc(probabilities[rows, k], codes[rows] == k) for rows in usable])
            found.append((float(auc), *_auc_interval(float(auc), size, sizes.sum() - size)))
        figures["auc"] = tuple(np.mean(np.array(found), axis=0))
    summary: Record = {
        name + end: float(value)
        for name, values in figures.items()
        for end, value in zip(("", "_low", "_high"), values, strict=True)
    }
    chance = 1 / len(present)
    low_if_perfect = 1 - np.linalg.norm(1 - wilson(sizes, sizes)[0]) / len(present)
    return summary | {
        "error": 1 - summary["accuracy"],
        "chance": chance,
        "above_chance": summary["balanced_accuracy_low"] > chance,
        "too_few": bool(low_if_perfect <= chance),
    }


def calibration_summary(codes: Ints, probabilities: Floats, n_repeats: int = 1) -> tuple[pd.DataFrame, Record]:
    """How often calls of each confidence are right; and the Brier score, and the mean gap between the two.

    The table has a row for each tenth of the probability of the likeliest class: its mean ``confidence``, the number
    of samples ``n``, and the share that is ``right``, with its interval.
    """
    confidence, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == codes
    tenths = pd.DataFrame({"confidence": confidence, "right": right}).groupby(np.minimum(confidence // 0.1, 9))
    table = tenths.mean().assign(n=tenths.size() / n_repeats).reset_index(drop=True)
    table["right_low"], table["right_high"] = wilson(table["right"] * table["n"], table["n"])
    errors = probabilities - (codes[:, None] == np.arange(probabilities.shape[1]))
    gap = np.average((table["confidence"] - table["right"]).abs(), weights=table["n"])
    return table, {"brier": float((errors**2).sum(axis=1).mean()), "calibration_error": float(gap)}


def gain_in_brier(codes: Ints, before: Floats, after: Floats, units: Ints) -> tuple[float, float, float]:
    """How much lower the Brier score of cross-validated probabilities is ``after``, with its 95% interval.

    Classes count equally, and the interval counts units.
    """
    truth = codes[:, None] == np.arange(before.shape[1])
    gains = ((before - truth) ** 2).sum(axis=1) - ((after - truth) ** 2).sum(axis=1)
    weights = 1 / np.bincount(codes)[codes] / len(np.unique(codes))
    gain = float(weights @ gains)
    by_unit = np.bincount(np.unique(units, return_inverse=True)[1], weights * (gains - gain))
    half = Z * float(np.sqrt(INFLATION * (by_unit**2).sum()))
    return gain, gain - half, gain + half


def stability(counts: Ints, n_runs: int, n_genes: int) -> float:
    """Nogueira's (2018) index from how often each gene was selected: 1 if always the same, 0 if as by chance."""
    share = counts.sum() / n_runs / n_genes
    if n_runs < 2 or not 0 < share < 1:
        return np.nan
    frequency = counts / n_runs
    return float(1 - n_runs / (n_runs - 1) * (frequency * (1 - frequency)).sum() / n_genes / (share * (1 - share)))
