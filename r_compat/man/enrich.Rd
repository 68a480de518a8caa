\name{enrich}
\alias{enrich}
\title{Find Over-Represented Terms}
\description{
  Test which Gene Ontology terms or gene sets are over-represented in clusters or in a list of genes. The background
  is the measured, annotated genes.
}
\usage{
enrich(x, clusters, gene_sets = NULL, ...)
}
\arguments{
  \item{x}{An \code{ExpressionSet}, a \code{SummarizedExperiment} or \code{SingleCellExperiment}, or a matrix with
    genes in rows. Values should be on a log scale.}
  \item{clusters}{A result of \code{\link{cluster}}, \code{\link{fit_signature}} or \code{shrunken_centroids} on the
    same \code{x}; the name of a gene column; a label for each gene; or row names of \code{x}.}
  \item{gene_sets}{A named list of gene sets, the path of a GMT or annotation file, or \code{list(obo = , annotations
    = )}. The default is the human Gene Ontology.}
  \item{\dots}{Named arguments of \code{genesift.tl.enrich}, such as \code{gene_ids}, \code{root} and \code{test}.}
}
\value{
  A data frame with a row for each cluster and term, best first, with \code{p_value} and \code{q_value}.
}
\examples{
x <- matrix(rnorm(100 * 30), 100, dimnames = list(paste0("g", 1:100), paste0("s", 1:30)))
status <- rep(c("ill", "well"), 15)
x[1:10, status == "ill"] <- x[1:10, status == "ill"] + 2
sets <- split(rownames(x), rep(paste("set", 1:10), each = 10))
enrich(x, paste0("g", 1:8), sets)
}
