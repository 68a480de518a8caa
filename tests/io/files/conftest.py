import warnings

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData

import genesift as gs


@pytest.fixture(autouse=True)
def _no_unexpected_warning():
    with warnings.catch_warnings(action="error", category=gs.GenesiftWarning):
        yield


@pytest.fixture
def save(tmp_path):
    """Write text or bytes exactly as given, and return the path."""

    def write(contents, name="values.csv"):
        path = tmp_path / name
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return path

    return write


@pytest.fixture
def small():
    values = [[1.5, -2.0, 0.0, 1e-7], [np.nan, 4.25, 1200.0, 3.0], [7.0, 8.0, 9.5, 1 / 3]]
    obs = pd.DataFrame({"status": ["ill", "well", "ill"], "age": [30, 41, 52]}, index=["a", "b 2", "01005"])
    var = pd.DataFrame({"symbol": ["x", "y", "z", "w"]}, index=["NA", "007", "SEPT9", "=1+1"])
    return AnnData(np.array(values), obs, var)
