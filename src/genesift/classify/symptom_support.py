"""Which terms may lend their names to symptoms, and the preference for their leaves."""

from collections.abc import Callable

import numpy as np

from .._base.errors import InputError
from .._base.log import logger
from .._base.types import Array, Bools, Ints
from ..ontology import GeneMatch
from ..ontology.set_test import set_test
from ..stats.gene_test import LEVEL
from ..stats.layout import layout_of
from ..stats.subjects import by_subject
from ..study import Classes, Study
from ..study.labels import label_text
from .symptom_leaves import Leaves
from .symptom_model import Columns, Diagnosis

#: The root's quality may fall by this much for the sake of supported leaves, if it makes no more errors.
_TOLERANCE = 0.02


def supported_terms(study: Study[Classes], match: GeneMatch, random_state: int | None) -> list[Array]:
    """For each class, the ids of the terms that pass the test of gene sets; none where nothing can be tested."""
    classes, units = study.outcome.classes, by_subject(study, summed=False)
    try:
        test = set_test(units, layout_of(units), match, random_state)
    except InputError as error:
        logger.info("No symptom can be supported. %s", error)
        return [np.empty(0, object)] * len(classes)
    passed = [match.ontology.ids[test.terms[q <= LEVEL]] for q in test.q_value]
    if len(classes) == 2:
        return passed * 2
    by_name = dict(zip(test.contrasts, passed, strict=True))
    return [by_name.get(label_text(name), np.empty(0, object)) for name in classes]


def _leading_genes(leaves: Leaves, which: Ints, columns: Columns) -> Ints:
    """The gene of each leaf's heaviest column, which is the first of its ``genes``."""
    weights = leaves.weights[which]
    heaviness = np.abs(weights.data * leaves.sd[weights.indices]).round(12)
    owners = np.repeat(np.arange(len(which)), np.diff(weights.indptr))
    order = np.lexsort((columns.genes[weights.indices], -heaviness, owners))
    return columns.genes[weights.indices[order[weights.indptr[:-1]]]]


def _errors(result: Diagnosis, disease: Bools) -> int:
    """The root's out-of-fold errors, each weighted by the size of the other class."""
    wrong = (result.held_out[0] > result.cutoff) != disease
    return int((wrong & disease).sum() * (~disease).sum() + (wrong & ~disease).sum() * disease.sum())


def favouring_supported(
    diagnosis_of: Callable[[Bools], Diagnosis],
    eligible: Bools,
    supported: Bools,
    leaves: Leaves,
    columns: Columns,
    disease: Bools,
) -> Diagnosis:
    """The first of these that is as accurate as the last: from the supported leaves alone; from those and the
    leaves whose leading gene leads no supported one; from all eligible leaves.
    """
    plain = diagnosis_of(eligible)
    if plain.symptoms["supported"].all() or not (eligible & supported).any():
        return plain

    def as_accurate(other: Diagnosis) -> bool:
        loss = plain.nodes["quality"].iloc[0] - other.nodes["quality"].iloc[0]
        return len(other.symptoms) > 0 and loss <= _TOLERANCE and _errors(other, disease) <= _errors(plain, disease)

    if as_accurate(result := diagnosis_of(eligible & supported)):
        return result
    which = np.flatnonzero(eligible)
    leading, unshared = _leading_genes(leaves, which, columns), eligible.copy()
    unshared[which] = supported[which] | ~np.isin(leading, leading[supported[which]])
    return result if as_accurate(result := diagnosis_of(unshared)) else plain
