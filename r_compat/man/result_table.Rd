\name{result_table}
\alias{result_table}
\alias{result_summary}
\title{The Other Parts of a Result}
\description{
  Each analysis returns its main table as a data frame, which carries the other tables and the single figures.
}
\usage{
result_table(result, name = NULL)
result_summary(result)
}
\arguments{
  \item{result}{What a genesift function returned.}
  \item{name}{The name of a table.}
}
\value{
  \code{result_table} gives a data frame, or without \code{name} the list of them all. \code{result_summary} gives a
  list.
}
\examples{
x <- matrix(rnorm(100 * 30), 100, dimnames = list(paste0("g", 1:100), paste0("s", 1:30)))
status <- rep(c("ill", "well"), 15)
x[1:10, status == "ill"] <- x[1:10, status == "ill"] + 2
fit <- shrunken_centroids(x, status)
names(result_table(fit))
result_summary(fit)$threshold
}
