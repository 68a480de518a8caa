"""A folder with a file for each sample, as HTSeq, STAR, featureCounts, Salmon, kallisto, RSEM and the GDC leave."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from anndata import AnnData
from natsort import natsorted
from pyarrow import csv as arrow_csv

from .._base.errors import InputError, listing, warn
from .._base.log import logger
from .._base.threads import thread_map
from .._base.types import Floats, Ints
from ._inputs import note_inputs
from .annotation_files import load
from .sample_names import shared_start
from .sources import BROKEN_BYTES, read_start, reading, suffix, tenx_error
from .tables import names
from .tables.annotations import assemble, gene_frame, sample_frame, whole_if_possible
from .tables.fields import fields
from .tables.numbers import matches
from .tables.orientation import Hints
from .tables.split import split
from .tables.strays import set_aside

#: STAR's three columns have no header. These are the GDC's names for them.
_STRANDS = ["unstranded", "stranded_first", "stranded_second"]


@dataclass(frozen=True)
class _Layout:
    """How one sample's file is written. Its first column holds the ids."""

    separator: str
    #: The lines above the first gene.
    n_above: int
    header: list[str]
    numeric: list[int]


def _layout(file: Path, encoding: str | None) -> _Layout | None:
    """The layout that the first lines show, if they are those of a table of genes."""
    with suppress(ValueError, *BROKEN_BYTES):
        lines = read_start(file, 1 << 16).decode(encoding or "utf-8-sig", "replace").splitlines()[:20]
        n_comments = next((n for n, line in enumerate(lines) if line.strip() and line[0] != "#"), len(lines))
        if len(lines) < n_comments + 2 or "\0" in "".join(lines):
            return None
        grid = split("\n".join(lines[n_comments:]).encode())
        n_numbers, n_texts = grid.is_number[1:].sum(axis=0), grid.is_text[1:].sum(axis=0)
        numeric = [j for j in range(1, grid.width) if n_numbers[j] > 4 * n_texts[j]]
        if not numeric or len(set(grid.column(0))) <= grid.height / 2:
            return None
        header = grid.row(0)
        if grid.is_text[0, numeric].any() or names.ANY_ID.fullmatch(names.key(header[0])):
            return _Layout(grid.separator, n_comments + 1, header, numeric)
        is_star = grid.width == 4 and header[0].startswith("N_")
        titles = _STRANDS if is_star else [f"column_{j + 1}" for j in range(1, grid.width)]
        return _Layout(grid.separator, n_comments, ["", *titles], numeric)
    return None


def _candidates(folder: Path, pattern: str) -> list[Path]:
    """The files in the folder and in its folders."""
    found = [file for place in ("", "*/") for file in folder.glob(place + pattern) if file.is_file()]
    if cells := next((file for file in found if suffix(file) == ".mtx"), None):
        raise tenx_error("read_10x_mtx", cells.parent)
    return natsorted(file for file in found if not any(part[0] == "." for part in file.relative_to(folder).parts))


def _commonest_kind(layouts: dict[Path, _Layout]) -> list[Path]:
    """The files that one program wrote for each sample."""
    by_kind = defaultdict(list)
    for file, layout in layouts.items():
        by_kind[suffix(file), layout.header[0].casefold(), layout.numeric[-1]].append(file)
    if not by_kind:
        raise InputError("It is a folder, and holds neither a zarr store nor a table for each sample. Give a file.")
    most = max(map(len, by_kind.values()))
    commonest = [files for files in by_kind.values() if len(files) == most]
    # A program's summaries of its runs are as many as its tables of genes, but far smaller.
    largest = max(files[0].stat().st_size for files in commonest)
    chosen, *rivals = [files for files in commonest if files[0].stat().st_size > largest / 20]
    if rivals:
        raise InputError(
            f"It holds tables of several kinds, such as {listing(files[0].name for files in [chosen, *rivals])}. "
            f"Give one file, or choose the samples' files with a pattern: name='*{_ending(chosen)}'."
        )
    return chosen


def _ending(files: list[Path]) -> str:
    """The extensions that the files' names share, with STAR's word before them."""
    backwards = [file.name.removesuffix(".gz").lower()[::-1] for file in files]
    name = files[0].name.removesuffix(".gz")
    found = re.search(r"([._]?ReadsPerGene)?\..*", name[len(name) - shared_start(backwards) :])
    return found[0] if found else ""


def _sample_names(folder: Path, files: list[Path]) -> list[str]:
    """The names of the files' folders, if each has its own; else those of the files."""
    if len({file.parent for file in files} - {folder}) == len(files):
        return [file.parent.name for file in files]
    stop = -len(_ending(files)) or None
    stems = [file.name.removesuffix(".gz")[:stop] for file in files]
    return stems if len(set(stems)) == len(stems) else [file.relative_to(folder).as_posix() for file in files]


def _report_unread(folder: Path, candidates: list[Path], files: list[Path]) -> None:
    """A failed run leaves an empty file, or a folder without one."""
    chosen, ending = set(files), _ending(files)
    others = [file for file in candidates if file not in chosen]
    suspects = [file for file in others if file.name.removesuffix(".gz").endswith(ending)]
    if folder not in (used := {file.parent for file in files}):
        suspects += sorted(path for path in set(folder.glob("[!.]*")) - used if path.is_dir())
    if suspects:
        shown = listing(path.relative_to(folder) for path in suspects)
        warn(f"Left out of {folder}, as they hold no table like the samples': {shown}.")
    elif others:
        logger.info("Skipped %d other file(s): %s", len(others), listing((file.name for file in others), 3))


def _value_columns(layout: _Layout, hints: Hints) -> list[int]:
    """The column that the user picked, the only one, or that of counts; or all three of STAR's."""
    titles = [layout.header[j] for j in layout.numeric]
    if hints.columns:
        found = hints.picks(titles)
    elif set(_STRANDS) <= set(titles):
        return [layout.header.index(title) for title in _STRANDS]
    else:
        found = ~fields(titles, False, Hints())
        if found.sum() > 1:
            found &= matches(titles, "(?i)count|reads")
    if found.sum() != 1:
        raise InputError(
            f"It has the columns {listing(titles)}. Name the one with this sample's values with columns= or, if they "
            "are samples, give the file and not its folder."
        )
    return list(compress(layout.numeric, found))


def _read_columns(data: bytes, layout: _Layout, texts: list[int], numbers: list[int], decimal: str | None) -> pa.Table:
    types = {f"f{j}": pa.string() for j in texts} | {f"f{j}": pa.float64() for j in numbers}
    try:
        return arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(skip_rows=layout.n_above, autogenerate_column_names=True, use_threads=False),
            arrow_csv.ParseOptions(delimiter=layout.separator),
            arrow_csv.ConvertOptions(column_types=types, include_columns=list(types), decimal_point=decimal or "."),
        )
    except pa.ArrowInvalid as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"A line is not like the first ones ({cause}). Correct it, or write the file anew.") from None


def _in_order(ids: list[str], genes: list[str], first: Path) -> Ints:
    """Where a file has each gene. One with other genes was cut short, or made with another annotation."""
    if sorted(ids) != sorted(genes):
        raise InputError(
            f"It has {len(ids):,} rows and {first.name} has {len(genes):,}, with other ids "
            f"({listing(sorted(set(ids) ^ set(genes)), 3) or 'repeated ones'}). Count all samples against one "
            "annotation, or choose files of one kind with name=."
        )
    return pd.Index(names.unique(ids)).get_indexer(names.unique(genes))


def _strand(counts: Floats) -> int:
    """Of strands x samples x genes, the strand on which every library has over 80% of its reads, or else 0."""
    first, second = np.nansum(counts[1:], axis=2)
    return 1 if (first > 4 * second).all() else 2 if (second > 4 * first).all() else 0


def read_folder(folder: Path, hints: Hints, pattern: str | None, encoding: str | None, skip: list[Path]) -> AnnData:
    """Join the samples' files by gene id. ``pattern`` limits their names, and ``skip`` lists annotation files."""
    candidates = [file for file in _candidates(folder, pattern or "*") if not any(map(file.samefile, skip))]
    layouts = {file: layout for file in candidates if (layout := _layout(file, encoding))}
    files = _commonest_kind(layouts)
    _report_unread(folder, candidates, files)
    first = layouts[files[0]]
    texts = [j for j in range(len(first.header)) if j not in first.numeric]
    with reading(files[0], "a table"):
        measures = [first.header[j] for j in _value_columns(first, hints)]
        first_ids, *about = _read_columns(load(files[0], encoding), first, texts, [], None).columns
    genes = names.clean(first_ids.to_pylist())
    values = np.empty((len(measures), len(files), len(genes)))

    def fill(sample: int) -> None:
        file = files[sample]
        with reading(file, "a table"):
            wanted = _value_columns(layouts[file], hints)
            ids, *numbers = _read_columns(load(file, encoding), layouts[file], [0], wanted, hints.decimal).columns
            order = slice(None) if ids.equals(first_ids) else _in_order(names.clean(ids.to_pylist()), genes, files[0])
            values[:, sample] = [column.to_numpy()[order] for column in numbers]

    thread_map(fill, range(len(files)))
    is_gene = ~fields(genes, True, Hints())
    measure = _strand(values[:, :, is_gene]) if measures == _STRANDS else 0
    logger.info("Read %d files such as %s, from their column %r", len(files), files[0].name, measures[measure])
    totals = {genes[i]: whole_if_possible(values[measure, :, i]) for i in np.flatnonzero(~is_gene)}
    if totals:
        logger.info("Kept as annotations, not values: %s", listing(totals))
    obs = sample_frame(_sample_names(folder, files)).assign(**totals)
    columns = [(first.header[j], cells.filter(is_gene).to_pylist()) for j, cells in zip(texts[1:], about, strict=True)]
    adata = assemble(values[measure].compress(is_gene, axis=1), obs, gene_frame([*compress(genes, is_gene)], columns))
    note_inputs(adata, files)
    return set_aside(adata, replace(hints, columns=measures), genes_in_rows=True)
