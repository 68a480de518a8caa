from .problem import Options, Problem, Ranking
from .registry import BY_MOMENTS, FUSED, METHODS, method_names, rank
from .selector import GeneSelector

__all__ = ["BY_MOMENTS", "FUSED", "METHODS", "GeneSelector", "Options", "Problem", "Ranking", "method_names", "rank"]
