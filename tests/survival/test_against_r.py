"""Cox's test, concordance and Kaplan-Meier curves against R's survival package."""

import io
import subprocess

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from numpy.testing import assert_allclose

import genesift as gs
from genesift.io.r.rscript import find_rscript

pytestmark = pytest.mark.r
OUTCOME = gs.Survival("time", "event")


def in_r(code, table):
    script = f"library(survival); d <- read.csv('stdin'); write.csv({code}, row.names = FALSE)"
    done = subprocess.run([find_rscript(), "-e", script], input=table.to_csv(), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return pd.read_csv(io.StringIO(done.stdout))


@pytest.fixture(scope="module")
def adata():
    rng = np.random.default_rng(0)
    X, age = rng.normal(8, 1, (90, 12)), rng.normal(size=90)
    X[:, 1] += age
    X[:, 2] = rng.gamma(0.5, 1, 90)
    times = np.ceil(rng.exponential(6 * np.exp(8 - X[:, 0] - 0.7 * age - 0.5 * X[:, 2])))  # with many ties
    obs = pd.DataFrame({"time": times, "event": rng.random(90) < 0.7, "age": age, "site": rng.choice(list("abc"), 90)})
    return AnnData(X, obs.rename(index=str), pd.DataFrame(index=[f"g{j}" for j in range(12)]))


def test_each_gene_alone_with_ties_and_gaps(adata):
    adata = adata.copy()
    adata.X[::7, 3] = np.nan
    gs.tl.rank_genes(adata, OUTCOME)
    ours = gs.get.table(adata).loc[adata.var_names]
    code = """t(sapply(d[paste0('g', 0:11)], function(x) {
      fit <- coxph(Surv(d$time, d$event == 'True') ~ x); c(fit$score, coef(fit), confint(fit)) }))"""
    theirs = in_r(code, adata.obs.join(adata.to_df())).to_numpy()
    assert_allclose(ours["statistic"] ** 2, theirs[:, 0], rtol=1e-9)
    assert_allclose(ours["log_fc"], theirs[:, 1], atol=1e-4)
    assert_allclose(ours[["log_fc_low", "log_fc_high"]], theirs[:, 2:], atol=2e-3)
    assert ours.index[ours["fusion_rank"].argmin()] == "g0"


def test_each_gene_beside_a_batch_and_a_covariate(adata):
    ours = gs.get.table(gs.tl.rank_genes(adata, OUTCOME, batch="site", covariates=["age"], copy=True))
    code = """{ y <- Surv(d$time, d$event == 'True'); start <- c(0, coef(coxph(y ~ age + site, d)))
      t(sapply(d[paste0('g', 0:11)], function(x) c(
        coxph(y ~ x + age + site, d, init = start)$score, coef(coxph(y ~ x + age + site, d))[1]))) }"""
    theirs = in_r(code, adata.obs.join(adata.to_df())).to_numpy()
    assert_allclose(ours["statistic"][adata.var_names] ** 2, theirs[:, 0], rtol=1e-6)
    assert_allclose(ours["log_fc"][adata.var_names], theirs[:, 1], rtol=0.05)


def test_concordance_curves_and_hazard_ratios_of_a_test_set(adata):
    train, test = adata[:45].copy(), adata[45:].copy()
    gs.tl.fit_signature(train, OUTCOME, n_genes=3, covariates=["age"], test=test)
    calls, summary = gs.get.table(train, "fit_signature", "test"), gs.get.summary(train, "fit_signature")
    calls["age"] = test.obs["age"]
    theirs = in_r("with(concordance(Surv(time, event) ~ risk, d, reverse = TRUE), cbind(concordance, var))", calls)
    assert summary["test_concordance"] == pytest.approx(theirs["concordance"][0], abs=1e-12)
    width = summary["test_concordance_high"] - summary["test_concordance_low"]
    assert width == pytest.approx(2 * 1.96 * np.sqrt(theirs["var"][0]), rel=0.05)

    code = (
        "with(survfit(Surv(time, event) ~ I(risk > median(risk)), d), cbind(time, n.risk, n.event, surv, lower, upper))"
    )
    assert_allclose(gs.get.table(train, "fit_signature", "test_kaplan_meier").iloc[:, 1:], in_r(code, calls), atol=1e-9)
    code = """{ fit <- coxph(Surv(time, event) ~ I(risk / sqrt(mean((risk - mean(risk))^2))) + age, d)
      cbind(summary(fit)$conf.int[, -2], summary(fit)$coefficients[, 5]) }"""
    ours = gs.get.table(train, "fit_signature", "test_hazard_ratios").query("model == 'with covariates'")
    assert_allclose(ours.iloc[:, 2:], in_r(code, calls), rtol=1e-5)
