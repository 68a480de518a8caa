\name{run_study}
\alias{run_study}
\title{The Standard Analysis}
\description{
  Rank the genes, fit and cross-validate three classifiers on the same folds, and look for biological processes,
  as \code{genesift run} does. An analysis that the data does not allow is skipped with a warning.
}
\usage{
run_study(x, groupby, ...)
}
\arguments{
  \item{x}{An \code{ExpressionSet}, a \code{SummarizedExperiment} or \code{SingleCellExperiment}, or a matrix with
    genes in rows.}
  \item{groupby}{A sample column, or a vector of labels.}
  \item{\dots}{Arguments of Python's \code{genesift.run}, such as \code{groups}, \code{test} or \code{only}.}
}
\value{
  A list of results, named by their tools, as \code{\link{write_report}} and \code{\link{write_h5ad}} take it.
}
\examples{
x <- matrix(rnorm(100 * 30), 100, dimnames = list(paste0("g", 1:100), paste0("s", 1:30)))
status <- rep(c("ill", "well"), 15)
x[1:10, status == "ill"] <- x[1:10, status == "ill"] + 2
results <- run_study(x, status, selector = "ttest", only = c("rank", "centroids"))
head(results$rank_genes)
}
