"""Which ids of an AnnData's genes an ontology knows."""

import re
from collections.abc import Collection
from typing import TypeAlias

import pandas as pd
from anndata import AnnData

from .._base.errors import InputError, listing
from .._base.log import logger
from .._base.types import Array
from ..datasets._download import cached_go
from ..io.ontology import Annotations, load_gene_sets
from ..ontology import Ontology, as_ontology, best_ids
from ..ontology.genes import tidy_ids
from ..ontology.matching import find_genes, species_of, wrong_species
from ..ontology.species import HUMAN, SPECIES, how_to_fetch
from ._inputs import column

#: A column of ``var``, one id for each gene, or None for the best column.
GeneIds: TypeAlias = str | Collection[object] | None

#: A column with such a name holds the ids of another species than the data's.
_ORTHOLOGUES = re.compile(r"ortholog|homolog", re.IGNORECASE)
_ID_COLUMN = re.compile(r"entrez|ncbi|locus|gene.?ids?$|^gene$|^eg$", re.IGNORECASE)


def may_hold_ids(name: str, values: pd.Series) -> bool:
    """Counts, ranks and cluster numbers would pass for Entrez ids, so numbers need a telling column name."""
    if _ID_COLUMN.search(name):
        return True
    return values.dtype.kind == "O" and pd.to_numeric(values.dropna()[:100].astype(object), "coerce").isna().any()


def _candidates(adata: AnnData, gene_ids: GeneIds) -> dict[str, Collection[object]]:
    """The lists of ids to choose from, by name."""
    if gene_ids is not None:
        return dict([given_ids(adata, gene_ids)])
    columns = {str(name): values for name, values in adata.var.items() if may_hold_ids(str(name), values)}
    return {"var_names": adata.var_names} | columns


def gene_ids_of(adata: AnnData, ontology: Ontology, gene_ids: GeneIds = None) -> tuple[str, Collection[object]]:
    """Where the ids come from, and one id for each gene.

    ``gene_ids`` is a column of ``var``, the ids themselves, or None for whichever of ``var_names`` and the
    columns of ``var`` matches the most genes.
    """
    if gene_ids is not None:
        return given_ids(adata, gene_ids)
    candidates = _candidates(adata, None)
    best = best_ids(ontology.genes, candidates)
    logger.info("Matching genes to the ontology by %s.", best)
    return best, candidates[best]


def _seen_species(candidates: dict[str, Collection[object]]) -> tuple[tuple[str, ...], Array]:
    """The species that the data may be of, and the ids that tell so. Ids that do not tell are taken as human."""
    own = [tidy_ids(ids) for name, ids in candidates.items() if len(candidates) == 1 or not _ORTHOLOGUES.search(name)]
    verdicts = [(species, ids) for ids in own if (species := species_of(ids))]
    return min(verdicts, key=lambda verdict: len(verdict[0]), default=((HUMAN,), own[0]))


def ontology_for(adata: AnnData, source: Annotations | None, gene_ids: GeneIds = None) -> Ontology:
    """The ontology that a tool's argument stands for. It may name a species; None is the data's own species."""
    named = source.lower() if isinstance(source, str) and source.lower() in SPECIES else ""
    if source is not None and not named:
        return load_gene_sets(source)
    if named and named != HUMAN:
        if (ontology := cached_go(named)) is None:
            raise InputError(f"The annotations for {named} are not cached. Fetch them with {how_to_fetch(named)}.")
        return ontology
    species, ids = _seen_species(_candidates(adata, gene_ids))
    if species == (HUMAN,):
        return as_ontology(None)
    if named:
        return as_ontology(HUMAN)
    cached = [ontology for ontology in map(cached_go, species) if ontology is not None]
    if not cached:
        raise wrong_species(species, HUMAN, ids)
    best = max(cached, key=lambda ontology: find_genes(ontology.genes, ids).merit)
    logger.info("Using the cached annotations for %s.", best.genes.species)
    return best


def given_ids(adata: AnnData, gene_ids: str | Collection[object]) -> tuple[str, Collection[object]]:
    """As :func:`gene_ids_of`, for a column's name or the ids themselves."""
    if isinstance(gene_ids, str):
        return gene_ids, adata.var_names if gene_ids == "var_names" else column(adata.var, gene_ids, "gene column")
    if isinstance(gene_ids, pd.Series) and gene_ids.index.is_unique and adata.var_names.isin(gene_ids.index).all():
        gene_ids = gene_ids[adata.var_names]
    if len(gene_ids) != adata.n_vars:
        raise InputError(f"gene_ids has {len(gene_ids):,} entries for {adata.n_vars:,} genes. Give one for each gene.")
    return "custom", gene_ids


def ids_by_name(adata: AnnData, ids: Collection[object]) -> dict[str, object]:
    """Each gene's id under its name, which is all that a model behind preprocessing steps knows of a column."""
    if not adata.var_names.is_unique:
        counts = pd.Series(tidy_ids(ids), adata.var_names).groupby(level=0).nunique()
        if (counts > 1).any():
            raise InputError(
                f"var_names repeats {listing(counts.index[counts > 1])} for different genes, which cannot be told "
                "apart after preprocessing. Call adata.var_names_make_unique() first."
            )
    return dict(zip(adata.var_names, ids, strict=True))
