"""``clusters``: make or take clusters, judge them, and look for what their genes share."""

from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from .. import get, io
from .._base.errors import InputError, check_choice
from .._base.log import logger
from ..io.motifs import read_motifs
from ..io.ontology import read_texts
from ..io.sequences import read_promoters
from ..stats.matrix import as_matrix
from ..stats.moments import class_moments
from ._job import Job

_MOST_CLUSTERS = 10
#: Trees are quadratic in the number of objects.
_MOST_IN_TREE = 5000


@dataclass(kw_only=True)
class ClusterJob(Job):
    """The analyses of clusters."""

    n_clusters: int | None
    method: str
    metric: str
    axis: str | None
    standardize: bool
    max_genes: int
    reference: str | None
    replicates: str | None
    promoters: Path | None
    motifs: Path | None
    texts: Path | None

    @property
    def columns_in_use(self) -> list[str | None]:
        return [self.groupby, self.reference, self.replicates]

    def read(self) -> AnnData:
        """Here ``--groupby`` may name a column of the genes."""
        assert self.file is not None
        return io.read(self.file, **self.read_options)

    def _settle_columns(self) -> pd.DataFrame:
        """Choose the axis, check the columns named, and return the annotations of what is clustered."""
        obs, var, named = self.adata.obs, self.adata.var, self.groupby or self.reference
        self.axis = self.axis or ("samples" if named in obs and named not in var else "genes")
        frame = var if self.axis == "genes" else obs
        for option, name in (("--groupby", self.groupby), ("--reference", self.reference)):
            if name is not None:
                check_choice(f"{self.axis[:-1]} column for {option}:", name, frame.columns)
        if self.replicates is not None:
            check_choice("sample column for --replicates:", self.replicates, obs.columns)
        if self.groupby and self.n_clusters:
            raise InputError("--groupby gives the clusters, so there is no number to choose. Leave -k out.")
        if self.motifs and not self.promoters:
            raise InputError("--motifs needs sequences to scan. Give them with --promoters.")
        if self.axis == "samples" and (self.promoters or self.texts or self.annotations or self.ontology):
            raise InputError("Promoters, texts and ontologies describe genes. Leave them out, or give --axis genes.")
        if self.groupby is None and "cluster" in frame:
            frame["cluster_given"] = frame.pop("cluster")
            self.reference = "cluster_given" if self.reference == "cluster" else self.reference
            logger.info("Kept the file's column 'cluster' as 'cluster_given'.")
        return frame

    def _mask(self, frame: pd.DataFrame) -> Any:
        """The most variable genes, among those that have a cluster if that is given; None for all."""
        if self.axis == "samples":
            return None
        eligible = frame[self.groupby].notna().to_numpy() if self.groupby else np.ones(len(frame), bool)
        if eligible.sum() <= self.max_genes:
            return None if eligible.all() else eligible
        squares = class_moments(as_matrix(get.expression(self.adata, self.scaled))).squares[0]
        order = np.lexsort((frame.index.to_numpy(dtype=str), -np.where(eligible, squares, -1)))
        self.remark(
            f"Clusterings were made of the {self.max_genes:,} most variable genes.", "--max-genes changes that."
        )
        return np.isin(np.arange(len(frame)), order[: self.max_genes])

    def _choose(self, view: dict[str, Any], n_objects: int) -> None:
        """Measure each number of clusters and each algorithm, and settle the number if it is open."""
        largest = min(max(_MOST_CLUSTERS, (self.n_clusters or 0) + 2), max(n_objects - 2, 2))
        counts = sorted({*range(2, min(largest, _MOST_CLUSTERS) + 1), *range(max(largest - 4, 2), largest + 1)})
        methods = list(dict.fromkeys([self.method, "kmeans", *(["average", "ward"] * (n_objects <= _MOST_IN_TREE))]))
        each = view | {"n_clusters": counts, "method": methods, "n_init": 3}
        undecided = not (self.groupby or self.n_clusters)
        if undecided or self.wants("compare"):
            with self.optional(None if undecided else "compare", "the comparison of algorithms"):
                options = each | {"reference": self.reference, "n_resamples": 5}
                options["preprocessing"] = "standardize" if options.pop("standardize") else "none"
                self.tool("compare_clusterings", "Comparing algorithms and numbers of clusters", **options)
        if undecided:
            table = get.table(self.adata, "compare_clusterings").sort_values("rank")
            own = table[table["method"] == self.method]
            self.n_clusters = int((own if len(own) else table)["n_clusters"].iloc[0])
            self.remark(
                f"The number of clusters, {self.n_clusters}, ranked best in separation, stability and coherence."
            )
        if self.wants("gap"):
            with self.optional("gap", "the gap statistic"):
                options = each | {"n_clusters": [1, *counts], "method": self.method, "n_references": 20}
                self.tool("gap_statistic", "Computing the gap statistic", **options)
        if self.wants("merit"):
            with self.optional("merit", "the figure of merit"):
                self.tool("figure_of_merit", "Computing the figure of merit", max_folds=20, **each)

    def analyse(self) -> None:
        frame = self._settle_columns()
        promoters = read_promoters(self.promoters) if self.promoters else None
        known = read_motifs(self.motifs) if self.motifs else None
        texts = read_texts(self.texts) if self.texts else None
        mask = self._mask(frame)
        values = {"axis": self.axis, "layer": self.scaled, "standardize": self.standardize, "metric": self.metric}
        make = partial(self.tool, "cluster", f"Clustering the {self.axis}", method=self.method, mask=mask, **values)
        if self.n_clusters:  # first, so that too large a number is refused at once
            make(n_clusters=self.n_clusters)
        self._choose(values | {"mask": mask}, len(frame) if mask is None else int(mask.sum()))
        if self.groupby is None and "cluster" not in get.results(self.adata):
            make(n_clusters=self.n_clusters)
        labels = {"groupby": self.groupby or "cluster"}
        judging = labels | (values if self.groupby else {"axis": self.axis})

        if self.wants("stability"):
            with self.optional("stability" if self.replicates is None else None, "stability"):
                self.tool("cluster_stability", "Reclustering noisy replicas", replicates=self.replicates, **judging)
        if self.wants("coherence"):
            with self.optional("coherence", "coherence"):
                self.tool("cluster_coherence", "Testing coherence against permuted data", **judging)
        if "agreement" in self.only or (self.reference and not self.only):
            self.tool(
                "cluster_agreement", "Comparing with the reference", reference=self.reference, axis=self.axis, **labels
            )
        if self.axis == "genes":
            self._biology(labels, texts, promoters, known)
        if self.wants("extend"):
            with self.optional("extend", "cores and their extension"):
                motif = "find_motifs" if "find_motifs" in get.results(self.adata) else None
                options = {"axis": self.axis, "layer": self.scaled, "motif": motif}
                self.tool("extend_clusters", "Extending the stable cores", **options, **labels)

    def _biology(self, labels: dict[str, str], texts: Any, promoters: Any, known: Any) -> None:
        if self.wants("enrich"):
            with self.optional("enrich", "enrichment"):
                options = {"gene_sets": self.gene_sets, "root": self.root, "gene_ids": self.gene_ids}
                self.tool("enrich", "Testing for enriched terms", **options, **labels)
        if self.wants("texts"):
            with nullcontext() if self.texts or self.only else suppress(InputError):  # most files describe no gene
                self.tool("text_profiles", "Profiling the gene descriptions", texts=texts, **labels)
        if promoters is None and "motifs" in self.only:
            raise InputError("Motifs are sought in promoters. Give them with --promoters.")
        if promoters is None or not self.wants("motifs"):
            return
        self.tool("find_motifs", "Searching the promoters for motifs", promoters=promoters, **labels)
        if known is not None:
            self.tool("scan_motifs", "Scanning with the known motifs", promoters=promoters, motifs=known, **labels)
        with self.optional("motifs", "motif coherence"):
            self.tool("motif_coherence", "Scoring the expression coherence of the motifs", layer=self.scaled)

    def gene_table(self) -> pd.DataFrame:
        """The file's annotations, then each gene's cluster, stability and extended cluster."""
        return self.adata.var.drop(columns="gene", errors="ignore").rename_axis("gene")
