"""Starting points for the sampler: words and spaced pairs of words that are common in a cluster."""

from functools import cache

import numpy as np
from scipy.special import rel_entr

from .._base.jit import jit
from .._base.threads import thread_map
from .._base.types import Array, Floats, Ints
from .enrichment import Comparison
from .matrix import BASES
from .sequences import UNKNOWN, WORDS, Markov, Sequences

#: Bases in the left half, positions skipped, bases in the right half.
Shape = tuple[int, int, int]
_SHAPES = [(3, 0, 3), (4, 0, 3), (4, 0, 4), (4, 1, 4), (4, 2, 4), (4, 4, 4), *((3, gap, 3) for gap in range(1, 13))]


@cache
def _prefixes(size: int) -> Ints:
    """The number of the first ``size`` bases of each row of ``WORDS``; far below zero with an unknown letter."""
    letters = WORDS[:, :size]
    return np.where((letters == UNKNOWN).any(axis=1), -(1 << 20), letters @ 4 ** np.arange(size)[::-1])


@cache
def _either_strand(size: int) -> Ints:
    """For each word of ``size`` bases, the smaller of its number and its reverse complement's."""
    numbers = np.arange(4**size)
    return np.minimum(numbers, np.flip(numbers.reshape((4,) * size).T).ravel())


@jit
def _count_carriers(words: Array, starts: Ints, rows: Ints, left: Ints, right: Ints, jump: int, same: Ints) -> Array:
    counts = np.zeros(len(same), np.int32)
    last = np.zeros(len(same), np.int32)
    for row in rows:
        for i in range(starts[row], starts[row + 1] - jump - 1):
            number = left[words[i]] + right[words[i + jump]]
            if number >= 0:
                word = same[number]
                counts[word] += last[word] != row + 1
                last[word] = row + 1
    return counts


def _carriers(sequences: Sequences, rows: Ints, shape: Shape) -> Array:
    left, gap, right = shape
    halves = _prefixes(left) * 4**right, _prefixes(right)
    return _count_carriers(sequences.words, sequences.starts, rows, *halves, left + gap, _either_strand(left + right))


def _chance(markov: Markov, shape: Shape, length: float) -> Floats:
    """Roughly the share of random promoters that carry each word."""
    left, right = (markov.frequencies.reshape(4**size, -1).sum(axis=1) for size in shape[::2])
    per_window = np.bincount(_either_strand(shape[0] + shape[2]), np.outer(left, right).ravel(), len(left) * len(right))
    return -np.expm1(-length * per_window)


def seed_words(sequences: Sequences, comparison: Comparison, markov: Markov, n_seeds: int, widest: int) -> list[str]:
    """The words, with ``N`` in their gaps, whose carriers in the cluster are most surprising."""
    cluster = comparison.cluster
    controls = comparison.controls[:: max(len(comparison.controls) // max(2 * len(cluster), 500), 1)]
    length = float(sequences.lengths[cluster].mean())

    def best_of(shape: Shape) -> list[tuple[float, str]]:
        counts = _carriers(sequences, cluster, shape)
        seen = np.flatnonzero(counts > 1)
        elsewhere = _carriers(sequences, controls, shape)[seen] / (len(controls) + 1)
        share, usual = counts[seen] / len(cluster), np.maximum(elsewhere, _chance(markov, shape, length)[seen])
        usual = np.minimum(usual, share)
        size = shape[0] + shape[2]
        # Shapes with more words reach higher by luck, and so do the many with gaps.
        luck = 0.8 * size * np.log(4) + 2 * (shape[1] > 0)
        surprise = len(cluster) * (rel_entr(share, usual) + rel_entr(1 - share, 1 - usual)) - luck
        found = []
        for index in np.argsort(-surprise, kind="stable")[:n_seeds]:
            word = "".join(BASES[seen[index] >> 2 * place & 3] for place in reversed(range(size)))
            found.append((-surprise[index], word[: shape[0]] + "N" * shape[1] + word[shape[0] :]))
        return found

    shapes = [shape for shape in _SHAPES if sum(shape) <= max(widest, 6)]
    return [word for _, word in sorted(seed for found in thread_map(best_of, shapes) for seed in found)[:n_seeds]]
