"""What makes a function a tool. The workflows, the command line and R look its declaration up."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Literal, ParamSpec, TypeAlias

from anndata import AnnData

from .. import tl
from .._base.errors import InputError, check_choice
from ..get._results import Result, store
from ..study.columns import check_classes

P = ParamSpec("P")
#: What a tool's ``groupby`` holds: the samples' classes; any outcome; clusters; or those, or a list of genes.
Grouping: TypeAlias = Literal["classes", "outcome", "clusters", "clusters or genes"]


@dataclass(frozen=True)
class Tool:
    function: Callable[..., AnnData | None]
    #: As in "Skipped the gap statistic", and as in "Computing the gap statistic ...".
    title: str
    doing: str
    grouping: Grouping
    #: The name of its model in a folder of results.
    model_file: str | None
    #: Whether most rows of its tables say nothing, so that text files keep only those with a small p-value.
    sparse_findings: bool

    @property
    def parameters(self) -> set[str]:
        return set(inspect.signature(self.function).parameters)


_DECLARED: dict[str, Tool] = {}


def declared(name: str) -> Tool:
    """The tool of this name in ``gs.tl``. Only its own module is imported."""
    check_choice("tool", name, dir(tl))
    getattr(tl, name)
    return _DECLARED[name]


def result_target(adata: AnnData, copy: bool) -> AnnData:
    """Where a result goes: the AnnData or its copy. A view first becomes an AnnData, so its parent is untouched."""
    if copy:
        return adata.to_memory(copy=True) if adata.isbacked else adata.copy()
    if adata.is_view:
        if adata.isbacked:
            raise InputError("adata is a view of a backed file, which cannot hold results. Pass copy=True.")
        adata._inplace_subset_obs(slice(None))
    return adata


def tool(
    title: str,
    doing: str,
    grouping: Grouping = "classes",
    *,
    model_file: str | None = None,
    sparse_findings: bool = False,
) -> Callable[[Callable[P, Result]], Callable[P, AnnData | None]]:
    """Declare a tool: a function of ``adata`` that changes nothing, and returns a :class:`Result`.

    Its keywords ``key_added`` and ``copy`` are served here, once the result is whole.
    """

    def declare(compute: Callable[P, Result]) -> Callable[P, AnnData | None]:
        name, signature = compute.__name__, inspect.signature(compute)

        @wraps(compute)
        def run(*args: P.args, **kwargs: P.kwargs) -> AnnData | None:
            bound = signature.bind_partial(*args, **{k: v for k, v in kwargs.items() if k in signature.parameters})
            if grouping != "outcome":
                check_classes(bound.arguments.get("groupby"), name)
            result, given = compute(*args, **kwargs), bound.arguments
            adata = result_target(given["adata"], given.get("copy", False))
            store(adata, given.get("key_added", name), name, result)
            return adata if given.get("copy") else None

        vars(run)["__signature__"] = signature.replace(return_annotation=AnnData | None)
        _DECLARED[name] = Tool(run, title, doing, grouping, model_file, sparse_findings)
        return run

    return declare
