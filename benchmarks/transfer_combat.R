# ComBat with the training set as its reference, then pamr, on the genes that transfer.py matched by Entrez id.
suppressMessages({
  library(sva)
  library(pamr)
})
folder <- commandArgs(TRUE)[1]
job <- jsonlite::read_json(file.path(folder, "in"), simplifyVector = TRUE, simplifyMatrix = FALSE)
y <- factor(job$y)
read <- function(name) {
  path <- file.path(folder, name)
  matrix(readBin(path, "double", file.size(path) / 8), nrow = job$n_genes)
}
train <- list(x = read("train"), y = y)
new <- read("new")

set.seed(1)
fit <- pamr.train(train)
cv <- pamr.cv(fit, train)
threshold <- max(cv$threshold[cv$error == min(cv$error)])
call <- function(samples) {
  batch <- rep(1:2, c(length(y), length(samples)))
  aligned <- ComBat(cbind(train$x, new[, samples]), batch, ref.batch = 1)[, batch == 2]
  as.integer(as.character(pamr.predict(fit, aligned, threshold)))
}
jsonlite::write_json(lapply(job$cohorts, call), file.path(folder, "out"))
