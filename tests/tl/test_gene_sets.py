"""tl.rank_gene_sets and its plot."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse, stats

import genesift as gs

GENES = [f"g{i}" for i in range(800)]
SETS = {f"s{k}": GENES[20 * k : 20 * k + 20] for k in range(30)}


def cohort(n=40, shift=1.0, seed=0, classes="ab"):
    """The last class has the set ``s0`` raised, and ``s1`` lowered."""
    kind, rng = np.resize(list(classes), n), np.random.default_rng(seed)
    X = rng.normal(size=(n, len(GENES))) + rng.uniform(5, 10, len(GENES))
    X[kind == classes[-1], :40] += np.repeat([shift, -shift], 20)
    return ad.AnnData(X, pd.DataFrame({"kind": kind}, [f"p{i}" for i in range(n)]), pd.DataFrame(index=GENES))


def ranked(adata, groupby="kind", gene_sets=SETS, **options):
    gs.tl.rank_gene_sets(adata, groupby, gene_sets, **options)
    return gs.get.table(adata, "rank_gene_sets")


def found(table, level=0.05):
    return set(table.loc[table["q_value"] <= level, ["term", "direction", "class"]].itertuples(False, None))


PLANTED = {("s0", "up", "b"), ("s1", "down", "b")}


@pytest.fixture(scope="module")
def lineages():
    adata = gs.datasets.leukemia()
    adata.obs["kind"] = adata.obs["BT"].str[0]
    return adata


def test_direction_follows_the_reference_and_survives_a_file(tmp_path):
    adata = cohort()
    assert found(ranked(adata), 0.01) == PLANTED
    assert found(ranked(adata, classes=["b", "a"]), 0.01) == {("s0", "down", "a"), ("s1", "up", "a")}
    adata.write_h5ad(tmp_path / "a.h5ad")
    ax = gs.pl.gene_sets(ad.read_h5ad(tmp_path / "a.h5ad"))
    assert [text.get_text() for text in ax.get_yticklabels()] == ["s1", "s0"]
    assert ax.get_xlabel().startswith("← higher in b")


def test_both_p_values_against_a_plain_calculation():
    adata = cohort(200, shift=0.1)
    table = ranked(adata).set_index("term")
    gs.tl.rank_genes(adata, "kind", "ttest")
    scores = stats.norm.ppf((gs.get.table(adata)["statistic"].rank() - 0.5) / 800)
    scores = pd.Series(scores, gs.get.table(adata).index)
    draws = np.random.default_rng(0).permuted(np.tile(scores, (20_000, 1)), axis=1)[:, :20].sum(axis=1)
    draws *= np.sqrt(1 + 19 * 0.005)
    z = stats.zscore(adata.to_df())
    z, ill = pd.DataFrame(z - np.mean(z, axis=1).reshape(-1, 1), columns=GENES), (adata.obs["kind"] == "b").to_numpy()
    for term, genes in SETS.items():
        row, score = table.loc[term], z[genes].mean(axis=1)
        assert row["p_genes"] == pytest.approx((np.abs(draws) >= abs(scores[genes].sum())).mean(), abs=0.015)
        t = stats.ttest_ind(score[ill], score[~ill])
        agree = t.statistic * row["statistic"] > 0
        if agree and t.pvalue < 0.5:
            assert row["p_samples"] == pytest.approx(t.pvalue, abs=0.05)  # ours is moderated
        else:
            assert row["p_samples"] > 0.45
    assert_allclose(table["p_value"], table[["p_genes", "p_samples"]].max(axis=1))
    assert (table["q_value"] >= stats.false_discovery_control(table["p_value"]) - 1e-12).all()


def test_neither_null_is_enough_alone():
    adata = cohort(shift=0)
    ill = (adata.obs["kind"] == "b").to_numpy()
    shared = np.random.default_rng(1).normal(size=40)
    shared += ill * (0.4 - shared[ill].mean() + shared[~ill].mean())  # a difference well within chance
    adata.X[:, :20] += 3 * shared[:, None]
    adata.X[ill, 20:23] += 8
    adata.X[ill, 600:] += np.resize([8, -8], 200)  # so that three strong genes are nothing special
    table = ranked(adata).set_index("term")
    assert table.loc["s0", "p_genes"] < 0.01 < 0.1 < table.loc["s0", "p_samples"]
    assert table.loc["s1", "p_samples"] < 0.01 < 0.1 < table.loc["s1", "p_genes"]
    assert table["q_value"].min() > 0.05
    assert gs.pl.gene_sets(adata).get_title("left") == "No term is significant"


def test_more_classes_say_which():
    table = ranked(cohort(90, classes="abc"))
    assert len(table) == 90
    assert found(table[:2]) == {("s0", "up", "c"), ("s1", "down", "c")}
    adata = cohort(90, classes="bca")  # the reference has no term of its own
    assert found(ranked(adata)[:2]) == {("s0", "up", "a"), ("s1", "down", "a")}
    assert [text.get_text() for text in gs.pl.gene_sets(adata, group="a").get_yticklabels()] == ["s0", "s1"]


def test_survival_and_numbers(tmp_path):
    adata, rng = cohort(120), np.random.default_rng(1)
    ill = (adata.obs["kind"] == "b").to_numpy()
    adata.obs["time"], adata.obs["event"] = rng.exponential(np.where(ill, 0.2, 1)), rng.random(120) < 0.8
    adata.obs["dose"] = 2 * ill + rng.normal(size=120)
    for outcome, name, words in (
        (gs.Survival("time", "event"), "hazard", "the risk"),
        (gs.Continuous("dose"), "slope", "dose"),
    ):
        assert found(ranked(adata, outcome), 0.01) == {("s0", "up", name), ("s1", "down", name)}
        gs.write_report(adata, tmp_path / "report.html")
        assert f"Rising with {words}: s0" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_batch_is_not_taken_for_a_process():
    adata = cohort(120)
    adata.obs["site"] = np.where((adata.obs["kind"] == "b") ^ (np.arange(120) < 20), "x", "y")
    adata.X[adata.obs["site"] == "x", 40:60] += 2
    with pytest.warns(gs.GenesiftWarning, match="site"):
        assert ("s2", "up", "b") in found(ranked(adata))
    assert found(ranked(adata, batch="site"), 0.01) == PLANTED


def test_subjects_count_once_and_pairs_are_blocks():
    once = cohort()
    thrice = ad.concat([once] * 3, index_unique="-")
    pd.testing.assert_frame_equal(ranked(thrice, groups=np.tile(np.arange(40), 3)), ranked(once))
    pairs = np.arange(40) // 2
    once.X += 10 * np.random.default_rng(1).normal(size=(20, 40))[pairs].repeat(20, axis=1)
    assert found(ranked(once, groups=pairs, preprocess=None), 0.01) == PLANTED
    assert not found(ranked(once, groups=False, preprocess=None))


def test_genes_are_counted_not_probes():
    adata = cohort()
    adata.X[adata.obs["kind"] == "b", 100] += 3
    probes = ad.concat([adata, *[adata[:, [100]]] * 30], axis=1, index_unique="-", merge="first")
    probes.var["gene"] = [*GENES, *["g100"] * 30]
    pd.testing.assert_frame_equal(ranked(probes), ranked(adata))
    collapsed = ranked(probes, preprocess=gs.pp.CollapseProbes(probes.var["gene"]))
    pd.testing.assert_frame_equal(collapsed, ranked(adata))


@settings(max_examples=5)
@given(st.integers(0, 999), st.sampled_from([np.asarray, sparse.csr_matrix, sparse.csc_matrix]))
def test_the_order_of_genes_and_the_kind_of_matrix_do_not_matter(seed, kind):
    adata = cohort(seed=seed, classes="abc")
    other = adata[:, np.random.default_rng(seed).permutation(800)].copy()
    other.X = kind(other.X)
    pd.testing.assert_frame_equal(ranked(other), ranked(adata), rtol=1e-4)


def test_counts_gaps_and_very_many_samples():
    counts, rng = cohort(12, shift=2), np.random.default_rng(0)
    counts.X = rng.poisson(2 ** (counts.X + rng.uniform(0, 2, (12, 1))))
    gaps = cohort()
    gaps.X[rng.random(gaps.shape) < 0.1] = np.nan
    gaps.X[:, 5], gaps.X[:, 6] = np.nan, 7
    for adata in counts, gaps, cohort(2100, shift=0.2):
        assert found(ranked(adata, groups=False), 0.01) == PLANTED
    assert gs.get.table(gaps, "rank_gene_sets").set_index("term").loc["s0", "n_genes"] == 18


def test_near_identical_terms_are_folded_and_leading_genes_are_the_changed_ones():
    sets = SETS | {"twin": [*GENES[:19], "g700"], "diluted": [*GENES[20:30], *GENES[600:610]]}
    table = ranked(cohort(shift=2), gene_sets=sets)
    assert set(table["term"][:2]) == {"s0", "s1"}
    table = table.set_index("term")
    assert (table.loc["twin", "folded_under"], table.loc["s0", "n_folded"]) == ("s0", 1)
    leading = table.loc["diluted", "genes"].split(", ")
    assert set(leading[:10]) == set(GENES[20:30])
    assert len(leading) < 15


@pytest.mark.parametrize(
    ("options", "message"),
    [({"min_size": 30}, "No term has between 30 and 500"), ({"max_size": 2}, "max_size"), ({"root": "x"}, "root")],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(gs.InputError, match=message):
        ranked(cohort(), **options)


def test_t_against_b_cells(lineages):
    table = ranked(lineages, gene_sets=None).set_index("name")
    assert "MHC class II" in table.index[0]
    presentation = table.loc["antigen processing and presentation of exogenous peptide antigen via MHC class II"]
    assert presentation["folded_under"] == table["term"].iloc[0]
    receptor = table.loc["B cell receptor signaling pathway"]
    assert (receptor["q_value"] < 0.001, receptor["direction"], receptor["class"]) == (True, "down", "T")
    assert "CD19" in receptor["genes"].split(", ")


def test_scrambled_ids_and_shuffled_labels_give_no_process(lineages):
    adata, rng, n_scrambled, n_shuffled = lineages.copy(), np.random.default_rng(0), 0, 0
    for _ in range(10):
        adata.obs["shuffled"] = rng.permutation(adata.obs["kind"])
        n_scrambled += bool(found(ranked(adata, "kind", None, gene_ids=rng.permutation(adata.var["entrez"]))))
        n_shuffled += bool(found(ranked(adata, "shuffled", None, gene_ids="entrez")))
    assert max(n_scrambled, n_shuffled) <= 1


@pytest.mark.parametrize("name", ["GSE19439", "GSE101705"])
def test_interferon_in_active_tuberculosis(shared, name):
    table = ranked(gs.read(shared / "cohorts" / "tb" / f"{name}.h5ad"), "tb", None, classes=["not", "active"])
    best = table[table["name"].str.contains("interferon")].iloc[0]
    assert (best["q_value"] < 0.001, best["direction"], best["class"]) == (True, "up", "active")
