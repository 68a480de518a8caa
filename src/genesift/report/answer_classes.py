"""The answer about classes: how well, how sure, which genes, which processes."""

from dataclasses import dataclass

import numpy as np

from .._base.types import Record
from .blocks import Answer
from .notes import NOTES
from .process_words import set_words, symptom_words
from .results import LEVEL, Question, Result, unseen_figures
from .transfer_words import added_words, cohort_words, how_called
from .words import count, gene_words, interval, joined, number, percent

#: Below this, Nogueira's index says that the gene list depends on the samples.
_STEADY = 0.6


@dataclass(frozen=True)
class Estimate:
    """The accuracy of a model on samples that it had not seen."""

    result: Result
    model: str
    source: str
    figures: Record

    @property
    def signal(self) -> bool:
        """Whether the 95% interval of the balanced accuracy lies above chance."""
        return bool(self.figures["above_chance"])


def estimate_of(result: Result) -> Estimate | None:
    """None unless the result has a classifier's accuracy."""
    summary = unseen_figures(result)
    if summary.get("chance", 1) == 1:  # no figures, or samples of one class, on which nothing can be judged
        return None
    source = f"a test set of {count(summary.get('n_unseen') or summary['n_samples'], 'sample')}"
    model = str(result.part.model)
    if result.kind == "cross_validate" and not result.has("error_curve"):
        model = "the classifier"
    if result.kind == "cross_validate" or summary.get("accuracy_from", "test set") != "test set":
        source = "cross-validation"
    return Estimate(result, model + f" ({result.key})" * (result.key != result.kind), source, summary)


def estimates(question: Question) -> list[Estimate]:
    """The one that decides comes first: the signature's on a test set, else in cross-validation."""
    return [estimate for result in question.results if result.part.model and (estimate := estimate_of(result))]


def _significant_genes(ranking: Result) -> tuple[str, int] | None:
    """The test, and the number of genes that pass it. Format version 1 had only the methods' own tests."""
    if "n_significant" in ranking.summary:
        return f"a moderated {'t' if len(ranking.summary['classes']) == 2 else 'F'}-test", ranking.summary[
            "n_significant"
        ]
    table = ranking.table()
    tested = [method for method in ranking.params["methods"] if f"{method}_q_value" in table]
    if not tested:
        return None
    name = tested[0].replace("ttest", "t-test" if len(ranking.summary["classes"]) == 2 else "F-test")
    return name, int((table[f"{tested[0]}_q_value"] <= LEVEL).sum())


def _by_class(result: Result) -> str:
    """The share of each class that was recognised, if there are few."""
    calls = result.table("test" if result.has("test") else "calls").dropna(subset="label")
    calls = calls[calls["status"] == "ok"] if "status" in calls else calls
    labels = calls["label"].astype(str)
    shares = (labels == calls["predicted"].astype(str)).groupby(labels).mean()
    return f": {joined(f'{percent(share)} of {name}' for name, share in shares.items())}" if len(shares) <= 5 else ""


def _accuracy(found: list[Estimate]) -> dict[str, str]:
    main, figures = found[0], found[0].figures
    well = (
        f"In {main.source}, {main.model} called {percent(figures['accuracy'])} of the samples correctly"
        f"{_by_class(main.result)}. With every class counting equally, that is a balanced accuracy of "
        f"{percent(figures['balanced_accuracy'])}, where guessing gives {percent(figures['chance'])}."
    )
    others = [
        f"{percent(e.figures['balanced_accuracy'])} for {e.model}" + f" in {e.source}" * (e.source != main.source)
        for e in found[1:]
    ]
    well += f" It is {joined(others)}." if others else ""
    sure = f"The 95% interval of the balanced accuracy runs from {interval(figures, 'balanced_accuracy')}"
    sure += ", clear of guessing." if main.signal else ", so it may be no better than guessing."
    if not main.signal and (better := [f"{e.model} in {e.source}" for e in found if e.signal]):
        sure += f" That of {joined(better)} is clear of it, but this is one look among {len(found)}."
    sure += " No sample helped to choose the genes that called it." * (main.result.kind != "predict")
    sizes = main.result.summary.get("class_sizes", [])
    if sizes and min(sizes) < 15:
        sure += f" The smallest class has only {count(min(sizes), 'sample')}, which limits any estimate."
    return {"How well": well, "How sure": sure}


def _genes(question: Question, signal: bool | None) -> str:
    model, ranking = question.first("fit_signature", "shrunken_centroids"), question.first("rank_genes")
    validation, sentences = question.first("cross_validate"), []
    if (best := model or ranking) and len(genes := best.table().index):
        names = gene_words(best.adata, genes)
        what = "The signature has" if best.kind == "fit_signature" else "The centroids keep"
        sentences.append(f"{what} {count(len(genes), 'gene')}, led by {names}." if model else f"The best are {names}.")
        if signal is False:
            sentences.append("Some genes always come first, even in noise: do not read these as markers.")
    if validation and validation.summary.get("stability", -1) >= 0 and signal:
        index = validation.summary["stability"]
        verdict = "much the same genes" if index >= _STEADY else "partly different genes, so other lists would also do"
        sentences.append(f"Other draws of the samples choose {verdict} (stability {index:.2f} of 1).")
    if ranking and (passed := _significant_genes(ranking)):
        sentences.append(
            f"{passed[1]:,} of {count(ranking.summary['n_genes'], 'gene')} differ between the classes at a false "
            f"discovery rate of {LEVEL:.0%} (by {passed[0]})."
        )
    return " ".join(sentences)


def _processes(question: Question, signal: bool | None) -> str:
    sets, stam = question.first("rank_gene_sets"), question.first("stam")
    sentences = [set_words(sets)] if sets else []
    sentences += [symptom_words(stam)] if stam else []
    if (enrichment := question.first("enrich")) and signal is not False and not sets:
        terms = enrichment.findings().drop_duplicates("genes")["name"]
        rich = f"The selected genes are enriched for: {joined(terms[:3], separator='; ')}."
        sentences.append(rich if len(terms) else "No term is significantly enriched among the selected genes.")
    if not sentences and "molecular symptoms" in question.results[0].adata.uns.get(NOTES, {}).get("skipped", {}):
        return "They could not be sought. The section on the data says why."
    return " ".join(sentences)


def _calls(result: Result) -> str:
    counts = result.table()["predicted"].value_counts(sort=False)
    called = joined(f"{n:,} as {name}" for name, n in counts.items() if n) or "no sample"
    return f"The model called {called}. {how_called(result.summary)}".strip()


def design_words(question: Question) -> str:
    """What was allowed for, decided for the user, or left out."""
    summaries = [result.summary for result in question.results]
    noted = {name: value for summary in summaries for name, value in summary.items()}
    sentences, may_name = [], question.results[0].sample_values
    if "groups" in noted:
        how = ", which looks like the subject," * bool(noted.get("groups_found"))
        sentences.append(f"Samples that share their {noted['groups']}{how} count once, and stay in one fold.")
    if repeats := noted.get("n_repeats_found"):
        sentences.append(f"{count(repeats, 'sample')} that nearly repeat another stayed in its fold.")
    if allowed := [*filter(None, [noted.get("batch")]), *np.atleast_1d(noted.get("covariates", []))]:
        sentences.append(f"The analysis allows for {joined(allowed)}.")
    if len(left_out := np.atleast_1d(noted.get("left_out", []))):
        which = joined(left_out) if may_name else count(len(left_out), "sample")
        sentences.append(f"Left out, as their class is too small: {which}.")
    for audit in question.all("audit")[:1]:
        table = audit.table()
        if len(columns := table.loc[table["finding"] == "confounded", "column"]):
            sentences.append(f"The outcome goes with {joined(columns, 4)}: see the checks.")
        if len(far := table.loc[table["finding"] == "outlier", "samples"]):
            sentences.append(f"Unlike the other samples: {joined(far, 4) if may_name else count(len(far), 'sample')}.")
    return " ".join(sentences)


def _rival_batch(question: Question, found: list[Estimate]) -> str | None:
    """The headline, if a batch alone calls the outcome as well as the genes may do."""
    if not (audit := question.first("audit")):
        return None
    rivals = audit.table().query("technical")
    bar = found[0].figures["balanced_accuracy_low"] if found else 0.7
    if rivals.empty or (best := rivals.iloc[0])["balanced_accuracy"] < bar:
        return None
    genes = f", and the genes with {percent(found[0].figures['balanced_accuracy'])}" if found else ""
    return (
        f"Confounded: the column {best['column']} alone calls the outcome with {percent(best['balanced_accuracy'])} "
        f"balanced accuracy{genes}. What the genes show may be a batch effect."
    )


def answer(question: Question) -> Answer:
    """Accuracy on unseen samples decides whether there is signal; without it, the genes' tests do."""
    found, ranking = estimates(question), question.first("rank_genes")
    named = [r.summary["classes"] for r in [e.result for e in found] + question.results if "classes" in r.summary]
    names = named[0] if named else []
    contrast = f"{names[0]} from {names[1]}" if len(names) == 2 else f"apart the {len(names)} classes"
    signal, findings = None, {}
    if found and found[0].figures.get("too_few"):
        passed = _significant_genes(ranking) if ranking else None
        signal = True if passed and passed[1] else None
        genes = f", but {count(passed[1], 'gene')} differ significantly" if passed and passed[1] else ""
        headline = f"Too few samples to estimate accuracy{genes}."
        findings["How well"] = (
            f"In {found[0].source}, {percent(found[0].figures['accuracy'])} of the samples were called correctly. "
            "With so few, even perfect calls could be luck."
        )
    elif found:
        main, findings = found[0], _accuracy(found)
        signal, figure = main.signal, percent(main.figures["balanced_accuracy"])
        headline = f"Gene expression tells {contrast} with {figure} balanced accuracy on unseen samples "
        headline += f"(95% interval {interval(main.figures, 'balanced_accuracy')})."
        if not signal and any(e.signal and e.result.kind == "cross_validate" for e in found):
            headline = f"No signal confirmed: {main.model} did not clearly beat guessing in {main.source}, "
            headline += "although cross-validation finds one."
        elif not signal:
            headline = f"No reliable signal: {main.model} did not tell {contrast} clearly better than guessing."
    elif ranking and (passed := _significant_genes(ranking)):
        signal = passed[1] > 0
        headline = f"Gene expression differs significantly in {count(passed[1], 'gene')}, which may tell {contrast}."
        headline = headline if signal else f"No signal: no gene significantly tells {contrast}."
    elif (sets := question.first("rank_gene_sets")) and (n_sets := sets.summary["n_distinct"]):
        signal, headline = True, f"Gene expression differs significantly in {count(n_sets, 'process', 'processes')}."
    elif (stam := question.first("stam")) and not stam.summary["n_symptoms"]:
        signal, headline = False, f"No signal: no process tells {contrast} (p = {number(stam.summary['p_value'])})."
    elif len(question.all("predict")) == len(question.results):
        headline = f"A saved model called {count(len(question.results[0].table()), 'sample')}."
    elif markers := question.first("markers"):
        n_markers = int(np.sum(markers.summary["n_markers"]))
        signal, headline = n_markers > 0, f"{count(n_markers, 'gene')} mark a class against the rest."
    elif len(question.all("rank_gene_sets")) == len(question.results):
        headline = "No process differs as a whole. Single genes may: rank them to see."
    elif len(question.all("audit")) == len(question.results):
        headline = f"The checks of the study made {count(len(question.results[0].table()), 'finding')}."
    else:
        headline = f"Genes were chosen to tell {contrast}. Whether they can was not tested."
    if rival := _rival_batch(question, found):
        signal, headline = False, rival
    if not found and len(question.all("predict")) < len(question.results):
        findings["How well"] = "Accuracy on unseen samples was not measured. It takes cross-validation or a test set."
    findings |= {"Which genes": _genes(question, signal), "Which processes": _processes(question, signal)}
    if validation := question.first("cross_validate"):
        findings |= {"In another cohort": cohort_words(validation), "Beyond the covariates": added_words(validation)}
    if found and found[0].result.kind != "predict":
        findings["The test set"] = how_called(found[0].result.summary)
    findings["The calls"] = " ".join(map(_calls, question.all("predict")))
    findings["The design"] = design_words(question)
    title = f"{names[0]} against {names[1]}" if len(names) == 2 else f"Classes of {question.column or 'new samples'}"
    return Answer(title, headline, signal, {name: text for name, text in findings.items() if text})
