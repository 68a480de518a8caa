"""Raw counts are clustered on a log scale, and judged as they were clustered."""

import numpy as np
import pytest
from anndata import AnnData
from sklearn.metrics import adjusted_rand_score

import genesift as gs


@pytest.fixture
def counts():
    """Two kinds of sample, at depths that have nothing to do with the kind."""
    rng = np.random.default_rng(0)
    kind, depth = np.arange(24) % 2, np.repeat([1, 6], 12)
    means = np.exp(rng.normal(4, 2, 300) + np.outer(kind, np.arange(300) < 40))
    adata = AnnData(rng.poisson(means * depth[:, None]).astype(float))
    adata.obs["kind"], adata.obs["depth"] = kind.astype(str), depth.astype(str)
    return adata


def test_samples_cluster_by_kind_and_not_by_depth(counts):
    gs.tl.cluster(counts, 2, axis="samples")
    assert adjusted_rand_score(counts.obs["kind"], counts.obs["cluster"]) == 1
    assert "look like counts" in gs.get.summary(counts, "cluster")["scaling"]
    gs.tl.cluster(counts, 2, axis="samples", preprocess=None)
    assert adjusted_rand_score(counts.obs["depth"], counts.obs["cluster"]) == 1


@pytest.mark.parametrize("preprocess", ["auto", None])
def test_clusters_are_judged_on_the_scale_that_made_them(counts, preprocess):
    gs.tl.cluster(counts, 2, axis="samples", preprocess=preprocess)
    gs.tl.cluster_stability(counts, n_replicas=5)
    assert ("scaling" in gs.get.summary(counts, "cluster_stability")) == (preprocess == "auto")
