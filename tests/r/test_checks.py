"""The cross-checks pass on right numbers, and fail on wrong ones."""

import importlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from click.testing import CliRunner
from scipy import sparse

import genesift as gs
from genesift.cli import main
from genesift.r._checks import old_run
from genesift.r._checks.result import compare
from genesift.r._checks.session import run_in_r
from genesift.selection import registry

CODE = "`); file.create('ran'); (\""


@pytest.fixture
def study():
    """Three classes, with ties, missing values, constant genes, an unlabelled sample, and names that hold R code."""
    rng = np.random.default_rng(0)
    codes = np.arange(46) % 3
    X = rng.normal(8, rng.uniform(0.5, 2, 80), (46, 80))
    X[codes == 0, :24] += rng.uniform(0, 3, 24)
    X[:, 30:40], X[:, 40:42] = X[:, 30:40].round(), 5
    X[rng.integers(0, 46, 10), rng.integers(50, 60, 10)] = np.nan
    labels = np.array([CODE, "b", "c"], object)[codes]
    labels[-1] = None
    obs = pd.DataFrame({CODE: labels}, [f"0{n}" for n in range(46)])
    return AnnData(X, obs, pd.DataFrame(index=[f"{CODE}{n}" for n in range(80)]))


@pytest.fixture
def ontology(study):
    """A diamond, a chain, an inner term with genes, a leaf of one gene, twin leaves and an empty branch."""
    genes = study.var_names
    edges = [("A", "R"), ("B", "R"), ("C", "A"), ("C", "B"), ("D", "A"), ("E", "D"), ("F", "B"), ("G", "R"), ("H", "R")]
    members = {"A": genes[20:45], "C": genes[:8], "E": genes[8:16], "F": genes[16:17], "G": genes[8:16]}
    return gs.Ontology.from_tables("RABCDEFGH", edges, members)


@pytest.fixture
def r_once(monkeypatch):
    """Run R for the first check of a test, and give later ones the same answer."""
    answers = {}

    def remembered(check, **job):
        if check not in answers:
            answers[check] = run_in_r(check, **job)
        return dict(answers[check])

    for name in ("selectors", "pamr", "stam"):
        monkeypatch.setattr(importlib.import_module(f"genesift.r._checks.{name}"), "run_in_r", remembered)


def failures(result):
    assert not result.passed
    return result.table.query("verdict == 'FAIL'")["quantity"].tolist()


def after_fit(patch, estimator, change):
    fit = estimator.fit

    def changed(self, *arguments):
        change(fit(self, *arguments))
        return self

    patch.setattr(estimator, "fit", changed)


@pytest.mark.parametrize(
    ("ours", "theirs", "verdict"),
    [
        ([1.0, 1e6 + 1e-4], [1.0, 1e6], "pass"),
        ([1.0, 5.0], [1.0, np.nan], "pass"),
        ([1e-7], [0.0], "FAIL"),
        ([1.0, np.nan], [1.0, 2.0], "FAIL"),
        ([1.0], [1.0, 1.0], "FAIL"),
        ([1.0], [np.nan], "not compared"),
    ],
)
def test_verdicts(ours, theirs, verdict):
    result = gs.r.CheckResult("title", pd.DataFrame([compare("x", ours, theirs)]))
    assert result.table["verdict"].item() == verdict
    assert result.passed == bool(result) == (verdict == "pass")


@pytest.mark.parametrize("check", ["check_selectors", "check_pamr", "check_stam"])
def test_without_r_the_remedy_is_named(check, study, monkeypatch, tmp_path):
    monkeypatch.setenv("R_HOME", str(tmp_path))
    with pytest.raises(gs.GenesiftError, match="genesift doctor"):
        getattr(gs.r, check)(study, CODE)


@pytest.mark.r
def test_all_pass_on_the_bundled_data():
    done = CliRunner().invoke(main, ["check-r"])
    assert done.exit_code == 0, done.output
    assert done.stdout.count(": passed") == 4
    assert "not compared" not in done.stdout
    for words in ("limma 3.", "genefilter 1.", "pamr 1.", "root calls", "not Bioconductor's stam"):
        assert words in done.stdout


@pytest.mark.r
def test_selectors(study, r_once, monkeypatch):
    result = gs.r.check_selectors(study, CODE)
    assert result.passed, result
    for name in ("moderated_t", "ttest", "kruskal", "ks", "pearson", "fisher", "correlation"):

        def off(problem, method=registry.METHODS[name]):
            ranking = method(problem)
            return replace(ranking, scores=ranking.scores * 1.00001)

        with monkeypatch.context() as patch:
            patch.setitem(registry.METHODS, name, off)
            failed = failures(gs.r.check_selectors(study, CODE))
        assert failed
        assert all(f"{name} score" in quantity for quantity in failed)


@pytest.mark.r
def test_pamr(study, r_once, monkeypatch):
    options = {"priors": [1, 2, 3], "offset_percent": 30, "threshold_scale": [1, 2, 0.7], "sign_contrast": "positive"}
    result = gs.r.check_pamr(study, CODE, **options)
    assert result.passed, result
    changes = {
        "scale_": "posteriors at each threshold",
        "centroids_": "shrunken centroids",
        "cv_error_": "cross-validation errors",
        "cv_proba_": "out-of-fold posteriors",
        "threshold_": "chosen threshold",
    }
    for name, quantity in changes.items():
        with monkeypatch.context() as patch:
            after_fit(patch, gs.ShrunkenCentroids, lambda m, name=name: setattr(m, name, getattr(m, name) + 1e-5))
            assert quantity in failures(gs.r.check_pamr(study, CODE, **options))


@pytest.mark.r
def test_a_mismatch_ends_the_command_with_an_error(study, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    gs.write(study, "it's `a`.h5ad")
    # The paper's own misprint: a plus in f_k.
    monkeypatch.setattr("genesift.classify.centroids.standard_errors", lambda n: np.sqrt(1 / n + 1 / n.sum()))
    done = CliRunner().invoke(main, ["check-r", "it's `a`.h5ad", "--groupby", CODE, "--only", "pamr"])
    assert done.exit_code == 1
    assert "FAILED" in done.stdout
    assert not (tmp_path / "ran").exists()


@pytest.mark.r
def test_pamr_on_what_it_cannot_take_as_it_is():
    """Far-off samples, whose scores it limits, in sparse data with mostly constant genes and too many samples."""
    rng = np.random.default_rng(0)
    codes = np.arange(60) % 3
    X = np.zeros((60, 900))
    X[:, :300] = rng.normal(size=(60, 300)) + np.array([0, 9, 10])[codes, None]
    adata = AnnData(sparse.csr_matrix(X), {"y": codes})
    result = gs.r.check_pamr(adata, "y", cv=3, max_samples=30)
    assert result.passed, result
    assert all(words in str(result) for words in ("+-500", "600 genes", "30 of the 60"))


@pytest.mark.r
def test_stam(study, ontology, r_once, monkeypatch):
    def check():
        return gs.r.check_stam(study, CODE, ontology, positive=CODE, cv=3)

    def add(table, column):
        def change(model):
            getattr(model, table)[column] += 1e-5

        return change

    result = check()
    assert result.passed, result
    assert result.table.set_index("quantity").loc["leaves of the graph", "n_compared"] == 5
    changes = {
        "leaf probabilities, out of fold": add("cv_nodes_", "F"),
        "weights of edges": add("edges_", "weight"),
        "weights of symptoms": add("symptoms_", "weight"),
        "delta": add("roots_", "delta"),
        "root cut-off": add("roots_", "cutoff"),
        "surviving nodes": lambda model: model.nodes_.insert(0, "survives", ~model.nodes_.pop("survives")),
    }
    for quantity, change in changes.items():
        with monkeypatch.context() as patch:
            after_fit(patch, gs.StAM, change)
            assert quantity in failures(check())
    predict = gs.StAM.predict
    monkeypatch.setattr(gs.StAM, "predict", lambda self, X: np.roll(predict(self, X), 1))
    assert failures(check()) == ["root calls"]


@pytest.mark.r
def test_stam_where_a_broad_term_borrows_its_signal():
    rng = np.random.default_rng(0)
    X, ill = rng.normal(size=(80, 200)), np.arange(80) < 40
    X[:20, :15] += 3
    X[20:40, 15:30] += 3
    sets = {"one": range(15), "two": range(15, 30), "broad": [0, 1, 2, 15, 16, 17, *range(30, 70)]}
    sets = {name: [str(n) for n in genes] for name, genes in (sets | {"rest": range(70, 200)}).items()}
    result = gs.r.check_stam(AnnData(X, {"ill": ill}), "ill", sets, cv=3, delta=0.1)
    assert result.passed, result
    assert result.table.set_index("quantity").loc["weights of symptoms", "n_compared"] == 2


@pytest.mark.r
@pytest.mark.parametrize(("shift", "n_symptoms"), [(1.5, 1), (0.6, 2)])
def test_stam_where_supported_leaves_are_favoured(shift, n_symptoms, r_once, monkeypatch):
    """A process is enough alone, or needs the help of a lone gene; a term that holds its best gene goes either way."""
    rng = np.random.default_rng(0)
    X, ill = rng.normal(size=(80, 400)), np.arange(80) < 40
    X[ill, :15] += shift
    X[np.ix_(ill, [0, 20])] += [1.5, 4]
    X[ill, 40:46] += np.resize([1, -1], 6) * (0.6 + shift / 2)
    sets = {"process": range(15), "holder": [0, *range(40, 70)], "lone": [20]}
    sets = {name: [str(n) for n in genes] for name, genes in sets.items()}
    adata = AnnData(X, {"ill": ill})
    result = gs.r.check_stam(adata, "ill", sets, cv=3, delta=0.1)
    assert result.passed, result
    assert f"symptoms {n_symptoms}, supported 1" in " ".join(result.notes)
    monkeypatch.setattr("genesift.classify.symptom_support._TOLERANCE", -1)
    assert "surviving nodes" in failures(gs.r.check_stam(adata, "ill", sets, cv=3, delta=0.1))


@pytest.mark.r
def test_stam_beside_an_old_run(study, ontology, tmp_path):
    ill = np.where(study.obs[CODE] == CODE, 0.9, 0.1)
    old = pd.DataFrame([ill, 1 - ill, ill], ["R", "C", "gone"], "X" + study.obs_names)
    old.to_csv(tmp_path / "old.csv")
    result = gs.r.check_stam(study, CODE, ontology, cv=3, delta=0.05, old_run=tmp_path / "old.csv")
    assert result.passed, result
    assert result.agreement["n_samples"].to_dict() == {"R": 46, "C": 46, "gone": 0}
    assert result.agreement.loc["R", "correlation"] > 0.8
    assert result.agreement.loc["C", "correlation"] < -0.8


def test_agreement_per_node():
    samples = pd.Index(["01", "b-2", "c"])
    old = pd.DataFrame({"X01": [0.9, 0.2], "b.2": [0.4, np.nan], "c": [0.1, 0.6]}, ["GO.0000001", "GO:0000002"])
    ours = pd.DataFrame({"GO:0000001": [0.8, 0.7, 0.1], "GO:0000002": [0.2, 0.3, 0.9]}, samples)
    for table in (old, old.T):
        found = old_run.agreement(old_run.read_old_run(table, samples), ours)
        expected = [[3, np.corrcoef([0.9, 0.4, 0.1], [0.8, 0.7, 0.1])[0, 1], 0.4 / 3, 0.3, 2 / 3], [2, 1, 0.15, 0.3, 1]]
        np.testing.assert_allclose(found.loc[ours.columns], expected)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (pd.DataFrame({"other": [0.5]}, ["GO:1"]), "no sample"),
        (pd.DataFrame({"a": [50.0]}, ["GO:1"]), "from 0 to 1"),
        (pd.DataFrame({"a": [0.5, 0.6]}, ["GO:1", "GO:1"]), "repeats"),
        (pd.DataFrame({"a": [0.5]}, ["apoptosis"]), "none of the nodes"),
    ],
)
def test_unusable_old_runs(table, words):
    ours = pd.DataFrame({"GO:1": [0.5]}, ["a"])
    with pytest.raises(gs.InputError, match=words):
        old_run.agreement(old_run.read_old_run(table, ours.index), ours)
