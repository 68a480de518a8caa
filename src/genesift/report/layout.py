"""Turn sections into what the template writes: draw the figures, lay the tables out, and leave out what must be."""

from dataclasses import dataclass, field
from typing import ClassVar

from .._base.errors import InputError
from ..pl._drawing import Svg, as_svg
from .blocks import Block, Card, Fold, Picture, Table, Text
from .tables import PageTable, page_table


@dataclass(frozen=True)
class PageFigure:
    kind: ClassVar = "figure"
    picture: Picture
    svg: Svg


@dataclass(frozen=True)
class PageFold:
    kind: ClassVar = "fold"
    title: str
    items: list["Item"]


Item = Text | Card | PageFigure | PageTable | PageFold


@dataclass
class Layout:
    """Keeps the page's tables, in their order."""

    sample_values: bool
    tables: list[PageTable] = field(default_factory=list)
    n_figures: int = 0

    def _wanted(self, block: Block) -> bool:
        if not isinstance(block, Picture | Table):
            return True
        needless = block.spare if isinstance(block, Picture) else block.frame.empty
        return not needless and (self.sample_values or not block.personal)

    def _figure(self, picture: Picture) -> Item:
        self.n_figures += 1
        try:
            return PageFigure(picture, as_svg(picture.plot, str(self.n_figures)))
        except InputError as error:  # as when its genes have since been dropped
            return Text(f"A figure is absent. {error}", note=True)

    def _item(self, block: Block) -> Item:
        if isinstance(block, Picture):
            return self._figure(block)
        if isinstance(block, Table):
            self.tables.append(page_table(block))
            return self.tables[-1]
        return PageFold(block.title, self.items(block.blocks)) if isinstance(block, Fold) else block

    def items(self, blocks: list[Block]) -> list[Item]:
        """What the page shows of these blocks."""
        items = [self._item(block) for block in blocks if self._wanted(block)]
        return [item for item in items if not isinstance(item, PageFold) or item.items]
