"""Single-cell sizes, growth and streaming.

Memory is the peak beyond the input, as a multiple of the sparse matrix (0.8 GB).
"""

import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import h5py
import numpy as np
from anndata import AnnData, read_h5ad
from scipy import sparse

import genesift as gs

from .harness import Row, annotated, cells, microarray, once, peak_bytes, timed
from .speed_selection import illico

#: Runs under a cap on the process's private memory, set once the libraries and kernels are loaded.
CAPPED = """
import resource, sys, anndata, genesift as gs
def run(adata):
    gs.tl.rank_genes(adata, "label", ["ttest", "kruskal"])
    gs.tl.shrunken_centroids(adata, "label", outer_cv=None)
    return adata
path, cap, out = sys.argv[1:]
if int(cap):
    resource.setrlimit(resource.RLIMIT_DATA, (int(cap), int(cap)))
adata = run(anndata.read_h5ad(path, backed="r" if int(cap) else None))
anndata.AnnData(uns=adata.uns).write_h5ad(out)
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def single_cell() -> Iterator[Row]:
    import scanpy as sc

    adata, name = cells(), "100,000 x 20,000 CSR, 5%, 8 classes"
    size = adata.X.data.nbytes + adata.X.indices.nbytes
    for method, peer, call in [
        ("ttest", "scanpy rank_genes_groups", partial(sc.tl.rank_genes_groups, adata, "label", method="t-test")),
        ("kruskal", "illico", partial(illico, adata)),
    ]:
        ours = partial(gs.tl.rank_genes, adata, "label", method)
        yield Row(
            f"rank_genes, {method}",
            "tl",
            name,
            timed(ours),
            peer,
            timed(call),
            note=f"memory {peak_bytes(ours) / size:.2f}x",
        )
    seconds, peak = once(partial(gs.tl.shrunken_centroids, adata, "label"))
    yield Row("shrunken_centroids", "tl", name, seconds, note=f"memory {peak / size:.2f}x")


def growth() -> Iterator[Row]:
    """Each note gives the factors of time and memory at ten times the genes, and at ten times the samples."""
    inputs = [microarray(100, 10_000), microarray(100, 100_000), microarray(1000, 10_000)]
    models = {name: gs.GeneSelector(name) for name in ("ttest", "kruskal", "stepwise", "relieff", "svm_rfe", "srss")}
    for name, model in (models | {"ShrunkenCentroids": gs.ShrunkenCentroids()}).items():
        base, genes, samples = (np.array([timed(fit := partial(model.fit, *data)), peak_bytes(fit)]) for data in inputs)
        note = "10x genes: {:.0f}x time, {:.0f}x memory; 10x samples: {:.0f}x, {:.0f}x"
        yield Row(name, "estimator", "100 x 10,000", base[0], note=note.format(*genes / base, *samples / base))


def streaming() -> Iterator[Row]:
    rng, n, cap = np.random.default_rng(0), 40_000, 1_200_000_000
    y = rng.integers(4, size=n)
    with tempfile.TemporaryDirectory() as name:
        path = Path(name, "large.h5ad")
        adata = annotated(sparse.csr_matrix((n, 10_000)), y)
        AnnData(obs=adata.obs, var=adata.var).write_h5ad(path)
        with h5py.File(path, "a") as file:
            X = file.create_dataset("X", adata.shape, np.float32)
            X.attrs.update({"encoding-type": "array", "encoding-version": "0.2.0"})
            for rows in np.split(np.arange(n), 20):
                block = rng.random((len(rows), 10_000), np.float32)
                block[:, :40] += 0.2 * (np.arange(40) % 4 == y[rows, None])
                X[rows[0] : rows[-1] + 1] = block
        results = []
        for limit in 0, cap:
            start, out = time.perf_counter(), Path(name, f"{limit}.h5ad")
            done = subprocess.run(
                [sys.executable, "-c", CAPPED, path, str(limit), out], check=True, stdout=subprocess.PIPE
            )
            seconds = time.perf_counter() - start
            results.append(read_h5ad(out))
        worst = 0.0
        for key in "rank_genes", "shrunken_centroids":
            loaded, streamed = (gs.get.table(result, key).select_dtypes("number") for result in results)
            assert loaded.index.equals(streamed.index)
            worst = max(worst, (loaded - streamed).abs().div(loaded.abs().clip(lower=1)).max().max())
        note = f"capped at {cap / 1e9:.1f} GB, peak {int(done.stdout) / 1e6:.2f} GB; "
        note += f"same genes in the same order as in memory, figures within {worst:.0e}"
        yield Row(
            "ttest, kruskal and centroids",
            "tl",
            f"backed h5ad of {path.stat().st_size / 1e9:.1f} GB",
            seconds,
            note=note,
        )


def rows() -> Iterator[Row]:
    warnings.simplefilter("ignore")  # the peers'
    yield from single_cell()
    yield from growth()
    yield from streaming()
