"""Agglomerative clustering by nearest-neighbour chains, in bounded memory.

No distance matrix is kept. A cluster's row of distances is computed when the chain reaches it, held in a pool of
fixed size, and brought up to date by replaying the merges that it missed (Lance and Williams' recurrences).
"""

import threading
from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np

from .._base.jit import jit
from .._base.types import Array, Floats, Ints

LINKAGES = ("average", "complete", "ward")
AVERAGE, COMPLETE, WARD = range(3)
#: Distances held at once: 256 MB.
POOL_VALUES = 1 << 25
#: Large pools in use at once, so that memory stays bounded on many cores.
_LARGE_POOLS = threading.BoundedSemaphore(4)


@dataclass(frozen=True)
class Tree:
    """Merges by rising height; each joins the clusters that hold objects ``left`` and ``right``."""

    left: Ints
    right: Ints
    heights: Floats

    def cut(self, n_clusters: int) -> Ints:
        """Labels from 0, as R's ``cutree(tree, k)``."""
        parent = np.arange(len(self.left) + 1)
        n_merges = len(parent) - n_clusters
        parent[self.right[:n_merges]] = self.left[:n_merges]
        while not np.array_equal(parent, above := parent[parent]):
            parent = above
        return np.unique(parent, return_inverse=True)[1]


@jit
def _joined(linkage: int, to_a: float, to_b: float, between: float, n_a: float, n_b: float, n: float) -> float:
    """The distance from the union of two clusters to a third of size ``n``."""
    if linkage == AVERAGE:
        return (n_a * to_a + n_b * to_b) * (1 / (n_a + n_b))
    if linkage == COMPLETE:
        return to_a if to_a > to_b else to_b
    return ((n + n_a) * to_a + (n + n_b) * to_b - n * between) * (1 / (n + n_a + n_b))


@jit
def _squares(columns: Floats, point: Floats, out: Floats) -> None:
    """Squared distances from a point to every object, four conditions to a sweep."""
    for j in range(len(out)):
        out[j] = 0.0
    for e in range(0, len(columns), 4):
        x0, x1, x2, x3 = columns[e], columns[e + 1], columns[e + 2], columns[e + 3]
        p0, p1, p2, p3 = point[e], point[e + 1], point[e + 2], point[e + 3]
        for j in range(len(out)):
            d0, d1, d2, d3 = x0[j] - p0, x1[j] - p1, x2[j] - p2, x3[j] - p3
            out[j] += d0 * d0 + d1 * d1 + d2 * d2 + d3 * d3


@jit
def _measure(
    columns: Floats, linkage: int, root: bool, first: int, n: float, following: Ints, row: Floats, scratch: Floats
) -> None:
    """Distances from a cluster, given as a linked list of its ``n`` members, to every single object."""
    point = np.empty(len(columns))
    member, count = first, 0
    while member >= 0:
        count += 1
        for e in range(len(point)):
            x = columns[e, member]
            point[e] = point[e] + (x - point[e]) / count if linkage == WARD and count > 1 else x
        member = following[member]
        if linkage == WARD and member >= 0:  # only the mean is needed
            continue
        _squares(columns, point, scratch)
        scale = 2 * n / (n + 1) if linkage == WARD else 1.0
        for j in range(len(row)):
            d = np.sqrt(scratch[j]) if root else scratch[j] * scale
            row[j] = d if count == 1 or linkage == WARD else _joined(linkage, row[j], d, 0.0, count - 1.0, 1.0, 1.0)


@jit
def _chain(columns: Floats, linkage: int, root: bool, pool: Floats, bits: Ints, pairs: Array, merges: Floats) -> None:
    """Fill ``pairs`` and ``merges`` (distance, both sizes, height). A cluster goes by its first object.

    ``bits`` is the pool read as integers, whose order is the same and whose minimum vectorises.
    """
    n = columns.shape[1]
    book, figures = np.empty((7, n), np.int64), np.empty((3, n))
    row_of, owner, replayed, following, last, chain, chained = (
        book[0],
        book[1],
        book[2],
        book[3],
        book[4],
        book[5],
        book[6],
    )
    size, height, scratch = figures[0], figures[1], figures[2]
    for i in range(n):
        row_of[i], owner[i], following[i], last[i], chained[i], size[i], height[i] = -1, -1, -1, i, 0, 1.0, 0.0
    done, depth, chain[0], chained[0] = 0, 1, 0, 1
    while done < n - 1:
        top, below = chain[depth - 1], chain[max(depth - 2, 0)]
        for c in (below, top):
            if row_of[c] < 0:  # take a free row, or that of the smallest cluster
                r, smallest = 0, np.inf
                for candidate in range(len(pool)):
                    holder = owner[candidate]
                    if holder < 0:
                        r = candidate
                        break
                    if size[holder] < smallest and holder != top and holder != below:
                        r, smallest = candidate, size[holder]
                if owner[r] >= 0:
                    row_of[owner[r]] = -1
                owner[r], row_of[c], replayed[c] = c, r, 0
                _measure(columns, linkage, root, c, size[c], following, pool[r], scratch)
            row, n_c = pool[row_of[c]], size[c]
            for m in range(replayed[c], done):
                i, j = pairs[m, 0], pairs[m, 1]
                row[i] = _joined(linkage, row[i], row[j], merges[m, 0], merges[m, 1], merges[m, 2], n_c)
                row[j] = np.inf
            row[c], replayed[c] = np.inf, done

        order = bits[row_of[top]]
        least = order[0]
        for at in range(n):
            least = min(least, order[at])
        if order[below] > least:
            nearest = 0
            while order[nearest] != least:
                nearest += 1
            if not chained[nearest]:  # if it is, the two distances differ by rounding alone
                chain[depth], chained[nearest] = nearest, 1
                depth += 1
                continue

        a, b = min(top, below), max(top, below)
        row, other = pool[row_of[a]], pool[row_of[b]]
        between, n_a, n_b = row[b], size[a], size[b]
        for at in range(n):
            row[at] = _joined(linkage, row[at], other[at], between, n_a, n_b, size[at])
        # A merge is never listed below the two that it builds on, whatever the rounding.
        height[a] = max(between, height[a], height[b])
        pairs[done, 0], pairs[done, 1] = a, b
        merges[done, 0], merges[done, 1], merges[done, 2], merges[done, 3] = between, n_a, n_b, height[a]
        done += 1
        size[a], replayed[a], owner[row_of[b]] = n_a + n_b, done, -1
        following[last[a]] = b
        last[a], chained[a], chained[b] = last[b], 0, 0
        depth -= 2
        if depth == 0:
            depth, chain[0], chained[a] = 1, a, 1


def agglomerate(values: Array, linkage: str, *, squared: bool = False, pool_values: int = POOL_VALUES) -> Tree:
    """Build the tree of the rows of a finite matrix, as R's ``hclust(dist(values), linkage)``; Ward is ``ward.D2``.

    With ``squared``, the distances are squared first (``ward.D``). Time is quadratic in the number of rows.
    """
    n, p = values.shape
    root = linkage == "average" and not squared
    columns = np.zeros((p + -p % 4, n))
    columns[:p] = values.T
    pairs, merges = np.empty((n - 1, 2), np.uint32), np.empty((n - 1, 4))
    with _LARGE_POOLS if n * n > POOL_VALUES // 8 else nullcontext():
        pool = np.empty((min(n, max(pool_values // n, 3)), n))
        _chain(columns, LINKAGES.index(linkage), root, pool, pool.view(np.int64), pairs, merges)
    order = np.argsort(merges[:, 3], kind="stable")
    left, right = pairs[order].astype(np.int64).T
    heights = merges[order, 3]
    return Tree(left, right, heights if root or squared else np.sqrt(np.abs(heights)))
