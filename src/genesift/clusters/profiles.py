"""The table that is clustered: a row for each object (gene or sample), a column for each condition."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._base.errors import InputError
from .._base.types import Array, Bools, Floats, Ints, Matrix
from ..stats.moments import class_moments
from ..study.matrix import multiply, refuse_infinite, take_columns, take_rows, to_dense
from .kmeans import kmeans

#: A matrix is reduced when it has both more samples and more values than this.
EXACT_SAMPLES, EXACT_VALUES = 1000, 1 << 24
#: So is one with fewer samples and more values than this, which is over 67,000 genes; no subsample has more.
MOST_VALUES = 1 << 26
N_VARIABLE, N_COMPONENTS, N_TRAINING, N_POOLS, N_TESTED = 2000, 50, 5000, 50, 500


def _mean(values: Floats, axis: int) -> Floats:
    """The mean of the observed values along an axis, which is kept; 0 where there is none."""
    seen = ~np.isnan(values)
    return np.where(seen, values, 0).sum(axis, keepdims=True) / np.maximum(seen.sum(axis, keepdims=True), 1)


def _varies(values: Floats, axis: int) -> Bools:
    return np.fmax.reduce(values, axis, keepdims=True) > np.fmin.reduce(values, axis, keepdims=True)


def _variance(values: Floats, axis: int) -> Floats:
    n = (~np.isnan(values)).sum(axis, keepdims=True)
    return _mean((values - _mean(values, axis)) ** 2, axis) * n / np.maximum(n - 1, 1) * _varies(values, axis)


def z_scores(values: Floats, axis: int) -> Floats:
    """Mean 0 and SD 1 along an axis, over the observed values. What is constant becomes 0."""
    sd = np.sqrt(_variance(values, axis))
    return (values - _mean(values, axis)) / np.where(sd > 0, sd, np.inf)


@dataclass(frozen=True)
class Profiles:
    """Objects x conditions, with NaN for missing values."""

    values: Floats
    #: "genes" or "samples": what the rows are.
    objects: str = "genes"
    #: What the columns are, when they are not those of the expression matrix.
    reduction: str = ""

    def __len__(self) -> int:
        return len(self.values)

    @property
    def along_gene(self) -> int:
        """The axis along which one gene's values lie."""
        return int(self.objects == "genes")

    def with_values(self, values: Floats) -> "Profiles":
        return replace(self, values=values)

    @cached_property
    def filled(self) -> Floats:
        """The values, with the gene's mean for each missing one."""
        missing = np.isnan(self.values)
        return np.where(missing, _mean(self.values, self.along_gene), self.values) if missing.any() else self.values

    def gene_sds(self) -> Floats:
        return np.sqrt(_variance(self.values, self.along_gene)).ravel()

    def centred(self) -> "Profiles":
        """Each gene less its mean."""
        return self.with_values(self.values - _mean(self.values, self.along_gene))

    def standardized(self) -> "Profiles":
        return self.with_values(z_scores(self.values, self.along_gene))

    def usable(self, need_spread: bool) -> Bools:
        """The objects that have a value or, if they are to be scaled, two different ones."""
        return _varies(self.values, 1).ravel() if need_spread else np.ravel(~np.isnan(self.values).all(axis=1))

    def permuted(self, rng: np.random.Generator) -> "Profiles":
        """Each gene's values in a random order of their own; missing values stay where they are."""
        by_gene = self.values if self.along_gene else self.values.T
        shuffled, missing = rng.permuted(by_gene, axis=1), np.isnan(by_gene)
        if missing.any():
            shuffled[~missing] = shuffled[~np.isnan(shuffled)]
            shuffled[missing] = np.nan
        return self.with_values(np.ascontiguousarray(shuffled if self.along_gene else shuffled.T))


def _subsample(X: Matrix, size: int) -> Matrix:
    """The same random samples in every call, so that all tools see the same reduced form."""
    return take_rows(X, np.sort(np.random.default_rng(0).permutation(X.shape[0])[:size]))


def _components(X: Matrix, genes: Ints, standardize: bool) -> Floats:
    """The samples' scores on the leading components of the most variable genes, learnt from a fixed subsample."""
    from sklearn.utils.extmath import randomized_svd

    moments = class_moments(X)
    mean, variance = moments.mean[0], np.nan_to_num(moments.variance[0])
    top = genes[np.argsort(-variance[genes].astype(np.float32), kind="stable")[:N_VARIABLE]]
    scale = 1 / np.sqrt(np.where(standardize & (variance[top] > 0), variance[top], 1))
    chosen = take_columns(X, top)
    training = to_dense(_subsample(chosen, N_TRAINING)) - mean[top]
    training[np.isnan(training)] = 0
    training *= scale
    weights = (randomized_svd(training, min(N_COMPONENTS, len(top)), n_iter=4, random_state=0)[2] * scale).T
    return multiply(chosen, weights, mean[top]) - mean[top] @ weights


def _pool_means(X: Matrix, genes: Ints) -> Floats:
    """Means in pools of similar samples, drawn towards the gene's mean in small pools so that all are equally noisy."""
    pools = class_moments(X, kmeans(_components(X, genes, False), N_POOLS, n_init=1), N_POOLS)
    overall = pools.pooled().mean
    weighted = overall + (pools.mean - overall) * np.sqrt(pools.count * N_POOLS / X.shape[0])
    return np.where(pools.count > 0, weighted, np.nan)[:, genes]


def make_profiles(X: Matrix, objects: str, genes: Ints, standardize: bool = False, pooled: bool = False) -> Profiles:
    """Lay out the columns ``genes`` of a samples x genes matrix, in that order, for clustering.

    A matrix of single-cell size is never made dense. Samples are then described by principal components, and genes
    by a random subsample or, if ``pooled``, by pools of similar samples. Pools reveal weaker clusters, but they are
    fitted to the data and give structure even to noise, so no test may use them.
    """
    n = X.shape[0]
    large = n > N_POOLS and n * len(genes) > (EXACT_VALUES if n > EXACT_SAMPLES else MOST_VALUES)
    if large and objects == "samples":
        scores, n_genes = _components(X, genes, standardize), min(N_VARIABLE, len(genes))
        return Profiles(
            scores, objects, f"{scores.shape[1]} principal components of the {n_genes:,} most variable genes"
        )
    if large and pooled:
        values, reduction = (
            np.ascontiguousarray(_pool_means(X, genes).T),
            f"weighted means in {N_POOLS} pools of similar samples",
        )
    else:
        n_drawn = min(N_TESTED, max(MOST_VALUES // len(genes), N_POOLS))
        chosen = take_columns(_subsample(X, n_drawn) if large else X, genes)
        values = to_dense(chosen.T if objects == "genes" else chosen)
        reduction = f"{n_drawn} samples drawn at random" if large else ""
        if np.isinf(values).any():
            raise refuse_infinite()
    profiles = Profiles(values, objects, reduction)
    return profiles.standardized() if standardize else profiles


def embedded_profiles(coordinates: Array, name: str) -> Profiles:
    """Samples described by ready coordinates, such as scanpy's ``X_pca``."""
    values = to_dense(coordinates)
    if np.isinf(values).any():
        raise InputError(f"use_rep {name!r} holds infinite values. Compute it again, or leave use_rep out.")
    return Profiles(values, "samples", f"the coordinates {name}")
