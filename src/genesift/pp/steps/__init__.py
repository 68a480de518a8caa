"""Preprocessing as scikit-learn steps. They keep gene names, and match genes by name in new data."""

from ._genes import CollapseProbes, VariationFilter
from ._values import AutoScale, Clip, Impute, Log, LogCPM

__all__ = ["AutoScale", "Clip", "CollapseProbes", "Impute", "Log", "LogCPM", "VariationFilter"]
