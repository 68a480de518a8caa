import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import genesift as gs

DATA = "train.csv --samples train_sheet.csv --groupby status"
RUN = f"run {DATA} --selector ttest --out out"
FIRST = f"{RUN} --only rank,signature --write h5ad,models,tables"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run absent.csv --groupby status --out out", "absent.csv does not exist"),
        ("run train.csv --groupby status --out out", "--samples"),
        ("run train.csv --samples train_sheet.csv --groupby stats --out out", "Did you mean 'status'"),
        (f"run {DATA} --selector fischer --out out", "Did you mean 'fisher'"),
        (f"{RUN} --groups patients", "Did you mean 'patient'"),
        (f"{RUN} --positive sick", "'ill', 'well'"),
        (f"{RUN} --layer counts", "layer 'counts'"),
        (f"{RUN} --root nonsense", "nonsense"),
        (f"{RUN} --gene-ids symbol", "--gene-ids"),
        (f"{RUN} --ontology absent.obo", "absent.obo"),
        (f"{RUN} --only stam", "'g0'"),
        (f"{RUN} --only enrich", "(--annotations)"),
        (f"{RUN} --only stan", "Did you mean 'stam'"),
        (f"{RUN} --jobs 0", "--jobs"),
        (f"{RUN} --test-samples train_sheet.csv", "--test"),
        (f"{RUN} --set ranking.x=1", "Unknown tool in the settings"),
        (f"{RUN} --only centroids --set shrunken_centroids.offset=1", "offset"),
        (f"run {DATA} --out train.csv", "is a file"),
        ("predict train.csv train.csv", "not a genesift model"),
        ("predict . train.csv", "holds no model"),
        ("clusters train.csv -k 100 --out out", "100"),
        ("clusters train.csv --reference phase --out out", "column for --reference"),
        ("clusters train.csv --motifs train.csv --out out", "with --promoters"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(refused, study, contents, tmp_path, line, cause):
    study()
    before = contents(tmp_path)
    assert cause in refused(line)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("line", ["run train.csv --out out", f"{RUN} --n-genes many", f"{RUN} --set x", "rnu"])
def test_wrong_usage_gets_one_line(refused, line):
    assert "--help" in refused(line, 2)


def test_messages_name_options_not_keywords(refused):
    Path("old.csv").write_bytes("gene,a,b\ncafé,1,2\n".encode("cp1252"))
    assert "--encoding 'cp1252'" in refused("convert old.csv new.tsv")


def _terminate():
    os.kill(os.getpid(), signal.SIGTERM)


def _raising(error):
    def fail():
        raise error

    return fail


@pytest.mark.parametrize(
    ("trouble", "code", "cause"),
    [
        (_raising(KeyboardInterrupt()), 130, "Interrupted"),
        (_terminate, 130, "Interrupted"),
        (_raising(MemoryError()), 1, "Out of memory"),
        (_raising(OSError(errno.ENOSPC, "No space left on device", "report.html")), 1, "No space left"),
    ],
)
def test_a_failure_while_writing_leaves_earlier_results_whole(
    genesift, refused, study, contents, monkeypatch, trouble, code, cause
):
    study()
    genesift(FIRST)
    before = contents(Path("out"))
    study(seed=1)
    monkeypatch.setattr("genesift.report.write_report", lambda *_, **__: trouble())
    assert cause in refused(f"{RUN} --only rank", code)
    assert contents(Path("out")) == before
    refused(f"run {DATA} --selector ttest --only rank --out new", code)
    assert not Path("new").exists()


def test_a_file_that_cannot_be_replaced_undoes_the_others(genesift, refused, study, contents, monkeypatch):
    study()
    genesift(FIRST)
    before, replace = contents(Path("out")), Path.replace
    study(seed=1)

    def locked(source, target):
        if Path(target) == Path("out/results.h5ad") and "new" in source.parts:
            raise PermissionError(errno.EACCES, "Permission denied", str(target))
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", locked)
    assert "results.h5ad: Permission denied" in refused(FIRST)
    assert contents(Path("out")) == before


def test_a_new_run_clears_its_own_files_and_loses_nobody_elses(genesift, study, contents):
    study()
    Path("out/tables").mkdir(parents=True)
    for name in ("notes.txt", "tables/mine.tsv", "genes.tsv"):
        Path("out", name).write_text("mine")
    genesift(FIRST)
    with Path("out/genes.tsv").open("a") as file:
        file.write("my remark")
    genesift(f"{RUN} --only centroids --write models")
    files = {name: data for name, data in contents(Path("out")).items() if data}
    assert files.pop("earlier-2/genes.tsv").endswith(b"my remark")
    assert [files.pop(name) for name in ("notes.txt", "tables/mine.tsv", "earlier-1/genes.tsv")] == [b"mine"] * 3
    assert set(files) == {"genes.tsv", "genesift.json", "centroids.genesift"}
    genesift(f"rank {DATA} --selector ttest --out out")
    assert not Path("out/centroids.genesift").exists()
    assert len(gs.load_model("out/earlier-3/centroids.genesift").genes_)


def test_an_input_in_the_folder_is_never_overwritten(genesift, refused, study, contents):
    study()
    genesift(FIRST)
    before = contents(Path("out"))
    for more in ("", "--write tables"):
        assert "never overwritten" in refused(f"run out/results.h5ad --groupby status --out out {more}")
    assert "never overwritten" in refused(f"rank {DATA} --out train_sheet.csv")
    assert contents(Path("out")) == before
    genesift(f"rank {DATA} --selector ttest --out .")


@pytest.mark.parametrize("arguments", [["--help"], ["run", "--help"]])
def test_help_imports_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "genesift", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "Usage: genesift" in result.stdout
    assert "click" in imported
    assert not imported & {"numpy", "pandas", "anndata", "matplotlib", "numba", "sklearn", "rpy2"}
