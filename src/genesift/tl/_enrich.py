"""What clusters or lists of genes have in common: ontology terms, gene sets, and words."""

from collections.abc import Iterable, Mapping
from os import PathLike

import numpy as np
import pandas as pd
from anndata import AnnData

from .._base.errors import InputError, listing, warn
from .._base.types import Bools, Column, FilePath, Record
from ..get._results import Result
from ..io.ontology import Annotations, read_texts, read_vocabulary
from ..ontology import GeneMatch
from ..ontology.enrichment import Clusters, enrichment, enrichment_summary
from ..ontology.genes import Genes, tidy_ids
from ..study.labels import encode_labels
from ._gene_ids import gene_ids_of, given_ids, may_hold_ids, ontology_for
from ._inputs import column
from ._tool import tool

_TEXT_COLUMNS = ("description", "descrip", "gene_title", "gene title", "title", "genename", "abstract", "text")


def _listed(table: pd.DataFrame, adata: AnnData, match: GeneMatch) -> Column:
    """The genes of a table: its only column, or whichever of its columns and its index names the most."""
    named_rows = not pd.api.types.is_integer_dtype(table.index)
    if table.shape[1] == 1 and (not named_rows or table.index.equals(adata.var_names)):
        return table.iloc[:, 0]
    lists = [table.index] * named_rows + [values for name, values in table.items() if may_hold_ids(str(name), values)]
    known = pd.Index([*tidy_ids(adata.var_names), *match.ids, *match.symbols]).unique().drop("", errors="ignore")
    return max(map(tidy_ids, lists), key=lambda ids: known.isin(ids).sum(), default=[])


def _selected(adata: AnnData, genes: Iterable[object], match: GeneMatch) -> Bools:
    """The columns that a list names, by ``var_names`` or by any id that the ontology knows."""
    if getattr(genes, "ndim", 1) == 2:
        genes = _listed(pd.DataFrame(genes), adata, match)
    given = np.asarray(list(genes), dtype=object)
    if pd.api.types.infer_dtype(given) == "boolean":
        if len(given) != adata.n_vars:
            raise InputError(f"The mask has {len(given):,} entries for {adata.n_vars:,} genes. Give one for each gene.")
        return given.astype(bool)
    if pd.api.types.infer_dtype(given) == "integer":
        raise InputError(
            "The genes are given as numbers, which could be positions, Entrez ids or cluster labels. Give "
            "adata.var_names[positions], ids as text, or the name of a column of var."
        )
    ids, names = tidy_ids(given), tidy_ids(adata.var_names)
    chosen = pd.Index(names).isin(ids[ids != ""])
    others = ids[~pd.Index(ids).isin(names) & (ids != "")]
    if len(others):
        known = match.ontology.genes.find(others)[0]
        spelled = Genes.named(match.ids)
        measured = spelled[0].find(others)[0]
        chosen |= np.isin(match.genes, known[known >= 0]) | np.isin(spelled[1], measured[measured >= 0])
        others = others[(measured < 0) & ~np.isin(known, match.genes[match.genes >= 0])]
    if not chosen.any():
        raise InputError(
            f"None of the {len(ids):,} listed genes is in the data. They look like {listing(ids[:3]) or 'nothing'}, "
            f"and var_names like {listing(adata.var_names[:3])}. List some of the measured genes."
        )
    if len(others):
        warn(f"Left out {len(others):,} listed genes that are not in the data: {listing(others)}.")
    return chosen


def _clusters(adata: AnnData, groupby: str | Iterable[object], match: GeneMatch) -> Clusters:
    if not isinstance(groupby, str):
        return Clusters(match, np.array(["selected"], dtype=object), _selected(adata, groupby, match) - 1)
    if groupby in adata.obs and groupby not in adata.var:
        raise InputError(f"Column {groupby!r} groups samples. Give a column of var, or a list of genes.")
    values = column(adata.var, groupby, "gene column")
    labels = encode_labels(values)
    if labels.classes.dtype == bool:
        chosen = np.append(labels.classes, False)[labels.codes]
        return Clusters(match, np.array([groupby], dtype=object), chosen - 1)
    if len(labels.classes) > max(adata.n_vars // 2, 200):
        raise InputError(
            f"Column {groupby!r} has {len(labels.classes):,} different values for {adata.n_vars:,} genes, so it does "
            "not hold clusters. Give cluster labels, a boolean column, or a list of genes."
        )
    if not isinstance(values.dtype, pd.CategoricalDtype):
        return Clusters(match, labels.classes, labels.codes)
    order = pd.unique(labels.codes[np.argsort(values.cat.codes.to_numpy())])  # that of the categories
    order = order[order >= 0]
    return Clusters(match, labels.classes[order], np.append(np.argsort(order), -1)[labels.codes])


def _described(source: object) -> str | None:
    return None if source is None else str(source) if isinstance(source, str | PathLike) else "custom"


@tool("enrichment", "Testing for enriched terms", "clusters or genes", sparse_findings=True)
def enrich(
    adata: AnnData,
    groupby: str | Iterable[object] = "cluster",
    gene_sets: Annotations | None = None,
    *,
    gene_ids: Column = None,
    root: str | None = None,
    test: str = "hypergeometric",
    min_size: int = 1,
    max_size: int | None = None,
    key_added: str = "enrich",
    copy: bool = False,
) -> Result:
    """Test which ontology terms or gene sets are over-represented in each cluster, or in a list of genes.

    The background is the measured, annotated genes. Genes are counted, not probes, and annotations propagate
    up ``is_a`` and ``part_of``.

    Parameters
    ----------
    groupby
        A column of ``var`` with cluster labels, a boolean column, a mask, or a list or table of genes.
    gene_sets
        None for the Gene Ontology of the data's species: the bundled human one, or another that is cached. Or a
        species' name ("human" matches any species' symbols to their namesakes); an :class:`~genesift.Ontology`; a
        dict of gene lists; a GMT file; a table of sets and their genes; or GO annotations, for the bundled terms.
    gene_ids
        A column of ``var``, or one id for each gene. By default, whichever of ``var_names`` and the columns of
        ``var`` matches best.
    root
        Test only this term and those below it, or this namespace ("BP", "MF", "CC").
    test
        "hypergeometric" (upper tail, R's ``phyper``), or the two-sided "fisher" (``fisher.test``) or "chi2"
        (``chisq.test``).
    min_size, max_size
        Test only terms with this many background genes.

    Returns
    -------
    ``uns[key_added]`` holds a table with a row for each cluster and term, best first: ``cluster``, ``term``,
    ``name``, ``namespace``, the counts ``n_overlap``, ``n_cluster``, ``n_term`` and ``n_background``, ``expected``,
    ``fold_enrichment``, ``p_value``, ``p_conservative``, ``q_value``, and ``genes`` (for a cluster's best 100 terms
    and all with q < 0.05). The summary has the ontology's release and the coverage.

    ``q_value`` is Benjamini-Hochberg within the cluster, on ``p_conservative``. That equals ``p_value``, except that
    it allows for genes with several probes, and for counts too small for chi-squared.

    Notes
    -----
    .. rubric:: Telling the species

    mouse, rat
        Symbols spelled like ``Actb``. Names such as ``H2-Aa`` and ``RT1-Ba`` tell the two apart; without any, the
        cached one that matches best is used.
    zebrafish
        Names such as ``si:ch211-1a2.3``, and duplicates such as ``pax6a``.
    fly, worm, yeast, fission_yeast, arabidopsis
        Their databases' ids or systematic names: ``FBgn0000003``, ``WBGene00000001``, ``YAL001C``, ``SPAC1002.01``,
        ``AT1G01010``.
    chicken, cow, dog, pig, and the other vertebrates above
        Ensembl ids.

    ``var_names`` and every column of ``var`` count, except one named for orthologues or homologues; ``gene_ids`` names
    the only one that does. Gene sets and tables without a taxon have no species.

    .. rubric:: Matching genes

    A column of numbers is tried only if its name says that it holds ids (``entrez``, ``gene_id``). A probe that lists
    several genes (``A /// B``) stays unmatched. Where most ids join several kinds (``TP53|7157``, ``TP53 (7157)``,
    ``ENSG00000141510_TP53``), the part that matches best is used.

    These are errors, and show the ids of both sides:

    - Under 5% of the genes match, counted on the side that has fewer.
    - Under 30% of the symbols match annotations of 5,000 genes or more. This keeps yeast from passing for human.
    - Numbers match Entrez ids no more often than other numbers of their size, as row numbers do.

    .. rubric:: The conservative p-value

    - **Several probes for a gene.** Such a gene has several chances to be in a cluster, and well-studied terms are full
      of them. Among the genes with m probes, the advantage is the number in the cluster over the number that one probe
      drawn from each would give. These advantages give each term an odds ratio under chance, which Fisher's exact test
      then takes as its null. If a gene's probes always go together, nothing changes.
    - **Chi-squared with an expected count under 5** is held to Fisher's p-value.

    Only p-values under 0.25 are examined, and none is lowered.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.enrich(adata, ["CD3D", "CD3E", "CD3G", "CD247", "LCK", "ZAP70", "LAT"], root="BP")
    >>> gs.get.table(adata, "enrich")["name"][0]
    'T cell receptor signaling pathway'
    """
    ontology = ontology_for(adata, gene_sets, gene_ids)
    ontology = ontology if root is None else ontology.under(root)
    source, ids = gene_ids_of(adata, ontology, gene_ids)
    clusters = _clusters(adata, groupby, ontology.match(ids))
    table = enrichment(clusters, test, min_size, max_size)
    params: Record = {
        "groupby": _described(groupby),
        "gene_sets": _described(gene_sets),
        "gene_ids": source,
        "root": root,
    }
    params |= {"test": test, "min_size": min_size, "max_size": max_size}
    return Result({"terms": table}, params, enrichment_summary(clusters, table))


def _own_ids(adata: AnnData) -> Column:
    """An id for each column that the probes of one gene share, as far as ``var`` tells."""
    ids = tidy_ids(adata.var_names)
    for name in ("entrez", "symbol"):
        if name in adata.var:
            better = tidy_ids(adata.var[name])
            ids = np.where(better != "", better, ids)
    return ids


def _text_column(adata: AnnData) -> str:
    by_lower = {str(name).lower(): name for name in adata.var}
    for name in _TEXT_COLUMNS:
        if name in by_lower:
            return by_lower[name]
    raise InputError("var has no column 'description'. Give texts: a column of var, a Series by gene, or a table.")


@tool("text profiles", "Profiling the gene descriptions", "clusters", sparse_findings=True)
def text_profiles(
    adata: AnnData,
    groupby: str | Iterable[object] = "cluster",
    texts: FilePath | pd.DataFrame | pd.Series | Mapping[str, object] | None = None,
    *,
    vocabulary: FilePath | Iterable[str] | None = None,
    gene_ids: Column = None,
    test: str = "hypergeometric",
    min_size: int = 2,
    key_added: str = "text_profiles",
    copy: bool = False,
) -> Result:
    """Find the words that are over-represented in the descriptions or abstracts of each cluster's genes.

    Parameters
    ----------
    groupby, gene_ids, test, min_size
        As in :func:`enrich`, with each word standing for the genes whose texts have it.
    texts
        A column of ``var`` (by default ``description``), a Series or dict by gene, or a DataFrame or CSV/TSV file
        with a column of genes and one of texts. A gene may have several rows.
    vocabulary
        Words and phrases, or a file with one a line. Without it, every word counts but English stop words.

    Returns
    -------
    ``uns[key_added]`` holds a table like that of :func:`enrich`, where ``term`` is the word and ``tfidf`` its mean
    weight over the cluster's genes, as scikit-learn's ``TfidfTransformer`` defines it.

    Notes
    -----
    Words are lower-cased and not stemmed. Without a ``vocabulary``, numbers and single letters are dropped too.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.tl.text_profiles(adata, ["HOXA9", "HOXA5", "MEIS1", "FLT3"])
    >>> gs.get.table(adata, "text_profiles")["term"][0]
    'homeobox'
    """
    from ..ontology.text import words_of

    texts = _text_column(adata) if texts is None else texts
    if isinstance(texts, str) and texts in adata.var:
        gene_ids = _own_ids(adata) if gene_ids is None else gene_ids
        by_gene = adata.var[texts].set_axis(tidy_ids(given_ids(adata, gene_ids)[1]))
    else:
        by_gene = pd.Series(texts, dtype=object).explode() if isinstance(texts, Mapping) else read_texts(texts)
    words = words_of(by_gene, read_vocabulary(vocabulary) if isinstance(vocabulary, str | PathLike) else vocabulary)
    source, ids = gene_ids_of(adata, words.ontology, gene_ids)
    clusters = _clusters(adata, groupby, words.ontology.match(ids))
    table = enrichment(clusters, test, min_size).drop(columns=["name", "namespace"])
    table.insert(2, "tfidf", words.tfidf(clusters, table))
    params: Record = {
        "groupby": _described(groupby),
        "texts": _described(texts),
        "vocabulary": _described(vocabulary),
    }
    params |= {"gene_ids": source, "test": test, "min_size": min_size}
    return Result({"terms": table}, params, enrichment_summary(clusters, table))
