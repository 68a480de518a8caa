"""Ranking, purity, signatures and their cross-validation on an AnnData."""

import anndata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold, StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import genesift as gs
from genesift.classify import signature
from genesift.evaluation import fit_model
from genesift.study import Classes, Design, Study

QUICK = gs.SignatureClassifier("ttest")


def run_all(adata):
    test = adata[:9].copy()
    test.X = test.X[:, ::-1].copy()
    gs.tl.rank_genes(adata, "kind", "all")
    gs.tl.cluster_purity(adata, "kind", "ttest", max_genes=5, n_shuffles=2)
    gs.tl.fit_signature(adata, "kind", "ks", test=test)
    gs.tl.cross_validate(adata, "kind", QUICK, cv=3, n_repeats=2)
    gs.tl.error_curve(adata, "kind", QUICK, cv=3, sizes=[1, 4], test=test)
    return adata


def assert_same_results(first, second):
    assert gs.get.results(first) == gs.get.results(second)
    for key in gs.get.results(first):
        assert gs.get.params(first, key) == gs.get.params(second, key)
        for name in gs.get.table_names(first, key):
            tables = (gs.get.table(adata, key, name) for adata in (first, second))
            pd.testing.assert_frame_equal(
                *tables, check_dtype=False, check_index_type=False, check_categorical=False, atol=1e-6
            )


def test_results_survive_h5ad(annotated, tmp_path):
    adata = annotated(classes=3)
    adata.obs.iloc[:2, 0] = [None, " "]
    run_all(adata).write_h5ad(tmp_path / "results.h5ad")
    again = anndata.read_h5ad(tmp_path / "results.h5ad")
    assert_same_results(adata, again)
    assert {gs.get.summary(again, key)["n_unlabelled"] for key in gs.get.results(again)} == {2}
    assert "p_BCR/ABL" in gs.get.table(again, "cross_validate")
    assert_array_equal(gs.get.model(again, "fit_signature").genes_, gs.get.table(adata, "fit_signature").index)


def test_sparse_views_give_the_dense_results_and_raw_is_ignored(annotated):
    parent = annotated(ties=True)
    expected = run_all(parent[3:, :50].copy())
    parent.X = sparse.csr_matrix(parent.X.astype(np.float32))
    parent.raw = parent
    assert_same_results(run_all(parent[3:, :50]), expected)
    assert not parent.uns


def test_rank_table_is_the_estimators(annotated):
    adata = annotated(genes=300)
    assert not gs.tl.rank_genes(adata, "kind", copy=True).uns.keys() & adata.uns.keys()
    gs.tl.rank_genes(adata, "kind")
    table = gs.get.table(adata, "rank_genes").loc[adata.var_names]
    for method in "fusion", "ks", "stepwise":
        fitted = gs.GeneSelector(method).fit(adata.to_df(), adata.obs["kind"])
        assert_array_equal(table[f"{method}_rank"], fitted.ranks_)
        assert_array_equal(table[f"{method}_score"], fitted.scores_)
    assert table["highest_in"].tolist() == adata.to_df().groupby(adata.obs["kind"]).mean().idxmax().tolist()


def test_purity_equals_scikit_learn_and_shuffled_labels_look_pure_too(annotated):
    adata = annotated(30, 3000, effect=2.5)
    gs.tl.cluster_purity(adata, "kind", "ttest", max_genes=20, n_shuffles=3)
    table, genes = (
        gs.get.table(adata, "cluster_purity"),
        gs.GeneSelector("ttest").fit(adata.X, adata.obs["kind"]).genes_,
    )
    for m in 1, 3, 20:
        clusters = KMeans(2, n_init=20, random_state=0).fit_predict(
            StandardScaler().fit_transform(adata.X[:, genes[:m]])
        )
        assert table["purity"][m - 1] == pd.crosstab(clusters, adata.obs["kind"].to_numpy()).max(axis=1).sum() / 30
    assert gs.get.summary(adata, "cluster_purity")["n_genes"] == table["purity"].argmax() + 1
    assert table["shuffled_purity"].iloc[-1] > 0.85


def test_any_estimator_equals_scikit_learns_cross_validation(annotated):
    adata, cv = annotated(classes=3), StratifiedKFold(4)
    model = make_pipeline(SelectKBest(k=7), StandardScaler(), LogisticRegression())
    gs.tl.cross_validate(adata, "kind", model, cv=cv)
    expected = cross_val_predict(model, adata.X, adata.obs["kind"], cv=cv, method="predict_proba")
    assert_allclose(gs.get.table(adata, "cross_validate").filter(like="p_"), expected)
    kept = [
        SelectKBest(k=7).fit(adata.X[t], adata.obs["kind"].iloc[t]).get_support()
        for t, _ in cv.split(adata.X, adata.obs["kind"])
    ]
    assert_allclose(adata.var["cross_validate_frequency"], np.mean(kept, axis=0))
    gs.tl.cross_validate(adata, "kind", SVC(), cv=RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=0))
    assert gs.get.table(adata, "cross_validate").groupby(["sample", "repeat"]).size().tolist() == [1] * 90
    assert "cross_validate_frequency" not in adata.var


@pytest.mark.parametrize("effect", [0, 2], ids=["noise", "shuffled labels"])
def test_no_signal_is_chance(annotated, effect):
    found = []
    for seed in range(10):
        adata = annotated(40, 300, effect=effect, seed=seed)
        adata.obs["kind"] = np.random.default_rng(seed + 100).permutation(adata.obs["kind"])
        gs.tl.cross_validate(adata, "kind", gs.SignatureClassifier(n_genes=20, C=0.1), cv=5, n_repeats=1)
        found.append(gs.get.summary(adata, "cross_validate")["balanced_accuracy"])
    assert np.mean(found) == pytest.approx(0.5, abs=0.09)  # three standard errors


def test_no_patient_is_on_both_sides_of_any_fold(annotated, monkeypatch):
    once = annotated(30, 400, effect=0)
    adata = anndata.concat([once, once], index_unique="-")
    adata.obs["patient"] = np.tile(once.obs_names, 2)
    adata.X[:, 0] = np.tile(np.arange(30), 2)
    shared, held_out = [], signature._held_out

    def watched(at, folds, trainings, problem, plan):
        shared.append(set(problem.X[folds[at][0], 0]) & set(problem.X[folds[at][1], 0]))
        return held_out(at, folds, trainings, problem, plan)

    monkeypatch.setattr(signature, "_held_out", watched)
    gs.tl.cross_validate(adata, "kind", QUICK, "patient", 3, n_repeats=2, preprocess=gs.pp.Impute())
    assert shared == [set()] * 30
    calls = gs.get.table(adata, "cross_validate")
    assert (calls.groupby(["repeat", calls["sample"].str[:-2]])["fold"].nunique() == 1).all()
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1]}, cv=3)
    study = Study.of(adata.X[:, 1:], Classes.of(adata.obs["kind"]), Design.of(60, adata.obs["patient"]))
    assert fit_model(search, study).best_score_ < 0.8


def test_an_independent_set_is_scored_by_name(annotated):
    adata = annotated(70)
    train, test = adata[:40].copy(), adata[40:, ::-1].copy()
    truth = test.obs["kind"].copy()
    test.obs["kind"] = truth.str.lower()
    gs.tl.fit_signature(train, "kind", "ttest", n_genes=3, test=test)
    errors = (gs.get.model(train).predict(test.to_df()) != truth).sum()
    assert gs.get.summary(train, "fit_signature")["test_n_errors"] == errors > 0
    assert gs.get.table(train, "fit_signature", "error_curve").set_index("n_genes")["test_errors"][3] == errors
    test.obs["kind"] = "other"
    with pytest.raises(gs.InputError, match="same names"):
        gs.tl.fit_signature(train, "kind", "ttest", test=test)


def test_namesakes_are_not_marked(annotated):
    adata = annotated(effect=3)
    adata.var_names = [f"g{j % 30}" for j in range(60)]
    gs.tl.fit_signature(adata, "kind", "ttest", n_genes=10)
    assert adata.var["fit_signature"].tolist() == [True] * 10 + [False] * 50


def test_errors(annotated):
    adata = annotated()
    adata.obs["rare"] = ["a"] * 43 + ["b"] * 2
    for call, message in [
        (lambda: gs.tl.rank_genes(adata, "Kind"), "Did you mean 'kind'"),
        (lambda: gs.tl.rank_genes(adata, "kind", layer="counts"), "Unknown layer"),
        (lambda: gs.tl.rank_genes(adata, "kind", neighbors=3), "Did you mean 'n_neighbors'"),
        (lambda: gs.tl.cross_validate(adata, "rare"), "Class 'b'.*three samples"),
        (lambda: gs.tl.cross_validate(adata, "kind", "plr"), "not a classifier"),
        (lambda: gs.tl.fit_signature(adata, "kind", classifier="forest"), "Choose from 'plr'"),
        (lambda: gs.get.table(adata, "rank_genes"), "run the gs.tl function first"),
    ]:
        with pytest.raises(gs.InputError, match=message):
            call()
    assert not adata.uns


def test_stam_finds_its_gene_ids_and_its_class_in_cross_validation():
    adata = gs.datasets.leukemia()
    adata = adata[~adata.obs["mol.biol"].isin(["NUP-98", "p15/p16"])]
    gs.tl.cross_validate(adata, "mol.biol", gs.StAM(positive="ALL1/AF4", root="hemopoiesis"), cv=3, n_repeats=1)
    summary = gs.get.summary(adata, "cross_validate")
    assert (summary["classes"], summary["class_sizes"]) == (["ALL1/AF4", "rest"], [10, 116])
    assert summary["auc"] > 0.95
