\name{run_tool}
\alias{run_tool}
\title{Run Any Analysis}
\description{
  Call a function of \code{genesift.tl} that has no R function of its own, such as \code{cluster_purity},
  \code{error_curve}, \code{find_motifs} or \code{text_profiles}.
}
\usage{
run_tool(x, tool, ..., after = NULL)
}
\arguments{
  \item{x}{An \code{ExpressionSet}, a \code{SummarizedExperiment} or \code{SingleCellExperiment}, or a matrix with
    genes in rows. Values should be on a log scale.}
  \item{tool}{The function's name.}
  \item{\dots}{Its arguments, by name.}
  \item{after}{A result, or a list of results, on the same \code{x}, that the function builds on.}
}
\value{
  The function's main table. See \code{\link{result_table}} for the other tables and the summary.
}
\examples{
x <- matrix(rnorm(100 * 30), 100, dimnames = list(paste0("g", 1:100), paste0("s", 1:30)))
status <- rep(c("ill", "well"), 15)
x[1:10, status == "ill"] <- x[1:10, status == "ill"] + 2
run_tool(x, "cluster_purity", groupby = status, methods = "ttest", max_genes = 5)
}
