"""Reading and writing files"""

import gzip
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import anndata
import numpy as np
import pandas as pd

import genesift as gs

from .harness import DATA, Row, microarray, r_numbers, timed

GEOQUERY = """
suppressMessages({library(GEOquery); library(data.table); library(R.utils)})
cat(system.time(suppressMessages(getGEO(filename = commandArgs(TRUE)[1], getGPL = FALSE)))[["elapsed"]], "\\n")
"""
SMALL = "too small for a second core; includes checking the layout and building the AnnData"
ONCE = {"budget": 1e-9, "warm": False}


def expression(n_samples: int = 146, n_genes: int = 54_613) -> anndata.AnnData:
    adata = anndata.AnnData(microarray(n_samples, n_genes)[0].round(5))
    adata.obs_names = [f"GSM{i}" for i in range(n_samples)]
    adata.var_names = [f"{200_000 + i}_at" for i in range(n_genes)]
    return adata


def series_matrix(table: Path, samples: list[str]) -> bytes:
    """A TSV file's contents inside GEO's header and markers."""
    fields = {
        "title": samples,
        "geo_accession": samples,
        "characteristics_ch1": [f"status: {'ab'[i % 2]}" for i in range(len(samples))],
        "platform_id": ["GPL570"] * len(samples),
    }
    lines = ['!Series_title\t"Simulated"', '!Series_geo_accession\t"GSE1"', ""]
    lines += ["\t".join([f"!Sample_{field}", *(f'"{cell}"' for cell in cells)]) for field, cells in fields.items()]
    lines += ["!series_matrix_table_begin", "\t".join(f'"{name}"' for name in ["ID_REF", *samples]), ""]
    body = b'"' + table.read_bytes().partition(b"\n")[2].replace(b"_at\t", b'_at"\t').replace(b"\n", b'\n"')[:-1]
    return "\n".join(lines).encode() + body + b"!series_matrix_table_end\n"


def _read(feature: str, data: str, path: Path, peer: str, read, target: float = 2.0, note: str = "") -> Row:
    ours = timed(partial(gs.read, path), warm=False)
    return Row(feature, "function", data, ours, peer, timed(partial(read, path), warm=False), target, note)


def _tables(folder: Path) -> Iterator[Row]:
    adata, size = expression(), "146 x 54,613"
    tsv = folder / "values.tsv"
    gs.write(adata, tsv)
    gs.read(tsv)
    read_tsv = partial(pd.read_csv, sep="\t", index_col=0)
    yield _read("read TSV", size, tsv, "pandas", read_tsv, target=1)

    matrix = folder / "GSE1_series_matrix.txt.gz"
    matrix.write_bytes(gzip.compress(series_matrix(tsv, list(adata.obs_names)), 1))
    ours, peer = timed(partial(gs.read, matrix)), r_numbers(GEOQUERY, matrix)[0]
    yield Row("read series matrix", "function", size, ours, "GEOquery", peer, note="GEOparse reads no series matrix")

    part, size = adata[:40, :20_000].copy(), "40 x 20,000"
    frame = part.to_df().T
    ours = timed(partial(gs.write, part, folder / "part.tsv"))
    peer = timed(partial(frame.to_csv, folder / "peer.tsv", sep="\t"), **ONCE)
    yield Row("write TSV", "function", size, ours, "pandas", peer)

    comma = folder / "comma.csv"
    comma.write_bytes(tsv.read_bytes().translate(bytes.maketrans(b"\t.", b";,")))
    read_comma = partial(pd.read_csv, sep=";", decimal=",", index_col=0)
    yield _read("read CSV, decimal commas", "146 x 54,613", comma, "pandas", read_comma, target=1)

    adata.X[np.random.default_rng(0).random(adata.shape) < 0.02] = np.nan
    gs.write(adata, gct := folder / "values.gct")
    yield _read("read GCT, 2% missing", "146 x 54,613", gct, "pandas", partial(read_tsv, skiprows=2), target=1)

    gs.write(part.T, wide := folder / "wide.csv")
    read_wide = partial(gs.read, wide, genes_in="columns")
    peer = timed(partial(pd.read_csv, wide, index_col=0), warm=False)
    yield Row("read CSV, genes in columns", "function", size, timed(read_wide), "pandas", peer, target=1)

    frame[:2000].to_excel(book := folder / "values.xlsx")
    yield _read("read xlsx", "40 x 2,000", book, "pandas (openpyxl)", partial(pd.read_excel, index_col=0))

    gs.write(adata, h5ad := folder / "values.h5ad")
    note = "anndata reads it, after the size checks"
    yield _read("read h5ad", "146 x 54,613", h5ad, "anndata", anndata.read_h5ad, target=1, note=note)


def _pandas_folder(folder: Path) -> pd.DataFrame:
    columns = {file.stem: pd.read_csv(file, sep="\t", header=None, index_col=0)[1] for file in folder.iterdir()}
    return pd.concat(columns, axis=1)


def _per_sample(folder: Path) -> Iterator[Row]:
    genes = [f"ENSG{number:011}" for number in range(60_000)]
    rng = np.random.default_rng(0)
    means = rng.lognormal(3, 2, len(genes))
    folder.mkdir()
    for sample in range(48):
        pd.Series(rng.poisson(means), genes).to_csv(folder / f"s{sample}.txt", sep="\t", header=False)
    yield _read("read a folder of HTSeq files", "48 x 60,000", folder, "pandas", _pandas_folder)


def _public() -> Iterator[Row]:
    import GEOparse
    from scipy.io import arff

    GEOparse.logger.set_verbosity("ERROR")
    gds, geoparse = DATA / "formats" / "GDS507.soft.gz", lambda path: GEOparse.get_GEO(filepath=str(path))
    yield _read("read GDS SOFT", "GDS507, 17 x 22,645", gds, "GEOparse", geoparse, note=SMALL)
    yield _read("read ARFF", "SRBCT, 83 x 2,308", DATA / "formats" / "SRBCT.arff", "scipy", arff.loadarff, note=SMALL)
    golub = DATA / "golub" / "data_set_ALL_AML_train.csv"
    yield _read("read CSV with calls", "Golub, 38 x 7,129", golub, "pandas", pd.read_csv, target=1, note=SMALL)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from _tables(Path(folder))
        yield from _per_sample(Path(folder, "counts"))
    if DATA.is_dir():
        yield from _public()
