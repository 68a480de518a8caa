"""The command line, start-up included"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import genesift as gs

from .harness import DATA, Row, cli_seconds, command_seconds, timed

LEUKEMIA = "128 x 12,625"
#: What a scanpy user would write for `genesift rank FILE --selector ttest --out x.tsv`.
SCANPY = """
import sys, scanpy as sc
adata = sc.read_h5ad(sys.argv[1])
sc.tl.rank_genes_groups(adata, "mll", method="t-test")
sc.get.rank_genes_groups_df(adata, "MLL").to_csv(sys.argv[2], sep="\\t")
"""
PANDAS = """
import sys, anndata, pandas
anndata.AnnData(pandas.read_csv(sys.argv[1], sep="\\t", index_col=0).T).write_h5ad(sys.argv[2])
"""


def _python(code: str, *arguments: object) -> float:
    return median(command_seconds(sys.executable, "-c", code, *arguments) for _ in range(3))


def rows() -> Iterator[Row]:
    yield Row("`genesift --help`", "CLI", "", median(cli_seconds("--help") for _ in range(5)))
    yield Row(
        "`import genesift`", "function", "", _python("import genesift"), "`import anndata`", _python("import anndata")
    )
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        h5ad, tsv = folder / "all.h5ad", folder / "all.tsv"

        def warm(*arguments: object) -> float:
            return timed(lambda: cli_seconds(*arguments), 3)

        adata = gs.datasets.leukemia()
        gs.write(adata, h5ad)
        gs.write(adata, tsv)
        imports = "Importing the libraries and starting numba take most of the time."
        seconds = warm("rank", h5ad, "--groupby", "mll", "--selector", "ttest", "--out", folder / "t.tsv")
        peer = _python(SCANPY, h5ad, folder / "peer.tsv")
        yield Row("`rank --selector ttest`", "CLI", LEUKEMIA, seconds, "a scanpy script", peer, note=imports)
        seconds, peer = warm("convert", tsv, folder / "new.h5ad"), _python(PANDAS, tsv, folder / "peer.h5ad")
        yield Row("`convert` TSV to h5ad", "CLI", LEUKEMIA, seconds, "a pandas script", peer, note=imports)
        gs.run(adata, "mll")
        seconds = timed(lambda: gs.write_report(adata, folder / "report.html"))
        yield Row("`write_report`", "function", "the demo's results", seconds)
        if DATA.is_dir():
            yeast = DATA / "yeast"
            clusters = ["clusters", yeast / "norm_cellcycle_384_17.txt", "--out", folder / "cho"]
            clusters += ["--promoters", yeast / "derived/upstream800.fa.gz"]
            clusters += ["--annotations", yeast / "derived/orf2go.id2gos"]
            yield Row("`clusters --promoters`", "CLI", "Cho, 17 x 384", warm(*clusters))
