"""The Gene Ontology and the human annotations that ship with the package."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache

import numpy as np

from .._base.errors import InputError
from .._base.files import shipped
from .._base.types import Array, Ints
from .genes import Genes
from .graph import Ontology, incidence
from .species import HUMAN
from .tables import bundled_table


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
    annotations = incidence(rows, genes, (len(graph), len(symbols)))
    return replace(graph, genes=Genes(symbols, kinds, HUMAN), annotations=annotations)


@cache
def _human_by_name() -> Ontology:
    """Without aliases: another species' symbol is often the former name of an unrelated human gene."""
    human = bundled_human_go()
    official = {kind: ids for kind, ids in human.genes.ids.items() if kind != "alias"}
    return replace(human, genes=replace(human.genes, ids=official, by_name=True))


def as_ontology(source: Ontology | Mapping[str, Iterable[object]] | str | None) -> Ontology:
    """An ontology as given, a flat one for a dict of gene sets, or the bundled one for None.

    "human" is the bundled one too, and lets another species' symbols match their human namesakes.
    """
    if source is None:
        return bundled_human_go()
    if isinstance(source, str) and source == HUMAN:
        return _human_by_name()
    if isinstance(source, Mapping):
        return Ontology.from_sets(source)
    if not isinstance(source, Ontology):
        raise InputError(
            f"The ontology is given as a {type(source).__name__}. Give a gs.Ontology (gs.read_ontology reads one "
            "from files), a dict of gene sets, or None for the bundled human Gene Ontology."
        )
    return source
