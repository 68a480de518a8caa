"""How a study's samples are related, apart from their outcome."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from .._base.errors import InputError
from .._base.types import Column, Floats, Ints, Record
from .labels import encode_labels, label_text


@dataclass(frozen=True)
class Design:
    """By default, independent samples with nothing to adjust for."""

    #: Each sample's patient, donor or animal, and its batch, as numbers.
    subjects: Ints | None = None
    batches: Ints | None = None
    #: The batch and the covariates as terms of a model, by (column, level). A number's level is "".
    terms: pd.DataFrame | None = None
    #: The columns behind these, as ``groups``, ``batch`` and ``covariates``, and whatever was decided for the user.
    summary: Record = field(default_factory=dict)

    @classmethod
    def of(cls, n_samples: int, groups: Column = None) -> "Design":
        """Read the subjects from a value for each sample."""
        return cls(None if groups is None else subject_codes(groups, n_samples))

    def adjusted_for(self, batch: pd.Series | None, covariates: Mapping[str, pd.Series]) -> "Design":
        """With a batch, which is never read as a number, and covariates. A gap is NaN in all of its column's terms."""
        terms = {} if batch is None else {str(batch.name): _indicators(batch)}
        terms |= {
            name: _number(values) if is_number(values) else _indicators(values) for name, values in covariates.items()
        }
        if not terms:
            return self
        batches = None if batch is None else encode_labels(batch).codes
        named = {"batch": None if batch is None else batch.name, "covariates": list(covariates) or None}
        return replace(self, batches=batches, terms=pd.concat(terms, axis=1), summary=self.summary | named)

    def with_number(self, name: str, values: Floats) -> "Design":
        """With one more covariate."""
        added = pd.concat({name: pd.DataFrame({"": values})}, axis=1)
        return replace(self, terms=added if self.terms is None else pd.concat([self.terms, added], axis=1))

    def take(self, rows: Ints) -> "Design":
        return replace(
            self,
            subjects=None if self.subjects is None else self.subjects[rows],
            batches=None if self.batches is None else self.batches[rows],
            terms=None if self.terms is None else self.terms.iloc[rows].reset_index(drop=True),
        )

    def columns(self) -> dict[str, Floats]:
        """Each batch or covariate column's terms: samples x levels."""
        if self.terms is None:
            return {}
        names, values = self.terms.columns.get_level_values(0).to_numpy(), self.terms.to_numpy()
        return {name: values[:, names == name] for name in dict.fromkeys(names)}

    def check_whole(self) -> None:
        """Refuse a batch or covariate with gaps."""
        for name, terms in self.columns().items():
            if n_gaps := int((~np.isfinite(terms)).any(axis=1).sum()):
                raise InputError(
                    f"Column {name!r} has no value for {n_gaps:,} of the {len(terms):,} samples, so they cannot be "
                    "adjusted for it. Fill the gaps, or leave those samples or the column out."
                )


def is_number(values: pd.Series) -> bool:
    return values.dtype.kind in "iuf" and not isinstance(values.dtype, pd.CategoricalDtype)


def _number(values: pd.Series) -> pd.DataFrame:
    return pd.DataFrame({"": values.to_numpy(np.float64, na_value=np.nan)})


def _indicators(values: pd.Series) -> pd.DataFrame:
    labels = encode_labels(values)
    levels = [label_text(level) for level in labels.classes] or ["none"]
    marks = labels.codes[:, None] == np.arange(len(levels))
    return pd.DataFrame(np.where(labels.codes[:, None] < 0, np.nan, marks), columns=levels)


def subject_codes(groups: Column, n_samples: int) -> Ints:
    """Number the subjects in order of appearance. A sample without one is a subject of its own."""
    codes = encode_labels(groups if isinstance(groups, pd.Series) else np.asarray(groups, dtype=object).ravel()).codes
    if len(codes) != n_samples:
        raise InputError(f"groups has {len(codes)} values for {n_samples} samples. Give one for each sample.")
    named = codes >= 0
    codes[named], found = pd.factorize(codes[named])
    codes[~named] = len(found) + np.arange((~named).sum())
    return codes
