"""Bring new samples to a signature that scores them: as they are, or standardised within their own cohort."""

import numpy as np
from sklearn.base import BaseEstimator

from .._base.errors import InputError, listing
from .._base.types import Bools, Floats, Ints, Matrix
from ..classify.scores import ScoreSignature
from ..stats.moments import class_moments
from ..stats.scale import measure_scale, on_log_scale
from ..study import Outcome, Study
from ..study.matrix import as_matrix, gene_names
from ..transfer import GeneIds, Placement
from ..transfer.genes import by_name, by_position, match
from ..transfer.placement import EMPTY, FEWEST_IN_COHORT, SPARSE, is_empty
from .models import prepared

#: The share of a signature's weight that its genes in the new data must hold.
COVERAGE = 0.25
#: In training SDs: how far a cohort's genes, and a lone sample's, may typically lie from their training means.
_COHORT_OFFSET, _SAMPLE_OFFSET = 0.5, 2.0
ELSEWHERE = "unlike the training data, and without a cohort to align to"


class Scored(BaseEstimator):
    """A stand-in for a model, which has already scored the samples."""

    def __init__(self, scores: Floats) -> None:
        self.scores = scores

    def predict(self, X: Matrix) -> Floats:
        return self.scores


def values_at_home(fitted: BaseEstimator, last: ScoreSignature, new: Study[Outcome], genes: Ints) -> Floats | None:
    """The genes after the model's own steps, standardised; None if those refuse the data, or many names differ."""
    try:
        X = prepared(fitted, new.named, new.design)
    except InputError:
        return None
    ours, theirs = last._names, gene_names(X)
    if ours is None or theirs is None:
        return last.standardised(by_position(last.n_features_in_).values(last._locate(X, genes)[0], genes))
    found = by_name(ours, theirs.astype(str).to_numpy(dtype=object))
    return last.standardised(found.values(as_matrix(X), genes)) if found.found[genes].mean() >= 0.5 else None


def values_in_cohort(last: ScoreSignature, new: Study[Outcome], called: Bools) -> Floats:
    """The signature's genes, found by any id, and standardised among the samples to be called."""
    if new.genes is None or last._names is None:
        found = by_position(last.n_features_in_)
    else:
        found = match(last.gene_ids_ or GeneIds(last._names), GeneIds.of(new.genes, new.gene_table))
    values = found.values(on_log_scale(new.X, measure_scale(new.X)), last.columns_)
    moments = class_moments(values[called])
    return (values - moments.mean[0]) / np.sqrt(np.where(moments.squares[0] > 0, moments.variance[0], np.nan))


def _typical_size(values: Floats) -> Floats:
    return np.ma.median(np.ma.masked_invalid(np.abs(values)), axis=-1).filled(np.inf)


def place_scores(
    fitted: BaseEstimator, last: ScoreSignature, new: Study[Outcome], align: str
) -> tuple[Scored, Placement]:
    """Score new samples, and say how."""
    placement, size = Placement.as_it_is(len(new)), last.n_genes_
    placement.withhold(is_empty(new.X), EMPTY)
    n_called, Z = int(placement.called.sum()), values_at_home(fitted, last, new, np.append(last.columns_, last.panel_))
    together = align in ("auto", "cohort") and n_called >= FEWEST_IN_COHORT
    if align == "cohort" and not together:
        raise InputError(f"align='cohort' needs {FEWEST_IN_COHORT} samples, and there are {n_called}. Give more.")
    if Z is not None and together:
        means = class_moments(Z[placement.called, size:])
        offset = _typical_size(np.where(means.count > 0, means.mean, np.nan))[0]
        Z = None if align == "cohort" or offset > _COHORT_OFFSET + 1 / np.sqrt(n_called) else Z
    if Z is None:
        Z = values_in_cohort(last, new, placement.called) if together else np.zeros((len(new), size))
        placement.alignment[:], placement.depends_on_others = "cohort", together
        placement.withhold(np.full(len(new), not together), ELSEWHERE)
    elif align != "none" and np.isfinite(Z[:, size:]).any():
        placement.withhold(_typical_size(Z[:, size:]) > _SAMPLE_OFFSET, ELSEWHERE)

    weights, measured = np.abs(last.weights_) / (np.abs(last.weights_).sum() or 1), np.isfinite(Z[:, :size])
    coverage = placement.figures["coverage"] = float(weights @ measured.any(axis=0)) if weights.any() else 1.0
    if coverage < COVERAGE:
        raise InputError(
            f"The new data has genes for {coverage:.0%} of the signature's weight, and a score needs {COVERAGE:.0%}. "
            f"Missing are {listing(last.genes_[~measured.any(axis=0)], 5)}. For another platform, give both data sets "
            "a gene column of symbols, Entrez or Ensembl ids."
        )
    placement.withhold(weights.any() & (measured @ weights < COVERAGE), SPARSE)
    return Scored(last.offset_ + (last.add_up(Z[:, :size]) - last.offset_) / coverage), placement
