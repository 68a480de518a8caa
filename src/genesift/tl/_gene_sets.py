"""Which processes go with an outcome: a test of every term on all genes."""

from dataclasses import replace
from os import PathLike

from anndata import AnnData

from .._base.errors import check_count
from .._base.types import Column
from ..get._results import Result
from ..io.ontology import Annotations
from ..ontology.columns import ids_of_columns
from ..ontology.set_table import set_table
from ..ontology.set_test import SIZES, set_test
from ..stats.gene_test import LEVEL, MOST_SHUFFLED
from ..study.columns import Groupby
from ._gene_ids import GeneIds, gene_ids_of, ids_by_name, ontology_for
from ._inputs import Names, design_params, study_of
from ._preprocess import Preprocess, described, units_of
from ._tool import tool


@tool("the test of gene sets", "Testing the gene sets", "outcome")
def rank_gene_sets(
    adata: AnnData,
    groupby: Groupby,
    gene_sets: Annotations | None = None,
    *,
    gene_ids: GeneIds = None,
    root: str | None = None,
    min_size: int = SIZES[0],
    max_size: int = SIZES[1],
    groups: Column = None,
    batch: str | None = None,
    covariates: Names = None,
    classes: Column = None,
    preprocess: Preprocess = "auto",
    layer: str | None = None,
    random_state: int | None = 0,
    key_added: str = "rank_gene_sets",
    copy: bool = False,
) -> Result:
    """Test whether each term's genes are raised or lowered together, using all genes and no cut-off.

    A term must pass two tests. Its genes must rank higher or lower than genes drawn at random, much as in limma's
    ``camera``; and its score in each sample must follow the outcome, as a gene must in :func:`rank_genes`.

    Parameters
    ----------
    gene_sets, gene_ids
        As in :func:`enrich`. Of the probes of one gene, that with the highest mean stands for it.
    root
        Test only this term and those below it, or this namespace. The default is biological_process.
    min_size, max_size
        Test only terms with this many tested genes.
    groups, batch, covariates, classes, preprocess
        As in :func:`rank_genes`.

    Notes
    -----
    Writes the table ``terms``, with a row for each term; with more than two classes, for each term and class against
    the rest. Distinct findings come first, then those folded under them, then all other rows, each part by p-value.

    ``term``, ``name``, ``n_genes``
        The term, and its number of tested genes.
    ``direction``, ``class``, ``statistic``
        "up" or "down" in that class, and the z-score of the genes' ranks. With ``gs.Survival`` or ``gs.Continuous``,
        ``class`` is "hazard" or "slope", and "up" is a higher risk or number.
    ``p_genes``, ``p_samples``, ``p_value``, ``q_value``
        Against scrambled gene ids; against shuffled outcomes; the larger of the two; its false discovery rate.
    ``folded_under``, ``n_folded``
        For a finding (q <= 0.05), the better one with nearly its leading genes, or the number folded under it.
    ``genes``
        The leading genes, most extreme first; for all findings, and at least the best 100 rows.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> adata.obs["lineage"] = adata.obs["BT"].str[0]
    >>> gs.tl.rank_gene_sets(adata, "lineage")
    >>> best = gs.get.table(adata, "rank_gene_sets").iloc[0]
    >>> "MHC class II" in best["name"], best["direction"], best["class"]
    (True, 'down', 'T')
    """
    sizes = check_count("min_size", min_size), check_count("max_size", max_size, min_size)
    ontology = ontology_for(adata, gene_sets, gene_ids)
    source, ids = gene_ids_of(adata, ontology, gene_ids)
    study = study_of(adata, groupby, layer, groups, batch, covariates, classes)
    units = units_of(study, preprocess)
    if not adata.var_names.equals(units.logged.genes):  # a step has dropped or merged genes
        ids = ids_of_columns(ids_by_name(adata, ids), units.logged.genes)
    match, logged = ontology.under(root).match(ids), replace(units.tested, X=units.logged.X)
    test = set_test(logged, units.layout, match, random_state, units.tested if units.counts else None, sizes)
    table = set_table(test)

    found = table["q_value"] <= LEVEL
    summary = units.summary | match.summary | {"n_tested": len(test.columns), "n_terms": len(test.terms)}
    summary |= {"n_significant": int(found.sum()), "n_distinct": int((found & (table["folded_under"] == "")).sum())}
    summary["n_tested_rows"] = min(len(logged), MOST_SHUFFLED)
    params = design_params(study, groupby, layer, classes) | {"preprocess": described(preprocess)}
    params |= {"gene_sets": str(gene_sets) if isinstance(gene_sets, str | PathLike) else repr(ontology)}
    params |= {"gene_ids": source, "root": root, "min_size": min_size, "max_size": max_size}
    return Result({"terms": table}, params | {"random_state": random_state}, summary)
