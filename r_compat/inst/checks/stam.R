# A reference implementation of the structured analysis over the Gene Ontology, in plain R with pamr at every leaf.
# Above the leaves it follows the definitions in docs/centroids.md, whose numbers the comments use, in the same steps
# as the Python code. It is not Bioconductor's retired package stam.

packages <- "pamr"

# 1. The graph, as a list of nodes, children first. A leaf has `columns`, an inner node `children`.
# Terms are numbered, parents before children. Node ids are "<term>", "<term>:direct" and ":root".
build_graph <- function(n_terms, edges, annotations) {
  nodes <- list()
  stands_for <- rep(NA_character_, n_terms)
  members_of <- function(terms) unique(stands_for[terms][!is.na(stands_for[terms])])
  tops <- setdiff(seq_len(n_terms), edges$child)
  for (term in rev(seq_len(n_terms))) {
    id <- as.character(term)
    is_root <- identical(tops, term)
    members <- members_of(edges$child[edges$parent == term])
    columns <- annotations$column[annotations$term == term]
    if (length(columns)) {
      leaf <- if (length(members) || is_root) paste0(id, ":direct") else id
      nodes[[leaf]] <- list(columns = columns, term = term)
      members <- c(members, leaf)
    }
    if (length(members) > 1 || is_root) nodes[[id]] <- list(children = members)
    stands_for[term] <- if (length(members) > 1) id else members[1]
  }
  if (length(tops) > 1) nodes[[":root"]] <- list(children = members_of(tops))
  nodes
}

# 3. Quality, with beta the class frequencies. `p` is the probability of disease.
deviance <- function(p, ill) -2 * mean(log(pmax(ifelse(ill, p, 1 - p), 1e-6)))
null_deviance <- function(ill) deviance(mean(ill), ill)
quality <- function(p, ill) 1 - deviance(p, ill) / null_deviance(ill)

# 2. A leaf: pamr on its columns alone, at the threshold with the best out-of-fold quality.
fit_leaf <- function(x, ill, folds) {
  # pamr needs two genes. A gene taken twice has the same s0 and thresholds, and twice the evidence.
  twice <- nrow(x) == 1
  data <- list(x = if (twice) x[c(1, 1), ] else x, y = factor(ill, c(FALSE, TRUE)))
  fit <- quietly(pamr::pamr.train(data, remove.zeros = FALSE))
  cv <- quietly(pamr::pamr.cv(fit, data, folds = folds))

  # pamr's posterior; but from its centroids where a gene counted twice, or its limit on scores took effect.
  probability <- function(posterior, model, samples, threshold) {
    if (!twice && all(posterior > 1e-12 & posterior < 1 - 1e-12 & posterior != 0.5)) {
      return(posterior)
    }
    scores <- pamr_scores(model, data$x[, samples, drop = FALSE], threshold)
    odds <- scores[, 2] - scores[, 1]
    if (twice) {
      return(stats::plogis((odds + stats::qlogis(mean(ill))) / 2))
    }
    ifelse(is_clamped(scores), stats::plogis(odds), posterior)
  }
  held_out <- cv$prob[, 2, ]
  for (i in seq_along(folds)) {
    rows <- folds[[i]]
    for (j in seq_along(fit$threshold)) {
      held_out[rows, j] <- probability(held_out[rows, j], cv$cv.objects[[i]], rows, fit$threshold[j])
    }
  }
  qualities <- apply(held_out, 2, quality, ill)
  best <- max(which(qualities >= max(qualities) - 1e-12))
  threshold <- fit$threshold[best]
  posterior <- pamr::pamr.predict(fit, data$x, threshold, type = "posterior")[, 2]
  # The last threshold is the largest contrast, so only rounding could leave a gene there.
  kept <- if (best < length(qualities)) pamr::pamr.predict(fit, data$x, threshold, type = "nonzero")
  centroids <- pamr::pamr.predict(fit, data$x, threshold, type = "centroid")
  heaviness <- abs(centroids[, 2] - centroids[, 1]) / fit$sd^2 * (fit$sd - fit$offset)
  list(
    heaviest = which.max(heaviness), threshold = threshold, quality = round(qualities[best], 12),
    kept = kept[kept <= nrow(x)], held_out = held_out[, best],
    fitted = probability(posterior, fit, seq_along(ill), threshold)
  )
}

# 4. Inner nodes, children first.
propagate <- function(nodes, delta, ill) {
  excess <- function(node) if (isTRUE(node$eligible) || length(node$weights)) max(node$quality - delta, 0) else 0
  for (id in names(nodes)) {
    weights <- vapply(nodes[nodes[[id]]$children], excess, 0)
    weights <- weights[weights > 0] / sum(weights)
    if (length(weights)) {
      mixed <- function(part) drop(sapply(nodes[names(weights)], `[[`, part) %*% weights)
      nodes[[id]]$weights <- weights
      nodes[[id]]$held_out <- mixed("held_out")
      nodes[[id]]$fitted <- mixed("fitted")
      nodes[[id]]$quality <- quality(mixed("held_out"), ill)
    }
  }
  nodes
}

root_of <- function(nodes) nodes[[length(nodes)]]

# The share of the root's probability that passes through each surviving node.
root_shares <- function(nodes) {
  shares <- stats::setNames(numeric(length(nodes)), names(nodes))
  shares[length(nodes)] <- length(root_of(nodes)$weights) > 0
  for (id in rev(names(nodes))) {
    weights <- nodes[[id]]$weights
    shares[names(weights)] <- shares[names(weights)] + shares[id] * weights
  }
  shares[shares > 0]
}

# 5. Leaves with the same surviving genes are one symptom. `genes` gives each column's gene.
gene_set <- function(leaf, genes) paste(sort(unique(genes[leaf$columns[leaf$kept]])), collapse = " ")

# The quality that the best of the leaves reaches by chance.
chance_quality <- function(n_leaves, ill) 2 * log(n_leaves) / (length(ill) * null_deviance(ill))

# Which leaves owe most of their signal to the columns of leaves that differ as a whole?
borrowers <- function(leaves, x, ill, genes) {
  squares <- apply(x, 2, function(values) min(stats::t.test(values ~ ill, var.equal = TRUE)$statistic^2, 1e6))
  strong <- squares > 4
  counts <- sapply(leaves, function(leaf) sum(strong[leaf$columns]))
  sizes <- sapply(leaves, function(leaf) length(leaf$columns))
  qualities <- sapply(leaves, `[[`, "quality")
  tails <- stats::pbinom(counts - 1, sizes, mean(strong), lower.tail = FALSE)
  as_a_whole <- counts >= sizes / 2 & tails < 0.01 / length(leaves) & qualities > chance_quality(length(leaves), ill)

  claimed <- integer()
  claimants <- character()
  borrows <- function(leaf) {
    taken <- sum(squares[intersect(leaf$columns, claimed)] - 1)
    taken > 0 && taken > sum(squares[leaf$columns] - 1) / 2
  }
  for (i in intersect(order(tails, -qualities), which(as_a_whole))) {
    if (borrows(leaves[[i]])) next
    claimed <- union(claimed, leaves[[i]]$columns)
    claimants <- c(claimants, gene_set(leaves[[i]], genes))
  }
  sapply(leaves, function(leaf) borrows(leaf) && !gene_set(leaf, genes) %in% claimants)
}

redundancy <- function(leaves, ill) {
  if (length(leaves) == 1) {
    return(1)
  }
  mean(utils::combn(leaves, 2, function(pair) {
    p <- pair[[1]]$held_out[ill]
    q <- pair[[2]]$held_out[ill]
    mean(p * q + (1 - p) * (1 - q))
  }))
}

# 6. Calibration. Without a leaf above chance, no delta leaves a symptom.
calibrate <- function(nodes, ill, genes, max_symptoms, alpha) {
  leaves <- Filter(function(node) !is.null(node$columns), nodes)
  floor <- chance_quality(length(leaves), ill)
  leaves <- Filter(function(leaf) leaf$eligible && leaf$quality > floor, leaves)
  if (!length(leaves)) {
    return(Inf)
  }
  leaves <- leaves[order(-sapply(leaves, `[[`, "quality"))]
  leaves <- leaves[!duplicated(sapply(leaves, gene_set, genes))]
  qualities <- unname(sapply(leaves, `[[`, "quality"))
  deltas <- utils::head(c(qualities[-1], floor), max_symptoms)
  deltas <- if (any(deltas < qualities[1])) unique(deltas[deltas < qualities[1]]) else qualities[1] - 1e-12
  scores <- sapply(deltas, function(delta) {
    root <- root_of(propagate(nodes, delta, ill))
    alpha * (1 - root$quality) + (1 - alpha) * redundancy(leaves[qualities > delta], ill)
  })
  deltas[which.min(scores)]
}

# 7. The root's cut-off.
cutoff <- function(p, ill) {
  values <- sort(unique(p))
  if (length(values) == 1) {
    return(0.5)
  }
  cuts <- (values[-1] + values[-length(values)]) / 2
  errors <- sapply(cuts, function(cut) mean(p[ill] <= cut) + mean(p[!ill] > cut))
  best <- cuts[errors <= min(errors) + 1e-12]
  (best[length(best) %/% 2 + 1] + (mean(p[ill]) + mean(p[!ill])) / 2) / 2
}

# The model from the chosen leaves alone, with its root's out-of-fold quality and balanced error.
model_of <- function(nodes, chosen, job) {
  ill <- job$ill
  for (id in names(chosen)) nodes[[id]]$eligible <- chosen[[id]]
  delta <- if (is.numeric(job$delta)) job$delta else calibrate(nodes, ill, job$genes, job$max_symptoms, job$alpha)
  nodes <- propagate(nodes, delta, ill)
  model <- list(nodes = nodes, delta = delta, shares = root_shares(nodes), cut = NA_real_, quality = 0, error = 1)
  if (length(model$shares)) {
    p <- root_of(nodes)$held_out
    model$cut <- cutoff(p, ill)
    model$quality <- root_of(nodes)$quality
    model$error <- mean(p[ill] <= model$cut) + mean(p[!ill] > model$cut)
  }
  model
}

# 8. Supported leaves alone; else also those with a leading gene of their own; else all.
favour_supported <- function(nodes, eligible, job) {
  leaves <- nodes[names(eligible)]
  supported <- vapply(leaves, function(leaf) job$supported[leaf$term], NA)
  plain <- model_of(nodes, eligible, job)
  kept <- intersect(names(leaves), names(plain$shares))
  named <- tapply(supported[kept], vapply(leaves[kept], gene_set, "", job$genes), any)
  if (all(named)) {
    return(plain)
  }
  leading <- vapply(leaves, function(leaf) job$genes[leaf$columns[leaf$heaviest]], 0)
  for (wanted in list(supported, supported | !leading %in% leading[eligible & supported])) {
    other <- model_of(nodes, eligible & wanted, job)
    if (length(other$shares) && other$quality >= plain$quality - 0.02 && other$error <= plain$error + 1e-12) {
      return(other)
    }
  }
  plain
}

check <- function(job) {
  ill <- job$ill
  folds <- split(seq_along(ill), job$folds)
  nodes <- build_graph(job$n_terms, job$edges, job$annotations)
  leaves <- names(Filter(function(node) !is.null(node$columns), nodes))
  for (id in leaves) {
    nodes[[id]] <- c(nodes[[id]], fit_leaf(t(job$x[, nodes[[id]]$columns, drop = FALSE]), ill, folds))
  }
  borrowing <- borrowers(nodes[leaves], job$x, ill, job$genes)
  least <- if (is.numeric(job$delta)) job$delta else chance_quality(length(leaves), ill)
  eligible <- vapply(nodes[leaves], function(leaf) length(leaf$kept) > 0 && leaf$quality > least, NA) & !borrowing
  model <- favour_supported(nodes, eligible, job)
  nodes <- model$nodes
  shares <- model$shares

  shown <- nodes[union(leaves, names(shares))]
  numbers <- function(part) vapply(shown, function(node) c(node[[part]], NA_real_)[1], 0, USE.NAMES = FALSE)
  by_node <- function(part) t(unname(sapply(shown, `[[`, part)))
  edges <- lapply(names(shares), function(id) {
    weights <- nodes[[id]]$weights
    data.frame(parent = rep(id, length(weights)), child = as.character(names(weights)), weight = as.numeric(weights))
  })
  symptoms <- intersect(leaves, names(shares))
  sets <- vapply(nodes[symptoms], gene_set, "", job$genes)
  list(
    nodes = data.frame(
      row.names = names(shown), is_leaf = names(shown) %in% leaves, threshold = numbers("threshold"),
      quality = numbers("quality"), share = as.vector(shares[names(shown)])
    ),
    held_out = as.vector(by_node("held_out")),
    fitted = as.vector(by_node("fitted")),
    edges = do.call(rbind, edges),
    symptom_weights = sort(as.numeric(tapply(shares[symptoms], sets, sum))),
    delta = model$delta,
    cutoff = model$cut,
    calls = root_of(nodes)$fitted > model$cut
  )
}
