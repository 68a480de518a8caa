"""Take the objects to cluster, and clusterings to judge, out of an AnnData."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from natsort import index_natsorted

from .._base.errors import InputError, check_choice, listing, warn
from .._base.log import logger
from .._base.types import Array, Bools, Column, Ints, Matrix, Record
from ..clusters.agreement import agreement, contingency
from ..clusters.algorithms import METHODS, Algorithm
from ..clusters.extension import mean_profiles
from ..clusters.profiles import Profiles, embedded_profiles, make_profiles
from ..get import _results
from ..get._data import expression
from ..stats.scale import measure_scale
from ..stats.scaling import Scaling
from ..study.labels import encode_labels
from ..study.matrix import as_matrix, map_rows, take_rows
from ._inputs import column

AXES = ("genes", "samples")
#: Where each axis keeps its annotations.
SLOTS = {"genes": "var", "samples": "obs"}
#: Labels in a column to judge; tables of clusters x clusters grow with its square.
MAX_CLUSTERS = 1000
#: Genes kept in the stored profiles of sample clusters.
PROFILE_GENES = 40


def annotations(adata: AnnData, axis: str) -> pd.DataFrame:
    """``var`` for genes, ``obs`` for samples."""
    check_choice("axis", axis, AXES)
    return getattr(adata, SLOTS[axis])


def several(value: Any) -> list[Any]:
    """An argument that is one value or a collection, as a list."""
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def named(names: Array, codes: Ints) -> Array:
    """The name of each code; None for -1."""
    return np.array([*names, None], dtype=object)[codes]


def marks(frame: pd.DataFrame, name: str, what: str) -> Bools:
    """A true/false column; missing is false."""
    values = column(frame, name, what)
    if not values.dropna().astype(object).isin([True, False]).all():
        raise InputError(f"Column {name!r} holds {listing(values.dropna().unique(), 3)}. Give a True/False column.")
    return values.astype(object).astype("boolean").to_numpy(dtype=bool, na_value=False)


def find_axis(adata: AnnData, groupby: str, axis: str | None) -> str:
    """The axis that has this column; genes if both have."""
    if axis is None:
        if groupby == "cluster" and groupby not in adata.var and groupby not in adata.obs:
            raise InputError("There is no column 'cluster'. Run gs.tl.cluster first, or name a column of var or obs.")
        check_choice("column of var or obs", groupby, [*adata.var.columns, *adata.obs.columns])
    return axis or ("genes" if groupby in adata.var else "samples")


def cluster_codes(adata: AnnData, groupby: str, axis: str) -> tuple[Array, Ints]:
    """The names of a column's clusters, as text in natural order, and each object's position among them or -1."""
    labels = encode_labels(column(annotations(adata, axis), groupby, f"{axis[:-1]} column"))
    classes = labels.classes
    if not len(classes):
        raise InputError(f"Column {groupby!r} has no label. Give a column that names the cluster of the {axis}.")
    if classes.dtype.kind == "f":
        if not (np.isfinite(classes) & (classes == np.round(classes))).all():
            raise InputError(
                f"Column {groupby!r} holds continuous values ({listing(classes, 3)}). Give cluster labels."
            )
        classes = classes.astype(np.int64)
    if len(classes) > MAX_CLUSTERS:
        raise InputError(
            f"Column {groupby!r} has {len(classes):,} different labels ({listing(classes, 3)}). "
            f"Give a column of at most {MAX_CLUSTERS:,} clusters."
        )
    order = np.array(index_natsorted(classes))
    return classes.astype(str).astype(object)[order], np.append(np.argsort(order), -1)[labels.codes]


@dataclass(frozen=True)
class Objects:
    """The genes or samples that can be clustered. Genes are in order of name, so that their order never matters."""

    profiles: Profiles
    #: Their positions among ``everyone``, the names along their axis.
    rows: Ints
    everyone: pd.Index
    conditions: pd.Index
    n_unusable: int
    #: What was done to raw values, if they were.
    scaling: str | None

    @property
    def axis(self) -> str:
        return self.profiles.objects

    @property
    def summary(self) -> Record:
        return {
            "axis": self.axis,
            "n_objects": len(self.rows),
            "n_unusable": self.n_unusable,
            "n_missing_values": int(np.isnan(self.profiles.values).sum()),
            "reduction": self.profiles.reduction,
            "scaling": self.scaling,
        }

    def subset(self, keep: Bools) -> "Objects":
        if keep.all():
            return self
        return replace(self, profiles=self.profiles.with_values(self.profiles.values[keep]), rows=self.rows[keep])

    def spread(self, values: Column, fill: float) -> Array:
        """A value for each of these objects, as one for each along the axis."""
        values = np.asarray(values)
        full = np.full((len(self.everyone), *values.shape[1:]), fill, values.dtype)
        full[self.rows] = values
        return full

    def labels(self, names: Array, codes: Ints) -> pd.Categorical:
        """Their clusters, as a column of ``var`` or ``obs``."""
        return pd.Categorical.from_codes(self.spread(codes, -1), pd.Index(names, dtype=object))

    def table(self, columns: Record) -> pd.DataFrame:
        """A row for each object, in the AnnData's order."""
        index = pd.Index(self.everyone[self.rows], name=self.axis[:-1])
        return pd.DataFrame({name: np.asarray(values) for name, values in columns.items()}, index).iloc[
            np.argsort(self.rows)
        ]

    def profile_table(self, algorithm: Algorithm, names: Array, codes: Ints) -> pd.DataFrame:
        """Each cluster's mean and SD by condition; for samples, in the centred genes that differ most."""
        view = algorithm.view(self.profiles)
        mean, sd = mean_profiles((view if self.axis == "genes" else view.centred()).values, codes, len(names))
        shown = np.arange(mean.shape[1])
        if self.axis == "samples":
            shown = np.argsort(-np.bincount(codes[codes >= 0]) @ np.nan_to_num(mean) ** 2, kind="stable")[
                :PROFILE_GENES
            ]
        return pd.DataFrame(
            {
                "cluster": np.repeat(names, len(shown)),
                "condition": np.tile(self.conditions[shown], len(names)),
                "mean": mean[:, shown].ravel(),
                "sd": sd[:, shown].ravel(),
            }
        )


def logged_values(adata: AnnData, layer: str | None, preprocess: str | None) -> tuple[Matrix, str | None]:
    """The values to compare, and what was done to them. A few huge raw values would decide every distance."""
    check_choice("preprocess", preprocess, ["auto", "counts", "intensities", None])
    X = as_matrix(expression(adata, layer))
    if preprocess is None or (preprocess == "auto" and not measure_scale(X).long_tailed):
        return X, None
    scaling = Scaling.of(X, preprocess)
    if scaling.kind == "unchanged":
        return X, None
    logger.info(scaling.description)
    return map_rows(scaling.change, X), scaling.description


def objects(
    adata: AnnData,
    axis: str,
    *,
    layer: str | None = None,
    preprocess: str | None = "auto",
    use_rep: str | None = None,
    standardize: bool = False,
    metric: str = "euclidean",
    mask: str | Bools | None = None,
    pooled: bool = False,
) -> Objects:
    """Extract the profiles of the objects in ``mask``, less those that have no values to compare."""
    X, scaling = logged_values(adata, layer, preprocess) if use_rep is None else (None, None)
    frame = annotations(adata, axis)
    chosen = marks(frame, mask, f"{axis[:-1]} column") if isinstance(mask, str) else mask
    chosen = np.ones(len(frame), bool) if chosen is None else np.asarray(chosen)
    if chosen.dtype != bool or chosen.shape != (len(frame),) or not chosen.any():
        raise InputError(f"mask selects no {axis}. Give a True/False column's name, or {len(frame)} such values.")
    genes = np.argsort(adata.var_names.to_numpy(dtype=str), kind="stable")
    rows = genes[chosen[genes]] if axis == "genes" else np.flatnonzero(chosen)
    if use_rep is not None:
        if axis == "genes" or standardize:
            raise InputError("use_rep gives ready coordinates of samples. Give axis='samples', and no standardize.")
        check_choice("use_rep", use_rep, list(adata.obsm))
        profiles = embedded_profiles(as_matrix(adata.obsm[use_rep])[rows], use_rep)
    elif axis == "genes":
        profiles = make_profiles(X, axis, rows, standardize, pooled)
    else:
        profiles = make_profiles(take_rows(X, rows), axis, genes, standardize)
    usable = profiles.usable(metric == "correlation" or (standardize and axis == "genes"))
    if usable.sum() < 2:
        raise InputError(f"Fewer than two {axis} have values that can be compared. Check layer, mask and axis.")
    if not usable.all():
        logger.info("Left out %d of %d %s that have no values to compare.", (~usable).sum(), len(usable), axis)
    conditions = adata.obs_names if axis == "genes" else adata.var_names[genes]
    if profiles.reduction:
        conditions = pd.RangeIndex(1, profiles.values.shape[1] + 1)
    if axis == "samples":
        observed = ~np.isnan(profiles.values).all(axis=0)
        profiles, conditions = profiles.with_values(profiles.values.compress(observed, axis=1)), conditions[observed]
    return Objects(profiles, rows, frame.index, conditions.astype(str), int((~usable).sum()), scaling).subset(usable)


def positions(wanted: pd.Index, among: pd.Index) -> Ints:
    """Where each name stands in ``among``, or -1. A repeated name is matched by its order of appearance."""
    if wanted.is_unique and among.is_unique:
        return among.get_indexer(wanted)
    keys = [
        pd.MultiIndex.from_arrays([names, names.to_series().groupby(level=0).cumcount().to_numpy()])
        for names in (wanted, among)
    ]
    return keys[1].get_indexer(keys[0])


def recorded_members(adata: AnnData, key: str, axis: str, codes: Ints) -> tuple[pd.DataFrame, Ints] | None:
    """A result's table of objects and each present object's row in it, if its clusters are still these."""
    if key not in _results.results(adata) or axis not in _results.table_names(adata, key):
        return None
    members = _results.table(adata, key, axis)
    at = positions(annotations(adata, axis).index, members.index)
    then = np.append(pd.factorize(members["cluster"])[0], -1)[at]
    same = not ((codes >= 0) & (then < 0)).any() and agreement(contingency(codes, then))["rand"] == 1
    return (members, at) if same else None


@dataclass(frozen=True)
class Clustering:
    """Labels to judge, with the objects that were clustered and the way in which they were."""

    objects: Objects
    names: Array
    codes: Ints
    algorithm: Algorithm
    n_clusters: int
    #: False for labels of unknown origin, for which k-means stands in.
    known: bool
    params: Record

    def reclustered(self) -> "Clustering":
        """The objects that take part in noise replicas: the stand-in has no cluster to start the others from."""
        return self if self.known else self.labelled()

    def labelled(self) -> "Clustering":
        keep = self.codes >= 0
        return replace(self, objects=self.objects.subset(keep), codes=self.codes[keep])


def clustering(
    adata: AnnData, groupby: str, axis: str | None, *, whole: bool = False, pooled: bool = True, **given: Any
) -> Clustering:
    """Read a column of labels. Settings given as None are those with which ``tl.cluster`` made it, if it did.
    So is a ``preprocess`` of "auto".

    The objects are those that it clustered or, with ``whole``, all.
    """
    axis = find_axis(adata, groupby, axis)
    names, codes = cluster_codes(adata, groupby, axis)
    settings: Record = {}
    mask = None
    if _results.results(adata).get(groupby) == "cluster" and (record := recorded_members(adata, groupby, axis, codes)):
        settings, mask = _results.params(adata, groupby)["settings"][axis], record[1] >= 0
        if settings["method"] not in METHODS and given.get("method", "") is None:
            warn(f"{groupby!r} came from {settings['method']}, and k-means stands in for it. Give it as method= too.")
        if settings["method"] not in METHODS:
            del settings["method"]
    if given.get("layer") is not None:
        settings.pop("use_rep", None)
    if given.get("preprocess") == "auto" and settings and given.get("layer") is None:
        given["preprocess"] = settings.get("preprocess")
    settings |= {name: value for name, value in given.items() if value is not None}
    algorithm = Algorithm(
        settings.get("method", "kmeans"), settings.get("metric", "euclidean"), settings.get("n_init", 10)
    )
    view: Record = {name: settings[name] for name in ("layer", "use_rep", "standardize", "metric") if name in settings}
    view["preprocess"] = given["preprocess"]
    found = objects(adata, axis, mask=None if whole else mask, pooled=pooled, **view)
    present, codes = np.unique(np.append(codes[found.rows], -1), return_inverse=True)
    if len(present) == 1:
        raise InputError(f"None of the {axis} labelled in {groupby!r} has values to compare. Check the layer given.")
    names, codes = names[present[1:]], codes[:-1] - 1
    # Labels on a part of the objects were picked from the whole, so the whole is cut into clusters of their size.
    in_proportion = min(round(len(names) * len(codes) / (codes >= 0).sum()), max(len(names), 30))
    n_clusters = min(settings.get("n_clusters", in_proportion), len(codes))
    params = {"groupby": groupby, "axis": axis, **view, "method": algorithm.name, "metric": algorithm.metric}
    return Clustering(found, names, codes, algorithm, n_clusters, "method" in settings, params)
