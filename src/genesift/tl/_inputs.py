"""Take matrices and columns out of an AnnData."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from .._base.errors import InputError, check_choice
from .._base.log import logger
from .._base.types import Array, Ints
from ..get._data import expression
from ..stats.folds import group_codes
from ..stats.labels import class_labels
from ..stats.matrix import take_rows


def column(frame: pd.DataFrame, name: str, what: str = "sample column") -> pd.Series:
    """A column of ``obs`` or ``var``, or an error that lists those there are."""
    check_choice(what, name, frame.columns)
    return frame[name]


@dataclass(frozen=True)
class Study:
    """The labelled samples of an AnnData, ready for an estimator."""

    #: Their values, with gene names attached.
    X: Any
    classes: Array
    codes: Ints
    groups: Ints | None
    #: Their positions and names in the AnnData.
    rows: Ints
    samples: pd.Index
    n_unlabelled: int

    @property
    def y(self) -> Array:
        return self.classes[self.codes]

    @property
    def summary(self) -> dict[str, Any]:
        """The figures that every supervised result records."""
        return {
            "n_samples": len(self.rows),
            "n_unlabelled": self.n_unlabelled,
            "classes": self.classes.tolist(),
            "class_sizes": np.bincount(self.codes).tolist(),
        }


def study(adata: AnnData, groupby: str, layer: str | None = None, groups: Any = None) -> Study:
    """Extract the labelled samples. ``groups`` is a column of ``obs``, or one value for each sample."""
    labels = class_labels(column(adata.obs, groupby), f"Column {groupby!r}")
    if labels.n_unlabelled:
        logger.info("Left out %d of %d samples that have no %r.", labels.n_unlabelled, adata.n_obs, groupby)
    rows = labels.labelled
    units = group_codes(column(adata.obs, groups) if isinstance(groups, str) else groups, adata.n_obs)
    return Study(
        take_rows(expression(adata, layer), rows),
        labels.classes,
        labels.codes[rows],
        None if units is None else units[rows],
        rows,
        adata.obs_names[rows],
        labels.n_unlabelled,
    )


def with_steps(preprocess: Any, model: Any) -> Any:
    """The model, behind a preprocessing step or a list of them."""
    from sklearn.pipeline import make_pipeline

    steps = [] if preprocess is None else preprocess if isinstance(preprocess, list | tuple) else [preprocess]
    return make_pipeline(*steps, model) if steps else model


def result_target(adata: AnnData, copy: bool) -> AnnData:
    """Where a result goes: the AnnData or its copy. A view first becomes an AnnData, so its parent is untouched."""
    if copy:
        return adata.to_memory(copy=True) if adata.isbacked else adata.copy()
    if adata.is_view:
        if adata.isbacked:
            raise InputError("adata is a view of a backed file, which cannot hold results. Pass copy=True.")
        adata._inplace_subset_obs(slice(None))
    return adata
