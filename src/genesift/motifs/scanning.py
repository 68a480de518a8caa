"""The best site of many matrices in each promoter, on both strands."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._base.errors import InputError
from .._base.jit import jit
from .._base.threads import slices, thread_map
from .._base.types import Array, Bools, Floats, Ints
from .matrix import Motif, allowed_bases
from .sequences import UNKNOWN, Sequences, word_tables

#: Matrices scored together, in the lanes of the processor's vector instructions.
_BATCH = 64
#: Scores are 16-bit; a matrix spans at most this many steps.
_STEPS = 2000
#: The default chance that a random window is a site.
SITE_P = 1e-4


@dataclass(frozen=True, eq=False)
class Sites:
    """Matrices x promoters: the best score (negative without any window), its start and its strand."""

    scores: Array
    starts: Array
    reverse: Bools

    @classmethod
    def empty(cls, *shape: int) -> "Sites":
        return cls(np.empty(shape, np.int16), np.empty(shape, np.int32), np.empty(shape, np.bool_))

    @classmethod
    def stack(cls, parts: Sequence["Sites"], n_promoters: int) -> "Sites":
        fields = zip(*(vars(part).values() for part in (cls.empty(0, n_promoters), *parts)), strict=True)
        return cls(*map(np.vstack, fields))


@jit
def _best_windows(words: Array, starts: Ints, tables: Array, best: Array, where: Array) -> None:
    """``tables`` is blocks x words x lanes, with an even number of blocks."""
    n_blocks, _, n_lanes = tables.shape
    partial = np.zeros(n_lanes, np.int16)
    for s in range(len(starts) - 1):
        top, at = best[s], where[s]
        for i in range(starts[s], starts[s + 1] - 1):
            for block in range(2, n_blocks, 2):
                one, two = words[i + 4 * block], words[i + 4 * block + 4]
                for lane in range(n_lanes):
                    partial[lane] += tables[block, one, lane] + tables[block + 1, two, lane]
            one, two = words[i], words[i + 4]
            offset = np.int32(i - starts[s])
            for lane in range(n_lanes):
                score = np.int16(partial[lane] + tables[0, one, lane] + tables[1, two, lane])
                partial[lane] = 0
                if score > top[lane]:
                    at[lane] = offset
                top[lane] = max(score, top[lane])


def _tables(matrices: Sequence[Ints]) -> Array:
    """Lookup tables with two lanes for each matrix. A block with an unknown letter makes the sum negative."""
    n_lanes = 2 if len(matrices) == 1 else -(-2 * len(matrices) // 64) * 64  # whole vectors are the fastest
    columns = np.zeros((-(-max(map(len, matrices)) // 8) * 8, 5, n_lanes), dtype=np.int16)
    floor = np.zeros(n_lanes, dtype=np.int16)
    for index, matrix in enumerate(matrices):
        lanes = slice(2 * index, 2 * index + 2)
        columns[: len(matrix), :4, lanes] = np.stack([matrix, matrix[::-1, ::-1]], axis=2)
        floor[lanes] = -1 - matrix.max(axis=1).sum()
        columns[: len(matrix), UNKNOWN, lanes] = floor[lanes]
    tables = word_tables(columns)
    return np.ascontiguousarray(np.where(tables < 0, floor, tables))


def best_sites(sequences: Sequences, matrices: Sequence[Ints]) -> Sites:
    """Scan with matrices from :func:`site_scores`, or of zeros and ones. Windows hold known bases only."""
    sites = Sites.empty(len(matrices), len(sequences))
    by_width = np.argsort([len(matrix) for matrix in matrices], kind="stable")
    batches = [by_width[part] for part in slices(len(matrices), _BATCH)]
    words = sequences.words

    def scan(part: slice, batch: Ints, tables: Array) -> None:
        best = np.full((part.stop - part.start, tables.shape[2]), -1, dtype=np.int16)
        where = np.zeros(best.shape, dtype=np.int32)
        _best_windows(words, sequences.starts[part.start : part.stop + 1], tables, best, where)
        plus, minus = slice(0, 2 * len(batch), 2), slice(1, 2 * len(batch), 2)
        reverse = best[:, minus] > best[:, plus]
        sites.scores[batch, part] = np.maximum(best[:, plus], best[:, minus]).T
        sites.starts[batch, part] = np.where(reverse, where[:, minus], where[:, plus]).T
        sites.reverse[batch, part] = reverse.T

    for batch in batches:
        tables = _tables([matrices[index] for index in batch])
        thread_map(lambda part, b=batch, t=tables: scan(part, b, t), slices(len(sequences), 128))  # type: ignore[misc]
    return sites


def site_scores(motif: Motif, bases: Floats, site_p: float) -> tuple[Ints, int]:
    """A motif's log-odds as whole numbers from zero, and the least score of a site.

    That is the least score that random ``bases`` reach with a probability of at most ``site_p``. A perfect
    match always counts, though in a short motif it is more likely than that.
    """
    if motif.word:
        return allowed_bases(motif.word).astype(np.int64), len(motif.word)
    log_odds = np.log(0.99 * motif.probabilities / bases + 0.01)
    log_odds -= log_odds.min(axis=1, keepdims=True)
    steps = min(_STEPS, 100_000 // (len(log_odds) + 8))  # so that a window of unknown letters cannot overflow
    scores = np.rint(log_odds * steps / max(log_odds.max(axis=1).sum(), 1e-9)).astype(np.int64)
    chance = np.ones(1)
    for row in scores.tolist():
        before, chance = chance, np.zeros(len(chance) + max(row))
        for score, share in zip(row, bases, strict=True):
            chance[score : score + len(before)] += share * before
    too_likely = int((np.cumsum(chance[::-1]) > site_p).sum())
    return scores, min(too_likely, len(chance) - 1)


def scan(sequences: Sequences, motifs: Sequence[Motif], bases: Floats, site_p: float) -> tuple[Sites, Bools]:
    """The best sites of known motifs, and which of them are good enough: motifs x promoters."""
    if not 0 < site_p < 1:
        raise InputError(f"site_p is {site_p!r}. Give a probability between 0 and 1, such as 1e-4.")
    matrices, thresholds = zip(*(site_scores(motif, bases, site_p) for motif in motifs), strict=True)
    sites = best_sites(sequences, matrices)
    return sites, sites.scores >= np.array(thresholds)[:, None]
