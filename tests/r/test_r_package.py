"""The R package: its own tests, and the manual's example."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import genesift as gs
from genesift._base.files import shipped
from genesift.io.r.rscript import find_rscript

ROOT = Path(__file__).parents[2]


def run(*command, **options):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="session")
def run_r(tmp_path_factory):
    """Run a script with the shipped package installed in a library of its own."""
    library = tmp_path_factory.mktemp("library")
    run(Path(find_rscript()).with_name("R"), "CMD", "INSTALL", f"--library={library}", shipped("r_compat"))
    environment = os.environ | {
        "R_LIBS": os.pathsep.join(filter(None, [str(library), os.environ.get("R_LIBS")])),
        "GENESIFT_COMMAND": str(Path(sys.executable).with_name("genesift")),
        "LC_ALL": "C.UTF-8",
    }
    return lambda script, folder: run(find_rscript(), script, cwd=folder, env=environment)


def test_both_packages_have_one_version():
    assert f"\nVersion: {gs.__version__}\n" in (shipped("r_compat") / "DESCRIPTION").read_text()


@pytest.mark.r
@pytest.mark.parametrize("name", ["front_end", "methods", "outcomes", "text_stays_text", "worker"])
def test_package(name, run_r, tmp_path):
    run_r(shipped("r_compat") / "tests" / f"{name}.R", tmp_path)


@pytest.mark.r
def test_walk_through(run_r, tmp_path):
    blocks = re.findall(
        r"^```r\n(.*?)^```", (ROOT / "docs" / "r-users.md").read_text("utf-8"), re.DOTALL | re.MULTILINE
    )
    (tmp_path / "walk.R").write_text("\n".join(blocks), "utf-8")
    run_r("walk.R", tmp_path)

    assert "BCR/ABL" in (tmp_path / "report.html").read_text("utf-8")
    adata = gs.read(tmp_path / "study.h5ad")
    assert "ABL1" in ", ".join(gs.get.table(adata, "stam")["genes"])
    from_r = gs.get.table(adata, "rank_genes")
    gs.tl.rank_genes(adata, "mol.biol")
    assert from_r.index.tolist() == gs.get.table(adata, "rank_genes").index.tolist()
    calls = gs.load_model(tmp_path / "centroids.genesift").predict(adata.to_df()[60:])
    assert (calls == adata.obs["mol.biol"][60:]).mean() > 0.7
