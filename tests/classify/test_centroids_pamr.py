"""ShrunkenCentroids against the frozen answers of real pamr 1.57 (pamr/freeze.R)."""

import lzma
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import genesift as gs

SETS = ["khan", "all_mll", "all_subtypes"]
CASES = ["default", "priors", "offset", "scales", "adaptive", "positive", "negative", "hetero"]


@cache
def frozen(name):
    with lzma.open(Path(__file__).parent / "pamr" / f"{name}.tsv.xz", "rt") as file:
        rows = [line.split("\t") for line in file]
    return {(case, item): np.array(values.split(), float) for case, item, values in rows}


@pytest.fixture(scope="module", params=SETS)
def study(request):
    if request.param == "khan":  # the same values as pamr's own `khan`
        adata = gs.read(request.getfixturevalue("shared") / "benchmark" / "khan.RData")
        return request.param, adata.X, adata.obs["y"].to_numpy(str)
    adata = gs.datasets.leukemia()
    y = adata.obs["mll" if request.param == "all_mll" else "mol.biol"].to_numpy(str)
    common = np.isin(y, ["MLL", "other", "ALL1/AF4", "BCR/ABL", "E2A/PBX1", "NEG"])
    return request.param, adata.X[common], y[common]


def options(case, classes):
    steps = np.arange(1, len(classes) + 1)
    return {
        "default": {},
        "priors": {"priors": steps / steps.sum()},
        "offset": {"offset_percent": 20},
        "scales": {"threshold_scale": dict(zip(classes, 1 + steps / 4, strict=True))},
        "adaptive": {"threshold_scale": "adaptive"},
        "positive": {"sign_contrast": "positive"},
        "negative": {"sign_contrast": "negative"},
        "hetero": {"hetero": classes[-1]},
    }[case]


def close(ours, theirs, tolerance=1e-9):
    assert_allclose(np.ravel(ours), theirs, rtol=0, atol=tolerance)


@pytest.mark.parametrize("case", CASES)
def test_equals_pamr_at_all_thresholds(study, case):
    name, X, y = study
    pamr = {item: values for (own, item), values in frozen(name).items() if own == case}
    classes, codes = np.unique(y, return_inverse=True)
    model = gs.ShrunkenCentroids(cv=pamr["fold"], **options(case, classes)).fit(X, y)
    path = model.thresholds_
    close(model.threshold_scale_, pamr["scale"])
    close(path, pamr["thresholds"])
    assert_array_equal((model.cv_error_ * len(y)).round(), (pamr["cv_error"] * len(y)).round())
    assert model.threshold_ == path[np.flatnonzero(pamr["cv_error"] == pamr["cv_error"].min())[-1]]

    centroids = np.tile(model.overall_centroid_, (len(path), len(classes), 1))
    for at, threshold in enumerate(path):
        genes = model.list_genes(threshold)
        assert_array_equal(np.sort(genes.index), np.flatnonzero(pamr["survived"] > at))
        assert model.n_genes_[at] == len(genes)
        centroids[at][:, genes.index] += genes.to_numpy().T * model.scale_[genes.index]
    close(centroids[:, :, pamr["watched"].astype(int)], pamr["centroids"])
    close(centroids.mean(axis=2), pamr["centroid_sums"])
    posteriors = np.array([model.predict_proba(X, threshold).T for threshold in path])
    close(posteriors[:, :, pamr["samples"].astype(int)], pamr["posteriors"])
    assert_array_equal(posteriors.argmax(axis=1).ravel(), pamr["classes"])
    assert_array_equal(model.predict(X, path[21], min_gap=0.6) == None, pamr["indeterminate"])  # noqa: E711

    model.set_params(threshold=path[14]).fit(X, y)
    close(model.centroids_, centroids[14].ravel())
    close(model.cv_proba_.T, pamr["cv_posteriors"])
    assert_array_equal(model.confusion_.to_numpy().T.ravel(), pamr["confusion"])
    assert model.confusion_.sum(axis=1).tolist() == np.bincount(codes).tolist()
    assert_array_equal(model.genes_, pamr["listed"])
    close(model.gene_table_.filter(like="score_").T, pamr["listed_scores"], 5.1e-5)  # pamr prints four decimals
    close(model.gene_table_["selection_frequency"], pamr["listed_frequency"])


def test_fdr_equals_pamr_on_the_same_permutations(study):
    name, X, y = study
    pamr = frozen(name)
    orders = pamr["default", "permutations"].reshape(10, -1).astype(int)
    table = gs.ShrunkenCentroids().fit(X, y).fdr(X, y, permutations=orders)
    close(table.drop(columns="pi0").T, pamr["default", "fdr"], 1e-8)
    close(table["pi0"][:1], pamr["default", "pi0"])
