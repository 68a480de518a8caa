"""Take studies and columns out of an AnnData."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from anndata import AnnData

from .._base.errors import InputError, check_choice, listing, warn
from .._base.log import logger
from .._base.types import Column, Record
from ..get._data import expression
from ..stats import relatives
from ..stats.audit import confounders
from ..study import Classes, Design, Outcome, Study
from ..study.columns import Continuous, Groupby, Survival, check_classes, columns_of, outcome_params
from ..study.design import subject_codes
from ..study.study import Given

#: One name or several; None for none.
Names: TypeAlias = str | Sequence[str] | None


def column(frame: pd.DataFrame, name: str, what: str = "sample column") -> pd.Series:
    """A column of ``obs`` or ``var``, or an error that lists those there are."""
    check_choice(what, name, frame.columns)
    return frame[name]


def listed(values: Column) -> list[str]:
    """None, one value or several, as a list."""
    return [] if values is None else list(values) if np.ndim(values) else [values]


def _outcome(adata: AnnData, groupby: Groupby, classes: Column) -> Outcome:
    if classes is not None:
        check_classes(groupby, "classes=")
    if isinstance(groupby, Survival | Continuous):
        read = groupby.read(adata.obs).checked(f"The outcome {str(groupby)!r}")
        if n_unknown := adata.n_obs - len(read.known):
            logger.info("Left out %d of %d samples that have no %r.", n_unknown, adata.n_obs, str(groupby))
        return read
    outcome = Classes.read(column(adata.obs, groupby), f"Column {groupby!r}")
    if outcome.n_unlabelled:
        logger.info("Left out %d of %d samples that have no %r.", outcome.n_unlabelled, adata.n_obs, groupby)
    if classes is None:
        return outcome
    kept = pd.unique(np.array([outcome.position(name, f"class of {groupby!r}:") for name in listed(classes)]))
    if len(kept) < 2:
        raise InputError(f"classes is {classes!r}. Give at least two, the reference first.")
    return outcome.keeping(kept)


def _without_rare(study: Study[Any], least: int) -> Study[Any]:
    """Leave out the classes with fewer subjects, as long as two others remain."""
    if not isinstance(labels := study.outcome, Classes):
        return study
    rare = labels.sizes(study.units) < least
    if not rare.any() or (~rare).sum() < 2:
        return study
    names = study.samples[rare[labels.codes]]
    warn(
        f"Left out {len(names):,} sample(s), {listing(names)}: class {listing(labels.classes[rare])} has fewer than "
        f"{least} subjects, too few to {'estimate accuracy' if least > 2 else 'test'}."
    )
    design = replace(study.design, summary=study.design.summary | {"left_out": names.tolist()})
    return replace(study, outcome=labels.without(rare), design=design).labelled()


def with_relatives(study: Study[Given], columns: pd.DataFrame | None, for_folds: bool) -> Study[Given]:
    """Take a column that looks like the subject for it, and samples with nearly the same values for one subject.

    A gene test loses nothing to a few near copies, so for it they count once they are a tenth of the samples.
    """
    subjects, found = study.design.subjects, {}
    if columns is not None and (name := relatives.subject_column(study, columns)) is not None:
        subjects, found = subject_codes(columns[name], len(study)), {"groups": name, "groups_found": True}
        logger.info("Taking the column %r for the subject. Give groups= to name another, or False for none.", name)
    if for_folds or len(study) <= relatives.MOST_COMPARED:
        before = np.arange(len(study)) if subjects is None else subjects
        after = relatives.joined(before, relatives.families_in(study))
        n_repeats = len(np.unique(before)) - int(after.max()) - 1
        if n_repeats > (0 if for_folds else len(study) // 10):
            subjects, found = after, found | {"n_repeats_found": n_repeats}
            logger.info("%d samples nearly repeat another, and count as the same subject.", n_repeats)
    return replace(study, design=replace(study.design, subjects=subjects, summary=study.design.summary | found))


def study_of(
    adata: AnnData,
    groupby: Groupby,
    layer: str | None = None,
    groups: Column = False,
    batch: str | None = None,
    covariates: Names = None,
    classes: Column = None,
    *,
    for_folds: bool = False,
) -> Study[Any]:
    """The samples to analyse, with their design. With ``groups=None``, related samples are sought.

    A study ``for_folds`` needs three subjects in a class, and counts even a single near copy.
    """
    study = Study.of(expression(adata, layer), _outcome(adata, groupby, classes), samples=adata.obs_names)
    study = replace(study, gene_table=adata.var)
    if groups is not None and groups is not False:
        values = column(adata.obs, groups) if isinstance(groups, str) else groups
        named = {"groups": groups if isinstance(groups, str) else "custom"}
        study = replace(study, design=Design(subject_codes(values, adata.n_obs), summary=named))
    study = study.labelled()
    adjusters = {name: column(adata.obs, name).iloc[study.rows] for name in [*listed(batch), *listed(covariates)]}
    if groups is not False and study.outcome.levels.any():
        others = adata.obs.drop(columns=[*columns_of(groupby), *adjusters]).iloc[study.rows]
        study = with_relatives(study, others if groups is None else None, for_folds)
    batches = None if batch is None else adjusters.pop(batch)
    study = _without_rare(replace(study, design=study.design.adjusted_for(batches, adjusters)), 3 if for_folds else 2)
    study.outcome.checked(f"Column {groupby!r}")
    study.design.check_whole()
    heeded = [*columns_of(groupby), batch, *adjusters]
    unheeded = [name for name in adata.obs if relatives.TECHNICAL.search(str(name)) and name not in heeded]
    for finding in confounders(study, adata.obs[unheeded].iloc[study.rows]) if unheeded else ():
        warn(finding.message)
    return study


def design_params(study: Study[Outcome], groupby: Groupby, layer: str | None, classes: Column) -> Record:
    """The parameters that every tool with an outcome records."""
    named = {name: study.design.summary.get(name) for name in ("groups", "batch", "covariates")}
    return outcome_params(groupby) | {"layer": layer, "classes": listed(classes) or None} | named
