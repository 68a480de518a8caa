"""The data that ships with the package."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from .._base.files import shipped
from ..ontology import Ontology, bundled_human_go
from ..ontology.tables import bundled_table

if TYPE_CHECKING:
    from anndata import AnnData


def _annotation(name: str) -> pd.DataFrame:
    """A table indexed by its first column. Text is categorical, which h5ad stores with its missing values."""
    frame = bundled_table(name).to_pandas(use_threads=False)
    frame.index = pd.Index(frame.pop(frame.columns[0]).to_numpy(dtype=object), dtype=object)
    for column, values in frame.items():
        if values.dtype.kind == "O":
            levels = values.astype("category").array
            frame[column] = pd.Categorical.from_codes(levels.codes, levels.categories.astype(object))
    return frame


def leukemia() -> "AnnData":
    """Acute lymphoblastic leukaemia in 128 adults, on 12,625 HG-U95Av2 probe sets (Chiaretti et al. 2004).

    This is Bioconductor's ``ALL``: RMA-normalised log2 intensities, bit for bit the values that R holds.

    Returns
    -------
    A new AnnData. ``obs`` has the 21 columns of ``pData(ALL)``, and ``mll``: "MLL" for the 10 patients whose
    ``mol.biol`` is ALL1/AF4, else "other". ``var`` has ``entrez``, ``symbol`` and ``description``, missing where no
    gene is known.

    Examples
    --------
    >>> adata = gs.datasets.leukemia()
    >>> adata.shape
    (128, 12625)
    >>> adata.obs["mll"].value_counts().to_dict()
    {'other': 118, 'MLL': 10}
    """
    from anndata import AnnData  # half of the time that human_go would take in a new process

    obs, var = _annotation("leukemia_samples"), _annotation("leukemia_probes")
    bits = np.empty((len(obs), len(var), 4), dtype="<u2")
    bits[:, :, :3] = np.load(shipped("data/bundled") / "leukemia_low_bits.npy")
    bits[:, :, 3] = bundled_table("leukemia_high_bits")["bits"].to_numpy().reshape(len(var), len(obs)).T
    return AnnData(bits.reshape(len(obs), -1).view("<f8").astype(np.float64, copy=False), obs=obs, var=var)


def human_go() -> Ontology:
    """The whole Gene Ontology with NCBI's human annotations; the default wherever an ontology is needed.

    It needs no network. Genes are known by Entrez id, symbol and Ensembl id, and all evidence codes count.
    :func:`download_go` fetches the current release.

    Examples
    --------
    >>> go = gs.datasets.human_go()
    >>> go.release
    '2024-09'
    >>> "MCM2" in go.genes_of("DNA replication")
    True
    """
    return bundled_human_go()
