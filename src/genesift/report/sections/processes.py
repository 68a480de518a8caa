"""The section on the test of gene sets."""

from ..blocks import Block, Section, Text, table
from ..results import LEVEL, Result, section_of
from ..words import annotated_by, count
from .shared import TEST, plot, release

_HEADINGS = {"name": "Name", "term": "Term", "direction": "Direction", "class": "For", "n_genes": "Genes"}
_HEADINGS |= {"statistic": "z", **TEST}


@section_of(
    "rank_gene_sets",
    "classes",
    lambda p, s: (
        f"{count(s['n_terms'], 'gene set')}{release(s)} of {p['min_size']} to {p['max_size']} genes were tested on "
        f"{s['n_tested']:,} genes, by the larger of two p-values: of the genes' normal scores against random genes, "
        "and of the set's mean standardised expression in the gene test."
    ),
)
def processes(result: Result) -> Section:
    summary, found = result.summary, result.significant()
    about = (
        f"{count(summary['n_terms'], 'term')} were tested on all {summary['n_tested']:,} genes. To count, a term's "
        "genes must move in one direction more than genes drawn at random do, and their mean must follow the outcome "
        f"from sample to sample.{annotated_by(summary)}"
    )
    blocks: list[Block] = [Text(about)]
    if found.empty:
        none = "No term passed both tests. Single genes may still differ, without a whole process moving with them."
        caption = "The best terms, none of them significant"
        blocks.append(plot(result, "gene_sets", f"{caption}.", spare=True))
        blocks.append(table(result.table().head(20), caption, _HEADINGS, folded=True))
        return Section("Processes", [Text(none, note=True), *blocks])
    is_head, leading = found["folded_under"] == "", {"genes": "Leading genes"}
    blocks.append(plot(result, "gene_sets", "The surest terms in each direction, with their leading genes."))
    caption = f"{count(is_head.sum(), 'distinct term')} with q ≤ {LEVEL}"
    blocks.append(table(found[is_head], caption, _HEADINGS | {"n_folded": "Alike terms"} | leading))
    if not is_head.all():
        caption = f"{count((~is_head).sum(), 'further term')} with nearly the same leading genes"
        blocks.append(table(found[~is_head], caption, _HEADINGS | {"folded_under": "Like"} | leading, folded=True))
    return Section("Processes", blocks)
