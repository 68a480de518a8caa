\name{continuous}
\alias{continuous}
\title{Outcomes that are not classes}
\description{
  Marks a number as the outcome, to give as \code{groupby}. For a survival time give a \code{survival::Surv} object,
  or the columns' names as \code{list(time = "months", event = "dead")}, which also finds them in a test set.
}
\usage{
continuous(values)
}
\arguments{
  \item{values}{The name of a sample column, or a number for each sample.}
}
\value{A list that \code{\link{rank_genes}}, \code{\link{fit_signature}}, \code{\link{cross_validate}},
  \code{\link{run_study}} and \code{predict} take as \code{groupby}.}
\examples{
continuous("age")
}
