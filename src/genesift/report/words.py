"""Numbers and lists as they read in a sentence."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
from anndata import AnnData


def count(n: float, noun: str, plural: str | None = None) -> str:
    """``1 gene`` or ``12,625 genes``."""
    return f"{n:,.0f} {noun if round(n) == 1 else plural or noun + 's'}"


def percent(share: float) -> str:
    """Rounded, but never up to 100%."""
    return f"{min(share, 0.999):.1%}" if 0 < share < 0.005 or 0.985 <= share < 1 - 1e-9 else f"{share:.0%}"


def number(value: float) -> str:
    """Three significant digits."""
    if math.isnan(value):
        return ""
    if 0 < abs(value) < 0.001:
        return f"{value:.1e}"
    return f"{value:,.0f}" if abs(value) >= 99.95 or value == 0 else f"{value:#.3g}"


def interval(figures: Mapping[str, Any], name: str) -> str:
    """``84% to 98%``."""
    ends = (figures[f"{name}_{end}"] for end in ("low", "high"))
    return " to ".join(format(end, ".2f" if name == "auc" else ".0%") for end in ends)


def joined(items: Iterable[object], most: int = 6, separator: str = ", ") -> str:
    """``a, b and c``, or ``a, b and 7 more``."""
    names = [str(item) for item in items]
    names = names if len(names) <= most + 1 else [*names[:most], f"{len(names) - most:,} more"]
    last = " and " if separator == ", " else separator if len(names) == 2 else f"{separator}and "
    return last.join(filter(None, [separator.join(names[:-1]), *names[-1:]]))


def algorithms(names: str | list[str]) -> str:
    """One clustering method or several, by the names that a paper gives them."""
    words = {"kmeans": "k-means", "gmm": "a Gaussian mixture", "ward": "Ward's linkage"}
    words |= {name: f"{name} linkage" for name in ("average", "complete")}
    return joined(words.get(name, name) for name in ([names] if isinstance(names, str) else names))


def gene_words(adata: AnnData, genes: pd.Index, most: int = 6) -> str:
    """The first genes by symbol where they have one; the probes of one gene count once."""
    from ..pl._values import symbols

    return joined(list(dict.fromkeys(symbol or gene for gene, symbol in symbols(adata, genes[:200]).items()))[:most])


def annotated_by(summary: Mapping[str, Any]) -> str:
    """A sentence, after a space, on whose annotations were used, unless they are simply the human ones."""
    if summary.get("by_name"):
        return " The genes were matched by name to human ones, whose annotations were used."
    species = summary.get("species", "")
    return f" The annotations are those for {species.replace('_', ' ')}." if species not in ("", "human") else ""
