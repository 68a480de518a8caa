"""Changes of scale, on in-memory matrices. Sparse stays sparse wherever zero stays zero."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from .._base.errors import InputError
from .._base.types import Array, Matrix
from .matrix import refuse_infinite, stored_values


def _each_value(function: Callable[[Array], Array], X: Matrix) -> Matrix:
    """Apply a function that may overwrite its float64 argument."""
    if sparse.issparse(X) and (X.nnz == X.shape[0] * X.shape[1] or function(np.zeros(1))[0] == 0):
        return type(X)((function(X.data.astype(np.float64)), X.indices.copy(), X.indptr.copy()), shape=X.shape)
    return function(np.array(X.toarray() if sparse.issparse(X) else X, dtype=np.float64, order="C"))


def clipped(X: Matrix, floor: float | None, ceiling: float | None) -> Matrix:
    """Raise values to a floor and lower them to a ceiling."""
    low, high = -np.inf if floor is None else floor, np.inf if ceiling is None else ceiling
    if low >= high:
        raise InputError(f"floor ({floor}) is not below ceiling ({ceiling}). Swap them.")
    return _each_value(lambda values: np.clip(values, low, high, out=values), X)


def logged(X: Matrix, base: float, offset: float) -> Matrix:
    """log(x + offset) to the given base."""
    if not base > 1:
        raise InputError(f"base is {base!r}. Give a number above 1, such as 2 or 10.")

    def log(values: Array) -> Array:
        values += offset
        if (values <= 0).any():
            raise InputError(
                f"X holds values down to {np.nanmin(values) - offset:.4g}, which have no logarithm with offset="
                f"{offset:g}. Floor them first (gs.pp.clip) or give an offset; if X is logged already, leave it."
            )
        np.log2(values, out=values)
        return values if base == 2 else np.divide(values, np.log2(base), out=values)

    return _each_value(log, X)


def depths(X: Matrix) -> Array:
    """Each sample's total count."""
    values = stored_values(X)
    if (values < 0).any():
        raise InputError("X holds negative values, so it is not counts. Give raw counts, or take plain logarithms.")
    if np.isinf(values).any():
        raise refuse_infinite()
    if not sparse.issparse(X):
        return np.asarray(np.nansum(X, axis=1, dtype=np.float64))
    observed = type(X)((np.nan_to_num(values.astype(np.float64), copy=False), X.indices, X.indptr), shape=X.shape)
    return observed @ np.ones(X.shape[1])


def depth_logged(X: Matrix, target: float) -> Matrix:
    """log2(1 + counts), after scaling each sample to a total of ``target``."""
    total = depths(X)
    factor = np.divide(target, total, out=np.zeros(len(total)), where=total > 0)
    if not sparse.issparse(X):
        return logged(X * factor[:, None], 2, 1)
    values = factor[X.indices] if X.format == "csc" else np.repeat(factor, np.diff(X.indptr))
    values *= X.data
    values += 1
    return type(X)((np.log2(values, out=values), X.indices.copy(), X.indptr.copy()), shape=X.shape)


def floored(X: Matrix, floor: float) -> Matrix:
    """Raise values to a floor, without hiding minus infinity."""
    if np.isneginf(stored_values(X)).any():
        raise refuse_infinite()
    return clipped(X, floor, None)
