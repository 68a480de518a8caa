"""Over-representation of every term in every cluster."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from .._base.errors import InputError, check_count
from .._base.types import Array, Floats, Ints
from ..stats.testing import fdr
from .graph import incidence
from .matching import GeneMatch
from .overrepresentation import checked_test, p_values

#: The level at which results are counted as significant.
LEVEL = 0.05
#: Genes are listed for this many of each cluster's best terms, and for all significant ones.
_LISTED = 100
#: The smallest expected count at which the chi-squared approximation is trusted.
_CHI2_EXPECTED = 5


@dataclass(frozen=True, eq=False)
class Clusters:
    """Clusters of columns, as sets of annotated genes. The probes of one gene count once."""

    match: GeneMatch
    labels: Array
    #: Each column's position among the labels, or -1.
    codes: Ints

    @cached_property
    def background(self) -> Ints:
        """The measured, annotated genes, as positions in the ontology, in the order of their symbols."""
        genes = np.unique(self.match.genes[self.match.annotated])
        return genes[np.argsort(self.match.ontology.genes.symbols[genes], kind="stable")]

    @cached_property
    def members(self) -> Any:
        """A boolean CSR array, clusters x background genes."""
        inside = self.match.annotated & (self.codes >= 0)
        if not inside.any():
            raise InputError(
                f"None of the {(self.codes >= 0).sum():,} chosen genes has an annotation, so there is nothing to "
                "test. Choose more genes, or other gene sets."
            )
        genes = pd.Index(self.background).get_indexer(self.match.genes[inside])
        return incidence(self.codes[inside], genes, (len(self.labels), len(self.background)))


def _q_values(p: Floats, k: Ints, n: int, sizes: Ints, total: int, test: str) -> Floats:
    """Benjamini-Hochberg. Chi-squared is far too small for rare terms, so there it is held to Fisher's p."""
    if test == "chi2":
        rare = min(n, total - n) * np.minimum(sizes, total - sizes) < _CHI2_EXPECTED * total
        p = p.copy()
        p[rare] = np.maximum(p[rare], p_values(k[rare], n, sizes[rare], total, "fisher"))
    return fdr(p)


def _gene_lists(shared: Any, symbols: Array) -> list[str]:
    lists = pa.ListArray.from_arrays(shared.indptr, pa.array(symbols, pa.string()).take(shared.indices))
    return compute.binary_join(lists, ", ").to_pylist()


def _repeated(values: Array, rows: Ints) -> pd.Categorical:
    codes, levels = pd.factorize(values)
    return pd.Categorical.from_codes(codes[rows], pd.Index(levels, dtype=levels.dtype))


def enrichment(
    clusters: Clusters, test: str = "hypergeometric", min_size: int = 1, max_size: int | None = None
) -> pd.DataFrame:
    """A row for each cluster and each term with a measured gene, best first within each cluster."""
    test, ontology, total = checked_test(test), clusters.match.ontology, len(clusters.background)
    by_gene = ontology.propagated[:, clusters.background].T
    sizes = np.bincount(by_gene.indices, minlength=len(ontology))
    most = total if max_size is None else check_count("max_size", max_size)
    terms = np.flatnonzero((sizes >= check_count("min_size", min_size)) & (sizes <= most))
    if not len(terms):
        raise InputError(
            f"No term has between {min_size:,} and {most:,} measured genes; the largest has {sizes.max():,}. "
            "Widen min_size and max_size."
        )
    terms = terms[np.argsort(-ontology.depth[terms], kind="stable")]  # of equal terms, the most specific leads
    sizes, symbols = sizes[terms], ontology.genes.symbols[clusters.background]

    blocks, lists = [], [""]
    for cluster in np.flatnonzero(np.diff(clusters.members.indptr)):
        genes = clusters.members[[cluster]].indices
        inside = by_gene[genes]
        k = np.bincount(inside.indices, minlength=len(ontology))[terms]
        p = p_values(k, len(genes), sizes, total, test)
        order = np.argsort(p, kind="stable")
        k, p = k[order], p[order]
        q = _q_values(p, k, len(genes), sizes[order], total, test)
        listed = np.flatnonzero((q < LEVEL) | (np.arange(len(q)) < _LISTED))
        text = np.zeros(len(q), dtype=np.int64)
        text[listed] = len(lists) + np.arange(len(listed))
        lists += _gene_lists(inside[:, terms[order[listed]]].tocsc(), symbols[genes])
        blocks.append((np.full(len(q), cluster), order, k, np.full(len(q), len(genes)), p, q, text))

    cluster, rows, k, n, p, q, text = map(np.concatenate, zip(*blocks, strict=True))
    expected = n * sizes[rows] / total
    columns = {
        "cluster": clusters.labels[cluster] if clusters.labels.dtype != object else _repeated(clusters.labels, cluster),
        "term": _repeated(ontology.ids[terms], rows),
        "name": _repeated(ontology.names[terms], rows),
        "namespace": _repeated(ontology.namespaces[terms], rows),
        "n_overlap": k.astype(np.int32),
        "n_cluster": n.astype(np.int32),
        "n_term": sizes[rows].astype(np.int32),
        "n_background": np.full(len(k), total, dtype=np.int32),
        "expected": expected,
        "fold_enrichment": k / expected,
        "p_value": p,
        "q_value": q,
        "genes": _repeated(np.array(lists, dtype=object), text),
    }
    return pd.DataFrame(columns, copy=False)


def enrichment_summary(clusters: Clusters, table: pd.DataFrame) -> dict[str, Any]:
    """The single figures of an enrichment."""
    found = (table["q_value"].to_numpy() < LEVEL) & (table["fold_enrichment"].to_numpy() > 1)
    return clusters.match.summary | {
        "n_background": len(clusters.background),
        "n_terms": len(table["term"].cat.categories),
        "n_significant": int(found.sum()),
    }
