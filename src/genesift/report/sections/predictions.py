"""The section on a saved model's calls."""

from ..blocks import Section
from ..results import Result, section_of
from ..transfer_words import how_called
from .calls import gene_drivers, unseen_calls
from .symptoms import symptom_drivers


@section_of(
    "predict",
    "classes",
    lambda p, s: f"New samples were classified with a fitted model. {how_called(s)}".strip(),
    model="the saved model",
)
def predictions(result: Result) -> Section:
    blocks = [*unseen_calls(result, "the new data"), *gene_drivers(result), *symptom_drivers(result)]
    return Section("Predictions", blocks, "lead")
