"""The answer about a survival time or a number."""

from .._base.types import Record
from .answer_classes import design_words
from .blocks import Answer
from .process_words import set_words
from .results import LEVEL, Question, Result, unseen_figures
from .words import count, gene_words, number

#: By outcome: its figure in a summary, that figure's name, and what it means.
_FIGURES = {
    "survival": ("concordance", "a concordance", "the share of pairs in which the higher risk had the event first"),
    "number": ("r_squared", "an R²", "the share of the variance that the estimates explain"),
}


def with_interval(figures: Record, name: str) -> str:
    """``0.68 (95% interval 0.61 to 0.75)``."""
    return f"{figures[name]:.2f} (95% interval {figures[f'{name}_low']:.2f} to {figures[f'{name}_high']:.2f})"


def how_scored(figures: Record) -> str:
    """How new samples met the model."""
    if "alignment" not in figures:
        return ""
    how = "were like the training data, and were scored as they are"
    if figures["depends_on_other_samples"]:
        how = "were standardised as a cohort, so each score is relative to the others"
    left = figures["n_without_call"]
    return f"The samples {how}." * (left < figures["n_new"]) + (
        f" No score was given to {count(left, 'sample')}; the status says why." * (left > 0)
    )


def _source(result: Result) -> str:
    if result.kind == "cross_validate":
        return "cross-validation"
    return f"a test set of {count(unseen_figures(result)['n_unseen'], 'sample')}"


def _risks(result: Result) -> str:
    figures, name = unseen_figures(result), "test_" * (result.kind == "fit_signature") + "hazard_ratios"
    if not result.has(name):
        return ""
    words = f"One SD more of the risk score multiplies the hazard by {with_interval(figures, 'hazard_ratio')}."
    for row in result.table(name).query("model == 'with covariates'")[:1].itertuples():
        words += f" Beside the covariates it is {row.hazard_ratio:.2f} ({row.low:.2f} to {row.high:.2f})."
    apart = "differ" if (p := figures["groups_p_value"]) <= LEVEL else "do not clearly differ"
    return f"{words} The halves with high and low risk {apart} (p = {number(p)})."


def _genes(question: Question, signal: bool | None) -> str:
    sentences = []
    if signature := question.first("fit_signature"):
        genes = signature.table().index
        sentences.append(f"The signature has {count(len(genes), 'gene')}, led by {gene_words(signature.adata, genes)}.")
        sentences += ["Some genes always come first, even in noise: do not read these as markers."] * (signal is False)
    if ranking := question.first("rank_genes"):
        sentences.append(
            f"{ranking.summary['n_significant']:,} of {count(ranking.summary['n_genes'], 'gene')} go with the outcome "
            f"at a false discovery rate of {LEVEL:.0%}."
        )
    return " ".join(sentences)


def answer(question: Question) -> Answer:
    """The score on unseen samples decides whether there is signal; without it, the genes' tests do."""
    kind = question.about
    (name, title, meaning), what = _FIGURES[kind], "survival" if kind == "survival" else question.column or "a number"
    judged = [r for r in question.all("fit_signature", "predict", "cross_validate") if name in unseen_figures(r)]
    signal, headline, findings = None, f"Whether gene expression predicts {what} was not tested.", {}
    if judged:
        figures = unseen_figures(judged[0])
        signal, found = bool(figures["above_chance"]), f"{title} of {with_interval(figures, name)}"
        headline = f"Gene expression predicts {what} with {found} on unseen samples."
        if figures["too_few"]:
            signal, headline = None, f"Too few {'events' if kind == 'survival' else 'samples'} to judge a score."
        elif not signal:
            headline = f"No reliable signal: the score for {what} has {found}, which may be no better than guessing."
        each = " ".join(f"In {_source(r)} it is {with_interval(unseen_figures(r), name)}." for r in judged)
        findings["How well"] = f"This is {meaning}; guessing gives {figures['chance']:g}. {each}"
        findings["The risk"] = _risks(judged[0])
        if (validation := question.first("cross_validate")) and f"cohort_{name}" in validation.summary:
            findings["In another cohort"] = (
                f"With each {validation.params['batch']} left out in turn, it is "
                f"{with_interval(validation.summary, f'cohort_{name}')}."
            )
    elif ranking := question.first("rank_genes"):
        n = ranking.summary["n_significant"]
        signal = n > 0
        headline = f"Gene expression goes with {what} in {count(n, 'gene')}." if n else f"No gene goes with {what}."
    findings["Which genes"] = _genes(question, signal)
    findings["Which processes"] = " ".join(map(set_words, question.all("rank_gene_sets")[:1]))
    findings["The new samples"] = " ".join(
        how_scored(unseen_figures(result)) for result in question.all("fit_signature", "predict")
    ).strip()
    findings["The design"] = design_words(question)
    title = f"Survival ({question.column})" if kind == "survival" and question.column else what[0].upper() + what[1:]
    return Answer(title, headline, signal, {heading: text for heading, text in findings.items() if text})
