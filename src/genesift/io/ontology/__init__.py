"""Ontologies, annotations and gene sets from files."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import TypeAlias, TypeGuard

import pandas as pd

from ..._base.errors import InputError
from ..._base.types import FilePath
from ...ontology import Ontology, as_ontology
from ...ontology.species import HUMAN
from ..sources import reading, suffix
from .associations import file_rows, read_gaf
from .gmt import read_gmt
from .obo import read_obo
from .pairs import Table, table_rows
from .rows import Filters, annotated
from .texts import read_texts, read_vocabulary

__all__ = [
    "Annotations",
    "Filters",
    "annotated",
    "load_gene_sets",
    "read_gaf",
    "read_obo",
    "read_ontology",
    "read_texts",
    "read_vocabulary",
]
Annotations: TypeAlias = FilePath | Ontology | Table


def _is_gmt(source: object) -> TypeGuard[FilePath]:
    return isinstance(source, str | PathLike) and suffix(source) == ".gmt"


def _annotate(terms: Ontology | None, annotations: Annotations, filters: Filters) -> Ontology:
    """Without terms, GO ids are joined to the bundled ones, and other names make flat sets."""
    if isinstance(annotations, Ontology):
        rows, genes = annotations.annotations.nonzero()
        return as_ontology(terms).annotate(annotations.genes, genes, annotations.ids[rows])
    if isinstance(annotations, pd.DataFrame | pd.Series | Mapping):
        return annotated(terms, table_rows(annotations, terms is None), "The annotations", filters)
    if not isinstance(annotations, str | PathLike):
        raise InputError(f"annotations is a {type(annotations).__name__}. Give a file, a DataFrame or a dict.")
    with reading(annotations, "annotations (GAF, GPAD, gene2go, id2gos or a table)"):
        return annotated(terms, file_rows(annotations, filters.taxon, terms is None), str(annotations), filters)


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
        A GAF, GPAD, gene2go, id2gos or InterProScan file; a DataFrame or CSV/TSV file with a column of genes and one
        of terms (and, if it has them, ``evidence`` and ``qualifier``); a dict of each gene's terms; or an ontology
        whose genes to use. Without ``obo``, a table whose terms are not GO ids gives flat gene sets, as
        clusterProfiler's ``TERM2GENE`` and decoupler's ``source`` and ``target`` do.
    evidence, exclude_evidence
        Evidence codes to keep, or to leave out, such as "IEA".
    taxon
        NCBI's number of the species to keep, from a file that has several.
    root
        Keep only this term and those below it, or this namespace ("BP", "MF", "CC").

    Notes
    -----
    The format is recognised from the first row, except that a GMT file must end in ``.gmt``. Genes are known by these
    ids:

    The bundled annotations
        Entrez id, symbol, Ensembl id, and aliases that only one gene has. A human GAF or gene2go file gains those it
        lacks.
    GAF 2.x
        Symbol, accession, and synonyms that only one gene has, such as ORF names.
    GPAD 1.x and 2.0
        Accession. Evidence may be given as GO or ECO codes, and there is no ``taxon``.
    gene2go
        Entrez id.
    DataFrame, CSV, TSV
        Columns titled as symbols, Entrez, Ensembl or gene ids; else the first beside the terms.
    id2gos, InterProScan, GMT, a dict
        Their own ids. These have no evidence codes or taxon.

    - A cycle of relations is an error.
    - Annotations to unknown terms, or to obsolete ones without a replacement, are left out and counted in a warning.
      The bundled terms know alternative ids but no obsolete terms.
    - Genes that share a symbol stay apart, by their accession in a GAF and by their Entrez, Ensembl or gene id in a
      table. The shared symbol then matches neither. Proteins and RNAs (UniProtKB, PR, RNAcentral, ComplexPortal) and
      human Ensembl ids with one symbol are one gene. Arabidopsis's genes are told by their locus code.
    - All qualifiers but ``NOT``, and all evidence codes, count, ``ND`` included.

    .. rubric:: Tables of gene sets

    A table or file whose terms are not GO ids gives flat sets, a row for each set and gene. A cell may list several
    genes, with commas or semicolons. Weights are not used.

    clusterProfiler's ``TERM2GENE``
        The set is ``term``, ``pathway`` or the like, and ``term_name`` names it. The gene is ``gene``.
    decoupler
        The set is ``source`` or ``geneset``, and the gene ``target`` or ``genesymbol``.
    msigdbr
        The set is ``gs_name``, and the gene ``gene_symbol``, ``entrez_gene`` or ``ensembl_gene``.
    Other titles
        The set is the column of ids such as ``HP:0001250``, or else the one with fewer different values.

    Examples
    --------
    The bundled terms with another species' genes:

    >>> yeast = pd.DataFrame({"gene": ["POL30", "CDC28"], "term": ["GO:0006260", "GO:0000082"]})
    >>> go = gs.read_ontology(annotations=yeast)
    >>> go.genes_of("biological_process")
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
        terms = None if obo is None else read_obo(obo) if isinstance(obo, str | PathLike) else as_ontology(obo)
        ontology = as_ontology(terms) if annotations is None else _annotate(terms, annotations, filters)
    return ontology if root is None else ontology.under(root)


def load_gene_sets(source: Annotations | None) -> Ontology:
    """What :func:`as_ontology` takes, or a GMT file, a table of gene sets, or annotations to the bundled terms."""
    if isinstance(source, PathLike | pd.DataFrame | pd.Series) or (isinstance(source, str) and source != HUMAN):
        return read_ontology(annotations=source)
    return as_ontology(source)
