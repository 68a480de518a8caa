import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import brier_score_loss, log_loss

import genesift as gs


@pytest.fixture
def three(laboratory):
    counts = laboratory((25, 8), lab=2)[:, 5:].copy()
    counts.X = np.round(2 ** (counts.X + 2))
    return {"here": laboratory((15, 15)), "there": laboratory((8, 25), lab=1, ids="entrez")[:, ::-1], "counts": counts}


def test_combine_matches_genes_and_scales(three):
    combined = gs.combine(three)
    assert combined.var_names.tolist() == three["here"].var_names[5:].tolist()
    assert combined.obs["cohort"].value_counts(sort=False).to_dict() == {"here": 30, "there": 33, "counts": 33}
    parts = combined.to_df().groupby(combined.obs["cohort"], observed=True)
    assert np.ptp(parts.mean().mean(axis=1)) < 1e-9
    assert np.ptp(parts.std().median(axis=1)) < 1e-3
    there = three["there"].X[:, ::-1][:, 5:]
    assert np.corrcoef(parts.get_group("there").to_numpy().ravel(), there.ravel())[0, 1] == pytest.approx(1)


def test_combine_refuses_what_it_cannot_join(three):
    other = three["here"].copy()
    other.var_names = [f"probe{n}" for n in range(400)]
    for studies, message in [
        ([three["here"]] * 2, "by name"),
        ({"a": three["here"], "b": other}, "share only 0 genes.*'b' has 'probe0'"),
        ({"a": three["here"], "b": other.X}, "'b' is a ndarray"),
    ]:
        with pytest.raises(gs.InputError, match=message):
            gs.combine(studies)


def test_each_cohort_is_left_out_and_reported(three, tmp_path):
    combined = gs.combine(three)
    gs.run(combined, "kind", only=["validate"], folds=3, repeats=1)
    assert gs.get.params(combined, "cross_validate")["batch"] == "cohort"
    table = gs.get.table(combined, "cross_validate", "cohorts")
    assert table["n_samples"].to_dict() == {"here": 30, "there": 33, "counts": 33}
    assert table["balanced_accuracy"].min() > 0.9
    gs.write(combined, tmp_path / "results.h5ad")
    gs.write_report(gs.read(tmp_path / "results.h5ad"), tmp_path / "report.html")
    assert "With each cohort left out in turn" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_signal_that_each_cohort_has_in_other_genes_does_not_transfer(laboratory):
    studies = {f"lab {lab}": laboratory(lab=lab, effect=0) for lab in (1, 2, 3)}
    for at, adata in enumerate(studies.values()):
        adata.X[:20, 100 * at : 100 * at + 20] += 1
    combined = gs.combine(studies)
    gs.tl.cross_validate(combined, "kind", batch="cohort", cv=3, n_repeats=1)
    summary = gs.get.summary(combined, "cross_validate")
    assert (summary["above_chance"], summary["cohort_above_chance"]) == (True, False)


def test_a_cohort_that_the_others_cannot_stand_in_for_is_skipped(laboratory):
    combined = gs.combine({"all": laboratory((10, 10, 10)), "two": laboratory((10, 10), lab=1)})
    gs.tl.cross_validate(combined, "kind", batch="cohort", cv=3, n_repeats=1)
    skipped = gs.get.table(combined, "cross_validate", "cohorts")["skipped"]
    assert "Class 'c'" in skipped["all"]
    assert not skipped["two"]


@pytest.mark.parametrize("own_signal", [False, True])
def test_whether_genes_add_to_a_covariate(laboratory, own_signal, tmp_path):
    adata = laboratory((50, 50), effect=0.4 * own_signal)
    adata.obs["age"] = 1.5 * (adata.obs["kind"] == "b") + np.random.default_rng(1).normal(size=100)
    adata.X[:, 100:140] += adata.obs[["age"]].to_numpy()
    gs.tl.cross_validate(adata, "kind", covariates=["age"], cv=5, n_repeats=1)
    auc = gs.get.table(adata, "cross_validate", "added_value")["auc"]
    assert min(auc["covariates"], auc["genes"]) > 0.75
    assert (
        gs.get.summary(adata, "cross_validate")["genes_add"] == own_signal == (auc["both"] > auc["covariates"] + 0.05)
    )
    gs.write_report(adata, tmp_path / "report.html")
    verdict = "genes add to age" if own_signal else "genes do not clearly add to age"
    assert verdict in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_centroids_probabilities_are_calibrated_and_pamr_s_remain():
    adata = gs.datasets.leukemia()
    adata = adata[adata.obs["mol.biol"].isin(["BCR/ABL", "NEG"])]
    X, y = adata.to_df(), adata.obs["mol.biol"].astype(str)
    model = gs.ShrunkenCentroids(threshold=1.0).fit(X[::2], y[::2])
    ours, pamr = model.predict_proba(X[1::2]), model.predict_proba(X[1::2], model.threshold_)
    assert (ours.argmax(axis=1) == pamr.argmax(axis=1)).all()
    assert log_loss(y[1::2], ours) < min(np.log(2), log_loss(y[1::2], pamr) / 2)


def test_reliability_and_brier_score(laboratory):
    adata = laboratory((40, 40), effect=0.2)
    gs.tl.cross_validate(adata, "kind", cv=4, n_repeats=2)
    calls, table = (gs.get.table(adata, "cross_validate", name) for name in ("calls", "reliability"))
    expected = 2 * brier_score_loss(calls["label"] == "b", calls["p_b"])
    assert gs.get.summary(adata, "cross_validate")["brier"] == pytest.approx(expected)
    tenths = pd.cut(calls[["p_a", "p_b"]].max(axis=1), np.linspace(0, 1, 11))
    assert_allclose(table["right"], (calls["label"] == calls["predicted"]).groupby(tenths, observed=True).mean())
    assert table["n"].sum() == 80
    assert_allclose(gs.pl.calibration(adata).lines[1].get_ydata(), table["right"])
