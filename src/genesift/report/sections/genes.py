"""Sections on the ranking of genes."""

from ... import pl
from ..blocks import Section, Text, picture, table
from ..results import Result, section_of
from ..words import count, percent
from .shared import (
    GENE,
    by_class,
    plot,
    selectors,
    with_symbols,
)


@section_of(
    "rank_genes",
    "classes",
    lambda p, s: (
        f"Genes were ranked by {selectors(p['methods'], s)}"
        + f", each contributing its best {p['list_length']}" * (len(p["methods"]) > 1)
        + "."
    ),
)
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
