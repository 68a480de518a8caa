"""Sections on a survival time or a number."""

import numpy as np

from ..._base.types import Record
from ..answer_scores import how_scored
from ..blocks import Block, Lookup, Section, Table, Text
from ..results import SCORED, Result, section_of, unseen_figures
from ..words import count
from .calls import gene_drivers
from .classes import signature_table, validation
from .genes import gene_test
from .shared import GENE, TEST, plot, with_symbols

_OUTCOME = {"time": "Time", "event": "Event", "value": "Measured"}
_SCORES = {"risk": "Risk", "predicted": "Estimate", "status": "Status", "alignment": "Alignment"}
_RATIOS = {"model": "Model", "term": "Term", "hazard_ratio": "Hazard ratio", "low": "From", "high": "To"}


def _ranked(p: Record, s: Record) -> str:
    cox = "That test was on martingale residuals, and a gene also had to pass Cox's score test, with Efron's ties."
    return gene_test(p, s) + cox * (s["outcome"] == "survival")


@section_of("rank_genes" + SCORED, "classes", _ranked)
def ranking(result: Result) -> Section:
    genes, summary = result.table(), result.summary
    about = f"{count(summary['n_genes'], 'gene')} were tested on {count(summary['n_samples'], 'sample')}"
    about += f" with {count(summary['n_events'], 'event')}." if "n_events" in summary else "."
    about += f" Left out for lack of an outcome: {count(n, 'sample')}." if (n := summary["n_unlabelled"]) else ""
    effect = {"log_fc": "Slope: log fold change for one unit"}
    if "hazard_ratio" in genes:
        effect = {"hazard_ratio": "Hazard ratio for one unit"}
        with np.errstate(over="ignore"):
            genes = genes.assign(**{f"hazard_ratio_{end}": np.exp(genes[f"log_fc_{end}"]) for end in ("low", "high")})
    title = result.titled(f"Against {'survival' if 'n_events' in summary else result.params['groupby']}")
    table = Table(
        with_symbols(result, genes),
        result.file("genes"),
        "The ranking of all genes",
        {"fusion_rank": "Rank", **GENE, **effect, **TEST},
        [*GENE, *effect, "q_value"],
        lookup=Lookup("gene", "Its effect", title, effect | TEST | {"fusion_rank": f"Rank of {len(genes):,}"}),
    )
    volcano = plot(result, "volcano", "Every gene's effect and p-value. Those in colour have q ≤ 0.05.")
    return Section("Gene ranking", [Text(about), volcano, table])


def _scores(result: Result, name: str, source: str) -> Table:
    """Each sample's score. Repeats are counted from 1."""
    scores = result.table(name)
    if "repeat" in scores and scores["repeat"].nunique() > 1:
        scores["round"] = scores["repeat"] + 1
    rows, unseen = {"round": "Repeat"} | _SCORES, result.kind != "predict"
    note = "The model had not seen the sample." * unseen
    lookup = Lookup("sample", "Calls", result.titled(f"In {source}"), _OUTCOME, rows, note)
    headings, caption = {"sample": "Sample"} | _OUTCOME | rows, f"Each sample's score in {source}"
    brief = ["sample", *_OUTCOME, "risk", "predicted"]
    return Table(scores, result.file(name), caption, headings, brief, folded=unseen, lookup=lookup)


def _unseen(result: Result, calls: str, source: str) -> list[Block]:
    """The figures and tables of a result's scores, if it has any."""
    if not result.has(calls):
        return []
    figures, prefix = unseen_figures(result), "test_" * (calls == "test")
    blocks: list[Block] = [Text(how)] if (how := how_scored(figures)) else []
    if "concordance" in figures:
        caption = f"Survival of the halves with low and high risk in {source}, with 95% bands."
        ratios = result.table(f"{prefix}hazard_ratios")
        blocks.append(plot(result, "kaplan_meier", caption))
        name, caption = result.file(f"{prefix}hazard_ratios"), "Cox models, with 95% intervals"
        blocks.append(Table(ratios, name, caption, _RATIOS | {"p_value": "p"}, _RATIOS))
    if "r_squared" in figures:
        blocks.append(plot(result, "predicted", f"Estimates in {source} against the measured values."))
    return [*blocks, _scores(result, calls, source)]


def _signature(p: Record, s: Record) -> str:
    genes = f"The {count(s['n_genes'], 'gene')} that went most with the outcome were standardised"
    if s["outcome"] == "survival":
        return f"{genes}, and their signed mean was the risk score."
    return f"{genes}, and used in a ridge regression tuned by inner cross-validation."


@section_of("fit_signature" + SCORED, "classes", _signature)
def signature(result: Result) -> Section:
    about = (
        f"The final model was fitted to all {result.summary['n_samples']:,} samples with an outcome. A positive weight "
        f"raises the {'risk' if result.summary['outcome'] == 'survival' else 'estimate'}, for each standard deviation."
    )
    tested = _unseen(result, "test", "the test set")
    blocks = [Text(about), *tested, signature_table(result, {"weight": "Weight"}), *gene_drivers(result)]
    return Section("The signature", blocks, "lead" if tested else "body")


@section_of("cross_validate" + SCORED, "classes", validation)
def cross_validation(result: Result) -> Section:
    about = "Each sample was scored by a model built, from the choice of genes onwards, on other folds alone."
    return Section("Cross-validation", [Text(about), *_unseen(result, "calls", "cross-validation")], "lead")


@section_of("predict" + SCORED, "classes", lambda p, s: f"New samples were scored. {how_scored(s)}".strip())
def predictions(result: Result) -> Section:
    return Section("Predictions", [*_unseen(result, "calls", "the new data"), *gene_drivers(result)], "lead")
