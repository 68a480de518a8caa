"""Annotations as rows, whatever file they came from; their filters; and their genes."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..._base.errors import InputError, check_choice, listing
from ..._base.log import logger
from ..._base.types import Array, Bools, Ints
from ...ontology import Ontology, bundled_human_go
from ...ontology.genes import Genes, tidy_ids
from ...ontology.species import HUMAN, marked_species, species_of_taxon


class Rows(NamedTuple):
    """Columns of text, an entry for each annotation. Those that the source lacks are None."""

    #: A column for each kind of gene id. The first names the genes, and "synonym" lists several with ``|``.
    ids: dict[str, pd.Categorical]
    term: pd.Categorical
    qualifier: pd.Categorical | None = None
    evidence: pd.Categorical | None = None
    taxon: pd.Categorical | None = None
    #: What tells apart genes that have one name. Where it is blank, the name decides.
    identity: pd.Categorical | None = None
    #: Only for flat gene sets, which belong to no ontology: the name of each row's set.
    set_name: pd.Categorical | None = None

    def taxa(self) -> list[str]:
        """NCBI's numbers of the species, that with the most rows first."""
        return [] if self.taxon is None else pd.Series(_taxa(self.taxon)).value_counts().index.tolist()


class Filters(NamedTuple):
    """The arguments of ``read_ontology`` that choose rows."""

    evidence: str | Iterable[str] | None
    exclude_evidence: str | Iterable[str] | None
    taxon: int | str | None


def _each(column: pd.Categorical, values: Iterable[object]) -> Array:
    """Spread a value for each category over the rows."""
    return np.array(list(values))[column.codes]


def _evidence_mask(column: pd.Categorical | None, argument: str, wanted: str | Iterable[str]) -> Bools:
    from goatools.anno.eco2group import ECO2GRP

    if column is None:
        raise InputError(f"{argument} is given, but the annotations have no evidence codes. Use a GAF or gene2go file.")
    codes = {code.strip().upper() for code in ([wanted] if isinstance(wanted, str) else wanted)}
    for code in codes:
        if not code.startswith("ECO:"):
            check_choice("evidence code", code, sorted({*ECO2GRP.values(), *column.categories} - {""}))
    return _each(column, (code.upper() in codes or ECO2GRP.get(code) in codes for code in column.categories))


def _taxa(column: pd.Categorical) -> Array:
    """NCBI's number of each row's species; a second, interacting one is dropped."""
    return _each(column, (name.split("|")[0].split(":")[-1] for name in column.categories))


def _kept(rows: Rows, filters: Filters) -> Bools:
    evidence, exclude_evidence, taxon = filters
    kept = _each(rows.term, tidy_ids(rows.term.categories) != "")
    if not kept.any():
        raise InputError(f"None of the {len(kept):,} rows has a term. Give a column of genes and a column of terms.")
    if rows.qualifier is not None:
        negated = ("NOT" in name.upper().replace("|", " ").split() for name in rows.qualifier.categories)
        kept &= ~_each(rows.qualifier, negated)
    if taxon is not None:
        if rows.taxon is None:
            raise InputError("taxon is given, but the annotations do not name their species. Leave it out.")
        taxa, number = _taxa(rows.taxon), str(taxon).split(":")[-1]
        check_choice("taxon", number, np.unique(taxa).tolist())
        kept &= taxa == number
    if evidence is not None:
        kept &= _evidence_mask(rows.evidence, "evidence", evidence)
    if exclude_evidence is not None:
        kept &= ~_evidence_mask(rows.evidence, "exclude_evidence", exclude_evidence)
    if not kept.any():
        raise InputError(f"None of the {len(kept):,} annotations is left without NOT rows and filters. Filter less.")
    return kept


def _names(column: pd.Categorical, genes: Ints, kind: str) -> tuple[Array, Ints]:
    """The names in a column that stand for just one gene, and their genes."""
    codes, owners = np.divmod(pd.unique((column.codes * np.int64(len(genes)) + genes)[genes >= 0]), len(genes))
    cells = pd.Series(np.asarray(column.categories, dtype=object)[codes], index=owners, dtype=object)
    cells = cells.str.split("|").explode() if kind == "synonym" else cells
    pairs = pd.DataFrame({"name": tidy_ids(cells), "gene": cells.index}, dtype=object).drop_duplicates()
    pairs = pairs[pairs["name"] != ""].drop_duplicates("name", keep=False)
    return pairs["name"].to_numpy(dtype=object), pairs["gene"].to_numpy(dtype=np.int64)


def _told_apart(codes: Ints, names: Array, identity: pd.Categorical) -> tuple[Ints, Array]:
    """Split the genes whose rows have several identities. Rows of such a name that have none make one more gene."""
    keys = tidy_ids(identity.categories)
    # Human symbols are unique, but Ensembl has an id for each haplotype of a gene such as HLA-A.
    keys[[not key or (key.startswith("ENS") and marked_species(key) == HUMAN) for key in keys]] = None
    own = pd.factorize(keys)[0][identity.codes] + 1
    named, span = codes >= 0, len(keys) + 1
    n_identities = np.bincount(pd.unique((codes * span + own)[named & (own > 0)]) // span, minlength=len(names))
    split = codes.copy()
    split[named], pairs = pd.factorize((codes * span + own * (n_identities[codes] > 1))[named])
    return split, names[pairs // span]


def _genes(ids: dict[str, pd.Categorical], identity: pd.Categorical | None) -> tuple[Genes, Ints]:
    """The genes, and each row's. A row without an id of the first kind is named by the next."""
    labels = np.full(len(next(iter(ids.values()))), "", dtype=object)
    for kind, column in ids.items():
        blank = labels == ""
        if kind != "synonym" and blank.any():
            labels[blank] = tidy_ids(column.categories)[column.codes[blank]]
    labels[labels == ""] = None
    codes, symbols = pd.factorize(labels)
    if identity is not None and len(symbols):
        codes, symbols = _told_apart(codes, symbols, identity)
    return Genes(symbols, {kind: _names(column, codes, kind) for kind, column in ids.items()}), codes


def _with_human_ids(genes: Genes) -> Genes:
    """Add the bundled Entrez ids, symbols and Ensembl ids where the file lacks them."""
    human = bundled_human_go().genes
    same = human.find(genes.symbols)
    official = np.flatnonzero((same[0] >= 0) & (same[1] != list(human.ids).index("alias")))
    official = official[~pd.Index(same[0][official]).duplicated(keep=False)]
    own = np.full(len(human), -1)
    own[same[0][official]] = official
    added = {
        kind: (names[own[owners] >= 0], own[owners][own[owners] >= 0])
        for kind, (names, owners) in human.ids.items()
        if kind not in genes.ids
    }
    symbols = genes.symbols.copy()
    symbols[official] = human.symbols[same[0][official]]
    return Genes(symbols, {**genes.ids, **added})


def _flat_terms(term: pd.Categorical, name: pd.Categorical) -> Ontology:
    """The sets that the rows name, as terms without relations."""
    sets = pd.Series(tidy_ids(name.categories)[name.codes], tidy_ids(term.categories)[term.codes], dtype=object)
    sets = sets[~sets.index.duplicated()]
    names = sets.where(sets != "", sets.index)
    return Ontology.from_arrays(sets.index, names, [""] * len(sets), np.empty((0, 2), dtype=np.int64), [])


def annotated(terms: Ontology | None, rows: Rows, source: str, filters: Filters) -> Ontology:
    """The terms with the genes of the rows that pass the filters. None is the rows' flat sets, or the bundled terms."""
    kept = _kept(rows, filters)
    logger.info("%s: kept %d of %d annotations.", source, kept.sum(), len(kept))
    if terms is None:
        terms = bundled_human_go() if rows.set_name is None else _flat_terms(rows.term[kept], rows.set_name[kept])
    ids = {kind: column[kept] for kind, column in rows.ids.items()}
    genes, codes = _genes(ids, None if rows.identity is None else rows.identity[kept])
    if rows.taxon is not None:
        species, taxa = pd.factorize(_taxa(rows.taxon[kept]))
        symbols = pd.factorize(genes.symbols)[0][codes]
        if len(pd.unique(symbols * len(taxa) + species)) > len(pd.unique(symbols)):
            raise InputError(f"Genes of several species share a symbol. Choose one with taxon=, from {listing(taxa)}.")
        name = species_of_taxon(taxa[0]) if len(taxa) == 1 else ""
        genes = replace(_with_human_ids(genes) if name == HUMAN else genes, species=name)
    return terms.annotate(genes, codes, tidy_ids(rows.term.categories)[rows.term.codes[kept]], source)
