import gzip
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

import genesift as gs


def release(date, gene):
    obo = f"data-version: releases/{date}\n\n[Term]\nid: GO:1\nname: growth\nnamespace: biological_process\n"
    rows = [(gene, "IDA"), ("Guess", "IEA")]
    gaf = "".join(f"MGI\t{g}:1\t{g}\t\tGO:1\tref\t{code}\t\tP\t\t\tgene\ttaxon:10090\t1\tMGI\n" for g, code in rows)
    return {"/ontology/go-basic.obo": obo.encode(), "/annotations/mgi.gaf.gz": gzip.compress(gaf.encode())}


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A server on loopback, and a call that downloads from it alone."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    state = SimpleNamespace(files=release("2030-01-01", "Igf1"), requests=[], missing_bytes=0)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests.append(self.path)
            body = state.files.get(self.path, b"")
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", str(len(body) + state.missing_bytes))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        where = {"url": f"http://127.0.0.1:{server.server_port}", "cache_dir": tmp_path}
        state.download = lambda species="mouse", **options: gs.datasets.download_go(species, **where, **options)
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
