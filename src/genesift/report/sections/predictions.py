"""The section on a saved model's calls."""

from ..blocks import Section, table
from ..results import Result, section_of
from ..transfer_words import how_called
from .shared import unseen_calls


@section_of(
    "predict",
    "classes",
    lambda p, s: f"New samples were classified with a fitted model. {how_called(s)}".strip(),
    model="the saved model",
)
def predictions(result: Result) -> Section:
    blocks = unseen_calls(result, "calls", "the new data")
    if result.has("drivers") and len(drivers := result.table("drivers")):
        headings = {"sample": "Sample", "label": "Symptom", "term": "Term", "probability": "Probability, %"}
        blocks.append(table(drivers, "The symptoms behind each call", headings | {"contribution": "Contribution"}))
    return Section("Predictions", blocks)
