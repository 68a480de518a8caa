# For `genesift doctor`: print R's version, and the version or the fault of each package named as an argument.

state <- function(package) {
  if (!length(find.package(package, quiet = TRUE))) {
    return("missing")
  }
  tryCatch(
    suppressMessages(suppressWarnings(getNamespaceVersion(package))),
    error = function(e) sprintf("does not load (%s)", gsub("\\s+", " ", conditionMessage(e)))
  )
}

cat(sprintf("R\t%s (%s)\n", getRversion(), R.home()))
for (package in commandArgs(trailingOnly = TRUE)) cat(sprintf("%s\t%s\n", package, state(package)))
