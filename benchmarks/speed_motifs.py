"""Promoters and motifs"""

import gzip
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from Bio import SeqIO
from Bio import motifs as bio_motifs
from scipy.spatial.distance import pdist, squareform
from scipy.stats import zscore

import genesift as gs

from .harness import DATA, Row, command_seconds, timed

FASTA = DATA / "yeast/derived/upstream800.fa.gz"
MEME = DATA / "motifs/macisaac_yeast.v1.meme"


def _study(names, n_samples=20, n_clusters=10):
    rng = np.random.default_rng(1)
    var = pd.DataFrame({"cluster": rng.integers(n_clusters, size=len(names))}, index=list(names))
    return AnnData(rng.normal(size=(n_samples, len(names))), var=var)


def _biopython_scan(matrices, promoters):
    """Its fastest use: all promoters as one string, and no threshold to compute."""
    text = "N".join(promoters.values())
    starts = np.cumsum([0, *(len(sequence) + 1 for sequence in promoters.values())])[:-1]
    for matrix in matrices:
        np.fmax.reduceat(np.fmax(matrix.calculate(text), matrix.reverse_complement().calculate(text)), starts)


def _scipy_coherence(X, sizes, n_draws):
    distances = pdist(zscore(X).T)
    close = squareform(distances < np.percentile(distances, 5))
    rng = np.random.default_rng(0)
    for size in sizes:
        for _ in range(n_draws):
            genes = rng.choice(len(close), size, replace=False)
            np.count_nonzero(close[genes][:, genes])


def _files():
    def biopython_fasta():
        with gzip.open(FASTA, "rt") as file:
            return {record.id: str(record.seq).upper() for record in SeqIO.parse(file, "fasta")}

    def biopython_meme():
        with MEME.open() as file:
            return bio_motifs.parse(file, "minimal")

    ours, peer = timed(lambda: gs.io.read_promoters(FASTA)), timed(biopython_fasta)
    note = "both unpack with zlib and parse with Biopython; the letters are checked too"
    yield Row("read_promoters", "function", "6,572 x 800 bases, gzip", ours, "Biopython", peer, note=note)
    ours, peer = timed(lambda: gs.io.read_motifs(MEME)), timed(biopython_meme)
    yield Row("read_motifs", "function", "124 motifs", ours, "Biopython", peer, note="Biopython's parser, plus checks")
    (genome,), (gff,) = DATA.glob("yeast/S288C*.fsa.gz"), DATA.glob("yeast/*.gff.gz")
    yield Row("cut_promoters", "function", "yeast genome", timed(lambda: gs.io.cut_promoters(genome, gff)))


def _scanning(promoters, known):
    counts = [dict(zip("ACGT", motif.probabilities.T + 0.0025, strict=True)) for motif in known]
    matrices = [bio_motifs.Motif(counts=columns).pssm for columns in counts]
    for n_genes, n_motifs, step in (400, 124, 1), (len(promoters), 124, 8), (len(promoters), 1, 1):
        some = dict(list(promoters.items())[:n_genes])
        adata = _study(some)
        ours = timed(lambda a=adata, p=some, m=known[:n_motifs]: gs.tl.scan_motifs(a, "cluster", p, m))
        sample = matrices[:n_motifs:step]
        peer = timed(lambda m=sample, p=some: _biopython_scan(m, p), warm=False) * n_motifs / len(sample)
        note = "the peer only scores; this also matches names, sets thresholds, tests 10 clusters and stores"
        note += f"; peer scaled from {len(sample)} motifs" * (step > 1)
        yield Row(
            "scan_motifs", "tl", f"{n_genes:,} promoters, {n_motifs} motif(s)", ours, "Biopython", peer, note=note
        )


def _discovery(promoters):
    adata = _study(promoters)
    adata.var["chosen"] = pd.Series("a", index=adata.var_names[:600:4])
    for data in adata[:, :600].copy(), adata:
        seconds = timed(lambda data=data: gs.tl.find_motifs(data, "chosen", promoters))
        yield Row("find_motifs", "tl", f"150 promoters of 800 bases, among {data.n_vars:,}", seconds)
    seconds = timed(lambda: gs.tl.find_motifs(adata, "cluster", promoters), warm=False)
    yield Row("find_motifs", "tl", "6,572 promoters in 10 clusters", seconds)
    with tempfile.TemporaryDirectory() as folder:
        gs.write(adata[:, :600].copy(), path := Path(folder) / "genes.h5ad")
        code = "import sys, genesift as gs; gs.tl.find_motifs(gs.read(sys.argv[1]), 'chosen', sys.argv[2])"
        seconds = command_seconds(sys.executable, "-c", code, path, FASTA, NUMBA_CACHE_DIR=folder)
    yield Row("find_motifs", "tl", "600 genes, new process", seconds, note="with imports and first-call compilation")


def _coherence(promoters, known):
    for n_genes, n_samples, n_motifs in (400, 17, 3), (len(promoters), 77, 124):
        adata = _study(list(promoters)[:n_genes], n_samples)
        gs.tl.scan_motifs(adata, None, promoters, known[:n_motifs])
        sizes = adata.varm["scan_motifs"].sum().tolist()
        ours = timed(lambda adata=adata: gs.tl.motif_coherence(adata))
        n_draws = 300 // n_motifs
        fixed, some = (
            timed(lambda n=n, X=adata.X, s=sizes: _scipy_coherence(X, s, n), warm=False) for n in (0, n_draws)
        )
        peer = fixed + max(some - fixed, 0) * 9999 / n_draws
        data, note = f"{n_genes:,} x {n_samples}, {n_motifs} motifs", f"peer scaled from {n_draws} of 9,999 random sets"
        yield Row("motif_coherence", "tl", data, ours, "SciPy pdist and a loop", peer, note=note)


def rows():
    promoters, known = gs.io.read_promoters(FASTA), gs.io.read_motifs(MEME)
    yield from _files()
    yield from _scanning(promoters, known)
    yield from _discovery(promoters)
    yield from _coherence(promoters, known)
