"""Every tool that hands out tasks gives the same tables on a cluster of processes as it does alone."""

import numpy as np
import pandas as pd
import pytest

import genesift as gs
from genesift._base.parallel import cluster

pytestmark = [pytest.mark.dask, pytest.mark.filterwarnings("ignore::genesift.GenesiftWarning")]


def analyse(adata, n_jobs):
    sets = {f"set {i}": adata.var_names[5 * i : 5 * i + 10] for i in range(10)}
    design = {"groups": "donor", "batch": "site", "covariates": ["age"], "n_jobs": n_jobs}
    few = {"cluster_purity": {"max_genes": 5, "n_shuffles": 2}}
    gs.run(adata, "kind", ontology=sets, folds=3, repeats=1, settings=few, **design)
    for key, outcome in ("survival", gs.Survival("months", "died")), ("number", gs.Continuous("dose")):
        gs.tl.cross_validate(adata, outcome, cv=3, n_repeats=1, key_added=key, **design)
    gs.tl.cluster(adata, 3)
    gs.tl.cluster_coherence(adata, n_permutations=20, n_jobs=n_jobs)
    gs.tl.compare_clusterings(adata, [2, 3], "kmeans", n_resamples=2, max_folds=3, n_jobs=n_jobs)
    return {
        (key, name): gs.get.table(adata, key, name)
        for key in gs.get.results(adata)
        for name in gs.get.table_names(adata, key)
    }


def test_designs_outcomes_symptoms_and_clusters(annotated):
    distributed = pytest.importorskip("distributed")
    adata, rng = annotated(72, 80, effect=2), np.random.default_rng(0)
    adata.obs = adata.obs.assign(
        donor=adata.obs.groupby("kind").cumcount().floordiv(2).astype(str) + adata.obs["kind"],
        age=rng.normal(50, 9, 72),
        months=rng.exponential(np.exp(-adata.X[:, 0] / 3)),
        died=rng.random(72) < 0.7,
        dose=adata.X[:, 1] + rng.normal(size=72),
    )
    adata.obs["site"] = (pd.factorize(adata.obs["donor"])[0] % 3).astype(str)
    alone = analyse(adata.copy(), 1)
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as local, cluster(local.scheduler_address):
        spread = analyse(adata.copy(), None)
        assert local.scheduler.n_tasks > 50
    assert {("stam", "calls"), ("cross_validate", "cohorts"), ("survival", "kaplan_meier")} < alone.keys()
    assert spread.keys() == alone.keys()
    for key, table in alone.items():
        pd.testing.assert_frame_equal(spread[key], table, check_exact=True, obj=str(key))
