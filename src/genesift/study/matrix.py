"""One view of a samples x genes matrix, whether it is dense, sparse or larger than memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import pandas as pd
from scipy import sparse

from .._base.errors import InputError, listing
from .._base.threads import slices, thread_map
from .._base.types import Array, Column, Floats, Ints, Matrix

R = TypeVar("R")

#: Values read at a time from a matrix on disk.
STREAM_VALUES = 1 << 23
#: Values in a dense block handed to a kernel; it stays in the processor's cache.
BLOCK_VALUES = 1 << 18
#: A sparse matrix with more values than this, zeros included, stays sparse when it is adjusted.
MOST_DENSE = 1 << 26


@dataclass(frozen=True)
class Streamed:
    """Some rows of a backed h5ad matrix, a Dask array or a matrix too large to copy, read a block at a time."""

    source: Matrix
    rows: Ints
    gene_names: pd.Index | None = None
    #: Changes to apply to each block as it is read; see :func:`map_rows`.
    changes: tuple[Callable[[Matrix], Matrix], ...] = ()

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), self.source.shape[1]

    def blocks(self) -> Iterator[tuple[Ints, Matrix]]:
        """Yield row positions and their values, in the order of storage."""
        source = self.source
        stored = source.nnz // source.shape[0] + 1 if sparse.issparse(source) else self.shape[1]
        for part in slices(source.shape[0], STREAM_VALUES // stored):
            positions = np.flatnonzero((self.rows >= part.start) & (self.rows < part.stop))
            if len(positions):
                block = self._read(part, self.rows[positions])
                for change in self.changes:
                    block = change(block)
                yield positions, block

    def _read(self, part: slice, rows: Ints) -> Matrix:
        if sparse.issparse(self.source):
            block = self.source[rows]
            block.has_canonical_format = True
            return block
        block = self.source[part]
        return take_rows(as_matrix(block.compute() if hasattr(block, "compute") else block), rows - part.start)


class NotNumericError(InputError, TypeError):
    """The matrix holds text or other objects."""


def gene_names(X: Matrix) -> pd.Index | None:
    """The names of the columns of ``X``, if it has any."""
    if isinstance(X, pd.DataFrame):
        return None if isinstance(X.columns, pd.RangeIndex) else X.columns
    return getattr(X, "gene_names", getattr(X, "var_names", None))


def with_genes(X: Matrix, names: Column) -> Matrix:
    """Attach gene names without copying, in a form that other libraries' estimators accept too."""
    if names is None:
        return X
    names = pd.Index(names)
    if isinstance(X, Streamed):
        return replace(X, gene_names=names)
    if sparse.issparse(X):
        named = type(X)(X)
        named.has_canonical_format = X.has_canonical_format
        named.gene_names = names
        return named
    return pd.DataFrame(X, columns=names, copy=False)


def _numbers(X: Matrix) -> Array:
    try:
        if isinstance(X, pd.DataFrame):
            return X.to_numpy(dtype=np.float64, na_value=np.nan)
        return np.asarray(X, dtype=np.float64)
    except (TypeError, ValueError) as error:
        frame = pd.DataFrame(X)
        text = frame.columns[(frame.apply(pd.to_numeric, errors="coerce").isna() & frame.notna()).any()]
        raise NotNumericError(
            f"X holds text in column {listing(text)} ({error}). Keep only expression values in the matrix: "
            "move labels to the sample table, and write missing values as NaN."
        ) from None


def as_matrix(X: Matrix) -> Matrix:
    """Check ``X`` and return its values, without names and without a copy where possible."""
    if hasattr(type(X), "var_names"):  # an AnnData. Asking a DataFrame itself would index all its genes
        if X.X is None:
            raise InputError("adata.X is empty. Give the values in a layer as gs.get.expression(adata, layer).")
        X = X.X
    if isinstance(X, Streamed):
        return X
    if sparse.issparse(X):
        X = X if X.format in ("csr", "csc") else X.tocsr()
        if not X.has_canonical_format:
            X = X.copy()
            X.sum_duplicates()
    elif type(X).__module__.split(".")[0] in ("dask", "h5py", "zarr") or hasattr(X, "to_memory"):
        return Streamed(X, np.arange(X.shape[0]))
    else:
        values = np.ma.filled(X.astype(float), np.nan) if np.ma.isMaskedArray(X) else np.asarray(X)
        X = values if values.dtype.kind in "fiubc" else _numbers(X)
    if X.ndim != 2:
        raise InputError(
            f"X has {X.ndim} dimension(s), not samples x genes. Reshape your data: "
            "one sample is X.reshape(1, -1), or frame.iloc[[i]]."
        )
    if X.dtype.kind == "c":
        raise InputError("Complex data not supported. Give real expression values in X.")
    if 0 in X.shape:
        raise InputError(
            f"X has {X.shape[0]} sample(s) and {X.shape[1]} feature(s) (shape={X.shape}) while a minimum "
            "of 1 is required. Check the filters applied before."
        )
    return X.astype(np.float32) if X.dtype == np.float16 else X


def take_rows(X: Matrix, rows: Ints) -> Matrix:
    """Select samples by position, keeping gene names and the kind of matrix."""
    if len(rows) == X.shape[0] and np.array_equal(rows, np.arange(len(rows))):
        return X
    if isinstance(X, Streamed):
        return replace(X, rows=X.rows[rows])
    return with_genes(as_matrix(X)[rows], gene_names(X))


def row_blocks(X: Matrix) -> Iterator[tuple[Ints | slice, Matrix]]:
    """Yield row positions and in-memory values: all at once, unless ``X`` is streamed."""
    return X.blocks() if isinstance(X, Streamed) else iter([(slice(None), X)])


def map_rows(change: Callable[[Matrix], Matrix], X: Matrix) -> Matrix:
    """Apply a change that treats each sample alone and keeps the shape: now, or as a streamed matrix is read."""
    return replace(X, changes=(*X.changes, change)) if isinstance(X, Streamed) else change(X)


def _stack(blocks: list[tuple[Ints, Matrix]]) -> Matrix:
    order = np.argsort(np.concatenate([rows for rows, _ in blocks]))
    values = [block for _, block in blocks]
    return take_rows(sparse.vstack(values, "csr") if sparse.issparse(values[0]) else np.vstack(values), order)


def take_columns(X: Matrix, columns: Ints | slice) -> Matrix:
    """Select genes by position, in memory. Sparse stays sparse."""
    if isinstance(X, Streamed):
        return _stack([(rows, block[:, columns].copy()) for rows, block in X.blocks()])
    if isinstance(X, np.ndarray) and X.flags.c_contiguous and not isinstance(columns, slice):
        return X.take(columns, axis=1)
    return X[:, columns]


def in_memory(X: Matrix) -> Matrix:
    """Load a streamed matrix; return any other as it is."""
    return _stack(list(X.blocks())) if isinstance(X, Streamed) else X


def to_dense(X: Matrix) -> Floats:
    """A C-ordered float64 array, which may be ``X`` itself. Meant for a few genes or samples."""
    X = in_memory(X)
    return np.ascontiguousarray(X.toarray() if sparse.issparse(X) else X, dtype=np.float64)


def read_only(values: Array) -> Array:
    """A read-only view. numba compiles a kernel again for a writable array, so kernels get only these."""
    view = values.view()
    view.flags.writeable = False
    return view


def map_gene_blocks(
    function: Callable[[Floats, int, int, slice], R], X: Matrix, width: int = 0, wide: bool = False
) -> list[R]:
    """Call ``function(values, start, stop, genes)`` on all cores, where ``values[:, start:stop]`` is ``X[:, genes]``.

    ``values`` is C-ordered, read-only float64, so a kernel is compiled once for every kind of in-memory input.
    A function that reads each value once needs no cache, and asks for ``wide`` blocks: long rows stream faster.
    """
    direct = isinstance(X, np.ndarray) and X.dtype == np.float64 and X.flags.c_contiguous
    if sparse.issparse(X):
        X = X.tocsc()

    if wide and direct:
        width = max(-(-X.shape[1] // 8), BLOCK_VALUES // X.shape[0])

    def call(genes: slice) -> R:
        if direct:
            return function(read_only(X), genes.start, genes.stop, genes)
        return function(read_only(to_dense(X[:, genes])), 0, genes.stop - genes.start, genes)

    return thread_map(call, slices(X.shape[1], width or max(BLOCK_VALUES // X.shape[0], 64)))


def multiply(X: Matrix, weights: Matrix, fill: Floats) -> Floats:
    """``X @ weights`` in float64, with ``fill[gene]`` in place of missing values and no dense copy of ``X``."""
    product = np.empty((X.shape[0], *weights.shape[1:]))
    for rows, block in row_blocks(X):
        if sparse.issparse(block) and block.format == "csc":
            parts = slices(block.shape[1], STREAM_VALUES * block.shape[1] // max(block.nnz, 1))
            product[rows] = sum(filled(block[:, part], fill[part]) @ weights[part] for part in parts)
        else:
            parts = slices(block.shape[0], 4 * BLOCK_VALUES * block.shape[0] // max(block.size, 1))
            product[rows] = np.concatenate(
                thread_map(lambda part, block=block: to_dense(filled(block[part], fill) @ weights), parts)  # type: ignore[misc]
            )
    return product


def stored_values(X: Matrix) -> Array:
    """The array that holds the numbers of an in-memory matrix."""
    return X.data if sparse.issparse(X) else X


def refuse_infinite() -> InputError:
    """The error for infinite values."""
    return InputError(
        "X holds infinite values (inf), often the logarithm of zero. Floor the values before taking "
        "logarithms (gs.pp.clip), or set these to NaN so that they count as missing."
    )


def filled(X: Matrix, fill: Floats) -> Matrix:
    """An in-memory matrix with ``fill[gene]`` in place of missing values; ``X`` itself if it has none."""
    values = stored_values(X)
    if np.isfinite(values).all():
        return X
    if np.isinf(values).any():
        raise refuse_infinite()
    if not sparse.issparse(X):
        return np.where(np.isnan(X), fill, X)
    X = X.astype(np.float64)
    genes = X.indices if X.format == "csr" else np.repeat(np.arange(X.shape[1]), np.diff(X.indptr))
    X.data = np.where(np.isnan(X.data), fill[genes], X.data)
    return X
