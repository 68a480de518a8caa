import tracemalloc

import anndata
import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from scipy import sparse
from sklearn.cluster import DBSCAN, Birch
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

import genesift as gs
from genesift.clusters import algorithms, profiles

PLOTS = [
    "cluster_profiles", "figure_of_merit", "gap_statistic", "compare_clusterings", "cluster_stability",
    "co_clustering", "cluster_coherence", "cluster_agreement", "extend_clusters",
]  # fmt: skip


def run_everything(adata, axis="genes", reference="truth", n_jobs=None):
    gs.tl.cluster(adata, 3, axis=axis)
    gs.tl.figure_of_merit(adata, [2, 3], axis=axis, max_folds=3, n_jobs=n_jobs)
    gs.tl.gap_statistic(adata, 3, axis=axis, n_references=2, n_jobs=n_jobs)
    gs.tl.compare_clusterings(adata, 3, "kmeans", axis, preprocessing="standardize", n_resamples=2, n_jobs=n_jobs)
    gs.tl.cluster_stability(adata, n_replicas=3, n_jobs=n_jobs)
    gs.tl.cluster_coherence(adata, n_permutations=3, n_jobs=n_jobs)
    gs.tl.cluster_agreement(adata, "cluster", reference)
    gs.tl.extend_clusters(adata)
    return adata


def assert_same_results(first, second):
    assert len(gs.get.results(first)) == 8
    for key in gs.get.results(first):
        for name in gs.get.table_names(first, key):
            tables = [gs.get.table(adata, key, name).sort_index().astype(object) for adata in (first, second)]
            pd.testing.assert_frame_equal(*tables, check_index_type=False, check_column_type=False, rtol=1e-9)


@pytest.mark.parametrize(
    "method", [*algorithms.METHODS, Birch(), GaussianMixture(covariance_type="spherical")], ids=str
)
@pytest.mark.parametrize("metric", algorithms.METRICS)
def test_planted_clusters_are_recovered(planted, method, metric):
    adata = planted(missing=0.05)
    gs.tl.cluster(adata, 3, method, metric=metric)
    assert adata.var["cluster"].astype(int).tolist() == adata.var["truth"].tolist()


@pytest.mark.parametrize("seed", range(5))
def test_cho_phases(cho, seed):
    gs.tl.cluster(cho, 5, random_state=seed)
    assert adjusted_rand_score(cho.var["phase"], cho.var["cluster"]) > 0.45


@pytest.mark.parametrize("name", ["yeastCC", "gaschYHS"])
def test_yeast_sets_work_with_their_missing_values(shared, name):
    adata = gs.read(shared / "yeast" / f"{name}.rda")
    gs.tl.cluster(adata, 5)
    gs.tl.cluster_stability(adata, n_replicas=3)
    gs.tl.cluster_coherence(adata, n_permutations=3)
    gs.tl.figure_of_merit(adata, 5, max_folds=2)
    assert (adata.var["cluster"].isna() == np.isnan(adata.X).all(axis=0)).all()
    assert (gs.get.table(adata, "cluster_coherence")["gap"] > 0).sum() >= 4
    assert 0 < gs.get.table(adata, "figure_of_merit")["fom"].item() < np.nanstd(adata.X)


@pytest.mark.parametrize(("axis", "reference"), [("genes", "truth"), ("samples", "condition")])
def test_results_are_the_same_for_any_gene_order_storage_and_n_jobs(planted, axis, reference, tmp_path):
    adata = planted(missing=0.05)
    adata.X = adata.X.round()
    adata.X[:, 3], adata.X[:, 4], adata.X[5] = np.nan, 1, np.nan
    adata.X[5, 4] = np.nan
    other = adata[:, np.random.default_rng(0).permutation(adata.n_vars)].copy()
    other.X = sparse.csc_matrix(other.X.astype(np.float32))
    run_everything(adata, axis, reference, n_jobs=1)
    assert_same_results(adata, run_everything(other, axis, reference, n_jobs=2))
    unlabelled = (adata.var if axis == "genes" else adata.obs).query("cluster.isna()")
    assert unlabelled.index.tolist() == (["g3"] if axis == "genes" else ["s5"])

    adata.write_h5ad(tmp_path / "results.h5ad")
    again = anndata.read_h5ad(tmp_path / "results.h5ad")
    assert_same_results(other, again)
    gs.tl.cluster_stability(again, n_replicas=3)
    assert not gs.get.summary(again, "cluster_stability")["stand_in"]
    for name in PLOTS:
        ax = getattr(gs.pl, name)(again)
        ax.figure.canvas.draw()
        assert ax.has_data()


@pytest.mark.filterwarnings("ignore:Variable names are not unique")
def test_repeated_gene_names(planted):
    adata = planted()
    adata.var_names = [f"g{i // 2}" for i in range(adata.n_vars)]
    run_everything(adata)
    assert adata.var["cluster"].astype(int).tolist() == adata.var["truth"].tolist()
    assert not gs.get.summary(adata, "cluster_stability")["stand_in"]


def test_copy_and_views_leave_the_original_alone(planted):
    adata = planted()
    before = adata.X.copy()
    assert "cluster" in gs.tl.cluster(adata, 3, standardize=True, copy=True).var
    view = adata[:10, :60]
    gs.tl.cluster(view, 3)
    assert view.var["cluster"].notna().all()
    assert "cluster" not in adata.var
    assert not adata.uns
    np.testing.assert_array_equal(adata.X, before)


def test_a_clusterer_that_leaves_noise(planted):
    adata, model = planted(spread=4), DBSCAN(eps=9)
    adata.X[:, 0] = 50
    gs.tl.cluster(adata, method=model)
    assert adata.var["cluster"].isna().tolist() == [True] + [False] * 119
    gs.tl.cluster_stability(adata, method=model, noise_scale=0.1, n_replicas=3)
    assert adata.var["cluster_stability"].mean() > 0.99
    gs.tl.cluster_coherence(adata, method=model, n_permutations=3)
    assert (gs.get.table(adata, "cluster_coherence")["gap"] > 0).all()
    with pytest.warns(gs.GenesiftWarning, match="k-means stands in"):
        gs.tl.cluster_stability(adata, n_replicas=3)


def test_samples_on_ready_coordinates(planted):
    source = planted()
    adata = AnnData(np.zeros((120, 2)), obsm={"X_pca": source.X.T})
    gs.tl.cluster(adata, 3, axis="samples", use_rep="X_pca")
    gs.tl.cluster_stability(adata, n_replicas=3)
    assert adata.obs["cluster"].astype(int).tolist() == source.var["truth"].tolist()
    assert adata.obs["cluster_stability"].mean() > 0.9


@pytest.mark.parametrize("axis", ["genes", "samples"])
def test_single_cell_sizes_are_reduced_and_never_dense(monkeypatch, axis):
    for name, value in {"EXACT_VALUES": 10**6, "N_VARIABLE": 300, "N_TRAINING": 500, "N_COMPONENTS": 10}.items():
        monkeypatch.setattr(profiles, name, value)
    rng = np.random.default_rng(0)
    cells, genes = np.arange(4000) % 3, np.where(np.arange(3000) < 300, np.arange(3000) % 3, 3)
    dense = (rng.random((4000, 3000)) < np.where(cells[:, None] == genes, 0.4, 0.01)).astype(np.float32)
    adata, twin = AnnData(sparse.csr_matrix(dense)), AnnData(dense)
    truth = genes if axis == "genes" else cells
    gs.tl.cluster(twin, truth.max() + 1, axis=axis)
    tracemalloc.start()
    gs.tl.cluster(adata, truth.max() + 1, axis=axis)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < dense.nbytes / 2
    assert gs.get.summary(adata, "cluster")["reduction"]
    for each in (adata, twin):
        assert adjusted_rand_score(truth, (each.var if axis == "genes" else each.obs)["cluster"]) == 1


@pytest.mark.parametrize("axis", ["genes", "samples"])
def test_few_samples_of_very_many_genes_are_not_made_dense(monkeypatch, axis):
    for name, value in {"MOST_VALUES": 10**6, "N_VARIABLE": 300, "N_COMPONENTS": 10, "N_POOLS": 10}.items():
        monkeypatch.setattr(profiles, name, value)
    cells, genes = np.arange(600) % 3, np.where(np.arange(20_000) < 300, np.arange(20_000) % 3, 3)
    dense = np.random.default_rng(0).random((600, 20_000)) < np.where(cells[:, None] == genes, 0.6, 0.01)
    adata, truth = AnnData(sparse.csr_matrix(dense, dtype=np.float32)), genes if axis == "genes" else cells
    gs.tl.cluster(adata.copy(), 2, axis=axis)  # imports and compilation are not measured
    tracemalloc.start()
    gs.tl.cluster(adata, truth.max() + 1, axis=axis)
    drawn = profiles.make_profiles(adata.X, "genes", np.arange(20_000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * dense.size  # half of a dense copy
    assert drawn.values.shape == (20_000, 50)
    assert adjusted_rand_score(truth, (adata.var if axis == "genes" else adata.obs)["cluster"]) == 1


@pytest.mark.parametrize("axis", ["genes", "samples"])
def test_the_reduced_forms_find_nothing_in_noise(monkeypatch, axis):
    for name, value in {"EXACT_VALUES": 10**5, "N_VARIABLE": 200, "N_TESTED": 100, "N_COMPONENTS": 10}.items():
        monkeypatch.setattr(profiles, name, value)
    adata = AnnData(sparse.random(1500, 400, 0.1, "csr", random_state=0))
    gs.tl.cluster(adata, 4, axis=axis)
    gs.tl.cluster_coherence(adata, n_permutations=39)
    gs.tl.gap_statistic(adata, 4, axis=axis, n_references=10)
    assert gs.get.summary(adata, "cluster_coherence")["reduction"]
    assert gs.get.summary(adata, "cluster_coherence")["n_significant"] == 0
    assert gs.get.summary(adata, "gap_statistic")["n_clusters"] == 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("cluster", [3]),
        ("figure_of_merit", [3]),
        ("gap_statistic", [3]),
        ("cluster_stability", []),
        ("cluster_coherence", []),
        ("cluster_agreement", ["cluster", "cluster"]),
        ("extend_clusters", []),
        ("scan_motifs", [None, {"0": "ACGCGT", "1": "AAAAAA"}, "ACGCGT"]),
        ("motif_coherence", ["ACGCGT", {str(gene): "ACGCGT" if gene < 9 else "AAAAAA" for gene in range(40)}]),
    ],
)
def test_results_go_to_copies_of_backed_files_and_to_views(tool, arguments, tmp_path):
    adata = AnnData(np.random.default_rng(0).normal(size=(8, 40)))
    adata.var["cluster"] = np.arange(40) % 2
    adata.write_h5ad(tmp_path / "a.h5ad")
    copied, view = getattr(gs.tl, tool)(gs.read(tmp_path / "a.h5ad", backed=True), *arguments, copy=True), adata[:]
    getattr(gs.tl, tool)(view, *arguments)
    pd.testing.assert_frame_equal(gs.get.table(copied, tool), gs.get.table(view, tool))
    assert not adata.uns


def test_stability_of_20000_genes_holds_nothing_quadratic(planted):
    adata = planted((5000,) * 4)
    gs.tl.cluster(adata, 4)
    tracemalloc.start()
    gs.tl.cluster_stability(adata, n_replicas=4, n_jobs=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6  # a byte for each pair would take 400 MB


@pytest.mark.parametrize(
    ("tool", "arguments", "options", "message"),
    [
        ("cluster", [121], {}, "only 120 genes"),
        ("cluster", [21], {"axis": "samples"}, "only 20 samples"),
        ("figure_of_merit", [[2, 500]], {}, "only 120 genes"),
        ("gap_statistic", [120], {}, "at most 119"),
        ("compare_clusterings", [500], {}, "only 120 genes"),
        ("cluster", [], {}, "n_clusters is not given"),
        ("cluster", [2.5], {}, "whole number"),
        ("cluster", [3, "k-means"], {}, "Did you mean 'kmeans'"),
        ("cluster", [3, DBSCAN()], {}, "Leave n_clusters out"),
        ("cluster", [3], {"axis": "gene"}, "Did you mean 'genes'"),
        ("cluster", [3], {"layer": "flat"}, "1 different profiles"),
        ("cluster", [3], {"layer": "infinite"}, "infinite"),
        ("cluster", [3], {"mask": "truth"}, "True/False"),
        ("cluster", [3], {"key_added": "a/b"}, "without '/'"),
        ("cluster_stability", [], {}, "Run gs.tl.cluster first"),
        ("cluster_stability", ["truth"], {"noise": "anova"}, "needs replicates"),
        ("cluster_stability", ["truth"], {"noise": "anova", "replicates": "array"}, "needs replicates"),
        ("cluster_stability", ["truth"], {"pairs": ["g1", "nobody"]}, "'nobody'"),
        ("cluster_coherence", ["level"], {}, "continuous"),
        ("cluster_coherence", ["truht"], {}, "Did you mean 'truth'"),
        ("cluster_agreement", ["truth", "condition"], {}, "gene column"),
        ("extend_clusters", ["truth"], {"motif": "ACGCGT"}, "Unknown motif"),
        ("extend_clusters", ["truth"], {"stability": "other"}, "no result"),
    ],
)
def test_bad_input_is_explained_and_changes_nothing(planted, tool, arguments, options, message):
    adata = planted()
    adata.obs["array"], adata.var["level"] = adata.obs_names, adata.X[0]
    adata.layers["flat"], adata.layers["infinite"] = np.ones(adata.shape), np.where(adata.X > 3, np.inf, adata.X)
    with pytest.raises(gs.InputError, match=message):
        getattr(gs.tl, tool)(adata, *arguments, **options)
    assert not adata.uns
    assert list(adata.var) == ["truth", "level"]


def test_too_large_a_tree_is_refused():
    adata = AnnData(np.random.default_rng(0).normal(size=(algorithms.MAX_TREE_OBJECTS + 1, 2)))
    with pytest.raises(gs.InputError, match="quadratic"):
        gs.tl.cluster(adata, 3, "ward", axis="samples")


def test_a_column_of_names_is_refused_as_clusters(planted):
    adata = planted((1500,))
    adata.var["symbol"] = adata.var_names
    with pytest.raises(gs.InputError, match="1,500 different labels"):
        gs.tl.cluster_stability(adata, "symbol")


def test_a_backed_file_gives_the_same_clusters(planted, tmp_path):
    planted().write_h5ad(tmp_path / "backed.h5ad")
    adata = anndata.read_h5ad(tmp_path / "backed.h5ad", backed="r")
    gs.tl.cluster(adata, 3)
    assert adata.var["cluster"].astype(int).tolist() == adata.var["truth"].tolist()
