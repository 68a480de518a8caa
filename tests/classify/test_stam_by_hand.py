"""Inner nodes, calibration and cut-off, on a case small enough for paper.

Two controls and two patients make the quality q = 1 + log2(product of the four right classes' probabilities) / 4.

    R - I - A    P(disease) = 0,   0,   1,   1/2     q = 3/4
      |   - B                 0,   1/2, 1/2, 1       q = 1/2
      - C                     1/2, 1/2, 1/2, 1       q = 1/4

Each leaf has a gene of its own, but the heaviest in C is B's.
"""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import logit

import genesift as gs
from genesift.classify.symptom_graph import best_cutoff
from genesift.classify.symptom_leaves import Leaves

LEAVES = {"a": ([0, 0, 1, 0.5], 0.75), "b": ([0, 0.5, 0.5, 1], 0.5), "c": ([0.5, 0.5, 0.5, 1], 0.25)}
WEIGHTS = {"a": [1, 0, 0], "b": [0, 1, 0], "c": [0, 2, 1]}
GO = gs.Ontology.from_tables("RIABC", ["IR", "CR", "AI", "BI"], {"A": ["a"], "B": ["b"], "C": ["c"]})


@pytest.fixture
def fit(monkeypatch):
    """Fit ``StAM`` with the leaves above, to so many copies of the four samples."""

    def given_leaves(study, folds, members, deviance, needed):
        held_out, quality = map(np.array, zip(*(LEAVES[gene] for gene in study.genes[members.indices]), strict=True))
        samples, zeros = np.concatenate([test for _, test in folds]) % 4, np.zeros(3)
        weights = sparse.csr_array([WEIGHTS[gene] for gene in study.genes[members.indices]], dtype=float)
        return Leaves(zeros, quality, logit(held_out[:, samples]), weights, zeros, zeros, np.ones(3), zeros)

    def fitted(copies=2, **options):
        X = pd.DataFrame(np.random.default_rng(0).normal(size=(4 * copies, 3)), columns=list(LEAVES))
        return gs.StAM(GO, cv=2, permutations=0, **options).fit(X, [0, 0, 1, 1] * copies)

    monkeypatch.setattr("genesift.classify.stam.fit_leaves", given_leaves)
    return fitted


def test_inner_nodes_without_shrinkage(fit):
    # I = 3/5 A + 2/5 B, and q = 1 + log2(1 x 0.8 x 0.8 x 0.7) / 4 = 0.71039.
    # R gives I 0.71039 / (0.71039 + 0.25) = 0.73969, and q = 1 + log2(0.86985 x 0.72191^2 x 0.77809) / 4.
    model = fit(delta=0)
    assert_allclose(model.cv_nodes_["I"][:4], [0, 0.2, 0.8, 0.7], atol=1e-12)
    assert_allclose(model.cv_nodes_["R"][:4], [0.13015, 0.27809, 0.72191, 0.77809], atol=1e-5)
    assert_allclose(model.nodes_.loc[["I", "R"], "quality"], [0.71039, 0.62415], atol=1e-5)
    assert model.symptoms_["weight"].to_dict() == pytest.approx({"A": 0.44381, "B": 0.29588, "C": 0.26031}, abs=1e-5)


def test_delta_drops_a_leaf_at_its_quality_and_tilts_the_others(fit):
    # The excesses are 1/2, 1/4 and 0, so R = I = 2/3 A + 1/3 B, and q = 1 + log2(25/54) / 4.
    model = fit(delta=0.25)
    assert model.symptoms_["weight"].to_dict() == pytest.approx({"A": 2 / 3, "B": 1 / 3})
    assert_allclose(model.cv_nodes_["R"][:4], [0, 1 / 6, 5 / 6, 2 / 3], atol=1e-12)
    assert model.nodes_.loc["R", "quality"] == pytest.approx(0.72224, abs=1e-5)


def test_calibration(fit):
    # Eight samples and three leaves put the floor at 2 ln 3 / (8 x 2 ln 2) = 0.19812.
    # There I = 0.64641 A + 0.35359 B, with q = 0.71969, and R = 0.90953 I + 0.09047 C = 0.04523, 0.20604, 0.79396,
    # 0.70604. On the two patients A agrees with B and with C half the time, and B with C 3/4 of the time.
    model = fit()
    table = model.calibration_
    assert table["n_symptoms"].tolist() == [1, 2, 3]
    assert_allclose(table["delta"], [0.5, 0.25, 0.19812], atol=1e-5)
    assert_allclose(table["deviance_ratio"], [0.25, 0.27776, 0.30867], atol=1e-4)
    assert_allclose(table["redundancy"], [1, 1 / 2, 7 / 12])
    assert_allclose(table["score"], [0.625, 0.38888, 0.44600], atol=1e-4)
    assert model.roots_["delta"][0] == 0.25
    assert fit(alpha=1).symptoms_.index.tolist() == ["A"]  # the deviance alone


@pytest.mark.parametrize(
    ("supported", "labels"),
    [
        ("", ["a", "b", "b, c"]),  # q = 0.624, without an error
        ("A", ["A"]),  # alone it has q = 0.75
        ("B", ["a", "B"]),  # alone it has 0.5; but C shares its leading gene, and without C q = 0.710
        ("C", ["a", "C"]),  # likewise B goes: R = 3/4 A + 1/4 C = 1/8, 1/8, 7/8, 5/8, and q = 0.686
    ],
)
def test_supported_leaves_are_favoured_at_no_cost(fit, monkeypatch, supported, labels):
    monkeypatch.setattr("genesift.classify.stam.supported_terms", lambda *_: [list(supported)] * 2)
    assert fit(delta=0).symptoms_["label"].tolist() == labels


def test_the_models_cutoff(fit):
    # With A alone the root is 0, 0, 1, 1/2. The best cut is 1/4, and the classes' means have the midpoint 3/8.
    assert fit(delta=0.5).roots_["cutoff"][0] == pytest.approx(5 / 16)


@pytest.mark.parametrize(
    ("controls", "patients", "cut", "midpoint"),
    [
        ([0, 0.1, 0.2, 0.3], [0.4, 0.8], 0.35, 0.375),
        ([0.1, 0.2, 0.3, 0.6, 0.7], [0.5, 0.9], 0.4, 0.54),  # 2 of 5 controls wrong is better than 1 of 2 patients
        ([0.1, 0.4], [0.3, 0.9], 0.65, 0.425),  # 0.2 and 0.65 tie: the second of two
        ([0.1, 0.3, 0.5], [0.2, 0.4, 0.9], 0.35, 0.4),  # 0.15, 0.35 and 0.7 tie: the second of three
        ([0.2, 0.2], [0.2, 0.2], 0.5, 0.5),
    ],
)
def test_cutoffs(controls, patients, cut, midpoint):
    disease = np.repeat([False, True], [len(controls), len(patients)])
    assert best_cutoff(np.array(controls + patients), disease) == pytest.approx((cut + midpoint) / 2)
