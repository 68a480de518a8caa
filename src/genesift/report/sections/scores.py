"""Sections on a survival time or a number."""

from ..._base.types import Record
from ..answer_scores import how_scored
from ..blocks import Block, Section, Text, table
from ..results import SCORED, Result, section_of, unseen_figures
from ..words import count
from .classes import validation
from .genes import gene_test
from .shared import GENE, TEST, plot, with_symbols

_CALLS = {"sample": "Sample", "time": "Time", "event": "Event", "risk": "Risk", "value": "Measured"}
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
    effect = {"hazard_ratio": "Hazard ratio for one unit"} if "hazard_ratio" in genes else {"log_fc": "Slope"}
    headings = {"fusion_rank": "Rank", **GENE, **effect, **TEST}
    blocks = [Text(about), plot(result, "volcano", "Every gene's effect and p-value. Those in colour have q ≤ 0.05.")]
    blocks.append(table(with_symbols(result, genes[:1000]), "The ranking", headings, n_rows=len(genes)))
    return Section("Gene ranking", blocks)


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
        blocks.append(table(ratios, "Cox models, with 95% intervals", _RATIOS | {"p_value": "p"}))
    if "r_squared" in figures:
        blocks.append(plot(result, "predicted", f"Estimates in {source} against the measured values."))
    headings = _CALLS | {"predicted": "Estimate", "status": "Status"}
    return [*blocks, table(result.table(calls), f"Each sample's score in {source}", headings, folded=True)]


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
    headings = {"rank": "Rank", **GENE, "weight": "Weight"}
    genes = table(with_symbols(result, result.table()), "The genes of the signature", headings)
    return Section("The signature", [Text(about), genes, *_unseen(result, "test", "the test set")])


@section_of("cross_validate" + SCORED, "classes", validation)
def cross_validation(result: Result) -> Section:
    about = "Each sample was scored by a model built, from the choice of genes onwards, on other folds alone."
    blocks = [Text(about), *_unseen(result, "calls", "cross-validation")]
    if result.has("cohorts"):
        headings = {"cohort": "Left out", "n_samples": "Samples", "concordance": "Concordance", "r_squared": "R²"}
        blocks.append(table(result.table("cohorts"), "Each cohort, when it is left out", headings))
    return Section("Cross-validation", blocks)


@section_of("predict" + SCORED, "classes", lambda p, s: f"New samples were scored. {how_scored(s)}".strip())
def predictions(result: Result) -> Section:
    return Section("Predictions", _unseen(result, "calls", "the new data"))
