"""The same numbers on threads, processes and a cluster."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import joblib
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import BaseEstimator, TransformerMixin
from threadpoolctl import threadpool_info

import genesift as gs
from genesift._base.parallel import cluster, parallel_map
from genesift._base.threads import n_threads, thread_map


def nested(adata, **options):
    return gs.get.table(gs.tl.cross_validate(adata, "kind", cv=4, n_repeats=2, copy=True, **options), "cross_validate")


def test_any_n_jobs_and_two_callers_at_once(annotated):
    adata, pools = annotated(genes=300), [pool["num_threads"] for pool in threadpool_info()]
    expected = nested(adata, n_jobs=1)
    with ThreadPoolExecutor(2) as threads:
        for found in threads.map(lambda n_jobs: nested(adata, n_jobs=n_jobs), [None, 3]):
            pd.testing.assert_frame_equal(found, expected, check_exact=True)
    assert [pool["num_threads"] for pool in threadpool_info()][: len(pools)] == pools


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("backend", ["loky", "multiprocessing"])
def test_calls_from_joblib_workers(simulate, backend):
    X, y = simulate(genes=7000)
    expected = gs.GeneSelector().fit(X, y).ranks_
    for fitted in joblib.Parallel(2, backend, timeout=300)(
        joblib.delayed(gs.GeneSelector().fit)(X, y) for _ in range(2)
    ):
        assert_array_equal(fitted.ranks_, expected)


def test_tasks_are_single_threaded_and_errors_arrive():
    counts = parallel_map(lambda _: {n_threads(), *(pool["num_threads"] for pool in threadpool_info())}, range(4))
    assert counts == [{1}] * 4
    with pytest.raises(ZeroDivisionError):
        thread_map(lambda x: 1 / x, [3, 2, 1, 0])


class Saboteur(TransformerMixin, BaseEstimator):
    """Ends the first worker that fits it, and notes each process that receives a copy."""

    def __init__(self, folder=None):
        self.folder = folder

    def fit(self, X, y=None):
        self.fitted_ = True
        try:
            (self.folder / "ended").touch(exist_ok=False)
        except FileExistsError:
            return self
        os._exit(1)

    def transform(self, X):
        return X

    def __setstate__(self, state):
        vars(self).update(state)
        with (self.folder / "arrivals").open("a") as log:
            log.write(f"{os.getpid()}\n")


@pytest.mark.dask
def test_a_cluster_gives_the_serial_numbers_even_if_a_worker_ends(annotated, tmp_path):
    distributed = pytest.importorskip("distributed")
    import cloudpickle
    import dask

    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    adata = annotated(genes=300)
    expected = nested(adata, n_jobs=1)
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    # Left on, the scheduler moves tasks and drops idle copies by the clock, and arrivals would depend on the load.
    steady = {f"distributed.scheduler.{name}": False for name in ("work-stealing", "active-memory-manager.start")}
    with dask.config.set(steady), distributed.LocalCluster(**options) as local, cluster(local.scheduler_address):
        workers = distributed.get_client().run(os.getpid).values()
        (tmp_path / "ended").touch()
        pd.testing.assert_frame_equal(nested(adata, preprocess=Saboteur(tmp_path)), expected, check_exact=True)
        arrivals = (tmp_path / "arrivals").read_text().split()
        assert max(arrivals.count(str(pid)) for pid in workers) == 1
        (tmp_path / "ended").unlink()
        pd.testing.assert_frame_equal(nested(adata, preprocess=Saboteur(tmp_path)), expected, check_exact=True)
        assert (tmp_path / "ended").exists()


def test_import_is_light():
    code = "import sys, genesift; print(*{'numba', 'matplotlib', 'rpy2', 'sklearn', 'anndata'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"


def test_kernels_run_where_no_cache_can_be_written():
    code = """
import tempfile, numpy as np
def refuse(*arguments, **options):
    raise PermissionError
tempfile.TemporaryFile = refuse
from genesift.stats import moments
print(moments.class_moments(np.eye(2)).mean, moments._centre.stats.cache_path)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout == "[[0.5 0.5]] None\n"
