"""R files and the R bridge"""

import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import anndata
import numpy as np
from scipy import sparse

import genesift as gs

from .harness import DATA, Row, command_seconds, microarray, r_numbers, timed

PLAIN = "a plain rpy2 copy of the matrix and names"


def _study(X):
    adata = anndata.AnnData(X)
    adata.obs_names = [f"GSM{i}" for i in range(adata.n_obs)]
    adata.var_names = [f"{200000 + i}_s_at" for i in range(adata.n_vars)]
    adata.obs["group"] = np.resize(["case", "control"], adata.n_obs)
    return adata


def _conversions(adata, size):
    from rpy2 import rinterface as ri
    from rpy2.robjects import r

    numbers = [adata.X.data, adata.X.indices] if sparse.issparse(adata.X) else [adata.X.ravel()]

    def plain_in():
        kinds = {"f": ri.FloatSexpVector, "i": ri.IntSexpVector}
        vectors = [kinds[values.dtype.kind].from_memoryview(values.data) for values in numbers]
        return vectors, [ri.StrSexpVector(list(names)) for names in (adata.obs_names, adata.var_names)]

    vectors, names = plain_in()

    def plain_out():
        return [np.array(vector) for vector in vectors], [list(axis) for axis in names]

    def collected(call):
        """R's full garbage collection takes ten times as long as a copy, and falls on whichever call comes next."""
        return min((r("invisible(gc())"), timed(call, 1e-9, warm=False))[1] for _ in range(4))

    there, back = collected(plain_in), timed(plain_out)
    converters = [gs.r.to_summarized_experiment] + [gs.r.to_expression_set] * (not sparse.issparse(adata.X))
    for convert in converters:
        made = convert(adata)
        note = "the peer builds no object; R's garbage collection is left out of both"
        seconds = collected(lambda convert=convert: convert(adata))
        yield Row(convert.__name__, "function", size, seconds, PLAIN, there, 1 / 3, note)
        seconds = timed(lambda made=made: gs.r.to_anndata(made))
        yield Row(f"to_anndata ({made.rclass[0]})", "function", size, seconds, PLAIN, back, 1 / 3)


def _reading(path, size, package):
    load = "readRDS" if path.suffix == ".rds" else "load"
    code = f"x <- {load}(commandArgs(TRUE)); suppressMessages(library({package}))"
    ours = timed(lambda: gs.read(path), 1)
    peer = command_seconds("Rscript", "-e", code, path)
    yield Row("read an R file", "function", size, ours, f"Rscript: {load}() and {package}", peer, 1 / 1.5)
    (inside,) = r_numbers(f"cat(system.time({load}(commandArgs(TRUE)))[[3]])", path)
    note = "both wait for the same decompressor"
    yield Row("read an R file", "function", size, ours, f"{load}() alone, in a running R", inside, 1 / 1.5, note)


def rows():
    warnings.simplefilter("ignore", gs.GenesiftWarning)
    large = _study(microarray()[0])
    yield from _conversions(large, "146 x 54,613")
    counts = sparse.random(10_000, 20_000, 0.02, "csr", rng=np.random.default_rng(0))
    yield from _conversions(_study(counts), "10,000 x 20,000, 2% filled")

    locate = ["Rscript", "-e", 'cat(system.file("data", "ALL.rda", package = "ALL"))']
    leukemia = Path(subprocess.run(locate, check=True, capture_output=True, text=True).stdout)
    yield from _reading(leukemia, "ALL.rda", "Biobase")
    if (cells := DATA / "containers" / "muscat_example_sce.rda").exists():
        yield from _reading(cells, "1,556 cells, sparse", "SingleCellExperiment")
    code = "import sys, genesift; genesift.read(sys.argv[1])"
    ours = command_seconds(sys.executable, "-c", code, leukemia)
    peer = command_seconds("Rscript", "-e", "load(commandArgs(TRUE)); library(Biobase)", leukemia)
    note = "importing anndata takes most of it"
    yield Row("start Python, read an R file", "function", "ALL.rda", ours, "Rscript", peer, 1 / 1.5, note)

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "study.rds")
        ours = timed(lambda: gs.write(large, path), 0.01, warm=False)
        resave = "x <- readRDS(commandArgs(TRUE)); cat(system.time(saveRDS(x, tempfile()))[[3]])"
        (peer,) = r_numbers(resave, path)
        note = "includes starting R and loading Biobase"
        yield Row("write an .rds file", "function", "146 x 54,613", ours, "saveRDS() in a running R", peer, note=note)
        yield from _reading(path, "146 x 54,613 .rds", "Biobase")
