"""Tables that pair genes with Gene Ontology terms, or with the names of gene sets."""

import io
import re
from collections.abc import Hashable, Iterable, Mapping
from typing import TypeAlias

import pandas as pd

from ..._base.errors import InputError
from .rows import Rows

Table: TypeAlias = pd.DataFrame | pd.Series | Mapping[str, Iterable[object]]

TERM = re.compile(r"[A-Za-z_]+:\w+")
_GO_TERM = re.compile(r"\bGO:\d+")
#: NOT as a qualifier, and not as part of a name such as CCR4-NOT.
_NEGATED = re.compile(r"(?:^|[\s,;|])NOT(?:$|[\t,;|]| +\w+[:_]| +enables)")
_TERM_TITLE = re.compile(r"go|goid|goids|goall|goterm|goterms|gotermid|gotermaccession|term|terms|termid")
#: Titles of a column of gene sets, which leads even where another column holds GO ids (as in msigdbr's tables).
_SET_TITLE = re.compile(r"gsname|genesets?(name)?|set(name)?")
#: Titles that mean a set only where no column holds GO ids.
_PATHWAY_TITLE = re.compile(r"(pathway|path|signature|module|regulon|celltype|ont)s?(id|name)?|tf")
_NAME_TITLE = re.compile(r"(term|pathway|set)name")
#: The titles of columns of gene ids by kind; the first that a table has names its genes.
_ID_TITLES = {
    "symbol": re.compile(r".*symbol|(external)?genename"),
    "entrez": re.compile(r".*entrez.*|ncbigene(id)?"),
    "ensembl": re.compile(r"ensembl(gene)?(id)?|genestableid"),
    "id": re.compile(r"genes?|geneid|id|dbid|dbobjectid|orf|tair|uniprot|probe(id)?|target"),
}
_DETAIL_TITLES = [re.compile(title) for title in ("qualifiers?", ".*evidence(code|all)?", "taxid|taxon(id)?")]
_OTHER_TITLE = re.compile("source|weight|v[12]|name|description")
_TITLES = [_TERM_TITLE, _SET_TITLE, _PATHWAY_TITLE, _OTHER_TITLE, *_ID_TITLES.values(), *_DETAIL_TITLES]
#: The rows that are examined to tell what a column holds.
_EXAMINED = 2000


def _key(title: Hashable) -> str:
    return re.sub(r"[^a-z0-9]", "", str(title).lower())


def _separator(lines: list[str]) -> str:
    """The one that most of the first lines have. Commas and semicolons between term ids only join a list."""
    fronts = [re.sub(r"(?<=:)(\w+)[,;].*", r"\1", line) if not TERM.match(line) else line for line in lines[:50]]
    return max("\t,; ", key=lambda separator: sum(separator in line for line in fronts))


def _is_header(cells: list[str], least: int) -> bool:
    n_titles = sum(any(title.fullmatch(_key(cell)) for title in _TITLES) for cell in cells)
    return len(cells) > 1 and n_titles >= least and not any(map(TERM.search, cells))


def _id2gos(lines: list[str], separator: str, term: re.Pattern[str]) -> pd.DataFrame:
    """A gene a line, with its terms anywhere after it; InterProScan and eggNOG write such lines too."""
    parts = (line.replace('"', "").partition(separator) for line in lines)
    rows = [
        (gene, term.findall(rest), "NOT" if "NOT" in rest and _NEGATED.search(rest) else "")
        for gene, _, rest in parts
        if rest.strip()
    ]
    return pd.DataFrame(rows, columns=["gene", "term", "qualifier"])


def parse_table(text: str) -> pd.DataFrame:
    """A table with or without a header, which may stand under a title; or id2gos."""
    lines = [line for line in text.splitlines() if line.strip('\t,; "') and not line.startswith(("!", "#"))]
    separator = _separator(lines)
    top = [line.split(separator) for line in lines[:5]]
    header = next((at for at, cells in enumerate(top) if _is_header(cells, 2 if at else 1)), None)
    term = _GO_TERM if "GO:" in text else TERM
    if header is None and (example := next((line for line in lines if term.search(line)), None)):
        if not term.match(example.lstrip('"')):
            return _id2gos(lines, separator, term)
        header = None if example == lines[0] else 0
    table = io.StringIO("\n".join(lines[header or 0 :]))
    return pd.read_csv(table, sep=separator, header=None if header is None else 0, dtype=object, keep_default_na=False)


def _examined(column: pd.Series) -> list[str]:
    spread = column.iloc[:: len(column) // _EXAMINED + 1]
    return [cell for cell in pd.concat([column.head(_EXAMINED), spread]).explode().dropna().astype(str) if cell]


def _term_column(frame: pd.DataFrame, titles: dict[Hashable, str]) -> Hashable:
    """The column of terms or sets: by its title, its ids, or else as the one with the fewest different values."""
    network = "target" in titles.values()

    def evidence(name: Hashable) -> tuple[bool, ...]:
        cells, title = _examined(frame[name]), titles[name]
        return (
            bool(_SET_TITLE.fullmatch(title)) or (network and title == "source"),
            any(cell.lstrip().startswith("GO:") for cell in cells),
            not any(pattern.fullmatch(title) for pattern in (*_ID_TITLES.values(), *_DETAIL_TITLES)),
            any(map(TERM.match, cells)),
            bool(_TERM_TITLE.fullmatch(title)),
            bool(_PATHWAY_TITLE.fullmatch(title)),
        )

    scores = {name: evidence(name) for name in frame}
    tied = [name for name, score in scores.items() if score == max(scores.values())]
    if len(tied) == 1 or scores[tied[0]][1]:
        return tied[-1]
    return min(tied[:2], key=lambda name: frame[name].explode().nunique())


def _as_frame(table: Table) -> pd.DataFrame:
    frame = table if isinstance(table, pd.DataFrame) else pd.Series(table, dtype=object).to_frame("term")
    if frame.shape[1] == 1 and not isinstance(frame.index, pd.RangeIndex):
        titled_genes = any(title.fullmatch(_key(frame.columns[0])) for title in _ID_TITLES.values())
        frame = frame.rename_axis("term" if titled_genes else "gene").reset_index()
    if frame.shape[1] > 2 and frame.columns[0] == "Unnamed: 0" and frame.iloc[:, 0].astype(str).str.isdecimal().all():
        frame = frame.iloc[:, 1:]  # saved row numbers
    if frame.shape[1] < 2 or frame.empty:
        raise InputError(
            "The annotations have no row with both a gene and a term. Give a GAF, GPAD, gene2go or id2gos file, or "
            "a table with a column of genes and a column of terms."
        )
    return frame.reset_index(drop=True)


def _listed_terms(cell: object) -> object:
    """The terms in a cell, without what tools add to GO ids: GO:0006412(InterPro)."""
    if not isinstance(cell, str):
        return cell
    return _GO_TERM.findall(cell) or re.split(r"\s*[;,|]\s*|\s+(?=\w+:)", cell)


def _listed_genes(cell: object) -> object:
    return re.split("[,;]", cell) if isinstance(cell, str) else cell


def _categorical(cells: pd.Series) -> pd.Categorical:
    codes, levels = pd.factorize(cells.astype(object).where(cells.notna(), "").astype(str).to_numpy(dtype=object))
    return pd.Categorical.from_codes(codes, pd.Index(levels, dtype=object))


def table_rows(table: Table, may_be_flat: bool) -> Rows:
    """Annotations from a table, or from each gene's terms. A cell may list several terms.

    With ``may_be_flat``, terms that are not GO ids are the names of sets. A cell then names one set, whatever
    punctuation it has, and it is the genes that may be listed.
    """
    frame = _as_frame(table)
    titles = {name: _key(name) for name in frame}
    term = _term_column(frame, titles)
    del titles[term]

    def titled(pattern: re.Pattern[str]) -> Hashable | None:
        return next((name for name, title in titles.items() if pattern.fullmatch(title)), None)

    ids = {kind: name for kind, pattern in _ID_TITLES.items() if (name := titled(pattern)) is not None}
    ids = ids or {"id": next(iter(titles))}
    flat = may_be_flat and not any(map(_GO_TERM.match, map(str.strip, _examined(frame[term]))))
    listing, split = (next(iter(ids.values())), _listed_genes) if flat else (term, _listed_terms)
    frame[listing] = pd.Series([split(cell) for cell in frame[listing]], dtype=object)
    frame = frame.explode(listing).explode(term) if flat else frame.explode(listing)

    def column(name: Hashable | None) -> pd.Categorical | None:
        return None if name is None else _categorical(frame[name])

    qualifier, evidence, taxon = (column(titled(pattern)) for pattern in _DETAIL_TITLES)
    genes = {kind: _categorical(frame[name]) for kind, name in ids.items()}
    identity = next((genes[kind] for kind in ("entrez", "ensembl") if kind in genes), None)
    if identity is None and "id" in ids and not re.fullmatch("uniprot|probe(id)?", titles[ids["id"]]):
        identity = genes["id"]
    names = column(titled(_NAME_TITLE) or term) if flat else None
    return Rows(genes, _categorical(frame[term]), qualifier, evidence, taxon, identity, names)
