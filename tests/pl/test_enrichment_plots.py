import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from matplotlib import pyplot

import genesift as gs

GENES = [f"g{n}" for n in range(60)]
SETS = {"costs $1_{ or $2": GENES[:20], "nearly the same": GENES[:19], "long " * 30: GENES[20:40], "all": GENES}


def study(clusters):
    texts = ["kinase"] * 20 + ["channel"] * 40
    adata = AnnData(np.zeros((1, 60)), var=pd.DataFrame({"cluster": clusters, "description": texts}, index=GENES))
    gs.tl.enrich(adata, gene_sets=SETS)
    gs.tl.text_profiles(adata)
    return adata


def labels(ax):
    ax.figure.canvas.draw()
    return [text.get_text() for text in ax.get_yticklabels()]


def test_bars_are_the_significant_distinct_terms():
    adata = study(np.arange(60) // 20)
    ax = gs.pl.enrichment(adata)
    assert [text[:9] for text in labels(ax)] == [r"costs \$1", "long long"]
    q = gs.get.table(adata, "enrich").groupby("cluster")["q_value"].min()[:2]
    np.testing.assert_allclose([bar.get_width() for bar in ax.patches], -np.log10(q))
    given = pyplot.subplots()[1]
    assert gs.pl.text_profiles(adata, cluster=0, ax=given) is given
    assert labels(given) == ["kinase"]
    with pytest.raises(gs.InputError, match="Unknown cluster '7'"):
        gs.pl.enrichment(adata, cluster=7)


@pytest.mark.parametrize("clusters", [np.arange(60) % 3, np.zeros(60, int)])
def test_no_finding_is_said(clusters):
    ax = gs.pl.enrichment(study(clusters))
    ax.figure.canvas.draw()
    assert "No term is significant" in ax.get_title("left")
