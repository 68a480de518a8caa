\name{fit_signature}
\alias{fit_signature}
\alias{shrunken_centroids}
\alias{stam}
\title{Fit a Classifier}
\description{
  \code{fit_signature} selects genes and fits a penalised logistic regression or an SVM to them.
  \code{shrunken_centroids} fits nearest shrunken centroids, with the numbers of \pkg{pamr}. \code{stam} fits shrunken
  centroids to the terms of the Gene Ontology and reports the terms that carry the diagnosis; it is not Bioconductor's
  retired package of that name.
}
\usage{
fit_signature(x, groupby, ...)
shrunken_centroids(x, groupby, ...)
stam(x, groupby, ...)
}
\arguments{
  \item{x}{An \code{ExpressionSet}, a \code{SummarizedExperiment} or \code{SingleCellExperiment}, or a matrix with
    genes in rows. Values should be on a log scale.}
  \item{groupby}{The name of the sample column that holds the classes, or a label for each sample. Samples without a
    label are left out.}
  \item{\dots}{Named arguments of the Python function of the same name in \code{genesift.tl}; see Details.
    \code{assay} names the assay to use; the default is \code{logcounts} if there is one, else the first.}
}
\details{
  All three take \code{test} (an independent study with the same sample column), and \code{groups} and
  \code{preprocess} as in \code{\link{cross_validate}}.

  \code{fit_signature} takes \code{selector}, \code{classifier} and \code{n_genes}. \code{shrunken_centroids} takes
  \code{threshold}, \code{cv}, \code{priors}, \code{offset_percent}, \code{threshold_scale}, \code{sign_contrast},
  \code{hetero} and \code{permutations}. \code{stam} takes \code{positive}, \code{gene_ids}, \code{root},
  \code{max_symptoms} and \code{ontology}: a named list of gene sets, the path of a GMT or annotation file, or
  \code{list(obo = , annotations = )}; the default is the human Gene Ontology.
}
\value{
  A data frame of the model's genes, or for \code{stam} of its symptoms, which has no rows if the data hold no signal.
  A symptom's \code{label} is its term's name if the term is \code{supported} by the test of
  \code{\link{rank_gene_sets}}, and otherwise its leading genes.
  It carries the model for \code{\link{predict.genesift_model}}. See \code{\link{result_table}} for the other tables
  and the summary.
}
\examples{
x <- matrix(rnorm(100 * 30), 100, dimnames = list(paste0("g", 1:100), paste0("s", 1:30)))
status <- rep(c("ill", "well"), 15)
x[1:10, status == "ill"] <- x[1:10, status == "ill"] + 2
fit_signature(x, status, selector = "ttest", n_genes = 5)
fit <- shrunken_centroids(x, status)
head(result_table(fit, "path"))
sets <- split(rownames(x), rep(paste("set", 1:10), each = 10))
stam(x, status, ontology = sets, positive = "ill")
}
