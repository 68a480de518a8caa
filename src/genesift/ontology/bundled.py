"""The Gene Ontology and the human annotations that ship with the package."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache

import numpy as np
import pyarrow as pa

from .._base.errors import InputError
from .._base.files import shipped
from .._base.types import Array, Ints
from .genes import Genes
from .graph import Ontology, incidence


def bundled_table(name: str) -> pa.Table:
    """A table of the bundled data, as an Arrow table."""
    from pyarrow import parquet

    with parquet.ParquetFile(shipped("data/bundled") / f"{name}.parquet") as file:
        return file.read(use_threads=False)


def _columns(name: str) -> list[Array]:
    return [column.to_numpy() for column in bundled_table(name).columns]


def _spelled(pattern: str, numbers: Ints) -> Array:
    return np.array([pattern % number for number in numbers.tolist()], dtype=object)


@cache
def bundled_human_go() -> Ontology:
    """The whole Gene Ontology with the human annotations."""
    numbers, names, namespaces = _columns("go_terms")
    ids = _spelled("GO:%07d", numbers)
    children, parents, relations = _columns("go_edges")
    old, current = _columns("go_alt_ids")
    replaced = {name: (term,) for name, term in zip(_spelled("GO:%07d", old), ids[current], strict=True)}
    release = json.loads((shipped("data/bundled") / "sources.json").read_bytes())["go_release"]
    edges = np.column_stack([children, parents]).astype(np.int64)
    graph = Ontology.from_arrays(ids, names, namespaces, edges, relations, replaced, release)

    entrez, symbols = _columns("human_genes")
    owners, ensembl = _columns("human_ensembl")
    renamed, aliases = _columns("human_aliases")
    each = np.arange(len(symbols))
    kinds = {
        "entrez": (_spelled("%d", entrez), each),
        "symbol": (symbols, each),
        "ensembl": (_spelled("ENSG%011d", ensembl), owners),
        "alias": (aliases, renamed),
    }
    genes, terms = _columns("human_annotations")
    rows = np.argsort(graph.ids, kind="stable")[terms]  # the file's terms are in the order of their ids
    return replace(graph, genes=Genes(symbols, kinds), annotations=incidence(rows, genes, (len(graph), len(symbols))))


def as_ontology(source: Ontology | Mapping[str, Iterable[object]] | None) -> Ontology:
    """An ontology as given, the bundled one for None, or a flat one for a dict of gene sets."""
    if source is None:
        return bundled_human_go()
    if isinstance(source, Mapping):
        return Ontology.from_sets(source)
    if not isinstance(source, Ontology):
        raise InputError(
            f"The ontology is given as a {type(source).__name__}. Give a gs.Ontology (gs.read_ontology reads one "
            "from files), a dict of gene sets, or None for the bundled human Gene Ontology."
        )
    return source
