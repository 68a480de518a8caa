"""The report that a second process draws."""

import subprocess
import sys
from pathlib import Path

from anndata import AnnData

import genesift as gs
from genesift.cli._drawer import second_process


def test_it_is_the_page_that_this_process_would_draw(annotated, tmp_path):
    adata = annotated()
    gs.run(adata, "kind", only=["rank", "signature"])
    gs.write_report(adata, tmp_path / "here.html", sample_values=False)
    with second_process(True) as drawer:
        assert drawer.page(adata, False).result() == (tmp_path / "here.html").read_bytes()


def test_a_failure_gives_no_page_and_no_process_is_left(annotated):
    with second_process(True) as drawer:
        assert drawer.page(AnnData(annotated().X), True).result() == b""
    with second_process(True) as drawer:
        assert drawer.process.poll() is None
    assert drawer.process.poll() is not None


def test_the_program_writes_the_same_report_as_a_call_from_python(genesift, study):
    study()
    line = "run train.csv --samples train_sheet.csv --groupby status --only rank --out"
    genesift(f"{line} called")
    subprocess.run([sys.executable, "-m", "genesift", *line.split(), "program"], check=True, capture_output=True)
    assert Path("program/report.html").read_bytes() == Path("called/report.html").read_bytes()
