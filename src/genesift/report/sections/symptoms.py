"""The section on molecular symptoms, with a part for each."""

import pandas as pd

from ..blocks import Block, Card, Section, Text, table, term
from ..results import Result, section_of
from ..words import annotated_by, count, joined, number, percent
from .shared import judged, plot, release, unseen_calls, unseen_source


def _cards(result: Result, found: pd.DataFrame) -> list[Block]:
    probabilities, labels = result.table("probabilities"), result.table("samples")["label"].astype(object).to_numpy()
    cutoffs, cards = result.table("nodes")["cutoff"], list[Block]()
    for at, (node, row) in enumerate(found.iterrows(), 1):
        own = probabilities[node][labels == row["positive"]]
        shown = own > cutoffs[node]
        fewer, word = (own.index[shown], ": ") if shown.mean() <= 0.5 else (own.index[~shown], ", all but ")
        shares = {"Weight": row["weight"], "Sensitivity": row["sensitivity"], "Specificity": row["specificity"]}
        which = word + joined(fewer, 8) if len(fewer) else ""
        facts = {"Shown by": f"{shown.sum():,} of {len(own):,} {row['positive']} samples{which}"}
        if not row["supported"]:
            facts["Genes taken from"] = f"{row['name']}, which is not shown to differ as a process"
        if isinstance(row["other_terms"], str) and row["other_terms"]:
            facts["Also as"] = joined(row["other_terms"].split(", "), 6)
        figures = {name: percent(share) for name, share in shares.items() if pd.notna(share)}
        genes = str(row["genes"]).split(", ")
        cards.append(Card(f"{at}. {row['label']}", term(row["term"]), figures, genes, facts, f"symptom-{at}"))
    return cards


def _naming(result: Result) -> str:
    rule = "Any term that holds a strong gene can recognise patients, so a symptom bears its term's name only if"
    rule += " the term as a whole passes the test of gene sets. Otherwise it is named for its leading genes."
    if "n_supported" not in result.summary:
        return f"{rule} This result was stored without that test: fit it again to have its terms tested."
    return f"{rule} Supported in this way: {result.summary['n_supported']:,} of {result.summary['n_symptoms']:,}."


@section_of(
    "stam",
    "classes",
    lambda p, s: (
        "Molecular symptoms were sought by structured analysis (after Lottaz and Spang) over "
        f"{s['n_leaves']:,} leaves of the ontology{release(s)}, with alpha {p['alpha']:g}, at most "
        f"{p['max_symptoms']} symptoms and {count(p['permutations'], 'permutation')} to test for signal{judged(p, s)}."
    ),
    model="molecular symptoms",
)
def symptoms(result: Result) -> Section:
    summary, found = result.summary, result.table()
    about = (
        "Each ontology term gets a classifier of its own, from its genes alone. A term whose classifier recognises "
        f"patients is a molecular symptom. {summary['n_annotated']:,} of the measured genes or probes "
        f"({percent(summary['coverage'])}) have a term"
        + f" in the ontology of {summary['ontology_release']}"
        * bool(summary["ontology_release"])
    )
    blocks: list[Block] = [Text(f"{about}.{annotated_by(summary)}")]
    if found.empty:
        p = number(summary["p_value"])
        why = f" The permutation test for any signal among the annotated genes gave p = {p}." if p else ""
        return Section("Molecular symptoms", [Text(f"No molecular symptom was found.{why}", note=True), *blocks])
    source, fitted_only = unseen_source(result), not result.has("calls")
    judged = "Without a test set or outer folds, sensitivity and specificity were not measured."
    judged = judged if fitted_only else f"Sensitivity and specificity come from {source}."
    if not fitted_only and "outer_cv" in result.params:
        judged += " All samples helped to pick these symptoms, so those figures are a little flattering."
    blocks += [Text(_naming(result)), Text(judged)]
    trained = bool((result.table("samples")["source"] == "training").any())
    for positive in found["positive"].unique():
        caption = f"The symptoms of {positive} in each sample, with the terms' relations on the left."
        caption += " Each sample was scored by a model fitted without it, but all samples chose the rows." * (
            not trained
        )
        blocks.append(plot(result, "symptoms", caption, positive=positive, flattering=trained, n_symptoms=12))
    headings = {"positive": "Class", "label": "Symptom", "supported": "Supported", "term": "Term", "n_genes": "Genes"}
    headings |= {"weight": "Weight, %", "sensitivity": "Sensitivity, %", "specificity": "Specificity, %"}
    blocks.append(table(found, count(len(found), "symptom"), headings))
    strata = {"sample": "Sample", "positive": "Class", "stratum": "Stratum", "n_symptoms": "Symptoms shown"}
    blocks.append(table(result.table("strata"), "Patients grouped by their symptoms", strata, folded=True))
    caption = "How the number of symptoms was chosen: a larger delta keeps fewer."
    blocks += [plot(result, "stam_calibration", caption, flattering=True), *unseen_calls(result, "calls", source)]
    return Section("Molecular symptoms", blocks + _cards(result, found))
