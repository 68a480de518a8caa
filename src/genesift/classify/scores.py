"""Signatures that give each sample a number: a risk of an event, or an estimate of a measurement."""

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin

from .._base.errors import check_count
from .._base.threads import serial_blas
from .._base.types import Column, Floats, Ints, Matrix, Splitting
from ..stats.estimator import Learner
from ..stats.moments import centred_products, class_moments
from ..study import Outcome, Study
from ..study.matrix import take_columns, to_dense
from ..study.numbers import Numbers, numbers_in
from ..study.survival import Times
from ..study.survival_figures import concordance
from ..transfer import GeneIds

#: A standardised value counts as at most this, so that no one gene makes the score.
_LIMIT = 2.5
#: How many other genes are kept, to tell whether new data is on the training scale.
_PANEL = 300
_SIZES, _PENALTIES = (5, 10, 20, 50, 100), np.array([0.01, 0.1, 0.3, 1, 3, 10, 30, 1e3])


def best_genes(study: Study[Outcome], n: int) -> tuple[Ints, Floats, Floats, Floats]:
    """The columns that go most with the outcome, best first; and every gene's correlation, mean and SD.

    The correlation is weighted by s / (s + median s), as genes that hardly vary do not hold up in other samples.
    """
    moments, term = class_moments(study.X), study.outcome.terms.to_numpy()
    mean, sd = moments.mean[0], np.sqrt(moments.squares[0] / len(study))
    products = centred_products(study.X, term / (np.linalg.norm(term) or 1), mean)[0]
    correlation = np.divide(products, sd * np.sqrt(len(study)), out=np.zeros(len(sd)), where=sd > 0)
    merit = (np.abs(correlation) * sd / (sd + (np.median(sd[sd > 0]) if sd.any() else 1))).round(12)
    near = np.flatnonzero(merit >= np.partition(merit, -min(n, len(merit)))[-min(n, len(merit))])
    names = near if study.genes is None else study.genes[near].to_numpy(str)
    return near[np.lexsort((names, -merit[near]))][:n], correlation, mean, np.where(sd > 0, sd, 1)


class ScoreSignature(Learner):
    """Base of the signatures that add up standardised genes."""

    stored = (*Learner.stored, "columns_", "panel_", "mean_", "sd_", "weights_", "offset_", "genes_", "gene_ids_")
    #: How many standard deviations a gene may count for.
    limit = np.inf

    def _keep(self, columns: Ints, mean: Floats, sd: Floats) -> None:
        """``mean_`` and ``sd_`` are those of ``columns_``, and then of ``panel_``."""
        by_mean = np.argsort(mean, kind="stable")
        self.columns_, self.panel_ = columns, by_mean[:: -(-len(mean) // _PANEL)]
        kept = np.append(self.columns_, self.panel_)
        self.mean_, self.sd_, self.genes_ = mean[kept], sd[kept], self._genes(columns)
        self.gene_ids_: GeneIds | None = None

    def remember(self, study: Study[Outcome], given: Study[Outcome]) -> None:
        """Keep the genes' other ids, to meet another platform. ``given`` is the study before preprocessing."""
        if given.genes is not None and self._names is not None:
            self.gene_ids_ = GeneIds.of(given.genes, given.gene_table).of_names(self._names)

    @property
    def n_genes_(self) -> int:
        return len(self.columns_)

    @property
    def coef_(self) -> Floats:
        """Each column's weight for one unit, within ``limit``; 0 outside the signature."""
        whole = np.zeros(self.n_features_in_)
        whole[self.columns_] = self.weights_ / self.sd_[: self.n_genes_]
        return whole

    @property
    def intercept_(self) -> float:
        return self.offset_ - float(self.coef_[self.columns_] @ self.mean_[: self.n_genes_])

    def standardised(self, values: Floats) -> Floats:
        """Samples x ``columns_``, and perhaps ``panel_``, in training SDs from the training mean."""
        return (values - self.mean_[: values.shape[1]]) / self.sd_[: values.shape[1]]

    def add_up(self, Z: Floats) -> Floats:
        """The score, from standardised genes. A gap counts as the mean."""
        return self.offset_ + np.nan_to_num(Z).clip(-self.limit, self.limit) @ self.weights_

    def predict(self, X: Matrix) -> Floats:
        """Each sample's score. If ``X`` names its genes, it needs only ``genes_``."""
        self._check_fitted()
        return self.add_up(self.standardised(to_dense(self._new_values(X, self.columns_))))


class SurvivalSignature(ScoreSignature):
    """A risk score: the signed mean of the standardised genes that go most with survival.

    Genes are ranked by their correlation with the martingale residuals, which is the log-rank form of Cox's score test.
    Nothing is tuned: with a few dozen events, fitted weights and sizes follow noise.

    Parameters
    ----------
    n_genes
        How many genes to use, at most.

    Attributes
    ----------
    genes_, weights_
        The signature, best first, and each gene's weight for one SD. Risks have mean 0 and SD 1 in training.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(200, 50))
    >>> y = np.rec.fromarrays([rng.random(200) < 0.8, rng.exponential(np.exp(-2 * X[:, 7]))], names="event,time")
    >>> model = gs.SurvivalSignature(n_genes=1).fit(X[:100], y[:100])
    >>> model.genes_.tolist(), model.score(X[100:], y[100:]) > 0.75
    ([7], True)
    """

    learns, limit = Times, _LIMIT

    def __init__(self, n_genes: int = 100) -> None:
        self.n_genes = n_genes

    def _outcome(self, y: Column) -> Times:
        return Times.of(y).checked("y")

    def _fit(self, study: Study[Outcome]) -> None:
        columns, correlation, mean, sd = best_genes(study, check_count("n_genes", self.n_genes))
        self._keep(columns, mean, sd)
        self.weights_, self.offset_ = np.sign(correlation[columns]), 0.0
        risks = self.add_up(self.standardised(to_dense(take_columns(study.X, columns))))
        self.weights_, self.offset_ = self.weights_ / (risks.std() or 1), float(-risks.mean() / (risks.std() or 1))

    def score(self, X: Matrix, y: Column) -> float:
        """Harrell's concordance of the risks with the times."""
        outcome = Times.of(y)
        known = outcome.known
        return concordance(outcome.times[known], outcome.events[known], self.predict(X)[known], known)[0]


def _ridge(Z: Floats, y: Floats) -> Floats:
    """Genes x penalties: the weights for centred genes, with each penalty counted once for every sample."""
    values, vectors = np.linalg.eigh(Z.T @ Z)
    return vectors @ ((vectors.T @ (Z.T @ (y - y.mean())))[:, None] / (values[:, None] + len(y) * _PENALTIES))


class RegressionSignature(RegressorMixin, ScoreSignature):
    """An estimate of a number: ridge regression on the standardised genes that go most with it.

    Inner folds, each with its own selection, choose the penalty and the number of genes.

    Parameters
    ----------
    n_genes
        A number, or ``"auto"`` to choose from 5 to 100.
    cv, random_state
        The inner folds, and their seed.

    Attributes
    ----------
    genes_, weights_
        The signature, best first, and each gene's weight for one SD.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(200, 500))
    >>> y = X[:, :3].sum(axis=1) + rng.normal(size=200)
    >>> gs.RegressionSignature().fit(X[:100], y[:100]).score(X[100:], y[100:]) > 0.5
    True
    """

    learns = Numbers

    def __init__(self, n_genes: int | str = "auto", *, cv: Splitting = 5, random_state: int | None = 0) -> None:
        self.n_genes = n_genes
        self.cv = cv
        self.random_state = random_state

    def _outcome(self, y: Column) -> Numbers:
        return Numbers(numbers_in(pd.Series(y), "y")).checked("y")

    def _held_out_errors(self, study: Study[Outcome], sizes: list[int]) -> Floats:
        """Sizes x penalties: the sum of squared errors in the inner folds."""
        errors, y = np.zeros((len(sizes), len(_PENALTIES))), study.outcome.y
        for train, test in study.folds(self.cv, self.random_state) if np.ptp(study.units) else ():
            columns, _, mean, sd = best_genes(study.take(train), sizes[-1])
            Z = np.nan_to_num((to_dense(take_columns(study.X, columns)) - mean[columns]) / sd[columns])
            for at, size in enumerate(sizes):
                predicted = y[train].mean() + Z[test, :size] @ _ridge(Z[train, :size], y[train])
                errors[at] += ((y[test, None] - predicted) ** 2).sum(axis=0)
        return errors

    def _fit(self, study: Study[Outcome]) -> None:
        sizes = list(_SIZES) if self.n_genes == "auto" else [check_count("n_genes (if not 'auto')", self.n_genes)]
        with serial_blas:
            errors = self._held_out_errors(study, sizes)
            size, penalty = np.unravel_index(errors.argmin(), errors.shape)
            columns, _, mean, sd = best_genes(study, sizes[size])
            self._keep(columns, mean, sd)
            Z = np.nan_to_num(self.standardised(to_dense(take_columns(study.X, columns))))
            self.weights_, self.offset_ = _ridge(Z, study.outcome.y)[:, penalty], float(study.outcome.y.mean())
