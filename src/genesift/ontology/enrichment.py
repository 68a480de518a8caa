"""Over-representation of every term in every cluster."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute
from scipy import sparse

from .._base.errors import InputError, check_count
from .._base.types import Array, Floats, Ints, Record
from ..stats.testing import fdr
from .graph import GeneMatch
from .overrepresentation import checked_test, exact_p_values, p_values

#: The level at which results are counted as significant.
LEVEL = 0.05
#: Genes are listed for this many of each cluster's best terms, and for all significant ones.
_LISTED = 100
#: The smallest expected count at which the chi-squared approximation is trusted.
_CHI2_EXPECTED = 5
#: P-values below this are checked for bias; larger ones are no finding either way.
_CHECKED = 0.25
#: Genes with this many probes or more are taken to be alike.
_MOST_PROBES = 6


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
    def _columns(self) -> Ints:
        """Each column's position in the background, or -1."""
        return pd.Index(self.background).get_indexer(self.match.genes)

    @cached_property
    def n_probes(self) -> Ints:
        """The number of columns of each background gene."""
        return np.bincount(self._columns[self.match.annotated])

    @cached_property
    def probes(self) -> sparse.csr_array:
        """A CSR array, clusters x background genes: how many of a gene's columns the cluster has."""
        inside = self.match.annotated & (self.codes >= 0)
        if not inside.any():
            raise InputError(
                f"None of the {(self.codes >= 0).sum():,} chosen genes has an annotation, so there is nothing to "
                "test. Choose more genes, or other gene sets."
            )
        places = self.codes[inside], self._columns[inside]
        return sparse.csr_array((np.ones(inside.sum()), places), (len(self.labels), len(self.background)))


class _ProbeBias:
    """A gene with several probes has several chances to be in a cluster, and well-studied terms are full of them.

    Among the genes with m probes, that advantage is the number in the cluster over the number that one probe
    drawn from each would give. It is 1 if the probes of a gene always go together.
    """

    def __init__(self, n_probes: Ints, terms_by_gene: sparse.csc_array) -> None:
        self.n_probes, self.strata = n_probes, np.minimum(n_probes, _MOST_PROBES) - 1
        self.sizes = np.bincount(self.strata, minlength=_MOST_PROBES)
        several = n_probes.max() > 1
        self.in_terms = terms_by_gene @ np.eye(_MOST_PROBES)[self.strata] if several else np.empty(0)

    def odds(self, genes: Ints, probes: Floats, terms: Ints) -> Floats:
        """The odds ratios that chance gives these terms, in a cluster with so many probes of these genes."""
        if (probes == self.n_probes[genes]).all():
            return np.ones(len(terms))
        present = np.bincount(self.strata[genes], minlength=_MOST_PROBES)
        fair = np.bincount(self.strata[genes], probes / self.n_probes[genes], _MOST_PROBES)
        advantage = np.divide(present, fair, out=np.ones(_MOST_PROBES), where=present > 0)
        chance = np.minimum(advantage * fair.sum() / len(self.strata), 0.999)
        inside, outside = self.in_terms[terms], self.sizes - self.in_terms[terms]
        expected, expected_outside = inside @ chance, outside @ chance
        numerator = expected * (outside.sum(axis=1) - expected_outside)
        denominator = expected_outside * (inside.sum(axis=1) - expected)
        return np.divide(numerator, denominator, out=np.ones(len(terms)), where=denominator > 0)


def _conservative(p: Floats, k: Ints, n: int, sizes: Ints, total: int, odds: Floats, test: str) -> Floats:
    """Raise p-values to the exact test's where probes bias them, or where chi-squared has too few counts."""
    doubtful = odds != 1
    if test == "chi2":
        doubtful |= min(n, total - n) * np.minimum(sizes, total - sizes) < _CHI2_EXPECTED * total
    exact = np.zeros(len(p))
    exact[doubtful] = exact_p_values(k[doubtful], n, sizes[doubtful], total, odds[doubtful], test != "hypergeometric")
    return np.maximum(p, exact)


def _gene_lists(shared: sparse.csc_array, symbols: Array) -> list[str]:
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

    bias = _ProbeBias(clusters.n_probes, by_gene.T)
    blocks, lists = [], [""]
    for cluster in np.flatnonzero(np.diff(clusters.probes.indptr)):
        row = clusters.probes[[cluster]]
        genes, inside = row.indices, by_gene[row.indices]
        k = np.bincount(inside.indices, minlength=len(ontology))[terms]
        p = p_values(k, len(genes), sizes, total, test)
        safe, small = p.copy(), np.flatnonzero(p < _CHECKED)
        odds = bias.odds(genes, row.data, terms[small])
        safe[small] = _conservative(p[small], k[small], len(genes), sizes[small], total, odds, test)
        order = np.argsort(safe, kind="stable")
        k, p, safe = k[order], p[order], safe[order]
        q = fdr(safe)
        listed = np.flatnonzero((q < LEVEL) | (np.arange(len(q)) < _LISTED))
        text = np.zeros(len(q), dtype=np.int64)
        text[listed] = len(lists) + np.arange(len(listed))
        lists += _gene_lists(inside[:, terms[order[listed]]].tocsc(), symbols[genes])
        blocks.append((np.full(len(q), cluster), order, k, np.full(len(q), len(genes)), p, safe, q, text))

    codes, rows, k, n, p, safe, q, text = map(np.concatenate, zip(*blocks, strict=True))
    expected = n * sizes[rows] / total
    columns = {
        "cluster": clusters.labels[codes] if clusters.labels.dtype != object else _repeated(clusters.labels, codes),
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
        "p_conservative": safe,
        "q_value": q,
        "genes": _repeated(np.array(lists, dtype=object), text),
    }
    return pd.DataFrame(columns, copy=False)


def enrichment_summary(clusters: Clusters, table: pd.DataFrame) -> Record:
    """The single figures of an enrichment."""
    found = (table["q_value"].to_numpy() < LEVEL) & (table["fold_enrichment"].to_numpy() > 1)
    return clusters.match.summary | {
        "n_background": len(clusters.background),
        "n_terms": len(table["term"].cat.categories),
        "n_significant": int(found.sum()),
    }
