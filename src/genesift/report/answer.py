"""The answers that open the report, and close a command."""

from anndata import AnnData

from . import answer_classes, answer_clusters, answer_scores, sections  # noqa: F401 (they declare the tools)
from .blocks import Answer
from .results import Question, questions


def answers(asked: list[Question]) -> list[tuple[Question, Answer]]:
    """Each question with its answer. Those without signal come first."""
    modules = {"classes": answer_classes, "clusters": answer_clusters}
    found = [(question, modules.get(question.about, answer_scores).answer(question)) for question in asked]
    return sorted(found, key=lambda pair: pair[1].signal is not False)


def in_plain_words(adata: AnnData) -> list[str]:
    """The answers as paragraphs of text."""
    paragraphs = []
    for _, answer in answers(questions(adata)):
        paragraphs += [answer.headline, *(f"{name}: {text}" for name, text in answer.findings.items())]
    return paragraphs
