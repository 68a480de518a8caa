"""Beside the first release

The release is taken from the repository's history, and runs on the same libraries. Each job has a process of its own.
"""

import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from functools import partial
from os import environ
from pathlib import Path
from statistics import median

import genesift as gs

from .harness import DATA, Row, annotated, cells, command_seconds, microarray, peak_bytes, timed

RELEASE, REVISION = "0.1.0", "efaaed36159776e00b06720a89c2aa1d67dbe1a3"
ROOT = Path(__file__).parents[1]
LEUKEMIA = "128 x 12,625"


def _signature(n_samples: int, n_classes: int) -> float:
    return timed(partial(gs.SignatureClassifier().fit, *microarray(n_samples, 12_000, n_classes)), 1)


def _on_cells(tool: str) -> list[float]:
    """Seconds; and, from a second call since tracing is slow, the extra memory in copies of the matrix."""
    call, adata = getattr(gs.tl, tool), cells()
    call(adata[:1200, :2000].copy(), "label")  # compiles the kernels
    seconds = timed(partial(call, adata, "label"), 1e-9, warm=False)
    if not hasattr(gs, "run"):  # the release
        return [seconds]
    return [seconds, peak_bytes(partial(call, adata, "label")) / (adata.X.data.nbytes + adata.X.indices.nbytes)]


def _svm_rfe() -> list[float]:
    gs.GeneSelector("svm_rfe").fit(*microarray(40, 100))
    return [timed(partial(gs.GeneSelector("svm_rfe").fit, *microarray(500, 12_000, 100)), 1e-9, warm=False)]


#: Each gives some numbers, under whichever genesift is imported.
CALLS = {
    "cross_validate": lambda: [timed(partial(gs.tl.cross_validate, annotated(*microarray(100, 12_000)), "label"), 2)],
    "samples": lambda: [_signature(1000, 2), _signature(100, 2)],
    "classes": lambda: [_signature(400, 40), _signature(400, 4)],
    "svm_rfe": _svm_rfe,
    **{tool: partial(_on_cells, tool) for tool in ("rank_genes", "fit_signature", "stam")},
}


class Version:
    """One version's source, with an empty cache of kernels and a folder for its results."""

    def __init__(self, source: Path, folder: Path) -> None:
        self.folder, self.settings = folder, {"PYTHONPATH": str(source), "NUMBA_CACHE_DIR": str(folder / "numba")}
        self.settings["PYTHONDONTWRITEBYTECODE"] = ""
        folder.mkdir()
        command_seconds(sys.executable, "-m", "compileall", source)  # as pip does

    def command(self, *arguments: object) -> float:
        """``@`` stands for this version's folder."""
        words = [str(word).replace("@", str(self.folder)) if isinstance(word, str) else word for word in arguments]
        return command_seconds(sys.executable, "-m", "genesift", *words, **self.settings)

    def numbers(self, call: str) -> list[float]:
        command = [sys.executable, "-m", __spec__.name, call]
        done = subprocess.run(command, check=True, capture_output=True, cwd=ROOT, env=environ | self.settings)
        return [float(word) for word in done.stdout.split()]


def _commands(versions: list[Version], folder: Path) -> Iterator[Row]:
    def row(feature: str, data: str, *arguments: object, n: int = 9) -> Row:
        ours, theirs = map(median, zip(*([v.command(*arguments) for v in versions] for _ in range(n)), strict=True))
        return Row(feature, "CLI", data, ours, RELEASE, theirs)

    first = row("`demo`, first run", LEUKEMIA, "demo", "--out", "@/demo", n=1)
    yield (warm := row("`demo`", LEUKEMIA, "demo", "--out", "@/demo", n=5))
    added = first.seconds - warm.seconds, first.peer_seconds - warm.peer_seconds
    yield Row("seconds added by a first `demo`", "CLI", LEUKEMIA, added[0], RELEASE, added[1], 1)
    adata, values, sheet = gs.datasets.leukemia(), folder / "values.csv", folder / "sheet.csv"
    adata.to_df().T.to_csv(values)
    adata.obs[["mll"]].to_csv(sheet)
    study = values, "--samples", sheet, "--groupby", "mll"
    yield row("`rank`", f"{LEUKEMIA}, CSV", "rank", *study, "--out", "@/genes.tsv")
    yield row("`predict`", f"{LEUKEMIA}, CSV", "predict", "@/demo", values, "--out", "@/calls.tsv")
    if DATA.is_dir():
        train, test = (DATA / "golub" / f"Golub_{part}.rda" for part in ("Train", "Test"))
        run = "run", train, "--groupby", "ALL.AML", "--test", test, "--out", "@/golub"
        yield row("`run --test`", "Golub, 38 + 34 x 7,129", *run, n=5)


def _calls(versions: list[Version]) -> Iterator[Row]:
    ours, theirs = (version.numbers("cross_validate") for version in versions)
    yield Row("cross_validate", "tl", "100 x 12,000", ours[0], RELEASE, theirs[0], 4)
    for call, data, small in ("samples", "1,000 x 12,000", 100), ("classes", "400 x 12,000, 40 classes", 4):
        ours, theirs = (version.numbers(call) for version in versions)
        note = f"{ours[0] / ours[1]:.1f} times the time for {small} {call}; {RELEASE}: {theirs[0] / theirs[1]:.0f}"
        yield Row(f"the default signature, many {call}", "estimator", data, ours[0], RELEASE, theirs[0], note=note)
    ours, theirs = (version.numbers("svm_rfe") for version in versions)
    yield Row("svm_rfe", "estimator", "500 x 12,000, 100 classes", ours[0], RELEASE, theirs[0])
    for tool in "rank_genes", "fit_signature", "stam":
        ours, theirs = (version.numbers(tool) for version in versions)
        data = "100,000 x 20,000 CSR, 5%, 8 classes"
        yield Row(tool, "tl", data, ours[0], RELEASE, theirs[0], 5, f"memory {ours[1]:.2f}x")


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run(["git", "archive", "--output", folder / "release.tar", REVISION], check=True, cwd=ROOT)
        with tarfile.open(folder / "release.tar") as archive:
            archive.extractall(folder / "release", filter="data")
        versions = [Version(ROOT / "src", folder / "new"), Version(folder / "release" / "src", folder / "old")]
        yield from _commands(versions, folder)
        yield from _calls(versions)


if __name__ == "__main__":
    print(*CALLS[sys.argv[1]]())
