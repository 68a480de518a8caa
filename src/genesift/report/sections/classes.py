"""Sections on classifiers and the genes that they use."""

import pandas as pd

from ..._base.types import Record
from ..blocks import Block, Fold, Lookup, Section, Table, Text
from ..results import Result, section_of
from ..words import count
from .calls import gene_drivers, unseen_calls
from .shared import GENE, NOT_USED, by_class, judged, plot, selectors, unseen_source, with_symbols

_CURVE = "Error on unseen samples against the number of genes. The lowest point flatters: it is the best of many."
_CLASSIFIERS = {"plr": "L2-penalised logistic regression", "svm": "a linear SVM", "svm_rbf": "a radial-kernel SVM"}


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


def _model_table(
    result: Result, genes: pd.DataFrame, title: str, caption: str, about: dict[str, str], weights: dict[str, str]
) -> Table:
    """A model's genes. With a weight for each of many classes, a narrow screen shows just the class of the largest."""
    facts, brief = about | weights, list[str]()
    if len(weights) > 2 and weights.keys() <= set(genes):
        largest = genes[list(weights)].to_numpy().argmax(axis=1)
        genes = genes.assign(speaks_for=[str(result.summary["classes"][k]) for k in largest])
        facts, brief = about | {"speaks_for": "Speaks most for"} | weights, ["gene", *about, "speaks_for"]
    lookup = Lookup("gene", "Models", result.titled(title), facts, absent=NOT_USED)
    return Table(genes, result.file("genes"), caption, GENE | facts, brief, lookup=lookup, colours=result.colours)


def signature_table(result: Result, weights: dict[str, str]) -> Table:
    """The genes of a signature, with the headings of their weights."""
    genes = with_symbols(result, result.table())
    for name in weights.keys() - set(genes) if "weight" in genes else ():  # stored with only the second class's
        genes[name] = genes["weight"] * (1 if name == f"weight_{result.summary['classes'][1]}" else -1)
    return _model_table(result, genes, "The signature", "The genes of the signature", {"rank": "Rank"}, weights)


@section_of("fit_signature", "classes", _signature, model="the signature")
def signature(result: Result) -> Section:
    summary, positive = result.summary, result.positive
    about = f"The final model was fitted to all {summary['n_samples']:,} labelled samples, and uses "
    about += f"{count(summary['n_genes'], 'gene')}."
    if result.params["classifier"] != "svm_rbf":
        about += f" A positive weight speaks for {positive or 'that class'}, in log odds per standard deviation."
    weights = (
        {f"weight_{positive}": f"Weight for {positive}"} if positive else by_class(result, "weight", "Weight for {}")
    )
    heat_map, components = _arrangement(result)
    blocks: list[Block] = [Text(about), heat_map, signature_table(result, weights)]
    more: list[Block] = [plot(result, "error_curve", _CURVE)] if result.has("error_curve") else []
    blocks += [*unseen_calls(result, "the test set"), Fold("More figures of the signature", [components, *more])]
    return Section("The signature", blocks + gene_drivers(result))


def validation(p: Record, s: Record) -> str:
    groups = f", with the samples of each {p['groups']} kept together" if "groups" in p else ""
    kind = "stratified " * isinstance(p["cv"], int)
    return (
        f"Accuracy was estimated by {kind}{s['n_folds']}-fold cross-validation ({count(s['n_repeats'], 'repeat')})"
        f"{groups}, with all preprocessing, gene selection and tuning redone in each training fold. The 95% intervals "
        "are score intervals that count each sample, or group, as half, to allow for folds sharing training samples."
    )


@section_of("cross_validate", "classes", validation, model="the signature")
def cross_validation(result: Result) -> Section:
    summary, groups = result.summary, result.params.get("groups")
    about = (
        f"The samples were split into {summary['n_folds']} folds, {count(summary['n_repeats'], 'time')}. Each fold "
        "was called by a model built, from the choice of genes onwards, on the other folds alone."
    )
    about += f" Samples that share their {groups} stayed in one fold." if groups else ""
    blocks = [Text(about), *unseen_calls(result, "cross-validation")]
    if result.has("error_curve"):
        blocks.append(plot(result, "error_curve", _CURVE))
    if result.has("selection"):
        caption = "The genes chosen most often. Those near 100% do not depend on a few samples."
        genes = with_symbols(result, result.table("selection"))
        if genes["frequency"][:12].min() < 1:
            blocks.append(plot(result, "selection_frequency", caption, spare=True, n_genes=12))
        often = {"frequency": "Folds that chose it, %"}
        lookup = Lookup("gene", "Models", result.titled("The signatures of cross-validation"), often, absent=NOT_USED)
        blocks.append(
            Table(genes, result.file("selection"), "How often each gene was chosen", GENE | often, lookup=lookup)
        )
    return Section("Cross-validation", blocks, "detail")


@section_of("error_curve", "classes", lambda p, s: "Errors on unseen samples were counted for each number of genes.")
def error_curve(result: Result) -> Section:
    headings = {"n_genes": "Genes"}
    for prefix, source in (("cv", "Cross-validation"), ("test", "Test set")):
        headings |= {f"{prefix}_errors": f"{source}: errors", f"{prefix}_balanced_error": "Balanced error, %"}
    errors = Table(result.table(), result.file("error_curve"), "Errors for each number of genes", headings, folded=True)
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
    blocks: list[Block] = [Text(about), plot(result, "centroid_cv", tuning)]
    if summary["n_genes"]:
        caption = "How the strongest genes set each class apart."
        blocks.append(plot(result, "centroids", caption, n_genes=15, flattering=True))
        genes, scores = with_symbols(result, result.table()), by_class(result, "score", "Score for {}")
        kept = {"selection_frequency": "Kept in folds, %"}
        blocks.append(_model_table(result, genes, "The shrunken centroids", "The genes that remain", kept, scores))
    if result.has("fdr"):
        blocks.append(plot(result, "centroid_fdr", "The false discovery rate of the gene list, from permuted labels."))
    return Section("Shrunken centroids", blocks + unseen_calls(result, unseen_source(result)), "detail")
