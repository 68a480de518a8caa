\name{markers}
\alias{markers}
\alias{audit}
\title{Each Class's Genes, and Checks of a Study}
\description{
  \code{markers} tests each class against the rest. \code{audit} finds duplicates, a column that looks like the
  subject, columns that are confounded with the outcome, and outlying samples.
}
\usage{
markers(x, groupby, ...)

audit(x, groupby, ...)
}
\arguments{
  \item{x}{An \code{ExpressionSet}, a \code{SummarizedExperiment} or \code{SingleCellExperiment}, or a matrix with
    genes in rows.}
  \item{groupby}{A sample column, or a vector of labels.}
  \item{\dots}{Arguments of the Python function, such as \code{groups}, \code{batch}, \code{covariates} and
    \code{classes}.}
}
\value{
  A data frame: a row for each class and gene, or for each finding.
}
\examples{
x <- matrix(rnorm(100 * 30), 100, dimnames = list(paste0("g", 1:100), paste0("s", 1:30)))
status <- rep(c("ill", "well"), 15)
x[1:10, status == "ill"] <- x[1:10, status == "ill"] + 2
head(markers(x, status))
x[, 2] <- x[, 4]
audit(x, status)$message
}
