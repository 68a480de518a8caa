"""Sections on classifiers and their accuracy."""

import pandas as pd

from ..._base.types import Record
from ..answer_classes import Estimate
from ..blocks import Block, Section, Text, table
from ..results import Result, section_of
from ..transfer_words import added_words
from ..words import count, interval, percent
from .shared import (
    GENE,
    by_class,
    judged,
    plot,
    selectors,
    unseen_calls,
    unseen_source,
    with_symbols,
)

_CURVE = "Error on unseen samples against the number of genes. The lowest point flatters: it is the best of many."
_CLASSIFIERS = {"plr": "L2-penalised logistic regression", "svm": "a linear SVM", "svm_rbf": "a radial-kernel SVM"}


def accuracy(found: list[Estimate]) -> Section:
    """Every model's accuracy, side by side."""
    rows = []
    for estimate in found:
        model = estimate.model.removeprefix("the ")
        row = {"Model": model[0].upper() + model[1:], "Judged in": estimate.source}
        for name, heading in (("balanced_accuracy", "Balanced accuracy"), ("accuracy", "Accuracy"), ("auc", "AUC")):
            if (value := estimate.figures.get(name)) is not None:
                shown = f"{value:.2f}" if name == "auc" else percent(value)
                row[heading] = f"{shown} ({interval(estimate.figures, name)})"
        rows.append(row)
    frame = pd.DataFrame(rows)
    about = (
        "Each figure comes from samples that played no part in choosing the genes or fitting the model. Balanced "
        "accuracy is the mean of the classes' own accuracies. The AUC is the chance that a sample of a class scores "
        "higher than one of the others: 0.5 is guessing."
    )
    return Section(
        "Accuracy", [Text(about), table(frame, "Accuracy, with 95% intervals", {c: c for c in frame.columns})]
    )


def _signature(p: Record, s: Record) -> str:
    selector = selectors(p["selector"], s) + (f" (counting {p['fusion_weights']})" if "fusion_weights" in p else "")
    size = ", a number chosen by inner cross-validation," * (p["n_genes"] == "auto")
    test = f" It was applied to {count(s['test_n_samples'], 'independent sample')}." if "test_n_samples" in s else ""
    return (
        f"A signature of {count(s['n_genes'], 'gene')}{size} was selected by {selector}, "
        f"standardised, and used in {_CLASSIFIERS[p['classifier']]} (C = {s['C']:g}).{test}"
    )


def _arrangement(result: Result) -> list[Block]:
    components = "Principal components of the samples, over the selected genes and over as many random ones."
    return [
        plot(
            result,
            "signature_genes",
            "The best genes in each sample. Red is above the mean.",
            flattering=True,
            n_genes=20,
        ),
        plot(result, "pca", components, flattering=True),
    ]


@section_of("fit_signature", "classes", _signature, model="the signature")
def signature(result: Result) -> Section:
    summary, genes = result.summary, with_symbols(result, result.table())
    about = f"The final model was fitted to all {summary['n_samples']:,} labelled samples, and uses "
    about += f"{count(summary['n_genes'], 'gene')}."
    if "weight" in genes:
        about += f" A positive weight speaks for {summary['classes'][1]}, in log odds per standard deviation."
    headings = {"rank": "Rank", **GENE, "weight": "Weight", **by_class(result, "weight", "Weight: {}")}
    blocks = [Text(about), table(genes, "The genes of the signature", headings), *_arrangement(result)]
    blocks += unseen_calls(result, "test", "the test set")
    if result.has("error_curve"):
        blocks.append(plot(result, "error_curve", _CURVE))
    return Section("The signature", blocks)


def validation(p: Record, s: Record) -> str:
    groups = f", with the samples of each {p['groups']} kept together" if "groups" in p else ""
    kind = "stratified " * isinstance(p["cv"], int)
    return (
        f"Accuracy was estimated by {kind}{s['n_folds']}-fold cross-validation ({count(s['n_repeats'], 'repeat')})"
        f"{groups}, with all preprocessing, gene selection and tuning redone in each training fold. The 95% intervals "
        "are score intervals that count each sample, or group, as half, to allow for folds sharing training samples."
    )


def _cohorts(result: Result) -> list[Block]:
    if not result.has("cohorts"):
        return []
    about = (
        f"Each {result.params['batch']} was also left out whole, and called as another laboratory's data by a model "
        "of the others. That is the better guide to how the model will do elsewhere."
    )
    headings = {"cohort": "Left out", "n_samples": "Samples", "balanced_accuracy": "Balanced accuracy, %"}
    headings |= {"auc": "AUC", "alignment": "Alignment", "n_without_call": "Without a call"}
    cohorts = result.table("cohorts")
    headings |= {"skipped": "Why it was skipped"} if (cohorts["skipped"] != "").any() else {}
    return [Text(about), table(cohorts, "Accuracy in each cohort when it is left out", headings)]


def _added(result: Result) -> list[Block]:
    if not result.has("added_value"):
        return []
    headings = {"predictors": "Predictors", "balanced_accuracy": "Balanced accuracy, %", "auc": "AUC"}
    caption = "The covariates alone, the genes alone and both, on the same folds"
    return [Text(added_words(result)), table(result.table("added_value"), caption, headings | {"brier": "Brier score"})]


@section_of("cross_validate", "classes", validation, model="the signature")
def cross_validation(result: Result) -> Section:
    summary, groups = result.summary, result.params.get("groups")
    about = (
        f"The samples were split into {summary['n_folds']} folds, {count(summary['n_repeats'], 'time')}. Each fold "
        "was called by a model built, from the choice of genes onwards, on the other folds alone."
    )
    about += f" Samples that share their {groups} stayed in one fold." if groups else ""
    blocks = [Text(about), *unseen_calls(result, "calls", "cross-validation"), *_cohorts(result), *_added(result)]
    if result.has("error_curve"):
        blocks.append(plot(result, "error_curve", _CURVE))
    if result.has("selection"):
        caption = "The genes chosen most often. Those near 100% do not depend on a few samples."
        genes = with_symbols(result, result.table("selection"))
        if genes["frequency"][:12].min() < 1:
            blocks.append(plot(result, "selection_frequency", caption, spare=True, n_genes=12))
        blocks.append(table(genes, "How often each gene was chosen", {**GENE, "frequency": "Folds, %"}, folded=True))
    return Section("Cross-validation", blocks)


@section_of("error_curve", "classes", lambda p, s: "Errors on unseen samples were counted for each number of genes.")
def error_curve(result: Result) -> Section:
    headings = {"n_genes": "Genes"}
    for prefix, source in (("cv", "Cross-validation"), ("test", "Test set")):
        headings |= {f"{prefix}_errors": f"{source}: errors", f"{prefix}_balanced_error": "Balanced error, %"}
    errors = table(result.table(), "Errors for each number of genes", headings, folded=True)
    return Section("Errors and the number of genes", [plot(result, "error_curve", _CURVE), errors])


@section_of(
    "shrunken_centroids",
    "classes",
    lambda p, s: (
        f"Nearest shrunken centroids (Tibshirani et al. 2002) were fitted with the "
        f"threshold {s['threshold']:.3g}{', chosen by cross-validation' * (p['threshold'] == 'cv')}{judged(p, s)}."
    ),
    model="shrunken centroids",
)
def centroids(result: Result) -> Section:
    summary = result.summary
    about = (
        "A sample goes to the class whose average profile is nearest, after the differences that may be noise have "
        f"been shrunk away. At the threshold {summary['threshold']:.3g}, {summary['n_genes']:,} of the genes remain."
    )
    tuning = "Error against shrinkage in the folds that chose the threshold, so its lowest point flatters."
    blocks = [Text(about), plot(result, "centroid_cv", tuning)]
    if summary["n_genes"]:
        caption = "How the strongest genes set each class apart."
        blocks.append(plot(result, "centroids", caption, n_genes=15, flattering=True))
        headings = {**GENE, **by_class(result, "score", "Score: {}"), "selection_frequency": "Kept in folds, %"}
        blocks.append(table(with_symbols(result, result.table()), "The genes that remain", headings))
    if result.has("fdr"):
        blocks.append(plot(result, "centroid_fdr", "The false discovery rate of the gene list, from permuted labels."))
    return Section("Shrunken centroids", blocks + unseen_calls(result, "calls", unseen_source(result)))
