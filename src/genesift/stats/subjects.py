"""One row for each subject and class, so that the subject is the unit of a test."""

from dataclasses import replace

import numpy as np

from ..study import Study
from ..study.study import Given
from .moments import class_moments


def by_subject(study: Study[Given], summed: bool) -> Study[Given]:
    """Sum each subject's counts in a class, or average its logged values, in one read of the matrix."""
    levels = study.outcome.levels
    cells = study.units * (levels.max() + 1) + levels
    _, first, cell = np.unique(cells, return_index=True, return_inverse=True)
    if len(first) == len(study):
        return study
    moments, design = class_moments(study.X, cell, len(first)), study.design.take(first)
    values = np.where(moments.count > 0, moments.mean * (moments.count if summed else 1), np.nan)
    if study.design.terms is not None:
        design = replace(design, terms=study.design.terms.groupby(cell).mean())
    values = values.round(6) if summed else values  # sums of whole numbers stay whole
    return replace(study, X=values, outcome=study.outcome.take(first), design=design, rows=study.rows[first])
