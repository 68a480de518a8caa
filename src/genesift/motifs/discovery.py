"""Find a cluster's motifs, and give each a p-value that pays for the search.

A matrix fitted to a cluster is always enriched in it. So each is reduced to a pattern: an IUPAC word and a number
of mismatches. Every possible pattern has a weight fixed beforehand, and the weights add up to less than one.
Dividing a pattern's exact p-value by its weight is then a weighted Bonferroni correction over all patterns, and
holds however the pattern was found.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import log

import numpy as np

from .._base.errors import InputError, check_count
from .._base.parallel import parallel_map
from .._base.seeds import child_seeds
from .._base.types import Bools, Floats, Ints
from .enrichment import Comparison
from .gibbs import Sampler
from .matrix import IUPAC, Motif, allowed_bases, iupac_word
from .scanning import Sites, best_sites
from .seeding import seed_words
from .sequences import Markov, Sequences

#: The weight of a letter that allows 1, 2, 3 or 4 bases. There are 4, 6, 4 and 1 such letters: they add up to 1.
LETTER_WEIGHTS = (0.205, 0.015, 0.005, 0.07)
#: The weight of an N after an N, so that a long gap costs little more than a short one.
_GAP_GOES_ON = 0.6
#: The weights of 0 to 4 mismatches.
MISMATCH_WEIGHTS = (0.5, 0.25, 0.15, 0.06, 0.04)
SHORTEST_PATTERN = 5
WIDEST = 50
MIN_PROMOTERS = 5
#: The sampler sees at most this many of a cluster's promoters. Seeds and tests use them all.
MAX_SAMPLED = 400


@dataclass(frozen=True, eq=False)
class Discovery:
    """A motif, the pattern that was tested for it, and that pattern's best site in each promoter."""

    motif: Motif
    pattern: str
    mismatches: int
    #: Corrected for the search; above zero where the correction exceeds the evidence.
    log_p: float
    sites: Sites

    @property
    def threshold(self) -> int:
        return len(self.pattern) - self.mismatches

    @property
    def carries(self) -> Bools:
        """1 x promoters."""
        return self.sites.scores >= self.threshold


def check_width(width: int | Sequence[int]) -> tuple[int, int]:
    """One width, or the narrowest and the widest, as a range."""
    limits = [check_count("width", limit, SHORTEST_PATTERN) for limit in np.atleast_1d(width).tolist()]
    if len(limits) not in (1, 2) or not limits[0] <= limits[-1] <= WIDEST:
        raise InputError(f"width is {width!r}. Give one width up to {WIDEST}, or the narrowest and the widest.")
    return limits[0], limits[-1]


def log_weight(pattern: str) -> float:
    """The logarithm of a word's weight. Over all words of all lengths, the weights add up to 1."""
    extra = len(pattern) - SHORTEST_PATTERN
    weight = log(0.2) + extra * log(0.8)
    for before, letter in pairwise("A" + pattern):
        share = LETTER_WEIGHTS[IUPAC.index(letter).bit_count() - 1]
        if before == "N":
            share = _GAP_GOES_ON if letter == "N" else share * (1 - _GAP_GOES_ON) / (1 - LETTER_WEIGHTS[3])
        weight += log(share)
    return weight


def _patterns(counts: Floats, bases: Floats) -> list[str]:
    """Strict and loose readings of a matrix, whole and with its weaker end taken off column by column."""
    shares = counts / counts.sum(axis=1, keepdims=True)
    information = (shares * np.log2(np.maximum(shares, 1e-9) / bases)).sum(axis=1)
    top = shares.max(axis=1, keepdims=True)
    strict = (np.arange(4) == shares.argmax(axis=1)[:, None]) | (top < 0.45)
    loose = (shares >= 0.25 * top) | (information < 0.2)[:, None]
    words, found = (iupac_word(strict), iupac_word(loose)), []
    start, stop = 0, len(counts)
    while stop - start >= SHORTEST_PATTERN:
        found += [word[start:stop].strip("N") for word in words]
        start, stop = (start + 1, stop) if information[start] < information[stop - 1] else (start, stop - 1)
    return [word for word in found if len(word) >= SHORTEST_PATTERN] or [words[0]]


def _chain(start: tuple[str, int], sampler: Sampler) -> list[Floats]:
    word, seed = start
    found = sampler.run(allowed_bases(word).astype(np.float64), np.random.default_rng(seed))
    return [alignment.counts for alignment in found]


def _tested(matrices: Sequence[Floats], sequences: Sequences, comparison: Comparison, bases: Floats) -> list[Discovery]:
    """Each matrix with its most significant pattern."""
    readings = [_patterns(counts, bases) for counts in matrices]
    row_of = {word: row for row, word in enumerate(dict.fromkeys(word for words in readings for word in words))}
    sites = best_sites(sequences, [allowed_bases(word).astype(np.int64) for word in row_of])
    widths = np.array([len(word) for word in row_of])[:, None]
    cost = -np.add.outer([log_weight(word) for word in row_of], np.log(MISMATCH_WEIGHTS))
    plain = [comparison.plain_log_p(sites.scores >= widths - n) for n in range(len(MISMATCH_WEIGHTS))]
    corrected = np.column_stack(plain) + cost
    # Without any evidence the cheapest pattern would win, though it matches every promoter.
    corrected[np.column_stack(plain) > np.log(0.05)] += 1000
    found = []
    for counts, words in zip(matrices, readings, strict=True):
        index, mismatches = divmod(int(corrected[[row_of[word] for word in words]].argmin()), len(MISMATCH_WEIGHTS))
        word, row = words[index], [row_of[words[index]]]
        own = Sites(sites.scores[row], sites.starts[row], sites.reverse[row])
        log_p = comparison.log_p(own.scores >= len(word) - mismatches)[0] + cost[row[0], mismatches]
        carrying = comparison.cluster[own.scores[0, comparison.cluster] >= len(word) - mismatches]
        if 2 * own.reverse[0, carrying].sum() > len(carrying):  # read the motif on the strand of most of its sites
            counts, word = counts[::-1, ::-1], iupac_word(allowed_bases(word)[::-1, ::-1])
            own = replace(own, reverse=~own.reverse)
        found.append(Discovery(Motif("", counts), word, mismatches, float(log_p), own))
    return found


def _repeats(candidate: Discovery, better: Discovery, cluster: Ints) -> bool:
    """Whether a third of the sites of either motif in the cluster overlap those of the other."""
    (mine,), (theirs,) = candidate.carries[:, cluster], better.carries[:, cluster]
    shift = (candidate.sites.starts - better.sites.starts)[0, cluster]
    overlap = mine & theirs & (shift < len(better.pattern)) & (-shift < len(candidate.pattern))
    same_name = candidate.motif.consensus == better.motif.consensus
    return same_name or bool(3 * overlap.sum() >= max(min(mine.sum(), theirs.sum()), 1))


def discover(
    sequences: Sequences,
    comparison: Comparison,
    markov: Markov,
    *,
    n_motifs: int,
    width: tuple[int, int],
    n_restarts: int,
    random_state: int | None,
    n_jobs: int | None,
) -> list[Discovery]:
    """The most significant distinct motifs of a cluster, best first."""
    words = seed_words(sequences, comparison, markov, n_restarts, width[1])
    seed, *seeds = child_seeds(random_state, len(words) + 1)
    sampled = np.sort(np.random.default_rng(seed).permutation(comparison.cluster)[:MAX_SAMPLED])
    sampler = Sampler(sequences.take(sampled), markov, *width)
    chains = parallel_map(_chain, zip(words, seeds, strict=True), sampler, n_jobs=n_jobs, description="Sampling")
    matrices = [counts for chain in chains for counts in chain]
    candidates = _tested(matrices, sequences, comparison, markov.bases) if matrices else []
    kept: list[Discovery] = []
    for candidate in sorted(candidates, key=lambda found: found.log_p):
        if len(kept) < n_motifs and not any(_repeats(candidate, better, comparison.cluster) for better in kept):
            kept.append(candidate)
    return kept
