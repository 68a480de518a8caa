"""A pytest plugin that lets a second run take exactly the tests that a first one did not pass."""

from pathlib import Path

import pytest

_passed: set[str] = set()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--record-passed", type=Path, help="write the ids of the tests that pass to this file")
    parser.addoption("--omit-passed", type=Path, help="deselect the tests that this file lists")


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if path := config.getoption("omit_passed"):
        done = set(path.read_text().splitlines())
        config.hook.pytest_deselected(items=[item for item in items if item.nodeid in done])
        items[:] = [item for item in items if item.nodeid not in done]


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    if report.when == "call" and report.passed:
        _passed.add(report.nodeid)


def pytest_unconfigure(config: pytest.Config) -> None:
    if (path := config.getoption("record_passed")) and not hasattr(config, "workerinput"):
        path.write_text("\n".join(sorted(_passed)))
