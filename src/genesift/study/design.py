"""How a study's samples are related, apart from their outcome."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._base.errors import InputError
from .._base.types import Column, Ints
from .labels import encode_labels


@dataclass(frozen=True)
class Design:
    """By default, independent samples."""

    #: Each sample's patient, donor or animal, as a number.
    subjects: Ints | None = None

    @classmethod
    def of(cls, n_samples: int, groups: Column = None) -> "Design":
        """Read a design from a value for each sample."""
        return cls(None if groups is None else _subjects(groups, n_samples))

    def take(self, rows: Ints) -> "Design":
        return Design(None if self.subjects is None else self.subjects[rows])


def _subjects(groups: Column, n_samples: int) -> Ints:
    """Number the subjects in order of appearance. A sample without one is a subject of its own."""
    codes = encode_labels(np.asarray(groups, dtype=object).ravel()).codes
    if len(codes) != n_samples:
        raise InputError(f"groups has {len(codes)} values for {n_samples} samples. Give one for each sample.")
    named = codes >= 0
    codes[named], found = pd.factorize(codes[named])
    codes[~named] = len(found) + np.arange((~named).sum())
    return codes
