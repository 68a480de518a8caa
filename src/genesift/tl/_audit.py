"""Look for what could mislead an analysis."""

from dataclasses import replace

import pandas as pd
from anndata import AnnData

from .._base.types import Column
from ..get._results import Result, added_columns
from ..stats import audit as checks
from ..study.columns import Groupby, columns_of
from ..study.design import subject_codes
from ._inputs import Names, design_params, study_of
from ._preprocess import Preprocess, described, scale_of
from ._tool import tool


@tool("the audit", "Checking the samples and their columns", "outcome")
def audit(
    adata: AnnData,
    groupby: Groupby,
    *,
    groups: Column = None,
    batch: str | None = None,
    covariates: Names = None,
    classes: Column = None,
    preprocess: Preprocess = "auto",
    layer: str | None = None,
    key_added: str = "audit",
    copy: bool = False,
) -> Result:
    """Find duplicates, a column that looks like the subject, columns confounded with the outcome, and outliers.

    The other tools mend what can be mended by themselves; this one reports it. Its options are :func:`rank_genes`'s.

    Writes the table ``findings``: ``finding`` (``subject``, ``duplicate``, ``near_duplicate``, ``confounded`` or
    ``outlier``), ``column``, ``samples`` and ``message``. A confounded column has the ``balanced_accuracy`` with which
    it alone calls the outcome, and is ``technical`` if it is named like a batch and its effect is not removed.

    Examples
    --------
    >>> import anndata
    >>> adata = gs.datasets.leukemia()
    >>> twice = anndata.concat([adata, adata[:1]], index_unique="-")
    >>> gs.tl.audit(twice, "mll")
    >>> gs.get.table(twice, "audit").query("finding == 'duplicate'")["samples"].tolist()
    ['01005-0, 01005-1']
    """
    study = study_of(adata, groupby, layer, groups, batch, covariates, classes)
    subject, findings = study.design.summary.get("groups"), []
    named = subject_codes(adata.obs[subject].iloc[study.rows], len(study)) if subject in adata.obs else None
    if study.design.summary.get("groups_found"):
        n_subjects = adata.obs[subject].iloc[study.rows].nunique()
        message = (
            f"Column {subject!r} looks like the subject: {len(study):,} samples come from {n_subjects:,}. "
            "A subject's samples share a fold, and count once in tests and intervals."
        )
        findings.append(checks.Finding("subject", str(subject), "", message))
    findings += checks.duplicates(replace(study, design=replace(study.design, subjects=named)))
    columns = adata.obs.drop(columns=[*columns_of(groupby), subject, *added_columns(adata, "obs")], errors="ignore")
    findings += sorted(
        checks.confounders(study, columns.iloc[study.rows]), key=lambda f: (not f.technical, -f.balanced_accuracy)
    )
    findings += checks.outliers(study)

    table = pd.DataFrame(findings, columns=checks.Finding._fields).astype(
        {"balanced_accuracy": float, "technical": bool}
    )
    params = design_params(study, groupby, layer, classes) | {"preprocess": described(preprocess)}
    return Result({"findings": table}, params, study.summary | scale_of(preprocess, study) | {"n_findings": len(table)})
