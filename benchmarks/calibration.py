"""How often a q-value column finds a gene where there is none: ``python -m benchmarks.calibration [RUNS]``.

Each design draws real samples and gives them meaningless labels.
"""

import sys
import warnings
from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

import genesift as gs

from .harness import DATA, markdown

TESTS = ["ttest", "ks", "kruskal", "pearson", "moderated_t"]
FILES = {
    "Yeoh": "yeoh/yeoh-2002-v2_database.txt",
    "Pickrell": "designs/pickrell.rda",
    "van 't Veer": "vantveer/VEER1.RData",
    "bladder": "cohorts/bladder/GSE3167.h5ad",
    "tuberculosis": "cohorts/tb_progression/GSE94438.h5ad",
    "cervical": "designs/cervical.rda",
    "cells": "designs/glioblastoma_cells.rda",
}
Design = Callable[[np.random.Generator], tuple[AnnData, dict]]


@cache
def source(name: str) -> AnnData:
    adata = gs.datasets.leukemia() if name == "ALL" else gs.read(DATA / FILES[name])
    return adata[:, np.asarray(np.abs(adata.X).sum(axis=0)).ravel() != 0].copy()


def labelled(X, labels, **columns) -> AnnData:
    obs = pd.DataFrame({"y": [f"c{k}" for k in labels], **columns})
    return AnnData(X, obs.set_axis(obs.index.astype(str)))


def drawn(name: str, sizes: list[int], thinned: float = 1) -> Design:
    """Classes of these sizes; the first may keep only a share of its counts."""

    def design(rng):
        labels, X = np.repeat(np.arange(len(sizes)), sizes), source(name).X
        X = X[rng.permutation(X.shape[0])[: len(labels)]]
        if thinned < 1:
            X = X.toarray() if sparse.issparse(X) else X
            X = rng.binomial(X.astype(int), np.where(labels == 0, thinned, 1)[:, None])
        return labelled(X, labels), {}

    return design


def by_patient(rng):
    """Real repeats, with a label for each patient."""
    adata = source("tuberculosis")
    adata = adata[adata.obs["patient"].notna()]
    patient = pd.factorize(adata.obs["patient"])[0]
    rows = np.flatnonzero(np.bincount(patient)[patient] > 1)
    return labelled(adata.X[rows], rng.integers(2, size=len(patient))[patient[rows]], who=patient[rows]), {
        "groups": "who"
    }


def repeated(rng):
    """Arrays measured four times with fresh noise, and no word of it."""
    X = np.repeat(source("ALL").X[rng.permutation(128)[:16]], 4, axis=0)
    return labelled(X + rng.normal(0, 0.2, X.shape), np.arange(64) // 32), {}


def swapped_pairs(rng):
    adata = source("cervical")
    labels = (adata.obs_names.str[0] == "T") ^ np.tile(rng.integers(2, size=29), 2).astype(bool)
    pairs = adata.obs_names.str[1:]
    return labelled(adata.X, labels * 1, pair=pairs, tissue=adata.obs_names.str[0]), {
        "groups": "pair",
        "covariates": "tissue",
    }


def batched(rng):
    """Each real batch has its own mix of the labels."""
    adata = source("bladder")
    batch = pd.factorize(adata.obs["batch"])[0]
    labels = rng.random(len(batch)) < np.where(batch % 2, 0.25, 0.75)
    return labelled(adata.X, labels * 1, batch=batch), {"batch": "batch"}


def with_age(rng):
    """The labels follow age, as some genes do."""
    adata = source("ALL")
    adata = adata[adata.obs["age"].notna()]
    age = adata.obs["age"].to_numpy(float)
    return labelled(adata.X, (age + rng.normal(0, 10, len(age)) > 45) * 1, age=age), {"covariates": ["age"]}


DESIGNS: dict[str, Design] = {
    "ALL, 5 against 123": drawn("ALL", [5, 123]),
    "ALL, 20 classes": drawn("ALL", [6] * 20),
    "ALL, 3 against 3": drawn("ALL", [3, 3]),
    "Yeoh, floored, 10 against 238": drawn("Yeoh", [10, 238]),
    "Yeoh, floored, 3 against 3": drawn("Yeoh", [3, 3]),
    "van 't Veer, with gaps, 4 against 74": drawn("van 't Veer", [4, 74]),
    "Pickrell, counts, 5 against 64": drawn("Pickrell", [5, 64]),
    "Pickrell, counts, 3 against 3": drawn("Pickrell", [3, 3]),
    "Pickrell, counts, one class at a quarter of the depth": drawn("Pickrell", [20, 20], 0.25),
    "cells, 30 against 4,970": drawn("cells", [30, 4970]),
    "cells, one class at half the depth": drawn("cells", [300, 300], 0.5),
    "tuberculosis, repeated patients": by_patient,
    "ALL, arrays repeated, no groups given": repeated,
    "cervical, pairs": swapped_pairs,
    "bladder, batches": batched,
    "ALL, a covariate": with_age,
}


def false_runs(design: Design, n_runs: int, methods: list[str] = TESTS) -> pd.Series:
    """For each q-value column, and limma's own rule, the number of runs with a gene at q <= 0.05."""
    from genesift.stats.testing import fdr

    found = []
    for seed in range(n_runs):
        adata, options = design(np.random.default_rng(seed))
        with warnings.catch_warnings(action="ignore", category=gs.GenesiftWarning):
            gs.tl.rank_genes(adata, "y", methods, random_state=seed, **options)
        table = gs.get.table(adata, "rank_genes")
        model = fdr(table["model_p_value"].where(table["statistic"] != 0))
        found.append((table.filter(like="q_value").assign(model=model) <= 0.05).any())
    return pd.DataFrame(found).sum()


if __name__ == "__main__":
    n_runs = int(sys.argv[1]) if sys.argv[1:] else 100
    counts = pd.DataFrame({name: false_runs(design, n_runs) for name, design in DESIGNS.items()}).T
    others = counts.filter(like="_q_value").max(axis=1)
    table = {"`q_value`": counts["q_value"], "the worst other column": others, "the model alone": counts["model"]}
    print(markdown(pd.DataFrame(table).rename_axis(f"runs with a gene, of {n_runs}")))
