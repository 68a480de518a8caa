import anndata
import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from scipy import stats
from sklearn.feature_extraction.text import TfidfVectorizer

import genesift as gs
from benchmarks.speed_ontology import goatools_study, write_obo

SETS = {"first": [f"G{n}" for n in range(10)], "a/b": [f"G{n}" for n in range(5, 30)], "absent": ["other"]}
SETS["all"] = [f"G{n}" for n in range(40)]
COUNTS = ["n_overlap", "n_cluster", "n_term", "n_background"]


@pytest.fixture
def small():
    """Genes 0 to 7 form cluster 1, and those from 40 on have no annotation."""
    var = pd.DataFrame({"cluster": [1] * 8 + [0] * 42}, index=[f"g{n}" for n in range(50)])
    return AnnData(np.zeros((2, 50)), var=var)


def enriched(adata, *arguments, **options):
    return gs.get.table(gs.tl.enrich(adata, *arguments, copy=True, **options), "enrich")


def test_counts_and_p_values_by_hand(small):
    table = enriched(small, "cluster", SETS)
    own = table[table["cluster"] == 1].set_index("term")
    assert own.index[0] == "first"
    assert own.loc[["first", "a/b", "all"], COUNTS].values.tolist() == [[8, 8, 10, 40], [3, 8, 25, 40], [8, 8, 40, 40]]
    np.testing.assert_allclose(own["p_value"], stats.hypergeom.sf(own["n_overlap"] - 1, 40, own["n_term"], 8))
    np.testing.assert_allclose(own["q_value"], stats.false_discovery_control(own["p_value"]))
    assert (own.loc["a/b", "genes"], own.loc["first", "fold_enrichment"]) == ("G5, G6, G7", 4)
    assert "enrich" not in small.uns
    assert set(enriched(small, "cluster", SETS, min_size=11, max_size=30)["term"]) == {"a/b"}


def test_every_way_to_name_the_genes_and_the_sets(small, tmp_path):
    expected = enriched(small, "cluster", SETS).query("cluster == 1")["p_value"].tolist()
    chosen = small.var["cluster"] == 1
    small.var["chosen"], small.var["nullable"] = chosen, chosen.astype("boolean").where(chosen)
    small.var["text"] = pd.Categorical(np.where(chosen, "x/y", None), categories=["unused", "x/y"])
    names = small.var_names[chosen]
    for groupby in ("chosen", "nullable", "text", chosen, chosen.to_numpy(), names, set(names), names.str.upper()):
        assert enriched(small, groupby, SETS)["p_value"].tolist() == expected
    (tmp_path / "sets.gmt").write_text("".join("\t".join([name, "", *genes]) + "\n" for name, genes in SETS.items()))
    for sets in (tmp_path / "sets.gmt", gs.Ontology.from_sets(SETS)):
        assert enriched(small, "chosen", sets)["p_value"].tolist() == expected
    with pytest.warns(gs.GenesiftWarning, match="Left out 2 listed genes.*'other', 'nope'"):
        assert enriched(small, [*names, "other", "nope"], SETS)["p_value"].tolist() == expected


def test_clusters_keep_the_order_of_their_categories(small):
    small.var["named"] = pd.Categorical(["10"] * 8 + ["9"] * 12 + ["2"] * 15 + [None] * 15, ["9", "unused", "2", "10"])
    sizes = enriched(small, "named", SETS).drop_duplicates("cluster")
    assert sizes[["cluster", "n_cluster"]].values.tolist() == [["9", 12], ["2", 15], ["10", 8]]


def test_genes_count_not_probes_in_any_order(small):
    columns = np.random.default_rng(0).permutation([*range(50), 0, 0, 1, 9, 20, 45])
    var = pd.DataFrame({"gene": small.var_names[columns], "cluster": small.var["cluster"].to_numpy()[columns]})
    probes = AnnData(np.zeros((2, len(var))), var=var.rename(index="p{}".format))
    pd.testing.assert_frame_equal(enriched(probes, "cluster", SETS), enriched(small, "cluster", SETS))


@pytest.mark.parametrize(
    ("groupby", "options", "message"),
    [
        ("clustre", {}, "Did you mean 'cluster'"),
        ("batch", {}, "groups samples"),
        (["x", "y"], {}, "None of the 2 listed genes"),
        ([], {}, "None of the 0 listed genes"),
        (["g45"], {}, "None of the 1 chosen genes has an annotation"),
        ([0, 1], {}, "given as numbers"),
        ([True, False], {}, "mask has 2 entries"),
        ("cluster", {"test": "fischer"}, "Did you mean 'fisher'"),
        ("cluster", {"min_size": 41}, "the largest has 40"),
        ("cluster", {"root": "nowhere"}, "Unknown root"),
        ("cluster", {"gene_sets": None}, r"'g0'.*'A1BG'"),
        ("cluster", {"gene_sets": "missing.gmt"}, "missing.gmt does not exist"),
        ("cluster", {"gene_sets": 3}, "given as a int"),
    ],
)
def test_errors_change_nothing(small, groupby, options, message):
    small.obs["batch"] = [0, 1]
    with pytest.raises(gs.InputError, match=message):
        gs.tl.enrich(small, groupby, **{"gene_sets": SETS} | options)
    assert not small.uns


def test_results_survive_h5ad_and_leave_a_parent_alone(small, tmp_path):
    small.var["description"] = ["kinase"] * 8 + ["other thing"] * 42
    view = small[:, :45]
    gs.tl.enrich(view, gene_sets=SETS)
    gs.tl.text_profiles(view)
    view.write_h5ad(tmp_path / "a.h5ad")
    for key in ("enrich", "text_profiles"):
        read = gs.get.table(anndata.read_h5ad(tmp_path / "a.h5ad"), key)
        assert read.values.tolist() == gs.get.table(view, key).values.tolist()
    assert not small.uns


@pytest.mark.filterwarnings("ignore")
def test_counts_and_fisher_equal_goatools(tmp_path):
    adata, go = gs.datasets.leukemia(), gs.datasets.human_go().under("cell cycle")
    entrez = adata.var["entrez"].astype(object)
    study = goatools_study(go, write_obo(go, tmp_path / "go.obo"), entrez)()
    records = study.run_study(set(entrez[:1500].dropna()), prt=None)
    theirs = pd.DataFrame({r.GO: [r.study_count, r.study_n, r.pop_count, r.pop_n, r.p_uncorrected] for r in records}).T
    ours = enriched(adata, adata.var_names[:1500], root="cell cycle", test="fisher").set_index("term")
    assert len(ours) == len(theirs) == (go.match(entrez).propagated.sum(axis=1) > 0).sum()
    np.testing.assert_array_equal(ours.loc[theirs.index, COUNTS], theirs.iloc[:, :4])
    np.testing.assert_allclose(ours.loc[theirs.index, "p_value"], theirs[4], rtol=1e-9)


@pytest.mark.parametrize("test", ["hypergeometric", "fisher", "chi2"])
@pytest.mark.parametrize(("n_clusters", "n_runs"), [(3, 15), (60, 1)])
def test_random_probes_are_not_enriched(test, n_clusters, n_runs):
    """Counted plainly, a random third of these probes is enriched about every second time."""
    adata, found = gs.datasets.leukemia(), []
    for seed in range(n_runs):
        adata.var["cluster"] = np.random.default_rng(seed).integers(n_clusters, size=adata.n_vars)
        gs.tl.enrich(adata, gene_ids="entrez", test=test)
        found += list(gs.get.table(adata, "enrich").groupby("cluster")["q_value"].min() < 0.05)
    assert sum(found) <= stats.binom.ppf(0.99, len(found), 0.05)


def test_t_cell_genes_are_found_despite_their_probes():
    adata = gs.datasets.leukemia()
    t_cell = adata.obs["BT"].str.startswith("T").to_numpy()
    top = np.argsort(-stats.ttest_ind(adata.X[t_cell], adata.X[~t_cell]).statistic)[:100]
    gs.tl.enrich(adata, adata.var_names[top])
    table, summary = gs.get.table(adata, "enrich").set_index("name"), gs.get.summary(adata, "enrich")
    assert table.loc["T cell receptor signaling pathway", "q_value"] < 1e-3
    assert (summary["ontology_release"], summary["coverage"] > 0.9) == ("2024-09", True)


@pytest.mark.filterwarnings("ignore:.*left out")
def test_late_g1_genes_of_yeast_replicate_dna(shared):
    cho = pd.read_csv(shared / "yeast/norm_cellcycle_384_17.txt", header=None, skiprows=1)
    adata = AnnData(np.zeros((1, 384)), var=pd.DataFrame({"phase": cho[1].to_numpy()}, index=cho[0].tolist()))
    table = enriched(adata, "phase", shared / "yeast/derived/orf2go.id2gos").query("q_value < 0.05")
    assert table.loc[table["name"] == "DNA replication", "cluster"].tolist() == [2]
    gs.tl.text_profiles(adata, "phase", shared / "yeast/derived/orf_descriptions.tsv")
    assert "dna" in set(gs.get.table(adata, "text_profiles").query("cluster == 2 and q_value < 0.05")["term"])


TEXTS = ["The DNA repair protein, repair of 2 breaks"] * 6 + ["DNA helicase"] * 4 + ["A membrane protein"] * 30


def profiles(adata, *arguments, **options):
    table = gs.get.table(gs.tl.text_profiles(adata, "cluster", *arguments, copy=True, **options), "text_profiles")
    return table[table["cluster"] == 1].astype({"term": str}).set_index("term")


def test_words_counts_and_tfidf(small):
    small.var["description"] = TEXTS + [None] * 5 + [" "] * 5
    table = profiles(small)
    assert sorted(table.index) == ["breaks", "dna", "helicase", "membrane", "protein", "repair"]
    assert table.loc[["dna", "repair"], COUNTS].values.tolist() == [[8, 8, 10, 40], [6, 8, 6, 40]]
    assert table.loc["repair", "p_value"] == pytest.approx(stats.hypergeom.sf(5, 40, 6, 8))
    weights = TfidfVectorizer(vocabulary=table.index).fit_transform(TEXTS).toarray()
    np.testing.assert_allclose(table["tfidf"], weights[:8].mean(axis=0))


def test_texts_from_anywhere_and_a_vocabulary(small, tmp_path):
    frame = pd.DataFrame({"gene": small.var_names[:40].str.upper(), "note": "x", "abstract": TEXTS})
    frame = pd.concat([frame, frame[:3]], ignore_index=True)
    frame.to_csv(tmp_path / "texts.csv", index=False)
    (tmp_path / "words.txt").write_text("DNA-repair\nhelicase\nunseen\n")
    by_gene = frame.set_index("gene")["abstract"]
    for texts in (frame, tmp_path / "texts.csv", by_gene, by_gene.to_dict()):
        table = profiles(small, texts, vocabulary=tmp_path / "words.txt")
        assert table["n_overlap"].to_dict() == {"dna repair": 6, "helicase": 2}


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        (None, {}, "no column 'description'"),
        ("descr", {}, "neither a column of var nor a file"),
        ({"g1": "the and"}, {}, "no usable word"),
        ({"g1": "kinase"}, {"vocabulary": ["ligase"]}, "no word of the vocabulary"),
        ({"YAL001C": "kinase"}, {}, r"'g0'.*'YAL001C'"),
    ],
)
def test_text_errors(small, texts, options, message):
    with pytest.raises(gs.InputError, match=message):
        gs.tl.text_profiles(small, "cluster", texts, **options)


def test_genes_and_sets_may_come_in_tables(small, tmp_path):
    names = small.var_names[:12]
    gs.tl.enrich(small, names, SETS)
    expected = gs.get.table(small, "enrich")
    pairs = pd.DataFrame([(name, gene) for name, genes in SETS.items() for gene in genes], columns=["term", "gene"])
    pairs.to_csv(path := tmp_path / "term2gene.tsv", sep="\t", index=False)
    scores = pd.DataFrame({"score": range(12)}, names)
    for genes in (pd.DataFrame({"V1": names}), scores, scores.reset_index(names="id"), np.array(names)[:, None]):
        for sets in (pairs, path):
            gs.tl.enrich(small, genes, sets)
            pd.testing.assert_frame_equal(gs.get.table(small, "enrich"), expected)
