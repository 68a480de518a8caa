"""The only classes that a model file can hold.

A file names a class by its key here, so a class may move or be renamed as long as its key stays.
Modules are imported on demand, and never because a file names them.
"""

from importlib import import_module

CLASSES = {
    "GeneSelector": "genesift.selection.selector.GeneSelector",
    "SignatureClassifier": "genesift.classify.signature.SignatureClassifier",
    "SurvivalSignature": "genesift.classify.scores.SurvivalSignature",
    "RegressionSignature": "genesift.classify.scores.RegressionSignature",
    "ShrunkenCentroids": "genesift.classify.centroids.ShrunkenCentroids",
    "StAM": "genesift.classify.stam.StAM",
    "Clip": "genesift.pp.steps.Clip",
    "Log": "genesift.pp.steps.Log",
    "LogCPM": "genesift.pp.steps.LogCPM",
    "AutoScale": "genesift.pp.steps.AutoScale",
    "VariationFilter": "genesift.pp.steps.VariationFilter",
    "Impute": "genesift.pp.steps.Impute",
    "CollapseProbes": "genesift.pp.steps.CollapseProbes",
    "RemoveEffects": "genesift.stats.adjust.RemoveEffects",
    "Scale": "genesift.stats.scale.Scale",
    "Reference": "genesift.transfer.reference.Reference",
    "GeneIds": "genesift.transfer.genes.GeneIds",
    "Repeats": "genesift.transfer.repeats.Repeats",
    "Centres": "genesift.transfer.centres.Centres",
    "Likeness": "genesift.transfer.likeness.Likeness",
    "Reserve": "genesift.transfer.reserve.Reserve",
}


def class_named(name: str) -> type:
    """The class that a key stands for."""
    module, _, attribute = CLASSES[name].rpartition(".")
    return getattr(import_module(module), attribute)


def name_of(cls: type) -> str | None:
    """The key of exactly this class, if it has one."""
    alike = (name for name, path in CLASSES.items() if path.endswith(f".{cls.__name__}"))
    return next((name for name in alike if class_named(name) is cls), None)
