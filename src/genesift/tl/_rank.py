"""Rank genes, and choose how many to keep by cluster purity."""

from collections.abc import Sequence
from dataclasses import asdict, fields
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from .._base.errors import InputError, check_choice
from .._base.types import Record
from ..get._results import Result
from ..selection import Options, Problem, method_names, rank
from ..selection.fusion import overlap
from ..stats.testing import fdr
from ..study import Classes, Study
from ._inputs import study_of
from ._tool import tool


def _problem(study: Study[Classes], options: Record) -> Problem:
    for name in options:
        check_choice("option", name, [option.name for option in fields(Options)])
    return Problem(study, Options(**options))


@tool("the ranking", "Ranking the genes")
def rank_genes(
    adata: AnnData,
    groupby: str,
    methods: str | Sequence[str] = "fusion",
    *,
    layer: str | None = None,
    key_added: str = "rank_genes",
    copy: bool = False,
    **options: Any,
) -> Result:
    """Rank the genes by one or more selectors, and fuse their rankings.

    ``methods`` is a name, a list, ``"fusion"`` (eight selectors) or ``"all"`` (eleven). The names and
    ``options`` are those of :class:`~genesift.GeneSelector`. Samples without a label are left out and counted.

    Writes ``var[f"{key_added}_rank"]`` (the fused rank) and these tables:

    ``genes``
        Best first: ``fusion_rank``, ``fusion_score``, ``highest_in`` and ``mean_<class>``; for each method
        ``<method>_score`` and ``<method>_rank``, and where it has a test ``<method>_p_value`` and ``<method>_q_value``.
        With one method, ``fusion_rank`` is its rank.
    ``overlap``
        How many genes each pair of methods shares among its best 100.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.rank_genes(adata, "mll", methods=["ttest", "kruskal"])
    >>> gs.get.table(adata, "rank_genes")["fusion_rank"].head(3).tolist()
    [1, 2, 3]
    """
    study = study_of(adata, groupby, layer)
    problem = _problem(study, options)
    fused, rankings = rank(problem, methods)
    ranks, moments = fused.ranks, problem.moments
    order = fused.order if len(fused.order) == len(ranks) else np.argsort(ranks, kind="stable")
    means = np.where(moments.count > 0, moments.mean, np.nan).take(order, axis=1)
    columns: Record = {"fusion_rank": ranks[order], "fusion_score": fused.scores[order]}
    columns["highest_in"] = pd.Categorical.from_codes(np.fmax(means, -np.inf).argmax(axis=0), study.outcome.classes)
    columns |= {f"mean_{name}": values for name, values in zip(study.outcome.classes, means, strict=True)}
    for name, ranking in rankings.items():
        columns |= {f"{name}_score": ranking.scores[order], f"{name}_rank": ranking.ranks[order]}
        if ranking.p_values:
            p = ranking.p_values()[order]
            columns |= {f"{name}_p_value": p, f"{name}_q_value": fdr(p)}
    tables = {
        "genes": pd.DataFrame(columns, index=adata.var_names[order].rename("gene"), copy=False),
        "overlap": overlap(rankings, problem.options.list_length),
    }
    params = {"groupby": groupby, "methods": list(rankings), "layer": layer} | asdict(problem.options)
    summary = study.summary | {"n_genes": adata.n_vars}
    return Result(tables, params, summary, columns={"var": {f"{key_added}_rank": ranks}})


@tool("cluster purity", "Measuring cluster purity")
def cluster_purity(
    adata: AnnData,
    groupby: str,
    methods: str | Sequence[str] = "fusion",
    *,
    max_genes: int = 100,
    n_shuffles: int = 10,
    layer: str | None = None,
    n_jobs: int | None = None,
    key_added: str = "cluster_purity",
    copy: bool = False,
    **options: Any,
) -> Result:
    """Choose a number of genes by how purely k-means on the top 1, 2, ... genes recovers the classes.

    Purity is measured on the samples that chose the genes, so it is high even without signal: compare it with the
    curve from shuffled labels, for which the genes are selected anew. Above 2,000 samples it uses a seeded subsample.

    Writes the table ``purity`` (``n_genes``, ``purity``, ``shuffled_purity``, ``shuffled_min``, ``shuffled_max``),
    and the smallest number with the best purity as ``n_genes`` in the summary.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.cluster_purity(adata, "mll", "ttest", max_genes=10, n_shuffles=2)
    >>> gs.get.table(adata, "cluster_purity").shape
    (10, 5)
    """
    from ..clusters.purity import purity_curves

    study = study_of(adata, groupby, layer)
    problem, names = _problem(study, options), method_names(methods)
    curve, shuffled = purity_curves(problem, names, max_genes, n_shuffles, n_jobs)
    null = pd.DataFrame(shuffled)
    table = pd.DataFrame({"n_genes": np.arange(1, len(curve) + 1), "purity": curve})
    table = table.assign(shuffled_purity=null.mean(), shuffled_min=null.min(), shuffled_max=null.max())
    table = table.dropna(subset="purity")
    if table.empty:
        raise InputError("Stepwise regression entered no gene, so there is nothing to cluster. Use another method.")
    best = table.loc[table["purity"].idxmax()]
    summary = {"n_genes": int(best["n_genes"]), "purity": best["purity"], "shuffled_purity": best["shuffled_purity"]}
    params = {"groupby": groupby, "methods": names, "layer": layer, "max_genes": max_genes, "n_shuffles": n_shuffles}
    return Result({"purity": table}, params | asdict(problem.options), study.summary | summary)
