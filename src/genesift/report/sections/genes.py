"""Sections on the ranking of genes."""

import numpy as np

from ..._base.types import Record
from ..blocks import Block, Section, Text, table
from ..results import Result, section_of
from ..words import count, joined, percent
from .shared import (
    GENE,
    TEST,
    by_class,
    plot,
    selectors,
    with_symbols,
)


@section_of("audit", "classes", lambda p, s: "The samples were screened for duplicates, confounding and outliers.")
def audit(result: Result) -> Section:
    findings = result.table()
    if findings.empty:
        return Section("Checks", [Text("No duplicate, repeated subject, confounded column or outlier was found.")])
    findings["finding"] = findings["finding"].astype(str).str.replace("_", " ")
    return Section(
        "Checks", [table(findings, "What could mislead", {"finding": "Finding", "message": "What it means"})]
    )


def gene_test(p: Record, s: Record) -> str:
    """The sentence on the gene test, which results of format version 1 lack."""
    if "n_tested" not in s:
        return ""
    allowed = [p[name] for name in ("groups", "batch") if name in p] + list(np.atleast_1d(p.get("covariates", [])))
    variances = (
        "TMM factors and precision weights (Law et al. 2014)" if s["precision_weights"] else "a mean-variance trend"
    )
    check = f"{s['n_shuffles']} shuffles of the outcome" if s["n_shuffles"] else "each gene's skewness"
    return (
        f"{count(s['n_tested'], 'gene')} were tested by a linear model with moderated variances (Smyth 2004) and "
        f"{variances}{f', allowing for {joined(allowed)}' * bool(allowed)}; p-values were raised where {check} "
        "called for it. "
    )


def _ranked(p: Record, s: Record) -> str:
    lists = f", each contributing its best {p['list_length']}" * (len(p["methods"]) > 1)
    return f"{gene_test(p, s)}Genes were ranked by {selectors(p['methods'], s)}{lists}."


@section_of("rank_genes", "classes", _ranked)
def ranking(result: Result) -> Section:
    genes, methods = result.table(), result.params["methods"]
    about = f"{count(result.summary['n_genes'], 'gene')} were ranked by {methods[0]}."
    if len(methods) > 1:
        about = (
            f"{len(methods)} methods each ranked the {result.summary['n_genes']:,} genes, and their lists were fused. "
            "They look for different things, so a gene that most of them rank highly is the safer marker."
        )
    blocks: list[Block] = [Text(about)]
    if "log_fc" in genes:
        blocks.append(plot(result, "volcano", "Every gene's change and p-value. Those in colour have q ≤ 0.05."))
    blocks.append(plot(result, "top_genes", "The best genes.", flattering=True, spare=True))
    if len(methods) > 1:
        blocks.append(plot(result, "overlap", "How far the methods agree.", spare=True))
    captions = {"gene_expression": "The best gene in each sample.", "gene_ecdf": "Its distribution in each class."}
    blocks += [plot(result, name, text, spare=True, gene=genes.index[0]) for name, text in captions.items()]
    headings = {"fusion_rank": "Rank", **GENE, "highest_in": "Highest in", **by_class(result, "mean", "Mean: {}")}
    headings |= {"log_fc": "Log fold change", "q_value": "q"}
    if "q_value" not in genes:
        headings |= {name: f"q ({name.removesuffix('_q_value')})" for name in genes.filter(like="q_value").columns[:1]}
    for method in methods:
        headings |= {f"{method}_score": "Score"} if len(methods) == 1 else {f"{method}_rank": method}
    caption = "The ranking" + ", with each method's own rank" * (len(methods) > 1)
    blocks.append(table(with_symbols(result, genes[:1000]), caption, headings, n_rows=len(genes)))
    return Section("Gene ranking", blocks)


@section_of("markers", "classes", lambda p, s: "Each class was tested against the rest by a moderated linear model.")
def markers(result: Result) -> Section:
    summary, rows = result.summary, result.table()
    counts = (f"{n:,} in {name}" for name, n in zip(summary["classes"], summary["n_markers"], strict=True))
    best = rows[(rows["q_value"] <= 0.05) & (rows["statistic"] > 0)].groupby("class", observed=True).head(50)
    headings = {"class": "Class", **GENE, "log_fc": "Log fold change", "statistic": "t", **TEST}
    genes = table(with_symbols(result, best.astype({"gene": object}).set_index("gene")), "Each class's best", headings)
    return Section(
        "Markers", [Text(f"Genes that are higher than in the rest, at q ≤ 0.05: {joined(counts, 30)}."), genes]
    )


@section_of(
    "cluster_purity",
    "classes",
    lambda p, s: (
        f"The purity of k-means clusters over the best 1 to {p['max_genes']} genes was "
        f"compared with that under {count(p['n_shuffles'], 'shuffle')} of the labels, with the genes selected anew."
    ),
)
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
