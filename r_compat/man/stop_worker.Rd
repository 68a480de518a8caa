\name{stop_worker}
\alias{stop_worker}
\alias{genesift}
\alias{genesift-package}
\title{How the Package Reaches Python}
\description{
  Attaching the package, or the first call, starts the \command{genesift} program. It serves the whole R session
  through temporary files, and ends with it. \code{stop_worker} ends it sooner, to free its memory; the next call
  starts another.
}
\usage{
stop_worker()
}
\details{
  The program is the option \code{genesift.command}, else the environment variable \env{GENESIFT_COMMAND}, else
  \command{genesift} on the \env{PATH}. The option may hold several words, as in \code{c("python3", "-m",
  "genesift")}.

  Names, labels and paths travel as data. None is evaluated, or put on a command line.
}
\value{
  \code{NULL}, invisibly.
}
\examples{
stop_worker()
}
