import anndata
import numpy as np
import pandas as pd
import pytest

import genesift as gs
from genesift.tl._promoters import carriers


def run_all(adata, promoters):
    gs.tl.find_motifs(adata, "cluster", promoters)
    gs.tl.scan_motifs(adata, "cluster", promoters, ["GGATTACC", "ACGCGT", "ACGCGT", "A" * 25])
    gs.tl.motif_coherence(adata, n_permutations=199)


def assert_survives_h5ad(adata, path):
    gs.write(adata, path)
    again = anndata.read_h5ad(path)
    for key in gs.get.results(adata):
        assert again.varm[key].to_dict() == adata.varm[key].to_dict()
        for name in gs.get.table_names(adata, key):
            assert gs.get.table(again, key, name).to_csv() == gs.get.table(adata, key, name).to_csv()
    return again


def test_results_survive_h5ad_and_are_drawn(dna, tmp_path):
    adata, promoters = dna.study()
    adata.var["cluster"] = adata.var["cluster"].replace("a", "G2/M $x$")
    run_all(adata, promoters)
    again = assert_survives_h5ad(adata, tmp_path / "a.h5ad")
    assert carriers(again)["G2/M $x$:GGATTACC"][:32].all()
    assert list(carriers(again, "scan_motifs"))[1:3] == ["ACGCGT", "ACGCGT (2)"]
    logo = gs.pl.motif_logo(again)
    tall = [patch for patch in logo.patches if patch.get_path().get_extents().height > 1.5]
    assert len(tall) == 8
    assert [patch.get_facecolor() == tall[0].get_facecolor() for patch in tall] == [b == "G" for b in "GGATTACC"]
    top = gs.get.table(again, "find_motifs").iloc[0]
    enrichment, coherence = gs.pl.motif_enrichment(again), gs.pl.motif_coherence(again)
    assert enrichment.collections[2].get_offsets().tolist() == [[100 * top["n_overlap"] / 40, 0]]
    assert coherence.collections[2].get_offsets()[0, 0] == gs.get.table(again, "motif_coherence")["coherence"][0]
    for ax in logo, enrichment, coherence:
        ax.figure.canvas.draw()


@pytest.mark.filterwarnings("ignore:There are hardly any")
def test_clusters_too_small_to_search_give_empty_results(dna, tmp_path):
    adata, promoters = dna.study(n_cluster=3, n_genes=7, n_planted=3)
    with pytest.warns(gs.GenesiftWarning, match="Skipped 2"):
        run_all(adata, promoters)
    again = assert_survives_h5ad(adata, tmp_path / "a.h5ad")
    assert gs.get.table(again, "find_motifs").empty
    assert gs.pl.motif_enrichment(again).texts[0].get_text() == "No motif was tested"
    assert gs.pl.motif_coherence(again).texts[0].get_text() == "No motif was tested"


@pytest.mark.filterwarnings("ignore::anndata.ImplicitModificationWarning")
def test_a_view_gets_the_results_and_its_parent_does_not(dna):
    adata, promoters = dna.study()
    view = adata[:, :150]
    run_all(view, promoters)
    assert len(gs.get.results(view)) == len(view.varm) == 3
    assert not adata.uns
    assert not adata.varm


def test_probes_of_one_gene_count_once_and_labels_may_be_missing(dna):
    adata, promoters = dna.study()
    probes = anndata.concat([adata, adata[:, :10]], axis=1, keys=["p", "q"], index_unique="_")
    probes.var["symbol"] = [name[:4].upper() for name in probes.var_names]
    probes.var["number"] = np.where(probes.var["cluster"] == "a", 1, np.nan)
    named = {f"id{number}|{gene}": text for number, (gene, text) in enumerate(promoters.items())}
    gs.tl.scan_motifs(probes, "number", named, "GGATTACC")
    table = gs.get.table(probes, "scan_motifs")
    assert table[["cluster", "n_cluster", "n_background"]].to_numpy().tolist() == [["1", 40, 200]]
    assert probes.varm["scan_motifs"]["GGATTACC"][200:].all()


def test_names_that_differ_only_by_case_keep_their_own_promoters():
    adata = anndata.AnnData(var=pd.DataFrame(index=["dl", "Dl", "DL"]))
    gs.tl.scan_motifs(adata, None, {"dl": "ACGCGT", "Dl": "AAAAAA"}, "ACGCGT")
    assert adata.varm["scan_motifs"]["ACGCGT"].tolist() == [True, False, False]
    assert adata.var["scan_motifs_has_promoter"].tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda a, p: gs.tl.find_motifs(a, "cluster", {"YAL001C": "ACGT"}), "matches a gene.*'YAL001C'.*'g000'"),
        (lambda a, p: gs.tl.find_motifs(a, "cluster", "absent.fa"), "absent.fa does not exist"),
        (lambda a, p: gs.tl.find_motifs(a, "cluster", list(p.values())), "FASTA path or a dict"),
        (lambda a, p: gs.tl.find_motifs(a, "clutser", p), "Did you mean 'cluster'"),
        (lambda a, p: gs.tl.find_motifs(a, "cluster", p, clusters="z"), "Unknown cluster"),
        (lambda a, p: gs.tl.find_motifs(a, "cluster", p, width=(12, 8)), "width"),
        (lambda a, p: gs.tl.find_motifs(a, "cluster", p, background="genome"), "background"),
        (lambda a, p: gs.tl.scan_motifs(a, "cluster", p, "ACGT", site_p=5), "site_p"),
        (lambda a, p: gs.tl.scan_motifs(a, "cluster", p, "ACGT", key_added="a/b"), "key_added"),
        (lambda a, p: gs.tl.scan_motifs(a, "cluster", p, []), "motifs is empty"),
        (lambda a, p: gs.tl.motif_coherence(a), "find_motifs"),
        (lambda a, p: gs.tl.motif_coherence(a, "ACGCGT"), "give promoters"),
        (lambda a, p: gs.tl.motif_coherence(a, "ACGCGT", p, percentile=0), "percentile"),
    ],
)
def test_bad_input_gets_a_clear_error_and_changes_nothing(dna, call, message):
    adata, promoters = dna.study(n_genes=60)
    with pytest.raises(gs.InputError, match=message):
        call(adata, promoters)
    assert (dict(adata.uns), list(adata.varm), list(adata.var)) == ({}, [], ["cluster"])
