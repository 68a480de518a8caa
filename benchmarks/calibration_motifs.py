"""How often motifs are found where there are some, and where there are none: the figures in docs/motifs.md.

Run with ``python -m benchmarks.calibration_motifs``.
"""

import numpy as np
import pandas as pd
from anndata import AnnData

import genesift as gs

from .harness import DATA
from .speed_motifs import FASTA, MEME

SEEDS = range(20)
#: The width of a planted motif, and the chance that a base of a site is changed.
PLANTED = [(6, 0.0), (8, 0.05), (12, 0.1), (16, 0.15)]


def _best(adata, groupby, promoters, **options):
    gs.tl.find_motifs(adata, groupby, promoters, n_motifs=1, **options)
    return gs.get.table(adata, "find_motifs")


def _planted(promoters, width, mutation, rng):
    """Whether a motif in 40 of a cluster's 50 real promoters, among 400, comes first and is significant."""
    names = rng.choice(list(promoters), 400, replace=False)
    chosen, word, letters = (
        {name: promoters[name] for name in names},
        rng.integers(4, size=width),
        np.array(list("ACGT")),
    )
    for name in names[:40]:
        site = (word + (rng.random(width) < mutation) * rng.integers(1, 4, width)) % 4
        text, at = chosen[name], rng.integers(max(len(chosen[name]) - width, 1))
        chosen[name] = text[:at] + "".join(letters[site if rng.random() < 0.5 else 3 - site[::-1]]) + text[at + width :]
    adata = AnnData(var=pd.DataFrame({"cluster": ["a"] * 50 + [None] * 350}, index=names))
    top = _best(adata, "cluster", chosen).iloc[0]
    return top["q_value"] <= 0.05 and any("".join(letters[w]) in top["consensus"] for w in (word, 3 - word[::-1]))


def trial(cho, promoters, known, seed):
    """Each check's outcomes under one seed."""
    rng = np.random.default_rng(seed)
    own = {name: promoters[name] for name in cho.var["orf"].str.upper() if name in promoters}
    shuffled = {name: "".join(rng.permutation(list(text))) for name, text in own.items()}
    cho.var["random"] = rng.permutation(cho.var["phase"])
    top = _best(cho, "phase", promoters, clusters=2, random_state=seed).iloc[0]
    yield "MCB box first in phase 2", ["ACGCGT" in top["consensus"] and top["q_value"] <= 0.05]
    for width, mutation in PLANTED:
        yield f"planted, width {width}", [_planted(promoters, width, mutation, rng)]
    for name, groupby, given in ("shuffled promoters", "phase", shuffled), ("random clusters", "random", promoters):
        yield f"find_motifs, {name}", _best(cho, groupby, given, random_state=seed)["p_value"] <= 0.05
        gs.tl.scan_motifs(cho, groupby, given, known)
        yield f"scan_motifs, {name}", gs.get.table(cho, "scan_motifs")["p_value"] <= 0.05
    gs.tl.motif_coherence(cho, known, shuffled, n_permutations=999, random_state=seed)
    yield "motif_coherence, shuffled promoters", gs.get.table(cho, "motif_coherence")["p_value"].dropna() <= 0.05


def main():
    frame = pd.read_csv(DATA / "yeast/norm_cellcycle_384_17.txt", header=None, skiprows=1)
    cho = AnnData(frame.iloc[:, 2:19].to_numpy().T)
    cho.var["orf"], cho.var["phase"] = frame[0].to_numpy(), frame[1].to_numpy()
    promoters, known = gs.io.read_promoters(FASTA), gs.io.read_motifs(MEME)
    outcomes = [(name, hit) for seed in SEEDS for name, hits in trial(cho, promoters, known, seed) for hit in hits]
    print(pd.DataFrame(outcomes, columns=["check", "hit"]).groupby("check", sort=False)["hit"].agg(["sum", "size"]))


if __name__ == "__main__":
    main()
