import anndata as ad
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import softmax
from sklearn.model_selection import RepeatedStratifiedKFold, TimeSeriesSplit
from sklearn.utils.estimator_checks import check_estimator

import genesift as gs
from genesift.study import matrix
from genesift.study.folds import shuffled_orders


def counts(seed=0, n=60, p=80, k=3):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(n) % k)
    return rng.poisson(0.6 + 2 * (np.arange(p) % 10 == y[:, None])).astype(float), y


def by_definition(X, y, train, new, threshold):
    """Probabilities from the formulas, with the observed values and the full data's f_k and priors."""
    sizes, own, labels = np.bincount(y), pd.DataFrame(X[train]), y[train]
    f = np.sqrt(1 / sizes - 1 / len(y))[:, None]
    freedom = own.count() - (own.groupby(labels).count() > 0).sum()
    s = np.sqrt(((own - own.groupby(labels).transform("mean")) ** 2).sum() / freedom).to_numpy()
    t, mean = s + np.median(s), own.mean().to_numpy()
    d = (own.fillna(own.mean()).groupby(labels).mean().to_numpy() - mean) / (f * t)
    c = f * np.sign(d) * np.maximum(np.abs(d) - threshold, 0)
    return softmax(np.nan_to_num((new - mean) / t) @ c.T - (c**2).sum(1) / 2 + np.log(sizes), axis=1)


@given(st.integers(0, 999), st.integers(2, 4), st.floats(0, 3), st.booleans(), st.sampled_from([0, 0.1]))
def test_held_out_probabilities_follow_the_definition(seed, k, threshold, as_sparse, missing):
    X, y = counts(seed, 36, 25, k)
    X[np.random.default_rng(seed).random(X.shape) < missing] = np.nan
    model = gs.ShrunkenCentroids(threshold, cv=3).fit(sparse.csr_array(X) if as_sparse else X, y)
    for fold in range(3):
        held = model.cv_folds_ == fold
        assert_allclose(model.cv_proba_[held], by_definition(X, y, ~held, X[held], threshold), atol=1e-10)
    assert_allclose(
        model.trusting().predict_proba(X, threshold), by_definition(X, y, slice(None), X, threshold), atol=1e-10
    )


def test_is_a_scikit_learn_estimator():
    check_estimator(gs.ShrunkenCentroids(), on_skip=None)


@pytest.mark.parametrize("hetero", [None, 1])
@pytest.mark.parametrize("kind", ["csr", "csc", "float32", "int", "fortran", "strided", "dask", "backed", "backed csr"])
def test_every_kind_of_matrix_gives_the_same_model(kind, hetero, tmp_path, monkeypatch):
    X, y = counts()
    monkeypatch.setattr(matrix, "STREAM_VALUES", 17 * X.shape[1])

    def backed(values):
        ad.AnnData(values).write_h5ad(tmp_path / "x.h5ad")
        return ad.read_h5ad(tmp_path / "x.h5ad", backed="r").X

    other = {
        "csr": sparse.csr_matrix,
        "csc": lambda X: sparse.csc_array(X.astype(np.float32)),
        "float32": np.float32,
        "int": np.int32,
        "fortran": np.asfortranarray,
        "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
        "dask": lambda X: pytest.importorskip("dask.array").from_array(X, (25, 40)),
        "backed": backed,
        "backed csr": lambda X: backed(sparse.csr_matrix(X)),
    }[kind](X)
    ours, dense = (gs.ShrunkenCentroids(hetero=hetero).fit(values, y) for values in (other, X))
    assert_allclose(ours.path_, dense.path_, atol=1e-10)
    assert_allclose(ours.centroids_, dense.centroids_, atol=1e-10)
    assert_allclose(ours.predict_proba(other), dense.predict_proba(X), atol=1e-10)


def test_sparse_input_is_never_made_dense():
    from benchmarks.harness import peak_bytes

    X, y = sparse.random_array((4000, 4000), density=0.005, format="csr", rng=0), np.arange(4000) % 2
    gs.ShrunkenCentroids().fit(X[:40], y[:40])
    assert peak_bytes(lambda: gs.ShrunkenCentroids(0.0).fit(X, y).predict(X)) < 4000 * 4000 * 8 / 5


@pytest.mark.parametrize("cv", [RepeatedStratifiedKFold(n_splits=4, n_repeats=3, random_state=0), TimeSeriesSplit(2)])
def test_folds_need_not_be_a_partition(cv):
    X, y = counts()
    model = gs.ShrunkenCentroids(0.7, cv).fit(X, y)
    for fold, (train, test) in enumerate(cv.split(X, y)):
        assert_allclose(model.cv_proba_[model.cv_folds_ == fold], by_definition(X, y, train, X[test], 0.7), atol=1e-10)


def test_given_thresholds_may_be_uneven():
    X, y = counts()
    path = gs.ShrunkenCentroids(thresholds=[2.5, 0.3, 0.31, 9]).fit(X, y).path_
    for row in path.itertuples():
        proba = gs.ShrunkenCentroids(row.threshold).fit(X, y).cv_proba_
        assert row.log_likelihood == pytest.approx(np.log(proba[np.arange(len(y)), y]).mean())


def test_a_patient_stays_in_one_fold():
    X, y = counts(n=30)
    patients = np.repeat(np.arange(30), 2)
    model = gs.ShrunkenCentroids().fit(X[patients], y[patients], patients)
    assert_array_equal(model.cv_folds_[::2], model.cv_folds_[1::2])


def test_shuffles_respect_patients():
    codes, groups = np.array([0, 0, 1, 1, 0, 1, 1, 0, 0]), np.array([0, 0, 1, 1, 2, 2, 3, 3, 4])
    shuffles = codes[shuffled_orders(codes, groups, None, 200, 0)]
    assert_array_equal(shuffles[:, [0, 2]], shuffles[:, [1, 3]])
    assert_array_equal(shuffles[:, [4, 6]], 1 - shuffles[:, [5, 7]])
    assert len(np.unique(shuffles, axis=0)) == 3 * 2 * 2


def test_genes_are_matched_by_name_and_their_order_changes_nothing():
    X, y = counts()
    X = pd.DataFrame(np.hstack([X, X[:, :3]])).add_prefix("g")
    model, mirrored = (gs.ShrunkenCentroids().fit(frame, y) for frame in (X, X.iloc[:, ::-1]))
    assert_array_equal(model.genes_, mirrored.genes_)
    assert_allclose(model.predict_proba(X[model.genes_[::-1]]), mirrored.predict_proba(X))
    with pytest.raises(gs.InputError, match=f"1 of the .* missing.*'{model.genes_[0]}'"):
        model.predict(X.drop(columns=model.genes_[0]))


def test_empty_genes_change_nothing_and_constant_ones_are_never_chosen():
    X, y = counts()
    plain = gs.ShrunkenCentroids().fit(X, y)
    assert_allclose(gs.ShrunkenCentroids().fit(np.hstack([X, X * np.nan]), y).path_, plain.path_)
    mostly_constant = gs.ShrunkenCentroids().fit(np.hstack([X, np.full((60, 200), 0.1)]), y)
    assert_allclose(mostly_constant.path_, plain.path_)


def test_without_genes_the_priors_are_the_answer():
    X, y = counts()
    model = gs.ShrunkenCentroids(99, priors={0: 1, 1: 2, 2: 5}).fit(X, y)
    assert len(model.genes_) == 0
    assert_allclose(model.predict_proba(X[:2]), [[1 / 8, 2 / 8, 5 / 8]] * 2)


@pytest.mark.parametrize(
    "option",
    [
        {"threshold": -1},
        {"threshold": "best"},
        {"thresholds": 1},
        {"priors": [1, 2]},
        {"priors": {0: 1}},
        {"offset_percent": 120},
        {"threshold_scale": "auto"},
        {"sign_contrast": "up"},
        {"hetero": "normal"},
    ],
)
def test_a_bad_option_is_named(option):
    with pytest.raises(gs.InputError, match=next(iter(option))):
        gs.ShrunkenCentroids(**option).fit(*counts())
