"""Class labels: which samples have one, and which spellings mean the same class."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._base.errors import InputError, listing, warn
from .._base.types import Array, Ints

_MISSING = {"", "nan", "<NA>", "N/A", "n/a", "#N/A"}
_GENOTYPE = re.compile(r"(?:([a-z])\1)+")


@dataclass(frozen=True)
class Labels:
    """Sorted classes, and each sample's position among them: -1 without a label."""

    classes: Array
    codes: Ints

    @property
    def labelled(self) -> Ints:
        """The positions of the samples that have a label."""
        return np.flatnonzero(self.codes >= 0)

    @property
    def n_unlabelled(self) -> int:
        return int((self.codes < 0).sum())

    @property
    def counts(self) -> Ints:
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.classes))


def _one_spelling(spellings: list[str], counts: Ints) -> list[str | None]:
    """Map labels that differ only by spaces or letter case to their commonest spelling."""
    tidy = [" ".join(label.split()) for label in spellings]
    keys = [label if _GENOTYPE.fullmatch(label.lower()) else label.casefold().replace(" ", "") for label in tidy]
    chosen: dict[str, str] = {}
    for index in np.argsort(-counts, kind="stable"):
        chosen.setdefault(keys[index], tidy[index])
    merged = [None if label in _MISSING else chosen[key] for label, key in zip(tidy, keys, strict=True)]
    changed = [f"{old!r} as {new!r}" for old, new in zip(tidy, merged, strict=True) if new not in (None, old)]
    if changed:
        warn(f"Labels that differ only by letter case or spaces are one class: read {', '.join(changed[:10])}.")
    return merged


def encode_labels(y: Any) -> Labels:
    """Encode labels. Missing and blank ones get -1, and unused categories vanish.

    Spellings that differ only by spaces or letter case are merged, except genotypes such as ``AA`` and ``Aa``.
    """
    if not isinstance(y, pd.Series | pd.Index | pd.api.extensions.ExtensionArray | np.ndarray):
        y = pd.Series(list(y))
    codes, found = pd.factorize(y)
    values: list[Any] = list(found)
    if any(isinstance(value, str) for value in values):
        values = _one_spelling([str(value) for value in values], np.bincount(codes[codes >= 0]))
    classes = sorted({value for value in values if value is not None})
    position = {value: index for index, value in enumerate(classes)}
    recode = np.array([*(position.get(value, -1) for value in values), -1], dtype=np.int64)
    text = bool(classes) and isinstance(classes[0], str)
    return Labels(np.array(classes, dtype=object if text else None), recode[codes])


def class_labels(y: Any, name: str = "y") -> Labels:
    """Encode labels for a supervised method: two or more classes, each of two or more samples."""
    labels = encode_labels(y)
    classes = labels.classes
    if classes.dtype.kind == "f" and not (np.isfinite(classes) & (classes == np.round(classes))).all():
        raise InputError(
            f"Unknown label type: {name} holds continuous values ({listing(classes, 3)}), not classes. "
            "Choose a column of class labels, or cut the values into classes."
        )
    if len(classes) < 2:
        found = f"only one class, {listing(classes)}" if len(classes) else "no labelled sample"
        raise InputError(f"{name} has {found}. Give labels with at least two classes.")
    if (labels.counts < 2).all():
        raise InputError(
            f"{name} has only one sample in every class ({listing(classes, 3)}): it names samples, not groups. "
            "Choose another column, or give each sample's class in a sample sheet."
        )
    if (labels.counts < 2).any():
        raise InputError(
            f"{name} has only one sample in class {listing(classes[labels.counts < 2])}, and a class needs at "
            "least two. Leave that sample out, blank its label, or merge it into another class."
        )
    return labels
