"""Sections on the ranking of genes."""

import numpy as np

from ..._base.types import Record
from ..blocks import Block, Lookup, Section, Table, Text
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


def _changes(result: Result, compared: str) -> dict[str, str]:
    """The headings of the log fold change, and of the fold change that it stands for."""
    known = result.summary.get("scale") in ("counts", "intensities")
    return {
        "log_fc": f"{'Log₂' if known else 'Log'} fold change{compared}",
        "2^log_fc": "Fold change" if known else "Fold change, if the values are log₂",
    }


def _ranking_table(result: Result) -> Table:
    genes, methods, summary = result.table(), result.params["methods"], result.summary
    compared = ""
    if "reference" in summary:
        others = [name for name in summary["classes"] if name != summary["reference"]]
        compared = f", {others[0] if len(others) == 1 else 'the furthest class'} against {summary['reference']}"
    changes, tests = _changes(result, compared), dict(TEST)
    if "q_value" not in genes:
        tests = {name: f"q ({name.removesuffix('_q_value')})" for name in genes.filter(like="q_value").columns[:1]}
    each = {f"{method}_rank": f"Rank: {method}" for method in methods}
    each = each if len(methods) > 1 else {f"{methods[0]}_score": f"Score: {methods[0]}"}
    means, q = by_class(result, "mean", "Mean: {}"), dict(list(tests.items())[-1:])
    headings = {"fusion_rank": "Rank", **GENE, "highest_in": "Highest in", "log_fc": changes["log_fc"]} | q
    facts = changes | tests | {"fusion_rank": f"Rank of {len(genes):,}", "highest_in": "Highest in"} | means | each
    return Table(
        with_symbols(result, genes),
        result.file("genes"),
        "The ranking of all genes",
        headings,
        ["gene", "log_fc" if "log_fc" in genes else "highest_in", *q],
        means | each,
        lookup=Lookup("gene", "Its effect", result.titled(f"Between the classes of {result.params['groupby']}"), facts),
        colours=result.colours,
    )


@section_of("rank_genes", "classes", _ranked)
def ranking(result: Result) -> Section:
    table, methods = _ranking_table(result), result.params["methods"]
    about = f"{count(result.summary['n_genes'], 'gene')} were ranked by {methods[0]}."
    if len(methods) > 1:
        about = (
            f"{len(methods)} methods each ranked the {result.summary['n_genes']:,} genes, and their lists were fused. "
            "They look for different things, so a gene that most of them rank highly is the safer marker."
        )
    blocks: list[Block] = [Text(about)]
    if "log_fc" in table.frame:
        blocks.append(plot(result, "volcano", "Every gene's change and p-value. Those not in grey have q ≤ 0.05."))
    blocks += [table, plot(result, "top_genes", "The best genes.", flattering=True, spare=True)]
    if len(methods) > 1:
        shared = result.table("overlap").rename_axis("method")
        caption = f"How many of their best {result.params['list_length']} genes the methods share"
        headings = {"method": "Method"} | {name: name for name in shared}
        blocks.append(plot(result, "overlap", "How far the methods agree.", spare=True))
        blocks.append(Table(shared, result.file("overlap"), caption, headings, folded=True))
    captions = {"gene_expression": "The best gene in each sample.", "gene_ecdf": "Its distribution in each class."}
    blocks += [
        plot(result, name, text, spare=True, gene=table.frame["gene"].iloc[0]) for name, text in captions.items()
    ]
    return Section("Gene ranking", blocks, "lead")


@section_of("markers", "classes", lambda p, s: "Each class was tested against the rest by a moderated linear model.")
def markers(result: Result) -> Section:
    summary, rows = result.summary, result.table()
    counts = (f"{n:,} in {name}" for name, n in zip(summary["classes"], summary["n_markers"], strict=True))
    turn = rows.groupby("class", observed=True).cumcount().to_numpy()
    shown = {"class": "Class", "log_fc": _changes(result, "")["log_fc"], "q_value": "q"}
    table = Table(
        with_symbols(result, rows.iloc[turn.argsort(kind="stable")]),
        result.file("markers"),
        "Each class's genes, the most raised first",
        GENE | shown | {"statistic": "t", "p_value": "p"},
        [*GENE, *shown],
        lookup=Lookup("gene", "Its effect", result.titled("Each class against the rest"), rows=shown),
        colours=result.colours,
    )
    about = f"Genes that are higher than in the rest, at q ≤ 0.05: {joined(counts, 30)}."
    return Section("Markers", [Text(about), table], "lead")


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
        "Cluster purity", [Text(about), plot(result, "purity", "Purity of the best genes.", flattering=True)], "detail"
    )
