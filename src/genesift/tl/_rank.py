"""Rank genes, and choose how many to keep by cluster purity."""

from collections.abc import Sequence
from dataclasses import asdict, fields
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from .._base.errors import InputError, check_choice
from .._base.types import Column, Ints, Record
from ..get._results import Result
from ..selection import Options, Problem, Ranking, method_names, rank
from ..selection.fusion import overlap
from ..stats.gene_test import GeneTest
from ..study import Classes, Study
from ..study.columns import Groupby, check_classes
from ._inputs import Names, design_params, study_of
from ._preprocess import Preprocess, described, units_of
from ._tool import tool


def _problem(study: Study[Classes], options: Record) -> Problem:
    for name in options:
        check_choice("option", name, [option.name for option in fields(Options)])
    return Problem(study, Options(**options))


def _gene_table(problem: Problem, fused: Ranking, rankings: dict[str, Ranking], test: GeneTest) -> pd.DataFrame:
    moments, classes = problem.moments, problem.study.outcome.classes
    means = np.where(moments.count > 0, moments.mean, np.nan)
    columns: Record = {"fusion_rank": fused.ranks, "fusion_score": fused.scores}
    columns |= {name: values.to_numpy() for name, values in test.table.items()}
    columns["highest_in"] = pd.Categorical.from_codes(np.fmax(means, -np.inf).argmax(axis=0), classes)
    columns |= {f"mean_{name}": values for name, values in zip(classes, means, strict=True)}
    for name, ranking in rankings.items():
        columns |= {f"{name}_score": ranking.scores, f"{name}_rank": ranking.ranks}
        if ranking.p_values:
            p = ranking.p_values()
            columns |= {f"{name}_p_value": p, f"{name}_q_value": test.guarded(p)}
    order = fused.order if len(fused.order) == len(fused.scores) else np.argsort(fused.ranks, kind="stable")
    genes = pd.Index(problem.study.genes)[order].rename("gene")
    return pd.DataFrame({name: values[order] for name, values in columns.items()}, genes, copy=False)


def _by_test(test: GeneTest, genes: pd.Index) -> tuple[pd.DataFrame, Ints]:
    """The table of genes in the order of their test, and each column's rank."""
    order = np.lexsort((-test.table["statistic"].abs(), test.table["p_value"]))
    table, ranks = test.table.set_axis(genes.rename("gene")).iloc[order], np.empty(len(order), np.int64)
    ranks[order] = np.arange(1, len(order) + 1)
    table.insert(0, "fusion_rank", ranks[order])
    return table, ranks


@tool("the ranking", "Ranking the genes", "outcome")
def rank_genes(
    adata: AnnData,
    groupby: Groupby,
    methods: str | Sequence[str] = "fusion",
    *,
    groups: Column = None,
    batch: str | None = None,
    covariates: Names = None,
    classes: Column = None,
    preprocess: Preprocess = "auto",
    layer: str | None = None,
    key_added: str = "rank_genes",
    copy: bool = False,
    **options: Any,
) -> Result:
    """Test every gene, rank the genes by one or more selectors, and fuse their rankings.

    ``methods`` is a name, a list, ``"fusion"`` (eight selectors) or ``"all"`` (eleven). The names and
    ``options`` are those of :class:`~genesift.GeneSelector`. Samples without a label are left out and counted.

    With a :class:`~genesift.Survival` or :class:`~genesift.Continuous` outcome the genes are ranked by their test.
    ``statistic`` is then Cox's score test, with ``hazard_ratio`` and its log ``log_fc``; or ``log_fc`` is a slope.

    Parameters
    ----------
    groups
        The subject (patient, donor, animal): a column of ``obs``, or a value for each sample. By default, a column that
        looks like the subject, and samples with nearly the same values, are found. False takes each sample for one.
    batch, covariates
        A column, and a list of columns, to allow for. The selectors see the values without their effects.
    classes
        The labels to keep. The first is the reference, which by default is the first category.
    preprocess
        ``"auto"`` corrects counts for depth and takes logarithms of raw values; ``"counts"`` or ``"intensities"``
        settles what they are; None takes them as they are. Steps of ``gs.pp`` take the place of all that.

    Notes
    -----
    Writes ``var[f"{key_added}_rank"]`` (the fused rank) and these tables:

    ``genes``
        Best first: ``fusion_rank`` (with one method, its rank) and ``fusion_score``. From the gene test, ``statistic``
        (t, or F for more classes), ``p_value``, ``q_value``, ``log_fc`` against the reference, ``log_fc_low``,
        ``log_fc_high``, and limma's ``model_p_value``; with more classes ``log_fc`` is the largest of the
        ``log_fc_<class>``. Then ``highest_in`` and ``mean_<class>``; for each method ``<method>_score`` and
        ``<method>_rank``, and where it has a test its textbook ``<method>_p_value``, and a ``<method>_q_value`` for
        passing both that and the gene test.
    ``overlap``
        How many genes each pair of methods shares among its best 100.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.rank_genes(adata, "mll", methods=["ttest", "kruskal"])
    >>> gs.get.table(adata, "rank_genes")["fusion_rank"].head(3).tolist()
    [1, 2, 3]
    """
    study = study_of(adata, groupby, layer, groups, batch, covariates, classes)
    units, _ = units_of(study, preprocess), method_names(methods)
    params = design_params(study, groupby, layer, classes) | {"preprocess": described(preprocess)}
    if isinstance(study.outcome, Classes):
        problem = _problem(units.for_selectors(), options)
        fused, rankings = rank(problem, methods)
        test = units.test(problem.options.random_state, problem.moments if problem.study is units.tested else None)
        table, ranks = _gene_table(problem, fused, rankings, test), fused.ranks
        tables = {"genes": table, "overlap": overlap(rankings, problem.options.list_length)}
        params |= {"methods": list(rankings)} | asdict(problem.options)
    else:
        params["random_state"] = seed = options.pop("random_state", 0)
        if methods != "fusion" or options:
            check_classes(groupby, f"The option {next(iter(options))}" if options else f"The method {methods!r}")
        test = units.test(seed)
        table, ranks = _by_test(test, pd.Index(units.logged.genes))
        tables = {"genes": table}
    if not adata.var_names.equals(units.logged.genes):  # a step has dropped or merged genes
        ranks = table["fusion_rank"].groupby(level=0).min().reindex(adata.var_names).to_numpy()
    summary = units.summary | test.summary | {"n_genes": len(table)}
    return Result(tables, params, summary, columns={"var": {f"{key_added}_rank": ranks}})


@tool("cluster purity", "Measuring cluster purity")
def cluster_purity(
    adata: AnnData,
    groupby: str,
    methods: str | Sequence[str] = "fusion",
    *,
    max_genes: int = 100,
    n_shuffles: int = 10,
    groups: Column = None,
    batch: str | None = None,
    covariates: Names = None,
    classes: Column = None,
    preprocess: Preprocess = "auto",
    layer: str | None = None,
    n_jobs: int | None = None,
    key_added: str = "cluster_purity",
    copy: bool = False,
    **options: Any,
) -> Result:
    """Choose a number of genes by how purely k-means on the top 1, 2, ... genes recovers the classes.

    Purity is measured on the samples that chose the genes, so it is high even without signal: compare it with the
    curve from shuffled labels, for which the genes are selected anew. Above 2,000 samples it uses a seeded subsample.
    The design's options are those of :func:`rank_genes`.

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

    study = study_of(adata, groupby, layer, groups, batch, covariates, classes)
    units = units_of(study, preprocess)
    problem, names = _problem(units.for_selectors(), options), method_names(methods)
    curve, shuffled = purity_curves(problem, names, max_genes, n_shuffles, n_jobs)
    null = pd.DataFrame(shuffled)
    table = pd.DataFrame({"n_genes": np.arange(1, len(curve) + 1), "purity": curve})
    table = table.assign(shuffled_purity=null.mean(), shuffled_min=null.min(), shuffled_max=null.max())
    table = table.dropna(subset="purity")
    if table.empty:
        raise InputError("Stepwise regression entered no gene, so there is nothing to cluster. Use another method.")
    best = table.loc[table["purity"].idxmax()]
    summary = {"n_genes": int(best["n_genes"]), "purity": best["purity"], "shuffled_purity": best["shuffled_purity"]}
    params = design_params(study, groupby, layer, classes) | {"preprocess": described(preprocess)}
    params |= {"methods": names, "max_genes": max_genes, "n_shuffles": n_shuffles}
    return Result({"purity": table}, params | asdict(problem.options), units.summary | summary)
