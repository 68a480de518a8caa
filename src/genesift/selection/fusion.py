"""Rank fusion (Latkowski and Osowski 2014), and the overlap between the methods' lists."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from .._base.errors import InputError, check_choice
from .problem import Problem, Ranking


def method_weights(problem: Problem, methods: list[str]) -> dict[str, float]:
    """Each method's weight in the fusion: 1 unless the options say otherwise."""
    given = problem.options.method_weights or {}
    for name in given:
        check_choice("method in method_weights:", name, methods)
    weights = {name: float(given.get(name, 1.0)) for name in methods}
    if not min(weights.values()) >= 0 or not any(weights.values()):
        raise InputError(f"method_weights is {given!r}. Give weights of 0 or more, and at least one above 0.")
    return weights


def fuse(problem: Problem, rankings: Mapping[str, Ranking], weights: Mapping[str, float]) -> Ranking:
    """Sum each gene's positions, counting ``list_length + 1`` outside a method's list; ties go by uncapped rank.

    The score is how far that sum is below its largest possible value, so 0 means "in no list".
    """
    n_genes, length = problem.X.shape[1], problem.options.list_length
    scores, uncapped = np.zeros(n_genes), np.zeros(n_genes)
    for name, ranking in rankings.items():
        listed = ranking.order[:length]
        scores[listed] += weights[name] * (length - np.arange(len(listed)))
        ranks = np.full(n_genes, (len(ranking.order) + 1 + n_genes) / 2)  # unranked genes share the places left
        ranks[ranking.order] = np.arange(1, len(ranking.order) + 1)
        uncapped += weights[name] * ranks
    scores[problem.constant] = 0.0
    order = problem.sort(np.where(problem.constant, -np.inf, -uncapped))
    return Ranking(scores, order[np.argsort(-scores[order].round(9), kind="stable")])


def overlap(rankings: Mapping[str, Ranking], length: int) -> pd.DataFrame:
    """How many genes each pair of methods has in common among its best ``length``."""
    lists = [set(ranking.order[:length].tolist()) for ranking in rankings.values()]
    counts = [[len(a & b) for b in lists] for a in lists]
    return pd.DataFrame(counts, index=pd.Index(list(rankings), name="method"), columns=list(rankings))
