"""The answer about clusters: how many, which are real, and what their genes share."""

import pandas as pd

from .blocks import Answer
from .results import Question, Result
from .words import algorithms, count, joined, percent

#: A cluster is called stable when its members stay in it in this share of the replicas, on average.
STABLE = 0.7


def how_many(gap: Result) -> str:
    """What the gap statistic says."""
    best = gap.summary["n_clusters"]
    if best == 1:
        return "The gap statistic finds no separate clusters: any division cuts up one cloud."
    if gap.summary["at_limit"]:
        return (
            f"The gap statistic still rises at {best} clusters, the most tried. The {gap.summary['axis']} probably "
            "form a continuum, which no one number of clusters fits best."
        )
    return f"The gap statistic suggests {best} clusters."


def _how_many(question: Question) -> str:
    sentences = []
    if comparison := question.first("compare_clusterings"):
        best = comparison.summary["best"]
        sentences.append(
            f"Separation, stability and coherence favour {best['n_clusters']}, by {algorithms(best['method'])}."
        )
    return " ".join([*sentences, *map(how_many, question.all("gap_statistic")[:1])])


def _how_sure(question: Question) -> str:
    sentences = []
    if stability := question.first("cluster_stability"):
        table = stability.table("clusters")
        stable = table.loc[table["stability"] >= STABLE, "cluster"]
        sentences.append(
            f"With noise added, {percent((table['stability'] * table['size']).sum() / table['size'].sum())} of the "
            f"{stability.summary['axis']} stay in their cluster. {len(stable)} of {count(len(table), 'cluster')} "
            f"{'keeps' if len(stable) == 1 else 'keep'} at least {STABLE:.0%}"
            + (f" ({joined(stable, 10)})." if 0 < len(stable) < len(table) else ".")
        )
    for agreement in question.all("cluster_agreement"):
        sentences.append(
            f"Agreement with {agreement.params['reference']} is {agreement.summary['adjusted_rand']:.2f} "
            "(adjusted Rand index: 0 by chance, 1 if identical)."
        )
    return " ".join(sentences)


def best_of_each(result: Result, column: str) -> pd.Series:
    """Each cluster's most significant term, word or motif, if it has one; the surest first."""
    best = result.findings().drop_duplicates("cluster")
    return best[column].astype(str).set_axis(best["cluster"].astype(str))


def _shared(result: Result, column: str, nothing: str) -> str:
    several = result.table()["cluster"].nunique() > 1
    items = [name + f" (cluster {cluster})" * several for cluster, name in best_of_each(result, column).items()]
    return f"{joined(items, 5, '; ')}." if items else nothing


def answer(question: Question) -> Answer:
    """Coherence against permuted data decides whether there is signal; without it, the gap statistic does."""
    made, coherence, gap = (question.first(kind) for kind in ("cluster", "cluster_coherence", "gap_statistic"))
    axis = next((r.summary["axis"] for r in question.results if "axis" in r.summary), "genes")
    signal = None
    if coherence:
        n, real = len(coherence.table()), coherence.summary["n_significant"]
        null = "random sets" if coherence.params["null"] == "random" else "clusters of noise"
        some = "Both" if real == n == 2 else f"All {n}" if real == n > 1 else f"{real} of {n}"
        signal, headline = real > 0, f"{some} clusters of {axis} {'is' if real == 1 else 'are'} tighter than {null}."
        headline = headline if signal else f"No signal: no cluster of {axis} is tighter than {null}."
    elif gap and gap.summary["n_clusters"] == 1:
        signal, headline = False, f"No signal: the {axis} do not fall into separate clusters."
    elif made:
        headline = f"The {axis} were divided into {made.summary['n_clusters']} clusters, not tested against noise."
    elif tests := question.all("enrich", "text_profiles", "find_motifs", "scan_motifs", "motif_coherence"):
        signal = any(result.summary["n_significant"] for result in tests)
        headline = "These genes share more than chance would give."
        headline = headline if signal else "No signal: these genes share nothing beyond chance."
    else:
        headline = f"The {axis} were examined for clusters, which were not tested against noise."
    findings = {"How many": _how_many(question), "How sure": _how_sure(question)}
    shared = {
        "Which processes": ("enrich", "name", "No term is significantly enriched."),
        "Which words": ("text_profiles", "term", "No word is significantly enriched."),
        "Which motifs": ("find_motifs", "consensus", "No significant motif was found."),
        "Known motifs": ("scan_motifs", "motif", "No known motif is significantly enriched."),
    }
    for name, (kind, column, nothing) in shared.items():
        if result := question.first(kind):
            findings[name] = _shared(result, column, nothing)
    if "Which processes" in findings:  # the opening stays short
        findings.pop("Which words", None)
    title = f"Clusters of {axis}" + f" ({question.column})" * (question.column not in ("", "cluster", "custom"))
    title = "A list of genes" if question.column == "custom" else title
    return Answer(title, headline, signal, {name: text for name, text in findings.items() if text})
