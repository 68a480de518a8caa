"""Labels: which objects have one, and which spellings mean the same. Nothing else cleans a label."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._base.errors import check_choice, warn
from .._base.types import Array, Column, Ints

_MISSING = {"", "nan", "<NA>", "N/A", "n/a", "#N/A"}
_GENOTYPE = re.compile(r"(?:([a-z])\1)+")
_CONTROLS = {"benign", "control", "controls", "ctrl", "false", "healthy", "neg", "negative", "no", "normal"}
_CONTROLS |= {"0", "other", "others", "rest", "untreated", "wild type", "wildtype", "wt"}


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

    def positions(self, names: Iterable[object]) -> Ints:
        """Where each name stands among the classes, in any spelling; -1 for one that is none of them."""
        position = {_key(name): at for at, name in enumerate(self.classes)}
        return np.array([position.get(_key(name), -1) for name in names], np.int64)

    def position(self, name: object, what: str = "class") -> int:
        """Where a class that a user named stands."""
        if (at := int(self.positions([name])[0])) < 0:
            check_choice(what, name, self.classes.tolist())
        return at


def label_text(label: object) -> str:
    """A label as it is typed. One missing value turns a column of whole numbers into floats; this undoes it."""
    whole = isinstance(label, float | np.floating) and float(label).is_integer()
    return " ".join((f"{label:.0f}" if whole else str(label)).split())


def _key(label: object) -> str:
    """What all spellings of a label share."""
    text = label_text(label)
    return text if _GENOTYPE.fullmatch(text.lower()) else text.casefold().replace(" ", "")


def _one_spelling(spellings: list[object], counts: Ints) -> list[str | None]:
    """Map labels that differ only by spaces or letter case to their commonest spelling."""
    tidy = [label_text(label) for label in spellings]
    keys = [_key(label) for label in tidy]
    chosen: dict[str, str] = {}
    for index in np.argsort(-counts, kind="stable"):
        chosen.setdefault(keys[index], tidy[index])
    merged = [None if label in _MISSING else chosen[key] for label, key in zip(tidy, keys, strict=True)]
    changed = [f"{old!r} as {new!r}" for old, new in zip(tidy, merged, strict=True) if new not in (None, old)]
    if changed:
        warn(f"Labels that differ only by letter case or spaces are one class: read {', '.join(changed[:10])}.")
    return merged


def encode_labels(y: Column) -> Labels:
    """Encode labels. Missing and blank ones get -1, and unused categories vanish.

    Spellings that differ only by spaces or letter case are merged, except genotypes such as ``AA`` and ``Aa``.
    """
    if not isinstance(y, pd.Series | pd.Index | pd.api.extensions.ExtensionArray | np.ndarray):
        y = pd.Series(list(y))
    codes, found = pd.factorize(y)
    values: list[Any] = list(found)
    if any(isinstance(value, str) for value in values):
        values = _one_spelling(values, np.bincount(codes[codes >= 0]))
    classes = sorted({value for value in values if value is not None})
    position = {value: index for index, value in enumerate(classes)}
    recode = np.array([*(position.get(value, -1) for value in values), -1], dtype=np.int64)
    text = bool(classes) and isinstance(classes[0], str)
    return Labels(np.array(classes, dtype=object if text else None), recode[codes])


def named_like_a_control(label: object) -> bool:
    """Whether a class's name, such as "normal" or 0, says that it is the one to compare with."""
    return bool(label == 0) or str(label).lower() in _CONTROLS
