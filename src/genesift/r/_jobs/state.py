"""What a tool added to an AnnData, as a file. R keeps it with the result, and sends it back for a later step."""

import json
import zipfile
from pathlib import Path

import pandas as pd
from anndata import AnnData

from ..._base.errors import InputError
from ..._base.types import Record
from ...io.models._codec import Encoder, decode

_SLOTS = ("obs", "var", "obsm", "varm")


def annotations(adata: AnnData) -> Record:
    """The columns and matrices that a tool may add to or replace."""
    return {slot: dict(getattr(adata, slot).items()) for slot in _SLOTS}


def _is_same(old: object, new: object) -> bool:
    return old is new or (isinstance(new, pd.Series | pd.DataFrame) and new.equals(old))


def save_state(adata: AnnData, keys: list[str], before: Record, path: Path) -> None:
    """Save the results ``keys``, with the annotations that differ from those ``before``."""
    state: Record = {"uns": {key: adata.uns[key] for key in keys}, "names": [adata.obs_names, adata.var_names]}
    for slot, now in annotations(adata).items():
        state[slot] = {name: values for name, values in now.items() if not _is_same(before[slot].get(name), values)}
    encoder = Encoder()
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("state.json", json.dumps(encoder.encode(state, "The result")))
        for data, number in encoder.blocks.items():
            archive.writestr(str(number), data)


def _read(path: Path) -> Record:
    with zipfile.ZipFile(path) as archive:
        return decode(json.loads(archive.read("state.json")), lambda number: archive.read(str(number)))


def without_values(path: Path) -> AnnData:
    """The samples and genes that a saved result came from."""
    samples, genes = _read(path)["names"]
    return AnnData(obs=pd.DataFrame(index=samples), var=pd.DataFrame(index=genes))


def restore_state(adata: AnnData, path: Path) -> list[str]:
    """Add saved results to the study that they came from. Return their keys, the newest last."""
    state = _read(path)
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
