import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import genesift as gs
from genesift.motifs.repeats import Repeats
from genesift.motifs.sequences import Sequences


def mutated(rng, text, rate):
    return "".join(rng.choice(list("ACGT")) if rng.random() < rate else base for base in text)


@given(st.integers(0, 10_000), st.integers(100, 250), st.sampled_from([300, 800]))
def test_a_shared_stretch_is_found_where_it_lies(dna, seed, width, length):
    rng = np.random.default_rng(seed)
    texts = [dna.random(rng, length) for _ in range(4)]
    source, target = rng.integers(length - width, size=2)
    stretch = texts[0][source : source + width]
    texts[2] = texts[2][:target] + stretch + texts[2][target + width :]
    repeats = Repeats.of(Sequences.encode(texts))
    assert repeats.masked(2)[target : target + width] == "N" * width
    assert repeats.shares[[0, 1, 3]].tolist() == [0, 0, 0]
    assert repeats.shares[2] * length < width + 40


def test_the_widest_motif_is_no_repeat(dna):
    rng = np.random.default_rng(0)
    word = dna.random(rng, 50)
    texts = [dna.random(rng, 100) + word + dna.random(rng, 100) for _ in range(50)]
    assert not Repeats.of(Sequences.encode(texts)).shares.any()


@pytest.mark.parametrize("kind", ["identical", "diverged", "staggered", "both strands"])
def test_a_family_makes_no_motif_and_hides_none(dna, kind):
    adata, promoters = dna.study(n_cluster=60, n_genes=300, length=300)
    rng = np.random.default_rng(2)
    repeat = dna.random(rng, 500)
    for number, gene in enumerate(adata.var_names[40:60]):
        text = (
            repeat[10 * number :][:300]
            if kind == "staggered"
            else mutated(rng, repeat[:300], 0.06 * (kind == "diverged"))
        )
        promoters[gene] = dna.reverse(text) if kind == "both strands" and number % 2 else text
    gs.tl.find_motifs(adata, "cluster", promoters, clusters="a")
    (found,) = gs.get.table(adata, "find_motifs").query("q_value <= 0.05")["consensus"]
    assert "GGATTACC" in found or "GGTAATCC" in found

    word = repeat[230:240]
    gs.tl.scan_motifs(adata, "cluster", promoters, word)
    row = gs.get.table(adata, "scan_motifs").iloc[0]
    assert row["n_overlap"] == (2 if kind == "both strands" else 1)
    assert adata.varm["scan_motifs"][word].sum() >= 10
    gs.tl.motif_coherence(adata, "scan_motifs", n_permutations=99)
    assert gs.get.table(adata, "motif_coherence")["n_genes"][0] == row["n_carriers"]


def test_a_cluster_of_copies_counts_as_one_promoter(dna):
    adata, promoters = dna.study(n_planted=0)
    promoters |= dict.fromkeys(adata.var_names[:40], promoters["g000"])
    gs.tl.find_motifs(adata, "cluster", promoters)
    gs.tl.scan_motifs(adata, "cluster", promoters, "ACGCGT")
    assert gs.get.summary(adata, "find_motifs")["n_significant"] == 0
    assert gs.get.summary(adata, "scan_motifs")["n_copies"] == 39
    assert gs.get.table(adata, "scan_motifs")[["n_cluster", "n_background"]].values.tolist() == [[1, 161], [160, 161]]


def test_spellmans_subtelomeric_genes_have_no_motif(shared, yeast_promoters):
    """The Y' elements at the chromosomes' ends, and their neighbours, cross-hybridise into one cluster."""
    adata = gs.read(shared / "yeast/yeastCC.rda")
    ends = "YBL111C YDR545W YEL075C YEL076C YER189W YER190W YFL064C YFL065C YFL066C YGR296W YHL049C YHL050C YHR217C"
    ends += " YHR218W YIL177C YJL225C YLL066C YLL067C YLR462W YLR464W YLR466W YLR467W YML133C YNL339C YPL283C YPR203W"
    adata.var["cluster"] = np.where(adata.var_names.isin(ends.split()), "ends", None)
    gs.tl.find_motifs(adata, "cluster", yeast_promoters)
    assert gs.get.summary(adata, "find_motifs")["n_significant"] == 0
