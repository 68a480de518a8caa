import io
import json
import pickle
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from scipy import sparse
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import genesift as gs
from genesift.io import models
from genesift.io.models._classes import CLASSES, class_named, name_of

Y = np.array(["BCR/ABL", "<é>", "c"] * 10, dtype=object)
GENES = [f"g{n}" for n in range(20)]
X = pd.DataFrame(np.random.default_rng(0).gamma(20, 0.3, (30, 20)), columns=GENES)
X.iloc[:, :3] += 6 * (np.unique(Y) == Y[:, None])
SETS = {"a": set(GENES[:2]), "b": GENES[2:9], "c": GENES[9:]}
MODELS = {
    **{name: gs.SignatureClassifier("ttest", name, n_genes=4) for name in ("plr", "svm", "svm_rbf")},
    "nested selector": gs.SignatureClassifier(gs.GeneSelector(["ttest", "fisher"]), cv=StratifiedKFold(3)),
    "centroids": gs.ShrunkenCentroids(cv=StratifiedKFold(3)),
    "stam": gs.StAM(gs.Ontology.from_sets(SETS), gene_ids=pd.Series(GENES, dtype="category")),
    "stam from a dict": gs.StAM(SETS, positive="c"),
    "pipeline": make_pipeline(
        gs.pp.AutoScale(),
        gs.pp.Impute(),
        gs.pp.Clip(1, 100),
        gs.pp.LogCPM(),
        gs.pp.Log(),
        gs.pp.CollapseProbes(dict(zip(GENES, GENES[:10] * 2, strict=True))),
        gs.pp.VariationFilter(n_top=8),
        gs.GeneSelector("ttest", n_genes=5),
        gs.ShrunkenCentroids(),
    ),
}


@pytest.fixture(scope="module")
def fitted():
    return gs.GeneSelector("ttest", n_genes=3).fit(X, Y)


def edited(data, **changes):
    """The file with other entries in its manifest."""
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(out, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            new.writestr(name, json.dumps(json.loads(content) | changes) if name == "model.json" else content)
    return out.getvalue()


@pytest.mark.parametrize("name", MODELS)
def test_a_saved_model_predicts_exactly_the_same(name, tmp_path):
    model = MODELS[name].fit(X, Y)
    gs.save_model(model, tmp_path / "new folder" / "model")
    loaded = gs.load_model(tmp_path / "new folder" / "model")
    assert type(loaded) is type(model)
    np.testing.assert_array_equal(loaded.predict_proba(X[GENES[::-1]]), model.predict_proba(X))
    np.testing.assert_array_equal(loaded.predict(X), model.predict(X))
    assert models.model_to_bytes(loaded) == models.model_to_bytes(model)
    for ours, theirs in zip(*(getattr(m, "steps", [("", m)]) for m in (model, loaded)), strict=True):
        assert vars(ours[1]).keys() == vars(theirs[1]).keys(), "an attribute is not among those stored"
    if name.startswith("stam"):
        assert loaded.ontology is None
        assert len(model.symptoms_)
        pd.testing.assert_frame_equal(loaded.explain(X), model.explain(X))


def through_a_file(value):
    model = gs.pp.Log().fit(X)
    model.base = value
    return models.model_from_bytes(models.model_to_bytes(model), "The test").base


SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text()
KEYS = st.integers() | st.text()


@given(st.recursive(SCALARS, lambda v: st.lists(v) | st.tuples(v, v) | st.dictionaries(KEYS, v), max_leaves=8))
def test_plain_values_round_trip(value):
    assert repr(through_a_file(value)) == repr(value)


@given(hnp.arrays(hnp.scalar_dtypes() | hnp.unicode_string_dtypes(), hnp.array_shapes(min_dims=0, min_side=0)))
def test_arrays_round_trip(array):
    read = through_a_file(array.T)
    assert (read.dtype, read.shape, read.tobytes()) == (array.dtype, array.T.shape, array.T.tobytes())
    assert read.flags.writeable


@pytest.mark.parametrize("n_rows", [3, 0])
def test_tables_round_trip(n_rows):
    columns = {
        "text": ["a", None, "NA"],
        "levels": pd.Categorical(["x", None, "y"], ["y", "x", "unused"], ordered=True),
        "nullable": pd.array([1, None, 3], "Int32"),
        "flag": [True, False, True],
        "small": np.float32([0.1, np.nan, np.inf]),
        "date": pd.to_datetime(["2030-01-01", None, "2030-01-02"]),
        7: np.array([1, "b", 2.5], dtype=object),
    }
    frame = pd.DataFrame(columns, index=pd.Index(["a", "a", "b"], name="gene"))[:n_rows]
    for table in (frame, frame.reset_index(), frame.set_index(["flag", "small"]), frame.set_index("levels")):
        pd.testing.assert_frame_equal(through_a_file(table), table)
    pd.testing.assert_series_equal(through_a_file(frame["text"]), frame["text"])


def test_sparse_matrices_and_numpy_scalars_round_trip():
    for layout in ("csr", "csc", "coo"):
        matrix = sparse.csr_array(np.triu(X.to_numpy())).asformat(layout)
        np.testing.assert_array_equal(through_a_file(matrix).toarray(), matrix.toarray())
    assert repr(through_a_file([np.float32(0.1), np.True_])) == "[np.float32(0.1), np.True_]"


def test_every_listed_class_exists_and_every_step_is_listed():
    assert [name_of(class_named(name)) for name in CLASSES] == list(CLASSES)
    assert {name for name in gs.pp.__all__ if isinstance(getattr(gs.pp, name), type)} <= set(CLASSES)


def test_no_damage_goes_unnoticed(fitted):
    data, noticed = models.model_to_bytes(fitted), 0
    for at in range(0, len(data), 7):
        with pytest.raises(gs.InputError, match=r"^x\.genesift is damaged"):
            models.model_from_bytes(data[:at], "x.genesift")
        try:
            read = models.model_from_bytes(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :], "x.genesift")
        except gs.InputError:
            noticed += 1
        else:  # a field of the zip that nothing reads
            assert models.model_to_bytes(read) == data
    assert noticed > len(data) / 14


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": 3, "genesift_version": "9.0"}, r"version 3, from genesift 9\.0.*Upgrade"),
        (
            {"model": {"type": "object", "class": "fractions.Fraction", "params": {}, "fitted": {}}},
            "not one of the classes",
        ),
        ({"model": {"type": "object", "class": "Log", "params": {}, "fitted": {"fit": 1}}}, "should not have, fit"),
        ({"model": {"type": "array", "dtype": "O", "shape": [1], "block": 0}}, "is damaged"),
        ({"model": {"type": "array", "dtype": "u1", "shape": [10**12], "block": 0}}, "is damaged"),
        ({"model": [1]}, "holds no estimator"),
        ({"format": "other"}, "not a genesift model"),
    ],
)
def test_newer_and_foreign_files(fitted, changes, message):
    with pytest.raises(gs.InputError, match=message):
        models.model_from_bytes(edited(models.model_to_bytes(fitted), **changes), "The file")


def test_other_files_and_sizes(fitted, tmp_path, monkeypatch):
    (tmp_path / "pickled").write_bytes(pickle.dumps(fitted))
    for name, message in [("pickled", "Pickles are never opened"), ("absent", "Cannot open"), ("", "Cannot open")]:
        with pytest.raises(gs.InputError, match=message):
            gs.load_model(tmp_path / name)
    gs.save_model(fitted, tmp_path / "model")
    monkeypatch.setattr(models, "MAX_BYTES", 1000)
    with pytest.raises(gs.InputError, match="may hold 1,000"):
        gs.load_model(tmp_path / "model")
    with pytest.raises(gs.InputError, match="may hold 1,000"):
        gs.save_model(fitted, tmp_path / "model")


def test_a_failed_save_keeps_what_was_there(fitted, tmp_path):
    path = tmp_path / "model"
    path.write_text("old")
    foreign = make_pipeline(StandardScaler(), gs.ShrunkenCentroids()).fit(X, Y)
    for model, message in [(foreign, "holds a StandardScaler"), (gs.StAM(), "not fitted"), ("path", "model is a str")]:
        with pytest.raises(gs.InputError, match=message):
            gs.save_model(model, path)
    with pytest.raises(gs.InputError, match="Cannot write"):
        gs.save_model(fitted, tmp_path)
    assert [(found.name, found.read_text()) for found in tmp_path.iterdir()] == [("model", "old")]


def test_another_process_predicts_without_any_ontology(tmp_path):
    adata = gs.datasets.leukemia()
    values = gs.get.expression(adata)
    model = gs.StAM(gene_ids=adata.var["entrez"], root="hemopoiesis").fit(values, adata.obs["mll"])
    gs.save_model(model, tmp_path / "model")
    code = (
        "import sys, genesift as gs; a = gs.datasets.leukemia(); gs.tl.predict(a, sys.argv[1]);"
        "from genesift.ontology import bundled_human_go as go; print(go.cache_info().misses, *a.obs['predict'])"
    )
    run = subprocess.run([sys.executable, "-c", code, tmp_path / "model"], capture_output=True, text=True)
    assert run.stdout.split() == ["0", *model.predict(values)], run.stderr
