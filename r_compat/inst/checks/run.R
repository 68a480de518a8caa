# Run one cross-check: Rscript run.R FOLDER NAME IN OUT
#
# FOLDER/NAME.R defines `packages` and `check(job)`. Genes, samples, classes and terms arrive as numbers.

arguments <- commandArgs(trailingOnly = TRUE)
source(file.path(arguments[1], "pamr_tools.R"))
source(file.path(arguments[1], paste0(arguments[2], ".R")))

for (package in packages) {
  if (!suppressMessages(requireNamespace(package, quietly = TRUE))) {
    stop("The R package ", package, " is not installed. `genesift doctor` gives the command.", call. = FALSE)
  }
}
result <- suppressWarnings(check(readRDS(arguments[3])))
result$versions <- c(
  list(R = as.character(getRversion())),
  sapply(packages, function(package) as.character(utils::packageVersion(package)), simplify = FALSE)
)
saveRDS(result, arguments[4], compress = FALSE)
