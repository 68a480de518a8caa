"""Example data, and the Gene Ontology."""

from ._bundled import human_go, leukemia

__all__ = ["human_go", "leukemia"]
