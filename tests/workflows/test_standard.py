"""gs.run, and the one evaluation behind its three classifiers."""

import pandas as pd
import pytest

import genesift as gs

SETS = {f"set {k}": [f"g{j}" for j in range(5 * k, 5 * k + 5)] for k in range(12)}
CLASSIFIERS = ["cross_validate", "shrunken_centroids", "stam"]


def assert_same_folds(adata):
    first, *others = (gs.get.table(adata, key, "calls").query("repeat == 0") for key in CLASSIFIERS)
    assert list(first.columns) == ["sample", "repeat", "fold", "label", "predicted", "p_BCR/ABL", "p_NEG"]
    for other in others:
        assert list(other.columns) == list(first.columns)
        pd.testing.assert_frame_equal(other.iloc[:, :4], first.iloc[:, :4])
    return first["fold"].tolist()


def test_one_seed_gives_the_three_classifiers_the_same_folds(annotated):
    adata, folds = annotated(), []
    adata.obs["patient"] = [f"p{i // 2}" for i in range(adata.n_obs)]
    for options in {}, {"random_state": 3}, {"groups": "patient"}:
        gs.tl.cross_validate(adata, "kind", gs.SignatureClassifier("ttest", n_genes=5, C=1), **options)
        gs.tl.shrunken_centroids(adata, "kind", **options)
        gs.tl.stam(adata, "kind", ontology=SETS, **options)
        folds.append(assert_same_folds(adata))
    assert folds[0] != folds[1] != folds[2]


def test_run_stores_what_the_tools_would(annotated):
    adata = annotated(effect=2)
    done = gs.run(adata, "kind", selector="ttest", folds=3, ontology=SETS, random_state=2, copy=True)
    assert not adata.uns
    assert set(gs.get.results(done)) >= {"rank_genes", "fit_signature", "cluster_purity", *CLASSIFIERS}
    assert_same_folds(done)
    gs.tl.shrunken_centroids(adata, "kind", outer_cv=3, random_state=2)
    pd.testing.assert_frame_equal(*(gs.get.table(data, "shrunken_centroids", "calls") for data in (adata, done)))


def test_what_the_data_does_not_allow_is_skipped_unless_asked_for(annotated, tmp_path):
    adata = annotated()
    with pytest.warns(gs.GenesiftWarning, match="Skipped molecular symptoms"):
        gs.run(adata, "kind", selector="ttest", folds=3, repeats=1, settings={"cluster_purity": {"max_genes": 3}})
    assert "stam" not in gs.get.results(adata)
    assert len(gs.get.table(adata, "cluster_purity")) == 3
    with pytest.raises(gs.InputError, match="'g0'"):
        gs.run(adata, "kind", only="stam")
    with pytest.raises(gs.InputError, match="Did you mean 'stam'"):
        gs.run(adata, "kind", only="stan")
