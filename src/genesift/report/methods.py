"""The methods paragraph: what was done, with parameters, versions and seed."""

import platform
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from .results import Result
from .words import algorithms, count, joined

Figures = dict[str, Any]

_SELECTORS = {
    "fusion": "the fusion of eight selection methods",
    "all": "the fusion of eleven selection methods",
    "fisher": "Fisher's score",
    "relieff": "ReliefF",
    "ttest": "the t-test",
    "ks": "the Kolmogorov-Smirnov test",
    "kruskal": "the Kruskal-Wallis test",
    "stepwise": "stepwise regression",
    "correlation": "class correlation",
    "svm_rfe": "SVM recursive feature elimination",
    "srss": "correlation with the class and the eigengenes (SRSS)",
    "pearson": "Pearson correlation",
    "moderated_t": "the moderated t-statistic",
}
_CLASSIFIERS = {"plr": "L2-penalised logistic regression", "svm": "a linear SVM", "svm_rbf": "a radial-kernel SVM"}
_TESTS = {"hypergeometric": "the hypergeometric test", "fisher": "Fisher's exact test", "chi2": "the chi-squared test"}
_LIBRARIES = ("anndata", "numpy", "scipy", "pandas", "scikit-learn", "numba")


def _named(names: Any, words: dict[str, str]) -> str:
    return joined((words.get(name, name) for name in ([names] if isinstance(names, str) else names)), 12)


def _selectors(names: Any, s: Figures) -> str:
    words = _SELECTORS | {"ttest": "the one-way F-test"} if len(s["classes"]) > 2 else _SELECTORS
    return "the fusion of " * (isinstance(names, list) and len(names) > 1) + _named(names, words)


def _release(s: Figures) -> str:
    return f" (release {s['ontology_release']})" if s.get("ontology_release") else ""


def _judged(p: Figures, s: Figures) -> str:
    if "accuracy_from" not in s:
        return ""
    folds = f"{p['outer_cv']}-fold " if isinstance(p.get("outer_cv"), int) else ""
    return (
        f"; accuracy was measured by {folds}outer cross-validation"
        if "outer_cv" in p
        else "; it was judged on the test set"
    )


def _validation(p: Figures, s: Figures) -> str:
    groups = f", with the samples of each {p['groups']} kept together" if "groups" in p else ""
    kind = "stratified " * isinstance(p["cv"], int)
    return (
        f"Accuracy was estimated by {kind}{s['n_folds']}-fold cross-validation ({count(s['n_repeats'], 'repeat')})"
        f"{groups}, with all preprocessing, gene selection and tuning redone in each training fold. The 95% intervals "
        "are score intervals that count each sample, or group, as half, to allow for folds sharing training samples."
    )


def _signature(p: Figures, s: Figures) -> str:
    from ..classify.signature import FUSION_WEIGHTS

    weights = joined(f"{_SELECTORS[name]} {weight:g} times" for name, weight in FUSION_WEIGHTS.items())
    selector = _selectors(p["selector"], s) + f" (counting {weights})" * (p["selector"] == "fusion")
    size = ", a number chosen by inner cross-validation," * (p["n_genes"] == "auto")
    test = f" It was applied to {count(s['test_n_samples'], 'independent sample')}." if "test_n_samples" in s else ""
    return (
        f"A signature of {count(s['n_genes'], 'gene')}{size} was selected by {selector}, "
        f"standardised, and used in {_CLASSIFIERS[p['classifier']]} (C = {s['C']:g}).{test}"
    )


def _clustering(p: Figures, s: Figures) -> str:
    return (
        f"{s['n_objects']:,} {s['axis']} were divided into {count(s['n_clusters'], 'cluster')} by "
        f"{algorithms(p['method'])} ({p['metric']} distance{', standardised genes' * p['standardize']})."
    )


#: In the order in which they read best.
_SENTENCES: dict[str, Callable[[Figures, Figures], str]] = {
    "rank_genes": lambda p, s: (
        f"Genes were ranked by {_selectors(p['methods'], s)}"
        + f", each contributing its best {p['list_length']}" * (len(p["methods"]) > 1)
        + "."
    ),
    "cluster_purity": lambda p, s: (
        f"The purity of k-means clusters over the best 1 to {p['max_genes']} genes was "
        f"compared with that under {count(p['n_shuffles'], 'shuffle')} of the labels, with the genes selected anew."
    ),
    "fit_signature": _signature,
    "cross_validate": _validation,
    "error_curve": lambda p, s: "Errors on unseen samples were counted for each number of genes.",
    "shrunken_centroids": lambda p, s: (
        f"Nearest shrunken centroids (Tibshirani et al. 2002) were fitted with the "
        f"threshold {s['threshold']:.3g}{', chosen by cross-validation' * (p['threshold'] == 'cv')}{_judged(p, s)}."
    ),
    "stam": lambda p, s: (
        "Molecular symptoms were sought by structured analysis (after Lottaz and Spang) over "
        f"{s['n_leaves']:,} leaves of the ontology{_release(s)}, with alpha {p['alpha']:g}, at most "
        f"{p['max_symptoms']} symptoms and {count(p['permutations'], 'permutation')} to test for signal{_judged(p, s)}."
    ),
    "predict": lambda p, s: "New samples were classified with a fitted model, with genes matched by name.",
    "cluster": _clustering,
    "gap_statistic": lambda p, s: (
        f"The gap statistic (Tibshirani et al. 2001) was computed for up to "
        f"{max(p['n_clusters'])} clusters from {p['n_references']} reference data sets."
    ),
    "figure_of_merit": lambda p, s: (
        f"The adjusted figure of merit (Yeung et al. 2001) was computed for {algorithms(p['method'])}."
    ),
    "compare_clusterings": lambda p, s: (
        f"Algorithms were compared by silhouette, stability and coherence, with {p['n_resamples']} resamples each."
    ),
    "cluster_coherence": lambda p, s: (
        f"Coherence (R²) was tested against {p['n_permutations']} "
        f"{'random sets' if p['null'] == 'random' else 'permuted and reclustered data sets'}."
    ),
    "cluster_stability": lambda p, s: (
        f"Stability was measured over {count(p['n_replicas'], 'replica')} with "
        f"{'ANOVA-residual' if p['noise'] == 'anova' else 'Gaussian'} noise."
    ),
    "cluster_agreement": lambda p, s: f"Agreement with {p['reference']} was measured by the adjusted Rand index.",
    "extend_clusters": lambda p, s: (
        f"Cores (stability at least {p['min_stability']:g}) were extended at a "
        f"correlation of at least {p['min_correlation']:g}."
    ),
    "enrich": lambda p, s: (
        f"Enrichment of {count(s['n_terms'], 'term')}{_release(s)} was tested by "
        f"{_TESTS[p['test']]} against the {s['n_background']:,} measured, annotated genes."
    ),
    "text_profiles": lambda p, s: f"The words of the genes' texts were tested for enrichment by {_TESTS[p['test']]}.",
    "find_motifs": lambda p, s: (
        f"Promoter motifs were sought on both strands by Gibbs sampling ({p['n_restarts']} "
        "restarts), with p-values corrected for the search."
    ),
    "scan_motifs": lambda p, s: f"Promoters were scanned for known motifs at a site p-value of {p['site_p']:g}.",
    "motif_coherence": lambda p, s: (
        "The expression coherence of each motif's carriers was tested against "
        f"{p['n_permutations']:,} random gene sets."
    ),
}


def paragraph(results: list[Result], remarks: str) -> str:
    """One paragraph, ready for a paper."""
    ordered = sorted(results, key=lambda result: list(_SENTENCES).index(result.kind))
    sentences = [
        remarks.replace("The values look like", "The values were treated as").replace(" look ", " were already ")
    ]
    sentences += dict.fromkeys(_SENTENCES[result.kind](result.params, result.summary) for result in ordered)
    if any(column.endswith("q_value") for result in results for column in result.table().columns):
        sentences.append("False discovery rates (q) are Benjamini and Hochberg's.")
    made_by = joined(sorted({str(result.adata.uns[result.key]["genesift_version"]) for result in results}))
    seeds = sorted({str(result.params["random_state"]) for result in results if "random_state" in result.params})
    libraries = joined(f"{name} {version(name)}" for name in _LIBRARIES)
    sentences.append(f"The analysis used genesift {made_by}{f' with random seed {joined(seeds)}' * bool(seeds)}.")
    sentences.append(f"The report was made under Python {platform.python_version()} with {libraries}.")
    return " ".join(filter(None, sentences))


def _shown(name: str, value: Any) -> str:
    if name in ("path", "texts", "gene_sets", "vocabulary"):  # the folder is no business of a reader's
        return Path(value).name
    return joined(value, 30) if isinstance(value, list) else str(value)


def parameters(results: list[Result]) -> pd.DataFrame:
    """Every parameter of every result."""
    rows = [
        (result.key, name, _shown(name, value))
        for result in results
        for name, value in sorted(result.params.items())
        if name != "settings"
    ]
    return pd.DataFrame(rows, columns=["result", "parameter", "value"])
