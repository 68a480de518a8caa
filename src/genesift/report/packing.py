"""Tables and bytes as compact text for the page, which ``templates/data.js`` reads."""

import base64
import json
import zlib

import numpy as np
import pandas as pd

from .._base.types import Record
from ..io.tables.names import protect


def packed_bytes(data: bytes, *, repetitive: bool = False) -> str:
    """Deflated, in base64. Measurements hardly repeat, and are quicker to pack without searching for that."""
    packer = zlib.compressobj(1, strategy=zlib.Z_DEFAULT_STRATEGY if repetitive else zlib.Z_RLE)
    return base64.b64encode(packer.compress(data) + packer.flush()).decode()


def packed_json(value: object) -> str:
    """Anything that JSON holds."""
    return packed_bytes(json.dumps(value, separators=(",", ":")).encode(), repetitive=True)


def is_number(values: pd.Series) -> bool:
    """Whether a column holds amounts, and not labels."""
    return values.dtype.kind in "iuf" and not isinstance(values.dtype, pd.CategoricalDtype)


def _text_column(values: pd.Series) -> Record:
    """The different texts, the position of each row's, and the form of those that a spreadsheet would change."""
    codes, found = pd.factorize(values)
    texts = [str(text) for text in found.tolist()]
    guarded = {text: safe for text in texts if (safe := protect(text)) != text}
    return {"texts": texts, "codes": codes.tolist(), "guarded": list(guarded.items())}


def packed_frame(frame: pd.DataFrame) -> Record:
    """Every value, to the last bit. The numbers' bytes are grouped by their place, which packs better."""
    columns, numbers = list[Record](), []
    for name, values in frame.items():
        columns.append({"name": str(name), "title": protect(str(name))})
        if is_number(values):
            numbers.append(values.to_numpy("<f8", na_value=np.nan))
        else:
            columns[-1] |= _text_column(values)
    places = np.array(numbers, "<f8").reshape(-1, 1).view(np.uint8).T
    return {"length": len(frame), "columns": packed_json(columns), "numbers": packed_bytes(places.tobytes())}
