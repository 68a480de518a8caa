# pamr as its users run it, on the folds that accuracy.py leaves in a folder.
library(pamr)
folder <- commandArgs(TRUE)[1]
job <- jsonlite::read_json(file.path(folder, "in"), simplifyVector = TRUE, simplifyMatrix = FALSE)
y <- factor(job$y)
path <- file.path(folder, "x")
x <- matrix(readBin(path, "double", file.size(path) / 8), ncol = length(y))

fold <- function(number) {
  set.seed(number)
  test <- job$test[[number]]
  x <- ifelse(is.na(x), rowMeans(x[, -test], na.rm = TRUE), x)
  data <- list(x = x[, -test], y = y[-test])
  fit <- pamr.train(data)
  cv <- pamr.cv(fit, data)
  threshold <- max(cv$threshold[cv$error == min(cv$error)])
  list(
    p = unname(pamr.predict(fit, x[, test], threshold, "posterior")),
    genes = pamr.predict(fit, x[, test], threshold, "nonzero")
  )
}
results <- parallel::mclapply(seq_along(job$test), fold, mc.cores = parallel::detectCores())
jsonlite::write_json(results, file.path(folder, "out"), digits = NA)
