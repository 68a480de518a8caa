import numpy as np
import pandas as pd
import pytest
from anndata import AnnData

import genesift as gs


class Dna:
    """Simulated promoters and studies."""

    @staticmethod
    def reverse(text):
        return text[::-1].translate(str.maketrans("ACGT", "TGCA"))

    @staticmethod
    def random(rng, length, gc=0.5):
        return "".join(rng.choice(list("ACGT"), length, p=np.array([1 - gc, gc, gc, 1 - gc]) / 2))

    def study(self, word="GGATTACC", n_cluster=40, n_genes=200, n_planted=32, length=200, mutation=0.0, seed=1):
        """Cluster "a" shares a profile, and its first promoters hold the word on either strand."""
        rng = np.random.default_rng(seed)
        texts = [self.random(rng, length) for _ in range(n_genes)]
        for gene in range(n_planted):
            site = "".join(self.random(rng, 1) if base == "N" or rng.random() < mutation else base for base in word)
            at = rng.integers(length - len(word))
            site = self.reverse(site) if gene % 3 == 0 else site
            texts[gene] = texts[gene][:at] + site + texts[gene][at + len(word) :]
        X = rng.normal(size=(14, n_genes))
        X[:, :n_cluster] += 2 * np.sin(np.arange(14))[:, None]
        labels = ["a"] * n_cluster + ["b"] * (n_genes - n_cluster)
        adata = AnnData(X, var=pd.DataFrame({"cluster": labels}, index=[f"g{i:03}" for i in range(n_genes)]))
        return adata, dict(zip(adata.var_names, texts, strict=True))


@pytest.fixture(scope="session")
def dna():
    return Dna()


@pytest.fixture(scope="session")
def yeast_promoters(shared):
    return gs.io.read_promoters(shared / "yeast/derived/upstream800.fa.gz")


@pytest.fixture
def cho(shared):
    frame = pd.read_csv(shared / "yeast/norm_cellcycle_384_17.txt", header=None, skiprows=1)
    adata = AnnData(frame.iloc[:, 2:19].to_numpy().T)
    adata.var["orf"], adata.var["phase"] = frame[0].to_numpy(), frame[1].to_numpy()
    return adata
