\name{write_report}
\alias{write_report}
\title{Write the Report}
\description{
  Write one offline HTML file on some results: the answer in plain words, then the evidence.
  Any gene or sample can be looked up in it, and its tables and figures downloaded.
}
\usage{
write_report(x, results, path = "report.html", ..., sample_values = TRUE)
}
\arguments{
  \item{x}{The study that the results come from.}
  \item{results}{A result, or a list of results.}
  \item{path}{The file to write.}
  \item{\dots}{Named arguments of \code{genesift.write_report}.}
  \item{sample_values}{Whether the page holds the samples' names, calls and expression values.
    With \code{FALSE} it shows only groups of samples.}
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
