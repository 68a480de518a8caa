"""CLS: the class of each sample of a GCT file, in its order. The format has no sample names."""

import re
from typing import Any

import numpy as np
import pandas as pd

from .._base.errors import InputError, listing, warn
from ..study.labels import encode_labels
from .tables.annotations import labels, sample_column


def is_cls(data: bytes) -> bool:
    return bool(re.match(rb"\s*(\d+[ \t]+\d+[ \t]+1\s*[\r\n]#|#numeric\s)", data))


def read_cls(text: str) -> dict[str, Any]:
    """The column ``class``, or one column for each profile of a numeric file."""
    first, *lines = [line.strip() for line in text.splitlines() if line.strip()]
    if first == "#numeric":
        profiles = [part.partition("\n") for part in "\n".join(lines).split("#")[1:]]
        return {name.strip(): sample_column(name, values.split()) for name, _, values in profiles}
    counts = re.fullmatch(r"(\d+)\s+(\d+)\s+1", first)
    if not counts or not lines or not lines[0].startswith("#"):
        raise InputError("It is not a CLS file, which starts with lines such as '48 2 1' and '# ALL AML'.")
    classes, cells = lines[0][1:].split(), " ".join(lines[1:]).split()
    found = list(dict.fromkeys(cells))
    if len(cells) != int(counts[1]) or len(classes) != int(counts[2]) or len(found) > len(classes):
        raise InputError(
            f"It declares {counts[1]} samples in {counts[2]} classes, but has {len(cells)} labels of {len(found)} "
            f"kinds and {len(classes)} class names. It is cut short, or its first line needs correcting."
        )
    if set(found) <= set(classes):
        meaning = dict(zip(found, found, strict=True))
    elif set(found) <= set(map(str, range(len(classes)))):
        meaning = {code: classes[int(code)] for code in found}
        if found != sorted(found, key=int):
            warn(
                f"The CLS file's codes do not first appear in rising order. Code 0 was read as {classes[0]!r}, as "
                "GenePattern does; GSEA gives that name to the first sample's class instead."
            )
    elif len(found) == len(classes):
        meaning = dict(zip(found, classes, strict=True))
    else:
        raise InputError(f"Its labels {listing(found)} are not its classes {listing(classes)}. Use the class names.")
    return {"class": labels([meaning[cell] for cell in cells], "class")}


def format_cls(column: pd.Series) -> str:
    """Labels as codes in order of first appearance, which GenePattern and GSEA read alike."""
    encoded = encode_labels(column)
    if encoded.n_unlabelled:
        raise InputError(
            f"A CLS file needs a class for every sample, and {listing(column.index[encoded.codes < 0])} have no "
            f"{column.name!r}. Leave them out first."
        )
    codes, order = pd.factorize(encoded.codes)
    classes = ["_".join(str(name).split()) for name in encoded.classes[order]]
    if len(set(classes)) < len(classes):
        raise InputError(f"CLS class names hold no spaces, which makes {listing(classes)} clash. Rename a class.")
    if all(name.isdecimal() for name in classes):  # codes would be taken for these names
        codes = np.array(classes)[codes]
    return f"{len(codes)} {len(classes)} 1\n# {' '.join(classes)}\n{' '.join(map(str, codes))}\n"
