import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import sparse, stats
from sklearn.decomposition import PCA
from sklearn.metrics import confusion_matrix, roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale

import genesift as gs

OF_RESULTS = ["top_genes", "overlap", "purity", "pca", "signature_genes", "confusion", "roc", "class_probabilities"]
OF_RESULTS += ["error_curve", "selection_frequency"]
OF_GENES = ["gene_expression", "gene_histogram", "gene_ecdf"]


def _analysed(adata, test=None):
    gs.tl.rank_genes(adata, "kind", ["ttest", "fisher"])
    gs.tl.cluster_purity(adata, "kind", "ttest", max_genes=5, n_shuffles=2)
    gs.tl.fit_signature(adata, "kind", "ttest", n_genes=8, test=test)
    gs.tl.cross_validate(adata, "kind", gs.SignatureClassifier("ttest", n_genes=8, C=1), cv=3, n_repeats=2)
    return adata


def _texts(ax):
    return [text.get_text() for text in ax.texts]


def test_every_plot_draws_on_the_given_axes_whatever_the_names(annotated):
    adata = annotated(300, classes=4, missing=0.02)
    adata.var["symbol"] = [rf"$\bad{j}$ _é/" + "long" * 20 for j in range(60)]
    adata.obs["kind"] = adata.obs["kind"].replace({"T": "_hidden", "U": "$5 or $6 " * 9}).mask(np.arange(300) < 5)
    _analysed(adata)
    for name in OF_RESULTS + OF_GENES:
        ax = Figure(layout="constrained").add_subplot()
        assert getattr(gs.pl, name)(adata, *["g3"] * (name in OF_GENES), ax=ax) is ax
        ax.figure.draw_without_rendering()
        if name in ("pca", "signature_genes", "roc", "class_probabilities", "gene_histogram", "gene_ecdf"):
            assert len(ax.get_legend().get_texts()) == 4, name


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_pca_equals_scikit_learns(annotated, form):
    adata = annotated()
    gs.tl.rank_genes(adata, "kind", "ttest")
    expected = PCA(2).fit_transform(scale(adata[:, gs.get.table(adata).index[:6]].X))[adata.obs["kind"] == "NEG"]
    adata.X = form(adata.X)
    selected, random = (panel.collections[1].get_offsets() for panel in gs.pl.pca(adata, n_genes=6).child_axes)
    np.testing.assert_allclose(abs(selected), abs(expected), atol=1e-9)
    assert not np.allclose(abs(random), abs(expected), atol=0.1)


def test_a_model_is_drawn_on_the_values_that_it_saw(annotated):
    logged = annotated()
    raw = logged.copy()
    raw.X = 2**logged.X
    gs.tl.fit_signature(logged, "kind", "ttest", n_genes=5)
    gs.tl.fit_signature(raw, "kind", "ttest", n_genes=5, preprocess=gs.pp.Log())
    np.testing.assert_allclose(*(gs.pl.signature_genes(a).images[0].get_array() for a in (raw, logged)), atol=1e-9)


def test_accuracy_plots_show_the_calls(annotated):
    adata = _analysed(annotated(80, effect=0.6), annotated(30, effect=0.6, seed=1))
    calls, test = gs.get.table(adata, "cross_validate"), gs.get.table(adata, "fit_signature", "test")
    for key, table, repeats in ((None, calls, 2), ("fit_signature", test, 1)):
        expected = confusion_matrix(table["label"], table["predicted"]).ravel() / repeats
        assert [float(text) for text in _texts(gs.pl.confusion(adata, key))] == list(expected)
    auc = np.mean([roc_auc_score(run["label"] == "NEG", run["p_NEG"]) for _, run in calls.groupby("repeat")])
    x, y = gs.pl.roc(adata).lines[0].get_data()
    assert np.trapezoid(y, x) == pytest.approx(auc, abs=2e-3)
    heights = gs.pl.class_probabilities(adata).collections[0].get_offsets()[:, 1]
    np.testing.assert_allclose(np.sort(heights), np.sort(calls.groupby("sample")["p_BCR/ABL"].mean()))
    curves = {line.get_label(): line.get_ydata() for line in gs.pl.error_curve(adata, balanced=False).lines}
    assert list(curves) == ["Cross-validation", "Test set"]
    np.testing.assert_array_equal(curves["Test set"], gs.get.table(adata, "fit_signature", "error_curve")["test_error"])


def test_several_models_share_one_roc_plot_and_ties_make_a_slope(annotated):
    adata = annotated(80, effect=0.6)
    gs.tl.cross_validate(adata, "kind", KNeighborsClassifier(3), cv=3, n_repeats=1)
    gs.tl.shrunken_centroids(adata, "kind", outer_cv=3)
    models = {"cross_validate": "Neighbours", "shrunken_centroids": "Centroids"}
    for (key, name), line in zip(models.items(), gs.pl.roc(adata, models).lines, strict=False):
        calls, (x, y) = gs.get.table(adata, key, "calls"), line.get_data()
        assert line.get_label() == name
        assert np.trapezoid(y, x) == pytest.approx(roc_auc_score(calls["label"] == "NEG", calls["p_NEG"]), abs=2e-3)


def test_a_genes_plots_show_its_values(annotated):
    adata = annotated(missing=0.1)
    adata.var["symbol"] = ["TWICE", "TWICE", "ONCE", *[None] * 57]
    parts = [part.dropna().to_numpy() for _, part in adata.to_df()["g2"].groupby(adata.obs["kind"])]
    ax = gs.pl.gene_expression(adata, "ONCE", "kind")
    assert ax.get_xlabel() == "ONCE (g2)"
    np.testing.assert_array_equal(ax.collections[-1].get_offsets()[:, 0], np.sort(parts[1]))
    x, y = gs.pl.gene_ecdf(adata, "g2", "kind").lines[0].get_data()
    np.testing.assert_allclose(y[1:], stats.ecdf(parts[0]).cdf.evaluate(x[1:]))
    assert gs.pl.gene_histogram(adata, "g2", "kind").patches[0].get_data().values.sum() == pytest.approx(1)
    for gene, groupby, cause in (
        ("TWICE", "kind", "'g0', 'g1'"),
        ("X", "kind", "no gene 'X'"),
        ("g2", None, "groupby"),
    ):
        with pytest.raises(gs.InputError, match=cause):
            gs.pl.gene_expression(adata, gene, groupby)


def test_rank_plots_show_the_table(annotated):
    adata = _analysed(annotated())
    best = gs.get.table(adata).head(4)
    ax = gs.pl.top_genes(adata, n_genes=4)
    assert [text.get_text() for text in ax.get_yticklabels()] == list(best.index)
    assert [int(text) for text in _texts(ax)] == list(best[["ttest_rank", "fisher_rank"]].to_numpy().ravel())


def test_what_cannot_be_drawn_says_why(annotated):
    adata = annotated()
    with pytest.raises(gs.InputError, match="no result 'cross_validate'"):
        gs.pl.confusion(adata)
    gs.tl.fit_signature(adata, "kind", "ttest", n_genes=3)
    with pytest.raises(gs.InputError, match="no calls on unseen samples"):
        gs.pl.roc(adata, "fit_signature")
    with pytest.raises(gs.InputError, match="no longer has"):
        gs.pl.pca(adata[:, 30:])
    adata.obs = pd.DataFrame(index=adata.obs_names)
    gs.tl.predict(adata, gs.get.model(adata))
    assert gs.pl.class_probabilities(adata).get_xlabel() == "Samples, by call"
    with pytest.raises(gs.InputError, match="no labels"):
        gs.pl.confusion(adata)
