"""Measured genes matched to an ontology's."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from .._base.errors import InputError, listing
from .._base.log import logger
from .._base.types import Array, Bools, Ints
from .genes import Genes, tidy_ids

if TYPE_CHECKING:
    from .graph import Ontology

#: Annotations of this many genes cover a genome.
_GENOME = 5000
#: The share of the measured genes, or of the ontology's if they are fewer, that must match. A genome's
#: symbols need more, because even yeast shares about a sixth of its symbols with man.
_LEAST_SHARE, _LEAST_SYMBOL_SHARE = 0.05, 0.3


@dataclass(frozen=True, eq=False)
class GeneMatch:
    """The columns of a data set, matched to the genes of an ontology."""

    ontology: "Ontology"
    #: Each column's id as text, and the position of its gene in the ontology, or -1.
    ids: Array
    genes: Ints
    #: The kind of id that matched most.
    kind: str

    @cached_property
    def annotated(self) -> Bools:
        """Whether each column has a term."""
        return np.append(self.ontology.annotated, False)[self.genes]

    @property
    def coverage(self) -> float:
        """The share of the columns that have a term."""
        return float(self.annotated.mean())

    @property
    def symbols(self) -> Array:
        """Each column's gene symbol, or else its id."""
        return np.where(self.genes >= 0, self.ontology.genes.symbols[self.genes], self.ids)

    @property
    def summary(self) -> dict[str, Any]:
        """The figures that every result records about its ontology."""
        return {
            "ontology_release": self.ontology.release,
            "id_kind": self.kind,
            "n_ids": len(self.ids),
            "n_annotated": int(self.annotated.sum()),
            "coverage": self.coverage,
        }

    @cached_property
    def direct(self) -> Any:
        """A boolean CSR array, terms x columns, of the direct annotations."""
        return self._by_column(self.ontology.annotations)

    @cached_property
    def propagated(self) -> Any:
        """A boolean CSR array, terms x columns, of the annotations to each term and to those below it."""
        return self._by_column(self.ontology.propagated)

    def _by_column(self, by_gene: Any) -> Any:
        matched = np.flatnonzero(self.genes >= 0).astype(np.int32)
        taken = by_gene.tocsc()[:, self.genes[matched]].tocsr()
        return sparse.csr_array((taken.data, matched[taken.indices], taken.indptr), (taken.shape[0], len(self.genes)))


def _match_by_chance(genes: Genes, ids: Array, n_matched: int) -> bool:
    """Whether numbers hit Entrez ids no more often than other numbers of their size, as row numbers do."""
    numbers = {int(name) for name in ids if name.isdecimal()}
    if n_matched >= min(0.9 * len(numbers), len(numbers) - 10):
        return False
    decoys = np.array([str(number + 101) for number in numbers], dtype=object)
    return n_matched < 1.25 * int((genes.find(decoys)[0] >= 0).sum())


def _attempt(ontology: "Ontology", gene_ids: Any) -> tuple[GeneMatch, int, str]:
    """A match, its number of distinct genes, and what is wrong with it, if anything."""
    known, ids = ontology.genes, tidy_ids(gene_ids)
    if not len(known):
        raise InputError("The ontology has no genes. Give annotations to gs.read_ontology.")
    genes, codes = known.find(ids)
    kinds = np.array(list(known.ids))
    match = GeneMatch(ontology, ids, genes, str(kinds[np.bincount(codes[genes >= 0], minlength=1).argmax()]))
    n_matched = np.count_nonzero(np.bincount(genes[(genes >= 0) & (kinds != "alias")[codes]]))  # aliases prove little
    n_given, genome = len(set(ids) - {""}), len(known) >= _GENOME
    share = _LEAST_SYMBOL_SHARE if genome and match.kind in ("symbol", "alias") else _LEAST_SHARE
    fault = ""
    if n_matched < max(share * min(n_given, len(known)), 1):
        fault = f"Only {n_matched:,} of the {n_given:,} gene ids match the ontology's {len(known):,} genes"
    elif genome and match.kind == "entrez" and _match_by_chance(known, ids, int(n_matched)):
        fault = "The gene ids are numbers that match Entrez ids no better than chance, as row or probe numbers do"
    return match, int(n_matched), fault


def _mismatch(ontology: "Ontology", fault: str, given: Mapping[str, Array]) -> InputError:
    ours = "; ".join(f"{listing(ids[ids != ''][:3]) or 'nothing'}{where}" for where, ids in given.items())
    theirs = "; ".join(f"{listing(ids[:3])} ({kind})" for kind, (ids, _) in ontology.genes.ids.items() if len(ids))
    return InputError(
        f"{fault}. The data's ids look like {ours}. The ontology's look like {theirs}. Give gene_ids of one of "
        "those kinds, or annotations for this species and kind of id (see gs.read_ontology)."
    )


def match_genes(ontology: "Ontology", gene_ids: Any) -> GeneMatch:
    """Match one id for each column, and refuse next to no match."""
    match, _, fault = _attempt(ontology, gene_ids)
    if fault:
        raise _mismatch(ontology, fault, {"": match.ids})
    if not match.annotated.any():
        raise InputError(
            f"None of the measured genes is annotated under {listing(ontology.names[ontology.roots], 3)}. "
            "Choose a root higher up."
        )
    logger.debug("%d of %d %s ids have a term.", match.annotated.sum(), len(match.ids), match.kind)
    return match


def best_ids(ontology: "Ontology", candidates: Mapping[str, Any]) -> str:
    """The name of the candidate list of ids that matches the most genes. The earlier one wins a tie."""
    attempts = {name: _attempt(ontology, ids) for name, ids in candidates.items()}
    best = max(attempts, key=lambda name: (not attempts[name][2], attempts[name][1]))
    if fault := attempts[best][2]:
        shown = dict.fromkeys([best, *attempts][:4])
        raise _mismatch(ontology, fault, {f" ({name})": attempts[name][0].ids for name in shown})
    return best
