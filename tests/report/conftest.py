import numpy as np
import pandas as pd
import pytest
from anndata import AnnData

import genesift as gs


@pytest.fixture(scope="session")
def awkward(tmp_path_factory):
    """An ordinary study whose names hold markup, quotes, slashes and accents; and its report."""
    classes = ["<script>alert(1)</script>", 'BCR/ABL "très" l\'été']
    names = ["</td><img src=x onerror=alert(2)>", "a/b", 'Ångström\'s "q"', "{{ 7*7 }}", r"$\x$ &amp;"]
    rng, y = np.random.default_rng(0), np.arange(30) % 2
    X = rng.normal(size=(30, 40))
    X[y == 0, :5] += 3
    obs = pd.DataFrame({"<b>kind</b>": np.array(classes)[y]}, index=[f"<s{i}>" for i in range(30)])
    adata = AnnData(X, obs, pd.DataFrame(index=names + [f"g{j}" for j in range(35)]))
    sets = {"<i>marked</i>": names, **{f"set {k}": list(adata.var_names[5 * k :][:5]) for k in range(1, 8)}}
    gs.tl.rank_genes(adata, "<b>kind</b>", ["ttest", "ks"], key_added="<em>")
    gs.tl.fit_signature(adata, "<b>kind</b>", "ttest", n_genes=5)
    gs.tl.cross_validate(adata, "<b>kind</b>", gs.SignatureClassifier("ttest", n_genes=5), cv=3, n_repeats=1)
    gs.tl.shrunken_centroids(adata, "<b>kind</b>", outer_cv=None, permutations=5)
    gs.tl.stam(adata, "<b>kind</b>", ontology=sets, outer_cv=3)
    gs.tl.enrich(adata, "fit_signature", sets)
    path = tmp_path_factory.mktemp("awkward") / "report.html"
    gs.write_report(adata, path)
    return adata, path, [*classes, *names, "<i>marked</i>"]
