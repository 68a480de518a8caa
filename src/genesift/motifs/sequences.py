"""Promoters as one array of numbers, and their Markov background."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._base.jit import jit
from .._base.types import Array, Floats, Ints
from .matrix import BASES, MAX_WIDTH

#: The code of every letter but ACGT. It also follows each sequence, so no site spans two.
UNKNOWN = 4
#: Kernels look up four positions at a time: the five codes at each of these 625 words.
WORDS = np.indices((5, 5, 5, 5)).reshape(4, -1).T
#: The words made of bases alone, in alphabetical order.
KNOWN_WORDS = np.flatnonzero((WORDS != UNKNOWN).all(axis=1))

_CODES = bytes(BASES.index(letter) if (letter := chr(byte).upper()) in list(BASES) else UNKNOWN for byte in range(256))
_PADDING = MAX_WIDTH + 8


@dataclass(frozen=True, eq=False)
class Sequences:
    """Sequences end to end. Number ``i`` starts at ``codes[starts[i]]``; the last start is the total."""

    codes: Array
    starts: Ints

    @classmethod
    def encode(cls, texts: Sequence[str]) -> "Sequences":
        joined = ("N".join(texts) + "N" * _PADDING).encode("ascii", "replace")
        starts = np.cumsum([0, *(len(text) + 1 for text in texts)], dtype=np.int64)
        return cls(np.frombuffer(joined.translate(_CODES), dtype=np.uint8), starts)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def take(self, rows: Ints) -> "Sequences":
        """Some of the sequences."""
        parts = [self.codes[self.starts[row] : self.starts[row + 1]] for row in rows]
        codes = np.concatenate([*parts, np.full(_PADDING, UNKNOWN, dtype=np.uint8)])
        return Sequences(codes, np.cumsum([0, *map(len, parts)], dtype=np.int64))

    @property
    def lengths(self) -> Ints:
        return np.diff(self.starts) - 1

    @cached_property
    def words(self) -> Array:
        """The row of ``WORDS`` that starts at each position."""
        pairs = self.codes[:-1] * np.uint8(5) + self.codes[1:]
        return pairs[:-2] * np.uint16(25) + pairs[2:]

    @cached_property
    def composition(self) -> Ints:
        """Sequences x ``ACGT``: how many of each base."""
        codes = self.codes[: self.starts[-1]]
        counts = [np.add.reduceat(codes == base, self.starts[:-1], dtype=np.int32) for base in range(4)]
        return np.column_stack(counts).astype(np.int64)

    def base_frequencies(self, n: int | None = None) -> Floats:
        """The shares of ``ACGT`` on both strands of the first ``n`` sequences, or of all."""
        counts = self.composition[:n].sum(axis=0) + 1
        return (counts + counts[::-1]) / (2 * counts.sum())


def word_tables(columns: Array) -> Array:
    """Turn values by position and code (4n x 5 x lanes) into sums by block of four and word (n x 625 x lanes)."""
    blocks = columns.reshape(-1, 4, *columns.shape[1:])
    first, *others = (blocks[:, offset].take(WORDS[:, offset], axis=1) for offset in range(4))
    return sum(others, first)


@jit
def _walk(cumulative: Floats, draws: Floats) -> Array:
    codes = np.empty(len(draws), np.uint8)
    context = 0
    for i in range(len(draws)):
        base = 0
        while base < 3 and draws[i] > cumulative[context, base]:
            base += 1
        codes[i] = base
        context = (context * 4 + base) % 64
    return codes


@dataclass(frozen=True, eq=False)
class Markov:
    """A third-order Markov chain, the same on both strands."""

    #: The share of each word of four bases, with one axis for each position.
    frequencies: Floats

    @classmethod
    def fit(cls, sequences: Sequences) -> "Markov":
        counts = np.bincount(sequences.words, minlength=len(WORDS))[KNOWN_WORDS].reshape(4, 4, 4, 4)
        # In few promoters the chain would learn the motif itself, so it is drawn towards independent bases.
        independent = np.einsum("a,b,c,d->abcd", *[sequences.base_frequencies()] * 4)
        smoothed = counts + np.flip(counts.T) + 20_000 * independent
        return cls(smoothed / smoothed.sum())

    @property
    def bases(self) -> Floats:
        return self.frequencies.sum(axis=(0, 1, 2))

    @property
    def _transitions(self) -> Floats:
        return self.frequencies / self.frequencies.sum(axis=3, keepdims=True)

    def log_probabilities(self, sequences: Sequences) -> Floats:
        """Of each base given the three before it, or given nothing after an unknown letter."""
        table = np.append(self.bases, 0.25)[WORDS[:, 3]]
        table[KNOWN_WORDS] = self._transitions.ravel()
        return np.concatenate([np.full(3, np.log(0.25)), np.log(table)[sequences.words]])

    def simulate(self, lengths: Ints, rng: np.random.Generator) -> list[str]:
        """Random sequences of these lengths."""
        codes = _walk(self._transitions.reshape(64, 4).cumsum(axis=1), rng.random(int(lengths.sum())))
        text = np.frombuffer(BASES.encode(), dtype=np.uint8)[codes].tobytes().decode()
        return [text[stop - length : stop] for stop, length in zip(lengths.cumsum(), lengths, strict=True)]
