"""What is installed, and the command for what is not. R and rpy2 run in other processes, so neither can crash this."""

import os
import platform
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from .. import __version__
from .._base.files import shipped
from ..io.r.rscript import RError, find_rscript, run_script
from ._session import rpy2_problem

#: Each R package's repository, and what needs it.
_R_PACKAGES = {
    "Biobase": ("Bioconductor", "ExpressionSet"),
    "SummarizedExperiment": ("Bioconductor", "SummarizedExperiment"),
    "SingleCellExperiment": ("Bioconductor", "SingleCellExperiment"),
    "limma": ("Bioconductor", "check_limma and check_selectors"),
    "edgeR": ("Bioconductor", "check_limma on counts"),
    "genefilter": ("Bioconductor", "check_selectors"),
    "pamr": ("CRAN", "check_pamr and check_stam"),
    "genesift": ("", "calling genesift from R"),
}
_LIBRARIES = ("anndata", "numpy", "pandas", "scipy", "scikit-learn", "numba", "matplotlib")
_START_RPY2 = "from genesift.r._session import rinterface; rinterface()"


@dataclass(frozen=True)
class Finding:
    name: str
    version: str = ""
    #: What is wrong, and the command that mends it.
    problem: str = ""
    command: str = ""


def _shell(*words: object) -> str:
    return (subprocess.list2cmdline if os.name == "nt" else shlex.join)([str(word) for word in words])


def _r_program(name: str) -> str:
    """``R`` or ``Rscript`` as a command: with its folder where it is not on ``PATH``, as is usual on Windows."""
    rscript = find_rscript()
    return name if rscript is None or shutil.which(name) else str(Path(rscript).with_stem(name))


def _version(distribution: str) -> str:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return ""


def _python_package(name: str, use: str, requirement: str = "") -> Finding:
    if version := _version(name):
        return Finding(name, version)
    return Finding(name, "", f"missing; needed for {use}", f'pip install "{requirement or name}"')


def _debian_setup() -> str | None:
    """The command that sets up everything, where R is or would be Debian's."""
    rscript = find_rscript()
    if shutil.which("apt-get") and (rscript is None or Path(rscript).resolve().is_relative_to("/usr")):
        return _shell("sudo", "bash", shipped("r_compat") / "inst" / "setup-debian.sh")
    return None


def _install_in_r(package: str) -> str:
    repository = _R_PACKAGES[package][0]
    if not repository:
        return _shell(_r_program("R"), "CMD", "INSTALL", shipped("r_compat"))
    cran = 'install.packages("{}", repos = "https://cloud.r-project.org")'
    code = cran.format(package)
    if repository == "Bioconductor":
        code = f'{cran.format("BiocManager")}; BiocManager::install("{package}")'
    return _debian_setup() or _shell(_r_program("Rscript"), "-e", code)


def _r() -> list[Finding]:
    if find_rscript() is None:
        if home := os.environ.get("R_HOME"):
            return [Finding("R", "", f"missing; R_HOME is {home}, which has no bin/Rscript", "unset R_HOME")]
        elsewhere = {"darwin": "brew install --cask r", "win32": "winget install RProject.R"}
        command = _debian_setup() or elsewhere.get(sys.platform, "conda install -c conda-forge r-base")
        return [Finding("R", "", "missing; needed for gs.r, check-r and writing R files", command)]
    try:
        printed = run_script(shipped("r_compat") / "inst" / "checks" / "installed.R", *_R_PACKAGES)
    except (RError, OSError) as error:
        return [Finding("R", "", f"does not start: {error}", _debian_setup() or "")]
    states = dict(line.split("\t", 1) for line in printed.splitlines() if "\t" in line)
    findings = [Finding("R", states.get("R", ""))]
    for package, (_, use) in _R_PACKAGES.items():
        state, name = states.get(package, "missing"), f"R package {package}"
        if state[0].isdigit():
            findings.append(Finding(name, state))
        else:
            findings.append(Finding(name, "", f"{state}; needed for {use}", _install_in_r(package)))
    return findings


def _rpy2() -> Finding:
    version = _version("rpy2")
    if find_rscript() is None:
        return Finding("rpy2", version, "needs R; install that first, and run this again")
    problem = rpy2_problem()
    if problem is None:
        done = subprocess.run([sys.executable, "-c", _START_RPY2], capture_output=True, text=True, errors="replace")
        if done.returncode:
            last = done.stderr.strip().splitlines()[-1:] or [f"It crashes with status {done.returncode}."]
            problem = last[0].split("RError: ")[-1]
    cause, _, command = (problem or "").partition(" Run: ")
    return Finding("rpy2", version, cause and f"{cause} Only gs.r's conversions and %%R need it", command)


def examine() -> list[Finding]:
    """Look at Python, the libraries, R, its packages and rpy2."""
    return [
        Finding("genesift", __version__),
        Finding("Python", f"{platform.python_version()} ({sys.executable})"),
        *(_python_package(name, "everything") for name in _LIBRARIES),
        _python_package("distributed", "running on a Dask cluster", "dask[array,distributed]"),
        *_r(),
        _rpy2(),
    ]


def describe(findings: list[Finding]) -> str:
    """A line for each finding, then each command once."""
    width = max(len(finding.name) for finding in findings)
    lines = [f"{f.name:<{width}}  {': '.join(filter(None, [f.version, f.problem]))}" for f in findings]
    commands = dict.fromkeys(f"  {finding.command}" for finding in findings if finding.command)
    if commands:
        lines += ["", "To add what is missing, run:", *commands]
    elif not any(finding.problem for finding in findings):
        lines += ["", "Nothing is missing."]
    return "\n".join(lines)
