"""The section on the test of gene sets."""

from ..blocks import Block, Lookup, Section, Table, Text
from ..results import LEVEL, Result, section_of
from ..words import annotated_by, count
from .shared import CAUTION, TEST, plot, release

_HEADINGS = {"name": "Name", "term": "Term", "direction": "Direction", "class": "In", "n_genes": "Genes"}
_HEADINGS |= {"statistic": "z", **TEST, "genes": "Leading genes"}
_BRIEF = ("name", "direction", "class", "q_value")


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
    terms, blocks = result.table(), list[Block]([Text(about)])
    shown = {"name": "Term", "direction": "Direction", "class": "In", "q_value": "q"}
    lookup = Lookup(
        "gene", "Processes and motifs", result.titled("Terms that it leads"), rows=shown, note=CAUTION, among="genes"
    )
    everything = Table(
        terms,
        result.file("terms"),
        "All terms that were tested" + ", none of them significant" * found.empty,
        _HEADINGS | {"folded_under": "Like"},
        _BRIEF,
        folded=True,
        lookup=lookup,
        colours=result.colours,
    )
    if found.empty:
        none = "No term passed both tests. Single genes may still differ, without a whole process moving with them."
        best = plot(result, "gene_sets", "The best terms, none of them significant.", spare=True)
        return Section("Processes", [Text(none, note=True), *blocks, best, everything])
    heads = found[found["folded_under"] == ""]
    blocks.append(
        plot(result, "gene_sets", "The surest terms in each direction, with their leading genes.", n_terms=10)
    )
    caption = f"{count(len(heads), 'distinct term')} with q ≤ {LEVEL}"
    headings = {name: _HEADINGS[name] for name in ("name", "direction", "class", "q_value", "genes")}
    extra = {name: heading for name, heading in _HEADINGS.items() if name not in headings} | {"n_folded": "Alike terms"}
    blocks.append(Table(heads, result.file("distinct_terms"), caption, headings, _BRIEF, extra, colours=result.colours))
    return Section("Processes", [*blocks, everything])
