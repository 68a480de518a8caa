import tracemalloc
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, rand_score, silhouette_score

from genesift.clusters.agreement import agreement, contingency
from genesift.clusters.distances import distances_of
from genesift.clusters.extension import correlations
from genesift.clusters.hierarchy import LINKAGES, agglomerate
from genesift.clusters.kmeans import kmeans
from genesift.clusters.noise import anova_noise, gaussian_noise
from genesift.clusters.profiles import Profiles
from genesift.clusters.stability import co_clustering, stability

seeds = st.integers(0, 10_000)


def within_squares(X, labels):
    return sum(((X[labels == c] - X[labels == c].mean(axis=0)) ** 2).sum() for c in set(labels))


@given(seeds, st.integers(6, 40), st.integers(1, 9), st.integers(2, 6), st.booleans())
def test_no_single_move_improves_kmeans(seed, n, p, k, tied):
    X = np.random.default_rng(seed).normal(size=(n, p)).round(0 if tied else 9)
    labels = kmeans(X, k, n_init=2, random_state=seed)
    assert len(set(labels)) >= min(k, len(np.unique(X + 0.0, axis=0)))
    reached = within_squares(X, labels)
    for i in range(n):
        for c in range(k):
            assert within_squares(X, np.where(np.arange(n) == i, c, labels)) >= reached - 1e-9


def test_kmeans_is_as_good_as_scikit_learn():
    ratios = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(12, 8))[rng.integers(12, size=600)] * seed / 2 + rng.normal(size=(600, 8))
        ratios.append(within_squares(X, kmeans(X, 12)) / KMeans(12, n_init=10, random_state=0).fit(X).inertia_)
    assert max(ratios) < 1.01


@given(seeds, st.integers(2, 80), st.integers(1, 9), st.sampled_from(LINKAGES), st.sampled_from([1, 500, 10**6]))
def test_tree_equals_scipy_with_any_pool(seed, n, p, method, pool):
    X = np.random.default_rng(seed).normal(1000, 1, size=(n, p))
    tree, expected = agglomerate(X, method, pool_values=pool), linkage(X, method)
    np.testing.assert_allclose(tree.heights, expected[:, 2], rtol=1e-8)
    for k in range(1, min(n, 8)):
        assert adjusted_rand_score(tree.cut(k), fcluster(expected, k, "maxclust")) == 1


@pytest.mark.parametrize("method", ["average", "complete"])
def test_tree_on_squared_distances(method):
    X = np.random.default_rng(0).normal(size=(60, 5))
    expected = linkage(pdist(X, "sqeuclidean"), method)[:, 2]
    np.testing.assert_allclose(agglomerate(X, method, squared=True, pool_values=1).heights, expected)


@given(seeds, st.sampled_from(LINKAGES), st.sampled_from([1, 10**6]))
def test_tree_with_many_ties(seed, method, pool):
    X = np.random.default_rng(seed).integers(0, 3, size=(70, 3)) * 0.1
    distinct = np.unique(X, axis=0, return_inverse=True)[1].ravel()
    tree = agglomerate(X, method, pool_values=pool)
    assert adjusted_rand_score(tree.cut(distinct.max() + 1), distinct) == 1
    assert [len(set(tree.cut(k))) for k in range(1, 71)] == list(range(1, 71))


def test_tree_stays_within_its_pool():
    X = np.random.default_rng(0).normal(size=(3000, 4))
    agglomerate(X[:5], "average")
    tracemalloc.start()
    agglomerate(X, "average", pool_values=100_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2e6  # the distances alone would take 36 MB


@given(seeds, st.integers(2, 30), st.integers(1, 6), st.integers(1, 30))
def test_agreement_equals_scikit_learn_and_a_count(seed, n, k, m):
    rng = np.random.default_rng(seed)
    first, second = rng.integers(k, size=n), rng.integers(m, size=n)
    found = agreement(contingency(first, second))
    pairs = [(first[i] == first[j], second[i] == second[j]) for i, j in combinations(range(n), 2)]
    either = sum(map(any, pairs))
    assert found["jaccard"] == pytest.approx(sum(map(all, pairs)) / either if either else 1)
    assert found["pairs_in_first"] == pairs.count((True, False))
    assert found["rand"] == pytest.approx(rand_score(first, second))
    assert found["adjusted_rand"] == pytest.approx(adjusted_rand_score(first, second))


def test_agreement_of_many_objects_does_not_overflow():
    first, second = np.random.default_rng(0).integers(2, size=(2, 500_000))
    second[:250_000] = first[:250_000]
    assert agreement(contingency(first, second))["adjusted_rand"] == pytest.approx(adjusted_rand_score(first, second))


@given(seeds)
def test_pair_rates_equal_the_full_matrix(seed):
    labels = np.arange(20) % 3
    replicas = np.random.default_rng(seed).integers(-1, 4, size=(6, 20))
    full = np.array([[np.mean([r[i] == r[j] >= 0 for r in replicas]) for j in range(20)] for i in range(20)])
    np.fill_diagonal(full, np.nan)
    result = stability(labels, replicas)
    np.testing.assert_allclose(co_clustering(replicas), np.nan_to_num(full, nan=1))
    mates = [np.nanmean(full[i, labels == labels[i]]) for i in range(20)]
    np.testing.assert_allclose(result.objects["co_clustering"], mates)
    blocks = [[np.nanmean(full[np.ix_(labels == a, labels == b)]) for b in range(3)] for a in range(3)]
    np.testing.assert_allclose(result.between, blocks)


def test_stability_matches_clusters_one_to_one():
    labels = np.array([0, 0, 0, 0, 0, 1, 1])
    # The second replica shares 3 objects if cluster 0 takes its best partner, and 4 if it yields it.
    result = stability(labels, np.array([[1, 1, 1, 1, 1, 0, 0], [0, 0, 0, 1, 1, 0, 0]]))
    assert result.objects["stability"].tolist() == [0.5, 0.5, 0.5, 1, 1, 1, 1]
    np.testing.assert_allclose(result.clusters["jaccard"], [0.7, 0.7])


def test_silhouettes_equal_scikit_learn():
    rng = np.random.default_rng(0)
    X, partitions = rng.normal(50, 1, size=(700, 4)), [rng.integers(3, size=700), np.minimum(np.arange(700), 2)]
    np.testing.assert_allclose(
        [each.silhouette for each in distances_of(X, partitions)], [silhouette_score(X, each) for each in partitions]
    )


@given(seeds)
def test_correlations_use_the_shared_conditions(seed):
    rng = np.random.default_rng(seed)
    values = np.where(rng.random((8, 9)) < 0.3, np.nan, rng.normal(100, 1, size=(8, 9)))
    expected = pd.DataFrame(values.T).corr(min_periods=3).to_numpy()[:, :2]
    np.testing.assert_allclose(correlations(values, values[:2])[0], expected, atol=1e-8)


@pytest.mark.parametrize("objects", ["genes", "samples"])
def test_noise_and_permutations_work_by_gene(objects):
    rng = np.random.default_rng(0)
    X = rng.normal(0, 3, size=(3, 4000))[[0, 0, 1, 1, 1, 2]] + rng.normal(0, 0.5, size=(6, 4000))
    X[rng.random(X.shape) < 0.05] = np.nan
    by_sample = (lambda values: values.T) if objects == "genes" else (lambda values: values)
    profiles = Profiles(by_sample(X), objects)

    gaussian = gaussian_noise(profiles)
    assert gaussian.sd == pytest.approx(np.median(np.nanstd(X, axis=0, ddof=1)))
    assert np.nanstd(by_sample(gaussian.replica(rng).values) - X) == pytest.approx(gaussian.sd, rel=0.02)

    anova = anova_noise(profiles, np.array([0, 0, 1, 1, 1, -1]))
    assert anova.sd == pytest.approx(0.5, rel=0.02)  # raw residuals would give 0.39
    np.testing.assert_allclose(by_sample(anova.signal.values)[5], X[5])

    shuffled = by_sample(profiles.permuted(rng).values)
    np.testing.assert_array_equal(np.sort(shuffled, axis=0), np.sort(X, axis=0))
    assert np.mean(shuffled == X) < 0.25
    for values in (shuffled, by_sample(anova.replica(rng).values)):
        np.testing.assert_array_equal(np.isnan(values), np.isnan(X))
