"""Read the results that ``tl`` stored in an AnnData."""

from ._data import expression
from ._results import model, params, results, summary, table, table_names

__all__ = ["expression", "model", "params", "results", "summary", "table", "table_names"]
