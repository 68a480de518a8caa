"""GEO's SOFT files: data sets (GDS), families (GSE), single samples (GSM) and platforms (GPL)."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from anndata import AnnData

from .._base.errors import InputError, check_choice, listing, warn
from . import geo
from .tables import names
from .tables.annotations import assemble, gene_frame, sample_frame
from .tables.grid import check_shape

_ROW = re.compile(rb"(?im)^ID(_REF)?\t")


def is_soft(data: bytes) -> bool:
    return bool(re.match(rb"(?i)\s*\^(database|dataset|series|sample|platform|annotation)\b", data))


@dataclass
class Entity:
    """What follows a line such as ``^SAMPLE = GSM1``: fields, notes on columns, and perhaps a table."""

    kind: str
    name: str
    fields: list[tuple[str, str]]
    notes: dict[str, str]
    data: bytes
    span: tuple[int, int]

    def get(self, field: str) -> str:
        return next((value for name, value in self.fields if name == field), "")

    @cached_property
    def table(self) -> geo.Table:
        return geo.Table.between(self.data, *self.span)


def _entity(data: bytes, start: int, stop: int) -> Entity:
    begin = data.find(b"_table_begin", start, stop)
    span = (0, 0)
    if begin >= 0:
        end = data.rfind(b"_table_end", begin, stop)
        if end < 0:
            raise geo.cut_short("that ends its last table")
        span = (data.find(b"\n", begin) + 1, data.rfind(b"\n", begin, end) + 1)
    elif row := _ROW.search(data, start, stop):  # old files have no markers around a table
        begin, end = row.start(), data.find(b"\n!", row.start(), stop)
        span = (begin, stop if end < 0 else end + 1)
    title, *lines = [line.partition("=") for line in geo.lines_of(data[start : stop if begin < 0 else begin])]
    fields = [
        (key.strip().partition("_")[2], value.strip()) for key, equals, value in lines if key[:1] == "!" and equals
    ]
    notes = {key[1:].strip(): value.strip() for key, _, value in lines if key[:1] == "#"}
    return Entity(title[0].strip("^ \t").lower(), title[2].strip(), fields, notes, data, span)


def entities(data: bytes) -> dict[str, list[Entity]]:
    """The entities of each kind."""
    if not is_soft(data):
        raise InputError("It is not a SOFT file, which starts with a line such as ^DATABASE. Name a plain table .tsv.")
    starts = sorted({data.find(b"^"), *(match.start() + 1 for match in re.finditer(rb"\n\^", data))})
    found = defaultdict(list)
    for start, stop in zip(starts, [*starts[1:], len(data)], strict=True):
        entity = _entity(data, start, stop)
        found[entity.kind].append(entity)
    return found


def platform_table(platform: Entity) -> pd.DataFrame:
    """The annotation of each probe."""
    table = platform.table
    if not len(table.rows):
        return gene_frame([])
    return gene_frame(table.column(0), [(table.header[j], table.column(j)) for j in range(1, len(table.header))])


def _about(described: list[Entity]) -> dict[str, str]:
    fields = defaultdict(list)
    for field, value in (pair for entity in described for pair in entity.fields):
        fields[field.replace("/", ".")].append(value)
    return {field: "\n".join(values) for field, values in fields.items() if field}


def _read_dataset(found: dict[str, list[Entity]]) -> AnnData:
    """A GDS: one table, and subsets that label the samples."""
    dataset = found["dataset"][-1]
    table = dataset.table
    columns = [j for j, name in enumerate(table.header) if name.startswith("GSM")]
    if not columns or not len(table.rows):
        raise geo.cut_short("of values")
    ids = [table.header[j] for j in columns]
    factors: dict[str, dict[str, str]] = defaultdict(dict)
    for subset in found["subset"]:
        members = [member.strip() for member in subset.get("sample_id").split(",")]
        factors[subset.get("type")] |= dict.fromkeys(members, subset.get("description"))
    obs = sample_frame(
        ids,
        [(factor, [levels.get(name, "") for name in ids]) for factor, levels in factors.items()],
        [("description", [dataset.notes.get(name, "") for name in ids])],
    )
    about_genes = [(name, table.column(j)) for j, name in enumerate(table.header) if j and not name.startswith("GSM")]
    adata = assemble(table.values(columns).T, obs, gene_frame(table.column(0), about_genes))
    adata.uns["geo"] = _about(found["dataset"])
    return adata


def _sample_values(sample: Entity) -> pd.Series:
    table = geo.Table.between(sample.data, *sample.span)
    header = [name.upper() for name in table.header]
    if "VALUE" not in header or "ID_REF" not in header:
        raise InputError(f"The table of {sample.name} lacks the column ID_REF or VALUE. Download the file again.")
    try:
        values = table.values([header.index("VALUE")])[:, 0].copy() if len(table.rows) else np.empty(0)
    except InputError as error:
        raise InputError(f"In the table of {sample.name}: {error}") from None
    return pd.Series(values, pd.Index(table.column(header.index("ID_REF")), dtype=object))


def _read_family(found: dict[str, list[Entity]], platform: str | None) -> AnnData:
    """A table for each sample, joined by probe id."""
    samples = found["sample"]
    promised = [name for series in found["series"] for field, name in series.fields if field == "sample_id"]
    if absent := sorted(set(promised) - {sample.name for sample in samples}):
        raise InputError(
            f"It lists samples that it lacks ({listing(absent, 3)}), so it is cut short. Download it again."
        )
    if cut := [s.name for s in samples if s.span == (0, 0) and s.get("data_row_count") != "0"]:
        raise geo.cut_short(f"of values for {listing(cut, 3)}")
    if platform is not None:
        check_choice("platform", platform, sorted({sample.get("platform_id") for sample in samples}))
        samples = [sample for sample in samples if sample.get("platform_id") == platform]
    tables = {i: _sample_values(sample) for i, sample in enumerate(samples) if sample.span[1] > sample.span[0]}
    tables = {i: table for i, table in tables.items() if len(table)}
    if not tables:
        described = [*found["series"], *samples]
        files = (value for entity in described for field, value in entity.fields if field.startswith("supplementary"))
        raise geo.no_values(described[0].name, files)
    if empty := [sample.name for i, sample in enumerate(samples) if i not in tables]:
        warn(f"Left out {len(empty)} sample(s) that have no table of values: {listing(empty)}.")
    samples, columns = [samples[i] for i in tables], list(tables.values())

    layouts: list[pd.Index] = []
    for column in columns:
        if not layouts or not column.index.equals(layouts[-1]):
            layouts.append(column.index)
        column.index = layouts[-1]
    # The n-th repeat of a probe in one sample pairs with its n-th repeat in another.
    keys = {id(layout): pd.Index(names.unique(layout, "\0"), dtype=object) for layout in layouts}
    probes = pd.Index(np.concatenate(list(keys.values())), dtype=object).unique()
    check_shape(len(probes), len(samples), sum(map(len, columns)))
    places = {layout: probes.get_indexer(key) for layout, key in keys.items()}
    values = np.full((len(samples), len(probes)), np.nan)
    for row, column in zip(values, columns, strict=True):
        row[places[id(column.index)]] = column.to_numpy()
    ids = [probe.partition("\0")[0] for probe in probes]

    used = list(dict.fromkeys(sample.get("platform_id") for sample in samples))
    if len(used) > 1:
        if any(map(str.isdecimal, ids)):
            raise InputError(
                f"It has the platforms {listing(used)}, whose probe numbers may clash. Choose one with name=."
            )
        warn(
            f"The series has the platforms {listing(used)}. All are read, with missing values where a sample's "
            f"platform lacks a probe. For an analysis, choose one: name={used[0]!r}."
        )
    annotation = pd.concat([platform_table(p) for p in found["platform"] if p.name in used] or [gene_frame([])])
    var = annotation[~annotation.index.duplicated()].reindex(pd.Index(ids, dtype=object))
    adata = assemble(values, geo.sample_table([s.name for s in samples], [s.fields for s in samples]), var)
    adata.uns["geo"] = _about(found["series"])
    return adata


def read_soft(data: bytes, platform: str | None = None) -> AnnData:
    """Read a data set, a family or a single sample."""
    found = entities(data)
    if found["dataset"]:
        return _read_dataset(found)
    if found["sample"]:
        return _read_family(found, platform)
    if (found["platform"] or found["annotation"]) and not found["series"]:
        raise InputError("It annotates a platform's probes and holds no values. Give it as genes=, beside a matrix.")
    raise geo.cut_short("^SAMPLE or ^DATASET")
