"""Survival times and numbers, through the tools."""

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse, stats
from sklearn.metrics import r2_score
from sklearn.utils.estimator_checks import check_estimator

import genesift as gs
from genesift.cli import main
from genesift.report.answer import in_plain_words
from genesift.study.survival import events_in
from genesift.study.survival_figures import concordance

SURVIVAL, NUMBER = gs.Survival("time", "event"), gs.Continuous("size")
BOTH = pytest.mark.parametrize(("outcome", "figure"), [(SURVIVAL, "concordance"), (NUMBER, "r_squared")], ids=str)


def cohort(seed=0, n=100):
    rng = np.random.default_rng(seed)
    driver = rng.normal(size=n)
    X = rng.normal(np.linspace(5, 11, 400), 1, (n, 400)) + np.outer(driver, np.arange(400) % 10 == 0)
    times, ends = rng.exponential(np.exp(-1.2 * driver)), rng.exponential(2, n)
    obs = {"time": np.minimum(times, ends), "event": (times < ends) * 1, "size": driver + rng.normal(0, 0.5, n)}
    var = pd.DataFrame({"symbol": [f"G{j}" for j in range(400)]}, [f"g{j}" for j in range(400)])
    return AnnData(X, pd.DataFrame(obs, [f"s{seed}-{i}" for i in range(n)]), var)


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans(), st.integers(0, 3)), min_size=2, max_size=20))
def test_concordance_equals_a_loop_over_pairs(rows):
    times, events, risks = map(np.array, zip(*rows, strict=True))
    pairs = [(a, b) for a in rows for b in rows if a[1] and (a[0] < b[0] or (a[0] == b[0] and not b[1]))]
    expected = np.mean([(a[2] > b[2]) + (a[2] == b[2]) / 2 for a, b in pairs]) if pairs else np.nan
    assert concordance(times, events, risks, np.arange(len(rows)))[0] == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    "codes",
    [[1, 0], [1.0, 0.0], [True, False], ["TRUE", "FALSE"], ["1:DECEASED", "0:LIVING"], ["Dead", "alive"], [2, 1]],
    ids=str,
)
def test_events_as_people_code_them(codes):
    assert_allclose(events_in(pd.Series([*codes, None]), "It"), [1, 0, np.nan])


def test_bad_outcomes_name_their_column_and_missing_times_are_counted():
    adata = cohort()
    adata.obs = adata.obs.assign(three=np.arange(100) % 3, none=0, back=-adata.obs["time"], words="long")
    for outcome, message in [
        (gs.Survival("time", "three"), "'three' holds '0', '1', '2'"),
        (gs.Survival("time", "none"), "'time, none' has no event"),
        (gs.Survival("back", "event"), "'back' holds negative times"),
        (gs.Survival("Time", "event"), "Did you mean 'time'"),
        (gs.Continuous("words"), "'words' holds 'long'"),
        ("size", "gs.Continuous"),
    ]:
        with pytest.raises(gs.InputError, match=message):
            gs.tl.rank_genes(adata, outcome)
    for tool in gs.tl.shrunken_centroids, gs.tl.markers, gs.tl.stam, gs.tl.error_curve, gs.tl.cluster_purity:
        with pytest.raises(gs.InputError, match="needs classes"):
            tool(adata, SURVIVAL)
    for call in lambda: gs.tl.rank_genes(adata, NUMBER, "ks"), lambda: gs.tl.cross_validate(adata, NUMBER, gs.StAM()):
        with pytest.raises(gs.InputError, match="needs classes"):
            call()
    adata.obs.iloc[:3, 0] = np.nan
    gs.tl.rank_genes(adata, SURVIVAL)
    assert gs.get.summary(adata, "rank_genes")["n_unlabelled"] == 3


def test_slopes_are_least_squares():
    adata = cohort()
    gs.tl.rank_genes(adata, NUMBER)
    table = gs.get.table(adata).loc[adata.var_names]
    assert_allclose(table["log_fc"], [stats.linregress(adata.obs["size"], x).slope for x in adata.X.T])
    assert (table["q_value"][::10] < 1e-3).all()


def test_the_regression_follows_scikit_learns_conventions():
    assert sum(r["status"] == "passed" for r in check_estimator(gs.RegressionSignature(), on_skip=None)) > 40


@BOTH
def test_the_whole_analysis(outcome, figure, tmp_path):
    adata, sets = cohort(), {f"set {k}": [f"g{j}" for j in range(k, 400, 10)] for k in range(10)}
    gs.run(adata, outcome, ontology=sets, test=cohort(1), folds=5)
    summary, calls = gs.get.summary(adata, "cross_validate"), gs.get.table(adata, "cross_validate")
    assert summary[f"{figure}_low"] > summary["chance"] + 0.1
    assert outcome is SURVIVAL or summary[figure] == pytest.approx(r2_score(calls["value"], calls["predicted"]))
    assert set(gs.get.table(adata, "rank_genes").index[:30]) <= set(sets["set 0"])
    assert in_plain_words(adata)[0].startswith("Gene expression")
    gs.write(adata, tmp_path / "results.h5ad")
    gs.write_report(gs.read(tmp_path / "results.h5ad"), tmp_path / "report.html")
    assert "is absent" not in (tmp_path / "report.html").read_text("utf-8")


@BOTH
def test_shuffled_outcomes_on_real_arrays_give_nothing(outcome, figure):
    adata, found = gs.datasets.leukemia()[:, ::4].copy(), []
    for seed in range(20):
        adata.obs = cohort(seed, 128).obs
        gs.tl.rank_genes(adata, outcome)
        gs.tl.cross_validate(adata, outcome, cv=5, n_repeats=1)
        summary = gs.get.summary(adata, "cross_validate")
        apart = summary.get("groups_p_value", 1) < 0.05
        found.append(
            [summary[figure], summary["above_chance"], apart, gs.get.summary(adata, "rank_genes")["n_significant"] > 0]
        )
    assert np.mean(found, axis=0)[0] == pytest.approx(summary["chance"], abs=0.04)
    assert (np.sum(found, axis=0)[1:] <= 2).all()


@BOTH
def test_a_saved_model_scores_its_own_platform_and_another(outcome, figure, tmp_path):
    adata, new = cohort(), cohort(1)
    gs.tl.fit_signature(adata, outcome)
    gs.save_model(model := gs.get.model(adata), tmp_path / "model")
    other = AnnData(2 ** (1.4 * new.X + np.arange(400) % 3), new.obs, new.var.rename(index="probe {}".format))[:, 100:]
    thin = AnnData(sparse.csr_matrix(new.X), new.obs, new.var)
    other, alone = other.copy(), other[:1].copy()
    for data in new, thin, other, alone:
        with pytest.warns(gs.GenesiftWarning, match="No call") if data is alone else np.errstate():
            gs.tl.predict(data, tmp_path / "model", groupby=outcome)
    scores = [gs.get.table(data, "predict").iloc[:, -3] for data in (new, thin, other, alone)]
    assert_allclose(scores[0], model.predict(new))
    assert_allclose(scores[1], scores[0])
    assert [gs.get.summary(data, "predict")["alignment"] for data in (new, other)] == ["none", "cohort"]
    assert np.corrcoef(scores[0], scores[2])[0, 1] > 0.9
    assert scores[3].isna().all()


@pytest.mark.parametrize(("train", "test"), [("dlbcl/chop", "dlbcl/rchop"), ("breast/unc", "breast/scanb")])
def test_a_risk_score_holds_in_another_cohort(shared, train, test):
    train, test = (gs.read(shared / f"cohorts/{name}.h5ad") for name in (train, test))
    gs.tl.fit_signature(train, SURVIVAL)
    gs.tl.predict(test, gs.get.model(train), groupby=SURVIVAL)
    assert gs.get.summary(test, "predict")["concordance"] > 0.58


@pytest.mark.parametrize("options", ["--time time --event event", "--groupby size --continuous"])
def test_the_command_line(options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    adata = cohort()
    adata.obs.join(adata.to_df()).to_csv("study.csv", index_label="sample")
    for line in (
        f"run study.csv {options} --write models --out out",
        f"predict out study.csv {options}",
        f"rank study.csv {options}",
    ):
        result = CliRunner().invoke(main, line.split())
        assert result.exit_code == 0, result.output
    assert set(gs.io.read_table("out/genes.tsv").index[:30]) <= set(adata.var_names[::10])
    assert CliRunner().invoke(main, ["rank", "study.csv", "--time", "time"]).exit_code == 2
