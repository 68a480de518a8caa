import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from genesift.cli import main


@pytest.fixture
def genesift(tmp_path, monkeypatch):
    """Run a command in an empty folder, and expect success."""
    monkeypatch.chdir(tmp_path)

    def run(line, code=0):
        result = CliRunner().invoke(main, line.split() if isinstance(line, str) else list(map(str, line)), "genesift")
        assert result.exit_code == code, result.output
        return result

    return run


@pytest.fixture
def refused(genesift):
    """Run a command, expect a failure of one line, and return that line."""

    def run(line, code=1):
        result = genesift(line, code)
        lines = result.stderr.strip().splitlines()
        assert [text.startswith("Error: ") for text in lines] == [False] * (len(lines) - 1) + [True], result.stderr
        assert "Traceback" not in result.output
        assert "Unexpected" not in lines[-1]
        return lines[-1]

    return run


@pytest.fixture
def study(tmp_path):
    """Write ``NAME.csv`` (genes in rows; g0 to g5 are raised in "ill") and ``NAME_sheet.csv``; return log values."""

    def write(name="train", n=24, *, raw=False, effect=3.0, seed=0):
        status = np.resize(["ill", "well"], n)
        values = np.random.default_rng(seed).normal(8, 1, (n, 60))
        values[status == "ill", :6] += effect
        frame = pd.DataFrame(values, [f"{name}{i}" for i in range(n)], [f"g{j}" for j in range(60)])
        (2**frame if raw else frame).T.to_csv(tmp_path / f"{name}.csv", index_label="gene")
        sheet = pd.DataFrame(
            {"sample": frame.index, "status": status, "patient": [f"{name}-{i % 12}" for i in range(n)]}
        )
        sheet[::-1].to_csv(tmp_path / f"{name}_sheet.csv", index=False)
        return frame

    return write


@pytest.fixture
def contents():
    """Every file under a folder, with its bytes."""
    return lambda folder: {str(p.relative_to(folder)): p.is_file() and p.read_bytes() for p in folder.rglob("*")}
