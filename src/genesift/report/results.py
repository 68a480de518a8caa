"""The stored results, gathered by the question that they answer."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd
from anndata import AnnData

from .. import get
from .._base.types import Record
from .blocks import Section

#: A q-value up to this is called significant.
LEVEL = 0.05


#: A result's sentence in the methods, from its parameters and its summary.
Sentence = Callable[[Record, Record], str]
Builder = Callable[["Result"], Section]


@dataclass(frozen=True)
class Part:
    """A tool's part in the report."""

    build: Builder
    #: "classes" or "clusters".
    about: str
    method: Sentence
    #: What to call its model, if it has calls on unseen samples.
    model: str | None


#: By tool, in the order of the page.
PARTS: dict[str, Part] = {}
#: After a tool's name: the part that it has with a survival time or a number, if that is another.
SCORED = " without classes"


def section_of(tool: str, about: str, method: Sentence, model: str | None = None) -> Callable[[Builder], Builder]:
    """Declare the function that builds a tool's section."""

    def declare(build: Builder) -> Builder:
        PARTS[tool] = Part(build, about, method, model)
        return build

    return declare


@dataclass(frozen=True, eq=False)
class Result:
    adata: AnnData
    key: str
    kind: str
    #: Whether its words and tables may name samples.
    sample_values: bool = True

    @cached_property
    def summary(self) -> Record:
        return get.summary(self.adata, self.key)

    @cached_property
    def params(self) -> Record:
        return get.params(self.adata, self.key)

    @property
    def part(self) -> Part:
        return PARTS.get(self.kind + SCORED * ("outcome" in self.summary), PARTS[self.kind])

    @cached_property
    def positive(self) -> str | None:
        """Of two classes, the one of interest."""
        from ..pl._classes import positive_class

        return positive_class(self.adata, self.key)

    @cached_property
    def colours(self) -> dict[str, str]:
        """Of its classes, or its clusters."""
        from ..pl._classes import class_colours, cluster_colours

        return (cluster_colours if self.has("clusters") else class_colours)(self.adata, self.key)

    def titled(self, title: str) -> str:
        """A title, with the key if that is the user's own."""
        return title if self.key == self.kind else f"{title} ({self.key})"

    def file(self, name: str) -> str:
        """The name of a download, as in the folder of tables that a command writes."""
        return f"{self.key}.{name}"

    def section(self) -> Section:
        built = self.part.build(self)
        return replace(built, title=self.titled(built.title))

    def has(self, name: str) -> bool:
        return name in get.table_names(self.adata, self.key)

    def table(self, name: str | None = None) -> pd.DataFrame:
        return get.table(self.adata, self.key, name)

    def significant(self) -> pd.DataFrame:
        """The rows of the main table that pass ``LEVEL``; of enrichments, the over-represented ones."""
        table = self.table()
        return table[(table["q_value"] <= LEVEL) & (table.get("fold_enrichment", 2) > 1)]

    def findings(self) -> pd.DataFrame:
        """The significant rows, surest first; of the Gene Ontology's terms, biological processes come before others."""
        table = self.significant().sort_values("p_value", kind="stable")
        if "namespace" in table:
            return table.iloc[(table["namespace"] != "biological_process").to_numpy().argsort(kind="stable")]
        return table


def unseen_figures(result: Result) -> Record:
    """A summary, of which a signature's part is that on its test set."""
    if result.kind != "fit_signature":
        return result.summary
    return {name.removeprefix("test_"): value for name, value in result.summary.items() if name.startswith("test_")}


@dataclass(frozen=True)
class Question:
    """The results about one column of classes or clusters."""

    about: str
    column: str
    results: list[Result]

    def all(self, *kinds: str) -> list[Result]:
        return [result for kind in kinds for result in self.results if result.kind == kind]

    def first(self, *kinds: str) -> Result | None:
        return next(iter(self.all(*kinds)), None)


def _subject(result: Result, by_key: dict[str, Result]) -> tuple[str, str]:
    """Whether a result is about clusters or which kind of outcome, and the column that holds them."""
    column = result.params.get("groupby", "")
    if result.part.about == "classes":
        return result.summary.get("outcome", "classes"), column
    if column in by_key and by_key[column].part.about == "classes":  # the genes of a model
        return _subject(by_key[column], by_key)
    if result.kind == "cluster":
        return "clusters", result.key
    for other in () if column else by_key.values():  # without a column of its own, it joins the first that has one
        if other.kind == "cluster" or (other.part.about == "clusters" and "groupby" in other.params):
            return _subject(other, by_key)
    return "clusters", column


def questions(adata: AnnData, sample_values: bool = True) -> list[Question]:
    """All results, in an order that does not depend on that of ``uns``."""
    stored = [Result(adata, key, kind, sample_values) for key, kind in get.results(adata).items() if kind in PARTS]
    stored.sort(key=lambda result: (list(PARTS).index(result.kind), result.key != result.kind, result.key))
    by_key, grouped = {result.key: result for result in stored}, dict[tuple[str, str], list[Result]]()
    for result in stored:
        grouped.setdefault(_subject(result, by_key), []).append(result)
    return [Question(*subject, results) for subject, results in grouped.items()]
