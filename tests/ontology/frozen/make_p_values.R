# Rscript make_p_values.R, in this folder, writes p_values.tsv: R's tests of 2 x 2 tables.
set.seed(1)
tables <- do.call(rbind, lapply(rep(c(8, 40, 400, 9000, 60000), each = 24), function(total) {
  n <- ceiling(total^runif(1) - 1)
  m <- ceiling(total^runif(1) - 1)
  support <- max(0, n + m - total):min(n, m)
  k <- if (runif(1) < 0.5) rhyper(1, m, total - m, n) else support[sample.int(length(support), 1)]
  data.frame(k, n, m, total, odds = round(exp(rnorm(1)), 2))
}))
tables <- rbind(tables, c(5, 10, 10, 20, 1), c(2, 10, 10, 20, 2), c(0, 500, 900, 9000, 1), c(90, 100, 120, 20000, 3))
tests <- t(with(tables, mapply(function(k, n, m, total, odds) {
  counts <- matrix(c(k, n - k, m - k, total - n - m + k), 2)
  sprintf("%.15g", c(
    phyper(k - 1, m, total - m, n, lower.tail = FALSE),
    fisher.test(counts, conf.int = FALSE)$p.value,
    suppressWarnings(chisq.test(counts)$p.value),
    fisher.test(counts, or = odds, alternative = "greater", conf.int = FALSE)$p.value,
    fisher.test(counts, or = odds, conf.int = FALSE)$p.value
  ))
}, k, n, m, total, odds)))
colnames(tests) <- c("hypergeometric", "fisher", "chi2", "biased_upper", "biased_two_sided")
write.table(cbind(tables, tests), "p_values.tsv", sep = "\t", quote = FALSE, row.names = FALSE)
