"""GMT files: a gene set a line, as its name, a description and its genes, separated by tabs."""

import re
from dataclasses import replace

import numpy as np

from ..._base.errors import InputError, listing, warn
from ..._base.types import FilePath
from ...ontology import Ontology
from ..sources import read_text, reading

_TERM_ID = re.compile(r"[A-Za-z]+:\S*\d")
_WEIGHT = re.compile(r",-?[\d.]+(?=\t|$)")


def read_gmt(path: FilePath) -> Ontology:
    """A flat collection of gene sets. A set called by an id, such as GO:0006260, takes its description as name."""
    with reading(path, "a GMT file"):
        sets: dict[str, list[str]] = {}
        names, repeated = {}, []
        for number, line in enumerate(read_text(path).splitlines(), 1):
            if not line.strip():
                continue
            if "\t" not in line:
                raise InputError(
                    f"Line {number:,} has no tab. A GMT line is a name, a description and genes, separated by tabs."
                )
            name, description, genes = (line + "\t").split("\t", 2)
            name = name.strip().strip('"')
            members = _WEIGHT.sub("", genes.replace('"', "")).split("\t")
            if name in sets and set(members) != set(sets[name]):
                repeated.append(name)
                name = f"{name} (line {number})"
            sets[name] = members
            described = _TERM_ID.fullmatch(name) and description.lower() not in ("", "na") and "://" not in description
            names[name] = description if described else name
        if repeated:
            warn(f"{path} has different sets with one name, {listing(repeated)}; the later ones gain their line.")
        flat = Ontology.from_sets(sets)
        return replace(flat, names=np.array([names[name] for name in flat.ids], dtype=object))
