"""How often clusters are called distinct where they are not, and where they are.

Run ``python -m benchmarks.calibration_clusters``. The seeds of each row are spread over 2, 3 and 4 clusters.
"""

from functools import partial

import numpy as np
from anndata import AnnData
from scipy.stats import zscore

import genesift as gs


def factors(rng: np.random.Generator, n: int, p: int, n_factors: int, strength: float) -> np.ndarray:
    return strength * rng.normal(size=(n, n_factors)) @ rng.normal(size=(n_factors, p)) + rng.normal(size=(n, p))


def blobs(rng: np.random.Generator, n: int, p: int, n_groups: int, distance: float) -> np.ndarray:
    X = rng.normal(size=(n, p))
    X[np.arange(n), np.arange(n) % n_groups] += distance / np.sqrt(2)
    return X


def ring(rng: np.random.Generator, n: int) -> np.ndarray:
    """Waves of every phase, as in a cell cycle."""
    return np.cos(rng.uniform(0, 2 * np.pi, (n, 1)) + np.arange(12) * np.pi / 6) + rng.normal(0, 0.3, (n, 12))


_one_factor = partial(factors, n=200, p=12, n_factors=1, strength=3)
#: Objects x conditions from a generator, and the options of the clustering.
CLOUDS = {
    "round, 200 x 12": (partial(factors, n=200, p=12, n_factors=1, strength=0), {}),
    "round, 40 x 1,000": (partial(factors, n=40, p=1000, n_factors=1, strength=0), {}),
    "five factors, 60 x 500, Ward": (partial(factors, n=60, p=500, n_factors=5, strength=0.5), {"method": "ward"}),
    "one factor": (_one_factor, {}),
    "one factor, standardised": (_one_factor, {"standardize": True}),
    "one factor, standardised beforehand": (lambda rng: zscore(_one_factor(rng), axis=1), {}),
}
OTHERS = {
    "a ring of 400": (partial(ring, n=400), {}),
    "a uniform bar of 200": (lambda rng: rng.uniform(size=(200, 2)) * [5, 1], {}),
    "two blobs 4 SD apart, 200 x 10": (partial(blobs, n=200, p=10, n_groups=2, distance=4), {}),
    "three blobs 6 SD apart, 60 x 10": (partial(blobs, n=60, p=10, n_groups=3, distance=6), {}),
    "three blobs 10 SD apart, 60 x 1,000": (partial(blobs, n=60, p=1000, n_groups=3, distance=10), {}),
}


def groups_found(X: np.ndarray, n_clusters: int, seed: int, **options: object) -> int:
    adata = AnnData(X.T)
    gs.tl.cluster(adata, n_clusters, n_init=3, random_state=seed, **options)
    gs.tl.cluster_coherence(adata, null="random", n_permutations=1, random_state=seed, n_jobs=1)
    return gs.get.summary(adata, "cluster_coherence")["n_groups"]


def main() -> None:
    for name, (make, options) in (CLOUDS | OTHERS).items():
        seeds = range(1000, 1090)
        found = [groups_found(make(np.random.default_rng(seed)), 2 + seed % 3, seed, **options) for seed in seeds]
        print(f"{name}: distinct in {sum(n > 1 for n in found)} of {len(found)}", flush=True)


if __name__ == "__main__":
    main()
