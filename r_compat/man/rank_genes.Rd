\name{rank_genes}
\alias{rank_genes}
\title{Rank Genes}
\description{
  Rank the genes by one or more selectors, and fuse their rankings.
}
\usage{
rank_genes(x, groupby, methods = "fusion", ...)
}
\arguments{
  \item{x}{An \code{ExpressionSet}, a \code{SummarizedExperiment} or \code{SingleCellExperiment}, or a matrix with
    genes in rows. Values should be on a log scale.}
  \item{groupby}{The name of the sample column that holds the classes, or a label for each sample. Samples without a
    label are left out.}
  \item{methods}{Any of \code{fisher}, \code{relieff}, \code{ttest}, \code{ks}, \code{kruskal}, \code{stepwise},
    \code{correlation} and \code{svm_rfe}, which together are \code{fusion}; \code{srss}, \code{pearson} and
    \code{moderated_t}; or \code{all}.}
  \item{\dots}{Named arguments of the Python function of the same name in \code{genesift.tl}, such as
    \code{equal_var}. \code{assay} names the assay to use; the default is \code{logcounts} if there is one, else the
    first.}
}
\value{
  A data frame, best gene first: \code{gene}, \code{fusion_rank}, the class means, and each method's score, rank and,
  where it has a test, p-value and q-value. See \code{\link{result_table}} for the other tables and the summary.
}
\examples{
x <- matrix(rnorm(100 * 30), 100, dimnames = list(paste0("g", 1:100), paste0("s", 1:30)))
status <- rep(c("ill", "well"), 15)
x[1:10, status == "ill"] <- x[1:10, status == "ill"] + 2
head(rank_genes(x, status, c("moderated_t", "kruskal")))
}
