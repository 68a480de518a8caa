"""New data from the training platform: on another scale, damaged, of another kind, or with genes missing."""

from pathlib import Path

import numpy as np
import pytest
from anndata import AnnData
from numpy.testing import assert_allclose
from scipy import sparse

import genesift as gs

CASES = Path(__file__).with_name("cases")
pytestmark = pytest.mark.filterwarnings("ignore:No call is made", "ignore:.*repeated or blank")


@pytest.fixture(scope="module")
def leukemia():
    """Two halves of the BCR/ABL and NEG cases of B cells, and the T cells."""
    adata = gs.datasets.leukemia()
    b_cells = adata.obs["BT"].astype(str).str.startswith("B")
    cases = adata[b_cells & adata.obs["mol.biol"].isin(["BCR/ABL", "NEG"])]
    return cases[::2].copy(), cases[1::2].copy(), adata[~b_cells].copy()


@pytest.fixture(scope="module", params=[gs.SignatureClassifier, gs.ShrunkenCentroids])
def model(request, leukemia):
    return request.param().fit(leukemia[0], leukemia[0].obs["mol.biol"])


def changed(adata, change):
    adata = adata.copy()
    adata.X = change(adata.X.astype(float))
    return adata


def test_data_like_the_training_data_is_called_as_it_is(leukemia, model, called):
    calls, summary = called(leukemia[1], model)
    made = (calls["status"] == "ok").to_numpy()
    assert made.mean() > 0.95
    assert (summary["alignment"], summary["depends_on_other_samples"], summary["coverage"]) == ("none", False, 1)
    assert_allclose(calls.filter(regex="^p_")[made], model.predict_proba(leukemia[1])[made], atol=1e-9)


@pytest.mark.parametrize("align", ["auto", "sample"])
@pytest.mark.parametrize("change", [lambda X: X + 1, lambda X: X * np.log10(2), lambda X: 10 * 2**X])
def test_another_scale_gives_the_same_calls(leukemia, model, called, change, align):
    expected = called(leukemia[1], model)[0]
    calls, summary = called(changed(leukemia[1], change), model, align=align)
    clear = (expected["p_NEG"] - 0.5).abs() > 0.1
    assert calls["predicted"][clear].tolist() == expected["predicted"][clear].tolist()
    assert (summary["alignment"], summary["depends_on_other_samples"]) == ("rescaled", align == "auto")


def test_an_estimator_is_never_sure_of_drifted_rows_and_takes_each_alone(leukemia, model):
    X = leukemia[1].to_df().copy()
    expected, X.iloc[:20] = model.predict_proba(X), X.iloc[:20] + 1
    with pytest.warns(gs.GenesiftWarning, match="20 of the 39 samples are not like the training data"):
        found = model.predict_proba(X)
    assert_allclose(found[20:], expected[20:])
    assert found[:20].max() <= 0.6
    assert (found.argmax(axis=1) == expected.argmax(axis=1)).mean() > 0.9
    with pytest.warns(gs.GenesiftWarning):
        assert_allclose(model.predict_proba(X.iloc[[3]]), found[[3]], atol=1e-6)


def test_damaged_samples_get_a_reason_and_no_call(leukemia, model, called):
    new = leukemia[1].copy()
    new.X[0], new.X[1], new.X[2] = np.nan, 0, np.random.default_rng(0).permutation(new.X[2])
    new.X[3, 50:] = np.nan
    reasons = ["no values", "no values", "genes do not match their ids", "too few genes measured"]
    with pytest.warns(gs.GenesiftWarning, match=r"No call is made.*no values \(2\)"):
        calls, summary = called(new, model, groupby="mol.biol")
    assert calls["status"][:4].tolist() == reasons
    assert calls.filter(regex="^p_")[:4].isna().all(axis=None)
    assert summary["n_unseen"] == new.n_obs - summary["n_without_call"]
    assert [called(new[[row]], model)[0]["status"].item() for row in range(3)] == reasons[:3]


def test_a_class_never_seen_is_marked(leukemia, model, called):
    assert (called(leukemia[2], model)[0]["status"] == "unlike any training class").mean() > 0.8


def test_missing_genes_down_to_the_stated_coverage(leukemia, called):
    train, new, _ = leukemia
    model = gs.SignatureClassifier(n_genes=50).fit(train, train.obs["mol.biol"])
    expected = called(new, model)[0]
    calls, summary = called(new[:, new.var_names != model.genes_[0]], model)
    assert (summary["coverage"], summary["alignment"]) == (0.98, "none")
    assert (calls["predicted"] == expected["predicted"]).mean() > 0.9
    assert called(new[:, list(model.genes_)], model)[1]["alignment"] == "none"
    with pytest.raises(gs.InputError, match="a call needs 15%"):
        called(new[:, list(model.genes_[:3])], model)
    with pytest.raises(gs.InputError, match="align='none' needs 50%"):
        called(new[:, ~new.var_names.isin(model.genes_[:30])], model, align="none")


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_matrix])
def test_a_model_of_counts_does_without_a_gene(laboratory, called, layout):
    train, new = (changed(laboratory(seed=seed), lambda X: layout(np.round(2**X))) for seed in (0, 1))
    gs.tl.fit_signature(train, "kind", n_genes=20)
    model = gs.get.model(train, "fit_signature")
    calls, summary = called(new[:, new.var_names != model[-1].genes_[0]], model, groupby="kind")
    assert (summary["coverage"], summary["alignment"], summary["accuracy"]) == (0.95, "none", 1)
    assert calls["predicted"].notna().all()


def fitted_to_case(name):
    train = gs.read(CASES / name, CASES / "01_sheet.csv")
    gs.tl.fit_signature(train, "status")
    return gs.get.model(train, "fit_signature")


def test_intensities_times_ten(called):
    model = fitted_to_case("01_train.csv")
    for name in "01_new_same.csv", "01_new_x10.csv":
        assert called(gs.read(CASES / name), model)[0]["predicted"].tolist() == ["ill"] * 5 + ["well"] * 5


def test_repeated_symbols_in_any_row_order(called):
    model = fitted_to_case("15_train.csv")
    first, second = (called(gs.read(CASES / name), model)[0] for name in ("15_new.csv", "15_new_reversed.csv"))
    assert_allclose(first["p_ill"], second["p_ill"])
    swapped = gs.read(CASES / "15_new.csv")
    swapped.X[:, [0, -1]] = swapped.X[:, [-1, 0]]
    assert_allclose(called(swapped, model)[0]["p_ill"], first["p_ill"])
    assert_allclose(first["p_ill"], model.predict_proba(gs.read(CASES / "15_new.csv").to_df())[:, 0])


def test_single_cells_of_any_depth_keep_their_calls(called):
    rng, kind = np.random.default_rng(0), np.arange(600) % 2
    rates = rng.lognormal(-3, 1.5, 1500) * np.where(kind[:, None] & (np.arange(1500) < 100), 6, 1)
    counts = sparse.csr_matrix(rng.poisson(rates * rng.lognormal(0, 0.6, (600, 1))))
    cells = AnnData(counts, {"kind": kind.astype(str)})
    train = cells[:300].copy()
    gs.tl.shrunken_centroids(train, "kind", groups=False, outer_cv=None)
    calls, summary = called(cells[300:], gs.get.model(train, "shrunken_centroids"))
    assert ((calls["status"] == "ok") & (calls["alignment"] == "none")).mean() > 0.95
    assert not summary["depends_on_other_samples"]


@pytest.mark.parametrize("seed", range(4))
def test_a_class_that_raises_a_whole_panel_is_not_rescaled_away(called, seed):
    kind = np.arange(80) % 2
    panel = AnnData(np.random.default_rng(seed).normal(8, 1, (80, 12)) + 3 * kind[:, None])
    model = gs.ShrunkenCentroids().fit(panel[:40], kind[:40])
    for rows in np.arange(40, 80), np.arange(41, 80, 2):
        calls, summary = called(panel[rows], model)
        assert summary["alignment"] == "none"
        assert calls["predicted"].tolist() == (model.decision_function(panel[rows]) > 0).tolist()


def test_a_few_marker_genes_alone_are_not_taken_for_another_scale():
    adata = gs.datasets.leukemia()
    values, lineage = adata.to_df(), adata.obs["BT"].str[0]
    model = gs.SignatureClassifier("ttest", n_genes=10).fit(values[::2], lineage[::2])
    markers = values[1::2][model.genes_]
    assert np.allclose(model.predict_proba(markers), model.predict_proba(values[1::2]))
    with pytest.warns(gs.GenesiftWarning, match="64 of the 64 samples are not like"):
        model.predict_proba(markers - 6)
