"""Gene selectors and their fusion."""

from .problem import Options, Problem, Ranking
from .registry import FUSED, METHODS, method_names, rank
from .selector import GeneSelector

__all__ = ["FUSED", "METHODS", "GeneSelector", "Options", "Problem", "Ranking", "method_names", "rank"]
