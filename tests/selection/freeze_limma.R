# Writes limma.json beside this script: small inputs, and what limma's eBayes makes of them.
# Usage: Rscript tests/selection/freeze_limma.R
library(limma)
set.seed(1)

case <- function(n_classes, spread = 0.5, missing = 0, constant = FALSE) {
  y <- factor(rep(seq_len(n_classes), times = seq_len(n_classes) + 3))
  x <- round(matrix(rnorm(40 * length(y)), 40) * exp(rnorm(40, sd = spread)) + outer(rnorm(40), as.integer(y)), 2)
  if (spread == 0) x <- round(x / sqrt(rowSums((x - t(apply(x, 1, ave, y)))^2)) * runif(40, 9.9, 10.1), 2)
  if (constant) x[3, ] <- 5
  x[sample(length(x), missing)] <- NA
  fit <- eBayes(lmFit(x, model.matrix(~y))[, -1])
  two <- n_classes == 2
  list(x = t(x), y = as.integer(y), score = if (two) abs(fit$t[, 1]) else fit$F, p = if (two) fit$p.value[, 1] else fit$F.p.value)
}

cases <- list(
  two_classes = case(2), four_classes = case(4), missing_values = case(2, missing = 25),
  constant_gene = case(2, constant = TRUE), equal_variances = case(2, spread = 0), equal_variances_f = case(3, spread = 0)
)
script <- sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))
jsonlite::write_json(
  list(limma = as.character(packageVersion("limma")), cases = cases),
  file.path(dirname(script), "limma.json"),
  digits = I(13), na = "null", auto_unbox = TRUE
)
