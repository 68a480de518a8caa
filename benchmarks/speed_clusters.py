"""Clustering and its validation"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.optimize import linear_sum_assignment
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture

import genesift as gs

from .harness import Row, peak_bytes, r_numbers, timed

R_PEERS = """
suppressMessages({library(clValid); library(cluster)})
x <- as.matrix(read.table(commandArgs(TRUE))); rownames(x) <- seq_len(nrow(x))
seconds <- function(code) system.time(code)[["elapsed"]]
cat(seconds(clValid(x, 2:8, c("kmeans", "hierarchical"), "stability")),
    seconds(clusGap(x, kmeans, K.max = 10, B = 20, d.power = 2, nstart = 10, verbose = FALSE)))
"""


def genes(n_genes: int, n_samples: int, missing: float = 0.0) -> AnnData:
    """Genes that load on five shared factors: a continuum, as in real data, in which k-means converges slowly."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_samples, n_genes)) + rng.normal(0, 0.5, (n_samples, 5)) @ rng.normal(size=(5, n_genes))
    X[rng.random(X.shape) < missing] = np.nan
    return AnnData(X, pd.DataFrame({"condition": np.arange(n_samples) // 2}, np.arange(n_samples).astype(str)))


def shape(adata: AnnData) -> str:
    return f"{adata.n_vars:,} genes x {adata.n_obs:,}"


def once(function) -> float:
    return timed(function, budget=1e-9, warm=False)


def k_means(X: np.ndarray, k: int = 8) -> np.ndarray:
    return KMeans(k, n_init=10, random_state=0).fit_predict(X)


def against_r() -> Iterator[Row]:
    adata = genes(600, 17)
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder) / "x.txt", adata.X.T)
        clvalid, clusgap = r_numbers(R_PEERS, Path(folder) / "x.txt")
    seconds = timed(lambda: gs.tl.figure_of_merit(adata, range(2, 9), ["kmeans", "average"]))
    yield Row("figure of merit, k = 2..8, k-means and average", "tl", shape(adata), seconds, "clValid", clvalid, 20)
    seconds = once(lambda: gs.tl.gap_statistic(adata, 10))
    note = "both with 10 starts; peer timed on 20 references"
    yield Row(
        "gap statistic, k = 1..10, 100 references", "tl", shape(adata), seconds, "clusGap", clusgap * 101 / 21, 5, note
    )
    seconds = once(lambda: gs.tl.compare_clusterings(adata))
    yield Row("compare_clusterings, 42 rows", "tl", shape(adata), seconds)


def algorithms() -> Iterator[Row]:
    for adata in (genes(600, 17), genes(6000, 77)):
        X = np.ascontiguousarray(adata.X.T)
        peers = {
            "kmeans": ("scikit-learn KMeans", lambda X=X: k_means(X)),
            "gmm": ("scikit-learn KMeans and GaussianMixture", lambda X=X: mixture(X)),
            "average": ("scipy linkage", lambda X=X: fcluster(linkage(X, "average"), 8, "maxclust")),
            "ward": ("scipy linkage", lambda X=X: fcluster(linkage(X, "ward"), 8, "maxclust")),
        }
        for method, (peer, run) in peers.items():
            seconds = timed(lambda adata=adata, method=method: gs.tl.cluster(adata, 8, method), 0.2)
            small = len(X) < 1000
            note = "over a millisecond goes to writing the tables and the column" if small else ""
            yield Row(f"cluster, {method}", "tl", shape(adata), seconds, peer, timed(run, 0.2, warm=small), note=note)
    wide = genes(12_625, 128)
    seconds = timed(lambda: gs.tl.cluster(wide, 8, axis="samples"))
    yield Row(
        "cluster samples, kmeans", "tl", shape(wide), seconds, "scikit-learn KMeans", once(lambda: k_means(wide.X))
    )


def mixture(X: np.ndarray) -> np.ndarray:
    centres = KMeans(8, n_init=10, random_state=0).fit(X).cluster_centers_
    model = GaussianMixture(
        8, covariance_type="diag", means_init=centres, init_params="random_from_data", random_state=0
    )
    return model.fit_predict(X)


def judges() -> Iterator[Row]:
    adata, rng = genes(6000, 77, missing=0.05), np.random.default_rng(0)
    gs.tl.cluster(adata, 8)
    X, labels = np.nan_to_num(adata.X.T), adata.var["cluster"].cat.codes.to_numpy()
    data, loop, note = f"{shape(adata)}, 5% missing", "a loop over scikit-learn", "peer timed on a few rounds"

    def replica() -> None:
        other = k_means(X + rng.normal(0, 1.4, X.shape))
        linear_sum_assignment(-metrics.cluster.contingency_matrix(labels, other))

    peer = 100 * timed(replica, 1, warm=False)
    yield Row(
        "stability, 100 Gaussian replicas",
        "tl",
        data,
        once(lambda: gs.tl.cluster_stability(adata)),
        loop,
        peer,
        note=note,
    )
    seconds = once(lambda: gs.tl.cluster_stability(adata, replicates="condition"))
    yield Row("stability, 100 ANOVA replicas", "tl", data, seconds)
    seconds = once(lambda: gs.tl.cluster_coherence(adata))
    peer = 200 * timed(lambda: k_means(rng.permuted(X, axis=1)), 1, warm=False)
    yield Row("coherence, 200 permutations", "tl", data, seconds, loop, peer, note=note)
    yield Row("extend_clusters", "tl", data, timed(lambda: gs.tl.extend_clusters(adata), 0.2))

    large = genes(20_000, 20)
    gs.tl.cluster(large, 8)
    memory = peak_bytes(lambda: gs.tl.cluster_stability(large, n_replicas=10))
    seconds = once(lambda: gs.tl.cluster_stability(large))
    yield Row(
        "stability, 100 Gaussian replicas", "tl", shape(large), seconds, note=f"{memory / 1e6:.0f} MB with 10 replicas"
    )
    large.var["other"] = other = rng.integers(10, size=large.n_vars)
    codes = large.var["cluster"].cat.codes.to_numpy()
    seconds = timed(lambda: gs.tl.cluster_agreement(large, "cluster", "other"), 0.1)
    peer = timed(lambda: (metrics.rand_score(codes, other), metrics.adjusted_rand_score(codes, other)), 0.1)
    yield Row("cluster_agreement", "tl", shape(large), seconds, "scikit-learn", peer)
    start: list[float] = []
    memory = peak_bytes(lambda: start.append(once(lambda: gs.tl.cluster(large, 8, "average"))))
    yield Row("cluster, average", "tl", shape(large), start[0], note=f"{memory / 1e6:.0f} MB; the distances take 1,600")


def single_cells() -> Iterator[Row]:
    rng, n_cells, n_genes, stored = np.random.default_rng(0), 50_000, 10_000, 500
    columns = np.arange(stored) * (n_genes // stored) + rng.integers(n_genes // stored, size=(n_cells, stored))
    values = rng.exponential(size=columns.shape) + 2 * (columns % 40 == rng.integers(8, size=(n_cells, 1)))
    X = sparse.csr_matrix((values.ravel().astype(np.float32), columns.ravel(), np.arange(n_cells + 1) * stored))
    adata = AnnData(X)

    def by_hand() -> None:
        variance = np.asarray(X.power(2).mean(axis=0) - np.square(X.mean(axis=0))).ravel()
        k_means(PCA(50, svd_solver="covariance_eigh").fit_transform(X[:, np.argsort(-variance)[:2000]]))

    seconds = once(lambda: gs.tl.cluster(adata, 8, axis="samples"))
    yield Row(
        "cluster cells, kmeans", "tl", f"{shape(adata)}, sparse", seconds, "scikit-learn PCA and KMeans", once(by_hand)
    )


def rows() -> Iterator[Row]:
    for part in (against_r, algorithms, judges, single_cells):
        yield from part()
