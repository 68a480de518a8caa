"""The stored results, gathered by the question that they answer."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
from anndata import AnnData

from .. import get

#: The tools, in the order of the report's sections.
CLASS_TOOLS = (
    "cross_validate", "fit_signature", "error_curve", "rank_genes", "cluster_purity", "shrunken_centroids", "stam",
    "predict",
)  # fmt: skip
CLUSTER_TOOLS = (
    "cluster", "gap_statistic", "figure_of_merit", "compare_clusterings", "cluster_coherence", "cluster_stability",
    "cluster_agreement", "extend_clusters",
)  # fmt: skip
GENE_SET_TOOLS = ("enrich", "text_profiles", "find_motifs", "scan_motifs", "motif_coherence")
TOOLS = CLASS_TOOLS + CLUSTER_TOOLS + GENE_SET_TOOLS
#: A q-value up to this is called significant.
LEVEL = 0.05


@dataclass(frozen=True, eq=False)
class Result:
    adata: AnnData
    key: str
    kind: str

    @cached_property
    def summary(self) -> dict[str, Any]:
        return get.summary(self.adata, self.key)

    @cached_property
    def params(self) -> dict[str, Any]:
        return get.params(self.adata, self.key)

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
    """Whether a result is about classes or clusters, and the column that holds them."""
    column = result.params.get("groupby", "")
    if result.kind in CLASS_TOOLS:
        return "classes", column
    if column in by_key and by_key[column].kind in CLASS_TOOLS:  # the genes of a model
        return _subject(by_key[column], by_key)
    if result.kind == "cluster":
        return "clusters", result.key
    others = (
        r for r in by_key.values() if r.kind == "cluster" or (r.kind not in CLASS_TOOLS and "groupby" in r.params)
    )
    return ("clusters", column) if column or (other := next(others, None)) is None else _subject(other, by_key)


def questions(adata: AnnData) -> list[Question]:
    """All results, in an order that does not depend on that of ``uns``."""
    stored = [Result(adata, key, kind) for key, kind in get.results(adata).items() if kind in TOOLS]
    stored.sort(key=lambda result: (TOOLS.index(result.kind), result.key != result.kind, result.key))
    by_key, grouped = {result.key: result for result in stored}, dict[tuple[str, str], list[Result]]()
    for result in stored:
        grouped.setdefault(_subject(result, by_key), []).append(result)
    return [Question(*subject, results) for subject, results in grouped.items()]
