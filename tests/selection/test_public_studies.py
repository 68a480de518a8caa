import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import genesift as gs
from benchmarks import srss, studies


@pytest.mark.parametrize("load", [studies.golub, studies.vantveer])
def test_srss_makes_fewer_test_errors_than_pearson_at_a_fixed_penalty(shared, load):
    with_srss, with_pearson = srss.mean_errors(*load(), None, {"C": 1, "class_weight": None})
    assert with_srss < with_pearson


def test_the_test_error_curve_equals_a_scikit_learn_loop(shared):
    train, test = studies.golub()
    model = gs.SignatureClassifier("srss", C=1, class_weight=None)
    gs.tl.error_curve(train, "label", model, cv=None, test=test, sizes=range(1, 151, 10), preprocess=None)
    gs.tl.predict(test, model.fit(train, train.obs["label"]))
    test = test[test.obs["predict"].notna()]  # samples without a call are not judged
    order, expected = np.argsort(gs.GeneSelector("srss").fit(train.X, train.obs["label"]).ranks_), []
    for size in range(1, 151, 10):
        fitted = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-8)).fit(
            train.X[:, order[:size]], train.obs["label"]
        )
        expected.append((fitted.predict(test.X[:, order[:size]]) != test.obs["label"]).sum())
    assert gs.get.table(train, "error_curve")["test_errors"].tolist() == expected
