"""Symptoms bear the names of supported terms only, and those are favoured."""

import anndata as ad
import numpy as np
import pandas as pd

import genesift as gs

GENES = [f"g{i}" for i in range(600)]
SETS = {"process": GENES[:15], "holder": ["g0", *GENES[40:70]], "lone": ["g20", *GENES[70:100]]}


def study(shift, seed=0):
    """``process`` is raised as a whole. Its best gene is also in ``holder``; ``lone`` has a strong gene of its own."""
    X, ill = np.random.default_rng(seed).normal(size=(80, len(GENES))), np.arange(80) < 40
    X[ill, :15] += shift
    X[np.ix_(ill, [0, 20])] += [1.5, 4]
    X[ill, 40:46] += np.resize([1, -1], 6) * (0.6 + shift / 2)  # or it would only borrow
    return pd.DataFrame(X, columns=GENES), ill


def test_a_term_that_only_holds_a_strong_gene_is_named_for_it():
    X, ill = study(0.6)
    model = gs.StAM(SETS, delta=0.1, favour_supported=False).fit(X, ill)
    symptoms = model.symptoms_
    assert symptoms["supported"].to_dict() == {"process": True, "holder": False, "lone": False}
    assert symptoms["label"].str.split(", ").str[0].to_dict() == {"process": "process", "holder": "g0", "lone": "g20"}
    drivers = model.explain(X[:3])
    assert drivers["label"].tolist() == symptoms["label"][drivers["node"]].tolist()


def test_a_process_that_is_enough_alone_displaces_the_lone_gene():
    assert set(gs.StAM(SETS, delta=0.1, favour_supported=False).fit(*study(1.5)).symptoms_.index) == {"process", "lone"}
    assert set(gs.StAM(SETS, delta=0.1).fit(*study(1.5)).symptoms_.index) == {"process"}


def test_of_leaves_with_the_same_genes_the_supported_term_gives_the_name():
    X, ill = study(1.0)
    genes = {"process": ["g0"], "part": GENES[1:15], "deep": ["g0"], "branch": GENES[100:110]}
    edges = [("process", "R"), ("part", "process"), ("branch", "R"), ("deep", "branch")]
    model = gs.StAM(gs.Ontology.from_tables(["R", *genes], edges, genes), delta=0.1, favour_supported=False).fit(X, ill)
    assert model.symptoms_.loc["process:direct", ["label", "other_terms"]].tolist() == ["process", "deep"]


def test_each_class_has_its_own_support():
    kind = np.repeat(["a", "b", "c"], 30)
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(90, len(GENES))), columns=GENES)
    X.loc[kind == "b", GENES[:15]] += 1.5
    X.loc[kind == "c", GENES[:15]] -= 1.5
    supported = gs.StAM(SETS, track="all").fit(X, kind).nodes_["supported"]
    assert supported[["a|process", "b|process", "c|process"]].tolist() == [False, True, True]


def test_support_is_that_of_the_set_test_and_never_sees_the_test_set():
    (X, ill), (new, _) = study(0), study(2, seed=1)
    adata, test = (ad.AnnData(values.rename(index=str)) for values in (X, new))
    adata.obs["ill"] = test.obs["ill"] = ill
    for data, passed in (adata, set()), (test, {"process"}):
        gs.tl.rank_gene_sets(data, "ill", SETS)
        assert set(gs.get.table(data, "rank_gene_sets").query("q_value <= 0.05")["term"]) == passed
    gs.tl.stam(adata, "ill", ontology=SETS, test=test, track="all")
    assert not gs.get.table(adata, "stam", "nodes")["supported"].any()
    assert gs.get.summary(adata, "stam")["n_supported"] == 0
    drawn = [text.get_text() for text in gs.pl.symptoms(adata).get_yticklabels()]
    assert any(text.startswith("g20") and text.endswith("[lone]") for text in drawn)
    assert all(text.get_text().startswith("g") for text in gs.pl.symptom_drivers(adata, "0").get_yticklabels())


def test_the_leukaemias_lineages_and_the_same_with_scrambled_ids():
    adata = gs.datasets.leukemia()
    adata.obs["lineage"] = adata.obs["BT"].str[0]
    gs.tl.rank_gene_sets(adata, "lineage", gene_ids="entrez")
    passed = gs.get.table(adata, "rank_gene_sets").query("q_value <= 0.05")["term"]
    symptoms = gs.StAM(gene_ids=adata.var["entrez"]).fit(adata.X, adata.obs["lineage"]).symptoms_
    assert symptoms["supported"].tolist() == symptoms["term"].isin(passed).tolist()
    assert "B cell receptor signaling pathway" in symptoms["label"].tolist()
    scrambled = np.random.default_rng(0).permutation(adata.var["entrez"])
    symptoms = gs.StAM(gene_ids=scrambled).fit(adata.X, adata.obs["lineage"]).symptoms_
    assert len(symptoms) > 5
    assert not symptoms["supported"].any()
