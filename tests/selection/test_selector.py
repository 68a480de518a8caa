"""What holds for every selector: containers, gene order, labels and errors."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.utils.estimator_checks import check_estimator

import genesift as gs
from genesift.selection import METHODS

ALL = [*METHODS, "fusion"]
CONTAINERS = [
    sparse.csr_matrix,
    sparse.csc_array,
    sparse.coo_matrix,
    np.asfortranarray,
    pd.DataFrame,
    lambda X: X.astype(np.float32),
    lambda X: sparse.csr_array(X.astype(np.float32)),
]


@pytest.mark.parametrize("method", ["fusion", "ttest", "srss"])
def test_scikit_learn_conventions(method):
    results = check_estimator(gs.GeneSelector(method), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize("method", ALL)
def test_every_container_gives_the_dense_result(simulate, method):
    X, y = simulate(classes=3, ties=True, missing=0.03)
    whole = np.nan_to_num(X)
    pairs = [(X, make(X)) for make in CONTAINERS] + [(whole, whole.astype(np.int16))]
    for dense, other in pairs:
        expected, found = gs.GeneSelector(method).fit(dense, y), gs.GeneSelector(method).fit(other, y)
        assert_allclose(found.scores_, expected.scores_, rtol=1e-9, atol=1e-12)
        assert_array_equal(found.ranks_, expected.ranks_)


@pytest.mark.parametrize("method", ALL)
@pytest.mark.parametrize("n_copies", [3, 100])
def test_gene_order_does_not_matter_with_tied_scores(simulate, method, n_copies):
    X, y = simulate(genes=200, ties=True)
    frame = pd.DataFrame(np.hstack([X, X[:, :n_copies]])).add_prefix("g")
    first = gs.GeneSelector(method).fit(frame, y)
    second = gs.GeneSelector(method).fit(frame.sample(frac=1, axis=1, random_state=1), y)
    assert_array_equal(first.genes_, second.genes_)


@pytest.mark.parametrize("method", ["relieff", "svm_rfe"])
def test_many_samples_are_subsampled_alike_for_sparse_and_dense(simulate, method):
    X, y = simulate(400, classes=3, effect=2)
    dense, thin = (gs.GeneSelector(method, 15, max_samples=150).fit(M, y) for M in (X, sparse.csr_matrix(X)))
    assert_array_equal(dense.genes_, thin.genes_)
    assert (dense.genes_ < 15).sum() >= 12


def test_unlabelled_samples_are_left_out_and_counted(simulate):
    X, y = simulate()
    labels = [None, np.nan, "", "  ", *np.array(["b", "a"])[y[4:]]]
    fitted = gs.GeneSelector("ttest").fit(X, labels)
    assert (fitted.n_unlabelled_, fitted.classes_.tolist()) == (4, ["a", "b"])
    assert_allclose(fitted.scores_, gs.GeneSelector("ttest").fit(X[4:], y[4:]).scores_)


def test_transform_matches_genes_by_name(simulate):
    X, y = simulate()
    frame = pd.DataFrame(X).add_prefix("g")
    fitted = gs.GeneSelector("fisher", 5).fit(frame, y)
    pd.testing.assert_frame_equal(
        fitted.transform(frame.iloc[:, ::-1].assign(more=1.0)), frame.loc[:, fitted.get_support()]
    )
    with pytest.raises(gs.InputError, match=f"1 of the 5 genes .* missing .*{fitted.genes_[0]}"):
        fitted.transform(frame.drop(columns=fitted.genes_[0]))


@pytest.mark.parametrize("method", ALL)
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("row", [0, 44])
def test_infinite_values(simulate, method, container, row):
    X, y = simulate()
    X[row, 3] = -np.inf
    with pytest.raises(gs.InputError, match=r"infinite.*Floor"):
        gs.GeneSelector(method).fit(container(X), y)


@pytest.mark.parametrize(
    ("options", "labels", "message"),
    [
        ({}, ["a"] * 4, "only one class.*at least two"),
        ({}, ["a", "a", "a", "b"], "one sample in class 'b'.*merge"),
        ({}, ["a 1", "a 2", "b 1", "b 2"], "names samples, not groups"),
        ({}, [0.1, 0.2, 0.3, 0.4], "continuous"),
        ({}, [0, 0, 1], "one label for each sample"),
        ({"method": "t-test"}, [0, 0, 1, 1], "Did you mean 'ttest'"),
        ({"n_genes": 0}, [0, 0, 1, 1], "n_genes is 0"),
        ({"srss_weights": [1]}, [0, 0, 1, 1], "Give 3 numbers"),
        ({"method_weights": {"srss": 2}}, [0, 0, 1, 1], "method_weights"),
    ],
)
def test_errors_name_cause_and_remedy(options, labels, message):
    with pytest.raises(gs.InputError, match=message):
        gs.GeneSelector(**options).fit(np.eye(4), labels)


def test_text_in_the_matrix():
    frame = pd.DataFrame({"g1": [1.0, 2, 3, 4], "note": ["1", "high", "3", "4"]})
    with pytest.raises(gs.InputError, match=r"text in column 'note'.*sample table"):
        gs.GeneSelector().fit(frame, [0, 0, 1, 1])
