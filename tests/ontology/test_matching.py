import numpy as np
import pandas as pd
import pytest
from anndata import AnnData

import genesift as gs
from genesift.tl._gene_ids import gene_ids_of


@pytest.fixture(scope="module")
def go():
    return gs.datasets.human_go()


@pytest.mark.parametrize(
    ("ids", "kind"),
    [
        ([7157, 4297, None, 7157], "entrez"),
        (np.array([7157, 4297, np.nan, 7157]), "entrez"),
        (pd.array([7157, 4297, None, 7157], "Int64"), "entrez"),
        (pd.Categorical(["7157", "4297.0", "NA", " 7157"]), "entrez"),
        (["TP53", "Kmt2a", "", "tp53 "], "symbol"),
        (["TP53", "MLL1", "---", "TP53"], "symbol"),
        (["ENSG00000141510.18", "ensg00000118058", "ENSG0", "ENSG00000141510"], "ensembl"),
    ],
)
def test_every_spelling_finds_the_same_genes(go, ids, kind):
    match = go.match(ids)
    assert match.symbols[[0, 1, 3]].tolist() == ["TP53", "KMT2A", "TP53"]
    assert (match.kind, match.coverage, match.genes[2]) == (kind, 0.75, -1)
    assert match.summary["ontology_release"] == "2024-09"


def test_ids_that_match_nothing_show_both_kinds(go):
    with pytest.raises(gs.InputError, match=r"0 of the 12,625.*'1000_at'.*'A1BG'.*'ENSG"):
        go.match(gs.datasets.leukemia().var_names)
    with pytest.raises(gs.InputError, match="Only 2 of the 1,002"):
        go.match(["TP53", "MYC"] + [f"probe{n}" for n in range(1000)])


@pytest.mark.parametrize("numbers", [range(100), range(1, 2309), range(0, 12_000, 7)])
def test_row_numbers_are_not_entrez_ids(go, numbers):
    with pytest.raises(gs.InputError, match="no better than chance"):
        go.match([str(number) for number in numbers])


def test_entrez_ids_among_unannotated_ones_still_match(go):
    known = go.genes.ids["entrez"][0][::20].tolist()
    assert go.match(known + list(range(900_000_000, 900_001_000))).annotated.sum() == len(known)


def test_yeast_symbols_are_not_taken_for_human_ones(go, shared):
    symbols = pd.read_csv(shared / "yeast/derived/orf_descriptions.tsv", sep="\t")["symbol"]
    with pytest.raises(gs.InputError, match="this species"):
        go.match(symbols)


def test_one_small_set_matches_a_large_study():
    match = gs.Ontology.from_sets({"a": ["G1", "G2"]}).match([f"g{n}" for n in range(20_000)])
    assert match.annotated.sum() == 2


def test_no_measured_gene_under_the_root(go):
    with pytest.raises(gs.InputError, match="annotated under 'DNA replication'"):
        go.under("DNA replication").match(["HBB", "ALB"])


def test_the_best_column_is_chosen_and_counts_are_not_ids(go):
    var = pd.DataFrame(
        {"n_cells": [7157, 4609, 672], "rank": ["1", "2", "9"], "old": ["TP53", "", ""], "name": ["TP53", "MYC", "?"]},
        index=["a", "b", "c"],
    )
    adata = AnnData(np.zeros((1, 3)), var=var)
    assert gene_ids_of(adata, go)[0] == "name"
    adata.var["EntrezGene.ID"] = adata.var["n_cells"]
    assert gene_ids_of(adata, go)[0] == "EntrezGene.ID"
    assert list(gene_ids_of(adata, go, adata.var["name"][::-1])[1]) == ["TP53", "MYC", "?"]
    with pytest.raises(gs.InputError, match="2 entries for 3 genes"):
        gene_ids_of(adata, go, ["TP53", "MYC"])
    with pytest.raises(gs.InputError, match=r"'a', 'b', 'c' \(var_names\).*'A1BG'"):
        gene_ids_of(AnnData(np.zeros((1, 3)), var=var[["n_cells"]]), go)


@pytest.mark.parametrize(
    "pattern",
    [
        "{symbol}|{entrez}",
        "?|{entrez}",
        "{ensembl}.7|{symbol}",
        "{symbol} ({entrez})",
        "{ensembl}_{symbol}",
        "{symbol}:{ensembl}",
        "{symbol}|{row}",
        "ENST0000000{row:04}.2|{ensembl}.5|-|-|{symbol}-201|{symbol}|{row}|protein_coding|",
    ],
)
def test_joined_ids_match_by_a_part(go, pattern):
    ensembl, genes = (each[::400] for each in go.genes.ids["ensembl"])
    parts = zip(go.genes.symbols[genes], go.genes.ids["entrez"][0][genes], ensembl, strict=True)
    ids = [pattern.format(symbol=s, entrez=n, ensembl=e, row=row) for row, (s, n, e) in enumerate(parts, 1)]
    assert go.match(ids).genes.tolist() == genes.tolist()


def test_a_probe_of_several_genes_stays_unmatched(go):
    assert go.match(["TP53", "MYC", "CD4", "HBA1|HBA2", "HBA1 /// HBA2"]).annotated.tolist() == [True] * 3 + [False] * 2
