import base64
import json
import re
import zlib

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
    others = ["</script><!-- -->", "=1+1", "SEPT9", "__proto__", "a&sample=b#c+d 5%", "tab\there", "基因\x01"]
    rng, y = np.random.default_rng(0), np.arange(30) % 2
    X = rng.normal(size=(30, 40))
    X[y == 0, :5] += 3
    obs = pd.DataFrame({"<b>kind</b>": np.array(classes)[y]}, index=[f"<s{i}>" for i in range(30)])
    adata = AnnData(X, obs, pd.DataFrame(index=names + others + [f"g{j}" for j in range(28)]))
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


@pytest.fixture(scope="session")
def page_data():
    """Read what a report packed for its script, without genesift's help."""

    def unpacked(text):
        return zlib.decompress(base64.b64decode(text))

    def frame(packed):
        columns, places = json.loads(unpacked(packed["columns"])), np.frombuffer(unpacked(packed["numbers"]), np.uint8)
        numbers = iter(places.reshape(8, -1).T.copy().view("<f8").reshape(-1, packed["length"]))
        return pd.DataFrame(
            {
                column["name"]: np.array([*column["texts"], ""])[column["codes"]]
                if "texts" in column
                else next(numbers)
                for column in columns
            }
        )

    def read(path):
        page = json.loads(re.search(r"^const PAGE = (.*);$", path.read_text("utf-8"), re.MULTILINE)[1])
        for plot in page["plots"]:
            low, step = np.frombuffer(unpacked(plot.pop("scales")), "<f4").reshape(-1, 2).T
            levels = np.frombuffer(unpacked(plot.pop("levels")), np.uint8).reshape(len(low), -1).T
            plot["values"] = np.where(levels == 255, np.nan, low + step * levels)
        tables = {table["name"]: frame(table["frame"]) for table in page["tables"]}
        return page | {"tables": tables} | {name: json.loads(unpacked(page[name])) for name in ("genes", "samples")}

    return read
