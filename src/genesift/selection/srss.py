"""SRSS: the square root of a gene's summed squared correlations with the class and the leading eigengenes."""

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import LinearOperator, eigsh

from .._base.types import Floats
from ..stats.standardised import Standardised
from .problem import Problem, Ranking
from .univariate import pearson

#: Up to this many samples the Gram matrix is formed; beyond, Lanczos iteration only multiplies by it.
_DIRECT = 1000


def _eigengenes(Z: Standardised, count: int) -> Floats:
    """The leading singular vectors, over the samples, of the gene-centred and unscaled matrix."""
    n = Z.n_samples
    count = min(count, n - 1)
    if n <= _DIRECT:
        values, vectors = linalg.eigh(Z.gram(np.arange(Z.n_genes), Z.sd), subset_by_index=(n - count, n - 1))
    else:
        gram = LinearOperator((n, n), lambda v: Z.combination(Z.products(v.reshape(1, n))[:, 0] * Z.sd**2), dtype=float)
        values, vectors = eigsh(gram, count, which="LA", v0=np.random.default_rng(0).normal(size=n), tol=1e-12)
    return (vectors * (values > 1e-12 * values.max())).T[::-1]


def srss(problem: Problem) -> Ranking:
    """sqrt(w0 r_class^2 + w1 r_1^2 + w2 r_2^2 + ...), with weights of 1 by default."""
    count, given = problem.options.n_eigengenes, problem.options.srss_weights
    weights = np.ones(count + 1) if given is None else np.asarray(given, dtype=float)
    total = weights[0] * pearson(problem).scores ** 2
    if count and not problem.constant.all():
        Z = problem.standardised
        squares = Z.products(_eigengenes(Z, count)) ** 2 / Z.n_samples
        total += squares @ weights[1 : 1 + squares.shape[1]]
    return problem.ranking(np.where(problem.constant, np.nan, np.sqrt(total)))
