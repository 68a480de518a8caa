# Describe arguments for the worker. Studies, models and earlier results go to files of their own.

is_study <- function(x) {
  # An object that was read from a file has no methods until its package is loaded.
  if (isS4(x)) requireNamespace(attr(class(x), "package"), quietly = TRUE)
  length(dim(x)) == 2L && !is.data.frame(x) && (is.matrix(x) || isS4(x))
}

study <- function(x, argument = "x") {
  if (!is_study(x)) {
    stop(sprintf(
      "%s is a %s. Give an ExpressionSet, a SummarizedExperiment, or a matrix with genes in rows.",
      argument, class(x)[1]
    ), call. = FALSE)
  }
  x
}

# The assay that becomes X in Python, where the others are layers.
main_assay <- function(x) {
  if (!inherits(x, "SummarizedExperiment")) {
    return("exprs")
  }
  names <- SummarizedExperiment::assayNames(x)
  if ("X" %in% names) "X" else names[1]
}

# Assays that are delayed or on disk refer to code or to other files, so they are loaded first.
realized <- function(x) {
  if (inherits(x, "SummarizedExperiment")) {
    assays <- SummarizedExperiment::assays(x, withDimnames = FALSE)
    for (i in which(vapply(assays, inherits, NA, "DelayedArray"))) {
      SummarizedExperiment::assay(x, i, withDimnames = FALSE) <- as.matrix(assays[[i]])
    }
  }
  x
}

# A study's content. Some containers keep their assays in an environment, where these can change in place.
snapshot <- function(x) {
  if (inherits(x, "SummarizedExperiment")) {
    return(list(x, as.list(SummarizedExperiment::assays(x, withDimnames = FALSE))))
  }
  if (!is.null(x)) list(x, as.list(attr(x, "assayData", exact = TRUE)))
}

encode <- function(value, folder) {
  in_file <- function(kind, write) {
    path <- tempfile(kind, folder, ".rds")
    connection <- file(path, "wb")
    on.exit(close(connection))
    write(connection)
    list(kind = kind, file = basename(path))
  }
  if (is.null(value) || identical(value, NA)) {
    return(list(kind = "null"))
  }
  if (inherits(value, "genesift_result")) value <- details(value)$state
  if (is.raw(value)) {
    return(in_file("file", function(connection) writeBin(value, connection)))
  }
  if (is_study(value)) {
    return(in_file("study", function(connection) serialize(realized(value), connection, xdr = FALSE)))
  }
  if (is.data.frame(value)) {
    return(list(kind = "table", value = value))
  }
  node <- if (is.list(value)) {
    list(kind = "list", items = lapply(unname(value), encode, folder))
  } else if (is.atomic(value)) {
    list(kind = "vector", value = as.vector(value))
  } else {
    stop("An argument is a ", class(value)[1], ". Give a vector, a list or a data frame.", call. = FALSE)
  }
  node$names <- names(value)
  if (is.factor(value)) node$levels <- levels(value)
  node
}

# The arguments in `...`, which must have names.
named <- function(...) {
  options <- list(...)
  if (length(options) && (is.null(names(options)) || !all(nzchar(names(options))))) {
    stop("Each further argument needs its name, as in n_genes = 20.", call. = FALSE)
  }
  if (inherits(options[["groupby"]], "Surv")) options$groupby <- from_surv(options$groupby)
  options
}

from_surv <- function(times) {
  if (attr(times, "type") != "right") stop("Only right-censored times can be used, as in Surv(time, event).", call. = FALSE)
  values <- unclass(times)
  list(time = values[, "time"], event = values[, "status"])
}

continuous <- function(values) list(number = values)
