"""Matrices on disk give the in-memory results."""

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import genesift as gs
from genesift.stats import ranks
from genesift.study import matrix


@pytest.fixture(autouse=True)
def _small_blocks(monkeypatch):
    monkeypatch.setattr(matrix, "STREAM_VALUES", 500)
    monkeypatch.setattr(ranks, "STREAM_VALUES", 500)


def assert_streams(streamed, adata):
    for tool, options in [
        (gs.tl.rank_genes, {"methods": "all"}),
        (gs.tl.shrunken_centroids, {}),
        (gs.tl.fit_signature, {"selector": "ttest", "preprocess": gs.pp.Clip(ceiling=4)}),
        (gs.tl.cross_validate, {"model": gs.ShrunkenCentroids(1.0), "cv": 3, "n_repeats": 1}),
    ]:
        tables = []
        for data in streamed, adata:
            tool(data, "kind", **options)
            tables.append(gs.get.table(data, tool.__name__))
        pd.testing.assert_frame_equal(*tables, rtol=1e-7, check_index_type=False, check_dtype=False)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_backed(annotated, container, tmp_path):
    adata = annotated(classes=3, ties=True, missing=0.02)
    adata.X = container(adata.X)
    adata.obs.iloc[:3, 0] = None
    adata.write_h5ad(tmp_path / "x.h5ad")
    backed = anndata.read_h5ad(tmp_path / "x.h5ad", backed="r")
    assert isinstance(gs.get.expression(backed), matrix.Streamed)
    assert_streams(backed, adata)


@pytest.mark.dask
def test_dask_array(annotated):
    array = pytest.importorskip("dask.array")
    adata = annotated(classes=3)
    assert_streams(anndata.AnnData(array.from_array(adata.X, chunks=(20, 60)), adata.obs, adata.var), adata)
