"""Changes of scale, on in-memory matrices. Sparse stays sparse wherever zero stays zero."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from .._base.errors import InputError
from .._base.jit import jit
from .._base.threads import slices, thread_map
from .._base.types import Array, Floats, Matrix
from ..study.matrix import BLOCK_VALUES, read_only, refuse_infinite, stored_values


def _each_value(function: Callable[[Array], object], X: Matrix, factors: Array | None = None) -> Matrix:
    """Multiply each sample by its factor, then apply a function that works in place: in blocks, on all cores."""
    function(zero := np.zeros(int(sparse.issparse(X) and X.nnz < X.shape[0] * X.shape[1])))
    if sparse.issparse(X) and zero.any():
        X = X.toarray()
    source = stored_values(X)
    out = np.empty(source.shape)

    def change(at: slice) -> None:
        if factors is None:
            out[at] = source[at]
        elif not sparse.issparse(X):
            np.multiply(source[at], factors[at, None], out=out[at])
        elif X.format == "csc":
            out[at] = source[at] * factors[X.indices[at]]
        else:
            out[at] = source[at] * np.repeat(factors, np.diff(X.indptr.clip(at.start, at.stop)))
        function(out[at])

    thread_map(change, slices(len(out), BLOCK_VALUES * len(out) // max(out.size, 1)))
    return type(X)((out, X.indices.copy(), X.indptr.copy()), shape=X.shape) if sparse.issparse(X) else out


def clipped(X: Matrix, floor: float | None, ceiling: float | None) -> Matrix:
    """Raise values to a floor and lower them to a ceiling."""
    low, high = -np.inf if floor is None else floor, np.inf if ceiling is None else ceiling
    if low >= high:
        raise InputError(f"floor ({floor}) is not below ceiling ({ceiling}). Swap them.")
    return _each_value(lambda values: np.clip(values, low, high, out=values), X)


def logged(X: Matrix, base: float, offset: float, factors: Array | None = None) -> Matrix:
    """log(x + offset) to the given base, after multiplying each sample by its factor."""
    if not base > 1:
        raise InputError(f"base is {base!r}. Give a number above 1, such as 2 or 10.")

    def log(values: Array) -> None:
        if offset:
            values += offset
        if (lowest := np.fmin.reduce(values, axis=None, initial=np.inf)) <= 0:
            raise InputError(
                f"X holds values such as {lowest - offset:.4g}, which have no logarithm with offset={offset:g}. "
                "Floor them first (gs.pp.clip) or give an offset; if X is logged already, leave it."
            )
        np.log2(values, out=values)
        if base != 2:
            values /= np.log2(base)

    return _each_value(log, X, factors)


@jit
def _add_samples(values: Array, starts: Array, samples: Array, totals: Floats, first: int, last: int) -> int:
    """Add lines of values to their samples' totals, and count the negative ones. Without ``samples``, a line is one."""
    n_negative = 0
    for line in range(first, last):
        own, total = values[starts[line] : starts[line + 1]], 0.0
        for at in range(len(own)):
            total += own[at] if own[at] == own[at] else 0.0
            n_negative += own[at] < 0
        if not len(samples):
            totals[line] = total
            continue
        for at in range(len(own)):
            totals[samples[starts[line] + at]] += own[at] if own[at] == own[at] else 0.0
    return n_negative


def depths(X: Matrix) -> Floats | None:
    """Each sample's total count; None if a value is negative."""
    totals, by_gene = np.zeros(X.shape[0]), sparse.issparse(X) and X.format == "csc"
    starts = X.indptr.astype(np.int64) if sparse.issparse(X) else np.arange(0, X.size + 1, X.shape[1])
    values, samples = read_only(stored_values(X).ravel()), X.indices if by_gene else np.empty(0, np.int32)
    lines = slices(len(starts) - 1, len(starts) if by_gene else 4 * BLOCK_VALUES * len(totals) // max(X.size, 1))
    n_negative = sum(thread_map(lambda at: _add_samples(values, starts, samples, totals, at.start, at.stop), lines))
    if not np.isfinite(totals).all():
        raise refuse_infinite()
    return None if n_negative else totals


def depth_logged(X: Matrix, target: float) -> Matrix:
    """log2(1 + counts), after scaling each sample to a total of ``target``."""
    if (totals := depths(X)) is None:
        raise InputError("X holds negative values, so it is not counts. Give raw counts, or take plain logarithms.")
    return logged(X, 2, 1, np.divide(target, totals, out=np.zeros(len(totals)), where=totals > 0))


def floored(X: Matrix, floor: float) -> Matrix:
    """Raise values to a floor, without hiding minus infinity."""
    if np.isneginf(stored_values(X)).any():
        raise refuse_infinite()
    return clipped(X, floor, None)
