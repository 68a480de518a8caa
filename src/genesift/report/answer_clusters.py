"""The answer about clusters: how many, which are real, and what their genes share."""

import pandas as pd

from .blocks import Answer
from .results import Question, Result
from .words import algorithms, annotated_by, count, joined, percent

#: A cluster is called stable when its members stay in it in this share of the replicas, on average.
STABLE = 0.7
#: The measures that rank a number of clusters: the column, what a lower value means, and its name.
_FAULTS = (
    ("silhouette", "less separated", "silhouette"),
    ("adjusted_rand", "less stable", "adjusted Rand index under noise"),
    ("coherence_gap", "less coherent", "gap in R²"),
)


def _gap_alone(gap: Result) -> str:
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


def _why_not(rows: pd.DataFrame, best: int, gap: Result) -> str:
    """Why the gap statistic's number is not the one recommended. ``rows`` is the comparison by number of clusters."""
    other = gap.summary["n_clusters"]
    if other == best:
        limit = ", but that is the most that were tried" if gap.summary["at_limit"] else ""
        return f"The gap statistic agrees{limit}."
    if other == 1:
        return "The gap statistic prefers no division, as it asks only whether clusters are tighter than in even data."
    worse = [
        f"{fault} ({name} {rows[column][other]:.2f} against {rows[column][best]:.2f})"
        for column, fault, name in _FAULTS
        if other in rows.index and round(rows[column][other], 2) < round(rows[column][best], 2)
    ]
    reason = "rewards any finer division that tightens the clusters" if other > best else "weighs tightness alone"
    sentence = f"The gap statistic goes to {other}{' or more' * gap.summary['at_limit']} because it {reason}"
    return f"{sentence}; those clusters are {joined(worse[:2], 2)}." if worse else f"{sentence}."


def _how_many(question: Question) -> str:
    """One recommendation: the comparison's best for the algorithm in use, or else the gap statistic's."""
    comparison, gap, made = (question.first(kind) for kind in ("compare_clusterings", "gap_statistic", "cluster"))
    if comparison is None:
        return _gap_alone(gap) if gap else ""
    from ..clusters.comparison import ranked_numbers

    rows = ranked_numbers(comparison.table(), made.params["method"] if made else None)
    best, method = int(rows.index[0]), algorithms(rows["method"].iloc[0])
    sentence = f"Use {best}: by {method}, that number ranks best in separation, stability and coherence."
    if made and made.summary["n_clusters"] != best:
        sentence += f" The results here are for the {made.summary['n_clusters']} that were asked for."
    return f"{sentence} {_why_not(rows, best, gap)}" if gap else sentence


def distinct_groups(coherence: Result) -> str:
    """Whether the clusters are distinct groups; nothing for one cluster, or a result that has no such test."""
    summary, table = coherence.summary, coherence.table()
    if "distinct" not in summary or len(table) < 2:
        return ""
    if not summary["distinct"]:
        return f"No distinct groups: the {len(table)} clusters divide a continuum of {summary['axis']}."
    if summary["n_groups"] == len(table):
        return f"The {len(table)} clusters of {summary['axis']} are distinct groups."
    merged = [joined(clusters, 10) for _, clusters in table.groupby("group")["cluster"] if len(clusters) > 1]
    others = "".join(f", as do {clusters}" for clusters in merged[1:])
    return f"The {summary['axis']} fall into distinct groups, but clusters {merged[0]} divide a continuum{others}."


def _tightness(coherence: Result) -> str:
    n, real, axis = len(coherence.table()), coherence.summary["n_significant"], coherence.summary["axis"]
    null = "random sets" if coherence.params["null"] == "random" else "clusters of noise"
    if not real:
        return f"No cluster of {axis} is tighter than {null}."
    some = "Both" if real == n == 2 else f"All {n}" if real == n > 1 else f"{real} of {n}"
    return f"{some} clusters of {axis} {'is' if real == 1 else 'are'} tighter than {null}."


def _verdict(coherence: Result) -> tuple[bool, str, str]:
    """Whether there is signal, the headline, and what is left to say of coherence."""
    groups, tightness = distinct_groups(coherence), _tightness(coherence)
    if coherence.summary.get("distinct"):
        return True, groups, tightness
    if not coherence.summary["n_significant"]:
        return False, f"No signal: {tightness.lower()}", groups
    if not groups:
        return True, tightness, ""
    return True, groups, f"{tightness} Like phases of a cell cycle, they sum up a real pattern, with arbitrary borders."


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
    """Distinct groups lead. Coherence decides whether there is any signal; without it, the gap statistic does."""
    made, coherence, gap = (question.first(kind) for kind in ("cluster", "cluster_coherence", "gap_statistic"))
    axis = next((r.summary["axis"] for r in question.results if "axis" in r.summary), "genes")
    signal, tightness = None, ""
    if coherence:
        signal, headline, tightness = _verdict(coherence)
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
    findings = {"What they are": tightness, "How many": _how_many(question), "How sure": _how_sure(question)}
    shared = {
        "Which processes": ("enrich", "name", "No term is significantly enriched."),
        "Which words": ("text_profiles", "term", "No word is significantly enriched."),
        "Which motifs": ("find_motifs", "consensus", "No significant motif was found."),
        "Known motifs": ("scan_motifs", "motif", "No known motif is significantly enriched."),
    }
    for name, (kind, column, nothing) in shared.items():
        if result := question.first(kind):
            findings[name] = _shared(result, column, nothing) + annotated_by(result.summary)
    if "Which processes" in findings:  # the opening stays short
        findings.pop("Which words", None)
    title = f"Clusters of {axis}" + f" ({question.column})" * (question.column not in ("", "cluster", "custom"))
    title = "A list of genes" if question.column == "custom" else title
    return Answer(title, headline, signal, {name: text for name, text in findings.items() if text})
