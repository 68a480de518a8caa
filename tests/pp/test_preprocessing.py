import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import genesift as gs
from genesift.study.matrix import to_dense

CONTAINERS = pytest.mark.parametrize("container", [np.array, sparse.csr_matrix, sparse.csc_matrix])


@pytest.fixture
def counts():
    rng = np.random.default_rng(0)
    return rng.poisson(rng.gamma(0.5, 20, 40) * rng.uniform(0.5, 2, (12, 1)))


@pytest.mark.parametrize(
    "step", [gs.pp.Clip(0, 5), gs.pp.Log(offset=1000), gs.pp.AutoScale(), gs.pp.Impute(), gs.pp.VariationFilter()]
)
def test_scikit_learn_conventions(step):
    assert sum(result["status"] == "passed" for result in check_estimator(step, on_skip=None)) > 40


@CONTAINERS
def test_changes_of_scale(counts, container):
    depth = counts.sum(axis=1, keepdims=True)
    for function, options, expected in [
        (gs.pp.clip, {"ceiling": 20}, np.minimum(counts, 20)),
        (gs.pp.log, {"base": 10, "offset": 1}, np.log10(counts + 1)),
        (gs.pp.log_cpm, {}, np.log2(counts / depth * 1e6 + 1)),
        (gs.pp.auto_scale, {}, np.log2(counts / depth * np.median(depth) + 1)),
    ]:
        adata = AnnData(container(counts), layers={"counts": container(counts)})
        function(adata, **options)
        assert type(adata.X) is type(adata.layers["counts"])
        assert_allclose(to_dense(adata.X), expected)
        function(adata, layer="counts", **options)
        assert_allclose(to_dense(adata.layers["counts"]), expected)


def test_a_view_leaves_its_parent_alone_and_a_failure_changes_nothing(counts):
    parent = AnnData(counts.copy())
    view = parent[:5]
    gs.pp.log(view, offset=1)
    assert_allclose(view.X, np.log2(counts[:5] + 1))
    with pytest.raises(gs.InputError, match=r"no logarithm.*Floor"):
        gs.pp.log(parent)
    assert_array_equal(parent.X, counts)


def test_auto_scale_treats_new_data_as_it_did_the_training_data():
    rng = np.random.default_rng(0)
    logs = rng.normal(8, 2, (10, 200))
    assert_array_equal(gs.pp.AutoScale().fit_transform(logs), logs)
    raw = 2**logs
    raw[0, :3] = [-10, -30, -50]
    step = gs.pp.AutoScale().fit(raw)
    assert_allclose(step.transform(raw[[4]]), np.log2(np.maximum(raw[[4]], 30)))
    with pytest.raises(gs.InputError, match="looks logged"):
        step.transform(logs)


def test_extra_genes_do_not_change_depth(counts):
    frame = pd.DataFrame(counts).add_prefix("g")
    step = gs.pp.LogCPM().fit(frame)
    pd.testing.assert_frame_equal(step.transform(frame.iloc[:, ::-1].assign(more=500)), step.transform(frame))


@CONTAINERS
@pytest.mark.parametrize("strategy", ["mean", "median"])
def test_imputation_learns_from_training_samples(simulate, container, strategy):
    X, _ = simulate(ties=True, missing=0.2)
    found = gs.pp.Impute(strategy).fit(container(X[:30])).transform(container(X[30:]))
    assert_allclose(to_dense(found), SimpleImputer(strategy=strategy).fit(X[:30]).transform(X[30:]), atol=1e-12)


@CONTAINERS
def test_variation_filters(counts, container):
    adata, low, high = AnnData(container(counts * 1.0)), counts.min(axis=0), counts.max(axis=0)
    kept = gs.pp.filter_genes(adata, min_fold=5, min_range=10, copy=True).var_names.astype(int)
    assert_array_equal(kept, np.flatnonzero((high > 5 * low) & (high - low > 10)))
    gs.pp.filter_genes(adata, n_top=7)
    assert set(adata.var_names.astype(int)) == set(np.argsort(counts.var(axis=0))[-7:])
    with pytest.raises(gs.InputError, match="No gene passes"):
        gs.pp.filter_genes(adata, min_sd=1e9)


@CONTAINERS
@pytest.mark.parametrize(("method", "expected"), [("max_mean", [8, 8]), ("max_variance", [0, 4]), ("mean", [4, 6])])
def test_collapse(container, method, expected):
    var = pd.DataFrame({"entrez": [7157, np.nan, 7157, 1]}, index=list("abcd"))
    adata = AnnData(container(np.array([[0.0, 1, 8, 3], [4, 1, 8, 5]])), var=var)
    gs.pp.collapse_probes(adata, "entrez", method)
    assert adata.var_names.tolist() == ["7157", "1"]
    assert_allclose(to_dense(adata.X).T, [expected, [3, 5]])


def test_a_pipeline_keeps_gene_names_and_is_saved_whole(simulate, tmp_path):
    X, y = simulate(effect=3, missing=0.02)
    frame = pd.DataFrame(2 ** (X / 2 + 8)).add_prefix("p")
    genes = {f"p{j}": f"G{j // 2}" for j in range(60)}
    steps = gs.pp.Clip(20), gs.pp.VariationFilter(n_top=50), gs.pp.Log(), gs.pp.Impute(), gs.pp.CollapseProbes(genes)
    model = make_pipeline(*steps, gs.SignatureClassifier("ttest", n_genes=3)).fit(frame, y)
    assert set(model[-1].genes_) <= {f"G{j}" for j in range(5)}
    gs.save_model(model, tmp_path / "model")
    assert_array_equal(gs.load_model(tmp_path / "model").predict_proba(frame.iloc[:, ::-1]), model.predict_proba(frame))
