import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import genesift as gs

pytestmark = pytest.mark.filterwarnings("error::genesift.GenesiftWarning")

SETS = {"Glycolysis, aerobic": ["G1", "G2", "G3"], "path2": ["G3", "G4", "G5"]}
PAIRS = pd.DataFrame([(name, gene) for name, genes in SETS.items() for gene in genes])


def contents(go):
    return {name: go.genes_of(term) for term, name in zip(go.ids, go.names, strict=True)}


@pytest.fixture
def read(tmp_path):
    def read(text, obo=False):
        (path := tmp_path / "input.txt").write_text(text)
        return gs.read_ontology(path) if obo else gs.read_ontology(annotations=path)

    return read


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize(
    "titles",
    [("term", "gene"), ("source", "target"), ("gs_name", "gene_symbol"), ("Pathway", "x"), ("V1", "V2"), (0, 1)],
)
def test_term_gene_tables_are_flat_sets(titles, reverse, read):
    table = PAIRS.set_axis(titles, axis=1).iloc[:, :: -1 if reverse else 1]
    assert contents(gs.read_ontology(annotations=table)) == SETS
    for separator in "\t,;":
        assert contents(read(table.to_csv(sep=separator, index=False, header=titles != (0, 1)))) == SETS


def test_tables_as_tools_write_them(read):
    net = PAIRS.set_axis(["source", "target"], axis=1).assign(weight=-1.0)
    msigdb = PAIRS.set_axis(["gs_name", "gene_symbol"], axis=1).assign(gs_exact_source="GO:0006096", gs_cat="C5")
    listed = pd.DataFrame({"term": ["R-1", "R-2"], "term_name": list(SETS), "genes": map(", ".join, SETS.values())})
    for table in (net, msigdb, listed, net.set_index("source")[["target"]]):
        assert contents(gs.read_ontology(annotations=table)) == SETS
        assert contents(read("My sets\n\n" + table.to_csv())) == SETS


def test_go_ids_in_a_term_gene_table_still_propagate():
    table = pd.DataFrame({"term": ["GO:0006260"], "gene": ["POL30"], "source": ["UniProt"]})
    assert gs.read_ontology(annotations=table).genes_of("metabolic process") == ["POL30"]


NAMES = st.text("abcXé,;|'/ -", max_size=6).map(lambda name: f"s{name}s")


@given(st.dictionaries(NAMES, st.sets(st.from_regex(r"G[0-9]{1,3}", fullmatch=True), min_size=1), min_size=1))
def test_round_trip(tmp_path_factory, sets):
    path = tmp_path_factory.getbasetemp() / "sets.csv"
    pd.DataFrame([(name, gene) for name in sets for gene in sets[name]], columns=["term", "gene"]).to_csv(path)
    assert contents(gs.read_ontology(annotations=path)) == {name: sorted(genes) for name, genes in sets.items()}


@given(st.permutations(range(4)))
def test_interproscan_in_any_order(tmp_path_factory, order):
    rows = [
        "G0\tx\t300\tPfam\tPF1\tdom\t1\t99\t1e-9\tT\t01-01-2020\tIPR1\tdom\t-\t-",
        "G1\tx\t300\tGene3D\tG3DSA:1.10\tdom\t1\t99\t1e-9\tT\t01-01-2020",
        "G2\tx\t300\tPfam\tPF1\tCCR4-NOT subunit\t1\t99\t1e-9\tT\t01-01-2020\tIPR1\tdom\tGO:0006412(InterPro)\t-",
        "G3\tx\t300\tPfam\tPF1\ta, b\t1\t9\t1\tT\t1\tIPR1\td\tGO:0005840(PANTHER)|GO:0006412(InterPro)\tMetaCyc:PWY-1",
    ]
    (path := tmp_path_factory.getbasetemp() / "scan.tsv").write_text("\n".join(rows[at] for at in order))
    go = gs.read_ontology(annotations=path)
    assert (go.genes_of("translation"), go.genes_of("ribosome")) == (["G2", "G3"], ["G3"])


def gaf(*entries, taxon=3702):
    return "".join(
        f"{db}\t{accession}\t{symbol}\t\t{term}\tr\tIDA\t\tP\t\t{synonyms}\tprotein\ttaxon:{taxon}\t1\tDB\n"
        for db, accession, symbol, synonyms, term in entries
    )


@pytest.mark.parametrize(("db", "taxon"), [("DB", 3702), ("UniProtKB", 3702), ("MGI", 10090)])
def test_genes_that_share_a_symbol_stay_apart(read, db, taxon):
    entries = (db, "L1", "PAP1", "", "GO:0009718"), (db, "L2", "PAP1", "", "GO:0006397")
    go = read(gaf(*entries, (db, "L3", "X", "PAP1", "GO:0006397"), taxon=taxon))
    assert "3 genes" in repr(go)
    terms, columns = go.match(["L1", "L2", "PAP1"]).direct.nonzero()
    assert dict(zip(columns, go.ids[terms], strict=True)) == {0: "GO:0009718", 1: "GO:0006397"}


def test_a_genes_entries_stay_together(read):
    proteins = ("UniProtKB", "P42771", "CDKN2A", "", "GO:0009718"), ("UniProtKB", "Q8N726", "CDKN2A", "", "GO:0006397")
    assert read(gaf(*proteins, taxon=9606)).match(["CDKN2A"]).direct.nnz == 2
    loci = ("TAIR", "locus:1", "PAP1", "AT1G56650", "GO:0009718"), ("AGI", "AT1G56650", "PAP1", "", "GO:0006397")
    assert read(gaf(*loci)).match(["AT1G56650"]).direct.nnz == 2


def test_a_tables_ids_tell_genes_apart_but_not_haplotypes():
    table = pd.DataFrame({"symbol": "A", "entrez": [1, 2], "GO": ["GO:0009718", "GO:0006397"]})
    assert len(gs.read_ontology(annotations=table).genes) == 2
    table = table.drop(columns="entrez").assign(ensembl=["ENSG00000206503", "ENSG00000224320"])
    assert len(gs.read_ontology(annotations=table).genes) == 1


def test_obo_comments_modifiers_and_escapes(read):
    stanzas = [
        "id: X:1 ! top\nname: root\nnamespace: n ! why\nalt_id: X:9 ! merged",
        'id: X:2\nname: kept {source="a ! b"} ! a comment\nis_a: X:1',
        "id: X:3\nname: old\nis_obsolete: true ! retired\nreplaced_by: X:2 ! kept",
        "id: X:4\nname: 2-{[a]b} c \\! d\nis_a: X:1",
    ]
    go = read("".join(f"[Term]\n{stanza}\n\n" for stanza in stanzas), obo=True)
    assert (go.names.tolist(), go.namespaces[0]) == (["root", "kept", "2-{[a]b} c ! d"], "n")
    assert go.replaced == {"X:9": ("X:1",), "X:3": ("X:2",)}
