"""The selectors as a scikit-learn transformer."""

from collections.abc import Mapping, Sequence
from dataclasses import fields

import numpy as np

from .._base.errors import check_count
from .._base.types import Array
from ..stats.estimator import GeneSubset, Supervised
from ..stats.testing import fdr
from ..study import Classes, Study
from .fusion import overlap
from .problem import Options, Problem
from .registry import rank


class GeneSelector(GeneSubset, Supervised):
    """Rank genes by how well they separate classes, and keep the best.

    Parameters
    ----------
    method
        ``fisher``, ``relieff``, ``ttest``, ``ks``, ``kruskal``, ``stepwise``, ``correlation``, ``svm_rfe``,
        ``srss``, ``pearson``, ``moderated_t`` or ``steady``; ``fusion`` of the first eight; or a list of names to fuse.
    n_genes
        How many to keep, at most.
    equal_var
        ``ttest``: pool the variances (Student's t, the plain F) in place of Welch's test.
    n_neighbors, n_anchors
        ``relieff``: neighbours from each class, and how many samples are anchors (default: all).
    stepwise_corrected
        ``stepwise``: divide its p-value limits by the number of candidates. False is the paper's rule.
    n_eigengenes, srss_weights
        ``srss``: how many eigengenes, and the weights of the squared terms, the class's first.
    list_length, method_weights
        Fusion: how many genes each method contributes, and weights by method name (default: 1).
    max_samples, random_state
        ``relieff`` and ``svm_rfe`` compare all pairs of samples; beyond this many they use a seeded subsample.

    Attributes
    ----------
    scores_, ranks_
        For each gene: larger is better, and 1 is best. ``stepwise`` leaves most ranks NaN.
    pvalues_, qvalues_
        Textbook p-values and their FDR, or None for a method that has no test. They assume independent, well-behaved
        samples; those of :func:`genesift.tl.rank_genes` do not.
    genes_
        The kept genes, best first: names where ``X`` had them, else column positions.
    overlap_
        For a fusion, how many genes each pair of methods' lists share; else None.
    n_unlabelled_
        How many samples were left out for having no label.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> selector = gs.GeneSelector("ttest", n_genes=3).fit(adata.to_df(), adata.obs["mll"])
    >>> selector.transform(adata.to_df()).shape
    (128, 3)
    """

    stored = (*Supervised.stored, "scores_", "ranks_", "pvalues_", "overlap_", "genes_", "columns_")

    def __init__(
        self,
        method: str | Sequence[str] = "fusion",
        n_genes: int = 100,
        *,
        equal_var: bool = False,
        n_neighbors: int = 10,
        n_anchors: int | None = None,
        stepwise_corrected: bool = True,
        n_eigengenes: int = 2,
        srss_weights: Sequence[float] | None = None,
        list_length: int = 100,
        method_weights: Mapping[str, float] | None = None,
        max_samples: int = 1000,
        random_state: int | None = 0,
    ) -> None:
        self.method = method
        self.n_genes = n_genes
        self.equal_var = equal_var
        self.n_neighbors = n_neighbors
        self.n_anchors = n_anchors
        self.stepwise_corrected = stepwise_corrected
        self.n_eigengenes = n_eigengenes
        self.srss_weights = srss_weights
        self.list_length = list_length
        self.method_weights = method_weights
        self.max_samples = max_samples
        self.random_state = random_state

    def _options(self) -> Options:
        return Options(**{option.name: getattr(self, option.name) for option in fields(Options)})

    def _fit(self, study: Study[Classes]) -> None:
        n_genes = check_count("n_genes", self.n_genes)
        ranking, by_method = rank(Problem(study, self._options()), self.method)
        self.scores_, self.ranks_ = ranking.scores, ranking.ranks
        self.pvalues_ = ranking.p_values() if ranking.p_values else None
        self.overlap_ = overlap(by_method, self.list_length) if len(by_method) > 1 else None
        self.genes_ = self._genes(ranking.order[:n_genes])
        self.columns_ = np.sort(ranking.order[:n_genes])

    @property
    def qvalues_(self) -> Array | None:
        return None if self.pvalues_ is None else fdr(self.pvalues_)
