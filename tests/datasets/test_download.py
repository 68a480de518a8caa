import gzip
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from click.testing import CliRunner

import genesift as gs
from genesift.cli import main
from genesift.datasets import _download
from genesift.tl._gene_ids import ontology_for

NEW, OLD = "/annotations/gaf/MOUSE-mod.gaf.gz", "/annotations/mgi.gaf.gz"


def gaf(rows, taxon=10090):
    lines = (f"MGI\t{g}:{taxon}\t{g}\t\tGO:1\tref\t{code}\t\tP\t\t\tgene\ttaxon:{taxon}\t1\tMGI\n" for g, code in rows)
    return gzip.compress(("!gaf-version: 2.2\n" + "".join(lines)).encode())


def release(date, gene, path=NEW):
    obo = f"data-version: releases/{date}\n\n[Term]\nid: GO:1\nname: growth\nnamespace: biological_process\n"
    return {"/ontology/go-basic.obo": obo.encode(), path: gaf([(gene, "IDA"), ("Guess", "IEA")])}


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A server on loopback, and a call that downloads from it alone into the default cache.

    ``faults`` are the answers to the next requests: a status, or "drop" to close the connection.
    """
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("platformdirs.user_cache_path", lambda _: tmp_path)
    monkeypatch.setattr(_download, "_PAUSES", (0, 0, 0))
    state = SimpleNamespace(files=release("2030-01-01", "Igf1"), requests=[], missing_bytes=0, faults=[], absent=404)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests.append(self.path)
            body = state.files.get(self.path, b"")
            status = state.faults.pop(0) if state.faults else 200 if body else state.absent
            if status != "drop":
                self.send_response(status)
                self.send_header("Content-Length", str(len(body) + state.missing_bytes))
                self.end_headers()
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        state.url = f"http://127.0.0.1:{server.server_port}"
        state.download = lambda species="mouse", **options: gs.datasets.download_go(species, url=state.url, **options)
        yield state
        server.shutdown()


def test_downloads_once_until_refreshed(site, capfd):
    go = site.download()
    assert (go.release, go.genes_of("growth")) == ("2030-01-01", ["Guess", "Igf1"])
    site.files = release("2031-01-01", "Igf2")
    assert site.download(exclude_evidence="IEA").genes_of("growth") == ["Igf1"]
    assert len(site.requests) == 2
    assert site.download(refresh=True).release == "2031-01-01"
    assert site.download().genes_of("growth") == ["Guess", "Igf2"]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("fault", ["cut short", "error page", "gone"])
def test_a_failed_refresh_keeps_the_cache(site, fault):
    site.download()
    site.files = release("2031-01-01", "Igf2")
    if fault == "cut short":
        site.missing_bytes = 50
    else:
        site.files["/ontology/go-basic.obo"] = b"<html>Maintenance</html>" if fault == "error page" else b""
    with pytest.raises(gs.InputError, match=r"Could not download|no \[Term\]"):
        site.download(refresh=True)
    assert site.download().release == "2030-01-01"


def test_a_mistyped_option_costs_no_second_download(site):
    with pytest.raises(gs.InputError, match="Unknown root"):
        site.download(root="grwoth")
    assert len(site.download(root="growth")) == 1
    assert len(site.requests) == 2


def test_an_unknown_species_lists_the_known_and_caches_nothing(site, tmp_path):
    with pytest.raises(gs.InputError, match=r"404.*'zebrafish'"):
        site.download("unicorn")
    with pytest.raises(gs.InputError, match="species is 'Mus musculus'"):
        site.download("Mus musculus")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("absent", [403, 404])
@pytest.mark.parametrize("species", ["mouse", "mgi", "MOUSE-mod"])
@pytest.mark.parametrize("path", [NEW, OLD])
def test_both_layouts(site, path, species, absent, tmp_path):
    site.files, site.absent = release("2024-01-17", "Igf1", path), absent
    assert site.download(species, cache_dir=tmp_path / "own").genes_of("growth") == ["Guess", "Igf1"]
    assert site.requests.count(NEW) == 1


@pytest.mark.parametrize(
    ("species", "file"),
    [("human", "HUMAN-uniprot"), ("fly", "DROME-mod"), ("dictybase", "DICDI-mod"), ("horse", "HORSE-uniprot")],
)
def test_names_of_the_current_files(site, species, file):
    site.files = release("2030-01-01", "Igf1", f"/annotations/gaf/{file}.gaf.gz")
    assert "Guess" in site.download(species).genes_of("growth")


def test_passing_faults_are_tried_again(site):
    site.faults = ["drop", 503]
    assert site.download().release == "2030-01-01"
    assert site.requests[:3] == [NEW] * 3


@pytest.mark.parametrize(("fault", "cause"), [("drop", "connection failed or was lost"), (503, "HTTP 503")])
def test_a_lost_connection_is_no_missing_file(site, fault, cause):
    site.faults = [fault] * 3
    with pytest.raises(gs.InputError, match=f"in 3 attempts: .*{cause}"):
        site.download()
    assert OLD not in site.requests


@pytest.mark.parametrize("split", [False, True])
def test_one_species_of_several(site, split):
    files = [gaf([("pax6", "IDA"), ("shh.L", "IDA")], 8355), gaf([("pax6", "IDA"), ("shh", "IDA")], 8364)]
    if split:
        site.files |= dict(
            zip(["/annotations/gaf/XENLA-mod.gaf.gz", "/annotations/gaf/XENTR-mod.gaf.gz"], files, strict=True)
        )
    else:
        site.files["/annotations/xenbase.gaf.gz"] = b"".join(files)
    assert site.download("xenbase", taxon=8364).genes_of("growth") == ["pax6", "shh"]
    with pytest.raises(gs.InputError, match="taxon=, from '8355', '8364'"):
        site.download("xenbase")


def test_mouse_data_is_refused_until_its_annotations_are_cached(site):
    adata = AnnData(np.zeros((1, 5)), var=pd.DataFrame(index=["Gpi1", "H2-Aa", "Igf1", "Actb", "Cd4"]))
    for source in (None, "mouse"):
        with pytest.raises(gs.InputError, match="`genesift download-go mouse`"):
            ontology_for(adata, source)
    site.files[NEW] = gaf([("Gpi1", "IDA"), ("H2-Aa", "IDA")])
    site.download()
    for source in (None, "Mouse"):
        match = ontology_for(adata, source).match(adata.var_names)
        assert match.symbols[match.annotated].tolist() == ["Gpi1", "H2-Aa"]
        assert (match.summary["species"], match.summary["by_name"]) == ("mouse", False)
    adata.var_names = ["RT1-Ba", "Gpi", "Igf1", "Actb", "Cd4"]
    with pytest.raises(gs.InputError, match="download-go rat"):
        ontology_for(adata, None)
    assert len(site.requests) == 2


def test_the_command_that_the_refusal_names_makes_the_run_work(site, tmp_path):
    genes = [f"Gm{number}" for number in range(100, 130)]
    X = np.random.default_rng(0).normal(size=(24, 30))
    X[:12, :8] += 3
    adata = AnnData(X, pd.DataFrame({"status": ["ill"] * 12 + ["well"] * 12}, list("abcdefghijklmnopqrstuvwx")))
    adata.var_names = genes
    adata.write_h5ad(tmp_path / "mice.h5ad")
    run = ["run", str(tmp_path / "mice.h5ad"), "--groupby", "status", "--only", "stam", "--out", str(tmp_path / "o")]
    refused = CliRunner().invoke(main, run)
    assert (refused.exit_code != 0, "genesift download-go mouse" in refused.output) == (True, True)
    site.files[NEW] = gaf([(gene, "IDA") for gene in genes])
    assert CliRunner().invoke(main, ["download-go", "mouse", "--url", site.url]).exit_code == 0
    assert CliRunner().invoke(main, run).exit_code == 0
    assert "The annotations are those for mouse." in (tmp_path / "o" / "report.html").read_text()
