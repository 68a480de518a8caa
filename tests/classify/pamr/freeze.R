# Freezes real pamr's answers for test_centroids_pamr.py. Run from this folder: Rscript freeze.R
# Needs pamr 1.57, Biobase and ALL. Each file is a long table of case, item and value, in R's storage order.
suppressPackageStartupMessages({library(pamr); library(Biobase); library(ALL)})
stopifnot(packageVersion("pamr") == "1.57")
quiet <- function(call) { capture.output(result <- call); result }

freeze <- function(name, x, y, cases) {
  study <<- list(x = x, y = y, geneid = seq_len(nrow(x))) # global, because pamr.adaptthresh looks it up by name
  n <- length(y)
  fold <- integer(n)
  fold[order(y)] <- seq_len(n) %% 5
  samples <- round(seq(1, n, length.out = 6))
  rows <- list()
  for (case in names(cases)) {
    add <- function(item, value) rows[[length(rows) + 1]] <<- paste(case, item, paste(sprintf("%.13g", value), collapse = " "), sep = "\t")
    options <- cases[[case]]
    if (identical(options$threshold.scale, "adaptive")) {
      options$threshold.scale <- quiet(pamr.adaptthresh(quiet(pamr.train(study))))
    }
    fit <- quiet(do.call("pamr.train", c(list(quote(study), remove.zeros = FALSE), options)))
    forgotten <- options[intersect(names(options), c("offset.percent", "sign.contrast"))]
    cv <- quiet(do.call("pamr.cv", c(list(fit, quote(study), folds = split(seq_len(n), fold)), forgotten)))
    at <- function(type) lapply(fit$threshold, function(t) pamr.predict(fit, x, t, type))
    genes <- at("nonzero")
    # The number of thresholds that a gene survives gives all 30 gene lists.
    survived <- tabulate(unlist(genes), nrow(x))
    stopifnot(all(mapply(function(g, i) setequal(g, which(survived >= i)), genes, seq_along(genes))))
    watched <- c(order(-survived)[c(1, 5, 20, 100)], 1)
    add("fold", fold)
    add("scale", fit$threshold.scale)
    add("thresholds", fit$threshold)
    add("survived", survived)
    add("watched", watched - 1)
    add("centroids", sapply(at("centroid"), function(centroids) centroids[watched, ]))
    add("centroid_sums", sapply(at("centroid"), colMeans))
    add("samples", samples - 1)
    add("posteriors", sapply(at("posterior"), function(p) p[samples, ]))
    add("classes", sapply(at("class"), as.integer) - 1)
    add("cv_error", cv$error)
    add("cv_posteriors", cv$prob[, , 15])
    add("confusion", quiet(pamr.confusion(cv, fit$threshold[15], extra = FALSE)))
    listed <- quiet(pamr.listgenes(fit, study, fit$threshold[15], cv))
    add("listed", as.numeric(listed[, "id"]) - 1)
    add("listed_scores", as.numeric(listed[, 1 + seq_len(nlevels(y))]))
    add("listed_frequency", as.numeric(listed[, "prop-selected-in-CV"]))
    add("indeterminate", is.na(pamr.indeterminate(pamr.predict(fit, x, fit$threshold[22], "posterior"), 0.6)))
    if (case == "default") {
      set.seed(1)
      fdr <- quiet(pamr.fdr(fit, study, nperms = 10))
      set.seed(1)
      add("permutations", replicate(10, sample(n)) - 1)
      add("fdr", fdr$results)
      add("pi0", fdr$pi0)
    }
  }
  file <- xzfile(paste0(name, ".tsv.xz"), "w")
  writeLines(unlist(rows), file)
  close(file)
}

options_for <- function(y) {
  k <- nlevels(y)
  list(
    default = list(),
    priors = list(prior = seq_len(k) / sum(seq_len(k))),
    offset = list(offset.percent = 20),
    scales = list(threshold.scale = setNames(1 + seq_len(k) / 4, levels(y))),
    adaptive = list(threshold.scale = "adaptive"),
    positive = list(sign.contrast = "positive"),
    negative = list(sign.contrast = "negative"),
    hetero = list(hetero = levels(y)[k])
  )
}

data(ALL)
y <- factor(ifelse(ALL$mol.biol == "ALL1/AF4", "MLL", "other"), c("MLL", "other"))
freeze("all_mll", exprs(ALL), y, options_for(y))
common <- ALL$mol.biol %in% c("ALL1/AF4", "BCR/ABL", "E2A/PBX1", "NEG")
y <- droplevels(ALL$mol.biol[common])
freeze("all_subtypes", exprs(ALL)[, common], y, options_for(y))

data(khan)
x <- as.matrix(khan[, -(1:2)])
y <- factor(as.character(attr(khan, "cancer_type")))
freeze("khan", x, y, options_for(y))
