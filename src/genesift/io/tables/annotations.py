"""Columns of text cells into typed sample and gene annotations."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from anndata import AnnData

from ..._base.errors import warn
from ..._base.types import Array, Floats
from ...study.labels import encode_labels
from . import names, numbers
from .numbers import LOCAL, NUMBER, TEXT

#: Named columns of text cells. Names may repeat.
Columns = Iterable[tuple[str, Sequence[str]]]

_STANDARD = {
    "symbol": re.compile(r"(gene|hgnc|mgi)?symbols?"),
    "entrez": re.compile(r"entrez(gene)?(id)?|ncbigeneid|locuslink(id)?"),
}
_ABSENT = {"", *numbers.ABSENT, *numbers.PLACEHOLDERS}
_CODE = re.compile(r"0\d+|\d{16,}|\d+[eE]\d+")


def text(cells: Sequence[str]) -> Array:
    """Cells as text, with NaN for blanks, NA and placeholders."""
    absent = {cell for cell in set(cells) if cell.lower() in _ABSENT}
    if "--" in absent and not {"+", "++", "+-", "-+"}.isdisjoint(cells):  # a grade or a genotype
        absent.remove("--")
    return np.array([np.nan if cell in absent else cell for cell in cells], dtype=object)


def _numeric(cells: Sequence[str]) -> Any:
    """The cells as numbers, or None if one is text or a code such as 007."""
    array = pa.array(cells, pa.string())
    values, kinds = numbers.classify(array)
    if (kinds == TEXT).any() or not (kinds >= NUMBER).any() or any(map(_CODE.fullmatch, cells)):
        return None
    if (kinds == LOCAL).any():
        readings = [numbers.parse(array, mark) for mark in ".,"]
        readings = [reading for reading in readings if not np.isnan(reading[kinds >= NUMBER]).any()]
        if len(readings) != 1:
            return None
        values = readings[0]
    distinct = set(cells)
    if any(cell[:-1] in distinct and re.search(r"\.\d*[1-9]0$", cell) for cell in distinct):
        return None  # 1.1 and 1.10 are two names
    return whole_if_possible(values)


def whole_if_possible(values: Floats) -> Any:
    present = values[~np.isnan(values)]
    if not ((present == np.round(present)) & (np.abs(present) < 2**53)).all():
        return np.array(values)
    return values.astype(np.int64) if len(present) == len(values) else pd.array(values, dtype="Int64")


def labels(cells: Sequence[str], name: str) -> Any:
    """Cells as a categorical, in which spellings of one label are one category."""
    values = text(cells)
    usual: dict[str, str] = {}
    spelling = {
        label: usual.setdefault(unicodedata.normalize("NFKC", label).removesuffix("."), label)
        for label, _ in Counter(value for value in values if isinstance(value, str)).most_common()
    }
    if changed := [f"{old!r} as {new!r}" for old, new in spelling.items() if old != new]:
        warn(f"Labels in {name!r} differ only by a full stop or the width of letters: read {', '.join(changed[:10])}.")
    encoded = encode_labels([spelling.get(value) for value in values])
    return pd.Categorical.from_codes(encoded.codes, pd.Index(encoded.classes, dtype=object))


def sample_column(name: str, cells: Sequence[str]) -> Any:
    """Numbers if all are; categories if values repeat; else text."""
    if (values := _numeric(cells)) is not None:
        return values
    present = [cell.casefold() for cell in cells if cell]
    return labels(cells, name) if len(set(present)) < len(present) else text(cells)


def gene_column(name: str, cells: Sequence[str]) -> Any:
    """Numbers if all are, unless they are ids; else text."""
    is_id = re.search(r"(id|^gi|entrez|gene|symbol|name|accession|description|chr|chrom|chromosome)$", names.key(name))
    values = (
        None if is_id or (numbers.classify(pa.array(cells[:50], pa.string()))[1] == TEXT).any() else _numeric(cells)
    )
    return text(cells) if values is None else values


def _frame(ids: Sequence[str], columns: list[tuple[str, Any]]) -> pd.DataFrame:
    titles = names.unique((name for name, _ in columns), ".")
    frame = pd.DataFrame(dict(zip(titles, (values for _, values in columns), strict=True)), pd.RangeIndex(len(ids)))
    return frame.set_axis(pd.Index(ids, dtype=object))


def sample_frame(ids: Sequence[str], columns: Columns = (), as_text: Columns = ()) -> pd.DataFrame:
    """The sample annotations. Columns ``as_text`` are kept as they were written."""
    typed = [(name, sample_column(name, cells)) for name, cells in columns]
    return _frame(ids, typed + [(name, text(cells)) for name, cells in as_text])


def gene_frame(ids: Sequence[str], columns: Columns = ()) -> pd.DataFrame:
    """The gene annotations, with ``symbol`` and ``entrez`` added where a column holds those."""
    frame = _frame(ids, [(name, gene_column(name, cells)) for name, cells in columns])
    for standard, pattern in _STANDARD.items():
        found = [name for name in frame.columns if pattern.fullmatch(names.key(name))]
        if standard == "entrez" and "Gene ID" in frame:  # GEO's name for it
            found += ["Gene ID"] * all(re.fullmatch(r"[\d/ ]+", cell) for cell in frame["Gene ID"].dropna())
        if found and standard not in frame:
            frame[standard] = frame[found[0]].mask(frame[found[0]] == "---")
    return frame


def assemble(values: Array, obs: pd.DataFrame, var: pd.DataFrame) -> AnnData:
    """An AnnData from samples x genes, whose names are not yet known to be unique."""
    return AnnData(np.ascontiguousarray(values), unique_index(obs, "sample"), unique_index(var, "gene"))


def unique_index(frame: pd.DataFrame, what: str) -> pd.DataFrame:
    """Give every row a name of its own. If any changes, ``original_name`` keeps them as they were."""
    if frame.index.is_unique and "" not in frame.index:
        return frame
    original = [str(name) for name in frame.index]
    renamed = names.unique(name or "unnamed" for name in original)
    changed = [(old, new) for old, new in zip(original, renamed, strict=True) if old != new]
    warn(
        f"{len(changed):,} {what} name(s) are repeated or blank. All are kept, under names such as "
        f"{changed[0][1]!r} for {changed[0][0]!r}; the column 'original_name' has them as they were."
    )
    column = names.unique([*map(str, frame.columns), "original_name"], ".")[-1]
    return frame.assign(**{column: original}).set_axis(pd.Index(renamed, dtype=object))
