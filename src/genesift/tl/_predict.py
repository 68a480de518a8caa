"""Calls of a fitted model on new samples."""

from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from .._base.errors import InputError
from .._base.types import Ints
from ..classify.validation import final_step, make_calls, prepared
from ..get._data import expression
from ..get._results import store
from ..io.models import load_model
from ..stats.labels import encode_labels
from ._calls import call_table, known_codes, scored
from ._inputs import column, result_target
from ._symptoms import driver_table, stored_nodes


def _label_codes(adata: AnnData, groupby: str, classifier: Any) -> Ints:
    """Labels as positions among the model's classes. For a model of one class against the rest, all others are that."""
    classes, positive = list(classifier.classes_), str(getattr(classifier, "positive", None))
    if classes not in ([positive, "rest"], ["rest", positive]):
        return known_codes(adata, groupby, classifier.classes_)
    labels = encode_labels(column(adata.obs, groupby))
    others = [str(name).casefold() != positive.casefold() for name in labels.classes]
    return np.array([*(classes.index("rest" if other else positive) for other in others), -1])[labels.codes]


def _symptom_tables(stam: Any, X: Any, samples: pd.Index) -> dict[str, pd.DataFrame]:
    return {
        "probabilities": stam.predict_nodes(X, stored_nodes(stam, len(samples))).set_axis(samples.rename("sample")),
        "drivers": driver_table(stam, [X], samples),
        "symptoms": stam.symptoms_,
        "nodes": stam.nodes_,
        "roots": stam.roots_,
    }


def predict(
    adata: AnnData,
    model: Any,
    *,
    groupby: str | None = None,
    layer: str | None = None,
    key_added: str = "predict",
    copy: bool = False,
) -> AnnData | None:
    """Call the class of each sample with a fitted model, after that model's own preprocessing.

    Genes are matched by name, in any order. Missing ones are an error that lists them, and so is data that is
    plainly on another scale than the training data.

    Parameters
    ----------
    model
        A fitted classifier or Pipeline, or the path of a saved one.
    groupby
        A column of ``obs`` with known labels, to score the calls against.

    Returns
    -------
    ``obs[key_added]`` holds the calls. ``uns[key_added]`` holds the table ``calls`` (``predicted`` and ``p_<class>``
    for each sample). With ``groupby`` it gains ``label``, there is a table ``confusion``, and the summary has the
    accuracy. A ``StAM`` adds ``probabilities`` (samples x nodes), ``drivers`` (the symptoms behind each call), and
    its ``symptoms``, ``nodes`` and ``roots``.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> train, new = adata[::2], adata[1::2].copy()
    >>> model = gs.ShrunkenCentroids().fit(gs.get.expression(train), train.obs["mll"])
    >>> gs.tl.predict(new, model, groupby="mll")
    >>> list(gs.get.table(new, "predict").columns)
    ['label', 'predicted', 'p_MLL', 'p_other']
    """
    X = expression(adata, layer)
    path = str(model) if isinstance(model, str | PathLike) else None
    model = model if path is None else load_model(path)
    last = final_step(model)
    if not hasattr(last, "predict"):
        raise InputError(f"model is a {type(last).__name__}. Give a fitted classifier, such as gs.get.model returns.")
    if not hasattr(last, "classes_"):
        raise InputError(f"This {type(last).__name__} is not a fitted classifier. Call fit first.")
    if key_added == groupby:
        raise InputError(f"key_added is {key_added!r}, which would overwrite the labels. Choose another name.")
    classes, X = last.classes_, prepared(model, X)
    calls = make_calls(last, X, classes)
    codes = None if groupby is None else _label_codes(adata, groupby, last)
    tables = {"calls": call_table(calls, classes, codes, adata.obs_names)}
    summary = {
        "n_samples": adata.n_obs,
        "classes": classes.tolist(),
        "n_called": np.bincount(calls.predicted, minlength=len(classes)).tolist(),
    }
    if codes is not None:
        confusion, figures = scored(calls, codes, classes)
        tables, summary = tables | confusion, summary | figures
    if hasattr(last, "predict_nodes"):
        tables |= _symptom_tables(last, X, adata.obs_names)
        summary["ontology_release"] = last.ontology_summary_["ontology_release"]
    adata = result_target(adata, copy)
    params = {"model": type(last).__name__, "path": path, "groupby": groupby, "layer": layer}
    store(adata, key_added, "predict", tables, params, summary)
    adata.obs[key_added] = tables["calls"]["predicted"].array.copy()
    return adata if copy else None
