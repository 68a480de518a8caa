"""``run``, ``demo`` and ``rank``: from class labels to genes, accuracy and processes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd
from anndata import AnnData

from .. import get, io
from .._base.errors import InputError, check_choice, listing
from .._base.log import logger
from .._base.types import Bools
from ..io.sources import refuse_overwrite
from ..selection import method_names
from ..stats.labels import class_labels
from ..stats.matrix import as_matrix, take_columns, to_dense
from ._data import load
from ._export import is_table
from ._job import Job

#: Above this many samples, one round of cross-validation is precise enough.
_MOST_REPEATED = 500


def _seen_before(test: AnnData, training: AnnData, layer: str | None) -> Bools:
    """The test samples that a training sample equals in name and in values. Names alone often coincide."""
    names, genes = test.obs_names.intersection(training.obs_names), test.var_names.intersection(training.var_names)
    if names.empty or genes.empty:
        return np.zeros(test.n_obs, bool)
    genes = genes[:: -(-len(genes) // 500)]
    new, old = (
        to_dense(take_columns(as_matrix(get.expression(data, layer)), data.var_names.get_indexer(genes)))[
            data.obs_names.get_indexer(names)
        ]
        for data in (test, training)
    )
    return test.obs_names.isin(names[np.isclose(new, old, equal_nan=True).all(axis=1) & new.any(axis=1)])


@dataclass(kw_only=True)
class ClassJob(Job):
    """The supervised analyses."""

    test: Path | None = None
    test_samples: Path | None = None
    test_name: str | None = None
    groups: str | None = None
    selector: Any = ("fusion",)
    classifier: str = "plr"
    n_genes: int | str = "auto"
    folds: int = 10
    repeats: int | None = None
    threshold: float | str = "cv"
    positive: str | None = None

    @property
    def columns_in_use(self) -> list[str | None]:
        return [self.groupby, self.groups]

    def _test_set(self) -> AnnData | None:
        if self.test is None:
            if self.test_samples or self.test_name:
                raise InputError("--test-samples and --test-name describe a test set. Give its file with --test.")
            return None
        options: dict[str, Any] = self.read_options | {"name": self.test_name, "samples": self.test_samples}
        test = None if self.test_samples else io.read(self.test, groupby=self.groupby, **options)
        if test is not None and self.groupby not in test.obs and (not self.samples or self.samples.suffix == ".cls"):
            raise InputError(
                f"{self.test} has no sample column {self.groupby!r}. Give its labels with --test-samples; "
                "'genesift predict' calls samples that have none."
            )
        if test is None or self.groupby not in test.obs:
            test = load(self.test, self.groupby, **options | {"samples": self.test_samples or self.samples})
        if (seen := _seen_before(test, self.adata, self.layer)).any():
            logger.warning(
                "Left out of the test set, as they are training samples: %s.", listing(test.obs_names[seen], 5)
            )
            test = test[~seen].to_memory(copy=True)
        if self.groups in test.obs and (both := set(test.obs[self.groups].dropna()) & set(self.adata.obs[self.groups])):
            logger.warning(
                "The test set shares %s %s with the training data, which flatters its accuracy.",
                self.groups,
                listing(sorted(both), 5),
            )
        return test if test.n_obs else None

    def _classes(self) -> dict[str, Any]:
        """Say what is compared, and return each class by its name as typed."""
        labels = class_labels(self.adata.obs[self.groupby], f"Column {self.groupby!r}")
        sizes = ", ".join(f"{name} ({n:,})" for name, n in zip(labels.classes, labels.counts, strict=True))
        logger.info("Classes in %r: %s", self.groupby, sizes)
        return {f"{name:g}" if isinstance(name, float) else str(name): name for name in labels.classes.tolist()}

    def analyse(self) -> None:
        method_names(self.selector)
        classes = self._classes()
        if self.positive is not None:
            check_choice("class for --positive:", self.positive, classes)
        if self.groups is not None:
            check_choice("sample column for --groups:", self.groups, self.adata.obs.columns)
        test, selector = self._test_set(), self.selector[0] if len(self.selector) == 1 else list(self.selector)
        ranking = {"groupby": self.groupby, "methods": selector, "layer": self.scaled, "random_state": self.seed}
        fitting = {"groupby": self.groupby, "groups": self.groups, "layer": self.layer, "preprocess": self.step}
        fitting["random_state"] = self.seed
        signature = {"selector": selector, "classifier": self.classifier, "n_genes": self.n_genes}

        if self.wants("rank"):
            self.tool("rank_genes", "Ranking the genes", **ranking)
        if self.wants("signature") or self.wants("enrich"):
            self.tool("fit_signature", "Fitting the signature", test=test, **signature, **fitting)
        if self.wants("validate"):
            with self.optional("validate", "cross-validation"):
                self._validate(signature, fitting)
        if self.wants("purity"):
            with self.optional("purity", "cluster purity"):
                self.tool("cluster_purity", "Measuring cluster purity", **ranking)
        if self.wants("centroids"):
            with self.optional("centroids", "shrunken centroids"):
                doing = "Fitting shrunken centroids"
                self.tool("shrunken_centroids", doing, threshold=self.threshold, test=test, **fitting)
        biology = {"root": self.root, "gene_ids": self.gene_ids}
        if self.wants("stam"):
            with self.optional("stam", "molecular symptoms"):
                options = {"ontology": self.gene_sets, "positive": classes.get(self.positive or ""), "test": test}
                self.tool("stam", "Looking for molecular symptoms", **options, **biology, **fitting)
        if self.wants("enrich"):
            with self.optional("enrich", "enrichment"):
                doing = "Testing the signature for enriched terms"
                self.tool("enrich", doing, groupby="fit_signature", gene_sets=self.gene_sets, **biology)

    def _validate(self, signature: dict[str, Any], fitting: dict[str, Any]) -> None:
        """Cross-validate the very signature that is fitted, with what ``--set`` changed in it."""
        from ..classify.signature import SignatureClassifier

        model = SignatureClassifier(**signature, random_state=self.seed)
        changed = self.keywords.get("fit_signature", {})
        model.set_params(**{name: value for name, value in changed.items() if name in model.get_params()})
        repeats = self.repeats or (3 if self.adata.n_obs <= _MOST_REPEATED else 1)
        doing = "Cross-validating, with the genes chosen anew in each fold"
        self.tool("cross_validate", doing, model=model, cv=self.folds, n_repeats=repeats, **fitting)

    def gene_table(self) -> pd.DataFrame:
        """Best first: the file's annotations, the ranking, and each gene's part in the models."""
        var, done = self.adata.var.rename_axis("gene"), get.results(self.adata)
        own = {"fit_signature": "in_signature", "cross_validate_frequency": "selection_frequency"}
        own["shrunken_centroids"] = "in_centroids"
        parts = var.filter(own).rename(columns=own)
        if "fit_signature" in done:
            parts = parts.join(get.table(self.adata, "fit_signature").add_prefix("signature_"))
            parts["signature_rank"] = parts["signature_rank"].astype("Int64")
        if "rank_genes" in done:
            parts = get.table(self.adata, "rank_genes").join(parts)
        elif "signature_rank" in parts:
            parts = parts.sort_values("signature_rank", kind="stable")
        annotations = var.drop(columns=[*own, "rank_genes_rank", "gene", *parts], errors="ignore")
        return pd.concat([annotations.loc[parts.index], parts], axis=1)


@dataclass(kw_only=True)
class RankJob(ClassJob):
    """The ranking alone, to a folder, a file or the terminal."""

    top: int

    def execute(self, example: Any = None) -> None:
        if self.out is not None and not is_table(self.out):
            return super().execute()
        refuse_overwrite([self.out] if self.out else [], self.inputs)
        self._compute(None)
        if self.out is not None:
            io.write_table(self.gene_table(), self.out)
            logger.info("Wrote %s", self.out)
        return self.conclude()

    def conclude(self) -> None:
        if self.top:
            best = self.gene_table().head(self.top)
            best = best.filter(regex="^(symbol|highest_in|fusion_rank|mean_.*)$").join(
                best.filter(regex="_q_value$").iloc[:, :1]
            )
            click.echo(best.reset_index().to_string(index=False, na_rep="", float_format="{:.3g}".format))
