"""Pieces that several sections have."""

from typing import Any

import pandas as pd

from ... import pl
from ..._base.types import Record
from ...pl._values import symbols
from ..blocks import Picture
from ..results import LEVEL, Result
from ..words import joined

GENE = {"gene": "Gene"}
TEST = {"p_value": "p", "q_value": "q"}
NOT_USED = "Not among its genes."
CAUTION = f"Only a row with q ≤ {LEVEL} is a finding."
SELECTORS = {
    "fusion": "the fusion of eight selection methods",
    "all": "the fusion of eleven selection methods",
    "fisher": "Fisher's score",
    "relieff": "ReliefF",
    "ttest": "the t-test",
    "ks": "the Kolmogorov-Smirnov test",
    "kruskal": "the Kruskal-Wallis test",
    "stepwise": "stepwise regression",
    "correlation": "class correlation",
    "svm_rfe": "SVM recursive feature elimination",
    "srss": "correlation with the class and the eigengenes (SRSS)",
    "pearson": "Pearson correlation",
    "moderated_t": "the moderated t-statistic",
    "steady": "the difference between classes over the SD within them plus half the median SD",
}


#: The plots that show no single sample, and those that do so only where samples were clustered.
_OF_GROUPS = {"volcano", "top_genes", "overlap", "purity", "confusion", "roc", "error_curve", "selection_frequency"}
_OF_GROUPS |= {"centroids", "centroid_cv", "centroid_fdr", "stam_calibration", "gene_sets", "enrichment"}
_OF_GROUPS |= {"text_profiles", "motif_logo", "motif_enrichment", "motif_coherence", "gap_statistic"}
_OF_GROUPS |= {"figure_of_merit", "compare_clusterings", "cluster_coherence", "extend_clusters"}
_OF_MEMBERS = {"cluster_stability", "co_clustering", "cluster_agreement"}


def plot(
    result: Result, name: str, caption: str, *, flattering: bool = False, spare: bool = False, **options: Any
) -> Picture:
    """The plot of ``pl`` with this name, of the result."""

    def draw(ax: Any) -> Any:
        return getattr(pl, name)(result.adata, key=result.key, ax=ax, **options)

    impersonal = name in _OF_GROUPS or (name in _OF_MEMBERS and result.summary.get("axis") == "genes")
    return Picture(draw, result.file(name), caption, flattering, spare, not impersonal)


def with_symbols(result: Result, genes: pd.DataFrame) -> pd.DataFrame:
    """A table with a column or an index of genes, with each one's symbol after it."""
    genes = genes.copy() if "gene" in genes else genes.rename_axis("gene").reset_index()
    found = symbols(result.adata, genes["gene"].astype(object)).to_numpy()
    if (found != "").any():
        genes.insert(list(genes.columns).index("gene") + 1, "symbol", found)
    return genes


def by_class(result: Result, prefix: str, heading: str) -> dict[str, str]:
    """The headings of the columns that each class has."""
    return {f"{prefix}_{name}": heading.format(name) for name in result.summary["classes"]}


def unseen_source(result: Result) -> str:
    """Where the calls of ``shrunken_centroids`` or ``stam`` were made."""
    return "cross-validation" if "outer_cv" in result.params else "the test set"


def selectors(names: str | list[str], summary: Record) -> str:
    """One selection method, or the fusion of several."""
    words = SELECTORS | {"ttest": "the one-way F-test"} if len(summary["classes"]) > 2 else SELECTORS
    listed = [names] if isinstance(names, str) else names
    return "the fusion of " * (len(listed) > 1) + joined((words.get(name, name) for name in listed), 12)


def release(s: Record) -> str:
    return f" (release {s['ontology_release']})" if s.get("ontology_release") else ""


def judged(p: Record, s: Record) -> str:
    if "accuracy_from" not in s:
        return ""
    folds = f"{p['outer_cv']}-fold " if isinstance(p.get("outer_cv"), int) else ""
    return (
        f"; accuracy was measured by {folds}outer cross-validation"
        if "outer_cv" in p
        else "; it was judged on the test set"
    )
