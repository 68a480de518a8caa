# Real pamr on genesift's folds.

packages <- "pamr"

check <- function(job) {
  data <- list(x = t(job$x), y = factor(job$y))
  folds <- split(seq_along(job$y), job$folds)
  fit <- quietly(pamr::pamr.train(
    data,
    n.threshold = job$n_thresholds, prior = job$priors, threshold.scale = job$threshold_scale,
    offset.percent = job$offset_percent, sign.contrast = job$sign_contrast, remove.zeros = FALSE
  ))
  # pamr.cv forgets these two options unless it is given them again.
  cv <- quietly(pamr::pamr.cv(
    fit, data,
    folds = folds, offset.percent = job$offset_percent, sign.contrast = job$sign_contrast
  ))
  # pamr leaves the choice to its user. This is genesift's rule, on pamr's errors. The last threshold keeps no gene.
  tied <- which(cv$error == min(cv$error))
  if (length(tied) > 1) tied <- setdiff(tied, length(fit$threshold))
  best <- if (min(table(job$y)) >= 5) max(tied) else tied[length(tied) %/% 2 + 1]

  posteriors <- lapply(fit$threshold, function(threshold) {
    posterior <- pamr::pamr.predict(fit, data$x, threshold, type = "posterior")
    posterior[is_clamped(pamr_scores(fit, data$x, threshold)), ] <- NA
    posterior
  })
  held_out <- cv$prob[, , best]
  for (i in seq_along(folds)) {
    scores <- pamr_scores(cv$cv.objects[[i]], data$x[, folds[[i]], drop = FALSE], fit$threshold[best])
    held_out[folds[[i]][is_clamped(scores)], ] <- NA
  }
  calls <- lapply(fit$threshold, function(threshold) as.integer(pamr::pamr.predict(fit, data$x, threshold)))

  list(
    scale = as.vector(fit$sd),
    thresholds = fit$threshold,
    n_genes = fit$nonzero,
    cv_error = cv$error,
    threshold = fit$threshold[best],
    centroids = as.vector(pamr::pamr.predict(fit, data$x, fit$threshold[best], type = "centroid")),
    posteriors = as.vector(t(do.call(rbind, posteriors))),
    held_out = as.vector(t(held_out)),
    calls = unlist(calls)
  )
}
