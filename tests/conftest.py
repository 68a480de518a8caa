import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from hypothesis import settings

LIBRARY_PATH = os.environ.get("LD_LIBRARY_PATH")
matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of public data sets, which is not part of the repository."""
    folder = Path(os.environ.get("GENESIFT_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("public test data not found; set GENESIFT_TEST_DATA")
    return folder


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    from matplotlib import pyplot

    pyplot.close("all")


@pytest.fixture(autouse=True)
def _own_libraries(monkeypatch):
    """Importing rpy2 changes the search path, and later tests' child processes could load another Python's library."""
    monkeypatch.delenv("LD_LIBRARY_PATH", raising=False)
    if LIBRARY_PATH is not None:
        monkeypatch.setenv("LD_LIBRARY_PATH", LIBRARY_PATH)


@cache
def _has_r():
    probe = "import rpy2.robjects as r; r.r('library(Biobase)')"
    return subprocess.run([sys.executable, "-c", probe], capture_output=True).returncode == 0


def pytest_runtest_setup(item):
    if item.get_closest_marker("r") and not _has_r():
        pytest.skip("needs R with Biobase, and rpy2; see `genesift doctor`")


def pytest_sessionfinish(session):
    """With GENESIFT_NO_SKIPS set, as in CI, a skipped test is a failure."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("GENESIFT_NO_SKIPS") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture
def simulate():
    """Make a labelled matrix in which five genes mark each class, with the flaws asked for."""

    def make(n=45, genes=60, classes=2, *, ties=False, missing=0.0, effect=1.2, seed=0):
        rng = np.random.default_rng(seed)
        y = rng.permutation(np.arange(n) * classes * 7 // (n * 8) if classes < 7 else np.arange(n) % classes)
        X = rng.normal(size=(n, genes)) * rng.uniform(0.5, 2, genes) + rng.uniform(-1, 3, genes)
        for k in range(classes):
            X[y == k, 5 * k : 5 * k + 5] += effect * X[:, 5 * k : 5 * k + 5].std(axis=0)
        if ties:
            X = X.round()
            X[:, -10:] *= rng.random((n, 10)) < 0.3
        X[rng.random(X.shape) < missing] = np.nan
        return X, y

    return make


@pytest.fixture
def annotated(simulate):
    """The same as an AnnData, with the labels in ``obs["kind"]``."""

    def make(*arguments, **options):
        X, y = simulate(*arguments, **options)
        obs = pd.DataFrame(
            {"kind": np.array(["BCR/ABL", "NEG", "T", "U", "V"])[y]}, index=[f"s{i}" for i in range(len(y))]
        )
        return AnnData(X, obs, pd.DataFrame(index=[f"g{j}" for j in range(X.shape[1])]))

    return make
