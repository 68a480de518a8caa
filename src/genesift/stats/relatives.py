"""Which samples are not independent: duplicates, and repeats from one subject."""

import re

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .._base.threads import serial_blas
from .._base.types import Array, Floats, Ints, Matrix
from ..study import Outcome, Study
from ..study.matrix import multiply, take_columns, to_dense
from .moments import class_moments
from .scale import measure_scale

#: Beyond this many samples, only exact copies are sought.
MOST_COMPARED = 2000
_N_GENES, _FEWEST_GENES, _LARGEST_FAMILY = 1000, 30, 20
#: A family's widest squared distance, as a share of that to its nearest outsider, below which it is one sample again.
_ALIKE = 0.25
_ID = r"[ _.-]?(id|ids|no|nr|number|name|code|barcode)?"
_SUBJECT = re.compile(rf"(patient|donor|subject|individual|participant|person|animal|mouse|rat){_ID}", re.IGNORECASE)
_PERHAPS_SUBJECT = re.compile(rf"(sample|biosample|specimen|case|pair|ind|orig.ident|cell.?line){_ID}", re.IGNORECASE)
TECHNICAL = re.compile(
    r"(?<![a-z])(batch|run|plate|lane|chip|slide|flow.?cell|scan|date|site|cent(re|er)|lab(oratory)?|hospital|cohort|"
    r"platform|instrument|operator|kit|protocol|processing)",
    re.IGNORECASE,
)


def telling_genes(X: Matrix) -> Ints:
    """The most variable genes."""
    squares = class_moments(X).squares[0]
    n = min(_N_GENES, int(np.count_nonzero(squares)))
    return np.sort(np.argpartition(-squares, n - 1)[:n]) if n else np.zeros(1, np.int64)


def profiles(X: Matrix, genes: Ints) -> Floats:
    """Samples x these genes, on a log scale."""
    values, scale = to_dense(take_columns(X, genes)), measure_scale(X)
    return np.arcsinh(values) if scale.may_be_raw else values


def squared_distances(values: Floats) -> Floats:
    """Between samples, whatever their overall level; infinite on the diagonal. A gap counts as its gene's mean."""
    centred = np.nan_to_num(values - class_moments(values).mean[0])
    centred = (centred - centred.mean(axis=1, keepdims=True)).astype(np.float32)
    with serial_blas:
        gram = (centred @ centred.T).astype(np.float64)
    distances = np.maximum(
        gram.diagonal()[:, None] + gram.diagonal() - 2 * gram, 1e-5 * gram.diagonal().mean() + 1e-300
    )
    np.fill_diagonal(distances, np.inf)
    return distances


def joined(*groupings: Ints) -> Ints:
    """Number the groups that samples form when they share one in any of these groupings."""
    n = len(groupings[0])
    firsts = [first[group] for _, first, group in (np.unique(each, True, True) for each in groupings)]
    links = (np.tile(np.arange(n), len(firsts)), np.concatenate(firsts))
    return connected_components(sparse.coo_array((np.ones(n * len(firsts)), links), (n, n)))[1].astype(np.int64)


def copies(X: Matrix, weights: Floats) -> Floats:
    """A number for each sample that only its exact copies share, given a random weight for each gene."""
    sums = multiply(X, weights[:, None], np.full(len(weights), np.pi))[:, 0]
    mantissas, exponents = np.frexp(np.where(sums == 0, np.nan, sums))  # empty samples are no copies
    return np.ldexp(mantissas.round(13), exponents)


def _most(values: Array, family: Ints) -> Floats:
    """For each sample, the largest of these values in its family."""
    most = np.zeros(len(family))
    np.maximum.at(most, family, values)
    return most[family]


def families(values: Floats, levels: Ints | None = None) -> Ints:
    """Number the samples so that near copies, and the repeats of a study that is made of repeats, share a number.

    A family's members are all nearer to each other than to anyone else, with a clear gap before the next neighbour.
    ``levels`` are the classes, which are themselves such groups in a small study.
    """
    n = len(values)
    if n < 4 or values.shape[1] < 10:
        return np.arange(n)
    distances, most = squared_distances(values), int(np.clip(n // 3 - 1, 1, _LARGEST_FAMILY))
    neighbours = np.argsort(distances, axis=1)[:, : min(most + 5, n - 1)]
    ordered, everyone = np.take_along_axis(distances, neighbours, axis=1), np.arange(n)
    last = (ordered[:, :most] / ordered[:, 1 : most + 1]).argmin(axis=1)
    inside, outside = ordered[everyone, last], ordered[everyone, last + 1]
    beyond = ordered[everyone, np.minimum(last + 5, ordered.shape[1] - 1)]
    members = distances <= inside[:, None]
    family = connected_components(sparse.csr_array(members & members.T))[1]
    closed = _most(last + 2 != np.bincount(family)[family], family) == 0

    share = _most(inside / np.minimum(outside, np.median(outside)), family)
    clear = closed & (outside - inside > 1.5 * (beyond - outside))
    found = closed & (share < (_ALIKE if values.shape[1] >= _FEWEST_GENES else 1e-3))
    if values.shape[1] >= _FEWEST_GENES and clear.mean() >= 0.6 and len(np.unique(family[clear])) >= 4:
        found = closed
    if levels is not None and found.any():
        n_left = pd.Series(np.where(found, family, -1 - everyone)).groupby(levels).transform("nunique").to_numpy()
        is_class = _most(n_left < np.minimum(3, np.bincount(levels)[levels]), family) > 0
        found = found & ~(is_class & (share > 1e-3))
    if not found.any():
        return everyone
    _, first, family = np.unique(np.where(found, family, n + everyone), return_index=True, return_inverse=True)
    return families(values[first], None if levels is None else levels[first])[family]  # copies within repeats


def families_in(study: Study[Outcome]) -> Ints:
    """The same for a study of any size."""
    if len(study) <= MOST_COMPARED:
        return families(profiles(study.X, telling_genes(study.X)), study.outcome.strata)
    codes = pd.factorize(copies(study.X, np.random.default_rng(0).normal(size=study.X.shape[1])))[0]
    return np.where(codes < 0, len(codes) + np.arange(len(codes)), codes)


def _kinship(study: Study[Outcome], codes: Ints) -> tuple[float, float]:
    """The share of samples whose nearest neighbour, classes aside, has their code; and that share by chance."""
    rows = np.unique(np.linspace(0, len(study) - 1, 500).astype(np.int64))
    part, codes, strata = study.take(rows), codes[rows], study.outcome.strata[rows]
    values = profiles(part.X, telling_genes(part.X))
    values = values - class_moments(values, strata, strata.max() + 1).mean[strata]
    nearest, sizes = squared_distances(values).argmin(axis=1), np.bincount(codes)[codes]
    return float((codes[nearest] == codes)[sizes > 1].mean()), float((sizes - 1).mean() / len(codes))


def _evidence(study: Study[Outcome], name: str, codes: Ints) -> int:
    """How surely a column holds the subject: 3 by its name, 2 by a looser name, 1 by the values alone, else 0."""
    if _SUBJECT.fullmatch(name.strip()):
        return 3
    sizes, levels = np.bincount(codes), study.outcome.levels
    if len(sizes) < 4 or TECHNICAL.search(name):
        return 0
    pairs = pd.unique(codes * (levels.max() + 1) + levels)
    fewest = pd.Series(codes).groupby(study.outcome.strata).nunique().min()
    if _PERHAPS_SUBJECT.fullmatch(name.strip()):
        return 2 * int(fewest > 1)
    small = sizes.max() <= 8 and (sizes[codes] > 1).mean() > 0.5
    nested = len(pairs) == len(sizes) and fewest >= 3 and sizes.max() < 10 * (np.median(sizes) - 1)
    if not (small or nested):
        return 0
    found, chance = _kinship(study, codes)
    return int(found >= max(0.8, 3 * chance) or (nested and len(study) >= 500 and found > 2 * chance))


def subject_column(study: Study[Outcome], columns: pd.DataFrame) -> str | None:
    """The column that looks most like the subject, among those in which a value repeats; of equals, the coarsest."""
    best, found = (1, -len(study)), None
    for name, values in columns.items():
        codes = pd.factorize(values)[0]
        codes = np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)
        n_values = int(codes.max()) + 1
        if 1 < n_values < len(codes) and (merit := (_evidence(study, str(name), codes), -n_values)) > best:
            best, found = merit, name
    return found
