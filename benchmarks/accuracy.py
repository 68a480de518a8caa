"""Accuracy on eight public studies, on the same outer folds: ``python -m benchmarks.accuracy [MODEL ...]``."""

import json
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import genesift as gs
from genesift.selection import METHODS
from genesift.study import Classes, Study
from genesift.study.accuracy import accuracy_summary, calibration_summary, stability

from .harness import markdown
from .studies import all_studies

FIGURES = {
    "balanced_accuracy": "balanced accuracy",
    "auc": "AUC",
    "brier": "Brier score",
    "median_genes": "genes",
    "stability": "stability",
}
MODELS = {
    "default": gs.SignatureClassifier(),
    "baseline": make_pipeline(
        SimpleImputer(), SelectKBest(k=100), StandardScaler(), LogisticRegression(class_weight="balanced", max_iter=999)
    ),
    "ShrunkenCentroids": gs.ShrunkenCentroids(),
    "fusion": gs.SignatureClassifier("fusion"),
} | {method: gs.SignatureClassifier(method) for method in METHODS if method != "steady"}


def pamr(X: np.ndarray, codes: np.ndarray, folds: list) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.ascontiguousarray(X, dtype=float).tofile(folder / "x")
        (folder / "in").write_text(json.dumps({"y": codes.tolist(), "test": [(t + 1).tolist() for _, t in folds]}))
        subprocess.run(
            ["Rscript", Path(__file__).with_name("accuracy_pamr.R"), folder], check=True, capture_output=True
        )
        results = json.loads((folder / "out").read_text())
    rows, p = np.concatenate([test for _, test in folds]), np.vstack([result["p"] for result in results])
    genes = [np.array(result["genes"], dtype=int) for result in results]
    found = accuracy_summary(codes[rows], p.argmax(axis=1), p, p.shape[1], rows, np.arange(len(rows)) // len(codes))
    counts = np.bincount(np.concatenate(genes))
    return (
        found
        | calibration_summary(codes[rows], p)[1]
        | {
            "median_genes": np.median([*map(len, genes)]),
            "stability": stability(counts, len(folds), X.shape[1]),
        }
    )


def main() -> None:
    warnings.simplefilter("ignore")  # the baseline's F-test warns about constant genes in every fold
    found, studies = {}, all_studies()
    models = sys.argv[1:] or ["default", "baseline", "pamr", *list(MODELS)[2:]]
    for study, adata in studies.items():
        gs.pp.auto_scale(adata)
        labels = Classes.of(adata.obs["label"])
        folds = Study.of(adata.X, labels).outer_folds(5, 5, random_state=0)
        for name in models:
            if name == "pamr":
                found[name, study] = pamr(adata.X, labels.codes, folds)
                continue
            gs.tl.cross_validate(adata, "label", MODELS[name], groups=False, cv=folds)
            found[name, study] = gs.get.summary(adata, "cross_validate")
    for figure, title in FIGURES.items():
        wide = pd.DataFrame({study: [found[name, study][figure] for name in models] for study in studies}, models)
        if figure == "median_genes":
            wide = wide.assign(median=wide.median(axis=1)).map("{:.0f}".format)
        else:
            wide = wide.assign(mean=wide.mean(axis=1)).map(("{:.2f}" if figure == "stability" else "{:.3f}").format)
        print(f"\n### {title[0].upper()}{title[1:]}\n\n{markdown(wide.rename_axis('model'))}")


if __name__ == "__main__":
    main()
