"""Join studies from several platforms."""

from collections.abc import Mapping
from functools import reduce

import numpy as np
import pandas as pd
from anndata import AnnData

from .._base.errors import InputError, listing
from .._base.log import logger
from .._base.types import Floats, Ints
from ..get._data import expression
from ..stats.moments import class_moments
from ..study.columns import COHORT, COMBINED
from ..study.matrix import as_matrix
from ..transfer.genes import GeneIds, Match, gene_numbers
from .steps import AutoScale

_FEWEST_SHARED = 10


def _check(studies: Mapping[str, AnnData]) -> None:
    if not isinstance(studies, Mapping) or len(studies) < 2:
        raise InputError('Give two or more studies by name, as in gs.combine({"first": adata, "second": other}).')
    for name, adata in studies.items():
        if not isinstance(adata, AnnData):
            raise InputError(f"Study {name!r} is a {type(adata).__name__}. Give an AnnData; gs.read makes one.")
        if adata.n_obs < 2:
            raise InputError(f"Study {name!r} has fewer than two samples. Call a lone sample with gs.tl.predict.")


def _shared_genes(studies: Mapping[str, AnnData]) -> tuple[Ints, list[Match]]:
    """A column of the first study for each gene that all have, and where each study has the first one's genes."""
    first, *others = (GeneIds.of(adata.var_names, adata.var) for adata in studies.values())
    if all(np.array_equal(first.names, ids.names) for ids in others) and not (first.numbered and first.others):
        each = np.arange(len(first))
        return each, [Match(each, each, "name")] * len(studies)
    joins = [gene_numbers(first, ids) for ids in others]
    matches = [Match(np.where(np.isin(own, theirs), own, -1), theirs, "gene") for own, theirs in joins]
    shared = reduce(np.logical_and, (match.found for match in matches))
    for match in matches:
        shared &= ~pd.Index(np.where(shared, match.wanted, -1)).duplicated()
    if shared.sum() < min(_FEWEST_SHARED, len(first)):
        named = "; ".join(f"{name!r} has {listing(adata.var_names[:2])}" for name, adata in studies.items())
        raise InputError(
            f"The studies share only {shared.sum()} genes: {named}. Give each a column of gene symbols, Entrez or "
            "Ensembl ids."
        )
    return np.flatnonzero(shared), [Match(joins[0][0], joins[0][0], "gene"), *matches]


def _in_one_unit(parts: list[Floats]) -> list[Floats]:
    """Give all studies the same overall mean, and the same SD of their median gene: those of the median study."""
    levels, units = np.empty(len(parts)), np.ones(len(parts))
    for at, values in enumerate(parts):
        moments = class_moments(values)
        levels[at] = np.nanmean(values)
        if (varied := moments.squares[0] > 0).any():
            units[at] = np.sqrt(np.median(moments.variance[0, varied]))
    factors = np.median(units) / units
    return [
        (values - level) * factor + np.median(levels)
        for values, level, factor in zip(parts, levels, factors, strict=True)
    ]


def _samples(studies: Mapping[str, AnnData]) -> pd.DataFrame:
    tables = [adata.obs.rename(columns={COHORT: f"original_{COHORT}"}) for adata in studies.values()]
    obs = pd.concat(tables)
    for title in obs.columns[obs.dtypes == np.dtype(object)]:  # columns of unlike types, or that some studies lack
        kinds = [table[title].dtype for table in tables if title in table]
        labels = pd.Categorical(obs[title].map(str, na_action="ignore"))
        if all(isinstance(kind, pd.CategoricalDtype) for kind in kinds):
            order = pd.unique(np.concatenate([kind.categories.astype(str) for kind in kinds]))
            labels = labels.set_categories(pd.Index(order).union(labels.categories, sort=False))
        obs[title] = labels
    names = [str(name) for name in studies]
    obs[COHORT] = pd.Categorical(np.repeat(names, [len(table) for table in tables]), names)
    if not obs.index.is_unique:
        obs.index = [f"{sample}-{name}" for sample, name in zip(obs.index, obs[COHORT], strict=True)]
    return obs


def combine(studies: Mapping[str, AnnData], *, layer: str | None = None) -> AnnData:
    """Join studies from several laboratories or platforms, on the genes that all of them have.

    Genes are matched by symbol, Entrez or Ensembl id, in ``var_names`` or a column of ``var``. Of several probes the
    highest counts. Each study is brought to a log scale as by :func:`genesift.pp.auto_scale`, and then to a common
    level and unit. No label is used.

    Each gene still has its own offset in each study, which cannot be told from the class mix without the labels. So
    give the tools ``batch="cohort"``, as :func:`genesift.run` does by itself.

    Returns
    -------
    A dense AnnData with the first study's gene names and ``var``. ``obs["cohort"]`` names each sample's study. If
    sample names recur, all get their study's name as a suffix.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> both = gs.combine({"north": adata[:50], "south": adata[50:, :6000]})
    >>> both.obs["cohort"].value_counts(sort=False).to_dict()
    {'north': 50, 'south': 78}
    """
    _check(studies)
    genes, matches = _shared_genes(studies)
    parts, scales = [], []
    for (name, adata), match in zip(studies.items(), matches, strict=True):
        values = as_matrix(expression(adata, layer))
        step = AutoScale().fit(values)
        scales.append(f"{name}: {step.description_}")
        parts.append(match.values(step.transform(values), genes))
    logger.info(
        "Combined %d studies on the %s genes that all have. %s", len(parts), f"{len(genes):,}", " ".join(scales)
    )
    var = next(iter(studies.values())).var.iloc[genes].assign(**{COMBINED: len(parts)})
    return AnnData(np.vstack(_in_one_unit(parts)), _samples(studies), var)
