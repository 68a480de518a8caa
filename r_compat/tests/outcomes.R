# Survival times and numbers against the survival package and lm.
library(genesift)

set.seed(1)
x <- matrix(rnorm(100 * 60, 8), 100, dimnames = list(paste0("g", 1:100), paste0("s", 1:60)))
times <- survival::Surv(rexp(60, exp(2 * (x[1, ] - 8))), rbinom(60, 1, 0.8))
size <- x[2, ] + rnorm(60, sd = 0.3)

ranks <- rank_genes(x, times)
cox <- survival::coxph(times ~ x[1, ])
slopes <- rank_genes(x, continuous(size))
fit <- fit_signature(x, times, n_genes = 1)
scored <- predict(fit, x, groupby = times)
stopifnot(
  ranks$gene[1] == "g1",
  abs(ranks$statistic[1]^2 / cox$score - 1) < 1e-6,
  abs(ranks$hazard_ratio[1] / exp(coef(cox)) - 1) < 1e-4,
  abs(slopes$log_fc[1] - coef(lm(x[2, ] ~ size))[2]) < 1e-9,
  abs(result_summary(scored)$concordance - survival::concordance(times ~ scored$risk, reverse = TRUE)$concordance) < 1e-9,
  result_summary(cross_validate(x, continuous(size), n_repeats = 1))$r_squared > 0.5
)
