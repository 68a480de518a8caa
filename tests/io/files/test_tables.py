"""Delimited tables and workbooks, as people save them."""

import bz2
import datetime
import gzip
import logging
import lzma

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import genesift as gs

HEAD, ROWS = "gene,s1,s2,s3\n", "NA,1.5,2,3\n007,4,NA,1234.5\nSEPT9,-7,8,0.25\n"
CLEAN = HEAD + ROWS
VALUES = [[1.5, 4, -7], [2, np.nan, 8], [3, 1234.5, 0.25]]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")

FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "aligned with spaces": CLEAN.replace(",", "   "),
    "decimal commas": EUROPEAN,
    "decimal commas and tabs": EUROPEAN.replace(";", "\t"),
    "thousands points": EUROPEAN.replace("1234", "1.234"),
    "thousands spaces": EUROPEAN.replace("1234", "1\xa0234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.strip(),
    "title": "Expression, in log units\n\n" + CLEAN,
    "padded title": "Table S1,,,\n,,,\n" + CLEAN,
    "export details": "Exported,2024-01-31\nRows,3\n\n" + CLEAN,
    "comments": "# one, two, three, four\n# 1,2,3,4\n" + CLEAN + "# the end\n",
    "header behind a hash": "# made by a tool\n#" + CLEAN,
    "footnote": CLEAN + "\nSource: the laboratory\n",
    "sep line": "sep=;\n" + EUROPEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators in the rows only": HEAD + ROWS.replace("\n", ",\n"),
    "spaces after separators": CLEAN.replace(",", ", "),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "R's short header": CLEAN.removeprefix("gene,"),
    "R's short header, spaces": CLEAN.removeprefix("gene,").replace(",", " "),
    "blank corner": CLEAN.removeprefix("gene"),
    "row numbers": "".join(f"{n or ''},{line}\n" for n, line in enumerate(CLEAN.splitlines())),
    "units": HEAD + ",-,-,-\n" + ROWS,
    "totals": CLEAN + "Total,-1.5,10,1237.75\n",
    "HTSeq's counters": CLEAN + "__no_feature,10,20,30\n",
    "ids last": "s1,s2,s3,gene\n1.5,2,3,NA\n4,NA,1234.5,007\n-7,8,0.25,SEPT9\n",
    "annotations": "description,gene,entrez,s1,s2,s3,note\n"
    '"a, b",NA,1,1.5,2,3,x\nc,007,2,4,,1234.5,\nd,SEPT9,3,-7,8,0.25,y\n',
    "calls": "gene,s1,call,s2,call,s3,call\nNA,1.5,A,2,P,3,P\n007,4,M,NA,A,1234.5,P\nSEPT9,-7,A,8,A,0.25,A\n",
    "stray quote": CLEAN.replace(",", "\t").replace("\n", '\t"5 prime\n').replace('"5 prime', "note", 1),
    "minus sign": CLEAN.replace("-", "\u2212"),
    **{
        f"missing as {word!r}": CLEAN.replace(",NA", f",{word}")
        for word in ("", "nan", "#N/A", "n/a", "null", "-", ".")
    },
}


def assert_clean(adata):
    assert list(adata.obs_names) == ["s1", "s2", "s3"]
    assert list(adata.var_names) == ["NA", "007", "SEPT9"]
    assert_array_equal(adata.X, VALUES)


@pytest.mark.parametrize("form", FORMS)
def test_forms_read_like_the_clean_file(save, form):
    assert_clean(gs.read(save(FORMS[form])))


@pytest.mark.parametrize(("pack", "name"), [(gzip, "a.csv.gz"), (bz2, "a.bz2"), (lzma, "a.xz"), (gzip, "a.CSV")])
def test_compressed(save, pack, name):
    assert_clean(gs.read(save(pack.compress(CLEAN.encode()), name)))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_named_not_guessed(save, encoding):
    path = save("gene,Zoë\nA,1\nB,2\n".encode(encoding))
    with pytest.raises(gs.InputError, match=encoding):
        gs.read(path)
    assert list(gs.read(path, encoding=encoding).obs_names) == ["Zoë"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace(",8,", ",about 8,"), "'about 8' in line 4, column 's2' is not a number"),
        (CLEAN.replace("1.5", "<LOD"), "'<LOD' in line 2, column 's1'"),
        (CLEAN.replace(",8,", ",x,").replace(",2,", ",y,"), "'y' in line 2, column 's2'"),
        (CLEAN.removesuffix(",0.25\n"), "line 4 has 3 cells, not 4"),
        (CLEAN.replace(",8,", ",8,9,"), "line 4 has more cells"),
        (CLEAN.replace("007", '"007'), "quote in line 3"),
        (CLEAN.replace(",s3", ""), "more cells than the header"),
        (CLEAN.replace("4,NA,1234.5", "low,low,low"), "'low' in line 3"),
        (ROWS.replace("NA,1.5", "A1,1.5"), "no header"),
        ("s1,s2\n10,20\n11,25\n", "No column holds gene ids"),
        ("gene,sample,value\nA,s1,1.5\nA,s2,2\nB,s1,3\nB,s2,4\n", "long form"),
        (CLEAN + "\n" + CLEAN.replace("s", "t"), "'t1' in line 6"),
        (HEAD, "no table of numbers"),
        ("gene;a;b\nA;1,5;2,5\nB;3.25;4,5\n", "'3.25' in line 3.*decimal"),
        ("gene;a;b\nA;1.234;25\nB;300;4\n", "'1.234' may have three decimals"),
        ("gene\ta\tb\nA\t1,234\t25\nB\t300\t4\n", "'1,234' may have three decimals"),
        ("<!DOCTYPE html><html>Not found</html>", "web page"),
    ],
)
def test_refusals_name_the_cause(save, text, message):
    with pytest.raises(gs.InputError, match=f"values.csv.*{message}"):
        gs.read(save(text))


@pytest.mark.parametrize(("decimal", "value"), [(".", 1.234), (",", 1234)])
def test_decimal_option_settles_it(save, decimal, value):
    assert gs.read(save("gene;a;b\nA;1.234;25\nB;300;4\n"), decimal=decimal).X[0, 0] == value


def test_one_thousands_point_deep_in_a_count_table_is_noticed(save):
    lines = ["gene\ta\tb", *(f"g{i}\t{i % 900 + 1}\t7" for i in range(5000))]
    lines[2500] = "deep\t1.234\t7"
    with pytest.raises(gs.InputError, match="three decimals"):
        gs.read(save("\n".join(lines)))


@pytest.mark.parametrize(
    ("text", "shape"), [("gene,a\nA,1\nB,2\n", (1, 2)), ("gene,a,b\nA,1,2\n", (2, 1)), ("a\nA,1\nB,2\n", (1, 2))]
)
def test_one_sample_or_one_gene(save, text, shape):
    adata = gs.read(save(text))
    assert (adata.shape, adata.obs_names[0], adata.var_names[0], adata.X.sum()) == (shape, "a", "A", 3)


def test_numbers_as_names(save):
    adata = gs.read(save(",10,02,3\n0012,1.5,2,3\n7157,4,5,6\n"))
    assert (list(adata.obs_names), list(adata.var_names)) == (["10", "02", "3"], ["0012", "7157"])


@pytest.mark.parametrize(
    "text",
    [HEAD + "status,ill,well,ill\n" + ROWS, CLEAN + "status,ill,well,ill\n", "status,ill,well,ill\n" + CLEAN],
)
def test_label_row(save, text):
    adata = gs.read(save(text))
    assert_clean(adata)
    assert list(adata.obs["status"]) == ["ill", "well", "ill"]


def test_numeric_label_row_is_no_gene(save):
    adata = gs.read(save(HEAD + "Relapse,0,1,0\nbatch,1,1,2\n" + ROWS), groupby="relapse")
    assert_clean(adata)
    assert adata.obs.to_dict("list") == {"relapse": [0, 1, 0], "batch": [1, 1, 2]}


TURNED = "id,NA,007,SEPT9{}\ns1,1.5,4,-7{}\ns2,2,NA,8{}\ns3,3,1234.5,0.25{}\n"


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (TURNED.format(*[""] * 4), {"genes_in": "columns"}),
        (TURNED.format(*[""] * 4), {"samples": pd.DataFrame({"x": [1, 2, 3]}, index=["s3", "s2", "s1"])}),
        (TURNED.format(",class", ",a", ",b", ",a"), {}),
        (TURNED.format(",class", ",0", ",1", ",0"), {}),
        (TURNED.format(",relapse", ",0", ",1", ",0"), {"groupby": "relapse"}),
    ],
)
def test_samples_in_rows(save, text, options):
    assert_clean(gs.read(save(text), **options))


def test_a_label_column_turns_even_a_tall_table_unless_its_ids_are_genes(save):
    text = "id,a,b,class\n" + "".join(f"x{i},{i}.5,2,{'pq'[i % 2]}\n" for i in range(30))
    assert gs.read(save(text)).shape == (30, 2)
    assert gs.read(save(text.replace("id", "gene"))).shape == (2, 30)


def test_samples_without_names_are_numbered(save):
    adata = gs.read(save("g1,g2,class\n1,2.5,a\n3,4,b\n5,6,a\n7,8,b\n"))
    assert (list(adata.obs_names), list(adata.var_names)) == (["1", "2", "3", "4"], ["g1", "g2"])
    assert list(adata.obs["class"]) == list("abab")


def test_the_log_says_what_was_read(save, caplog):
    with caplog.at_level(logging.INFO, "genesift"):
        gs.read(save(FORMS["title"]))
    for part in ("3 samples x 3 genes", "Genes are in rows", "'Expression'", "1 of 9 values are missing"):
        assert part in caplog.text


def test_repeated_genes_are_all_kept(save):
    with pytest.warns(gs.GenesiftWarning, match="repeated"):
        adata = gs.read(save("gene,a,b\nA,1,2\nA,3,4\nA-1,5,6\nB,7,8\n"))
    assert list(adata.var_names) == ["A", "A-2", "A-1", "B"]
    assert list(adata.var["original_name"]) == ["A", "A", "A-1", "B"]
    assert_array_equal(adata.X[0], [1, 3, 5, 7])


@pytest.mark.parametrize("name", ["9-Sep", "Mar-01", "2024-09-09", "09/09/2024", "45544", "2.31E+19"])
def test_ids_that_excel_changed_are_reported(save, name):
    with pytest.warns(gs.GenesiftWarning, match="Excel"):
        adata = gs.read(save(f"gene,a,b\n{name},1,2\n" + "".join(f"G{i},3,4\n" for i in range(9))))
    assert adata.var_names[0] == name


def test_a_sample_without_values_keeps_the_others_in_place(save):
    with pytest.warns(gs.GenesiftWarning, match="no values at all: 's3'"):
        adata = gs.read(save(",s1,s2,s3\nA,1.5,2,\nB,3,4,\n"))
    assert list(adata.obs_names) == ["s1", "s2", "s3"]
    assert_array_equal(adata.X, [[1.5, 3], [2, 4], [np.nan, np.nan]])


def test_feature_counts(save):
    text = (
        '# Program:featureCounts v2.0.1; Command:"featureCounts" "-a" "genes.gtf"\n'
        "Geneid\tChr\tStart\tEnd\tStrand\tLength\tbam/x.sorted.bam\tbam/y.sorted.bam\n"
        "A\t1;1\t10;50\t20;90\t+;+\t52\t5\t0\nB\t2\t100\t200\t-\t101\t7\t9\nC\t2\t300\t400\t-\t101\t1\t2\n"
    )
    adata = gs.read(save(text, "counts.txt"), pd.DataFrame({"sample": ["y", "x"], "status": ["ill", "well"]}))
    assert_array_equal(adata.X, [[5, 7, 1], [0, 9, 2]])
    assert (list(adata.var["Length"]), list(adata.obs["status"])) == ([52, 101, 101], ["well", "ill"])


def test_pcl(save):
    text = "YORF\tNAME\tGWEIGHT\t0\t10\nEWEIGHT\t\t\t1\t1\nYAL1\tone\t1\t0.5\t\nYAL2\ttwo\t1\t-1\t2\n"
    adata = gs.read(save(text, "a.pcl"))
    assert (list(adata.obs_names), list(adata.var_names)) == (["0", "10"], ["YAL1", "YAL2"])
    assert_array_equal(adata.X, [[0.5, -1], [np.nan, 2]])


def test_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the 3 samples", 2024])
    sheet = book.create_sheet("values")
    for row in ([], [None, "gene", 1, 2], [None, datetime.date(2024, 9, 9), 1.5, "2"], [None, "007", None, 1 / 3]):
        sheet.append(row)
    book.save(path := tmp_path / "a.xlsx")
    with pytest.warns(gs.GenesiftWarning, match="2024-09-09"):
        adata = gs.read(path)
    assert (list(adata.obs_names), adata.var_names[1]) == (["1", "2"], "007")
    assert_array_equal(adata.X, [[1.5, np.nan], [2, 1 / 3]])
    with pytest.raises(gs.InputError, match="Did you mean 'values'"):
        gs.read(path, name="value")


@given(
    n_genes=st.sampled_from([3, 70, 260]),
    marks=st.sampled_from([",.", "\t.", ";.", ";,", "\t,"]),
    missing=st.sampled_from(["", "NA", "#N/A", "nan"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([0, 1, 2]),
    note=st.sampled_from(["plain", "a, b; c", 'the "x"', "two\nlines"]),
    seed=st.integers(0, 1000),
)
def test_whatever_pandas_writes_is_read_exactly(
    tmp_path_factory, n_genes, marks, missing, line_end, quoting, note, seed
):
    assume(line_end != "\r" or quoting or "\n" not in note)  # pandas would leave that line break unquoted
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(n_genes, 4)) * 10.0 ** rng.integers(-8, 9, (n_genes, 1))
    values[1:][rng.random((n_genes - 1, 4)) < 0.1] = np.nan
    frame = pd.DataFrame(values, [f"{i:04}_at" for i in range(n_genes)], list("abcd"))
    frame.insert(0, "description", ["gene"] * (n_genes - 1) + [note])
    path = tmp_path_factory.getbasetemp() / "pandas.txt"
    frame.to_csv(path, sep=marks[0], decimal=marks[1], na_rep=missing, lineterminator=line_end, quoting=quoting)
    adata = gs.read(path)
    assert (list(adata.obs_names), list(adata.var_names)) == (list("abcd"), list(frame.index))
    assert adata.var["description"].iloc[-1] == note
    assert_array_equal(adata.X, values.T)


@pytest.fixture(scope="module")
def long_table():
    """Several blocks of text, so that a fault can lie far from the head."""
    values = np.random.default_rng(0).integers(0, 10**7, (30_000, 20)) / 100
    lines = pd.DataFrame(values, [f"g{i}" for i in range(len(values))]).add_prefix("s").to_csv().splitlines()
    return values.T, lines


@pytest.mark.parametrize(("decimal", "cell"), [(".", "1,234.5"), (",", "1.234,5")])
def test_a_thousands_mark_far_down_a_long_table(save, long_table, decimal, cell):
    values, lines = long_table
    text = "\n".join(lines).translate(str.maketrans(",.", f";{decimal}"))
    adata = gs.read(save(text.replace("\ng20000;", f"\nnew{f';{cell}' * 20}\ng20000;")))
    assert_array_equal(adata.X, np.insert(values, 20_000, 1234.5, axis=1))


def test_faults_far_down_a_long_table(save, long_table):
    values, lines = long_table
    assert_array_equal(gs.read(save("\n".join([*lines[:20_000], "", *lines[20_000:], "# end"]))).X, values)
    with pytest.raises(gs.InputError, match=r"'x\d.*line 25,001, column 's0'"):
        gs.read(save("\n".join([*lines[:25_000], lines[25_000].replace(",", ",x", 1), *lines[25_001:]])))
    with pytest.raises(gs.InputError, match="line 30,001 has"):
        gs.read(save("\n".join(lines)[:-40]))


@pytest.mark.parametrize("value", [datetime.date(1903, 5, 18), datetime.time(12)])
def test_a_number_with_a_date_format_is_named(tmp_path, value):
    book = openpyxl.Workbook()
    for row in (["gene", "a", "b"], ["A", 1, 2], ["B", value, 3], ["C", 4, 5]):
        book.active.append(row)
    book.save(path := tmp_path / "a.xlsx")
    with pytest.raises(gs.InputError, match=r"row 3, column 'a'.*date format"):
        gs.read(path)


def test_ids_that_come_last_without_a_heading_shift_no_name(save):
    adata = gs.read(save("a,b,\n1.5,2,TP53\n4,5,MYC\n"))
    assert adata.to_df().to_dict("index") == {"a": {"TP53": 1.5, "MYC": 4}, "b": {"TP53": 2, "MYC": 5}}


def test_a_sample_whose_numbers_are_all_text_is_refused(save):
    with pytest.raises(gs.InputError, match=r"'\(1\)' in line 2, column 'ill2'"):
        gs.read(save("gene,ill1,ill2,well1,well2\nA,1,(1),2,3\nB,4,(2),5,6\n"))
