"""Each class's genes against the rest, in a form that scanpy reads too."""

import numpy as np
import pandas as pd
from anndata import AnnData

from .._base.types import Column, Record
from ..get._results import Result
from ..stats.gene_test import LEVEL, MOST_SHUFFLED
from ..stats.moments import class_moments
from ..study import Classes
from ..study.labels import label_text
from ._inputs import Names, design_params, study_of
from ._preprocess import Preprocess, described, units_of
from ._tool import tool

#: scanpy's names for the columns.
_FIELDS = {
    "names": "gene",
    "scores": "statistic",
    "pvals": "p_value",
    "pvals_adj": "q_value",
    "logfoldchanges": "log_fc",
}


def _for_scanpy(tables: dict[str, pd.DataFrame]) -> Record:
    """Record arrays with a field for each class, as ``scanpy.tl.rank_genes_groups`` stores them."""
    fields = {}
    for field, name in _FIELDS.items():
        kind = object if field == "names" else np.float64
        columns = [table[name].to_numpy(kind) for table in tables.values()]
        fields[field] = np.rec.fromarrays(columns, dtype=[(label, kind) for label in tables])
    return fields


@tool("markers", "Testing each class against the rest", sparse_findings=True)
def markers(
    adata: AnnData,
    groupby: str,
    *,
    groups: Column = None,
    batch: str | None = None,
    covariates: Names = None,
    classes: Column = None,
    preprocess: Preprocess = "auto",
    layer: str | None = None,
    random_state: int | None = 0,
    key_added: str = "markers",
    copy: bool = False,
) -> Result:
    """Test each class against all others, with the gene test and the options of :func:`rank_genes`.

    Writes the table ``markers``, with a row for each ``class`` and ``gene``, the most raised first: ``statistic``,
    ``p_value``, ``q_value``, and ``log_fc`` with ``log_fc_low`` and ``log_fc_high``. scanpy's ``rank_genes_groups``
    plots and ``get.rank_genes_groups_df`` read the result through ``key="markers"``.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.markers(adata, "mll")
    >>> gs.get.table(adata, "markers")[["class", "gene"]].iloc[0].tolist()
    ['MLL', '40763_at']
    """
    study = study_of(adata, groupby, layer, groups, batch, covariates, classes)
    units, tables = units_of(study, preprocess), {}
    labels, many = units.tested.outcome, len(units.tested) > MOST_SHUFFLED and not units.counts
    by_class = class_moments(units.tested.X, labels.codes, len(labels.classes)) if many else None
    for k, name in enumerate(labels.classes):
        own = np.arange(len(labels.classes)) == k
        contrast = units.of_outcome(Classes(np.array([False, True]), own[labels.codes].astype(np.int64)))
        table = contrast.test(random_state, by_class and by_class.pooled(np.array([~own, own]))).table
        table = table.drop(columns="model_p_value")
        table.insert(0, "gene", np.asarray(units.logged.genes, object))
        tables[label_text(name)] = table.sort_values(["statistic", "gene"], ascending=[False, True])

    whole = pd.concat(tables, names=["class"]).reset_index("class").reset_index(drop=True)
    n_raised = [int(((table["q_value"] <= LEVEL) & (table["statistic"] > 0)).sum()) for table in tables.values()]
    params = design_params(study, groupby, layer, classes) | {"preprocess": described(preprocess)}
    params |= {"random_state": random_state, "reference": "rest", "method": "moderated_t", "use_raw": False}
    whole = whole.astype({"class": "category", "gene": "category"})
    return Result({"markers": whole}, params, units.summary | {"n_markers": n_raised}, fields=_for_scanpy(tables))
