\name{write_report}
\alias{write_report}
\title{Write the Report}
\description{
  Write one offline HTML file on some results: the answer in plain words, then the evidence.
}
\usage{
write_report(x, results, path = "report.html", ...)
}
\arguments{
  \item{x}{The study that the results come from.}
  \item{results}{A result, or a list of results.}
  \item{path}{The file to write.}
  \item{\dots}{Named arguments of \code{genesift.write_report}.}
}
\value{
  The path, invisibly.
}
\examples{
x <- matrix(rnorm(100 * 30), 100, dimnames = list(paste0("g", 1:100), paste0("s", 1:30)))
status <- rep(c("ill", "well"), 15)
x[1:10, status == "ill"] <- x[1:10, status == "ill"] + 2
write_report(x, rank_genes(x, status, "ttest"), tempfile(fileext = ".html"))
}
