"""The graph of a structured classifier: its shape, the weights of its nodes, and their calibration."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy import sparse

from .._base.jit import jit
from .._base.types import Array, Bools, Floats, Ints
from ..ontology import GeneMatch

#: The least probability that enters a deviance.
FLOOR = 1e-6


@dataclass(frozen=True)
class Graph:
    """Leaves first, then inner nodes, each after its children; the root is last."""

    #: One row a node: ``term``, ``name`` and ``depth``, by node id.
    nodes: pd.DataFrame
    #: Leaves x data columns.
    genes: sparse.csr_array
    #: Inner node ``i`` has the children ``children[starts[i]:starts[i + 1]]``.
    starts: Ints
    children: Ints

    @property
    def n_leaves(self) -> int:
        return self.genes.shape[0]


@lru_cache(maxsize=2)
def graph_of(match: GeneMatch) -> Graph:
    """Give each term with genes of its own a leaf, drop empty branches, and replace single-child nodes by the child.

    Its columns are the annotated ones. It depends on no sample, so all folds share it.
    """
    ontology, direct = match.ontology, match.direct[:, np.flatnonzero(match.annotated)]
    leaf_terms = np.flatnonzero(np.diff(direct.indptr))
    roots = ontology.roots.tolist()
    top = len(ontology)
    edges = np.concatenate([ontology.edges, [[root, top] for root in roots]])
    edges = edges[np.argsort(edges[:, 1], kind="stable")]
    lower, starts = edges[:, 0].tolist(), np.searchsorted(edges[:, 1], np.arange(top + 2)).tolist()
    node_of = np.full(top + 1, -1)
    node_of[leaf_terms] = np.arange(len(leaf_terms))
    standing: list[int] = node_of.tolist()  # the node that stands for each term, or -1
    inner_terms: list[int] = []
    children: list[int] = []
    ends = [0]
    root = roots[0] if len(roots) == 1 else top
    for term in [*range(top - 1, -1, -1), *([top] if root == top else [])]:
        if starts[term] == starts[term + 1] and term != root:
            continue
        family = {standing[child] for child in lower[starts[term] : starts[term + 1]]} | {standing[term]}
        family.discard(-1)
        if len(family) > 1 or term == root:
            standing[term] = len(leaf_terms) + len(inner_terms)
            inner_terms.append(term)
            children += sorted(family)
            ends.append(len(children))
        elif family:
            standing[term] = family.pop()

    terms = np.concatenate([leaf_terms, inner_terms]).astype(np.int64)
    ids, names = np.append(ontology.ids, ":root")[terms], np.append(ontology.names, "all terms")[terms]
    index = ids.copy()
    index[np.flatnonzero(np.isin(leaf_terms, inner_terms))] += ":direct"
    nodes = {"term": ids, "name": names, "depth": np.append(ontology.depth, -1)[terms]}
    return Graph(
        pd.DataFrame(nodes, pd.Index(index, name="node")), direct[leaf_terms], np.array(ends), np.array(children)
    )


@dataclass(frozen=True)
class Deviance:
    """Which held-out samples are diseased, and how each counts towards the quality q = 1 - D / D0."""

    disease: Bools
    #: 2 beta_k / (n_k D0), so that q = 1 + weights @ log p.
    weights: Floats
    #: D0, the deviance of the best constant prediction.
    baseline: float

    @classmethod
    def of(cls, disease: Bools, control_weight: float | None) -> "Deviance":
        counts = np.maximum(np.bincount(disease, minlength=2), 1)
        beta = counts / counts.sum() if control_weight is None else np.array([control_weight, 1 - control_weight])
        baseline = -2 * float(beta @ np.log(beta))
        return cls(disease, 2 * (beta / counts)[disease.astype(int)] / baseline, baseline)

    def chance_quality(self, n_leaves: int, n_samples: int) -> float:
        """About the best quality among so many leaves without signal: a gain in deviance of 2 log(leaves)."""
        return float(2 * np.log(n_leaves) / (n_samples * self.baseline))


@jit
def _propagate(
    starts: Ints,
    children: Ints,
    delta: float,
    disease: Bools,
    weights: Floats,
    quality: Floats,
    source: Ints,
    probabilities: Floats,
) -> None:
    """Fill in the inner nodes. One with a single surviving child shares that child's row of probabilities."""
    n_leaves, n = len(quality) - len(starts) + 1, len(disease)
    free = 0
    for leaf in range(n_leaves):
        free = max(free, source[leaf] + 1)
    for inner in range(len(starts) - 1):
        node, total, several, first = n_leaves + inner, 0.0, False, -1
        for at in range(starts[inner], starts[inner + 1]):
            child = children[at]
            if quality[child] > delta:
                total += quality[child] - delta
                first = child if first < 0 else first
                several |= source[child] != source[first]
        if not several:
            quality[node], source[node] = (quality[first], source[first]) if first >= 0 else (-np.inf, -1)
            continue
        row = probabilities[free]
        for i in range(n):
            row[i] = 0.0
        for at in range(starts[inner], starts[inner + 1]):
            child = children[at]
            if quality[child] > delta:
                share, other = (quality[child] - delta) / total, probabilities[source[child]]
                for i in range(n):
                    row[i] += share * other[i]
        q, product = 1.0, 1.0
        for i in range(n):  # one logarithm serves a run of samples with the same weight
            product *= max(row[i] if disease[i] else 1 - row[i], FLOOR)
            if i == n - 1 or weights[i + 1] != weights[i] or product < 1e-250:
                q, product = q + weights[i] * np.log(product), 1.0
        quality[node], source[node] = q, free
        free += 1


def propagate(graph: Graph, deviance: Deviance, quality: Floats, rows: Ints, held_out: Floats, delta: float) -> Floats:
    """The quality of every node. Leaf ``i`` has the probabilities ``held_out[rows[i]]``, if it survives."""
    n_inner = len(graph.starts) - 1
    probabilities = np.empty((len(held_out) + n_inner, held_out.shape[1]))
    probabilities[: len(held_out)] = held_out
    quality, source = np.append(quality, np.zeros(n_inner)), np.append(rows, np.zeros(n_inner, np.int64))
    _propagate(graph.starts, graph.children, delta, deviance.disease, deviance.weights, quality, source, probabilities)
    return quality


def surviving_edges(graph: Graph, quality: Floats, delta: float) -> tuple[Ints, Ints, Floats]:
    """Parents, children, and each child's share of its parent's mean, for the nodes that the root still reaches."""
    parents = np.repeat(np.arange(graph.n_leaves, len(quality)), np.diff(graph.starts))
    alive = (quality[graph.children] > delta) & (quality[parents] > delta)
    parents, children = parents[alive], graph.children[alive]
    reached = np.arange(len(quality)) == len(quality) - 1
    while not reached[children[reached[parents]]].all():
        reached[children[reached[parents]]] = True
    parents, children = parents[reached[parents]], children[reached[parents]]
    excess = quality[children] - delta
    return parents, children, excess / np.bincount(parents, excess)[parents]


def path_sums(shares: sparse.csr_array) -> sparse.csr_array:
    """Nodes x nodes: the share of each node in each of its ancestors, given ``shares[parent, child]``."""
    total = step = sparse.eye_array(shares.shape[0], format="csr")
    while step.nnz:
        step = shares @ step
        total = total + step
    return total


def redundancy(probabilities: Floats) -> float:
    """How often two symptoms (rows) agree on a disease sample (column); 1 for a single symptom."""
    n = len(probabilities)
    if n < 2:
        return 1.0
    agreements = sum((p.sum(axis=0) ** 2 - (p**2).sum(axis=0)).mean() for p in (probabilities, 1 - probabilities))
    return float(agreements / (n * (n - 1)))


def best_cutoff(probabilities: Floats, disease: Bools) -> float:
    """Halfway between the cut with the least balanced error and the midpoint of the two classes' means.

    The first alone is set by two extreme samples. It lies midway between neighbours, and is the middle one of ties.
    """
    levels, level = np.unique(probabilities, return_inverse=True)
    if len(levels) < 2 or disease.all() or not disease.any():
        return 0.5
    missed, cleared = (np.cumsum(np.bincount(level[side], minlength=len(levels))) for side in (disease, ~disease))
    errors: Array = (missed * cleared[-1] - cleared * missed[-1])[:-1]
    ties = np.flatnonzero(errors == errors.min())
    at = ties[len(ties) // 2]
    return float(levels[at : at + 2].sum() + probabilities[disease].mean() + probabilities[~disease].mean()) / 4
