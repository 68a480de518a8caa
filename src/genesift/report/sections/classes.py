"""Sections on rankings, signatures and their accuracy."""

import pandas as pd

from ... import pl
from ..answer_classes import Estimate
from ..blocks import Block, Section, Text, picture, table
from ..results import Result
from ..words import count, interval, percent
from .shared import GENE, by_class, call_table, plot, with_symbols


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


def unseen_calls(result: Result, name: str, source: str) -> list[Block]:
    """The figures and table of a result's calls, if it has any."""
    if not result.has(name):
        return []
    calls = result.table(name)
    n_known = calls["label"].nunique() if "label" in calls else 0
    scored, blocks = any(column.startswith("p_") for column in calls.columns), []
    if n_known:
        blocks.append(plot(result, "confusion", f"True classes against the calls in {source}."))
    if n_known > 1 and scored and result.kind not in ("shrunken_centroids", "stam"):
        blocks.append(plot(result, "roc", f"The ROC curve in {source}. The dotted line is guessing."))
    if scored:
        blocks.append(plot(result, "class_probabilities", f"Each sample's class probabilities in {source}."))
    return [*blocks, call_table(calls, f"Each sample's call in {source}", folded=result.kind != "predict")]


def cross_validation(result: Result) -> Section:
    summary, groups = result.summary, result.params.get("groups")
    about = (
        f"The samples were split into {summary['n_folds']} folds, {count(summary['n_repeats'], 'time')}. Each fold "
        "was called by a model built, from the choice of genes onwards, on the other folds alone."
    )
    about += f" Samples that share their {groups} stayed in one fold." if groups else ""
    blocks = [Text(about), *unseen_calls(result, "calls", "cross-validation")]
    if result.has("error_curve"):
        blocks.append(plot(result, "error_curve", _CURVE))
    if result.has("selection"):
        caption = "The genes chosen most often. Those near 100% do not depend on a few samples."
        genes = with_symbols(result, result.table("selection"))
        if genes["frequency"][:12].min() < 1:
            blocks.append(plot(result, "selection_frequency", caption, n_genes=12))
        blocks.append(table(genes, "How often each gene was chosen", {**GENE, "frequency": "Folds, %"}, folded=True))
    return Section("Cross-validation", blocks)


_CURVE = "Error on unseen samples against the number of genes. The lowest point flatters: it is the best of many."


def error_curve(result: Result) -> Section:
    headings = {"n_genes": "Genes"}
    for prefix, source in (("cv", "Cross-validation"), ("test", "Test set")):
        headings |= {f"{prefix}_errors": f"{source}: errors", f"{prefix}_balanced_error": "Balanced error, %"}
    errors = table(result.table(), "Errors for each number of genes", headings, folded=True)
    return Section("Errors and the number of genes", [plot(result, "error_curve", _CURVE), errors])


def _arrangement(result: Result) -> list[Block]:
    components = "Principal components of the samples, over the selected genes and over as many random ones."
    return [
        plot(result, "signature_genes", "The best genes in each sample. Red is above the mean.", flattering=True),
        plot(result, "pca", components, flattering=True),
    ]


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


def ranking(result: Result) -> Section:
    genes, methods = result.table(), result.params["methods"]
    about = f"{count(result.summary['n_genes'], 'gene')} were ranked by {methods[0]}."
    if len(methods) > 1:
        about = (
            f"{len(methods)} methods each ranked the {result.summary['n_genes']:,} genes, and their lists were fused. "
            "They look for different things, so a gene that most of them rank highly is the safer marker."
        )
    blocks = [Text(about), plot(result, "top_genes", "The best genes.", flattering=True)]
    if len(methods) > 1:
        blocks.append(plot(result, "overlap", "How far the methods agree."))
    shown = {"groupby": result.params["groupby"], "layer": result.params.get("layer"), "flattering": True}
    captions = {"gene_expression": "The best gene in each sample.", "gene_ecdf": "Its distribution in each class."}
    blocks += [
        picture(getattr(pl, name), text, result.adata, genes.index[0], **shown) for name, text in captions.items()
    ]
    headings = {"fusion_rank": "Rank", **GENE, "highest_in": "Highest in", **by_class(result, "mean", "Mean: {}")}
    tested = [method for method in methods if f"{method}_q_value" in genes]
    headings |= {f"{method}_q_value": f"q ({method})" for method in tested[:1]}
    for method in methods:
        headings |= {f"{method}_score": "Score"} if len(methods) == 1 else {f"{method}_rank": method}
    caption = "The ranking" + ", with each method's own rank" * (len(methods) > 1)
    blocks.append(table(with_symbols(result, genes[:1000]), caption, headings, n_rows=len(genes)))
    return Section("Gene ranking", blocks)


def purity(result: Result) -> Section:
    summary = result.summary
    about = (
        "Purity is the share of samples that land in a cluster of their own class when k-means sees only the best "
        f"genes. It peaks at {percent(summary['purity'])} with {count(summary['n_genes'], 'gene')}. Selected genes "
        "cluster well even under meaningless labels, so only the lead over shuffled labels counts."
    )
    return Section(
        "Cluster purity", [Text(about), plot(result, "purity", "Purity of the best genes.", flattering=True)]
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


def unseen_source(result: Result) -> str:
    """Where the calls of ``shrunken_centroids`` or ``stam`` were made."""
    return "cross-validation" if "outer_cv" in result.params else "the test set"


def predictions(result: Result) -> Section:
    blocks = unseen_calls(result, "calls", "the new data")
    if result.has("drivers") and len(drivers := result.table("drivers")):
        headings = {"sample": "Sample", "name": "Symptom", "term": "Term", "probability": "Probability, %"}
        blocks.append(table(drivers, "The symptoms behind each call", headings | {"contribution": "Contribution"}))
    return Section("Predictions", blocks)
