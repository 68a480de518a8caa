"""Measured genes matched to an ontology's."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

import numpy as np

from .._base.errors import InputError, listing
from .._base.types import Array, Ints
from .genes import Genes, tidy_ids

#: Annotations of this many genes cover a genome.
_GENOME = 5000
#: The share of the measured genes, or of the ontology's if they are fewer, that must match. A genome's
#: symbols need more, because even yeast shares about a sixth of its symbols with man.
_LEAST_SHARE, _LEAST_SYMBOL_SHARE = 0.05, 0.3
#: Each column's id as text, the position of its gene or -1, and the kind of id that matched most.
Found: TypeAlias = tuple[Array, Ints, str]


def _match_by_chance(genes: Genes, ids: Array, n_matched: int) -> bool:
    """Whether numbers hit Entrez ids no more often than other numbers of their size, as row numbers do."""
    numbers = {int(name) for name in ids if name.isdecimal()}
    if n_matched >= min(0.9 * len(numbers), len(numbers) - 10):
        return False
    decoys = np.array([str(number + 101) for number in numbers], dtype=object)
    return n_matched < 1.25 * int((genes.find(decoys)[0] >= 0).sum())


def _attempt(known: Genes, gene_ids: Iterable[object]) -> tuple[Found, int, str]:
    """A match, its number of distinct genes, and what is wrong with it, if anything."""
    ids = tidy_ids(gene_ids)
    if not len(known):
        raise InputError("The ontology has no genes. Give annotations to gs.read_ontology.")
    genes, codes = known.find(ids)
    kinds = np.array(list(known.ids))
    kind = str(kinds[np.bincount(codes[genes >= 0], minlength=1).argmax()])
    n_matched = np.count_nonzero(np.bincount(genes[(genes >= 0) & (kinds != "alias")[codes]]))  # aliases prove little
    n_given, genome = len(set(ids) - {""}), len(known) >= _GENOME
    share = _LEAST_SYMBOL_SHARE if genome and kind in ("symbol", "alias") else _LEAST_SHARE
    fault = ""
    if n_matched < max(share * min(n_given, len(known)), 1):
        fault = f"Only {n_matched:,} of the {n_given:,} gene ids match the ontology's {len(known):,} genes"
    elif genome and kind == "entrez" and _match_by_chance(known, ids, int(n_matched)):
        fault = "The gene ids are numbers that match Entrez ids no better than chance, as row or probe numbers do"
    return (ids, genes, kind), int(n_matched), fault


def _mismatch(known: Genes, fault: str, given: Mapping[str, Array]) -> InputError:
    ours = "; ".join(f"{listing(ids[ids != ''][:3]) or 'nothing'}{where}" for where, ids in given.items())
    theirs = "; ".join(f"{listing(ids[:3])} ({kind})" for kind, (ids, _) in known.ids.items() if len(ids))
    return InputError(
        f"{fault}. The data's ids look like {ours}. The ontology's look like {theirs}. Give gene_ids of one of "
        "those kinds, or annotations for this species and kind of id (see gs.read_ontology)."
    )


def match_genes(known: Genes, gene_ids: Iterable[object]) -> Found:
    """Match one id for each column, and refuse next to no match."""
    match, _, fault = _attempt(known, gene_ids)
    if fault:
        raise _mismatch(known, fault, {"": match[0]})
    return match


def best_ids(known: Genes, candidates: Mapping[str, Iterable[object]]) -> str:
    """The name of the candidate list of ids that matches the most genes. The earlier one wins a tie."""
    attempts = {name: _attempt(known, ids) for name, ids in candidates.items()}
    best = max(attempts, key=lambda name: (not attempts[name][2], attempts[name][1]))
    if fault := attempts[best][2]:
        shown = dict.fromkeys([best, *attempts][:4])
        raise _mismatch(known, fault, {f" ({name})": attempts[name][0][0] for name in shown})
    return best
