"""Least squares for every gene at once, under the true outcome and under shuffled ones.

Complete, unweighted genes share one QR decomposition and a matrix product. Any other gene gets its own.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields

import numpy as np

from .._base.jit import jit
from .._base.types import Array, Floats, Ints, Matrix
from ..study.matrix import in_memory, map_gene_blocks, refuse_infinite
from .layout import NOTHING, Layout

#: Values fitted at a time; their few copies stay in the processor's cache.
_BLOCK = 1 << 16


@dataclass(frozen=True)
class Fit:
    """Arrays whose last axis is the genes."""

    #: Tested terms x genes: the coefficients, and their variances if the residual variance were 1.
    coefficients: Floats
    unscaled: Floats
    #: The sums of squares that the tested terms explain, and that are left; and their degrees of freedom.
    explained: Floats
    residual: Floats
    df1: Floats
    df2: Floats
    mean: Floats
    #: Each gene's least value, and how many samples have it.
    least: Floats
    n_least: Floats
    #: Shuffles x genes: what the tested terms explain under each.
    shuffled: Array


@jit
def _centre(X: Floats, start: int, centred: Floats, sketch: Floats) -> None:
    """Centre genes. ``sketch`` gets their means, least values, the counts of those, and their counts of values."""
    mean, least, n_least, count = sketch[0], sketch[1], sketch[2], sketch[3]
    least[:] = np.inf
    for i in range(len(X)):
        row = X[i, start : start + len(mean)]
        for g in range(len(mean)):
            x = row[g]
            mean[g] += x if x == x else 0.0
            count[g] += 1.0 if x == x else 0.0
            least[g] = x if x < least[g] else least[g]
    for g in range(len(mean)):
        mean[g] /= max(count[g], 1.0)
    for i in range(len(X)):
        row, out = X[i, start : start + len(mean)], centred[i]
        for g in range(len(mean)):
            out[g] = row[g] - mean[g] if row[g] == row[g] else 0.0
            n_least[g] += 1.0 if row[g] == least[g] else 0.0


@jit
def _whiten(column: Floats, roots: Floats, subjects: Ints, shares: Floats, fixed: bool, sums: Floats) -> None:
    """As ``Layout.whiten``, for a column that has been multiplied by the roots of its weights."""
    sums[:] = 0.0
    for i in range(len(column)):
        along = roots[i] if fixed else 1.0 * (roots[i] > 0)
        sums[0, subjects[i]] += along * column[i]
        sums[1, subjects[i]] += along * along
    for i in range(len(column)):
        if roots[i] > 0:
            s = subjects[i]
            column[i] -= shares[s] * (roots[i] if fixed else 1.0) * sums[0, s] / sums[1, s]


@jit
def _one_by_one(
    values: Floats, roots: Floats, terms: Floats, subjects: Ints, shares: Floats, fixed: bool, triangles: Floats
) -> Floats:
    """Gram-Schmidt on the terms (rows), then on each gene (a row of ``values``), which becomes its nuisance residuals.

    ``triangles`` gets the factor's part for the tested terms, which come last, with the gene's as one more column.
    Returns each gene's residual degrees of freedom.
    """
    n_terms, n = terms.shape
    first = n_terms - triangles.shape[1]
    basis, sums, df = np.empty((n_terms + 1, n)), np.empty((2, len(shares))), np.zeros(len(values))
    for g in range(len(values)):
        for j in range(n_terms + 1):
            column, source, before = basis[j], terms[j] if j < n_terms else values[g], 0.0
            for i in range(n):
                column[i] = source[i] * roots[g, i]
                before += column[i] * column[i]
            if shares.max() > 0:
                _whiten(column, roots[g], subjects, shares, fixed, sums)
            for k in range(j):
                if j == n_terms and k == first:
                    for i in range(n):
                        values[g, i] = column[i]
                overlap = 0.0
                for i in range(n):
                    overlap += basis[k, i] * column[i]
                for i in range(n):
                    column[i] -= overlap * basis[k, i]
                if k >= first:
                    triangles[g, k - first, j - first] = overlap
            left = 0.0
            for i in range(n):
                left += column[i] * column[i]
            adds = j < n_terms and left > NOTHING**2 * before
            for i in range(n):
                column[i] = column[i] / np.sqrt(left) if adds else 0.0
            if adds and j >= first:
                triangles[g, j - first, j - first] = np.sqrt(left)
            df[g] -= adds
        for i in range(n):
            df[g] += roots[g, i] > 0
        for s in range(len(shares) if fixed else 0):
            df[g] -= sums[1, s] > 0
    return df


class Model:
    """A layout, prepared for fitting. ``shuffled`` is shuffles x samples x directions, each shuffle's orthonormal."""

    def __init__(self, layout: Layout, shuffled: Floats | None = None) -> None:
        self.layout, self.df = layout, layout.df
        nuisance, independent = layout.basis(layout.nuisance)
        tested, self.kept = layout.basis(layout.tested, nuisance)
        self.basis, self.n_tested = np.hstack([nuisance, tested]), tested.shape[1]
        self.terms = np.vstack([layout.nuisance.T[independent], layout.tested.T[self.kept]])
        self.inverse = np.linalg.inv(tested.T @ layout.whiten(layout.tested[:, self.kept]))
        shuffled = np.empty((0, *tested.shape)) if shuffled is None else shuffled
        self.shuffled = np.ascontiguousarray(shuffled.transpose(0, 2, 1), np.float32).reshape(-1, len(tested))

    def from_products(self, products: Floats, squares: Floats) -> list[Floats]:
        """The first six fields of a fit, from centred genes' products with the basis and their sums of squares."""
        effects, n = products[-self.n_tested :], len(squares)
        unscaled = np.repeat((self.inverse**2).sum(axis=1)[:, None], n, axis=1)
        left = squares - (products**2).sum(axis=0)
        left[left < 1e-13 * squares] = 0
        df = np.full(n, float(self.n_tested)), np.full(n, float(self.df))
        return [self.inverse @ effects, unscaled, (effects**2).sum(axis=0), left, *df]

    def _weighted(self, centred: Floats, weights: Floats) -> tuple[list[Floats], Floats]:
        """The same for genes with weights of their own, 0 for a gap; and their residuals on the nuisance terms."""
        layout, t = self.layout, self.n_tested
        values, roots = centred.T.copy(), np.ascontiguousarray(np.sqrt(weights).T)
        triangles = np.zeros((len(values), t, t + 1))
        df2 = _one_by_one(values, roots, self.terms, layout.subjects, layout.shares, layout.correlation == 1, triangles)
        factors, effects = triangles[:, :, :t], triangles[:, :, t]
        df1 = np.count_nonzero(np.diagonal(factors, axis1=1, axis2=2), axis=1)
        whole = (df1 == t)[:, None, None]
        factors = np.where(whole, factors, np.eye(t))
        inverse = np.where(whole, 1 / factors if t == 1 else np.linalg.inv(factors), np.nan)
        explained, squares = (effects**2).sum(axis=1), np.einsum("gi,gi->g", values, values)
        left = np.where(squares - explained < 1e-13 * squares, 0, squares - explained)
        return [
            np.einsum("gij,gj->ig", inverse, effects),
            (inverse**2).sum(axis=2).T,
            explained,
            left,
            df1,
            df2,
        ], values.T

    def fit(self, X: Matrix, weigh: Callable[[slice], Floats] | None = None) -> Fit:
        """Fit all genes of a matrix in memory. ``weigh`` gives the weights of some genes: samples x genes."""

        def block(values: Floats, start: int, stop: int, genes: slice) -> list[Array]:
            centred, sketch = np.empty((len(values), stop - start)), np.zeros((4, stop - start))
            _centre(values, start, centred, sketch)
            if not np.isfinite(sketch[0]).all():
                raise refuse_infinite()
            constant = sketch[2] == sketch[3]
            centred[:, constant] = 0
            white = self.layout.whiten(centred)
            parts = self.from_products(self.basis.T @ white, np.einsum("ig,ig->g", white, white))
            own = np.flatnonzero(~constant & ((sketch[3] < len(values)) | (weigh is not None)))
            if len(own):
                weights = ~np.isnan(values[:, start:stop][:, own]) * (1.0 if weigh is None else weigh(genes)[:, own])
                found, white[:, own] = self._weighted(centred[:, own], weights)
                for part, of_own in zip(parts, found, strict=True):
                    part[..., own] = of_own
            null = self.shuffled @ white.astype(np.float32)
            null *= null
            return [
                *parts,
                *sketch[:3],
                null if self.n_tested == 1 else null.reshape(-1, self.n_tested, stop - start).sum(axis=1),
            ]

        blocks = map_gene_blocks(block, X, max(_BLOCK // X.shape[0], 64))
        return Fit(*(np.concatenate([part[at] for part in blocks], axis=-1) for at in range(len(fields(Fit)))))


def without_nuisance(layout: Layout, X: Matrix) -> Floats:
    """Samples x genes, without the effects of subjects and nuisance terms. Genes keep their means and their gaps."""
    nuisance, out = layout.bases()[0], np.empty(X.shape)

    def block(values: Floats, start: int, stop: int, genes: slice) -> None:
        centred, sketch = np.empty((len(values), stop - start)), np.zeros((4, stop - start))
        _centre(values, start, centred, sketch)
        before, left = np.einsum("ig,ig->g", centred, centred), layout.whiten(centred)
        left -= nuisance @ (nuisance.T @ left)
        left[:, np.einsum("ig,ig->g", left, left) <= NOTHING**2 * before] = 0  # so that constant genes are
        if (sketch[3] < len(values)).any():
            left[np.isnan(values[:, start:stop])] = np.nan
        np.add(left, sketch[0], out=out[:, genes])

    map_gene_blocks(block, in_memory(X), max(_BLOCK // X.shape[0], 64))
    return out
