"""The selectors by name, for the estimators, ``tl``, the command line and R."""

from collections.abc import Callable, Sequence

import numpy as np

from .._base.errors import InputError, check_choice
from .._base.threads import serial_blas
from . import univariate
from .fusion import fuse, method_weights
from .problem import Problem, Ranking
from .relieff import relieff
from .srss import srss
from .steady import steady
from .stepwise import stepwise
from .svm_rfe import svm_rfe

METHODS: dict[str, Callable[[Problem], Ranking]] = {
    "fisher": univariate.fisher,
    "relieff": relieff,
    "ttest": univariate.ttest,
    "ks": univariate.ks,
    "kruskal": univariate.kruskal,
    "stepwise": stepwise,
    "correlation": univariate.correlation,
    "svm_rfe": svm_rfe,
    "srss": srss,
    "pearson": univariate.pearson,
    "moderated_t": univariate.moderated_t,
    "steady": steady,
}
#: The methods that "fusion" joins.
FUSED = tuple(METHODS)[:8]
#: The methods that need nothing but the genes' moments in each class.
BY_MOMENTS = frozenset({"fisher", "ttest", "correlation", "pearson", "moderated_t", "steady"})


def method_names(methods: str | Sequence[str]) -> list[str]:
    """Check a name or a list of names, and expand "fusion" to its eight methods and "all" to the first eleven."""
    listed: list[object] = list(methods) if isinstance(methods, list | tuple | np.ndarray) else [methods]
    if not listed:
        raise InputError("No selection method is given. Name at least one, such as 'ttest' or 'fusion'.")
    groups = {"fusion": FUSED, "all": tuple(METHODS)[:11]}
    for name in listed:
        check_choice("method", name, [*METHODS, *groups])
    return list(dict.fromkeys(method for name in listed for method in groups.get(str(name), [str(name)])))


def rank(problem: Problem, methods: str | Sequence[str]) -> tuple[Ranking, dict[str, Ranking]]:
    """Rank the genes by one method, or by the fusion of several; also give each method's own ranking."""
    weights = method_weights(problem, method_names(methods))
    names = [name for name, weight in weights.items() if weight]
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"), serial_blas:
        # "stepwise" lays a sparse matrix out by gene, which serves "ks", whose sort in turn serves "kruskal".
        found = {
            name: METHODS[name](problem) for name in sorted(names, key=lambda name: (name != "stepwise", name != "ks"))
        }
    rankings = {name: found[name] for name in names}
    return (rankings[names[0]] if len(names) == 1 else fuse(problem, rankings, weights)), rankings
