# Names, labels and paths that look like R, shell or Python code come back unchanged, and run nothing.
library(genesift)

folder <- file.path(tempdir(), "it's `touch ran` $(touch ran) ; & a folder")
dir.create(folder)
setwd(folder)

column <- "`); file.create(\"ran\"); (`'"
labels <- c("BCR/ABL \"x\"; file.create('ran')", "$(touch ran) 100%s \\ \u00e9")
genes <- c("`a`", "it's", "\"q\"", "file.create('ran')", "--help", "NA", "007", "=1+1", "a\tb", "a\nb", "\u03b2")
set.seed(1)
x <- matrix(rnorm(11 * 20), 11, dimnames = list(genes, paste0("`touch ran` ", 1:20)))
y <- rep(labels, 10)
x[, y == labels[1]] <- x[, y == labels[1]] + 3
samples <- setNames(data.frame(y, row.names = colnames(x)), column)
set <- Biobase::ExpressionSet(x, Biobase::AnnotatedDataFrame(samples))

ranks <- rank_genes(set, column, "ttest")
fit <- shrunken_centroids(set, column, outer_cv = NULL)
calls <- predict(load_model(save_model(fit, "--out 'a' `touch ran`")), set)
back <- read_h5ad(write_h5ad(set, "'); file.create('ran'); ('.h5ad"))
report <- write_report(set, list(ranks, fit), "$(touch ran).html")
terms <- enrich(set, genes[1:3], setNames(list(genes[1:3], genes[4:11]), labels))
stopifnot(
  setequal(ranks$gene, genes),
  all(paste0("mean_", labels) %in% names(ranks)),
  identical(as.character(calls$predicted), y),
  identical(calls$sample, colnames(x)),
  identical(Biobase::exprs(back), x),
  identical(Biobase::pData(back)[[column]], y),
  terms$term[1] == labels[1],
  file.size(report) > 1000,
  grepl("file.create", tryCatch(rank_genes(set, "file.create('ran')"), error = conditionMessage), fixed = TRUE),
  !any(basename(list.files(tempdir(), recursive = TRUE)) == "ran")
)
