import gzip

import pandas as pd
import pytest
from goatools.anno.gaf_reader import GafReader
from goatools.obo_parser import GODag
from hypothesis import given
from hypothesis import strategies as st

import genesift as gs

OBO = """format-version: 1.2
data-version: releases/2030-01-02
default-namespace: biological_process

[Term]
id: GO:1
name: process

[Term]
id: GO:2
name: division
alt_id: GO:20
is_a: GO:1 ! process

[Term]
id: GO:3
name: mitosis
relationship: part_of GO:2 ! division

[Term]
id: GO:4
name: control
is_a: GO:1 {source="x"} ! process
relationship: regulates GO:2 ! division

[Term]
id: GO:5
name: obsolete split
is_obsolete: true
replaced_by: GO:4
replaced_by: GO:6

[Term]
id: GO:6
name: obsolete mitosis
is_obsolete: true
replaced_by: GO:3

[Term]
id: GO:7
name: obsolete nothing
is_obsolete: true
consider: GO:2

[Term]
id: GO:8
name: binding
namespace: molecular_function

[Typedef]
id: part_of
name: part of
"""
# number, term, negated, evidence
ROWS = [(1, "GO:3", False, "IDA"), (2, "GO:20", False, "IEA"), (3, "GO:5", False, "IDA"), (4, "GO:4", False, "IDA")]
ROWS += [(4, "GO:2", True, "IDA"), (5, "GO:8", False, "IEA")]
ECO = {"IDA": "ECO:0000314", "IEA": "ECO:0000501"}
LINES = {
    "gaf": lambda n, term, no, code: (
        f'UniProtKB\tP{n}\tAbc{n}\t{"NOT|" * no}involved_in\t{term}\tref\t{code}\t\tP\tA "name\tY{n}|shared\tprotein'
        "\ttaxon:7\t20300101\tX\t\t"
    ),
    "gpad1": lambda n, term, no, code: f"DB\tAbc{n}\t{'NOT|' * no}enables\t{term}\tref\t{ECO[code]}\t\t\t20300101\tX",
    "gpad2": lambda n, term, no, code: f"DB:Abc{n}\t{'NOT' * no}\tRO:0002331\t{term}\tref\t{ECO[code]}\t\t\t2030\tX",
    "gene2go": lambda n, term, no, code: f"7\t{n}\t{term}\t{code}\t{'NOT ' * no}enables\tname\t-\tProcess",
    "csv": lambda n, term, no, code: f"{term},Abc{n},{code},{'NOT' * no}",
}
HEADERS = {"gene2go": "#tax_id\tGeneID\tGO_ID", "csv": "GO term accession,Gene name,Evidence,Qualifier"}
SAVED = {
    "plain": str.encode,
    "gzip": lambda text: gzip.compress(text.encode()),
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "no last newline": lambda text: text.rstrip().encode(),
    "no blank lines": lambda text: text.replace("\n\n", "\n").encode(),
}
EXPECTED = {"GO:1": "1234", "GO:2": "123", "GO:3": "13", "GO:4": "34", "GO:8": "5"}


def annotation_text(kind, rows=ROWS):
    return "\n".join([HEADERS.get(kind, "!version: 2\n!a\tcomment"), *(LINES[kind](*row) for row in rows), "", ""])


def contents(go):
    return {term: "".join(gene[-1] for gene in go.genes_of(term)) for term in go.ids}


@pytest.fixture
def file(tmp_path):
    def write(text, name="annotations.txt", saved="plain"):
        (tmp_path / name).write_bytes(SAVED[saved](text))
        return tmp_path / name

    return write


@pytest.fixture
def obo(file):
    return file(OBO, "go.obo")


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("kind", LINES)
def test_obsolete_terms_are_replaced_alt_ids_merged_and_not_rows_left_out(file, kind, saved, capfd):
    go = gs.read_ontology(file(OBO, "go.obo", saved), file(annotation_text(kind), saved=saved))
    assert contents(go) == EXPECTED
    assert go.release == "2030-01-02"
    assert go.under().names.tolist() == ["process", "division", "control", "mitosis"]
    assert sorted(go.relations) == ["is_a", "is_a", "part_of"]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("kind", LINES)
def test_evidence_filters(obo, file, kind):
    path = file(annotation_text(kind))
    assert contents(gs.read_ontology(obo, path, exclude_evidence="IEA"))["GO:1"] == "134"
    assert contents(gs.read_ontology(obo, path, evidence=["iea"], root="GO:20")) == {"GO:2": "2", "GO:3": ""}
    with pytest.raises(gs.InputError, match="Unknown evidence code 'IEAA'"):
        gs.read_ontology(obo, path, exclude_evidence="IEAA")
    with pytest.raises(gs.InputError, match="None of the 6 annotations"):
        gs.read_ontology(obo, path, evidence="TAS")


TERMS = {"g1": ["GO:3"], "g2": ["GO:20", "GO:1"], "g3": ["GO:5"], "g4": ["GO:4"], "g5": ["GO:8"], "g6": []}


@pytest.mark.parametrize(("between", "within"), [("\t", ";"), (" ", ";"), ("\t", ", "), (",", "|"), ("\t", "\t")])
@pytest.mark.parametrize("order", [list, reversed])
def test_id2gos(obo, file, between, within, order):
    text = "".join(f"{gene}{between}{within.join(TERMS[gene])}\n" for gene in order(TERMS))
    assert contents(gs.read_ontology(obo, file(text))) == EXPECTED


def test_tables_and_dicts_are_read_and_left_unchanged(obo):
    long = pd.Series(TERMS).explode().rename_axis("who").reset_index(name="what")
    wide = long.assign(ENTREZID=long["who"].str[1].astype(float)).rename(columns={"who": "SYMBOL"})
    before = long.copy()
    for table in (TERMS, {g: set(t) for g, t in TERMS.items()}, long, long.iloc[:, ::-1], long.set_index("who"), wide):
        assert contents(gs.read_ontology(obo, table)) == EXPECTED
    assert gs.read_ontology(obo, wide).match([3]).symbols.tolist() == ["g3"]
    pd.testing.assert_frame_equal(long, before)
    with pytest.raises(gs.InputError, match="no evidence codes"):
        gs.read_ontology(obo, long, evidence="IDA")


def test_annotations_that_cannot_be_kept_are_counted(obo):
    with pytest.warns(gs.GenesiftWarning, match="left out 2 of 3 annotations.*'GO:7', 'GO:99'"):
        assert gs.read_ontology(obo, {"a": ["GO:7", "GO:99", "GO:2"]}).annotations.nnz == 1
    with pytest.raises(gs.InputError, match=r"none of the terms.*'HP:1'.*'GO:1'"):
        gs.read_ontology(obo, {"a": ["HP:1"]})


def test_a_gaf_keyed_by_uniprot_is_matched_by_symbol(obo, file):
    isoform = LINES["gaf"](1, "GO:4", False, "IDA").replace("P1", "Q1")
    go = gs.read_ontology(obo, file(annotation_text("gaf") + isoform))
    match = go.match(["ABC1", "abc2", "P1", "UniProtKB:Q1", "Y3", "shared", "other", "Abc4"])
    assert match.symbols[match.annotated].tolist() == ["Abc1", "Abc2", "Abc1", "Abc1", "Abc3", "Abc4"]
    assert (match.kind, match.coverage) == ("symbol", 0.75)
    with pytest.raises(gs.InputError, match=r"'1000_at'.*'Abc1'.*'P1'"):
        go.match(["1000_at", "1001_at"])


def test_symbols_that_differ_only_by_case_stay_apart(obo):
    go = gs.read_ontology(obo, {"dl": ["GO:3"], "Dl": ["GO:4"]})
    assert go.match(["Dl", "dl"]).symbols.tolist() == ["Dl", "dl"]


def test_species_are_never_mixed(obo, file):
    path = file(annotation_text("gaf") + LINES["gaf"](1, "GO:4", False, "IDA").replace("taxon:7", "taxon:8|taxon:7"))
    with pytest.raises(gs.InputError, match="taxon=, from '7', '8'"):
        gs.read_ontology(obo, path)
    assert contents(gs.read_ontology(obo, path, taxon=7)) == EXPECTED
    path = file(annotation_text("gene2go") + "77\t9\tGO:2\tIDA\t-\tname\t-\tProcess\n")
    assert contents(gs.read_ontology(obo, path, taxon=7)) == EXPECTED
    with pytest.raises(gs.InputError, match="Unknown taxon '9606'"):
        gs.read_ontology(obo, path, taxon=9606)


def test_human_entrez_ids_gain_symbols_and_ensembl_ids(obo, file):
    go = gs.read_ontology(obo, file("9606\t7157\tGO:2\tIDA\t-\tname\t-\tProcess\n"))
    assert go.match(["tp53", "ENSG00000141510", 7157, "MYC"]).annotated.tolist() == [True, True, True, False]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (OBO.replace("name: process", "name: process\nrelationship: part_of GO:3"), r"cycle.*'GO:3'"),
        (OBO + "\n[Term]\nid: GO:2\n", "'GO:2' are defined twice"),
        (OBO + "\n[Term]\ni", "has no id"),
        ("<html>Not found</html>", r"no \[Term\]"),
        ("", "is empty"),
    ],
)
def test_a_bad_obo_is_named(file, text, message):
    with pytest.raises(gs.InputError, match=rf"bad\.obo.*{message}"):
        gs.read_ontology(file(text, "bad.obo"), TERMS)


def test_missing_parents_are_reported(file):
    with pytest.warns(gs.GenesiftWarning, match="does not define: 'GO:99'"):
        gs.read_ontology(file(OBO.replace("is_a: GO:1 !", "is_a: GO:99 !"), "cut.obo"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (annotation_text("gaf")[:-40], "Line 8 has 1[01] fields"),
        ("!gaf-version: 2.2\n", "only comments"),
        (OBO, "is an OBO file"),
        ("TP53\nMYC\n", "a column of terms"),
    ],
)
def test_bad_annotations_are_named(obo, file, text, message):
    with pytest.raises(gs.InputError, match=rf"annotations\.txt.*{message}"):
        gs.read_ontology(obo, file(text))


NAMES = st.text("abcXYZé<'/ -", min_size=1, max_size=8).map(lambda name: f"s{name}s")


@given(st.dictionaries(NAMES, st.sets(st.from_regex(r"G[A-Z0-9]{1,5}", fullmatch=True), min_size=1), min_size=1))
def test_gmt_round_trip(tmp_path_factory, sets):
    path = tmp_path_factory.getbasetemp() / "sets.gmt.gz"
    path.write_bytes(SAVED["gzip"]("".join("\t".join([name, "", *genes, "\n"]) for name, genes in sets.items())))
    go = gs.read_ontology(path)
    assert {name: set(go.genes_of(name)) for name in go.ids} == sets


def test_gmt_variants(file, obo):
    path = file("GO:1\tgrowth\tA,1.0\tB,0.5\nset\tna\tC\nset\tna\tD\n", "sets.gmt", "windows")
    with pytest.warns(gs.GenesiftWarning, match="one name, 'set'"):
        go = gs.read_ontology(annotations=path)
    assert {name: go.genes_of(name) for name in go.names} == {"growth": ["A", "B"], "set": ["C"], "set (line 3)": ["D"]}
    with pytest.raises(gs.InputError, match="Line 1 has no tab"):
        gs.read_ontology(file("set,na,A,B\n", "commas.gmt"))


@pytest.mark.parametrize("name", ["goslim_generic.obo", "heartjogging.obo"])
def test_real_obo_equals_goatools(shared, name):
    go, dag = gs.read_ontology(shared / "go" / name), GODag(str(shared / "go" / name), prt=None)
    assert set(go.ids) == {term.item_id for term in dag.values()}
    is_a = {(term.item_id, parent.item_id) for term in dag.values() for parent in term.parents}
    assert set(map(tuple, go.ids[go.edges[go.relations == "is_a"]])) == is_a


@pytest.mark.filterwarnings("ignore:.*left out")
@pytest.mark.parametrize("name", ["goa_yeast.gaf", "gene_association.goa_yeast.1.gaf", "mgi.gaf"])
def test_real_gaf_equals_goatools(shared, name):
    go = gs.read_ontology(annotations=shared / "go" / name)
    rows = [row for row in GafReader(str(shared / "go" / name), prt=None).associations if "NOT" not in row.Qualifier]
    current = {old: new for old, (new,) in go.replaced.items()} | dict(zip(go.ids, go.ids, strict=True))
    terms, genes = go.annotations.nonzero()
    expected = {(current[row.GO_ID], row.DB_Symbol) for row in rows if row.GO_ID in current}
    assert set(zip(go.ids[terms], go.genes.symbols[genes], strict=True)) == expected


@pytest.mark.filterwarnings("ignore:.*left out")
@pytest.mark.parametrize(
    ("name", "gene", "term"),
    [
        ("gene2go.gz", "B4GALT1", "Golgi apparatus"),
        ("goa_yeast.gpa.59.gpa", "A0A023PXA5", "molecular_function"),
        ("mgi.test.gpad", "MGI:88039", "axonogenesis"),
        ("small_association", "18S RRNA", "translation"),
        ("test-qualifiers-2.2.gaf", "dis1", "microtubule plus-end"),
        ("h.all.v7.0.symbols.gmt", "PGK1", "hallmark_hypoxia"),
    ],
)
def test_other_real_files_open(shared, name, gene, term):
    assert gene in gs.read_ontology(annotations=shared / "go" / name).genes_of(term)


def test_the_bundled_genes_on_another_obo(shared):
    with pytest.warns(gs.GenesiftWarning, match="left out"):
        go = gs.read_ontology(shared / "go" / "goslim_generic.obo", gs.datasets.human_go())
    assert "ATG5" in go.genes_of("autophagy")


@pytest.mark.filterwarnings("error::genesift.GenesiftWarning")
def test_genes_that_r_lists_without_a_term_are_no_cause_for_a_warning(obo, tmp_path):
    (path := tmp_path / "select.csv").write_text('"","ENTREZID","GO"\n"1","7157","GO:2"\n"2","12",NA\n')
    assert list(gs.read_ontology(obo, path).genes_of("GO:2")) == ["7157"]
