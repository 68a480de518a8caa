"""The genes of an ontology, and finding them under any of their names."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np
import pandas as pd

from .._base.errors import InputError
from .._base.types import Array, Ints

#: An Ensembl id with its version, or a whole number that a table with gaps turned into a decimal.
_DECORATED = re.compile(r"(ENS[A-Z]*\d+)\.\d+(?:_PAR_Y)?|(\d+)\.0", re.IGNORECASE)
_MISSING = {"", "NA", "nan", "<NA>", "None", "-", "---"}


def tidy_ids(ids: Iterable[object]) -> Array:
    """Gene ids as text without spaces around them or an Ensembl version; a missing one is the empty string."""
    if isinstance(ids, str | bytes) or not isinstance(ids, Iterable) or getattr(ids, "ndim", 1) != 1:
        raise InputError(f"The gene ids are given as a {type(ids).__name__}. Give a list of ids, one for each gene.")
    texts = [text.strip() for text in map(str, ids.tolist() if hasattr(ids, "tolist") else ids)]
    for index, text in enumerate(texts):
        if text in _MISSING:
            texts[index] = ""
        elif "." in text and (found := _DECORATED.fullmatch(text)):
            texts[index] = found[1] or found[2]
    return np.array(texts, dtype=object)


@dataclass(frozen=True, eq=False)
class Genes:
    """The annotated genes."""

    #: The name to show for each.
    symbols: Array
    #: For each kind of id, most trusted first: the ids, and the position of the gene that each stands for.
    ids: Mapping[str, tuple[Array, Ints]]
    #: The name of their species, where it is known. Another species' ids are then refused, unless ``by_name``
    #: lets its symbols match their namesakes.
    species: str = ""
    by_name: bool = False

    @classmethod
    def named(cls, names: Collection[object], kind: str = "id") -> tuple["Genes", Ints]:
        """The distinct genes of a list that has one kind of id, and the position of each entry: -1 if it is blank.

        Spellings that differ only by letter case are one gene.
        """
        entries, spellings = pd.factorize(np.asarray(names, dtype=object), use_na_sentinel=False)
        tidy = tidy_ids(spellings)
        codes = pd.factorize(np.array([name.upper() or None for name in tidy], dtype=object))[0]
        found, first = np.unique(codes, return_index=True)
        symbols = tidy[first[found >= 0]]
        return cls(symbols, {kind: (symbols, np.arange(len(symbols)))}), codes[entries]

    def __len__(self) -> int:
        return len(self.symbols)

    @cached_property
    def _lookup(self) -> dict[str, int]:
        """Each id, as written and in capitals, to ``gene * kinds + kind``. An exact spelling wins within a kind."""
        lookup: dict[str, int] = {}
        symbols = pd.Index(self.symbols, dtype=object)
        shared = symbols[symbols.duplicated()]
        for kind, (names, genes) in reversed(list(enumerate(self.ids.values()))):
            spellings, codes = names.tolist(), (genes * len(self.ids) + kind).tolist()
            lookup.update(zip(map(str.upper, spellings), codes, strict=True))
            lookup.update(zip(spellings, codes, strict=True))
        for symbol in ["", *shared]:  # it names no one gene, not even a third that has it as a synonym
            lookup[symbol] = -1
        return lookup

    def find(self, ids: Array) -> tuple[Ints, Ints]:
        """The gene of each tidy id, or -1, and the position of its kind of id."""
        lookup = self._lookup
        codes = np.fromiter(map(lookup.get, ids, repeat(-1)), np.int64, len(ids))
        missed = np.flatnonzero(codes < 0)
        codes[missed] = list(map(lookup.get, map(str.upper, ids[missed]), repeat(-1)))
        return np.divmod(codes, len(self.ids))
