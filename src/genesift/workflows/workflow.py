"""What the workflows share: scale the values, call tools, go on past what the data does not allow, and keep notes."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from anndata import AnnData

from .. import get, tl
from .._base.errors import InputError, check_choice, warn
from .._base.log import logger
from .._base.types import Column
from ..report.notes import NOTES
from ..stats.scaling import Scaling
from ..study.matrix import as_matrix, in_memory, map_rows
from ..tl._tool import declared

if TYPE_CHECKING:
    from ..io.ontology import Annotations
    from ..ontology import Ontology

#: The layer that holds raw values after scaling.
SCALED = "auto_scaled"
#: Further keywords for tools, by the tool's name.
Settings = Mapping[str, Mapping[str, Any]]


class WrongSetting(InputError):
    """The user's mistake, which no other data would cure."""


def checked_gene_sets(
    adata: AnnData, source: "Annotations | None", root: str | None, gene_ids: Column
) -> "Ontology | None":
    """Read the gene sets once, and refuse now the options that would stop a tool much later."""
    if isinstance(gene_ids, str) and gene_ids != "var_names":
        check_choice("gene column for gene_ids=:", gene_ids, adata.var.columns)
    if source is None and root is None:
        return None
    from ..ontology import bundled_human_go
    from ..tl._gene_ids import ontology_for

    gene_sets = bundled_human_go() if source is None else ontology_for(adata, source, gene_ids)
    gene_sets.under(root)
    return None if source is None else gene_sets


def add_scaled_layer(adata: AnnData, layer: str | None, kind: str = "auto") -> tuple[str | None, str]:
    """Scale raw values into the layer ``SCALED``. Return the layer that has a log scale, and what was done."""
    values = as_matrix(get.expression(adata, layer))
    scaling = Scaling.of(values, kind)
    if scaling.kind == "unchanged":
        return layer, scaling.description
    adata.layers[SCALED] = in_memory(map_rows(scaling.change, values))
    return SCALED, scaling.description


class Workflow:
    """One run of a list of tools on an AnnData."""

    def __init__(
        self,
        adata: AnnData,
        analyses: Sequence[str],
        only: str | Sequence[str] | None,
        settings: Settings | None,
        **common: int | None,
    ) -> None:
        self.adata, self.settings, self.common = adata, settings or {}, common
        self.only = [only] if isinstance(only, str) else list(only or ())
        for name in self.only:
            check_choice("analysis", name, analyses)
        for name in self.settings:
            check_choice("tool in the settings:", name, dir(tl))
        #: For each analysis that could not be done, the reason; and what was done to the data beside the analyses.
        self.skipped: dict[str, str] = {}
        self.remarks: list[str] = []

    def remark(self, sentence: str) -> None:
        self.remarks.append(sentence)
        logger.info(sentence)

    def scale(self, layer: str | None) -> str | None:
        """The layer with the values on a log scale, which is new if they were raw."""
        layer, description = add_scaled_layer(self.adata, layer)
        self.remark(description)
        return layer

    def wants(self, analysis: str) -> bool:
        return not self.only or analysis in self.only

    def call(self, tool: str, /, **options: Any) -> None:
        """Call a tool, with those of the common options that it takes, and with its settings."""
        found, given = declared(tool), self.settings.get(tool, {})
        common = {name: value for name, value in self.common.items() if name in found.parameters}
        logger.info("%s ...", found.doing)
        try:
            found.function(self.adata, **{**common, **options, **given})
        except (TypeError, ValueError) as error:
            if any(keyword in str(error) for keyword in given):
                raise WrongSetting(f"A setting for {tool}: {error}") from None
            raise

    def attempt(self, analysis: str, tool: str, /, **options: Any) -> None:
        """Call a tool if its analysis is wanted. Go on if the data does not allow it, unless ``only`` names it."""
        if not self.wants(analysis):
            return
        if declared(tool).grouping == "classes" and not isinstance(options["groupby"], str) and not self.only:
            return
        try:
            self.call(tool, **options)
        except InputError as error:
            if analysis in self.only or isinstance(error, WrongSetting):
                raise
            self.skip(declared(tool).title, error)

    def skip(self, title: str, error: InputError) -> None:
        self.skipped[title] = str(error)
        warn(f"Skipped {title}. {error}")

    def finish(self) -> None:
        """Leave the notes for the report."""
        self.adata.uns[NOTES] = {"remarks": " ".join(self.remarks), "skipped": self.skipped}
