"""Concordance beside glmnet's Cox model, on the same folds: ``python -m benchmarks.survival``."""

import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import genesift as gs
from genesift.io.r import read_values, write_values
from genesift.study.survival_figures import concordance

from .harness import DATA, markdown

COHORTS = ["survival_no_ids/vijver", "survival_no_ids/rosenwald", "dlbcl/chop", "dlbcl/rchop"]
COHORTS += ["breast/bild", "breast/unc", "breast/sorlie", "ovarian/GSE51088"]
OUTCOME = gs.Survival("time", "event")
GLMNET = """suppressMessages(library(glmnet)); job <- readRDS(commandArgs(TRUE)); set.seed(0)
y <- survival::Surv(pmax(job$time, 1e-3), job$event); risk <- numeric(length(job$time))
seconds <- sapply(unique(job$fold), function(k) system.time({
  held <- job$fold == k
  fit <- cv.glmnet(job$x[!held, ], y[!held], family = "cox", alpha = 0.5, nfolds = 5)
  risk[held] <<- predict(fit, job$x[held, ], s = "lambda.min")
})[[1]])
saveRDS(list(risk = risk, seconds = mean(seconds)), commandArgs(TRUE))"""


def mean_concordance(calls: pd.DataFrame, risk: np.ndarray) -> float:
    times, events = calls["time"].to_numpy(), calls["event"].to_numpy() == 1
    return np.mean(
        [concordance(times[at], events[at], risk[at], at)[0] for at in calls.groupby("fold").indices.values()]
    )


def compare(name: str) -> dict:
    adata = gs.read(DATA / f"cohorts/{name}.h5ad")
    adata = gs.pp.impute(adata[adata.obs[["time", "event"]].notna().all(axis=1)], copy=True)
    gs.pp.auto_scale(adata)
    gs.tl.cross_validate(adata, OUTCOME, cv=5, n_repeats=1)
    calls, X = gs.get.table(adata, "cross_validate"), np.asarray(adata.X, np.float64)
    with tempfile.TemporaryDirectory() as folder:
        columns = {name: calls[name].to_numpy(np.float64) for name in ("time", "event", "fold")}
        write_values({"x": X, **columns}, path := Path(folder, "job.rds"))
        subprocess.run(["Rscript", "-e", GLMNET, path], check=True, capture_output=True)
        theirs = read_values(path)
    train, start = (calls["fold"] > 0).to_numpy(), time.process_time()
    gs.SurvivalSignature().fit(X[train], calls.loc[train, ["event", "time"]].to_records(index=False))
    speed = theirs["seconds"] / (time.process_time() - start)
    ours, peer = (mean_concordance(calls, np.asarray(risk)) for risk in (calls["risk"], theirs["risk"]))
    return {"genesift": ours, "cv.glmnet": peer, "times as fast": speed}


if __name__ == "__main__":
    table = pd.DataFrame({name.split("/")[1]: compare(name) for name in COHORTS}).T.rename_axis("cohort")
    table.loc["mean"] = table.mean()
    print(markdown(table.round({"genesift": 3, "cv.glmnet": 3, "times as fast": 0})))
    for names in ("dlbcl/chop", "dlbcl/rchop"), ("breast/unc", "breast/scanb"):
        train, test = (gs.read(DATA / f"cohorts/{name}.h5ad") for name in names)
        gs.tl.fit_signature(train, OUTCOME)
        gs.tl.predict(test, gs.get.model(train), groupby=OUTCOME)
        summary = gs.get.summary(test, "predict")
        print(
            *names, {key: summary[key] for key in summary if key.startswith(("concordance", "coverage", "alignment"))}
        )
