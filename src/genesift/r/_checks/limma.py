"""The gene test against limma and voom."""

from dataclasses import replace

import numpy as np
import pandas as pd
from anndata import AnnData

from ..._base.errors import InputError
from ..._base.types import Column
from ...io.r.rscript import NO_R, RError, find_rscript
from ...study.matrix import to_dense
from ...tl._inputs import Names, study_of
from .result import CheckResult, compare, log_p
from .session import run_in_r

#: limma solves for its prior by an iteration that stops at a relative step of 1e-8.
_TOLERANCE = 1e-6
_MOST_ROWS = 2000


def check_limma(
    adata: AnnData,
    groupby: str,
    *,
    groups: Column = None,
    batch: str | None = None,
    covariates: Names = None,
    classes: Column = None,
    preprocess: str | None = "auto",
    layer: str | None = None,
) -> CheckResult:
    """Compare the gene test with ``lmFit``, ``eBayes(trend = TRUE)`` and ``topTable``; for counts, with ``voom``.

    The options are those of :func:`genesift.tl.rank_genes`. Both sides get one row for each subject and class, and
    the same design. ``model_p_value`` is compared; a note says how many of limma's discoveries ``q_value`` keeps.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.r.check_limma(adata[adata.obs["sex"].notna(), :500], "mll", covariates=["sex"]).passed
    True
    """
    from ...tl._preprocess import units_of

    if find_rscript() is None:
        raise RError(NO_R)
    units = units_of(study_of(adata, groupby, layer, groups, batch, covariates, classes), preprocess)
    if len(units.tested) > _MOST_ROWS:
        raise InputError(f"The check takes at most {_MOST_ROWS:,} subjects. Give groups=, or some of the samples.")
    whole, layout, notes = units.test(0), units.layout, []
    genes = np.flatnonzero(whole.shaping & ~np.isnan(to_dense(units.tested.X)).any(axis=0))
    if len(genes) < 30:
        raise InputError("The check needs at least 30 tested genes without gaps.")
    if left_out := len(whole.shaping) - len(genes):
        notes.append(f"Both sides leave out {left_out:,} genes that are unexpressed, constant, floored or have gaps.")
    study = units.tested.take_genes(genes)
    ours = replace(units, tested=study).test(0)
    tested, values = ours.tested, to_dense(study.X)

    fixed = layout.correlation == 1
    blocks = [np.eye(layout.subjects.max() + 1)[layout.subjects]] if fixed else []
    terms, plain = np.hstack([*blocks, layout.nuisance]), replace(layout, correlation=0.0)
    basis, independent = plain.basis(terms)
    adds = plain.basis(layout.tested, basis)[1]
    theirs = run_in_r(
        "limma",
        x=values[:, tested],
        nuisance=terms[:, independent],
        tested=layout.tested[:, adds],
        subjects=layout.subjects,
        correlation=0.0 if fixed else layout.correlation,
        counts=units.counts,
    )
    table = ours.table[tested]
    names = ["log_fc"] if len(adds) == 1 else [f"log_fc_{name}" for name in study.outcome.terms.columns[adds]]
    effects = table[names].to_numpy().T.ravel()
    rows = [
        compare("log fold change", effects, np.where(np.isnan(effects), np.nan, theirs["log_fc"]), _TOLERANCE),
        compare("t or F", table["statistic"], theirs["statistic"], _TOLERANCE),
        compare("log p", log_p(table["model_p_value"]), log_p(theirs["p"]), _TOLERANCE),
    ]
    if len(adds) == 1:
        rows.append(compare("end of the interval", table["log_fc_low"], theirs["low"], _TOLERANCE))
    found, kept = theirs["q"] <= 0.05, table["q_value"].to_numpy() <= 0.05
    notes.append(
        f"Of limma's {found.sum():,} genes at q <= 0.05, {(found & kept).sum():,} also stand against shuffles."
    )
    if layout.correlation and not fixed:
        notes.append(f"Both sides use genesift's correlation within subjects, {layout.correlation:.3f}.")
    title = f"The gene test against {'voom and ' * units.counts}limma"
    return CheckResult(title, pd.DataFrame(rows), theirs["versions"], notes)
