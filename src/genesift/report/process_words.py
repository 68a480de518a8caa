"""The answer's sentences on which processes go with an outcome."""

import pandas as pd

from .results import Result
from .words import count, joined


def _with_genes(names: pd.Series, genes: pd.Series) -> str:
    leading = (", ".join(str(own).split(", ")[:2]) for own in genes)
    return joined((f"{name} ({own})" for name, own in zip(names, leading, strict=True)), 3, "; ")


def _side(result: Result, name: str, direction: str) -> str:
    """Where a term is raised. What is lower in the second of two classes is higher in the first."""
    classes = result.summary.get("classes", ())
    if not classes:
        measure = "the risk" if result.summary["outcome"] == "survival" else result.params["groupby"]
        return f"{'Rising' if direction == 'up' else 'Falling'} with {measure}"
    if direction == "down" and len(classes) == 2:
        return f"Higher in {result.summary['reference']}"
    return f"{'Higher' if direction == 'up' else 'Lower'} in {name}"


def set_words(result: Result) -> str:
    """The best distinct terms of ``rank_gene_sets`` on each side; of more than two classes, what each has raised."""
    found = result.significant().query("folded_under == ''")
    if found.empty:
        return f"None of the {count(result.summary['n_terms'], 'term')} tested differs as a whole."
    sentences = [f"{count(len(found), 'process', 'processes')} passed the test of gene sets."]
    several = len(result.summary.get("classes", ())) > 2
    if several and (found["direction"] == "up").any():
        found = found[found["direction"] == "up"]
    for (name, direction), own in list(found.groupby(["class", "direction"], sort=False, observed=True))[:6]:
        best = own.head(1 if several else 3)
        sentences.append(f"{_side(result, str(name), str(direction))}: {_with_genes(best['name'], best['genes'])}.")
    return " ".join(sentences)


def symptom_words(result: Result) -> str:
    """The heaviest symptoms of ``stam``: the supported ones by name, and the others by their genes."""
    symptoms = result.table().sort_values("weight", ascending=False, kind="stable")
    if symptoms.empty:
        return "No molecular symptom was found."
    sentences = [f"{count(len(symptoms), 'molecular symptom')} of {joined(symptoms['positive'].unique())} came out."]
    named, others = symptoms[symptoms["supported"]], symptoms[~symptoms["supported"]]
    if len(named):
        best = named.drop_duplicates("label")[:3]
        sentences.append(f"Supported as processes: {len(named):,}, led by {_with_genes(best['label'], best['genes'])}.")
    if len(others):
        heaviest = joined(others["label"].unique()[:3], 3, "; ")
        sentences.append(f"Resting on genes, with no process shown behind them: {len(others):,}, led by {heaviest}.")
    return " ".join(sentences)
