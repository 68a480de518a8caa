"""Calls of a fitted model on new samples."""

from os import PathLike

import numpy as np
import pandas as pd
from anndata import AnnData
from sklearn.base import BaseEstimator

from .._base.errors import InputError
from .._base.types import Column, FilePath
from ..classify.scores import ScoreSignature
from ..evaluation import final_step, on_test
from ..evaluation.arrival import Arrival
from ..get._results import Result
from ..io.models import load_model
from ..study import Classes, Outcome
from ..study.columns import Continuous, Groupby, Survival, columns_of, outcome_params
from ..study.numbers import Numbers
from ..study.survival import Times
from ._gene_drivers import new_drivers
from ._inputs import column
from ._subjects import new_study, with_subjects
from ._symptoms import driver_table, node_table, stored_nodes
from ._tool import tool


def _symptom_tables(arrival: Arrival, samples: pd.Index) -> dict[str, pd.DataFrame]:
    stam = arrival.last
    return {
        "probabilities": node_table(arrival, stored_nodes(stam, len(samples))).set_axis(samples.rename("sample")),
        "drivers": driver_table(stam, [arrival.X], samples, arrival.readable),
        "symptoms": stam.symptoms_,
        "nodes": stam.nodes_,
        "roots": stam.roots_,
    }


def _trained_outcome(last: BaseEstimator, groupby: Groupby | None) -> Outcome:
    """The model's kind of outcome, without any sample."""
    if not hasattr(last, "predict"):
        raise InputError(f"model is a {type(last).__name__}. Give a fitted classifier, such as gs.get.model returns.")
    if not hasattr(last, "weights_" if isinstance(last, ScoreSignature) else "classes_"):
        raise InputError(f"This {type(last).__name__} is not a fitted classifier. Call fit first.")
    learns = getattr(last, "learns", Classes)
    given = Times if isinstance(groupby, Survival) else Numbers if isinstance(groupby, Continuous) else Classes
    if groupby is not None and given is not learns:
        forms = {Times: "gs.Survival(time, event)", Numbers: "gs.Continuous(column)", Classes: "a column of labels"}
        raise InputError(f"This {type(last).__name__} is not scored against {groupby!r}. Give {forms[learns]}.")
    if learns is Classes:
        return Classes.of_model(last)
    return Numbers(np.empty(0)) if learns is Numbers else Times(np.empty(0), np.empty(0, bool))


@tool("predictions", "Calling the samples", "outcome")
def predict(
    adata: AnnData,
    model: BaseEstimator | FilePath,
    *,
    groupby: Groupby | None = None,
    groups: Column = None,
    align: str = "auto",
    layer: str | None = None,
    key_added: str = "predict",
    copy: bool = False,
) -> Result:
    """Call the class of each sample with a fitted model, after that model's own preprocessing.

    The data may come from another laboratory or platform. Genes are matched by name, or else by the symbols, Entrez
    or Ensembl ids in ``var``. Too few shared genes are an error.

    Parameters
    ----------
    model
        A fitted classifier or Pipeline, or the path of a saved one.
    groupby
        A column of ``obs`` with known labels, or the model's other kind of outcome, to score the calls against.
    groups
        The subject, which the intervals of that score count. By default it is sought, as in :func:`rank_genes`.
    align
        ``"auto"`` calls data that is like the training data as it is, or after a change of scale. Other data is
        aligned as a cohort, whatever its class mix; under 8 samples are called one by one, by pairs of genes.
        ``"sample"`` never lets a call depend on the other samples, ``"cohort"`` always aligns, and ``"none"``
        takes the values on trust.

    Returns
    -------
    ``obs[key_added]`` holds the calls. ``uns[key_added]`` holds the table ``calls`` (``predicted``, ``p_<class>``,
    ``status`` and ``alignment``). A sample has no call unless its status is ``"ok"``. The summary has ``alignment``,
    ``depends_on_other_samples``, ``coverage`` and ``n_without_call``. With ``groupby`` the calls gain ``label``, there
    are tables ``confusion`` and ``reliability``, and the summary has the accuracy of the calls that were made.
    A signature of survival gives ``risk``, and one of a number ``predicted``; other data is standardised as a cohort.
    A linear signature or shrunken centroids add ``gene_drivers``, as :func:`fit_signature` does.
    A ``StAM`` adds ``probabilities`` (samples x nodes), ``drivers`` (the symptoms behind each call), and
    its ``symptoms``, ``nodes`` and ``roots``.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> train, new = adata[::2], adata[1::2].copy()
    >>> model = gs.ShrunkenCentroids().fit(gs.get.expression(train), train.obs["mll"])
    >>> gs.tl.predict(new, model, groupby="mll")
    >>> list(gs.get.table(new, "predict").columns)
    ['label', 'predicted', 'p_MLL', 'p_other', 'status', 'alignment']
    """
    path = str(model) if isinstance(model, str | PathLike) else None
    model = model if path is None else load_model(path)
    last = final_step(model)
    trained = _trained_outcome(last, groupby)
    if key_added in columns_of(groupby):
        raise InputError(f"key_added is {key_added!r}, which would overwrite the labels. Choose another name.")
    for name in columns_of(groupby):
        column(adata.obs, name)
    study = new_study(adata, groupby, layer, trained, model)
    if groupby is not None:
        study = with_subjects(study, adata.obs, groupby, groups)
    unseen = on_test(model, study, align=align)
    calls, summary = unseen.by_sample, {"n_samples": adata.n_obs} | unseen.figures
    said = calls.drop(columns=list(trained.own_columns))
    tables = {"calls": said if groupby is None else calls} | unseen.tables | new_drivers(model, study, unseen.arrival)
    if isinstance(trained, Classes):
        summary |= {
            "classes": trained.classes.tolist(),
            "n_called": said["predicted"].value_counts(sort=False).tolist(),
        }
    else:
        summary |= study.outcome.summary
    if groupby is not None:
        summary |= {"n_unlabelled": len(study) - len(study.outcome.known)}
    if hasattr(last, "predict_nodes"):
        assert unseen.arrival is not None
        tables |= _symptom_tables(unseen.arrival, adata.obs_names)
        summary["ontology_release"] = last.ontology_summary_["ontology_release"]
    params = {
        "model": type(last).__name__,
        "path": path,
        **outcome_params(groupby),
        "align": align,
        "groups": study.design.summary.get("groups"),
        "layer": layer,
    }
    return Result(tables, params, summary, columns={"obs": {key_added: said.iloc[:, 0].array.copy()}})
