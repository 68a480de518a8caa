"""What a model keeps of its training data so that it can meet other data."""

from dataclasses import dataclass, replace

from ..stats.scale import Scale, on_log_scale
from ..study import Outcome, Study
from .centres import Centres, Folded
from .genes import GeneIds
from .likeness import Likeness
from .repeats import Repeats
from .reserve import Reserve


@dataclass(frozen=True)
class Reference:
    """Summaries for each gene, and no sample's values."""

    #: The genes before any preprocessing, or None if they had no names.
    inputs: GeneIds | None
    repeats: Repeats | None
    #: The values that the model itself saw, and whether they were on a log scale, as those of the reserve are.
    centres: Centres
    logged: bool
    likeness: Likeness
    reserve: Reserve

    @classmethod
    def of(cls, study: Study[Outcome], scale: Scale, given: Study[Outcome]) -> "Reference":
        """``study`` is what the model saw, on ``scale``; ``given`` is the same before preprocessing."""
        inputs = None if given.genes is None else GeneIds.of(given.genes, given.gene_table)
        repeats = None if inputs is None else Repeats.of(given, inputs)
        folded = Folded(study)
        logs = on_log_scale(study.X, scale)
        reserve = Reserve.of(folded if logs is study.X else Folded(replace(study, X=logs)))
        return cls(inputs, repeats, folded.whole, logs is study.X, Likeness.of(folded), reserve)
