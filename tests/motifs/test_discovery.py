from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import genesift as gs
from genesift.motifs.discovery import MISMATCH_WEIGHTS, SHORTEST_PATTERN, log_weight
from genesift.motifs.gibbs import Sampler
from genesift.motifs.matrix import IUPAC, allowed_bases
from genesift.motifs.sequences import Markov, Sequences


def found(adata, promoters, groupby="cluster", **options):
    return gs.get.table(gs.tl.find_motifs(adata, groupby, promoters, copy=True, **options), "find_motifs")


@pytest.mark.parametrize("seed", range(4))
def test_the_mcb_box_comes_first_in_phase_2(cho, yeast_promoters, seed):
    top = found(cho, yeast_promoters, "phase", clusters=2, random_state=seed).iloc[0]
    assert "ACGCGT" in top["consensus"]
    assert top["q_value"] < 1e-10


def test_mcb_carriers_are_coherent(cho, yeast_promoters):
    gs.tl.find_motifs(cho, "phase", yeast_promoters, clusters=2)
    gs.tl.motif_coherence(cho)
    top = gs.get.table(cho, "motif_coherence").iloc[0]
    assert "ACGCGT" in top["consensus"]
    assert top["q_value"] < 0.001
    assert (cho.var["phase"][cho.varm["motif_coherence"][top["motif"]]] == 2).mean() > 0.7


@pytest.mark.parametrize(
    ("word", "mutation"),
    [
        ("TGACTC", 0),
        ("GGATTACC", 0.05),
        ("CTAGGTCAATGC", 0.15),
        ("CGGT" + "N" * 9 + "TCCG", 0),
        ("GATCCTTAGCAAGTCGAC", 0.2),
    ],
)
def test_planted_motifs_are_recovered_with_their_width(dna, word, mutation):
    table = found(*dna.study(word, mutation=mutation), clusters="a")
    top = table.iloc[0]
    assert top["width"] == len(word)
    assert all(planted in ("N", base) for planted, base in zip(word, top["consensus"], strict=True))
    assert table["q_value"].le(0.05).tolist() == [True] + [False] * (len(table) - 1)


def test_two_motifs_of_one_cluster(dna):
    adata, promoters = dna.study()
    promoters |= {gene: promoters[gene] + "CTCGAGTTCA" + promoters[gene][:9] for gene in adata.var_names[10:40]}
    table = found(adata, {gene: text[-200:] for gene, text in promoters.items()}, clusters="a")
    assert set(table.query("q_value < 0.05")["consensus"]) == {"GGATTACC", "CTCGAGTTCA"}


def test_the_sampler_moves_from_a_poor_seed_to_the_motif(dna):
    _, promoters = dna.study("CTAGGTCAATGC", 40, 40, 36)
    sequences = Sequences.encode(list(promoters.values()))
    sampler = Sampler(sequences, Markov.fit(sequences), 6, 20)
    final = sampler.run(allowed_bases("TCATTG").astype(float), np.random.default_rng(0))[0]
    assert "".join("ACGT"[base] for base in final.counts.argmax(axis=1)) in ("CTAGGTCAATGC", "GCATTGACCTAG")
    assert final.n_sites == 36


def test_pattern_weights_add_up_to_one():
    """Letters that allow as many bases weigh the same, so one of each kind stands for the rest."""
    alike = {"A": 4, "R": 6, "B": 4, "N": 1}
    assert sum(alike.values()) == len(IUPAC) - 1
    totals = [
        sum(np.exp(log_weight("".join(word))) * np.prod([alike[x] for x in word]) for word in product(alike, repeat=n))
        for n in (SHORTEST_PATTERN, SHORTEST_PATTERN + 1)
    ]
    assert totals[0] / (1 - totals[1] / totals[0]) == pytest.approx(1)
    assert sum(MISMATCH_WEIGHTS) == pytest.approx(1)


def test_carriers_and_p_value_follow_from_the_pattern(dna):
    adata, promoters = dna.study("CTAGGTCAATGC", mutation=0.15)
    gs.tl.find_motifs(adata, "cluster", promoters, clusters="a")
    top = gs.get.table(adata, "find_motifs").iloc[0]
    allowed, width = allowed_bases(top["pattern"]), len(top["pattern"])

    def mismatches(window):
        return sum(not allowed[i, "ACGT".index(base)] for i, base in enumerate(window))

    least = [
        min(mismatches(s[i : i + width]) for s in (text, dna.reverse(text)) for i in range(len(s) - width + 1))
        for text in promoters.values()
    ]
    carries = np.array(least) <= top["mismatches"]
    assert adata.varm["find_motifs"][top["motif"]].tolist() == carries.tolist()
    weight = np.exp(log_weight(top["pattern"])) * MISMATCH_WEIGHTS[top["mismatches"]]
    tail = stats.hypergeom.sf(carries[:40].sum() - 1, 200, carries.sum(), 40)
    assert top["p_value"] == pytest.approx(tail / weight, rel=1e-8, abs=0)
    for site in gs.get.table(adata, "find_motifs", "sites").query("motif == @top.motif").itertuples():
        window = promoters[site.gene][site.position :][:width]
        assert mismatches(window if site.strand == "+" else dna.reverse(window)) <= top["mismatches"]


def test_shuffled_promoters_and_random_clusters_give_nothing(cho, yeast_promoters):
    rng = np.random.default_rng(0)
    own = {name: yeast_promoters[name] for name in cho.var["orf"].str.upper() if name in yeast_promoters}
    shuffled = {name: "".join(rng.permutation(list(text))) for name, text in own.items()}
    cho.var["random"] = rng.permutation(cho.var["phase"])
    for table in found(cho, shuffled, "phase"), found(cho, yeast_promoters, "random"):
        assert table["cluster"].nunique() == 5
        assert table["q_value"].min() > 0.05


@pytest.mark.parametrize("difference", ["length", "GC"])
def test_longer_or_gc_richer_promoters_are_no_motif(dna, difference):
    adata, _ = dna.study(n_cluster=200, n_genes=500, length=10, n_planted=0)
    rng = np.random.default_rng(0)
    level = np.where(np.arange(500) < 200, rng.beta(5, 2, 500), rng.beta(2, 5, 500))
    texts = [
        dna.random(rng, int(20 + 600 * x)) if difference == "length" else dna.random(rng, 300, 0.2 + 0.6 * x)
        for x in level
    ]
    promoters = dict(zip(adata.var_names, texts, strict=True))
    table = found(adata, promoters, clusters="a")
    assert table["q_value"].min() > 0.05
    assert difference in table["matched_on"][0]
    gs.tl.scan_motifs(adata, "cluster", promoters, "GCSGC")
    row = gs.get.table(adata, "scan_motifs").iloc[0]
    assert stats.hypergeom.sf(row["n_overlap"] - 1, 500, row["n_carriers"], 200) < 1e-6 < 0.01 < row["p_value"]


@pytest.mark.filterwarnings("ignore:There are hardly any")
def test_controls_widen_when_a_cluster_is_all_the_genes(dna):
    adata, promoters = dna.study()
    only = adata[:, :40].copy()
    for given, control in (promoters, "all"), ({gene: promoters[gene] for gene in only.var_names}, "simulated"):
        top = found(only, given).iloc[0]
        assert (top["consensus"], top["control"]) == ("GGATTACC", control)
        assert top["q_value"] < 1e-6
    with pytest.warns(gs.GenesiftWarning, match="simulated"):
        assert found(*dna.study(n_genes=40, n_planted=0))["q_value"].min() > 0.05


def test_same_numbers_for_any_jobs_gene_order_and_letter_case(dna):
    adata, promoters = dna.study()
    expected = found(adata, promoters, n_jobs=1)
    changed = {gene.upper(): text.lower() for gene, text in reversed(promoters.items())}
    shuffled = adata[:, np.random.default_rng(0).permutation(200)]
    pd.testing.assert_frame_equal(found(shuffled, changed, n_jobs=2), expected)


def test_unknown_letters_and_tiny_promoters(dna):
    adata, promoters = dna.study()
    promoters |= {gene: text[:50] + "NNNNRY" + text[56:] for gene, text in promoters.items()}
    promoters |= {"g000": "AC", "g001": "N" * 200, "g002": "", "g100": "A"}
    assert found(adata, promoters, clusters="a")["consensus"][0] == "GGATTACC"
    assert found(adata, dict.fromkeys(promoters, "ACG")).empty
    assert not (found(adata, dict.fromkeys(promoters, "A" * 30))["q_value"] < 1).any()


@pytest.mark.parametrize("width", [5, 14, 30])
def test_a_fixed_width(dna, width):
    assert set(found(*dna.study(), clusters="a", width=width)["width"]) == {width}
