import re
from html.parser import HTMLParser

import anndata
import numpy as np
import pytest
from matplotlib import pyplot
from sklearn.metrics import balanced_accuracy_score
from sklearn.neighbors import KNeighborsClassifier

import genesift as gs
from genesift.report import answer, results, words  # noqa: F401 (answer declares the sections)


class Page(HTMLParser):
    """A report's elements, and the text that its reader sees."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.pieces, self.headline = [], [], None
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join(" ".join(self.pieces).split())
        self.text = self.text[self.text.index(self.headline) :]

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.lasttag not in ("style", "script", "title") and data.strip():
            self.pieces.append(data.strip())
            if self.headline is None and self.tags[-1][1].get("class") == "headline":
                self.headline = data


@pytest.fixture
def report(tmp_path):
    def write(adata):
        gs.write_report(adata, tmp_path / "report.html")
        return Page(tmp_path / "report.html")

    return write


def test_names_stay_text_and_nothing_is_fetched(awkward):
    _, path, names = awkward
    page = Page(path)
    assert set(names) <= set(page.pieces)
    tags = [tag for tag, _ in page.tags]
    assert tags.count("script") == 1
    assert not {"i", "em"} & set(tags)
    assert "is absent" not in page.text
    for tag, attributes in page.tags:
        assert not any(name.startswith("on") for name in attributes)
        assert tag == "a" or attributes.get("xlink:href", attributes.get("href", "#")).startswith(("data:", "#"))
        assert "src" not in attributes


def test_the_answer_comes_first_and_flattering_figures_are_labelled(awkward):
    page = Page(awkward[1])
    order = [
        "balanced accuracy on unseen samples",
        "How well",
        "How sure",
        "Which genes",
        "Which processes",
        "The data",
    ]
    assert sorted(order, key=page.text.index) == order
    assert re.search(r"Principal components of the samples[^.]*\. Computed on the samples that chose", page.text)
    assert re.search(r"1\. <i>marked</i> .* Sensitivity 100% Specificity 100% Genes ", page.text)
    written = page.text[page.text.rindex("genes were tested by a linear model") :]
    for fact in ("3-fold", "5 genes", f"genesift {gs.__version__}", "seed 0", f"numpy {np.__version__}"):
        assert fact in written


@pytest.mark.filterwarnings("ignore:Names in h5ad")
def test_the_page_is_the_same_after_h5ad_and_leaves_pyplot_alone(awkward, tmp_path):
    adata, path, _ = awkward
    gs.write(adata, tmp_path / "results.h5ad")
    gs.write_report(anndata.read_h5ad(tmp_path / "results.h5ad"), tmp_path / "again.html")
    assert (tmp_path / "again.html").read_bytes() == path.read_bytes()
    assert pyplot.get_fignums() == []


def test_the_headline_is_the_held_out_accuracy_and_no_signal_comes_first(annotated, report):
    adata = annotated(90, effect=0.9)
    adata.obs["coin"] = np.random.default_rng(0).permutation(np.arange(90) % 2)
    gs.tl.cross_validate(adata, "kind", KNeighborsClassifier(), cv=3, n_repeats=1)
    calls = gs.get.table(adata, "cross_validate")
    accuracy = balanced_accuracy_score(calls["label"], calls["predicted"])
    assert report(adata).headline.startswith(f"Gene expression tells BCR/ABL from NEG with {accuracy:.0%}")
    gs.tl.cross_validate(adata, "coin", gs.SignatureClassifier("ttest"), cv=3, n_repeats=1, key_added="toss")
    gs.tl.fit_signature(adata, "coin", "ttest")
    page = report(adata)
    assert page.headline.startswith("No reliable signal: the signature (toss) did not tell 0 from 1")
    assert "do not read these as markers" in page.text
    assert "Gene expression tells BCR/ABL from NEG" in page.text


def test_a_failed_test_set_outweighs_cross_validation(annotated, report):
    adata = annotated(effect=2)
    gs.tl.cross_validate(adata, "kind", gs.SignatureClassifier("ttest"), cv=3, n_repeats=1)
    gs.tl.fit_signature(adata, "kind", "ttest", test=annotated(effect=0, seed=1))
    assert report(adata).headline.startswith("No signal confirmed")


def test_a_ranking_alone_claims_no_accuracy(annotated, report):
    for effect, opening in ((0, "No signal"), (2, "Gene expression differs significantly")):
        adata = annotated(effect=effect)
        gs.tl.rank_genes(adata, "kind", "ttest")
        page = report(adata)
        assert page.headline.startswith(opening)
        assert "Accuracy on unseen samples was not measured" in page.text


def _promoters(adata):
    rng = np.random.default_rng(0)
    return {gene: "".join(rng.choice(list("ACGT"), 60)) for gene in adata.var_names}


SETS = {f"set {k}": [f"g{j}" for j in range(5 * k, 5 * k + 5)] for k in range(12)}
ALONE = {
    "cluster_purity": lambda a: gs.tl.cluster_purity(a, "kind", "ttest", max_genes=4, n_shuffles=0),
    "error_curve": lambda a: gs.tl.error_curve(a, "kind", gs.SignatureClassifier("ttest"), cv=3, sizes=[1, 4]),
    "test set": lambda a: gs.tl.fit_signature(
        a, "kind", gs.GeneSelector("ks"), "svm_rbf", test=anndata.AnnData(a.X[::2, ::-1], a.obs[::2], a.var)
    ),
    "no gene": lambda a: gs.tl.shrunken_centroids(a, "kind", threshold=99.0, min_gap=0.9),
    "stam": lambda a: gs.tl.stam(a, "kind", ontology=SETS, outer_cv=None),
    "gene sets": lambda a: gs.tl.rank_gene_sets(a, "kind", SETS),
    "predict": lambda a: gs.tl.predict(a, gs.StAM(SETS).fit(a.to_df(), a.obs["kind"])),
    "cluster": lambda a: gs.tl.cluster(a, 3, axis="samples", key_added="mine"),
    "gap": lambda a: gs.tl.gap_statistic(a, 3, n_references=3),
    "merit": lambda a: gs.tl.figure_of_merit(a, [2, 3], max_folds=2),
    "comparison": lambda a: gs.tl.compare_clusterings(a, 2, "kmeans", n_resamples=2),
    "stability": lambda a: gs.tl.cluster_stability(a, "kind", n_replicas=3),
    "coherence": lambda a: gs.tl.cluster_coherence(a, "half", null="random", n_permutations=9),
    "list": lambda a: gs.tl.enrich(a, ["g1", "g7", "g30"], SETS),
    "scan": lambda a: gs.tl.scan_motifs(a, None, _promoters(a), "ACGT"),
    "motifs": lambda a: gs.tl.find_motifs(a, "half", _promoters(a), n_restarts=2),
    "motif coherence": lambda a: gs.tl.motif_coherence(a, "ACGT", _promoters(a), n_permutations=9),
}


@pytest.mark.parametrize("effect", [0, 2])
@pytest.mark.parametrize("name", ALONE)
def test_any_result_alone_makes_a_report(annotated, report, name, effect):
    adata = annotated(classes=3, effect=effect)
    adata.var["half"] = ["a", "b"] * 30
    ALONE[name](adata)
    page = report(adata)
    assert [tag for tag, _ in page.tags].count("h2") >= 3
    assert "is absent" not in page.text
    assert not re.search(r"\bnan\b", page.text)


def test_every_tool_has_a_section_and_a_sentence():
    assert set(gs.tl.__all__) == {name.removesuffix(results.SCORED) for name in results.PARTS}


def test_dropped_genes_cost_only_their_figures(annotated, report):
    adata = annotated()
    gs.tl.fit_signature(adata, "kind", "ttest", n_genes=3)
    page = report(adata[:, 30:])
    assert "A figure is absent. The AnnData no longer has" in page.text
    assert set(gs.get.table(adata, "fit_signature").index) <= set(page.pieces)


def test_refusals_leave_the_earlier_file(annotated, tmp_path):
    adata, path = annotated(), tmp_path / "report.html"
    path.write_text("earlier")
    with pytest.raises(gs.InputError, match="no result"):
        gs.write_report(adata, path)
    with pytest.raises(gs.InputError, match=r"\.html"):
        gs.write_report(adata, tmp_path / "data.h5ad")
    assert path.read_text() == "earlier"


def test_rounding_never_claims_perfection():
    assert [words.percent(share) for share in (1, 0.99999, 0.996, 0.5, 0)] == ["100%", "99.9%", "99.6%", "50%", "0%"]


def test_the_answer_names_only_processes_that_pass(report):
    X, ill = np.random.default_rng(0).normal(size=(60, 400)), np.arange(60) < 30
    X[ill, :10] -= 0.8
    X[ill, 10] += 5
    adata = anndata.AnnData(X, {"kind": np.where(ill, "ill", "healthy")})
    sets = {"true process": [str(n) for n in range(10)], "mere holder": [str(n) for n in range(10, 50)]}
    gs.run(adata, "kind", ontology=sets, only=["processes", "stam"], folds=2, settings={"stam": {"delta": 0.0}})
    said = report(adata).text.split("Which processes")[1][:450]
    assert "Higher in healthy: true process" in said
    assert "with no process shown behind them: 1, led by 10" in said
    assert "mere holder" not in said
