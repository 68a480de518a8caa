"""The expression coherence of gene sets: the share of their pairs with close standardised profiles."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

import numpy as np
import pandas as pd
from scipy import sparse

from .._base.errors import InputError
from .._base.jit import jit
from .._base.parallel import parallel_map
from .._base.seeds import child_seeds
from .._base.threads import slices, thread_map
from .._base.types import Array, Bools, Floats, Ints, Matrix
from ..stats.testing import fdr, permutation_p
from ..study.matrix import as_matrix, refuse_infinite, take_columns, take_rows, to_dense

R = TypeVar("R")

#: Profiles are compared over at most this many random samples.
MAX_SAMPLES = 2000
#: The distance threshold comes from all pairs of at most this many random genes.
MAX_REFERENCE = 2048
_TILE = 512


def _standardised(values: Floats) -> Floats:
    """Columns with mean 0 and SD 1 over their observed values."""
    n = np.maximum((~np.isnan(values)).sum(axis=0), 2)
    centred = values - np.nansum(values, axis=0) / n
    return centred / np.sqrt(np.nansum(centred**2, axis=0) / (n - 1))


def _squared_distances(a: Floats, b: Floats) -> Floats:
    """Between standardised columns. As in R's ``dist``, sums over the shared samples are scaled up to all."""
    seen_a, seen_b = ~np.isnan(a), ~np.isnan(b)
    if seen_a.all() and seen_b.all():
        return 2 * (len(a) - 1 - a.T @ b)
    a, b = np.where(seen_a, a, 0), np.where(seen_b, b, 0)
    shared = seen_a.T.astype(np.float32) @ seen_b.astype(np.float32)
    sums = np.vstack([a * a, seen_a, -2 * a]).T @ np.vstack([seen_b, b * b, b])
    return np.where(shared >= 3, sums * len(a) / np.maximum(shared, 1), np.inf)


def _usable(X: Matrix) -> Bools:
    """Genes that vary, and have 3 or more values and at least half as many as the median gene."""
    observed, varies = [], []
    for part in slices(X.shape[1], _TILE):
        values = to_dense(X[:, part])
        if np.isinf(values).any():
            raise refuse_infinite()
        observed.append((~np.isnan(values)).sum(axis=0))
        varies.append(np.fmax.reduce(values) > np.fmin.reduce(values))
    n = np.concatenate(observed)
    return np.concatenate(varies) & (n >= max(3, np.median(n) / 2))


def _tiles(X: Matrix, genes: Ints, use: Callable[[slice, slice, Floats], R]) -> list[R]:
    """Call ``use(rows, columns, squared distances)`` for the tiles on and above the diagonal."""
    parts = slices(len(genes), _TILE)

    def profiles(index: int) -> Floats:
        return _standardised(to_dense(take_columns(X, genes[parts[index]])))

    load = profiles if sparse.issparse(X) else cache(profiles)

    def row(i: int) -> list[R]:
        own = load(i)
        return [use(parts[i], parts[j], _squared_distances(own, load(j))) for j in range(i, len(parts))]

    return [result for results in thread_map(row, range(len(parts))) for result in results]


@dataclass(frozen=True, eq=False)
class Neighbours:
    """Which pairs of genes are close, as one bit each."""

    #: The columns of X that have a usable profile; the rows and bits below stand for these.
    genes: Ints
    bits: Array
    distance: float
    n_samples: int


def close_pairs(X: Matrix, columns: Ints, percentile: float, seed: int) -> Neighbours:
    """Mark the pairs among these columns that are closer than the percentile of distances between random genes."""
    if not 0 < percentile < 100:
        raise InputError(f"percentile is {percentile!r}. Give a number between 0 and 100, such as 5.")
    rng = np.random.default_rng(seed)
    X = take_columns(as_matrix(take_rows(X, np.sort(rng.permutation(X.shape[0])[:MAX_SAMPLES]))), columns)
    X = X.tocsc() if sparse.issparse(X) else X
    genes = np.flatnonzero(_usable(X))
    if len(genes) < 3:
        raise InputError(
            f"Only {len(genes)} gene(s) with a promoter vary over three or more samples, so profiles cannot be "
            "compared. Give more genes or samples."
        )

    def pairs(rows: slice, others: slice, squared: Floats) -> Array:
        return squared[np.triu_indices(len(squared), 1)] if rows == others else squared.ravel()

    reference = np.concatenate(_tiles(X, np.sort(rng.permutation(genes)[:MAX_REFERENCE]), pairs))
    limit = max(float(np.percentile(reference, percentile, method="higher")), 0)
    bits = np.zeros((len(genes), -(-len(genes) // 64) * 8), dtype=np.uint8)

    def mark(rows: slice, others: slice, squared: Floats) -> None:
        close = squared < limit - 1e-9 * X.shape[0]  # equal distances stay equal whatever the rounding
        if rows == others:
            close = np.triu(close, 1)
            close |= close.T
        for first, second, block in ((rows, others, close), (others, rows, close.T)):
            bits[first, second.start // 8 : -(-second.stop // 8)] = np.packbits(block, axis=1, bitorder="little")

    _tiles(X, genes, mark)
    return Neighbours(columns[genes], bits.view("<u8"), limit**0.5, X.shape[0])


@jit
def _running_pairs(bits: Array, order: Ints, uniform: Floats) -> Array:
    """Draw genes without replacement, by a row of ``uniform``; count the close pairs among the first 1, 2, ..."""
    pairs = np.empty(uniform.shape, np.int64)
    for draw in range(len(uniform)):
        members = np.zeros(bits.shape[1], np.uint64)
        total = np.uint64(0)
        for n in range(uniform.shape[1]):
            pick = n + int(uniform[draw, n] * (len(order) - n))
            gene = order[pick]
            order[pick], order[n] = order[n], gene
            for j in range(len(members)):  # the compiler turns these lines into one instruction that counts bits
                x = bits[gene, j] & members[j]
                x -= (x >> np.uint64(1)) & np.uint64(0x5555555555555555)
                x = (x & np.uint64(0x3333333333333333)) + ((x >> np.uint64(2)) & np.uint64(0x3333333333333333))
                x = (x + (x >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
                total += (x * np.uint64(0x0101010101010101)) >> np.uint64(56)
            members[gene >> 6] |= np.uint64(1) << np.uint64(gene & 63)
            pairs[draw, n] = total
    return pairs


def _random_pairs(task: tuple[int, int], bits: Array, sizes: Ints) -> Ints:
    """Draws x sizes: close pairs in random sets. One ordering serves every size."""
    n_draws, rng = task[0], np.random.default_rng(task[1])
    return _running_pairs(bits, np.arange(len(bits)), rng.random((n_draws, sizes.max(initial=1))))[:, sizes - 1]


def close_members(neighbours: Neighbours, members: Bools) -> Ints:
    """For each member of a set, how many other members are close to it."""
    mask = np.zeros(neighbours.bits.shape[1] * 64, dtype=np.bool_)
    mask[: len(members)] = members
    shared = neighbours.bits[members] & np.packbits(mask, bitorder="little").view("<u8")
    return np.bitwise_count(shared).sum(axis=1, dtype=np.int64)


def coherence(neighbours: Neighbours, sets: Bools, n_permutations: int, seed: int, n_jobs: int | None) -> pd.DataFrame:
    """Each set's coherence, that of random sets of its size, and the p-value. ``sets`` is sets x usable genes."""
    sizes = sets.sum(axis=1)
    observed = np.array([close_members(neighbours, members).sum() // 2 for members in sets])
    draws = [part.stop - part.start for part in slices(n_permutations, 250)]
    tasks = zip(draws, child_seeds(seed, len(draws)), strict=True)
    null = np.vstack(
        parallel_map(_random_pairs, tasks, neighbours.bits, sizes.clip(1), n_jobs=n_jobs, description="Random sets")
    )
    n_pairs = np.where(sizes > 1, sizes * (sizes - 1) / 2, np.nan)
    score, random = observed / n_pairs, null / n_pairs
    return pd.DataFrame(
        {"n_genes": sizes, "coherence": score, "expected": random.mean(axis=0), "p_value": permutation_p(score, random)}
    )


def shared_profiles(neighbours: Neighbours, members: Bools) -> pd.DataFrame:
    """For each member, whether more of its close genes are in the set than chance would put there."""
    from ..ontology.overrepresentation import p_values

    n_close = close_members(neighbours, members)
    anywhere = np.bitwise_count(neighbours.bits[members]).sum(axis=1, dtype=np.int64)
    n_others, n_all = len(n_close) - 1, len(members) - 1
    p = p_values(n_close, n_others, anywhere, n_all) if n_others > 0 else np.ones(len(n_close))
    return pd.DataFrame({"n_close": n_close, "expected": anywhere * n_others / n_all, "p_value": p, "q_value": fdr(p)})
