# The worker is kept, replaced when it has gone, and never waited for in vain.
library(genesift)

x <- matrix(sin(1:200), 20, dimnames = list(paste0("g", 1:20), paste0("s", 1:10)))
ranked <- function() rank_genes(x, rep(1:2, 5), "ttest")$gene
worker_id <- function() as.integer(readLines(Sys.glob(file.path(tempdir(), "genesift-*", "pid"))))
failure_with <- function(command) {
  old <- options(genesift.command = command)
  on.exit(options(old))
  tryCatch(ranked(), error = conditionMessage)
}

expected <- ranked()
first <- worker_id()
stopifnot(identical(ranked(), expected), worker_id() == first)

# The study that the worker keeps gets no trace of earlier calls, and is sent again if it changes in place.
set <- Biobase::ExpressionSet(x)
Biobase::storageMode(set) <- "environment"
assays <- Biobase::assayData(set)
invisible(cluster(set, 2))
stopifnot(is.character(tryCatch(cluster_stability(set, "cluster"), error = conditionMessage)))
before <- rank_genes(set, rep(1:2, 5), "ttest")
assays$exprs <- x + 1
stopifnot(isTRUE(all.equal(rank_genes(set, rep(1:2, 5), "ttest")$mean_1, before$mean_1 + 1)))

tools::pskill(first, tools::SIGKILL)
for (turn in 1:200) if (!length(Sys.glob(file.path(tempdir(), "genesift-*", "ended")))) Sys.sleep(0.05)
stopifnot(identical(ranked(), expected), worker_id() != first)

stopifnot(
  grepl("was not found", failure_with("no-such-program")),
  grepl("ended before it answered", failure_with(c(file.path(R.home("bin"), "Rscript"), "-e", "quit()")))
)
stop_worker()
stopifnot(!length(Sys.glob(file.path(tempdir(), "genesift-*"))))
