"""Timing and the rows of the table. Each ``speed_<area>.py`` has a function ``rows()`` that yields them."""

import os
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

import genesift as gs

DATA = Path(os.environ.get("GENESIFT_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))


@dataclass(frozen=True)
class Row:
    feature: str
    #: "estimator", "tl", "function", "CLI" or "R".
    interface: str
    data: str
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    #: The ratio aimed at.
    target: float = 2.0
    note: str = ""


def timed(function: Callable[[], object], budget: float = 0.5, warm: bool = True) -> float:
    """The median time of the calls that fit the budget, after one to warm up unless ``warm`` is off."""
    if warm:
        function()
    times: list[float] = []
    while sum(times) < budget and len(times) < 25:
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def peak_bytes(function: Callable[[], object]) -> int:
    """The most memory that a call holds at once, as traced by Python, NumPy and numba."""
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def command_seconds(*arguments: object, **environment: str) -> float:
    """The time of a whole process, start-up included."""
    start = time.perf_counter()
    subprocess.run([str(a) for a in arguments], check=True, capture_output=True, env=os.environ | environment)
    return time.perf_counter() - start


def cli_seconds(*arguments: object, **environment: str) -> float:
    """The time of a ``genesift`` command."""
    return command_seconds(Path(sys.executable).with_name("genesift"), *arguments, **environment)


def r_numbers(code: str, *arguments: object) -> list[float]:
    """Run R code and return the numbers on the last line that it prints."""
    command = ["Rscript", "-e", code, *map(str, arguments)]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return [float(word) for word in output.strip().splitlines()[-1].split()]


def microarray(n_samples: int = 146, n_genes: int = 54_613, n_classes: int = 2) -> tuple[np.ndarray, np.ndarray]:
    """Log intensities in which 50 genes mark each class, and the labels."""
    rng = np.random.default_rng(0)
    y = rng.permutation(((np.arange(n_samples) / n_samples) ** 1.2 * n_classes).astype(int))
    X = rng.normal(rng.uniform(4, 12, n_genes), rng.uniform(0.2, 1, n_genes), (n_samples, n_genes))
    for k in range(n_classes):
        X[np.ix_(y == k, rng.choice(n_genes, 50, replace=False))] += 0.6
    return X, y


def annotated(X: np.ndarray, y: np.ndarray) -> AnnData:
    obs = pd.DataFrame({"label": pd.Categorical(y.astype(str))}, index=np.arange(len(y)).astype(str))
    return AnnData(X, obs, pd.DataFrame(index=[f"{g}_at" for g in range(X.shape[1])]))


def cells(n_cells: int = 100_000, n_genes: int = 20_000) -> AnnData:
    """Log-normalised float32 counts at 5% density, with 8 classes that 100 human genes each mark."""
    rng = np.random.default_rng(0)
    y, per_cell = rng.integers(8, size=n_cells), n_genes // 20
    genes = np.arange(per_cell, dtype=np.int32) * 20 + rng.integers(20, size=(n_cells, per_cell), dtype=np.int32)
    counts = rng.integers(1, 5, genes.shape, dtype=np.uint8)
    for k in range(8):
        marked = np.ix_(y == k, np.arange(100) * (per_cell // 100) + k % (per_cell // 100))
        genes[marked] = np.where(rng.random(genes[marked].shape) < 0.3, genes[marked] // 20 * 20 + k, genes[marked])
    values = np.log1p(counts * rng.uniform(0.5, 2, (n_cells, 1)).astype(np.float32))
    adata = annotated(sparse.csr_matrix((values.ravel(), genes.ravel(), np.arange(n_cells + 1) * per_cell)), y)
    known = gs.datasets.leukemia().var["symbol"].dropna().astype(str).unique()
    adata.var["symbol"] = np.resize(known, n_genes)
    return adata


def once(call: Callable[[], object]) -> tuple[float, int]:
    start = time.perf_counter()
    peak = peak_bytes(call)
    return time.perf_counter() - start, peak


def markdown(table: pd.DataFrame) -> str:
    """A table with its index, in Markdown."""
    lines = [[table.index.name, *table.columns], ["---"] * (table.shape[1] + 1), *table.itertuples()]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
