import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.estimator_checks import check_estimator

import genesift as gs


@pytest.mark.parametrize(
    "options", [{}, {"selector": "ttest", "classifier": "svm"}, {"selector": "ks", "classifier": "svm_rbf"}]
)
def test_scikit_learn_conventions(options):
    results = check_estimator(gs.SignatureClassifier(**options, n_jobs=1), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 45


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("C", [0.01, 10])
@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 3}])
def test_logistic_regression_equals_scikit_learn(simulate, classes, C, class_weight):
    X, y = simulate(classes=classes)
    model = gs.SignatureClassifier("ttest", n_genes=12, C=C, class_weight=class_weight).fit(X, y)
    Z = StandardScaler().fit_transform(X[:, model.genes_])
    expected = LogisticRegression(C=C, class_weight=class_weight, solver="newton-cg", tol=1e-12).fit(Z, y)
    assert_allclose(model.predict_proba(X), expected.predict_proba(Z), atol=1e-6)
    assert_allclose(model.weights_, expected.coef_, atol=1e-5)


@pytest.mark.parametrize(("classifier", "kernel"), [("svm", "linear"), ("svm_rbf", "rbf")])
@pytest.mark.parametrize("classes", [2, 3])
def test_machines_equal_scikit_learn(simulate, classifier, kernel, classes):
    X, y = simulate(200, classes=classes, effect=0.8)
    model = gs.SignatureClassifier("ttest", classifier, 12).fit(X[:60], y[:60])
    Z = StandardScaler().fit(X[:60, model.genes_]).transform(X[:, model.genes_])
    weights = compute_sample_weight("balanced", y[:60])
    machines = [SVC(kernel=kernel, gamma=1 / 12).fit(Z[:60], y[:60] == k, weights) for k in range(classes)]
    margins = np.array([machine.decision_function(Z) for machine in machines]).T
    log_p = np.log(model.predict_proba(X))
    ours, theirs = log_p[:, 1] - log_p[:, 0], margins[:, 1] - margins[:, 0]
    assert_allclose(ours / np.polyfit(theirs, ours, 1)[0], theirs, atol=0.05)  # both stop 1e-3 from the optimum
    clear = np.ptp(np.sort(margins)[:, -2:], axis=1) > 0.05
    assert_array_equal(model.predict(X)[clear], margins.argmax(axis=1)[clear])


def test_the_curve_is_what_each_size_would_predict_and_changes_nothing(simulate):
    X, y = simulate()
    model = gs.SignatureClassifier("ttest", curve_sizes=[1, 7, 500]).fit(X, y)
    assert_allclose(model.predict_proba(X), gs.SignatureClassifier("ttest").fit(X, y).predict_proba(X))
    for size, found in zip([1, 7, 60], model.staged_predict_proba(X), strict=True):
        assert_allclose(found, gs.SignatureClassifier("ttest", n_genes=size).fit(X, y).predict_proba(X), atol=0.02)


def test_sparse_missing_and_n_jobs_give_the_same_model(simulate):
    X, y = simulate(classes=3, ties=True, missing=0.05)
    dense, thin = (
        gs.SignatureClassifier(n_jobs=1).fit(X, y),
        gs.SignatureClassifier(n_jobs=2).fit(sparse.csr_matrix(X), y),
    )
    assert_array_equal(dense.genes_, thin.genes_)
    assert_allclose(dense.predict_proba(X), thin.predict_proba(sparse.csc_matrix(X)), atol=1e-9)


def test_probabilities_belong_to_their_classes(simulate):
    X, y = simulate(classes=3, effect=5)
    labels = pd.Categorical.from_codes(y, ["c", "a", "b", "unused"])
    model = gs.SignatureClassifier("ttest").fit(X, labels)
    assert model.classes_[model.predict_proba(X).argmax(axis=1)].tolist() == labels.tolist()


def test_new_data_is_matched_by_name_and_checked_for_scale(simulate):
    X, y = simulate()
    frame = pd.DataFrame(X + 8).add_prefix("g")
    model = gs.SignatureClassifier("ttest", n_genes=8).fit(frame, y)
    assert_allclose(model.predict_proba(frame[model.genes_[::-1]].iloc[[3]]), model.predict_proba(frame)[[3]])
    with pytest.raises(gs.InputError, match=r"looks raw.*log scale"):
        model.predict(2**frame)
    with pytest.raises(gs.InputError, match="centred or standardised"):
        model.predict((frame - frame.mean()) / frame.std())
    with pytest.raises(gs.InputError, match=r"looks logged.*raw scale"):
        gs.SignatureClassifier("ttest").fit(2**frame, y).predict(frame.iloc[[0]])


def test_tiny_studies_still_fit(simulate):
    X = simulate()[0][:4]
    for selector in "fusion", "stepwise":
        for groups in None, [0, 0, 0, 0], [0, 0, 1, 1]:
            assert np.isfinite(gs.SignatureClassifier(selector).fit(X, [0, 0, 1, 1], groups).predict_proba(X)).all()


@pytest.mark.parametrize("classes", [2, 3])
def test_the_default_selector_follows_its_definition_and_fusion_has_one_meaning(simulate, classes):
    X, y = simulate(classes=classes)
    fitted = pd.DataFrame(X).groupby(y).transform("mean").to_numpy()
    within = np.sqrt(((X - fitted) ** 2).sum(axis=0) / (len(y) - classes))
    expected = fitted.std(axis=0) / (within + np.median(within) / 2)
    assert_allclose(gs.GeneSelector("steady").fit(X, y).scores_, expected)
    assert_array_equal(gs.SignatureClassifier(n_genes=10).fit(X, y).genes_, np.argsort(-expected)[:10])
    fused = gs.GeneSelector("fusion", n_genes=10).fit(X, y).genes_
    assert_array_equal(gs.SignatureClassifier("fusion", n_genes=10).fit(X, y).genes_, fused)
