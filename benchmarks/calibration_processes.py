"""How often a process is claimed where there is none: ``python -m benchmarks.calibration_processes [RUNS]``.

Each cell counts the runs in which some term has q <= 0.05, or some symptom is supported.
"""

import sys
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from anndata import AnnData

import genesift as gs

from .harness import DATA, markdown


def studies() -> Iterator[tuple[str, AnnData, str, bool]]:
    """Each study's name, data and column of classes, and whether to seek symptoms too."""
    leukemia = gs.datasets.leukemia()
    leukemia.obs["lineage"] = leukemia.obs["BT"].str[0]
    yield "T against B cells", leukemia, "lineage", True
    yield "tuberculosis, arrays (GSE19439)", gs.read(DATA / "cohorts/tb/GSE19439.h5ad"), "tb", True
    yield "tuberculosis, counts (GSE101705)", gs.read(DATA / "cohorts/tb/GSE101705.h5ad"), "tb", True
    for n_t, n_b in (4, 4), (5, 95):
        lineage = leukemia.obs["lineage"].to_numpy()
        rows = np.concatenate([np.flatnonzero(lineage == "T")[:n_t], np.flatnonzero(lineage == "B")[:n_b]])
        yield f"{n_t} T against {n_b} B", leukemia[rows].copy(), "lineage", False
    yield "breast cancer subtypes (SCAN-B)", gs.read(DATA / "cohorts/breast/scanb.h5ad"), "subtype", False


def claims(adata: AnnData, labels: np.ndarray, ids: np.ndarray, symptoms: bool) -> list[float]:
    """The numbers of significant terms and of supported symptoms."""
    adata.obs["trial"] = labels
    gs.tl.rank_gene_sets(adata, "trial", gene_ids=ids, groups=False)
    n_terms = gs.get.summary(adata, "rank_gene_sets")["n_significant"]
    if not symptoms:
        return [n_terms, np.nan]
    gs.tl.stam(adata, "trial", gene_ids=ids, groups=False, outer_cv=None)
    return [n_terms, gs.get.summary(adata, "stam")["n_supported"]]


def main() -> None:
    n_runs, rng, table = int(sys.argv[1]) if sys.argv[1:] else 40, np.random.default_rng(0), {}
    warnings.simplefilter("ignore", gs.GenesiftWarning)
    for name, adata, column, symptoms in studies():
        labels, ids = adata.obs[column].to_numpy(object), adata.var["entrez"].to_numpy(object)
        scrambled = [claims(adata, labels, rng.permutation(ids), symptoms) for _ in range(n_runs)]
        shuffled = [claims(adata, rng.permutation(labels), ids, symptoms) for _ in range(n_runs)]
        counts = [claims(adata, labels, ids, symptoms), np.sign(scrambled).sum(axis=0), np.sign(shuffled).sum(axis=0)]
        table[name] = [" / ".join(f"{n:.0f}" for n in pair if not np.isnan(n)) for pair in counts]
    headings = ["true: terms / supported symptoms", f"ids scrambled, of {n_runs}", f"labels shuffled, of {n_runs}"]
    print(markdown(pd.DataFrame(table, headings).T.rename_axis("study")))


if __name__ == "__main__":
    main()
