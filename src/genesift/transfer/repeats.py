"""Tell apart columns that share a name, such as a gene's probes, whatever their order in a file."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._base.types import Array, Floats, Ints, Matrix
from ..stats.moments import class_moments
from ..study import Outcome, Study
from ..study.matrix import row_blocks, take_columns, to_dense
from .genes import GeneIds, positions

#: In a file laid out as the training file was, columns trade places only for this gain, in squared SDs.
_PLAIN_GAIN = 16.0
_FEWEST_FOR_SD = 8
_MOST_SAMPLES = 500


def _written(ids: GeneIds) -> Array:
    """The names as the file had them, before the reader numbered the repeats."""
    original = ids.others.get("original_name", ids.names)
    return np.where(np.isin(original, ["", "nan", "None", "<NA>"]), ids.names, original)


def _mean_and_sd(X: Matrix, columns: Ints) -> tuple[Floats, Floats]:
    values = to_dense(take_columns(next(row_blocks(X))[1][:_MOST_SAMPLES], columns))
    moments = class_moments(np.arcsinh(values))  # a logarithm that takes any value
    return moments.mean[0], np.sqrt(np.nan_to_num(moments.variance[0])) + 1e-3


@dataclass(frozen=True)
class Repeats:
    """The training columns whose name is repeated, with the mean and SD that tell them apart."""

    columns: Ints
    mean: Floats
    sd: Floats

    @classmethod
    def of(cls, study: Study[Outcome], ids: GeneIds) -> "Repeats":
        if (study.genes is not None and not study.genes.is_unique) or "original_name" in ids.others:
            columns = np.flatnonzero(pd.Index(_written(ids)).duplicated(keep=False))
            if len(columns):
                return cls(columns, *_mean_and_sd(study.X, columns))
        return cls(np.empty(0, np.int64), np.empty(0), np.empty(0))

    def line_up(self, ours: GeneIds, theirs: GeneIds, X: Matrix) -> Ints:
        """For each training column, the column of ``X`` that has its name and, among several, its level; or -1."""
        from scipy.optimize import linear_sum_assignment

        same_names = np.array_equal(ours.names, theirs.names)
        found = np.arange(len(ours)) if same_names else positions(theirs.names, ours.names)
        if not len(self.columns):
            return found
        written, offered = _written(ours)[self.columns], _written(theirs)
        candidates = np.flatnonzero(pd.Index(offered).isin(written))
        if not len(candidates):
            return found
        mean, sd = _mean_and_sd(X, candidates)
        theirs_of = pd.Series(candidates).groupby(offered[candidates]).indices
        for name, own in pd.Series(written).groupby(written).indices.items():
            other = theirs_of.get(name, ())
            if len(other) != len(own):
                continue
            gaps = (self.mean[own] - self.mean[own].mean())[:, None] - (mean[other] - mean[other].mean())
            cost = gaps**2 / (self.sd[own] ** 2).mean()
            if X.shape[0] >= _FEWEST_FOR_SD:
                cost += 2 * np.log(self.sd[own, None] / sd[other]) ** 2
            best = linear_sum_assignment(cost)
            if not same_names or cost.trace() - cost[best].sum() > _PLAIN_GAIN / min(X.shape[0], _FEWEST_FOR_SD):
                found[self.columns[own]] = candidates[other[best[1]]]
        return found
