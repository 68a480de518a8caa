\name{predict}
\alias{predict.genesift_model}
\alias{save_model}
\alias{load_model}
\title{Call New Samples, and Keep Models}
\description{
  Apply a model to new samples, which may come from another platform: genes are matched by name or id, and the
  values are aligned as they need. Model files are the same for R, Python and the command line;
  loading one runs no code from it. A result also survives \code{saveRDS}.
}
\usage{
\method{predict}{genesift_model}(object, newdata, ...)
save_model(model, path)
load_model(path)
}
\arguments{
  \item{object, model}{A result of \code{\link{fit_signature}}, \code{shrunken_centroids}, \code{stam} or
    \code{load_model}.}
  \item{newdata}{A study. For another platform, it needs gene symbols, Entrez or Ensembl ids.}
  \item{\dots}{\code{groupby}, to score the calls against known labels; \code{groups}; \code{assay}; and \code{align}:
    \code{"auto"}, \code{"none"}, \code{"cohort"}, or \code{"sample"} so that no call depends on the other samples.}
  \item{path}{A file name.}
}
\value{
  \code{predict} gives a data frame with \code{sample}, \code{predicted}, each class's probability,
  \code{status} and \code{alignment}. A sample whose status is not \code{"ok"} has no call.
  \code{load_model} gives a model, and \code{save_model} the path.
}
\examples{
x <- matrix(rnorm(100 * 30), 100, dimnames = list(paste0("g", 1:100), paste0("s", 1:30)))
status <- rep(c("ill", "well"), 15)
x[1:10, status == "ill"] <- x[1:10, status == "ill"] + 2
fit <- shrunken_centroids(x[, 1:20], status[1:20])
path <- save_model(fit, tempfile(fileext = ".genesift"))
predict(load_model(path), x[, 21:30])
}
