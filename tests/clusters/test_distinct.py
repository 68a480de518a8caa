import numpy as np
import pytest
from anndata import AnnData
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import genesift as gs
from benchmarks.calibration_clusters import CLOUDS, blobs, groups_found, ring
from genesift.clusters.algorithms import Algorithm
from genesift.clusters.distinct import _Cloud, distinctness
from genesift.report.answer import in_plain_words


def judged(adata, groupby="cluster", **options):
    gs.tl.cluster_coherence(adata, groupby, n_permutations=30, **options)
    return gs.get.summary(adata, "cluster_coherence")


@pytest.mark.parametrize("name", CLOUDS)
def test_gaussian_clouds_are_not_distinct(name):
    make, options = CLOUDS[name]
    found = [groups_found(make(np.random.default_rng(seed)), 2 + seed % 3, seed, **options) for seed in range(20)]
    assert np.mean(np.array(found) > 1) <= 0.1


def test_a_ring_is_a_continuum():
    assert [groups_found(ring(np.random.default_rng(0), 1000), k, 0) for k in range(2, 7)] == [1] * 5


@pytest.mark.parametrize("method", ["kmeans", "ward", "average", "gmm"])
@pytest.mark.parametrize(("n_clusters", "n_groups"), [(2, 2), (3, 3), (5, 3)])
def test_separated_blobs_are_distinct_however_they_are_cut(method, n_clusters, n_groups):
    assert groups_found(blobs(np.random.default_rng(0), 90, 10, 3, 9), n_clusters, 0, method=method) == n_groups


def test_a_cloud_has_the_datas_mean_and_covariance():
    X = np.random.default_rng(0).gamma(2, size=(9, 4)) @ np.triu(np.ones((4, 4)))
    _, lengths, directions = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    drawn = _Cloud(9, X.mean(axis=0), lengths[:, None] * directions, False).draw(np.random.default_rng(1))
    np.testing.assert_allclose(drawn.mean(axis=0), X.mean(axis=0))
    np.testing.assert_allclose(np.cov(drawn.T), np.cov(X.T))


@pytest.mark.parametrize("options", [{}, {"standardize": True}, {"metric": "correlation"}])
def test_the_two_lineages_are_distinct_and_shuffled_ones_are_not(options):
    adata = gs.datasets.leukemia()[:, ::4].copy()
    adata.obs["lineage"] = adata.obs["BT"].astype(str).str[0]
    summary = judged(adata, "lineage", null="random", **options)
    assert (summary["distinct"], summary["distinct_p_value"]) == (True, 0.01)
    adata.obs["lineage"] = np.random.default_rng(0).permutation(adata.obs["lineage"])
    assert judged(adata, "lineage", null="random", **options)["distinct"] is False


def test_unlabelled_objects_fill_the_valley():
    adata = AnnData(np.random.default_rng(0).normal(size=(5, 600)))
    adata.var["ends"] = np.select([adata.X[0] < -1, adata.X[0] > 1], ["low", "high"], None)
    assert not judged(adata, "ends")["distinct"]


def test_more_clusters_and_objects_than_are_examined():
    adata = AnnData(blobs(np.random.default_rng(0), 2100, 3, 2, 12).T)
    gs.tl.cluster(adata, 35, n_init=1)
    assert judged(adata, null="random")["n_groups"] == 2
    groups = gs.get.table(adata, "cluster_coherence").set_index("cluster")["group"]
    assert (groups[adata.var["cluster"]].to_numpy().reshape(-1, 2) == groups[adata.var["cluster"][:2]].to_numpy()).all()


def test_the_answer_leads_with_groups_or_a_continuum(planted):
    cloud = AnnData(CLOUDS["one factor, standardised"][0](np.random.default_rng(0)).T)
    for adata, n_clusters, headline in [
        (cloud, 3, "No distinct groups: the 3 clusters divide a continuum of genes."),
        (planted(), 3, "The 3 clusters of genes are distinct groups."),
        (planted(), 4, "The genes fall into distinct groups, but clusters"),
    ]:
        gs.tl.cluster(adata, n_clusters, standardize=True)
        judged(adata)
        text = " ".join(in_plain_words(adata))
        assert 0 <= text.find(headline) < text.find("tighter than")


def test_chos_genes_get_one_recommendation(cho):
    gs.run_clusters(cho, only=["compare", "gap"])
    made, gap = (gs.get.summary(cho, key)["n_clusters"] for key in ("cluster", "gap_statistic"))
    text = " ".join(in_plain_words(cho))
    assert made < gap
    assert f"Use {made}: " in text
    assert f"The gap statistic goes to {gap}" in text
    assert "those clusters are less separated" in text


@given(
    arrays(float, st.tuples(st.integers(2, 14), st.integers(1, 4)), elements=st.sampled_from([0.0, 1.0, 9.0])),
    st.integers(1, 4),
    st.booleans(),
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_few_and_tied_values_get_a_verdict(X, n_clusters, scaled):
    labels = np.unique(X[:, 0] % n_clusters, return_inverse=True)[1]
    found = distinctness(X, labels, Algorithm(n_init=1), scaled=scaled, n_jobs=1)
    assert sorted(set(found.groups)) == list(range(found.n_groups))
    assert (found.n_groups > 1) == (found.p_value <= 0.05)
