"""Sample sheets and gene annotations."""

import numpy as np
import pandas as pd
import pytest

import genesift as gs

MATRIX = "gene,S1,S2,S3,S4\nA,1,2,3,4\nB,5,6,7,8\n"
SHEET = "sample,status\nS4,well\nS2,ill\nS3,well\nS1,ill\n"
STATUS = ["ill", "ill", "well", "well"]


@pytest.fixture
def read(save):
    def joined(sheet, matrix=MATRIX, **options):
        return gs.read(save(matrix), save(sheet, "sheet.csv"), **options).obs

    return joined


@pytest.mark.parametrize(
    "sheet",
    [
        SHEET,
        SHEET.replace("S", " s").replace(",", " ;"),
        SHEET.replace(",", "\t").removeprefix("sample\t"),
        SHEET.removeprefix("sample"),
        "Study 12\nExported,2024-01-31\n\n" + SHEET,
        "Exported,2024-01-31\n" + SHEET,
        SHEET.replace("sample,status\n", "animal,status\n\nS9,ill\n"),
        SHEET.replace("status\n", "status\nS9,other\n\n") + "S1,ill\n,\n",
        "status,sample\nwell,S4\nill,S2\nwell,S3\nill,S1\n",
        ",sample,status,note\n1,S4,well\n2,S2,ill,seen twice\n3,S3,well\n4,S1,ill\n",
        SHEET.replace(",w", ".CEL.gz,w").replace(",i", ".CEL.gz,i"),
    ],
)
def test_sheets_join_by_name(read, sheet):
    obs = read(sheet)
    assert (list(obs.index), list(obs["status"])) == (["S1", "S2", "S3", "S4"], STATUS)


def test_a_column_may_be_named_after_one_of_its_values(read):
    assert list(read(SHEET.replace("sample,status", "animal,ill"))["ill"]) == STATUS


def test_a_sheet_without_a_header(read):
    with pytest.warns(gs.GenesiftWarning, match="no header"):
        assert list(read(SHEET.replace("sample,status", "S9,ill"))["column_2"]) == STATUS


def test_row_numbers_are_not_taken_for_numeric_names(read):
    obs = read(",patient,status\n1,4,well\n2,3,well\n3,2,ill\n4,1,ill\n", MATRIX.replace("S", ""))
    assert list(obs["status"]) == STATUS


@pytest.mark.parametrize(("ours", "theirs"), [("X01005", "01005"), ("a.1", "a-1"), ("01005", "1005")])
def test_names_that_r_or_excel_changed(read, ours, theirs):
    assert list(read(SHEET.replace("S1", theirs), MATRIX.replace("S1", ours))["status"]) == STATUS


def test_case_is_not_ignored_where_it_tells_samples_apart(read):
    with pytest.warns(gs.GenesiftWarning, match=r"'ab', 'AB'.*'Ab'"):
        obs = read("sample,status\nAb,ill\nc,well\n", "gene,ab,AB,c\nA,1,2,3\n")
    assert list(obs["status"].isna()) == [True, True, False]


def test_unmatched_samples_are_listed_and_kept(read):
    with pytest.warns(gs.GenesiftWarning, match=r"no row.*'S2'.*'S22'"):
        obs = read(SHEET.replace("S2", "S22"))
    assert list(obs["status"].isna()) == [False, True, False, False]


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ("status\nill\nill\nwell\nwell\n", "never by position"),
        ("partner,animal,status\nS2,S1,a\nS1,S2,b\nS4,S3,a\nS3,S4,b\n", "both hold the names"),
        (SHEET + "S1,well\n", "'S1' has 2 rows that disagree"),
        (SHEET.replace("S2,ill", "S2,ill,or well"), "line 3 has more cells"),
        (SHEET.removesuffix(",ill\n"), "cut short"),
    ],
)
def test_refusals(read, sheet, message):
    with pytest.raises(gs.InputError, match=f"sheet.csv.*{message}"):
        read(sheet)


def test_repeated_sample_names_cannot_be_joined(read):
    with pytest.warns(gs.GenesiftWarning, match="repeated"), pytest.raises(gs.InputError, match="repeats sample"):
        read(SHEET, MATRIX.replace("S2", "S1"))


@pytest.mark.parametrize("spelling", ["Ill", "ill.", "\uff49\uff4c\uff4c"])
def test_spellings_of_a_label_are_one_class(read, spelling):
    with pytest.warns(gs.GenesiftWarning, match="differ only"):
        obs = read(SHEET.replace("S2,ill", f"S2,{spelling}"))
    assert obs["status"].nunique() == 2


def test_types_of_columns(read):
    obs = read("sample;age;dose;code;drug\nS1;30;1,5;007;None\nS2;NA;2;010;x\nS3;41;;007;\nS4;52;0,25;3;None\n")
    assert (obs["age"].sum(), obs["age"].isna().sum(), obs["dose"].sum()) == (123, 1, 3.75)
    assert list(obs["code"]) == ["007", "010", "007", "3"]
    assert obs["drug"].value_counts().to_dict() == {"None": 2, "x": 1}


def test_groupby_finds_its_column_in_another_case(read):
    assert list(read(SHEET.replace("status", "STATUS"), groupby="status")["status"]) == STATUS


def test_a_data_frame_keeps_its_types(save):
    grade = pd.Categorical(["b", "a", "a", "c"], categories=["c", "a", "b"], ordered=True)
    obs = gs.read(save(MATRIX), pd.DataFrame({"grade": grade}, index=["S4", "S3", "S2", "S1"])).obs
    assert (list(obs["grade"]), obs["grade"].dtype) == (["c", "a", "a", "b"], grade.dtype)


def test_a_default_index_is_no_name(save):
    with pytest.raises(gs.InputError, match="never by position"):
        gs.read(save(MATRIX.replace("S", "")), pd.DataFrame({"status": STATUS}))


def test_a_sheet_does_not_destroy_the_data_s_own_column(read):
    obs = read(SHEET, MATRIX + "status,x,y,x,y\n")
    assert (list(obs["status"]), list(obs["status.1"])) == (STATUS, list("xyxy"))


def test_chip_with_two_genes_for_a_probe(save):
    chip = save("Probe Set ID\tGene Symbol\tGene Title\nB\tX1\tone\nZ\tQ\tq\nB\tX2\ttwo\nA\t---\t\n", "a.chip")
    symbols = gs.read(save(MATRIX), genes=chip).var["symbol"]
    assert symbols.fillna("none").tolist() == ["none", "X1///X2"]


def test_entrez_ids_stay_text(save):
    var = gs.read(save(MATRIX), genes=pd.DataFrame({"probe": ["B", "A"], "EntrezID": [7157, np.nan]})).var
    assert var["entrez"].fillna("none").tolist() == ["none", "7157"]


def test_annotation_of_another_platform_is_refused(save):
    with pytest.raises(gs.InputError, match=r"none of the genes.*'A'.*'1000_at'"):
        gs.read(save(MATRIX), genes=save("probe,symbol\n1000_at,MAPK3\n", "genes.csv"))


@pytest.mark.parametrize("as_frame", [None, object, "category"])
@pytest.mark.parametrize("placeholder", ["[Not Available]", "[Unknown]", "'--", "--", "not reported"])
def test_placeholders_of_tcga_and_the_gdc_are_missing(save, placeholder, as_frame):
    columns = {"status": ["ill", placeholder, "well", "ill"], "age": ["30", "41", placeholder, "52"]}
    sheet = pd.DataFrame(columns, ["S1", "S2", "S3", "S4"])
    source = sheet.astype({"status": as_frame}) if as_frame else save(sheet.to_csv(), "sheet.csv")
    obs = gs.read(save(MATRIX), source).obs
    assert obs["status"].value_counts().to_dict() == {"ill": 2, "well": 1}
    assert (obs["age"].sum(), obs["age"].count()) == (123, 3)


def test_two_minus_signs_beside_plus_signs_are_a_label(read):
    assert list(read(SHEET.replace("well", "--").replace("ill", "++"))["status"]) == ["++", "++", "--", "--"]


BARCODES = [f"TCGA-ZZ-{part}-11R-Z000-07" for part in ("0001-01A", "0001-11A", "A002-01A", "0003-01B")]
PATIENTS = ["TCGA-ZZ-0001", "TCGA-ZZ-0001", "TCGA-ZZ-A002", "TCGA-ZZ-0003"]


@pytest.mark.parametrize("joint", ["-", "."])
@pytest.mark.parametrize("length", [12, 15, 16, 28])
def test_tcga_barcodes_join_by_the_part_that_the_sheet_has(read, length, joint):
    matrix = MATRIX.replace("S1,S2,S3,S4", ",".join(BARCODES).replace("-", joint))
    ids = [barcode[:length] for barcode in BARCODES]
    obs = read("#Identifier,Copy\nid,copy\n" + "".join(f"{name},{name}!\n" for name in sorted(set(ids))), matrix)
    assert (list(obs["copy"]), list(obs["patient"])) == ([f"{name}!" for name in ids], PATIENTS)


def test_normal_tissue_does_not_get_the_row_of_its_tumour(save, read):
    matrix = MATRIX.replace("S1,S2,S3,S4", ",".join(BARCODES))
    assert list(gs.read(save(matrix)).obs["patient"]) == PATIENTS
    with pytest.warns(gs.GenesiftWarning, match="no row.*0001-11A"):
        read("sample,stage\nTCGA-ZZ-0001-01,I\nTCGA-ZZ-A002-01,II\nTCGA-ZZ-0003-01,I\n", matrix)


@pytest.mark.parametrize("form", ["star/{}/Aligned.sortedByCoord.out.bam", r"run{0}x\{0}\hits.bam", "{}_trimmed_R1"])
def test_the_name_may_be_a_folder_or_what_tells_the_columns_apart(read, form):
    header = ",".join(form.format(f"S{n}") for n in range(1, 5))
    assert list(read(SHEET, MATRIX.replace("S1,S2,S3,S4", header))["status"]) == STATUS


def test_numbers_within_names_are_not_joined_to_row_numbers(read):
    with pytest.raises(gs.InputError, match="never by position"):
        read("n,status\n1,a\n2,a\n3,b\n4,b\n", MATRIX.replace("S", "mouse_"))


def test_the_error_shows_a_data_frame_s_own_ids(save):
    with pytest.raises(gs.InputError, match="'u', 'v'"):
        gs.read(save(MATRIX), pd.DataFrame({"id": ["u", "v"], "c": ["x", "y"]}))
