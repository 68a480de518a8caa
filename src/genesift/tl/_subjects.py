"""New samples as a study: their subjects, and a test set without the training samples."""

from dataclasses import replace

import numpy as np
import pandas as pd
from anndata import AnnData
from sklearn.base import BaseEstimator

from .._base.errors import check_choice, listing, warn
from .._base.types import Bools, Column
from ..evaluation.models import adjusted_columns
from ..get._data import expression
from ..stats import relatives
from ..study import Design, Outcome, Study
from ..study.columns import Continuous, Groupby, Survival, columns_of
from ..study.design import subject_codes
from ..study.study import Given
from ._inputs import with_relatives


def new_study(
    adata: AnnData, groupby: Groupby | None, layer: str | None, trained: Given, fitted: BaseEstimator
) -> Study[Given]:
    """All samples of other data, with such labels, batch and covariates as they have, in a fitted model's terms."""
    values = expression(adata, layer)
    known: Column = [None] * adata.n_obs
    if groupby is not None and set(columns_of(groupby)) <= set(adata.obs):
        known = groupby.read(adata.obs) if isinstance(groupby, Survival | Continuous) else adata.obs[groupby]
    outcome = trained.of_new(known)
    adjusters = {
        name: pd.to_numeric(adata.obs[name].astype(object), "coerce") if is_number else adata.obs[name].astype(object)
        for name, is_number in adjusted_columns(fitted).items()
        if name in adata.obs
    }
    study = Study.of(values, outcome, Design().adjusted_for(None, adjusters), adata.obs_names)
    return replace(study, gene_table=adata.var)


def with_subjects(new: Study[Given], obs: pd.DataFrame, groupby: Groupby, groups: Column) -> Study[Given]:
    """New samples with their subjects: those that it has, or given, or sought among the labelled samples."""
    if groups is False:
        return new
    if groups is not None:
        if isinstance(groups, str):
            check_choice("sample column", groups, obs.columns)
        subjects = subject_codes(obs[groups] if isinstance(groups, str) else groups, len(obs))[new.rows]
        named = {"groups": groups if isinstance(groups, str) else "custom"}
        new = replace(new, design=replace(new.design, subjects=subjects, summary=named))
    if len(known := new.outcome.known) <= 3:
        return new
    others = obs.drop(columns=columns_of(groupby)).iloc[new.rows[known]] if new.design.subjects is None else None
    found = with_relatives(new.take(known), others, for_folds=True).design
    if found.subjects is None:
        return new
    subjects = np.arange(len(new)) + found.subjects.max() + 1
    subjects[known] = found.subjects
    return replace(new, design=replace(new.design, subjects=subjects, summary=found.summary))


def _seen_before(training: Study[Outcome], test: Study[Outcome]) -> Bools:
    """The test samples that are copies or repeats of a training sample, by their values."""
    assert training.genes is not None
    assert test.genes is not None
    shared = training.genes[~training.genes.duplicated(keep=False)].intersection(
        test.genes[~test.genes.duplicated(keep=False)]
    )
    if len(shared) < 10:
        return np.zeros(len(test), bool)
    if len(training) + len(test) > 2 * relatives.MOST_COMPARED:
        weights = pd.Series(np.random.default_rng(0).normal(size=len(shared)), shared)
        old, new = (relatives.copies(s.X, weights.reindex(s.genes, fill_value=0).to_numpy()) for s in (training, test))
        return np.isin(new, old)
    whole = (
        training if len(shared) == len(training.genes) else training.take_genes(training.genes.get_indexer_for(shared))
    )
    assert whole.genes is not None
    names = whole.genes[relatives.telling_genes(whole.X)]
    values = [relatives.profiles(s.X, pd.Index(s.genes).get_indexer_for(names)) for s in (training, test)]
    strata = np.append(training.outcome.strata, np.maximum(test.outcome.strata, 0))
    family = relatives.families(np.vstack(values), strata)
    return np.isin(family[len(training) :], family[: len(training)])


def independent_study(
    test: AnnData | None, adata: AnnData, study: Study[Given], fitted: BaseEstimator, params: dict[str, Column]
) -> Study[Given] | None:
    """A test set with its own subjects, less the samples and subjects that training had. None if nothing is left."""
    if test is None:
        return None
    new, groups = new_study(test, params["groupby"], params["layer"], study.outcome, fitted), params["groups"]
    if params["classes"] is not None and params["groupby"] in test.obs:
        new = new.labelled()
    seen = _seen_before(study, new)
    if groups in test.obs and groups in adata.obs:
        both = subject_codes(
            pd.concat([adata.obs[groups].iloc[study.rows], test.obs[groups].iloc[new.rows]]), len(study) + len(new)
        )
        seen |= np.isin(both[len(study) :], both[: len(study)])
        new = replace(new, design=replace(new.design, subjects=both[len(study) :]))
    if seen.any():
        warn(f"Left out of the test set, as training samples or from their subjects: {listing(new.samples[seen], 5)}.")
        new = new.take(np.flatnonzero(~seen))
    return with_subjects(new, test.obs, params["groupby"], None) if len(new) else None
