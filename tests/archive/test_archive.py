"""What each format version stored still opens whole, predicts as it did, and makes a report."""

import json
from pathlib import Path
from urllib.parse import unquote

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import genesift as gs
from genesift.get._results import FORMAT_VERSION


@pytest.fixture(params=sorted(folder.name for folder in Path(__file__).parent.glob("v*")))
def archive(request):
    folder = Path(__file__).with_name(request.param)
    return folder, gs.read(folder / "results.h5ad"), json.loads((folder / "expected.json").read_text())


def test_results(archive, tmp_path):
    _, adata, expected = archive
    assert set(gs.get.results(adata)) == set(expected["tables"])
    for key, tables in expected["tables"].items():
        assert gs.get.params(adata, key)
        for name, shape in tables.items():
            table = gs.get.table(adata, key, name)
            assert len(table) == shape[0]
            stored = adata.uns[key]["tables"][name].rename(columns=unquote)
            assert list(stored.columns) == shape[1:]
            if name == "calls" and gs.get.results(adata)[key] != "predict":
                assert list(table.columns[:5]) == ["sample", "repeat", "fold", "label", "predicted"]
                table = table if "sample" in stored else table.set_index("sample")
            pd.testing.assert_frame_equal(table[stored.columns], stored, check_index_type=False)
    gs.write_report(adata, tmp_path / "report.html")
    assert "BCR/ABL" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_models(archive):
    folder, adata, expected = archive
    assert set(expected["probabilities"]) >= {"plr", "svm", "svm_rbf", "shrunken_centroids", "stam"}
    for key, probabilities in expected["probabilities"].items():
        for model in gs.load_model(folder / f"{key}.genesift"), gs.get.model(adata, key):
            assert_allclose(model.predict_proba(adata.to_df())[:, 0], probabilities, atol=1e-12)


def test_symptoms_that_were_never_tested_are_named_for_their_genes(archive):
    folder, adata, _ = archive
    if adata.uns["stam"]["genesift_format"] > 1:
        return
    symptoms, drivers = (gs.get.table(adata, "stam", name) for name in ("symptoms", "drivers"))
    assert len(symptoms)
    assert not symptoms["supported"].any()
    assert all(genes.startswith(label) for genes, label in zip(symptoms["genes"], symptoms["label"], strict=True))
    gs.tl.predict(adata, gs.load_model(folder / "stam.genesift"), key_added="anew")
    for table in drivers, gs.get.table(adata, "anew", "drivers"):
        assert table["label"].tolist() == symptoms["label"][table["node"]].tolist()


def test_a_newer_format_is_refused(archive):
    adata = archive[1]
    adata.uns["stam"]["genesift_format"] = FORMAT_VERSION + 1
    with pytest.raises(gs.InputError, match="Upgrade genesift"):
        gs.get.table(adata, "stam")
