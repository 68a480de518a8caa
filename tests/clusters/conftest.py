from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData


@pytest.fixture
def frozen():
    """Read a table written by frozen/make.R."""
    return lambda name, **options: pd.read_csv(Path(__file__).parent / "frozen" / f"{name}.csv", **options)


@pytest.fixture
def simulated(frozen):
    return AnnData(frozen("profiles", index_col=0).T)


@pytest.fixture
def planted():
    """Make 20 samples in 10 replicated conditions, and genes in clusters that var["truth"] names."""

    def make(sizes=(50, 40, 30), spread=2.0, missing=0.0, seed=0):
        rng = np.random.default_rng(seed)
        truth = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
        signal = np.repeat(rng.normal(0, spread, (10, len(sizes))), 2, axis=0)
        X = signal[:, truth] + rng.normal(size=(20, len(truth)))
        X[rng.random(X.shape) < missing] = np.nan
        obs = pd.DataFrame({"condition": np.arange(20) // 2}, [f"s{i}" for i in range(20)])
        return AnnData(X, obs, pd.DataFrame({"truth": truth}, [f"g{i}" for i in range(len(truth))]))

    return make


@pytest.fixture
def cho(shared):
    rows = pd.read_csv(shared / "yeast" / "norm_cellcycle_384_17.txt", header=None, skiprows=1)
    return AnnData(rows.iloc[:, 2:19].to_numpy().T, var=pd.DataFrame({"phase": rows[1].to_numpy()}, rows[0].to_numpy()))
