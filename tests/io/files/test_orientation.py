"""Which way round a table is read, alike from text and from R, and what is no measurement."""

import gzip

import numpy as np
import pandas as pd
import pytest

import genesift as gs
from genesift.io.r import write_values

SYMBOLS = ["TP53", "MYC", "EGFR"]


def table(rows, columns):
    return pd.DataFrame(np.arange(len(rows) * len(columns)).reshape(len(rows), -1) + 0.5, rows, columns)


def serial(prefix, count):
    return [f"{prefix}{number}" for number in range(1, count + 1)]


@pytest.fixture(params=[".csv", ".rds"])
def saved(request, tmp_path):
    """Save a frame with its row names, or with none if it has only positions."""

    def write(frame):
        path = tmp_path / f"values{request.param}"
        if request.param == ".rds":
            write_values(frame, path)
        else:
            frame.to_csv(path, index=not isinstance(frame.index, pd.RangeIndex))
        return path

    return write


def assert_holds(adata, samples_by_genes):
    assert list(adata.obs_names) == list(samples_by_genes.index)
    assert list(adata.var_names) == list(samples_by_genes.columns)
    np.testing.assert_array_equal(adata.X, samples_by_genes.to_numpy())


@pytest.mark.parametrize("labels", [["ill", "well"], [0, 1]])
@pytest.mark.parametrize("n_samples", [3, 4, 30])
def test_a_column_of_labels_puts_samples_in_rows_however_few_the_genes(saved, labels, n_samples):
    values = table(serial("P", n_samples), SYMBOLS)
    adata = gs.read(saved(values.assign(status=np.resize(labels, n_samples), age=40)))
    assert_holds(adata, values)
    assert list(adata.obs["status"]) == list(np.resize(labels, n_samples))


def test_the_sheet_and_groupby_settle_the_orientation(saved):
    values = table(["a", "b", "c"], SYMBOLS)
    assert_holds(gs.read(saved(values), samples=pd.DataFrame({"id": ["c", "b", "a"], "arm": 1})), values)
    assert_holds(gs.read(saved(values.assign(arm=[1, 2, 1])), groupby="arm"), values)


@pytest.mark.parametrize(
    ("samples", "genes"),
    [(["01005", "01010"], ["1000_at", "1002_f_at"]), (serial("GSM", 5), SYMBOLS), (["a", "b"], serial("ENSG0", 4))],
)
def test_the_form_of_the_names_settles_the_orientation(saved, samples, genes):
    values = table(samples, genes)
    assert_holds(gs.read(saved(values)), values)
    assert_holds(gs.read(saved(values.T)), values)


@pytest.mark.parametrize("heading", ["patient_id", "sample"])
def test_a_small_panel_headed_by_its_samples(saved, heading):
    values = table(serial("P", 30), SYMBOLS)
    assert_holds(gs.read(saved(values.reset_index(names=heading))), values)
    assert_holds(gs.read(saved(values[:2].T.reset_index(names=heading))), values[:2])


def test_a_heading_that_may_name_either_side_is_reported(saved):
    with pytest.warns(gs.GenesiftWarning, match="may name the rows or the columns"):
        assert gs.read(saved(table(SYMBOLS, ["ill", "well"]).reset_index(names="sample"))).shape == (2, 3)


def test_labels_that_may_describe_genes_are_reported(saved):
    with pytest.warns(gs.GenesiftWarning, match="labelled by 'type'.*genes_in"):
        gs.read(saved(table(SYMBOLS, serial("k", 4)).assign(type=["coding", "other", "coding"])))


def test_labels_called_y_beside_samples_without_names(saved):
    values = table(serial("", 6), SYMBOLS)
    adata = gs.read(saved(values.reset_index(drop=True).assign(y=[0, 1] * 3)))
    assert_holds(adata, values)
    assert list(adata.obs["y"]) == [0, 1] * 3


def test_lengths_descriptions_and_test_statistics_are_not_samples(saved):
    values = table(SYMBOLS, ["s1", "s2"])
    frame = values.reset_index(names="probe").assign(Length=[100, 200, 300], logFC=0.5, t=1.5, B=2.5)
    frame.insert(0, "Description", ["one", "two", "three"])
    adata = gs.read(saved(frame))
    assert_holds(adata, values.T)
    assert list(adata.var) == ["Description", "Length", "logFC", "t", "B"]
    assert gs.read(saved(table(SYMBOLS, ["A", "B", "F"]))).n_obs == 3


def test_counts_without_a_header_lose_no_gene_when_the_first_row_rises(save):
    with pytest.raises(gs.InputError, match="no header"):
        gs.read(save("A1BG\t3\t5\t9\t11\nA2M\t10\t3\t1\t4\nAAAS\t0\t1\t1\t1\n"))


@pytest.mark.parametrize(
    "text",
    [
        '"gene_id"\t"a"\t"b"\n"1"\t"7157"\t1.5\t2\n"2"\t"4609"\t3\t4\n',  # write.table, with row numbers
        "gene_id a b\n7157 7157 1.5 2\n4609 4609 3 4\n",  # and with the ids as row names too
        "group,x,y\nsample,a,b\ngene,,\n7157,1.5,2\n4609,3,4\n",  # pandas, with two levels of columns
    ],
)
def test_numeric_ids_as_r_and_pandas_head_them(save, text):
    assert_holds(gs.read(save(text)), pd.DataFrame([[1.5, 3], [2, 4]], ["a", "b"], ["7157", "4609"]))


@pytest.mark.parametrize(
    ("header", "sheet"),
    [
        ("a,b,c", "sample,c,a,b\narm,z,x,y\n"),
        ("a-1,b 2,3c", "sample,arm\nX3c,z\na.1,x\nb.2,y\n"),
        ("1,2,3", "array,arm\n3.0,z\n1.0,x\n,w\n2.0,y\n"),
        ("s/aAligned.out.bam,s/b_Aligned.out.bam,s/cAligned.sortedByCoord.out.bam", "sample,arm\nc,z\na,x\nb,y\n"),
    ],
)
def test_sheets_on_their_side_or_renamed_by_a_tool(save, header, sheet):
    adata = gs.read(save(f"gene,{header}\nTP53,1.5,2,3\nMYC,4,5,6\n"), samples=save(sheet, "sheet.csv"))
    assert list(adata.obs["arm"]) == ["x", "y", "z"]


def test_annotations_in_rds_files_join_by_name_and_never_by_row_number(save, tmp_path):
    path, sheet, genes = save("gene,1,2\nTP53,1.5,2\nMYC,4,5\n"), tmp_path / "sheet.rds", tmp_path / "genes.rds"
    write_values(pd.DataFrame({"mouse": [2, 1], "arm": ["y", "x"]}), sheet)
    write_values(pd.DataFrame({"band": ["8q", "17p"]}, ["MYC", "TP53"]), genes)
    adata = gs.read(path, samples=sheet, genes=genes)
    assert (list(adata.obs["arm"]), list(adata.var["band"])) == (["x", "y"], ["17p", "8q"])
    write_values({"arm": "x"}, sheet)
    with pytest.raises(gs.InputError, match="no data frame"):
        gs.read(path, samples=sheet)


def test_files_in_two_encodings_name_the_cause(save):
    path = save(gzip.compress("gene\ta\tb\nTP53\t1\t2\n".encode("utf-16")), "values.txt.gz")
    with pytest.raises(gs.InputError, match="every text file"):
        gs.read(path, samples=save("id,arm\na,x\nb,y\n", "sheet.csv"), encoding="utf-16")
