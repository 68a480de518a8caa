"""The live bridge and the writer, judged by R's own ``identical`` and ``validObject``."""

import datetime
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import genesift as gs

pytestmark = [pytest.mark.r, pytest.mark.filterwarnings("error::genesift.GenesiftWarning")]

SAVED = Path(__file__).parents[1] / "io" / "r" / "saved"
CODE = ['"); file.create("ran"); ("', "`; file.create('ran'); `", "$(touch ran)", "a\\b {x} %s\n", "system('ls /')"]

DIFFERENCES = """function(a, b) {
  validObject(b, complete = TRUE)
  parts <- if (is(a, "eSet")) list(
    assays = function(x) mget(sort(assayDataElementNames(x)), as.environment(assayData(x))),
    pData = pData, fData = fData, annotation = annotation, varMetadata = varMetadata,
    protocol = function(x) pData(protocolData(x)), experiment = function(x) c(expinfo(experimentData(x)), notes(x))
  ) else list(
    class = class, assays = assays, colData = colData, rowData = rowData, rowRanges = rowRanges, metadata = metadata
  )
  if (is(a, "SingleCellExperiment")) parts <- c(parts, reducedDims = reducedDims, colPairs = colPairs)
  names(Filter(function(part) !identical(part(a), part(b)), parts))
}"""


@pytest.fixture(scope="module")
def r():
    from rpy2.robjects import r

    r("suppressMessages({library(Biobase); library(SingleCellExperiment)})")
    r("""load_any <- function(path) {
      saved <- if (grepl("rds$", path)) list(readRDS(path)) else mget(load(path))
      if (length(saved) == 1) saved[[1]] else list(x = Find(is.matrix, saved), y = Find(is.factor, saved))
    }""")
    return r


def holds(r, r_object, condition):
    return bool(r(f"function(x) isTRUE({condition})")(r_object)[0])


def through_h5ad(adata, folder):
    with anndata.settings.override(allow_write_nullable_strings=True):
        adata.write_h5ad(folder / "study.h5ad")
    return anndata.read_h5ad(folder / "study.h5ad")


def back(r, adata, original):
    is_eset = holds(r, original, "is(x, 'eSet')")
    return (gs.r.to_expression_set if is_eset else gs.r.to_summarized_experiment)(adata)


def study(n_samples=2, n_genes=3, **parts):
    values = np.arange(n_samples * n_genes, dtype=float).reshape(n_samples, n_genes)
    adata = anndata.AnnData(values, **parts)
    adata.obs_names, adata.var_names = [f"s{i}" for i in range(n_samples)], [f"g{i}" for i in range(n_genes)]
    return adata


@pytest.mark.parametrize("first_step", ["live", "file"])
@pytest.mark.parametrize("source", ["ALL/ALL", "Biobase/sample.ExpressionSet", "eset.rds", "sce.rds", "exons.rds"])
def test_round_trip_is_identical(r, source, first_step, tmp_path):
    package, _, name = source.rpartition("/")
    path = r["system.file"]("data", f"{name}.rda", package=package)[0] if package else str(SAVED / name)
    original = r["load_any"](path)
    adata = gs.r.to_anndata(original) if first_step == "live" else gs.read(path)
    assert list(r(DIFFERENCES)(original, back(r, through_h5ad(adata, tmp_path), original))) == []


@pytest.mark.parametrize(("source", "target"), [("eset.rds", "out.RData"), ("sce.rds", "out.rds")])
def test_written_files_are_identical(r, source, target, tmp_path):
    gs.write(gs.read(SAVED / source), tmp_path / target)
    assert list(r(DIFFERENCES)(r["load_any"](str(SAVED / source)), r["load_any"](str(tmp_path / target)))) == []


def test_the_comparison_notices_a_changed_type(r):
    adata = gs.read(SAVED / "eset.rds")
    adata.obs["count"] = adata.obs["count"].astype(float)
    assert list(r(DIFFERENCES)(r["load_any"](str(SAVED / "eset.rds")), gs.r.to_expression_set(adata))) == ["pData"]


RANDOM_SET = """function(seed, n, kinds, words) {
  set.seed(seed)
  words <- as.character(words)
  column <- function(kind) {
    x <- switch(kind,
      integer = sample(c(-2147483647L, 0L, 5L, 2147483647L), n, TRUE), logical = runif(n) < 0.5,
      double = sample(c(rnorm(3), NaN, Inf, 1e300), n, TRUE), character = sample(words, n, TRUE),
      factor = factor(sample(words, n, TRUE), unique(words)), ordered = ordered(sample(words, n, TRUE)),
      Date = .Date(round(rnorm(n, 0, 1e5))), POSIXct = .POSIXct(rnorm(n, 0, 10^sample(10, 1)), "Asia/Tokyo"))
    x[runif(n) < sample(c(0, 0.4, 1), 1)] <- NA
    x
  }
  table <- function() {
    found <- data.frame(row.names = make.unique(paste0("r", sample(words, n, TRUE))))
    for (i in seq_along(kinds)) found[[paste0(sample(words, 1), i)]] <- column(kinds[[i]])
    found
  }
  samples <- table()
  genes <- table()
  values <- matrix(column(sample(c("integer", "double"), 1)), n, n, dimnames = list(rownames(genes), rownames(samples)))
  ExpressionSet(values, AnnotatedDataFrame(samples), AnnotatedDataFrame(genes))
}"""
KINDS = ["integer", "logical", "double", "character", "factor", "ordered", "Date", "POSIXct"]


@given(
    st.integers(0, 10**6),
    st.integers(1, 6),
    st.lists(st.sampled_from(KINDS), max_size=6),
    st.lists(st.sampled_from(["NA", "", "nan"]) | st.text("ab 0/.\"'`\\é😀\n", max_size=4), min_size=1, max_size=4),
)
def test_random_tables(r, tmp_path_factory, seed, n, kinds, words):
    from rpy2.robjects import StrVector

    folder = tmp_path_factory.getbasetemp()
    original = r(RANDOM_SET)(seed, n, StrVector(kinds), StrVector(words))
    r["saveRDS"](original, str(folder / "random.rds"))
    adata = gs.read(folder / "random.rds") if seed % 2 else gs.r.to_anndata(original)
    assert list(r(DIFFERENCES)(original, gs.r.to_expression_set(through_h5ad(adata, folder)))) == []


#: The main matrix and the sample table, by slots, since today's accessors fail on the obsolete classes.
AS_R_READS = """function(path) {
  x <- load_any(path)
  s <- attributes(x)
  if (!is.null(s$assays)) {
    data <- attr(s$assays, "data")
    m <- attr(if (is.null(data)) attr(s$assays, ".xData")$data else data, "listData")[[1]]
    table <- attr(s$colData, "listData")
  } else if (!is.null(s$phenoData)) {
    m <- if (is.null(s$exprs)) s$assayData$exprs else s$exprs
    table <- attributes(s$phenoData)[[if (is.null(s$exprs)) "data" else "pData"]]
  } else {
    m <- if (is.list(x)) t(x$x) else x
    table <- if (is.list(x)) x["y"]
  }
  names <- tryCatch(if (is.list(x)) dimnames(m) else dimnames(x), error = function(e) NULL)
  list(as.double(as.matrix(m)), as.character(names[[1]]), as.character(names[[2]]), lapply(table, function(column)
    if (is.numeric(column)) as.double(column) else ifelse(is.na(column), "<gap>", as.character(column))))
}"""


@pytest.mark.parametrize("folder", ["benchmark", "containers", "golub", "vantveer", "yeast", "yeoh"])
def test_public_files_read_as_in_r(r, shared, folder):
    paths = [p for p in (shared / folder).glob("*.[rR][dD]*") if p.stem not in ("spYCCmeta", "galgo_ALL.classes")]
    assert paths
    for path in paths:
        with warnings.catch_warnings(action="ignore", category=gs.GenesiftWarning):  # calls, altExps
            adata = gs.read(path)
        values, genes, samples, table = r(AS_R_READS)(str(path))
        found = adata.X.toarray() if sparse.issparse(adata.X) else adata.X
        assert np.array_equal(found.ravel(), np.asarray(values), equal_nan=True), path
        for frame, names in ((adata.var, genes), (adata.obs, samples)):
            assert not len(names) or list(frame.get("original_name", frame.index)) == list(names), path
        for (_, ours), theirs in zip(adata.obs.items(), table, strict=True):
            if theirs.rclass[0] == "numeric":
                np.testing.assert_array_equal(ours.to_numpy(float, na_value=np.nan), np.asarray(theirs))
            else:
                text = ["<gap>" if pd.isna(x) else x if isinstance(x, str) else str(x).upper() for x in ours]
                assert text == list(theirs), path


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pd.Categorical([1, 0]), "factor(c(1, 0))"),
        (pd.Categorical(["b", None], ["c", "b"], ordered=True), "ordered(c('b', NA), c('c', 'b'))"),
        (pd.array([1, None], "Int64"), "c(1L, NA)"),
        (pd.array([True, None], "boolean"), "c(TRUE, NA)"),
        (pd.array(["NA", None], "string"), "c('NA', NA)"),
        (pd.array([0.5, None], "Float32"), "c(0.5, NA)"),
        (np.array([2**31, 1]), "c(2^31, 1)"),
        (np.array([-(2**31), 1]), "c(-2^31, 1)"),
        (np.array([2**53 + 1, 1]), "c('9007199254740993', '1')"),
        (np.array([0.5, np.nan]), "c(0.5, NA)"),
        (np.array(["a", None], object), "c('a', NA)"),
        (np.array([1, None], object), "c(1L, NA)"),
        (np.array([True, None], object), "c(TRUE, NA)"),
        (np.array([1, "a"], object), "c('1', 'a')"),
        (np.array([None, None], object), "c(NA_character_, NA)"),
        ([datetime.date(2020, 2, 29), None], "as.Date(c('2020-02-29', NA))"),
        (pd.to_datetime(["2020-02-29 10:00", None]), "as.POSIXct(c('2020-02-29 10:00', NA), tz = 'UTC')"),
        (
            pd.to_datetime(["2020-02-29", None]).tz_localize("Asia/Tokyo"),
            "as.POSIXct(c('2020-02-29', NA), 'Asia/Tokyo')",
        ),
        (pd.to_timedelta(["1min", None]), "as.difftime(c(60, NA), units = 'secs')"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_pandas_columns(r, column, expected, tmp_path):
    adata = study()
    adata.obs["c"] = column
    eset = gs.r.to_expression_set(adata)
    assert holds(r, eset, f"identical(x$c, {expected})")
    assert holds(
        r, gs.r.to_expression_set(through_h5ad(gs.r.to_anndata(eset), tmp_path)), f"identical(x$c, {expected})"
    )


@pytest.mark.parametrize("convert", ["to_expression_set", "to_summarized_experiment"])
@pytest.mark.parametrize("shape", [(1, 3), (3, 1), (1, 1), (0, 2), (2, 0), (3, 10_001)])
def test_names_and_shape_are_kept(r, convert, shape):
    adata = study(*shape)
    there = getattr(gs.r, convert)(adata)
    assert holds(r, there, f"all(dim(x) == c({shape[1]}, {shape[0]})) && validObject(x, test = TRUE)")
    found = gs.r.to_anndata(there)
    np.testing.assert_array_equal(found.X, adata.X)
    assert (list(found.obs_names), list(found.var_names)) == (list(adata.obs_names), list(adata.var_names))


@pytest.mark.parametrize(
    "form", [np.asfortranarray, np.float32, np.int64, np.uint8, sparse.csr_matrix, sparse.csc_array]
)
def test_forms_of_x_and_views(r, form):
    adata = study(4, 6000)
    expected = adata.X % 7
    adata.X = None
    adata.X = form(expected)
    se = gs.r.to_summarized_experiment(adata[::-1, 1:])
    assert holds(r, se, "is(assay(x), 'dgCMatrix')") == sparse.issparse(adata.X)
    for there in (se, gs.r.to_expression_set(adata[::-1, 1:])):
        found = gs.r.to_anndata(there).X
        np.testing.assert_array_equal(found.toarray() if sparse.issparse(found) else found, expected[::-1, 1:])


def test_neither_side_sees_later_changes_to_the_other(r):
    adata = study(2, 10_001)
    eset = gs.r.to_expression_set(adata)
    adata.X[0, 0] = gs.r.to_anndata(eset).X[0, 0] = 99
    assert holds(r, eset, "exprs(x)[1, 1] == 0")


@pytest.mark.filterwarnings("ignore:Variable names are not unique")
def test_repeated_gene_names(r):
    adata = study()
    adata.var_names = ["A", "A", "B"]
    assert holds(r, gs.r.to_expression_set(adata), "identical(fData(x)$original_name, c('A', 'A', 'B'))")
    assert holds(r, gs.r.to_summarized_experiment(adata), "identical(rownames(x), c('A', 'A', 'B'))")


def test_edits_in_python_win_over_the_recorded_types(r):
    adata = gs.read(SAVED / "sce.rds")[[3, 0]].copy()
    adata.obs["day"], adata.obs["count"] = ["soon", "late"], ["x", "y"]
    adata.var_names = ["x", "y", "z"]
    adata.layers["counts"] = adata.X.copy()
    adata.X = adata.X * 2
    sce = gs.r.to_summarized_experiment(adata)
    assert holds(r, sce, "identical(x$day, c('soon', 'late')) && identical(x$count, c('x', 'y'))")
    assert holds(r, sce, "identical(as.double(x$moment), c(0, 1600000000.25))")
    assert holds(r, sce, "identical(rownames(x), c('x', 'y', 'z')) && sum(counts(x)) == 18 && sum(assay(x)) == 36")


def test_a_layer_as_exprs(r):
    eset = gs.r.to_expression_set(study(layers={"log": np.ones((2, 3))}), layer="log")
    assert holds(r, eset, "sum(exprs(x)) == 6 && sum(assayData(x)$X) == 15")


def test_one_warning_names_all_that_is_left_out():
    adata = study(obsm={"X_pca": np.eye(2)}, obsp={"near": np.eye(2)}, uns={"thing": object()})
    adata.raw = adata
    with pytest.warns(gs.GenesiftWarning) as caught:
        gs.r.to_expression_set(adata)
    assert [str(w.message).split(": ")[1] for w in caught] == ["obsm['X_pca']; obsp['near']; uns['thing']; raw."]


def test_a_scanpy_study(r):
    graph = sparse.csr_matrix([[0, 2.0], [0, 0]])
    adata = study(obsm={"X_pca": np.eye(2)}, varm={"PCs": np.ones((3, 2))}, obsp={"near": graph}, uns={"a": {"k": 5}})
    sce = gs.r.to_summarized_experiment(adata)
    assert holds(r, sce, "reducedDimNames(x) == 'X_pca' && colPair(x, asSparse = TRUE)[1, 2] == 2")
    found = gs.r.to_anndata(sce)
    assert (found.uns["a"], found.varm["PCs"].shape, (found.obsp["near"] != graph).nnz) == ({"k": 5}, (3, 2), 0)


def test_code_in_names_labels_and_paths_stays_text(r, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    adata = study(5, 5)
    adata.var_names = CODE
    for text in CODE:
        adata.obs[text] = pd.Categorical(CODE)
    path = tmp_path / f"-e {' '.join(CODE[:3])}.rda"
    gs.write(adata, path)
    assert r["load"](str(path))[0] == path.stem
    for eset in (r["load_any"](str(path)), gs.r.to_expression_set(adata), gs.r.to_expression_set(gs.read(path))):
        assert list(r("function(x) c(varLabels(x), featureNames(x), as.character(x[[1]]))")(eset)) == CODE * 3
    assert list(tmp_path.iterdir()) == [path]


def test_a_delayed_assay_is_brought_into_memory(r):
    se = r("SummarizedExperiment(list(a = DelayedArray::DelayedArray(matrix(1:6, 2)), b = array(1, c(2, 3, 2))))")
    with pytest.warns(gs.GenesiftWarning, match="assay 'b'"):
        assert gs.r.to_anndata(se).X.tolist() == [[1, 2], [3, 4], [5, 6]]


def test_wrong_arguments(r):
    with pytest.raises(gs.InputError, match="holds no assay"):
        gs.r.to_anndata(r("SummarizedExperiment()"))
    with pytest.raises(gs.InputError, match="is an R function"):
        gs.r.to_anndata(r("sum"))
    with pytest.raises(gs.InputError, match="is a Python str"):
        gs.r.to_anndata("ALL")
    with pytest.raises(gs.InputError, match="Give an AnnData"):
        gs.r.to_expression_set(np.eye(2))
    with pytest.raises(gs.InputError, match="NUL"):
        gs.r.to_expression_set(study(obs={"c": ["a\0b", "c"]}))


def test_threads(r):
    def trip(n):
        return gs.r.to_anndata(gs.r.to_expression_set(study(n, 4000))).X.sum()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(trip, range(1, 13))) == [study(n, 4000).X.sum() for n in range(1, 13)]


def test_first_use_in_a_thread_leaves_rpy2_working():
    code = """
import concurrent.futures, anndata, numpy, genesift as gs
trip = lambda: gs.r.to_anndata(gs.r.to_expression_set(anndata.AnnData(numpy.eye(2)))).shape
shape = concurrent.futures.ThreadPoolExecutor().submit(trip).result()
from rpy2.robjects import r
print(shape, r("1 + 1")[0])
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "(2, 2) 2.0\n"


def test_the_converter_is_scoped(r):
    subset = r("function(x) x[1:2, ]")
    with gs.r.converter().context():
        assert subset(study()).shape == (2, 2)
        assert not isinstance(r("MIAME()"), anndata.AnnData)
    assert not isinstance(subset(gs.r.to_expression_set(study())), anndata.AnnData)
    with pytest.raises(NotImplementedError):
        subset(study())


def test_notebook_magic(tmp_path):
    code = """
import anndata, numpy
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance(user_ns={"adata": anndata.AnnData(numpy.ones((2, 3)))})
shell.run_line_magic("load_ext", "genesift.r")
shell.run_cell_magic("R", "-i adata -o part", "part <- adata[1:2, ]; part$n <- c(1L, NA)")
print(shell.user_ns["part"].shape, shell.user_ns["part"].obs["n"].tolist())
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=tmp_path)
    assert done.stdout.strip().endswith("(2, 2) [1, <NA>]"), done.stderr
