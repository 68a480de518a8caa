"""A part of an ontology that is small enough for R, and holds signal if the data has any."""

from typing import Any

import numpy as np

from ..._base.errors import InputError
from ..._base.types import Floats
from ...ontology import Ontology


def small_part(ontology: Ontology, whole: Ontology, gene_ids: Any, ranks: Floats, max_terms: int) -> Ontology:
    """All of ``ontology`` if it has few measured terms; else the subtree, or the gene sets, with the best gene.

    ``whole`` is the ontology that it was cut from, and ``ranks`` gives each column's rank, infinite if unusable.
    """
    rows = [whole.position(term) for term in ontology.ids]
    members = whole.match(gene_ids).propagated[rows]
    best = np.array([ranks[columns].min(initial=np.inf) for columns in np.split(members.indices, members.indptr[1:-1])])
    measured = np.isfinite(best)
    if not measured.any():
        raise InputError("No measured gene is annotated under this root. Choose another root.")
    if measured.sum() <= max_terms:
        return ontology
    sizes = ontology.ancestors.T @ measured.astype(np.int64)
    fitting = np.flatnonzero((sizes <= max_terms) & (2 * sizes > max_terms))
    if len(fitting):
        return ontology.under(ontology.ids[fitting[np.lexsort((-sizes[fitting], best[fitting]))[0]]])
    kept = np.zeros(len(ontology), bool)
    kept[np.argsort(np.where(sizes == 1, best, np.inf), kind="stable")[:max_terms]] = True
    return ontology._subset(kept)
