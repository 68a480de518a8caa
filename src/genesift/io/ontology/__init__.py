"""Ontologies, annotations and gene sets from files."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import TypeAlias, TypeGuard

import pandas as pd

from ..._base.errors import InputError
from ..._base.types import FilePath
from ...ontology import Ontology, as_ontology
from ..sources import reading, suffix
from .associations import file_rows, table_rows
from .gmt import read_gmt
from .obo import read_obo
from .rows import Filters, annotated
from .texts import read_texts, read_vocabulary

__all__ = ["load_gene_sets", "read_ontology", "read_texts", "read_vocabulary"]
Annotations: TypeAlias = FilePath | Ontology | pd.DataFrame | pd.Series | Mapping[str, Iterable[object]]


def _is_gmt(source: object) -> TypeGuard[FilePath]:
    return isinstance(source, str | PathLike) and suffix(source) == ".gmt"


def _terms(obo: FilePath | Ontology | None) -> Ontology:
    return read_obo(obo) if isinstance(obo, str | PathLike) else as_ontology(obo)


def _annotate(terms: Ontology, annotations: Annotations, filters: Filters) -> Ontology:
    if isinstance(annotations, Ontology):
        rows, genes = annotations.annotations.nonzero()
        return terms.annotate(annotations.genes, genes, annotations.ids[rows])
    if isinstance(annotations, pd.DataFrame | pd.Series | Mapping):
        return annotated(terms, table_rows(annotations), "The annotations", filters)
    if not isinstance(annotations, str | PathLike):
        raise InputError(f"annotations is a {type(annotations).__name__}. Give a file, a DataFrame or a dict.")
    with reading(annotations, "annotations (GAF, GPAD, gene2go, id2gos or a table)"):
        return annotated(terms, file_rows(annotations, filters.taxon), str(annotations), filters)


def read_ontology(
    obo: FilePath | Ontology | None = None,
    annotations: Annotations | None = None,
    *,
    evidence: str | Iterable[str] | None = None,
    exclude_evidence: str | Iterable[str] | None = None,
    taxon: int | str | None = None,
    root: str | None = None,
) -> Ontology:
    """Read an ontology and its annotations, or flat gene sets. Files may be compressed.

    ``is_a`` and ``part_of`` are followed. An annotation to an alternative id, or to an obsolete term with a
    replacement, goes to the current term. ``NOT`` rows are left out.

    Parameters
    ----------
    obo
        An OBO file; an ontology whose terms to use; None for the bundled Gene Ontology; or a GMT file, alone.
    annotations
        A GAF, GPAD, gene2go or id2gos file; a DataFrame or CSV/TSV file with a column of genes and one of terms
        (and, if it has them, ``evidence`` and ``qualifier``); a dict of each gene's terms; or an ontology whose
        genes to use.
    evidence, exclude_evidence
        Evidence codes to keep, or to leave out, such as "IEA".
    taxon
        NCBI's number of the species to keep, from a file that has several.
    root
        Keep only this term and those below it, or this namespace ("BP", "MF", "CC").

    Examples
    --------
    The bundled terms with another species' genes:

    >>> yeast = pd.DataFrame({"gene": ["POL30", "CDC28"], "term": ["GO:0006260", "GO:0000082"]})
    >>> go = gs.read_ontology(annotations=yeast)
    >>> go.genes_of("cellular process")
    ['CDC28', 'POL30']
    """
    filters = Filters(evidence, exclude_evidence, taxon)
    gmt = next((source for source in (annotations, obo) if _is_gmt(source)), None)
    given = [name for name, value in filters._asdict().items() if value is not None]
    if given and (gmt is not None or annotations is None or isinstance(annotations, Ontology)):
        raise InputError(f"{given[0]} filters the rows of an annotation file. Give a GAF, GPAD or gene2go file.")
    if gmt is not None:
        if obo is not None and annotations is not None:
            raise InputError(f"{gmt} holds flat gene sets, with their own genes. Give it as the only file.")
        ontology = read_gmt(gmt)
    else:
        ontology = _terms(obo) if annotations is None else _annotate(_terms(obo), annotations, filters)
    return ontology if root is None else ontology.under(root)


def load_gene_sets(source: Annotations | None) -> Ontology:
    """What :func:`as_ontology` takes, or a GMT file, or annotations to the bundled terms."""
    if isinstance(source, str | PathLike | pd.DataFrame):
        return read_ontology(annotations=source)
    return as_ontology(source)
