# For speed_r_front.py: print a line for each case, with its name, our seconds and any peer's.

suppressMessages(for (package in c("genesift", "Biobase", "limma", "pamr", "clValid")) {
  library(package, character.only = TRUE)
})

# The median of the calls that fit in half a second.
seconds <- function(call) {
  times <- numeric()
  while (sum(times) < 0.5 && length(times) < 25) {
    start <- Sys.time()
    capture.output(value <- call())
    times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
  }
  median(times)
}

case <- function(name, ours, peer = NULL) {
  ours()
  cat(name, seconds(ours), if (!is.null(peer)) seconds(peer), "\n")
}

data(ALL, package = "ALL")
data(hgu95All, package = "annotate")
fData(ALL)$entrez <- unlist(mget(featureNames(ALL), hgu95All, ifnotfound = NA))
ALL$y <- factor(ALL$mol.biol == "BCR/ABL")

set.seed(0)
y <- factor(rep(1:2, c(82, 64)))
values <- matrix(rnorm(54613 * 146, runif(54613, 4, 12), runif(54613, 0.2, 1)), ncol = 146)
values[1:50, y == 2] <- values[1:50, y == 2] + 0.6
large <- ExpressionSet(values)
large$y <- y

for (suffix in c("", "_large")) {
  x <- if (nzchar(suffix)) large else ALL
  data <- list(x = exprs(x), y = x$y)
  case(
    paste0("limma", suffix),
    function() rank_genes(x, "y", "moderated_t"),
    function() topTable(eBayes(lmFit(x, model.matrix(~ x$y))), 2, Inf)
  )
  case(
    paste0("pamr", suffix),
    function() shrunken_centroids(x, "y", outer_cv = NULL),
    function() pamr.cv(pamr.train(data), data)
  )
}

changed <- ALL
case(
  "limma_new",
  function() {
    changed$age <<- changed$age + 1
    rank_genes(changed, "y", "moderated_t")
  },
  function() topTable(eBayes(lmFit(ALL, model.matrix(~ ALL$y))), 2, Inf)
)

fit <- shrunken_centroids(ALL, "y", threshold = 4, outer_cv = NULL)
invisible(capture.output(pam <- pamr.train(list(x = exprs(ALL), y = ALL$y), threshold = 4)))
case("predict", function() predict(fit, ALL), function() pamr.predict(pam, exprs(ALL), 4, type = "posterior"))

ranks <- rank_genes(ALL, "y")
case("fusion", function() rank_genes(ALL, "y"))
case("cross_validate", function() cross_validate(ALL, "y", cv = 5, n_repeats = 1))
case("stam", function() stam(ALL, "y", outer_cv = NULL))
case("enrich", function() enrich(ALL, ranks$gene[1:100]))
case("report", function() write_report(ALL, ranks, tempfile(fileext = ".html")))
case("h5ad", function() read_h5ad(write_h5ad(ALL, tempfile(fileext = ".h5ad"))))

genes <- exprs(ALL)[order(-apply(exprs(ALL), 1, sd))[1:500], 1:20]
clusters <- cluster(genes, 4)
case(
  "merit",
  function() figure_of_merit(genes, 2:6, method = "average"),
  function() clValid(genes, 2:6, "hierarchical", "stability")
)
case("stability", function() cluster_stability(genes, clusters))
