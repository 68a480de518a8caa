import copy
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import genesift as gs


@st.composite
def graphs(draw):
    terms = draw(st.permutations([f"T:{n}" for n in range(draw(st.integers(1, 12)))]))
    pairs = st.tuples(st.sampled_from(range(len(terms))), st.sampled_from(range(len(terms))))
    edges = [(terms[max(pair)], terms[min(pair)]) for pair in draw(st.lists(pairs, max_size=30)) if pair[0] != pair[1]]
    genes = st.lists(st.sampled_from("ABCDEFG"), min_size=1)
    return terms, edges, draw(st.dictionaries(st.sampled_from(terms), genes, min_size=1))


def below(term, edges):
    return {term}.union(*(below(child, edges) for child, parent in edges if parent == term))


def depth(term, edges):
    return max((1 + depth(parent, edges) for child, parent in edges if child == term), default=0)


@given(graphs())
def test_graph_equals_a_recursive_walk(graph):
    terms, edges, annotations = graph
    go, edges = gs.Ontology.from_tables(*graph), set(edges)
    assert sorted(map(tuple, go.ids[go.edges])) == sorted(edges)
    assert (go.edges[:, 0] > go.edges[:, 1]).all()
    columns = np.array(list("gABCDEFGA"))
    match = go.match(columns)
    for term in terms:
        genes = {gene for lower in below(term, edges) for gene in annotations.get(lower, [])}
        at, part = go.position(term), go.under(term)
        assert go.depth[at] == depth(term, edges)
        assert go.genes_of(term) == part.genes_of(term) == sorted(genes)
        assert (part.ids[0], set(part.ids)) == (term, below(term, edges))
        assert match.propagated.toarray()[at].tolist() == [gene.upper() in genes for gene in columns]
        assert match.direct.toarray()[at].tolist() == [gene.upper() in annotations.get(term, []) for gene in columns]


@pytest.mark.parametrize("edges", [["aa"], ["ab", "ba"], ["da", "ab", "bc", "ca", "ae"]])
def test_a_cycle_is_named(edges):
    with pytest.raises(gs.InputError, match=r"cycle.*'a'") as error:
        gs.Ontology.from_tables("abcde", edges, {"a": ["X"]})
    assert "'d'" not in str(error.value)


def test_roots_by_id_name_namespace_and_alt_id():
    go = gs.datasets.human_go()
    for root in [None, "BP", "biological process", "GO:0008150", "go:0008150", "GO:0000004"]:
        assert go.under(root).ids[0] == "GO:0008150"
        assert len(go.under(root)) == (go.namespaces == "biological_process").sum()
    assert go.under("Cell Cycle").release == go.release
    assert go.under("CC").under(None).ids[0] == "GO:0005575"


@pytest.mark.parametrize(("root", "hint"), [("GO:9999999", "biological_process"), ("cell cylce", "mean 'cell cycle'")])
def test_an_unknown_root(root, hint):
    with pytest.raises(gs.InputError, match=f"Unknown root '{root}'.*{hint}"):
        gs.datasets.human_go().under(root)


@pytest.mark.parametrize(
    ("sets", "message"), [({}, "no gene"), ({"a": []}, "no gene"), ({"a": "TP53"}, "Give a list of genes")]
)
def test_unusable_sets(sets, message):
    with pytest.raises(gs.InputError, match=message):
        gs.Ontology.from_sets(sets)


def test_copies_are_free_and_pickles_work():
    go = gs.Ontology.from_sets({"a": ["X", "x ", "Y", None], "b": {"Z"}})
    assert copy.deepcopy(go) is go
    assert pickle.loads(pickle.dumps(go)).terms["n_genes"].to_dict() == {"a": 2, "b": 1}
