# The analyses. Each is the Python function of the same name in genesift.tl.

ask <- function(x, tool, options, after = NULL) {
  request(
    "run_tool",
    tool = tool, x = study(x), options = options, after = check_results(after), main_assay = main_assay(x)
  )
}

run_tool <- function(x, tool, ..., after = NULL) as_result(ask(x, tool, named(...), after))

run_study <- function(x, groupby, ...) {
  into <- tempfile("results")
  dir.create(into)
  on.exit(unlink(into, recursive = TRUE))
  options <- named(groupby = groupby, ...)
  answers <- request("run_study", x = study(x), options = options, into = into, main_assay = main_assay(x))$results
  Map(answers, names(answers), f = function(answer, key) {
    for (name in list.files(file.path(into, key))) answer[[name]] <- read_bytes(file.path(into, key, name))
    as_result(answer)
  })
}

combine_studies <- function(studies, class = NULL) {
  labels <- names(studies)
  if (!is.list(studies) || is.null(labels) || !all(nzchar(labels)) || anyDuplicated(labels)) {
    stop("Give a list of studies, each with a name of its own, as in list(first = x, second = y).", call. = FALSE)
  }
  request("combine_studies", studies = unname(Map(study, studies, labels)), names = labels, r_class = class)$study
}

rank_genes <- function(x, groupby, methods = "fusion", ...) {
  run_tool(x, tool = "rank_genes", groupby = groupby, methods = methods, ...)
}

markers <- function(x, groupby, ...) run_tool(x, tool = "markers", groupby = groupby, ...)

rank_gene_sets <- function(x, groupby, gene_sets = NULL, ...) {
  run_tool(x, tool = "rank_gene_sets", groupby = groupby, gene_sets = gene_sets, ...)
}

audit <- function(x, groupby, ...) run_tool(x, tool = "audit", groupby = groupby, ...)

cross_validate <- function(x, groupby, model = "signature", groups = NULL, ..., model_options = list()) {
  run_tool(
    x,
    tool = "cross_validate", groupby = groupby, model = model, groups = groups, model_options = model_options, ...
  )
}

fit_signature <- function(x, groupby, ...) run_tool(x, tool = "fit_signature", groupby = groupby, ...)

shrunken_centroids <- function(x, groupby, ...) run_tool(x, tool = "shrunken_centroids", groupby = groupby, ...)

stam <- function(x, groupby, ...) run_tool(x, tool = "stam", groupby = groupby, ...)

cluster <- function(x, n_clusters, ..., axis = "genes") {
  as_result(ask(x, "cluster", named(n_clusters = n_clusters, axis = axis, ...)), main = axis)
}

figure_of_merit <- function(x, n_clusters = NULL, ...) {
  run_tool(x, tool = "figure_of_merit", n_clusters = n_clusters, ...)
}

gap_statistic <- function(x, n_clusters = NULL, ...) run_tool(x, tool = "gap_statistic", n_clusters = n_clusters, ...)

compare_clusterings <- function(x, n_clusters = NULL, ...) {
  run_tool(x, tool = "compare_clusterings", n_clusters = n_clusters, ...)
}

cluster_stability <- function(x, clusters, ...) run_tool(x, tool = "cluster_stability", groupby = clusters, ...)

cluster_coherence <- function(x, clusters, ...) run_tool(x, tool = "cluster_coherence", groupby = clusters, ...)

enrich <- function(x, clusters, gene_sets = NULL, ...) {
  run_tool(x, tool = "enrich", groupby = clusters, gene_sets = gene_sets, ...)
}
