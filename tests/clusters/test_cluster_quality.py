import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from sklearn.metrics import adjusted_rand_score

import genesift as gs


def test_coherence_follows_its_definition(planted):
    adata = planted(missing=0.1)
    gs.tl.cluster_coherence(adata, "truth", n_permutations=39)
    table = gs.get.table(adata, "cluster_coherence")
    for c, row in table.iterrows():
        block = adata.X[:, adata.var["truth"] == c]
        within, between = np.nanvar(block, axis=1).mean(), np.nanmean(block, axis=1).var()
        assert row[["v_within", "v_between", "r_squared"]].tolist() == pytest.approx(
            [within, between, between / (between + within)]
        )
    assert gs.get.summary(adata, "cluster_coherence")["n_significant"] == 3


@pytest.mark.parametrize(
    ("options", "foreign"),
    [
        ({}, False),
        ({"method": "average"}, False),
        ({"metric": "correlation"}, False),
        ({"axis": "samples"}, False),
        ({"standardize": True}, True),
        ({"method": "average"}, True),
    ],
)
def test_clusters_of_noise_are_not_coherent(options, foreign):
    p_values = []
    for seed in range(25):
        rng = np.random.default_rng(seed)
        X = rng.normal(rng.normal(size=80), rng.lognormal(0, 0.5, 80), size=(20, 80))
        adata = AnnData(np.where(rng.random(X.shape) < 0.1, np.nan, X))
        gs.tl.cluster(adata, 4, **options)
        if foreign:
            adata.uns.clear()
        gs.tl.cluster_coherence(adata, n_permutations=19, n_jobs=1)
        p_values += gs.get.table(adata, "cluster_coherence")["p_value"].tolist()
    assert sum(p <= 0.05 for p in p_values) <= 11  # the 99.5th percentile of 100 tests at 5%


def test_random_sets_suit_a_list_but_flatter_a_fitted_cluster(planted):
    adata = planted(spread=0)
    gs.tl.cluster(adata, 3)
    for column, expected in [("cluster", 3), ("truth", 0)]:
        gs.tl.cluster_coherence(adata, column, null="random")
        assert gs.get.summary(adata, "cluster_coherence")["n_significant"] == expected


@pytest.mark.parametrize("options", [{}, {"replicates": "condition"}])
@pytest.mark.parametrize("column", ["cluster", "truth"])
def test_planted_clusters_are_stable_and_noise_is_not(planted, options, column):
    real, noise = planted(missing=0.05), planted(spread=0)
    for adata in (real, noise):
        gs.tl.cluster(adata, 3)
        gs.tl.cluster_stability(adata, column, n_replicas=20, **options)
    assert gs.get.table(real, "cluster_stability")["stability"].min() > 0.9
    assert gs.get.summary(noise, "cluster_stability")["adjusted_rand"] < 0.3
    assert gs.get.summary(real, "cluster_stability")["stand_in"] == (column == "truth")


def test_a_gene_between_two_clusters_is_the_least_stable(planted):
    adata = planted((50, 50))
    adata.X[:, 7] = adata.X.mean(axis=1)
    gs.tl.cluster(adata, 2)
    gs.tl.cluster_stability(adata, pairs=["g7", "g1", "g2"])
    assert adata.var["cluster_stability"].idxmin() == "g7"
    replicas = pd.DataFrame(adata.varm["cluster_stability"].T, columns=adata.var_names)
    pairs = gs.get.table(adata, "cluster_stability", "pairs")
    assert pairs["rate"].tolist() == [(replicas[a] == replicas[b]).mean() for a, b in pairs[["first", "second"]].values]
    expected = [adjusted_rand_score(adata.var["cluster"], row) for row in replicas.to_numpy()]
    np.testing.assert_allclose(gs.get.table(adata, "cluster_stability", "replicas")["adjusted_rand"], expected)


def test_uneven_foreign_clusters_are_not_held_to_k_means_taste(planted):
    adata = planted((400, 8, 8), spread=3).T
    adata.obs["leiden"] = pd.Categorical(adata.obs["truth"].map({0: "2", 1: "10", 2: "1"}))
    gs.tl.cluster_stability(adata, "leiden", n_replicas=10)
    table = gs.get.table(adata, "cluster_stability")
    assert table["cluster"].tolist() == ["1", "2", "10"]
    assert table["stability"].min() > 0.95


def test_judges_inherit_the_settings_of_each_axis_until_the_labels_change(planted):
    adata = planted()
    gs.tl.cluster(adata, 3, "ward", metric="correlation")
    gs.tl.cluster(adata, 2, "complete", axis="samples")

    def method(adata, **options):
        gs.tl.cluster_stability(adata, n_replicas=2, **options)
        return gs.get.params(adata, "cluster_stability")["method"]

    assert method(adata) == "ward"
    assert gs.get.params(adata, "cluster_stability")["metric"] == "correlation"
    assert method(adata, axis="samples") == "complete"
    assert method(adata[:, ::-2].copy()) == "ward"
    adata.var["cluster"] = np.arange(adata.n_vars) % 3
    assert method(adata) == "kmeans"


def test_agreement_leaves_out_unlabelled_objects(planted):
    adata = planted(spread=0.6)
    gs.tl.cluster(adata, 4)
    adata.var["known"] = adata.var["truth"].map({0: "a/b", 1: "c", 2: None})
    gs.tl.cluster_agreement(adata, "cluster", "known")
    both = adata.var.dropna()
    summary = gs.get.summary(adata, "cluster_agreement")
    assert summary["adjusted_rand"] == pytest.approx(adjusted_rand_score(both["cluster"], both["known"]))
    assert summary["n_unlabelled"] == 30
    assert gs.get.table(adata, "cluster_agreement", "contingency").sum().to_dict() == {"a/b": 50, "c": 40}


def test_extension_finds_unclustered_followers_that_carry_the_motif(planted):
    adata = planted((50, 40, 60), spread=3)
    background = (adata.var["truth"] == 2).to_numpy()
    adata.X[:, background] = np.random.default_rng(1).normal(size=(20, 60))
    seen = ~background & (np.arange(150) % 2 == 0)
    gs.tl.cluster(adata, 2, mask=seen)
    gs.tl.extend_clusters(adata)
    extended = adata.var["extend_clusters"]
    assert extended[background].isna().all()
    assert extended[~background].notna().mean() > 0.95
    assert adjusted_rand_score(extended.dropna(), adata.var["truth"][extended.notna()]) == 1

    adata.var["carrier"] = np.arange(150) % 3 == 0
    gs.tl.cluster_stability(adata)
    gs.tl.extend_clusters(adata, motif="carrier", key_added="strict")
    assert adata.var["strict"].equals(extended.where(seen | adata.var["carrier"]))
    members = gs.get.table(adata, "strict")
    gene = members.query("role == 'extension'").iloc[0]
    core = members.query("role == 'core' and cluster == @gene.cluster").index
    assert gene["correlation"] == pytest.approx(
        np.corrcoef(adata[:, core].X.mean(axis=1), adata[:, gene.name].X[:, 0])[0, 1]
    )


def test_extension_by_each_clusters_own_motif(planted):
    adata, rng = planted((60, 60, 200), spread=3), np.random.default_rng(0)
    carrier = (adata.var["truth"] == 1).to_numpy() & (np.arange(320) % 4 > 0)
    promoters = {
        gene: "".join([*rng.choice(list("ACGT"), 60), "GGATCACGCGTTAC" * int(has), *rng.choice(list("ACGT"), 60)])[:120]
        for gene, has in zip(adata.var_names, carrier, strict=True)
    }
    gs.tl.cluster(adata, 3, mask=np.arange(320) < 220)
    gs.tl.scan_motifs(adata, "cluster", promoters, "GGATCACGCGTTAC")
    for motif in ("scan_motifs", gs.get.table(adata, "scan_motifs")["motif"].iloc[0]):
        gs.tl.extend_clusters(adata, motif=motif, min_correlation=0.7)
        added = gs.get.table(adata, "extend_clusters").query("role == 'extension'").index
        assert set(added) == set(adata.var_names[220:][carrier[220:]])


def test_extension_says_when_there_is_no_core(planted):
    adata = planted(spread=0)
    with pytest.warns(gs.GenesiftWarning, match="has a core"):
        gs.tl.extend_clusters(adata, "truth", min_stability=0.99)
    assert gs.get.table(adata, "extend_clusters").empty
