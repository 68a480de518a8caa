"""The plain classifier over its threshold path: cross-validation, adaptive scales and false discovery rates."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd
from scipy import sparse

from .._base.parallel import parallel_map
from .._base.threads import slices, thread_map
from .._base.types import Floats, Ints, Matrix
from ..study import Classes, Study
from ..study.matrix import Streamed, map_rows, row_blocks
from .centroid_scores import path_scores
from .shrinkage import GeneSets, GeneStatistics, contrasts, gene_statistics, offsets, standard_errors

#: Samples scored in one call of the kernel.
_BATCH = 512


def distance_from(X: Matrix, centre: Floats) -> Matrix:
    """``|X - centre| - |centre|``. The shift changes no contrast, and keeps zeros zero."""
    if isinstance(X, Streamed):
        return map_rows(partial(distance_from, centre=centre), X)
    if not sparse.issparse(X):
        return np.abs(X - centre) - np.abs(centre)
    X = X.tocsr().astype(np.float64)
    X.data = distance_from(X.data, centre[X.indices])
    return X


@dataclass(frozen=True)
class Recipe:
    """A study, and the options that every training set of it shares."""

    study: Study[Classes]
    priors: Floats
    #: f_k times the class's threshold scale.
    factors: Floats
    offset_percent: float
    sign: int
    #: The class whose mean the values are measured from, with ``hetero``.
    normal: int | None
    #: An s0 to use instead of the percentile.
    s0: Floats | None = None

    def train(self, trainings: list[Ints]) -> Iterator["Trained"]:
        """Fit each training set. Without ``hetero`` all of them take one read of the matrix."""
        plain = gene_statistics(self.study, trainings)
        for at, training in enumerate(trainings):
            if self.normal is None:
                yield Trained(self, plain, at, None)
            else:
                centre = plain.mean[at] + plain.difference[at, self.normal]
                folded = gene_statistics(replace(self.study, X=distance_from(self.study.X, centre)), [training])
                yield Trained(self, folded, 0, centre)


class Trained:
    """The unshrunken classifier of one training set."""

    def __init__(self, recipe: Recipe, statistics: GeneStatistics, at: int, centre: Floats | None) -> None:
        self.recipe, self.statistics, self.at, self.centre = recipe, statistics, at, centre
        self.sets = GeneSets.everything(recipe.study.X.shape[1])

    @cached_property
    def s0(self) -> Floats:
        given = self.recipe.s0
        return offsets(self.statistics.sd[self.at], self.sets, self.recipe.offset_percent) if given is None else given

    @property
    def scale(self) -> Floats:
        return self.statistics.sd[self.at] + self.s0

    def contrasts(self, factors: Floats, genes: Ints | slice = slice(None)) -> Floats:
        return contrasts(self.statistics.difference[self.at][:, genes], self.scale[genes], factors, self.recipe.sign)

    def scores(self, X: Matrix, rows: Ints, thresholds: Floats, factors: Floats) -> Floats:
        """Thresholds x classes x samples, for some rows of a matrix in memory."""
        if self.centre is not None:
            X, rows = distance_from(X[rows], self.centre), np.arange(len(rows))
        mean, difference = self.statistics.mean[self.at], self.statistics.difference[self.at]
        scores = path_scores(X, rows, mean, self.scale, difference, thresholds, factors, self.recipe.sign)
        return scores + np.log(self.recipe.priors)[:, None]


def held_out_scores(models: list[Trained], tests: list[Ints], thresholds: Floats, factors: Floats) -> Floats:
    """Each model's scores for its test samples, joined: thresholds x classes x samples. One read of the matrix."""
    X = models[0].recipe.study.X
    ends = np.cumsum([len(test) for test in tests])
    out = np.empty((len(thresholds), len(factors), ends[-1]))

    def score(task: tuple[Trained, Matrix, Ints, Ints]) -> None:
        model, block, rows, columns = task
        out[:, :, columns] = model.scores(block, rows, thresholds, factors)

    for positions, block in row_blocks(X):
        local = np.full(X.shape[0], -1)
        local[positions] = np.arange(block.shape[0])
        batch = X.shape[0] if sparse.issparse(block) and block.format == "csc" else _BATCH
        tasks = []
        for model, test, end in zip(models, tests, ends, strict=True):
            here = np.flatnonzero(local[test] >= 0)
            tasks += [(model, block, local[test[here[p]]], end - len(test) + here[p]) for p in slices(len(here), batch)]
        thread_map(score, tasks)
    return out


def class_errors(scores: Floats, codes: Ints) -> Ints:
    """The number of wrong calls, thresholds x classes."""
    wrong = scores.argmax(axis=1) != codes
    return np.stack([wrong[:, codes == k].sum(axis=1) for k in range(scores.shape[1])], axis=1)


def count_genes(d: Floats, thresholds: Floats) -> Ints:
    """The number of genes that survive each threshold."""
    return d.shape[1] - np.searchsorted(np.sort(np.abs(d).max(axis=0)), thresholds, side="right")


def adapt_scales(model: Trained, thresholds: Floats, n_tries: int = 10, reduction: float = 0.9) -> Floats:
    """Search for threshold scales (Tibshirani et al. 2003), with the result of ``pamr.adaptthresh``.

    Each try lowers the scale of the class with the most training errors. The best has the least area under the
    curve of errors against the root of the number of genes.
    """
    recipe, scales = model.recipe, np.ones(len(model.recipe.factors))
    tried, areas = [], []
    for attempt in range(n_tries + 1):
        factors = recipe.factors * scales
        scores = held_out_scores([model], [np.arange(len(recipe.study))], thresholds, factors)
        errors = class_errors(scores, recipe.study.outcome.codes)
        size, wrong = np.sqrt(count_genes(model.contrasts(factors), thresholds)), errors.sum(axis=1)
        span = np.ptp(np.sqrt(size))
        areas.append(-np.trapezoid(wrong, size) / span if span else np.inf)
        tried.append(scales)
        if attempt == 0:
            thresholds = thresholds[np.argmax(wrong > 0) :]
        scales = np.where(np.arange(len(scales)) == errors.sum(axis=0).argmax(), scales * reduction, scales)
        scales /= scales.min()
    return tried[np.argmin(areas)]


def _gene_counts(order: Ints, recipe: Recipe, thresholds: Floats) -> tuple[Ints, Floats]:
    """The number of genes at each threshold with the labels in this order, and the contrasts."""
    study = replace(recipe.study, outcome=recipe.study.outcome.take(order))
    factors = recipe.factors / standard_errors(recipe.study.outcome.counts) * standard_errors(study.outcome.counts)
    model = next(replace(recipe, study=study).train([np.arange(len(study))]))
    d = model.contrasts(factors)
    return count_genes(d, thresholds), d[:, ~np.isnan(model.scale)]


def false_discoveries(recipe: Recipe, thresholds: Floats, shuffles: Ints, n_jobs: int | None) -> pd.DataFrame:
    """The genes found under shuffled labels, times the share pi0 of null genes, over those really found."""
    everyone = np.arange(len(recipe.study))
    recipe = replace(recipe, s0=next(recipe.train([everyone])).s0)
    found, observed = _gene_counts(everyone, recipe, thresholds)
    draws = parallel_map(_gene_counts, shuffles, recipe, thresholds, n_jobs=n_jobs, description="Permutations")
    low, high = np.quantile(np.concatenate([d.ravel() for _, d in draws]), [0.25, 0.75], overwrite_input=True)
    pi0 = min(2 * ((observed > low) & (observed < high)).mean(), 1.0) if low < high else 1.0
    some = found > 0
    median, upper = pi0 * np.quantile([counts[some] for counts, _ in draws], [0.5, 0.9], axis=0)
    return pd.DataFrame(
        {
            "threshold": thresholds[some],
            "n_genes": found[some],
            "median_null_genes": median,
            "median_fdr": np.minimum(median / found[some], 1),
            "fdr_90": np.minimum(upper / found[some], 1),
            "pi0": pi0,
        }
    )
