"""The genes for and against a sample, against what moving one gene to its mean does to the model's own answer."""

import numpy as np
import pytest

import genesift as gs


def _at_the_mean(train, sample):
    """Copies of a sample, each with one gene at its training mean; and last the sample as it is."""
    copies = train.to_df().iloc[np.zeros(train.n_vars + 1, int)].copy()
    copies[:] = np.where(np.eye(len(copies), train.n_vars), train.X.mean(axis=0), sample.X)
    return copies


def _check(rows, expected, genes):
    order = np.argsort(-expected)
    listed = [*order[:5][expected[order[:5]] > 1e-12], *order[-5:][expected[order[-5:]] < -1e-12]]
    assert list(rows["gene"]) == list(genes[listed])
    np.testing.assert_allclose(rows["contribution"], expected[listed], atol=1e-9)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("tool", ["fit_signature", "shrunken_centroids"])
def test_contributions_are_the_change_in_the_log_odds_of_the_call(annotated, tool, classes):
    both = annotated(70, classes=classes)
    train, new = both[:50].copy(), both[50:].copy()
    options = {"n_genes": 14} if tool == "fit_signature" else {"threshold": 0.5, "outer_cv": None}
    getattr(gs.tl, tool)(train, "kind", **options)
    model = gs.get.model(train, tool)
    gs.tl.predict(new, model)
    drivers, calls = gs.get.table(new, "predict", "gene_drivers"), gs.get.table(new, "predict")
    for name in new.obs_names[:4]:
        rows, log_p = drivers[drivers["sample"] == name], np.log(model.predict_proba(_at_the_mean(train, new[name])))
        first, second = np.argsort(-log_p[-1])[:2]
        odds = log_p[:, first] - log_p[:, second]
        _check(rows, odds[-1] - odds[:-1], train.var_names)
        assert set(rows["predicted"]) == {calls.loc[name, "predicted"]}
        assert list(rows["speaks_for"]) == list(model.classes_[np.where(rows["contribution"] > 0, first, second)])


@pytest.mark.parametrize("outcome", [gs.Survival("days", "died"), gs.Continuous("days")])
def test_contributions_are_the_change_in_the_score(annotated, outcome):
    both = annotated(90)
    both.obs = both.obs.assign(days=np.exp(both.X[:, :3].sum(axis=1) / 4), died=np.arange(90) % 4 > 0)
    train, test = both[:60].copy(), both[60:].copy()
    gs.tl.fit_signature(train, outcome, n_genes=12, test=test)
    for table, sample in ("gene_drivers", train[0]), ("test_gene_drivers", test[0]):
        scores = gs.get.model(train).predict(_at_the_mean(train, sample))
        drivers = gs.get.table(train, "fit_signature", table)
        _check(drivers[drivers["sample"] == sample.obs_names[0]], scores[-1] - scores[:-1], train.var_names)


def test_a_sample_without_a_call_and_a_curved_rule_have_no_genes(annotated):
    adata = annotated()
    gs.tl.fit_signature(adata, "kind", "ttest", "svm_rbf", n_genes=5, key_added="curved")
    assert "gene_drivers" not in gs.get.table_names(adata, "curved")
    gs.tl.fit_signature(adata, "kind", "ttest", n_genes=5)
    adata.X[0] = np.nan
    with pytest.warns(match="No call"):
        gs.tl.predict(adata, gs.get.model(adata))
    assert set(gs.get.table(adata, "predict", "gene_drivers")["sample"]) == set(adata.obs_names[1:])
