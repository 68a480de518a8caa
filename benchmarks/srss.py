"""The SRSS paper's comparison: mean test errors over 1 to 150 genes. ``python -m benchmarks.srss``."""

import pandas as pd
from anndata import AnnData

import genesift as gs

from .harness import markdown
from .studies import golub, vantveer

PREPARATIONS = {
    "Golub, as published": (golub, None),
    "Golub, floored and logged": (golub, [gs.pp.Clip(100, 16_000), gs.pp.Log(10)]),
    "van 't Veer": (vantveer, None),
}
CLASSIFIERS = {
    "plr, C = 1, unweighted": {"C": 1, "class_weight": None},
    "plr, defaults": {},
    "svm": {"classifier": "svm"},
    "svm_rbf": {"classifier": "svm_rbf"},
}


def mean_errors(train: AnnData, test: AnnData, preprocess: object, options: dict) -> list[float]:
    """For srss, then pearson."""
    errors = []
    for selector in "srss", "pearson":
        model = gs.SignatureClassifier(selector, **options)
        gs.tl.error_curve(train, "label", model, cv=None, test=test, preprocess=preprocess)
        errors.append(gs.get.table(train, "error_curve")["test_errors"].mean())
    return errors


def main() -> None:
    rows = {}
    for name, (load, preprocess) in PREPARATIONS.items():
        train, test = load()
        found = {title: mean_errors(train, test, preprocess, options) for title, options in CLASSIFIERS.items()}
        rows[f"{name} ({test.n_obs})"] = {title: "{:.1f} / {:.1f}".format(*pair) for title, pair in found.items()}
    print(markdown(pd.DataFrame(rows).T.rename_axis("study (test samples)")))


if __name__ == "__main__":
    main()
