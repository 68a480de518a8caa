# The selectors' statistics from limma, genefilter and base R. A result is NA where R has no answer for a gene.

packages <- c("limma", "genefilter")

moderated <- function(x, y) {
  fit <- limma::lmFit(x, stats::model.matrix(~y))
  fit <- limma::eBayes(fit[, -1])
  found <- if (nlevels(y) == 2) cbind(abs(fit$t), fit$p.value) else cbind(fit$F, fit$F.p.value)
  # With more classes, limma's F takes the correlations of a complete design, so it is not exact where values are missing.
  if (nlevels(y) > 2) found[!stats::complete.cases(x), ] <- NA
  found
}

pooled <- function(x, y) {
  test <- if (nlevels(y) == 2) genefilter::rowttests(x, y, na.rm = TRUE) else genefilter::rowFtests(x, y)
  cbind(abs(test$statistic), test$p.value)
}

# The largest of a statistic over each class against the rest, with what goes with it.
best_against_rest <- function(values, y, statistic) {
  classes <- if (nlevels(y) == 2) levels(y)[1] else levels(y)
  found <- sapply(classes, function(class) statistic(values[y == class], values[y != class]))
  found[, which.max(found[1, ])]
}

# Each takes one gene's observed values and their classes, and gives a score and a p-value.
single_gene <- list(
  ttest = function(values, y) {
    test <- if (nlevels(y) == 2) stats::t.test(values ~ y) else stats::oneway.test(values ~ y)
    c(abs(test$statistic), test$p.value)
  },
  kruskal = function(values, y) {
    test <- stats::kruskal.test(values, y)
    c(test$statistic, test$p.value)
  },
  ks = function(values, y) {
    # Under ties R conditions on them and SciPy does not, so only the distance is comparable.
    exact <- nlevels(y) == 2 && !anyDuplicated(values) && length(values) <= 300
    best_against_rest(values, y, function(own, rest) {
      test <- stats::ks.test(own, rest, exact = exact)
      c(test$statistic, if (exact) test$p.value else NA)
    })
  },
  pearson = function(values, y) {
    if (nlevels(y) == 2) {
      test <- stats::cor.test(values, as.integer(y))
      return(c(abs(test$estimate), test$p.value))
    }
    table <- stats::anova(stats::lm(values ~ y))
    c(sqrt(table$`Sum Sq`[1] / sum(table$`Sum Sq`)), table$`Pr(>F)`[1])
  },
  fisher = function(values, y) {
    best_against_rest(values, y, function(own, rest) {
      c(abs(mean(own) - mean(rest)) / (stats::sd(own) + stats::sd(rest)), NA)
    })
  },
  correlation = function(values, y) {
    share <- 1 / nlevels(y)
    c(mean((tapply(values, y, mean) - mean(values))^2) / (stats::var(values) * (1 - share)), NA)
  }
)

for_each_gene <- function(statistic, x, y) {
  t(apply(x, 1, function(values) {
    seen <- !is.na(values)
    found <- tryCatch(statistic(values[seen], y[seen]), error = function(e) NULL)
    if (length(found) == 2) as.numeric(found) else c(NA_real_, NA_real_)
  }))
}

check <- function(job) {
  x <- t(job$x)
  y <- factor(job$y)
  found <- c(
    list(moderated_t = moderated(x, y), pooled_ttest = pooled(x, y)),
    lapply(single_gene, for_each_gene, x[job$sampled, , drop = FALSE], y)
  )
  # Tests differ in how they treat a gene that is constant in every class, or that a class lacks.
  varies <- function(class) genefilter::rowVars(x[, y == class, drop = FALSE], na.rm = TRUE) > 1e-20
  counted <- function(class) rowSums(!is.na(x[, y == class, drop = FALSE])) > 1
  testable <- Reduce(`|`, lapply(levels(y), varies)) & Reduce(`&`, lapply(levels(y), counted))
  c(
    lapply(found, function(both) list(score = unname(both[, 1]), p = unname(both[, 2]))),
    list(testable = testable %in% TRUE, q = stats::p.adjust(job$p_values, "BH"))
  )
}
