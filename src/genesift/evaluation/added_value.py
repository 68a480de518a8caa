"""Whether the genes tell anything about the classes that the covariates do not."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from .._base.types import Floats, Record
from ..stats.adjust import RemoveEffects
from ..study import Classes, Study
from ..study.accuracy import gain_in_brier
from ..study.folds import Fold
from .evaluate import Evaluation, on_folds

_FIGURES = [name + end for name in ("balanced_accuracy", "auc") for end in ("", "_low", "_high")] + ["brier"]


def _probabilities(evaluation: Evaluation) -> Floats:
    return evaluation.calls.filter(regex="^p_").to_numpy()


def _unadjusted(model: Pipeline, study: Study[Classes], terms: pd.DataFrame) -> tuple[BaseEstimator, Study[Classes]]:
    """The model and the study with only these terms, those of the batch if there is one, still taken out."""
    if terms.shape[1]:
        return model, replace(study, design=replace(study.design, terms=terms))
    steps = [(name, step) for name, step in model.steps if not isinstance(step, RemoveEffects)]
    return Pipeline(steps), replace(study, design=replace(study.design, terms=None))


def added_value(
    model: Pipeline, study: Study[Classes], folds: list[Fold], adjusted: Evaluation, n_jobs: int | None
) -> tuple[pd.DataFrame, Record]:
    """The accuracy of the covariates alone, the genes alone and both on the same folds, and what the genes add.

    ``adjusted`` is the evaluation of the genes without the covariates' effects. Those share nothing with the
    covariates, so the two models' log odds add up to that of both, and nothing more is fitted or tuned.
    """
    terms = study.design.terms
    assert terms is not None
    is_covariate = terms.columns.get_level_values(0).isin(study.design.summary["covariates"])
    clinical = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced", max_iter=1000))
    covariates = on_folds(clinical, study.with_values(terms.loc[:, is_covariate].to_numpy()), folds, 1)
    genes = on_folds(*_unadjusted(model, study, terms.loc[:, ~is_covariate]), folds, n_jobs)

    alone, outcome, units = _probabilities(covariates), study.outcome.take(adjusted.rows), study.units[adjusted.rows]
    both = softmax(np.log(alone + 1e-12) + np.log(_probabilities(adjusted) + 1e-12), axis=1)
    calls = outcome.table(both).assign(repeat=adjusted.calls["repeat"])
    _, together = outcome.judge(calls, units, True, study.design.take(adjusted.rows))
    figures = {"covariates": covariates.figures, "genes": genes.figures, "both": together}
    table = pd.DataFrame([[found[name] for name in _FIGURES] for found in figures.values()], list(figures), _FIGURES)
    gain, low, high = gain_in_brier(outcome.codes, alone, both, units)
    summary = {"genes_add": bool(low > 0), "brier_gain": gain, "brier_gain_low": low, "brier_gain_high": high}
    return table.rename_axis("predictors"), summary
