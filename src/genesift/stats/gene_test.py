"""The one gene test: a moderated linear model, with p-values that also hold against shuffled outcomes."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from .._base.threads import serial_blas
from .._base.types import Array, Bools, Floats, Record
from ..study import Outcome, Study
from ..study.matrix import in_memory, take_columns, to_dense
from .counts import weighted_logs
from .layout import Layout
from .linear import Fit, Model
from .moderation import moderated, variance_prior
from .moments import Moments, centred_products, class_moments
from .nulls import PooledNull, share_left_by_skew, shuffled_directions, skewness
from .tails import f_tail
from .testing import fdr

#: Beyond this many rows, shuffles would cost many reads of the matrix, and the tails follow from each gene's skewness.
MOST_SHUFFLED = 2000
LEVEL = 0.05


@dataclass(frozen=True)
class GeneTest:
    """An untested gene has the statistic 0 and p = 1."""

    #: A row for each gene: ``statistic``, ``p_value``, ``q_value``, ``log_fc`` with its interval, and so on.
    table: pd.DataFrame
    #: The genes that are tested, and those of them that shape the prior.
    tested: Bools
    shaping: Bools
    summary: Record

    def guarded(self, p_values: Floats) -> Floats:
        """Q-values for another test's textbook p-values, from the larger of each and this test's."""
        own = self.table[["p_value", "q_value"]].to_numpy().T
        return np.maximum(_q_values(np.maximum(p_values, own[0]), self.tested), own[1])

    def with_model(self, own: pd.DataFrame) -> "GeneTest":
        """With the statistics and effects of the outcome's own model. A gene must pass both tests."""
        p = np.where(self.tested, np.nan_to_num(own["model_p_value"].to_numpy(), nan=1), 1)
        q = self.guarded(p)
        table = self.table.assign(**dict(own.items()), p_value=np.maximum(p, self.table["p_value"]), q_value=q)
        return replace(self, table=table, summary=self.summary | {"n_significant": int((q <= LEVEL).sum())})


def _q_values(p: Floats, tested: Bools) -> Floats:
    return np.nan_to_num(fdr(np.where(tested, p, np.nan)), nan=1.0)


def _fit_many(study: Study[Outcome], model: Model, by_stratum: Moments | None) -> tuple[Fit, Floats]:
    """Fit very many samples from their sums; a gap counts as the gene's mean. Also give the genes' skewness."""
    strata = study.outcome.strata
    by_stratum = by_stratum or class_moments(study.X, strata, strata.max() + 1)
    total, first = by_stratum.pooled(), np.unique(strata, return_index=True)[1]
    if np.allclose(model.basis, model.basis[first][strata]):  # the strata's means say all
        products = model.basis[first].T @ (by_stratum.count * (by_stratum.mean - total.mean))
    else:
        products = centred_products(study.X, model.basis, total.mean[0])
    coefficients, unscaled, explained, left, df1, df2 = model.from_products(products, total.squares[0])
    df2, none = df2 - len(study) + total.count[0], np.zeros(len(left))
    fit = Fit(coefficients, unscaled, explained, left, df1, df2, total.mean[0], none, none, np.empty((0, len(left))))
    return fit, skewness(study, total)


def _fit_counts(
    study: Study[Outcome], layout: Layout, random_state: int | None, shuffle: bool
) -> tuple[Fit, Fit, Bools]:
    """Fit the genes that have any count; fit them for the shuffles, blind to the outcome; say which are expressed."""
    X = in_memory(study.X)
    seen = np.flatnonzero(class_moments(X).mean[0] > 0)
    logs = weighted_logs(to_dense(take_columns(X, seen)), layout, study.outcome.strata, random_state)
    fit = blind = Model(layout).fit(logs.values, lambda genes: logs.weights[:, genes])
    if shuffle:
        shuffled = shuffled_directions(study, layout, logs.expressed.sum(), random_state)
        blind = Model(layout, shuffled).fit(logs.blind_values, lambda genes: logs.blind_weights[:, genes])

    def spread(values: Array) -> Array:
        whole = np.zeros((*values.shape[:-1], X.shape[1]), values.dtype)
        whole[..., seen] = values
        return whole

    fit, blind = (Fit(**{name: spread(values) for name, values in vars(each).items()}) for each in (fit, blind))
    return fit, blind, spread(logs.expressed)


def _off_the_floor(fit: Fit, tested: Bools, n_samples: int) -> Bools:
    """The genes whose variances may shape the prior: a floor under a third of the values hides their spread."""
    floored = (fit.least == fit.least.min()) & (fit.n_least >= max(n_samples / 3, 2))
    usable = tested & (fit.df2 > 0)
    return usable & ~floored if (usable & ~floored).sum() >= 30 else usable


def _pooled_null(fit: Fit, p: Floats, tested: Bools, prior_df: float, prior: Floats) -> PooledNull:
    """The moderated statistics under the shuffles, with the prior as it is.

    A shuffle keeps some of a true difference, so genes that plainly have one stay out, unless that is nearly all.
    """
    quiet = tested & (_q_values(p, tested) > LEVEL)
    genes, df1 = np.flatnonzero(quiet if 5 * quiet.sum() > tested.sum() else tested), np.maximum(fit.df1, 1)
    if np.isinf(prior_df):
        return PooledNull.of(fit.shuffled, genes, prior, 0.0, 1 / df1)
    room = prior_df * prior + fit.explained + fit.residual
    return PooledNull.of(fit.shuffled, genes, room, 1.0, (prior_df + fit.df2) / df1)


def _against_null(null: PooledNull, f: Floats, p: Floats, df1: float, df2: float) -> Floats:
    """The larger of the model's p-value and the null's. Beyond the null, log p is scaled as it is at its end."""
    shares, end = null.tail(f), null.largest
    power = np.log(shares.min()) / np.log(np.clip(special.fdtrc(df1, df2, end), 1e-300, 0.5))
    return np.maximum(p, np.where(f >= end, np.minimum(p ** min(power, 1), shares), shares))


def _effects(fit: Fit, model: Model, variance: Floats, df: Floats, names: pd.Index) -> Record:
    """Each term's effect; and the largest, with a 95% interval that allows for having been picked."""
    effects, errors = np.full((2, len(names), len(variance)), np.nan)
    effects[model.kept], errors[model.kept] = fit.coefficients, np.sqrt(fit.unscaled * variance)
    effects[~model.layout.estimable] = np.nan
    largest = np.nan_to_num(np.abs(effects), nan=-1).argmax(axis=0)[None]
    effect, error = (np.take_along_axis(values, largest, axis=0)[0] for values in (effects, errors))
    which, distinct = pd.factorize(df)
    half = -special.stdtrit(distinct, 0.025 / len(names))[which] * error
    each = {f"log_fc_{name}": values for name, values in zip(names, effects, strict=True)} if len(names) > 1 else {}
    return {"log_fc": effect, "log_fc_low": effect - half, "log_fc_high": effect + half} | each


def gene_test(
    study: Study[Outcome],
    layout: Layout,
    counts: bool,
    random_state: int | None,
    by_stratum: Moments | None = None,
    shuffle: bool = True,
) -> GeneTest:
    """Test logged values or bulk ``counts``, with one row for each subject and class.

    ``by_stratum`` are the values' moments, if they are at hand. Without ``shuffle`` only the statistics and effects
    hold, and the p-values are the model's.
    """
    with np.errstate(divide="ignore", invalid="ignore"), serial_blas:
        model, skews, tested = Model(layout), None, np.ones(study.X.shape[1], bool)
        if counts:
            fit, blind, tested = _fit_counts(study, layout, random_state, shuffle)
        elif len(study) > MOST_SHUFFLED and not layout.correlation:
            fit, skews = _fit_many(study, model, by_stratum)
            blind = fit
        else:
            shuffled = shuffled_directions(study, layout, len(tested), random_state) if shuffle else None
            fit = blind = Model(layout, shuffled).fit(in_memory(study.X))
        tested &= (fit.df1 > 0) & (fit.df2 > 0) & (fit.explained + fit.residual > 0)
        shaping = _off_the_floor(fit, tested, len(study))
        prior_df, prior = variance_prior(fit.residual, fit.df2, shaping, None if counts else fit.mean)
        variance = moderated(fit.residual, fit.df2, prior_df, prior)
        df = np.clip(fit.df2 + prior_df, 1, max(fit.df2[shaping].sum(), 1))
        tested &= variance > 0
        f = np.where(tested, fit.explained / fit.df1 / variance, 0.0)
        model_p = f_tail(f, np.maximum(fit.df1, 1), df)
        p, null = model_p, None
        if skews is not None:
            p = f_tail(f * _left_by_skew(fit, model, variance, skews), fit.df1, df)
        elif len(blind.shuffled) and tested.any():
            null = _pooled_null(blind, p, tested, prior_df, prior)
            own = blind.explained / blind.df1 / moderated(blind.residual, blind.df2, prior_df, prior)
            p = _against_null(null, np.where(tested, own, 0.0), p, model.n_tested, float(np.median(df[tested])))
        effects = _effects(fit, model, variance, df, study.outcome.terms.columns)
    p = np.where(tested, p, 1.0)
    q = _q_values(p, tested)
    if null is not None and (chance := 2 * null.chance_of(q.min())) > LEVEL:  # correlated genes pass together
        q = np.maximum(q, min(chance, 1))
    statistic = np.sqrt(f) * np.sign(np.nan_to_num(effects["log_fc"])) if len(model.kept) == 1 else f
    columns = {"statistic": statistic, "p_value": p, "q_value": q, **effects, "model_p_value": model_p}
    summary = {
        "n_tested": int(tested.sum()),
        "n_significant": int((q <= LEVEL).sum()),
        "residual_df": model.df,
        "prior_df": prior_df,
        "n_shuffles": len(blind.shuffled),
        "subject_correlation": layout.correlation or None,
        "precision_weights": counts,
    }
    return GeneTest(pd.DataFrame(columns, copy=False), tested, shaping, summary)


def _left_by_skew(fit: Fit, model: Model, variance: Floats, skews: Floats) -> Floats:
    """The share of each gene's F that stands once the contrast of each class with the rest has a skewed tail."""
    tested = model.basis[:, -model.n_tested :]
    terms = tested.T @ model.layout.tested[:, model.kept]
    contrasts = np.hstack([terms, -terms.sum(axis=1, keepdims=True)])
    contrasts /= np.linalg.norm(contrasts, axis=0)
    z = np.nan_to_num(contrasts.T @ terms @ fit.coefficients / np.sqrt(variance))
    return share_left_by_skew(z, np.outer(((tested @ contrasts) ** 3).sum(axis=0), skews))
