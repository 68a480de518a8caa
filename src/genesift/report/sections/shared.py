"""Pieces that several sections have."""

from functools import partial
from typing import Any

import pandas as pd

from ... import pl
from ..._base.types import Record
from ...pl._values import symbols
from ..blocks import Block, Picture, Text, table
from ..results import Result
from ..transfer_words import how_called
from ..words import joined

GENE = {"gene": "Gene", "symbol": "Symbol"}
TEST = {"p_value": "p", "q_value": "q"}
SELECTORS = {
    "fusion": "the fusion of eight selection methods",
    "all": "the fusion of eleven selection methods",
    "fisher": "Fisher's score",
    "relieff": "ReliefF",
    "ttest": "the t-test",
    "ks": "the Kolmogorov-Smirnov test",
    "kruskal": "the Kruskal-Wallis test",
    "stepwise": "stepwise regression",
    "correlation": "class correlation",
    "svm_rfe": "SVM recursive feature elimination",
    "srss": "correlation with the class and the eigengenes (SRSS)",
    "pearson": "Pearson correlation",
    "moderated_t": "the moderated t-statistic",
    "steady": "the difference between classes over the SD within them plus half the median SD",
}


def plot(
    result: Result, name: str, caption: str, *, flattering: bool = False, spare: bool = False, **options: Any
) -> Block:
    """The plot of ``pl`` with this name, of the result."""
    return Picture(partial(getattr(pl, name), result.adata, key=result.key, **options), caption, flattering, spare)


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
    if "status" in calls and (calls["status"] != "ok").any():
        headings["status"] = "Status"
    if "repeat" in calls:
        calls = calls.assign(repeat=calls["repeat"] + 1)
    probabilities = {name: f"P({name[2:]}), %" for name in calls.columns if name.startswith("p_")}
    return table(calls, caption, headings | probabilities, folded=folded)


def unseen_calls(result: Result, name: str, source: str) -> list[Block]:
    """The figures and table of a result's calls, if it has any."""
    if not result.has(name):
        return []
    calls = result.table(name)
    blocks: list[Block] = [Text(how)] if (how := how_called(result.summary)) else []
    figures = call_figures(result, source, spare=result.kind in ("shrunken_centroids", "stam"))
    return [*blocks, *figures, call_table(calls, f"Each sample's call in {source}", folded=result.kind != "predict")]


def call_figures(result: Result, source: str, spare: bool = False) -> list[Block]:
    """The figures that a result's calls allow."""
    name = "test" if result.has("test") else "calls"
    calls = result.table(name)
    made = calls[calls["status"] == "ok"] if "status" in calls else calls
    n_known = made["label"].nunique() if "label" in calls else 0
    scored = len(made) > 0 and any(column.startswith("p_") for column in calls.columns)
    captions = {}
    if n_known:
        captions["confusion"] = f"True classes against the calls in {source}."
    if n_known > 1 and scored:
        captions["roc"] = f"The ROC curve in {source}. The diagonal is guessing."
    if result.has("reliability") or result.has(f"{name}_reliability"):
        captions["calibration"] = (
            f"How often calls in {source} were right, against how sure they were. Below the line is too sure."
        )
    if scored:
        captions["class_probabilities"] = f"Each sample's class probabilities in {source}."
    return [plot(result, figure, caption, spare=spare) for figure, caption in captions.items()]


def unseen_source(result: Result) -> str:
    """Where the calls of ``shrunken_centroids`` or ``stam`` were made."""
    return "cross-validation" if "outer_cv" in result.params else "the test set"


def selectors(names: str | list[str], summary: Record) -> str:
    """One selection method, or the fusion of several."""
    words = SELECTORS | {"ttest": "the one-way F-test"} if len(summary["classes"]) > 2 else SELECTORS
    listed = [names] if isinstance(names, str) else names
    return "the fusion of " * (len(listed) > 1) + joined((words.get(name, name) for name in listed), 12)


def release(s: Record) -> str:
    return f" (release {s['ontology_release']})" if s.get("ontology_release") else ""


def judged(p: Record, s: Record) -> str:
    if "accuracy_from" not in s:
        return ""
    folds = f"{p['outer_cv']}-fold " if isinstance(p.get("outer_cv"), int) else ""
    return (
        f"; accuracy was measured by {folds}outer cross-validation"
        if "outer_cv" in p
        else "; it was judged on the test set"
    )
