"""A test of gene sets as a table: each term's leading genes, and near-identical terms folded under one."""

import numpy as np
import pandas as pd
from scipy import sparse

from .._base.types import Ints
from ..stats.gene_test import LEVEL
from .graph import incidence
from .set_test import SetTest

#: Leading genes are listed for the significant rows, and for at least this many.
_LISTED = 100
#: Two terms are near-identical if they share this much of their leading genes (Jaccard).
_ALIKE = 0.5


def _leading(test: SetTest, contrast: int, term: int) -> Ints:
    """The term's most extreme genes in its direction, as many as give the largest standardised sum."""
    genes = test.members.indices[test.members.indptr[term] : test.members.indptr[term + 1]]
    scores = test.gene_scores[contrast, genes] * np.sign(test.statistic[contrast, term])
    order = np.lexsort((test.match.genes[test.columns[genes]], -scores))
    sums = scores[order].cumsum() / np.sqrt(np.arange(1, len(order) + 1))
    return genes[order[: sums.argmax() + 1]]


def _heads(leading: list[Ints], kinds: Ints, n_genes: int) -> Ints:
    """For each term, best first: the first unfolded one of its kind with nearly its leading genes, or itself."""
    heads = np.arange(len(leading))
    if not leading:
        return heads
    sizes = np.array([len(genes) for genes in leading])
    genes = np.concatenate(leading) + np.repeat(kinds, sizes) * n_genes
    held = incidence(np.repeat(heads, sizes), genes, (len(leading), genes.max() + 1)).astype(np.int32)
    shared = sparse.coo_array(held @ held.T)
    alike = (shared.data >= _ALIKE * (sizes[shared.row] + sizes[shared.col] - shared.data)) & (shared.row < shared.col)
    for better, worse in zip(shared.row[alike].tolist(), shared.col[alike].tolist(), strict=True):  # by rising row
        if heads[better] == better and heads[worse] == worse:
            heads[worse] = better
    return heads


def set_table(test: SetTest) -> pd.DataFrame:
    """A row for each term and contrast: the distinct findings, then those folded under them, then all others."""
    ontology = test.match.ontology
    contrasts, terms = np.divmod(np.arange(test.p_value.size), len(test.terms))
    significant = test.q_value.ravel() <= LEVEL
    # Parents come before their children, so of equal terms the most specific leads.
    log_p, size = np.log(np.maximum(test.p_value, 1e-300)).round(9), np.abs(test.statistic).round(9)
    order = np.lexsort((-terms, -size.ravel(), log_p.ravel(), ~significant))
    contrasts, terms, n_found = contrasts[order], terms[order], int(significant.sum())
    at, ids = (contrasts, terms), ontology.ids[test.terms[terms]]
    raised = test.statistic[at] > 0

    listed = slice(max(n_found, _LISTED))
    leading = [_leading(test, *row) for row in zip(contrasts[listed].tolist(), terms[listed].tolist(), strict=True)]
    symbols = test.match.symbols[test.columns]
    genes = np.full(len(order), "", object)
    genes[listed] = [", ".join(symbols[own]) for own in leading]
    heads = np.arange(len(order))
    heads[:n_found] = _heads(leading[:n_found], (2 * contrasts + raised)[:n_found], len(symbols))
    folded = heads != np.arange(len(order))

    columns = {
        "term": ids,
        "name": ontology.names[test.terms[terms]],
        "direction": np.array(["down", "up"], object)[raised.astype(int)],
        "class": np.array(test.contrasts, object)[contrasts],
        "n_genes": np.diff(test.members.indptr)[terms],
        "statistic": test.statistic[at],
        "p_value": test.p_value[at],
        "q_value": test.q_value[at],
        "p_genes": test.p_genes[at],
        "p_samples": test.p_samples[at],
        "folded_under": np.where(folded, ids[heads], ""),
        "n_folded": np.bincount(heads[folded], minlength=len(order)),
        "genes": genes,
    }
    shown = np.argsort(folded + 2 * ~significant[order], kind="stable")
    return pd.DataFrame({name: values[shown] for name, values in columns.items()}, copy=False)
