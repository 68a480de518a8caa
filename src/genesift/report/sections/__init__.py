"""The evidence: a section for each result."""

from collections.abc import Callable

from ..blocks import Section
from ..results import Result
from . import classes, clusters, gene_sets, symptoms

_BUILDERS: dict[str, Callable[[Result], Section]] = {
    "cross_validate": classes.cross_validation,
    "fit_signature": classes.signature,
    "error_curve": classes.error_curve,
    "rank_genes": classes.ranking,
    "cluster_purity": classes.purity,
    "shrunken_centroids": classes.centroids,
    "stam": symptoms.symptoms,
    "predict": classes.predictions,
    "cluster": clusters.profiles,
    "gap_statistic": clusters.gap,
    "figure_of_merit": clusters.merit,
    "compare_clusterings": clusters.comparison,
    "cluster_coherence": clusters.coherence,
    "cluster_stability": clusters.stability,
    "cluster_agreement": clusters.agreement,
    "extend_clusters": clusters.extension,
    "enrich": gene_sets.enrichment,
    "text_profiles": gene_sets.words,
    "find_motifs": gene_sets.found_motifs,
    "scan_motifs": gene_sets.known_motifs,
    "motif_coherence": gene_sets.motif_coherence,
}


def section(result: Result) -> Section:
    """A result's section. Its title also has the key, if that is the user's own."""
    built = _BUILDERS[result.kind](result)
    built.title += f" ({result.key})" * (result.key != result.kind)
    return built
