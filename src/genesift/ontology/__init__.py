"""Ontologies and gene sets: the graph, matching of gene ids, and over-representation."""

from .bundled import as_ontology, bundled_human_go
from .graph import GeneMatch, Ontology
from .matching import best_ids

__all__ = ["GeneMatch", "Ontology", "as_ontology", "best_ids", "bundled_human_go"]
