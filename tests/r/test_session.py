"""What gs.r says when R or rpy2 is absent or mismatched. Stand-ins play both."""

import os
import subprocess
import sys

import pytest

from genesift.r import _session

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-in for Rscript is a shell script")


@pytest.fixture
def install(tmp_path, monkeypatch):
    def put(r_version, rpy2_version, rpy2_code=""):
        monkeypatch.setenv("PATH", str(tmp_path))
        monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
        monkeypatch.delenv("R_HOME", raising=False)
        if r_version:
            (tmp_path / "Rscript").write_text(f"#!/bin/sh\necho 'Rscript (R) version {r_version} (2025-01-01)'\n")
            (tmp_path / "Rscript").chmod(0o755)
        if rpy2_version:
            (tmp_path / "rpy2.py").write_text(rpy2_code)
            (tmp_path / "rpy2-0.dist-info").mkdir()
            (tmp_path / "rpy2-0.dist-info" / "METADATA").write_text(f"Name: rpy2\nVersion: {rpy2_version}\n")
        monkeypatch.setattr(sys, "path", [str(tmp_path), *(p for p in sys.path if "-packages" not in p)])

    return put


@pytest.mark.parametrize(
    ("r_version", "rpy2_version", "ending"),
    [
        (None, "3.6.9", "`genesift doctor` gives the commands."),
        ("4.2.2", None, 'not installed. Run: pip install "rpy2==3.5.17"'),
        ("4.5.1", None, 'not installed. Run: pip install "rpy2>=3.6.7"'),
        ("4.2.2", "3.6.9", 'rpy2-robjects && pip install "rpy2==3.5.17"'),
        ("4.6.0", "3.5.17", 'rpy2-robjects && pip install "rpy2>=3.6.7"'),
    ],
)
def test_problems_come_with_their_remedy(install, r_version, rpy2_version, ending):
    install(r_version, rpy2_version)
    assert _session.rpy2_problem().endswith(ending)


@pytest.mark.parametrize(("r_version", "rpy2_version"), [("4.2.2", "3.5.17"), ("4.5.0", "3.6.7")])
def test_pairs_that_work(install, r_version, rpy2_version):
    install(r_version, rpy2_version)
    assert _session.rpy2_problem() is None


@pytest.mark.parametrize(("r_version", "message"), [(None, "R is not installed"), ("4.2.2", "rpy2==3.5.17")])
def test_a_conversion_raises_one_line(install, r_version, message):
    install(r_version, "3.6.4", "raise Exception(\"symbol 'R_getVar' not found\\nin library\")")
    code = "import genesift as gs\ntry: gs.r.to_anndata(None)\nexcept gs.GenesiftError as error: print(error)"
    (line,) = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.splitlines()
    assert message in line
