"""The one path from a model and a study to calls and their accuracy, on folds or on a test set."""

from .evaluate import Evaluation, on_folds, on_test
from .models import final_step, fit_model, prepared, selected_genes

__all__ = ["Evaluation", "final_step", "fit_model", "on_folds", "on_test", "prepared", "selected_genes"]
