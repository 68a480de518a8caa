"""Sections on the study itself: what went in, what the page holds of it, and what could mislead."""

from anndata import AnnData

from ..._base.types import Record
from ..blocks import Block, Lookup, Section, Table, Text
from ..results import Question, Result, section_of
from ..words import count, joined

#: Findings of the audit whose message is about a column, and names no sample.
_OF_COLUMNS = ("confounded", "subject")


def _holdings(plots: list[Record], sample_values: bool) -> str:
    if not sample_values:
        return (
            "This page holds no sample's name, call or value. Its figures and tables are of groups of samples, and "
            "those that show single samples are left out."
        )
    n_drawn = max((len(plot["samples"]) for plot in plots), default=0)
    values = f", and every gene's value in {count(n_drawn, 'sample')}, to 1/254 of the gene's range" * bool(n_drawn)
    return (
        f"This page holds the samples' names, outcomes, calls and clusters{values}. Share it as you would the data. "
        "A report written with sample_values=False, or --no-sample-values, has none of these."
    )


def data(adata: AnnData, asked: list[Question], notes: Record, plots: list[Record]) -> Section:
    """What went in, what was done to it, and what could not be done. Warnings and errors may name samples."""
    sample_values = asked[0].results[0].sample_values
    sentences = [f"The data has {count(adata.n_obs, 'sample')} and {count(adata.n_vars, 'gene')}."]
    for question in asked:
        for summary in [result.summary for result in question.results if "class_sizes" in result.summary][:1]:
            sizes = zip(summary["classes"], summary["class_sizes"], strict=True)
            sentences.append(f"The classes in {question.column} are {joined((f'{k} ({n:,})' for k, n in sizes), 30)}.")
            if left := summary.get("n_unlabelled"):
                sentences.append(f"Left out for lack of a label: {count(left, 'sample')}.")
    blocks: list[Block] = [Text(" ".join([*sentences, notes.get("remarks", "")]))]
    warnings = notes.get("warnings", "").splitlines()
    if warnings and not sample_values:
        warnings = [f"The analysis gave {count(len(warnings), 'warning')}, left out here because one may name samples."]
    blocks += [Text(warning, note=True) for warning in warnings]
    for name, reason in sorted(notes.get("skipped", {}).items()):
        why = reason if sample_values else "The reason is left out here, because it may name samples."
        blocks.append(Text(f"The section on {name} is absent. {why}", note=True))
    return Section("The data", [*blocks, Text(_holdings(plots, sample_values))])


@section_of("audit", "classes", lambda p, s: "The samples were screened for duplicates, confounding and outliers.")
def audit(result: Result) -> Section:
    findings = result.table().astype({"finding": str, "message": str})
    if findings.empty:
        nothing = Text("No duplicate, repeated subject, confounded column or outlier was found.")
        return Section("Checks", [nothing], "lead")
    if not result.sample_values:
        findings["message"] = findings["message"].where(findings["finding"].isin(_OF_COLUMNS), "Left out here.")
        findings = findings.drop(columns="samples")
    findings["finding"] = findings["finding"].str.replace("_", " ")
    headings = {"finding": "Finding", "message": "What it means"}
    lookup = Lookup("sample", "Checks", "", rows=headings, among="samples") if result.sample_values else None
    table = Table(findings, result.file("findings"), "What could mislead", headings, ["message"], lookup=lookup)
    return Section("Checks", [table], "lead")
