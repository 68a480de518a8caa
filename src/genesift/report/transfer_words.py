"""Sentences on how new samples were called, on other cohorts, and on what the genes add to covariates."""

from .._base.types import Record
from .results import Result
from .words import count, interval, joined, percent

_ALIGNMENTS = {
    "none": "were like the training data, and were called as they are",
    "rescaled": "differed from the training data in level or unit, and were brought to its scale",
    "cohort": "were unlike the training data, so they were aligned as a cohort, without assuming its class mix, and "
    "called from the best genes that both platforms have",
    "pairs": "were unlike the training data, so each was called alone, by comparing pairs of genes within it",
}


def how_called(summary: Record) -> str:
    """Nothing, unless the summary is of a test set or of new samples."""
    figures = {name.removeprefix("test_"): value for name, value in summary.items()}
    if "alignment" not in figures:
        return ""
    sentences = []
    if "coverage" in figures:
        ways = figures["alignment"].split(" and ")
        sentences += [f"{'The' if len(ways) == 1 else 'Some'} samples {_ALIGNMENTS[way]}." for way in ways]
        sentences = sentences if figures["n_without_call"] < figures["n_new"] else []
        depends = figures["depends_on_other_samples"]
        sentences.append("Each call depends on the other samples." if depends else "No call depends on another sample.")
        sentences.append(
            f"Matched by {figures['matched_by']}, the data has {percent(figures['coverage'])} of the model's own genes."
        )
    if n := figures["n_without_call"]:
        sentences.append(f"No call was made for {count(n, 'sample')}; the status says why.")
    return " ".join(sentences)


def cohort_words(validation: Result) -> str:
    """The accuracy with each cohort left out, beside the ordinary estimate."""
    summary = validation.summary
    if summary.get("cohort_chance", 1) == 1:
        return ""
    return (
        f"With each {validation.params['batch']} left out in turn, the balanced accuracy is "
        f"{percent(summary['cohort_balanced_accuracy'])} (95% interval {interval(summary, 'cohort_balanced_accuracy')})"
        f", against {percent(summary['balanced_accuracy'])} in ordinary cross-validation."
    )


def added_words(validation: Result) -> str:
    """Whether the genes add anything to the covariates."""
    if not validation.has("added_value"):
        return ""
    accuracy = validation.table("added_value")["balanced_accuracy"].map(percent)
    verdict = "add to" if validation.summary["genes_add"] else "do not clearly add to"
    return (
        f"The genes {verdict} {joined(validation.params['covariates'])}. The balanced accuracy is "
        f"{accuracy['covariates']} from the covariates alone, {accuracy['genes']} from the genes alone, and "
        f"{accuracy['both']} from both."
    )
