from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import genesift as gs
from genesift.motifs.enrichment import Comparison
from genesift.motifs.matrix import Motif
from genesift.motifs.scanning import best_sites, site_scores
from genesift.motifs.sequences import Markov, Sequences

BASES = np.array([0.3, 0.2, 0.2, 0.3])


@given(
    st.lists(st.text("ACGTACGTacgtN", max_size=50), min_size=1, max_size=4),
    st.lists(st.integers(1, 26), min_size=1, max_size=4),
    st.integers(0, 99),
)
def test_best_sites_equal_a_loop(texts, widths, seed):
    rng = np.random.default_rng(seed)
    matrices = [rng.integers(0, 70, (width, 4)) for width in widths]
    sites = best_sites(Sequences.encode(texts), matrices)
    for (m, matrix), (s, text) in product(enumerate(matrices), enumerate(texts)):
        windows = {i: text[i : i + len(matrix)].upper() for i in range(len(text) - len(matrix) + 1)}
        scores = {
            (i, reverse): sum(weights[j, "ACGT".index(base)] for j, base in enumerate(window))
            for i, window in windows.items()
            for reverse, weights in ((False, matrix), (True, matrix[::-1, ::-1]))
            if "N" not in window
        }
        assert sites.scores[m, s] == max(scores.values(), default=-1)
        assert scores.get((sites.starts[m, s], sites.reverse[m, s]), -1) == sites.scores[m, s]


@pytest.mark.parametrize("width", [40, 57, 200])
def test_wide_motifs_do_not_overflow_on_unknown_letters(width):
    motif = Motif("wide", np.tile([9.0, 1, 0, 0], (width, 1)))
    scores, _ = site_scores(motif, BASES, 1e-4)
    sites = best_sites(Sequences.encode(["N" * 300, "A" * width, "A" * (width - 1)]), [scores])
    assert sites.scores[0].tolist() == [-1, scores[:, 0].sum(), -1]


@pytest.mark.parametrize("site_p", [1e-2, 1e-3, 1e-9])
def test_threshold_equals_enumeration(site_p):
    scores, threshold = site_scores(Motif("m", np.random.default_rng(0).dirichlet([0.4] * 4, 7)), BASES, site_p)
    words = np.array(list(product(range(4), repeat=7)))
    totals, chance = scores[np.arange(7), words].sum(axis=1), BASES[words].prod(axis=1)
    assert chance[totals >= threshold].sum() <= site_p or threshold == totals.max()
    assert chance[totals >= threshold - 1].sum() > site_p


def test_best_sites_are_biopythons(shared, yeast_promoters):
    from Bio import motifs

    known = gs.io.read_motifs(shared / "motifs/macisaac_yeast.v1.meme")
    texts = list(yeast_promoters.values())[100:130]
    sites = best_sites(Sequences.encode(texts), [site_scores(motif, BASES, 1e-4)[0] for motif in known])
    for index, motif in enumerate(known):
        peer = motifs.Motif(counts=dict(zip("ACGT", (0.99 * motif.probabilities + 0.01 * BASES).T, strict=True)))
        forward = peer.pwm.log_odds(dict(zip("ACGT", BASES, strict=True)))
        backward = forward.reverse_complement()
        for s, text in enumerate(texts):
            scores = np.array([forward.calculate(text), backward.calculate(text)])
            rounding = (forward.max - forward.min) / 2000 * len(motif.counts)
            assert scores[int(sites.reverse[index, s]), sites.starts[index, s]] >= scores.max() - rounding


def test_known_cell_cycle_factors_and_scipys_p_values(cho, shared, yeast_promoters):
    gs.tl.scan_motifs(cho, "phase", yeast_promoters, shared / "motifs/macisaac_yeast.v1.meme")
    table = gs.get.table(cho, "scan_motifs")
    assert table.groupby("cluster")["motif"].first()[["2", "4", "5"]].tolist() == ["MBP1", "FKH1", "MCM1"]
    expected = stats.hypergeom.sf(
        table["n_overlap"] - 1, table["n_background"], table["n_carriers"], table["n_cluster"]
    )
    np.testing.assert_allclose(table["p_value"], expected, rtol=1e-9)
    np.testing.assert_allclose(table["q_value"], stats.false_discovery_control(table["p_value"]))


def test_a_word_is_a_substring_search(cho, yeast_promoters):
    gs.tl.scan_motifs(cho, "phase", yeast_promoters, "acgcgt", background="all")
    expected = ["ACGCGT" in yeast_promoters.get(orf.upper(), "") for orf in cho.var["orf"]]
    assert cho.varm["scan_motifs"]["ACGCGT"].tolist() == expected
    row = gs.get.table(cho, "scan_motifs").set_index("cluster").loc["2"]
    distinct = {text for text in yeast_promoters.values() if "ACGCGT" in text}
    assert 0.95 * len(distinct) < row["n_carriers"] <= len(distinct)  # near-identical ones count once too
    assert row["n_overlap"] / row["n_cluster"] == pytest.approx(0.53, abs=0.01)


def test_the_stratified_tail_is_a_sum_of_hypergeometrics():
    carries = np.array([[1, 1, 1, 1, 0, 1, 1, 0, 1, 0, 0, 0, 0, 0, 1, 0]], dtype=bool)
    strata = [(np.arange(5), np.arange(5, 8)), (np.arange(8, 10), np.arange(10, 16))]
    cluster, controls = (np.concatenate(side) for side in zip(*strata, strict=True))
    expected = sum(stats.hypergeom.pmf(k, 8, 6, 5) * stats.hypergeom.sf(4 - k, 8, 2, 2) for k in range(6))
    assert np.exp(Comparison(cluster, controls, "genes", "GC", strata).log_p(carries)) == pytest.approx(expected)


def test_the_markov_chain_learns_and_simulates_context():
    chain = Markov.fit(Sequences.encode(["AACCGGTT" * 100_000]))
    (text,) = chain.simulate(np.array([20_000]), np.random.default_rng(0))
    assert text.count("AACC") / text.count("AAC") > 0.98
    chance = np.exp(chain.log_probabilities(Sequences.encode(["AACCGA"]))[3:6])
    np.testing.assert_allclose(chance, [1, 1, 0], atol=0.01)
