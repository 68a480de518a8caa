"""The linear model that all genes of a study share: what is tested, and what is allowed for."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from .._base.errors import InputError, listing
from .._base.types import Bools, Floats, Ints
from ..study import Outcome, Study
from ..study.matrix import take_columns, to_dense
from .moments import class_moments

#: The share of a column's length below which nothing is left of it.
NOTHING = 1e-8
#: The correlation within subjects is estimated from this many genes, the most variable, on this grid.
_N_GENES = 2000
_CORRELATIONS = np.tanh(np.linspace(0, 2.5, 26))


def orthonormal(columns: Floats, basis: Floats, lengths: Floats | None = None) -> tuple[Floats, Bools]:
    """Orthonormal columns for what these add to an orthonormal basis, and which of them add anything."""
    lengths = np.linalg.norm(columns, axis=0) if lengths is None else lengths
    whole, size = np.hstack([basis, np.empty_like(columns)]), basis.shape[1]
    adds = np.zeros(columns.shape[1], bool)
    for at, column in enumerate(columns.T):
        for _ in range(2):  # the second round removes the rounding errors of the first
            column = column - whole[:, :size] @ (column @ whole[:, :size])
        adds[at] = (length := np.linalg.norm(column)) > NOTHING * lengths[at]
        if adds[at]:
            whole[:, size], size = column / length, size + 1
    return whole[:, basis.shape[1] : size], adds


@dataclass(frozen=True)
class Layout:
    """Samples x terms. Samples of one subject are related by ``correlation``; at 1, the subject is a fixed block."""

    nuisance: Floats
    tested: Floats
    #: Numbered from 0.
    subjects: Ints
    correlation: float = 0.0

    @property
    def shares(self) -> Floats:
        """For each subject, how much of its mean to subtract so that its samples become independent."""
        sizes, r = np.bincount(self.subjects), self.correlation
        return np.ones(len(sizes)) if r == 1 else 1 - np.sqrt((1 - r) / (1 + (sizes - 1) * r))

    def whiten(self, values: Floats) -> Floats:
        if not self.correlation:
            return values
        members = sparse.csr_array((np.ones(len(values)), (self.subjects, np.arange(len(values)))))
        return values - (members @ values * (self.shares / np.bincount(self.subjects))[:, None])[self.subjects]

    def basis(self, columns: Floats, beside: Floats | None = None) -> tuple[Floats, Bools]:
        beside = np.empty((len(columns), 0)) if beside is None else beside
        return orthonormal(self.whiten(columns), beside, np.linalg.norm(columns, axis=0))

    def bases(self) -> tuple[Floats, Floats]:
        """Orthonormal columns for the nuisance terms, and for what the tested ones add to them."""
        nuisance = self.basis(self.nuisance)[0]
        return nuisance, self.basis(self.tested, nuisance)[0]

    @property
    def df(self) -> int:
        """The residual degrees of freedom."""
        n_blocks = self.subjects.max() + 1 if self.correlation == 1 else 0
        return int(len(self.subjects) - n_blocks - sum(part.shape[1] for part in self.bases()))

    @property
    def estimable(self) -> Bools:
        """The tested terms that can be told from all other terms."""
        nuisance, tested = self.bases()
        if tested.shape[1] == self.tested.shape[1]:
            return np.ones(tested.shape[1], bool)
        others = (np.delete(self.tested, at, axis=1) for at in range(self.tested.shape[1]))
        return np.array([self.basis(rest, nuisance)[0].shape[1] < tested.shape[1] for rest in others])


def _common_correlation(layout: Layout, study: Study[Outcome]) -> float:
    """The trimmed mean, on Fisher's scale, of the genes' restricted maximum likelihood estimates."""
    moments = class_moments(study.X)
    spread = np.where(moments.count[0] == len(study), moments.squares[0], 0)
    genes = np.argsort(-spread)[: min(_N_GENES, np.count_nonzero(spread))]
    if not len(genes):
        return 0.5
    values, deviances = to_dense(take_columns(study.X, genes)) - moments.mean[0, genes], []
    terms = np.hstack([layout.nuisance, layout.tested])
    terms = terms[:, layout.basis(terms)[1]]
    for correlation in _CORRELATIONS:
        trial = replace(layout, correlation=correlation)
        basis, triangle = np.linalg.qr(trial.whiten(terms))
        white = trial.whiten(values)
        left = np.maximum((white**2).sum(axis=0) - ((basis.T @ white) ** 2).sum(axis=0), 1e-300)
        volume = np.log(np.abs(np.diag(triangle))).sum() - np.log1p(-trial.shares).sum()
        deviances.append((len(terms) - terms.shape[1]) * np.log(left) + 2 * volume)
    best = np.sort(np.arctanh(_CORRELATIONS)[np.argmin(deviances, axis=0)])
    cut = int(0.15 * len(best))
    return float(np.tanh(best[cut : len(best) - cut].mean()))


def _plain_layout(study: Study[Outcome], columns: list[Floats]) -> Layout:
    centred = [terms - terms.mean(axis=0) for terms in columns]
    subjects = np.unique(study.units, return_inverse=True)[1]
    return Layout(np.hstack([np.ones((len(study), 1)), *centred]), study.outcome.terms.to_numpy(), subjects)


def check_separable(study: Study[Outcome]) -> None:
    """Refuse a batch or covariates that leave nothing of the outcome, or no replicate; name the columns at fault."""
    columns = study.design.columns()
    if not columns or _plain_layout(study, []).df < 1:
        return
    for names in [*([name] for name in columns), list(columns)]:
        layout = _plain_layout(study, [columns[name] for name in names])
        if layout.df < 1:
            raise InputError(
                f"With {listing(names)}, the design has a term for every sample and no residual degrees of freedom. "
                "Leave it out; give a subject as groups=, and a number in a numeric column."
            )
        if not layout.bases()[1].size:
            raise InputError(
                f"The outcome cannot be told from {listing(names)}: any difference between the samples could be due "
                "to either. No analysis can separate them; it takes samples that share it and differ in outcome."
            )


def layout_of(study: Study[Outcome]) -> Layout:
    """The model for a study that has one row for each subject and class."""
    check_separable(study)
    layout = _plain_layout(study, list(study.design.columns().values()))
    sizes, blocked = np.bincount(layout.subjects), replace(layout, correlation=1.0)
    if sizes.min() > 1 and blocked.bases()[1].shape == layout.bases()[1].shape:
        layout = blocked
    if layout.df < 1:
        named = study.design.summary.get("groups")
        raise InputError(
            f"The {len(sizes)} subjects{f' in {named!r}' * bool(named)} leave no residual degrees of freedom, so "
            "nothing can be tested. It takes several subjects in a class; groups=False takes each sample for one."
        )
    if sizes.max() > 1 and not layout.correlation:
        layout = replace(layout, correlation=_common_correlation(layout, study))
    return layout
