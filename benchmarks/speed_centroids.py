"""Shrunken centroids and StAM."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import anndata as ad
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.neighbors import NearestCentroid

import genesift as gs

from .harness import Row, microarray, peak_bytes, r_numbers, timed

_PAMR = """
suppressWarnings(library(pamr)); files <- commandArgs(TRUE)
y <- factor(scan(files[2], quiet = TRUE))
x <- matrix(readBin(files[1], "double", file.size(files[1]) / 8), ncol = length(y))
leaves <- lapply(strsplit(readLines(files[3]), " "), as.integer)
data <- list(x = x, y = y)
seconds <- function(call) { capture.output(time <- system.time(call, gcFirst = FALSE)[[3]]); time }
"""
_FIT = "seconds({fit <- pamr.train(data); pamr.cv(fit, data)})"
_PREDICT = "seconds(for (i in 1:3) pamr.predict(fit, x, fit$threshold[15], 'posterior')) / 3"
_LEAVES = "seconds(for (g in leaves) {leaf <- list(x = x[g, , drop = FALSE], y = y); pamr.cv(pamr.train(leaf), leaf)})"
_SAMPLED_LEAVES = 40


def _pamr(X: np.ndarray, y: np.ndarray, *calls: str, leaves: tuple[np.ndarray, ...] = ()) -> list[float]:
    """The seconds of each call, measured inside R."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("x", "y", "leaves")]
        X.tofile(files[0])
        np.savetxt(files[1], y, "%d")
        files[2].write_text("".join(" ".join(map(str, genes + 1)) + "\n" for genes in leaves))
        return r_numbers(f"{_PAMR}cat({', '.join(calls)})", *files)


def _plain() -> Iterator[Row]:
    X, y = microarray()
    name, model = "146 x 54,613", gs.ShrunkenCentroids()
    adata = ad.AnnData(X, pd.DataFrame({"y": y}, np.arange(len(y)).astype(str)))
    fit, predict = _pamr(X, y, _FIT, _PREDICT)
    yield Row("centroids: fit with CV", "estimator", name, timed(lambda: model.fit(X, y)), "pamr", fit, 100)
    seconds = timed(lambda: model.predict_proba(X, model.thresholds_[14]))
    yield Row("centroids: predict", "estimator", name, seconds, "pamr", predict)
    seconds = timed(lambda: gs.tl.shrunken_centroids(adata, "y"))
    yield Row("centroids: fit with CV", "tl", name, seconds, "pamr", fit, note="adds ten outer folds")
    peer = timed(lambda: NearestCentroid(shrink_threshold=2).fit(X, y))
    note = "300 fits (30 thresholds, 10 folds) against one"
    yield Row(
        "centroids: fit with CV", "estimator", name, timed(lambda: model.fit(X, y)), "NearestCentroid", peer, note=note
    )

    X, y = microarray(63, 2308, 4)
    name, adaptive, hetero = "63 x 2,308, 4 classes", {"threshold_scale": "adaptive"}, {"hetero": 0}
    fit, fdr, search, folded = _pamr(
        X,
        y,
        _FIT,
        "seconds(pamr.fdr(fit, data, nperms = 20))",
        "seconds(pamr.adaptthresh(pamr.train(data)))",
        "seconds(pamr.cv(pamr.train(data, hetero = '0'), data))",
    )
    yield Row("centroids: fit with CV", "estimator", name, timed(lambda: model.fit(X, y)), "pamr", fit)
    seconds = timed(lambda: model.fdr(X, y, permutations=20))
    yield Row("centroids: FDR, 20 permutations", "estimator", name, seconds, "pamr", fdr)
    for feature, options, peer in (("adaptive scales", adaptive, search), ("hetero", hetero, folded)):
        seconds = timed(lambda options=options: gs.ShrunkenCentroids(**options).fit(X, y))
        yield Row(f"centroids: {feature}", "estimator", name, seconds, "pamr", peer)

    X, y = sparse.random_array((20_000, 5000), density=0.05, format="csr", rng=0), np.arange(20_000) % 8
    peer = timed(lambda: NearestCentroid(shrink_threshold=2).fit(X, y), warm=False)
    seconds = timed(lambda: model.fit(X, y))
    name = "20,000 x 5,000 sparse, 8 classes"
    yield Row("centroids: fit with CV", "estimator", name, seconds, "NearestCentroid", peer, note=note)


def _structured() -> Iterator[Row]:
    adata = gs.datasets.leukemia()
    X, y, ids = adata.X, (adata.obs["mll"] == "MLL").to_numpy(), adata.var["entrez"]
    direct = gs.datasets.human_go().under(None).match(ids).direct
    leaves = [genes for genes in np.split(direct.indices, direct.indptr[1:-1]) if len(genes)]
    usable = [genes for genes in leaves if len(genes) > 1]  # pamr cannot fit a single gene
    sample = tuple(usable[at] for at in np.random.default_rng(0).choice(len(usable), _SAMPLED_LEAVES, replace=False))
    peer = _pamr(X, y, _LEAVES, leaves=sample)[0] * len(leaves) / _SAMPLED_LEAVES
    name, model = f"128 x 12,625, {len(leaves):,} leaves", gs.StAM(gene_ids=ids)
    seconds = timed(lambda: model.fit(X, y), 1)
    note = f"pamr extrapolated from {_SAMPLED_LEAVES} random leaves"
    memory = f"; peak {peak_bytes(lambda: model.fit(X, y)) / 1e6:.0f} MB"
    yield Row("StAM: fit", "estimator", name, seconds, "pamr, leaf by leaf", peer, 1000, note + memory)
    seconds = timed(lambda: gs.tl.stam(adata, "mll"), warm=False)
    yield Row("StAM: fit", "tl", name, seconds, "pamr, leaf by leaf", peer, note=f"adds ten outer folds; {note}")
    yield Row("StAM: predict all nodes", "estimator", name, timed(lambda: model.predict_nodes(X)))


def rows() -> Iterator[Row]:
    yield from _plain()
    yield from _structured()
