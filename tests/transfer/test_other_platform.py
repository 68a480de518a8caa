import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression

import genesift as gs
from genesift.io.models import model_from_bytes, model_to_bytes
from genesift.ontology.bundled import bundled_human_go
from genesift.transfer.genes import GeneIds, match


def saved(model, train):
    return model_from_bytes(model_to_bytes(model.fit(train, train.obs["kind"])), "The model")


@pytest.fixture(scope="module")
def signature(laboratory):
    return saved(gs.SignatureClassifier(), laboratory())


@pytest.mark.parametrize("sizes", [(20, 20), (36, 4), (4, 36), (0, 30), (15, 5, 30)])
@pytest.mark.parametrize("kind", ["signature", "centroids", "stam"])
def test_a_cohort_is_called_whatever_its_mix(laboratory, called, kind, sizes):
    train = laboratory([20] * len(sizes))
    sets = {f"set {n}": list(train.var_names[n::8]) for n in range(8)}
    models = {"signature": gs.SignatureClassifier(), "centroids": gs.ShrunkenCentroids(), "stam": gs.StAM(sets)}
    new = laboratory(sizes, lab=1, ids="entrez")[:, ::-1][:, np.arange(400) % 3 > 0]
    calls, summary = called(new, saved(models[kind], train))
    assert (calls["predicted"] == new.obs["kind"]).mean() >= 0.95
    assert (summary["alignment"], summary["depends_on_other_samples"], summary["matched_by"]) == (
        "cohort",
        True,
        "gene",
    )
    assert_allclose(summary["estimated_shares"], np.divide(sizes, sum(sizes)), atol=0.15)


def test_a_lone_sample_needs_no_cohort_and_no_scale(laboratory, signature, called):
    new = laboratory(lab=2)
    together, summary = called(new, signature, align="sample")
    assert (summary["alignment"], summary["depends_on_other_samples"]) == ("pairs", False)
    assert (together["predicted"] == new.obs["kind"]).mean() >= 0.95
    for row in 0, 39:
        alone = new[[row]].copy()
        assert_allclose(called(alone, signature)[0]["p_a"], together["p_a"].iloc[row], atol=1e-6)
        alone.X = 3**alone.X
        assert_allclose(called(alone, signature)[0]["p_a"], together["p_a"].iloc[row], atol=1e-6)


def test_a_model_without_signal_is_not_sure_elsewhere(laboratory, called):
    sureness = []
    for seed in range(5):
        model = saved(gs.SignatureClassifier(), laboratory(effect=0, seed=seed))
        sureness.append(called(laboratory(lab=1), model)[0].filter(regex="^p_").max(axis=1).mean())
    assert np.mean(sureness) < 0.6


def test_a_scrambled_sample_in_a_foreign_cohort_has_no_call(laboratory, signature, called):
    new = laboratory(lab=1)
    new.X[5] = np.random.default_rng(0).permutation(new.X[5])
    with pytest.warns(gs.GenesiftWarning, match="1 of the 40"):
        assert called(new, signature)[0]["status"].iloc[5] == "genes do not match their ids"


def test_a_cohort_whose_ids_are_shifted_by_a_row_has_no_calls(laboratory, signature, called):
    new = laboratory(lab=1)
    new.X = np.roll(new.X, 1, axis=1)
    with pytest.warns(gs.GenesiftWarning, match="40 of the 40 samples: genes do not match their ids"):
        called(new, signature, groupby="kind")


def test_probes_symbols_entrez_and_versioned_ensembl_ids_meet():
    genes = bundled_human_go().genes
    ensembl, owners = genes.ids["ensembl"]
    single = np.flatnonzero(np.bincount(owners)[owners] == 1)[:300]
    ensembl, owners = ensembl[single], owners[single]
    probes = GeneIds.of(pd.Index([f"{n}_at" for n in range(300)]), pd.DataFrame({"Gene Symbol": genes.symbols[owners]}))
    for ids in ensembl + ".7", genes.ids["entrez"][0][owners], np.char.lower(genes.symbols[owners].astype(str)):
        found = match(probes, GeneIds.of(pd.Index(ids[::-1]), None))
        assert (found.values(np.arange(300.0)[None, ::-1], np.arange(300))[0] == np.arange(300)).mean() > 0.98


def test_row_numbers_are_not_taken_for_genes():
    symbols, rows = bundled_human_go().genes.symbols[:300], pd.RangeIndex(300)
    ours, theirs = (GeneIds.of(rows, pd.DataFrame({"symbol": ids})) for ids in (symbols, symbols[::-1]))
    assert_array_equal(match(ours, theirs).values(np.arange(300.0)[None], np.arange(300))[0], np.arange(300)[::-1])
    assert not match(GeneIds.of(pd.Index(symbols), None), GeneIds.of(rows, None)).found.any()


@given(st.lists(st.integers(0, 9), min_size=8, max_size=20), st.randoms())
def test_any_species_meets_on_a_shared_column_with_each_gene_s_highest_probe(offered, random):
    values = np.array([[random.random() for _ in offered]])
    ours = GeneIds(np.array([f"YAL{n}W" for n in range(10)], object))
    names = np.array([f"p{n}" for n in range(len(offered))], object)
    theirs = GeneIds(names, {"ORF": np.array([f"yal{n}w" for n in offered], object)})
    expected = pd.Series(values[0]).groupby(offered).max().reindex(range(10))
    assert_array_equal(match(ours, theirs).values(values, np.arange(10))[0], expected)


def test_refusals_name_the_remedy(laboratory, signature, called):
    new = laboratory(lab=1)
    unnamed = new.copy()
    unnamed.var_names = [f"probe{n}" for n in range(400)]
    foreign = LogisticRegression().fit(new.X, new.obs["kind"])
    for adata, model, align, message in [
        (unnamed, signature, "auto", "named like 'probe0'.*gene column of symbols"),
        (new[:5], signature, "cohort", "needs 8 samples"),
        (new, signature, "chort", "Did you mean 'cohort'"),
        (new, foreign, "cohort", "holds no summary"),
    ]:
        with pytest.raises(gs.InputError, match=message):
            called(adata, model, align=align)


@pytest.mark.parametrize("n", [3, 20])
def test_the_workflow_takes_a_test_set_from_another_platform(laboratory, tmp_path, n):
    train, test = laboratory(), laboratory((n, n), lab=1, ids="entrez")
    sets = {f"set {k}": list(train.var_names[20 * k : 20 * k + 20]) for k in range(20)}
    gs.run(train, "kind", test=test, ontology=sets, only=["signature", "centroids", "stam"])
    assert gs.get.summary(train, "fit_signature")["test_accuracy"] == 1
    assert gs.get.summary(train, "shrunken_centroids")["accuracy"] == gs.get.summary(train, "stam")["accuracy"] == 1
    assert ("error_curve" in gs.get.table_names(train, "fit_signature")) == (n == 20)
    gs.write(train, tmp_path / "results.h5ad")
    gs.write_report(gs.read(tmp_path / "results.h5ad"), tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert ("aligned as a cohort" if n == 20 else "pairs of genes") in page


def test_public_cohorts_from_an_array_to_counts(shared, called):
    train, new = (gs.read(shared / f"cohorts/breast/{name}.h5ad") for name in ("west", "tcga"))
    gs.tl.fit_signature(train, "er")
    for align in "auto", "sample":
        summary = called(new, gs.get.model(train, "fit_signature"), groupby="er", align=align)[1]
        assert (summary["n_without_call"], summary["above_chance"]) == (0, True)
        assert summary["balanced_accuracy"] > 0.79
