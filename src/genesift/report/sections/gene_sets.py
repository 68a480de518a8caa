"""Sections on what genes share: terms, words and promoter motifs."""

from ... import get
from ...pl._values import SELECTING
from ..blocks import Block, Lookup, Section, Table, Text
from ..results import LEVEL, Result, section_of
from ..words import annotated_by, count, percent
from .shared import CAUTION, TEST, plot, release, with_symbols

_MOST_LOGOS = 6
_PART = "Processes and motifs"
_TESTS = {"hypergeometric": "the hypergeometric test", "fisher": "Fisher's exact test", "chi2": "the chi-squared test"}
_CARRIERS = {"n_overlap": "Carriers", "n_cluster": "Of", "fold_enrichment": "Fold", **TEST}


def _enriched(result: Result, name: str, noun: str, headings: dict[str, str]) -> list[Block]:
    """The plot and the table of the significant terms, and a folded table of all that have any of the genes."""
    found, everything = result.significant().sort_values("p_value", kind="stable"), result.table()
    several = {"cluster": "Cluster"} if everything["cluster"].nunique() > 1 else {}
    shown = several | dict([next(iter(headings.items()))]) | {"fold_enrichment": "Fold", "q_value": "q"}
    headings = several | headings | {"n_overlap": "Genes", "n_term": "Of", "fold_enrichment": "Fold", **TEST}
    headings |= {"genes": "Which"}
    held = everything[everything["n_overlap"] > 0].sort_values("p_value", kind="stable")
    lookup = Lookup(
        "gene", _PART, result.titled(f"Its {noun}s, with their enrichment"), rows=shown, note=CAUTION, among="genes"
    )
    caption = f"All {noun}s that hold any of the genes" + ", none of them significant" * found.empty
    return [
        plot(result, name, f"The most over-represented {noun}s.", spare=found.empty),
        Table(found, result.file("significant"), f"{count(len(found), noun)} with q ≤ {LEVEL}", headings, shown),
        Table(held, result.file("terms"), caption, headings, shown, folded=True, lookup=lookup),
    ]


def _motif_table(result: Result, caption: str, headings: dict[str, str]) -> Table:
    tests, brief = result.table().sort_values("p_value", kind="stable"), ["cluster", *list(headings)[:1], "q_value"]
    return Table(tests, result.file("motifs"), caption, {"cluster": "Cluster"} | headings | _CARRIERS, brief)


@section_of(
    "enrich",
    "clusters",
    lambda p, s: (
        f"Enrichment of {count(s['n_terms'], 'term')}{release(s)} was tested by "
        f"{_TESTS[p['test']]} against the {s['n_background']:,} measured, annotated genes."
    ),
)
def enrichment(result: Result) -> Section:
    summary = result.summary
    about = (
        f"{count(summary['n_terms'], 'term')} were tested for holding more of these genes than chance would give, "
        f"against a background of {summary['n_background']:,} measured and annotated genes "
        f"({percent(summary['coverage'])} of the data has a term). Related terms share genes, and so appear together."
        + annotated_by(summary)
    )
    blocks = _enriched(result, "enrichment", "term", {"name": "Name", "term": "Term"})
    of_a_model = get.results(result.adata).get(result.params.get("groupby", "")) in SELECTING
    return Section("Enrichment", [Text(about), *blocks], "detail" if of_a_model else "body")


@section_of(
    "text_profiles",
    "clusters",
    lambda p, s: f"The words of the genes' texts were tested for enrichment by {_TESTS[p['test']]}.",
)
def words(result: Result) -> Section:
    about = "Words that the descriptions of a cluster's genes have more often than those of the other genes."
    blocks = _enriched(result, "text_profiles", "word", {"term": "Word", "tfidf": "TF-IDF"})
    return Section("Text profiles", [Text(about), *blocks], "detail")


def _promoters(result: Result) -> str:
    sentence = f"{result.summary['n_matched']:,} of {count(result.summary['n_genes'], 'gene')} have a promoter."
    copies = result.summary.get("n_copies")
    return f"{sentence} Near-identical ones count once, which leaves out {copies:,}." if copies else sentence


@section_of(
    "find_motifs",
    "clusters",
    lambda p, s: (
        f"Promoter motifs were sought on both strands by Gibbs sampling ({p['n_restarts']} "
        "restarts), with p-values corrected for the search."
    ),
)
def found_motifs(result: Result) -> Section:
    about = (
        f"{_promoters(result)} A search always returns its best pattern, so the p-values are corrected for all that "
        f"it could have found. Only a motif with q ≤ {LEVEL} is a finding."
    )
    blocks: list[Block] = [Text(about)]
    for row in result.significant().nsmallest(_MOST_LOGOS, "p_value").itertuples():
        caption = f"In {row.n_overlap:,} of the {row.n_cluster:,} promoters of cluster {row.cluster}."
        blocks.append(plot(result, "motif_logo", caption, motif=row.motif))
    if len(result.table()):
        blocks.append(plot(result, "motif_enrichment", "Carriers in the cluster, and among the other genes."))
        blocks.append(_motif_table(result, "The best motifs of each cluster", {"consensus": "Consensus"}))
    return Section("Promoter motifs", blocks)


@section_of(
    "scan_motifs",
    "clusters",
    lambda p, s: f"Promoters were scanned for known motifs at a site p-value of {p['site_p']:g}.",
)
def known_motifs(result: Result) -> Section:
    blocks: list[Block] = [Text(f"{_promoters(result)} Each was scanned on both strands for the given motifs.")]
    if len(result.table()):
        blocks.append(plot(result, "motif_enrichment", "Carriers in the cluster, and among the other genes."))
        blocks.append(_motif_table(result, "Each motif in each cluster", {"motif": "Motif", "consensus": "Consensus"}))
    return Section("Known motifs", blocks)


@section_of(
    "motif_coherence",
    "clusters",
    lambda p, s: (
        "The expression coherence of each motif's carriers was tested against "
        f"{p['n_permutations']:,} random gene sets."
    ),
)
def motif_coherence(result: Result) -> Section:
    about = (
        "A motif's coherence is the share of the pairs of its carriers that have alike profiles. The carriers that "
        "also share the profile are its likeliest targets. A motif that was not significant gets no p-value here."
    )
    blocks: list[Block] = [Text(about)]
    if len(motifs := result.table()):
        blocks.append(plot(result, "motif_coherence", "Each motif's coherence, beside that of random genes."))
        headings = {"motif": "Motif", "n_genes": "Carriers", "coherence": "Coherence, %", "expected": "Expected, %"}
        headings |= TEST | {"n_selected": "Share the profile"}
        brief = ["motif", "coherence", "q_value"]
        blocks.append(Table(motifs, result.file("motifs"), "Coherence of each motif", headings, brief))
    if len(genes := result.table("genes")):
        headings = {"motif": "Motif", "gene": "Gene", "n_close": "Alike carriers", "expected": "Expected", **TEST}
        caption = "Genes that carry a motif and share its profile"
        targets, shown = with_symbols(result, genes[genes["selected"].astype(bool)]), {"motif": "Motif", "q_value": "q"}
        lookup = Lookup("gene", _PART, result.titled("Motifs that it carries, with their profile"), rows=shown)
        blocks.append(
            Table(targets, result.file("genes"), caption, headings, ["gene", *shown], folded=True, lookup=lookup)
        )
    return Section("Motifs and expression", blocks, "detail")
