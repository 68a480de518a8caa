"""The data that both sides of a check get, and the R process that runs the other side."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from anndata import AnnData

from ..._base.errors import InputError, check_count
from ..._base.files import shipped
from ..._base.types import Array, Floats, Ints
from ...io.r import read_values, write_values
from ...io.r.rscript import NO_R, RError, find_rscript, run_script
from ...stats.folds import subsample
from ...stats.matrix import as_matrix, refuse_infinite, take_columns, take_rows, to_dense
from ...tl._inputs import study


@dataclass(frozen=True)
class Data:
    """Dense values, with the classes numbered from 0, and notes on how they differ from the user's."""

    X: Floats
    codes: Ints
    classes: Array
    #: The positions of the genes in the AnnData.
    columns: Ints
    notes: list[str]

    def without(self, unwanted: Array, why: str) -> Self:
        """Leave genes out, on both sides."""
        if not unwanted.any():
            return self
        if unwanted.all():
            raise InputError(f"The data has only genes that {why}, so nothing is left. Give more samples or genes.")
        note = f"Both sides leave out {unwanted.sum():,} genes that {why}."
        return replace(self, X=self.X[:, ~unwanted], columns=self.columns[~unwanted], notes=[*self.notes, note])

    def complete(self) -> Self:
        """pamr takes no missing values, so both sides get the gene's mean in their place."""
        data = self.without(np.isnan(self.X).mean(axis=0) == 1, "have no value")
        missing = np.isnan(data.X)
        if not missing.any():
            return data
        note = f"pamr takes no missing values, so both sides get the gene's mean for {missing.sum():,} of them."
        return replace(data, X=np.where(missing, np.nanmean(data.X, axis=0), data.X), notes=[*data.notes, note])

    def constant_in_a_fold(self, folds: Ints) -> Array:
        """The genes without any spread within classes in some training set, by which pamr would divide."""
        constant = np.zeros(self.X.shape[1], bool)
        for fold in np.unique(folds):
            parts = (self.X[(folds != fold) & (self.codes == code)] for code in range(len(self.classes)))
            constant |= np.all([(part == part[:1]).all(axis=0) for part in parts], axis=0)
        return constant


def dense_data(adata: AnnData, groupby: str, layer: str | None, max_samples: int, columns: Ints | None = None) -> Data:
    """The labelled samples, or a seeded, stratified sample of them if there are many."""
    if find_rscript() is None:
        raise RError(NO_R)
    data = study(adata, groupby, layer)
    rows = subsample(data.codes, check_count("max_samples", max_samples, 4))
    notes = []
    if len(rows) < len(data.codes):
        notes.append(f"Both sides get {len(rows):,} of the {len(data.codes):,} samples (max_samples).")
    X = take_rows(as_matrix(data.X), rows)
    values = to_dense(X if columns is None else take_columns(X, columns))
    if np.isinf(values).any():
        raise refuse_infinite()
    return Data(values, data.codes[rows], data.classes, np.arange(adata.n_vars) if columns is None else columns, notes)


def run_in_r(check: str, **job: Any) -> dict[str, Any]:
    """Run ``r_compat/inst/checks/<check>.R``. It is sent numbers, so no name of the user's reaches R."""
    scripts = shipped("r_compat") / "inst" / "checks"
    with tempfile.TemporaryDirectory(prefix="genesift-") as folder:
        sent, received = Path(folder, "job.rds"), Path(folder, "result.rds")
        write_values(job, sent)
        run_script(scripts / "run.R", scripts, check, sent, received)
        return read_values(received)
