"""Tables of results that are safe to open in a spreadsheet."""

import io
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from .._base.threads import slices, thread_map
from .._base.types import FilePath
from .delimited import separator_for, writing
from .sources import read_bytes, reading
from .tables import names

#: Cells spelled at a time.
_CELLS = 1 << 21


def _on_text(function: Callable[[str], str], column: pd.Series) -> pd.Series:
    if column.dtype.kind in "biufM":
        return column
    return column.astype(object).map(lambda value: function(value) if isinstance(value, str) else value)


def _cells(column: pd.Series, separator: str, alone: bool) -> pa.Array:
    """Decimals in the fewest exact digits, and text guarded and quoted. A cell ``alone`` in its row is never blank."""
    if column.dtype in (np.float64, np.int64) and not alone:
        cells = pa.array(column).cast(pa.string()).fill_null("")
        whole = pc.and_(pc.utf8_is_digit(pc.utf8_ltrim(cells, "-")), column.dtype == np.float64)
        return pc.if_else(whole, pc.binary_join_element_wise(cells, ".0", ""), cells)
    cells = pa.array(
        _on_text(names.protect, column).astype(str).to_numpy(object), pa.string(), mask=column.isna().to_numpy()
    )
    cells = cells.fill_null("")
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(cells, f'[{separator}"\r\n]' + "|^$" * alone), quoted, cells)


def _lines(table: pd.DataFrame, separator: str) -> pa.Buffer:
    """The rows, each with its end. Arrow spells and joins them five times as fast as pandas."""
    columns = thread_map(partial(_cells, separator=separator, alone=table.shape[1] == 1), [c for _, c in table.items()])
    rows = pc.binary_join_element_wise(pc.binary_join_element_wise(*columns, separator), "\n", "")
    return pc.binary_join(pa.ListArray.from_arrays([0, len(rows)], rows), "")[0].as_buffer()


def write_table(frame: pd.DataFrame, path: FilePath, *, index: bool = True) -> None:
    """Write a table as CSV or TSV, so that its text stays text in a spreadsheet.

    Text that a spreadsheet would run (``=1+1``) or rewrite (``SEPT9``, ``007``) gets an apostrophe in front, which
    :func:`read_table` and :func:`genesift.read` take off. The file appears only once it is whole.

    Parameters
    ----------
    frame
        The table.
    path
        Comma-separated if it ends in ``.csv``, else tab-separated; add ``.gz`` to compress it.
    index
        Whether to write the row names, as the first column.

    Examples
    --------
    >>> gs.io.write_table(pd.DataFrame({"gene": ["TP53", "SEPT9"], "t": [-2.5, 1.0]}), "genes.csv", index=False)
    >>> print(open("genes.csv").read())
    gene,t
    TP53,-2.5
    'SEPT9,1.0
    """
    table = frame.reset_index(allow_duplicates=True) if index else frame
    header = pd.DataFrame([[str(name) for name in table.columns]], dtype=object)
    with writing(path) as file:
        if table.shape[1]:
            for part in header, *(table.iloc[rows] for rows in slices(len(table), _CELLS // table.shape[1])):
                file.write(_lines(part, separator_for(path)))


def read_table(path: FilePath, *, index: bool = True) -> pd.DataFrame:
    """Read a table that :func:`write_table` wrote.

    Parameters
    ----------
    path
        The file.
    index
        Whether the first column holds the row names, which stay text.

    Examples
    --------
    >>> gs.io.write_table(pd.DataFrame({"t": [1.5, 2.0, 0.1]}, index=["007", "NA", "=A1"]), "genes.tsv")
    >>> list(gs.io.read_table("genes.tsv").index)
    ['007', 'NA', '=A1']
    """
    with reading(path, "a table"):
        data = read_bytes(path)
        parsing = arrow_csv.ParseOptions(delimiter=separator_for(path), newlines_in_values=True)
        titles = arrow_csv.open_csv(io.BytesIO(data), parse_options=parsing).schema.names
        ids = [name for name in titles if names.ANY_ID.fullmatch(names.key(name))] + titles[: int(index)]
        types = arrow_csv.ConvertOptions(
            column_types=dict.fromkeys(ids, pa.string()), null_values=[""], strings_can_be_null=True
        )
        frame = arrow_csv.read_csv(io.BytesIO(data), parse_options=parsing, convert_options=types).to_pandas()
    frame = frame.apply(partial(_on_text, names.unprotect)).rename(columns=names.unprotect)
    return frame.set_index(frame.columns[0]) if index else frame
