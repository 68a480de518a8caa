"""Numbers that are no sample or gene, told by their names, their values and the sample sheet.

Two signs that agree set a column or row aside. With one, it stays and is reported.
"""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from anndata import AnnData

from ..._base.errors import listing, warn
from ..._base.log import logger
from ..._base.types import Array, Bools
from . import names
from .annotations import whole_if_possible
from .numbers import matches
from .orientation import TALL, Hints

#: Names that read as words, as the ids of genes hardly ever do; and ways of writing in which words stand out.
_WORDS = r"^([^\d-]*[a-z_ ][^\d-]*|.*[_ ][a-z]{4}.*)$"
_STYLES = ("^[a-z]", "[a-z]", "[_ ]")


def _numbered_samples(ids: Sequence[str]) -> Bools:
    """The names with a number. Where nearly all have one shape, as WT_1 and KO_2 do, a lone shape does not count."""
    shapes = re.sub("[A-Z]+", "A", re.sub("[a-z]+", "a", names.family("\0".join(ids)))).split("\0")
    counts = Counter(shape.removesuffix("-0") for shape in shapes)  # as repeated names end
    least = 2 if max(counts.values()) >= len(ids) - 3 else 1
    numbered = np.array(["0" in shape and counts[shape.removesuffix("-0")] >= least for shape in shapes])
    return numbered | matches(ids, f"^({names.SAMPLE_FORM.pattern})$")


def odd_samples(ids: Sequence[str]) -> Bools:
    """The names that are not numbered, where a good share are."""
    numbered = _numbered_samples(ids)
    return ~numbered & (numbered.sum() >= max(2, min(3, len(ids) / 2), len(ids) / 4))


def _numbered_genes(ids: Sequence[str]) -> Bools:
    """The names that begin as those of the usual family do, such as ENSG01 and ENSG02."""
    start = re.match("[A-Za-z]*.", names.usual_family(ids) or "")
    return matches(ids, "^" + re.escape(start[0]).replace("0", r"\d")) if start else np.zeros(len(ids), bool)


def odd_genes(ids: Sequence[str]) -> Bools:
    """The few names outside the family of all others, and words that are written unlike most names."""
    cells = pa.array(ids, pa.string())
    worded = matches(cells, _WORDS)
    odd = ~_numbered_genes(ids) | worded
    odd &= odd.sum() <= min(20, len(ids) / 3)
    worded = worded | matches(cells, "^[a-z][^-]*$")  # such as ki67
    for style in _STYLES if worded.any() else ():
        written_so = matches(cells, style)
        odd |= worded & written_so & (written_so.mean() < 1 / 3)
    for i in np.flatnonzero(odd).tolist():
        odd[i] = not (names.GENE_FORM.fullmatch(ids[i]) or names.DATE.fullmatch(ids[i]) or ids[i].isdecimal())
    return odd & (len(ids) > 4)


def _spread(count: int, most: int) -> slice:
    return slice(None, None, count // most + 1)


def _unlike(values: Array, odd: Bools, tail: float) -> tuple[Bools, Bools]:
    """The rows that are whole numbers among fractions or the reverse, and those far outside the usual range.

    That range holds all rows that are not ``odd``, but for a share ``tail`` at each end.
    """
    n_present, counted = np.isfinite(values).sum(axis=1), np.isfinite(values) & (values != 0)
    telling = (counted.sum(axis=1) >= 3) & (n_present >= 4)
    usual = telling & ~odd
    if usual.sum() < 3:
        return np.zeros_like(odd), np.zeros_like(odd)
    fractions = (counted & (values != np.trunc(values))).sum(axis=1) / np.maximum(counted.sum(axis=1), 1)
    excess = fractions - np.quantile(fractions[usual], 0.5, method="lower")
    other_kind = (excess > 0.5) | (excess < -0.75)  # a fraction may be whole by chance, but not the reverse
    ordered = np.sort(np.where(np.isfinite(values), values, np.nan), axis=1)
    places = np.outer(n_present - 1, [0, 0.25, 0.75, 1]).astype(int)
    least, lower, upper, most = np.arcsinh(np.take_along_axis(ordered, places, axis=1)).T
    low, high = np.quantile(least[usual], tail, method="lower"), np.quantile(most[usual], 1 - tail, method="lower")
    width = max(high - low, np.log(2))
    return telling & other_kind, telling & ((upper > high + width) | (lower < low - width))


def _uncorrelated(values: Array, odd: Bools) -> Bools:
    """The samples that do not rise and fall with the others from gene to gene, where those do."""
    present = np.isfinite(values)
    logs = np.arcsinh(np.where(present, values, 0.0))
    centred = present * (logs - (logs.sum(axis=1) / np.maximum(present.sum(axis=1), 1))[:, None])
    unit = centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-9)
    usual = np.flatnonzero(~odd)[_spread((~odd).sum(), 30)]
    correlations = np.abs(np.einsum("ig,jg->ij", unit, unit[usual]))  # too small to wake BLAS's threads for
    correlations[usual, np.arange(len(usual))] = 0
    closeness = np.quantile(correlations, 0.5, axis=1, method="higher")
    return (closeness < min(0.7, 1 - 4 * (1 - np.median(closeness[usual])))) & (values.shape[1] >= 10)


def _stray_samples(ids: list[str], X: Array, are_columns: bool, hints: Hints) -> tuple[Bools, Bools]:
    """Which to set aside, and which to report."""
    odd, values = odd_samples(ids), X[:, _spread(X.shape[1], 200)]
    other_measure = np.logical_or(*_unlike(values, odd, tail=0.5)) & (X.shape[1] >= 6)
    unlike = other_measure | _uncorrelated(values, odd) | (odd & np.isnan(values).all(axis=1))
    if hints.in_sheet and (odd | unlike).any() and (listed := hints.in_sheet(ids)).any():
        return (odd | unlike) & ~listed, np.zeros_like(odd)
    if are_columns and (rivals := other_measure & ~odd).sum() >= max(2, (~odd).sum() / 4):
        raise names.rival_columns([np.compress(chosen, ids).tolist() for chosen in (~rivals & ~odd, rivals)])
    return unlike & ~_numbered_samples(ids), odd | unlike


def _stray_genes(ids: list[str], X: Array) -> tuple[Bools, Bools]:
    """Which to set aside, and which to report. Annotations stand before or after the genes, which is a third sign."""
    odd, small = odd_genes(ids), len(ids) <= TALL
    examined, other_kind, far = odd | small, np.zeros_like(odd), np.zeros_like(odd)
    examined[:50] = examined[-50:] = examined[_spread(len(ids), 200)] = True
    other_kind[examined], far[examined] = _unlike(X[_spread(len(X), 100), examined].T, odd[examined], tail=0.1)
    other_kind &= other_kind[examined & ~odd].sum() <= max(examined.sum() / 10, 1)
    if not (suspect := odd | other_kind | far).any() or suspect.all():
        return np.zeros_like(odd), np.zeros_like(odd)
    at_end = np.logical_and.accumulate(suspect) | np.logical_and.accumulate(suspect[::-1])[::-1]
    near, numbered = at_end | small, _numbered_genes(ids)
    stands_out = (at_end & (odd[~at_end].mean() <= 0.01)) | (near & (numbered.mean() > 0.5))
    by_name = odd & matches(ids, _WORDS) & ((stands_out & ((~odd).sum() >= 8)) | (near & far))
    by_values = other_kind & ((odd & near) | (at_end & ~numbered & ~other_kind[~at_end].any()))
    # Far inside a long table, an odd name is a gene such as Y_RNA, unless it is plain words.
    doubtful = (near & (odd | other_kind | (far & ~numbered))) | (odd & matches(ids, "^[a-z_]{4}"))
    if len(amid := np.flatnonzero(odd & ~doubtful)):
        logger.info("Read as genes, though named unlike the others: %s", listing(ids[i] for i in amid))
    return by_name | by_values, doubtful


def set_aside(adata: AnnData, hints: Hints, genes_in_rows: bool) -> AnnData:
    """Move what is no sample to ``var``, and what is no gene to ``obs``. Columns that the user picked stay."""
    for what, are_columns in (("gene", not genes_in_rows), ("sample", genes_in_rows)):
        if (are_columns and hints.columns) or not isinstance(adata.X, np.ndarray) or not adata.X.size:
            continue
        if what == "sample":
            ids, lines, slot = adata.obs_names, adata.X, "var"
            aside, doubtful = _stray_samples(ids.tolist(), adata.X, are_columns, hints)
        else:
            ids, lines, slot = adata.var_names, adata.X.T, "obs"
            aside, doubtful = _stray_genes(ids.tolist(), adata.X)
        remedy = "If that is wrong, " + ("pick the values with columns=." if are_columns else "edit those rows.")
        if len(kept := ids[doubtful & ~aside]):
            warn(f"Read as {what}s, though unlike the others in name or values: {listing(kept)}. {remedy}")
        if aside.any():
            warn(f"Set aside in {slot}, as unlike the {what}s: {listing(ids[aside], 30)}. {remedy}")
            adata = (adata[~aside] if what == "sample" else adata[:, ~aside]).copy()
            table = getattr(adata, slot)
            titles = names.unique([*table.columns, *ids[aside]], ".")[table.shape[1] :]
            for title, line in zip(titles, lines[aside], strict=True):
                table[title] = whole_if_possible(line.astype(float))
    return adata
