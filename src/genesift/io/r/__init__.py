"""R's data files, and the mapping between AnnData and Bioconductor's classes that the live bridge shares."""

from .read import read_r, read_values

SUFFIXES = (".rds", ".rda", ".rdata")

__all__ = ["SUFFIXES", "read_r", "read_values"]
