"""A Gibbs sampler for one motif with zero or one site in each promoter, on either strand.

It draws in turn the sites given the matrix, and the matrix and the share of promoters with a site given the sites.
Between the two it moves the motif's ends to where the aligned columns stop differing from the background.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from .._base.jit import jit
from .._base.types import Array, Floats, Ints
from .sequences import UNKNOWN, Markov, Sequences, word_tables

#: The Dirichlet prior of a column is this many sites of background.
_PRIOR_SITES = 1.5
#: How far the ends may move at once.
_FLANK = 6
#: The most that a column like the background costs, so that the halves of a spaced motif stay together.
_GAP_COST = 2.5
_SWEEPS = 24


@jit
def _draw_sites(words: Array, starts: Ints, tables: Floats, inverse: Floats, odds: float, draws: Floats) -> Array:
    """Each promoter's site as 2 x position + strand, or -1. ``inverse`` is 1 / background of each window."""
    sites = np.full(len(draws), -1, np.int64)
    weights = np.empty(2 * (starts[1:] - starts[:-1]).max())
    for s in range(len(draws)):
        first, n = np.uint64(starts[s]), np.uint64(starts[s + 1] - starts[s])
        total = 0.0
        for i in range(n):
            plus = minus = inverse[first + i]
            for block in range(len(tables)):
                word = words[first + i + np.uint64(4 * block)]
                plus *= tables[block, word, 0]
                minus *= tables[block, word, 1]
            weights[i + i], weights[i + i + np.uint64(1)] = plus, minus
            total += plus + minus
        left = draws[s] * (total + 2 * n / odds)
        if left < total:
            for j in range(2 * np.int64(n)):
                left -= weights[j]
                if left < 0:
                    sites[s] = 2 * starts[s] + j
                    break
    return sites


@dataclass(frozen=True, eq=False)
class Alignment:
    """The counts (positions x ``ACGT``) of aligned sites."""

    counts: Floats
    n_sites: int


class Sampler:
    """Samples motifs of ``narrowest`` to ``widest`` positions in these promoters."""

    def __init__(self, sequences: Sequences, markov: Markov, narrowest: int, widest: int) -> None:
        self.sequences, self.narrowest, self.widest = sequences, narrowest, widest
        self.bases = markov.bases
        self._surprise = np.concatenate([[0], -np.cumsum(markov.log_probabilities(sequences))])
        self._inverse: dict[int, Floats] = {}

    def _draw(self, matrix: Floats, share: float, rng: np.random.Generator) -> Ints:
        width = len(matrix)
        if width not in self._inverse:
            self._inverse[width] = np.exp(self._surprise[width:] - self._surprise[:-width])
        columns = np.zeros((-(-width // 4) * 4, 5, 2))
        columns[:width, :4, 0] = np.log(np.maximum(matrix, 1e-12))
        columns[:width, :4, 1] = columns[:width, :4, 0][::-1, ::-1]
        columns[:width, UNKNOWN] = -np.inf
        sequences = self.sequences
        tables, draws = np.exp(word_tables(columns)), rng.random(len(sequences))
        sites = _draw_sites(sequences.words, sequences.starts, tables, self._inverse[width], share / (1 - share), draws)
        return sites[sites >= 0]

    def _count(self, sites: Ints, width: int) -> Floats:
        """The counts of the sites and their flanks, within their own promoters."""
        starts, flank = self.sequences.starts, max(_FLANK, self.narrowest - width)
        first, reverse = sites[:, None] // 2, sites[:, None] % 2 == 1
        offsets = np.arange(-flank, width + flank)
        positions = first + np.where(reverse, offsets[::-1], offsets)
        owner = np.searchsorted(starts, first, "right")
        inside = (positions >= starts[owner - 1]) & (positions < starts[owner])
        codes = self.sequences.codes[positions]
        cells = np.where(reverse, 3 - codes, codes) + 4 * np.arange(len(offsets))
        counts = np.bincount(cells[inside & (codes != UNKNOWN)], minlength=4 * len(offsets))
        return counts.reshape(-1, 4).astype(np.float64)

    def _best_columns(self, counts: Floats) -> slice:
        """The run of columns with the largest Bayes factor against the background."""
        prior = _PRIOR_SITES * self.bases
        evidence = (gammaln(counts + prior) - gammaln(prior) - counts * np.log(self.bases)).sum(axis=1)
        evidence += gammaln(_PRIOR_SITES) - gammaln(counts.sum(axis=1) + _PRIOR_SITES)
        # A column must also earn a share of each site, or a large cluster would add every faint flank.
        evidence -= 1 + 0.05 * counts.sum(axis=1).max()
        total = np.concatenate([[0], np.cumsum(np.maximum(evidence, -_GAP_COST))])
        ends = np.arange(len(total))
        widths = ends - ends[:, None]
        gain = np.where((widths >= self.narrowest) & (widths <= self.widest), total - total[:, None], -np.inf)
        return slice(*divmod(int(gain.argmax()), len(total)))

    def _settle(self, matrix: Floats, share: float, rng: np.random.Generator, n_draws: int) -> Alignment:
        """The mean counts over several draws of the sites, with the ends moved."""
        sites = np.concatenate([self._draw(matrix, share, rng) for _ in range(n_draws)])
        counts = self._count(sites, len(matrix)) / n_draws
        return Alignment(counts[self._best_columns(counts)], len(sites) // n_draws)

    def run(self, seed: Floats, rng: np.random.Generator) -> list[Alignment]:
        """Start from the sites of a word (positions x allowed bases); return their alignment and the final one.

        The first is kept because a chain may leave a cluster's own motif for one that all promoters have.
        """
        n, prior = len(self.sequences), _PRIOR_SITES * self.bases
        word = np.where(seed.all(axis=1, keepdims=True), self.bases, seed)
        first = self._settle(word, 0.9, rng, 1)
        matrix, share = 0.7 * word + 0.3 * self.bases, 0.6
        for sweep in range(_SWEEPS):
            sites = self._draw(matrix, share, rng)
            counts = self._count(sites, len(matrix))
            flank = (len(counts) - len(matrix)) // 2
            counts = counts[self._best_columns(counts) if sweep % 2 else slice(flank, -flank)]
            matrix = rng.standard_gamma(counts + prior) + 1e-12
            matrix /= matrix.sum(axis=1, keepdims=True)
            share = min(rng.beta(len(sites) + 1, n - len(sites) + 1), 0.99)
        mean = (counts + prior) / (counts + prior).sum(axis=1, keepdims=True)
        found = [self._settle(mean, share, rng, 4), first]
        return [alignment for alignment in found if alignment.n_sites > 1 and alignment.counts.any(axis=1).all()]
