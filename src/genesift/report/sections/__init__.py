"""The evidence: a section for each tool. They appear in the order in which they are declared."""

from . import study, genes, classes, processes, symptoms, predictions, scores, clusters, gene_sets  # noqa: F401, I001
