"""The gene ids of columns that have been through preprocessing steps."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from .._base.types import Array, Column
from .genes import tidy_ids


def ids_of_columns(by_name: Mapping[str, object] | pd.Series, names: Column) -> Array:
    """Look the columns' names up. A step that collapses probes names its columns by gene, so others stand for
    themselves; but not a number that is no known id, which may be just a probe's.
    """
    known = pd.Series(by_name, dtype=object)
    found = known.index.astype(str).get_indexer(pd.Index(names))
    genes = set(tidy_ids(known)) if (found < 0).any() else set()
    own = [name if name in genes or not name.isdecimal() else None for name in names]
    return np.where(found >= 0, known.to_numpy()[found], np.array(own, object))
