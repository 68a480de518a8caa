"""The species that have a name here, and telling them by their gene ids."""

import re
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass

from .._base.types import Array

HUMAN = "human"


@dataclass(frozen=True)
class Species:
    #: NCBI's numbers for it and for its reference strain.
    taxa: tuple[str, ...]
    #: The name of its annotation file in the Consortium's releases before June 2026.
    file: str
    #: A pattern for ids and symbols that no other species has.
    marks: str
    #: Whether most of its symbols are those of the human orthologues.
    vertebrate: bool = True


SPECIES = {
    HUMAN: Species(("9606",), "goa_human", r"ENS[GT]\d{11}"),
    "mouse": Species(("10090",), "mgi", r"ENSMUS[GT]\d+|MGI:\d+|\w+\dRik\d?|Gm\d{3,5}|H2-[A-Z]\w*"),
    "rat": Species(("10116",), "rgd", r"ENSRNO[GT]\d+|RGD:?\d+|AABR\d+\.\d+|RT1-[\w-]+"),
    "zebrafish": Species(("7955",), "zfin", r"ENSDAR[GT]\d+|ZDB-GENE-[\d-]+|(?:si|zgc|wu):[\w.-]+"),
    "fly": Species(("7227",), "fb", r"FB(?:gn|tr)\d{7}|CG\d{4,5}", vertebrate=False),
    "worm": Species(("6239",), "wb", r"WBGene\d{8}|(?:unc|dpy|daf|nhr|clec|srh|ceh|egl)-\d+", vertebrate=False),
    "yeast": Species(("4932", "559292"), "sgd", r"Y[A-P][LR]\d{3}[WC](?:-[A-Z])?", vertebrate=False),
    "fission_yeast": Species(("4896", "284812"), "pombase", r"SP[ABC][CP]\w+\.\d\dc?", vertebrate=False),
    "arabidopsis": Species(("3702",), "tair", r"AT[1-5CM]G\d{5}", vertebrate=False),
    "chicken": Species(("9031",), "goa_chicken", r"ENSGAL[GT]\d+"),
    "cow": Species(("9913",), "goa_cow", r"ENSBTA[GT]\d+"),
    "dog": Species(("9615",), "goa_dog", r"ENSCAF[GT]\d+"),
    "pig": Species(("9823",), "goa_pig", r"ENSSSC[GT]\d+"),
}
_MARKS = re.compile("|".join(f"(?P<{name}>{each.marks})" for name, each in SPECIES.items()), re.IGNORECASE)
_RODENTS = ("mouse", "rat")
#: This many ids, spread over the alphabet, are examined.
_EXAMINED = 3000
#: The shares of them that must bear a species' marks, be human symbols written as a rodent's (Actb), or be
#: a fish's duplicates of human genes (pax6a).
_MARKED, _RODENT_SPELLED, _DUPLICATED = 0.01, 0.2, 0.05


def species_of_taxon(taxon: str) -> str:
    """The name of the species with this number of NCBI's, or nothing."""
    return next((name for name, each in SPECIES.items() if taxon in each.taxa), "")


def marked_species(name: str) -> str:
    """The species that one id or symbol gives away, or nothing."""
    found = _MARKS.fullmatch(name)
    return str(found.lastgroup) if found else ""


def recognise(ids: Array, human_symbols: Container[str]) -> tuple[str, ...]:
    """The species that tidy ids may be of, the likelier first; none if they do not tell.

    Numbers tell nothing. Nor do symbols in capitals, which man shares with the farm animals.
    """
    names = sorted(name for name in set(ids) if name and not name.isdecimal())
    names = names[:: len(names) // _EXAMINED + 1]
    marks = Counter(filter(None, map(marked_species, names)))
    for species, count in marks.most_common(1):
        if count >= _MARKED * len(names):
            return (species,)

    namesakes = [name for name in names if name.upper() in human_symbols]
    as_rodent = sum(name == name.capitalize() != name.upper() for name in namesakes)
    if as_rodent >= max(_RODENT_SPELLED * len(names), 2) and 2 * as_rodent > len(namesakes):
        return _RODENTS if marks["mouse"] == marks["rat"] else (max(_RODENTS, key=marks.__getitem__),)

    suffixed = [name.upper() for name in names if name.islower() and name.endswith(("a", "b"))]
    duplicates = sum(name not in human_symbols and name[:-1] in human_symbols for name in suffixed)
    return ("zebrafish",) if duplicates >= max(_DUPLICATED * len(names), 2) else ()


def how_to_fetch(species: str) -> str:
    """The one command that caches a species' annotations, for a message."""
    return f"`genesift download-go {species}` (in Python, gs.datasets.download_go({species!r}))"
