"""R's files without R. make_saved.R shows what the files hold, except where a test says it."""

import gzip
import lzma
import struct
import sys
from contextlib import nullcontext, suppress
from pathlib import Path
from types import SimpleNamespace

import anndata
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import genesift as gs
from genesift.io.r import read_r, read_values, rscript, write_r, write_values
from genesift.io.r.objects import RObject, integers
from genesift.io.r.serialize import serialize
from genesift.io.sources import read_bytes

SAVED = Path(__file__).with_name("saved")
VALUES = np.append(np.arange(1, 12) / 2, np.nan).reshape(4, 3)
HEADER = b"X\n" + struct.pack(">3i", 2, 0, 0)


def cells(column):
    return [None if pd.isna(value) else value for value in column]


def test_expression_set_parts():
    adata = read_r(SAVED / "eset.rds")
    np.testing.assert_array_equal(adata.X, VALUES)
    assert list(adata.var_names) == ["g1", "NA", "007"]
    np.testing.assert_array_equal(adata.layers["beads"].ravel(), [np.nan, *range(2, 13)])
    assert list(adata.obsm["protocol_data"]["scanned"]) == [4, 3, 2, 1]
    np.testing.assert_array_equal(adata.obsm["survival"], [[5, 1], [6, 0], [7, 0], [8, 1]])
    assert adata.uns["annotation"] == "chip"
    assert adata.uns["experiment_data"]["title"] == "A title"
    assert adata.uns["obs_descriptions"].loc["flag", "labelDescription"] == "About flag"


@pytest.mark.parametrize(
    ("column", "dtype", "expected"),
    [
        ("count", "Int32", [1, None, 3, -2147483647]),
        ("flag", "boolean", [True, None, False, True]),
        ("group", "category", ["a", None, "b", "a"]),
        ("text", "category", ["NA", None, "", "café"]),
        ("number", "float64", [1.5, None, None, -np.inf]),
        ("day", "category", ["2020-02-29", None, "1899-12-31", "1970-01-01"]),
        ("moment", "category", ["2020-09-13T12:26:40.25Z", None, "1969-12-31T23:59:58.5Z", "1970-01-01T00:00:00Z"]),
        ("BCR_ABL", "int32", [1, 2, 3, 4]),
    ],
)
def test_columns_keep_values_types_and_gaps(column, dtype, expected):
    found = read_r(SAVED / "eset.rds").obs[column]
    assert (str(found.dtype), cells(found)) == (dtype, expected)


def test_levels_and_encodings():
    obs = read_r(SAVED / "eset.rds").obs
    assert list(obs["group"].cat.categories) == ["c", "a", "b"]
    assert (obs["stage"].cat.ordered, obs["group"].cat.ordered) == (True, False)
    assert list(obs["latin"]) == ["é", "ü", "a", "b"]
    assert list(obs["ids"]) == ["[1, 2]", "[]", "[null]", "[7]"]


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_arithmetic_on_r_missing_values_is_silent():
    assert np.isnan(read_r(SAVED / "plain.rds").X + 1).sum() == 1


def test_single_cell_experiment():
    adata = read_r(SAVED / "sce.rds")
    assert sparse.issparse(adata.X)
    np.testing.assert_array_equal(adata.X.toarray(), [[5, 0, 6], [0, 0, 0], [0, 0, 0], [0, 7, 0]])
    assert list(adata.var_names) == ["A", "A-1", "B"]
    assert list(adata.var["original_name"]) == ["A", "A", "B"]
    assert adata.var.iloc[1, :5].tolist() == ["chr1", 20, 24, "-", "x"]
    assert list(adata.obsm["PCA"][:, 0]) == [0.5, 1, 1.5, 2]
    assert adata.obsp["near"][1, 3] == 2
    assert cells(adata.uns["nested"]["words"]) == ["a", None]


def test_several_ranges_for_a_gene():
    table = read_r(SAVED / "exons.rds").uns["row_ranges"]
    assert table[["gene", "start", "end"]].to_numpy().tolist() == [["g1", 1, 3], ["g1", 9, 11], ["g3", 5, 6]]


@pytest.mark.parametrize("file", ["gzip.rda", "bzip2.rda", "xz.rda", "plain.rds"])
def test_each_compression(file):
    adata = gs.read(SAVED / file)
    np.testing.assert_array_equal(adata.X, VALUES)
    assert list(adata.obs_names) == ["s1", "s2", "s3", "s4"]


def test_zstd(tmp_path):
    import pyarrow as pa

    (tmp_path / "x.rds").write_bytes(pa.compress((SAVED / "plain.rds").read_bytes(), "zstd", asbytes=True))
    np.testing.assert_array_equal(read_r(tmp_path / "x.rds").X, VALUES)


@pytest.mark.parametrize(
    ("name", "shape", "genes", "obs"),
    [
        ("by_sample", (4, 3), ["g1", "NA", "007"], ["y"]),
        ("for_pamr", (4, 3), ["p", "q", "r"], ["y"]),
        ("with_ids", (2, 3), ["A", "A-1", "B"], []),
        ("with_labels", (4, 5), ["X1", "X2", "X3", "X4", "X5"], ["class"]),
        ("with_numbered_ids", (2, 2), ["7105", "100000"], []),
        ("with_coded_labels", (4, 5), ["X1", "X2", "X3", "X4", "X5"], ["class"]),
        ("series$second", (4, 1), ["g1"], []),
        ("deferred", (1, 4), ["1e+05", "123456", "0.1", "0.333333333333333"], []),
        ("dge", (4, 3), ["g1", "NA", "007"], ["group"]),
    ],
)
def test_objects_of_a_workspace_and_no_code_is_run(name, shape, genes, obs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    adata = read_r(SAVED / "workspace.RData", name)
    assert (adata.shape, list(adata.var_names), list(adata.obs)) == (shape, genes, obs)
    if shape == (4, 3):
        np.testing.assert_array_equal(adata.X, VALUES)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("file", "name", "message"),
    [
        ("workspace.RData", None, "several data sets: 'by_sample'"),
        ("workspace.RData", "by_samples", "Did you mean 'by_sample'"),
        ("workspace.RData", "square", "genes_in"),
        ("text.rda", None, "ascii = TRUE"),
        ("absent.rds", None, "No such file"),
    ],
)
def test_refusals_name_the_remedy(file, name, message):
    with pytest.raises(gs.InputError, match=message):
        read_r(SAVED / file, name)


@pytest.mark.parametrize("file", ["eset.rds", "xz.rda", "bzip2.rda", "plain.rds"])
@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.99])
def test_truncated(file, share, tmp_path):
    whole = (SAVED / file).read_bytes()
    (tmp_path / file).write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(gs.InputError, match=file) as caught:
        read_r(tmp_path / file)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"gene,s1\nA,1\n", "not an R data file"),
        (HEADER + struct.pack(">2i", 14, 2**30), "unpacks to more than"),
        (HEADER + struct.pack(">2i", 19, 2**24), "unpacks to more than"),
        (HEADER + struct.pack(">4i", 16, 1, 9, 2**30), "unpacks to more than"),
        (HEADER + struct.pack(">2i", 19, 1) * 5000, "nests objects"),
        (HEADER + struct.pack(">2i", 14, -5), "damaged"),
        (HEADER + struct.pack(">i", 254), "holds no expression data"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_wrong_and_oversized_files(content, message, tmp_path):
    (tmp_path / "x.rds").write_bytes(lzma.compress(content))
    with pytest.raises(gs.InputError, match=message):
        read_r(tmp_path / "x.rds")


def test_a_tiny_file_cannot_ask_for_millions_of_names(tmp_path):
    with (tmp_path / "x.rds").open("wb") as file:
        serialize(RObject("double", np.empty(0), {"dim": integers([40_000_000, 0])}), file)
    with pytest.raises(gs.InputError, match="unpacks to more than"):
        read_r(tmp_path / "x.rds")


def test_a_flipped_value_fails_the_checksum(tmp_path):
    packed = gzip.compress((SAVED / "plain.rds").read_bytes(), compresslevel=0)
    (tmp_path / "x.rds").write_bytes(packed.replace(struct.pack(">d", 1.5), struct.pack(">d", 9.5)))
    with pytest.raises(gs.InputError, match="damaged"):
        read_r(tmp_path / "x.rds")


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=150)
@given(st.sampled_from(["eset.rds", "sce.rds", "exons.rds", "workspace.RData"]), st.randoms(use_true_random=False))
def test_changed_bytes_give_a_study_or_an_input_error(tmp_path_factory, file, random):
    content = bytearray(gzip.decompress((SAVED / file).read_bytes()))
    for _ in range(random.randint(1, 3)):
        content[random.randrange(len(content))] = random.randrange(256)
    path = tmp_path_factory.getbasetemp() / "changed.rds"
    path.write_bytes(content)
    with suppress(gs.InputError):
        assert isinstance(read_r(path, "dge" if file == "workspace.RData" else None), anndata.AnnData)


@given(
    st.lists(
        st.tuples(st.none() | st.integers(-(2**31) + 1, 2**31 - 1), st.none() | st.text("a\"'`\\é\n😀"), st.floats()),
        min_size=1,
    )
)
def test_plain_values_come_back(tmp_path_factory, rows):
    whole, text, real = map(list, zip(*rows, strict=True))
    path = tmp_path_factory.getbasetemp() / "values.rds"
    table = pd.DataFrame({"whole": pd.array(whole, "Int64"), "text": pd.Series(text, dtype=object), "real": real})
    write_values({"table": table, "matrix": VALUES, "word": "x"}, path)
    found = read_values(path)
    assert [cells(found["table"][name]) for name in table] == [whole, text, cells(real)]
    np.testing.assert_array_equal(found["matrix"], VALUES)
    assert found["word"] == "x"


def test_writing_without_r_gives_the_remedy_and_keeps_the_old_file(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("R_HOME", raising=False)
    (tmp_path / "x.rds").write_text("old")
    with pytest.raises(gs.GenesiftError, match=r"needs R.*genesift doctor"):
        write_r(read_r(SAVED / "eset.rds"), tmp_path / "x.rds")
    assert (tmp_path / "x.rds").read_text() == "old"


@pytest.mark.filterwarnings("ignore::genesift.GenesiftWarning")
@pytest.mark.parametrize(
    ("file", "shape"),
    [
        ("golub/golubTrain.rda", (38, 7129)),
        ("containers/interactiveDisplay_se_2013.rda", (4, 14599)),
        ("containers/acidtest_sce_2019.rda", (100, 500)),
        ("benchmark/alon.RData", (62, 2000)),
    ],
)
def test_obsolete_classes_and_lists(shared, file, shape):
    assert read_r(shared / file).shape == shape


@pytest.mark.parametrize("file", ["yeast/spYCCmeta.rda", "yeoh/galgo_ALL.classes.rda"])
def test_annotation_is_not_taken_for_expression(shared, file):
    with pytest.raises(gs.InputError, match=r"looks like annotation|holds no expression data"):
        read_r(shared / file)


@pytest.mark.parametrize("file", ["arrow_names.rds", "arrow_table.rds"])
def test_vectors_from_arrow_are_read_and_those_of_unknown_packages_refused(file, tmp_path):
    adata = read_r(SAVED / file)
    assert (adata.shape, list(adata.var_names)) == ((12, 200), [f"g{n}" for n in range(1, 201)])
    assert list(adata.X[0, :3]) == [40, 79, 20]
    (tmp_path / file).write_bytes(read_bytes(SAVED / file).replace(b"arrow", b"other"))
    with pytest.raises(gs.InputError, match="only the R package other can decode"):
        read_r(tmp_path / file)


def test_seurat_gets_the_line_that_converts_it():
    with pytest.raises(gs.InputError, match=r"as\.SingleCellExperiment"):
        read_r(SAVED / "seurat_like.rds")


def test_a_matrix_serves_as_a_sample_sheet(tmp_path):
    (tmp_path / "a.csv").write_text("gene,k6,k1\nA,1,2\n")
    assert list(gs.read(tmp_path / "a.csv", SAVED / "matrix_sheet.rds").obs["status"]) == ["well", "ill"]


@pytest.mark.parametrize("turned", [False, True])
def test_labels_beside_a_matrix_show_where_its_samples_are(tmp_path, turned):
    values, labels = np.arange(24.0).reshape(6, 4), list("aabbab")
    write_values({"X": values.T if turned else values, "y": labels, "seed": 1}, tmp_path / "a.rds")
    adata = gs.read(tmp_path / "a.rds")
    np.testing.assert_array_equal(adata.X, values)
    assert adata.obs.to_dict("list") == {"y": labels}


def test_classes_of_genes_beside_a_tall_matrix_do_not_turn_it(tmp_path):
    write_values({"X": np.ones((3000, 4)), "truth": np.resize([0, 1], 3000)}, tmp_path / "a.rds")
    assert gs.read(tmp_path / "a.rds").shape == (4, 3000)


def test_public_workspaces(shared):
    adata = gs.read(shared / "designs" / "bapred_autism.rda")
    assert (adata.shape, list(adata.obs)) == ((250, 1000), ["y", "batch"])
    with pytest.warns(gs.GenesiftWarning, match="'TSNE' .29,065 rows"):
        assert gs.read(shared / "containers" / "Kang_subset.RData").shape == (9517, 100)


def test_r_is_found_in_the_registry_of_windows(tmp_path, monkeypatch):
    def open_key(hive, name):
        if (hive, name) != ("machine", r"Software\R-core\R"):
            raise FileNotFoundError
        return nullcontext({"InstallPath": (str(tmp_path), 1)})

    registry = SimpleNamespace(
        HKEY_CURRENT_USER="user", HKEY_LOCAL_MACHINE="machine", OpenKey=open_key, QueryValueEx=dict.get
    )
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "Rscript").touch(0o755)
    monkeypatch.setitem(sys.modules, "winreg", registry)
    monkeypatch.setattr(rscript, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("R_HOME", raising=False)
    assert rscript.find_rscript() == str(tmp_path / "bin" / "Rscript")
