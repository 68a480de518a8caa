"""The agreement with the probabilities that a user kept from a run of Bioconductor's stam."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ..._base.errors import InputError, listing


def _key(name: object) -> str:
    """What is left of a name after R's ``make.names``, which turns GO:0008150 and 01005 into GO.0008150 and X01005."""
    return re.sub(r"^X(?=\d)", "", re.sub(r"[^\w.]", ".", str(name).strip()))


def _respelt(names: Iterable[object], ours: pd.Index) -> pd.Index:
    spelling = {_key(name): name for name in ours} | {name: name for name in ours}
    return pd.Index([spelling.get(str(name), spelling.get(_key(name), str(name))) for name in names], dtype=object)


def read_old_run(source: Any, samples: pd.Index) -> pd.DataFrame:
    """The table as samples x nodes, whichever way round it was given, for the samples that the study has."""
    if not isinstance(source, pd.DataFrame):
        from ...io import read

        source = read(source, genes_in="rows", columns="*").to_df()
    sides = [side.set_axis(_respelt(side.index, samples)) for side in (source, source.T)]
    table = max(sides, key=lambda side: side.index.isin(samples).sum())
    table = table[table.index.isin(samples)]
    if table.empty:
        raise InputError(
            f"The old run names no sample of the study. It has {listing(source.index, 3)} and "
            f"{listing(source.columns, 3)}, and the study {listing(samples, 3)}. Give both the same sample names."
        )
    for names in (table.index, table.columns):
        if names.has_duplicates:
            raise InputError(f"The old run repeats {listing(names[names.duplicated()])}. Give each only once.")
    numbers = table.apply(pd.to_numeric, errors="coerce").astype(np.float64)
    if not (numbers.ge(0) & numbers.le(1) | table.isna()).all(axis=None):
        raise InputError("The old run holds values that are not from 0 to 1. Give its probabilities of disease.")
    return numbers


def agreement(old: pd.DataFrame, ours: pd.DataFrame) -> pd.DataFrame:
    """A row for each node of the old run; one that we lack has no samples and no figures."""
    old = old.set_axis(_respelt(old.columns, ours.columns), axis=1)
    if not old.columns.isin(ours.columns).any():
        raise InputError(
            f"The old run has none of the nodes. It has {listing(old.columns, 3)}, and genesift "
            f"{listing(ours.columns, 3)}. Name its nodes by their term ids, and give the same root."
        )
    ours = ours.reindex(index=old.index, columns=old.columns)
    gaps = (ours - old).abs()
    with np.errstate(invalid="ignore", divide="ignore"):  # a constant node has no correlation
        correlation = ours.corrwith(old)
    figures = {
        "n_samples": gaps.count(),
        "correlation": correlation,
        "mean_difference": gaps.mean(),
        "max_difference": gaps.max(),
        "same_calls": ((ours > 0.5) == (old > 0.5)).astype(float).where(gaps.notna()).mean(),
    }
    return pd.DataFrame(figures).rename_axis("node")
