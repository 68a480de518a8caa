"""R's arguments as Python's."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..._base.errors import InputError, check_choice, listing
from ..._base.types import Column, Record
from ...io.r import read_r


def _whole(values: Column) -> Column:
    """R writes 10 for both a count and a number, and only a count has to be an integer."""
    numbers = np.asarray(values)
    if numbers.dtype.kind == "f" and (np.abs(numbers) < 2**53).all() and (numbers % 1 == 0).all():
        return numbers.astype(np.int64)
    return values


def decode(node: Record, folder: Path) -> Any:
    """Rebuild an argument from what the R function ``encode`` made of it."""
    names = np.atleast_1d(node["names"]).tolist() if "names" in node else None
    match node["kind"]:
        case "null":
            return None
        case "study":
            return read_r(folder / node["file"], genes_in="rows")
        case "file":
            return folder / node["file"]
        case "table":
            return node["value"]
        case "list":
            items = [decode(item, folder) for item in node["items"].values()]
            return items if names is None and items else dict(zip(names or (), items, strict=True))
    values = _whole(node["value"] if np.ndim(node["value"]) else np.array([node["value"]]))
    if "levels" in node and len(values) > 1:  # a factor, whose first level is the reference
        values = pd.Categorical(values, np.atleast_1d(node["levels"]))
        return pd.Series(values, None if names is None else pd.Index(names, dtype=object))
    if names is not None:
        return pd.Series(values, pd.Index(names, dtype=object))
    return values.tolist()[0] if len(values) == 1 else values.tolist()


def as_series(values: Column) -> pd.Series:
    """A decoded vector, whether it had names, and whatever its length."""
    return values if isinstance(values, pd.Series) else pd.Series(np.atleast_1d(np.array(values, dtype=object)))


def one_for_each(values: Column, names: pd.Index, argument: str, what: str) -> Column:
    """A value for each sample or gene: by name if the vector's names are theirs, else by position."""
    values = as_series(values)
    known = values.index.isin(names)
    if known.any() and not values.index.equals(names):
        if not values.index.is_unique:
            repeated = values.index[values.index.duplicated()].unique()
            raise InputError(f"{argument} names {listing(repeated)} more than once. Give one value for each {what}.")
        return values.reindex(names).infer_objects().array
    if len(values) != len(names):
        raise InputError(f"{argument} has {len(values):,} values for {len(names):,} {what}s. Give one for each.")
    return values.infer_objects().array


def gene_sets(given: Any) -> Any:
    """Gene sets from a list of vectors, or an ontology from ``list(obo = , annotations = )``."""
    if not isinstance(given, dict):
        return given
    if "annotations" in given and given.keys() <= {"obo", "annotations", "evidence", "exclude_evidence", "taxon"}:
        from ...io.ontology import read_ontology

        return read_ontology(**given)
    return {name: as_series(genes).tolist() for name, genes in given.items()}


def steps(given: str | list[str] | Record) -> str | list[object]:
    """Steps of ``gs.pp`` from their names, or from a named list of their options."""
    from ...pp import steps as classes

    if given in ("auto", "counts", "intensities"):
        return str(given)
    options = given if isinstance(given, dict) else dict.fromkeys(np.atleast_1d(given).tolist())
    for name in options:
        check_choice("preprocessing step", name, classes.__all__)
    return [getattr(classes, name)(**(settings or {})) for name, settings in options.items()]
