"""tl.shrunken_centroids, tl.stam and their plots."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

import genesift as gs
from genesift.tl import _symptoms

SETS = {f"set/{t} $^$": [f"G{i}" for i in range(10 * t, 10 * t + 10)] for t in range(30)}
FIRST, SECOND = list(SETS)[:2]


def cohort(seed=0, shift=2.0):
    kind = np.repeat([0, 1, 2], [40, 15, 15])
    X = np.random.default_rng(seed).normal(size=(70, 300)) + shift * (np.arange(300) // 10 + 1 == kind[:, None])
    obs = pd.DataFrame({"status": np.where(kind > 0, "BCR/ABL", "normal"), "kind": kind}, [f"s{i}" for i in range(70)])
    var = pd.DataFrame({"symbol": [f"g{i}" for i in range(300)]}, [f"{i}_at" for i in range(300)])
    return ad.AnnData(X, obs, var)


def stam(adata, groupby="status", **options):
    return gs.tl.stam(adata, groupby, ontology=SETS, **options)


def centroids(adata, groupby="status", **options):
    return gs.tl.shrunken_centroids(adata, groupby, key_added="stam", **options)


BOTH = pytest.mark.parametrize("tool", [stam, centroids])


@BOTH
@pytest.mark.parametrize("groupby", ["status", "kind"])
@pytest.mark.parametrize("shift", [0.0, 2.0])
def test_results_survive_h5ad_and_draw(tool, groupby, shift, tmp_path):
    adata = cohort(shift=shift)
    adata.obs[groupby] = adata.obs[groupby].astype("category").where(adata.obs_names != "s3")
    tool(adata, groupby, **({} if tool is stam else {"permutations": 5}))
    adata.write_h5ad(tmp_path / "a.h5ad")
    back = ad.read_h5ad(tmp_path / "a.h5ad")
    for name in gs.get.table_names(adata, "stam"):
        assert gs.get.table(back, "stam", name).to_csv() == gs.get.table(adata, "stam", name).to_csv()
    summary = gs.get.summary(back, "stam")
    assert (summary["n_unseen"], summary["above_chance"]) == (69, shift > 0)
    assert len(gs.get.model(back, "stam").predict(adata.to_df())) == 70
    if tool is stam:
        assert (summary["n_symptoms"] > 0) == (shift > 0)
        drawn = [gs.pl.symptoms(back), gs.pl.stam_calibration(back), gs.pl.symptom_drivers(back, "s50")]
    else:
        drawn = [plot(back, "stam") for plot in (gs.pl.centroids, gs.pl.centroid_cv, gs.pl.centroid_fdr)]
    if groupby == "status":
        for ax in drawn:
            ax.figure.draw_without_rendering()


@BOTH
def test_outer_folds_refit_everything_and_keep_patients_together(tool):
    adata = cohort(shift=1.2)
    adata.obs["patient"] = np.arange(70) // 2
    tool(adata, groups="patient", preprocess=gs.pp.Impute(), n_jobs=2)
    calls = gs.get.table(adata, "stam", "calls")
    assert_array_equal(calls["fold"][::2], calls["fold"][1::2])
    held = (calls["fold"] == 2).to_numpy()
    alone = tool(adata[~held], groups="patient", test=adata[held], copy=True)
    assert_allclose(gs.get.table(alone, "stam", "calls")["p_normal"], calls["p_normal"][held], atol=1e-9)


def test_symptoms_are_judged_on_the_test_set_alone():
    adata, test = cohort(), cohort(1, shift=0)
    test.X[40:55, :10] += 4
    stam(adata, test=test[:, ::-1])
    symptoms, p = gs.get.table(adata, "stam"), gs.get.table(adata, "stam", "probabilities")[70:]
    assert_allclose(symptoms["sensitivity"], (p[symptoms.index][40:] > 0.5).mean())
    assert_allclose(symptoms["specificity"], (p[symptoms.index][:40] <= 0.5).mean())
    assert symptoms.loc[SECOND, "sensitivity"] < 0.2 < 0.5 <= symptoms.loc[FIRST, "sensitivity"]


def test_strata_and_heatmap_without_a_test_set():
    adata = cohort()
    stam(adata)
    assert adata.obs["stam_stratum"][:40].isna().all()
    assert adjusted_rand_score(adata.obs["kind"][40:], adata.obs["stam_stratum"][40:]) == 1
    ax = gs.pl.symptoms(adata, samples="disease")
    p = gs.get.table(adata, "stam", "probabilities")[40:]
    rows = [text.get_text().replace("\\", "") for text in ax.get_yticklabels()]
    assert_allclose(np.sort(ax.images[0].get_array()[rows.index(FIRST)]), np.sort(p[FIRST]))


def test_one_class_against_the_rest_behind_a_filter():
    adata = cohort()
    stam(adata, "kind", positive=2, preprocess=gs.pp.CollapseProbes(adata.var["symbol"]), test=cohort(1))
    assert gs.get.table(adata, "stam").index[0] == SECOND
    assert gs.get.summary(adata, "stam")["accuracy"] > 0.9


def test_large_results_keep_roots_and_symptoms(monkeypatch):
    monkeypatch.setattr(_symptoms, "_MOST_PROBABILITIES", 10)
    adata = gs.datasets.leukemia()
    gs.tl.stam(adata, "mll", root="hemopoiesis", outer_cv=2)
    symptoms = gs.get.table(adata, "stam")
    assert set(gs.get.table(adata, "stam", "probabilities")) == {"GO:0030097", *symptoms.index}
    assert gs.get.summary(adata, "stam")["ontology_release"] == gs.datasets.human_go().release
    assert gs.pl.symptoms(adata).images


@BOTH
def test_backed_sparse_data_gives_the_same_calls(tool, tmp_path):
    adata = cohort()
    adata.X = adata.X.clip(0)
    ad.AnnData(sparse.csr_matrix(adata.X), adata.obs, adata.var).write_h5ad(tmp_path / "a.h5ad")
    backed = ad.read_h5ad(tmp_path / "a.h5ad", backed="r")
    tool(adata), tool(backed)
    pd.testing.assert_frame_equal(*(gs.get.table(data, "stam", "calls") for data in (adata, backed)))


@BOTH
def test_a_class_of_two_is_fitted_but_not_scored(tool):
    adata = cohort()[:42].copy()
    with pytest.warns(gs.GenesiftWarning, match="Accuracy was not estimated"):
        tool(adata)
    assert "accuracy" not in gs.get.summary(adata, "stam")


@BOTH
def test_a_failed_call_changes_nothing(tool):
    adata = cohort()
    with pytest.raises(gs.InputError, match="Missing are"):
        tool(adata, test=cohort(1)[:, -3:])
    assert (list(adata.uns), list(adata.obsm), adata.var.shape[1], adata.obs.shape[1]) == ([], [], 1, 2)


def test_indeterminate_calls():
    adata = cohort(shift=1)
    centroids(adata, min_gap=0.5)
    calls = gs.get.table(adata, "stam", "calls")
    assert_array_equal(calls["predicted"].isna(), calls["p_normal"].between(0.25, 0.75))
    assert 0 < gs.get.summary(adata, "stam")["n_indeterminate"] < 70


def test_five_samples_a_class_are_not_judged_by_folds_too_small_for_the_signal_test():
    adata = cohort(shift=6.0)[np.r_[:5, 40:45]].copy()
    stam(adata, permutations=999)
    assert gs.get.table(adata, "stam").index[0] == FIRST
    assert gs.get.summary(adata, "stam")["accuracy"] == 1


def test_predict_bounds_its_tables_as_stam_does(monkeypatch):
    monkeypatch.setattr(_symptoms, "_MOST_PROBABILITIES", 10)
    adata = gs.datasets.leukemia()
    gs.tl.stam(adata, "mll", outer_cv=None)
    gs.tl.predict(adata, gs.get.model(adata, "stam"))
    assert len(gs.get.table(adata, "stam")) > 3
    for key in ("stam", "predict"):
        assert len(gs.get.table(adata, key, "drivers")) == 3 * adata.n_obs
    pd.testing.assert_frame_equal(*(gs.get.table(adata, key, "probabilities") for key in ("stam", "predict")))


@pytest.mark.filterwarnings("ignore:Variable names are not unique")
def test_a_repeated_name_passes_neither_its_mark_nor_its_id_to_its_namesake():
    adata = cohort()
    adata.var_names = [f"{i % 150}_at" for i in range(300)]
    centroids(adata, threshold=2.0)
    marked = np.flatnonzero(adata.var["stam"])
    assert 0 < len(marked) == len(gs.get.table(adata, "stam"))
    assert marked.max() < 20
    stam(adata)
    assert set(gs.get.table(adata, "stam").index) == {FIRST, SECOND}
    with pytest.raises(gs.InputError, match="var_names_make_unique"):
        stam(adata, preprocess=gs.pp.Impute())
