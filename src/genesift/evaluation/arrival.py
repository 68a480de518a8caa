"""Bring new samples to a fitted model: through its preprocessing, by gene, and onto its scale."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator

from .._base.errors import InputError, check_choice, listing
from .._base.types import Array, Bools, Ints, Matrix, Record
from ..classify.scores import ScoreSignature
from ..stats.moments import class_moments
from ..stats.scale import measure_scale, on_log_scale
from ..study import Design, Outcome, Study
from ..study.matrix import as_matrix, gene_names, in_memory, take_columns, with_genes
from ..transfer import ALIGNMENTS, GeneIds, Placement, Reference, place
from ..transfer.genes import by_position, match, positions
from ..transfer.placement import EMPTY, TooFewGenesError, View, is_empty
from .models import final_step, first_step, prepared
from .score_arrival import place_scores

#: With this share of the features in common, two files come from one platform.
_SAME_PLATFORM = 0.9


@dataclass(frozen=True)
class Arrival:
    """New samples, ready to be called."""

    #: The values for the model's final step, and the stand-in for that step which calls them.
    X: Matrix
    caller: BaseEstimator
    #: The final step itself, for further questions, and the samples whose values mean something to it.
    last: BaseEstimator
    readable: Bools
    placement: Placement

    @property
    def summary(self) -> Record:
        """How the samples were called."""
        placement = self.placement
        used = pd.Series(placement.alignment[placement.called]).value_counts()
        figures: Record = {
            "alignment": " and ".join(used.index) or "none",
            "depends_on_other_samples": placement.depends_on_others,
            "n_new": len(placement.status),
            "n_without_call": int((~placement.called).sum()),
        }
        if placement.shares is not None:
            figures["estimated_shares"] = placement.shares.tolist()
        return figures | placement.figures


def _in_layout(X: Matrix, found: Ints, names: Array) -> Matrix:
    """The columns of ``X`` in the training order. Absent ones are NaN, or 0 where that keeps the matrix sparse."""
    if not np.array_equal(found, np.arange(X.shape[1])):
        X = take_columns(in_memory(X), found.clip(0))
        X = X @ sparse.diags_array((found >= 0) * 1.0) if sparse.issparse(X) else np.where(found < 0, np.nan, X)
    return with_genes(X, names)


def _lined_up(fitted: BaseEstimator, reference: Reference, X: Matrix, ids: GeneIds) -> tuple[Matrix, Array] | None:
    """Data of the training platform as the first step saw it, and the names that it lacks; None for other data."""
    names, inputs = getattr(first_step(fitted), "feature_names_in_", None), reference.inputs
    if names is None or inputs is None or reference.repeats is None:
        return None
    whole = np.array_equal(names, inputs.names)
    found = reference.repeats.line_up(inputs, ids, X) if whole else positions(ids.names, names)
    if (found >= 0).mean() < _SAME_PLATFORM or (inputs.numbered and match(inputs, ids).by == "gene"):
        return None
    return _in_layout(X, found, names), names[found < 0]


def _by_gene(trained: GeneIds, X: Matrix, ids: GeneIds) -> View:
    """A column without any value counts as absent, unless it is the samples that are empty."""
    blank = class_moments(X).count[0] == 0
    return View(X, match(trained, ids).without(blank & ~blank.all()))


def _through_steps(fitted: BaseEstimator, X: Matrix, design: Design) -> Matrix | None:
    """None if a step refuses the data, as it does that of another scale or with other genes."""
    try:
        return prepared(fitted, X, design)
    except InputError:
        return None


def _views(fitted: BaseEstimator, reference: Reference, new: Study[Outcome]) -> tuple[View, View, bool]:
    """The data after the model's steps, and on its own log scale; and whether it is from the training platform."""
    last, X = final_step(fitted), new.X
    names = getattr(last, "feature_names_in_", None)
    if names is None or new.genes is None or reference.inputs is None:
        stepped = as_matrix(last.trusting()._locate(prepared(fitted, X, new.design), np.arange(0))[0])
        home = View(stepped, by_position(last.n_features_in_))
        return home, View(on_log_scale(stepped, last.input_scale_), home.match), True

    ids = GeneIds.of(new.genes, new.gene_table)
    trained, lined_up = reference.inputs.of_names(names), _lined_up(fitted, reference, X, ids)
    stepped = _through_steps(fitted, with_genes(X, ids.names) if lined_up is None else lined_up[0], new.design)
    if lined_up is not None:
        X, absent = as_matrix(lined_up[0]), lined_up[1]
        same_platform = X.shape[1] >= _SAME_PLATFORM * len(ids)
        ids = reference.inputs.of_names(gene_names(lined_up[0]).to_numpy(dtype=object))  # type: ignore[union-attr]
    else:
        absent, same_platform = names[:0], False

    def view(values: Matrix, own_ids: GeneIds) -> View:
        found = _by_gene(trained, as_matrix(values), own_ids)
        return replace(found, match=found.match.without(pd.Index(own_ids.names).isin(absent))) if len(absent) else found

    given = view(X, ids)
    away = replace(given, X=on_log_scale(X, measure_scale(X)))
    if stepped is None:
        return away, away, same_platform
    kept = gene_names(stepped)
    own_ids = trained if kept is None else ids.of_names(kept.astype(str).to_numpy(dtype=object))
    home = replace(given, X=as_matrix(stepped)) if own_ids is ids else view(stepped, own_ids)
    if reference.logged and measure_scale(home.X).unlogged:
        home = away
    return home, away, same_platform


def _unmatched(missing: Array, new: Study[Outcome], error: InputError) -> InputError:
    return InputError(
        f"{error} Missing are {listing(missing, 5)}, and the new genes are named like "
        f"{listing([] if new.genes is None else new.genes[:3])}. Add the missing genes; or, for another platform, "
        "give both the training data and the new data a gene column of symbols, Entrez or Ensembl ids."
    )


def arrive(fitted: BaseEstimator, new: Study[Outcome], align: str) -> Arrival:
    """Prepare new samples for a fitted model."""
    check_choice("align", align, ALIGNMENTS)
    last, empty = final_step(fitted), is_empty(new.X)
    if isinstance(last, ScoreSignature):
        scored, placement = place_scores(fitted, last, new, align)
        return Arrival(new.X, scored, last, placement.called, placement)
    reference = getattr(last, "reference_", None)
    if reference is None:
        if align not in ("auto", "none"):
            raise InputError(
                f"This {type(last).__name__} holds no summary of its training data, which align={align!r} needs. "
                "Fit a signature, shrunken centroids or StAM with this version of genesift."
            )
        placement = Placement.as_it_is(len(new))
        placement.withhold(empty, EMPTY)
        return Arrival(prepared(fitted, new.named, new.design), last, last, placement.called, placement)

    home, away, same_platform = _views(fitted, reference, new)
    columns = last._columns_read()
    try:
        placement = place(reference, home, away, last._columns_used(), empty, align, same_platform)
    except TooFewGenesError as error:
        raise _unmatched(last._genes(np.flatnonzero(~away.match.found)), new, error) from None
    if home is away and not measure_scale(new.X).logged:  # it was raw, and the model's own steps did not log it
        placement.alignment[placement.alignment == "none"] = "rescaled"
    placement.figures["matched_by"] = (away if placement.by_reserve.any() else home).match.by
    readable = placement.called & (~placement.by_reserve | (placement.shares is not None and reference.logged))
    X = placement.model_input(reference, home, away, columns)
    return Arrival(X, last.placed(placement), last.trusting(), readable, placement)
