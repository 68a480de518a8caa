"""Sections on clusters and their statistical validation."""

import pandas as pd

from ..._base.types import Record
from ..answer_clusters import best_of_each, distinct_groups
from ..blocks import Block, Lookup, Section, Table, Text
from ..results import LEVEL, Question, Result, section_of
from ..words import algorithms, count
from .shared import GENE, TEST, plot, with_symbols

_CLUSTER = {"cluster": "Cluster", "size": "Size"}


def _valleys() -> str:
    from ...clusters.distinct import N_CLOUDS

    return f" Valleys between clusters were tested against {N_CLOUDS} Gaussian clouds with the data's covariance."


def _members(result: Result, name: str, caption: str, title: str, headings: dict[str, str], order: str) -> Block:
    """A table of genes or samples. ``title`` heads a member's own row in its view."""
    members = result.table(name).sort_values(order, ascending=order == "cluster", kind="stable")
    of_genes, facts = result.summary["axis"] == "genes", {"cluster": "Cluster"} | headings
    return Table(
        with_symbols(result, members) if of_genes else members.rename_axis("sample"),
        result.file(name),
        caption,
        {**GENE, "sample": "Sample"} | facts,
        ["gene", "sample", *list(facts)[:2]],
        folded=result.kind != "cluster",
        lookup=Lookup("gene" if of_genes else "sample", "Clusters", result.titled(title), facts),
        colours=result.colours,
    )


def _of_clusters(result: Result, caption: str, headings: dict[str, str], brief: list[str]) -> Block:
    table = result.table("clusters")
    return Table(
        table, result.file("clusters"), caption, _CLUSTER | headings, [*_CLUSTER, *brief], colours=result.colours
    )


def overview(question: Question) -> list[Section]:
    """A row for each cluster, with what every analysis found; nothing if there is only one analysis."""
    columns: dict[str, pd.Series] = {}
    for kind, name, heading in (
        ("cluster_stability", "stability", "Stability, %"),
        ("cluster_coherence", "q_value", "Coherence q"),
    ):
        if result := question.first(kind):
            clusters = result.table("clusters").astype({"cluster": str}).set_index("cluster")
            columns |= {"Size": clusters["size"], heading: clusters[name]}
    shared = {"enrich": ("name", "Best term"), "text_profiles": ("term", "Best word")}
    shared |= {"find_motifs": ("consensus", "Motif found"), "scan_motifs": ("motif", "Known motif")}
    for kind, (name, heading) in shared.items():
        if result := question.first(kind):
            columns[heading] = best_of_each(result, name)
    if "Size" not in columns or len(columns) < 3:
        return []
    frame = pd.DataFrame(columns, columns["Size"].index).rename_axis("cluster")
    caption = f"Each cluster, with what is enriched in it at q ≤ {LEVEL}"
    headings, brief = (
        {"cluster": "Cluster"} | {name: name for name in columns},
        ["cluster", "Size", "Stability, %", "Best term"],
    )
    colours = question.all("cluster_stability", "cluster_coherence")[0].colours
    return [Section("At a glance", [Table(frame, "clusters", caption, headings, brief, colours=colours)], "lead")]


def _clustering(p: Record, s: Record) -> str:
    return (
        f"{s['n_objects']:,} {s['axis']} were divided into {count(s['n_clusters'], 'cluster')} by "
        f"{algorithms(p['method'])} ({p['metric']} distance{', standardised genes' * p['standardize']})."
    )


@section_of("cluster", "clusters", _clustering)
def profiles(result: Result) -> Section:
    summary, axis = result.summary, result.summary["axis"]
    about = f"{summary['n_objects']:,} {axis} were divided into {count(summary['n_clusters'], 'cluster')} by "
    about += f"{algorithms(result.params['method'])}. An algorithm returns clusters from any data, noise included."
    about += f" {summary['n_unusable']:,} {axis} had no values to compare." if summary["n_unusable"] else ""
    about += f" They were clustered in a reduced form: {summary['reduction']}." if summary["reduction"] else ""
    members = _members(result, axis, f"The {axis} of each cluster", "The clustering", {}, "cluster")
    return Section("The clusters", [Text(about), plot(result, "cluster_profiles", "Each cluster's profile."), members])


@section_of(
    "gap_statistic",
    "clusters",
    lambda p, s: (
        f"The gap statistic (Tibshirani et al. 2001) was computed for up to "
        f"{max(p['n_clusters'])} clusters from {p['n_references']} reference data sets."
    ),
)
def gap(result: Result) -> Section:
    about = (
        "The gap is how much tighter the clusters are than those of evenly spread data. It is only one view of their "
        "number: it weighs neither separation nor stability, and keeps rising along a continuum."
    )
    return Section(
        "Number of clusters",
        [Text(about), plot(result, "gap_statistic", "The gap, and the number that it alone would choose.")],
        "detail",
    )


@section_of(
    "figure_of_merit",
    "clusters",
    lambda p, s: f"The adjusted figure of merit (Yeung et al. 2001) was computed for {algorithms(p['method'])}.",
)
def merit(result: Result) -> Section:
    about = (
        "The figure of merit leaves conditions out, clusters on the rest, and measures how far the left-out values "
        "lie from their cluster's mean. Smaller is better; where a curve levels off, more clusters add little."
    )
    return Section(
        "Figure of merit", [Text(about), plot(result, "figure_of_merit", "Each algorithm's figure of merit.")], "detail"
    )


@section_of(
    "compare_clusterings",
    "clusters",
    lambda p, s: (
        f"Algorithms were compared by silhouette, stability and coherence, with {p['n_resamples']} resamples each."
    ),
)
def comparison(result: Result) -> Section:
    about = (
        "Each algorithm and number of clusters is ranked by separation (silhouette), stability under noise and "
        "coherence. The first two favour few clusters. A lopsided division has over 90% in one cluster."
    )
    headings = {"rank": "Rank", "method": "Method", "n_clusters": "Clusters", "preprocessing": "Values"}
    headings |= {"smallest": "Smallest", "silhouette": "Silhouette", "adjusted_rand": "Stability"}
    headings |= {"coherence_gap": "Coherence gap", "gap": "Gap", "adjusted_fom": "Adjusted FOM"}
    headings |= {"connectivity": "Connectivity", "dunn": "Dunn", "apn": "APN", "bhi": "BHI", "bsi": "BSI"}
    headings |= {"reference_adjusted_rand": "Agreement with reference"}
    everything = Table(
        result.table().sort_values("rank"),
        result.file("comparison"),
        "All the divisions",
        headings,
        ["rank", "method", "n_clusters", "silhouette"],
        folded=True,
    )
    best = plot(result, "compare_clusterings", "The best divisions. Darker is better.", n_rows=12)
    return Section("Algorithms compared", [Text(about), best, everything], "detail")


@section_of(
    "cluster_coherence",
    "clusters",
    lambda p, s: (
        f"Coherence (R²) was tested against {p['n_permutations']} "
        f"{'random sets' if p['null'] == 'random' else 'permuted and reclustered data sets'}."
        + (_valleys() if "distinct" in s else "")
    ),
)
def coherence(result: Result) -> Section:
    null = "random sets" if result.params["null"] == "random" else "clusters made in the same way from permuted values"
    about = (
        "R² is the share of a cluster's variance that its mean profile explains. Against that of "
        f"{null}, it is significant at q ≤ {LEVEL} in {result.summary['n_significant']} of "
        f"{count(len(result.table()), 'cluster')}."
    )
    headings = {"r_squared": "R²", "null_r_squared": "R² of the null", "gap": "Gap", **TEST}
    blocks: list[Block] = [
        Text(about),
        plot(result, "cluster_coherence", "Each cluster's coherence beside that of the null."),
    ]
    if groups := distinct_groups(result):
        groups += " Groups are distinct if the density between them falls by half, and by more than in one Gaussian "
        groups += f"cloud (p = {result.summary['distinct_p_value']:.2g}). A slice of a continuum can be tight too."
        blocks.insert(0, Text(groups))
        headings["group"] = "Distinct group"
    if result.summary["stand_in"]:
        blocks.append(plot(result, "cluster_profiles", "Each cluster's profile."))
    return Section(
        "Coherence", [*blocks, _of_clusters(result, "Coherence of each cluster", headings, ["r_squared", "q_value"])]
    )


@section_of(
    "cluster_stability",
    "clusters",
    lambda p, s: (
        f"Stability was measured over {count(p['n_replicas'], 'replica')} with "
        f"{'ANOVA-residual' if p['noise'] == 'anova' else 'Gaussian'} noise."
    ),
)
def stability(result: Result) -> Section:
    summary, params = result.summary, result.params
    noise = "resampled residuals of the replicates" if params["noise"] == "anova" else "Gaussian noise"
    about = (
        f"The data was clustered again {count(params['n_replicas'], 'time')}, with {noise} added. A member's "
        "stability is the share of those replicas in which it stays in its cluster."
    )
    about += " The algorithm behind these labels is unknown, so k-means stood in for it." * summary["stand_in"]
    shares = {"stability": "Stability, %", "co_clustering": "Pairs that stay together, %"}
    blocks: list[Block] = [
        Text(about),
        plot(result, "cluster_stability", "The stability of each cluster's members."),
        plot(result, "co_clustering", "How often pairs are clustered together. A stable cluster is a bright block."),
        _of_clusters(result, "Stability of each cluster", shares | {"jaccard": "Jaccard"}, ["stability"]),
        _members(
            result,
            summary["axis"],
            f"The {summary['axis']}, most stable first",
            "With noise added",
            shares,
            "stability",
        ),
    ]
    return Section("Stability", blocks)


@section_of(
    "cluster_agreement",
    "clusters",
    lambda p, s: f"Agreement with {p['reference']} was measured by the adjusted Rand index.",
)
def agreement(result: Result) -> Section:
    summary, reference = result.summary, result.params["reference"]
    about = (
        f"Over {summary['n_objects']:,} {summary['axis']}, the adjusted Rand index with {reference} is "
        f"{summary['adjusted_rand']:.2f}, the Rand index {summary['rand']:.2f} and the Jaccard index "
        f"{summary['jaccard']:.2f}. Only the first is 0 by chance."
    )
    return Section("Agreement", [Text(about), plot(result, "cluster_agreement", f"The clusters against {reference}.")])


@section_of(
    "extend_clusters",
    "clusters",
    lambda p, s: (
        f"Cores (stability at least {p['min_stability']:g}) were extended at a "
        f"correlation of at least {p['min_correlation']:g}."
    ),
)
def extension(result: Result) -> Section:
    summary, params = result.summary, result.params
    about = (
        f"A cluster's core is its members with a stability of {params['min_stability']:.0%} or more: "
        f"{summary['n_core']:,} {summary['axis']} in all. Another {summary['n_extension']:,} correlate with a core's "
        f"profile at {params['min_correlation']:g} or more{' and carry its motif' * ('motif' in params)}, and join it."
    )
    headings = {"role": "Role", "original_cluster": "Was in", "stability": "Stability, %", "correlation": "Correlation"}
    members = _members(result, "members", "The extended clusters", "Cores and extension", headings, "correlation")
    return Section(
        "Cores and extension",
        [
            Text(about),
            plot(result, "extend_clusters", "Each cluster's core, the members that rejoined it, and the newcomers."),
            members,
        ],
        "detail",
    )
