"""What every selector takes and gives: a study with its shared intermediate results, and a ranking."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from .._base.errors import InputError, check_count
from .._base.types import Array, Bools, Floats, Ints, Matrix
from ..stats.moments import Moments, SubsetMoments, class_moments
from ..stats.ranks import RankSums, rank_sums
from ..stats.standardised import Standardised
from ..study import Classes, Study
from ..study.matrix import Streamed, in_memory

T = TypeVar("T")

#: Scores this close, relative to their size, are equal: they differ by rounding alone.
TIE = 1e-11
#: What a problem remembers that does not depend on the labels.
_BLIND = ("total", "constant", "standardised", "gram", "distances")


@dataclass(frozen=True)
class Options:
    """The settings of the selectors; :class:`~genesift.GeneSelector` describes them."""

    equal_var: bool = False
    n_neighbors: int = 10
    n_anchors: int | None = None
    stepwise_corrected: bool = True
    n_eigengenes: int = 2
    srss_weights: Sequence[float] | None = None
    list_length: int = 100
    method_weights: Mapping[str, float] | None = None
    max_samples: int = 1000
    random_state: int | None = 0

    def __post_init__(self) -> None:
        for name, least in ("n_neighbors", 1), ("n_eigengenes", 0), ("list_length", 1), ("max_samples", 4):
            check_count(name, getattr(self, name), least)
        if self.n_anchors is not None:
            check_count("n_anchors", self.n_anchors)
        weights = self.srss_weights
        if weights is not None and (len(weights) != self.n_eigengenes + 1 or min(weights) < 0):
            raise InputError(
                f"srss_weights is {weights!r}. Give {self.n_eigengenes + 1} numbers, none negative: "
                "one for the class, then one for each eigengene."
            )


@dataclass(frozen=True)
class Ranking:
    """One method's verdict on every gene."""

    scores: Floats
    #: The ranked genes, best first. Only stepwise regression leaves some out.
    order: Ints
    #: Computes the p-values, which cross-validation never needs.
    p_values: Callable[[], Floats] | None = None

    @property
    def ranks(self) -> Array:
        """1 for the best gene; NaN for an unranked one."""
        n = len(self.scores)
        ranks = np.empty(n, np.int64) if len(self.order) == n else np.full(n, np.nan)
        ranks[self.order] = np.arange(1, len(self.order) + 1)
        return ranks


@dataclass(frozen=True)
class Problem:
    """A study whose genes are to be ranked. What several selectors need is worked out once, on first use."""

    study: Study[Classes]
    options: Options = Options()
    memory: dict[str, Any] = field(default_factory=dict, repr=False)
    #: What all problems with these genes share.
    about_genes: dict[str, Any] = field(default_factory=dict, repr=False)

    @property
    def X(self) -> Matrix:
        return self.study.X

    @property
    def codes(self) -> Ints:
        return self.study.outcome.codes

    @property
    def n_classes(self) -> int:
        return len(self.study.outcome.classes)

    @property
    def names(self) -> Array | None:
        if "names" not in self.about_genes:
            genes = self.study.genes
            self.about_genes["names"] = None if genes is None else genes.astype(str).to_numpy(dtype=object)
        return self.about_genes["names"]

    def once(self, key: str, compute: Callable[[], T]) -> T:
        """Remember a result. (``cached_property`` would make folds on other threads wait in Python 3.11.)"""
        if key not in self.memory:
            self.memory[key] = compute()
        return self.memory[key]

    @property
    def moments(self) -> Moments:
        return self.once("moments", lambda: class_moments(self.X, self.codes, self.n_classes))

    @property
    def total(self) -> Moments:
        return self.once("total", self.moments.pooled)

    @property
    def constant(self) -> Bools:
        return self.once("constant", lambda: self.total.squares[0] == 0)

    @property
    def standardised(self) -> Standardised:
        return self.once("standardised", lambda: Standardised(self.X, self.total))

    def rank_sums(self, gaps: bool) -> RankSums:
        gaps |= "rank sums True" in self.memory
        X = self.standardised.by_gene(self.X) if "standardised" in self.memory else self.X
        return self.once(f"rank sums {gaps}", lambda: rank_sums(X, self.codes, self.n_classes, gaps))

    @property
    def name_ranks(self) -> Ints:
        """Each gene's place in the order of names."""
        if "name ranks" not in self.about_genes:
            self.about_genes["name ranks"] = _places(self.names, self.X.shape[1])
        return self.about_genes["name ranks"]

    def of(self, study: Study[Classes]) -> "Problem":
        """The same genes and options in other samples, or under other labels. Absent classes drop out."""
        return Problem(replace(study, outcome=study.outcome.present()), self.options, {}, self.about_genes)

    def relabelled(self, order: Ints) -> "Problem":
        """The same values, where sample ``i`` has the label of sample ``order[i]``."""
        problem = self.of(replace(self.study, outcome=self.study.outcome.take(order)))
        problem.memory.update({key: self.memory[key] for key in _BLIND if key in self.memory})
        return problem

    def by_moments(self, trainings: list[Ints]) -> list["Problem"]:
        """The problems of several training sets, with moments from one read of the values and no copy of them."""
        study, problems = self.study, []
        unread = replace(study, X=Streamed(study.X, np.arange(len(study))))
        for rows, moments in zip(trainings, SubsetMoments(study.X, self.codes, self.n_classes, trainings), strict=True):
            problems.append(self.of(unread.take(rows)))
            problems[-1].memory["moments"] = moments.take(np.unique(self.codes[rows]))
        return problems

    def loaded(self, limit: int, random_state: int | None) -> "Problem":
        """This problem in memory, with at most about ``limit`` samples."""
        part = self.study.subsample(limit, random_state)
        return self.of(replace(part, X=in_memory(part.X)))

    @property
    def small(self) -> "Problem":
        """This problem in memory, with at most ``max_samples`` samples, for methods that compare all pairs."""
        if len(self.study) <= self.options.max_samples and isinstance(self.X, np.ndarray):
            return self
        return self.once("small", lambda: self.loaded(self.options.max_samples, self.options.random_state))

    def sort(self, scores: Floats, genes: Ints | None = None) -> Ints:
        """Order genes (default: all) by falling score, and equal scores by name."""
        order = np.argsort(-scores)
        falling = scores[order]
        order = order if genes is None else genes[order]
        equal = falling[1:] >= falling[:-1] * (1 - TIE * np.sign(falling[:-1]))
        if equal.any():
            run = np.concatenate([[0], np.cumsum(~equal)])
            at = np.flatnonzero(np.append(equal, False) | np.append(False, equal))
            tied = order[at]
            few = "name ranks" not in self.about_genes and 10 * len(at) < self.X.shape[1]
            if few and self.names is not None:  # sorting all names takes milliseconds
                places = np.empty(len(self.names), np.int64)
                places[np.sort(tied)] = _places(self.names[np.sort(tied)], len(at))
            else:
                places = self.name_ranks
            gene_at = np.empty(len(places), np.int64)
            gene_at[places[tied]] = tied
            order[at] = gene_at[np.sort(run[at] << 32 | places[tied]) & 0xFFFFFFFF]
        return order

    def ranking(self, scores: Floats, p_values: Callable[[], Floats] | None = None) -> Ranking:
        """Rank by score. NaN marks a gene that is constant or cannot be tested: last, with score 0 and p = 1."""
        void = np.isnan(scores)
        order = self.sort(np.where(void, -np.inf, scores))
        return Ranking(np.where(void, 0.0, scores), order, p_values and (lambda: np.where(void, 1.0, p_values())))


def _places(names: Array | None, n: int) -> Ints:
    places = np.arange(n)
    if names is not None:
        places[sorted(range(n), key=names.tolist().__getitem__)] = np.arange(n)
    return places


def ordered(order: Ints, n_genes: int) -> Ranking:
    """The ranking of a method that gives only an order: scores count down to 1, and are 0 for unranked genes."""
    scores = np.zeros(n_genes)
    scores[order] = np.arange(len(order), 0, -1)
    return Ranking(scores, order)
