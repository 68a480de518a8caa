"""The standard analysis: from an outcome to genes, accuracy and processes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from anndata import AnnData

from .. import get
from .._base.errors import InputError
from .._base.log import logger
from .._base.types import Column, Record
from ..selection import method_names
from ..stats.layout import check_separable
from ..study.columns import COHORT, COMBINED, Groupby, check_classes
from ..tl._inputs import Names, listed, study_of
from ..tl._preprocess import Preprocess, scale_of
from ..tl._tool import result_target
from . import ANALYSES
from .workflow import Settings, Workflow, checked_gene_sets

if TYPE_CHECKING:
    from ..io.ontology import Annotations

#: Above this many samples, one round of cross-validation is precise enough.
_MOST_REPEATED = 500


def run(
    adata: AnnData,
    groupby: Groupby,
    *,
    groups: Column = None,
    batch: str | None = None,
    covariates: Names = None,
    classes: Column = None,
    test: AnnData | None = None,
    selector: str | Sequence[str] | None = None,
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
    preprocess: Preprocess = "auto",
    layer: str | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    copy: bool = False,
) -> AnnData | None:
    """Audit a study, test and rank its genes, cross-validate three classifiers on the same folds, and seek processes.

    Each result is stored under its tool's own key, for ``gs.get``, ``gs.pl`` and :func:`write_report`. An analysis that
    the data does not allow is skipped with a warning. ``genesift run`` and R's ``run_study`` call this.

    Parameters
    ----------
    groupby, groups, batch, covariates, classes, test, preprocess, layer
        As in :func:`genesift.tl.fit_signature`. For studies joined by :func:`combine`, ``batch`` is by default the
        cohort. ``test`` may come from another platform. A survival time or a number gets the analyses that allow it.
    selector, classifier, n_genes
        The signature. A ``selector`` also ranks the genes; by default ``"steady"`` selects, and ``"fusion"`` ranks.
    folds, repeats
        Cross-validation: by default 10 folds, 3 times (once above 500 samples). The centroids and the symptoms
        share the first repeat.
    threshold
        The shrinkage of the centroids.
    positive, ontology, root, gene_ids
        As in :func:`genesift.tl.stam`.
    only
        Some of "audit", "rank", "purity", "signature", "validate", "centroids", "processes", "stam" and "enrich". One
        that the data does not allow is then an error.
    settings
        Further keywords for tools, such as ``{"stam": {"max_symptoms": 20}}``.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.run(adata, "mll", selector="ttest", only=["rank", "centroids"])
    >>> list(gs.get.results(adata))
    ['rank_genes', 'shrunken_centroids']
    """
    combined = isinstance(adata, AnnData) and COHORT in adata.obs and COMBINED in adata.var
    if (
        combined
        and batch is None
        and adata.obs[COHORT].nunique() > 1
        and groupby != COHORT
        and COHORT not in listed(covariates)
    ):
        batch = COHORT
    study = study_of(adata, groupby, layer, False if groups is None else groups, batch, covariates, classes)
    if isinstance(groupby, str):
        outcome = study.outcome
        sizes = ", ".join(f"{name} ({n:,})" for name, n in zip(outcome.classes, outcome.counts, strict=True))
        logger.info("Classes in %r: %s", groupby, sizes)
        outcome.against_rest(positive)  # these refuse now what would stop a tool much later
    elif positive is not None:
        check_classes(groupby, "positive=")
    ranker, selector = ("fusion", "steady") if selector is None else (selector, selector)
    method_names(selector)
    gene_sets = checked_gene_sets(adata, ontology, root, gene_ids)

    adata = result_target(adata, copy)
    flow = Workflow(adata, ANALYSES, only, settings, random_state=random_state, n_jobs=n_jobs)
    if combined:
        flow.remark("The cohorts were joined on the genes that all have, and brought to a common log scale.")
    if scaling := scale_of(preprocess, study).get("scaling"):
        flow.remark(scaling)
    design: Record = {
        "groupby": groupby,
        "groups": groups,
        "batch": batch,
        "covariates": covariates,
        "classes": classes,
    }
    design |= {"layer": layer, "preprocess": preprocess}
    fitting = design | {"random_state": random_state}
    ranking = fitting | {"methods": ranker}
    signature: Record = {"selector": selector, "classifier": classifier, "n_genes": n_genes}
    judging: Record = {"test": test, "outer_cv": folds}
    biology: Record = {"root": root, "gene_ids": gene_ids}

    flow.attempt("audit", "audit", **design)
    try:
        check_separable(study)
    except InputError as error:
        if "audit" not in get.results(adata) or not get.table(adata, "audit")["technical"].any():
            raise
        flow.skip("the genes and their accuracy", error)
        flow.finish()
        return adata if copy else None
    if flow.wants("rank"):
        flow.call("rank_genes", **ranking)
    if flow.wants("signature") or flow.wants("enrich"):
        flow.call("fit_signature", test=test, **signature, **fitting)
    if flow.wants("validate"):
        from ..tl._signature import signature_for

        model = signature_for(groupby, **signature, random_state=random_state)
        changed = flow.settings.get("fit_signature", {})  # the very signature that is fitted
        model.set_params(**{name: value for name, value in changed.items() if name in model.get_params()})
        repeats = repeats or (3 if adata.n_obs <= _MOST_REPEATED else 1)
        flow.attempt("validate", "cross_validate", model=model, cv=folds, n_repeats=repeats, **fitting)
    flow.attempt("purity", "cluster_purity", **ranking)
    flow.attempt("centroids", "shrunken_centroids", threshold=threshold, **judging, **fitting)
    flow.attempt("processes", "rank_gene_sets", gene_sets=gene_sets, **biology, **fitting)
    flow.attempt("stam", "stam", ontology=gene_sets, positive=positive, **biology, **judging, **fitting)
    flow.attempt("enrich", "enrich", groupby="fit_signature", gene_sets=gene_sets, **biology)
    flow.finish()
    return adata if copy else None
