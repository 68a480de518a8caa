\name{rank_gene_sets}
\alias{rank_gene_sets}
\title{Test Which Processes Are Raised or Lowered}
\description{
  Test every Gene Ontology term or gene set on all genes. A term must pass two tests: its genes must rank higher or
  lower than genes drawn at random, and its score in each sample must follow the outcome.
}
\usage{
rank_gene_sets(x, groupby, gene_sets = NULL, ...)
}
\arguments{
  \item{x}{An \code{ExpressionSet}, a \code{SummarizedExperiment} or \code{SingleCellExperiment}, or a matrix with
    genes in rows.}
  \item{groupby}{A sample column, or a vector of labels.}
  \item{gene_sets}{As for \code{\link{enrich}}. The default is the Gene Ontology's biological processes.}
  \item{\dots}{Named arguments of \code{genesift.tl.rank_gene_sets}, such as \code{groups}, \code{batch},
    \code{covariates}, \code{classes}, \code{gene_ids}, \code{root}, \code{min_size} and \code{max_size}.}
}
\value{
  A data frame with a row for each term, or with more than two classes for each term and class. It has the
  \code{direction} in that \code{class}, \code{p_value}, \code{q_value} and the leading \code{genes}. Distinct findings
  come first; near-identical ones follow, and name theirs in \code{folded_under}.
}
\examples{
x <- matrix(rnorm(200 * 30), 200, dimnames = list(paste0("g", 1:200), paste0("s", 1:30)))
status <- factor(rep(c("ill", "well"), 15), c("well", "ill"))
x[1:10, status == "ill"] <- x[1:10, status == "ill"] + 1
sets <- split(rownames(x), rep(paste("set", 1:20), each = 10))
head(rank_gene_sets(x, status, sets), 3)
}
