\name{result_table}
\alias{result_table}
\alias{result_summary}
\alias{get_result}
\title{The Other Parts of a Result}
\description{
  Each analysis returns its main table as a data frame, which carries the other tables and the single figures.
}
\usage{
result_table(result, name = NULL)
result_summary(result)
get_result(x, key)
}
\arguments{
  \item{result}{What a genesift function returned.}
  \item{x}{A \code{SummarizedExperiment} that holds results, as \code{\link{read_h5ad}} gives it.}
  \item{key}{The name of one: that of its function, unless it was given a \code{key_added}.}
  \item{name}{The name of a table.}
}
\value{
  \code{result_table} gives a data frame, or without \code{name} the list of them all. \code{result_summary} gives a
  list. \code{get_result} gives a result, whether R or Python made it.
}
\examples{
x <- matrix(rnorm(100 * 30), 100, dimnames = list(paste0("g", 1:100), paste0("s", 1:30)))
status <- rep(c("ill", "well"), 15)
x[1:10, status == "ill"] <- x[1:10, status == "ill"] + 2
fit <- shrunken_centroids(x, status)
names(result_table(fit))
result_summary(fit)$threshold
}
