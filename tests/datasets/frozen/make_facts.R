# Rscript make_facts.R, in this folder, writes facts.tsv: what Bioconductor's own interfaces say of the bundled data.
suppressPackageStartupMessages({
  library(ALL)
  library(GO.db)
  library(org.Hs.eg.db)
})
data(ALL)
md5 <- function(write, values) {
  write(values, file <- tempfile())
  unname(tools::md5sum(file))
}
pairs <- unique(toTable(org.Hs.egGO)[, c("gene_id", "go_id")])
edges <- do.call(rbind, lapply(list(GOBPPARENTS, GOMFPARENTS, GOCCPARENTS), function(map) setNames(toTable(map), 1:3)))
edges <- unique(edges[edges[, 3] %in% c("isa", "part of") & edges[, 2] != "all", 1:2])
facts <- c(
  values = md5(function(x, file) writeBin(x, file, endian = "little"), as.vector(exprs(ALL))),
  probes = md5(writeLines, featureNames(ALL)),
  samples = md5(writeLines, sampleNames(ALL)),
  sample_table = md5(writeLines, toupper(unlist(lapply(pData(ALL), as.character)))),
  annotations = md5(writeLines, sort(paste(pairs$go_id, pairs$gene_id), method = "radix")),
  edges = md5(writeLines, sort(paste(edges[, 1], edges[, 2]), method = "radix"))
)
writeLines(paste(names(facts), facts, sep = "\t"), "facts.tsv")
