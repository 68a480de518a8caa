\name{genesift_result}
\alias{print.genesift_result}
\alias{summary.genesift_result}
\alias{plot.genesift_result}
\alias{coef.genesift_model}
\title{Print, Summarise and Plot a Result}
\description{
  \code{print} shows the first rows, \code{summary} the answer in plain words, and \code{plot} a figure of the report.
  \code{coef} gives a linear model's rule.
}
\usage{
\method{print}{genesift_result}(x, n = 10, ...)
\method{summary}{genesift_result}(object, ...)
\method{plot}{genesift_result}(x, y = NULL, which = 1, ...)
\method{coef}{genesift_model}(object, ...)
}
\arguments{
  \item{x, object}{What a genesift function returned.}
  \item{n}{The number of rows.}
  \item{y}{The study, which the figures of expression values need.}
  \item{which}{The figure's number.}
  \item{\dots}{Passed to the data frame's method, or ignored.}
}
\value{
  \code{summary} gives the list of single figures, and \code{plot} the captions of all figures, invisibly.
  \code{coef} gives the intercept and each gene's weight for one unit, after any change of scale: for more than two
  classes, a column for each. For two it gives the log odds of the class of interest. As in \code{glm} that is the second
  level, unless that is named like a control. A model from \code{load_model} speaks for the name that sorts last.
}
\examples{
x <- matrix(rnorm(100 * 30), 100, dimnames = list(paste0("g", 1:100), paste0("s", 1:30)))
status <- rep(c("ill", "well"), 15)
x[1:10, status == "ill"] <- x[1:10, status == "ill"] + 2
fit <- fit_signature(x, status, n_genes = 5)
summary(fit)
coef(fit)
plot(fit, x)
}
