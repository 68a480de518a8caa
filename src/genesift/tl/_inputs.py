"""Take studies and columns out of an AnnData."""

import pandas as pd
from anndata import AnnData

from .._base.errors import check_choice
from .._base.log import logger
from .._base.types import Column
from ..get._data import expression
from ..study import Classes, Design, Study
from ..study.study import Given


def column(frame: pd.DataFrame, name: str, what: str = "sample column") -> pd.Series:
    """A column of ``obs`` or ``var``, or an error that lists those there are."""
    check_choice(what, name, frame.columns)
    return frame[name]


def study_of(adata: AnnData, groupby: str, layer: str | None = None, groups: Column = None) -> Study[Classes]:
    """The labelled samples. ``groups`` is a column of ``obs``, or one value for each sample."""
    values = expression(adata, layer)
    outcome = Classes.of(column(adata.obs, groupby), f"Column {groupby!r}")
    if outcome.n_unlabelled:
        logger.info("Left out %d of %d samples that have no %r.", outcome.n_unlabelled, adata.n_obs, groupby)
    design = Design.of(adata.n_obs, column(adata.obs, groups) if isinstance(groups, str) else groups)
    return Study.of(values, outcome, design, adata.obs_names).labelled()


def new_study(adata: AnnData, groupby: str | None, layer: str | None, trained: Given) -> Study[Given]:
    """All samples of other data, with such labels as they have in the terms of the training outcome."""
    values = expression(adata, layer)
    outcome = trained.of_new(adata.obs[groupby] if groupby in adata.obs else [None] * adata.n_obs)
    return Study.of(values, outcome, samples=adata.obs_names)
