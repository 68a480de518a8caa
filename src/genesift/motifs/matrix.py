"""A motif: the counts of each base at each position."""

from dataclasses import dataclass

import numpy as np

from .._base.errors import InputError
from .._base.types import Bools, Floats

BASES = "ACGT"
#: The IUPAC letter of each set of bases, with A = 1, C = 2, G = 4 and T = 8.
IUPAC = "-ACMGRSVTWYHKDBN"
MAX_WIDTH = 200


def allowed_bases(pattern: str) -> Bools:
    """Positions x bases: which bases an IUPAC word accepts."""
    return (np.array([IUPAC.index(letter) for letter in pattern])[:, None] & (1, 2, 4, 8)) > 0


def iupac_word(allowed: Bools) -> str:
    """The inverse of :func:`allowed_bases`."""
    return "".join(IUPAC[code] for code in (allowed @ (1, 2, 4, 8)).tolist())


def is_word(text: str) -> bool:
    """Whether the text is made of IUPAC letters, in any case."""
    return bool(text) and set(text.upper()) <= set(IUPAC[1:])


@dataclass(frozen=True, eq=False)
class Motif:
    """A named matrix of counts, positions x ``ACGT``. A motif given as a word matches that word alone."""

    name: str
    counts: Floats
    word: str | None = None

    def __post_init__(self) -> None:
        counts = self.counts
        if counts.ndim != 2 or counts.shape[1] != 4 or not 0 < len(counts) <= MAX_WIDTH:
            raise InputError(f"Motif {self.name!r} has shape {counts.shape}. Give 1 to {MAX_WIDTH} positions x ACGT.")
        if not (np.isfinite(counts).all() and (counts >= 0).all() and counts.any(axis=1).all()):
            raise InputError(
                f"Motif {self.name!r} has negative or missing numbers, or a position without counts. "
                "Give counts or probabilities, not log-odds."
            )

    @classmethod
    def from_word(cls, word: str) -> "Motif":
        """The motif of an IUPAC word such as ``ACGCGW``."""
        return cls(word.upper(), allowed_bases(word.upper()).astype(np.float64), word.upper())

    @property
    def probabilities(self) -> Floats:
        return self.counts / self.counts.sum(axis=1, keepdims=True)

    @property
    def information(self) -> Floats:
        """Bits at each position, from 0 to 2."""
        shares = self.probabilities
        return 2 + (shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=1)

    @property
    def consensus(self) -> str:
        """The commonest base at each position, or ``N`` where none reaches 40%."""
        likeliest = zip(self.counts.argmax(axis=1), self.probabilities.max(axis=1), strict=True)
        return self.word or "".join(BASES[base] if share >= 0.4 else "N" for base, share in likeliest)
