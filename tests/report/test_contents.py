"""What the page holds for its views and downloads, and what it must not hold."""

import re

import anndata
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import sparse

import genesift as gs
from genesift.cli import main

SETS = {f"set {k}": [f"g{j}" for j in range(5 * k, 5 * k + 5)] for k in range(12)}
#: No packed or drawn text has these letters by chance.
PATIENT = "pt~"


@pytest.fixture
def written(tmp_path, page_data):
    def write(adata, **options):
        gs.write_report(adata, tmp_path / "report.html", **options)
        return (tmp_path / "report.html").read_text("utf-8"), page_data(tmp_path / "report.html")

    return write


def _within_a_step(found, expected):
    """Half of 1/254 of each gene's range, and the rounding of two 32-bit numbers."""
    allowed = (np.nanmax(expected, axis=0) - np.nanmin(expected, axis=0)) / 508 + 1e-5
    np.testing.assert_array_equal(np.isnan(found), np.isnan(expected))
    assert not (abs(found - expected) > allowed).any()


def test_values_and_tables_are_whole(annotated, written):
    adata = annotated(missing=0.05)
    gs.tl.rank_genes(adata, "kind", "ttest")
    _, data = written(adata)
    (plot,) = data["plots"]
    _within_a_step(plot["values"], adata.X)
    assert [plot["groups"][code]["name"] for code in plot["codes"]] == list(adata.obs["kind"])
    stored = gs.get.table(adata).astype({"highest_in": object}).reset_index()
    pd.testing.assert_frame_equal(data["tables"]["rank_genes.genes"], stored, check_dtype=False, check_exact=True)


@pytest.mark.parametrize(
    "analyse", [lambda a: gs.tl.rank_genes(a, "kind", "ttest"), lambda a: gs.tl.cluster(a, 2, axis="samples")]
)
def test_counts_are_shown_as_the_analysis_scaled_them(written, analyse):
    counts = np.random.default_rng(0).poisson(np.geomspace(1, 900, 80) * np.linspace(1, 3, 20)[:, None])
    adata = anndata.AnnData(sparse.csr_matrix(counts.astype(float)), {"kind": ["a", "b"] * 10})
    analyse(adata)
    depths = counts.sum(axis=1, keepdims=True)
    (plot,) = written(adata)[1]["plots"]
    _within_a_step(plot["values"], np.log2(1 + counts / depths * np.median(depths)))
    assert plot["scale"].startswith("log₂")


def test_a_large_study_is_cut_down_and_says_so(annotated, written, monkeypatch):
    monkeypatch.setattr("genesift.report.gene_values._MOST_VALUES", 60 * 30)
    monkeypatch.setattr("genesift.report.tables._MOST_ROWS", 50)
    adata = annotated(200)
    adata.obs["kind"] = ["rare"] * 6 + ["usual"] * 194
    gs.tl.rank_genes(adata, "kind", "ttest")
    gs.tl.cross_validate(adata, "kind", gs.SignatureClassifier("ttest", n_genes=5, C=1), cv=3, n_repeats=1)
    text, data = written(adata)
    (plot,) = data["plots"]
    assert np.bincount(plot["codes"]).tolist() == [6, 24]
    _within_a_step(plot["values"], adata[plot["samples"]].X)
    assert "A random 30 of the 200 samples" in plot["note"]
    assert "The page holds the first 50 of 200 rows" in text
    assert len(data["tables"]["rank_genes.genes"]) == 60


@pytest.mark.parametrize(
    ("names", "options", "positive"),
    [
        (["ALL", "AML"], {}, "AML"),
        (["ALL", "AML"], {"classes": ["AML", "ALL"]}, "ALL"),
        (["case", "control"], {}, "case"),
        (["ALL", "AML"], {"positive": "ALL", "ontology": SETS}, "ALL"),
    ],
)
def test_one_class_is_positive_and_red_throughout(annotated, written, names, options, positive):
    adata = annotated(effect=2)
    adata.obs["kind"] = adata.obs["kind"].map(dict(zip(["BCR/ABL", "NEG"], names, strict=True)))
    only = ["rank", "signature", "validate", "centroids", *["stam"] * ("positive" in options)]
    gs.run(adata, "kind", selector="ttest", n_genes=6, folds=3, repeats=1, only=only, **options)
    for key in {"cross_validate", "shrunken_centroids", "stam"} & set(gs.get.results(adata)):
        ax = gs.pl.roc(adata, key)
        assert (ax.get_title("left"), ax.lines[0].get_color()) == (f"Recognising {positive}", "#D55E00")
    reds = [line.get_label() for line in gs.pl.volcano(adata).lines if line.get_color() == "#D55E00"]
    assert [text.split()[-1] for text in reds] == [positive]
    text, data = written(adata)
    assert f"Weight for {positive}<" in text
    weights = data["tables"]["fit_signature.genes"].set_index("gene")[f"weight_{positive}"]
    means = adata.to_df().groupby(adata.obs["kind"] == positive).mean()
    np.testing.assert_array_equal(weights > 0, (means.loc[True] > means.loc[False])[weights.index])


def test_a_signature_stored_with_one_weight_is_turned_too(annotated, written):
    adata = annotated(effect=2)
    gs.tl.fit_signature(adata, "kind", "ttest", n_genes=5, classes=["NEG", "BCR/ABL"])
    tables = adata.uns["fit_signature"]["tables"]
    tables["genes"] = tables["genes"][["rank", "weight"]]
    shown = written(adata)[1]["tables"]["fit_signature.genes"]
    np.testing.assert_array_equal(shown["weight_BCR/ABL"], -tables["genes"]["weight"])


def test_numbers_with_a_gap_serve_as_classes(annotated, written):
    adata = annotated(effect=2)
    adata.obs["kind"] = (adata.obs["kind"] == "NEG").astype(float).mask(np.arange(adata.n_obs) == 0)
    gs.run(adata, "kind", selector="ttest", n_genes=5, only=["signature", "processes"], ontology=SETS)
    text, data = written(adata)
    assert 'data-name="rank_gene_sets.gene_sets"' in text
    assert [group["colour"] for group in data["plots"][0]["groups"]] == ["#0072B2", "#D55E00"]


def _patients(adata, prefix=PATIENT):
    adata.obs_names = [f"{prefix}{i}" for i in range(adata.n_obs)]
    return adata


def _classes(make):
    """With a duplicate, an outlier and a class too small to keep, which the audit and the warnings name."""
    adata, test = _patients(make(effect=2)), _patients(make(12, effect=2, seed=1), f"{PATIENT}new")
    adata.X[1], adata.X[2] = adata.X[0], adata.X[2] * 9
    adata.obs.iloc[[1, 3], 0] = [adata.obs.iloc[0, 0], "lone"]
    with pytest.warns(match=PATIENT):
        gs.run(adata, "kind", test=test, selector="ttest", n_genes=5, folds=3, repeats=1, ontology=SETS)
    adata.uns["genesift_notes"] |= {"warnings": f"{PATIENT}3 is odd", "skipped": {"purity": f"{PATIENT}4 is empty"}}
    gs.tl.predict(adata, gs.get.model(adata, "stam"))
    return adata


def _scores(make):
    adata = _patients(make())
    adata.obs = adata.obs.assign(days=np.exp(adata.X[:, 0] / 2), died=np.arange(adata.n_obs) % 4 > 0)
    gs.tl.cross_validate(adata, gs.Survival("days", "died"), cv=3, n_repeats=1)
    gs.tl.fit_signature(adata, gs.Survival("days", "died"), n_genes=5)
    gs.tl.cross_validate(adata, gs.Continuous("days"), cv=3, n_repeats=1, key_added="number")
    return adata


def _clusters(make):
    adata = _patients(make(14))
    adata.obs["name"] = adata.obs_names
    for axis in "genes", "samples":
        gs.tl.cluster(adata, 2, axis=axis, key_added=axis)
        gs.tl.cluster_stability(adata, axis, n_replicas=3, key_added=f"{axis}_stable")
    gs.tl.cluster_agreement(adata, "samples", "name")
    gs.tl.extend_clusters(adata, "samples")
    return adata


#: The figures whose marks are single samples.
OF_SAMPLES = {"signature_genes", "pca", "class_probabilities", "symptoms", "relations", "kaplan_meier", "predicted"}
OF_SAMPLES |= {"cluster_profiles", "cluster_agreement"}


@pytest.mark.parametrize("study", [_classes, _scores, _clusters])
def test_without_sample_values_no_sample_is_in_the_page(annotated, written, study):
    adata = study(annotated)

    def traces(text, data):
        tables = "".join(table.to_csv() for table in data["tables"].values())
        figures = set(re.findall(r'<figure [^>]*data-name="[^."]*\.(\w+)', text))
        named = [PATIENT in part for part in (text, tables, str(data["samples"]), str(data["plots"]))]
        return [*named, bool(figures & OF_SAMPLES), any(len(plot["values"]) == adata.n_obs for plot in data["plots"])]

    assert all(traces(*written(adata))[:5])
    text, data = written(adata, sample_values=False)
    assert not any(traces(text, data))
    assert "holds no sample&#39;s name, call or value" in text
    assert all(len(table) != adata.n_obs and "predicted" not in table for table in data["tables"].values())
    assert all(plot["kind"] == "spread" and not {"x", "codes"} & set(plot) for plot in data["plots"])


def test_without_sample_values_a_gene_has_its_groups_means(annotated, written):
    adata = annotated(20)
    adata.obs["kind"] = ["a"] * 9 + ["b"] * 9 + ["pair"] * 2
    gs.tl.rank_genes(adata, "kind", "ttest")
    (plot,) = written(adata, sample_values=False)[1]["plots"]
    groups = adata.to_df().groupby(adata.obs["kind"])
    mean, sd = groups.mean().to_numpy(copy=True), groups.std().to_numpy()
    mean[2] = np.nan
    _within_a_step(plot["values"], np.stack([mean - sd, mean, mean + sd], axis=1).reshape(9, -1))
    with pytest.raises(gs.InputError, match="sample_values"):
        gs.write_report(adata, "report.html", sample_values="no")


def test_the_command_can_leave_samples_out(annotated, tmp_path):
    _patients(annotated()).write_h5ad(tmp_path / "study.h5ad")
    arguments = ["run", str(tmp_path / "study.h5ad"), "--groupby=kind", "--only=centroids", f"--out={tmp_path / 'out'}"]
    assert CliRunner().invoke(main, [*arguments, "--no-sample-values"]).exit_code == 0
    assert PATIENT not in (tmp_path / "out" / "report.html").read_text("utf-8")
    assert PATIENT in (tmp_path / "out" / "tables" / "shrunken_centroids.calls.tsv").read_text("utf-8")
