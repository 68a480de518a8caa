# The R half of the bridge. Names and values arrive as data; nothing here parses or evaluates text.
# As a script, `Rscript bridge.R IN OUT` builds the object that IN describes and saves it.

need <- function(package) {
  if (!isNamespaceLoaded(package) && !suppressMessages(requireNamespace(package, quietly = TRUE))) {
    stop(sprintf("The R package %s is not installed. In R, run BiocManager::install(\"%s\").", package, package),
      call. = FALSE
    )
  }
}

# Make the S4 objects that Python can only ask for, through the attribute `genesift_wrap`.
unwrap <- function(x) {
  wrap <- attr(x, "genesift_wrap", exact = TRUE)
  if (is.list(x) && length(x) && !identical(wrap, "List")) {
    kept <- attributes(x)
    x <- lapply(unclass(x), unwrap)
    attributes(x) <- kept
  }
  if (is.null(wrap)) {
    return(x)
  }
  attr(x, "genesift_wrap") <- NULL
  need(switch(wrap, sparse = "Matrix", data.frame = "base", "IRanges"))
  switch(wrap,
    sparse = methods::new(
      methods::getClass(if (is.logical(x$x)) "lgCMatrix" else "dgCMatrix", where = asNamespace("Matrix")),
      i = x$i, p = x$p, x = x$x, Dim = x$Dim, Dimnames = otherwise(attr(x, "Dimnames"), list(NULL, NULL))
    ),
    data.frame = as.data.frame(x[[1]]),
    DataFrame = s4_table(x, if (.row_names_info(x) > 0) rownames(x)),
    Rle = S4Vectors::Rle(x),
    List = methods::as(x, "CompressedList")
  )
}

otherwise <- function(x, default) if (is.null(x)) default else x

s4_table <- function(table, names = NULL) {
  result <- S4Vectors::make_zero_col_DFrame(.row_names_info(table, 2L))
  if (length(table)) result@listData <- as.list(table)
  result@rownames <- names
  result
}

annotated_table <- function(part, labels) {
  about <- part$descriptions
  if (is.null(about)) about <- data.frame(row.names = seq_along(part$table))
  if (is.null(about[["labelDescription"]])) {
    about$labelDescription <- otherwise(about[["description"]], rep(NA_character_, nrow(about)))
  }
  rownames(about) <- make.unique(as.character(names(part$table)))
  result <- prototypes$table
  result@data <- part$table
  result@varMetadata <- about
  result@dimLabels <- otherwise(part$dim_labels, labels)
  result
}

# Biobase's constructors take longer than copying a whole microarray study, so they run once.
prototypes <- new.env()

expression_set <- function(parts) {
  need("Biobase")
  if (is.null(prototypes$set)) {
    prototypes$table <- Biobase::AnnotatedDataFrame()
    prototypes$set <- Biobase::ExpressionSet()
  }
  result <- prototypes$set
  samples <- c("sampleNames", "sampleColumns")
  result@assayData <- list2env(parts$assays, parent = emptyenv())
  lockEnvironment(result@assayData, bindings = TRUE)
  result@phenoData <- annotated_table(parts$obs, samples)
  result@featureData <- annotated_table(parts$var, c("featureNames", "featureColumns"))
  result@protocolData <- annotated_table(otherwise(parts$protocol, list(table = parts$obs$table[0])), samples)
  result@annotation <- otherwise(parts$annotation, character())
  for (name in names(parts$experiment)) methods::slot(result@experimentData, name) <- parts$experiment[[name]]
  methods::validObject(result)
  result
}

described_table <- function(part, names = NULL) {
  result <- s4_table(part$table, names)
  if (!is.null(part$descriptions)) S4Vectors::mcols(result) <- s4_table(part$descriptions)
  result
}

genomic_ranges <- function(part, count) {
  if (is.null(part$start)) {
    result <- IRanges::relist(GenomicRanges::GRanges(), IRanges::PartitioningByEnd(integer(count)))
  } else {
    info <- part$seqinfo
    if (all(part$seqnames %in% info$seqnames) && !is.null(info)) {
      # GenomicRanges imports Seqinfo() from GenomeInfoDb or, since Bioconductor 3.22, from the package Seqinfo.
      seqinfo <- get("Seqinfo", envir = asNamespace("GenomicRanges"), mode = "function")
      info <- seqinfo(info$seqnames, info$seqlengths, info$is_circular, info$genome)
    } else {
      info <- NULL
    }
    result <- GenomicRanges::GRanges(
      as.character(part$seqnames), IRanges::IRanges(part$start, part$end), as.character(part$strand),
      seqinfo = info
    )
    if (!is.null(part$owner)) {
      S4Vectors::mcols(result) <- s4_table(part$columns)
      result <- IRanges::relist(result[order(part$owner)], IRanges::PartitioningByWidth(tabulate(part$owner, count)))
    }
  }
  S4Vectors::metadata(result) <- otherwise(part$metadata, list())
  result
}

summarized_experiment <- function(parts) {
  need("SummarizedExperiment")
  genes <- described_table(parts$var)
  samples <- described_table(parts$obs, parts$obs$names)
  make <- function(...) {
    SummarizedExperiment::SummarizedExperiment(
      parts$assays, ...,
      colData = samples, metadata = parts$metadata, checkDimnames = FALSE
    )
  }
  if (is.null(parts$ranges)) {
    genes@rownames <- parts$var$names
    return(make(rowData = genes))
  }
  located <- genomic_ranges(parts$ranges, nrow(genes))
  names(located) <- parts$var$names
  S4Vectors::mcols(located) <- genes
  make(rowRanges = located)
}

as_hits <- function(graph) {
  S4Vectors::SelfHits(graph@i + 1L, rep(seq_len(ncol(graph)), diff(graph@p)), nrow(graph), x = graph@x)
}

single_cell_experiment <- function(parts) {
  need("SingleCellExperiment")
  result <- methods::as(summarized_experiment(parts), "SingleCellExperiment")
  SingleCellExperiment::reducedDims(result, withDimnames = FALSE) <- parts$embeddings
  SingleCellExperiment::mainExpName(result) <- parts$main_name
  for (name in names(parts$obsp)) SingleCellExperiment::colPair(result, name) <- as_hits(parts$obsp[[name]])
  for (name in names(parts$varp)) SingleCellExperiment::rowPair(result, name) <- as_hits(parts$varp[[name]])
  result
}

build <- function(parts) {
  parts <- unwrap(parts)
  switch(parts$class,
    ExpressionSet = expression_set(parts),
    SummarizedExperiment = summarized_experiment(parts),
    SingleCellExperiment = single_cell_experiment(parts)
  )
}

# For the live bridge: large vectors travel beside the serialised bytes, so that each is copied once.
receive <- function(bytes, large) unserialize(bytes, refhook = function(key) large[[as.integer(key)]])

send <- function(x) {
  large <- list()
  hook <- function(holder) {
    if (inherits(holder, "genesift_large")) {
      large[[length(large) + 1L]] <<- holder$value
      as.character(length(large))
    }
  }
  bytes <- serialize(x, NULL, xdr = FALSE, version = 3, refhook = hook)
  # rpy2 can copy integers in one piece, but not raw bytes.
  list(readBin(c(bytes, raw(3)), "integer", ceiling(length(bytes) / 4)), large)
}

send_attributes <- function(x) send(attributes(x))

set_aside <- function(x) {
  if (isS4(x) && length(dim(x)) == 2L && !inherits(x, c("dgCMatrix", "lgCMatrix", "DataFrame"))) {
    sparse <- methods::is(x, "sparseMatrix") || (methods::is(x, "DelayedArray") && DelayedArray::is_sparse(x))
    x <- if (sparse) methods::as(methods::as(x, "CsparseMatrix"), "generalMatrix") else as.matrix(x)
  }
  if (inherits(x, "dgCMatrix")) {
    for (name in c("i", "x")) attr(x, name) <- set_aside(attr(x, name))
  } else if (typeof(x) %in% c("double", "integer") && length(x) > 10000L) {
    x <- structure(list2env(list(value = x), parent = emptyenv()), class = "genesift_large")
  }
  x
}

is_study <- function(x) methods::is(x, "eSet") || methods::is(x, "SummarizedExperiment")

send_study <- function(x) {
  assays <- attr(attr(x, "assays", exact = TRUE), "data", exact = TRUE)
  if (!is.null(attr(x, "assayData", exact = TRUE))) {
    assays <- as.list(attr(x, "assayData"))
    attr(x, "assayData") <- lapply(assays[order(names(assays), method = "radix")], set_aside)
  } else if (!is.null(assays)) {
    attr(x, "assays") <- structure(list(), data = lapply(attr(assays, "listData"), set_aside))
  } else if (is.matrix(x) || inherits(x, "dgCMatrix")) {
    x <- set_aside(x)
  }
  send(x)
}

if (sys.nframe() == 0L) {
  paths <- commandArgs(trailingOnly = TRUE)
  job <- readRDS(paths[1])
  object <- build(job$parts)
  file <- gzfile(paths[2], "wb", compression = 1)
  if (is.null(job$name)) {
    saveRDS(object, file)
  } else {
    save(list = job$name, envir = list2env(stats::setNames(list(object), job$name)), file = file)
  }
  close(file)
}
