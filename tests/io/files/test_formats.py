"""GEO, GCT, CLS and ARFF, whole and damaged."""

import gzip
import io
import warnings
import zipfile

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import genesift as gs

SERIES = """!Series_title\t"A "quoted" title,\r with a stray CR"
!Series_geo_accession\t"GSE1"
!Series_supplementary_file\t"ftp://example.org/GSE1_counts.txt.gz"

!Sample_title\t"one"\t"two"\t"three"
!Sample_geo_accession\t"GSM1"\t"GSM2"\t"GSM3"
!Sample_description\t"a\r"\t"b\tb"\t"c"
!Sample_characteristics_ch1\t"age: 30"\t"status: well"\t"age: 52"
!Sample_characteristics_ch1\t"status: ill"\t"time: 10:30"\t"Status: ill"
!Sample_characteristics_ch1\t"time: 09:00"\t""\t"free text"
!series_matrix_table_begin
"ID_REF"\t"GSM1"\t"GSM2"\t"GSM3"
"007"\t1.5\t2\t3
"NA"\t4\tnull\t
!series_matrix_table_end
"""
GDS = """^DATABASE = Geo
^DATASET = GDS1
^SUBSET = GDS1_1
!subset_description = ill
!subset_sample_id = GSM3,GSM1
!subset_type = status
^SUBSET = GDS1_2
!subset_description = well
!subset_sample_id = GSM2
!subset_type = status
^DATASET = GDS1
!dataset_table_begin
ID_REF\tIDENTIFIER\tGSM1\tGSM2\tGSM3
007\tA\t1.5\t2\t3
NA\tB\t4\tnull\tnull
!dataset_table_end
"""
FAMILY = (
    "^SERIES = GSE1\n!Series_sample_id = GSM1\n!Series_sample_id = GSM2\n!Series_sample_id = GSM3\n^PLATFORM = GPL1\n"
    "!platform_table_begin\nID\tGene Symbol\nNA\tB\n007\tA\n!platform_table_end\n"
) + "".join(
    f"^SAMPLE = GSM{n}\n!Sample_platform_id = GPL1\n!Sample_characteristics_ch1 = status: {status}\n"
    f"!Sample_data_row_count = 2\n!sample_table_begin\nID_REF\tVALUE\tABS_CALL\n{table}\n!sample_table_end\n"
    for n, status, table in [
        (1, "ill", "007\t1.5\tP\nNA\t4\tP"),
        (2, "well", "NA\t\tA\n007\t2\tP"),
        (3, "ill", "007\t3\tP"),
    ]
)
GCT = "#1.3\n2\t3\t1\t1\nid\tsymbol\tGSM1\tGSM2\tGSM3\nstatus\tna\till\twell\till\n007\tA\t1.5\t2\t3\nNA\tB\t4\t\tNA\n"
ATTRIBUTES = (
    "% note\n@RELATION r\n@attribute id string\n@attribute '007' REAL\n@attribute NA numeric\n"
    "@attribute status {ill, well}\n@data\n"
)
ARFF = ATTRIBUTES + "GSM1,1.5,4,ill\n% note\n'GSM2', 2, ?, well\nGSM3,3,?,ill\n"
SPARSE_ARFF = ATTRIBUTES + "{0 GSM1, 1 1.5, 2 4}\n{0 GSM2, 1 2, 2 ?, 3 well}\n{0 GSM3, 1 3, 2 ?}\n"
TABLE = "gene,GSM1,GSM2,GSM3\nstatus,ill,well,ill\n007,1.5,2,3\nNA,4,NA,\n"
FILES = {
    "GSE1_series_matrix.txt": SERIES,
    "GDS1.soft": GDS,
    "GSE1_family.soft": FAMILY,
    "a.gct": GCT,
    "a.arff": ARFF,
    "sparse.arff": SPARSE_ARFF,
    "a.csv": TABLE,
}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_same_data(save, name, line_end):
    adata = gs.read(save(gzip.compress(FILES[name].replace("\n", line_end).encode()), f"{name}.gz"))
    assert (list(adata.obs_names), list(adata.var_names)) == (["GSM1", "GSM2", "GSM3"], ["007", "NA"])
    assert list(adata.obs["status"]) == ["ill", "well", "ill"]
    assert_array_equal(adata.X, [[1.5, 4], [2, np.nan], [3, np.nan]])


def test_characteristics_go_by_key_not_by_line(save):
    adata = gs.read(save(SERIES, "a.txt"))
    obs = adata.obs.astype(object).where(adata.obs.notna(), None)
    assert (list(obs["age"]), list(obs["time"])) == ([30, None, 52], ["09:00", "10:30", None])
    assert list(obs["characteristics_ch1.2"]) == [None, None, "free text"]
    assert list(obs["description"]) == ["a", "b\tb", "c"]
    assert adata.uns["geo"]["title"] == 'A "quoted" title, with a stray CR'


def test_an_empty_series_says_where_its_data_is_and_serves_as_a_sheet(save):
    empty = save(SERIES.replace('"007"\t1.5\t2\t3\n"NA"\t4\tnull\t\n', ""), "GSE1_series_matrix.txt")
    with pytest.raises(gs.InputError, match=r"GSE1_counts\.txt\.gz.*acc=GSE1"):
        gs.read(empty)
    assert list(gs.read(save("gene,two,one\nA,1,2\n"), samples=empty).obs["status"]) == ["well", "ill"]


def test_platforms_of_a_family(save):
    assert list(gs.read(save(FAMILY, "a.soft")).var["symbol"]) == ["A", "B"]
    two = save(FAMILY.replace("GSM3\n!Sample_platform_id = GPL1", "GSM3\n!Sample_platform_id = GPL2"), "b.soft")
    with pytest.raises(gs.InputError, match=r"'GPL1', 'GPL2'.*name="):
        gs.read(two)
    assert list(gs.read(two, name="GPL2").obs_names) == ["GSM3"]


@pytest.mark.parametrize("labels", ["0 1 0", "ill well ill", "1 2 1"])
def test_cls(save, labels):
    adata = gs.read(save(GCT, "a.gct"), save(f"3 2 1\n# ill well\n{labels}\n", "a.cls"))
    assert list(adata.obs["class"]) == ["ill", "well", "ill"]


def test_cls_whose_meaning_differs_between_programs(save):
    with pytest.warns(gs.GenesiftWarning, match="GSEA"):
        adata = gs.read(save(GCT, "a.gct"), save("3 2 1\n# well ill\n1 0 1\n", "a.cls"))
    assert list(adata.obs["class"]) == ["ill", "well", "ill"]


@pytest.mark.parametrize("text", ["2 2 1\n# a b\n0 1\n", "3 2 1\n# a b\n0 1", "3 2 1\n", "a,b\n", ""])
def test_cls_that_does_not_fit(save, text):
    with pytest.raises(gs.InputError, match=r"a\.cls"):
        gs.read(save(GCT, "a.gct"), save(text, "a.cls"))


def assert_refused(path, message=None):
    with pytest.raises(gs.InputError, match=message) as caught:
        gs.read(path)
    assert path.name in str(caught.value)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("name", ["GSE1_series_matrix.txt", "GDS1.soft", "GSE1_family.soft", "a.gct"])
def test_every_truncation_is_refused(save, name):
    """Up to the last cell: a text file cut inside it looks whole."""
    for length in range(0, len(FILES[name]) - 4, 3):
        assert_refused(save(FILES[name][:length], name))


def workbook(**cells):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in (["gene", "a", "b"], ["A", 1, 2], ["B", 3, 4]):
        book.active.append(row)
    for place, value in cells.items():
        book.active[place] = value
    book.save(buffer)
    return buffer.getvalue()


def test_truncated_binary_files(save, small, tmp_path):
    gs.write(small, tmp_path / "whole.h5ad")
    whole = {
        "a.h5ad": (tmp_path / "whole.h5ad").read_bytes(),
        "a.xlsx": workbook(),
        "a.gz": gzip.compress(GCT.encode()),
    }
    for name, data in whole.items():
        for length in (5, len(data) // 2, len(data) - 5):
            assert_refused(save(data[:length], name))
    gs.write(small, store := tmp_path / "a.zarr")
    (store / "X" / "0.0").write_bytes(b"cut")
    assert_refused(store)


@pytest.mark.parametrize(
    "ending", ["csv", "gct", "soft", "arff", "xlsx", "h5ad", "zarr", "tsv.gz", "zip", "pcl", "rds"]
)
@pytest.mark.parametrize("data", [b"", b"<html>404</html>", bytes(range(256)), b"Some words.\nAnd more words.\n"])
def test_empty_and_foreign_files(save, ending, data):
    assert_refused(save(data, f"a.{ending}"))


def test_missing_file_and_folder(tmp_path):
    assert_refused(tmp_path / "absent.csv", "does not exist")
    assert_refused(tmp_path, "folder")


def test_archives_that_unpack_hugely(save):
    assert_refused(save(gzip.compress(b"0," * (8 << 20)) * 1000, "a.csv.gz"), "400 times")
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(70 << 20))
    assert_refused(save(buffer.getvalue(), "a.xlsx"), "400 times")


def test_few_cells_that_span_a_huge_table(save):
    assert_refused(save(workbook(XFD1048576=1), "a.xlsx"), "limit")
    assert_refused(save("a," * 100_000 + "\n1,2" * 10_000), "limit")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda uns: uns.create_group("/".join("a" * 40)), "nested"),
        (lambda uns: uns.create_dataset("huge", (10**6, 10**6), "f8", chunks=(100, 100)), "unpacks to"),
        (lambda uns: uns.update(link=h5py.ExternalLink("other.h5", "/")), "another file"),
    ],
)
def test_h5ad_limits(small, tmp_path, change, message):
    gs.write(small, path := tmp_path / "a.h5ad")
    with h5py.File(path, "r+") as file:
        change(file["uns"])
    assert_refused(path, message)


PIECES = [*"\t\n\r ,;\"'#!^=:{}%?-.0", "", "NA", "1e999", "1,5", "é", "\0", "9" * 30]


@settings(max_examples=300)
@given(
    st.sampled_from(list(FILES)),
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 12), st.sampled_from(PIECES)), min_size=1, max_size=4),
    st.sampled_from(["path", "samples", "genes"]),
)
def test_damaged_files_are_read_or_refused_on_purpose(tmp_path_factory, name, edits, role):
    text, folder = FILES[name], tmp_path_factory.getbasetemp()
    for place, length, piece in edits:
        at = int(place * len(text))
        text = text[:at] + piece + text[at + length :]
    (folder / name).write_text(text, encoding="utf-8")
    (folder / "whole.csv").write_text(TABLE)
    failure = None
    with warnings.catch_warnings(action="ignore", category=gs.GenesiftWarning):
        try:
            adata = gs.read(**{"path": folder / "whole.csv", role: folder / name})
            assert min(adata.shape) > 0
            assert adata.var_names.is_unique
        except gs.InputError as error:
            failure = error
    assert failure is None or (failure.__cause__ is None and "\n" not in str(failure))


@pytest.mark.parametrize("ending", [".csv", ".xlsx"])
def test_a_series_matrix_saved_by_a_spreadsheet_keeps_its_annotations(tmp_path, ending):
    rows = [
        ["!Series_title", "One, two"],
        [],
        ["!Sample_title", "A", "B"],
        ["!Sample_geo_accession", "GSM1", "GSM2"],
        ["!Sample_characteristics_ch1", "tissue: liver", "tissue: gut"],
        ["!series_matrix_table_begin"],
        ["ID_REF", "GSM1", "GSM2"],
        [7892501, 1.5, 2],
        [7892502, 3, 4.25],
        ["!series_matrix_table_end"],
    ]
    frame, path = pd.DataFrame([[*row, "", "", ""][:3] for row in rows]), tmp_path / f"series{ending}"
    (frame.to_csv if ending == ".csv" else frame.to_excel)(path, header=False, index=False)
    adata = gs.read(path)
    assert adata.to_df().to_dict("list") == {"7892501": [1.5, 2], "7892502": [3, 4.25]}
    assert adata.obs["tissue"].to_dict() == {"GSM1": "liver", "GSM2": "gut"}
    assert adata.uns["geo"] == {"title": "One, two"}


def test_an_old_data_set_without_table_markers(save):
    old = GDS.replace("!dataset_table_begin", "#ID_REF = probe").replace("!dataset_table_end\n", "")
    pd.testing.assert_frame_equal(gs.read(save(old, "old.soft")).to_df(), gs.read(save(GDS, "new.soft")).to_df())


def test_the_null_code_of_gct_is_missing_in_annotations_only(save):
    text = "#1.3\n2\t2\t1\t1\nid\tsymbol\ta\tb\ndose\t-666\t10\t-666\ng1\tA\t-666\t2\ng2\t-666\t3\t4\n"
    adata = gs.read(save(text, "a.gct"))
    assert (list(adata.obs["dose"].isna()), list(adata.var["symbol"].isna())) == ([False, True], [False, True])
    assert adata.X[0, 0] == -666


def test_a_whole_file_that_cannot_be_read_is_not_called_damaged(small, save, tmp_path, monkeypatch):
    gs.write(small, newer := tmp_path / "a.h5ad")
    with h5py.File(newer, "r+") as file:
        file["X"].attrs["encoding-version"] = "9.0.0"
    with pytest.raises(gs.InputError, match="save it in another") as caught:
        gs.read(newer)
    assert "damaged" not in str(caught.value)

    def forbidden(path):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr("pathlib.Path.read_bytes", forbidden)
    with pytest.raises(gs.InputError, match=r"denied\)\. Check its permissions"):
        gs.read(save(TABLE))
