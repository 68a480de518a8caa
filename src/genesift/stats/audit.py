"""What in a study could mislead an analysis of it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._base.errors import listing
from .._base.types import Floats, Ints
from ..study import Outcome, Study
from ..study.design import is_number
from .relatives import MOST_COMPARED, TECHNICAL, families_in, profiles, squared_distances, telling_genes
from .testing import permutation_p

_N_SHUFFLES, _MOST_SHUFFLED = 1999, 1000


class Finding(NamedTuple):
    finding: str
    column: str
    samples: str
    message: str
    #: For a confounded column: how well it alone calls the outcome, and whether it is named like a batch.
    balanced_accuracy: float = np.nan
    technical: bool = False


def duplicates(study: Study[Outcome]) -> Iterator[Finding]:
    """Families of samples, but for near copies that the design already has as one subject."""
    family = families_in(study)
    for rows in pd.Series(family).groupby(family).indices.values():
        if len(rows) == 1:
            continue
        values = profiles(study.take(rows).X, np.arange(study.X.shape[1]))
        exact, names = np.allclose(values, values[0], equal_nan=True), study.samples[rows].astype(str)
        if not exact and len(np.unique(study.units[rows])) == 1:
            continue
        message = f"{listing(names)} {'have the same values' if exact else 'are as alike as repeats of one sample'}."
        if len(np.unique(study.outcome.levels[rows])) > 1:
            message += " Their outcomes differ: check for a mix-up."
        yield Finding("duplicate" if exact else "near_duplicate", "", ", ".join(names), f"{message} They share a fold.")


def outliers(study: Study[Outcome]) -> Iterator[Finding]:
    """Samples that are far from even their third nearest neighbour, or mostly missing."""
    if not 8 <= len(study) <= MOST_COMPARED:
        return
    values = profiles(study.X, telling_genes(study.X))
    distances = np.log(np.partition(squared_distances(values), 2, axis=1)[:, 2]) / 2
    excess = distances - np.median(distances)
    far = excess > max(4 * 1.4826 * np.median(np.abs(excess)), np.log(1.5))
    gaps = np.isnan(values).mean(axis=1)
    for at in np.flatnonzero(far | (gaps > max(0.3, 3 * np.median(gaps)))):
        name = str(study.samples[at])
        cause = f"lacks {gaps[at]:.0%} of the most variable genes"
        cause = f"is {np.exp(excess[at]):.1f} times as far from its neighbours as is usual" if far[at] else cause
        yield Finding("outlier", "", name, f"{name!r} {cause}. It stays in the analysis: check its quality.")


def _levels(values: pd.Series) -> Ints:
    """Categories as numbers, with one for the gaps; a measurement in quartiles."""
    if is_number(values) and values.nunique() > 10 and not TECHNICAL.search(str(values.name)):
        values = pd.qcut(values.astype(np.float64), 4, labels=False, duplicates="drop")
    return pd.factorize(values, use_na_sentinel=False)[0]


def _table(levels: Ints, strata: Ints) -> Floats:
    """Orders x levels x strata counts, for strata in several orders."""
    shape = len(strata), levels.max() + 1, strata.max() + 1
    cells = (np.arange(len(strata))[:, None] * shape[1] + levels) * shape[2] + strata
    return np.bincount(cells.ravel(), minlength=int(np.prod(shape))).reshape(shape).astype(np.float64)


def _accuracy_alone(counts: Floats) -> float:
    """The balanced accuracy of calling each sample by the other samples of its level."""
    sizes, right = counts.sum(axis=0), []
    for k in range(len(sizes)):
        own = np.arange(len(sizes)) == k
        shares = (counts - own).clip(0) / np.maximum(sizes - own, 1)
        best = np.isclose(shares, shares.max(axis=1, keepdims=True))
        right.append(counts[:, k] @ (best[:, k] / best.sum(axis=1)) / max(sizes[k], 1))
    return float(np.mean(right))


def _chi_squared(counts: Floats) -> Floats:
    expected = counts.sum(axis=2, keepdims=True) * counts.sum(axis=1, keepdims=True) / counts[0].sum()
    return ((counts - expected) ** 2 / np.maximum(expected, 1e-9)).sum(axis=(1, 2))


def confounders(study: Study[Outcome], columns: pd.DataFrame) -> Iterator[Finding]:
    """Columns that go with the outcome beyond chance: a batch at all, and any other if it is halfway to perfect."""
    rows = np.unique(np.linspace(0, len(study) - 1, _MOST_SHUFFLED).astype(np.int64))
    design, outcome = replace(study.design.take(rows), batches=None), study.outcome.take(rows)
    part = replace(study, outcome=outcome, design=design, rows=rows)
    strata, adjusted = np.unique(outcome.strata, return_inverse=True)[1], study.design.columns()
    for name, values in columns.iloc[rows].items():
        levels = _levels(values)
        technical = bool(TECHNICAL.search(str(name))) or name == study.design.summary.get("batch")
        if not 0 < levels.max() < len(rows) / 2:
            continue
        counts = _table(levels, strata[None])
        accuracy, chance = _accuracy_alone(counts[0]), 1 / counts.shape[2]
        if accuracy < chance + (1 - chance) * (0.1 if technical else 0.5):
            continue
        p = permutation_p(_chi_squared(counts)[0], _chi_squared(_table(levels, strata[part.shuffles(_N_SHUFFLES, 0)])))
        nested = (np.count_nonzero(counts[0], axis=1) == 1).all()
        if p > (0.01 if technical else 0.001) and not (nested and technical):
            continue
        if nested:
            advice = "It fixes the outcome. If it is technical, the genes may reflect it alone, which nothing can undo."
        elif name in adjusted:
            advice = "The analysis allows for it."
        else:
            advice = (
                "Allow for it with batch=."
                if technical
                else "If the genes should not reflect it, give it as a covariate."
            )
        message = f"Column {name!r} alone calls the outcome with {accuracy:.0%} balanced accuracy. {advice}"
        yield Finding("confounded", str(name), "", message, accuracy, technical and (nested or name not in adjusted))
