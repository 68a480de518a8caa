import re
import shutil
from contextlib import contextmanager

import pytest
from click.testing import CliRunner

from genesift.cli import main

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def opened():
    """Open a report in Chromium, and fail on a console message, a dialog or any request but the file's own."""
    api = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("needs Chromium on PATH")
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)

        @contextmanager
        def open_report(path):
            page, events = browser.new_page(offline=True), []
            for event in ("console", "pageerror", "dialog"):
                page.on(event, lambda what: events.append(str(what)))
            page.on("request", lambda request: request.url.startswith("data:") or events.append(request.url))
            page.goto(path.as_uri())
            assert page.evaluate("document.querySelectorAll('figure svg text').length") > 50
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
            yield page
            assert events == [path.as_uri()]

        yield open_report
        browser.close()


def _report(folder, *arguments):
    result = CliRunner().invoke(main, [*map(str, arguments), "--write", "report", "--out", str(folder)])
    assert result.exit_code == 0, result.output
    return folder / "report.html"


def test_the_demo_report_sorts_and_searches(opened, tmp_path):
    fewer = ["cross_validate.cv=3", "cross_validate.n_repeats=1", "cluster_purity.n_shuffles=1", "stam.outer_cv=2"]
    with opened(_report(tmp_path, "demo", *(f"--set={setting}" for setting in fewer))) as page:
        assert "tells MLL from other" in page.inner_text(".headline")
        assert page.get_attribute(".card a", "href").endswith("/" + page.inner_text(".card a"))
        table = page.locator(".table", has_text="The ranking")

        def column(n):
            return table.locator(f"tbody td:nth-child({n})").all_inner_texts()

        symbols = column(3)
        for _ in range(2):
            table.get_by_role("button", name="Rank", exact=False).first.click()
        assert column(1) == [f"{rank:,}" for rank in range(1000, 0, -1)]
        table.get_by_role("button", name=re.compile(r"^q\b")).click()
        q_values = [float(text) for text in column(8)]
        assert q_values == sorted(q_values)
        table.get_by_role("searchbox").fill("hoxa")
        assert sorted(column(3)) == sorted(symbol for symbol in symbols if "HOXA" in symbol) != []
        table.get_by_role("searchbox").fill("")
        assert len(column(1)) == 1000


def test_the_cluster_report_opens(opened, shared, tmp_path):
    yeast = shared / "yeast"
    inputs = ["--promoters", yeast / "derived/upstream800.fa.gz", "--annotations", yeast / "derived/orf2go.id2gos"]
    with opened(_report(tmp_path, "clusters", yeast / "norm_cellcycle_384_17.txt", "-k", 5, *inputs)) as page:
        assert "ACGCGT" in page.inner_text("#answer")
        assert "DNA replication" in page.locator(".table", has_text="terms with q").inner_text()


def test_markup_in_names_is_shown_and_not_run(opened, awkward):
    _, path, names = awkward
    with opened(path) as page:
        assert all(name in page.inner_text("main") for name in names)
