import numpy as np
import pandas as pd
import pytest
from anndata import AnnData

import genesift as gs
from genesift.ontology.bundled import bundled_human_go

N_GENES = 400


@pytest.fixture(scope="session")
def laboratory():
    """Make a cohort in which 20 genes mark each class. Each laboratory but 0 has its own unit and gene offsets."""
    human = bundled_human_go().genes
    genes = pd.DataFrame({"symbol": human.symbols, "entrez": human.ids["entrez"][0]})[::20][:N_GENES]
    levels = np.random.default_rng(0).normal(8, 1.5, N_GENES)

    def make(sizes=(20, 20), lab=0, seed=0, effect=1.5, ids="symbol"):
        codes = np.repeat(np.arange(len(sizes)), sizes)
        X = levels + np.random.default_rng([seed, lab, 1]).normal(0, 0.5, (len(codes), N_GENES))
        for k in range(len(sizes)):
            X[codes == k, 20 * k : 20 * k + 20] += effect
        if lab:
            X = 0.6 * (X + np.random.default_rng(lab).normal(0, 1, N_GENES)) + lab
        obs = pd.DataFrame({"kind": np.array(["a", "b", "c"])[codes]}, [f"s{lab}-{seed}-{n}" for n in range(len(X))])
        return AnnData(X, obs, pd.DataFrame(index=genes[ids].astype(str).to_numpy(dtype=object)))

    return make


@pytest.fixture(scope="session")
def called():
    """The calls and the summary of a model on a copy of some data."""

    def call(adata, model, **options):
        result = gs.tl.predict(adata, model, copy=True, **options)
        assert result.obs["predict"].isna().tolist() == (gs.get.table(result, "predict")["status"] != "ok").tolist()
        return gs.get.table(result, "predict"), gs.get.summary(result, "predict")

    return call
