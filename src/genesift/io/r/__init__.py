"""R's data files, and the mapping between AnnData and Bioconductor's classes that the live bridge shares."""

from .read import read_frame, read_r, read_values
from .write import write_r, write_values

__all__ = ["read_frame", "read_r", "read_values", "write_r", "write_values"]
