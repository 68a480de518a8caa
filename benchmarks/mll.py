"""Errors in telling MLL, and BCR/ABL, from the other leukaemias, over 20 stratified 2:1 splits.

Run ``python -m benchmarks.mll``; ``--all`` adds other contrasts of the same two studies. The column pamr is real
pamr on the same splits and inner folds, and needs R.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedShuffleSplit

import genesift as gs

from .harness import DATA, r_numbers

_PAMR = """
suppressWarnings(library(pamr)); files <- commandArgs(TRUE)
plan <- as.matrix(read.table(files[2])); y <- factor(plan[, 1])
x <- matrix(readBin(files[1], "double", file.size(files[1]) / 8), ncol = length(y))
invisible(capture.output(errors <- apply(plan[, -1], 2, function(fold) {
  train <- fold >= 0; data <- list(x = x[, train], y = y[train]); fit <- pamr.train(data)
  cv <- pamr.cv(fit, data, folds = split(seq_len(sum(train)), fold[train]))
  sum(pamr.predict(fit, x[, !train], max(cv$threshold[cv$error == min(cv$error)])) != y[!train])
})))
cat(errors)
"""


def contrasts(everything: bool) -> Iterator[tuple[str, np.ndarray, np.ndarray, np.ndarray]]:
    """Each contrast's name, values, labels and Entrez ids."""
    bundled = gs.datasets.leukemia()
    for name in ["ALL1/AF4", "BCR/ABL", "E2A/PBX1", "NEG"][: 4 if everything else 2]:
        yield f"bundled, {name}", bundled.X, (bundled.obs["mol.biol"] == name).to_numpy(), bundled.var["entrez"]
    yeoh = gs.read(DATA / "yeoh" / "galgo_ALL.rda")
    for name in ["MLL", "E2A.PBX1", "Hyperdip.50", "T.ALL", "TEL.AML1"][: 5 if everything else 1]:
        yield (
            f"Yeoh, {name}",
            yeoh.X,
            yeoh.obs_names.str.startswith(name),
            bundled.var["entrez"].reindex(yeoh.var_names),
        )


def pamr_errors(X: np.ndarray, plan: np.ndarray) -> list[float]:
    """``plan`` has the labels, then for each split the samples' inner folds, with -1 for the test set."""
    with tempfile.TemporaryDirectory() as folder:
        X.astype(float).tofile(Path(folder, "x"))
        np.savetxt(Path(folder, "plan"), plan, "%d")
        return r_numbers(_PAMR, Path(folder, "x"), Path(folder, "plan"))


def main() -> None:
    table = {}
    for name, X, y, ids in contrasts("--all" in sys.argv):
        errors, plan = [], [y]
        models = {
            "StAM": gs.StAM(gene_ids=ids),
            "StAM, all leaves": gs.StAM(gene_ids=ids, favour_supported=False),
            "centroids": gs.ShrunkenCentroids(),
        }
        for train, test in StratifiedShuffleSplit(20, test_size=1 / 3, random_state=0).split(X, y):
            train = np.sort(train)
            errors.append(
                [(model.fit(X[train], y[train]).predict(X[test]) != y[test]).sum() for model in models.values()]
            )
            plan.append(np.full(len(y), -1))
            plan[-1][train] = models["centroids"].cv_folds_
        table[name] = dict(zip(["test samples", *models], [len(test), *np.mean(errors, 0)], strict=True))
        if "--no-r" not in sys.argv:
            table[name]["pamr"] = np.mean(pamr_errors(X, np.transpose(plan)))
    print(pd.DataFrame(table).T.to_string())


if __name__ == "__main__":
    main()
