"""Whether the genes that carry a motif are expressed alike."""

import numpy as np
import pandas as pd
from anndata import AnnData

from .._base.errors import InputError, check_choice, check_count
from .._base.seeds import child_seeds
from .._base.types import Bools, Ints
from ..get import results, table
from ..get._results import Result
from ..motifs.coherence import close_pairs, coherence, shared_profiles
from ..motifs.matrix import BASES, Motif
from ..stats.testing import fdr
from ._cluster_inputs import logged_values
from ._motifs import LEVEL, joined_tables, scan_motifs
from ._promoters import (
    MotifSource,
    PromoterSource,
    carriers,
    gene_marks,
)
from ._tool import tool


def _stored_sets(adata: AnnData, key: object) -> tuple[pd.DataFrame, Bools, Bools, Ints]:
    """The motifs of a stored result and whether each may be tested, their carriers, those whose site is no repeat
    of another promoter's, and the genes scanned.
    """
    stored = {name: kind for name, kind in results(adata).items() if kind in ("find_motifs", "scan_motifs")}
    if key is None:
        key = next(iter(sorted(stored, key=lambda name: (name != stored[name], stored[name]))), "find_motifs")
    elif not isinstance(key, str) or key not in stored:
        raise InputError(
            f"motifs is {key!r}, which is no stored result. To scan with known motifs, give promoters too."
        )
    marks = carriers(adata, key)
    matrices = table(adata, key, "matrices").groupby("motif", observed=True)
    consensus = {name: Motif(name, rows[list(BASES)].to_numpy()).consensus for name, rows in matrices}
    about = pd.DataFrame({"motif": marks.columns, "consensus": marks.columns.map(consensus), "testable": True})
    if stored[key] == "find_motifs":
        # The carriers of a motif that only fits the cluster's noise are coherent because the cluster is.
        about["testable"] = (table(adata, key)["q_value"] <= LEVEL).to_numpy()
    check_choice("gene column", f"{key}_has_promoter", adata.var.columns)
    sites, counted = table(adata, key, "sites"), marks.copy()
    if "repeated" in sites:
        for motif, genes in sites[sites["repeated"]].groupby("motif", observed=True)["gene"]:
            counted[motif] &= ~adata.var_names.isin(genes)
    return (
        about,
        marks.to_numpy(dtype=bool),
        counted.to_numpy(dtype=bool),
        np.flatnonzero(adata.var[f"{key}_has_promoter"]),
    )


@tool("motif coherence", "Scoring the expression coherence of the motifs", "clusters")
def motif_coherence(
    adata: AnnData,
    motifs: MotifSource | None = None,
    promoters: PromoterSource | None = None,
    *,
    preprocess: str | None = "auto",
    layer: str | None = None,
    percentile: float = 5,
    n_permutations: int = 9999,
    gene_ids: str | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    key_added: str = "motif_coherence",
    copy: bool = False,
) -> Result:
    """Score how alike the profiles of each motif's carriers are, and choose the carriers that share a profile.

    The coherence of N genes is the share of their N (N - 1) / 2 pairs whose standardised profiles are closer than
    the given percentile of distances between random genes. The p-value comes from random sets of N genes.
    Discovered motifs that were not significant get a score but no p-value, as theirs would be circular.

    Parameters
    ----------
    motifs
        The key of a :func:`find_motifs` or :func:`scan_motifs` result; by default the one that is stored.
        With ``promoters``, known motifs as in :func:`scan_motifs`.

    Returns
    -------
    ``uns[key_added]`` has the tables ``motifs`` (``n_genes``, ``coherence``, ``expected``, ``p_value``, ``q_value``,
    ``n_selected``) and ``genes`` (each carrier of a coherent motif, its ``n_close`` fellow carriers, ``selected``).
    ``varm[key_added]`` marks the selected genes.

    Notes
    -----
    The percentile is that of the distances among up to 2,048 random genes, and the random sets are of genes that have
    promoters.

    - Distances use the samples that both genes have, scaled up as in R's ``dist``. Constant genes are left out, as are
      those with under 3 values or under half as many as the median gene.
    - Above 2,000 samples, a seeded random 2,000 are used. Time grows with the square of the number of genes; memory is
      one bit a pair.
    - Carriers whose best site is ``repeated`` from another promoter do not count in the score, but can be ``selected``.
    - A carrier of a coherent motif is ``selected`` if more of its close genes are fellow carriers than chance gives
      (hypergeometric, q <= 0.05 within the motif).

    Examples
    --------
    >>> from anndata import AnnData
    >>> X = np.random.default_rng(0).normal(size=(12, 100))
    >>> X[:, :15] += 3 * np.sin(np.arange(12))[:, None]
    >>> adata = AnnData(X)
    >>> promoters = {str(g): "TTACGCGTAA" if g < 20 else "TTTTTTAAAA" for g in range(100)}
    >>> gs.tl.motif_coherence(adata, "ACGCGT", promoters)
    >>> gs.get.table(adata, "motif_coherence")[["motif", "n_genes", "p_value"]]
        motif  n_genes  p_value
    0  ACGCGT       20   0.0001
    """
    X = logged_values(adata, layer, preprocess)[0]
    n_permutations = check_count("n_permutations", n_permutations)
    if promoters is None:
        about, marks, counted, columns = _stored_sets(adata, motifs)
    else:
        scanned = AnnData(var=adata.var.copy())
        scan_motifs(scanned, None, promoters, [] if motifs is None else motifs, gene_ids=gene_ids)
        about, marks, counted, columns = _stored_sets(scanned, "scan_motifs")
    names = adata.var_names.to_numpy(dtype=object)
    seeds = child_seeds(random_state, 2)
    neighbours = close_pairs(X, columns[np.argsort(names[columns], kind="stable")], percentile, seeds[0])
    sets = marks[neighbours.genes].T
    scores = about[["motif", "consensus"]].join(
        coherence(neighbours, counted[neighbours.genes].T, n_permutations, seeds[1], n_jobs)
    )
    scores["p_value"] = scores["p_value"].where(about["testable"])
    scores["q_value"] = fdr(scores["p_value"])
    selected, parts = np.zeros_like(marks), []
    for index in np.flatnonzero(scores["q_value"] <= LEVEL):
        genes, tests = neighbours.genes[sets[index]], shared_profiles(neighbours, sets[index])
        selected[genes, index] = tests["selected"] = tests["q_value"] <= LEVEL
        parts.append(tests.assign(motif=about["motif"][index], gene=names[genes]).sort_values("p_value", kind="stable"))
    scores["n_selected"] = selected.sum(axis=0)
    tables = {
        "motifs": scores.sort_values(["p_value", "coherence"], ascending=[True, False], ignore_index=True),
        "genes": joined_tables(parts, ["motif", "gene", "n_close", "expected", "p_value", "q_value", "selected"]),
    }
    params = {
        "motifs": motifs if isinstance(motifs, str) else None,
        "layer": layer,
        "preprocess": preprocess,
        "percentile": percentile,
    }
    settings = params | {"n_permutations": n_permutations, "gene_ids": gene_ids, "random_state": random_state}
    summary = {"distance": neighbours.distance, "n_genes": len(neighbours.genes), "n_samples": neighbours.n_samples}
    added = {"varm": {key_added: gene_marks(adata, list(about["motif"]), selected)}}
    return Result(tables, settings, summary | {"n_significant": len(parts)}, columns=added)
