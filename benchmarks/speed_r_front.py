"""The R package, beside pamr, limma and clValid in the same R session."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from genesift._base.files import shipped

from .harness import Row, command_seconds

ALL, LARGE, GENES = "128 x 12,625", "146 x 54,613", "500 genes x 20"
COPY = "bound by copying tables between the processes"
SEND = "bound by copying the study to Python"
START = "start-up included: R, the data, and for genesift Python's imports, which bound it"
#: For each name in speed_r_front.R: the feature, the input, the peer, and what limits the ratio.
CASES = {
    "limma": ("rank_genes, moderated t", ALL, "limma lmFit, eBayes, topTable", COPY),
    "limma_new": ("rank_genes, moderated t, on a new study", ALL, "limma lmFit, eBayes, topTable", SEND),
    "limma_large": ("rank_genes, moderated t", LARGE, "limma lmFit, eBayes, topTable", COPY),
    "fusion": ("rank_genes, fusion of eight", ALL, "", ""),
    "pamr": ("shrunken_centroids, no outer folds", ALL, "pamr.train, pamr.cv", ""),
    "pamr_large": ("shrunken_centroids, no outer folds", LARGE, "pamr.train, pamr.cv", ""),
    "predict": ("predict", ALL, "pamr.predict", COPY),
    "cross_validate": ("cross_validate, 5 folds", ALL, "", ""),
    "stam": ("stam, no outer folds", ALL, "", ""),
    "merit": ("figure_of_merit, average linkage, k = 2 to 6", GENES, "clValid", "clValid also gives APN, AD and ADM"),
    "stability": ("cluster_stability, 100 replicas", GENES, "", ""),
    "enrich": ("enrich, 100 genes", ALL, "", ""),
    "report": ("write_report", ALL, "", ""),
    "h5ad": ("write_h5ad and read_h5ad", ALL, "", ""),
}
_LOAD = 'suppressMessages(library(Biobase)); data(ALL, package = "ALL"); y <- factor(ALL$mol.biol == "BCR/ABL"); '
WHOLE_SCRIPTS = {
    "rank_genes, moderated t, as a session's first call": (
        'r <- rank_genes(ALL, y, "moderated_t")',
        "limma",
        "r <- limma::topTable(limma::eBayes(limma::lmFit(ALL, model.matrix(~y))), 2, Inf)",
    ),
    "shrunken_centroids, as a session's first call": (
        "r <- shrunken_centroids(ALL, y, outer_cv = NULL)",
        "pamr.train, pamr.cv",
        "d <- list(x = exprs(ALL), y = y); r <- pamr::pamr.cv(pamr::pamr.train(d), d)",
    ),
}


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as library:
        command_seconds("R", "CMD", "INSTALL", f"--library={library}", shipped("r_compat"))
        settings = {
            "R_LIBS": os.pathsep.join(filter(None, [library, os.environ.get("R_LIBS")])),
            "GENESIFT_COMMAND": str(Path(sys.executable).with_name("genesift")),
        }
        command = ["Rscript", str(Path(__file__).with_suffix(".R"))]
        printed = subprocess.run(command, check=True, capture_output=True, text=True, env=os.environ | settings).stdout
        for name, ours, *theirs in map(str.split, printed.splitlines()):
            feature, data, peer, note = CASES[name]
            note = "; ".join(filter(None, ["start-up excluded", "" if note == SEND else "study already sent", note]))
            yield Row(feature, "R", data, float(ours), peer, float(theirs[0]) if theirs else None, note=note)
        for feature, (code, peer, peer_code) in WHOLE_SCRIPTS.items():
            seconds = [
                command_seconds("Rscript", "-e", script, **settings)
                for script in (f"library(genesift); {_LOAD}{code}", _LOAD + peer_code)
            ]
            yield Row(feature, "R", ALL, seconds[0], peer, seconds[1], note=START)
