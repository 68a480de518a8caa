# Writes what build.py needs from R's packages into the folder given as the argument.
suppressPackageStartupMessages(library(Biobase))
setwd(commandArgs(trailingOnly = TRUE)[1])
tsv <- function(table, file, ...) write.table(table, file, sep = "\t", row.names = FALSE, qmethod = "double", ...)

data(ALL, package = "ALL")
writeBin(as.vector(exprs(ALL)), "values.bin", endian = "little")
samples <- pData(ALL)
tsv(cbind(sample = rownames(samples), samples), "samples.tsv", na = "<NA>")
describe <- function(name) paste(c(name, class(samples[[name]]), levels(samples[[name]])), collapse = "\t")
writeLines(vapply(names(samples), describe, ""), "columns.tsv")

data(hgu95All, package = "annotate")
probes <- featureNames(ALL)
entrez <- vapply(mget(probes, hgu95All, ifnotfound = NA), function(id) as.character(id[1]), "")
accessions <- read.delim(system.file("extdata", "hgu95av2_ID", package = "AnnotationDbi", mustWork = TRUE), header = FALSE)
tsv(data.frame(probe = probes, entrez, accession = accessions[match(probes, accessions[, 1]), 2]), "probes.tsv")

writeLines(c(
  system.file("extdata", "GO.sqlite", package = "GO.db", mustWork = TRUE),
  system.file("extdata", "org.Hs.eg.sqlite", package = "org.Hs.eg.db", mustWork = TRUE),
  file.path(R.home("share"), "licenses", "Artistic-2.0")
), "paths.txt")
packages <- c("ALL", "annotate", "AnnotationDbi", "GO.db", "org.Hs.eg.db")
writeLines(paste(packages, vapply(packages, function(name) format(packageVersion(name)), ""), sep = "\t"), "versions.tsv")
