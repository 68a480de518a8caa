"""A study: expression values, gene ids, an outcome and a design."""

from .classes import Classes
from .design import Design
from .outcome import Outcome
from .study import Study

__all__ = ["Classes", "Design", "Outcome", "Study"]
