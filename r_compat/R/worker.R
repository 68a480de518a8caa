# The one Python process that does this session's work. It ends when R does.
# Data travels in temporary files: no name, label or path from a call is ever put on a command line.

protocol <- 1L

# By process id, so that a forked copy of R starts its own.
workers <- new.env()
this_process <- function() as.character(Sys.getpid())

located <- function(command) {
  program <- Sys.which(path.expand(command[1]))
  if (!nzchar(program) && file.exists(command[1])) program <- path.expand(command[1])
  if (!nzchar(program)) {
    stop(
      "The program '", command[1], "' was not found. Install the Python package genesift, then put its bin folder ",
      "on PATH or set options(genesift.command = \"/path/to/bin/genesift\").",
      call. = FALSE
    )
  }
  c(unname(program), command[-1])
}

# R puts the system's library folders first on LD_LIBRARY_PATH, where a Python from pyenv or conda would find the
# system's libpython in place of its own. This is the path without what R added.
users_library_path <- function() {
  folders <- function(path) unlist(strsplit(path, ":", fixed = TRUE))
  script <- file.path(R.home("etc"), "ldpaths")
  added <- if (file.exists(script)) {
    system(paste("unset LD_LIBRARY_PATH; .", shQuote(script), "; echo \"$LD_LIBRARY_PATH\""), intern = TRUE)
  }
  paste(setdiff(folders(Sys.getenv("LD_LIBRARY_PATH")), folders(c(added, ""))), collapse = ":")
}

start_worker <- function(command) {
  program <- located(command)
  folder <- tempfile(paste0("genesift-", this_process(), "-"), tempdir(check = TRUE))
  dir.create(folder, mode = "0700")
  inside <- function(name) shQuote(file.path(folder, name))
  serve <- paste(c(shQuote(program), "r-serve", shQuote(folder), ">", inside("log"), "2>&1"), collapse = " ")
  # The shell leaves the file `ended` however the worker ends.
  line <- if (.Platform$OS.type == "windows") {
    sprintf("call %s & echo > %s", serve, inside("ended"))
  } else {
    # Under R CMD check, R_TESTS names a file that an Rscript started by the worker would not find.
    settings <- paste0("R_TESTS= LD_LIBRARY_PATH=", shQuote(users_library_path()))
    sprintf("trap '' INT; exec 2>/dev/null; %s %s; : > %s", settings, serve, inside("ended"))
  }
  list2env(list(command = command, folder = folder, input = pipe(line, "w")))
}

has_ended <- function(worker) !dir.exists(worker$folder) || file.exists(file.path(worker$folder, "ended"))

current_worker <- function() {
  command <- getOption("genesift.command", Sys.getenv("GENESIFT_COMMAND", "genesift"))
  worker <- workers[[this_process()]]
  if (is.null(worker) || has_ended(worker) || !identical(worker$command, command)) {
    stop_worker()
    worker <- workers[[this_process()]] <- start_worker(command)
  }
  worker
}

stop_worker <- function() {
  worker <- workers[[this_process()]]
  if (!is.null(worker)) {
    workers[[this_process()]] <- NULL
    pid <- file.path(worker$folder, "pid")
    # Windows has no SIGKILL, and ends a process at once for any signal that it has.
    signal <- if (is.na(tools::SIGKILL)) tools::SIGTERM else tools::SIGKILL
    if (!has_ended(worker) && file.exists(pid)) tools::pskill(as.integer(readLines(pid)), signal)
    # After closeAllConnections(), the connection's number may belong to someone else.
    is_open <- worker$input %in% getAllConnections() &&
      identical(attr(getConnection(worker$input), "conn_id"), attr(worker$input, "conn_id"))
    unlink(worker$folder, recursive = TRUE)
    if (is_open) close(worker$input)
  }
  invisible(NULL)
}

# Python loads its libraries while R loads the data. If the program is not found, the first call says so.
.onAttach <- function(libname, pkgname) tryCatch(current_worker(), error = function(e) NULL)

.onUnload <- function(libpath) stop_worker()

wait_for <- function(worker, path) {
  while (!file.exists(path)) {
    if (has_ended(worker)) {
      log <- utils::tail(readLines(file.path(worker$folder, "log"), warn = FALSE), 5)
      stop("The genesift program ended before it answered. It may have run out of memory, or not be installed ",
        "properly: run `genesift doctor`.\n", paste(log, collapse = "\n"),
        call. = FALSE
      )
    }
    Sys.sleep(0.002)
  }
}

# Have the worker do one job, on the study `x` if there is one. Return its answer, with the files that came with it.
request <- function(verb, ..., x = NULL) {
  arguments <- list(...)
  x <- realized(x)
  worker <- current_worker()
  folder <- tempfile("job", worker$folder)
  dir.create(folder)
  reply <- paste0(folder, ".rds")
  busy <- FALSE
  on.exit(if (busy) stop_worker() else unlink(c(folder, reply), recursive = TRUE))
  inside <- function(name) file.path(folder, name)

  job <- list(protocol = protocol, verb = verb, directory = getwd(), arguments = encode(arguments, folder))
  # The worker keeps the last study, so a series of calls sends it once.
  content <- snapshot(x)
  if (!is.null(x)) job$study <- if (identical(content, worker$content)) list(kind = "same") else encode(x, folder)
  worker$content <- NULL
  saveRDS(job, inside("job.rds"), compress = FALSE)
  busy <- TRUE
  # If the worker has just ended, the write fails and `wait_for` says why.
  try(silent = TRUE, {
    writeLines(basename(folder), worker$input)
    flush(worker$input)
  })
  wait_for(worker, reply)
  busy <- FALSE

  answer <- readRDS(reply)
  for (text in answer$warnings) warning(text, call. = FALSE, domain = NA)
  if (!is.null(answer$error)) stop(answer$error, call. = FALSE, domain = NA)
  worker$content <- content
  for (name in c("model", "state")) if (file.exists(inside(name))) answer[[name]] <- read_bytes(inside(name))
  if (file.exists(inside("study.rds"))) answer$study <- readRDS(inside("study.rds"))
  answer
}

read_bytes <- function(path) readBin(path, "raw", file.size(path))
