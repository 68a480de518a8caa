"""The gene test."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

import genesift as gs

from .harness import DATA, Row, microarray, peak_bytes, r_numbers, timed

_TIMED = "median(replicate(3, system.time({%s})[[3]]))"
_LIMMA = """suppressMessages(library(limma)); x <- Biobase::exprs(e <- readRDS(commandArgs(TRUE)))
design <- model.matrix(~ y + batch + age, Biobase::pData(e)); cat(%s)""" % (
    _TIMED % "topTable(eBayes(lmFit(x, design), trend = TRUE), 2, Inf, confint = TRUE)"
)
_VOOM = """suppressMessages(library(edgeR)); x <- Biobase::exprs(e <- get(load(commandArgs(TRUE))))
design <- model.matrix(~ e$gender); cat(%s)""" % (
    _TIMED
    % """y <- DGEList(x); y <- calcNormFactors(y[filterByExpr(y, design), , keep.lib.sizes = FALSE])
    topTable(eBayes(lmFit(voom(y, design), design)), 2, Inf, confint = TRUE)"""
)
_COX = """library(survival); x <- Biobase::exprs(e <- readRDS(commandArgs(TRUE))); y <- Surv(e$age, e$y == e$y[1])
cat(system.time(for (j in 1:1000) coxph(y ~ x[j, ]))[[3]] * nrow(x) / 1000)"""


def array_study() -> AnnData:
    (X, y), rng = microarray(), np.random.default_rng(1)
    obs = pd.DataFrame(
        {"y": y.astype(str), "batch": rng.choice(list("abcd"), len(y)), "age": rng.normal(50, 9, len(y))}
    )
    return AnnData(X, obs.rename(index=str).astype({"y": "category", "batch": "category"}))


def rows() -> Iterator[Row]:
    adata, design = array_study(), {"batch": "batch", "covariates": ["age"]}
    with tempfile.TemporaryDirectory() as folder:
        gs.write(adata, path := Path(folder, "study.rds"))
        (peer,), (loop,) = r_numbers(_LIMMA, path), r_numbers(_COX, path)
    seconds = timed(lambda: gs.tl.rank_genes(adata, "y", "moderated_t", **design), 2)
    yield Row("rank_genes, a batch and a covariate", "tl", "146 x 54,613", seconds, "lmFit, eBayes, topTable", peer, 5)

    adata.obs["event"] = adata.obs["y"] == adata.obs["y"].iloc[0]
    seconds = timed(lambda: gs.tl.rank_genes(adata, gs.Survival("age", "event")), 2)
    yield Row(
        "rank_genes, survival", "tl", "146 x 54,613", seconds, "a coxph loop", loop, 500, "peer scaled from 1,000"
    )

    counts, (peer,) = gs.read(DATA / "designs/pickrell.rda"), r_numbers(_VOOM, DATA / "designs/pickrell.rda")
    seconds = timed(lambda: gs.tl.rank_genes(counts, "gender", "moderated_t"), 2)
    yield Row(
        "rank_genes, counts", "tl", "Pickrell, 69 x 52,580", seconds, "edgeR's filter and TMM, voom, limma", peer, 5
    )

    rng, donor = np.random.default_rng(0), np.arange(100_000) // 2500
    X = sparse.random_array((100_000, 20_000), density=0.02, format="csr", dtype=np.float32, rng=rng)
    X.data = np.ceil(-2 * np.log(X.data + 1e-9))
    cells = AnnData(X, pd.DataFrame({"y": donor % 2, "donor": donor}).rename(index=str))
    size = X.data.nbytes + X.indices.nbytes

    def by_donor() -> None:
        gs.tl.rank_genes(cells, "y", "moderated_t", groups="donor")

    seconds = timed(by_donor)
    note = f"extra memory {peak_bytes(by_donor) / size:.2f}x the matrix"
    yield Row("rank_genes, 40 donors", "tl", "100,000 x 20,000, sparse counts", seconds, note=note)
