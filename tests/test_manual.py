"""The manual's Python runs as written, its links lead somewhere, and its reference is complete.

The tutorials' cells are run by the site's build, and not here.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import genesift as gs

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def python_of(page):
    return "\n".join(re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE))


@pytest.mark.manual
@pytest.mark.parametrize("page", [page for page in PAGES if python_of(page)], ids=lambda page: page.name)
def test_code_runs(page, tmp_path):
    if "import scanpy" in python_of(page):
        pytest.importorskip("scanpy")
    environment = os.environ | {"MPLBACKEND": "Agg"}
    done = subprocess.run([sys.executable, "-c", python_of(page)], cwd=tmp_path, env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_reference_names_everything_public():
    text = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    sections = dict(re.findall(r"^## `gs\.?(\w*)`\n(.*?)(?=^## |\Z)", text, re.DOTALL | re.MULTILINE))
    assert set(sections) - {""} == {name for name in gs.__all__ if not callable(getattr(gs, name))}
    for space, section in sections.items():
        public = set((getattr(gs, space) if space else gs).__all__) - set(sections)
        assert set(re.findall(r"^   (\w+)$", section, re.MULTILINE)) == public


def test_readme_lists_every_page():
    linked = set(re.findall(r"\]\(docs/([\w-]+\.md)", (ROOT / "README.md").read_text(encoding="utf-8")))
    assert linked == {page.name for page in (ROOT / "docs").glob("*.md")}


def test_citation_has_the_version():
    assert f"\nversion: {gs.__version__}\n" in (ROOT / "CITATION.cff").read_text(encoding="utf-8")
