from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

import genesift as gs
from genesift.classify.symptom_graph import graph_of

GENES = [f"g{i}" for i in range(1500)]


def tree():
    """100 terms of 15 genes, under 10 branches."""
    edges = [(f"T{t}", f"B{t % 10}") for t in range(100)] + [(f"B{b}", "R") for b in range(10)]
    terms = ["R", *(child for child, _ in edges)]
    return gs.Ontology.from_tables(terms, edges, {f"T{t}": GENES[15 * t : 15 * t + 15] for t in range(100)})


TREE = tree()


def subgroups(seed=0, shift=1.5):
    """60 controls; 20 patients with term T3 raised, and 20 with T58."""
    kind = np.repeat([0, 1, 2], [60, 20, 20])
    X = np.random.default_rng(seed).normal(size=(100, len(GENES)))
    X[kind == 1, 45:60] += shift
    X[kind == 2, 870:885] += shift
    return pd.DataFrame(X, columns=GENES), np.where(kind > 0, "disease", "control"), kind


@pytest.mark.parametrize("seed", range(10))
def test_two_subgroups_come_out_as_symptoms_and_strata(seed):
    X, y, kind = subgroups(seed)
    model = gs.StAM(TREE).fit(X, y)
    assert set(model.symptoms_["term"][:2]) == {"T3", "T58"}
    new, _, _ = subgroups(seed + 100)
    assert adjusted_rand_score(kind[60:], model.stratify(new, y)["stratum"]) > 0.89  # at most one patient astray
    assert model.evaluate(new, y)["specificity"][:2].min() > 0.8
    drivers = model.explain(new[60:], top=1)
    assert (drivers["term"] == np.where(kind[60:] == 1, "T3", "T58")).mean() > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_a_broad_term_that_borrows_from_both_subgroups_does_not_hide_them(seed):
    X, y, kind = subgroups(seed, shift=2.5)
    sets = {f"T{t}": GENES[15 * t : 15 * t + 15] for t in range(100)} | {"twin": GENES[45:60]}
    sets |= {f"broad{b}": [*GENES[45 + b : 50 + b], *GENES[870 + b : 875 + b], *GENES[100 + b :: 40]] for b in range(5)}
    model = gs.StAM(sets, track="all").fit(X, y)
    assert model.nodes_.loc["broad0", "quality"] > model.nodes_.loc["T3", "quality"]
    assert model.symptoms_["other_terms"].to_dict() == {"T3": "twin", "T58": ""}
    assert adjusted_rand_score(kind[60:], model.stratify(X, y)["stratum"]) == 1


def test_shuffled_labels_give_no_symptom():
    X, y, _ = subgroups()
    models = [gs.StAM(TREE).fit(X, np.random.default_rng(seed).permutation(y)) for seed in range(30)]
    silent = [model for model in models if model.symptoms_.empty]
    assert len(silent) >= 27
    assert_allclose(silent[0].predict_proba(X[:2]), [[0.6, 0.4]] * 2)
    assert silent[0].explain(X).empty
    assert (silent[0].stratify(X, y)["stratum"] == 1).all()


def test_too_few_samples_for_the_test_are_not_taken_for_no_signal():
    X, y, _ = subgroups(shift=5)
    with pytest.warns(gs.GenesiftWarning, match="too few samples"):
        assert gs.StAM(TREE).fit(X[57:63], y[57:63]).symptoms_.empty
    assert gs.StAM(TREE).fit(X[54:66], y[54:66]).symptoms_["term"].iloc[0] == "T3"


def test_repeated_arrays_of_one_patient_are_no_signal():
    X, y, _ = subgroups(shift=0)
    patients = np.repeat(np.arange(40, 80), 3)
    assert not gs.StAM(TREE).fit(X.iloc[patients], y[patients]).symptoms_.empty
    model = gs.StAM(TREE).fit(X.iloc[patients], y[patients], patients)
    assert model.symptoms_.empty
    assert_array_equal(model.cv_folds_[::3], model.cv_folds_[2::3])


def test_graph_has_extra_leaves_and_no_chains_or_empty_branches():
    edges = ["aR", "bR", "eR", "ca", "dc", "fb", "gb", "hf", "hg", "iR", "ji", "ki"]
    annotations = {"d": ["1"], "h": ["2"], "i": ["3"], "j": ["4"], "k": ["unmeasured"]}
    go = gs.Ontology.from_tables(list("Rabcdefghijk"), [tuple(edge) for edge in edges], annotations)
    graph = graph_of(go.match(list("1234")))
    names = graph.nodes.index
    families = np.split(names[graph.children], graph.starts[1:-1])
    assert dict(zip(names[graph.n_leaves :], map(set, families), strict=True)) == {
        "i": {"i:direct", "j"},
        "R": {"d", "h", "i"},
    }


def quality(p, y, beta):
    own = np.log(np.maximum(np.where(y, p, 1 - p), 1e-6))
    return 1 - (beta * own[~y].mean() + (1 - beta) * own[y].mean()) / (
        beta * np.log(beta) + (1 - beta) * np.log(1 - beta)
    )


@settings(max_examples=5)
@given(st.integers(0, 999), st.sampled_from([None, 0.85]))
def test_every_node_follows_the_definition(seed, control_weight):
    rng = np.random.default_rng(seed)
    y, folds = np.arange(36) % 3 == 0, np.arange(36) // 9
    X = pd.DataFrame(rng.normal(size=(36, 30)) + np.outer(y, rng.normal(0, 0.8, 30)), columns=GENES[:30])
    X = X.mask(rng.random(X.shape) < 0.03)
    edges = {(f"t{t}", f"t{parent}") for t in range(1, 7) for parent in rng.integers(0, t, 2)}
    genes = {f"t{t}": list(rng.choice(GENES[:30], rng.integers(1, 6), replace=False)) for t in range(1, 7)}
    go = gs.Ontology.from_tables([f"t{t}" for t in range(7)], list(edges), genes)
    model = gs.StAM(go, cv=folds, delta=0.05, control_weight=control_weight, permutations=0, track="all").fit(X, y)
    beta, fitted = control_weight or 2 / 3, model.predict_nodes(X)

    @cache
    def node(term):
        """Name, quality, out-of-fold and fitted probabilities."""
        below = {found[0]: found for child, parent in edges if parent == term for found in [node(child)]}
        if term in genes:
            own = X[genes[term]]
            path = gs.ShrunkenCentroids(cv=folds).fit(own, y).thresholds_[::-1]
            fits = (gs.ShrunkenCentroids(threshold, folds, thresholds=2).fit(own, y) for threshold in path)
            best = max(fits, key=lambda fit: round(quality(fit.cv_proba_[:, 1], y, beta), 12))
            name, held = term + ":direct" * bool(below), best.cv_proba_[:, 1]
            below[name] = (name, quality(held, y, beta), held, best.predict_proba(own, best.threshold_)[:, 1])
            check(*below[name])
            if len(below) == 1:
                return below[name]
        weights = np.array([max(q - 0.05, 0) for _, q, _, _ in below.values()])
        if not weights.any():
            assert term not in model.nodes_.index[1:]
            return term, 0, y * 0.0, y * 0.0
        held, new = (np.average([found[at] for found in below.values()], 0, weights) for at in (2, 3))
        check(term, quality(held, y, beta), held, new)
        return term, quality(held, y, beta), held, new

    def check(name, q, held, new):
        assert model.nodes_.loc[name, "quality"] == pytest.approx(q, abs=1e-9)
        assert_allclose(model.cv_nodes_[name], held, atol=1e-9)
        assert_allclose(fitted[name], new, atol=1e-9)

    node("t0")


def test_calibration_scores_each_delta_as_a_fixed_one_would():
    adata = gs.datasets.leukemia()
    X, y = adata.to_df(), (adata.obs["mll"] == "MLL").to_numpy()
    model = gs.StAM(gene_ids=adata.var["symbol"], root="hemopoiesis", max_symptoms=5, alpha=0.3).fit(X, y)
    table = model.calibration_
    assert table["n_symptoms"].tolist() == [1, 2, 3, 4, 5]
    assert model.roots_["delta"][0] == table["delta"][table["score"].idxmin()]
    for row in table.itertuples():
        fixed = model.set_params(delta=row.delta).fit(X, y)
        best = fixed.nodes_[fixed.nodes_["kind"] == "leaf"].groupby("symptom")["quality"].idxmax()
        p = fixed.cv_nodes_[best][y].to_numpy().T
        pairs = [(a * b + (1 - a) * (1 - b)).mean() for i, a in enumerate(p) for b in p[:i]]
        ratio = 1 - quality(fixed.cv_nodes_.iloc[:, 0], y, 118 / 128)
        assert len(fixed.symptoms_) == row.n_symptoms
        assert row.score == pytest.approx(0.3 * ratio + 0.7 * np.mean(pairs or 1))


def test_leaves_with_the_same_genes_are_one_symptom_under_the_deepest_term():
    X, y, _ = subgroups(shift=3)
    annotations = {"broad": ["g45"], "narrow": ["g45"], "noise": GENES[100:110], "side": ["g870"]}
    edges = [("broad", "R"), ("branch", "R"), ("side", "R"), ("narrow", "branch"), ("noise", "branch")]
    model = gs.StAM(gs.Ontology.from_tables(["R", "branch", *annotations], edges, annotations)).fit(X, y)
    assert model.symptoms_["other_terms"].to_dict() == {"narrow": "broad", "side": ""}
    assert model.symptoms_["weight"].sum() == pytest.approx(1)
    total = model.explain(X, top=None).groupby("sample")["contribution"].sum()
    assert_allclose(total, model.predict_nodes(X)["R"])
    assert_array_equal(model.predict(X) == "disease", total > model.roots_["cutoff"][0])


@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csc_matrix, np.float32, np.asfortranarray, "mirrored"])
def test_every_kind_of_matrix_gives_the_same_model(kind):
    X, y, _ = subgroups(shift=2)
    X = X.clip(0).mul(4).round() / 4
    other = X.iloc[:, ::-1] if kind == "mirrored" else kind(X.to_numpy())
    ours, dense = gs.StAM(TREE, gene_ids=None if kind == "mirrored" else GENES).fit(other, y), gs.StAM(TREE).fit(X, y)
    columns = ["term", "genes", "quality", "weight"]
    pd.testing.assert_frame_equal(ours.symptoms_[columns], dense.symptoms_[columns])
    pd.testing.assert_frame_equal(ours.roots_, dense.roots_)
    assert_allclose(ours.predict_nodes(other), dense.predict_nodes(X), atol=1e-10)


def test_more_classes_get_a_model_each_unless_one_is_named():
    X, _, kind = subgroups()
    new, model = subgroups(1)[0], gs.StAM(TREE).fit(X, kind)
    assert model.symptoms_.groupby("positive")["term"].first()[[1, 2]].tolist() == ["T3", "T58"]
    assert model.score(new, kind) > 0.9
    one = gs.StAM(TREE, positive=2).fit(X, kind)
    assert one.classes_.tolist() == ["2", "rest"]
    assert one.score(new, kind) > 0.9
    assert one.evaluate(new, kind).loc["T58", "sensitivity"] > 0.9


@pytest.mark.parametrize(("common", "rare", "disease"), [("a", "b", "b"), ("tumour", "Normal", "tumour"), (1, 0, 1)])
def test_the_default_disease(common, rare, disease):
    X, y, _ = subgroups()
    assert gs.StAM(TREE).fit(X, np.where(y == "control", common, rare)).roots_["positive"].tolist() == [disease]


def test_many_samples_are_subsampled_without_losing_a_rare_class():
    rng, y = np.random.default_rng(0), np.arange(3000) < 30
    X = pd.DataFrame(rng.normal(size=(3000, 30)) + np.outer(y, np.arange(30) < 15), columns=GENES[:30])
    model = gs.StAM({"a": GENES[:15], "b": GENES[15:30]}, max_samples=300).fit(X, y)
    assert (y[model.cv_samples_].sum(), len(model.cv_samples_)) == (30, 327)
    assert model.symptoms_["term"][0:1].tolist() == ["a"]


def test_a_saved_model_needs_no_ontology_and_only_its_genes(tmp_path):
    X, y, _ = subgroups()
    model = gs.StAM(TREE).fit(X, y)
    gs.save_model(model, tmp_path / "model.gsm")
    loaded = gs.load_model(tmp_path / "model.gsm")
    assert loaded.ontology is None
    pd.testing.assert_frame_equal(loaded.explain(X[model.genes_[::-1]]), model.explain(X), check_dtype=False)
    with pytest.raises(gs.InputError, match=r"1 of the .* missing.*'g50'"):
        loaded.predict(X.drop(columns="g50"))


class Positional(gs.StAM):
    def _column_ids(self):
        return GENES[: self.n_features_in_]


def test_is_a_scikit_learn_estimator():
    check_estimator(Positional({"first": GENES[:1], "all": GENES[:50]}, permutations=0), on_skip=None)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"root": "T1000"}, "T1000"),
        ({"gene_ids": [f"x{i}" for i in range(1500)]}, "'x0'.*'g"),
        ({"gene_ids": GENES[:5]}, "one id for each of the 1,500"),
        ({"positive": "disaese"}, "Did you mean 'disease'"),
        ({"delta": -1}, "delta"),
        ({"alpha": 2}, "alpha"),
        ({"permutations": 9}, "significance"),
    ],
)
def test_bad_input_is_named(option, message):
    with pytest.raises(gs.InputError, match=message):
        gs.StAM(TREE, **option).fit(*subgroups()[:2])


def test_column_numbers_are_not_taken_for_gene_ids():
    X, y, _ = subgroups()
    with pytest.raises(gs.InputError, match="no gene names"):
        gs.StAM().fit(X.to_numpy(), y)
