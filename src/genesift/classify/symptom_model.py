"""One disease against the rest: from fitted leaves to a calibrated graph and its symptoms."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import bdtrc

from .._base.types import Array, Bools, Floats, Ints
from .symptom_graph import Deviance, Graph, best_cutoff, path_sums, propagate, redundancy, surviving_edges
from .symptom_leaves import Leaves
from .symptom_tables import with_labels

CALIBRATION = ["delta", "n_symptoms", "deviance_ratio", "redundancy", "score"]


@dataclass(frozen=True)
class Columns:
    """For each column of the data: its name, its gene's number in the ontology, and that gene's symbol."""

    names: Array
    genes: Ints
    symbols: Array


def _surviving_columns(leaves: Leaves, leaf: int) -> tuple[Ints, Floats]:
    part = slice(*leaves.weights.indptr[leaf : leaf + 2])
    return leaves.weights.indices[part], leaves.weights.data[part]


def _gene_set(leaves: Leaves, leaf: int, columns: Columns) -> frozenset[int]:
    return frozenset(columns.genes[_surviving_columns(leaves, leaf)[0]].tolist())


def borrowers(leaves: Leaves, members: sparse.csr_array, columns: Columns, floor: float) -> Bools:
    """The leaves that owe most of their signal to terms that differ as a whole.

    A broad term with a few genes from each of two such terms calls both groups of patients, and would hide them both.
    """
    strong, excess, sizes = leaves.strength > 4, leaves.strength - 1, np.diff(members.indptr)
    n_strong = members @ strong.astype(np.int64)
    chance = bdtrc(n_strong - 1, sizes, strong.mean())
    whole = np.flatnonzero((2 * n_strong >= sizes) & (chance < 0.01 / len(sizes)) & (leaves.quality > floor))
    claimed, owners, total = np.zeros(len(strong), bool), set(), members @ excess
    for leaf in whole[np.lexsort((-leaves.quality[whole], chance[whole]))].tolist():
        own = members.indices[members.indptr[leaf] : members.indptr[leaf + 1]]
        if 2 * excess[own] @ claimed[own] <= max(total[leaf], 0):
            claimed[own] = True
            owners.add(_gene_set(leaves, leaf, columns))
    borrowed = members @ (excess * claimed)
    found = (borrowed > 0) & (2 * borrowed > total)
    for leaf in np.flatnonzero(found).tolist():
        found[leaf] = _gene_set(leaves, leaf, columns) not in owners
    return found


def distinct_leaves(leaves: Leaves, columns: Columns, eligible: Bools, most: float) -> list[list[int]]:
    """Eligible leaves, best first, grouped by their surviving genes; up to the first of group ``most + 1``."""
    above = np.flatnonzero(eligible)
    groups: dict[frozenset[int], list[int]] = {}
    for leaf in above[np.argsort(-leaves.quality[above], kind="stable")].tolist():
        groups.setdefault(_gene_set(leaves, leaf, columns), []).append(leaf)
        if len(groups) > most:
            break
    return list(groups.values())


def _qualities(
    graph: Graph, leaves: Leaves, deviance: Deviance, groups: list[list[int]], deltas: Floats
) -> list[Floats]:
    """The quality of every node at each delta, with only the leaves of ``groups`` in play."""
    used = np.array([leaf for group in groups for leaf in group], np.int64)
    quality, rows = np.full(graph.n_leaves, -np.inf), np.full(graph.n_leaves, -1)
    quality[used], rows[used] = leaves.quality[used], np.arange(len(used))
    held_out = leaves.probabilities(used)
    return [propagate(graph, deviance, quality, rows, held_out, float(delta)) for delta in deltas]


def calibrate(
    graph: Graph, leaves: Leaves, deviance: Deviance, groups: list[list[int]], floor: float, most: int, alpha: float
) -> pd.DataFrame:
    """Score the smallest deltas that leave 1, 2, ... ``most`` distinct leaves, the largest delta first."""
    best = np.array([group[0] for group in groups], np.int64)
    tops = leaves.quality[best]
    deltas = np.unique(np.append(tops[1:], floor)[:most])[::-1]
    deltas = deltas[deltas < tops[0]] if deltas[-1] < tops[0] else np.array([max(floor, tops[0] - 1e-9)])
    sizes = (tops > deltas[:, None]).sum(axis=1)
    ratios = 1 - np.array([quality[-1] for quality in _qualities(graph, leaves, deviance, groups, deltas)])
    in_disease = leaves.probabilities(best)[:, deviance.disease]
    overlap = np.array([redundancy(in_disease[:size]) for size in sizes])
    scores = alpha * ratios + (1 - alpha) * overlap
    return pd.DataFrame(dict(zip(CALIBRATION, (deltas, sizes, ratios, overlap, scores), strict=True)))


@dataclass(frozen=True)
class Diagnosis:
    """What is left of the graph at one delta. Nodes run from the root down; the leaves come last."""

    nodes: pd.DataFrame
    edges: pd.DataFrame
    symptoms: pd.DataFrame
    #: Leaves x columns, and each leaf's constant.
    weights: sparse.csr_array
    intercept: Floats
    #: Nodes x leaves.
    mixing: sparse.csr_array
    #: Nodes x held-out samples.
    held_out: Floats
    cutoff: float
    delta: float
    #: The deltas tried.
    calibration: pd.DataFrame


def _describe_leaves(leaves: Leaves, kept: Ints, columns: Columns) -> dict[str, list[int | str]]:
    described: dict[str, list[int | str]] = {"n_genes": [], "genes": [], "probes": []}
    for leaf in kept:
        used, weights = _surviving_columns(leaves, leaf)
        used = used[np.lexsort((columns.names[used], -np.abs(weights * leaves.sd[used]).round(12)))]
        symbols = dict.fromkeys(columns.symbols[used])
        described["n_genes"].append(len(symbols))
        described["genes"].append(", ".join(symbols))
        described["probes"].append(", ".join(columns.names[used]))
    return described


def _symptoms(nodes: pd.DataFrame, groups: list[list[str]]) -> pd.DataFrame:
    """One row for each group of leaves, under a supported term if it has one; then the deepest, smallest and first."""
    keys = zip(~nodes["supported"], -nodes["depth"], nodes["n_measured"], nodes.index, strict=True)
    precedence = dict(zip(nodes.index, keys, strict=True))
    groups = [sorted(group, key=precedence.__getitem__) for group in groups]
    head = {leaf: group[0] for group in groups for leaf in group}
    nodes["symptom"] = [head.get(node, "") for node in nodes.index]
    terms, weight = nodes["term"].to_dict(), nodes["weight"].to_dict()
    described = ["label", "supported", "term", "name", "genes", "probes", "n_genes", "quality"]
    table = nodes.loc[[group[0] for group in groups], described]
    table["weight"] = np.array([sum(weight[leaf] for leaf in group) for group in groups], np.float64)
    table["other_terms"] = [", ".join(terms[leaf] for leaf in group[1:]) for group in groups]
    return table.sort_values("weight", ascending=False, kind="stable")


def diagnose(
    graph: Graph,
    leaves: Leaves,
    deviance: Deviance,
    groups: list[list[int]],
    delta: float,
    calibration: pd.DataFrame,
    columns: Columns,
    supported: Bools,
    tracked: Bools,
    prior: float,
) -> Diagnosis:
    """Shrink the graph. With no leaf left, the root's probability is the prior. ``supported`` is for all nodes."""
    (quality,) = _qualities(graph, leaves, deviance, groups, np.array([delta]))
    parents, children, shares = surviving_edges(graph, quality, delta)
    root = len(quality) - 1
    alive = np.union1d(children, [root])
    kept = np.union1d(alive, np.flatnonzero(tracked))[::-1]
    kept_leaves = kept[kept < graph.n_leaves]
    n_inner = len(kept) - len(kept_leaves)
    position = np.empty(len(quality), np.int64)
    position[kept] = np.arange(len(kept))
    flow = path_sums(sparse.csr_array((shares, (position[parents], position[children])), (len(kept), len(kept))))
    mixing = flow[:, n_inner:]
    held_out = mixing @ leaves.probabilities(kept_leaves)
    if not len(children):
        held_out[0], quality[root] = prior, 0.0

    nodes = graph.nodes.iloc[kept].copy()
    nodes["kind"] = ["root"] + ["inner"] * (n_inner - 1) + ["leaf"] * len(kept_leaves)
    nodes["survives"] = np.isin(kept, alive)
    nodes["quality"] = np.append(quality[kept[:n_inner]], leaves.quality[kept_leaves])
    nodes["weight"] = flow[[0]].toarray()[0]
    nodes["threshold"] = np.append(np.full(n_inner, np.nan), leaves.threshold[kept_leaves])
    nodes["n_measured"] = np.append(np.zeros(n_inner, np.int64), np.diff(graph.genes.indptr)[kept_leaves])
    for name, values in _describe_leaves(leaves, kept_leaves, columns).items():
        nodes[name] = [0 if name == "n_genes" else ""] * n_inner + values
    nodes = with_labels(nodes, supported[kept])
    ids, surviving = graph.nodes.index.to_numpy(), set(children.tolist())
    named = [[ids[leaf] for leaf in group if leaf in surviving] for group in groups]
    symptoms = _symptoms(nodes, [group for group in named if group])
    return Diagnosis(
        nodes,
        pd.DataFrame({"parent": ids[parents], "child": ids[children], "weight": shares})[::-1],
        symptoms,
        leaves.weights[kept_leaves],
        leaves.intercept[kept_leaves],
        mixing,
        held_out,
        best_cutoff(held_out[0], deviance.disease),
        delta,
        calibration,
    )
