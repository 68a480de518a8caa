# limma's test of a design, with voom for counts. Genes in `tested` are those that genesift tests.

packages <- "limma"

check <- function(job) {
  x <- t(job$x)
  design <- cbind(job$nuisance, job$tested)
  columns <- ncol(design) - rev(seq_len(ncol(job$tested))) + 1
  block <- if (job$correlation > 0) job$subjects
  if (job$counts) {
    if (!requireNamespace("edgeR", quietly = TRUE)) stop("Counts are compared through edgeR. Install it.", call. = FALSE)
    x <- limma::voom(edgeR::calcNormFactors(edgeR::DGEList(x)), design)
  }
  fit <- limma::lmFit(x, design, block = block, correlation = job$correlation)
  fit <- limma::eBayes(fit, trend = !job$counts)
  table <- limma::topTable(fit, columns, number = Inf, sort.by = "none", confint = TRUE)
  list(
    log_fc = as.vector(fit$coefficients[, columns]),
    statistic = if (length(columns) == 1) table$t else table$F,
    p = table$P.Value,
    low = if (length(columns) == 1) table$CI.L else NA_real_,
    q = table$adj.P.Val
  )
}
