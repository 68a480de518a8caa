# R's generics, and results that go to a file and back.
library(genesift)

set.seed(1)
x <- matrix(rnorm(100 * 40, 8), 100, dimnames = list(paste0("g", 1:100), paste0("s", 1:40)))
status <- rep(0:1, 20)
x[1:10, status == 1] <- x[1:10, status == 1] + 1.5
results <- list(
  rank_genes = rank_genes(x, status, "ttest"), markers = markers(x, status),
  fit_signature = fit_signature(x, status, n_genes = 5), cross_validate = cross_validate(x, status, cv = 3, n_repeats = 1)
)
fit <- results$fit_signature

# Three trips, the first of them before any package for the container is loaded.
file <- write_h5ad(x, tempfile(fileext = ".h5ad"), results)
for (trip in 1:3) file <- write_h5ad(read_h5ad(file, "SummarizedExperiment"), tempfile(fileext = ".h5ad"))
back <- read_h5ad(file, "SummarizedExperiment")
for (key in names(results)) {
  again <- get_result(back, key)
  figures <- result_summary(results[[key]])
  tables <- result_table(results[[key]])
  stopifnot(
    all.equal(result_table(again)[names(tables)], tables),
    all.equal(result_summary(again)[names(figures)], figures)
  )
}
stopifnot(
  identical(predict(get_result(back, "fit_signature"), x)$p_1, predict(fit, x)$p_1),
  file.size(write_report(back, list(), tempfile(fileext = ".html"))) > 1e4
)

anonymous <- readLines(write_report(x, results, tempfile(fileext = ".html"), sample_values = FALSE), warn = FALSE)
stopifnot(any(grepl("Holds no sample-level data", anonymous)), !any(grepl("#sample=", anonymous)))

weights <- coef(fit)
grDevices::pdf(NULL)
stopifnot(
  all.equal(plogis(weights[[1]] + c(weights[-1] %*% x[names(weights)[-1], ])), predict(fit, x)$p_1),
  grepl("p-value", plot(results$rank_genes)[1]),
  length(plot(results$rank_genes, x)) > length(plot(results$rank_genes)),
  grepl("balanced accuracy", paste(capture.output(summary(results$cross_validate)), collapse = " ")),
  length(capture.output(results$rank_genes[1:20, 1:2])) == 21,
  any(grepl("100 rows", capture.output(results$rank_genes)))
)

# Weights speak for the second level, however the names sort.
case <- factor(c("NEG", "ABL")[status + 1], c("NEG", "ABL"))
stopifnot(all.equal(coef(fit_signature(x, case, n_genes = 5, C = 1)), coef(fit_signature(x, status, n_genes = 5, C = 1)), 1e-5))

# A figure arrives upright: the volcano's picture is wider than it is high.
pixels <- genesift:::request("draw", result = results$rank_genes, which = 1)$pixels
stopifnot(ncol(pixels) > nrow(pixels))
