"""GAF, GPAD and gene2go files, recognised by their first row."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from ..._base.errors import InputError
from ..._base.types import FilePath
from ..sources import read_text, reading
from .pairs import TERM, parse_table, table_rows
from .rows import Rows

_FIRST_ROW = re.compile(r"^[^!#\s].*", re.MULTILINE)
#: Databases whose entries are proteins, RNAs or complexes. A gene may have several, which share its symbol.
_PRODUCTS = ("UniProtKB", "PR", "RNAcentral", "ComplexPortal")
#: Arabidopsis's genes are told apart by this code alone: unrelated ones share symbols, and one has many entries.
_ARABIDOPSIS_LOCUS = re.compile(r"\bAT[1-5CM]G\d{5}\b", re.IGNORECASE)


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


def _gene_of_entry(accession: str, symbol: str, synonyms: str, taxon: str) -> str:
    """What tells a GAF entry's gene from others of its symbol; nothing, if it is only a product."""
    if taxon.partition("|")[0].endswith(":3702"):
        locus = _ARABIDOPSIS_LOCUS.search(f"{accession} {symbol} {synonyms}")
        return locus[0].upper() if locus else accession
    return "" if accession.partition(":")[0] in _PRODUCTS else accession


def _gaf(text: str) -> Rows:
    fields = _Fields(text, 13, "a GAF")
    places = {"symbol": (2,), "accession": (1,), "prefixed accession": (0, 1), "synonym": (10,)}
    ids = {kind: fields.column(*at) for kind, at in places.items()}
    term, qualifier, evidence, taxon = map(fields.column, (4, 3, 6, 12))
    entries = ids["prefixed accession"]
    first = np.unique(entries.codes, return_index=True)[1]
    about = zip(entries.categories, ids["symbol"][first], ids["synonym"][first], taxon[first], strict=True)
    codes, genes = pd.factorize(np.array([_gene_of_entry(*entry) for entry in about], dtype=object))
    identity = pd.Categorical.from_codes(codes[entries.codes], pd.Index(genes, dtype=object))
    return Rows(ids, term, qualifier, evidence, taxon, identity)


def read_gaf(path: FilePath) -> Rows:
    """The annotations in a file that has to be a GAF."""
    with reading(path, "a GAF"):
        rows = _gaf(read_text(path))
        if not len(rows.term):
            raise InputError("It has only comments, and no annotation. Download it again.")
        return rows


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


def file_rows(path: FilePath, taxon: int | str | None, may_be_flat: bool) -> Rows:
    """Annotations from a file in any of the formats, or from a table as :func:`table_rows` reads it."""
    text = read_text(path)
    found = _FIRST_ROW.search(text)
    if found is None:
        raise InputError("It has only comments, and no annotation. Download or export it again.")
    first = [*found[0].split("\t"), *[""] * 9]
    if TERM.fullmatch(first[4]) and (first[8] in ("P", "F", "C") or "gaf-version" in text[: found.start()]):
        return _gaf(text)
    if TERM.fullmatch(first[3]) and first[5].startswith("ECO:"):
        return _gpad(text, 2 if ":" in first[0] else 1)
    if first[0].isdigit() and first[1].isdigit() and TERM.fullmatch(first[2]) and first[4]:
        return _gene2go(text, taxon)
    if first[0].startswith(("format-version:", "[Term]")):
        raise InputError("It is an OBO file, which has no genes. Call gs.read_ontology(obo, annotations).")
    return table_rows(parse_table(text), may_be_flat)
