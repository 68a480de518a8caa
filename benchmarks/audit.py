"""What the audit finds in the public studies: ``python -m benchmarks.audit``."""

import warnings

import pandas as pd

import genesift as gs

from .harness import DATA, markdown

OUTCOMES = ["er", "subtype", "tb", "progression", "summarygrade", "stage", "y", "event"]


def findings() -> pd.DataFrame:
    rows = {}
    for path in sorted([*DATA.glob("cohorts/*/*.h5ad"), *DATA.glob("benchmark/*")]):
        adata = gs.read(path)
        names = [name for name in OUTCOMES if name in adata.obs and adata.obs[name].nunique() > 1]
        names = ["stage"] if path.parent.name == "bladder" else names or list(adata.obs)
        if not names:
            adata.obs["y"], names = ["a", "b"] * (adata.n_obs // 2), ["y"]
        gs.tl.audit(adata, names[0])
        table = gs.get.table(adata, "audit")
        table["what"] = table["column"].astype(str) + table["samples"].astype(str).str.replace(", ", " = ")
        rows[f"{path.stem}, {names[0]}"] = table.groupby("finding", observed=True)["what"].agg(", ".join)
    return pd.DataFrame(rows).T.fillna("").rename_axis("study, outcome")


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore", category=gs.GenesiftWarning):
        print(markdown(findings()))
