"""Carry a fitted model to other data: find its genes, judge the samples, and align them or call them alone."""

from .genes import GeneIds
from .placement import ALIGNMENTS, CALLED, Placement, drifted, place
from .reference import Reference

__all__ = ["ALIGNMENTS", "CALLED", "GeneIds", "Placement", "Reference", "drifted", "place"]
