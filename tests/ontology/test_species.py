import numpy as np
import pandas as pd
import pytest
from anndata import AnnData

import genesift as gs
from genesift.ontology.genes import tidy_ids
from genesift.ontology.matching import species_of
from genesift.tl._gene_ids import gene_ids_of, ontology_for

MOUSE = ["Gpi1", "H2-Aa", "Actb", "Cd4", "Lck", "Zap70"]


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda _: tmp_path)


@pytest.fixture(scope="module")
def symbols():
    return gs.datasets.leukemia().var["symbol"].dropna().astype(str)


def study(names, **columns):
    return AnnData(np.zeros((1, len(names))), var=pd.DataFrame(columns, index=names))


@pytest.mark.parametrize(
    ("ids", "species"),
    [
        (MOUSE, ("mouse",)),
        ([name.upper() for name in MOUSE], ("mouse",)),
        (["Actb", "Cd4", "Lck"], ("mouse", "rat")),
        (["Actb|11461", "Cd4|12504", "Lck|16818"], ("mouse", "rat")),
        (["Actb", "RT1-Ba", "Lck"], ("rat",)),
        (["ENSMUSG00000029580.14"], ("mouse",)),
        (["ENSSSCG00000007585_ACTB"], ("pig",)),
        (["pax6a", "pax6b", "shha", "gapdh"], ("zebrafish",)),
        (["Myc", "Cdk1", "CG1234", "dl"], ("fly",)),
        (["unc-54", "act-1"], ("worm",)),
        (["AT1G56650"], ("arabidopsis",)),
        (["ENSG00000141510", "ACTB"], ("human",)),
        (["TP53", "C1orf112", "Kmt2a"], ()),
        (["Yes", "No"], ()),
        ([7157, 11461], ()),
    ],
)
def test_ids_tell_their_species(ids, species):
    assert species_of(tidy_ids(ids)) == species


@pytest.mark.filterwarnings("ignore:Not carried over")
@pytest.mark.parametrize(
    ("file", "species"),
    [("containers/simple_sce.rds", "mouse"), ("containers/pasilla.rda", "fly"), ("yeast/yeastCC.rda", "yeast")],
)
def test_public_studies_of_other_species_are_refused(shared, file, species):
    with pytest.raises(gs.InputError, match=f"`genesift download-go {species}`"):
        ontology_for(gs.read(shared / file), None)


@pytest.mark.parametrize("spell", [str, str.upper, str.lower])
def test_human_symbols_are_human_in_any_one_case(symbols, spell):
    assert gs.datasets.human_go().match(symbols.map(spell)).coverage > 0.95


def test_rodent_symbols_never_pass_for_human_ones(symbols):
    with pytest.raises(gs.InputError, match=r"mouse or rat.*download-go mouse.*'human'"):
        gs.datasets.human_go().match(symbols.str.capitalize())
    with pytest.raises(gs.InputError, match="download-go mouse"):
        gs.StAM(gene_ids=MOUSE).fit(np.random.default_rng(0).normal(size=(12, 6)), [0, 1] * 6)


def test_matching_by_name_is_stated_and_takes_no_alias():
    assert gs.datasets.human_go().match(["GPI1", "ACTB"]).symbols[0] == "PIGQ"
    match = ontology_for(study(MOUSE), "human").match(MOUSE)
    assert match.symbols[match.annotated].tolist() == ["ACTB", "CD4", "LCK", "ZAP70"]
    assert match.summary["by_name"]
    assert ontology_for(study(["GPI1", "ACTB"]), "human") is gs.datasets.human_go()


def test_any_column_of_the_datas_own_ids_tells():
    pig = study(["ACTB", "CD4"], gene_ids=["ENSSSCG00000007585", "ENSSSCG00000000687"])
    with pytest.raises(gs.InputError, match="download-go pig"):
        ontology_for(pig, None)
    human = study(["ACTB", "CD4", "LCK"], mouse_homolog=["Actb", "Cd4", "Lck"])
    assert gene_ids_of(human, ontology_for(human, None))[0] == "var_names"
    mouse = study(["Actb", "Cd4", "Trp53"], human=["ACTB", "CD4", "TP53"])
    assert ontology_for(mouse, None, "human") is gs.datasets.human_go()


def test_the_tools_record_a_match_by_name(symbols):
    adata = gs.datasets.leukemia()[::2, symbols.drop_duplicates().index[:1500]].copy()
    adata.var = pd.DataFrame(index=adata.var["symbol"].astype(str).str.capitalize().to_numpy())
    with pytest.raises(gs.InputError, match="download-go mouse"):
        gs.tl.stam(adata, "mll")
    with pytest.raises(gs.InputError, match="download-go mouse"):
        gs.tl.enrich(adata, adata.var_names[:50])
    gs.tl.stam(adata, "mll", ontology="human", outer_cv=None)
    gs.tl.enrich(adata, adata.var_names[:50], "human")
    assert [gs.get.summary(adata, key)["by_name"] for key in ("stam", "enrich")] == [True, True]
