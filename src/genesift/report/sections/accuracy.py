"""The sections that set all classifiers of one question side by side."""

from dataclasses import replace
from functools import partial

import pandas as pd

from ... import pl
from ..answer_classes import Estimate, estimates
from ..blocks import Block, Fold, Picture, Section, Table, Text
from ..results import Question, Result
from ..transfer_words import added_words
from .calls import call_figures, call_table, calls_name

_FIGURES = {"balanced_accuracy": "Balanced accuracy, %", "accuracy": "Accuracy, %", "auc": "AUC"}


def _name(estimate: Estimate) -> str:
    name = estimate.model.removeprefix("the ")
    return name[0].upper() + name[1:]


def _table(found: list[Estimate]) -> Table:
    names = [name + end for name in _FIGURES for end in ("", "_low", "_high")]
    rows = [{"model": _name(e), "judged_in": e.source} | {name: e.figures.get(name) for name in names} for e in found]
    frame = pd.DataFrame(rows).astype(dict.fromkeys(names, float))
    headings = {"model": "Model", "judged_in": "Judged in"} | _FIGURES
    return Table(frame, "accuracy", "Accuracy, with 95% intervals", headings, ["model", "balanced_accuracy", "auc"])


def _figures(found: list[Estimate]) -> dict[str, Picture]:
    """The first model's figures. Of two classes, its ROC curve is joined by those of the models judged alike."""
    main = found[0]
    figures = call_figures(main.result, main.source)
    if len(found) > 1:
        figures = {name: replace(one, caption=f"{_name(main)}. {one.caption}") for name, one in figures.items()}
    alike = [e for e in found if e.result.positive and e.result.summary["classes"] == main.result.summary["classes"]]
    scored = {e.result.key: _name(e) for e in alike if e.figures.get("auc") is not None}
    if "roc" in figures and len(scored) > 1:
        caption = f"The ROC curves in {main.source}. The diagonal is guessing."
        figures["roc"] = replace(figures["roc"], plot=partial(pl.roc, main.result.adata, scored), caption=caption)
    return figures


def _all_calls(found: list[Estimate]) -> list[Block]:
    """One table of the calls of all models but saved ones, which have a section of their own."""
    parts, sources = [], {estimate.source for estimate in found}
    for estimate in (estimate for estimate in found if estimate.result.kind != "predict"):
        calls = estimate.result.table(calls_name(estimate.result))
        calls = calls if "sample" in calls else calls.rename_axis("sample").reset_index()
        model = _name(estimate) + ", test set" * (len(sources) > 1 and estimate.source != "cross-validation")
        repeated = "repeat" in calls and calls["repeat"].nunique() > 1
        calls.insert(1, "model", model + ", repeat " + (calls["repeat"] + 1).astype(str) if repeated else model)
        parts.append(calls.astype({"label": object, "predicted": object}))
    if not parts:
        return []
    everything = pd.concat(parts, ignore_index=True)
    return [call_table(everything, "calls", "Each sample's calls, the wrong ones first", found[0].result)]


def _accuracy(found: list[Estimate]) -> Section:
    about = (
        "Each figure comes from samples that played no part in choosing the genes or fitting the model. Balanced "
        "accuracy is the mean of the classes' own accuracies. The AUC is the chance that a sample of a class scores "
        "higher than one of the others: 0.5 is guessing."
    )
    blocks: list[Block] = [Text(about), _table(found)]
    further: list[Block] = []
    for source in dict.fromkeys(estimate.source for estimate in found):
        for name, figure in _figures([estimate for estimate in found if estimate.source == source]).items():
            leads = source == found[0].source and name != "class_probabilities"
            (blocks if leads else further).append(figure)
    return Section("Accuracy", [*blocks, *_all_calls(found), Fold("More figures of the calls", further)])


def _cohorts(result: Result) -> Section:
    about = (
        f"Each {result.params['batch']} was also left out whole, and called as another laboratory's data by a model "
        "of the others. That is the better guide to how the model will do elsewhere."
    )
    headings = {"cohort": "Left out", "n_samples": "Samples", "balanced_accuracy": "Balanced accuracy, %"}
    headings |= {"auc": "AUC", "concordance": "Concordance", "r_squared": "R²", "alignment": "Alignment"}
    headings |= {"n_without_call": "Without a call", "skipped": "Why it was skipped"}
    cohorts = result.table("cohorts").drop(columns=[] if result.sample_values else ["skipped"], errors="ignore")
    brief = ["cohort", "n_samples", "balanced_accuracy", "concordance", "r_squared"]
    table = Table(cohorts, result.file("cohorts"), "Each cohort, when it is left out", headings, brief)
    return Section(result.titled("In another cohort"), [Text(about), table])


def _added(result: Result) -> Section:
    headings = {"predictors": "Predictors", "balanced_accuracy": "Balanced accuracy, %", "auc": "AUC"}
    caption = "The covariates alone, the genes alone and both, on the same folds"
    table = Table(
        result.table("added_value"), result.file("added_value"), caption, headings | {"brier": "Brier score"}, headings
    )
    return Section(result.titled("Beyond the covariates"), [Text(added_words(result)), table])


def overview(question: Question) -> list[Section]:
    """The accuracy, that in other cohorts, and what the genes add to the covariates."""
    found, validations = estimates(question), question.all("cross_validate")
    sections = [_accuracy(found)] if found else []
    sections += [_cohorts(result) for result in validations if result.has("cohorts")]
    return sections + [_added(result) for result in validations if result.has("added_value")]
