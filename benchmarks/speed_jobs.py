"""Whole jobs

From a file to the results, start-up included, beside the scripts that a user would otherwise run.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

import genesift as gs

from .harness import DATA, Row, cli_seconds, command_seconds, timed

_READ = """
files <- commandArgs(TRUE); sheet <- read.csv(files[2], row.names = 1)
x <- as.matrix(read.csv(files[1], row.names = 1, check.names = FALSE))
"""
LIMMA_AND_PAMR = f"""{_READ}
library(limma); library(pamr); y <- factor(sheet$y); data <- list(x = x, y = y)
write.csv(topTable(eBayes(lmFit(x, model.matrix(~y)), trend = TRUE), 2, Inf), files[3])
cv <- pamr.cv(pamr.train(data), data)
"""
VOOM = f"""{_READ}
library(edgeR); design <- model.matrix(~ sheet$y); counts <- DGEList(x)
counts <- calcNormFactors(counts[filterByExpr(counts, design), , keep.lib.sizes = FALSE])
write.csv(topTable(eBayes(lmFit(voom(counts, design), design)), 2, Inf), files[3])
"""
COX = f"""{_READ}
suppressMessages({{library(survival); library(glmnet)}}); y <- Surv(sheet$time, sheet$event)
fold <- rep_len(1:10, ncol(x))
for (f in 1:10) predict(cv.glmnet(t(x[, fold != f]), y[fold != f], family = "cox", nfolds = 5), t(x[, fold == f]))
"""
#: The signature's own grid of sizes and penalties, in ten outer and five inner folds, on all cores.
NESTED = """
import sys, pandas as pd
from sklearn import feature_selection, linear_model, model_selection, pipeline, preprocessing
X, y = pd.read_csv(sys.argv[1], index_col=0).T.to_numpy(), pd.read_csv(sys.argv[2], index_col=0)["y"]
steps = feature_selection.SelectKBest(), preprocessing.StandardScaler(), linear_model.LogisticRegression()
grid = {"selectkbest__k": [5, 10, 20, 30, 50, 75, 100], "logisticregression__C": [0.003, 0.01, 0.03, 0.1, 0.3, 1]}
search = model_selection.GridSearchCV(pipeline.make_pipeline(*steps), grid)
model_selection.cross_val_predict(search, X, y, cv=10, n_jobs=-1)
"""


def _saved(adata, columns: dict[str, object], folder: Path) -> list[Path]:
    values, sheet = folder / "values.csv", folder / "sheet.csv"
    adata.to_df().T.to_csv(values)
    adata.obs[[]].assign(**columns).to_csv(sheet)
    return [values, sheet, folder / "peer.csv"]


def _ours(command: str, files: list[Path], out: str, *options: object) -> float:
    return timed(
        lambda: cli_seconds(command, files[0], "--samples", files[1], "--out", files[0].parent / out, *options), 8
    )


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder, adata = Path(name), gs.datasets.leukemia()
        adata.var_names = adata.var["symbol"].astype(object).fillna(adata.var_names.to_series())
        adata = adata[:, ~adata.var_names.duplicated()]
        two = adata[adata.obs["mol.biol"].isin(["NEG", "BCR/ABL"])]
        files, data = _saved(two, {"y": two.obs["mol.biol"]}, folder), "{:,} x {:,}, CSV".format(*two.shape)
        theirs = command_seconds("Rscript", "-e", LIMMA_AND_PAMR, *files)
        theirs += command_seconds(sys.executable, "-c", NESTED, *files)
        peer = "limma, pamr.cv and a nested scikit-learn search"
        ours = _ours("run", files, "all", "--groupby", "y")
        yield Row("two classes, all of `run`", "CLI", data, ours, peer, theirs, note="with processes, StAM and report")
        same = "--only", "rank,validate,centroids", "--selector", "moderated_t", "--repeats", 1, "--write", "tables"
        ours = _ours("run", files, "same", "--groupby", "y", *same)
        yield Row("two classes, those three analyses", "CLI", data, ours, peer, theirs)

        days = adata.obs["date last seen"].astype(object), adata.obs["date.cr"].astype(object)
        days = [pd.to_datetime(day, format="%m/%d/%Y", errors="coerce") for day in days]
        time, event = (days[0] - days[1]).dt.days, adata.obs["relapse"]
        known = (time > 0) & event.notna()
        files = _saved(adata[known], {"time": time[known], "event": event[known].astype(bool).astype(int)}, folder)
        ours, data = (
            _ours("run", files, "time", "--time", "time", "--event", "event"),
            f"{known.sum()} x {adata.n_vars:,}",
        )
        theirs = command_seconds("Rscript", "-e", COX, *files)
        yield Row("survival, all of `run`", "CLI", f"{data}, CSV", ours, "cv.glmnet in ten outer folds", theirs)

        if DATA.is_dir():
            counts = gs.read(DATA / "designs/pickrell.rda")
            files = _saved(counts, {"y": counts.obs["gender"]}, folder)
            ours = _ours("rank", files, "genes.tsv", "--groupby", "y", "--selector", "moderated_t")
            theirs = timed(lambda: command_seconds("Rscript", "-e", VOOM, *files))
            yield Row("counts, `rank`", "CLI", "Pickrell, 69 x 52,580, CSV", ours, "edgeR, voom and limma", theirs)
