\name{combine_studies}
\alias{combine_studies}
\title{Join Studies from Several Platforms}
\description{
  Keeps the genes that all studies have, matched by symbol, Entrez or Ensembl id, and brings each study's main assay to
  a common log scale without using any label. Give the other functions \code{batch = "cohort"}, as
  \code{run_study} does by itself;
  \code{\link{cross_validate}} then also leaves each cohort out in turn.
}
\usage{
combine_studies(studies, class = NULL)
}
\arguments{
  \item{studies}{A named list of two or more studies.}
  \item{class}{The class of the result, as in \code{\link{read_h5ad}}.}
}
\value{
  A study whose sample column \code{cohort} holds the names.
}
\examples{
x <- matrix(rnorm(100 * 30), 100, dimnames = list(paste0("g", 1:100), paste0("s", 1:30)))
dim(combine_studies(list(north = x[, 1:20], south = x[1:80, 21:30] + 5)))
}
