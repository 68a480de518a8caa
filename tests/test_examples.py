"""Every public function and class has an example in its docstring, and the example runs."""

import doctest
import inspect

import numpy as np
import pandas as pd
import pytest

import genesift as gs

NAMESPACES = ["", "datasets", "get", "io", "pl", "pp", "r", "tl"]


def _resolve(path):
    found = gs
    for part in filter(None, path.split(".")):
        found = getattr(found, part)
    return found


PUBLIC = [
    pytest.param(f"{space}.{name}".lstrip("."), marks=[pytest.mark.r] if space == "r" else [])
    for space in NAMESPACES
    for name in _resolve(space).__all__
    if name not in NAMESPACES
]


@pytest.mark.parametrize("path", PUBLIC)
def test_example(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = inspect.getdoc(_resolve(path)) or ""
    example = doctest.DocTestParser().get_doctest(text, {"gs": gs, "np": np, "pd": pd}, path, None, 0)
    assert example.examples, f"gs.{path} has no example"
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert runner.run(example).failed == 0
