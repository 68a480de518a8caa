"""Structured analysis of microarrays (Lottaz and Spang, 2005): a classifier in the shape of the Gene Ontology."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from .._base.errors import InputError, check_between, check_choice, check_count, listing, warn
from .._base.threads import slices
from .._base.types import Array, Bools, Column, Floats, Ints, Matrix, Record, Splitting
from ..ontology import Ontology, as_ontology
from ..ontology.columns import ids_of_columns
from ..study import Classes, Study
from ..study.folds import LEAST_SAMPLED, Fold, in_proportion
from ..study.labels import encode_labels, named_like_a_control
from ..study.matrix import STREAM_VALUES, in_memory
from .portable import PortableClassifier
from .shrinkage import centroid_folds, linear_scores
from .symptom_graph import FLOOR, Deviance, Graph, graph_of
from .symptom_leaves import fit_leaves, signal_p_value
from .symptom_model import CALIBRATION, Columns, Diagnosis, borrowers, calibrate, diagnose, distinct_leaves
from .symptom_support import favouring_supported, supported_terms
from .symptom_tables import PRESENT, node_accuracy, stratify


def _diseases(labels: Classes, positive: object) -> list[int]:
    """The classes that get a model. Of two, the one not named like a control; else the rarer; else the second."""
    if len(labels.classes) > 2:
        return list(range(len(labels.classes)))
    if positive is not None:
        return [labels.position(positive)]
    first, second = (named_like_a_control(name) for name in labels.classes)
    return [int(first if first != second else labels.counts[1] <= labels.counts[0])]


class StAM(PortableClassifier):
    """A diagnosis built from Gene Ontology terms, which names the processes that carry it.

    Each term with genes of its own gets a shrunken centroid classifier. Parents average their children, weighted
    by ``max(quality - delta, 0)``, and the root makes the call. The leaves that survive are the molecular symptoms.
    One is ``supported`` if its term passes the test of :func:`genesift.tl.rank_gene_sets` on the training samples. Only
    then is its ``label`` the term's name; otherwise it is its leading genes.

    Parameters
    ----------
    ontology
        An :class:`Ontology`, or a mapping from set names to genes. The default is the bundled human Gene Ontology,
        which refuses another species' genes; "human" matches their symbols to their human namesakes.
    positive
        The disease class. Of two classes the default is the one not named like a control (``"normal"``, ``0``),
        else the rarer. More classes get one model each, unless one is named: the others then become ``"rest"``.
    gene_ids
        Each column's gene id, or a mapping from column names to ids. The default is the columns' names.
    root
        The top term, by id or name. The default is biological_process.
    cv
        The folds that all leaves share, as for :class:`ShrunkenCentroids`.
    delta
        The quality that a node must exceed, or ``"auto"`` to calibrate it.
    max_symptoms, alpha
        Calibration tries 1 to ``max_symptoms`` symptoms, and minimises
        ``alpha * root deviance ratio + (1 - alpha) * redundancy``.
    control_weight
        The controls' share of the deviance; their frequency by default. More asks for more specific symptoms.
    favour_supported
        Whether to leave out unsupported leaves where that costs no accuracy out of fold.
    permutations, significance
        The test for any signal. Above this p-value there is no symptom; ``permutations=0`` skips the test.
    max_samples
        Beyond this many samples, a seeded, stratified subsample is fitted. None uses all.
    track
        Leaves, by node id, to keep in ``nodes_`` and ``predict_nodes`` even if they vanish; or ``"all"``.
    random_state
        The seed of folds, permutations and subsample.

    Attributes
    ----------
    symptoms_
        A row for each symptom, heaviest first: ``positive``, ``label``, ``supported``, ``term``, ``name``, ``genes``,
        ``probes``, ``n_genes``, ``quality``, ``weight``, ``other_terms``. :meth:`evaluate` adds its accuracy.
    nodes_, edges_
        The surviving graph, from the root down. A node's ``weight`` is its share of the root's probability;
        an edge's is the child's share of the parent's.
    roots_
        A row for each disease class: ``node``, ``p_value``, ``delta``, ``cutoff``, ``prior``, ``n_symptoms``.
    calibration_
        The deltas tried.
    cv_samples_, cv_folds_, cv_nodes_
        For each held-out sample: its position among the labelled ones, its fold, and the nodes' probabilities.
        These chose the symptoms, so they flatter them.
    genes_, ontology_summary_
        The columns that prediction needs; the ontology's release and how many columns it covers.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> X, y = adata.to_df(), adata.obs["mll"]
    >>> model = gs.StAM(gene_ids=adata.var["entrez"]).fit(X[::2], y[::2])
    >>> model.predict_nodes(X[1::2]).columns[0]
    'GO:0008150'
    >>> list(model.evaluate(X[1::2], y[1::2]).columns[-2:])
    ['sensitivity', 'specificity']
    """

    stored = (
        *PortableClassifier.stored,
        *("columns_", "mean_", "leaf_weights_", "leaf_intercepts_", "mixing_", "genes_", "ontology_summary_"),
        *("roots_", "nodes_", "edges_", "symptoms_", "calibration_", "cv_samples_", "cv_folds_", "cv_nodes_"),
    )

    def __init__(
        self,
        ontology: Ontology | Mapping[str, Iterable[str]] | str | None = None,
        positive: object = None,
        gene_ids: Column = None,
        *,
        root: str | None = None,
        cv: Splitting = None,
        delta: float | str = "auto",
        max_symptoms: int = 50,
        alpha: float = 0.5,
        control_weight: float | None = None,
        favour_supported: bool = True,
        permutations: int = 199,
        significance: float = 0.02,
        max_samples: int | None = 2000,
        track: Column = None,
        random_state: int | None = 0,
    ) -> None:
        self.ontology = ontology
        self.positive = positive
        self.gene_ids = gene_ids
        self.root = root
        self.cv = cv
        self.delta = delta
        self.max_symptoms = max_symptoms
        self.alpha = alpha
        self.control_weight = control_weight
        self.favour_supported = favour_supported
        self.permutations = permutations
        self.significance = significance
        self.max_samples = max_samples
        self.track = track
        self.random_state = random_state

    def _check_options(self) -> None:
        if isinstance(self.delta, str):
            check_choice("delta", self.delta, ["auto"])
        else:
            check_between("delta", self.delta, 0, 1)
        check_count("max_symptoms", self.max_symptoms)
        check_between("alpha", self.alpha, 0, 1)
        if self.control_weight is not None:
            check_between("control_weight", self.control_weight, 0.001, 0.999)
        if check_count("permutations", self.permutations, 0):
            check_between("significance", self.significance, 1 / (self.permutations + 1), 1)
        if self.max_samples is not None:
            check_count("max_samples", self.max_samples, 2 * LEAST_SAMPLED)

    def _column_ids(self) -> Column:
        ids, names = self.gene_ids, self._names
        if ids is None:
            if names is None:
                raise InputError("X has no gene names. Give a DataFrame, or each column's gene id as gene_ids.")
            return names
        keyed = isinstance(ids, pd.Series) and ids.index.is_unique and ids.index.dtype.kind == "O"
        if keyed and names is not None:  # a Series with one id for each column, and none of their names, is a list
            keyed = len(ids) != len(names) or ids.index.astype(str).isin(names).any()
        if names is not None and (isinstance(ids, Mapping) or keyed):
            return ids_of_columns(ids, names)
        if np.ndim(ids) != 1 or len(ids) != self.n_features_in_:
            raise InputError(
                f"gene_ids must hold one id for each of the {self.n_features_in_:,} columns of X, "
                "or map the columns' names to ids."
            )
        return ids

    def _fit(self, study: Study[Classes]) -> None:
        self._check_options()
        study = replace(study, outcome=study.outcome.against_rest(self.positive))
        self.classes_ = study.outcome.classes
        match = as_ontology(self.ontology).under(self.root).match(self._column_ids())
        annotated = np.flatnonzero(match.annotated)
        graph = graph_of(match)
        columns = Columns(self._genes(annotated).astype(str), match.genes[annotated], match.symbols[annotated])

        rows = in_proportion(study.outcome.codes, self.max_samples or len(study), self.random_state)
        folds = centroid_folds(self.cv, study, self.random_state)
        folds = [(np.flatnonzero(np.isin(rows, train)), np.flatnonzero(np.isin(rows, test))) for train, test in folds]
        folds = [(train, test) for train, test in folds if len(test)]
        sampled, diseases = study.take(rows), _diseases(study.outcome, self.positive)
        sampled = replace(sampled, X=in_memory(sampled.X))
        passed = supported_terms(sampled, match, self.random_state)
        sampled = sampled.take_genes(annotated)
        self.ontology_summary_ = match.summary | {"n_leaves": graph.n_leaves, "n_fitted_samples": len(rows)}
        self._assemble([self._fit_one(sampled, k, folds, graph, columns, passed[k]) for k in diseases], annotated)

        tests = np.concatenate([test for _, test in folds])
        order = np.argsort(tests, kind="stable")
        self.cv_samples_ = rows[tests[order]]
        self.cv_folds_ = np.repeat(np.arange(len(folds)), [len(test) for _, test in folds])[order]
        self.cv_nodes_: pd.DataFrame = self.cv_nodes_.iloc[order].set_axis(self.cv_samples_)

    def _prefix(self, positive: object) -> str:
        return f"{positive}|" if len(self.classes_) > 2 else ""

    def _tracked(self, graph: Graph, positive: object) -> Array:
        if self.track is None or (isinstance(self.track, str) and self.track == "all"):
            return np.full(graph.n_leaves, self.track is not None)
        wanted = [node.removesuffix(":direct") for node in np.atleast_1d(self.track)]
        return (self._prefix(positive) + graph.nodes["term"].iloc[: graph.n_leaves]).isin(wanted).to_numpy()

    def _fit_one(
        self, study: Study[Classes], k: int, folds: list[Fold], graph: Graph, columns: Columns, passed: Array
    ) -> tuple[Record, Diagnosis, Floats]:
        codes = (study.outcome.codes == k).astype(np.int64)
        study = replace(study, outcome=Classes(np.array([False, True]), codes))
        deviance = Deviance.of(np.concatenate([codes[test] for _, test in folds]) == 1, self.control_weight)
        p_value = np.nan
        if self.permutations:
            shuffles = study.shuffles(self.permutations, self.random_state)
            p_value = signal_p_value(study, shuffles, graph.genes)
            if p_value > self.significance and np.isin((codes[shuffles] == codes).sum(axis=1), [0, len(codes)]).any():
                warn(
                    f"Class {listing(self.classes_[[k]])} has too few samples or groups to tell signal from chance, so "
                    "no symptom is reported. Give more samples, or permutations=0 to see untested symptoms."
                )
        automatic = isinstance(self.delta, str)
        floor = deviance.chance_quality(graph.n_leaves, len(codes))
        least = floor if automatic else float(self.delta)
        positive, prior = self.classes_[k], float(codes.mean())
        supported, tracked = graph.nodes["term"].isin(passed).to_numpy(), self._tracked(graph, positive)
        leaves = fit_leaves(study, folds, graph.genes, deviance, np.where(tracked, -np.inf, min(floor, least)))
        eligible = (leaves.quality > least) & (np.diff(leaves.weights.indptr) > 0)
        eligible &= ~borrowers(leaves, graph.genes, columns, floor) & (not p_value > self.significance)

        def diagnosis_of(chosen: Bools) -> Diagnosis:
            groups = distinct_leaves(leaves, columns, chosen, self.max_symptoms if automatic else np.inf)
            delta, calibration = least, pd.DataFrame(np.empty((0, len(CALIBRATION))), columns=CALIBRATION)
            if automatic and groups:
                calibration = calibrate(graph, leaves, deviance, groups, least, self.max_symptoms, self.alpha)
                delta = float(calibration["delta"].iloc[calibration["score"].round(12).argmin()])
            return diagnose(graph, leaves, deviance, groups, delta, calibration, columns, supported, tracked, prior)

        favoured = supported[: graph.n_leaves] & self.favour_supported
        result = favouring_supported(diagnosis_of, eligible, favoured, leaves, columns, deviance.disease)
        root = {
            "positive": positive,
            "node": self._prefix(positive) + result.nodes.index[0],
            "p_value": p_value,
            "delta": result.delta,
            "cutoff": result.cutoff,
            "prior": prior,
            "n_symptoms": len(result.symptoms),
        }
        return root, result, leaves.mean

    def _assemble(self, fits: list[tuple[Record, Diagnosis, Floats]], annotated: Ints) -> None:
        """Join the models of the disease classes into one set of tables and matrices."""
        roots, results, means = zip(*fits, strict=True)
        self.roots_ = pd.DataFrame(list(roots))

        def joined(tables: Iterable[pd.DataFrame], *node_columns: str) -> pd.DataFrame:
            parts = []
            for positive, table in zip(self.roots_["positive"], tables, strict=True):
                table, prefix = table.reset_index(drop=table.index.name is None), self._prefix(positive)
                for name in node_columns:
                    table[name] = np.array([prefix + node if node else "" for node in table[name]], object)
                table.insert(0, "positive", positive)
                parts.append(table)
            return pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)

        self.nodes_ = joined([r.nodes for r in results], "node", "symptom").set_index("node")
        self.nodes_["cutoff"] = PRESENT
        self.nodes_.loc[self.roots_["node"], "cutoff"] = self.roots_["cutoff"].to_numpy()
        self.symptoms_ = joined([r.symptoms for r in results], "node").set_index("node")
        self.edges_ = joined([r.edges for r in results], "parent", "child")
        self.calibration_ = joined([r.calibration for r in results])
        self.cv_nodes_ = pd.DataFrame(np.vstack([r.held_out for r in results]).T, columns=self.nodes_.index)
        weights = sparse.vstack([r.weights for r in results], "csr")
        used = np.unique(weights.indices)
        self.columns_, self.mean_, self.leaf_weights_ = annotated[used], means[0][used], weights[:, used]
        self.leaf_intercepts_ = np.concatenate([r.intercept for r in results])
        self.mixing_ = sparse.block_diag([r.mixing for r in results], "csr")
        self.genes_ = self._genes(self.columns_)

    def _mix(self, X: Matrix, mixing: Matrix) -> Floats:
        """Samples x rows of ``mixing``: weighted sums of the leaves' probabilities, in bounded memory."""
        values: Matrix = self._new_values(X, self.columns_)
        values = values.tocsr() if sparse.issparse(values) else values
        out, everything = np.empty((values.shape[0], mixing.shape[0])), np.arange(len(self.columns_))
        for part in slices(len(out), STREAM_VALUES // max(len(self.leaf_intercepts_), 1)):
            odds = linear_scores(values[part], everything, self.mean_, self.leaf_weights_.T) + self.leaf_intercepts_
            out[part] = (mixing @ expit(odds).T).T
        return out

    def predict_nodes(self, X: Matrix, nodes: Column = None) -> pd.DataFrame:
        """The probability of disease at each node, or at those given: samples x nodes, the root first."""
        self._check_fitted()
        wanted = self.nodes_.index if nodes is None else pd.Index(np.atleast_1d(nodes), name="node")
        at = self.nodes_.index.get_indexer(wanted)
        if (at < 0).any():
            raise InputError(f"The model has no node {listing(wanted[at < 0])}. Choose from nodes_.index.")
        table = pd.DataFrame(self._mix(X, self.mixing_[at]), _sample_names(X), wanted, copy=False)
        for root in self.roots_.itertuples():
            if not root.n_symptoms and root.node in table:
                table[root.node] = root.prior
        return table

    def _columns_read(self) -> Ints:
        return self.columns_

    def _probabilities(self, X: Matrix) -> Floats:
        """The root's probabilities, with the odds divided by the cut-off's so that the likelier class is the call."""
        p, cutoff = self.predict_nodes(X, self.roots_["node"]).to_numpy(), self.roots_["cutoff"].to_numpy()
        p = p * (1 - cutoff) / np.maximum(p * (1 - cutoff) + (1 - p) * cutoff, 1e-300)
        if len(self.classes_) > 2:
            odds = np.maximum(p, 1e-300) / np.maximum(1 - p, FLOOR)
            return odds / odds.sum(axis=1, keepdims=True)
        return np.where(self.classes_ == self.roots_["positive"].iloc[0], p, 1 - p)

    def _scores(self, X: Matrix) -> Floats:
        return np.log(np.maximum(self._probabilities(X), 1e-300))

    def score(self, X: Matrix, y: Column, sample_weight: Column = None) -> float:
        """The share of right calls. With ``positive`` named, every other class counts as the rest."""
        right = self.predict_proba(X).argmax(axis=1) == Classes.of_model(self).of_new(y).codes
        return float(np.average(right, weights=sample_weight))

    def explain(self, X: Matrix, top: int | None = 10) -> pd.DataFrame:
        """The symptoms that drive each sample's call: those it shows first, then by contribution; None lists all.

        A row has ``sample``, the symptom's ``node``, ``positive``, ``label``, ``supported``, ``term``, ``name``,
        ``genes`` and ``weight``, its ``probability``, whether it is ``present``, and its ``contribution``. A sample's
        contributions add up to the root's probability.
        """
        self._check_fitted()
        leaves, n = self.nodes_[self.nodes_["kind"] == "leaf"], len(self.symptoms_)
        owner = self.symptoms_.index.get_indexer(pd.Index(leaves["symptom"]))
        shares = sparse.csr_array((np.arange(n)[:, None] == owner) * leaves["weight"].to_numpy())
        own = self.mixing_[self.nodes_.index.get_indexer(self.symptoms_.index)]
        both = self._mix(X, sparse.vstack([shares, own], "csr"))
        order = np.lexsort((-both[:, :n], both[:, n:] <= PRESENT))[:, : n if top is None else check_count("top", top)]
        rows, order = np.repeat(np.arange(len(both)), order.shape[1]), order.ravel()
        described = ["positive", "label", "supported", "term", "name", "genes", "weight"]
        table = self.symptoms_[described].iloc[order].reset_index()
        samples = _sample_names(X)
        table.insert(0, "sample", rows if samples is None else samples[rows])
        shown = both[rows, n + order]
        return table.assign(probability=shown, present=shown > PRESENT, contribution=both[rows, order])

    def _labelled(self, X: Matrix, y: Column) -> tuple[pd.DataFrame, Array]:
        """The symptoms' probabilities for the labelled samples, and their labels."""
        self._check_fitted()
        probabilities, labels = self.predict_nodes(X, self.symptoms_.index), encode_labels(y)
        if len(labels.codes) != len(probabilities):
            raise InputError(f"y has {len(labels.codes)} labels for {len(probabilities)} samples. Give one each.")
        names = labels.classes.astype(str).astype(object) if self.classes_.dtype == object else labels.classes
        return probabilities.iloc[labels.labelled], names[labels.codes[labels.labelled]]

    def evaluate(self, X: Matrix, y: Column) -> pd.DataFrame:
        """``symptoms_`` with each symptom's ``sensitivity`` and ``specificity``. Give samples unseen in ``fit``."""
        probabilities, labels = self._labelled(X, y)
        return self.symptoms_.join(node_accuracy(probabilities, self.nodes_, labels))

    def stratify(self, X: Matrix, y: Column) -> pd.DataFrame:
        """The disease samples, each with the ``symptoms`` it shows and its ``stratum`` of similar patients."""
        probabilities, labels = self._labelled(X, y)
        return stratify(probabilities, self.symptoms_, labels, self.roots_["positive"].to_numpy()).drop(columns="row")


def _sample_names(X: Matrix) -> pd.Index | None:
    return X.index if isinstance(X, pd.DataFrame) else getattr(X, "obs_names", None)
