"""Ontologies, enrichment and saved models"""

import contextlib
import io
import logging
import sys
import tempfile
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from anndata import AnnData
from goatools.anno.gaf_reader import GafReader
from goatools.anno.genetogo_reader import Gene2GoReader
from goatools.anno.idtogos_reader import IdToGosReader
from goatools.go_enrichment import GOEnrichmentStudy
from goatools.obo_parser import GODag
from scipy import stats
from sklearn.feature_extraction.text import CountVectorizer

import genesift as gs
from genesift.ontology import bundled_human_go

from .harness import DATA, Row, command_seconds, microarray, r_numbers, timed


def write_obo(go, path):
    """An ontology's terms as an OBO file, with a definition for each."""
    relations = [[] for _ in go.ids]
    for (child, parent), relation in zip(go.edges, go.relations, strict=True):
        tag = "is_a:" if relation == "is_a" else "relationship: part_of"
        relations[child].append(f"{tag} {go.ids[parent]} ! {go.names[parent]}\n")
    stanzas = (
        f'[Term]\nid: {term}\nname: {name}\nnamespace: {space}\ndef: "{name}." []\n{"".join(lines)}\n'
        for term, name, space, lines in zip(go.ids, go.names, go.namespaces, relations, strict=True)
    )
    path.write_text("format-version: 1.2\n\n" + "".join(stanzas) + "[Typedef]\nid: part_of\nname: part of\n")
    return str(path)


def goatools_study(go, obo, entrez):
    """goatools on the same genes and relations. It propagates the direct annotations itself."""
    terms, genes = go.annotations.nonzero()
    direct = pd.Series(go.ids[terms], go.genes.ids["entrez"][0][genes])
    direct = direct[direct.index.isin(entrez)].groupby(level=0).agg(set).to_dict()
    dag = GODag(obo, {"relationship"}, prt=None)
    return lambda: GOEnrichmentStudy(direct, direct, dag, relationships={"part_of"}, methods=["fdr_bh"], log=None)


def _quietly(function):
    """One timed call of a peer that prints."""
    logging.disable()
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            return timed(function, budget=1e-9, warm=False)
    finally:
        logging.disable(logging.NOTSET)


def _bundled():
    code = 'cat(system.time(suppressMessages({%s}))[["elapsed"]])'
    peer = r_numbers(code % 'data(ALL, package = "ALL")')[0]
    yield Row("datasets.leukemia", "function", "128 x 12,625", timed(gs.datasets.leukemia), "R data(ALL)", peer)
    ours = timed(bundled_human_go.__wrapped__)
    peer = r_numbers(code % "library(org.Hs.eg.db); toTable(org.Hs.egGO); toTable(GO.db::GOBPPARENTS)")[0]
    yield Row("datasets.human_go", "function", "40,939 terms", ours, "R org.Hs.eg.db and GO.db", peer)
    whole = command_seconds(sys.executable, "-c", "import genesift as gs; gs.datasets.human_go()")
    yield Row("datasets.human_go", "function", "a new process", whole, note="mostly importing pandas and SciPy")


def _readers(go, folder, obo):
    peer = _quietly(lambda: GODag(obo, {"relationship"}, prt=None))
    note = "goatools parses the terms for both"
    ours = timed(lambda: gs.read_ontology(obo))
    yield Row("read_ontology, OBO", "function", "40,939 terms", ours, "goatools GODag", peer, note=note)
    terms, genes = go.annotations.nonzero()
    rows = list(zip(go.genes.ids["entrez"][0][genes], go.genes.symbols[genes], go.ids[terms], strict=True))
    gaf = (
        "UniProtKB\tP{0}\t{1}\tenables\t{2}\tPMID:1\tIDA\t\tP\tname\tS{0}|T{0}\tprotein\ttaxon:9606\t20220101\tX\t\t\n"
    )
    by_gene = pd.DataFrame(rows).groupby(0)[2].agg(";".join)
    files = {
        "GAF": (GafReader, "!gaf-version: 2.2\n", (gaf.format(*row) for row in rows)),
        "gene2go": (
            Gene2GoReader,
            "#tax_id\tGeneID\tGO_ID\tEvidence\tQualifier\tGO_term\tPubMed\tCategory\n",
            (f"9606\t{entrez}\t{term}\tIDA\tenables\tname\t1\tProcess\n" for entrez, _, term in rows),
        ),
        "id2gos": (IdToGosReader, "", (f"{gene}\t{terms}\n" for gene, terms in by_gene.items())),
    }
    for kind, (reader, header, lines) in files.items():
        path = folder / kind
        path.write_text(header + "".join(lines))
        ours = timed(lambda path=path: gs.read_ontology(annotations=path))
        peer = _quietly(lambda path=path, reader=reader: reader(str(path)).get_id2gos("BP", prt=None))
        yield Row(f"read_ontology, {kind}", "function", f"{len(rows):,} annotations", ours, "goatools", peer)
    gmt = DATA / "go" / "enrichr.GO_Biological_Process_2021.gmt"
    yield Row("read_ontology, GMT", "function", "6,036 sets", timed(lambda: gs.read_ontology(gmt)))


def _enrichment(go, obo):
    adata = gs.datasets.leukemia()
    adata.var["cluster"] = np.random.default_rng(0).integers(20, size=adata.n_vars)
    entrez = adata.var["entrez"].astype(object)
    prepare, studies = goatools_study(go, obo, entrez), []
    setup = _quietly(lambda: studies.append(prepare()))
    one = _quietly(lambda: studies[0].run_study(set(entrez[adata.var["cluster"] == 0].dropna()), prt=None))
    note = "peer: its set-up, and 20 times one cluster"
    for test in ("hypergeometric", "fisher", "chi2"):
        ours = timed(lambda test=test: gs.tl.enrich(adata, "cluster", test=test))
        yield Row(f"enrich, {test}", "tl", "20 clusters, all of GO", ours, "goatools", setup + 20 * one, 50, note)
    ours = timed(lambda: gs.tl.enrich(adata, adata.var["cluster"] == 0))
    yield Row("enrich", "tl", "a list of 600, all of GO", ours, "goatools", setup + one)

    def by_hand():
        texts = adata.var.dropna().drop_duplicates("entrez")
        has = CountVectorizer(stop_words="english", binary=True, min_df=2).fit_transform(texts["description"])
        for _, rows in texts.groupby("cluster").indices.items():
            stats.hypergeom.sf(has[rows].sum(axis=0) - 1, len(texts), has.sum(axis=0), len(rows))

    ours = timed(lambda: gs.tl.text_profiles(adata))
    yield Row("text_profiles", "tl", "20 clusters, 8,800 texts", ours, "scikit-learn and scipy", _quietly(by_hand))


def _models(folder):
    X, y = microarray()
    adata = AnnData(X, var=pd.DataFrame(index=[f"gene{n}" for n in range(X.shape[1])]))
    model, path = gs.ShrunkenCentroids().fit(gs.get.expression(adata), y), folder / "model"
    data, note = "centroids, 54,613 genes", "JSON and checksums, where the peer pickles"
    ours, peer = timed(lambda: gs.save_model(model, path)), timed(lambda: joblib.dump(model, folder / "pickled"))
    yield Row("save_model", "function", data, ours, "joblib.dump", peer, note=note)
    ours, peer = timed(lambda: gs.load_model(path)), timed(lambda: joblib.load(folder / "pickled"))
    yield Row("load_model", "function", data, ours, "joblib.load", peer, note=note)
    yield Row("predict", "tl", "146 x 54,613", timed(lambda: gs.tl.predict(adata, model)))


def rows():
    go = gs.datasets.human_go()
    yield from _bundled()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        obo = write_obo(go, folder / "go.obo")
        yield from _readers(go, folder, obo)
        yield from _enrichment(go, obo)
        yield from _models(folder)
