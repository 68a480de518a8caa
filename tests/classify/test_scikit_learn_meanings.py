"""Fitted attributes and methods mean what those of scikit-learn's own estimators do."""

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.feature_selection import RFE, SelectFromModel, SelectKBest
from sklearn.pipeline import make_pipeline

import genesift as gs

LINEAR = [gs.SignatureClassifier("ttest", n_genes=4), gs.SignatureClassifier("ks", "svm", 4), gs.ShrunkenCentroids(2.0)]
SETS = {f"set {k}": [f"g{j}" for j in range(5 * k, 5 * k + 5)] for k in range(12)}


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("model", LINEAR, ids=str)
def test_coefficients_give_the_decision_function(simulate, model, classes):
    X, y = simulate(classes=classes, effect=2)
    model.fit(X, y)
    assert_allclose(np.squeeze(X @ model.coef_.T + model.intercept_), model.decision_function(X), atol=1e-9)


@pytest.mark.parametrize("model", LINEAR, ids=str)
def test_selectors_that_read_coefficients_pick_the_marked_genes(simulate, model):
    X, y = simulate(effect=4)
    X = X[:, ::-1]
    for selector in (
        SelectFromModel(model, max_features=3, threshold=-np.inf),
        RFE(model, n_features_to_select=3, step=19),
    ):
        assert set(selector.fit(X, y).get_support(indices=True)) <= set(range(50, 60))


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("model", [gs.SignatureClassifier("ttest", "svm_rbf"), gs.StAM(SETS)], ids=["rbf", "stam"])
def test_other_rules_take_an_anndata_and_have_log_odds_but_no_coefficients(annotated, model, classes):
    adata = annotated(classes=classes, effect=2)
    scores = model.fit(adata, adata.obs["kind"]).decision_function(adata[:, ::-1])
    probabilities = model.predict_proba(adata.to_df())
    assert_allclose(*((expit(scores), probabilities[:, 1]) if classes == 2 else (softmax(scores, 1), probabilities)))
    assert not hasattr(model, "coef_")


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_matrix])
def test_inverse_transform_equals_scikit_learns(simulate, layout):
    X, y = simulate()
    ours, theirs = gs.GeneSelector("ttest", 7, equal_var=True).fit(X, y), SelectKBest(k=7).fit(X, y)
    back = ours.inverse_transform(ours.transform(layout(X)))
    assert_array_equal(sparse.csr_matrix(back).toarray(), theirs.inverse_transform(theirs.transform(X)))


def test_metadata_routing_changes_nothing(annotated):
    adata, model, found = annotated(), make_pipeline(gs.pp.Impute(), gs.ShrunkenCentroids()), []
    for routing in False, True:
        with sklearn.config_context(enable_metadata_routing=routing):
            gs.tl.cross_validate(adata, "kind", model, np.arange(45) // 3, 3, n_repeats=1, n_jobs=1)
        found.append(gs.get.table(adata, "cross_validate")["p_NEG"])
    assert_array_equal(*found)
