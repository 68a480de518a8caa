\name{read_h5ad}
\alias{read_h5ad}
\alias{write_h5ad}
\title{Exchange Studies with Python}
\description{
  Read and write AnnData's h5ad files, with all assays and annotations. What cannot be carried is named in a warning.
}
\usage{
read_h5ad(path, class = NULL, ...)
write_h5ad(x, path, results = NULL, ...)
}
\arguments{
  \item{path}{The file. Any other format that genesift reads or writes, such as GCT, also works.}
  \item{class}{\code{ExpressionSet}, \code{SummarizedExperiment} or \code{SingleCellExperiment}. The default is the
    class that the study came from, or else one that holds it.}
  \item{x}{The study.}
  \item{results}{A result, or a list of results, to store with it.}
  \item{\dots}{Named arguments of \code{genesift.read} or \code{genesift.write}. A file that this session has read is
    replaced only with \code{overwrite_input = TRUE}.}
}
\value{
  \code{read_h5ad} gives the study, and \code{write_h5ad} the path, invisibly.
}
\examples{
if (requireNamespace("Biobase", quietly = TRUE)) {
  data(sample.ExpressionSet, package = "Biobase")
  path <- write_h5ad(sample.ExpressionSet, tempfile(fileext = ".h5ad"))
  read_h5ad(path)
}
}
