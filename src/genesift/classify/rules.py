"""The decision rules of a signature: logistic regression and support vector machines on a few standardised genes."""

from typing import TypedDict

import numpy as np
from scipy.spatial.distance import cdist

from .._base.threads import slices
from .._base.types import Floats, Ints
from ..stats.smo import solve_svm
from .logistic import logistic_path

CLASSIFIERS = ("plr", "svm", "svm_rbf")


class Rule(TypedDict):
    """Settings x machines x terms coefficients, the intercept first.

    The terms are genes, or similarities to the samples in ``support``.
    """

    coefficients: Floats
    support: Floats | None


def terms(Z: Floats) -> Floats:
    """Terms x samples for standardised values: a row of ones, then the genes. The first genes are a prefix."""
    return np.ascontiguousarray(np.vstack([np.ones(len(Z)), Z.T]))


def _similarity(A: Floats, B: Floats) -> Floats:
    """The RBF kernel between the samples of two sets of terms, with gamma = 1 / genes."""
    return np.exp(cdist(A.T, B.T, "sqeuclidean") / (1 - len(A)))


def _machines(gram: Floats, codes: Ints, n_classes: int, bounds: Floats) -> Floats:
    """One-against-rest machines: intercept and dual coefficients."""
    targets = [1] if n_classes == 2 else range(n_classes)
    out = np.zeros((len(targets), 1 + len(codes)))
    for row, k in zip(out, targets, strict=True):
        present = (codes == k).any()
        row[0] = (
            solve_svm(gram, np.arange(len(codes)), np.where(codes == k, bounds, -bounds), row[1:]) if present else -9
        )
    return out


def fit_rule(
    classifier: str, T: Floats, codes: Ints, n_classes: int, weights: Floats, settings: Floats, C: float, exact: bool
) -> Rule:
    """Fit to the terms ``T`` once for each setting: ``plr``'s C, or the slope that turns SVM margins into odds."""
    if classifier == "plr":
        tolerance = 1e-8 if exact else 1e-4
        return Rule(coefficients=logistic_path(T, codes, n_classes, weights, settings, tolerance), support=None)
    if classifier == "svm":
        machines = _machines(T[1:].T @ T[1:], codes, n_classes, C * weights)
        machines, support = np.column_stack([machines[:, 0], machines[:, 1:] @ T[1:].T]), None
    else:
        machines = _machines(_similarity(T, T), codes, n_classes, C * weights)
        used = machines[:, 1:].any(axis=0)
        machines, support = machines[:, np.append(True, used)], T[:, used]
    return Rule(coefficients=settings[:, None, None] * machines, support=support)


def margins(rule: Rule, T: Floats) -> Floats:
    """Settings x samples x classes: log probabilities, up to a constant for each sample."""
    coefficients, support = rule["coefficients"], rule["support"]
    if support is None:
        found = coefficients @ T
    else:
        parts = [coefficients @ terms(_similarity(T[:, at], support)) for at in slices(T.shape[1], 2000)]
        found = np.concatenate(parts, axis=2)
    if found.shape[1] == 1:
        found = np.concatenate([np.zeros_like(found), found], axis=1)
    return found.transpose(0, 2, 1)
