"""The leaves of a structured classifier: shrunken centroids on each term's genes, and the test for any signal."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit

from .._base.threads import slices, thread_map
from .._base.types import Floats, Ints, Matrix
from ..stats.moments import class_moments
from ..stats.sparse import row_sum
from ..study import Classes, Study
from ..study.folds import Fold
from ..study.matrix import filled
from .leaf_paths import cross_validate_leaves
from .shrinkage import (
    GeneSets,
    contrasts,
    gene_statistics,
    offsets,
    soft_threshold,
    standard_errors,
    threshold_path,
)
from .symptom_graph import Deviance

#: Permutations scored at a time.
_DRAWS = 100


@dataclass(frozen=True)
class Leaves:
    """Each leaf at its best threshold."""

    threshold: Floats
    quality: Floats
    #: Out-of-fold log odds of disease, leaves x held-out samples.
    held_out: Floats
    #: The log odds of a new sample are ``weights @ (x - mean) + intercept``; only surviving genes are stored.
    weights: sparse.csr_array
    intercept: Floats
    mean: Floats
    sd: Floats
    #: Each column's squared two-sample t statistic.
    strength: Floats

    def probabilities(self, leaves: Ints) -> Floats:
        return expit(self.held_out[leaves])


def fit_leaves(
    study: Study[Classes], folds: list[Fold], members: sparse.csr_array, deviance: Deviance, needed: Floats
) -> Leaves:
    """Fit and cross-validate a classifier for each row of ``members``. The second class is the disease.

    A leaf that cannot exceed its ``needed`` quality may be given up, and then has no gene.
    """
    sets = GeneSets(members.indptr.astype(np.int64), members.indices.astype(np.int64))
    statistics = gene_statistics(study, [np.arange(len(study)), *(train for train, _ in folds)])
    s0 = thread_map(lambda sd: offsets(sd, sets), list(statistics.sd))
    counts = study.outcome.counts
    factors, prior_odds = standard_errors(counts), np.log(counts[1] / counts[0])
    scale = np.nan_to_num(statistics.sd[0], nan=np.inf)[sets.genes] + sets.spread(s0[0])
    d = contrasts(statistics.difference[0][:, sets.genes], scale, factors)
    thresholds = threshold_path(np.maximum.reduceat(np.maximum(*np.abs(d)), sets.starts[:-1]))
    best, quality, held_out = cross_validate_leaves(
        study, folds, sets, statistics, np.array(s0[1:]), thresholds, factors, prior_odds, deviance, needed
    )
    chosen = thresholds[np.arange(len(sets)), best]
    c = soft_threshold(d, sets.spread(chosen)) * factors[:, None]
    weights = sparse.csr_array(((c[1] - c[0]) / scale, sets.genes.copy(), sets.starts.copy()), members.shape)
    weights.eliminate_zeros()
    intercept = prior_odds - np.add.reduceat(c[1] ** 2 - c[0] ** 2, sets.starts[:-1]) / 2
    with np.errstate(divide="ignore", invalid="ignore"):
        t = statistics.difference[0, 1] / (statistics.sd[0] * factors[1])
    strength = np.nan_to_num(t.clip(-1000, 1000)) ** 2
    return Leaves(
        chosen, quality.round(12), held_out, weights, intercept, statistics.mean[0], statistics.sd[0], strength
    )


def _contrasted(values: Matrix, mean: Floats, labels: Floats) -> Floats:
    """Genes x draws: the sums of the centred values over each draw's disease samples."""
    if not sparse.issparse(values):
        return values.T @ (labels - labels.mean(axis=0))
    sums = np.array([row_sum(values, np.flatnonzero(draw)) - draw.sum() * mean for draw in labels.T])
    return np.ascontiguousarray(sums.T)


def signal_p_value(study: Study[Classes], shuffles: Ints, members: sparse.csr_array) -> float:
    """A permutation test of the strongest gene and of the strongest leaf, whichever ranks higher among the draws."""
    whole, codes = class_moments(study.X), study.outcome.codes
    sd = np.sqrt(whole.variance[0])
    s0 = offsets(sd, GeneSets.everything(len(sd)))[0]
    sd = np.nan_to_num(sd)
    labels = np.vstack([codes, codes[shuffles]]).T.astype(np.float64)
    n, n_disease = len(codes), labels.sum(axis=0)
    lengths = s0 * np.sqrt(np.maximum(n_disease * (1 - n_disease / n), 1e-9))
    values = filled(study.X.tocsr() if sparse.issparse(study.X) else study.X, whole.mean[0])
    total = (sd[:, None] ** 2 / s0**2 * (n - 1)).astype(np.float32)
    sizes = (members @ (sd > 0).astype(np.float32))[:, None]
    members = members.astype(np.float32)

    def strongest(draws: slice) -> Floats:
        """In single precision, which also makes draws with the same labels tie."""
        between = np.square(_contrasted(values, whole.mean[0], labels[:, draws]) / lengths[draws], dtype=np.float32)
        spread = np.maximum(total - between, 0)
        spread = np.sqrt(spread, out=spread) * np.float32((n - 2) ** -0.5) + 1
        gene = (between / (spread * spread)).max(axis=0)
        between *= (n - 1) / np.where(total > 0, total, np.inf)
        return np.array([gene, ((members @ between - sizes) / np.sqrt(np.maximum(sizes, 1))).max(axis=0)])

    found = np.hstack(thread_map(strongest, slices(len(n_disease), _DRAWS)))
    ranks = np.min([len(row) - np.searchsorted(np.sort(row), row) for row in found], axis=0)
    return float((ranks <= ranks[0]).mean())
