"""The selectors against limma, genefilter and base R's tests."""

import numpy as np
import pandas as pd
from anndata import AnnData

from ..._base.errors import check_count
from ..._base.types import Record
from .result import CheckResult, compare, log_p
from .session import dense_data, run_in_r

#: For each entry of R's result: our selector's arguments, and R's function for two classes and for more.
_PAIRS: dict[str, tuple[Record, str, str]] = {
    "moderated_t": ({"method": "moderated_t"}, "limma::eBayes", "limma::eBayes"),
    "pooled_ttest": ({"method": "ttest", "equal_var": True}, "genefilter::rowttests", "genefilter::rowFtests"),
    "ttest": ({"method": "ttest"}, "t.test", "oneway.test"),
    "kruskal": ({"method": "kruskal"}, "kruskal.test", "kruskal.test"),
    "ks": ({"method": "ks"}, "ks.test", "ks.test"),
    "pearson": ({"method": "pearson"}, "cor.test", "lm"),
    "fisher": ({"method": "fisher"}, "the formula in R", "the formula in R"),
    "correlation": ({"method": "correlation"}, "the formula in R", "the formula in R"),
}
_ALL_GENES = ("moderated_t", "pooled_ttest")
#: limma solves for its prior by an iteration that stops at a relative step of 1e-8.
_LIMMA_TOLERANCE = 1e-6


def check_selectors(
    adata: AnnData, groupby: str, *, layer: str | None = None, n_genes: int = 500, max_samples: int = 500
) -> CheckResult:
    """Compare the selectors' scores and p-values with those of limma, genefilter and base R's tests.

    ``relieff``, ``stepwise``, ``svm_rfe`` and ``srss`` have no counterpart there, and are not compared.

    Parameters
    ----------
    groupby, layer
        The column of ``obs`` with the classes, and the layer with the values.
    n_genes
        limma and genefilter get all genes. Base R tests one at a time, so it gets this many: the best tenth by
        Welch's test, and the rest drawn with a fixed seed.
    max_samples
        Beyond this many samples, both sides get the same stratified sample.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> gs.r.check_selectors(adata[:, :500], "mll", n_genes=50).passed
    True
    """
    from ...selection import GeneSelector

    n_genes = check_count("n_genes", n_genes)
    data = dense_data(adata, groupby, layer, max_samples)
    ours = {
        name: GeneSelector(**arguments).fit(data.X, data.study.outcome.codes)
        for name, (arguments, _, _) in _PAIRS.items()
    }
    best, rest = np.split(np.argsort(ours["ttest"].ranks_), [n_genes // 10])
    sampled = np.concatenate([best, np.random.default_rng(0).permutation(rest)])[:n_genes]
    theirs = run_in_r(
        "selectors", x=data.X, y=data.study.outcome.codes, sampled=sampled + 1, p_values=ours["ttest"].pvalues_
    )

    several = len(data.study.outcome.classes) > 2
    rows, testable = [], np.atleast_1d(theirs["testable"])
    for name, (_, *functions) in _PAIRS.items():
        genes = np.arange(len(testable)) if name in _ALL_GENES else sampled
        score, p = (np.where(testable[genes], theirs[name][part], np.nan) for part in ("score", "p"))
        label = f"{name.replace('_', ' ') if name == 'pooled_ttest' else name} {{}} ({functions[several]})"
        limit = [_LIMMA_TOLERANCE] if name == "moderated_t" else []
        rows.append(compare(label.format("score"), ours[name].scores_[genes], score, *limit))
        if (p_values := ours[name].pvalues_) is None:
            continue
        if name == "ks":  # R subtracts from 1, which loses the digits of a small p
            rows.append(compare(label.format("p"), p_values[genes], p))
        else:
            rows.append(compare(label.format("log p"), log_p(p_values[genes]), log_p(p), *limit))
    rows.append(compare("log q (p.adjust)", log_p(np.asarray(ours["ttest"].qvalues_)), log_p(theirs["q"])))

    notes = [*data.notes, "relieff, stepwise, svm_rfe and srss have no counterpart in these packages."]
    if not testable.all():
        notes.append(f"Not compared: {(~testable).sum():,} genes that vary in no class, or lack two values in one.")
    return CheckResult("Selectors against limma, genefilter and base R", pd.DataFrame(rows), theirs["versions"], notes)
