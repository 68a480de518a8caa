"""What ``shrunken_centroids`` and ``stam`` share: the test set, and the table of calls on unseen samples."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from .._base.errors import InputError, listing
from .._base.types import Array, Floats
from ..classify.centroids import confident_calls
from ..classify.metrics import accuracy_summary
from ..stats.labels import encode_labels
from ._inputs import column


def labels_of(test: AnnData, groupby: str, classes: Array) -> Array:
    """The test samples' labels, spelt as in training; None without a label."""
    own = column(test.obs, groupby, "sample column of the test set:").to_numpy(object)
    codes = encode_labels([*np.repeat(classes, len(own) + 1), *own]).codes
    known, codes = codes[: -len(own) : len(own) + 1], codes[-len(own) :]
    at = pd.Index(known).get_indexer(codes)
    if ((at < 0) & (codes >= 0)).any():
        raise InputError(
            f"The test set has the class {listing(pd.unique(own[(at < 0) & (codes >= 0)]))}, which the training "
            f"data lacks. Use the classes {listing(classes)}, or blank those labels."
        )
    return np.append(classes.astype(object), None)[at]


def calls_table(samples: pd.Index, labels: Array, probabilities: Floats, classes: Array, min_gap: float = 0) -> Any:
    """A row for each sample: ``label``, ``predicted`` and ``p_<class>``."""
    table = pd.DataFrame(probabilities, pd.Index(samples, name="sample"), [f"p_{name}" for name in classes])
    table.insert(0, "label", pd.Categorical(labels, classes))
    table.insert(1, "predicted", pd.Categorical(confident_calls(probabilities, classes, min_gap), classes))
    return table


def accuracy_of(calls: pd.DataFrame, source: str, units: Any = None) -> dict[str, Any]:
    """The accuracy of the likeliest class, over the calls that have a label. ``units`` are their patients."""
    known = calls[calls["label"].notna()]
    if known.empty:
        return {}
    p = known.filter(regex="^p_").to_numpy()
    figures = accuracy_summary(known["label"].cat.codes.to_numpy(np.int64), p.argmax(axis=1), p, p.shape[1], units)
    return {"accuracy_from": source, "n_unseen": len(known), **figures}
