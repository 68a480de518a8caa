"""What a tool added to an AnnData, as a file. R keeps it with the result, and sends it back for a later step."""

import json
import zipfile
from pathlib import Path
from typing import Any

from anndata import AnnData

from ..._base.errors import InputError
from ...io.models._codec import Encoder, decode

_SLOTS = ("obs", "var", "obsm", "varm")


def save_state(adata: AnnData, keys: list[str], columns: list[str], path: Path) -> None:
    """Save the results ``keys``, with the columns and matrices that tools name after them, and ``columns``."""
    state: dict[str, Any] = {"uns": {key: adata.uns[key] for key in keys}, "names": [adata.obs_names, adata.var_names]}
    for slot in _SLOTS:
        holder = getattr(adata, slot)
        state[slot] = {name: holder[name] for name in holder if str(name).startswith(tuple(keys)) or name in columns}
    encoder = Encoder()
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("state.json", json.dumps(encoder.encode(state, "The result")))
        for data, number in encoder.blocks.items():
            archive.writestr(str(number), data)


def restore_state(adata: AnnData, path: Path) -> list[str]:
    """Add saved results to the study that they came from. Return their keys, the newest last."""
    with zipfile.ZipFile(path) as archive:
        state = decode(json.loads(archive.read("state.json")), lambda number: archive.read(str(number)))
    keys = list(state["uns"])
    if [names.tolist() for names in state["names"]] != [adata.obs_names.tolist(), adata.var_names.tolist()]:
        raise InputError(
            f"The result of {keys[-1]} comes from other samples or genes than those of x. Give the same x to both."
        )
    adata.uns.update(state["uns"])
    for slot in _SLOTS:
        for name, values in state[slot].items():
            getattr(adata, slot)[name] = values
    return keys
