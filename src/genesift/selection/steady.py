"""The signature's default selector."""

import numpy as np

from .problem import Problem, Ranking


def steady(problem: Problem) -> Ranking:
    """The SD of the class means, over the SD within classes plus half of the median gene's.

    As in SAM (Tusher et al. 2001), the constant keeps out genes that differ by little and merely happen to vary even
    less. Those are the ones that come and go between samples, and that another platform cannot measure.
    """
    own, total = problem.moments, problem.total
    count, n_present = total.count[0], (own.count > 0).sum(axis=0)
    between = np.sqrt((own.count * (own.mean - total.mean) ** 2).sum(axis=0) / count)
    within = np.sqrt(own.squares.sum(axis=0) / (count - n_present))
    varied = within[within > 0]
    offset = np.median(varied) / 2 if len(varied) else 1.0
    # A gene with gaps has less evidence for the same difference.
    scores = between / (within + offset) * np.sqrt(count / len(problem.codes))
    return problem.ranking(np.where(problem.constant | (n_present < 2), np.nan, scores))
