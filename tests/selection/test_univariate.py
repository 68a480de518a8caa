"""Scores and p-values against SciPy, limma and the formulas, one gene at a time."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import genesift as gs

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
LIMMA = json.loads(Path(__file__).with_name("limma.json").read_text())["cases"]


def against_rest(groups):
    return [(own, np.concatenate(groups[:k] + groups[k + 1 :])) for k, own in enumerate(groups)]


def fisher(groups):
    return max(abs(a.mean() - b.mean()) / (a.std(ddof=1) + b.std(ddof=1)) for a, b in against_rest(groups)), None


def welch(groups):
    if len(groups) == 2:
        result = stats.ttest_ind(*groups, equal_var=False)
        return abs(result.statistic), result.pvalue
    n, m, k = np.array([len(g) for g in groups]), np.array([g.mean() for g in groups]), len(groups)
    w = n / np.array([g.var(ddof=1) or 1e-22 for g in groups])
    h = ((1 - w / w.sum()) ** 2 / (n - 1)).sum()
    f = (w * (m - w @ m / w.sum()) ** 2).sum() / (k - 1) / (1 + 2 * (k - 2) / (k * k - 1) * h)
    return f, stats.f.sf(f, k - 1, (k * k - 1) / (3 * h))


def pooled(groups):
    statistic, p = stats.ttest_ind(*groups) if len(groups) == 2 else stats.f_oneway(*groups)
    return abs(statistic), p


def ks(groups):
    best = max((stats.ks_2samp(a, b) for a, b in against_rest(groups)), key=lambda r: round(r.statistic, 12))
    return best.statistic, min(best.pvalue * (len(groups) if len(groups) > 2 else 1), 1)


def correlation(groups):
    x, share = np.concatenate(groups), 1 / len(groups)
    return sum(share * (g.mean() - x.mean()) ** 2 for g in groups) / (x.var(ddof=1) * (1 - share)), None


def pearson(groups):
    fitted = np.concatenate([np.full(len(g), g.mean() if len(groups) > 2 else k) for k, g in enumerate(groups)])
    return abs(np.corrcoef(np.concatenate(groups), fitted)[0, 1]), pooled(groups)[1]


REFERENCES = [
    ("fisher", {}, fisher),
    ("ttest", {}, welch),
    ("ttest", {"equal_var": True}, pooled),
    ("ks", {}, ks),
    ("kruskal", {}, lambda groups: stats.kruskal(*groups)),
    ("correlation", {}, correlation),
    ("pearson", {}, pearson),
]


@pytest.mark.parametrize(("method", "options", "reference"), REFERENCES)
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("flaws", [{}, {"ties": True, "missing": 0.1}])
def test_equal_to_reference(simulate, method, options, reference, classes, flaws):
    X, y = simulate(genes=35, classes=classes, **flaws)
    X[:, 22] = np.where(np.isnan(X[:, 22]), np.nan, 0.1)
    fitted = gs.GeneSelector(method, **options).fit(X, y)
    varying = np.delete(np.arange(35), 22)
    scores, p = zip(
        *(reference([x[(y == k) & ~np.isnan(x)] for k in range(classes)]) for x in X.T[varying]), strict=True
    )
    assert_allclose(fitted.scores_[varying], scores, rtol=1e-9, atol=1e-12)
    assert (fitted.scores_[22], fitted.ranks_[22]) == (0, 35)
    if p[0] is None:
        assert fitted.pvalues_ is None
    else:
        assert_allclose(fitted.pvalues_[varying], p, rtol=1e-9)
        assert_allclose(fitted.qvalues_, stats.false_discovery_control(np.insert(p, 22, 1)), rtol=1e-9)


@pytest.mark.parametrize("name", LIMMA)
def test_moderated_t_equals_limma(name):
    case = LIMMA[name]
    fitted = gs.GeneSelector("moderated_t").fit(np.array(case["x"], dtype=float), case["y"])
    assert_allclose(fitted.scores_, case["score"], rtol=1e-6, atol=1e-9)
    assert_allclose(fitted.pvalues_, case["p"], rtol=1e-6)


@pytest.mark.parametrize("method", ["fisher", "ttest", "pearson", "kruskal", "ks", "moderated_t"])
def test_a_gene_that_only_one_class_expresses_is_best(simulate, method):
    X, y = simulate(classes=3, effect=0)
    X[:, 7] = (y == 1) * 5.0
    assert gs.GeneSelector(method).fit(X, y).ranks_[7] == 1


@pytest.mark.parametrize("method", ["fisher", "ttest", "ks", "kruskal", "pearson", "moderated_t"])
def test_a_gene_seen_in_one_class_or_none_has_no_score(simulate, method):
    X, y = simulate()
    X[y == 0, 0], X[:, 1] = np.nan, np.nan
    fitted = gs.GeneSelector(method).fit(X, y)
    assert sorted(fitted.ranks_[:2]) == [59, 60]
    assert np.isfinite(fitted.scores_).all()
