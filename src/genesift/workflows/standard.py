"""The standard analysis: from an outcome to genes, accuracy and processes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from anndata import AnnData

from .. import get
from .._base.errors import listing, warn
from .._base.log import logger
from .._base.types import Bools, Column, Record
from ..selection import method_names
from ..study.matrix import as_matrix, take_columns, to_dense
from ..tl._inputs import study_of
from ..tl._tool import result_target
from . import ANALYSES
from .workflow import Settings, Workflow, checked_gene_sets

if TYPE_CHECKING:
    from ..io.ontology import Annotations

#: Above this many samples, one round of cross-validation is precise enough.
_MOST_REPEATED = 500


def _seen_before(test: AnnData, training: AnnData, layer: str | None) -> Bools:
    """The test samples that a training sample equals in name and in values. Names alone often coincide."""
    names, genes = test.obs_names.intersection(training.obs_names), test.var_names.intersection(training.var_names)
    if names.empty or genes.empty:
        return np.zeros(test.n_obs, bool)
    genes = genes[:: -(-len(genes) // 500)]
    both = []
    for data in test, training:
        values = take_columns(as_matrix(get.expression(data, layer)), data.var_names.get_indexer(genes))
        both.append(to_dense(values)[data.obs_names.get_indexer(names)])
    return test.obs_names.isin(names[np.isclose(both[0], both[1], equal_nan=True).all(axis=1) & both[0].any(axis=1)])


def _independent(test: AnnData, adata: AnnData, layer: str | None, groups: Column) -> AnnData | None:
    if (seen := _seen_before(test, adata, layer)).any():
        warn(f"Left out of the test set, as they are training samples: {listing(test.obs_names[seen], 5)}.")
        test = test[~seen].to_memory(copy=True)
    named = isinstance(groups, str) and groups in test.obs
    if named and (both := sorted(set(test.obs[groups].dropna()) & set(adata.obs[groups]))):
        warn(f"The test set shares {groups} {listing(both, 5)} with the training data, which flatters its accuracy.")
    return test if test.n_obs else None


def run(
    adata: AnnData,
    groupby: str,
    *,
    groups: Column = None,
    test: AnnData | None = None,
    selector: str | Sequence[str] = "fusion",
    classifier: str = "plr",
    n_genes: int | str = "auto",
    folds: int = 10,
    repeats: int | None = None,
    threshold: float | str = "cv",
    positive: object = None,
    ontology: "Annotations | None" = None,
    root: str | None = None,
    gene_ids: Column = None,
    only: str | Sequence[str] | None = None,
    settings: Settings | None = None,
    preprocess: str | None = "auto",
    layer: str | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    copy: bool = False,
) -> AnnData | None:
    """Rank the genes, fit and cross-validate three classifiers on the same folds, and look for processes.

    Each result is stored under its tool's own key, for ``gs.get``, ``gs.pl`` and :func:`write_report`. An analysis that
    the data does not allow is skipped with a warning. ``genesift run`` and R's ``run_study`` call this.

    Parameters
    ----------
    groupby, groups, test, layer
        As in :func:`genesift.tl.fit_signature`.
    selector, classifier, n_genes
        The signature. ``selector`` also ranks the genes.
    folds, repeats
        Cross-validation: by default 10 folds, 3 times (once above 500 samples). The centroids and the symptoms
        share the first repeat.
    threshold
        The shrinkage of the centroids.
    positive, ontology, root, gene_ids
        As in :func:`genesift.tl.stam`.
    only
        Some of "rank", "purity", "signature", "validate", "centroids", "stam" and "enrich". One that the data does not
        allow is then an error.
    settings
        Further keywords for tools, such as ``{"stam": {"max_symptoms": 20}}``.
    preprocess
        ``"auto"`` brings raw values to a log scale, in each fold and in the models; None takes them as they are.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.run(adata, "mll", selector="ttest", only=["rank", "centroids"])
    >>> list(gs.get.results(adata))
    ['rank_genes', 'shrunken_centroids']
    """
    outcome = study_of(adata, groupby, layer, groups).outcome
    sizes = ", ".join(f"{name} ({n:,})" for name, n in zip(outcome.classes, outcome.counts, strict=True))
    logger.info("Classes in %r: %s", groupby, sizes)
    outcome.against_rest(positive)  # these refuse now what would stop a tool much later
    method_names(selector)
    gene_sets = checked_gene_sets(adata, ontology, root, gene_ids)
    test = None if test is None else _independent(test, adata, layer, groups)

    adata = result_target(adata, copy)
    flow = Workflow(adata, ANALYSES, only, settings, random_state=random_state, n_jobs=n_jobs)
    scaled, step = flow.scale(layer) if preprocess else layer, None
    if scaled != layer:
        from ..pp import AutoScale

        step = AutoScale()
    ranking: Record = {"groupby": groupby, "methods": selector, "layer": scaled, "random_state": random_state}
    fitting: Record = {"groupby": groupby, "groups": groups, "layer": layer, "preprocess": step}
    fitting["random_state"] = random_state
    signature: Record = {"selector": selector, "classifier": classifier, "n_genes": n_genes}
    judging: Record = {"test": test, "outer_cv": folds}
    biology: Record = {"root": root, "gene_ids": gene_ids}

    if flow.wants("rank"):
        flow.call("rank_genes", **ranking)
    if flow.wants("signature") or flow.wants("enrich"):
        flow.call("fit_signature", test=test, **signature, **fitting)
    if flow.wants("validate"):
        from ..classify.signature import SignatureClassifier

        model = SignatureClassifier(**signature, random_state=random_state)
        changed = flow.settings.get("fit_signature", {})  # the very signature that is fitted
        model.set_params(**{name: value for name, value in changed.items() if name in model.get_params()})
        repeats = repeats or (3 if adata.n_obs <= _MOST_REPEATED else 1)
        flow.attempt("validate", "cross_validate", model=model, cv=folds, n_repeats=repeats, **fitting)
    flow.attempt("purity", "cluster_purity", **ranking)
    flow.attempt("centroids", "shrunken_centroids", threshold=threshold, **judging, **fitting)
    flow.attempt("stam", "stam", ontology=gene_sets, positive=positive, **biology, **judging, **fitting)
    flow.attempt("enrich", "enrich", groupby="fit_signature", gene_sets=gene_sets, **biology)
    flow.finish()
    return adata if copy else None
