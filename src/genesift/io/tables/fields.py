"""What the names alone say about a table's numbers: which are properties, and whether the rest are one measure."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import compress

import numpy as np

from ..._base.types import Bools
from . import names
from .numbers import matches
from .orientation import Hints, Outline, label_column
from .strays import odd_samples

#: The rows in which HTSeq and STAR count the reads that belong to no gene.
_UNASSIGNED = re.compile(
    r"_*(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)"
)
#: Beside a fold change, these are the statistics of limma and edgeR. Elsewhere they may be samples.
_STATISTICS = ("t", "B", "F", "LR")


def fields(cells: Sequence[str], of_samples: bool, hints: Hints) -> Bools:
    """Which names stand for a property, such as age or gene length, and not for a gene or a sample."""
    pattern = re.compile(f"{(names.SAMPLE_FIELD if of_samples else names.GENE_FIELD).pattern}|{names.SUMMARY.pattern}")
    unnumbered = np.flatnonzero(matches(cells, r"^\D*$|(?i:log.?2)")).tolist()
    words = dict(zip(unnumbered, names.keys([cells[i] for i in unnumbered]), strict=True))
    found = np.zeros(len(cells), dtype=bool)
    for i, word in words.items():
        found[i] = bool(pattern.fullmatch(word) or (of_samples and _UNASSIGNED.fullmatch(cells[i])))
    if of_samples:
        return found | list(map(hints.is_label, cells)) if hints.labels and cells else found
    if "logfc" in words.values():
        found |= [cell in _STATISTICS for cell in cells]
    return found & ~hints.in_sheet(cells) if hints.in_sheet and found.any() else found


def check_one_measure(header: Sequence[str], hints: Hints) -> None:
    """Refuse columns that are named for different units, as counts beside FPKM are, unless the sheet names some."""
    groups = defaultdict(list)
    for name in header:
        groups[(*names.UNIT.findall(name.lower()), bool(names.UNIT.fullmatch(name)))].append(name)
    mixed = len(groups) > 1 and any(map(names.UNIT.search, compress(header, ~odd_samples(header))))
    if mixed and not (hints.in_sheet and hints.in_sheet(header).any()):
        raise names.rival_columns(list(groups.values()))


def column_fields(table: Outline, genes_in_rows: bool, hints: Hints) -> Bools:
    """The columns that the user did not pick; or else the :func:`fields`, with a column of labels called ``y``."""
    if hints.columns:
        return ~hints.picks(table.header)
    found = fields(table.header, not genes_in_rows, hints)
    if genes_in_rows:
        is_flag = matches(names.keys(table.header), f"^({names.COMPANION.pattern})$")
        check_one_measure(list(compress(table.header, ~found & ~is_flag & np.array(table.numeric, bool))), hints)
    elif {"y", "Y"} & set(table.header) and (label := label_column(table)):
        found[table.header.index(label)] = True
    return found
