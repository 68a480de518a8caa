"""Selectors that score each gene alone, on its observed values."""

import numpy as np

from .._base.types import Floats
from ..stats.moderation import moderated, variance_prior
from ..stats.tails import chi2_tail, f_tail, ks_tail
from .problem import Problem, Ranking


def fisher(problem: Problem) -> Ranking:
    """|m1 - m2| / (s1 + s2), for the best class against the rest."""
    own = problem.moments
    if problem.n_classes == 2:
        return problem.ranking(np.abs(own.mean[0] - own.mean[1]) / np.sqrt(own.variance).sum(axis=0))
    rest = own.pooled(~np.eye(problem.n_classes, dtype=bool))
    scores = np.abs(own.mean - rest.mean) / (np.sqrt(own.variance) + np.sqrt(rest.variance))
    return problem.ranking(np.fmax.reduce(scores))


def correlation(problem: Problem) -> Ranking:
    """The spread of the class means about the overall mean, with equal class weights, over the variance."""
    own, total, k = problem.moments, problem.total, problem.n_classes
    spread = ((own.mean - total.mean) ** 2 * (own.count > 0)).sum(axis=0) / k
    return problem.ranking(spread / (total.variance[0] * (1 - 1 / k)))


def _anova(problem: Problem) -> tuple[Floats, Floats, Floats, Floats]:
    """Sums of squares between and within classes, and their degrees of freedom."""
    own, total = problem.moments, problem.total
    present = (own.count > 0).sum(axis=0)
    between = (own.count * (own.mean - total.mean) ** 2).sum(axis=0)
    return np.where(present > 1, between, np.nan), own.squares.sum(axis=0), present - 1.0, total.count[0] - present


def _f_ranking(problem: Problem, f: Floats, df1: Floats, df2: Floats) -> Ranking:
    """Report F, or |t| for two classes."""
    return problem.ranking(np.sqrt(f) if problem.n_classes == 2 else f, lambda: f_tail(f, df1, df2))


def _welch(problem: Problem) -> tuple[Floats, Floats, Floats]:
    """Welch's F. A class without spread, such as one that lacks a marker, gets the formula's limit."""
    own = problem.moments
    if problem.n_classes == 2:
        errors = own.variance / own.count
        error = errors[0] + errors[1]
        df = error**2 / (errors**2 / (own.count - 1)).sum(axis=0)
        return (own.mean[0] - own.mean[1]) ** 2 / error, np.ones(len(df)), np.where(error > 0, df, 1.0)
    usable = own.count > 1
    k = usable.sum(axis=0)
    weight = np.where(usable, own.count / np.maximum(own.variance, 1e-30 * problem.total.variance), 0.0)
    share = weight / weight.sum(axis=0)
    mean = own.mean - np.take_along_axis(own.mean, weight.argmax(axis=0)[None], axis=0)
    spread = (weight * (mean - (share * mean).sum(axis=0)) ** 2).sum(axis=0) / (k - 1)
    correction = np.where(usable, (1 - share) ** 2 / (own.count - 1), 0.0).sum(axis=0) / (k * k - 1)
    return spread / (1 + 2 * (k - 2) * correction), k - 1.0, 1 / (3 * correction)


def ttest(problem: Problem) -> Ranking:
    """Welch's |t| or F; Student's |t| or the plain F with ``equal_var``."""
    if not problem.options.equal_var:
        return _f_ranking(problem, *_welch(problem))
    between, within, df1, df2 = _anova(problem)
    return _f_ranking(problem, between / df1 / (within / df2), df1, df2)


def pearson(problem: Problem) -> Ranking:
    """The correlation ratio, which for two classes is |r| with the class vector."""
    between, within, df1, df2 = _anova(problem)
    f = between / df1 / (within / df2)
    return problem.ranking(np.sqrt(between / (between + within)), lambda: np.nan_to_num(f_tail(f, df1, df2), nan=1))


def moderated_t(problem: Problem) -> Ranking:
    """|t| or F with each gene's variance drawn towards that of all genes, as ``limma::eBayes``."""
    between, within, df1, df2 = _anova(problem)
    prior_df, prior = variance_prior(within, df2, df2 > 0)
    variance = moderated(within, df2, prior_df, prior)
    df = np.minimum(df2 + prior_df, df2.sum() if problem.n_classes == 2 else 1e12)
    return _f_ranking(problem, np.where(problem.constant, np.nan, between / df1 / variance), df1, df)


def kruskal(problem: Problem) -> Ranking:
    """The Kruskal-Wallis H, corrected for ties."""
    ranked = problem.rank_sums(gaps=False)
    count, n, df = ranked.count, ranked.count.sum(axis=0), (ranked.count > 0).sum(axis=0) - 1.0
    spread = ((ranked.sums - count * (n + 1) / 2) ** 2 / np.maximum(count, 1)).sum(axis=0)
    h = np.where(df > 0, 12 * spread * (n - 1) / ((n * n - 1) * n - ranked.ties), np.nan)
    return problem.ranking(h, lambda: chi2_tail(h, df))


def ks(problem: Problem) -> Ranking:
    """The Kolmogorov-Smirnov distance, for the best class against the rest.

    With more than two classes, its p-value is multiplied by their number, for having picked the best.
    """
    ranked = problem.rank_sums(gaps=True)
    gaps, count, n = ranked.gaps, ranked.count, ranked.count.sum(axis=0)
    gap, size = gaps[0], count[0]
    if len(gaps) > 1:
        best = (gaps / np.maximum(count * (n - count), 1)).argmax(axis=0)[None]
        gap, size = np.take_along_axis(gaps, best, axis=0)[0], np.take_along_axis(count, best, axis=0)[0]
    distance = np.where(ranked.ties == (n * n - 1) * n, np.nan, gap / (size * (n - size)))
    return problem.ranking(distance, lambda: np.minimum(len(gaps) * ks_tail(gap, size, n - size), 1))
