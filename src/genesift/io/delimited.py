"""CSV and TSV: telling text from other files, and writing a matrix."""

import csv
import gzip
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .._base.errors import InputError
from .._base.files import atomic_path
from .._base.threads import slices, thread_map
from .._base.types import FilePath, Matrix
from ..study.matrix import in_memory
from .sources import decode, suffix
from .tables.names import protect

_OTHER_FORMATS = {
    rb"\s*<(!doctype|html|\?xml|head|body)": "a web page or XML, as a failed download leaves",
    rb'\s*(\{\s*"|\[\s*[\[{])': "JSON",
    rb"version https://git-lfs": "a Git LFS pointer",
    rb"%PDF": "a PDF",
    rb"%%MatrixMarket": "a Matrix Market file, which scanpy.read_10x_mtx opens",
    rb">\S.*\r?\n[A-Z]{10}": "a FASTA file",
    rb"(format-version:|\[Term\]|!gaf-version|!gpa-version)": "an ontology file, which gs.read_ontology opens",
    rb"(MEME version|>MA\d)": "a file of motifs",
    rb"##gff": "a GFF file",
    rb"RD[XAB]\d\n|X\n\x00": "an R file, and needs the extension .rds or .rda",
    rb"\x89HDF": "an HDF5 file, which must be an uncompressed .h5ad",
    rb"(?s:.{0,2000}?)[\x00-\x08]{2}": "binary data",
}


def as_utf8(data: bytes, encoding: str | None = None) -> bytes:
    """Text as UTF-8 without a byte-order mark. Files that are plainly something else are refused."""
    if encoding:
        data = decode(data, encoding).removeprefix("\ufeff").encode()
    for pattern, what in _OTHER_FORMATS.items():
        if re.match(pattern, data[:4096], re.IGNORECASE):
            raise InputError(f"It is not a table but {what}. Give a table, or check the download.")
    return data if encoding or data.isascii() else decode(data).encode()


def separator_for(path: FilePath) -> str:
    """Comma for ``.csv``, else tab."""
    return "," if suffix(path) == ".csv" else "\t"


@contextmanager
def writing(path: FilePath) -> Iterator[Any]:
    """A binary file, gzipped if so named, that takes the place of ``path`` once it is whole."""
    packing = Path(path).suffix.lower()
    if packing in (".bz2", ".xz", ".zip"):
        raise InputError(f"{path}: tables are written plain or with gzip. End the name in .gz, or in .tsv or .csv.")
    with (
        atomic_path(path) as draft,
        gzip.GzipFile(draft, "wb", 2, mtime=0) if packing == ".gz" else draft.open("wb") as file,
    ):
        yield file


def as_cells(values: Iterable[Any], missing: str = "NA") -> list[str]:
    """Annotations as text."""
    return [missing if pd.isna(value) is True else str(value) for value in values]


def format_rows(rows: Iterable[Sequence[str]], separator: str, conversions: bool = False) -> list[str]:
    """Lines without their ends, quoted where needed, in which no cell starts a formula."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, delimiter=separator, lineterminator="\r\n")
    ends = np.cumsum([0, *(writer.writerow([protect(cell, conversions) for cell in row]) for row in rows)]).tolist()
    text = buffer.getvalue()
    return [text[start : stop - 2] for start, stop in pairwise(ends)]


def write_values(file: Any, head: list[str], starts: list[str], X: Matrix, separator: str, missing: str = "NA") -> None:
    """Write the head, then a line for each gene: its start and its values, in the fewest digits that are exact."""
    X = in_memory(X)
    dense = isinstance(X, np.ndarray)
    X = X if dense else X.tocsc()

    def lines(genes: slice) -> Any:
        block = (X[:, genes] if dense else X[:, genes].toarray()).T.ravel()
        block = block.astype(np.int8) if block.dtype == bool else block
        cells = pa.array(block, from_pandas=True).cast(pa.string()).fill_null(missing)
        rows = pa.ListArray.from_arrays(np.arange(0, len(block) + 1, X.shape[0], dtype=np.int32), cells)
        joined = pc.binary_join_element_wise(pa.array(starts[genes]), pc.binary_join(rows, separator), separator)
        return pc.binary_join(pa.ListArray.from_arrays([0, len(joined)], joined), "\n")[0].as_buffer()

    file.write("".join(f"{line}\n" for line in head).encode())
    parts = slices(X.shape[1], (1 << 18) // X.shape[0])
    for batch in slices(len(parts), 16):
        for text in thread_map(lines, parts[batch]):
            file.write(text)
            file.write(b"\n")


def write_matrix(X: Matrix, obs: pd.DataFrame, genes: pd.Index, path: FilePath, spreadsheet: bool) -> None:
    """Write genes in rows, under the sample names and a row for each column of ``obs``."""
    separator = separator_for(path)
    head = [["gene", *as_cells(obs.index)], *([str(name), *as_cells(obs[name])] for name in obs)]
    starts = format_rows(([gene] for gene in as_cells(genes)), separator, spreadsheet)
    with writing(path) as file:
        write_values(file, format_rows(head, separator, spreadsheet), starts, X, separator)
