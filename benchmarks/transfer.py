"""Calls in another laboratory, beside ComBat with pamr: ``python -m benchmarks.transfer [MODEL ...]``."""

import argparse
import json
import subprocess
import tempfile
import warnings
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData

import genesift as gs
from genesift.study.accuracy import calibration_summary

from .harness import DATA, markdown
from .studies import all_studies

FAMILIES = {
    "breast": ("er", ["bild", "scanb", "sorlie", "tcga", "unc", "west"]),
    "tb": ("tb", ["GSE101705", "GSE107104", "GSE112104", "GSE19439", "GSE41055", "GSE62525"]),
    "bladder": ("stage", ["GSE1827", "GSE3167", "GSE37317", "PMID17099711.GPL8300"]),
    "aml": ("subtype", ["balgobind", "kohlmann", "verhaak"]),
}
CELL_LINES = "huangArrayRMAnoBatchCommon_eset", "pickrellCountsArgonneCQNcommon_eset"
DISEASES = ["breast", "tb", "bladder"]
MODELS = {"signature": "fit_signature", "centroids": "shrunken_centroids", "StAM": "stam"}
PEER = "ComBat+pamr"


def _labelled(adata: AnnData, label: str) -> AnnData:
    adata = adata[adata.obs[label].notna()].copy()
    adata.obs["label"] = pd.Categorical(adata.obs[label].astype(str))
    return adata


def families() -> dict[str, list[AnnData]]:
    """The cohorts as published, without their unlabelled samples."""
    found = {
        family: [_labelled(gs.read(DATA / f"cohorts/{family}/{name}.h5ad"), label) for name in names]
        for family, (label, names) in FAMILIES.items()
    }
    path = DATA / "designs/commonPickrellHuang.RData"
    found["cell lines"] = [_labelled(gs.read(path, name=name), "Gender") for name in CELL_LINES]
    for adata in found["cell lines"]:
        adata.var["entrez"] = adata.var_names
    return found


def cohorts(codes: np.ndarray, seed: int) -> list[tuple[str, np.ndarray]]:
    """The whole cohort; and for each class, all of it with a ninth as many of the others, and with none."""
    rng, found = np.random.default_rng(seed), [("whole cohort", np.arange(len(codes)))]
    for k in np.unique(codes):
        own, others = np.flatnonzero(codes == k), np.flatnonzero(codes != k)
        few = max(round(len(own) / 9), 1)
        found += [("nine to one", np.append(own, rng.permutation(others)[:few])), ("one class", own)]
    return found


def score(task: str, codes: np.ndarray, called: np.ndarray) -> float:
    """Plain accuracy for a skewed cohort, else balanced. A sample without a call counts as wrong."""
    right = pd.Series(called == codes)
    return right.mean() if task in ("nine to one", "one class") else right.groupby(codes).mean().mean()


def saved_model(tool: str, train: AnnData) -> object:
    """A model that has been through a file, and has seen nothing of any target."""
    train = train.copy()
    options = {} if tool == "fit_signature" else {"outer_cv": None}
    getattr(gs.tl, tool)(train, "label", **options)
    with tempfile.TemporaryDirectory() as folder:
        gs.save_model(gs.get.model(train, tool), Path(folder, "model"))
        return gs.load_model(Path(folder, "model"))


def calls(model: object, new: AnnData) -> pd.DataFrame:
    return gs.get.table(gs.tl.predict(new, model, copy=True), "predict")


def ours(model: object, new: AnnData, seed: int, all_alone: bool) -> Iterator[tuple[str, float]]:
    codes = new.obs["label"].cat.codes.to_numpy()
    for task, rows in cohorts(codes, seed):
        table = calls(model, new[rows])
        yield task, score(task, codes[rows], table["predicted"].cat.codes.to_numpy())
        if task == "whole cohort":
            made = table["predicted"].notna().to_numpy()
            yield (
                "Brier score",
                calibration_summary(codes[made], table.filter(regex="^p_").to_numpy()[made])[1]["brier"],
            )
            yield "share without a call", 1 - made.mean()
    if all_alone:
        alone = pd.concat([calls(model, new[[row]]) for row in range(new.n_obs)])
    else:
        alone = gs.get.table(gs.tl.predict(new, model, align="sample", copy=True), "predict")
    yield "one at a time", score("one at a time", codes, alone["predicted"].cat.codes.to_numpy())


def by_entrez(adata: AnnData) -> pd.DataFrame:
    """What an expert would hand to ComBat: logs, each gene's highest probe, and gaps filled with the gene's mean."""
    adata = adata[:, adata.var["entrez"].notna() & (adata.var["entrez"] != "")].copy()
    gs.pp.auto_scale(adata)
    values = adata.to_df().set_axis(adata.var["entrez"].astype(str), axis=1).astype(float)
    values = values.loc[:, (values.std() > 0).to_numpy()]
    values = values.iloc[:, np.argsort(-values.mean().to_numpy())]
    values = values.loc[:, ~values.columns.duplicated()]
    return values.mask(values.isna(), values.mean(), axis=1)


def peer(train: AnnData, new: AnnData, seed: int) -> Iterator[tuple[str, float]]:
    known, unknown = by_entrez(train).align(by_entrez(new), "inner", axis=1)
    codes = new.obs["label"].cat.codes.to_numpy()
    tasks = [(task, rows) for task, rows in cohorts(codes, seed) if task != "one class"]
    job = {"y": train.obs["label"].cat.codes.tolist(), "n_genes": known.shape[1]}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        known.to_numpy().tofile(folder / "train")
        unknown.to_numpy().tofile(folder / "new")
        (folder / "in").write_text(json.dumps(job | {"cohorts": [(rows + 1).tolist() for _, rows in tasks]}))
        script = Path(__file__).with_name("transfer_combat.R")
        subprocess.run(["Rscript", script, folder], check=True, capture_output=True)
        for (task, rows), called in zip(tasks, json.loads((folder / "out").read_text()), strict=True):
            yield task, score(task, codes[rows], np.array(called))


def lost_calls(studies: dict[str, AnnData]) -> pd.Series:
    """The share of each study's samples that get no call from a signature fitted to its other half."""
    lost = {}
    for name, adata in studies.items():
        halves = np.array_split(np.random.default_rng(0).permutation(adata.n_obs), 2)
        found = [calls(saved_model("fit_signature", adata[one]), adata[other]) for one, other in permutations(halves)]
        lost[name] = pd.concat(found)["predicted"].isna().mean()
    return pd.Series(lost)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", metavar="MODEL", help=f"any of {', '.join(MODELS)}, {PEER}; default: all")
    parser.add_argument("--alone", action="store_true", help="one file for each lone sample, not align='sample'")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    rows, data, chosen = [], families(), options.models or [*MODELS, PEER]
    for family, studies in data.items():
        for name in chosen:
            models = [saved_model(MODELS[name], train) for train in studies] if name in MODELS else None
            for seed, (one, other) in enumerate(permutations(range(len(studies)), 2)):
                if models is None:
                    scores = peer(studies[one], studies[other], seed)
                else:
                    scores = ours(models[one], studies[other], seed, options.alone)
                rows += [(name, family, *found) for found in scores]
    table = pd.DataFrame(rows, columns=["model", "family", "task", "score"])
    for task, part in table.groupby("task", sort=False):
        wide = part.pivot_table("score", "model", "family", sort=False)
        wide.insert(len(DISEASES), "mean of the three", wide[DISEASES].mean(axis=1))
        print(f"\n### {task[0].upper()}{task[1:]}\n\n{markdown(wide.map('{:.3f}'.format))}")
    if "signature" not in chosen:
        return
    ordinary = {f"{family} {n}": adata for family in data for n, adata in enumerate(data[family], 1)}
    lost = lost_calls(all_studies() | ordinary)
    print(f"\nHeld-out samples without a call, in {len(lost)} studies: {lost.mean():.1%}", end=" ")
    print(f"on average, and at most {lost.max():.1%} ({lost.idxmax()}).")


if __name__ == "__main__":
    main()
