"""Pieces that several sections have."""

from typing import Any

import pandas as pd

from ... import pl
from ...pl._values import symbols
from ..blocks import Block, picture, table
from ..results import Result

GENE = {"gene": "Gene", "symbol": "Symbol"}
TEST = {"p_value": "p", "q_value": "q"}


def plot(result: Result, name: str, caption: str, **options: Any) -> Block:
    """The plot of ``pl`` with this name, drawn of the result."""
    return picture(getattr(pl, name), caption, result.adata, key=result.key, **options)


def with_symbols(result: Result, genes: pd.DataFrame) -> pd.DataFrame:
    """A table indexed by gene, with each one's symbol."""
    return genes.rename_axis("gene").assign(symbol=symbols(result.adata, genes.index).to_numpy())


def by_class(result: Result, prefix: str, heading: str) -> dict[str, str]:
    """The headings of the columns that each class has."""
    return {f"{prefix}_{name}": heading.format(name) for name in result.summary["classes"]}


def call_table(calls: pd.DataFrame, caption: str, folded: bool = True) -> Block:
    """Each sample's call and probabilities; wrong calls first."""
    headings = {"sample": "Sample", "repeat": "Repeat", "label": "True class", "predicted": "Call", "right": "Correct"}
    if "label" in calls:
        right = calls["label"].astype(object) == calls["predicted"].astype(object)
        calls = calls.assign(right=right.map({True: "yes", False: "no"}).where(calls["label"].notna()))
        calls = calls.sort_values("right", kind="stable")
    if "repeat" in calls:
        calls = calls.assign(repeat=calls["repeat"] + 1)
    probabilities = {name: f"P({name[2:]}), %" for name in calls.columns if name.startswith("p_")}
    return table(calls, caption, headings | probabilities, folded=folded)
