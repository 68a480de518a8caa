"""The public studies of the accuracy benchmarks. Labels are in ``obs["label"]``; values are as published."""

import anndata
import numpy as np

import genesift as gs

from .harness import DATA


def _read(path: str, label: str) -> anndata.AnnData:
    adata = gs.read(DATA / path)
    adata.obs["label"] = adata.obs[label].astype(str)
    return adata


def golub() -> tuple[anndata.AnnData, anndata.AnnData]:
    return _read("golub/Golub_Train.rda", "ALL.AML"), _read("golub/Golub_Test.rda", "ALL.AML")


def vantveer() -> tuple[anndata.AnnData, anndata.AnnData]:
    return _read("vantveer/VEER1.RData", "class"), _read("vantveer/YOUNG1.RData", "class")


def yeoh() -> anndata.AnnData:
    """Its sample names hold the subtype, as the separate file of classes does."""
    adata = gs.read(DATA / "yeoh/galgo_ALL.rda")
    adata.obs["label"] = adata.obs_names.str.extract(r"^(E2A|Hyp|MLL|TEL|T)", expand=False).to_numpy()
    return adata


def all_studies() -> dict[str, anndata.AnnData]:
    names = "Alon", "Singh", "Gordon", "Shipp", "Khan"
    studies = {name: _read(f"benchmark/{name.lower()}.RData", "y") for name in names}
    studies["Golub"] = anndata.concat(golub(), index_unique="-")
    studies["van 't Veer"] = anndata.concat(vantveer(), index_unique="-")
    studies["Yeoh"] = yeoh()
    assert np.sort(studies["Yeoh"].obs["label"].value_counts(dropna=False)).tolist() == [20, 27, 43, 64, 79]
    return studies
