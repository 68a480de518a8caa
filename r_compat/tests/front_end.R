# The front end's answers against base R, limma and pamr.
library(genesift)

message_of <- function(code) tryCatch({ code; "" }, condition = conditionMessage)
close_to <- function(a, b) isTRUE(all.equal(as.vector(a), as.vector(b), tolerance = 1e-7))

set.seed(1)
x <- matrix(rnorm(200 * 40, 8), 200, dimnames = list(paste0("g", 1:200), paste0("s", 1:40)))
status <- factor(rep(c("well", "ill"), 20), levels = c("well", "ill", "unused"))
x[1:10, status == "ill"] <- x[1:10, status == "ill"] + 1.5
set <- Biobase::ExpressionSet(x, Biobase::AnnotatedDataFrame(data.frame(status, row.names = colnames(x))))
y <- droplevels(status)

# Ranking equals limma's, from every container.
ranks <- rank_genes(set, "status", "moderated_t")
limma_t <- limma::eBayes(limma::lmFit(x, model.matrix(~y)))$t[ranks$gene, 2]
stopifnot(is.data.frame(ranks), close_to(ranks$moderated_t_score, abs(limma_t)), !is.unsorted(-abs(limma_t)))
experiment <- SummarizedExperiment::SummarizedExperiment(
  list(counts = 2^x, logcounts = x),
  colData = Biobase::pData(set)
)
raw <- rank_genes(2^x, status, "moderated_t")$moderated_t_score
stopifnot(
  close_to(rank_genes(experiment, "status", "moderated_t")$moderated_t_score, ranks$moderated_t_score),
  close_to(rank_genes(experiment, "status", "moderated_t", assay = "counts")$moderated_t_score, raw),
  identical(rank_genes(x, rev(setNames(status, colnames(x))), "moderated_t")$gene, ranks$gene),
  result_summary(rank_genes(x, replace(status, 1:3, NA), "ttest"))$n_unlabelled == 3
)

# Shrunken centroids equal pamr's, and new samples are matched by gene name.
fit <- shrunken_centroids(set[, 1:30], "status", threshold = 2, priors = c(well = 0.3, ill = 0.7))
invisible(capture.output(pam <- pamr::pamr.train(list(x = x[, 1:30], y = y[1:30]), prior = c(0.3, 0.7))))
calls <- predict(fit, set[200:1, 31:40])
file <- save_model(fit, tempfile())
stopifnot(
  identical(calls$sample, colnames(x)[31:40]),
  identical(as.character(calls$predicted), as.character(pamr::pamr.predict(pam, x[, 31:40], 2))),
  close_to(cor(qlogis(calls$p_ill), qlogis(pamr::pamr.predict(pam, x[, 31:40], 2, type = "posterior")[, "ill"])), 1),
  close_to(result_table(fit, "path")$threshold, pam$threshold),
  identical(predict(load_model(file), x[, 31:40])$p_ill, calls$p_ill),
  identical(predict(unserialize(serialize(fit, NULL)), x[, 31:40])$p_ill, calls$p_ill),
  result_summary(predict(fit, x[rownames(x) != fit$gene[1], ]))$coverage < 1,
  grepl("Missing are 'g1'", message_of(predict(fit, x[191:200, ])))
)

# A patient's samples stay in one fold.
patient <- rep(1:10, each = 4)
judged <- cross_validate(set, "status", "centroids", groups = patient, cv = 5, n_repeats = 1)
folds <- judged$fold[match(colnames(x), judged$sample)]
stopifnot(
  all(tapply(folds, patient, function(fold) length(unique(fold))) == 1),
  close_to(result_summary(judged)$accuracy, mean(as.character(judged$label) == as.character(judged$predicted)))
)

# The planted set is the symptom, and enrichment is phyper's.
sets <- c(split(rownames(x), rep(paste("set", 1:20), each = 10)), list(alone = "g200"))
symptoms <- stam(set, "status", ontology = sets, positive = "ill", outer_cv = NULL)
terms <- enrich(set, paste0("g", 4:12), sets)
stopifnot(
  symptoms$term[1] == "set 1",
  terms$term[1] == "set 1",
  close_to(terms$p_value[1], phyper(6, 10, 190, 9, lower.tail = FALSE))
)

# The standard analysis gives each tool's own result, and they make a report together.
everything <- run_study(set, "status", selector = "ttest", folds = 3, repeats = 1, ontology = sets, positive = "ill")
stopifnot(
  identical(everything$rank_genes$gene, rank_genes(set, "status", "ttest")$gene),
  everything$stam$term[1] == "set 1",
  identical(result_table(everything$stam, "calls")$fold, everything$cross_validate$fold),
  mean(predict(everything$fit_signature, x)$predicted == as.character(y)) > 0.9,
  any(grepl("Molecular symptoms", readLines(write_report(set, everything, tempfile(fileext = ".html")))))
)

# Clusters are hclust's, and later steps take a result or plain labels.
tree <- cutree(hclust(dist(x), "complete"), 3)
clusters <- cluster(set, 3, method = "complete")
stable <- cluster_stability(set, clusters, n_replicas = 5)
stopifnot(
  sum(table(clusters$cluster, tree[clusters$gene]) > 0) == 3,
  identical(sort(as.integer(stable$size)), sort(as.vector(table(tree)))),
  identical(sort(as.integer(cluster_coherence(x, rev(tree), n_permutations = 9)$size)), sort(as.vector(table(tree)))),
  run_tool(set, "cluster_agreement", groupby = clusters, reference = tree)$adjusted_rand == 1,
  nrow(cluster(set, 2, axis = "samples")) == 40
)

# A study comes back from h5ad as it went.
back <- read_h5ad(write_h5ad(set, tempfile(fileext = ".h5ad")))
stopifnot(identical(Biobase::exprs(back), x), identical(Biobase::pData(back), Biobase::pData(set)))

# Results that are stored with it replace none of its columns.
set$class <- set$rank_genes_batch <- 40:1
earlier <- rank_genes(set, status, "ttest")
set$rank_genes_batch <- 1:40
back <- suppressWarnings(read_h5ad(write_h5ad(set, tempfile(fileext = ".h5ad"), earlier)))
stopifnot(
  identical(Biobase::pData(back)[names(Biobase::pData(set))], Biobase::pData(set)),
  close_to(Biobase::fData(back)[earlier$gene, "rank_genes_rank"], 1:200)
)

# Another laboratory's data is called, and studies are joined by gene.
elsewhere <- x + 3 * seq_len(nrow(x)) %% 5
aligned <- predict(fit_signature(x, status), elsewhere, align = "cohort")
joined <- combine_studies(list(here = set, there = elsewhere[1:150, ]), class = "ExpressionSet")
stopifnot(
  all(aligned$alignment == "cohort"), mean(aligned$predicted == as.character(status)) > 0.9,
  all(dim(joined) == c(150, 80)), identical(levels(joined$cohort), c("here", "there")),
  grepl("name of its own", message_of(combine_studies(list(x, x))))
)

# Bad input names its cause, and the next call works.
stopifnot(
  grepl("Did you mean 'status'", message_of(rank_genes(set, "Status"))),
  grepl("39 values for 40 samples", message_of(rank_genes(set, status[-1]))),
  grepl("Give an ExpressionSet", message_of(rank_genes(1:3, status))),
  grepl("Did you mean 'n_replicas'", message_of(cluster_stability(set, clusters, nreplicas = 5))),
  grepl("other samples or genes", message_of(cluster_stability(set[-1, ], clusters))),
  grepl("letter case", message_of(rank_genes(x, replace(as.character(y), 2, "ILL"), "ttest"))),
  identical(rank_genes(set, "status", "moderated_t")$gene, ranks$gene)
)
