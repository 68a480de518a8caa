"""Example data, and the Gene Ontology."""

from ._bundled import human_go, leukemia
from ._download import download_go

__all__ = ["download_go", "human_go", "leukemia"]
