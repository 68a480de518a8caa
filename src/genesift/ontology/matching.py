"""Measured genes matched to an ontology's."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from .._base.errors import InputError, listing
from .._base.types import Array, Ints
from .genes import Genes, tidy_ids
from .species import HUMAN, SPECIES, how_to_fetch, recognise
from .tables import human_symbols

#: Annotations of this many genes cover a genome.
_GENOME = 5000
#: The share of the measured genes, or of the ontology's if they are fewer, that must match. A genome's
#: symbols need more, because even yeast shares about a sixth of its symbols with man.
_LEAST_SHARE, _LEAST_SYMBOL_SHARE = 0.05, 0.3
#: What joins two ids of one gene: TP53|7157, TP53 (7157), or any of ``_:;,`` and space beside an Ensembl id.
_BAR = re.compile(r"\s*\|\s*|\s*\((?=[^()]+\)$)")
_WITH_ENSEMBL = re.compile(r"(ENS[A-Z]*\d+(?:\.\d+)?)[_:;, ]+(?!PAR_Y|at$|ENS|/)(.+)|(.+?)[_:;, ]+(ENS[A-Z]*\d[\d.]*)")
#: The most parts of a joined id that are tried; GENCODE's have the gene's symbol sixth.
_MOST_PARTS = 6


@dataclass(frozen=True, eq=False)
class Found:
    """An attempt to find a list of ids among the annotated genes."""

    #: Each id as text, and the position of its gene or -1.
    ids: Array
    genes: Ints
    #: The kind of id that matched most, and the number of distinct genes that are not mere aliases.
    kind: str
    n_matched: int
    #: The species that the ids seem to be of, if that is not the annotations'.
    foreign: tuple[str, ...]
    #: Why the match is no use, if it is not.
    fault: str

    @property
    def merit(self) -> tuple[bool, int]:
        return not self.fault, self.n_matched


def _split(name: str) -> list[str]:
    if "|" not in name and (joined := _WITH_ENSEMBL.fullmatch(name)):
        return [part for part in joined.groups() if part]
    return [part.removesuffix(")") for part in _BAR.split(name)]


def readings(ids: Array) -> list[Array]:
    """Tidy ids as they are and, if most of them join several ids, the list of each part."""
    probed = [name for name in ids[:: len(ids) // 200 + 1] if name]
    if 2 * sum(len(_split(name)) > 1 for name in probed) <= len(probed):
        return [ids]
    parts = [_split(name) for name in ids]
    n_parts = min(max(map(len, parts)), _MOST_PARTS)
    return [ids, *(tidy_ids([each[min(at, len(each) - 1)] for each in parts]) for at in range(n_parts))]


def species_of(ids: Array, by_spelling: bool = True) -> tuple[str, ...]:
    """The species that tidy ids may be of, the likelier first; none if the ids do not tell."""
    verdicts = (recognise(part, human_symbols() if by_spelling else ()) for part in readings(ids))
    return min(filter(None, verdicts), key=len, default=())


def _match_by_chance(genes: Genes, ids: Array, n_matched: int) -> bool:
    """Whether numbers hit Entrez ids no more often than other numbers of their size, as row numbers do."""
    numbers = {int(name) for name in ids if name.isdecimal()}
    if n_matched >= min(0.9 * len(numbers), len(numbers) - 10):
        return False
    decoys = np.array([str(number + 101) for number in numbers], dtype=object)
    return n_matched < 1.25 * int((genes.find(decoys)[0] >= 0).sum())


def _attempt(known: Genes, ids: Array, keys: Array, foreign: tuple[str, ...]) -> Found:
    """Look up the ``keys``, which are the ids or a part of each."""
    genes, codes = known.find(keys)
    kinds = np.array(list(known.ids))
    kind = str(kinds[np.bincount(codes[genes >= 0], minlength=1).argmax()])
    n_matched = int(np.count_nonzero(np.bincount(genes[(genes >= 0) & (kinds != "alias")[codes]])))
    n_given, genome = len(set(keys) - {""}), len(known) >= _GENOME
    share = _LEAST_SYMBOL_SHARE if genome and kind in ("symbol", "alias") else _LEAST_SHARE
    fault = ""
    if foreign:
        fault = "The gene ids are another species'"
    elif n_matched < max(share * min(n_given, len(known)), 1):
        fault = f"Only {n_matched:,} of the {n_given:,} gene ids match the ontology's {len(known):,} genes"
    elif genome and kind == "entrez" and _match_by_chance(known, keys, n_matched):
        fault = "The gene ids are numbers that match Entrez ids no better than chance, as row or probe numbers do"
    return Found(ids, genes, kind, n_matched, foreign, fault)


def find_genes(known: Genes, gene_ids: Iterable[object]) -> Found:
    """The best reading of one id for each column, usable or not."""
    if not len(known):
        raise InputError("The ontology has no genes. Give annotations to gs.read_ontology.")
    return _best_reading(known, tuple(tidy_ids(gene_ids).tolist()))


@lru_cache(maxsize=8)
def _best_reading(known: Genes, tidy: tuple[str, ...]) -> Found:
    """Remembered, since each tool of a workflow and each fold asks again."""
    ids = np.array(tidy, dtype=object)
    # Flies spell many symbols as rodents do, so spelling alone speaks only against human annotations.
    species = species_of(ids, known.species == HUMAN) if known.species and not known.by_name else ()
    foreign = () if known.species in species else species
    return max((_attempt(known, ids, keys, foreign) for keys in readings(ids)), key=lambda found: found.merit)


def wrong_species(species: tuple[str, ...], annotated: str, ids: Array) -> InputError:
    """The refusal of annotations of one species for the genes of another."""
    seen = f"The gene ids look like those of {' or '.join(species)} ({listing(ids[ids != ''][:3])})"
    if species == (HUMAN,):
        return InputError(f"{seen}, but the annotations are for {annotated}. Leave them out to use the human ones.")
    remedy = f"Fetch those of this species once, with {how_to_fetch(species[0])}. "
    remedy += "The tools then find them; an estimator takes them as its ontology."
    if ids[ids != ""][0].upper().startswith("ENS"):
        remedy += " They have no Ensembl ids, so var needs a column of symbols."
    if SPECIES[species[0]].vertebrate:
        remedy += " Or match symbols to their human namesakes: give 'human' as the ontology (--species human)."
    return InputError(f"{seen}, but the annotations are for {annotated}. {remedy}")


def _refusal(known: Genes, best: Found, given: Mapping[str, Array]) -> InputError:
    if best.foreign:
        return wrong_species(best.foreign, known.species, best.ids)
    ours = "; ".join(f"{listing(ids[ids != ''][:3]) or 'nothing'}{where}" for where, ids in given.items())
    theirs = "; ".join(f"{listing(ids[:3])} ({kind})" for kind, (ids, _) in known.ids.items() if len(ids))
    return InputError(
        f"{best.fault}. The data's ids look like {ours}. The ontology's look like {theirs}. Give gene_ids of one of "
        "those kinds, or annotations for this species and kind of id (see gs.read_ontology); "
        "`genesift download-go SPECIES` fetches them."
    )


def match_genes(known: Genes, gene_ids: Iterable[object]) -> Found:
    """Match one id for each column. Next to no match is refused, and so are another species' ids."""
    found = find_genes(known, gene_ids)
    if found.fault:
        raise _refusal(known, found, {"": found.ids})
    return found


def best_ids(known: Genes, candidates: Mapping[str, Iterable[object]]) -> str:
    """The name of the candidate list of ids that matches the most genes. The earlier one wins a tie."""
    attempts = {name: find_genes(known, ids) for name, ids in candidates.items()}
    best = max(attempts, key=lambda name: attempts[name].merit)
    if attempts[best].fault:
        shown = dict.fromkeys([best, *attempts][:4])
        raise _refusal(known, attempts[best], {f" ({name})": attempts[name].ids for name in shown})
    return best
