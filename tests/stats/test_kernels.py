"""Properties of the shared kernels, on awkward matrices."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats

from genesift.stats.exponential import exp
from genesift.stats.moments import class_moments
from genesift.stats.ranks import rank_sums
from genesift.stats.sparse import csc_block, gene_products, row_sum, to_csc
from genesift.stats.tails import f_tail, ks_tail
from genesift.stats.testing import fdr, permutation_p
from genesift.study.matrix import multiply

AWKWARD = [0.0, -0.0, 5e-324, -5e-324, 0.3, 0.1 + 0.2, -0.3, -(0.1 + 0.2), 1.0, np.nan, -np.nan]
VALUES = st.one_of(st.sampled_from(AWKWARD), st.floats(-1e3, 1e3))
MATRICES = arrays(float, st.tuples(st.integers(6, 25), st.integers(1, 5)), elements=VALUES, fill=st.nothing())
CONTAINERS = st.sampled_from([np.asarray, np.asfortranarray, sparse.csr_matrix, sparse.csc_matrix])


@given(MATRICES, CONTAINERS)
def test_moments(X, container):
    codes = np.arange(len(X)) % 4 - 1
    own = class_moments(container(X), codes, 3)
    for found, row, rows in [*((own, k, codes == k) for k in range(3)), (own.pooled(), 0, codes >= 0)]:
        for g, x in enumerate(X[rows].T):
            x = x[~np.isnan(x)]
            expected = (len(x), x.mean(), x.var() * len(x)) if len(x) else (0, 0, 0)
            assert_allclose([found.count[row, g], found.mean[row, g], found.squares[row, g]], expected, 1e-9, 1e-8)


def test_moments_survive_a_large_offset():
    X = np.random.default_rng(0).normal(size=(50, 3))
    assert_allclose(class_moments(X + 1e8).variance[0], X.var(axis=0, ddof=1), rtol=1e-6)


@given(MATRICES, CONTAINERS)
def test_rank_sums(X, container):
    codes = np.arange(len(X)) % 3
    found = rank_sums(container(X), codes, 3)
    for g, x in enumerate(X.T):
        labels, x = codes[~np.isnan(x)], x[~np.isnan(x)]
        runs = np.unique(x, return_counts=True)[1]
        assert found.ties[g] == (runs**3 - runs).sum()
        for k in range(3):
            own, rest = x[labels == k], x[labels != k]
            assert found.sums[k, g] == stats.rankdata(x)[labels == k].sum()
            gaps = [abs((own <= v).sum() * len(rest) - (rest <= v).sum() * len(own)) for v in x]
            assert found.gaps[k, g] == max(gaps, default=0)


@given(MATRICES, CONTAINERS)
def test_products(X, container):
    weights, fill = np.arange(2.0 * X.shape[1]).reshape(-1, 2), np.arange(X.shape[1]) + 1.0
    X, holed = np.where(np.isnan(X), fill, X), container(X)
    assert_allclose(multiply(holed, weights, fill), X @ weights, atol=1e-9)
    if sparse.issparse(holed):
        assert_allclose(gene_products(container(X), X), X.T @ X, atol=1e-7)
        assert_array_equal(csc_block(container(X), slice(1, X.shape[1])).toarray(), X[:, 1:])


@pytest.mark.parametrize(("m", "n"), [(1, 5), (7, 7), (82, 64), (9, 700), (900, 1100), (100, 10_050), (6000, 12_000)])
def test_ks_p_values(m, n):
    rng = np.random.default_rng(m)
    tests = [
        stats.ks_2samp(rng.normal(shift, size=m), rng.normal(size=n)) for shift in (0, 0.02, 0.05, 0.1, 0.3, 0.7, 9)
    ]
    gaps = np.array([round(test.statistic * m * n) for test in tests], dtype=float)
    found = ks_tail(gaps, np.full(7, float(m)), np.full(7, float(n)))
    assert_allclose(found, [test.pvalue for test in tests], rtol=1e-9, atol=1e-300)


@given(st.floats(0, 1e4), st.integers(1, 40), st.floats(1, 2e5))
def test_f_tail(f, df1, df2):
    values = f * np.logspace(-6, 0, 200)
    assert_allclose(f_tail(values, df1, df2), stats.f.sf(values, df1, df2), rtol=1e-9, atol=1e-250)


@given(st.lists(st.floats(0, 1), min_size=1))
def test_fdr(p):
    assert_allclose(fdr([np.nan, *p]), [np.nan, *stats.false_discovery_control(p)], atol=1e-300)


def test_permutation_p_counts_ties_and_the_observation():
    assert_allclose(permutation_p([2, 9, np.nan], [[1, 1, 1], [2, 2, 2], [3, 3, 3]]), [3 / 4, 1 / 4, np.nan])


@given(st.floats(-700, 700))
def test_exponential(x):
    assert exp(x) == pytest.approx(np.exp(x), rel=1e-13, abs=0)


@given(MATRICES)
def test_row_sums_and_the_change_of_layout(X):
    X = np.nan_to_num(X)
    stored, rows = sparse.csr_matrix(X), np.array([4, 0, 2])
    assert_allclose(row_sum(stored, rows, X[rows, 0]), X[rows, 0] @ X[rows], atol=1e-7)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("genesift.stats.sparse.STREAM_VALUES", 1)
        assert_array_equal(to_csc(stored).toarray(), X)
