"""The class of interest and each class's colour, which are the same in all plots of one column."""

from itertools import chain

from anndata import AnnData

from .. import get
from ..study.labels import named_like_a_control
from ._style import GREY, colour


def _names(adata: AnnData, key: str) -> list[str]:
    return [str(name) for name in get.summary(adata, key).get("classes", [])]


def _about_the_same(adata: AnnData, key: str) -> list[str]:
    """The results on this one's column or, as a saved model's calls have none, on its very classes."""
    column, names = get.params(adata, key).get("groupby"), _names(adata, key)
    return [
        other
        for other in sorted(get.results(adata))
        if _names(adata, other) == names or (column and get.params(adata, other).get("groupby") == column)
    ]


def positive_class(adata: AnnData, key: str) -> str | None:
    """Of a result's two classes, the one that ROC curves and weights speak for; None if there are more.

    It is the one whose molecular symptoms were sought; else the one that is not the reference, unless that is named
    like a control.
    """
    names = _names(adata, key)
    if len(names) != 2:
        return None
    alike = [other for other in _about_the_same(adata, key) if _names(adata, other) == names]
    for other in alike:
        if "roots" in get.table_names(adata, other):
            return str(get.table(adata, other, "roots")["positive"].iloc[0])
    summaries = [get.summary(adata, other) for other in alike]
    reference = next((str(summary["reference"]) for summary in summaries if "reference" in summary), names[0])
    (compared,) = set(names) - {reference}
    chosen = any("classes" in get.params(adata, other) for other in alike)
    reversed_ = named_like_a_control(compared) and not named_like_a_control(reference)
    return reference if reversed_ and not chosen else compared


def _pools_classes(adata: AnnData, key: str) -> bool:
    """Whether it may have set one class against all the others."""
    return "positive" in get.params(adata, key)


def cluster_colours(adata: AnnData, key: str) -> dict[str, str]:
    """Each cluster's colour, by its row in a result's table of clusters."""
    return {str(name): colour(row) for row, name in enumerate(get.table(adata, key, "clusters")["cluster"])}


def class_colours(adata: AnnData, key: str) -> dict[str, str]:
    """Each class's colour. Of two, the class of interest is red and the other blue. Pooled classes are grey."""
    own = _names(adata, key)
    pooling = [other for other in _about_the_same(adata, key) if _pools_classes(adata, other)]
    unpooled = (_names(adata, other) for other in _about_the_same(adata, key) if other not in pooling)
    names = list(dict.fromkeys(chain(*sorted(unpooled, key=len, reverse=True)))) or own
    if len(names) == 2:
        positive = positive_class(adata, key)
        return {name: colour(int(name == positive)) for name in own}
    return {name: colour(names.index(name)) if name in names else GREY for name in own}
