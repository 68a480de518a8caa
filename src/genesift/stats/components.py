"""A few genes as a small standardised table, and its principal components."""

import numpy as np

from .._base.types import Floats, Ints, Matrix
from ..study.matrix import filled, take_columns, to_dense
from .moments import class_moments


def mean_and_sd(values: Floats) -> tuple[Floats, Floats]:
    """Each gene's mean and root mean square deviation, with missing values at the mean; 1 if constant."""
    moments = class_moments(values)
    return moments.mean[0], np.where(moments.squares[0] > 0, np.sqrt(moments.squares[0] / len(values)), 1.0)


def standardise(values: Floats, mean: Floats, sd: Floats) -> Floats:
    """Centre and scale; missing values become 0."""
    return (filled(values, mean) - mean) / sd


def standardised_genes(X: Matrix, genes: Ints) -> Floats:
    """Samples x the given genes, dense and standardised."""
    values = to_dense(take_columns(X, genes))
    return standardise(values, *mean_and_sd(values))


def principal_components(X: Matrix, genes: Ints) -> tuple[Floats, Floats]:
    """The samples' first two components over these standardised genes, and their shares of the variance."""
    left, singular, right = np.linalg.svd(standardised_genes(X, genes), full_matrices=False)
    scores, shares, found = np.zeros((len(left), 2)), np.zeros(2), min(len(singular), 2)
    scores[:, :found] = (left * singular * np.where(right.sum(axis=1) < 0, -1, 1))[:, :found]
    shares[:found] = singular[:found] ** 2 / ((singular**2).sum() or 1.0)
    return scores, shares
