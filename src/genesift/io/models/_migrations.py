"""Bring the description of a model from an earlier format version up to the present one."""

from ._codec import Json

_NOT_A_NUMBER = {"type": "float", "value": "nan"}
_NONE_AT_ALL = {"type": "objects", "shape": [0], "items": []}
#: Fitted attributes that version 1 lacked, or had only after some fits.
_ADDED: dict[str, dict[str, Json]] = {
    "AutoScale": {"target_": _NOT_A_NUMBER, "floor_": _NOT_A_NUMBER},
    "CollapseProbes": dict.fromkeys(["probes_", "means_", "gene_of_probe_"], _NONE_AT_ALL),
    "SignatureClassifier": {"reference_": None},
    "ShrunkenCentroids": {"reference_": None, "slope_": 1.0},
    "StAM": {"reference_": None},
}
_RENAMED = {"StAM": {"coef_": "leaf_weights_", "intercept_": "leaf_intercepts_"}}


def _from_version_1(node: Json) -> Json:
    """It had one ``state``: all attributes of an object, be they parameters, fitted or private."""
    if isinstance(node, list):
        return [_from_version_1(item) for item in node]
    if not isinstance(node, dict):
        return node
    if node["type"] != "object":
        return {name: _from_version_1(part) for name, part in node.items()}
    kind, params, fitted = node["class"], {}, {}
    for name, item in node["state"].items():
        if name.endswith("_"):
            fitted[_RENAMED.get(kind, {}).get(name, name)] = _from_version_1(item)
        elif not name.startswith("_"):
            params[name] = _from_version_1(item)
    if kind == "StAM" and fitted:
        fitted |= {name: {"type": "untested terms", "table": fitted[name]} for name in ("nodes_", "symptoms_")}
    return {"type": "object", "class": kind, "params": params, "fitted": fitted and _ADDED.get(kind, {}) | fitted}


def migrated(model: Json, version: int) -> Json:
    """The ``model`` of a manifest, as the present version describes it."""
    return _from_version_1(model) if version == 1 else model
