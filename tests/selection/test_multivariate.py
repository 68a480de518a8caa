"""ReliefF, stepwise regression, SVM-RFE, SRSS and fusion against plain loops."""

from itertools import zip_longest

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import genesift as gs
from genesift.selection import FUSED

CASES = [{}, {"classes": 3}, {"ties": True, "missing": 0.05}, {"classes": 4, "missing": 0.05}]


def imputed(X):
    return np.where(np.isnan(X), np.nanmean(X, axis=0), X)


def relieff(X, y):
    X = (X - X.min(axis=0)) / np.where(np.ptp(X, axis=0) > 0, np.ptp(X, axis=0), 1)
    prior, scores = np.bincount(y) / len(y), np.zeros(X.shape[1])
    for i in range(len(y)):
        differences = np.abs(X - X[i])
        nearest = [j for j in np.argsort(differences.sum(axis=1).round(9), kind="stable") if j != i]
        for k in set(y):
            mean = differences[[j for j in nearest if y[j] == k][:10]].mean(axis=0)
            scores += -mean if k == y[i] else mean * prior[k] / (1 - prior[y[i]])
    return scores / len(y)


@pytest.mark.parametrize("case", [*CASES, {"n": 13}, {"genes": 4400}, {"genes": 11, "ties": True}])
def test_relieff(simulate, case):
    X, y = simulate(**case)
    X[:, 3] = 2.0
    fitted = gs.GeneSelector("relieff").fit(X, y)
    assert_allclose(fitted.scores_, relieff(imputed(X), y), rtol=1e-9, atol=1e-13)
    assert fitted.ranks_[3] == X.shape[1]


def test_relieff_anchors_are_a_seeded_sample(simulate):
    X, y = simulate(effect=3)
    scores = [gs.GeneSelector("relieff", n_anchors=20, random_state=seed).fit(X, y).scores_ for seed in (0, 0, 1)]
    assert_array_equal(scores[0], scores[1])
    assert 0.9 < np.corrcoef(scores[0], scores[2])[0, 1] < 0.9999


def stepwise(X, y, n_candidates=1):
    """Return the final genes, and how many were removed on the way."""

    def rss(genes):
        design = np.column_stack([np.ones(len(y)), X[:, genes]])
        return ((y - design @ np.linalg.lstsq(design, y)[0]) ** 2).sum()

    def p(without, within, size):
        return n_candidates * stats.f.sf(
            (np.array(without) - within) / within * (len(y) - size - 1), 1, len(y) - size - 1
        )

    genes, n_removed = [], 0
    while len(genes) < min(100, len(y) - 2) and rss(genes) > 1e-20 * len(y):
        others = [g for g in range(X.shape[1]) if g not in genes]
        fits = [rss([*genes, g]) for g in others]
        if not p(rss(genes), min(fits), len(genes) + 1) < 0.05:
            break
        genes.append(others[np.argmin(fits)])
        while (
            exits := p([rss(genes[:i] + genes[i + 1 :]) for i in range(len(genes))], rss(genes), len(genes))
        ).max() > 0.1:
            del genes[exits.argmax()]
            n_removed += 1
    return genes, n_removed


@pytest.mark.parametrize("case", [*CASES, {"n": 20, "genes": 150}])
@pytest.mark.parametrize("corrected", [False, True])
def test_stepwise(simulate, case, corrected):
    X, y = simulate(**case)
    n_lists = y.max() + 1 if y.max() > 1 else 1
    n_candidates = n_lists * (imputed(X).std(axis=0) > 0).sum() if corrected else 1
    lists = [stepwise(imputed(X), (y == k) * 1.0, n_candidates)[0] for k in range(n_lists)]
    expected = list(dict.fromkeys(g for turn in zip_longest(*lists) for g in turn if g is not None))
    fitted = gs.GeneSelector("stepwise", stepwise_corrected=corrected).fit(X, y)
    assert fitted.genes_.tolist() == expected
    assert np.isnan(fitted.ranks_).sum() == X.shape[1] - len(expected)


def test_stepwise_removes_a_gene_that_later_ones_explain():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 25))
    y = (X[:, :3].sum(axis=1) > 0) * 1
    X[:, 3] = X[:, :3].sum(axis=1) + rng.normal(size=150)
    expected, n_removed = stepwise(X, y * 1.0)
    assert n_removed
    assert gs.GeneSelector("stepwise", stepwise_corrected=False).fit(X, y).genes_.tolist() == expected


def svm_rfe(X, y):
    Z, remaining, dropped = StandardScaler().fit_transform(X), np.arange(X.shape[1]), []
    while len(remaining) > 1:
        order = np.argsort((SVC(kernel="linear").fit(Z[:, remaining], y).coef_ ** 2).sum(axis=0))
        count = max(len(remaining) // 10, 1)
        dropped.extend(remaining[order[:count]])
        remaining = np.sort(remaining[order[count:]])
    return [remaining[0], *dropped[::-1]]


@pytest.mark.parametrize("case", CASES)
def test_svm_rfe(simulate, case):
    X, y = simulate(genes=1500, **case)
    assert gs.GeneSelector("svm_rfe").fit(X, y).genes_.tolist() == svm_rfe(imputed(X), y)[:100]


def test_svm_rfe_with_many_classes(simulate):
    X, y = simulate(55, 150, 11)
    assert gs.GeneSelector("svm_rfe").fit(X, y).genes_.tolist() == svm_rfe(X, y)[:100]


@pytest.mark.parametrize("n", [45, 1100])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
def test_srss(simulate, n, container):
    X, y = simulate(n)
    eigengenes = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)[0][:, :3].T
    squares = np.array([[stats.pearsonr(x, v).statistic ** 2 for v in (y, *eigengenes)] for x in X.T])
    assert_allclose(
        gs.GeneSelector("srss").fit(container(X), y).scores_, np.sqrt(squares[:, :3].sum(axis=1)), rtol=1e-9
    )
    weighted = gs.GeneSelector("srss", n_eigengenes=3, srss_weights=[2, 1, 0, 0.5]).fit(container(X), y)
    assert_allclose(weighted.scores_, np.sqrt(squares @ [2, 1, 0, 0.5]), rtol=1e-9)


@pytest.mark.parametrize("methods", [FUSED, ("srss", "moderated_t")])
def test_fusion_sums_capped_positions(simulate, methods):
    X, y = simulate(genes=400)
    ranks = np.array([gs.GeneSelector(method).fit(X, y).ranks_ for method in methods], dtype=float)
    weight = np.fmin(ranks, 101).sum(axis=0)
    uncapped = np.array([np.nan_to_num(row, nan=(np.nanmax(row) + 401) / 2) for row in ranks]).mean(axis=0)
    fitted = gs.GeneSelector("fusion" if methods == FUSED else methods).fit(X, y)
    assert_array_equal(np.argsort(fitted.ranks_), np.lexsort((uncapped, weight)))
    assert_array_equal(fitted.overlap_, (ranks <= 100) @ (ranks <= 100).T.astype(int))
