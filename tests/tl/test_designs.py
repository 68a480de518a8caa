"""Pairs, donors, batches, counts and small classes."""

import anndata
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse, stats

import genesift as gs
from benchmarks import calibration
from genesift.stats import adjust, gene_test
from genesift.stats.layout import Layout
from genesift.stats.linear import Model

QUICK = gs.SignatureClassifier("ttest", n_genes=20, C=0.1)


def study(X, y, **columns):
    obs = pd.DataFrame({"y": np.array(["a", "b", "c"])[y], **columns}).rename(index="s{}".format)
    return anndata.AnnData(X, obs, pd.DataFrame(index=[f"g{j}" for j in range(X.shape[1])]))


def genes(adata, methods="ttest", **options):
    table = gs.get.table(gs.tl.rank_genes(adata, "y", methods, copy=True, **options), "rank_genes")
    return table.loc[adata.var_names]


def n_found(adata, **options):
    return int((genes(adata, **options).filter(like="q_value") <= 0.05).sum().max())


def accuracy(adata, **options):
    gs.tl.cross_validate(adata, "y", QUICK, cv=4, n_repeats=1, **options)
    return gs.get.summary(adata, "cross_validate")["balanced_accuracy"]


def donors(seed, name="donor", n=16, each=4):
    rng, donor = np.random.default_rng(seed), np.repeat(np.arange(n), each)
    X = rng.normal(8, 1, (n, 300))[donor] + rng.normal(0, 0.7, (n * each, 300))
    return study(X, donor % 2, **({name: [f"{seed}-{d}" for d in donor]} if name else {}))


@given(st.integers(0, 1000), st.sampled_from([0.0, 0.6, 1.0]), st.booleans())
def test_fits_equal_generalised_least_squares(seed, correlation, weighted):
    rng, subjects = np.random.default_rng(seed), np.arange(18) // 3
    X, weights = rng.normal(5, 1, (18, 4)), rng.uniform(0.2, 3, (18, 4)) if weighted else np.ones((18, 4))
    X[rng.integers(18), 0] = np.nan
    nuisance, tested = np.column_stack([np.ones(18), rng.normal(size=18)]), rng.normal(size=(18, 2))
    fit = Model(Layout(nuisance, tested, subjects, correlation)).fit(
        X, (lambda at: weights[:, at]) if weighted else None
    )
    terms = np.hstack([tested, nuisance[:, 1:], np.eye(6)[subjects] if correlation == 1 else nuisance[:, :1]])
    related = np.where(np.eye(18), 1, (subjects[:, None] == subjects) * (correlation % 1))
    for g in range(1 if correlation == 0.6 else 0, 4):  # a gap leaves its subject's share as it is
        seen = ~np.isnan(X[:, g])
        precision = np.linalg.inv((related / np.sqrt(np.outer(weights[:, g], weights[:, g])))[np.ix_(seen, seen)])
        unscaled = np.linalg.inv(terms[seen].T @ precision @ terms[seen])
        beta = unscaled @ terms[seen].T @ precision @ X[seen, g]
        left, scale = X[seen, g] - terms[seen] @ beta, 1 - correlation % 1
        assert_allclose(fit.coefficients[:, g], beta[:2], atol=1e-9)
        assert_allclose(fit.unscaled[:, g] * scale, unscaled.diagonal()[:2])
        assert_allclose([fit.residual[g] / scale, fit.df2[g]], [left @ precision @ left, seen.sum() - len(beta)])


@pytest.mark.parametrize("name", ["ALL, 5 against 123", "ALL, arrays repeated, no groups given", "ALL, a covariate"])
def test_meaningless_labels_on_real_arrays_give_no_gene(name):
    assert calibration.false_runs(calibration.DESIGNS[name], 20, ["ttest"]).drop("model").max() <= 2


@pytest.mark.usefixtures("shared")
@pytest.mark.parametrize(
    "name", [name for name in calibration.DESIGNS if name.startswith(("Yeoh", "cerv", "cells, o"))]
)
def test_meaningless_labels_on_floored_values_and_counts_give_no_gene(name):
    assert calibration.false_runs(calibration.DESIGNS[name], 20, ["ttest"]).drop("model").max() <= 2


def test_intervals_cover_the_true_change_and_the_reference_sets_the_sign():
    rng, y = np.random.default_rng(0), np.arange(10) % 2
    truth = rng.normal(0, 1, 3000)
    adata = study(rng.normal(8, rng.uniform(0.3, 1, 3000), (10, 3000)) + np.outer(y, truth), y)
    table = genes(adata)
    assert ((table["log_fc_low"] < truth) & (truth < table["log_fc_high"])).mean() == pytest.approx(0.95, abs=0.015)
    adata.obs["y"] = pd.Categorical(adata.obs["y"], ["b", "a"])
    assert_allclose(genes(adata)[["statistic", "log_fc"]], -table[["statistic", "log_fc"]])
    assert_allclose(genes(adata, classes=["A", "b"])["log_fc"], table["log_fc"])


@pytest.mark.parametrize(("name", "options"), [("who", {"groups": "who"}), ("donor", {}), ("who", {}), (None, {})])
def test_the_donor_is_the_unit_whether_named_or_found(name, options):
    assert n_found(donors(0, name), groups=False) > 10
    assert np.median([n_found(donors(seed, name), **options) for seed in range(5)]) == 0
    assert accuracy(donors(0, name), groups=False) > 0.8
    assert np.mean([accuracy(donors(seed, name), **options) for seed in range(8)]) < 0.65


def test_a_test_sets_interval_counts_donors():
    train, test = donors(0), donors(1)
    gs.tl.shrunken_centroids(train, "y", threshold=0.5, test=test)
    summary = gs.get.summary(train, "shrunken_centroids")
    assert summary["accuracy_high"] - summary["accuracy_low"] > 0.4  # 64 independent calls would give 0.24


def test_training_samples_and_their_subjects_are_left_out_of_a_test_set():
    everyone, strangers = donors(0), donors(1, each=1)
    train = everyone[::2].copy()
    copies = train[:3].copy()
    copies.obs["donor"], copies.obs_names = ["x", "y", "z"], ["c1", "c2", "c3"]
    test = anndata.concat([strangers, copies, everyone[41:42]], index_unique="-")
    with pytest.warns(gs.GenesiftWarning, match="Left out of the test set"):
        gs.tl.fit_signature(train, "y", "ttest", test=test[:, ::-1])
    assert len(gs.get.table(train, "fit_signature", "test")) == len(strangers)


@pytest.mark.parametrize("n_single", [0, 4])
def test_pairs_show_what_differences_between_patients_hide(n_single):
    rng, y = np.random.default_rng(0), np.arange(24) % 2
    X = np.repeat(rng.normal(8, 3, (12, 1000)), 2, axis=0) + rng.normal(0, 0.5, (24, 1000))
    X[y == 1, :50] += 1.2
    adata = study(X, y, patient=np.arange(24) // 2)
    adata = adata[~adata.obs_names.isin(["s0", "s3", "s4", "s7"][:n_single])].copy()
    table = genes(adata)
    assert n_found(adata, groups=False) == 0
    assert (table["q_value"][:50] <= 0.05).mean() > 0.8 > 0.01 > (table["q_value"][50:] <= 0.05).mean()
    assert (table["fusion_rank"][:50] <= 60).mean() > 0.8
    if n_single:
        gs.tl.rank_genes(adata, "y", "ttest")
        assert gs.get.summary(adata, "rank_genes")["subject_correlation"] == pytest.approx(9 / 9.25, abs=0.02)
    else:
        assert_allclose(table["log_fc"], (X[1::2] - X[::2]).mean(axis=0), atol=1e-9)


def batched(seed):
    rng, y = np.random.default_rng(seed), np.arange(60) % 2
    batch = y ^ (np.arange(60) < 12)
    return study(rng.normal(8, 1, (60, 400)) + np.outer(batch, rng.normal(0, 1, 400)), y, batch=batch)


@pytest.mark.filterwarnings("ignore:Column 'batch'")
def test_a_batch_gives_neither_genes_nor_accuracy_and_opens_the_answer(tmp_path):
    from genesift.report.answer import in_plain_words

    with pytest.warns(gs.GenesiftWarning, match="Column 'batch' alone calls the outcome with 80%"):
        assert n_found(batched(0)) > 100
    assert np.median([n_found(batched(seed), batch="batch") for seed in range(5)]) == 0
    assert np.mean([accuracy(batched(seed), batch="batch") for seed in range(6)]) == pytest.approx(0.5, abs=0.08)
    adata = gs.run(batched(0), "y", selector="ttest", only=["audit", "validate"], repeats=1, copy=True)
    assert in_plain_words(adata)[0].startswith("Confounded: the column batch")
    adata.obs["batch"] = adata.obs["y"]
    with pytest.raises(gs.InputError, match="cannot be told from 'batch'"):
        genes(adata, batch="batch")
    adata.uns.clear()
    with pytest.warns(gs.GenesiftWarning, match="cannot be told from 'batch'"):
        gs.run(adata, "y", batch="batch")
    assert in_plain_words(adata)[0].startswith("Confounded: the column batch")
    gs.write_report(adata, tmp_path / "report.html")


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_matrix])
def test_a_saved_model_removes_the_effects_that_it_learnt(tmp_path, monkeypatch, layout):
    monkeypatch.setattr(adjust, "MOST_DENSE", 100)
    rng, y, batch = np.random.default_rng(0), np.arange(80) % 2, np.arange(80) // 2 % 2
    X = rng.normal(8, 1, (80, 50)) + 2.0 * np.outer(y, np.arange(50) < 5) + 6.0 * np.outer(batch, np.arange(50) < 5)
    adata = study(layout(X), y, plate=np.array(["p", "q"])[batch])
    train, new = adata[:40].copy(), adata[40:, ::-1].copy()
    gs.tl.shrunken_centroids(train, "y", threshold=1.0, batch="plate", outer_cv=None)
    gs.save_model(gs.get.model(train, "shrunken_centroids"), tmp_path / "model")
    gs.tl.predict(new, tmp_path / "model", groupby="y")
    assert gs.get.summary(new, "predict")["accuracy"] > 0.9


@pytest.mark.parametrize("kind", ["whole", "estimated", "sparse"])
def test_depth_is_no_difference(kind):
    found = []
    for seed in range(5):
        rng, y = np.random.default_rng(seed), np.arange(12) % 2
        X = rng.negative_binomial(10, 10 / (10 + np.outer(1 + 2 * y, 2 ** rng.uniform(6, 12, 1500))))
        X = {"whole": X, "estimated": X * rng.uniform(0.9, 1, X.shape), "sparse": sparse.csr_matrix(X)}[kind]
        found.append(n_found(study(X, y)))
    assert np.median(found) == 0
    assert n_found(study(X, y), preprocess=None) > 1000


def test_cells_are_summed_by_donor():
    rng, donor = np.random.default_rng(0), np.arange(800) // 100
    counts = rng.poisson(rng.gamma(5, 0.2, (8, 200))[donor])
    summed = study(pd.DataFrame(counts).groupby(donor).sum().to_numpy(), np.arange(8) % 2)
    pd.testing.assert_frame_equal(genes(study(sparse.csr_matrix(counts), donor % 2, donor=donor)), genes(summed))


def test_many_cells_give_the_same_test_and_rare_genes_no_false_marker(monkeypatch):
    rng, y = np.random.default_rng(0), np.repeat([0, 1, 2], [20, 180, 400])
    X = (rng.random((600, 2000)) < 10 ** rng.uniform(-2.5, -0.5, 2000)) * rng.uniform(1, 2, (600, 2000))
    X[y == 1, :10] += rng.random((180, 10)) < 0.5
    adata = study(sparse.csr_matrix(X), y, age=rng.normal(size=600))
    few = genes(adata, covariates="age")
    monkeypatch.setattr(gene_test, "MOST_SHUFFLED", 100)
    many = genes(adata, covariates="age")
    assert_allclose(many[["log_fc_b", "log_fc_c"]], few[["log_fc_b", "log_fc_c"]], atol=1e-9)
    assert (many["q_value"][:10] < 1e-4).all()
    assert (
        (many["q_value"][10:] <= 0.05).sum()
        <= 2
        < (stats.false_discovery_control(many["model_p_value"])[10:] <= 0.05).sum()
    )


def test_percentages_ratios_and_rates_are_not_flattened():
    rng = np.random.default_rng(0)
    percentages = (100 * rng.beta(0.4, 0.4, (10, 500))).round()
    assert gs.pp.AutoScale().fit(percentages).kind_ == "unchanged"
    rates = 2 ** rng.normal(rng.normal(1, 4, 500), 0.3, (10, 500))
    assert_allclose(gs.pp.AutoScale().fit_transform(rates), np.log2(rates))
    rates[:, 50:120], rates[:, :20], y = 0, rng.uniform(0.2, 0.25, (10, 20)), np.arange(10) % 2
    rates[y == 1, :20] *= 4
    assert genes(study(rates, y))["log_fc"][:20].mean() > 1.4


def test_three_against_three_gives_genes_and_no_verdict_on_accuracy():
    from genesift.report.answer import in_plain_words

    y = np.arange(6) % 2
    X = np.random.default_rng(0).normal(8, 1, (6, 2000)) + 5 * np.outer(y, np.arange(2000) < 100)
    adata = gs.run(study(X, y), "y", selector="ttest", only=["rank", "validate", "centroids"], copy=True)
    summary = gs.get.summary(adata, "shrunken_centroids")
    assert summary["n_genes"] > 10
    assert summary["accuracy"] == 1
    assert in_plain_words(adata)[0].startswith("Too few samples to estimate accuracy, but ")
    assert 80 < gs.get.summary(adata, "rank_genes")["n_significant"] < 120


@pytest.mark.parametrize("n_rare", [1, 2])
def test_a_rare_class_hides_nothing_and_blocks_nothing(n_rare):
    y = np.repeat([0, 1, 2], [11, 11, n_rare])
    X = np.random.default_rng(0).normal(8, 0.4, (len(y), 40)) + 1.2 * np.outer(y == 0, np.arange(40) < 12)
    with pytest.warns(gs.GenesiftWarning, match="Left out .*'s22'"):
        adata = gs.run(study(X, y), "y", only=["rank", "validate"], repeats=1, copy=True)
    table = gs.get.table(adata, "rank_genes")
    assert {f"g{j}" for j in range(12)} <= set(table.index[table["q_value"] <= 0.05])
    assert gs.get.summary(adata, "cross_validate")["classes"] == ["a", "b"]


def test_stepwise_enters_no_noise_unless_asked():
    X, y = np.random.default_rng(0).normal(size=(60, 2000)), np.arange(60) % 2
    X[:, 0] += 2.5 * y
    assert gs.GeneSelector("stepwise").fit(X, y).genes_.tolist() == [0]
    assert len(gs.GeneSelector("stepwise", stepwise_corrected=False).fit(X, y).genes_) > 20


def test_bad_designs_name_their_column():
    adata = batched(0)
    adata.obs = adata.obs.assign(age=[np.nan, *range(59)], tube=[f"t{i}" for i in range(60)], animal=adata.obs["y"])
    for options, message in [
        ({"batch": "Batch"}, "Did you mean 'batch'"),
        ({"covariates": ["age"]}, "'age' has no value for 1 of"),
        ({"covariates": ["batch", "tube"], "groups": False}, "With 'tube'.*no residual degrees"),
        ({"batch": "batch"}, "subjects in 'animal' leave no residual degrees"),
        ({"classes": ["a", "bb"]}, "Did you mean 'b'"),
    ]:
        with pytest.raises(gs.InputError, match=message):
            genes(adata, **options)


def test_the_audit_finds_each_fault_and_none_in_clean_data():
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    adata = study(rng.normal(8, 1, (40, 300)), y, sex=rng.integers(2, size=40), age=rng.normal(size=40))
    gs.tl.audit(adata, "y")
    assert gs.get.table(adata, "audit").empty
    adata.X[2], adata.X[5], adata.X[9] = adata.X[0], adata.X[4] + rng.normal(0, 0.3, 300), rng.normal(8, 3, 300)
    adata.obs["patient"], adata.obs["age"] = [*range(39), 37], y + rng.normal(0, 0.1, 40)
    gs.tl.audit(adata, "y")
    assert gs.get.table(adata, "audit").iloc[:, :3].to_numpy().tolist() == [
        ["subject", "patient", ""],
        ["duplicate", "", "s0, s2"],
        ["near_duplicate", "", "s4, s5"],
        ["confounded", "age", ""],
        ["outlier", "", "s9"],
    ]


def test_scanpy_reads_the_markers_after_h5ad(annotated, tmp_path):
    sc = pytest.importorskip("scanpy")
    adata = annotated(classes=3, effect=3)
    gs.tl.markers(adata, "kind")
    gs.write(adata, tmp_path / "markers.h5ad")
    adata = anndata.read_h5ad(tmp_path / "markers.h5ad")
    found = sc.get.rank_genes_groups_df(adata, "BCR/ABL", key="markers").set_index("names")
    assert set(found.index[:5]) == {f"g{j}" for j in range(5)}
    own = (adata.obs["kind"] == "BCR/ABL").to_numpy()
    assert_allclose(found.loc[adata.var_names, "logfoldchanges"], adata.X[own].mean(0) - adata.X[~own].mean(0))
    sc.pl.rank_genes_groups(adata, key="markers", show=False)
    sc.pl.rank_genes_groups_dotplot(adata, key="markers", n_genes=2, dendrogram=False, show=False)
    gs.write_report(adata, tmp_path / "report.html")
