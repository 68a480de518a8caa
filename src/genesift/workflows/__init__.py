"""The standard analyses, as lists of tools. This module imports none of them, so that ``--help`` answers at once."""

#: What ``only`` may name in ``gs.run`` and ``gs.run_clusters``.
ANALYSES = ("audit", "rank", "purity", "signature", "validate", "centroids", "processes", "stam", "enrich")
CLUSTER_ANALYSES = (
    "merit", "gap", "compare", "stability", "coherence", "agreement", "enrich", "texts", "motifs", "extend",
)  # fmt: skip
