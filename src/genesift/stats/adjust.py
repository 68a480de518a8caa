"""Take the effects of a batch and covariates out of the values."""

from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from .._base.jit import jit
from .._base.types import Array, Floats, Matrix
from ..study import Design, Outcome, Study
from ..study.matrix import MOST_DENSE, gene_names, in_memory, to_dense
from .estimator import GeneTransformer
from .layout import check_separable
from .moments import centred_products, class_moments


@jit
def _rescale(data: Floats, indices: Array, indptr: Array, terms: Floats, effects: Floats, mean: Floats) -> None:
    for row in range(len(terms)):
        for at in range(indptr[row], indptr[row + 1]):
            gene = indices[at]
            fitted = mean[gene]
            for term in range(terms.shape[1]):
                fitted += terms[row, term] * effects[gene, term]
            if mean[gene] > 0:
                data[at] *= mean[gene] / max(fitted, mean[gene] / 10)


class RemoveEffects(GeneTransformer):
    """The step that a tool puts before its model when given ``batch`` or ``covariates``.

    Each gene is regressed on them in the training samples, without the outcome: a model that protected the outcome
    would learn the batch from the errors of these estimates. A sample of an unknown batch gets no correction for it.
    In a very large sparse matrix, values are divided by the fitted mean's ratio to the overall mean, so zeros stay.
    """

    stored = (*GeneTransformer.stored, "centre_", "effects_", "mean_", "keeps_zeros_")

    def fit(self, X: Matrix, y: object = None) -> Self:
        raise NotImplementedError("RemoveEffects needs a design. Give batch= or covariates= to a tool in gs.tl.")

    def fit_study(self, study: Study[Outcome]) -> Self:
        X, terms = self._learn_input(study.named), study.design.terms
        assert terms is not None
        check_separable(study)
        self.centre_, self.mean_ = terms.mean(), class_moments(X).mean[0]
        centred = terms.to_numpy() - self.centre_.to_numpy()
        lengths = np.maximum(np.linalg.norm(centred, axis=0), 1e-300)
        solver = np.linalg.pinv(centred / lengths, rcond=1e-9).T / lengths
        self.effects_ = centred_products(X, solver, self.mean_)
        self.keeps_zeros_ = sparse.issparse(in_memory(X)) and X.shape[0] * X.shape[1] > MOST_DENSE
        return self

    @property
    def columns(self) -> dict[str, bool]:
        """The columns of ``obs`` that it reads, and whether each holds numbers."""
        return {name: level == "" for name, level in self.centre_.index}

    def _centred(self, terms: pd.DataFrame) -> Floats:
        """Samples x the training terms. A gap or an unknown level leaves its column's terms at their mean."""
        known = terms.reindex(columns=self.centre_.index, fill_value=0.0).to_numpy(np.float64, copy=True)
        names = self.centre_.index.get_level_values(0)
        for name, is_number in self.columns.items():
            if name not in terms.columns.get_level_values(0) or (is_number and (name, "") not in terms):
                known[:, names == name] = np.nan
            elif not is_number:
                known[np.ix_(known[:, names == name].sum(axis=1) == 0, names == name)] = np.nan
        return np.nan_to_num(known - self.centre_.to_numpy())

    def adjust(self, X: Matrix, design: Design) -> Matrix:
        """The values of samples with this design, without the effects. Genes that training lacked stay as they are."""
        if design.terms is None:
            return X
        values, names = self._locate(X, np.arange(0))[0], gene_names(X)
        at = np.arange(self.n_features_in_)
        if names is not None and self._names is not None and not np.array_equal(names, self._names):
            at = pd.Series(at, self._names).groupby(level=0).first().reindex(names, fill_value=-1).to_numpy()
        effects, terms = np.where(at < 0, 0.0, self.effects_[:, at]), self._centred(design.terms)
        if not self.keeps_zeros_:
            return self._named(to_dense(values) - terms @ effects, names, X)
        values = sparse.csr_matrix(in_memory(values)).astype(np.float64)
        _rescale(values.data, values.indices, values.indptr, terms, np.ascontiguousarray(effects.T), self.mean_[at])
        return self._named(values, names, X)

    def transform(self, X: Matrix) -> Matrix:
        """Values without a design are taken for those of an average batch."""
        self._check_fitted()
        return X


def without_effects(study: Study[Outcome]) -> Study[Outcome]:
    """A study without the effects of its own batch and covariates."""
    return replace(study, X=RemoveEffects().fit_study(study).adjust(study.X, study.design))
