"""A gene signature: selection, standardisation and a decision rule, tuned by inner cross-validation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy.special import log_softmax, softmax

from .._base.errors import InputError, check_choice, check_count
from .._base.parallel import parallel_map
from .._base.threads import serial_blas
from .._base.types import Floats, Ints, Matrix, Splitting
from ..selection import BY_MOMENTS, GeneSelector, Problem, method_names, rank
from ..stats.components import mean_and_sd, standardise
from ..study import Classes, Study
from ..study.folds import Fold
from ..study.matrix import take_columns, to_dense
from .portable import PortableClassifier
from .rules import CLASSIFIERS, Rule, fit_rule, margins, terms

#: The numbers of genes at which cross-validation draws the error curve.
CURVE_SIZES = (1, 2, 3, 5, 10, 15, 20, 30, 50, 75, 100, 150)
#: Those that ``n_genes="auto"`` chooses from.
AUTO_SIZES = (5, 10, 20, 30, 50, 75, 100)
USUAL_SIZE = 100
PENALTIES = np.array([0.003, 0.01, 0.03, 0.1, 0.3, 1.0])
SLOPES = np.array([0.25, 0.5, 1.0, 2.0, 4.0, 8.0])
_DEFAULT_SETTING = {"plr": 1.0, "svm": 2.0, "svm_rbf": 2.0}


@dataclass(frozen=True)
class _Plan:
    """What is fitted to each training set."""

    methods: list[str]
    classifier: str
    sizes: Ints
    settings: Floats
    svm_cost: float
    n_classes: int
    #: Each class's weight, or None to balance them.
    class_weights: Floats | None

    def weights(self, codes: Ints) -> Floats:
        if self.class_weights is not None:
            return self.class_weights[codes]
        counts = np.bincount(codes)
        return len(codes) / np.count_nonzero(counts) / counts[codes]

    def best_genes(self, problem: Problem) -> Ints:
        """Stepwise regression may enter no gene; the best by correlation, its first candidate, then stands in."""
        order = rank(problem, self.methods)[0].order
        return order[: self.sizes[-1]] if len(order) else rank(problem, "pearson")[0].order[:1]

    def rule(self, T: Floats, codes: Ints, size: int, settings: Floats, exact: bool = False) -> Rule:
        weights = self.weights(codes)
        return fit_rule(self.classifier, T[: size + 1], codes, self.n_classes, weights, settings, self.svm_cost, exact)


def _held_out(at: int, folds: list[Fold], trainings: list[Problem], problem: Problem, plan: _Plan) -> Floats:
    """Sizes x settings x held-out samples x classes log probabilities, with the genes chosen without those samples."""
    train, test = folds[at]
    training = trainings[at] if trainings else problem.of(problem.study.take(train))
    values = to_dense(take_columns(problem.X, plan.best_genes(training)))
    Z = standardise(values, *mean_and_sd(values[train]))
    known, new, codes = terms(Z[train]), terms(Z[test]), problem.codes[train]
    found = [margins(plan.rule(known, codes, size, plan.settings), new[: size + 1]) for size in plan.sizes]
    return log_softmax(found, axis=-1)


class SignatureClassifier(PortableClassifier):
    """Select genes, standardise them and classify with them.

    The number of genes and the penalty are chosen by inner cross-validation that reselects the genes in each fold.
    Its figures guided those choices, so they flatter: :func:`genesift.tl.cross_validate` gives the honest ones.

    Parameters
    ----------
    selector
        A method name, a list of names to fuse, or a :class:`GeneSelector` that carries options.
    classifier
        ``"plr"`` (L2-penalised logistic regression), ``"svm"`` or ``"svm_rbf"`` (gamma = 1 / genes).
    n_genes
        A number, or ``"auto"``: 100, unless a smaller size, from 5, does clearly better in the inner folds.
    C
        The inverse penalty, as in scikit-learn. ``"auto"`` tunes it for ``plr``, and is 1 for the SVMs.
    class_weight
        ``"balanced"``, None, or weights by class.
    curve_sizes
        Further numbers of genes to fit, for :meth:`staged_predict_proba`. They never change the signature.
    cv
        The inner folds: a number, a splitter, or (train, test) pairs.
    max_samples
        Beyond this many samples, inner cross-validation and the SVMs use a seeded subsample.

    Attributes
    ----------
    genes_
        The signature, best first: names where ``X`` had them, else column positions.
    n_genes_, C_
        The chosen size and inverse penalty.
    weights_
        For ``plr`` and ``svm``: log odds per standard deviation of each of ``genes_``; one row for two classes.
    coef_, intercept_
        The same rule over all columns of ``X``, in their units, which gives ``decision_function``.
    sizes_, inner_error_
        The sizes that were fitted, and their class-weighted inner error (NaN without inner folds).

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> model = gs.SignatureClassifier("ttest", n_genes=10).fit(adata.to_df(), adata.obs["mll"])
    >>> model.predict_proba(adata.to_df()[model.genes_]).shape
    (128, 2)
    """

    stored = (
        *PortableClassifier.stored,
        *("columns_", "mean_", "sd_", "sizes_", "stage_", "rules_", "inner_error_", "genes_", "n_genes_", "C_"),
    )

    def __init__(
        self,
        selector: str | Sequence[str] | GeneSelector = "steady",
        classifier: str = "plr",
        n_genes: int | str = "auto",
        *,
        C: float | str = "auto",
        class_weight: str | Mapping[Any, float] | None = "balanced",
        curve_sizes: Sequence[int] | None = None,
        cv: Splitting = 5,
        max_samples: int = 2000,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.selector = selector
        self.classifier = classifier
        self.n_genes = n_genes
        self.C = C
        self.class_weight = class_weight
        self.curve_sizes = curve_sizes
        self.cv = cv
        self.max_samples = max_samples
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _class_weights(self) -> Floats | None:
        if not isinstance(self.class_weight, Mapping):
            check_choice("class_weight", self.class_weight, ["balanced", None])
            return None if self.class_weight else np.ones(len(self.classes_))
        for name, weight in self.class_weight.items():
            check_choice("class in class_weight:", name, self.classes_)
            if not weight > 0:
                raise InputError(f"class_weight gives {name!r} the weight {weight!r}. Give weights above 0.")
        return np.array([float(self.class_weight.get(name, 1)) for name in self.classes_])

    def _plan(self, selector: GeneSelector) -> tuple[_Plan, Ints]:
        """The plan, and the sizes that the signature may have."""
        check_choice("classifier", self.classifier, CLASSIFIERS)
        if self.C != "auto" and not (isinstance(self.C, Real) and float(self.C) > 0):
            raise InputError(f"C is {self.C!r}. Give a number above 0, or 'auto'.")
        given = None if self.C == "auto" else float(self.C)
        wanted = AUTO_SIZES if self.n_genes == "auto" else [check_count("n_genes (if not 'auto')", self.n_genes)]
        extra = [] if self.curve_sizes is None else [check_count("A curve size", size) for size in self.curve_sizes]
        candidates, sizes = (np.unique(np.minimum(x, self.n_features_in_)) for x in (wanted, [*wanted, *extra]))
        settings = SLOPES if self.classifier != "plr" else PENALTIES if given is None else np.array([given])
        methods, weights = method_names(selector.method), self._class_weights()
        return _Plan(methods, self.classifier, sizes, settings, given or 1.0, len(self.classes_), weights), candidates

    def _inner_results(self, problem: Problem, plan: _Plan) -> tuple[Floats, Ints] | None:
        """Held-out log probabilities and true classes, or None if there is nothing to tune or to tune on."""
        if len(plan.settings) == 1 and self.n_genes != "auto":
            return None
        dealt = isinstance(self.cv, Integral)  # given folds are positions among all samples
        problem = problem.loaded(self.max_samples if dealt else len(problem.study), self.random_state)
        if dealt and np.ptp(problem.study.units) == 0:
            return None
        folds = problem.study.folds(self.cv, self.random_state)
        folds = [fold for fold in folds if np.ptp(problem.codes[fold[0]])]
        if not folds:
            return None
        shortcut = dealt and BY_MOMENTS.issuperset(plan.methods)
        shared = folds, problem.by_moments([train for train, _ in folds]) if shortcut else [], problem, plan
        found = parallel_map(_held_out, range(len(folds)), *shared, n_jobs=self.n_jobs, description="Tuning")
        return np.concatenate(found, axis=2), np.concatenate([problem.codes[test] for _, test in folds])

    def _tune(self, problem: Problem, plan: _Plan, candidates: Ints) -> tuple[Floats, int]:
        """Each size's setting, by deviance, and the position of the signature's size."""
        allowed = np.searchsorted(plan.sizes, candidates)
        usual = int(np.abs(candidates - USUAL_SIZE).argmin())
        self.inner_error_ = np.full(len(plan.sizes), np.nan)
        if (inner := self._inner_results(problem, plan)) is None:
            setting = plan.settings[0] if len(plan.settings) == 1 else _DEFAULT_SETTING[plan.classifier]
            return np.full(len(plan.sizes), setting), allowed[usual]
        log_p, codes = inner
        weights = plan.weights(codes) / plan.weights(codes).sum()
        losses = -log_p[:, :, np.arange(len(codes)), codes]
        best = (losses @ weights).round(9).argmin(axis=1)
        each = np.arange(len(best))
        self.inner_error_ = (log_p[each, best].argmax(axis=-1) != codes) @ weights
        return plan.settings[best], allowed[_choose_size(losses[each, best][allowed], weights, usual)]

    def _fit(self, study: Study[Classes]) -> None:
        check_count("max_samples", self.max_samples, 4)
        selector = self.selector
        if not isinstance(selector, GeneSelector):
            selector = GeneSelector(selector, random_state=self.random_state)
        plan, candidates = self._plan(selector)
        problem = Problem(study, selector._options())
        self.columns_ = plan.best_genes(problem)
        settings, self.stage_ = self._tune(problem, plan, candidates)
        chosen = study.take_genes(self.columns_)
        chosen = chosen if plan.classifier == "plr" else chosen.subsample(self.max_samples, self.random_state)
        values = to_dense(chosen.X)
        self.mean_, self.sd_ = mean_and_sd(values)
        T = terms(standardise(values, self.mean_, self.sd_))
        self.sizes_ = plan.sizes
        with serial_blas:  # rules are kept only where they can be asked for
            self.rules_ = [
                plan.rule(T, chosen.outcome.codes, size, settings[at : at + 1], exact=at == self.stage_)
                if at == self.stage_ or self.curve_sizes is not None
                else None
                for at, size in enumerate(plan.sizes)
            ]
        self.genes_ = self._genes(self.columns_[: plan.sizes[self.stage_]])
        self.n_genes_ = len(self.genes_)
        self.C_ = float(settings[self.stage_]) if plan.classifier == "plr" else plan.svm_cost

    def _columns_read(self) -> Ints:
        return self.columns_

    def _columns_used(self) -> Ints:
        return self.columns_[: self.n_genes_]

    def _margins(self, X: Matrix, stages: Sequence[int]) -> Floats:
        size = self.sizes_[max(stages)]
        values: Matrix = to_dense(self._new_values(X, self.columns_[:size]))
        T = terms(standardise(values, self.mean_[:size], self.sd_[:size]))
        rules = [(self.rules_[at], self.sizes_[at]) for at in stages]
        with serial_blas:
            return np.array([margins(rule, T[: size + 1])[0] for rule, size in rules if rule is not None])

    def _linear(self) -> Floats:
        self._check_fitted()
        rule = self.rules_[self.stage_]
        if rule is None or rule["support"] is not None:
            raise AttributeError("Only 'plr' and 'svm' have a weight for each gene.")
        return rule["coefficients"][0]

    @property
    def weights_(self) -> Floats:
        return self._linear()[:, 1:]

    @property
    def coef_(self) -> Floats:
        coefficients = np.zeros((len(self.weights_), self.n_features_in_))
        coefficients[:, self.columns_[: self.n_genes_]] = self.weights_ / self.sd_[: self.n_genes_]
        return coefficients

    @property
    def intercept_(self) -> Floats:
        return self._linear()[:, 0] - self.weights_ @ (self.mean_ / self.sd_)[: self.n_genes_]

    def _scores(self, X: Matrix) -> Floats:
        return self._margins(X, [self.stage_])[0]

    def staged_predict_proba(self, X: Matrix) -> Floats:
        """``curve_sizes`` x samples x ``classes_``: the probabilities that each number of genes would give."""
        self._check_fitted()
        if self.curve_sizes is None:
            raise InputError("This signature has no error curve. Fit it with curve_sizes, such as range(1, 151).")
        stages = np.searchsorted(self.sizes_, np.minimum(self.curve_sizes, self.n_features_in_))
        return softmax(self._margins(X, stages.tolist()), axis=2)


def _choose_size(losses: Floats, weights: Floats, usual: int) -> int:
    """The usual size, unless another has a deviance that is lower by three standard errors.

    ``losses`` is ascending sizes x samples, and the errors are those of paired differences. With a hundred samples the
    least deviance is mostly luck, and too few genes cost far more accuracy than too many.
    """
    excess = losses - losses[usual]
    mean = excess @ weights
    error = np.sqrt((excess - mean[:, None]) ** 2 @ weights**2)
    bound = mean + 3 * error
    return int(bound.argmin()) if bound.min() < -1e-9 else usual
