"""Preprocessing: functions that change an AnnData, and the same as pipeline steps that are refitted in each fold."""

from ._functions import auto_scale, clip, collapse_probes, filter_genes, impute, log, log_cpm
from .steps import AutoScale, Clip, CollapseProbes, Impute, Log, LogCPM, VariationFilter

__all__ = [
    "AutoScale",
    "Clip",
    "CollapseProbes",
    "Impute",
    "Log",
    "LogCPM",
    "VariationFilter",
    "auto_scale",
    "clip",
    "collapse_probes",
    "filter_genes",
    "impute",
    "log",
    "log_cpm",
]
