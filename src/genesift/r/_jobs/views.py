"""The verbs behind R's ``summary``, ``plot`` and ``coef``. The words and figures are the report's."""

from pathlib import Path

import numpy as np
from anndata import AnnData

from ... import get
from ..._base.errors import InputError
from ..._base.types import Record
from .state import restore_state, without_values


def describe(folder: Path, result: Path) -> Record:
    """The answer in plain words."""
    from ...report.answer import in_plain_words

    adata = without_values(result)
    restore_state(adata, result)
    return {"paragraphs": in_plain_words(adata)}


def draw(folder: Path, result: Path, which: int, x: AnnData | None = None) -> Record:
    """A figure of the result's section, as rows x columns of 0xRRGGBB. Those of expression values need the study."""
    from ...pl._drawing import as_pixels, can_draw
    from ...report import sections  # noqa: F401 (they declare the tools)
    from ...report.blocks import pictures_in
    from ...report.results import Result

    adata = without_values(result) if x is None else x
    key = restore_state(adata, result)[-1]
    blocks = Result(adata, key, get.results(adata)[key]).section().blocks
    pictures = [picture for picture in pictures_in(blocks) if can_draw(picture.plot)]
    if which not in range(1, len(pictures) + 1):
        more = " Those of expression values need the study, as in plot(result, study)." * (x is None)
        raise InputError(f"which is {which}, and this result has {len(pictures)} figure(s).{more}")
    colours = as_pixels(pictures[int(which) - 1].plot) @ [65536, 256, 1]
    return {"pixels": colours.astype(np.int32), "captions": [picture.caption for picture in pictures]}


def weights(folder: Path, model: Path, result: Path | None = None) -> Record:
    """Classes x genes: the linear rule over the genes that it uses, on the scale after preprocessing.

    Of two classes it speaks for the result's class of interest, or for a saved model's second.
    """
    from ...evaluation import final_step
    from ...io.models import load_model
    from ...pl._classes import positive_class

    last = final_step(load_model(model))
    if not hasattr(last, "coef_"):
        raise InputError(f"This {type(last).__name__} is not linear in the genes. Its table has what it uses.")
    slopes, classes = np.atleast_2d(last.coef_), [str(name) for name in getattr(last, "classes_", ["score"])]
    used = np.flatnonzero(slopes.any(axis=0))
    values = np.hstack([np.reshape(last.intercept_, (-1, 1)), slopes[:, used]])
    if len(classes) == 2 and result is not None:
        adata = without_values(result)
        if positive_class(adata, restore_state(adata, result)[-1]) == classes[0]:
            values, classes = -values, classes[::-1]
    genes = ["(Intercept)", *map(str, last._genes(used))]
    return {"values": values, "genes": genes, "classes": classes[-len(values) :]}
