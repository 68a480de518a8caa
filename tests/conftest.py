import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import matplotlib
import pytest
from hypothesis import settings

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
