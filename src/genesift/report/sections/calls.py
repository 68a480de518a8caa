"""The figures and tables of a classifier's calls, and of the genes behind a call or a score."""

from dataclasses import replace

import pandas as pd

from ..answer_classes import estimate_of
from ..blocks import Block, Lookup, Picture, Table, Text
from ..results import Result
from ..transfer_words import how_called
from .shared import GENE, plot, with_symbols

#: A point of the calibration curve that stands for fewer calls gives one away.
_FEWEST_POOLED = 3


def calls_name(result: Result) -> str:
    """The table that holds a result's calls on unseen samples, if it has any."""
    return "test" if result.has("test") else "calls"


def call_table(calls: pd.DataFrame, name: str, caption: str, result: Result, title: str = "") -> Table:
    """Each sample's call and probabilities, wrong calls first. ``result`` gives the classes' order and colours.

    ``title`` names the model in a sample's view. The calls of several have the column ``model``, and are folded.
    """
    headings = {"sample": "Sample", "model": "Model", "label": "True class", "predicted": "Call"}
    if "label" in calls:
        right = calls["label"].astype(object) == calls["predicted"].astype(object)
        calls = calls.assign(correct=right.map({True: "yes", False: "no"}).where(calls["label"].notna()))
        calls = calls.sort_values("correct", kind="stable")
    classes = [result.positive] if result.positive else [column[2:] for column in calls if column.startswith("p_")]
    chances = {f"p_{name}": f"P({name}), %" for name in classes}
    arrived = {"status": "Status", "alignment": "Alignment"}
    unusual = {"status": "Status"} if "status" in calls and (calls["status"].dropna() != "ok").any() else {}
    # Nothing tells whether a saved model was fitted to these very samples.
    note = "" if result.kind == "predict" and title else "Called without having been seen in training."
    facts, rows = {"label": "True class"}, {"model": "Model", "predicted": "Call"} | chances | arrived
    if {"sample", "label"} <= set(calls) and calls.groupby("sample", observed=True)["label"].nunique().max() > 1:
        facts, rows, note = {}, rows | facts, f"{note} Some samples share their name with another."
    lookup = Lookup("sample", "Calls", title, facts, rows, note)
    only_chance = list(chances) if len(chances) == 1 else []
    brief = ["sample", "label" if title else "model", "predicted", *(unusual or only_chance)]
    headings |= {"correct": "Correct"} | unusual | chances
    return Table(calls, name, caption, headings, brief, folded=not title, lookup=lookup, colours=result.colours)


def call_figures(result: Result, source: str) -> dict[str, Picture]:
    """The figures that a result's calls allow, by the names of their plots."""
    calls = result.table(calls_name(result))
    made = calls[calls["status"] == "ok"] if "status" in calls else calls
    n_known = made["label"].nunique() if "label" in calls else 0
    scored = len(made) > 0 and any(column.startswith("p_") for column in calls.columns)
    figures = {}
    if n_known:
        figures["confusion"] = plot(result, "confusion", f"True classes against the calls in {source}.")
    if n_known > 1 and scored:
        figures["roc"] = plot(result, "roc", f"The ROC curve in {source}. The diagonal is guessing.")
    for name in filter(result.has, ["reliability", "test_reliability"]):
        caption = f"How often calls in {source} were right, against how sure they were, with the number of calls. "
        drawn = plot(result, "calibration", f"{caption}Below the line is too sure.")
        figures["calibration"] = replace(drawn, personal=result.table(name)["n"].min() < _FEWEST_POOLED)
    if scored:
        caption = f"Each sample's class probabilities in {source}."
        figures["class_probabilities"] = plot(result, "class_probabilities", caption)
    return figures


def unseen_calls(result: Result, source: str) -> list[Block]:
    """A result's calls, if it has any. Where they were judged, the section on accuracy shows them."""
    if not result.has(name := calls_name(result)):
        return []
    judged, is_new = estimate_of(result) is not None, result.kind == "predict"
    blocks: list[Block] = [Text(how)] if (how := how_called(result.summary)) else []
    blocks += [replace(figure, spare=judged) for figure in call_figures(result, source).values()]
    if is_new or not judged:
        title = result.titled(f"{str(result.part.model).capitalize()}, in {source}")
        blocks.append(
            call_table(result.table(name), result.file(name), f"Each sample's call in {source}", result, title)
        )
    return blocks


def gene_drivers(result: Result) -> list[Block]:
    """The tables of the genes that weigh most in each sample."""
    meaning = "log odds for the call against the runner-up" if "classes" in result.summary else "units of the score"
    note = f"Up to five on each side. The level is in SDs from the mean, and the contribution is in {meaning}."
    facts = {"predicted": "Its call"} | ({"runner_up": "Runner-up"} if len(result.colours) > 2 else {})
    side = "Speaks for" if "classes" in result.summary else "Makes the score"
    rows = {**GENE, "z": "Level, SD", "speaks_for": side, "contribution": "Contribution"}
    absent = "None: the model's own weights did not make this sample's call." * (result.kind == "predict")
    tables: list[Block] = []
    for name in filter(result.has, ["gene_drivers", "test_gene_drivers"]):
        title, among = "The saved model" if result.kind == "predict" else "The signature", "each new sample"
        if result.kind == "fit_signature" and name == "gene_drivers":
            title, among = "The final signature, fitted with this sample", "each training sample"
        lookup = Lookup("sample", "Genes for and against", result.titled(title), facts, rows, note, absent=absent)
        tables.append(
            Table(
                with_symbols(result, result.table(name)),
                result.file(name),
                f"The genes that weigh most in {among}",
                {"sample": "Sample"} | facts | rows,
                ["sample", "gene", "speaks_for", "contribution"],
                folded=True,
                lookup=lookup,
                colours=result.colours,
            )
        )
    return tables
