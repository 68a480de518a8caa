# R's usual generics for results and models.

print.genesift_result <- function(x, n = 10, ...) {
  found <- attr(x, "genesift", exact = TRUE)
  whole <- !is.null(found) && nrow(x) %in% vapply(found$tables, nrow, 0L)
  if (!whole) {
    return(NextMethod())
  }
  cat("genesift's ", found$tool, ": ", format(nrow(x), big.mark = ","), " rows\n", sep = "")
  print(as.data.frame(utils::head(x, n)), ...)
  cat("Tables for result_table(): ", toString(names(found$tables)), "\n", sep = "")
  invisible(x)
}

summary.genesift_result <- function(object, ...) {
  if (is.null(attr(object, "genesift", exact = TRUE))) {
    return(NextMethod())
  }
  words <- unlist(request("describe", result = object)$paragraphs)
  structure(result_summary(object), words = words, class = "genesift_summary")
}

print.genesift_summary <- function(x, ...) {
  for (paragraph in attr(x, "words")) cat(strwrap(paragraph), "", sep = "\n")
  invisible(x)
}

plot.genesift_result <- function(x, y = NULL, which = 1, ...) {
  if (is.null(attr(x, "genesift", exact = TRUE))) {
    return(NextMethod())
  }
  figure <- request("draw", result = x, which = which, x = if (!is.null(y)) study(y, "y"))
  pixels <- figure$pixels
  colours <- unique(as.vector(pixels))
  image <- grDevices::as.raster(matrix(sprintf("#%06X", colours)[match(pixels, colours)], nrow(pixels)))
  old <- graphics::par(mar = rep(0, 4))
  on.exit(graphics::par(old))
  graphics::plot(image)
  invisible(figure$captions)
}

coef.genesift_model <- function(object, ...) {
  found <- request("weights", model = model_bytes(object), result = if (inherits(object, "genesift_result")) object)
  values <- matrix(found$values, length(found$genes), dimnames = list(found$genes, found$classes))
  if (ncol(values) == 1) values[, 1] else values
}
