"""Bring a stored result from an earlier format version up to the present one. The stored one is not changed."""

from collections.abc import Mapping

import pandas as pd

from .._base.types import Record

#: Version 1 did not record the columns that a result wrote. They were named by its key and one of these.
_ENDINGS = ("", "_rank", "_frequency", "_error", "_stratum", "_has_promoter")


def _placed(calls: pd.DataFrame) -> pd.DataFrame:
    """The centroids' and symptoms' calls were indexed by sample, with a last column ``fold`` unless on a test set."""
    place = calls.reindex(columns=["repeat", "fold"], fill_value=0)
    return pd.concat([place, calls.drop(columns="fold", errors="ignore")], axis=1).rename_axis("sample").reset_index()


def _labelled(tables: Record) -> Record:
    """No term had been tested, so none is supported. The drivers of ``stam`` leave their genes to its symptoms."""
    from ..classify.symptom_tables import with_labels

    labelled = {name: with_labels(tables[name], False) for name in ("symptoms", "nodes") if name in tables}
    drivers = tables["drivers"]
    if "genes" in drivers:
        return labelled | {"drivers": with_labels(drivers, False)}
    labels = labelled["symptoms"].loc[drivers["node"], "label"].to_numpy()
    return labelled | {"drivers": drivers.assign(supported=False, label=labels)}


def from_version_1(key: str, entry: Mapping[str, Record]) -> Record:
    tables = dict(entry["tables"])
    if str(entry["kind"]) in ("shrunken_centroids", "stam") and "calls" in tables:
        tables["calls"] = _placed(tables["calls"])
    if "drivers" in tables:
        tables |= _labelled(tables)
    columns = {slot: [key + ending for ending in _ENDINGS] for slot in ("obs", "var", "obsm", "varm")}
    params = dict(entry["params"])
    if str(entry["kind"]) == "fit_signature" and str(params.get("selector")) == "fusion":
        params["fusion_weights"] = "SVM recursive feature elimination 4 times and ReliefF 3 times"
    return {**entry, "tables": tables, "columns": columns, "params": params}
