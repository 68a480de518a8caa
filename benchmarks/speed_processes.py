"""The test of gene sets."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import genesift as gs

from .harness import Row, r_numbers, timed

_CAMERA = """
library(limma); files <- commandArgs(TRUE)
y <- scan(files[2], quiet = TRUE); design <- cbind(1, y)
x <- matrix(readBin(files[1], "double", file.size(files[1]) / 8), ncol = length(y))
ids <- readLines(files[3]); sets <- strsplit(readLines(files[4]), " "); names(sets) <- seq_along(sets)
seconds <- function(call) system.time(call)[[3]]
matching <- seconds(index <- ids2indices(sets, ids))
cat(matching, seconds(camera(x, index, design)), seconds(camera(x, index, design, inter.gene.cor = NA)))
"""


def rows() -> Iterator[Row]:
    adata = gs.datasets.leukemia()
    adata.obs["lineage"] = adata.obs["BT"].str[0]
    seconds = timed(lambda: gs.tl.rank_gene_sets(adata, "lineage", gene_ids="symbol"))
    go, terms = gs.datasets.human_go(), gs.get.table(adata, "rank_gene_sets")["term"]
    members = go.propagated.tocsr()[[go.position(term) for term in terms]]
    sets = np.split(go.genes.symbols[members.indices], members.indptr[1:-1])
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("x", "y", "ids", "sets")]
        adata.X.astype(float).tofile(files[0])
        np.savetxt(files[1], adata.obs["lineage"] == "T", "%d")
        files[2].write_text("".join(f"{symbol}\n" for symbol in adata.var["symbol"]))
        files[3].write_text("".join(" ".join(genes) + "\n" for genes in sets))
        matching, fixed, estimated = r_numbers(_CAMERA, *files)
    own = "rank_gene_sets", "tl", f"128 x 12,625, {len(terms):,} terms", seconds
    yield Row(*own, "ids2indices and camera", matching + fixed, 5, "both from gene ids and sets")
    yield Row(*own, "camera alone", fixed, 5, "its sets already matched; it has no null of shuffled labels")
    yield Row(*own, "camera alone, inter.gene.cor = NA", estimated, 5, "its sets already matched")
