"""The data that both sides of a check get, and the R process that runs the other side."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from anndata import AnnData

from ..._base.errors import InputError, check_count
from ..._base.files import shipped
from ..._base.types import Array, Floats, Ints, Record
from ...io.r import read_values, write_values
from ...io.r.rscript import NO_R, RError, find_rscript, run_script
from ...study import Classes, Study
from ...study.matrix import refuse_infinite, to_dense
from ...tl._inputs import study_of


@dataclass(frozen=True)
class Data:
    """A study with dense values, and notes on how it differs from the user's."""

    study: Study[Classes]
    #: The positions of the genes in the AnnData.
    columns: Ints
    notes: list[str]

    @property
    def X(self) -> Floats:
        return self.study.X

    def without(self, unwanted: Array, why: str) -> Self:
        """Leave genes out, on both sides."""
        if not unwanted.any():
            return self
        if unwanted.all():
            raise InputError(f"The data has only genes that {why}, so nothing is left. Give more samples or genes.")
        note = f"Both sides leave out {unwanted.sum():,} genes that {why}."
        return type(self)(
            self.study.take_genes(np.flatnonzero(~unwanted)), self.columns[~unwanted], [*self.notes, note]
        )

    def complete(self) -> Self:
        """pamr takes no missing values, so both sides get the gene's mean in their place."""
        data = self.without(np.isnan(self.X).mean(axis=0) == 1, "have no value")
        missing = np.isnan(data.X)
        if not missing.any():
            return data
        note = f"pamr takes no missing values, so both sides get the gene's mean for {missing.sum():,} of them."
        study = replace(data.study, X=np.where(missing, np.nanmean(data.X, axis=0), data.X))
        return replace(data, study=study, notes=[*data.notes, note])

    def constant_in_a_fold(self, folds: Ints) -> Array:
        """The genes without any spread within classes in some training set, by which pamr would divide."""
        constant, codes = np.zeros(self.X.shape[1], bool), self.study.outcome.codes
        for fold in np.unique(folds):
            parts = (self.X[(folds != fold) & (codes == code)] for code in np.unique(codes))
            constant |= np.all([(part == part[:1]).all(axis=0) for part in parts], axis=0)
        return constant


def dense_data(adata: AnnData, groupby: str, layer: str | None, max_samples: int) -> Data:
    """The labelled samples, or a seeded, stratified sample of them if there are many."""
    if find_rscript() is None:
        raise RError(NO_R)
    whole = study_of(adata, groupby, layer)
    study = whole.subsample(check_count("max_samples", max_samples, 4))
    notes = []
    if len(study) < len(whole):
        notes.append(f"Both sides get {len(study):,} of the {len(whole):,} samples (max_samples).")
    if np.isinf(values := to_dense(study.X)).any():
        raise refuse_infinite()
    return Data(replace(study, X=values), np.arange(adata.n_vars), notes)


def run_in_r(check: str, **job: object) -> Record:
    """Run ``r_compat/inst/checks/<check>.R``. It is sent numbers, so no name of the user's reaches R."""
    scripts = shipped("r_compat") / "inst" / "checks"
    with tempfile.TemporaryDirectory(prefix="genesift-") as folder:
        sent, received = Path(folder, "job.rds"), Path(folder, "result.rds")
        write_values(job, sent)
        run_script(scripts / "run.R", scripts, check, sent, received)
        return read_values(received)
