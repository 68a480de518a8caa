"""Match promoters to the genes of an AnnData, and read which genes carry a motif."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TypeAlias
from urllib.parse import unquote

import numpy as np
import pandas as pd
from anndata import AnnData

from .._base.errors import InputError, check_choice, listing, warn
from .._base.log import logger
from .._base.types import Bools, FilePath, Ints
from ..get._results import results, safe_key
from ..io.motifs import read_motifs
from ..io.sequences import read_promoters
from ..motifs.matrix import Motif, is_word
from ..study.labels import encode_labels, label_text
from ._cluster_inputs import several
from ._gene_ids import may_hold_ids
from ._inputs import column

PromoterSource: TypeAlias = FilePath | Mapping[str, object]
MotifSource: TypeAlias = FilePath | Motif | Sequence[FilePath | Motif]

_SEPARATORS = re.compile(r"\||::.*|\([+-]\)")
_BASE = re.compile("[ACGTacgt]")


@dataclass(frozen=True, eq=False)
class Promoters:
    """Sequences in order of name, those of measured genes first."""

    texts: list[str]
    n_measured: int
    #: For each gene of the AnnData, the position of its promoter, or -1.
    rows: Ints

    @property
    def genes(self) -> Ints:
        """The genes that have a promoter."""
        return np.flatnonzero(self.rows >= 0)

    @property
    def summary(self) -> dict[str, int]:
        return {"n_promoters": len(self.texts), "n_genes": len(self.rows), "n_matched": len(self.genes)}

    def by_gene(self, carries: Bools) -> Bools:
        """Motifs x promoters as genes x motifs."""
        return (carries[:, self.rows] & (self.rows >= 0)).T


def _positions(names: list[str]) -> tuple[dict[str, int], dict[str, int]]:
    """Each name, and each lower-case name, or field of one (``id|symbol``, ``id::place``), that is unambiguous."""
    spellings = [
        (spelling, position)
        for position, name in enumerate(names)
        for spelling in {name.casefold(), *_SEPARATORS.split(name.casefold())} - {""}
    ]
    uses = Counter(spelling for spelling, _ in spellings)
    loose = {spelling: position for spelling, position in spellings if uses[spelling] == 1}
    return {name: position for position, name in enumerate(names)}, loose


def _lookup(ids: pd.Index | pd.Series, exact: dict[str, int], loose: dict[str, int]) -> Ints:
    names = ("" if missing else label_text(gene) for gene, missing in zip(ids.tolist(), pd.isna(ids), strict=True))
    return np.array([exact.get(name, loose.get(name.casefold(), -1)) for name in names], dtype=np.int64)


def match_promoters(adata: AnnData, promoters: PromoterSource, gene_ids: str | None) -> Promoters:
    """Match by ``gene_ids``, a column of ``var``, or else by whichever of the names and the columns matches most."""
    if not isinstance(adata, AnnData):
        raise InputError(f"adata is a {type(adata).__name__}. Give an AnnData; gs.read makes one from a file.")
    if isinstance(promoters, str | PathLike):
        source, sequences = str(promoters), read_promoters(promoters)
    elif isinstance(promoters, Mapping | pd.Series):
        source = "promoters"
        sequences = {str(name): str(getattr(text, "seq", text)) for name, text in promoters.items()}
    else:
        raise InputError(f"promoters is a {type(promoters).__name__}. Give a FASTA path or a dict of sequences.")
    names = sorted(name for name, text in sequences.items() if _BASE.search(text))
    if gene_ids is None:
        columns = [values for name, values in adata.var.items() if may_hold_ids(str(name), values)]
        candidates = [adata.var_names, *columns]
    else:
        candidates = [adata.var_names if gene_ids == "var_names" else column(adata.var, gene_ids, "gene column")]
    positions = _positions(names)
    rows = max((_lookup(ids, *positions) for ids in candidates), key=lambda found: len(np.unique(found[found >= 0])))
    measured = np.unique(rows[rows >= 0])
    kinds = f"Promoters are named {listing(names, 3) or 'nothing'}; genes {listing(candidates[0], 3)}."
    if not len(measured):
        raise InputError(
            f"No sequence of {source} matches a gene. {kinds} Give promoters of this organism, or put ids of their "
            "kind in a column of var."
        )
    if 2 * len(measured) < min(len(names), adata.n_vars):
        warn(f"Only {(rows >= 0).sum():,} of {adata.n_vars:,} genes have a promoter. {kinds}")
    logger.info("%d of %d genes have a promoter.", (rows >= 0).sum(), adata.n_vars)
    order = np.concatenate([measured, np.setdiff1d(np.arange(len(names)), measured)])
    texts = [sequences[names[index]] for index in order.tolist()]
    return Promoters(texts, len(measured), np.where(rows >= 0, np.searchsorted(measured, rows), -1))


def cluster_promoters(adata: AnnData, groupby: str, promoters: Promoters, only: object = None) -> dict[str, Ints]:
    """The distinct promoters of each cluster, so that several probes of a gene count once."""
    labels = encode_labels(column(adata.var, groupby, "gene column"))
    names = [label_text(label) for label in labels.classes.tolist()]
    wanted = names if only is None else [label_text(name) for name in several(only)]
    for name in wanted:
        check_choice("cluster", name, names)
    if not names:
        raise InputError(f"Column {groupby!r} labels no gene. Give a column of clusters.")
    matched = promoters.rows >= 0
    return {name: np.unique(promoters.rows[matched & (labels.codes == names.index(name))]) for name in wanted}


def known_motifs(source: MotifSource) -> list[Motif]:
    """Motifs with distinct names, from files, IUPAC words or motifs."""
    motifs: list[Motif] = []
    for item in [source] if isinstance(source, str | PathLike | Motif) else source:
        if isinstance(item, Motif):
            motifs.append(item)
        elif isinstance(item, str) and is_word(item) and not Path(item).is_file():
            motifs.append(Motif.from_word(item))
        elif isinstance(item, str | PathLike):
            motifs += read_motifs(item)
        else:
            raise InputError(f"motifs holds a {type(item).__name__}. Give motif files, or words such as 'ACGCGT'.")
    if not motifs:
        raise InputError("motifs is empty. Give a MEME, JASPAR or TRANSFAC file, or words such as 'ACGCGT'.")
    distinct: dict[str, Motif] = {}
    for motif in motifs:
        name, copy = motif.name, 1
        while name in distinct:
            name, copy = f"{motif.name} ({copy + 1})", copy + 1
        distinct[name] = Motif(name, motif.counts, motif.word)
    return list(distinct.values())


def gene_marks(adata: AnnData, names: Sequence[str], marks: Bools) -> pd.DataFrame:
    """Genes x motifs, as ``varm`` holds them."""
    columns = pd.Index([safe_key(name) for name in names], dtype=object)
    return pd.DataFrame(marks, index=adata.var_names, columns=columns)


def carriers(adata: AnnData, key: str = "find_motifs") -> pd.DataFrame:
    """Genes x motifs: which genes carry each motif of a stored result."""
    if results(adata).get(key) not in ("find_motifs", "scan_motifs") or key not in adata.varm:
        raise InputError(f"This AnnData has no motifs under {key!r}. Run gs.tl.find_motifs or gs.tl.scan_motifs first.")
    return adata.varm[key].rename(columns=unquote)
