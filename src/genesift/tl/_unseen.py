"""What ``shrunken_centroids`` and ``stam`` share: the test set, and the table of calls on unseen samples."""

from typing import Any

import numpy as np
import pandas as pd

from .._base.types import Array, Floats, Ints
from ..classify.centroids import confident_codes
from ..classify.metrics import accuracy_summary
from ..classify.validation import Calls
from ._calls import call_table


def calls_table(samples: pd.Index, codes: Ints, probabilities: Floats, classes: Array, min_gap: float = 0) -> Any:
    """The table of calls that follows from probabilities."""
    return call_table(Calls(confident_codes(probabilities, min_gap), probabilities, None), classes, codes, samples)


def accuracy_of(calls: pd.DataFrame, source: str, units: Any = None) -> dict[str, Any]:
    """The accuracy of the likeliest class, over the calls that have a label. Outer folds give their ``units``."""
    known = calls[calls["label"].notna()]
    if known.empty:
        return {}
    p = known.filter(regex="^p_").to_numpy()
    figures = accuracy_summary(
        known["label"].cat.codes.to_numpy(np.int64),
        p.argmax(axis=1),
        p,
        p.shape[1],
        units,
        cross_validated=units is not None,
    )
    return {"accuracy_from": source, "n_unseen": len(known), **figures}
