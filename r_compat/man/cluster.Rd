\name{cluster}
\alias{cluster}
\alias{figure_of_merit}
\alias{gap_statistic}
\alias{compare_clusterings}
\alias{cluster_stability}
\alias{cluster_coherence}
\title{Cluster, and Validate Clusters}
\description{
  \code{cluster} groups genes or samples. \code{figure_of_merit}, \code{gap_statistic} and \code{compare_clusterings}
  help to choose the number of clusters and the method. \code{cluster_stability} reclusters noisy replicas, and
  \code{cluster_coherence} tests each cluster against permuted data.
}
\usage{
cluster(x, n_clusters, ..., axis = "genes")
figure_of_merit(x, n_clusters = NULL, ...)
gap_statistic(x, n_clusters = NULL, ...)
compare_clusterings(x, n_clusters = NULL, ...)
cluster_stability(x, clusters, ...)
cluster_coherence(x, clusters, ...)
}
\arguments{
  \item{x}{An \code{ExpressionSet}, a \code{SummarizedExperiment} or \code{SingleCellExperiment}, or a matrix with
    genes in rows. Values should be on a log scale.}
  \item{n_clusters}{The number of clusters, or the numbers to try.}
  \item{axis}{\code{genes} or \code{samples}.}
  \item{clusters}{A result of \code{cluster} on the same \code{x}, the name of a column, or a label for each gene or
    sample, such as \code{cutree} gives.}
  \item{\dots}{Named arguments of the Python function of the same name in \code{genesift.tl}, such as \code{method}
    (\code{kmeans}, \code{average}, \code{complete}, \code{ward}, \code{gmm}), \code{metric}, \code{standardize} and
    \code{axis}. \code{assay} names the assay to use; the default is \code{logcounts} if there is one, else the
    first.}
}
\value{
  A data frame: with a row for each gene or sample from \code{cluster}, for each cluster from \code{cluster_stability}
  and \code{cluster_coherence}, and for each choice tried from the others. See \code{\link{result_table}} for the
  other tables and the summary.
}
\examples{
x <- matrix(rnorm(100 * 30), 100, dimnames = list(paste0("g", 1:100), paste0("s", 1:30)))
status <- rep(c("ill", "well"), 15)
x[1:10, status == "ill"] <- x[1:10, status == "ill"] + 2
figure_of_merit(x, 2:4)
clusters <- cluster(x, 2)
cluster_stability(x, clusters, n_replicas = 20)
}
