"""The genes that speak most for and against each sample's call, or raise and lower its score."""

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from .._base.types import Bools, Floats, Matrix
from ..classify.centroids import ShrunkenCentroids
from ..classify.scores import ScoreSignature
from ..classify.signature import SignatureClassifier
from ..evaluation import final_step, prepared
from ..evaluation.arrival import Arrival
from ..evaluation.score_arrival import values_at_home, values_in_cohort
from ..study import Outcome, Study
from ..study.matrix import to_dense

#: A sample lists this many genes on each side.
_EACH_SIDE = 5
#: Beyond this many samples, or samples x genes of the model, no table is made.
_MOST_SAMPLES, _MOST_VALUES = 10_000, 20_000_000


def _can_explain(last: BaseEstimator, n_samples: int) -> bool:
    linear = isinstance(last, SignatureClassifier | ShrunkenCentroids | ScoreSignature) and hasattr(last, "coef_")
    return linear and n_samples <= _MOST_SAMPLES and 0 < n_samples * len(last.genes_) <= _MOST_VALUES


def _strongest(samples: pd.DataFrame, genes: pd.Index, Z: Floats, parts: Floats, kept: Bools) -> pd.DataFrame:
    """A row for each of a sample's largest and smallest parts, after that sample's row of ``samples``."""
    order = np.argsort(-parts, axis=1, kind="stable")
    ordered, place = np.take_along_axis(parts, order, axis=1), np.arange(len(genes))
    listed = ((ordered > 0) & (place < _EACH_SIDE)) | ((ordered < 0) & (place >= len(genes) - _EACH_SIDE))
    rows, places = np.nonzero(listed & kept[:, None])
    columns = order[rows, places]
    table = samples.iloc[rows].reset_index(drop=True)
    return table.assign(gene=genes[columns], z=Z[rows, columns], contribution=parts[rows, columns])


def _of_calls(last: SignatureClassifier | ShrunkenCentroids, X: Matrix, names: pd.Index, kept: Bools) -> pd.DataFrame:
    """The parts of the log odds of the call against the runner-up."""
    columns = last._columns_used()
    if isinstance(last, SignatureClassifier):
        mean, sd = last.mean_[: len(columns)], last.sd_[: len(columns)]
    else:
        mean, sd = last.overall_centroid_[columns], last.scale_[columns]
    Z = np.nan_to_num((to_dense(last._new_values(X, columns)) - mean) / sd)
    weights = last.coef_[:, columns] * sd
    weights = np.vstack([np.zeros_like(weights), weights]) if len(weights) == 1 else weights
    first, second = np.argsort(-last._scores(X), axis=1, kind="stable")[:, :2].T
    classes = last.classes_.astype(str).astype(object)
    samples = pd.DataFrame({"sample": names, "predicted": classes[first], "runner_up": classes[second]})
    table = _strongest(samples, pd.Index(last._genes(columns)), Z, Z * (weights[first] - weights[second]), kept)
    return table.assign(speaks_for=table["predicted"].where(table["contribution"] > 0, table["runner_up"]))


def _of_scores(last: ScoreSignature, Z: Floats, names: pd.Index, kept: Bools, coverage: float = 1.0) -> pd.DataFrame:
    parts = np.nan_to_num(Z).clip(-last.limit, last.limit) * last.weights_ / coverage
    table = _strongest(pd.DataFrame({"sample": names}), pd.Index(last.genes_), Z, parts, kept)
    return table.assign(speaks_for=np.where(table["contribution"] > 0, "higher", "lower"))


def training_drivers(fitted: BaseEstimator, study: Study[Outcome]) -> dict[str, pd.DataFrame]:
    """The table ``gene_drivers`` for the samples that a model was fitted to, if its rule is linear."""
    last, everyone = final_step(fitted), np.ones(len(study), bool)
    if not _can_explain(last, len(study)):
        return {}
    X = prepared(fitted, study.named, study.design)
    if isinstance(last, ScoreSignature):
        Z = last.standardised(to_dense(last._new_values(X, last.columns_)))
        return {"gene_drivers": _of_scores(last, Z, study.samples, everyone)}
    return {"gene_drivers": _of_calls(last, X, study.samples, everyone)}


def new_drivers(fitted: BaseEstimator, new: Study[Outcome], arrival: Arrival | None) -> dict[str, pd.DataFrame]:
    """The same for new samples. Those that were not called by the model's own rule have no rows."""
    if arrival is None or not _can_explain(arrival.last, len(new)):
        return {}
    last, placement = arrival.last, arrival.placement
    if not isinstance(last, ScoreSignature):
        return {"gene_drivers": _of_calls(last, arrival.X, new.samples, placement.called & ~placement.by_reserve)}
    if placement.depends_on_others:
        Z = values_in_cohort(last, new, placement.called)
    elif (at_home := values_at_home(fitted, last, new, np.append(last.columns_, last.panel_))) is not None:
        Z = at_home[:, : last.n_genes_]
    else:
        return {}
    return {"gene_drivers": _of_scores(last, Z, new.samples, placement.called, placement.figures["coverage"])}
