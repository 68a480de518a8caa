"""Public files, against GEOquery, Biobase, pandas and scipy."""

import subprocess

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import arff

import genesift as gs

EXPORT = """
suppressMessages(library(GEOquery))
a <- commandArgs(TRUE)
put <- function(x, name) write.csv(x, file.path(a[2], paste0(name, ".csv")))
get <- function(name, ...) getGEO(filename = file.path(a[1], "formats", name), ...)
series <- get("GSE42872_series_matrix.txt.gz", getGPL = FALSE)
put(exprs(series), "series"); put(pData(series), "series_samples")
gds <- get("GDS507.soft.gz")
put(Table(gds), "gds"); put(Columns(gds), "gds_samples")
put(Table(get("GPL97.annot.gz"))[1:4], "annot")
put(Table(get("GSM11805.txt.gz")), "gsm")
path <- system.file("extdata", "GSE781_family.soft.gz", package = "GEOquery")
invisible(file.copy(path, a[2]))
family <- getGEO(filename = path)
for (gsm in GSMList(family)) put(Table(gsm), Meta(gsm)$geo_accession)
put(t(sapply(GSMList(family), function(gsm) sapply(Meta(gsm), `[`, 1)[names(Meta(GSMList(family)[[1]]))])), "family")
put(Table(GPLList(family)$GPL96)[c("ID", "Gene Symbol", "ENTREZ_GENE_ID")], "GPL96")
for (name in c("Golub_Train", "Golub_Test")) {
  golub <- updateObject(base::get(load(file.path(a[1], "golub", paste0(name, ".rda")))))
  put(exprs(golub), name); put(pData(golub), paste0(name, "_samples"))
}
"""


@pytest.fixture(scope="module")
def from_r(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("geoquery")
    (folder / "export.R").write_text(EXPORT)
    subprocess.run(["Rscript", folder / "export.R", shared, folder], check=True, capture_output=True)

    def table(name):
        return pd.read_csv(folder / f"{name}.csv", dtype=str, keep_default_na=False, index_col=0).replace("NA", "")

    table.folder = folder
    return table


def text(column):
    return column.astype(object).where(column.notna(), "").astype(str).tolist()


def assert_same_values(adata, table):
    assert (list(adata.var_names), list(adata.obs_names)) == ([str(name) for name in table.index], list(table.columns))
    assert_allclose(adata.X.T, table.replace("", "nan").astype(float), rtol=1e-14)


@pytest.mark.r
def test_series_matrix_equals_geoquery(shared, from_r):
    adata = gs.read(shared / "formats" / "GSE42872_series_matrix.txt.gz")
    assert_same_values(adata, from_r("series"))
    for name, column in from_r("series_samples").items():
        if not name.startswith("characteristics"):
            assert text(adata.obs[name.removesuffix(":ch1").replace("/", ".")]) == list(column), name


@pytest.mark.r
def test_data_set_and_platform_equal_geoquery(shared, from_r):
    adata = gs.read(shared / "formats" / "GDS507.soft.gz", genes=shared / "formats" / "GPL97.annot.gz")
    table, samples = from_r("gds").set_index("ID_REF"), from_r("gds_samples")
    assert text(adata.var["IDENTIFIER"]) == list(table.pop("IDENTIFIER"))
    assert_same_values(adata, table)
    for name in ("disease state", "individual", "description"):
        assert text(adata.obs[name]) == list(samples[name.replace(" ", ".")])
    probes = from_r("annot").set_index("ID").loc[adata.var_names]
    assert text(adata.var["symbol"]) == list(probes["Gene symbol"])
    assert text(adata.var["entrez"]) == list(probes["Gene ID"])


@pytest.mark.r
def test_sample_and_family_equal_geoquery(shared, from_r):
    def values(name, sample):
        return from_r(name).set_index("ID_REF")["VALUE"].to_frame(sample)

    assert_same_values(gs.read(shared / "formats" / "GSM11805.txt.gz"), values("gsm", "GSM11805"))
    with pytest.warns(gs.GenesiftWarning, match="'GPL96', 'GPL97'"):
        adata = gs.read(from_r.folder / "GSE781_family.soft.gz")
    samples = from_r("family")
    assert list(adata.obs_names) == list(samples.index)
    for name, column in samples.items():
        assert text(adata.obs[name.replace("/", ".")]) == list(column), name
    for sample in adata.obs_names:
        expected = values(sample, sample)
        assert_same_values(adata[sample, expected.index], expected)
        assert np.isfinite(adata[sample].X).sum() == len(expected)
    probes = from_r("GPL96").set_index("ID")
    assert text(adata.var["symbol"][probes.index]) == list(probes["Gene Symbol"])
    assert text(adata.var["entrez"][probes.index]) == list(probes["ENTREZ_GENE_ID"])


@pytest.mark.r
@pytest.mark.parametrize(("part", "name"), [("train", "Golub_Train"), ("independent", "Golub_Test")])
def test_golub_tables_equal_the_expression_sets(shared, from_r, part, name):
    adata = gs.read(shared / "golub" / f"data_set_ALL_AML_{part}.csv", shared / "golub" / "actual.csv")
    samples = from_r(f"{name}_samples")
    assert_same_values(adata, from_r(name).set_axis(samples["Samples"], axis=1)[adata.obs_names])
    assert adata.obs["cancer"].to_dict() == dict(zip(samples["Samples"], samples["ALL.AML"], strict=True))


def test_the_series_without_a_table(shared):
    with pytest.raises(gs.InputError, match="GSE52778_All_Sample_FPKM_Matrix"):
        gs.read(shared / "formats" / "GSE52778_series_matrix.txt")


@pytest.mark.parametrize(
    ("name", "cls", "counts"), [("Leukemia_hgu95av2", "Leukemia", [24, 24]), ("all_aml_test", "all_aml_test", [21, 14])]
)
def test_gct(shared, name, cls, counts):
    path = shared / "formats" / f"{name}.gct"
    adata = gs.read(path, path.with_name(f"{cls}.cls"))
    assert_same_values(adata, pd.read_csv(path, sep="\t", skiprows=2, index_col=0).iloc[:, 1:])
    assert list(adata.obs["class"]) == ["ALL"] * counts[0] + ["AML"] * counts[1]


def test_arff(shared):
    expected = pd.DataFrame(arff.loadarff(shared / "formats" / "SRBCT.arff")[0])
    adata = gs.read(shared / "formats" / "SRBCT.arff")
    assert list(adata.obs["class"]) == list(expected.pop("class").str.decode("ascii"))
    assert_array_equal(adata.X, expected)


def test_label_row_without_a_name(shared):
    path = shared / "yeoh" / "yeoh-2002-v2_database.txt"
    adata = gs.read(path)
    assert_same_values(adata, pd.read_csv(path, sep="\t", skiprows=[1], index_col=0))
    assert list(adata.obs["label"].value_counts().sort_index()) == [15, 27, 64, 20, 43, 79]


def test_header_one_cell_late(shared):
    path = shared / "yeast" / "norm_cellcycle_384_17.txt"
    with pytest.warns(gs.GenesiftWarning, match="moved left"):
        adata = gs.read(path)
    table = pd.read_csv(path, header=None, skiprows=1, index_col=0).iloc[:, 1:18]
    assert_same_values(adata, table.set_axis([f"c{n}" for n in range(1, 18)], axis=1))
    assert list(adata.var["Gp"].value_counts().sort_index()) == [67, 135, 75, 52, 55]


def test_pcl_with_repeated_genes(shared):
    path = shared / "yeast" / "full_sgd.txt"
    with pytest.warns(gs.GenesiftWarning, match="repeated"):
        adata = gs.read(path)
    table = pd.read_csv(path, skiprows=[1], index_col=0).iloc[:, 2:]
    assert list(adata.var["original_name"]) == list(table.index)
    assert_same_values(adata, table.set_axis(adata.var_names))


def test_tables_that_hold_no_expression_are_refused(shared):
    patterns = ["go/*", "motifs/*", "probes/*.chip", "*/derived/*", "golub/actual.csv", "formats/*.cls", "formats/GPL*"]
    paths = [path for pattern in patterns for path in shared.glob(pattern)]
    assert len(paths) > 25
    for path in paths:
        with pytest.raises(gs.InputError, match=path.name):
            gs.read(path)
