import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from scipy import sparse, stats

import genesift as gs

DATA = "train.csv --samples train_sheet.csv --groupby status"
QUICK = "--selector ttest --folds 3 --repeats 1"
PLANTED = {f"g{j}" for j in range(6)}


def _sets():
    lines = [f"set{k}\t\t" + "\t".join(f"g{j}" for j in range(6 * k, 6 * k + 6)) for k in range(10)]
    Path("sets.gmt").write_text("\n".join(lines))


def test_run_writes_everything_and_scales_raw_data(genesift, study):
    logged = study(raw=True)
    study("test", 10, raw=True, seed=1)
    _sets()
    more = "--test test.csv --test-samples test_sheet.csv --ontology sets.gmt --positive ill --groups patient"
    result = genesift(f"run {DATA} {QUICK} {more} --out out")
    assert "24 samples x 60 genes" in result.stderr
    assert "log2-transformed" in result.stderr
    assert "tells ill from well with 100%" in result.stdout
    assert {file.name for file in Path("out").iterdir()} == {
        *("report.html", "genes.tsv", "results.h5ad", "genesift.json", "tables"),
        *("signature.genesift", "centroids.genesift", "stam.genesift"),
    }
    genes = gs.io.read_table("out/genes.tsv")
    patients = (logged[:12].to_numpy() + logged[12:].to_numpy()) / 2
    expected = abs(stats.ttest_ind(patients[::2], patients[1::2], equal_var=False).statistic)
    np.testing.assert_allclose(genes["ttest_score"][logged.columns], expected, rtol=1e-8)
    assert set(genes.index[:6]) == PLANTED
    adata = gs.read("out/results.h5ad")
    np.testing.assert_allclose(adata.X, 2**logged)
    assert set(genes.index[genes["in_signature"]]) == set(gs.get.table(adata, "fit_signature").index)
    assert gs.get.summary(adata, "fit_signature")["test_n_errors"] == 0
    assert gs.get.table(adata, "stam")["term"].iloc[0] == gs.get.table(adata, "enrich")["term"].iloc[0] == "set0"
    calls = pd.read_csv("out/tables/cross_validate.calls.tsv", sep="\t", index_col="sample")
    assert calls["fold"].groupby(adata.obs["patient"], observed=True).nunique().max() == 1

    # The saved models take raw data: one sample, with the genes in another order.
    pd.read_csv("test.csv", index_col=0).iloc[::-1, [1]].to_csv("one.csv")
    for model in ("out", "out/centroids.genesift", "out/stam.genesift"):
        assert genesift(f"predict {model} one.csv").stdout.splitlines()[1].startswith("test1\twell\t")
    scored = genesift("predict out/stam.genesift test.csv --samples test_sheet.csv --groupby status --out calls.csv")
    assert "10 of 10 labelled samples" in scored.stderr
    assert list(pd.read_csv("calls.csv")["predicted"]) == ["ill", "well"] * 5
    assert "set0" in set(pd.read_csv("calls.drivers.csv")["term"])
    genesift("predict out test.csv --out calls.csv")
    assert not Path("calls.drivers.csv").exists()


def test_unmatched_genes_are_explained_and_noise_is_called_noise(genesift, study):
    study(effect=0)
    result = genesift(f"run {DATA} {QUICK} --out out")
    assert result.stdout.strip().startswith("No reliable signal")
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "The section on molecular symptoms is absent" in page
    assert "The section on enrichment is absent" in page
    assert set(json.loads(Path("out/genesift.json").read_text())["skipped"]) == {
        "the test of gene sets",
        "molecular symptoms",
        "enrichment",
    }
    assert not Path("out/stam.genesift").exists()


def test_the_numbers_are_the_librarys_for_any_jobs(genesift, study):
    study(effect=0.7)
    adata = gs.read("train.csv", samples="train_sheet.csv")
    model = gs.SignatureClassifier(["fisher", "ks"], "svm", 7, C=0.1, random_state=5)
    gs.tl.cross_validate(adata, "status", model, cv=4, n_repeats=2, random_state=5)
    options = (
        "--selector fisher,ks --classifier svm --n-genes 7 --folds 4 --repeats 2 --seed 5 --set fit_signature.C=0.1"
    )
    for jobs in (1, 2):
        genesift(f"run {DATA} {options} --only validate --jobs {jobs} --write h5ad --out out")
        found = gs.read("out/results.h5ad")
        assert list(gs.get.results(found)) == ["cross_validate"]
        np.testing.assert_allclose(*(gs.get.table(a, "cross_validate")["p_ill"] for a in (adata, found)), rtol=1e-9)


@pytest.mark.parametrize("backed", ["", "--backed"])
def test_sparse_counts_in_a_layer_are_depth_normalised(genesift, backed):
    rng = np.random.default_rng(0)
    rates = np.tile(rng.uniform(0.3, 6, 50), (40, 1))
    rates[::2, 7] *= 8
    counts = rng.poisson(rates * rng.uniform(0.5, 3, (40, 1)))
    obs = pd.DataFrame({"kind": ["a", "b"] * 20}, index=[f"c{i}" for i in range(40)])
    adata = AnnData(sparse.csr_matrix(counts), obs, pd.DataFrame(index=[f"g{j}" for j in range(50)]))
    adata.layers["counts"] = adata.X
    gs.write(adata, "cells.h5ad")
    where = backed or "--layer counts"
    result = genesift(f"run cells.h5ad --groupby kind {where} {QUICK} --only rank,signature --write h5ad --out out")
    assert "look like counts" in result.stderr
    depth = counts.sum(axis=1, keepdims=True)
    expected = np.log2(1 + counts * np.median(depth) / depth)[::2, 7].mean()
    assert gs.io.read_table("out/genes.tsv").loc["g7", "mean_a"] == pytest.approx(expected, rel=1e-6)
    assert (gs.read("out/results.h5ad").X.toarray() == counts).all()


def test_rank_prints_or_writes_and_scaling_can_be_off(genesift, study):
    logged = study(raw=True)
    printed = genesift(f"rank {DATA} --selector fisher,ks --top 6 --quiet")
    assert {line.split()[0] for line in printed.stdout.splitlines()[1:]} == PLANTED
    assert printed.stderr == ""
    genesift(f"rank {DATA} --selector ttest --no-auto-scale --out best.csv")
    assert gs.io.read_table("best.csv").loc["g0", "mean_ill"] == pytest.approx((2 ** logged["g0"][::2]).mean())
    genesift(f"rank {DATA} --selector ttest --out ranked")
    assert gs.io.read_table("ranked/genes.tsv").loc["g0", "mean_ill"] == pytest.approx(logged["g0"][::2].mean())


def test_results_in_the_input_do_not_pass_for_new(genesift, study):
    study()
    genesift(f"run {DATA} {QUICK} --only rank,signature --write h5ad --out first")
    genesift("rank first/results.h5ad --groupby status --selector fisher --write h5ad --out second")
    assert list(gs.get.results(gs.read("second/results.h5ad"))) == ["rank_genes"]
    assert "in_signature" not in gs.io.read_table("second/genes.tsv")


def test_one_sheet_serves_both_sets_and_shared_patients_are_left_out(genesift, study):
    study()
    study("test", 6, seed=1)
    both = pd.concat([pd.read_csv(f"{name}_sheet.csv") for name in ("train", "test")])
    both.replace({"patient": {"test-0": "train-0"}}).to_csv("train_sheet.csv", index=False)
    result = genesift(f"run {DATA} {QUICK} --test test.csv --groups patient --only signature --write h5ad --out out")
    assert "from their subjects: 'test0'." in result.stderr
    assert gs.get.summary(gs.read("out/results.h5ad"), "fit_signature")["test_n_samples"] == 5


def test_new_data_on_another_scale_is_called_and_without_the_genes_refused(genesift, refused, study):
    study()
    study("raw", raw=True)
    genesift(f"run {DATA} {QUICK} --only signature --write models --out out")
    assert "brought to its scale" in genesift("predict out raw.csv").output
    pd.read_csv("train.csv", index_col=0)[6:].to_csv("few.csv")
    assert "'g" in refused("predict out few.csv")
    assert "never overwritten" in refused("predict out train.csv --out train.csv")


def test_convert_keeps_values_and_labels(genesift, refused, study):
    logged = study()
    genesift("convert train.csv a.h5ad --samples train_sheet.csv")
    genesift("convert a.h5ad b.gct --groupby status")
    back = gs.read("b.gct", samples="b.cls")
    np.testing.assert_allclose(back.X, logged, rtol=1e-12)
    assert list(back.obs["class"]) == ["ill", "well"] * 12
    assert "never overwritten" in refused("convert train.csv ./train.csv")
    assert "extension" in refused("convert train.csv out.pdf")


def test_training_samples_are_left_out_of_the_test_set(genesift, study):
    training = study()
    overlapping = training.iloc[:8].copy()
    overlapping.iloc[3:] = study("other", seed=1).to_numpy()[3:8]  # other samples that happen to have the same names
    overlapping.T.to_csv("test.csv", index_label="gene")
    result = genesift(f"run {DATA} {QUICK} --test test.csv --independent --only signature --write h5ad --out out")
    assert "from their subjects: 'train0', 'train1', 'train2'." in result.stderr
    assert gs.get.summary(gs.read("out/results.h5ad"), "fit_signature")["test_n_samples"] == 5


@pytest.mark.dask
def test_a_scheduler_gets_the_folds_and_changes_no_number(genesift, study):
    distributed = pytest.importorskip("distributed")
    study(effect=0.7)
    genesift(f"run {DATA} {QUICK} --only validate --write tables --out here")
    options = {"n_workers": 1, "threads_per_worker": 2, "processes": False, "protocol": "tcp", "host": "127.0.0.1"}
    with distributed.LocalCluster(dashboard_address="127.0.0.1:0", **options) as cluster:
        genesift(f"run {DATA} {QUICK} --only validate --write tables --scheduler {cluster.scheduler_address} --out far")
        assert cluster.scheduler.n_tasks > 0
    assert (
        Path("far/tables/cross_validate.calls.tsv").read_text()
        == Path("here/tables/cross_validate.calls.tsv").read_text()
    )
