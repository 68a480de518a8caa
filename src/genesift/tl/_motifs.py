"""Motifs in the promoters of gene clusters."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from anndata import AnnData

from .._base.errors import check_count, warn
from .._base.types import Bools, Record
from ..get._results import Result
from ..motifs.discovery import MIN_PROMOTERS, check_width, discover
from ..motifs.enrichment import comparisons
from ..motifs.matrix import BASES, Motif
from ..motifs.repeats import Repeats
from ..motifs.scanning import SITE_P, Sites, scan
from ..motifs.sequences import Markov, Sequences
from ..stats.testing import fdr
from ._promoters import (
    MotifSource,
    Promoters,
    PromoterSource,
    cluster_promoters,
    gene_marks,
    known_motifs,
    match_promoters,
)
from ._tool import tool

LEVEL = 0.05
_TEST_COLUMNS = ["n_overlap", "n_cluster", "n_carriers", "n_background", "fold_enrichment", "p_value", "q_value"]
_TEST_COLUMNS += ["control", "matched_on"]


def joined_tables(parts: Sequence[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    """The rows of all parts; without any, an empty table that h5ad can store."""
    if not parts:
        return pd.DataFrame(np.empty((0, len(columns))), columns=columns)
    return pd.concat(parts, ignore_index=True).reindex(columns=columns)


def _motif_result(
    adata: AnnData,
    key: str,
    main: dict[str, pd.DataFrame],
    params: Record,
    promoters: Promoters,
    motifs: Sequence[Motif],
    sites: Sites,
    carries: Bools,
    repeats: Repeats,
) -> Result:
    """The tests, the matrices, each carrier's best site and the marks of the carriers."""
    (tests,) = main.values()
    names = np.array([motif.name for motif in motifs], dtype=object)
    widths = [len(motif.counts) for motif in motifs]
    matrices = pd.DataFrame(np.vstack([np.empty((0, 4)), *(m.probabilities for m in motifs)]), columns=list(BASES))
    matrices.insert(0, "motif", pd.Categorical(names.repeat(widths)))
    matrices.insert(1, "position", [position + 1 for width in widths for position in range(width)])
    marks = promoters.by_gene(carries)
    motif, gene = np.nonzero(marks.T)
    row = promoters.rows[gene]
    places = {
        "motif": pd.Categorical(names).take(motif),
        "gene": pd.Categorical(adata.var_names.astype(object)).take(gene),
        "position": sites.starts[motif, row] - np.array([len(text) for text in promoters.texts])[row],
        "strand": pd.Categorical.from_codes(sites.reverse[motif, row].astype(int), pd.Index(["+", "-"], dtype=object)),
        "repeated": repeats.at(row, sites.starts[motif, row] + np.array(widths, np.int64)[motif] // 2),
    }
    summary = promoters.summary | {
        "n_copies": int(repeats.copies[: promoters.n_measured].sum()),
        "n_significant": int((tests["q_value"] <= LEVEL).sum()),
    }
    columns = {
        "varm": {key: gene_marks(adata, list(names), marks)},
        "var": {f"{key}_has_promoter": promoters.rows >= 0},
    }
    return Result(main | {"matrices": matrices, "sites": pd.DataFrame(places)}, params, summary, columns=columns)


@tool("motifs", "Searching the promoters for motifs", "clusters")
def find_motifs(
    adata: AnnData,
    groupby: str,
    promoters: PromoterSource,
    *,
    clusters: object = None,
    n_motifs: int = 3,
    width: int | tuple[int, int] = (6, 20),
    n_restarts: int = 24,
    background: str = "genes",
    gene_ids: str | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    key_added: str = "find_motifs",
    copy: bool = False,
) -> Result:
    """Discover motifs in the promoters of each cluster by Gibbs sampling.

    The p-value compares the cluster's carriers with those of the other genes, and is corrected for every pattern
    that the search could have found. Near-identical promoters count once. A row with ``q_value`` above 0.05 is
    only the best that the search saw.

    Parameters
    ----------
    groupby
        Any column of ``var``. ``clusters`` limits the search to some of its labels.
    promoters
        A FASTA path, or sequences by name. Names match in any letter case.
    n_motifs, width, n_restarts
        The most motifs for each cluster; their width, or its range; the number of chains.
    background
        Compare with the other measured ``"genes"``, or with ``"all"`` other promoters.
    gene_ids
        The column of ``var`` that promoters are named by. By default, whichever matches most.

    Returns
    -------
    ``uns[key_added]`` has the tables ``motifs`` (``cluster``, ``consensus``, ``motif``, ``rank``, the tested
    ``pattern`` and its ``mismatches``, counts, ``p_value``, ``q_value``), ``matrices`` and ``sites``.
    ``varm[key_added]`` marks each motif's carriers, and ``var[key_added + "_has_promoter"]`` the genes scanned.

    Notes
    -----
    Each of 24 Gibbs chains starts from one of the words, or spaced pairs of words, that are most over-represented in
    the cluster. A promoter has zero or one site, on either strand. The background is a third-order Markov chain of all
    the promoters given. The motif's ends move as the chain runs, which finds its width (6 to 20). Chains see at most
    400 random promoters of a cluster; seeds and tests use them all.

    A promoter is named by the first word of its title, or by a field of it (``id|symbol``, bedtools' ``id::place``).
    Probes of one gene count once. The ``sites`` table has each carrier's best site; its position is that of the
    leftmost base, with -1 for the promoter's last.

    .. rubric:: Controls

    With fewer than 20 other measured genes, the other promoters of the file are the controls. With fewer than 5 of
    those, 2,000 sequences are simulated, with a warning. The ``control`` column says which.

    A cluster may be matched on GC content, and on length if its mean differs by over 10%: each where a
    Kolmogorov-Smirnov test gives p < 0.01. The exact test is then repeated within quantiles of those properties, and
    the larger p-value stands. ``matched_on`` names them.

    .. rubric:: Near-identical promoters

    - A promoter repeats an earlier one if they align over 64 bases or more without a gap, at about 75% identity or
      better. It is a copy if 90% of it is repeated; the summary has ``n_copies``.
    - Within a cluster, copies are left out and other repeated stretches are masked. Copies are no controls either. So
      the counts in the table are of distinct promoters, while ``varm`` and ``sites`` mark every carrier.
    - Only the given strand is compared, because a site between two divergent genes does regulate both. A repeat that
      lies on both strands therefore counts twice.

    Examples
    --------
    >>> from anndata import AnnData
    >>> rng = np.random.default_rng(0)
    >>> adata = AnnData(rng.normal(size=(8, 150)))
    >>> adata.var["cluster"] = ["a"] * 40 + ["b"] * 110
    >>> dna = lambda: "".join(rng.choice(list("ACGT"), 60))
    >>> promoters = {g: dna() + "GGATTACC" * (c == "a") + dna() for g, c in adata.var["cluster"].items()}
    >>> gs.tl.find_motifs(adata, "cluster", promoters)
    >>> gs.get.table(adata, "find_motifs").query("q_value < 0.05")[["cluster", "width", "n_overlap"]]
      cluster  width  n_overlap
    0       a      8         40
    """
    params: Record = {
        "n_motifs": check_count("n_motifs", n_motifs),
        "width": check_width(width),
        "n_restarts": check_count("n_restarts", n_restarts),
        "random_state": random_state,
    }
    matched = match_promoters(adata, promoters, gene_ids)
    members = cluster_promoters(adata, groupby, matched, clusters)
    groups = {name: rows for name, rows in members.items() if len(rows) >= MIN_PROMOTERS}
    if len(groups) < len(members):
        warn(f"Skipped {len(members) - len(groups)} cluster(s) with fewer than {MIN_PROMOTERS} promoters.")
    markov = Markov.fit(Sequences.encode(matched.texts))
    sequences, repeats, compared = comparisons(
        matched.texts, matched.n_measured, list(groups.values()), background, random_state
    )
    rows, motifs, discoveries = [], [], []
    for name, comparison in zip(groups, compared, strict=True):
        for rank, found in enumerate(discover(sequences, comparison, markov, n_jobs=n_jobs, **params), 1):
            motif = replace(found.motif, name=f"{name}:{found.motif.consensus}")
            about = {"cluster": name, "consensus": motif.consensus, "motif": motif.name, "rank": rank}
            tested = {"pattern": found.pattern, "mismatches": found.mismatches, "width": len(motif.counts)}
            rows.append(pd.DataFrame(about | tested | comparison.describe(found.carries, min(found.log_p, 0))))
            motifs.append(motif)
            discoveries.append(found)
    columns = ["cluster", "consensus", "motif", "rank", "pattern", "mismatches", "width", *_TEST_COLUMNS]
    sites = Sites.stack([found.sites for found in discoveries], len(sequences))
    carries = sites.scores >= np.array([found.threshold for found in discoveries])[:, None]
    params |= {"groupby": groupby, "clusters": clusters, "background": background, "gene_ids": gene_ids}
    tests = joined_tables(rows, columns)
    # Each p-value has paid for its whole cluster, so only the number of clusters is left to correct for.
    tests["q_value"] = np.maximum(fdr(tests["p_value"]) * len(groups) / max(len(tests), 1), tests["p_value"])
    main = {"motifs": tests}
    return _motif_result(adata, key_added, main, params, matched, motifs, sites, carries, repeats)


@tool("known motifs", "Scanning with the known motifs", "clusters")
def scan_motifs(
    adata: AnnData,
    groupby: str | None,
    promoters: PromoterSource,
    motifs: MotifSource,
    *,
    site_p: float = SITE_P,
    background: str = "genes",
    gene_ids: str | None = None,
    random_state: int | None = 0,
    key_added: str = "scan_motifs",
    copy: bool = False,
) -> Result:
    """Scan promoters with known motifs, and test each motif for enrichment in each cluster.

    The p-value is the upper hypergeometric tail of the number of carriers (R's ``phyper``). Where a cluster's
    promoters differ from the others in length or GC content, it must also hold among promoters alike in those.

    Parameters
    ----------
    groupby
        Any column of ``var``, or None to mark the carriers without a test.
    promoters, background, gene_ids
        As in :func:`find_motifs`.
    motifs
        A MEME, JASPAR, HOMER or TRANSFAC file, an IUPAC word, motifs from :func:`genesift.io.read_motifs`, or a list.
    site_p
        The chance that a window of random bases scores as a site. A perfect match always counts.

    Returns
    -------
    ``uns[key_added]`` has the tables ``enrichment`` (``cluster``, ``motif``, ``consensus``, counts, ``p_value``,
    ``q_value``), ``matrices`` and ``sites``. ``varm`` and ``var`` are written as by :func:`find_motifs`.

    Notes
    -----
    A site may lie on either strand. Matrices get 1% of the background as a pseudocount, and an IUPAC word must match
    exactly. Controls and near-identical promoters are treated as in :func:`find_motifs`.

    Examples
    --------
    >>> from anndata import AnnData
    >>> adata = AnnData(np.zeros((2, 3)))
    >>> promoters = {"0": "ttACGCGTaa", "1": "GGGGNGGGG", "2": "TCGCGTC"}
    >>> gs.tl.scan_motifs(adata, None, promoters, "ACGCGW")
    >>> adata.varm["scan_motifs"]["ACGCGW"].tolist()
    [True, False, True]
    """
    known = known_motifs(motifs)
    matched = match_promoters(adata, promoters, gene_ids)
    members = {} if groupby is None else cluster_promoters(adata, groupby, matched)
    groups = {name: rows for name, rows in members.items() if len(rows)}
    sequences, repeats, compared = comparisons(
        matched.texts, matched.n_measured, list(groups.values()), background, random_state
    )
    sites, carries = scan(sequences, known, sequences.base_frequencies(matched.n_measured), site_p)
    about = {"motif": [motif.name for motif in known], "consensus": [motif.consensus for motif in known]}
    rows = [
        pd.DataFrame({"cluster": name} | about | comparison.describe(carries, comparison.log_p(carries)))
        for name, comparison in zip(groups, compared, strict=True)
    ]
    ordered = [part.sort_values("p_value", kind="stable") for part in rows]
    tests = joined_tables(ordered, ["cluster", "motif", "consensus", *_TEST_COLUMNS])
    main = {"enrichment": tests.assign(q_value=fdr(tests["p_value"]))}
    params = {"groupby": groupby, "site_p": site_p, "background": background, "gene_ids": gene_ids}
    params["random_state"] = random_state
    return _motif_result(adata, key_added, main, params, matched, known, sites, carries, repeats)
