"""The steps that come before a method: the user's own, or a change of scale, and then the design's adjustment."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from scipy import sparse

from .._base.errors import check_choice
from .._base.log import logger
from .._base.types import Record
from ..stats.gene_test import MOST_SHUFFLED, GeneTest, gene_test
from ..stats.layout import Layout, layout_of
from ..stats.linear import without_nuisance
from ..stats.moments import Moments
from ..stats.raw import RawValues
from ..stats.scaling import Scaling
from ..stats.subjects import by_subject
from ..stats.transforms import depths
from ..study import Classes, Outcome, Study
from ..study.matrix import MOST_DENSE, Streamed, map_rows, row_blocks

# scikit-learn takes half a second to import, and ranking genes needs none of it.
if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

#: "auto", "counts" or "intensities"; a step or a list of steps; or None, to take the values as they are.
Preprocess: TypeAlias = "str | BaseEstimator | Sequence[BaseEstimator] | None"


def scale_of(preprocess: Preprocess, study: Study[Outcome]) -> Record:
    """What the summary says of the scale. That is settled once, so that all folds agree."""
    if not isinstance(preprocess, str):
        return {}
    check_choice("preprocess", preprocess, ["auto", "counts", "intensities"])
    scaling = Scaling.of(study.X, preprocess)
    if scaling.kind != "unchanged":
        logger.info(scaling.description)
    return {"scale": scaling.kind, "scaling": scaling.description}


def _own_steps(preprocess: Preprocess) -> list["BaseEstimator"]:
    """The user's own steps, if any."""
    if preprocess is None or isinstance(preprocess, str):
        return []
    return list(preprocess) if isinstance(preprocess, list | tuple) else [preprocess]


def with_steps(preprocess: Preprocess, model: "BaseEstimator", study: Study[Outcome]) -> tuple["BaseEstimator", Record]:
    """The model behind its steps, and the summary of the study and its scale."""
    from sklearn.pipeline import make_pipeline

    from ..evaluation.models import expects_raw_values
    from ..pp.steps import AutoScale
    from ..stats.adjust import RemoveEffects

    scale = {} if preprocess == "auto" and expects_raw_values(model) else scale_of(preprocess, study)
    steps = _own_steps(preprocess) if scale.get("scale", "unchanged") == "unchanged" else [AutoScale(scale["scale"])]
    steps += [RemoveEffects()] * (study.design.terms is not None)
    return make_pipeline(*steps, model) if steps else model, study.summary | scale


def described(preprocess: Preprocess) -> str | None:
    """As the parameters record it."""
    return preprocess if preprocess is None or isinstance(preprocess, str) else repr(preprocess)


@dataclass(frozen=True)
class Units:
    """A study with one row for each subject and class, ready for the gene test."""

    #: The values to test: bulk counts if ``counts``, else on a log scale. Then the same on a log scale.
    tested: Study[Classes]
    logged: Study[Classes]
    counts: bool
    layout: Layout
    summary: Record

    def test(self, random_state: int | None, by_class: Moments | None = None) -> GeneTest:
        test = gene_test(self.tested, self.layout, self.counts, random_state, by_class)
        own = self.logged.outcome.own_test(self.logged.X, self.layout.nuisance[:, 1:])
        return test if own is None else test.with_model(own)

    def of_outcome(self, outcome: Classes) -> "Units":
        """The same rows with another outcome."""
        tested, logged = replace(self.tested, outcome=outcome), replace(self.logged, outcome=outcome)
        return replace(self, tested=tested, logged=logged, layout=layout_of(replace(tested, X=logged.X)))

    def for_selectors(self) -> Study[Classes]:
        """The logged values, without the effects of subjects, batch and covariates."""
        study = self.logged
        if study.design.terms is None and not self.layout.correlation:
            return study
        if not isinstance(study.X, np.ndarray) and np.prod(study.X.shape) > MOST_DENSE and not self.layout.correlation:
            from ..stats.adjust import without_effects

            return replace(study, X=without_effects(study).X)
        layout = self.layout if self.tested.design is study.design else layout_of(study)
        return replace(study, X=without_nuisance(layout, study.X))


def units_of(study: Study[Classes], preprocess: Preprocess) -> Units:
    """Sum each subject's counts and then scale them; scale any other values and then average them."""
    scale = scale_of(preprocess, study)
    summed = scale.get("scale") == "counts" and not RawValues.of(study.X).are_rates
    raw = logged = by_subject(study, summed=True) if summed else study
    if scale.get("scale", "unchanged") != "unchanged":
        logged = replace(raw, X=map_rows(Scaling.of(raw.X, scale["scale"]).change, raw.X))
    for step in _own_steps(preprocess):
        from sklearn.base import clone

        logged = logged.with_values(clone(step).fit_transform(logged.named, logged.outcome.y))
    tested = logged = logged if summed else by_subject(logged, summed=False)
    many_cells = len(raw) > MOST_SHUFFLED and (sparse.issparse(raw.X) or isinstance(raw.X, Streamed))
    bulk = summed and not many_cells and RawValues.of(raw.X).are_deep
    if bulk:
        tested = replace(raw, design=logged.design)
    elif summed:  # the logarithm of a few counts still depends on the depth
        totals = np.empty(len(raw))
        for rows, block in row_blocks(raw.X):
            totals[rows] = depths(block)
        tested = replace(logged, design=logged.design.with_number("depth", np.log1p(totals)))
    layout = layout_of(replace(tested, X=logged.X))
    return Units(tested, logged, bulk, layout, study.summary | scale)
