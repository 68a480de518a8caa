"""Tables of calls and their accuracy, for cross-validation and independent test sets."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from .._base.errors import InputError, listing, warn
from .._base.types import Array, Ints
from ..classify.metrics import accuracy_summary
from ..classify.validation import Calls, make_calls
from ..get import expression
from ..stats.labels import encode_labels
from ._inputs import column


def call_table(calls: Calls, classes: Array, codes: Ints | None, samples: pd.Index | None = None) -> pd.DataFrame:
    """The columns ``label`` (where known), ``predicted`` and ``p_<class>``."""
    columns: dict[str, Any] = {} if codes is None else {"label": pd.Categorical.from_codes(codes, classes)}
    columns["predicted"] = pd.Categorical.from_codes(calls.predicted, classes)
    if calls.scores is not None:
        columns |= {f"p_{name}": values for name, values in zip(classes, calls.scores.T, strict=True)}
    return pd.DataFrame(columns, index=None if samples is None else samples.rename("sample"))


def confusion_table(codes: Ints, predicted: Ints, classes: Array, n_repeats: int = 1) -> pd.DataFrame:
    """Labels in rows and calls in columns, as the mean count in one repeat."""
    counts = np.bincount(codes * len(classes) + predicted, minlength=len(classes) ** 2).reshape(len(classes), -1)
    names = [str(name) for name in classes]
    return pd.DataFrame(counts if n_repeats == 1 else counts / n_repeats, pd.Index(names, name="label"), names)


def known_codes(adata: AnnData, groupby: str, classes: Array) -> Ints:
    """New samples' labels as positions among a model's classes, in any letter case; -1 if blank or unknown."""
    labels = encode_labels(column(adata.obs, groupby))

    def spelling(name: Any) -> str:
        return f"{name:g}" if isinstance(name, float) else str(name).casefold().replace(" ", "")

    position = {spelling(name): k for k, name in enumerate(classes)} | {name: k for k, name in enumerate(classes)}
    found = np.array([*(position.get(name, position.get(spelling(name), -1)) for name in labels.classes), -1])
    unknown = labels.classes[found[:-1] < 0]
    if len(unknown) and len(unknown) == len(labels.classes):
        raise InputError(
            f"The new samples' {groupby!r} are {listing(unknown)}, but the model's classes are {listing(classes)}. "
            "Use the same names in both."
        )
    if len(unknown):
        warn(f"The model has no class {listing(unknown)}: those samples are called, but left out of its accuracy.")
    return found[labels.codes]


def codes_of(test: AnnData, groupby: str, classes: Array) -> Ints:
    """The same for a test set, which need not have labels."""
    return known_codes(test, groupby, classes) if groupby in test.obs else np.full(test.n_obs, -1)


def scored(calls: Calls, codes: Ints, classes: Array) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """The table ``confusion`` and the figures of accuracy, over the samples that have a label."""
    known = codes >= 0
    figures: dict[str, Any] = {"n_unlabelled": int((~known).sum())}
    if not known.any():
        return {}, figures
    truth, predicted = codes[known], calls.predicted[known]
    figures["n_errors"] = int((truth != predicted).sum())
    figures |= accuracy_summary(truth, predicted, None if calls.scores is None else calls.scores[known], len(classes))
    return {"confusion": confusion_table(truth, predicted, classes)}, figures


@dataclass(frozen=True)
class TestResult:
    """A fitted model on an independent set."""

    calls: Calls
    codes: Ints
    #: ``test``, and ``test_confusion`` if any sample has a label.
    tables: dict[str, pd.DataFrame]
    #: The figures of ``accuracy_summary``, named ``test_...``.
    summary: dict[str, Any]


def evaluate(model: Any, test: AnnData, groupby: str, layer: str | None, classes: Array) -> TestResult:
    """Call the samples of ``test``, and score those that have a label."""
    calls = make_calls(model, expression(test, layer), classes)
    codes = codes_of(test, groupby, classes)
    confusion, figures = scored(calls, codes, classes)
    tables = {"test": call_table(calls, classes, codes, test.obs_names)}
    tables |= {f"test_{name}": table for name, table in confusion.items()}
    figures["n_samples"] = int((codes >= 0).sum())
    return TestResult(calls, codes, tables, {f"test_{name}": value for name, value in figures.items()})
