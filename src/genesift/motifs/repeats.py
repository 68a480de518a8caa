"""Stretches that promoters share by descent, as those of paralogues and of subtelomeric repeats do.

Such genes often fall in one cluster, if only by cross-hybridising. Counted singly, their promoters would make any
word of the shared stretch a significant motif. Only one strand is compared: what two neighbours share on opposite
strands does regulate both.
"""

from dataclasses import dataclass

import numpy as np

from .._base.jit import jit
from .._base.types import Array, Bools, Floats, Ints
from .sequences import UNKNOWN, Sequences

#: Alignments start from shared words of this length.
_WORD = 16
#: A match scores 1 and a mismatch -2. An alignment ends where it falls this far below its best score.
_DROP = 16
#: A promoter repeats others only if one of its alignments is longer than any motif.
_LEAST_BASES = 64
#: It is a copy if this share of it is repeated.
_COPY = 0.9


@jit
def _reach(codes: Array, at: int, other: int, step: int) -> int:
    """The length of the best alignment without gaps that runs from two positions, in one direction."""
    score = best = length = n = 0
    while score >= best - _DROP:
        mine, theirs = codes[at + n * step], codes[other + n * step]  # position -1 is the padding at the end
        if mine == UNKNOWN or theirs == UNKNOWN:
            break
        n += 1
        score += 1 if mine == theirs else -2
        if score > best:
            best, length = score, n
    return length


@jit
def _mark(codes: Array, starts: Ints, skipped: int, index: Ints, repeated: Bools) -> Floats:
    """Mark the bases that align with an earlier sequence, and return their share of each sequence.

    Words whose hash has one of the bits ``skipped`` are passed over. The hash table ``index`` comes to hold where
    each other word first ends.
    """
    shares = np.zeros(len(starts) - 1)
    for i in range(len(shares)):
        word = run = longest = 0
        for at in range(starts[i], starts[i + 1] - 1):
            run = 0 if codes[at] == UNKNOWN else run + 1
            word = (4 * word + (codes[at] & 3)) & (4**_WORD - 1)
            hashed = word * 1_597_334_677
            if run < _WORD or (hashed >> 26) & skipped:
                continue
            slot = (hashed >> 30) % len(index)
            first = index[slot]
            if first == 0:
                index[slot] = at
            elif first < starts[i] and not repeated[at] and codes[at] == codes[first]:
                behind, ahead = _reach(codes, at, first, -1), _reach(codes, at, first, 1)
                if behind >= _WORD:  # else another word has the same hash
                    repeated[at - behind + 1 : at + ahead] = True
                    longest = max(longest, behind + ahead - 1)
        own = slice(starts[i], starts[i + 1] - 1)
        if longest >= max(min(_LEAST_BASES, _COPY * len(codes[own])), 1):
            shares[i] = repeated[own].sum() / (codes[own] != UNKNOWN).sum()
        elif longest:
            repeated[own] = False
    return shares


@dataclass(frozen=True, eq=False)
class Repeats:
    """What each of some sequences repeats of the earlier ones."""

    sequences: Sequences
    #: Whether each of their codes is repeated, and the share of each sequence that is.
    bases: Bools
    shares: Floats

    @classmethod
    def of(cls, sequences: Sequences) -> "Repeats":
        thinning = 8 if np.median(sequences.lengths) >= 400 else 2  # one word in so many is looked up
        bases = np.zeros(len(sequences.codes), dtype=bool)
        index = np.zeros(2 * len(bases) // thinning + 1, dtype=np.int64)
        return cls(sequences, bases, _mark(sequences.codes, sequences.starts, thinning - 1, index, bases))

    @property
    def copies(self) -> Bools:
        return self.shares >= _COPY

    def at(self, rows: Ints, positions: Ints) -> Bools:
        """Whether these places in these sequences are repeated."""
        return self.bases[self.sequences.starts[rows] + positions]

    def masked(self, row: int) -> str:
        """A sequence with N for what it repeats."""
        own = slice(self.sequences.starts[row], self.sequences.starts[row + 1] - 1)
        codes = np.where(self.bases[own], UNKNOWN, self.sequences.codes[own])
        return np.frombuffer(b"ACGTN", dtype=np.uint8)[codes].tobytes().decode()
