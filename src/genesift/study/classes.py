"""Classes as an outcome."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from .._base.errors import InputError, listing, warn
from .._base.types import Array, Bools, Column, Floats, Ints, Matrix, Record
from .accuracy import accuracy_summary, calibration_summary
from .design import Design
from .labels import Labels, encode_labels
from .outcome import Outcome

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator


def _name_of_rest(positive: object) -> str:
    return "other" if positive == "rest" else "rest"


@dataclass(frozen=True)
class Classes(Labels, Outcome):
    """Each sample's class."""

    #: Where one class stands against all others, the position of those others; else -1.
    rest: int = -1
    #: The class that the others are compared with.
    reference: int = 0

    @classmethod
    def of(cls, y: Column, name: str = "y") -> Self:
        """Encode labels to learn from: two or more classes, each of two or more samples."""
        return cls.read(y, name).checked(name)

    @classmethod
    def read(cls, y: Column, name: str) -> Self:
        """Encode labels. The reference is the first category, or else the first in sorted order."""
        labels = encode_labels(y)
        classes = labels.classes
        if classes.dtype.kind == "f" and not (np.isfinite(classes) & (classes == np.round(classes))).all():
            raise InputError(
                f"Unknown label type: {name} holds continuous values ({listing(classes, 3)}), not classes. "
                "Choose a column of class labels, or give it as gs.Continuous(column), in the shell with --continuous."
            )
        reference = 0
        if isinstance(getattr(y, "dtype", None), pd.CategoricalDtype) and len(classes):
            ordered = labels.positions(y.dtype.categories)
            reference = int(ordered[ordered >= 0][0])
        return cls(classes, labels.codes, reference=reference)

    def checked(self, name: str) -> Self:
        """Refuse labels from which nothing can be learnt."""
        classes, counts = self.classes, self.counts
        if len(classes) < 2:
            found = f"only one class, {listing(classes)}" if len(classes) else "no labelled sample"
            raise InputError(f"{name} has {found}. Give labels with at least two classes.")
        if (counts < 2).all():
            raise InputError(
                f"{name} has only one sample in every class ({listing(classes, 3)}): it names samples, not groups. "
                "Choose another column, or give each sample's class in a sample sheet."
            )
        if (counts < 2).any():
            raise InputError(
                f"{name} has only one sample in class {listing(classes[counts < 2])}, and a class needs at "
                "least two. Leave that sample out, blank its label, or merge it into another class."
            )
        return self

    @classmethod
    def of_model(cls, model: "BaseEstimator") -> Self:
        """The classes of a fitted classifier, without any sample."""
        classes, positive = np.asarray(model.classes_), getattr(model, "positive", None)
        is_rest = np.array([positive is not None and name == _name_of_rest(positive) for name in classes])
        return cls(classes, np.empty(0, np.int64), int(is_rest.argmax()) if is_rest.any() else -1)

    def take(self, rows: Ints) -> Self:
        return replace(self, codes=self.codes[rows])

    def keeping(self, kept: Ints) -> Self:
        """Only these classes, the first of them as the reference. Other samples lose their label."""
        ordered = np.unique(kept)
        position = np.full(len(self.classes) + 1, -1)
        position[ordered] = np.arange(len(ordered))
        return type(self)(self.classes[ordered], position[self.codes], reference=int(position[kept[0]]))

    def without(self, unwanted: Bools) -> Self:
        """Without the marked classes."""
        kept = np.flatnonzero(~unwanted)
        return self.keeping(kept[np.argsort(kept != self.reference, kind="stable")]) if unwanted.any() else self

    def present(self) -> Self:
        """Without the classes that have no sample here."""
        return self.without(self.counts == 0)

    def sizes(self, units: Ints) -> Ints:
        """How many different units each class has."""
        known = self.labelled
        pairs = pd.unique(units[known] * len(self.classes) + self.codes[known])
        return np.bincount(pairs % len(self.classes), minlength=len(self.classes))

    def against_rest(self, positive: object) -> Self:
        """With one class named among more than two, that class and all others as one."""
        if positive is None:
            return self
        chosen = self.position(positive, "positive class")
        if len(self.classes) == 2:
            return self
        name, rest = str(self.classes[chosen]), _name_of_rest(self.classes[chosen])
        classes = sorted([name, rest])
        codes = np.where(self.codes == chosen, classes.index(name), classes.index(rest))
        others = classes.index(rest)
        return type(self)(np.array(classes, object), np.where(self.codes < 0, -1, codes), others, others)

    def of_new(self, values: Column) -> Self:
        labels = encode_labels(values)
        found = self.positions(labels.classes)
        found[found < 0] = self.rest
        unknown = labels.classes[found < 0]
        if len(unknown) and len(unknown) == len(labels.classes):
            raise InputError(
                f"The new samples' labels are {listing(unknown)}, but the model's classes are "
                f"{listing(self.classes)}. Use the same names in both."
            )
        if len(unknown):
            warn(f"The model has no class {listing(unknown)}: those samples are called, but left out of its accuracy.")
        return replace(self, codes=np.append(found, -1)[labels.codes])

    @property
    def known(self) -> Ints:
        return self.labelled

    @property
    def y(self) -> Array:
        return self.classes[self.codes]

    @property
    def strata(self) -> Ints:
        return self.codes

    @property
    def levels(self) -> Ints:
        return self.codes

    @property
    def terms(self) -> pd.DataFrame:
        others = np.delete(np.arange(len(self.classes)), self.reference)
        return pd.DataFrame(self.codes[:, None] == others, columns=self.classes[others], dtype=np.float64)

    @property
    def summary(self) -> Record:
        return {
            "classes": self.classes.tolist(),
            "class_sizes": self.counts.tolist(),
            "reference": self.classes.tolist()[self.reference],
        }

    def check_trainings(self, trainings: list[Ints]) -> None:
        fewest = np.min([self.take(rows).counts for rows in trainings], axis=0)
        if (fewest < 2).any():
            raise InputError(
                f"Class {listing(self.classes[fewest < 2])} has fewer than two samples left to learn from when a fold "
                "is held out. Cross-validation needs three samples of each class, from several patients: leave the "
                "class out, merge it into another, or use more folds."
            )

    def table(self, probabilities: Floats | None, predicted: Ints | None = None) -> pd.DataFrame:
        """The columns ``label``, ``predicted`` (by default the likeliest class) and ``p_<class>``."""
        if predicted is None:
            assert probabilities is not None
            predicted = probabilities.argmax(axis=1)
        columns = {"label": self.codes, "predicted": predicted}
        table = {name: pd.Categorical.from_codes(codes, self.classes) for name, codes in columns.items()}
        if probabilities is not None:
            table |= {f"p_{name}": values for name, values in zip(self.classes, probabilities.T, strict=True)}
        return pd.DataFrame(table)

    def calls(self, model: "BaseEstimator", X: Matrix) -> pd.DataFrame:
        position, probabilities = pd.Index(self.classes), None
        if (own := _probabilities(model, X)) is not None:
            probabilities = np.zeros((len(own), len(position)))  # 0 for a class that the model never saw
            probabilities[:, position.get_indexer(getattr(model, "classes_", self.classes))] = own
        if getattr(model, "calls_the_likeliest", False):
            return self.table(probabilities)
        predicted = model.predict(X)
        if (position.get_indexer(predicted) < 0).any():
            raise InputError(f"The model predicts {listing(pd.unique(predicted), 3)}, not classes. Give a classifier.")
        return self.table(probabilities, position.get_indexer(predicted))

    def judge(
        self, calls: pd.DataFrame, units: Ints, cross_validated: bool, design: Design
    ) -> tuple[dict[str, pd.DataFrame], Record]:
        predicted, repeats = calls["predicted"].cat.codes.to_numpy(np.int64), calls["repeat"].to_numpy()
        scores, n_classes, n_repeats = calls.filter(regex="^p_").to_numpy(), len(self.classes), repeats.max() + 1
        counts = np.bincount(self.codes * n_classes + predicted, minlength=n_classes**2).reshape(n_classes, n_classes)
        counts = counts if n_repeats == 1 else counts / n_repeats
        figures = accuracy_summary(
            self.codes, predicted, scores if scores.size else None, n_classes, units, repeats, cross_validated
        )
        names = [str(name) for name in self.classes]
        confusion = pd.DataFrame(counts, pd.Index(names, name="label"), names)
        tables = {"confusion": confusion}
        if scores.size:
            tables["reliability"], calibration = calibration_summary(self.codes, scores, n_repeats)
            figures |= calibration
        return tables, {"n_errors": counts.sum() - counts.trace()} | figures


def _probabilities(model: "BaseEstimator", X: Matrix) -> Floats | None:
    """A model's probabilities, or the softmax of its decision values; None if it has neither."""
    if hasattr(model, "predict_proba"):
        return model.predict_proba(X)
    if not hasattr(model, "decision_function"):
        return None
    from scipy.special import softmax

    values = model.decision_function(X)
    return softmax(values if values.ndim == 2 else np.outer(values, [0, 1]), axis=1)
