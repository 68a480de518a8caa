"""The methods paragraph: what was done, with parameters, versions and seed."""

import platform
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from .results import Result
from .words import joined

_LIBRARIES = ("anndata", "numpy", "scipy", "pandas", "scikit-learn", "numba")


def paragraph(results: list[Result], remarks: str) -> str:
    """One paragraph, ready for a paper."""
    sentences = [
        remarks.replace("The values look like", "The values were treated as").replace(" look ", " were already ")
    ]
    sentences += dict.fromkeys(result.part.method(result.params, result.summary) for result in results)
    if any(column.endswith("q_value") for result in results for column in result.table().columns):
        sentences.append("False discovery rates (q) are Benjamini and Hochberg's.")
    made_by = joined(sorted({str(result.adata.uns[result.key]["genesift_version"]) for result in results}))
    seeds = sorted({str(result.params["random_state"]) for result in results if "random_state" in result.params})
    libraries = joined(f"{name} {version(name)}" for name in _LIBRARIES)
    sentences.append(f"The analysis used genesift {made_by}{f' with random seed {joined(seeds)}' * bool(seeds)}.")
    sentences.append(f"The report was made under Python {platform.python_version()} with {libraries}.")
    return " ".join(filter(None, sentences))


def _shown(name: str, value: object) -> str:
    if name in ("path", "texts", "gene_sets", "vocabulary"):  # the folder is no business of a reader's
        return Path(str(value)).name
    return joined(value, 30) if isinstance(value, list) else str(value)


def parameters(results: list[Result]) -> pd.DataFrame:
    """Every parameter of every result."""
    rows = [
        (result.key, name, _shown(name, value))
        for result in results
        for name, value in sorted(result.params.items())
        if name != "settings"
    ]
    return pd.DataFrame(rows, columns=["result", "parameter", "value"])
