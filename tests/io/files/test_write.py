"""Writers: round trips, spreadsheets, awkward columns, and failures that lose nothing."""

import csv
import datetime

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import genesift as gs
from genesift.io.r import read_r
from genesift.io.sources import refuse_overwrite


@pytest.mark.parametrize(
    "name",
    [
        "a.h5ad",
        "a.zarr",
        "a.tsv",
        "a.csv",
        "a.txt.gz",
        "a.gct",
        "a.GCT.gz",
        pytest.param("a.RData", marks=pytest.mark.r),
    ],
)
def test_round_trip(small, tmp_path, name):
    gs.write(small, tmp_path / name)
    back = gs.read(tmp_path / name)
    pd.testing.assert_frame_equal(
        back.to_df(), small.to_df(), check_exact=True, check_index_type=False, check_column_type=False
    )
    if not name.startswith(("a.t", "a.c")):
        assert back.obs.to_dict("list") == small.obs.to_dict("list")
        assert list(back.var["symbol"]) == list("xyzw")
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize("convert", [sparse.csr_matrix, sparse.csc_array, np.asfortranarray, np.float32, np.int16])
@pytest.mark.parametrize("name", ["a.tsv", "a.h5ad"])
def test_views_of_any_matrix(tmp_path, convert, name):
    values = np.arange(20.0).reshape(4, 5) % 3
    gs.write(anndata.AnnData(convert(values))[1:, [4, 0]], tmp_path / name)
    assert_array_equal(gs.read(tmp_path / name).to_df(), values[1:, [4, 0]])


def test_pandas_reads_our_table(small, tmp_path):
    small.layers["twice"] = 2 * small.X
    gs.write(small, tmp_path / "a.csv", layer="twice")
    frame = pd.read_csv(tmp_path / "a.csv", index_col=0, converters={0: str})
    assert (list(frame.columns), list(frame.index[1:])) == (["a", "b 2", "01005"], ["007", "SEPT9", "'=1+1"])
    assert_allclose(frame.T, 2 * small.X, rtol=1e-15)


def test_labels_in_a_table_and_in_cls(small, tmp_path):
    gs.write(small, tmp_path / "a.tsv", groupby="status", spreadsheet=True)
    assert "'SEPT9" in (tmp_path / "a.tsv").read_text()
    back = gs.read(tmp_path / "a.tsv")
    assert (list(back.obs["status"]), list(back.var_names)) == (["ill", "well", "ill"], list(small.var_names))
    gs.write(small[[1, 0, 2]], tmp_path / "a.gct", groupby="status")
    assert (tmp_path / "a.cls").read_text() == "3 2 1\n# well ill\n0 1 1\n"
    assert (
        (tmp_path / "a.gct").read_text().startswith("#1.2\n4\t3\nName\tDescription\tb 2\ta\t01005\nNA\tx\t\t1.5\t7\n")
    )


IDS = st.text("ab1é'\"=+-@,;\t #", min_size=1, max_size=6).map(lambda text: f"{text.strip()}z")


@given(
    arrays(float, (3, 4), elements=st.floats(allow_nan=False, allow_infinity=False)),
    st.lists(IDS, min_size=7, max_size=7, unique=True),
    st.sampled_from(["a.csv", "a.tsv", "a.gct"]),
)
def test_any_values_and_names_survive(tmp_path_factory, values, ids, name):
    frame, path = pd.DataFrame(values, ids[:3], ids[3:]), tmp_path_factory.mktemp("names") / name
    gs.write(anndata.AnnData(frame), path)
    back = gs.read(path, decimal=".")
    assert [*back.obs_names, *back.var_names] == ids
    assert_array_equal(back.X, values)


RISKY = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "SEPT9", "MARCH1", "007", "2310009E13", "1-2", "'=x"]
HARMLESS = ["TP53", "NA", "7157", "-", "it's", "a,b", 'say "x"', "BCR/ABL", "é"]


@pytest.mark.parametrize("name", ["a.csv", "a.tsv.gz"])
def test_result_tables_read_back(tmp_path, name):
    texts = RISKY + HARMLESS
    frame = pd.DataFrame(
        {"=label": pd.Categorical(texts), "t": -np.arange(len(texts)) / 7}, pd.Index(texts, name="gene")
    )
    gs.io.write_table(frame, tmp_path / name)
    back = gs.io.read_table(tmp_path / name)
    assert (back.index.name, list(back.index), back.to_dict("list")) == ("gene", texts, frame.to_dict("list"))


def test_only_text_at_risk_is_guarded(tmp_path):
    gs.io.write_table(pd.DataFrame({"=id": RISKY + HARMLESS, "t": -1.5}), tmp_path / "a.csv", index=False)
    with (tmp_path / "a.csv").open(encoding="utf-8", newline="") as file:
        ids, numbers = zip(*csv.reader(file), strict=True)
    assert list(ids) == [f"'{text}" for text in ["=id", *RISKY]] + HARMLESS
    assert set(numbers[1:]) == {"-1.5"}


AWKWARD = {
    "integer categories": (pd.Categorical([0, 1, 0]), [0, 1, 0]),
    "ordered": (pd.Categorical(["a", None, "c"], categories=["c", "a", "b"], ordered=True), ["a", None, "c"]),
    "nullable": (pd.array([1, None, 2**40], "Int64"), [1, None, 2**40]),
    "nullable float": (pd.array([1.5, None, 2], "Float64"), [1.5, None, 2]),
    "none in text": (["NA", None, "b"], ["NA", None, "b"]),
    "none in flags": ([True, None, False], [True, None, False]),
    "all none": ([None] * 3, [None] * 3),
    "mixed": ([1, "a", 2.5], ["1", "a", "2.5"]),
    "lists": ([[1], [], [2]], ["[1]", "[]", "[2]"]),
    "strings": (pd.array(["a", "b", None], "string"), ["a", "b", None]),
    "whole strings": (pd.array(["a", "b", "é"], "string[pyarrow]"), ["a", "b", "é"]),
    "arrow": (pd.array([1, None, 3], "int64[pyarrow]"), [1, None, 3]),
    "times": (pd.to_datetime(["2024-01-31", None, "2024-02-01"]), ["2024-01-31", None, "2024-02-01"]),
    "dates": ([datetime.date(2024, 1, 31)] * 3, ["2024-01-31"] * 3),
    "bins": (pd.cut([1, 2, 3], [0, 2, 4]), ["(0, 2]", "(0, 2]", "(2, 4]"]),
}


@pytest.mark.parametrize("name", ["a.h5ad", "a.zarr"])
def test_awkward_columns_save(small, tmp_path, name):
    for title, (column, _) in AWKWARD.items():
        small.obs[title] = column
    small.obs["BCR/ABL"] = small.obs[5] = [1, 2, 3]
    before = small.obs.copy()
    with pytest.warns(gs.GenesiftWarning, match="BCR/ABL as BCR_ABL"):
        gs.write(small, tmp_path / name)
    pd.testing.assert_frame_equal(small.obs, before)
    obs = gs.read(tmp_path / name).obs
    for title, (_, expected) in AWKWARD.items():
        assert [None if pd.isna(value) else value for value in obs[title]] == expected, title
    assert (list(obs["ordered"].cat.categories), obs["ordered"].cat.ordered) == (["c", "a", "b"], True)
    assert list(obs["BCR_ABL"]) == list(obs["5"]) == [1, 2, 3]


def test_h5ad_keeps_every_slot_in_encodings_that_r_reads(small, tmp_path):
    small.obs.index = pd.Index(small.obs.index, dtype="string", name="sample")
    small.raw = small
    small.layers["counts"] = sparse.csr_matrix(np.eye(3, 4))
    small.obsm["table"] = small.obs[["status"]]
    small.obsp["near"] = np.eye(3)
    small.uns["run"] = {"table": small.var.astype("string"), "seed": 0, "genes": small.var_names, "note": "x"}
    gs.write(small, tmp_path / "a.h5ad")
    encodings = set()
    with h5py.File(tmp_path / "a.h5ad") as file:
        file.visititems(lambda _, item: encodings.add(item.attrs.get("encoding-type")))
        assert file["obs/sample"].attrs["encoding-type"] == "string-array"
    assert "nullable-string-array" not in encodings
    back = anndata.read_h5ad(tmp_path / "a.h5ad")
    assert_array_equal(back.raw.X, small.X)
    assert_array_equal(back.layers["counts"].toarray(), np.eye(3, 4))
    assert_array_equal(back.obsp["near"], np.eye(3))
    assert list(back.obsm["table"]["status"]) == ["ill", "well", "ill"]
    assert list(back.uns["run"]["table"].index) == list(back.uns["run"]["genes"]) == list(small.var_names)


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("name", ["a.h5ad", "a.zarr"])
def test_backed(tmp_path, convert, name):
    values = np.arange(12.0).reshape(3, 4)
    gs.write(anndata.AnnData(convert(values)), tmp_path / name)
    adata = gs.read(tmp_path / name, pd.DataFrame({"id": ["2", "1", "0"], "status": list("abc")}), backed=True)
    assert not isinstance(adata.X, np.ndarray)
    assert not sparse.issparse(adata.X)
    assert list(adata.obs["status"]) == list("cba")
    for copy in ("b.h5ad", "b.tsv"):
        gs.write(adata, tmp_path / copy)
        assert_array_equal(gs.read(tmp_path / copy).to_df(), values)


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("name", ["a.h5ad", "a.zarr"])
def test_backed_keeps_raw(tmp_path, convert, name):
    values = np.arange(12.0).reshape(3, 4)
    adata = anndata.AnnData(convert(values))
    adata.raw = adata
    gs.write(adata[:, :2].copy(), tmp_path / name)
    gs.write(gs.read(tmp_path / name, backed=True), tmp_path / "b.h5ad")
    assert_array_equal(anndata.read_h5ad(tmp_path / "b.h5ad").raw.to_adata().to_df(), values)


@pytest.mark.parametrize("name", ["a.h5ad", "a.zarr"])
def test_a_failed_write_leaves_the_earlier_file(small, tmp_path, name):
    gs.write(small, tmp_path / name)
    small.uns["bad"] = object()
    with pytest.raises(gs.InputError, match=r"could not be written.*bad"):
        gs.write(small[:1].copy(), tmp_path / name)
    assert (gs.read(tmp_path / name).shape, len(list(tmp_path.iterdir()))) == ((3, 4), 1)


def test_an_interrupted_write_leaves_the_earlier_file(small, save, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    path = save("earlier", "a.tsv")
    monkeypatch.setattr("genesift.io.delimited.thread_map", interrupt)
    with pytest.raises(KeyboardInterrupt):
        gs.write(small, path)
    assert (path.read_text(), len(list(path.parent.iterdir()))) == ("earlier", 1)


def test_inputs_are_not_overwritten(save, tmp_path):
    text = "gene,a,b\nA,1,2\n"
    matrix, sheet = save(text), save("sample,status\na,x\nb,y\n", "sheet.csv")
    (link := tmp_path / "link.csv").symlink_to(matrix)
    adata = gs.read(matrix, sheet)
    for target in (matrix, sheet, link):
        with pytest.raises(gs.InputError, match="read as an input"):
            gs.write(adata[:1].copy(), target)
    with pytest.raises(gs.InputError, match="never overwritten"):
        refuse_overwrite([link], [None, matrix])
    assert matrix.read_text() == text
    gs.write(adata[:1], matrix, overwrite_input=True)
    assert gs.read(matrix).shape == (1, 1)


@pytest.mark.parametrize("name", ["shared.h5ad", pytest.param("shared.rds", marks=pytest.mark.r)])
def test_the_memory_of_inputs_holds_no_path_and_is_not_saved(save, tmp_path, name):
    adata = gs.read(save("gene,a,b\nA,1,2\n", "private.csv"))
    assert "private" not in str(adata.uns)
    gs.write(adata, tmp_path / name)
    assert not (anndata.read_h5ad if name.endswith("h5ad") else read_r)(tmp_path / name).uns.get("genesift_sources")


def test_an_output_may_be_written_again_after_a_look_at_it(small, tmp_path):
    gs.write(small, tmp_path / "out.tsv")
    gs.read(tmp_path / "out.tsv")
    gs.write(small[:1], tmp_path / "out.tsv")
    assert gs.read(tmp_path / "out.tsv").n_obs == 1


def test_a_folder_that_is_no_store_is_not_replaced(small, tmp_path):
    (tmp_path / "a.zarr" / "thesis").mkdir(parents=True)
    with pytest.raises(gs.InputError, match="folder"):
        gs.write(small, tmp_path / "a.zarr")
    with pytest.raises(gs.InputError, match=r"Did you mean '\.h5ad'"):
        gs.write(small, tmp_path / "a.h5")
