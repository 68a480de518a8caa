"""Each shortcut that spares work gives what the plain way gives, and lets nothing leak across folds."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import genesift as gs
from genesift.classify.symptom_graph import FLOOR, Deviance
from genesift.classify.symptom_leaves import fit_leaves
from genesift.selection import BY_MOMENTS, Problem, rank
from genesift.study import Classes, Study


def leaf_problem(seed, effect, outlier, missing):
    rng = np.random.default_rng(seed)
    y = np.arange(36) % 3 == 0
    X = rng.normal(size=(36, 40)) * (rng.random((36, 40)) < 0.7)
    X[:, :6] += effect * y[:, None]
    X[1, :4] += outlier
    X[rng.random(X.shape) < missing] = np.nan
    members = (rng.random((25, 40)) < rng.uniform(0, 0.3, (25, 1))) | np.eye(25, 40, dtype=bool)
    return X, y, sparse.csr_array(members)


LEAVES = st.builds(
    leaf_problem, st.integers(0, 999), st.floats(0, 6), st.sampled_from([0, 30, 1000]), st.sampled_from([0, 0.05])
)


def fitted_leaves(X, y, members, needed, control_weight=None):
    study = Study.of(X, Classes.of(y))
    folds = study.folds(4)
    disease = y[np.concatenate([test for _, test in folds])]
    deviance = Deviance.of(disease, control_weight)
    return fit_leaves(study, folds, members, deviance, np.full(members.shape[0], needed)), deviance


@settings(max_examples=30)
@given(LEAVES, st.floats(0, 0.8), st.sampled_from([None, 0.9]), st.sampled_from([np.asarray, sparse.csr_matrix]))
def test_only_leaves_below_the_needed_quality_are_given_up(problem, needed, control_weight, container):
    X, y, members = problem
    every, deviance = fitted_leaves(X, y, members, -np.inf, control_weight)
    some, _ = fitted_leaves(container(X), y, members, needed, control_weight)
    kept = np.isfinite(some.quality)
    assert (every.quality[~kept] <= needed).all()
    assert_allclose(some.quality[kept], every.quality[kept], atol=1e-9)
    losses = np.logaddexp(0, np.where(deviance.disease, -every.held_out, every.held_out))
    assert_allclose(every.quality, 1 - np.minimum(losses, -np.log(FLOOR)) @ deviance.weights, atol=1e-11)


def test_most_leaves_of_noise_are_given_up():
    assert np.isinf(fitted_leaves(*leaf_problem(0, 0, 0, 0), 0.3)[0].quality).mean() > 0.5


@pytest.mark.parametrize("method", sorted(BY_MOMENTS))
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
def test_moments_of_a_fold_rank_as_its_own_samples_do(simulate, method, container):
    X, y = simulate(classes=3, ties=True, missing=0.03)
    trainings = [np.arange(5, 45), np.flatnonzero(y != 1), np.arange(0, 45, 2)]
    whole = Problem(Study.of(container(X), Classes.of(y)))
    for rows, problem in zip(trainings, whole.by_moments(trainings), strict=True):
        plain = gs.GeneSelector(method).fit(X[rows], y[rows])
        found = rank(problem, method)[0]
        assert_allclose(found.scores, plain.scores_, rtol=1e-9, atol=1e-12)
        assert_array_equal(found.ranks[:15], plain.ranks_[:15])


def test_inner_folds_from_moments_equal_refits(simulate):
    X, y = simulate(genes=300, classes=3, missing=0.02)
    quick = gs.SignatureClassifier().fit(X, y)
    plain = gs.SignatureClassifier(cv=Study.of(X, Classes.of(y)).folds(5)).fit(X, y)  # given folds are refitted
    assert_array_equal(quick.inner_error_, plain.inner_error_)
    assert_array_equal(quick.predict_proba(X), plain.predict_proba(X))


def test_shuffled_labels_share_only_what_is_blind_to_them(simulate):
    X, y = simulate(genes=200)
    whole, order = Problem(Study.of(X, Classes.of(y))), np.random.default_rng(0).permutation(len(y))
    rank(whole, "fusion")
    assert_array_equal(rank(whole.relabelled(order), "fusion")[0].ranks, gs.GeneSelector().fit(X, y[order]).ranks_)


@pytest.mark.parametrize("tool", ["stam", "shrunken_centroids"])
def test_folds_that_read_a_large_sparse_matrix_in_place_equal_copies(annotated, monkeypatch, tool):
    adata = annotated(60, 80, effect=2.5)
    adata.X = sparse.csr_matrix(adata.X * (adata.X > 1))
    options = {"ontology": {f"set {i}": adata.var_names[i::9] for i in range(9)}} if tool == "stam" else {}
    plain = getattr(gs.tl, tool)(adata, "kind", outer_cv=3, copy=True, **options)
    for module in ("tl._unseen", "study.matrix"):
        monkeypatch.setattr(f"genesift.{module}.STREAM_VALUES", 500)
    getattr(gs.tl, tool)(adata, "kind", outer_cv=3, **options)
    pd.testing.assert_frame_equal(gs.get.table(adata, tool, "calls"), gs.get.table(plain, tool, "calls"), rtol=1e-8)


@pytest.mark.parametrize(("groups", "n_fits"), [(False, 2), ("donor", 10)])
def test_a_model_of_a_subsample_serves_several_folds_but_never_its_own_samples(annotated, monkeypatch, groups, n_fits):
    adata, fitted_to, fit = annotated(900, 30, effect=1), [], gs.StAM._fit
    adata.obs["donor"] = np.arange(900) // 10
    monkeypatch.setattr(gs.StAM, "_fit", lambda model, study: (fitted_to.append(study.rows), fit(model, study)))
    sets = {f"set {i}": adata.var_names[5 * i : 5 * i + 5] for i in range(6)}
    gs.tl.stam(adata, "kind", ontology=sets, groups=groups, max_samples=200)
    gs.tl.shrunken_centroids(adata, "kind", groups=groups)
    calls, others = (gs.get.table(adata, key, "calls") for key in ("stam", "shrunken_centroids"))
    assert len(fitted_to) == 1 + n_fits
    assert_array_equal(calls["fold"], others["fold"])

    rows, disease = fitted_to[1], gs.get.summary(adata, "stam")["positive"][0]
    unseen = np.setdiff1d(np.arange(900), rows)
    values, labels, donors = adata.to_df(), adata.obs["kind"], adata.obs["donor"].iloc[rows] if groups else None
    plain = gs.StAM(sets, disease, max_samples=200).fit(values.iloc[rows], labels.iloc[rows], donors)
    assert_allclose(calls.filter(like="p_").iloc[unseen], plain.trusting().predict_proba(values.iloc[unseen]))
