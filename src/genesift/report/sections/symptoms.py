"""The section on molecular symptoms, with a part for each."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..blocks import Block, Card, Fold, Lookup, Section, Table, Text
from ..results import Result, section_of
from ..words import annotated_by, count, joined, number, percent
from .calls import unseen_calls
from .shared import NOT_USED, judged, plot, release, unseen_source

#: A sample's view lists this many of the symptoms that it lacks.
_MOST_LACKING = 5
_PART = "Symptoms for and against"


def _lacking(result: Result) -> pd.DataFrame:
    """Each sample's heaviest absent symptoms; of several classes, those of the one that it is most like."""
    probabilities, found, roots = (result.table(name) for name in ("probabilities", "symptoms", "roots"))
    found = found.sort_values("weight", ascending=False, kind="stable")
    values = probabilities[found.index].to_numpy()
    likeliest = roots["positive"].to_numpy()[probabilities[roots["node"]].to_numpy().argmax(axis=1)]
    own = likeliest[:, None] == found["positive"].to_numpy()
    absent = own & (values <= result.table("nodes").loc[found.index, "cutoff"].to_numpy())
    rows, columns = np.nonzero(absent & (absent.cumsum(axis=1) <= _MOST_LACKING))
    table = found[["positive", "label", "term", "weight"]].iloc[columns].reset_index(drop=True)
    table.insert(0, "sample", probabilities.index[rows])
    counts = {"n_lacking": absent.sum(axis=1)[rows], "n_symptoms": own.sum(axis=1)[rows]}
    return table.assign(probability=values[rows, columns], **counts)


def _held_out(result: Result, drivers: pd.DataFrame) -> pd.Series:
    """For each driver, the probability from the outer fold that left its sample out; missing if there was none."""
    probabilities = result.table("probabilities")[(result.table("samples")["source"] == "outer fold").to_numpy()]
    probabilities = probabilities[~probabilities.index.duplicated(keep=False)]
    rows, columns = (
        probabilities.index.get_indexer(drivers["sample"]),
        probabilities.columns.get_indexer(drivers["node"]),
    )
    padded = np.vstack([probabilities.to_numpy(), np.full(probabilities.shape[1], np.nan)])
    return pd.Series(padded[rows, columns], drivers.index)


def symptom_drivers(result: Result) -> list[Block]:
    """The stored table of the symptoms behind each call, and the symptoms that each sample lacks."""
    if not result.has("drivers") or (drivers := result.table("drivers")).empty:
        return []
    shown = {"positive": "Class"} if drivers["positive"].nunique() > 1 else {}
    rows = shown | {"label": "Symptom", "probability": "Probability, %", "contribution": "Contribution"}
    note = "A symptom is present above 50%. All symptoms' contributions add up to the root's probability."
    lacking_note = "The heaviest of them."
    if result.kind == "stam":
        drivers["held_out_probability"] = _held_out(result, drivers)
        note += " These are the final model's, as in the files; a training sample helped to fit it."
        if drivers["held_out_probability"].notna().any():
            rows["held_out_probability"] = "Held out, %"
            note += " Held out is from a model fitted without the sample, as in the heat map."
            lacking_note = "The heaviest of them, by a model fitted without the sample."
    lacks = shown | {"label": "Symptom", "probability": "Probability, %", "weight": "Weight, %"}
    counts = {"positive": "Symptoms of", "n_symptoms": "In all", "n_lacking": "Absent here"}
    return [
        Table(
            drivers,
            result.file("drivers"),
            "The symptoms behind each call",
            {"sample": "Sample"} | rows | {"term": "Term"},
            ["sample", "label", "contribution"],
            folded=True,
            lookup=Lookup("sample", _PART, result.titled("The symptoms that add most"), rows=rows, note=note),
            colours=result.colours,
        ),
        Table(
            _lacking(result),
            result.file("lacking"),
            "The heaviest symptoms that each sample lacks",
            {"sample": "Sample"} | lacks | {"term": "Term"},
            ["sample", "label", "probability"],
            folded=True,
            lookup=Lookup("sample", _PART, result.titled("The symptoms that it lacks"), counts, lacks, lacking_note),
            colours=result.colours,
        ),
    ]


def _cards(result: Result, found: pd.DataFrame) -> list[Block]:
    probabilities, labels = result.table("probabilities"), result.table("samples")["label"].astype(object).to_numpy()
    present = probabilities[found.index].to_numpy() > result.table("nodes").loc[found.index, "cutoff"].to_numpy()
    names, cards = probabilities.index.to_numpy(), list[Block]()
    for at, row in enumerate(found.to_dict("records"), 1):
        patients = labels == row["positive"]
        own, shown = names[patients], present[patients, at - 1]
        fewer, word = (own[shown], ": ") if shown.mean() <= 0.5 else (own[~shown], ", all but ")
        shares = {"Weight": row["weight"], "Sensitivity": row["sensitivity"], "Specificity": row["specificity"]}
        which = word + joined(fewer, 8) if len(fewer) and result.sample_values else ""
        facts = {"Shown by": f"{shown.sum():,} of {len(own):,} {row['positive']} samples{which}"}
        if not row["supported"]:
            facts["Genes taken from"] = f"{row['name']}, which is not shown to differ as a process"
        if isinstance(row["other_terms"], str) and row["other_terms"]:
            facts["Also as"] = joined(row["other_terms"].split(", "), 6)
        figures = {name: percent(share) for name, share in shares.items() if pd.notna(share)}
        genes = str(row["genes"]).split(", ")
        cards.append(Card(f"{at}. {row['label']}", str(row["term"]), figures, genes, facts, f"symptom-{at}"))
    return cards


def _symptom_table(result: Result) -> Table:
    found = result.table()
    shown = {"positive": "Class"} if found["positive"].nunique() > 1 else {}
    shown |= {"label": "Symptom", "term": "Term", "weight": "Weight, %"}
    headings = {name: heading for name, heading in shown.items() if name != "term"}
    headings |= {"sensitivity": "Sensitivity, %", "specificity": "Specificity, %"}
    title = result.titled("The molecular symptoms")
    return Table(
        found,
        result.file("symptoms"),
        count(len(found), "symptom"),
        headings | {"supported": "Supported"},
        ["positive", "label", "weight", "sensitivity"],
        {"term": "Term", "genes": "Genes"},
        lookup=Lookup("gene", "Models", title, rows=shown, among="probes", absent=NOT_USED),
        colours=result.colours,
    )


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
    blocks += [Text(f"{_naming(result)} {judged}")]
    trained = bool((result.table("samples")["source"] == "training").any())
    how = " Each sample was scored by a model fitted without it, but all samples chose the rows." * (not trained)
    trees: list[Block] = []
    for positive in found["positive"].unique():
        caption, options = f"The heaviest symptoms of {positive} in each sample.{how}", {"positive": positive}
        heat_map = plot(result, "symptoms", caption, flattering=trained, n_symptoms=12, relations=False, **options)
        blocks.append(replace(heat_map, name=result.file(f"symptoms.{positive}")))
        caption = f"The symptoms of {positive}, with the terms' relations on the left.{how}"
        tree = plot(result, "symptoms", caption, flattering=trained, n_symptoms=12, **options)
        trees.append(replace(tree, name=result.file(f"relations.{positive}")))
    blocks += [
        _symptom_table(result),
        *unseen_calls(result, source),
        Fold("The symptoms' relations in the ontology", trees),
    ]
    blocks.append(Fold("Each symptom's genes and patients", _cards(result, found)))
    strata = {"sample": "Sample", "positive": "Class", "stratum": "Stratum", "n_symptoms": "Symptoms shown"}
    lookup = Lookup("sample", _PART, result.titled("Among the patients"), dict(list(strata.items())[2:]))
    caption = "Patients grouped by their symptoms"
    blocks.append(Table(result.table("strata"), result.file("strata"), caption, strata, folded=True, lookup=lookup))
    caption = "How the number of symptoms was chosen: a larger delta keeps fewer."
    tuning = Fold("How the number of symptoms was chosen", [plot(result, "stam_calibration", caption, flattering=True)])
    return Section("Molecular symptoms", [*blocks, *symptom_drivers(result), tuning])
