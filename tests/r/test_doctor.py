"""`genesift doctor`, on machines that lack one thing or another."""

import os
import shlex
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from click.testing import CliRunner

from genesift.cli import main

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-in for R is a shell script")


def doctor():
    done = CliRunner().invoke(main, ["doctor"])
    assert done.exit_code == 0, done.output
    return done.stdout


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Stand-ins for an R that has only Biobase, and for an rpy2 of some version."""

    def set_up(r_version, rpy2_version, rpy2_code=""):
        rscript = tmp_path / "bin" / "Rscript"
        rscript.parent.mkdir()
        rscript.write_text(f"#!/bin/sh\nprintf 'R\\t{r_version}\\nBiobase\\t2.58.0\\npamr\\tmissing\\n'\n")
        rscript.chmod(0o755)
        (tmp_path / "rpy2.py").write_text(rpy2_code)
        (info := tmp_path / f"rpy2-{rpy2_version}.dist-info").mkdir()
        (info / "METADATA").write_text(f"Name: rpy2\nVersion: {rpy2_version}\n")
        monkeypatch.setenv("R_HOME", str(tmp_path))
        monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
        monkeypatch.syspath_prepend(tmp_path)

    return set_up


def test_without_r_on_debian(tmp_path, monkeypatch):
    (tmp_path / "apt-get").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("R_HOME", raising=False)
    printed = doctor()
    assert metadata.version("anndata") in printed
    command = shlex.split(next(line for line in printed.splitlines() if "sudo" in line))
    assert command[:2] == ["sudo", "bash"]
    assert Path(command[2]).is_file()


@pytest.mark.parametrize(("r", "rpy2", "extra"), [("4.2.2", "3.6.7", "r-legacy"), ("4.6.0", "3.5.17", "r")])
def test_a_mismatched_rpy2(machine, r, rpy2, extra):
    machine(r, rpy2)
    findings, commands = doctor().split("run:\n")
    assert f"rpy2 {rpy2} does not work with R {r}" in findings
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert f'pip install "{project["optional-dependencies"][extra][0]}"' in commands
    assert 'install.packages("pamr"' in commands
    assert 'BiocManager::install("limma")' in commands
    assert 'BiocManager::install("edgeR")' in commands
    assert "Biobase" not in commands


def test_an_rpy2_that_crashes(machine):
    machine("4.5.1", "3.6.7", "import os; os._exit(139)")
    assert "crashes with status 139" in doctor()


@pytest.mark.r
def test_a_working_set_up():
    lines = {line.split("  ")[0]: line for line in doctor().splitlines()}
    assert lines["rpy2"].endswith(metadata.version("rpy2"))
    assert lines["R package pamr"].split()[-1][0].isdigit()
