"""Tables of gene texts, and vocabularies."""

from os import PathLike
from pathlib import Path

import pandas as pd

from ..._base.errors import InputError, listing
from ..._base.types import FilePath
from ..results import read_table
from ..sources import read_text


def read_texts(source: pd.Series | pd.DataFrame | FilePath) -> pd.Series:
    """Texts by gene. In a table, the longest column has the texts, and the index or else the first column the genes."""
    if isinstance(source, pd.Series):
        return source
    if isinstance(source, str | PathLike):
        if not Path(source).expanduser().exists():
            raise InputError(f"texts is {str(source)!r}, which is neither a column of var nor a file. Check the name.")
        source = read_table(source)
    if not isinstance(source, pd.DataFrame):
        raise InputError(f"texts is a {type(source).__name__}. Give a column of var, a Series by gene, or a table.")
    if source.shape[1] > 1 and source.index.name is None and pd.api.types.is_integer_dtype(source.index):
        source = source.set_index(source.columns[0])
    lengths = {name: sum(len(cell) for cell in cells if isinstance(cell, str)) for name, cells in source.items()}
    if not any(lengths.values()):
        raise InputError(
            f"The table of texts has no text beside its genes; its columns are {listing(source.columns) or 'none'}. "
            "Give a column of genes, then a column of descriptions or abstracts."
        )
    return source[max(lengths, key=lengths.__getitem__)]


def read_vocabulary(path: FilePath) -> list[str]:
    """A word or phrase a line."""
    return read_text(path).splitlines()
