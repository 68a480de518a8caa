"""What ``stam`` and ``predict`` store of a structured classifier for each sample."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from .._base.types import Bools, Matrix
from ..evaluation.arrival import Arrival

if TYPE_CHECKING:
    from ..classify.stam import StAM

#: Beyond this many samples x nodes, only the roots and symptoms are stored, and three drivers a sample.
_MOST_PROBABILITIES = 20_000_000


def _too_many(model: "StAM", n_samples: int) -> bool:
    return n_samples * len(model.nodes_) > _MOST_PROBABILITIES


def stored_nodes(model: "StAM", n_samples: int) -> pd.Index:
    """The nodes whose probabilities are stored for so many samples."""
    nodes = model.nodes_.index
    return nodes[nodes.isin([*model.roots_["node"], *model.symptoms_.index])] if _too_many(model, n_samples) else nodes


def driver_table(model: "StAM", parts: list[Matrix], samples: pd.Index, readable: Bools) -> pd.DataFrame:
    """The symptoms behind each readable call. ``samples`` names the rows of the matrices in ``parts``."""
    top = 3 if _too_many(model, len(samples)) else 10
    found = pd.concat([model.explain(X, top) for X in parts], ignore_index=True)
    rows = np.repeat(np.arange(len(samples)), len(found) // len(samples))
    return found.assign(sample=samples[rows])[readable[rows]].reset_index(drop=True)


def node_table(arrival: Arrival, nodes: pd.Index) -> pd.DataFrame:
    """New samples x nodes. It is missing for a sample without a call, or without values on the training scale."""
    table = arrival.last.predict_nodes(arrival.X, nodes)
    table.loc[~arrival.readable] = np.nan
    return table
