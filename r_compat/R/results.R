# A result is its main table, with everything else in one attribute.

as_result <- function(answer, main = answer$main) {
  structure(
    answer$tables[[main]],
    genesift = answer[intersect(c("tool", "tables", "summary", "params", "model", "state"), names(answer))],
    class = c(if (!is.null(answer$model)) "genesift_model", "genesift_result", "data.frame")
  )
}

details <- function(result) {
  found <- attr(result, "genesift", exact = TRUE)
  if (is.null(found)) {
    stop("This is not a whole genesift result. Give it as it was returned, with no columns selected.", call. = FALSE)
  }
  found
}

result_table <- function(result, name = NULL) {
  tables <- details(result)$tables
  if (is.null(name)) {
    return(tables)
  }
  if (!isTRUE(name %in% names(tables))) {
    stop("This result has no table '", name[1], "'. Choose from ", toString(names(tables)), ".", call. = FALSE)
  }
  tables[[name]]
}

result_summary <- function(result) details(result)$summary

get_result <- function(x, key) as_result(request("get_result", x = study(x), key = key))

model_bytes <- function(model) {
  bytes <- details(model)$model
  if (is.null(bytes)) {
    stop("This result holds no model. Fit one with fit_signature, shrunken_centroids or stam.", call. = FALSE)
  }
  bytes
}

predict.genesift_model <- function(object, newdata, ...) {
  run_tool(study(newdata, "newdata"), "predict", model = model_bytes(object), ...)
}

save_model <- function(model, path) {
  request("save_model", model = model_bytes(model), path = path)
  invisible(path)
}

load_model <- function(path) {
  structure(
    list(path = path),
    genesift = list(model = request("load_model", path = path)$model),
    class = c("genesift_saved_model", "genesift_model")
  )
}

print.genesift_saved_model <- function(x, ...) {
  cat("A genesift model from ", x$path, "; use it with predict().\n", sep = "")
  invisible(x)
}

check_results <- function(results) {
  results <- if (inherits(results, "genesift_result")) list(results) else unname(results)
  if (!all(vapply(results, inherits, NA, "genesift_result"))) {
    stop("Give a result of a genesift function, or a list of such results.", call. = FALSE)
  }
  results
}

write_report <- function(x, results, path = "report.html", ..., sample_values = TRUE) {
  options <- named(..., sample_values = sample_values)
  request("write_report", x = study(x), path = path, results = check_results(results), options = options)
  invisible(path)
}

write_h5ad <- function(x, path, results = NULL, ...) {
  request("write_study", x = study(x), path = path, results = check_results(results), options = named(...))
  invisible(path)
}

read_h5ad <- function(path, class = NULL, ...) {
  request("read_study", path = path, r_class = class, options = named(...))$study
}
