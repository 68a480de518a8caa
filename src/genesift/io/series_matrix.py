"""GEO series matrix files."""

import re
from collections import defaultdict

import pandas as pd
from anndata import AnnData

from .._base.errors import InputError, listing
from . import geo
from .tables import names
from .tables.annotations import assemble, gene_frame
from .tables.grid import Grid

_BEGIN, _END = b"!series_matrix_table_begin", b"!series_matrix_table_end"


def is_series_matrix(data: bytes) -> bool:
    return bool(re.match(rb'\s*"?!(Series_\w+"?\t|Sample_\w+"?\t|series_matrix_table_begin)', data))


def _cells(line: str) -> list[str]:
    """GEO puts quotes around a cell without escaping those inside it."""
    cells = line.split("\t")
    if any(cell.startswith('"') and not cell.endswith('"') for cell in cells):  # a tab inside a cell
        return names.clean([cells[0], *line.partition("\t")[2].strip()[1:-1].split('"\t"')])
    return names.clean([cell[1:-1] if cell.startswith('"') else cell for cell in cells])


def read_header(data: bytes) -> tuple[dict[str, list[str]], list[str], list[geo.Fields]]:
    """The fields of the series, the sample accessions, and the fields of each sample."""
    stop = data.find(_BEGIN)
    if stop < 0:
        raise geo.cut_short(_BEGIN.decode())
    series: dict[str, list[str]] = defaultdict(list)
    rows = []
    for line in geo.lines_of(data[:stop]):
        field, *cells = _cells(line)
        if field.startswith("!Series_"):
            series[field.removeprefix("!Series_")] += cells[:1]
        elif field.startswith("!Sample_"):
            rows.append((field.removeprefix("!Sample_"), cells))
    ids = list(filter(None, dict(rows).get("geo_accession", [])))
    for field, cells in rows:
        if ids and (len(cells) < len(ids) or any(cells[len(ids) :])):
            raise InputError(
                f"Its line !Sample_{field} has {len(cells)} cells for {len(ids)} samples. Download it again."
            )
    return series, ids, [[(field, cells[i]) for field, cells in rows] for i in range(len(ids))]


def _obs(named: list[str], ids: list[str], samples: list[geo.Fields]) -> pd.DataFrame:
    fields = dict(zip(ids, samples, strict=True))
    if ids and (unknown := [name for name in named if name not in fields]):
        raise InputError(f"Its table has samples that its header lacks: {listing(unknown)}. Download it again.")
    return geo.sample_table(named, [fields.get(name, []) for name in named])


def _uns(series: dict[str, list[str]]) -> dict[str, str]:
    return {field.replace("/", "."): "\n".join(values) for field, values in series.items()}


def read_series_matrix(data: bytes) -> AnnData:
    """Read the values, with the characteristics as columns of ``obs`` and the series' fields in ``uns["geo"]``."""
    series, ids, samples = read_header(data)
    start = data.find(_BEGIN)
    stop = data.rfind(_END, start)
    if stop < 0:
        raise geo.cut_short(_END.decode())
    start, stop = data.find(b"\n", start) + 1, data.rfind(b"\n", 0, stop) + 1
    table = geo.Table.between(data, start, stop, '"', data.count(b"\n", 0, start) + 1)
    if not len(table.rows) or len(table.header) < 2:
        raise geo.no_values("".join(series["geo_accession"]), series["supplementary_file"])
    named = table.header[1:]
    adata = assemble(
        table.values(range(1, len(table.header))).T, _obs(named, ids, samples), gene_frame(table.column(0))
    )
    adata.uns["geo"] = _uns(series)
    return adata


def annotate_resaved(adata: AnnData, grid: Grid) -> None:
    """If the table is a series matrix that a spreadsheet saved as CSV or a workbook, add what its header says."""
    if not grid.raw(0, 0)[0].startswith("!Series_") or _BEGIN.decode() not in (firsts := grid.column(0)):
        return
    head = "\n".join("\t".join(grid.row(row)) for row in range(firsts.index(_BEGIN.decode()) + 1))
    series, ids, samples = read_header(head.encode())
    if set(adata.obs_names) <= set(ids):
        own = {name: column.array for name, column in adata.obs.items() if not name.startswith("!")}
        adata.obs = _obs(list(adata.obs_names), ids, samples).assign(**own)
        adata.uns["geo"] = _uns(series)
