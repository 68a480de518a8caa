import re
import shutil
from contextlib import contextmanager
from urllib.parse import urlencode
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import genesift as gs
from genesift.cli import main

pytestmark = pytest.mark.browser

_SMALLEST_FIGURE_TEXT = """Math.min(...[...document.querySelectorAll('figure text')].map(text => {
    const { a, b } = text.getScreenCTM();
    return parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b);
}))"""
_SCROLLING = """[...document.querySelectorAll('html, #view, .scroll, .drawing')]
    .filter(box => box.checkVisibility() && box.scrollWidth > box.clientWidth + 1)
    .map(box => box.innerText.slice(0, 50))"""


@pytest.fixture(scope="module")
def opened():
    """Open a report in Chromium, and fail on a console message, a dialog or any request but the file's own."""
    api = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("needs Chromium on PATH")
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        context = browser.new_context(offline=True)

        @contextmanager
        def open_report(path):
            page, events = context.new_page(), []
            for event in ("console", "pageerror", "dialog"):
                page.on(event, lambda what: events.append(str(what)))
            page.on("request", lambda request: request.url.startswith(("data:", "blob:")) or events.append(request.url))
            page.goto(path.as_uri())
            yield page
            page.close()
            assert events == [path.as_uri()]

        yield open_report
        browser.close()


def _genesift(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0, result.output


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The demo's folder, from fewer folds."""
    fewer = ["cross_validate.cv=3", "cross_validate.n_repeats=1", "cluster_purity.n_shuffles=1", "stam.outer_cv=2"]
    folder = tmp_path_factory.mktemp("demo")
    _genesift("demo", *(f"--set={setting}" for setting in fewer), "--out", folder)
    return folder


def _find(page, text, title):
    """Open a view by keyboard."""
    page.keyboard.press("/")
    page.keyboard.type(text)
    page.locator("#found [aria-selected=true]", has_text=title).wait_for()
    page.keyboard.press("Enter")
    page.locator("#view h2", has_text=title).wait_for()


def _facts(page, table):
    """A part of the view as headings and their texts."""
    part = page.locator(f'#view [data-table="{table}"]')
    return dict(zip(part.locator("dt").all_text_contents(), part.locator("dd").all_text_contents(), strict=True))


def _cells(box):
    rows = box.locator("tbody tr:not(.later)").evaluate_all(
        "rows => rows.map(r => [...r.cells].map(c => c.textContent))"
    )
    return pd.DataFrame(rows, columns=box.locator("th").all_text_contents())


def _rows(page, table):
    return _cells(page.locator(f'#view [data-table="{table}"]'))


def _figures(text):
    return [float(figure) for figure in re.findall(r"-?\d[\d.]*(?:e-\d+)?", text.replace(",", ""))]


def _three_digits(values):
    """Tiny numbers are shown with two."""
    return [float(f"{value:.1e}" if abs(value) < 0.001 else f"{value:.3g}") for value in values]


def _dots(page):
    """Each sample's value in the gene's plot."""
    pairs = (text.rsplit(": ", 1) for text in page.locator("#view circle title").all_text_contents())
    return pd.Series({sample: float(value) for sample, value in pairs})


def _drawn_as(page, values):
    dots = _dots(page)
    assert set(dots.index) == set(values.index)
    assert (
        abs(dots[values.index] - values) <= np.ptp(values) / 508 + 0.005 * abs(values)
    ).all()  # a byte, then three digits


def _download(page, box, kind):
    with page.expect_download() as saved:
        box.get_by_role("button", name=f"Download {kind}").click()
    return saved.value


def _svg_texts(download):
    return [text.text for text in ElementTree.parse(download.path()).iter("{http://www.w3.org/2000/svg}text")]


def _readable_at_400(page):
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate(_SCROLLING) == []
    assert page.evaluate(_SMALLEST_FIGURE_TEXT) >= 8.7


def test_any_gene_can_be_looked_up(opened, demo):
    genes, adata = gs.io.read_table(demo / "genes.tsv"), gs.datasets.leukemia()
    last = genes.dropna(subset="symbol").index[-1]
    with opened(demo / "report.html") as page:
        for text, probe in ("meis1", "40763_at"), (last.upper(), last):
            _find(page, text, probe)
            row, facts = genes.loc[probe], _facts(page, "rank_genes.genes")
            changes = row[["log_fc", "log_fc_low", "log_fc_high"]].to_numpy(float)
            assert _figures(facts["Log fold change, MLL against other"]) == _three_digits(changes)
            assert _figures(facts["Fold change, if the values are log₂"]) == _three_digits(2**changes)
            assert _figures(facts["q"] + " " + facts["Rank of 12,625"]) == [
                *_three_digits([row["q_value"]]),
                row["fusion_rank"],
            ]
            _drawn_as(page, adata.to_df()[probe])
        assert "Not among its genes" in page.inner_text('#view [data-table="fit_signature.genes"]')
        page.go_back()
        page.locator("#view h2", has_text="MEIS1").wait_for()
        assert float(_facts(page, "fit_signature.genes")["Weight for MLL"]) > 0
        symptoms = gs.io.read_table(demo / "tables" / "stam.symptoms.tsv")
        holding = symptoms["term"][symptoms["probes"].str.split(", ").map(lambda probes: "40763_at" in probes)]
        assert list(_rows(page, "stam.symptoms")["Term"]) == list(holding[:5]) != []
        assert "MEIS1, expression" in _svg_texts(_download(page, page.locator("#view figure"), "SVG"))

        link = page.locator(".table", has_text="The genes of the signature").get_by_role("link", name="VLDLR")
        link.press("Enter")
        page.locator("#view h2", has_text="VLDLR").wait_for()
        page.keyboard.press("Escape")
        assert page.is_hidden("#view")
        assert link.evaluate("link => link === document.activeElement")


def test_a_samples_view_equals_the_files(opened, demo, tmp_path):
    _genesift("predict", demo / "stam.genesift", demo / "results.h5ad", "--out", tmp_path / "calls.tsv")

    def of_sample(path):
        return gs.io.read_table(path).loc[["26008"]]

    drivers, genes = (
        of_sample(tmp_path / "calls.drivers.tsv"),
        of_sample(demo / "tables/fit_signature.gene_drivers.tsv"),
    )
    held_out = of_sample(demo / "tables/stam.probabilities.tsv").iloc[0]
    calls = pd.concat(
        of_sample(demo / f"tables/{key}.calls.tsv") for key in ("cross_validate", "shrunken_centroids", "stam")
    )
    with opened(demo / "report.html") as page:
        _find(page, "26008", "26008")
        shown = _rows(page, "calls").set_index("Model").loc[["Signature", "Shrunken centroids", "Molecular symptoms"]]
        assert list(shown["Call"]) == list(calls["predicted"])
        assert list(shown["P(MLL), %"]) == [f"{100 * p:.1f}" for p in calls["p_MLL"]]
        shown = _rows(page, "stam.drivers")
        assert list(shown["Symptom"]) == list(drivers["label"])
        assert list(shown["Contribution"].astype(float)) == _three_digits(drivers["contribution"])
        assert list(shown["Probability, %"]) == [f"{100 * p:.1f}" for p in drivers["probability"]]
        assert list(shown["Held out, %"]) == [f"{100 * p:.1f}" for p in held_out[drivers["node"]]]
        symptoms = gs.io.read_table(demo / "tables" / "stam.symptoms.tsv")
        absent = symptoms["label"][held_out[symptoms.index] <= 0.5]
        assert list(_rows(page, "stam.lacking")["Symptom"]) == list(absent[:5]) != []
        shown = _rows(page, "fit_signature.gene_drivers")
        assert [text.split()[-1] for text in shown["Gene"]] == list(genes["gene"])
        assert list(shown["Contribution"].astype(float)) == _three_digits(genes["contribution"])
        assert set(shown["Speaks for"]) == {"MLL", "other"}
        assert "fitted with this sample" in page.inner_text("#view")
        _readable_at_400(page)
        page.locator('#view [data-table="fit_signature.gene_drivers"] a').first.click()
        page.locator("#view figcaption", has_text="Sample 26008 is ringed").wait_for()


def test_tables_are_whole_and_everything_downloads(opened, demo):
    genes = gs.get.table(gs.read(demo / "results.h5ad")).astype({"highest_in": object})
    with opened(demo / "report.html") as page:
        table = page.locator(".table", has_text="The ranking of all genes")
        as_written = _cells(table)
        table.get_by_role("button", name="Show more").click()
        table.get_by_text("60 of 12,625 rows").wait_for()
        pd.testing.assert_frame_equal(_cells(table)[:10], as_written)
        for direction in "ascending", "descending":
            table.get_by_role("button", name=re.compile("^Log fold")).press("Enter")
            table.locator(f"[aria-sort={direction}]").wait_for()
        assert [text.split()[-1] for text in _cells(table)["Gene"]] == list(genes["log_fc"].nlargest(60).index)
        n_found = gs.datasets.leukemia().var["symbol"].str.contains("HOXA").sum()
        table.get_by_role("searchbox").fill("hoxa")
        table.get_by_text(f"{n_found} of {n_found} rows").wait_for()

        saved = _download(page, table, "TSV")
        assert saved.suggested_filename == "rank_genes.genes.tsv"
        read = pd.read_csv(saved.path(), sep="\t", index_col="gene", engine="pyarrow")
        pd.testing.assert_frame_equal(
            read.drop(columns="symbol"), genes, check_dtype=False, check_exact=True, check_index_type=False
        )
        assert {"MEIS1", "Log fold change: MLL against other"} <= set(
            _svg_texts(_download(page, page.locator("figure").first, "SVG"))
        )
        assert page.locator("main .table").count() == page.locator("main .table .save").count() > 10


def test_the_demo_is_small_narrow_and_short(opened, demo):
    assert (demo / "report.html").stat().st_size < 10e6
    with opened(demo / "report.html") as page:
        assert "tells MLL from other" in page.inner_text(".headline")
        assert page.locator("main h2").all_text_contents()[:4] == ["The data", "Checks", "Gene ranking", "Accuracy"]
        assert 2 <= len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) <= 5
        _readable_at_400(page)
        headings = page.locator(".table", has_text="The ranking of all genes").locator("th:visible")
        assert headings.all_text_contents() == ["Gene", "Log fold change, MLL against other", "q"]


def test_a_survival_report(opened, tmp_path):
    adata = gs.datasets.leukemia()[:, :300].copy()
    dates = adata.obs[["date.cr", "date last seen"]].astype(object).apply(pd.to_datetime, errors="coerce")
    adata.obs["days"] = (dates["date last seen"] - dates["date.cr"]).dt.days
    gs.run(adata, gs.Survival("days", "relapse"), folds=3, repeats=1, only=["rank", "signature", "validate"])
    gs.write_report(adata, tmp_path / "report.html")
    genes, calls = gs.get.table(adata), gs.get.table(adata, "cross_validate").set_index("sample")
    with opened(tmp_path / "report.html") as page:
        assert "high risk" in _svg_texts(_download(page, page.locator("figure").first, "SVG"))
        _find(page, genes.index[0], genes.index[0])
        ratios = np.exp(genes.iloc[0][["log_fc", "log_fc_low", "log_fc_high"]].to_numpy(float))
        assert _figures(_facts(page, "rank_genes.genes")["Hazard ratio for one unit"]) == _three_digits(ratios)
        _drawn_as(page, adata.to_df().loc[calls.index, genes.index[0]])
        assert page.locator("#view circle[fill=white]").count() == (calls["event"] == 0).sum()
        dot = page.locator("#view circle").last
        sample = dot.get_attribute("data-sample")
        dot.click()
        page.locator("#view h2", has_text=sample).wait_for()
        facts = _facts(page, "cross_validate.calls")
        assert _figures(f"{facts['Time']} {facts['Risk']}") == [
            calls["time"][sample],
            *_three_digits([calls["risk"][sample]]),
        ]
        _readable_at_400(page)


def test_a_cluster_report(opened, shared, tmp_path):
    yeast = shared / "yeast"
    inputs = ["--promoters", yeast / "derived/upstream800.fa.gz", "--annotations", yeast / "derived/orf2go.id2gos"]
    _genesift("clusters", yeast / "norm_cellcycle_384_17.txt", "-k", 5, *inputs, "--out", tmp_path)
    adata = gs.read(tmp_path / "results.h5ad")
    with opened(tmp_path / "report.html") as page:
        assert "ACGCGT" in page.inner_text("#answer")
        terms = page.locator(".table", has_text="terms with q")
        assert "DNA replication" in terms.inner_text()
        listed = gs.get.table(adata, "enrich").nsmallest(1, "p_value")["genes"].iloc[0].split(", ")
        terms.locator(".rest").first.click()
        terms.locator("tbody tr").first.get_by_role("link", name=listed[-1]).click()
        page.locator("#view h2", has_text=listed[-1]).wait_for()
        gene = page.inner_text("#view h2")
        assert _facts(page, "cluster.genes") == {"Cluster": adata.var["cluster"][gene]}
        assert len(_rows(page, "enrich.terms"))
        _drawn_as(page, adata.to_df()[gene])
        _readable_at_400(page)


def test_markup_in_names_is_shown_and_not_run(opened, awkward, tmp_path):
    adata, path, names = awkward
    with opened(path) as page:
        page.evaluate("document.querySelectorAll('details').forEach(box => box.open = true)")
        assert all(name in page.inner_text("main") for name in names)
        for gene in adata.var_names[:12]:
            page.evaluate("address => location.hash = address", urlencode({"gene": gene}))
            page.locator("#view h2").get_by_text(gene, exact=True).wait_for()
            _drawn_as(page, adata.to_df()[gene])
        _find(page, "<S7>", "<s7>")
        assert names[1] in page.inner_text("#view")
        _find(page, "</script>", "</script>")
        saved = _download(page, page.locator("#view figure"), "SVG")
        assert saved.suggested_filename == "script_--_--_.svg"
        assert "</script><!-- -->, expression" in _svg_texts(saved)
        assert names[3] in _svg_texts(_download(page, page.locator("main figure").first, "SVG"))
        saved = _download(page, page.locator(".table", has_text="The ranking of all genes"), "TSV")
        assert saved.suggested_filename == "em_.genes.tsv"
        gs.io.write_table(gs.get.table(adata, "<em>"), tmp_path / "genes.tsv")
        ours, theirs = (pd.read_csv(file, sep="\t") for file in (saved.path(), tmp_path / "genes.tsv"))
        pd.testing.assert_frame_equal(ours, theirs, check_dtype=False)
        assert {"'=1+1", "'SEPT9"} <= set(ours["gene"])
