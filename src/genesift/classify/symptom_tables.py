"""What the nodes' probabilities say about samples: how reliable each node is, and which patients are alike."""

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist, pdist, squareform

from .._base.types import Array, Bools, Floats, Ints

#: A sample shows a symptom when the node's probability is above this.
PRESENT = 0.5
_MOST_STRATA, _MOST_CLUSTERED = 6, 1000
#: Strata must differ by this much in the mean probability of some symptom, and have this mean silhouette.
_LEAST_GAP, _LEAST_SILHOUETTE = 0.3, 0.25
#: An unsupported symptom is named for at most this many genes.
_NAMING_GENES = 3


def with_labels(nodes: pd.DataFrame, supported: Bools | bool) -> pd.DataFrame:
    """Add ``supported`` and ``label``: the name of a supported term or a root, else the leading genes, else the id."""
    leading = np.array([", ".join(genes.split(", ")[:_NAMING_GENES]) for genes in nodes["genes"]], object)
    named = supported | (nodes.get("kind") == "root")
    label = np.where(named, nodes["name"], np.where(leading != "", leading, nodes["term"]))
    return nodes.assign(supported=supported, label=label)


def node_accuracy(probabilities: pd.DataFrame, nodes: pd.DataFrame, y: Array) -> pd.DataFrame:
    """Each node's sensitivity and specificity. ``nodes`` gives its ``positive`` class and its ``cutoff``."""
    nodes = nodes.loc[probabilities.columns]
    table = pd.DataFrame(np.nan, nodes.index, ["sensitivity", "specificity"])
    for positive, own in nodes.groupby("positive", sort=False):
        shown, disease = probabilities[own.index].to_numpy() > own["cutoff"].to_numpy(), y == positive
        if disease.any():
            table.loc[own.index, "sensitivity"] = shown[disease].mean(axis=0)
        if not disease.all():
            table.loc[own.index, "specificity"] = 1 - shown[~disease].mean(axis=0)
    return table


def _strata(profiles: Floats) -> Ints:
    """Cut Ward's tree where the silhouette is best; one stratum where no cut is clear. The largest is 1."""
    from sklearn.metrics import silhouette_score

    sample = profiles[:: -(-len(profiles) // _MOST_CLUSTERED)]
    strata, best = np.zeros(len(profiles), np.int64), _LEAST_SILHOUETTE
    if len(sample) < 4 or not profiles.shape[1]:
        return strata + 1
    distances = pdist(sample)
    tree, square = linkage(distances, "ward"), squareform(distances)
    for n_strata in range(2, min(_MOST_STRATA, len(sample) // 2) + 1):
        cut = fcluster(tree, n_strata, "maxclust") - 1
        means = np.array([sample[cut == k].mean(axis=0) for k in range(cut.max() + 1)])
        if len(means) > 1 and pdist(means, "chebyshev").min() >= _LEAST_GAP:
            score = silhouette_score(square, cut, metric="precomputed")
            if score > best:
                strata, best = cut if len(cut) == len(profiles) else cdist(profiles, means).argmin(axis=1), score
    return np.argsort(np.argsort(-np.bincount(strata), kind="stable"))[strata] + 1


def stratify(probabilities: pd.DataFrame, symptoms: pd.DataFrame, y: Array, positives: Array) -> pd.DataFrame:
    """Group the samples of each disease by its symptoms. ``row`` is the position in ``probabilities``."""
    tables = []
    for positive in positives:
        rows, own = np.flatnonzero(y == positive), symptoms.index[symptoms["positive"] == positive]
        profiles, terms = probabilities[own].to_numpy(np.float64)[rows], symptoms.loc[own, "term"].to_numpy()
        shown = profiles > PRESENT
        table = {
            "row": rows,
            "positive": y[rows],
            "stratum": _strata(profiles) if len(rows) else rows,
            "n_symptoms": shown.sum(axis=1),
            "symptoms": np.array([", ".join(terms[present]) for present in shown], object),
        }
        tables.append(pd.DataFrame(table, probabilities.index[rows]))
    return pd.concat(tables).sort_values("row").rename_axis("sample")
