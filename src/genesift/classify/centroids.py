"""Nearest shrunken centroids (Tibshirani, Hastie, Narasimhan and Chu, 2002)."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import log_softmax, softmax

from .._base.errors import InputError, check_between, check_choice, check_count, listing
from .._base.types import Array, Bools, Column, Floats, Ints, Matrix, Splitting
from ..study import Classes, Study
from ..study.folds import Fold
from ..study.matrix import row_blocks, take_columns
from ..transfer.calibration import calibrating_slope
from .centroid_path import (
    Recipe,
    Trained,
    adapt_scales,
    class_errors,
    count_genes,
    distance_from,
    false_discoveries,
    held_out_scores,
)
from .portable import PortableClassifier
from .shrinkage import centroid_folds, linear_scores, soft_threshold, standard_errors, threshold_path

_SIGNS = {"both": 0, "positive": 1, "negative": -1}
#: With fewer samples in a class, the largest of the best thresholds rests on a gene or two that are lucky.
_FEW = 5


def _per_class(name: str, value: Column, classes: Array) -> Floats:
    """One positive number a class, from a mapping or from a sequence in the order of the classes."""
    named = isinstance(value, Mapping | pd.Series)
    try:
        numbers = np.array([dict(value)[k] for k in classes] if named else value, dtype=np.float64)
    except (KeyError, TypeError, ValueError):
        numbers = np.empty(0)
    if numbers.shape != classes.shape or not (np.isfinite(numbers) & (numbers > 0)).all():
        raise InputError(f"{name} is {value!r}. Give a positive number for each class: {listing(classes, 30)}.")
    return numbers


def confident_codes(probabilities: Floats, min_gap: float) -> Ints:
    """The likeliest class, or -1 where it leads the next by less than ``min_gap``."""
    ordered = np.sort(probabilities, axis=1)
    close = ordered[:, -1] - ordered[:, -2] < check_between("min_gap", min_gap, 0, 1)
    return np.where(close, -1, probabilities.argmax(axis=1))


class ShrunkenCentroids(PortableClassifier):
    """Nearest shrunken centroids, equal to R's ``pamr.train`` with ``pamr.cv``.

    Each class's contrast ``d = (class mean - overall mean) / (f (sd + s0))`` is moved towards zero by the
    threshold. Genes whose contrasts all reach zero drop out; samples go to the nearest remaining centroid.

    Parameters
    ----------
    threshold
        A number, or ``"cv"`` for the largest threshold with the fewest cross-validation errors that keeps a gene;
        the middle one of those where a class has under five samples.
    cv
        A number of folds, a splitter, (train, test) pairs or each sample's fold. The default is 10 stratified
        folds, or as many as the smallest class has samples.
    thresholds
        The number of thresholds from 0 to the largest contrast, or the thresholds themselves.
    priors
        A number for each class, as a mapping or in the order of ``classes_``; ``"uniform"``; or None for the
        class frequencies.
    offset_percent
        The percentile of the genes' SDs that is s0.
    threshold_scale
        A factor of the threshold for each class, or ``"adaptive"`` to search as ``pamr.adaptthresh`` does.
    sign_contrast
        ``"positive"`` or ``"negative"`` keeps only the genes that are higher, or lower, in a class.
    hetero
        A class. Values become distances from its mean, so that a gene may be up in some patients and down in others.
    random_state
        The seed of the folds.

    Attributes
    ----------
    thresholds_, cv_error_, n_genes_
        The path: its thresholds, and at each the share of wrong out-of-fold calls and the number of genes.
    path_
        The same as a table, with the errors of each class and the mean out-of-fold log likelihood.
    threshold_
        The threshold in use.
    slope_
        The factor that calibrates pamr's log probabilities, which treat the genes as independent and so are far too
        sure. It is fitted to the out-of-fold scores at ``threshold_``, and changes no call.
    centroids_, overall_centroid_
        The shrunken centroids, classes x genes, and the mean of all samples.
    coef_, intercept_
        The linear rule over all columns of ``X`` that gives ``decision_function``; absent with ``hetero``.
    genes_, gene_table_
        The surviving genes, strongest first, and their class scores as ``pamr.listgenes`` gives them.
    cv_samples_, cv_folds_, cv_proba_
        For each held-out sample: its position among the labelled ones, its fold, and pamr's probabilities.
    confusion_
        Labels (rows) against out-of-fold calls at ``threshold_``. These folds also chose the threshold.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> X, y = adata.to_df(), adata.obs["mll"]
    >>> model = gs.ShrunkenCentroids().fit(X, y)
    >>> len(model.thresholds_), bool(model.cv_error_.min() < 0.02)
    (30, True)
    >>> model.predict_proba(X.iloc[:3], threshold=4.0).shape
    (3, 2)
    """

    stored = (
        *PortableClassifier.stored,
        *("priors_", "threshold_scale_", "factors_", "contrasts_", "scale_", "offset_", "threshold_", "slope_"),
        *("normal_centroid_", "overall_centroid_", "centroids_", "gene_table_", "genes_"),
        *("thresholds_", "n_genes_", "cv_error_", "path_", "cv_samples_", "cv_folds_", "cv_proba_", "confusion_"),
    )

    def __init__(
        self,
        threshold: float | str = "cv",
        cv: Splitting = None,
        *,
        thresholds: Column = 30,
        priors: str | Column = None,
        offset_percent: float = 50.0,
        threshold_scale: str | Column = None,
        sign_contrast: str = "both",
        hetero: object = None,
        random_state: int | None = 0,
    ) -> None:
        self.threshold = threshold
        self.cv = cv
        self.thresholds = thresholds
        self.priors = priors
        self.offset_percent = offset_percent
        self.threshold_scale = threshold_scale
        self.sign_contrast = sign_contrast
        self.hetero = hetero
        self.random_state = random_state

    def _recipe(self, study: Study[Classes]) -> Recipe:
        check_choice("sign_contrast", self.sign_contrast, _SIGNS)
        return Recipe(
            study,
            self.priors_,
            standard_errors(study.outcome.counts) * self.threshold_scale_,
            check_between("offset_percent", self.offset_percent, 0, 100),
            _SIGNS[self.sign_contrast],
            None if self.hetero is None else study.outcome.position(self.hetero, "hetero class"),
        )

    def _path_thresholds(self, d: Floats) -> Floats:
        if np.ndim(self.thresholds) == 0:
            return threshold_path(np.abs(d).max(), check_count("thresholds", self.thresholds, 2))[0]
        if not len(self.thresholds):
            raise InputError("thresholds is empty. Give their number, or at least one threshold.")
        return np.unique([check_between("A value of thresholds", t, 0, 1e100) for t in self.thresholds])

    def _fit(self, study: Study[Classes]) -> None:
        if isinstance(self.threshold, str):
            check_choice("threshold", self.threshold, ["cv"])
        else:
            check_between("threshold", self.threshold, 0, 1e100)
        priors, ones = study.outcome.counts.astype(np.float64), np.ones(len(self.classes_))
        if self.priors is not None:
            uniform = isinstance(self.priors, str) and self.priors == "uniform"
            priors = _per_class("priors", ones if uniform else self.priors, self.classes_)
        self.priors_ = priors / priors.sum()
        adaptive = isinstance(self.threshold_scale, str) and self.threshold_scale == "adaptive"
        given = ones if adaptive or self.threshold_scale is None else self.threshold_scale
        self.threshold_scale_ = _per_class("threshold_scale", given, self.classes_)

        recipe = self._recipe(study)
        folds = centroid_folds(self.cv, study, self.random_state)
        whole, *models = recipe.train([np.arange(len(study)), *(train for train, _ in folds)])
        if adaptive:
            self.threshold_scale_ = adapt_scales(whole, self._path_thresholds(whole.contrasts(recipe.factors)))
        self.factors_ = standard_errors(study.outcome.counts) * self.threshold_scale_
        self.contrasts_ = whole.contrasts(self.factors_)
        self.thresholds_ = self._path_thresholds(self.contrasts_)
        self.n_genes_ = count_genes(self.contrasts_, self.thresholds_)
        self.scale_, self.offset_ = np.nan_to_num(whole.scale, nan=1.0), float(whole.s0[0])
        self.normal_centroid_ = whole.centre
        self.overall_centroid_ = whole.statistics.mean[whole.at] + (0 if whole.centre is None else np.abs(whole.centre))
        self._cross_validate(study, folds, models)
        self._list_genes(models)

    def _cross_validate(self, study: Study[Classes], folds: list[Fold], models: list[Trained]) -> None:
        tests = [test for _, test in folds]
        tried = self.thresholds_ if self.threshold == "cv" else np.union1d(self.thresholds_, [self.threshold])
        scores = held_out_scores(models, tests, tried, self.factors_)
        rows, on_path = np.concatenate(tests), np.searchsorted(tried, self.thresholds_)
        codes, n_classes = study.outcome.codes[rows], len(self.classes_)
        errors = class_errors(scores, codes)[on_path]
        self.cv_error_ = errors.sum(axis=1) / len(rows)
        tied = np.flatnonzero(self.cv_error_ == self.cv_error_.min())
        tied = tied[self.n_genes_[tied] > 0] if self.n_genes_[tied].any() else tied
        best = tied[-1] if study.outcome.counts.min() >= _FEW else tied[len(tied) // 2]
        self.threshold_ = float(self.thresholds_[best] if self.threshold == "cv" else self.threshold)
        by_class = errors / np.maximum(np.bincount(codes, minlength=n_classes), 1)
        self.path_ = pd.DataFrame(
            {
                "threshold": self.thresholds_,
                "n_genes": self.n_genes_,
                "cv_error": self.cv_error_,
                "log_likelihood": [
                    log_softmax(scores[at], axis=0)[codes, np.arange(len(rows))].mean() for at in on_path
                ],
                **{f"error_{name}": by_class[:, k] for k, name in enumerate(self.classes_)},
            }
        )
        order = np.argsort(rows, kind="stable")
        self.cv_samples_ = rows[order]
        self.cv_folds_ = np.repeat(np.arange(len(tests)), [len(test) for test in tests])[order]
        held_out = scores[np.searchsorted(tried, self.threshold_)].T[order]
        self.cv_proba_ = softmax(held_out, axis=1)
        self.slope_ = calibrating_slope(held_out, codes[order]) if self.survives().any() else 1.0
        pairs = codes[order] * n_classes + self.cv_proba_.argmax(axis=1)
        self.confusion_ = pd.DataFrame(
            np.bincount(pairs, minlength=n_classes**2).reshape(n_classes, n_classes),
            pd.Index(self.classes_, name="label"),
            self.classes_,
        )

    def _list_genes(self, models: list[Trained]) -> None:
        columns, scores = self._surviving(None)
        self.centroids_ = np.tile(self.overall_centroid_, (len(self.classes_), 1))
        self.centroids_[:, columns] += scores * self.scale_[columns]
        self.gene_table_ = self.list_genes()
        self.genes_ = self._genes(columns)
        chosen = [np.abs(model.contrasts(self.factors_, columns)).max(axis=0) > self.threshold_ for model in models]
        self.gene_table_["selection_frequency"] = np.mean(chosen, axis=0)

    def _cut(self, threshold: float | None) -> float:
        self._check_fitted()
        return self.threshold_ if threshold is None else check_between("threshold", threshold, 0, np.inf)

    def survives(self, threshold: float | None = None) -> Bools:
        """For each training column, whether it survives ``threshold_`` or another threshold."""
        return self._cut(threshold) < np.abs(self.contrasts_).max(axis=0)

    def _surviving(self, threshold: float | None) -> tuple[Ints, Floats]:
        """The columns that survive, strongest first, and their shrunken differences c."""
        columns = np.flatnonzero(self.survives(threshold))
        scores = soft_threshold(self.contrasts_[:, columns], self._cut(threshold)) * self.factors_[:, None]
        names = self._genes(columns)
        order = np.lexsort((names if self._names is None else names.astype(str), -np.abs(scores).max(axis=0)))
        return columns[order], scores[:, order]

    def list_genes(self, threshold: float | None = None) -> pd.DataFrame:
        """The genes that survive a threshold, strongest first, with a column ``score_<class>`` for each class."""
        columns, scores = self._surviving(threshold)
        names = [f"score_{name}" for name in self.classes_]
        return pd.DataFrame(scores.T, pd.Index(self._genes(columns), name="gene"), names)

    def _linear(self) -> tuple[Floats, Floats]:
        self._check_fitted()
        if self.normal_centroid_ is not None:
            raise AttributeError("With hetero the rule is not linear, so there is no weight for each gene.")
        shrunken = (self.centroids_ - self.overall_centroid_) / self.scale_
        weights = shrunken / self.scale_
        constants = np.log(self.priors_) - (shrunken**2).sum(axis=1) / 2 - weights @ self.overall_centroid_
        weights, constants = self.slope_ * weights, self.slope_ * constants
        return (np.diff(weights, axis=0), np.diff(constants)) if len(weights) == 2 else (weights, constants)

    @property
    def coef_(self) -> Floats:
        return self._linear()[0]

    @property
    def intercept_(self) -> Floats:
        return self._linear()[1]

    def _scores(self, X: Matrix, threshold: float | None = None) -> Floats:
        columns, shrunken = self._surviving(threshold)
        values, found = self._locate(X, columns)
        mean, weights = self.overall_centroid_[columns], (shrunken / self.scale_[columns]).T
        if self.normal_centroid_ is None or not len(columns):
            scores = linear_scores(values, found, mean, weights)
        else:
            centre, scores = self.normal_centroid_[columns], np.empty((values.shape[0], len(shrunken)))
            for rows, block in row_blocks(values):
                folded = distance_from(take_columns(block, found), centre)
                scores[rows] = linear_scores(folded, np.arange(len(found)), mean - np.abs(centre), weights)
        scores = scores - (shrunken**2).sum(axis=1) / 2 + np.log(self.priors_)
        return scores * self.slope_ if threshold is None else scores

    def _columns_read(self) -> Ints:
        return np.flatnonzero(self.survives())

    def predict_proba(self, X: Matrix, threshold: float | None = None) -> Floats:
        """Calibrated probabilities; or, at a given threshold, pamr's. Only the surviving genes are needed.

        No row depends on another. One that has plainly drifted from the training data gets nearly even probabilities.
        """
        columns = np.flatnonzero(self.survives(threshold))
        return self._guarded(X, lambda values: softmax(self._scores(values, threshold), axis=1), columns)

    def predict(self, X: Matrix, threshold: float | None = None, min_gap: float = 0.0) -> Array:
        """The likeliest class; None (indeterminate) where it leads the next by less than ``min_gap``."""
        codes = confident_codes(self.predict_proba(X, threshold), min_gap)
        return (np.array([*self.classes_.tolist(), None], object) if min_gap else self.classes_)[codes]

    def fdr(
        self, X: Matrix, y: Column, groups: Column = None, *, permutations: int | Array = 100, n_jobs: int | None = None
    ) -> pd.DataFrame:
        """Estimate the share of false genes at each threshold, as ``pamr.fdr`` does, from the training data.

        ``permutations`` is their number, or an array whose rows reorder the labelled samples. The table has
        ``threshold``, ``n_genes``, ``median_null_genes``, ``median_fdr``, ``fdr_90`` and ``pi0``.
        """
        self._check_fitted()
        study = self._study(X, y, groups)
        if study.X.shape[1] != self.n_features_in_ or not np.array_equal(study.outcome.classes, self.classes_):
            raise InputError("X and y do not have the model's genes and classes. Give fdr the training data.")
        return self.study_fdr(study, permutations, n_jobs)

    def study_fdr(self, study: Study[Classes], permutations: int | Array, n_jobs: int | None) -> pd.DataFrame:
        """:meth:`fdr` for the study that was fitted."""
        shuffles = study.shuffles(permutations, self.random_state)
        return false_discoveries(self._recipe(study), self.thresholds_, shuffles, n_jobs)
