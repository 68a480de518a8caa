import numpy as np
import pytest
from anndata import AnnData
from sklearn.cluster import AgglomerativeClustering

import genesift as gs
from benchmarks.harness import r_numbers
from genesift.clusters.gap import RULES, best_count


@pytest.mark.parametrize("method", ["average", "complete"])
@pytest.mark.parametrize("metric", ["euclidean", "correlation"])
def test_merit_and_silhouette_equal_clvalid(simulated, frozen, method, metric):
    expected = frozen("clvalid").query("method == @method and metric == @metric")
    gs.tl.figure_of_merit(simulated, range(2, 9), method=method, metric=metric)
    table = gs.get.table(simulated, "figure_of_merit")
    np.testing.assert_allclose(table["adjusted_fom"], expected["adjusted_fom"], rtol=1e-10)
    np.testing.assert_allclose(table["fom"], table["adjusted_fom"] * np.sqrt(1 - table["n_clusters"] / 80))
    gs.tl.compare_clusterings(simulated, method=method, metric=metric, preprocessing="none", n_resamples=2)
    columns = ["adjusted_fom", "silhouette"]
    np.testing.assert_allclose(gs.get.table(simulated, "compare_clusterings")[columns], expected[columns], rtol=1e-10)


@pytest.mark.r
def test_merit_on_cho_equals_live_clvalid(cho, tmp_path):
    np.savetxt(tmp_path / "cho.txt", cho.X.T)
    code = (
        "library(clValid); x <- as.matrix(read.table(commandArgs(TRUE))); rownames(x) <- seq_len(nrow(x));"
        "cat(sprintf('%.12f', measures(clValid(x, 2:8, 'hierarchical', 'stability'))['FOM', , 1]))"
    )
    expected = r_numbers(code, tmp_path / "cho.txt")
    gs.tl.figure_of_merit(cho, range(2, 9), method="hierarchical")
    np.testing.assert_allclose(gs.get.table(cho, "figure_of_merit")["adjusted_fom"], expected, atol=1e-9)


@pytest.mark.parametrize("max_folds", [200, 4])
def test_merit_scores_observed_values_and_never_imputes_from_them(planted, max_folds):
    adata = planted(spread=0.7, missing=0.15)
    gs.tl.figure_of_merit(adata, 3, method="ward", max_folds=max_folds)
    expected = []
    for e in range(20):
        rest = adata.X[np.arange(20) % max_folds != e % max_folds]
        labels = AgglomerativeClustering(3).fit_predict(np.where(np.isnan(rest), np.nanmean(rest, axis=0), rest).T)
        means = np.array([np.nanmean(adata.X[e, labels == c]) for c in range(3)])
        expected.append(np.sqrt(np.nanmean((adata.X[e] - means[labels]) ** 2)))
    np.testing.assert_allclose(gs.get.table(adata, "figure_of_merit", "conditions")["fom"], expected)


@pytest.mark.parametrize("method", ["kmeans", "ward"])
@pytest.mark.parametrize(("reference", "space"), [("pca", "scaledPCA"), ("range", "original")])
def test_gap_agrees_with_clusgap(simulated, frozen, method, reference, space):
    expected = frozen("clusgap").query("method == @method and space == @space").reset_index()
    gs.tl.gap_statistic(simulated, 6, method=method, reference=reference, n_references=200)
    table = gs.get.table(simulated, "gap_statistic")
    np.testing.assert_allclose(table["log_w"], expected["logW"], atol=1e-10 if method == "ward" else 0.01)
    assert (abs(table["gap"] - expected["gap"]) < expected["SE.sim"] / 2).all()
    np.testing.assert_allclose(table["se"], expected["SE.sim"], rtol=0.2)
    for rule in RULES:
        assert best_count(expected.rename(columns={"SE.sim": "se"}), rule) == expected[rule][0]


@pytest.mark.parametrize("seed", range(4))
def test_gap_finds_planted_clusters_and_none_in_noise(planted, seed):
    for adata, k in [(planted((30,) * 5, seed=seed), 5), (planted(spread=0, seed=seed), 1)]:
        gs.tl.gap_statistic(adata, n_references=10)
        assert gs.get.summary(adata, "gap_statistic")["n_clusters"] == k


def test_default_counts_fit_few_samples():
    adata = AnnData(np.random.default_rng(0).normal(size=(6, 40)))
    gs.tl.gap_statistic(adata, axis="samples", n_references=5)
    assert gs.get.table(adata, "gap_statistic")["n_clusters"].tolist() == [1, 2, 3, 4, 5]


def test_comparison_prefers_the_planted_clusters_to_a_scrambled_layer(planted):
    adata = planted()
    adata.layers["scrambled"] = np.random.default_rng(0).permuted(adata.X, axis=0)
    options = {"method": ["kmeans", "average"], "metric": ["euclidean", "correlation"], "n_resamples": 4}
    gs.tl.compare_clusterings(adata, [2, 3, 5], preprocessing=["scrambled", "none"], reference="truth", **options)
    table = gs.get.table(adata, "compare_clusterings").set_index("rank")
    assert sorted(table.index) == list(range(1, 25))
    assert table.loc[1, ["preprocessing", "n_clusters", "reference_adjusted_rand"]].tolist() == ["none", 3, 1]
    assert gs.get.summary(adata, "compare_clusterings")["best"]["n_clusters"] == 3


def test_setting_an_outlier_aside_is_not_the_best_clustering(planted):
    adata = planted()
    adata.X[:, 0] *= 30
    gs.tl.compare_clusterings(adata, [2, 4], method="ward", preprocessing="none", n_resamples=3)
    table = gs.get.table(adata, "compare_clusterings")
    assert table["silhouette"].idxmax() == 0
    assert table["rank"].tolist() == [2, 1]


def test_clvalids_measures(simulated, frozen):
    settings, classes = ["method", "metric", "n_clusters"], frozen("classes", index_col=0)
    expected = frozen("clvalid_measures").rename(columns=str.lower).set_index(settings).drop(columns="fom")
    options = {"metric": ["euclidean", "correlation"], "preprocessing": "none", "n_resamples": 2}
    sets = {name: classes.index[members] for name, members in classes.items()}
    gs.tl.compare_clusterings(simulated, range(2, 9), ["average", "complete"], gene_sets=sets, **options)
    table = gs.get.table(simulated, "compare_clusterings").set_index(settings).loc[expected.index, expected.columns]
    assert expected.notna().sum().min() >= 14  # clValid has no biological measures where a cluster is one gene
    np.testing.assert_allclose(table.where(expected.notna()), expected, atol=1e-12)
