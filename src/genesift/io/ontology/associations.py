"""GAF, GPAD, gene2go and id2gos files, recognised by their first row, and tables of genes and terms."""

import io
import re
from collections.abc import Hashable, Iterable, Mapping

import pandas as pd
import pyarrow as pa
from pyarrow import compute

from ..._base.errors import InputError
from ..._base.types import FilePath
from ..sources import read_text
from .rows import Rows

_TERM = re.compile(r"[A-Za-z_]+:\w+")
_FIRST_ROW = re.compile(r"^[^!#\s].*", re.MULTILINE)
_TERM_TITLE = re.compile(r"go|goid|goids|goall|goterm|goterms|gotermid|gotermaccession|term|terms|termid")
#: The titles of columns of gene ids by kind, in the order in which they tell genes apart.
_ID_TITLES = {
    "symbol": re.compile(r".*symbol|(external)?genename"),
    "entrez": re.compile(r".*entrez.*|ncbigeneid"),
    "ensembl": re.compile(r"ensembl(gene)?(id)?|genestableid"),
    "id": re.compile(r"genes?|geneid|id|dbid|dbobjectid|orf|tair|uniprot|probe(id)?"),
}


class _Fields:
    """The tab-separated fields of the lines that are not comments."""

    def __init__(self, text: str, least: int, what: str, prefix: str = "") -> None:
        lines = compute.split_pattern(pa.array([text], pa.large_string()), "\n").flatten()
        lines = compute.ascii_rtrim(lines, "\r")
        data = compute.match_substring_regex(lines, r"^[^!#\s]")
        if prefix and compute.any(wanted := compute.starts_with(lines, prefix)).as_py():
            data = wanted
        self.rows = compute.split_pattern(lines.filter(data), "\t")
        short = compute.index(compute.less(compute.list_value_length(self.rows), least), True).as_py()
        if short >= 0:
            line = compute.indices_nonzero(data)[short].as_py() + 1
            raise InputError(
                f"Line {line:,} has {len(self.rows[short])} fields, and {what} has at least {least}. "
                "The file may be cut short; download it again."
            )

    def column(self, *positions: int) -> pd.Categorical:
        """A field, or several joined by colons."""
        parts = [compute.list_element(self.rows, position) for position in positions]
        joined = compute.binary_join_element_wise(*parts, pa.scalar(":", pa.large_string())) if parts[1:] else parts[0]
        coded = joined.dictionary_encode()
        levels = pd.Index(coded.dictionary.to_numpy(zero_copy_only=False), dtype=object)
        return pd.Categorical.from_codes(coded.indices.to_numpy(), levels)


def _gaf(text: str) -> Rows:
    fields = _Fields(text, 13, "a GAF")
    ids = {"symbol": (2,), "accession": (1,), "prefixed accession": (0, 1), "synonym": (10,)}
    return Rows({kind: fields.column(*at) for kind, at in ids.items()}, *map(fields.column, (4, 3, 6, 12)))


def _gpad(text: str, version: int) -> Rows:
    fields = _Fields(text, 6, "a GPAD file")
    if version == 1:
        ids = {"accession": fields.column(1), "prefixed accession": fields.column(0, 1)}
    else:
        prefixed = fields.column(0)
        bare = pd.Categorical(prefixed.map(lambda name: name.split(":", 1)[-1], na_action=None))
        ids = {"accession": bare, "prefixed accession": prefixed}
    return Rows(ids, fields.column(3), fields.column(2 if version == 1 else 1), fields.column(5))


def _gene2go(text: str, taxon: int | str | None) -> Rows:
    fields = _Fields(text, 5, "gene2go", "" if taxon is None else f"{taxon}\t")
    return Rows({"entrez": fields.column(1)}, *map(fields.column, (2, 4, 3, 0)))


def _key(title: Hashable) -> str:
    return re.sub(r"[^a-z0-9]", "", str(title).lower())


def _plain_table(text: str, first: str) -> pd.DataFrame:
    """A table with a header or with the term first, or else id2gos: a gene a line, then its terms."""
    separator = "\t" if "\t" in first else "," if re.match(r"[^ ]+,|[^:]+,[^:]+$", first) else " "
    cells = [cell.strip('" ') for cell in first.split(separator) if cell.strip()]
    titled = any(pattern.fullmatch(_key(cell)) for cell in cells for pattern in (_TERM_TITLE, *_ID_TITLES.values()))
    header = ":" not in first and len(cells) > 1 and (titled or ":" in text)
    if header or cells[0].startswith("GO:"):
        titles = 0 if header else None
        return pd.read_csv(io.StringIO(text), sep=separator, header=titles, dtype=object, keep_default_na=False)
    lines = (
        line.replace('"', "").partition(separator) for line in text.splitlines() if not line.startswith(("!", "#"))
    )
    rows = [
        (gene, _TERM.findall(rest) or rest, "NOT" if "NOT" in rest and re.search(r"\bNOT\b", rest) else "")
        for gene, _, rest in lines
        if rest.strip()
    ]
    return pd.DataFrame(rows, columns=["gene", "term", "qualifier"])


def _term_column(frame: pd.DataFrame, titles: dict[Hashable, str]) -> Hashable:
    """The column that most looks like term ids; GO ids and a telling title count for more."""

    def score(name: Hashable) -> tuple[bool, bool, bool]:
        cells = [cell for cell in frame[name].head(2000).explode().dropna().astype(str) if cell]
        return (
            any(cell.lstrip().startswith("GO:") for cell in cells),
            any(map(_TERM.match, cells)),
            bool(_TERM_TITLE.fullmatch(titles[name])),
        )

    return max(frame.columns[::-1], key=score)


def table_rows(table: pd.DataFrame | pd.Series | Mapping[str, Iterable[object]]) -> Rows:
    """Annotations from a table, or from each gene's terms. A cell may list several terms."""
    frame = table if isinstance(table, pd.DataFrame) else pd.Series(table, dtype=object).to_frame("term")
    if frame.shape[1] == 1 and not isinstance(frame.index, pd.RangeIndex):
        frame = frame.rename_axis("gene").reset_index()
    if frame.shape[1] < 2 or frame.empty:
        raise InputError(
            "The annotations have no row with both a gene and a term. Give a GAF, GPAD, gene2go or id2gos file, or "
            "a table with a column of genes and a column of terms."
        )
    titles = {name: _key(name) for name in frame}
    term = _term_column(frame, titles)
    del titles[term]
    listed = [re.split(r"\s*[;,|]\s*|\s+(?=\w+:)", cell) if isinstance(cell, str) else cell for cell in frame[term]]
    terms = pd.Series(listed, dtype=object).explode()

    def column(name: Hashable) -> pd.Categorical:
        cells = terms if name == term else frame[name].iloc[terms.index]
        codes, levels = pd.factorize(cells.astype(object).where(cells.notna(), "").astype(str).to_numpy(dtype=object))
        return pd.Categorical.from_codes(codes, pd.Index(levels, dtype=object))

    def titled(pattern: str | re.Pattern[str]) -> pd.Categorical | None:
        return next((column(name) for name, title in titles.items() if re.fullmatch(pattern, title)), None)

    ids = {kind: found for kind, pattern in _ID_TITLES.items() if (found := titled(pattern)) is not None}
    details = map(titled, ("qualifiers?", ".*evidence(code|all)?", "taxid|taxon(id)?"))
    return Rows(ids or {"id": column(next(iter(titles)))}, column(term), *details)


def file_rows(path: FilePath, taxon: int | str | None = None) -> Rows:
    """Annotations from a file in any of the formats."""
    text = read_text(path)
    found = _FIRST_ROW.search(text)
    if found is None:
        raise InputError("It has only comments, and no annotation. Download or export it again.")
    first = [*found[0].split("\t"), *[""] * 9]
    if _TERM.fullmatch(first[4]) and (first[8] in ("P", "F", "C") or "gaf-version" in text[: found.start()]):
        return _gaf(text)
    if _TERM.fullmatch(first[3]) and first[5].startswith("ECO:"):
        return _gpad(text, 2 if ":" in first[0] else 1)
    if first[0].isdigit() and first[1].isdigit() and _TERM.fullmatch(first[2]) and first[4]:
        return _gene2go(text, taxon)
    if first[0].startswith(("format-version:", "[Term]")):
        raise InputError("It is an OBO file, which has no genes. Call gs.read_ontology(obo, annotations).")
    return table_rows(_plain_table(text[found.start() :], found[0].strip("\r")))
