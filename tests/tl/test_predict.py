import anndata
import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import genesift as gs

GENES = [f"g{n}" for n in range(30)]
SETS = {"a": GENES[:2], "b/c": GENES[2:9], "d": GENES[9:]}


def study(seed):
    labels = np.array(["BCR/ABL", "T", "NEG"] * 12, dtype=object)
    X = np.random.default_rng(seed).normal(8, 1, (36, 30))
    X[:, :3] += 6 * (np.unique(labels) == labels[:, None])
    obs = pd.DataFrame({"kind": labels}, index=[f"s{seed}-{n}" for n in range(36)])
    return AnnData(X, obs=obs, var=pd.DataFrame(index=GENES))


def fit(model, adata=None):
    adata = study(0) if adata is None else adata
    return model.fit(gs.get.expression(adata), adata.obs["kind"])


@pytest.mark.parametrize(
    "model", [gs.ShrunkenCentroids(), gs.SignatureClassifier("ttest", n_genes=3), gs.StAM(SETS)], ids=str
)
def test_calls_from_a_file_in_any_gene_order_and_layout(model, tmp_path):
    new = study(1)
    gs.save_model(fit(model), tmp_path / "model")
    expected = model.predict_proba(new.X)
    shuffled = new[:, ::-1].copy()
    shuffled.layers["sparse"] = sparse.csr_matrix(shuffled.X)
    shuffled.write_h5ad(tmp_path / "new.h5ad")
    backed = anndata.read_h5ad(tmp_path / "new.h5ad", backed="r")
    for adata, layer in [(shuffled, None), (shuffled, "sparse"), (new[:1], None), (backed, None)]:
        gs.tl.predict(adata, tmp_path / "model", layer=layer)
        table = gs.get.table(adata, "predict")
        np.testing.assert_allclose(table[["p_BCR/ABL", "p_NEG", "p_T"]], expected[: adata.n_obs], atol=1e-12)
        assert table.index.tolist() == adata.obs_names.tolist()
        assert adata.obs["predict"].tolist() == table["predicted"].tolist() == adata.obs["kind"].tolist()
    assert "predict" not in new.obs
    shuffled.write_h5ad(tmp_path / "called.h5ad")
    assert "p_BCR/ABL" in gs.get.table(anndata.read_h5ad(tmp_path / "called.h5ad"), "predict")


def test_labels_score_the_calls_of_any_classifier():
    new = study(1)
    new.obs.iloc[[0, 1], 0] = ["T", None]
    called = gs.tl.predict(new, fit(LogisticRegression(max_iter=1000)), groupby="kind", copy=True)
    summary = gs.get.summary(called, "predict")
    assert (summary["n_errors"], summary["n_unlabelled"], summary["accuracy"]) == (1, 1, pytest.approx(34 / 35))
    assert gs.get.table(called, "predict", "confusion").loc["T"].tolist() == [1, 0, 11]
    assert not new.uns


def test_symptoms_explain_each_call_and_the_rest_is_scored():
    new = study(1)
    gs.tl.predict(new, fit(make_pipeline(gs.pp.Log(), gs.StAM(SETS, positive="T"))), groupby="kind")
    assert gs.get.table(new, "predict")["label"].tolist() == ["rest", "T", "rest"] * 12
    assert gs.get.table(new, "predict", "confusion").sum(axis=1).to_dict() == {"T": 12, "rest": 24}
    drivers, nodes = (gs.get.table(new, "predict", name) for name in ("drivers", "probabilities"))
    assert set(drivers["term"]) == set(gs.get.table(new, "predict", "symptoms")["term"]) >= {"b/c"}
    np.testing.assert_allclose(drivers.groupby("sample")["contribution"].sum()[nodes.index], nodes.iloc[:, 0])
    assert gs.pl.symptom_drivers(new, "s1-1", key="predict").get_title() == "Sample s1-1"


def test_a_model_without_symptoms_still_calls():
    noise = study(0)[:, 9:].copy()
    gs.tl.predict(noise, fit(gs.StAM(SETS, positive="T"), noise))
    assert gs.get.table(noise, "predict", "drivers").empty
    assert set(noise.obs["predict"]) == {"rest"}


def test_errors_change_nothing():
    model, new = fit(gs.SignatureClassifier("ttest", n_genes=3)), study(1)
    raw = AnnData(2**new.X, var=new.var)
    for adata, given, options, message in [
        (new[:, 3:].copy(), model, {}, "a call needs 15%. Missing are 'g0', 'g1', 'g2'"),
        (raw, fit(make_pipeline(gs.pp.Impute(), LogisticRegression())), {}, "looks raw"),
        (new, gs.ShrunkenCentroids(), {}, "Call fit first"),
        (new, fit(gs.GeneSelector("ttest")), {}, "model is a GeneSelector"),
        (new, "absent.genesift", {}, "Cannot open the model absent.genesift"),
        (new, model, {"groupby": "kind", "key_added": "kind"}, "overwrite the labels"),
        (new, model, {"groupby": "knid"}, "Did you mean 'kind'"),
    ]:
        with pytest.raises(gs.InputError, match=message):
            gs.tl.predict(adata, given, **options)
        assert not adata.uns
        assert "predict" not in adata.obs
