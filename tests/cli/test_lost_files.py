"""No command loses a file that it was not told to replace, nor leaves its scratch folders for good."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import genesift as gs
from genesift._base.files import scratch_folder

DATA = "train.csv --samples train_sheet.csv --groupby status"
RANK = f"rank {DATA} --selector ttest --out out"
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


def test_predict_keeps_a_file_named_like_its_drivers(genesift, study):
    study()
    genesift(f"run {DATA} --selector ttest --only signature --write models --out out")
    (mine := Path("calls.drivers.tsv")).write_text("mine")
    genesift("predict out train.csv --out calls.tsv")
    assert mine.read_text() == "mine"
    mine.write_text(stale := "sample\tterm\tcontribution\tmy remark\n")
    assert "earlier-1" in genesift("predict out train.csv --out calls.tsv").stderr
    assert (mine.exists(), Path("earlier-1", mine).read_text()) == (False, stale)


def test_convert_moves_another_cls_file_aside(genesift, study):
    study()
    Path("v.cls").write_text("mine")
    for _ in range(2):
        genesift("convert train.csv v.gct --samples train_sheet.csv --groupby status")
    assert [path.read_text() for path in Path().glob("earlier-*/*")] == ["mine"]
    assert gs.read("v.gct", "v.cls").obs["class"].nunique() == 2


@pytest.mark.parametrize(("name", "old", "new"), [("genes.tsv", b"g1", b"G1"), ("genesift.json", b"ttest", b"Ttest")])
def test_an_edit_that_keeps_the_size_is_moved_aside(genesift, study, name, old, new):
    study()
    genesift(RANK)
    genesift(RANK)
    edited = Path("out", name).read_bytes().replace(old, new)
    Path("out", name).write_bytes(edited)
    genesift(RANK)
    assert [(path.name, path.read_bytes()) for path in Path("out").glob("earlier-*/*")] == [(name, edited)]


def test_files_listed_without_digests_are_moved_aside(genesift, study):
    study()
    Path("out").mkdir()
    Path("out/genes.tsv").write_text("mine")
    Path("out/genesift.json").write_text(json.dumps({"command": "rank", "files": {"genes.tsv": 4}}))
    genesift(RANK)
    assert Path("out/earlier-1/genes.tsv").read_text() == "mine"


@posix
@pytest.mark.parametrize(("handler", "code"), [(signal.SIG_DFL, 130), (signal.SIG_IGN, 0)], ids=["terminal", "nohup"])
def test_a_hangup_stops_a_run_cleanly_unless_it_is_ignored(genesift, study, monkeypatch, handler, code):
    study()
    monkeypatch.setattr("genesift.cli._job.write_results", lambda *_: signal.raise_signal(signal.SIGHUP))
    before = signal.signal(signal.SIGHUP, handler)
    try:
        genesift(RANK, code)
    finally:
        signal.signal(signal.SIGHUP, before)
    assert not list(Path().rglob(".genesift-*"))


@posix
def test_the_next_run_clears_what_a_killed_one_left_and_nothing_else(genesift, study):
    study()
    Path("out/.genesift-notes").mkdir(parents=True)
    code = (
        "import os; from genesift._base.files import atomic_path\n"
        "with atomic_path('out/a') as draft: draft.touch(); os.kill(os.getpid(), 9)"
    )
    with scratch_folder(Path("out")) as in_use:
        assert subprocess.run([sys.executable, "-c", code]).returncode == -9
        assert len(list(Path("out").glob(".genesift-*"))) == 3
        genesift(RANK)
        assert set(Path("out").glob(".genesift-*")) == {in_use, Path("out/.genesift-notes")}


#: Many tables of text make HDF5 read back what it wrote, wherever the disk fills.
FULL_DISK = """
import resource, anndata, numpy, pandas, genesift
table = pandas.DataFrame({"name": [f"x{n}" for n in range(3000)]})
adata = anndata.AnnData(numpy.ones((100, 200)), uns={f"table{n}": table for n in range(40)})
for limit in (0, 100, 50_000, 1_000_000, 4_000_000):
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
    try:
        genesift.write(adata, "a.h5ad")
    except genesift.InputError as error:
        print(error)
"""


@posix
def test_a_full_disk_gives_one_line_and_leaves_the_earlier_file(tmp_path, contents):
    (tmp_path / "a.h5ad").write_text("earlier")
    done = subprocess.run([sys.executable, "-c", FULL_DISK], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert ["File too large" in line for line in done.stdout.splitlines()] == [True] * 5
    assert contents(tmp_path) == {"a.h5ad": b"earlier"}


def test_a_failed_write_names_the_result_and_not_its_draft(refused, study, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    study()
    monkeypatch.setattr("genesift.io._write.write_h5ad", full)
    assert f"{Path('out/results.h5ad')} could not be written" in refused(f"run {DATA} --only rank --out out")
