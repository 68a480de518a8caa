"""Selectors, signatures and preprocessing.

A selector's time includes its p-values and its ranking. Its note gives the peak extra memory in copies of X.
"""

import warnings
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from anndata import AnnData
from fast_select import ReliefF
from scipy import stats
from sklearn.feature_selection import SelectKBest, f_classif, r_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import genesift as gs
from genesift.selection import FUSED, METHODS

from .harness import Row, annotated, microarray, peak_bytes, r_numbers, timed

AIMS = {"ttest": 3, "fisher": 3, "correlation": 3, "kruskal": 4, "ks": 100, "relieff": 2.5, "svm_rfe": 15, "fusion": 25}
LIMMA = """
x <- matrix(rnorm(146 * 54613), ncol = 146); design <- cbind(1, seq_len(146) %% 2)
cat(min(replicate(2, system.time(limma::eBayes(limma::lmFit(x, design)))[[3]])))
"""


def illico(adata: AnnData) -> None:
    import illico

    illico.asymptotic_wilcoxon(adata, True, "label", n_threads=2)


def svc_loop(X: np.ndarray, y: np.ndarray) -> None:
    Z = StandardScaler().fit_transform(X)
    while Z.shape[1] > 1:
        weights = (SVC(kernel="linear").fit(Z, y).coef_ ** 2).sum(axis=0)
        Z = Z[:, np.sort(np.argsort(weights)[max(len(weights) // 10, 1) :])]


def numpy_srss(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    centred = X - X.mean(axis=0)
    return sum(r_regression(X, v) ** 2 for v in (y, *np.linalg.eigh(centred @ centred.T)[1][:, -2:].T))


def peers(X: np.ndarray, y: np.ndarray) -> dict[str, tuple[str, Callable[[], object]]]:
    """The peers take no missing values, so they get the gaps filled beforehand, untimed."""
    X = np.nan_to_num(X)
    f_test, adata = ("sklearn f_classif", partial(f_classif, X, y)), annotated(X, y)
    rests = range(1 if y.max() == 1 else y.max() + 1)
    return dict.fromkeys(["ttest", "fisher", "correlation", "pearson"], f_test) | {
        "kruskal": ("illico", partial(illico, adata)),
        "ks": ("scipy ks_2samp", lambda: [stats.ks_2samp(X[y == k], X[y != k]) for k in rests]),
        "relieff": ("fast-select", lambda: ReliefF(100, discrete_limit=2, n_neighbors=10, backend="cpu").fit(X, y)),
        "svm_rfe": ("sklearn SVC loop", partial(svc_loop, X, y)),
        "srss": ("NumPy and sklearn", partial(numpy_srss, X, y)),
    }


def selectors(name: str, X: np.ndarray, y: np.ndarray, methods: list[str], main: bool = False) -> Iterator[Row]:
    others = {
        method: (peer, timed(call, 0.3, warm=method not in ("ks", "svm_rfe")))
        for method, (peer, call) in peers(X, y).items()
    }
    others["fusion"] = "sum of the seven peers", sum(others[method][1] for method in FUSED if method in others)
    if main:
        others["moderated_t"] = "limma", r_numbers(LIMMA)[0]
    for method in methods:
        fit, peer = partial(gs.GeneSelector(method).fit, X, y), others.get(method, ("", None))
        aim = AIMS.get(method, 2) if main else 2
        yield Row(method, "estimator", name, timed(fit), *peer, aim, f"{peak_bytes(fit) / X.nbytes:.1f} copies")
    adata = annotated(X, y)
    for method in ["ttest", "kruskal", "fusion"] if main else ["ttest"]:
        yield Row(
            f"rank_genes, {method}",
            "tl",
            name,
            timed(partial(gs.tl.rank_genes, adata, "label", method)),
            *others[method],
        )
    if main:
        first, second = X[y == 0].T[:2000], X[y == 1].T[:2000]
        loop = timed(lambda: [*map(stats.ks_2samp, first, second)], warm=False) * X.shape[1] / 2000
        ours = timed(partial(gs.GeneSelector("ks").fit, X, y))
        yield Row("ks", "estimator", name, ours, "ks_2samp gene by gene", loop, 100, "peer scaled from 2,000 genes")


def signatures(name: str, X: np.ndarray, y: np.ndarray) -> Iterator[Row]:
    steps = make_pipeline(SelectKBest(), StandardScaler(), LogisticRegression(class_weight="balanced"))
    grid = {"selectkbest__k": [5, 10, 20, 30, 50, 75, 100], "logisticregression__C": [0.003, 0.01, 0.03, 0.1, 0.3, 1]}
    peer = "sklearn grid search, F-test", timed(lambda: GridSearchCV(steps, grid).fit(X, y), warm=False)
    for selector, classifier in ("ttest", "plr"), ("ttest", "svm"), ("ttest", "svm_rbf"), ("fusion", "plr"):
        fit = partial(gs.SignatureClassifier(selector, classifier).fit, X, y)
        yield Row(
            f"signature, {selector}, {classifier}",
            "estimator",
            name,
            timed(fit),
            *(peer if classifier == "plr" else ()),
        )
    adata, fixed = annotated(X, y), gs.SignatureClassifier("ttest", n_genes=10, C=1)
    yield Row("fit_signature", "tl", name, timed(lambda: gs.tl.fit_signature(adata, "label")), *peer)
    ours = timed(lambda: gs.tl.cross_validate(adata, "label", fixed, n_repeats=1))
    theirs = timed(lambda: cross_val_predict(steps, X, y, cv=10, method="predict_proba"))
    yield Row("cross_validate, 10 genes", "tl", name, ours, "sklearn", theirs, note="ours adds the error curve")
    for tool in gs.tl.cluster_purity, gs.tl.error_curve:
        yield Row(f"{tool.__name__}, defaults", "tl", name, timed(partial(tool, adata, "label"), warm=False))


def preprocessing() -> Iterator[Row]:
    import scanpy as sc

    rng, name = np.random.default_rng(0), "146 x 54,613"
    counts = rng.poisson(rng.gamma(0.5, 100, 54_613), (146, 54_613)).astype(float)
    holed = np.where(rng.random(counts.shape) < 0.02, np.nan, counts)

    def scanpy_cpm() -> None:
        sc.pp.log1p(sc.pp.normalize_total(AnnData(counts.copy()), target_sum=1e6, inplace=False)["X"], base=2)

    for step, X, peer, call in [
        (gs.pp.LogCPM(), counts, "scanpy", scanpy_cpm),
        (gs.pp.AutoScale(), counts, "scanpy", scanpy_cpm),
        (gs.pp.Log(offset=1), counts, "scanpy", lambda: sc.pp.log1p(counts, base=2, copy=True)),
        (gs.pp.Clip(5, 500), counts, "", None),
        (gs.pp.Impute(), holed, "sklearn", lambda: SimpleImputer().fit_transform(holed)),
        (gs.pp.VariationFilter(n_top=2000), counts, "NumPy", lambda: counts[:, counts.var(axis=0).argsort()[-2000:]]),
        (gs.pp.CollapseProbes(np.arange(54_613) // 3), counts, "", None),
    ]:
        yield Row(
            type(step).__name__, "estimator", name, timed(partial(step.fit_transform, X)), peer, call and timed(call)
        )


def rows() -> Iterator[Row]:
    warnings.simplefilter("ignore")  # the peers'
    yield from selectors("146 x 54,613", *microarray(), [*METHODS, "fusion"], main=True)
    some = ["ttest", "kruskal", "ks", "relieff", "svm_rfe", "fusion"]
    yield from selectors("40 x 2,000", *microarray(40, 2000), some)
    X, y = microarray(600, 5000, 9)
    X = np.asfortranarray(np.where(np.random.default_rng(0).random(X.shape) < 0.02, np.nan, X.round(1)))
    yield from selectors("600 x 5,000, 9 classes, ties, gaps, Fortran order", X, y, some)
    yield from signatures("100 x 12,000", *microarray(100, 12_000))
    yield from preprocessing()
