# Writes the simulated data and R's results on it. Run in this folder: Rscript make.R
suppressMessages({library(clValid); library(cluster)})
set.seed(1)
centres <- matrix(rnorm(4 * 7, sd = 1.2), 4)
x <- round(centres[rep(1:4, c(30, 25, 15, 10)), ] + rnorm(80 * 7), 4)
dimnames(x) <- list(sprintf("g%02d", 1:80), paste0("c", 1:7))
write.csv(x, "profiles.csv")

settings <- expand.grid(method = c("average", "complete"), metric = c("euclidean", "correlation"), stringsAsFactors = FALSE)
merit <- do.call(rbind, Map(function(method, metric) {
  found <- clValid(x, 2:8, clMethods = "hierarchical", validation = c("stability", "internal"), method = method, metric = metric)
  data.frame(method, metric, n_clusters = 2:8, adjusted_fom = measures(found)["FOM", , 1],
             silhouette = measures(found)["Silhouette", , 1])
}, settings$method, settings$metric))
write.csv(merit, "clvalid.csv", row.names = FALSE)

algorithms <- list(
  kmeans = function(x, k) kmeans(x, k, nstart = 10, iter.max = 50),
  ward = function(x, k) list(cluster = cutree(hclust(dist(x), "ward.D2"), k))
)
settings <- expand.grid(method = names(algorithms), space = c("scaledPCA", "original"), stringsAsFactors = FALSE)
gaps <- do.call(rbind, Map(function(method, space) {
  table <- clusGap(x, algorithms[[method]], K.max = 6, B = 500, d.power = 2, spaceH0 = space, verbose = FALSE)$Tab
  choose <- function(rule) maxSE(table[, "gap"], table[, "SE.sim"], rule)
  data.frame(method, space, n_clusters = 1:6, table, global = choose("globalSEmax"), first = choose("Tibs2001SEmax"))
}, settings$method, settings$space))
write.csv(gaps, "clusgap.csv", row.names = FALSE)

classes <- sapply(1:5, function(class) (1:80 * 7 + class * 3) %% (class + 7) == 0 | (1:80 %/% 14) == class)
dimnames(classes) <- list(rownames(x), paste0("f", 1:5))
write.csv(classes, "classes.csv")
settings <- expand.grid(method = c("average", "complete"), metric = c("euclidean", "correlation"), n_clusters = 2:8,
                        stringsAsFactors = FALSE)
others <- do.call(rbind, Map(function(method, metric, n_clusters) {
  run <- function(...) measures(clValid(x, n_clusters, "hierarchical", method = method, metric = metric, ...))[, 1, 1]
  # clValid's BHI fails on a cluster of one gene.
  biological <- tryCatch(run(validation = "biological", annotation = classes), error = function(e) c(BHI = NA, BSI = NA))
  data.frame(method, metric, n_clusters, t(c(run(validation = c("stability", "internal")), biological)))
}, settings$method, settings$metric, settings$n_clusters))
write.csv(others, "clvalid_measures.csv", row.names = FALSE)
