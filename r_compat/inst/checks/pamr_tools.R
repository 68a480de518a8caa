# What the checks of shrunken centroids and of the structured analysis both need around pamr.

quietly <- function(code) {
  utils::capture.output(value <- code)
  value
}

softmax <- function(scores) {
  weights <- exp(scores - apply(scores, 1, max))
  weights / rowSums(weights)
}

# The discriminant scores (samples x classes) of the centroids that pamr fitted, at one threshold.
pamr_scores <- function(fit, x, threshold) {
  if (!is.null(fit$norm.cent)) x <- abs(x - fit$norm.cent)
  shrunken <- (pamr::pamr.predict(fit, x, threshold, type = "centroid") - fit$centroid.overall) / fit$sd
  scores <- crossprod((x - fit$centroid.overall) / fit$sd, shrunken)
  sweep(scores, 2, colSums(shrunken^2) / 2 - log(as.vector(fit$prior)))
}

# pamr limits scores to +-500 before its softmax. Which samples' posteriors does that change?
is_clamped <- function(scores) {
  rowSums(abs(softmax(scores) - softmax(pmin(pmax(scores, -500), 500)))) > 1e-12
}
