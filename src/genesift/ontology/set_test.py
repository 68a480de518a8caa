"""The test of gene sets: a term must stand out among the genes, and its score must follow the outcome."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse, special

from .._base.errors import InputError
from .._base.jit import jit
from .._base.types import Array, Floats, Ints, Matrix
from ..stats.gene_test import MOST_SHUFFLED, GeneTest, gene_test
from ..stats.layout import NOTHING, Layout, layout_of
from ..stats.moments import class_moments
from ..stats.testing import fdr
from ..study import Outcome, Study
from ..study.labels import label_text
from ..study.matrix import map_gene_blocks, take_columns
from .graph import GeneMatch

#: By default, a term is tested if it has between so many tested genes.
SIZES = (5, 500)
#: The correlation allowed for among a term's genes, so that a slight drift does not make a finding of a broad term.
_CORRELATION = 0.005
#: Values standardised at a time; they stay in the processor's cache.
_BLOCK = 1 << 16


@dataclass(frozen=True)
class SetTest:
    """The arrays of statistics are contrasts x terms, or contrasts x genes."""

    match: GeneMatch
    #: What each contrast is positive for: a class, or the outcome's only term.
    contrasts: list[str]
    #: The tested terms as positions in the ontology, and each tested gene's column in the data.
    terms: Ints
    columns: Ints
    #: Terms x genes.
    members: sparse.csr_array
    #: The genes' normal scores, and their standardised sum in each term.
    gene_scores: Floats
    statistic: Floats
    #: Against scrambled gene ids, against shuffled outcomes, and against both.
    p_genes: Floats
    p_samples: Floats
    p_value: Floats
    q_value: Floats


def _one_column_a_gene(match: GeneMatch, logged: Study[Outcome]) -> Ints:
    """For each gene with an id, its column with the highest mean; of equal ones, the most variable."""
    moments, genes = class_moments(logged.X), match.genes.copy()
    unknown = (genes < 0) & (match.ids != "")
    genes[unknown] = len(match.ontology.genes) + pd.factorize(match.ids[unknown])[0]
    usable = np.flatnonzero((genes >= 0) & (moments.squares[0] > 0))
    shared = np.bincount(genes[usable])[genes[usable]] > 1
    rivals = usable[shared]
    rivals = rivals[np.lexsort((-moments.squares[0, rivals], -moments.mean[0, rivals].round(5)))]
    winners = rivals[np.unique(genes[rivals], return_index=True)[1]]
    return np.sort(np.concatenate([usable[~shared], winners]))


def _members(match: GeneMatch, columns: Ints, sizes: tuple[int, int]) -> tuple[Ints, sparse.csr_array]:
    """The terms of a testable size, and terms x these columns. A term must leave some genes to compare with."""
    genes = match.genes[columns]
    known = np.flatnonzero(genes >= 0).astype(np.int32)
    by_term = match.ontology.propagated[:, genes[known]].tocsr()
    counts = np.diff(by_term.indptr)
    terms = np.flatnonzero((counts >= sizes[0]) & (counts <= min(sizes[1], len(columns) - sizes[0])))
    if not len(terms):
        raise InputError(
            f"No term has between {sizes[0]:,} and {sizes[1]:,} of the {len(columns):,} tested genes, and leaves as "
            f"many out; the largest has {counts.max():,}. Widen min_size and max_size, or give all measured genes."
        )
    kept = by_term[terms]
    return terms, sparse.csr_array((kept.data, known[kept.indices], kept.indptr), (len(terms), len(columns)))


def _standardised(X: Matrix, layout: Layout) -> Array:
    """Genes x samples, in units of the spread that the design leaves, less each sample's mean. A gap is the mean."""
    mean, nuisance, out = class_moments(X).mean[0], layout.bases()[0], np.empty(X.shape[::-1])

    def block(values: Floats, start: int, stop: int, genes: slice) -> None:
        centred = values[:, start:stop] - mean[genes]
        centred[np.isnan(centred)] = 0
        white = layout.whiten(centred)
        left = np.einsum("ig,ig->g", white, white) - ((nuisance.T @ white) ** 2).sum(axis=0)
        varies = left > NOTHING * np.einsum("ig,ig->g", centred, centred)
        np.multiply(centred.T, np.sqrt(len(centred) / np.where(varies, left, np.inf))[:, None], out=out[genes])

    map_gene_blocks(block, X, max(_BLOCK // X.shape[0], 32))
    out -= out.mean(axis=0)
    return out


@jit
def _term_means(starts: Array, genes: Array, values: Floats) -> Floats:
    means = np.zeros((len(starts) - 1, values.shape[1]))
    for term in range(len(means)):
        mean, share = means[term], 1 / (starts[term + 1] - starts[term])
        for gene in genes[starts[term] : starts[term + 1]]:
            row = values[gene]
            for i in range(len(mean)):
                mean[i] += share * row[i]
    return means


def _contrasts(outcome: Outcome, layout: Layout) -> tuple[list[str], Floats]:
    """Names, and columns of length 1 in the tested basis: the only term, or each class against the rest."""
    names = [label_text(name) for name in outcome.terms.columns]
    columns = layout.bases()[1].T @ layout.whiten(layout.tested)
    if len(names) > 1:  # the reference has no term: it is what all the terms leave
        names = [label_text(outcome.summary["reference"]), *names]
        columns = np.hstack([-columns.sum(axis=1, keepdims=True), columns])
    lengths = np.linalg.norm(columns, axis=0)
    told_apart = np.flatnonzero(lengths > NOTHING * lengths.max())
    return [names[at] for at in told_apart], columns[:, told_apart] / lengths[told_apart]


def _by_contrast(statistic: Floats, values: Floats, layout: Layout, contrasts: Floats) -> Floats:
    """Contrasts x rows of ``values``: t statistics. An F is shared out by the direction of the row's effects."""
    if layout.tested.shape[1] == 1:
        return statistic[None]
    effects = layout.bases()[1].T @ layout.whiten(values.T)
    length = np.abs(statistic) if len(effects) == 1 else np.sqrt(len(effects) * statistic)
    return contrasts.T @ effects * length / np.maximum(np.linalg.norm(effects, axis=0), 1e-300)


def _normal_scores(statistics: Floats) -> Floats:
    """In each row, the Gaussian quantiles of the ranks, with mean 0 and variance 1. Ties share a rank."""
    ranks = pd.DataFrame(statistics.T.round(9)).rank().to_numpy().T
    scores = special.ndtri((ranks - 0.5) / ranks.shape[1])
    scores -= scores.mean(axis=1, keepdims=True)
    return scores / np.maximum(scores.std(axis=1, keepdims=True), NOTHING)


def _against_samples(test: GeneTest, t: Floats) -> Floats:
    """The p-values of the terms' scores. One class's contrast must also pass the test of all classes."""
    p = test.table["p_value"].to_numpy()[None]
    if len(t) == 1:
        return p
    df = test.summary["residual_df"] + test.summary["prior_df"]
    return np.maximum(p, 2 * special.stdtr(min(df, 1e6), -np.abs(t)))


def set_test(
    logged: Study[Outcome],
    layout: Layout,
    match: GeneMatch,
    random_state: int | None,
    counts: Study[Outcome] | None = None,
    sizes: tuple[int, int] = SIZES,
) -> SetTest:
    """Test each term on a study with one row for each subject and class. Bulk ``counts`` are those behind its logs."""
    tested = logged if counts is None else counts
    if len(logged) > MOST_SHUFFLED:  # the genes' ranks are settled long before, and the scores must fit in memory
        logged, tested = (study.subsample(MOST_SHUFFLED, random_state) for study in (logged, tested))
        layout = layout_of(logged)
    columns = _one_column_a_gene(match, logged)
    if len(columns) < 2 * sizes[0]:
        raise InputError(f"Only {len(columns):,} genes vary, too few to compare sets. Give all measured genes.")
    genes = gene_test(tested.take_genes(columns), layout, counts is not None, random_state, shuffle=False)
    columns, gene_statistic = columns[genes.tested], genes.table["statistic"].to_numpy()[genes.tested]
    terms, members = _members(match, columns, sizes)
    values = _standardised(take_columns(logged.X, columns), layout)
    names, contrasts = _contrasts(logged.outcome, layout)

    gene_scores = _normal_scores(_by_contrast(gene_statistic, values, layout, contrasts))
    n, total = np.diff(members.indptr), len(columns)
    means = _term_means(members.indptr, members.indices, np.ascontiguousarray(gene_scores.T)).T
    statistic = means * np.sqrt(n * (total - 1) / (total - n) / (1 + (n - 1) * _CORRELATION))
    p_genes = 2 * special.ndtr(-np.abs(statistic))

    # The gene test's prior variance follows the mean. A score's variance follows its size, so that becomes its mean.
    # Rounding keeps the order of the genes out of that trend where sizes are equal.
    scores = _term_means(members.indptr, members.indices, values).round(8)
    by_sample = np.add(scores.T, np.log(n), order="C")
    test = gene_test(replace(logged, X=by_sample, genes=None), layout, False, random_state)
    t = _by_contrast(test.table["statistic"].to_numpy(), scores, layout, contrasts)
    p_samples = np.where(t * statistic > 0, _against_samples(test, t), 1.0)

    p = np.maximum(p_genes, p_samples)
    q = np.maximum(fdr(p.ravel()).reshape(p.shape), test.table["q_value"].to_numpy())
    return SetTest(match, names, terms, columns, members, gene_scores, statistic, p_genes, p_samples, p, q)
