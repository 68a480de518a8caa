import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from scipy import sparse, stats
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics.pairwise import nan_euclidean_distances

import genesift as gs
from genesift.motifs.coherence import close_pairs, coherence


def scored(adata, promoters, name=None, **options):
    result = gs.tl.motif_coherence(adata, "GGATTACC", promoters, n_permutations=499, copy=True, **options)
    return gs.get.table(result, "motif_coherence", name)


@pytest.mark.parametrize("missing", [0, 0.1])
def test_coherence_equals_a_count_of_pairs(missing):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, 700)) + np.outer(rng.normal(size=30), rng.random(700) < 0.1)
    X[rng.random(X.shape) < missing] = np.nan
    members = rng.random(700) < 0.3
    profiles = stats.zscore(X, ddof=1, nan_policy="omit").T
    distances = nan_euclidean_distances(profiles) if missing else squareform(pdist(profiles))
    limit = np.percentile(distances[np.triu_indices(700, 1)], 5)
    own = distances[np.ix_(members, members)][np.triu_indices(members.sum(), 1)]
    neighbours = close_pairs(X, np.arange(700), 5, 0)
    row = coherence(neighbours, members[None], 500, 0, None).iloc[0]
    assert neighbours.distance == pytest.approx(limit, rel=1e-4)
    assert row["coherence"] == pytest.approx((own < limit).mean())
    assert row["expected"] == pytest.approx(0.05, abs=0.001)


def test_random_sets_are_significant_at_the_nominal_rate():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(17, 3)) @ rng.normal(size=(3, 400)) + rng.normal(size=(17, 400))
    sets = rng.random((1000, 400)) < rng.uniform(0.1, 0.4, (1000, 1))
    p = coherence(close_pairs(X, np.arange(400), 5, 0), sets, 1999, 0, None)["p_value"]
    assert 0.025 < (p <= 0.05).mean() < 0.075


def test_selected_genes_carry_the_motif_and_share_the_profile(dna):
    adata, promoters = dna.study(n_cluster=30, n_planted=45)
    genes = scored(adata, promoters, "genes")
    selected = set(genes.query("selected")["gene"])
    assert set(adata.var_names[:45]) <= set(genes["gene"])
    assert len(selected & set(adata.var_names[:30])) >= 28
    assert len(selected - set(adata.var_names[:30])) <= 2


def test_a_motif_fitted_to_a_clusters_noise_is_not_tested(dna):
    adata, promoters = dna.study(n_planted=0)
    gs.tl.find_motifs(adata, "cluster", promoters, clusters="a")
    gs.tl.motif_coherence(adata, n_permutations=99)
    table = gs.get.table(adata, "motif_coherence")
    assert table["coherence"].max() > 0.1
    assert table["p_value"].isna().all()
    assert not adata.varm["motif_coherence"].to_numpy().any()


@pytest.mark.parametrize(
    "convert", [sparse.csr_matrix, sparse.csc_array, np.asfortranarray, np.float32, np.int32], ids=lambda f: f.__name__
)
def test_any_kind_of_matrix_and_any_gene_order(dna, convert):
    adata, promoters = dna.study()
    adata.X = np.rint(3 * adata.X).clip(0)
    expected = scored(adata, promoters, n_jobs=1)
    other = AnnData(convert(adata.X), var=adata.var)[:, np.random.default_rng(0).permutation(200)]
    pd.testing.assert_frame_equal(scored(other, promoters, n_jobs=2), expected)


def test_constant_and_mostly_missing_genes_are_left_out(dna):
    adata, promoters = dna.study()
    before = scored(adata, promoters)["n_genes"][0]
    adata.X[:, 0], adata.X[:, 1], adata.X[4:, 2] = 0.1, np.nan, np.nan
    assert scored(adata, promoters)["n_genes"][0] == before - 3
    adata.X[0, 5] = np.inf
    with pytest.raises(gs.InputError, match="infinite"):
        scored(adata, promoters)
    with pytest.raises(gs.InputError, match="three or more samples"):
        scored(adata[1:3], promoters)


@pytest.mark.parametrize(("file", "word"), [("yeastCC.rda", "ACGCGT"), ("gaschYHS.rda", "GCGATGAG")])
def test_real_data_with_missing_values(shared, yeast_promoters, file, word):
    adata = gs.read(shared / "yeast" / file)
    assert np.isnan(adata.X).sum() > 20_000
    gs.tl.motif_coherence(adata, word, yeast_promoters, n_permutations=999)
    assert gs.get.table(adata, "motif_coherence")["p_value"][0] == 0.001
