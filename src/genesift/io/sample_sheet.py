"""Sample sheets, joined to the samples by name."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from .._base.errors import InputError, listing, warn
from .._base.log import logger
from .._base.types import Bools, FilePath
from . import cls, geo, series_matrix
from .annotation_files import as_grid, frame_or_path, grids_of, load, merge
from .delimited import as_cells
from .sample_names import SAMPLE_RULES, other_names
from .sources import reading, suffix
from .tables import names
from .tables.annotations import sample_column, sample_frame, text
from .tables.grid import Grid
from .tables.header import COMMENT
from .tables.numbers import PLACEHOLDERS
from .tables.sheet import id_column, read_sheet

#: A grid, its column of names, and the rows of each sample.
Found = tuple[Grid | None, int, list[list[int]]]


def _turned(grid: Grid) -> Grid:
    return Grid.of_rows(list(zip(*map(grid.row, range(grid.height)), strict=True)))


def _without_placeholders(frame: pd.DataFrame) -> pd.DataFrame:
    """A column with TCGA's or the GDC's words for a missing value is typed anew, as from a text file."""
    for j, (name, column) in enumerate(frame.items()):
        cells = as_cells(column, "")
        marked = [cell.lower() in PLACEHOLDERS for cell in cells] & pd.isna(text(cells))
        if marked.any():
            is_factor = isinstance(column.dtype, pd.CategoricalDtype)
            typed = column.cat.remove_categories(set(column[marked])) if is_factor else sample_column(str(name), cells)
            frame.isetitem(j, typed)
    return frame


class SampleSheet:
    """A table, a workbook, a data frame, a CLS file, or the header of a GEO series matrix."""

    def __init__(self, source: FilePath | pd.DataFrame, encoding: str | None = None) -> None:
        self.name = "samples" if isinstance(source, pd.DataFrame) else source
        source = frame_or_path(source)
        self.frame = source if isinstance(source, pd.DataFrame) else None
        self.in_order: dict[str, Any] = {}
        self.grids: list[Grid] = []
        with reading(self.name, "a sample sheet"):
            if isinstance(source, pd.DataFrame):
                self.grids = [as_grid(source)]
                return
            data = load(source, encoding)
            if cls.is_cls(data) or suffix(source) == ".cls":
                self.in_order = cls.read_cls(data.decode())
            elif series_matrix.is_series_matrix(data):
                traits, others = geo.sample_columns(series_matrix.read_header(data)[2])
                self.grids = [Grid.of_rows(list(zip(*([k, *v] for k, v in (traits | others).items()), strict=True)))]
            else:
                self.grids = grids_of(data)

    def has(self, samples: Sequence[str]) -> Bools:
        """Which of some names the sheet has one row for."""
        with reading(self.name, "a sample sheet"):
            found = self._best(samples)[2]
        return np.array([len(rows) == 1 and rows != [0] for rows in found] or [False] * len(samples), dtype=bool)

    def _best(self, samples: Sequence[str]) -> Found:
        """Where the sheet has the most samples, under their own names or under a part of them."""
        best = self._find(samples)
        if not (best[2] and all(best[2])):
            best = max([best, *map(self._find, other_names(samples))], key=lambda found: sum(map(bool, found[2])))
        return best

    def _find(self, samples: Sequence[str]) -> Found:
        found = [(grid, *id_column(grid, samples, SAMPLE_RULES)) for grid in self.grids]
        if self.frame is None and len(samples) > 1 and all(entry[3] == 1 for entry in found[:1]):
            # Names along a row put one in each column, so the sheet may lie on its side.
            turned = [_turned(grid) for grid in self.grids[:1] if grid.height <= 200]
            found += [(grid, *id_column(grid, samples, SAMPLE_RULES)) for grid in turned]
        return max(found, key=lambda entry: entry[3])[:3] if found else (None, 0, [])

    def annotate(self, adata: AnnData, groupby: str | None = None) -> None:
        """Add the sheet's columns to ``adata.obs``."""
        with reading(self.name, "a sample sheet"):
            added = self._joined(adata.obs) if self.grids else self._by_position(adata.obs, groupby)
        adata.obs = merge(adata.obs, added)

    def _by_position(self, obs: pd.DataFrame, groupby: str | None) -> pd.DataFrame:
        for count in list(map(len, self.in_order.values())) or [0]:
            if count != len(obs):
                raise InputError(f"It has {count} labels for {len(obs)} samples. Give the CLS file of this matrix.")
        frame = pd.DataFrame(self.in_order, index=obs.index)
        return frame.rename(columns={"class": groupby}) if groupby and groupby not in obs else frame

    def _joined(self, obs: pd.DataFrame) -> pd.DataFrame:
        """Rows by sample name or, for GEO's samples, by title."""
        repeated = obs.index[obs["original_name"].duplicated(keep=False)] if "original_name" in obs else []
        if len(repeated) and not self.has(list(repeated)).all():
            raise InputError(
                f"It cannot be joined by name, since the matrix repeats sample names (now {listing(repeated, 4)}). "
                "Give each sample its own name in both files."
            )
        for known_as in (obs.index, obs.get("title", obs.index)):
            samples = names.clean([str(name) for name in known_as])
            grid, column, matches = self._best(samples)
            if matches:
                break
        if grid is None or not matches:
            first = self.grids[0]
            filled = (list(filter(None, first.column(j))) for j in range(first.width))
            shown = next((cells for cells in filled if len(cells) > 1), [])
            raise InputError(
                f"No column holds the sample names ({listing(obs.index, 3)}); its first has "
                f"{listing(shown[:4]) or 'nothing'}. Samples are joined by name, "
                "never by position: add a column of their names."
            )
        sheet = read_sheet(grid, column, matches)
        for name, rows in zip(samples, sheet.matches, strict=True):
            if len({tuple(cells[row] for _, cells in sheet.columns) for row in rows}) > 1:
                raise InputError(f"The sample {name!r} has {len(rows)} rows that disagree. Keep one.")
        chosen = [rows[0] if rows else -1 for rows in sheet.matches]
        self._report(samples, sheet.ids, sheet.matches)
        if self.frame is not None:  # its own types are kept
            kept = self.frame.iloc[:, [j for j in range(self.frame.shape[1]) if j + 1 != column]]
            positions = [rows[0] - 1 if rows else -1 for rows in matches]
            return _without_placeholders(kept.reset_index(drop=True).reindex(positions).set_axis(obs.index))
        columns = [(name, [cells[row] if row >= 0 else "" for row in chosen]) for name, cells in sheet.columns]
        return sample_frame(list(obs.index), columns)

    def _report(self, samples: list[str], ids: list[str], matches: list[list[int]]) -> None:
        used = {row for rows in matches for row in rows}
        spare = [name for row, name in enumerate(ids) if row not in used and name and not name.startswith(COMMENT)]
        pairs = [(name, ids[rows[0]]) for name, rows in zip(samples, matches, strict=True) if rows]
        if loose := [f"{name} = {cell}" for name, cell in pairs if name != cell]:
            logger.info("Matched %d sample name(s) that are spelt differently: %s", len(loose), listing(loose, 3))
        if lacking := [name for name, rows in zip(samples, matches, strict=True) if not rows]:
            unused = f" Its rows for {listing(spare)} match no sample." if spare else ""
            warn(f"{len(lacking):,} sample(s) have no row in {self.name}: {listing(lacking, 30)}.{unused}")
        elif spare:
            logger.info("%d row(s) of %s match no sample: %s", len(spare), self.name, listing(spare))
