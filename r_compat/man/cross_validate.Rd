\name{cross_validate}
\alias{cross_validate}
\title{Estimate a Classifier's Accuracy}
\description{
  Repeated stratified cross-validation in which preprocessing, gene selection and tuning are all refitted in each
  fold.
}
\usage{
cross_validate(x, groupby, model = "signature", groups = NULL, ...,
               model_options = list())
}
\arguments{
  \item{x}{An \code{ExpressionSet}, a \code{SummarizedExperiment} or \code{SingleCellExperiment}, or a matrix with
    genes in rows. Values should be on a log scale.}
  \item{groupby}{The name of the sample column that holds the classes, or a label for each sample. Samples without a
    label are left out.}
  \item{model}{\code{signature}, \code{centroids} or \code{stam}.}
  \item{groups}{A sample column, or a value for each sample, such as the patient. A group is never on both sides of a
    fold.}
  \item{\dots}{Named arguments of the Python function of the same name in \code{genesift.tl}, such as \code{cv} (a
    number of folds, or each sample's fold), \code{n_repeats} and \code{preprocess}. \code{assay} names the assay to
    use; the default is \code{logcounts} if there is one, else the first.}
  \item{model_options}{Arguments of the model, such as \code{list(selector = "ttest", n_genes = 20)}.}
}
\details{
  \code{preprocess} names steps of \code{genesift.pp}, as in \code{"LogCPM"} or \code{list(Clip = list(floor = 100),
  Log = list(base = 10))}.
}
\value{
  A data frame with a row for each sample and repeat: its label, the call, and each class's probability.
  \code{\link{result_summary}} gives the accuracy, balanced accuracy and AUC with their intervals.
}
\examples{
x <- matrix(rnorm(100 * 30), 100, dimnames = list(paste0("g", 1:100), paste0("s", 1:30)))
status <- rep(c("ill", "well"), 15)
x[1:10, status == "ill"] <- x[1:10, status == "ill"] + 2
calls <- cross_validate(x, status, cv = 5, n_repeats = 1,
                        model_options = list(selector = "ttest", n_genes = 5))
result_summary(calls)$accuracy
}
