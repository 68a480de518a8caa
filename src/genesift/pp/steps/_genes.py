"""Steps that drop or merge genes."""

from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from ..._base.errors import InputError, check_choice, check_count
from ..._base.types import Array, Column, Floats, Matrix
from ...stats.estimator import GeneSubset, GeneTransformer
from ...stats.moments import class_moments
from ...study.matrix import filled, in_memory, row_blocks


def _extremes(X: Matrix) -> tuple[Floats, Floats]:
    low, high = np.full(X.shape[1], np.inf), np.full(X.shape[1], -np.inf)
    for _, block in row_blocks(X):
        if sparse.issparse(block):
            least, most = block.nanmin(axis=0).toarray().ravel(), block.nanmax(axis=0).toarray().ravel()
        else:
            least, most = np.fmin.reduce(block), np.fmax.reduce(block)
        low, high = np.fmin(low, least), np.fmax(high, most)
    return low, high


class VariationFilter(GeneSubset):
    """Keep the genes that vary enough among the training samples; by default, all that vary at all.

    Parameters
    ----------
    min_fold, min_range
        Keep a gene if max / min and max - min exceed these, as in Golub's filter (5 and 500, on raw intensities).
    min_sd
        Keep a gene if its standard deviation exceeds this.
    max_missing
        The largest share of samples in which a gene may be missing.
    n_top
        Of the genes that pass, keep this many with the largest variance.

    Examples
    --------
    >>> gs.pp.VariationFilter(min_fold=5).fit([[100, 100], [200, 900]]).get_support()
    array([False,  True])
    """

    stored = (*GeneSubset.stored, "columns_")

    def __init__(
        self,
        *,
        min_fold: float | None = None,
        min_range: float | None = None,
        min_sd: float = 0.0,
        max_missing: float = 1.0,
        n_top: int | None = None,
    ) -> None:
        self.min_fold = min_fold
        self.min_range = min_range
        self.min_sd = min_sd
        self.max_missing = max_missing
        self.n_top = n_top

    @property
    def expects_raw_values(self) -> bool:
        return self.min_fold is not None or self.min_range is not None

    def fit(self, X: Matrix, y: Column = None) -> Self:
        """Choose the genes."""
        X = self._learn_input(X)
        moments = class_moments(X)
        sd = np.sqrt(moments.variance[0])
        keep = (sd > self.min_sd) & (X.shape[0] - moments.count[0] <= self.max_missing * X.shape[0])
        if self.expects_raw_values:
            low, high = _extremes(X)
            keep &= high - low > (self.min_range or 0)
            if self.min_fold is not None:
                if (low < 0).any():
                    raise InputError("min_fold needs raw values, but X has negative ones. Floor them with gs.pp.clip.")
                keep &= high > self.min_fold * low
        if not keep.any():
            raise InputError(
                f"No gene passes the variation filter in these {X.shape[0]} sample(s). Lower its limits, "
                "and check whether they are meant for raw or for logged values."
            )
        kept = np.flatnonzero(keep)
        if self.n_top is not None:
            by_name = kept if self._names is None else kept[np.argsort(self._names[kept])]
            kept = np.sort(by_name[np.argsort(-sd[by_name], kind="stable")[: check_count("n_top", self.n_top)]])
        self.columns_ = kept
        return self


class CollapseProbes(GeneTransformer):
    """Reduce the probes of each gene to one column, named by the gene. Probes without a gene are dropped.

    Parameters
    ----------
    gene_ids
        Each column's gene: a list, or a Series or dict by probe name, which also works after a filter.
    method
        ``"max_mean"`` or ``"max_variance"`` keeps the probe with the largest training mean or variance;
        ``"mean"`` averages the probes, with missing values at their probe's training mean.

    Attributes
    ----------
    gene_ids_, best_
        The genes, and the position of each one's best probe.

    Examples
    --------
    >>> probes = pd.DataFrame({"p1": [1, 2], "p2": [5, 6], "p3": [0, 9]})
    >>> gs.pp.CollapseProbes(["TP53", "TP53", None]).fit_transform(probes)
       TP53
    0     5
    1     6
    """

    stored = (*GeneTransformer.stored, "gene_ids_", "best_", "probes_", "means_", "gene_of_probe_")

    def __init__(self, gene_ids: Column, method: str = "max_mean") -> None:
        self.gene_ids = gene_ids
        self.method = method

    def _ids(self) -> pd.Series:
        ids = pd.Series(self.gene_ids)
        if self._names is not None and ids.index.is_unique and ids.index.isin(self._names).any():
            ids = ids.reindex(self._names)
        if len(ids) != self.n_features_in_:
            raise InputError(f"gene_ids has {len(ids)} ids for {self.n_features_in_} columns. Give one for each.")
        text = ids.convert_dtypes().astype("string").str.strip().reset_index(drop=True)
        text = text[text.notna() & ~text.isin(["", "---", "NA"])]
        if text.empty:
            raise InputError("gene_ids names no gene for any probe. Give a column of symbols or Entrez ids.")
        return text

    def fit(self, X: Matrix, y: Column = None) -> Self:
        """Choose each gene's probe."""
        check_choice("method", self.method, ["max_mean", "max_variance", "mean"])
        moments = class_moments(self._learn_input(X))
        ids, merit = self._ids(), moments.variance if self.method == "max_variance" else moments.mean
        probes = ids.index.to_numpy()
        table = pd.DataFrame({"gene": ids, "probe": self._genes(probes)})
        table["merit"] = np.where(moments.count > 0, merit, np.nan)[0, probes]
        best = table.sort_values(["merit", "probe"], ascending=[False, True]).drop_duplicates("gene").sort_index()
        self.gene_ids_, self.best_ = best["gene"].to_numpy(dtype=object), best.index.to_numpy()
        self.probes_, self.means_, self.gene_of_probe_ = probes[:0], np.empty(0), probes[:0]
        if self.method == "mean":
            self.probes_, self.means_ = probes, moments.mean[0, probes]
            self.gene_of_probe_ = pd.Index(self.gene_ids_).get_indexer(ids)
        return self

    def transform(self, X: Matrix) -> Matrix:
        """Return one column for each gene."""
        self._check_fitted()
        if self.method != "mean":
            return self._named(self._new_values(X, self.best_), self.gene_ids_, X)
        genes = self.gene_of_probe_
        averaging = sparse.csr_matrix((1 / np.bincount(genes)[genes], (np.arange(len(genes)), genes)))
        return self._named(
            filled(in_memory(self._new_values(X, self.probes_)), self.means_) @ averaging, self.gene_ids_, X
        )

    def get_feature_names_out(self, input_features: Column = None) -> Array:
        """The genes."""
        self._check_fitted()
        return self.gene_ids_
