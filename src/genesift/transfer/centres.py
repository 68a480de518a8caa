"""The summary of a training set that a model keeps: each gene's mean in each class, and its SD within them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .._base.threads import thread_map
from .._base.types import Floats, Ints
from ..stats.moments import Moments, SubsetMoments
from ..study import Outcome, Study

_N_FOLDS = 5


@dataclass(frozen=True)
class Centres:
    """Strata x genes means. The SD is 0 for a gene that is constant or hardly measured, which is never used."""

    mean: Floats
    sd: Floats

    @classmethod
    def of(cls, moments: Moments, n_samples: int) -> "Centres":
        count = moments.count.sum(axis=0)
        overall = (moments.count * moments.mean).sum(axis=0) / np.maximum(count, 1)
        mean = np.where(moments.count > 0, moments.mean, overall)
        sd = np.sqrt(moments.squares.sum(axis=0) / np.maximum(count - len(mean), 1))
        sd = np.maximum(sd, 1e-3 * np.ptp(mean, axis=0))  # a gene may be constant in every class, yet differ
        return cls(mean.astype(np.float32), np.where(2 * count >= n_samples, sd, 0).astype(np.float32))

    def take(self, genes: Ints) -> "Centres":
        return Centres(self.mean[:, genes], self.sd[genes])

    @property
    def typical_sd(self) -> float:
        usable = self.sd[self.sd > 0]
        return float(np.median(usable)) if len(usable) else 1.0


class Folded:
    """The centres of a study, and those of each of its training folds, from one read of its values."""

    def __init__(self, study: Study[Outcome]) -> None:
        self.study, self.n_strata = study, int(study.outcome.strata.max()) + 1
        self.fold = np.zeros(len(study), np.int64)
        if np.ptp(study.units):
            for number, (_, test) in enumerate(study.folds(_N_FOLDS)):
                self.fold[test] = number
        n_folds = int(self.fold.max()) + 1
        trainings = [np.flatnonzero(self.fold != fold) for fold in range(n_folds)] if n_folds > 1 else []
        subsets = [np.arange(len(study)), *trainings]
        moments = SubsetMoments(study.X, study.outcome.strata, self.n_strata, subsets)
        self.whole, *folds = thread_map(lambda at: Centres.of(moments[at], len(subsets[at])), range(len(subsets)))
        self.trainings = folds or [self.whole]

    def held_out(self, rows: Ints) -> Iterator[tuple[Centres, Ints]]:
        """For each fold: the centres without it, and the positions in ``rows`` of its samples."""
        for fold, centres in enumerate(self.trainings):
            if len(own := np.flatnonzero(self.fold[rows] == fold)):
                yield centres, own
