import hashlib
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest

import genesift as gs
from genesift._base.files import shipped

FACTS = dict(line.split("\t") for line in (Path(__file__).parent / "frozen" / "facts.tsv").read_text().splitlines())


def md5(lines):
    return hashlib.md5("".join(f"{line}\n" for line in lines).encode()).hexdigest()


def test_leukemia_is_what_r_holds():
    adata = gs.datasets.leukemia()
    assert hashlib.md5(adata.X.astype("<f8").tobytes()).hexdigest() == FACTS["values"]
    assert (md5(adata.var_names), md5(adata.obs_names)) == (FACTS["probes"], FACTS["samples"])
    cells = [cell for _, column in adata.obs.drop(columns="mll").items() for cell in column]
    assert md5("NA" if pd.isna(cell) else str(cell).upper() for cell in cells) == FACTS["sample_table"]
    assert ((adata.obs["mll"] == "MLL") == (adata.obs["mol.biol"] == "ALL1/AF4")).all()


def test_probes_agree_with_a_newer_annotation(shared):
    newer = pd.read_csv(shared / "probes/derived/hgu95av2.tsv", sep="\t", index_col="probe")["symbol_idmap1"]
    both = pd.concat([gs.datasets.leukemia().var["symbol"].astype(object), newer], axis=1).dropna()
    assert len(both) > 10_000
    assert (both["symbol"] == both["symbol_idmap1"]).mean() > 0.9


def test_each_call_gives_new_data_that_h5ad_stores(tmp_path):
    changed = gs.datasets.leukemia()
    changed.X[:] = 0
    adata = gs.datasets.leukemia()
    assert adata.X.min() > 1
    adata.write_h5ad(tmp_path / "all.h5ad")
    read = anndata.read_h5ad(tmp_path / "all.h5ad")
    assert np.array_equal(read.X, adata.X)
    assert read.obs["age"].isna().sum() == 5
    assert read.var["entrez"].isna().sum() == adata.var["entrez"].isna().sum() > 0


def test_the_ontology_is_what_r_holds():
    go = gs.datasets.human_go()
    terms, genes = go.annotations.nonzero()
    assert md5(sorted(go.ids[terms] + " " + go.genes.ids["entrez"][0][genes])) == FACTS["annotations"]
    assert md5(sorted(go.ids[go.edges[:, 0]] + " " + go.ids[go.edges[:, 1]])) == FACTS["edges"]
    assert sorted(go.names[go.roots]) == ["biological_process", "cellular_component", "molecular_function"]
    assert go is gs.datasets.human_go()


@pytest.mark.parametrize("name", ["Artistic-2.0.txt", "README.md", "sources.json"])
def test_licences_ship_with_the_data(name):
    assert (shipped("data/bundled") / name).stat().st_size > 100


def test_the_data_fits_its_budget():
    assert sum(path.stat().st_size for path in shipped("data/bundled").iterdir()) < 12_000_000
