"""Fit a signature to all samples."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from sklearn.base import BaseEstimator

from .._base.types import Column, Floats
from ..classify.scores import RegressionSignature, SurvivalSignature
from ..classify.signature import SignatureClassifier
from ..evaluation import final_step, fit_model, on_test, selected_genes
from ..get._results import Result
from ..selection import GeneSelector
from ..study.columns import Continuous, Groupby, Survival, check_classes
from ._error_curve import default_sizes, error_by_size, staged_calls, with_curve
from ._gene_drivers import new_drivers, training_drivers
from ._inputs import Names, design_params, study_of
from ._preprocess import Preprocess, described, with_steps
from ._subjects import independent_study
from ._tool import tool


def signature_for(groupby: Groupby, **settings: Any) -> BaseEstimator:
    """The signature that fits the outcome. The settings are a ``SignatureClassifier``'s, or its own."""
    classifier = SignatureClassifier()
    if not isinstance(groupby, Survival | Continuous):
        return classifier.set_params(**settings)
    model, defaults = SurvivalSignature() if isinstance(groupby, Survival) else RegressionSignature(), vars(classifier)
    changed = {name: value for name, value in settings.items() if name not in defaults or value != defaults[name]}
    for name in changed.keys() - {*vars(model), "random_state"}:
        check_classes(groupby, f"{name}={changed[name]!r}")
    return model.set_params(**{name: value for name, value in changed.items() if name in vars(model)})


def _weights(rows: Floats, classes: list[object]) -> dict[str, Floats]:
    """The columns of weights. A rule for two classes has one row, towards the second."""
    if len(rows) > 1:
        return {f"weight_{name}": row for name, row in zip(classes, rows, strict=True)}
    return {"weight": rows[0]} | {
        f"weight_{name}": sign * rows[0] for name, sign in zip(classes, (-1, 1), strict=False)
    }


@tool("the signature", "Fitting the signature", "outcome", model_file="signature.genesift")
def fit_signature(
    adata: AnnData,
    groupby: Groupby,
    selector: str | Sequence[str] | GeneSelector = "steady",
    classifier: str = "plr",
    n_genes: int | str = "auto",
    *,
    groups: Column = None,
    test: AnnData | None = None,
    batch: str | None = None,
    covariates: Names = None,
    classes: Column = None,
    preprocess: Preprocess = "auto",
    layer: str | None = None,
    key_added: str = "fit_signature",
    copy: bool = False,
    **options: Any,
) -> Result:
    """Fit a :class:`~genesift.SignatureClassifier`, which takes ``options``, to all labelled samples.

    For a survival time it is a :class:`~genesift.SurvivalSignature`, for a number a
    :class:`~genesift.RegressionSignature`; the test set then has the figures that :func:`cross_validate` gives them.

    ``test`` is an independent AnnData to call and score; the design and ``preprocess`` are as in
    :func:`cross_validate`, which estimates the accuracy where there is no test set.

    Writes the model (``gs.get.model``), the boolean ``var[key_added]``, and these tables:

    ``genes``
        The signature: ``rank``, and for a linear rule each class's ``weight_<class>``, in log odds per standard
        deviation: positive for a gene that speaks for that class. Of two classes, ``weight`` is the second's.
    ``gene_drivers``, ``test_gene_drivers``
        For a linear rule and up to 10,000 samples: the five genes that speak most for each sample's call, and the five
        most against it. ``contribution`` is the gene's ``z`` times its weight for ``predicted`` against ``runner_up``.
    ``test``, ``test_confusion``, ``error_curve``
        With a test set: its calls, their confusion table, and its errors against the number of genes. The summary
        then has ``test_n_errors``, ``test_accuracy``, ``test_balanced_accuracy`` and ``test_auc``, with intervals.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> train, test = adata[::2].copy(), adata[1::2].copy()
    >>> gs.tl.fit_signature(train, "mll", "ttest", n_genes=20, test=test)
    >>> gs.get.summary(train, "fit_signature")["test_n_samples"]
    64
    """
    study = study_of(adata, groupby, layer, groups, batch, covariates, classes, for_folds=True)
    given = signature_for(groupby, selector=selector, classifier=classifier, n_genes=n_genes, **options)
    model, summary = with_steps(preprocess, given, study)
    labels = summary.get("classes", [])
    sizes = default_sizes(given, adata.n_vars) if labels and test is not None else []
    params = design_params(study, groupby, layer, classes) | {"preprocess": described(preprocess)}
    model = fit_model(with_curve(model, sizes) if sizes else model, study)
    fitted = final_step(model)

    names = selected_genes(model, adata.var_names.to_numpy(dtype=object))
    genes = pd.DataFrame({"rank": np.arange(1, fitted.n_genes_ + 1)}, index=pd.Index(names, name="gene"))
    if classifier != "svm_rbf":
        genes = genes.assign(**_weights(np.atleast_2d(fitted.weights_), labels))
    tables = {"genes": genes} | training_drivers(model, study)
    summary |= {"n_genes": fitted.n_genes_, "C": getattr(fitted, "C_", None)}
    if (new := independent_study(test, adata, study, model, params | {"groupby": groupby})) is not None:
        unseen = on_test(model, new, staged_calls if sizes else None)
        n_known = unseen.figures.get("n_unseen", 0)
        figures = unseen.figures | {"n_samples": n_known, "n_unlabelled": len(new) - len(new.outcome.known)}
        judged = unseen.tables | new_drivers(model, new, unseen.arrival)
        tables |= {"test": unseen.by_sample} | {f"test_{name}": table for name, table in judged.items()}
        summary |= {f"test_{name}": value for name, value in figures.items()}
        if sizes and (curve := error_by_size(unseen, "test")):
            tables["error_curve"] = pd.DataFrame({"n_genes": sizes} | curve)

    params |= given.get_params(deep=False)
    by_position = np.isin(np.arange(adata.n_vars), fitted.columns_[: fitted.n_genes_])  # names may repeat
    marks = by_position if fitted.n_features_in_ == adata.n_vars else adata.var_names.isin(genes.index)
    return Result(tables, params, summary, model, {"var": {key_added: marks}})
