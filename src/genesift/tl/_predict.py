"""Calls of a fitted model on new samples."""

from os import PathLike

import pandas as pd
from anndata import AnnData
from sklearn.base import BaseEstimator

from .._base.errors import InputError
from .._base.types import FilePath, Matrix
from ..evaluation import final_step, on_test, prepared
from ..get._results import Result
from ..io.models import load_model
from ..study import Classes
from ._inputs import column
from ._subjects import new_study
from ._symptoms import driver_table, stored_nodes
from ._tool import tool


def _symptom_tables(stam: BaseEstimator, X: Matrix, samples: pd.Index) -> dict[str, pd.DataFrame]:
    return {
        "probabilities": stam.predict_nodes(X, stored_nodes(stam, len(samples))).set_axis(samples.rename("sample")),
        "drivers": driver_table(stam, [X], samples),
        "symptoms": stam.symptoms_,
        "nodes": stam.nodes_,
        "roots": stam.roots_,
    }


@tool("predictions", "Calling the samples")
def predict(
    adata: AnnData,
    model: BaseEstimator | FilePath,
    *,
    groupby: str | None = None,
    layer: str | None = None,
    key_added: str = "predict",
    copy: bool = False,
) -> Result:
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
    path = str(model) if isinstance(model, str | PathLike) else None
    model = model if path is None else load_model(path)
    last = final_step(model)
    if not hasattr(last, "predict"):
        raise InputError(f"model is a {type(last).__name__}. Give a fitted classifier, such as gs.get.model returns.")
    if not hasattr(last, "classes_"):
        raise InputError(f"This {type(last).__name__} is not a fitted classifier. Call fit first.")
    if key_added == groupby:
        raise InputError(f"key_added is {key_added!r}, which would overwrite the labels. Choose another name.")
    study = new_study(adata, groupby, layer, Classes.of_model(last), model)
    study = study.with_values(prepared(model, study.named, study.design))
    unseen = on_test(last, study)
    calls = unseen.by_sample
    tables = {"calls": calls.drop(columns="label") if groupby is None else calls} | unseen.tables
    summary = {
        "n_samples": adata.n_obs,
        "classes": study.outcome.classes.tolist(),
        "n_called": calls["predicted"].value_counts(sort=False).tolist(),
    }
    if groupby is not None:
        column(adata.obs, groupby)
        summary |= unseen.figures | {"n_unlabelled": study.outcome.n_unlabelled}
    if hasattr(last, "predict_nodes"):
        tables |= _symptom_tables(last, study.named, adata.obs_names)
        summary["ontology_release"] = last.ontology_summary_["ontology_release"]
    params = {"model": type(last).__name__, "path": path, "groupby": groupby, "layer": layer}
    return Result(tables, params, summary, columns={"obs": {key_added: calls["predicted"].array.copy()}})
